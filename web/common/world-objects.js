// Draws everything in a shooter apart from the level's mesh and the players: flags, pickups, other entities,
// projectiles, and volumes such as ladders and jump pads. Each is built from capsules and boxes, and added to a frame's
// draw lists. The play page and the inspector call `drawWorldObjects` once for each picture. The inspector is the web
// page that plays a recording back.

/** @import { Entity, EntityKind, Projectile, Rules, Scene } from "../client/types.js" */
/** @import { Loose } from "./vector.js" */
/** @import { Layers } from "./solids.js" */
import { Camera } from "./camera.js";
import { add, magnitude, sub, rotateAboutY, normalise } from "./vector.js";
import { drawWeapon } from "./figures.js";
import { teamColour } from "./teams.js";

/**
 * The parts of the match's settings that drawing needs. An entity's `kind` and a projectile's `weapon` are indices into
 * these lists.
 * @typedef {Pick<Rules, "weapons" | "entityKinds" | "pickups" | "volumes">} WorldObjectRules
 */

const PALE_METAL = { colour: [0.85, 0.87, 0.9] };
const YELLOW = { colour: [0.95, 0.72, 0.25] };
/**
 * The colour of each kind of volume. Both pads are jump pads, and a "hurt" volume damages players.
 * @type {Record<string, number[]>}
 */
const VOLUME_COLOURS = {
  pad: [0.3, 1, 0.75],
  aimed_pad: [0.3, 1, 0.75],
  teleporter: [0.75, 0.5, 1],
  hurt: [1, 0.3, 0.1],
};

/**
 * Draws the level's volumes, and the scene's entities and projectiles.
 * @param {Layers} layers
 * @param {Loose<Pick<Scene, "entities" | "projectiles">>} scene
 * @param {{rules: WorldObjectRules, viewer: number, time: number}} context `viewer` is the id of the player whose
 *   view is drawn, and `time` is the animation clock in seconds.
 */
export function drawWorldObjects(layers, scene, { rules, viewer, time }) {
  for (const volume of rules.volumes) drawVolume(layers, volume, time);
  for (const entity of scene.entities) {
    if (entity.flag) {
      // A carried flag would block its carrier's view.
      if (entity.flag.carrier !== viewer) drawFlag(layers, entity, time);
    } else if (rules.entityKinds[entity.kind]?.name === "pickup") {
      drawPickup(layers, entity, rules, time);
    } else {
      drawCustomEntity(layers, entity, rules.entityKinds[entity.kind]);
    }
  }
  for (const projectile of scene.projectiles) drawProjectile(layers, projectile, rules);
}

/**
 * Draws an entity that is neither a flag nor a pickup as its hitboxes, so that the picture shows what a shot would hit.
 * A hitbox that has a `pivot` tilts about that point with the entity's pitch. An entity that acts as cover and has no
 * team is yellow. A plain cube stands in for an entity that has no hitboxes.
 * @param {Layers} layers
 * @param {Loose<Entity>} entity
 * @param {EntityKind | undefined} kind
 */
function drawCustomEntity({ opaque }, { position, yaw, pitch, team }, kind) {
  const material = kind?.is_cover && team === null ? YELLOW : { colour: teamColour(team) };
  if (!kind?.hitboxes.length) {
    opaque.box(add(position, [0, 0.3, 0]), [0.6, 0.6, 0.6], material, yaw);
    return;
  }
  const sin = Math.sin(pitch);
  const cos = Math.cos(pitch);
  for (const { shape, pivot } of kind.hitboxes) {
    /** @param {readonly number[]} point */
    const toWorld = (point) => {
      const [x, y, z] = pivot ? sub(point, pivot) : point;
      const tilted = pivot ? add(pivot, [x, y * cos - z * sin, y * sin + z * cos]) : point;
      // `rotateAboutY` takes its angle in 65,536ths of a turn.
      return add(position, rotateAboutY(tilted, (yaw * 32768) / Math.PI));
    };
    if ("capsule" in shape) {
      opaque.capsule(toWorld(shape.capsule.a), toWorld(shape.capsule.b), shape.capsule.radius, material);
    } else {
      const [width, height, depth] = sub(shape.cuboid.max, shape.cuboid.min);
      const foot = add(shape.cuboid.min, [width / 2, 0, depth / 2]);
      opaque.beam(toWorld(foot), toWorld(add(foot, [0, height, 0])), [width, depth], material, yaw);
    }
  }
}

/**
 * Draws a projectile as a blinking grenade if gravity acts on it, and otherwise as a rocket with a flame. The
 * projectile's `age` is in seconds.
 * @param {Layers} layers
 * @param {Loose<Projectile>} projectile
 * @param {WorldObjectRules} rules
 */
function drawProjectile(layers, { position, velocity, weapon, age }, rules) {
  // A projectile starts at its shooter's eye, so it stays hidden until it is clear of the camera.
  const flownMetres = age * magnitude(velocity);
  if (age < 0.2 && flownMetres < 0.8) return;
  if (rules.weapons[weapon]?.projectile?.gravity) {
    layers.opaque.ball(position, 0.1, { colour: [0.36, 0.5, 0.25] });
    layers.blended.ball(position, 0.2, {
      colour: [1, 0.3, 0.2],
      glow: 1,
      rim: 1,
      alpha: Math.sin(age * 25) / 2 + 0.5,
    });
  } else {
    const heading = normalise(velocity);
    layers.opaque.capsule(add(position, heading, -0.3), position, 0.07, PALE_METAL);
    const flame = { colour: [1, 0.66, 0.25], glow: 1, rim: 0.7 };
    const flameTip = add(position, heading, -Math.min(2.5, flownMetres - 0.5));
    layers.blended.capsule(add(position, heading, -0.35), flameTip, 0.17, flame, 0.02);
  }
}

/**
 * Draws a waving flag on a pole, with a glowing disc beneath unless a player carries the flag.
 * @param {Layers} layers
 * @param {Loose<Entity>} flag
 * @param {number} time
 */
function drawFlag({ opaque, blended }, { position, team, flag }, time) {
  const colour = teamColour(team);
  const top = add(position, [0, 2.6, 0]);
  opaque.cylinder(position, top, 0.035, PALE_METAL);
  opaque.ball(top, 0.08, YELLOW);
  /** @param {number} step */
  const clothPoint = (step) => add(top, [Math.sin(time * 5 - step) * 0.025 * step, -0.42, step * 0.18]);
  for (let step = 0; step < 6; step++)
    opaque.beam(clothPoint(step), clothPoint(step + 1), [0.02, 0.7], { colour, glow: 0.4 });
  if (flag?.carrier === null)
    blended.cylinder(position, add(position, [0, 0.05, 0]), 0.9, { colour, glow: 1, alpha: 0.45 });
}

/**
 * Draws a spinning pickup in a bubble: a weapon's model, a green cross for health, a blue plate for armour, or else a
 * yellow box.
 * @param {Layers} layers
 * @param {Loose<Entity>} entity
 * @param {WorldObjectRules} rules
 * @param {number} time
 */
function drawPickup({ opaque, blended }, { position, state }, rules, time) {
  // The first value of a pickup's `state` is its index in `rules.pickups`.
  const { health = 0, armour = 0, weapon = null } = rules.pickups[state[0]] ?? {};
  const centre = add(position, [0, 0.2 + 0.06 * Math.sin(time * 2.5), 0]);
  const yaw = time * 1.5;
  const material = { colour: health ? [0.25, 0.9, 0.45] : armour ? [0.3, 0.75, 1] : [1, 0.8, 0.25], glow: 0.45 };
  if (weapon !== null)
    drawWeapon(opaque, new Camera(centre, yaw, 0.3), rules.weapons[weapon], { ...material, scale: 1.6 });
  else opaque.box(centre, health ? [0.44, 0.14, 0.14] : armour ? [0.4, 0.34, 0.12] : [0.36, 0.22, 0.22], material, yaw);
  if (health) opaque.box(centre, [0.14, 0.44, 0.139], material, yaw);
  blended.ball(centre, 0.42, { colour: material.colour, glow: 1, alpha: 0.5, rim: -1 });
}

/**
 * Draws a volume, which is a box that acts on players. Ladders and jump pads have models, teleporters and harmful
 * volumes are translucent boxes, and other kinds are invisible.
 * @param {Layers} layers
 * @param {Rules["volumes"][number]} volume
 * @param {number} time
 */
function drawVolume({ opaque, blended }, { kind, min, max }, time) {
  const span = sub(max, min);
  const centre = add(min, span, 0.5);
  const colour = VOLUME_COLOURS[kind];
  /** @param {number} height */
  const atHeight = (height) => [centre[0], min[1] + height, centre[2]];
  if (kind === "ladder") {
    const halfWidth = span[0] > span[2] ? [span[0] * 0.4, 0, 0] : [0, 0, span[2] * 0.4];
    for (const side of [-1, 1])
      opaque.beam(add(atHeight(0), halfWidth, side), add(atHeight(span[1]), halfWidth, side), [0.06, 0.06], YELLOW);
    for (let height = 0.3; height < Math.min(span[1], 60); height += 0.35) {
      opaque.beam(sub(atHeight(height), halfWidth), add(atHeight(height), halfWidth), [0.04, 0.04], YELLOW);
    }
  } else if (kind.endsWith("pad")) {
    const radius = Math.min(span[0], span[2]) / 2;
    // A disc rises from the pad and fades, as this fraction repeatedly goes from 0 to 1.
    const rise = (time * 1.2) % 1;
    opaque.cylinder(atHeight(0), atHeight(0.05), radius, { colour: [0.16, 0.18, 0.23] });
    opaque.cylinder(atHeight(0), atHeight(0.07), radius * 0.75, { colour, glow: 0.85 });
    blended.cylinder(atHeight(rise * 1.2), atHeight(rise * 1.2 + 0.06), radius * 0.75, {
      colour,
      glow: 1,
      alpha: 0.45 * (1 - rise),
    });
  } else if (colour) blended.box(centre, span, { colour, glow: 1, alpha: 0.3 + 0.08 * Math.sin(time * 3) });
}
