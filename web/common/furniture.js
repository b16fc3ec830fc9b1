// Flags, pickups, props, projectiles and the level's volumes, as solids.

/** @import { Entity, Rules, Scene } from "../client/types.js" */
/** @import { Loose } from "./vector.js" */
/** @import { Layers } from "./solids.js" */
import { Camera } from "./camera.js";
import { add, size, sub, turn, unit } from "./vector.js";
import { drawWeapon } from "./figures.js";
import { teamColour } from "./teams.js";

/** @typedef {Pick<Rules, "weapons" | "entityKinds" | "pickups" | "volumes">} Furnishing */

const POLE = { colour: [0.85, 0.87, 0.9] };
const RUNG = { colour: [0.95, 0.72, 0.25] };
/** @type {Record<string, number[]>} */
const VOLUMES = { pad: [0.3, 1, 0.75], aimed_pad: [0.3, 1, 0.75], teleporter: [0.75, 0.5, 1], hurt: [1, 0.3, 0.1] };

/**
 * @param {Layers} layers
 * @param {Loose<Pick<Scene, "entities" | "props" | "projectiles">>} scene
 * @param {{rules: Furnishing, viewer: number, time: number}} context
 */
export function drawFurniture(layers, scene, { rules, viewer, time }) {
  for (const volume of rules.volumes) drawVolume(layers, volume, time);
  for (const entity of scene.entities) {
    if (entity.flag) {
      if (entity.flag.carrier !== viewer) drawFlag(layers, entity, time);
    } else if (rules.entityKinds[entity.kind]?.name === "pickup") drawPickup(layers, entity, rules, time);
    else
      layers.opaque.box(
        add(entity.position, [0, 0.3, 0]),
        [0.6, 0.6, 0.6],
        { colour: teamColour(entity.team) },
        entity.yaw,
      );
  }
  for (const { position, yaw, shapes } of scene.props) {
    /** @param {readonly number[]} point */
    const placed = (point) => add(position, turn(point, (yaw * 32768) / Math.PI));
    for (const shape of shapes) {
      if ("capsule" in shape)
        layers.opaque.capsule(placed(shape.capsule.a), placed(shape.capsule.b), shape.capsule.radius, RUNG);
      else {
        const span = sub(shape.cuboid.max, shape.cuboid.min);
        layers.opaque.box(placed(add(shape.cuboid.min, span, 0.5)), span, RUNG, yaw);
      }
    }
  }
  for (const { position, velocity, weapon, age } of scene.projectiles) {
    // It starts at its shooter's eye.
    const flown = age * size(velocity);
    if (age < 0.2 && flown < 0.8) continue;
    const back = unit(velocity);
    if (rules.weapons[weapon]?.projectile?.gravity) {
      layers.opaque.ball(position, 0.1, { colour: [0.36, 0.5, 0.25] });
      layers.blended.ball(position, 0.2, {
        colour: [1, 0.3, 0.2],
        glow: 1,
        rim: 1,
        alpha: Math.sin(age * 25) / 2 + 0.5,
      });
    } else {
      layers.opaque.capsule(add(position, back, -0.3), position, 0.07, POLE);
      const tail = add(position, back, -Math.min(2.5, flown - 0.5));
      layers.blended.capsule(
        add(position, back, -0.35),
        tail,
        0.17,
        { colour: [1, 0.66, 0.25], glow: 1, rim: 0.7 },
        0.02,
      );
    }
  }
}

/**
 * @param {Layers} layers
 * @param {Loose<Entity>} flag
 * @param {number} time
 */
function drawFlag({ opaque, blended }, { position, team, flag }, time) {
  const [colour, top] = [teamColour(team), add(position, [0, 2.6, 0])];
  opaque.cylinder(position, top, 0.035, POLE);
  opaque.ball(top, 0.08, RUNG);
  /** @param {number} step */
  const fold = (step) => add(top, [Math.sin(time * 5 - step) * 0.025 * step, -0.42, step * 0.18]);
  for (let step = 0; step < 6; step++) opaque.beam(fold(step), fold(step + 1), [0.02, 0.7], { colour, glow: 0.4 });
  if (flag?.carrier === null)
    blended.cylinder(position, add(position, [0, 0.05, 0]), 0.9, { colour, glow: 1, alpha: 0.45 });
}

/**
 * @param {Layers} layers
 * @param {Loose<Entity>} entity
 * @param {Furnishing} rules
 * @param {number} time
 */
function drawPickup({ opaque, blended }, { position, state }, rules, time) {
  const { health = 0, armour = 0, weapon = null } = rules.pickups[state[0]] ?? {};
  const [centre, yaw] = [add(position, [0, 0.2 + 0.06 * Math.sin(time * 2.5), 0]), time * 1.5];
  const look = { colour: health ? [0.25, 0.9, 0.45] : armour ? [0.3, 0.75, 1] : [1, 0.8, 0.25], glow: 0.45 };
  if (weapon !== null) drawWeapon(opaque, new Camera(centre, yaw, 0.3), rules.weapons[weapon], { ...look, scale: 1.6 });
  else opaque.box(centre, health ? [0.44, 0.14, 0.14] : armour ? [0.4, 0.34, 0.12] : [0.36, 0.22, 0.22], look, yaw);
  if (health) opaque.box(centre, [0.14, 0.44, 0.139], look, yaw);
  blended.ball(centre, 0.42, { colour: look.colour, glow: 1, alpha: 0.5, rim: -1 });
}

/**
 * @param {Layers} layers
 * @param {Rules["volumes"][number]} volume
 * @param {number} time
 */
function drawVolume({ opaque, blended }, { kind, min, max }, time) {
  const span = sub(max, min);
  const [centre, colour] = [add(min, span, 0.5), VOLUMES[kind]];
  /** @param {number} height */
  const level = (height) => [centre[0], min[1] + height, centre[2]];
  if (kind === "ladder") {
    const half = span[0] > span[2] ? [span[0] * 0.4, 0, 0] : [0, 0, span[2] * 0.4];
    for (const side of [-1, 1])
      opaque.beam(add(level(0), half, side), add(level(span[1]), half, side), [0.06, 0.06], RUNG);
    for (let height = 0.3; height < Math.min(span[1], 60); height += 0.35) {
      opaque.beam(sub(level(height), half), add(level(height), half), [0.04, 0.04], RUNG);
    }
  } else if (kind.endsWith("pad")) {
    const [radius, rise] = [Math.min(span[0], span[2]) / 2, (time * 1.2) % 1];
    opaque.cylinder(level(0), level(0.05), radius, { colour: [0.16, 0.18, 0.23] });
    opaque.cylinder(level(0), level(0.07), radius * 0.75, { colour, glow: 0.85 });
    blended.cylinder(level(rise * 1.2), level(rise * 1.2 + 0.06), radius * 0.75, {
      colour,
      glow: 1,
      alpha: 0.45 * (1 - rise),
    });
  } else if (colour) blended.box(centre, span, { colour, glow: 1, alpha: 0.3 + 0.08 * Math.sin(time * 3) });
}
