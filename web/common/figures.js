// Builds the models of players and weapons out of capsules and boxes, and adds them to a frame's draw lists. The play
// page and the inspector both use these models. A `Camera` serves here as a local frame of reference, so the numbers
// given to `toWorld` are metres to the right, up and ahead. The inspector is the web page that plays a recording back.

/** @import { Body, Me, Weapon } from "../client/types.js" */
/** @import { Layers, Solids } from "./solids.js" */
/** @import { Loose, Vector } from "./vector.js" */
import { Camera } from "./camera.js";
import { add, magnitude, sub } from "./vector.js";
import { teamColour } from "./teams.js";

/**
 * The parts of a player's state that `drawPlayer` needs. The hitboxes are capsules from `a` to `b` in world space.
 * `position` is at the feet, angles are in radians, and `class` is the index of the character class.
 * @typedef {Loose<Pick<Body, "position" | "yaw" | "pitch" | "team" | "velocity" | "grounded" | "class">>
 *   & {hitboxes: {a: Vector, b: Vector, radius: number}[]}} Figure
 */

const DARK = { colour: [0.16, 0.18, 0.23] };
const STEEL = { colour: [0.42, 0.46, 0.54] };
const PALE = { colour: [0.92, 0.93, 0.95] };
const GLOWING_CYAN = { colour: [0.55, 0.95, 1], glow: 1 };
const BLOB_SHADOW = { colour: [0.04, 0.05, 0.12], alpha: 0.3, glow: 1 };
const MUZZLE_FLASH = { colour: [1, 0.85, 0.45], glow: 1, rim: 1 };
const MUZZLE_FLASH_S = 0.05;
/** The viewer's hand relative to the eye (right, up and ahead), when firing from the hip and when aiming. */
const HAND_OFFSET = [0.2, -0.2, 0.42];
const HAND_OFFSET_IN_SIGHTS = [0, -0.125, 0.36];

/**
 * Draws a player in third person. The body is the player's actual hitboxes, so a shot that looks like a hit is a hit.
 * @param {Layers} layers
 * @param {Figure} body
 * @param {{weapon?: Weapon, isFlashing?: boolean, colour?: Vector}} style A flashing player is drawn white, to show a
 *   hit.
 */
export function drawPlayer({ opaque, blended }, body, { weapon, isFlashing, colour = teamColour(body.team) }) {
  const bodyMaterial = isFlashing ? { colour: [1, 1, 1], glow: 0.8 } : { colour, glow: 0.12 };
  const head = body.hitboxes.reduce((highest, part) => (part.b[1] > highest.b[1] ? part : highest));
  const torso = body.hitboxes.reduce((widest, part) => (part.radius > widest.radius ? part : widest));
  for (const part of body.hitboxes)
    opaque.capsule(part.a, part.b, part.radius, part === head && part !== torso ? PALE : bodyMaterial);

  drawVisor(opaque, body, head);

  // Every player has a belt and a backpack. Odd-numbered classes have a wider backpack and shoulder pads.
  const chest = new Camera(torso.b, body.yaw, 0);
  const torsoRadius = torso.radius;
  const waist = add(torso.a, sub(torso.b, torso.a), 0.3);
  opaque.cylinder(waist, add(waist, [0, 0.11, 0]), torsoRadius * 1.02, DARK);
  opaque.box(
    chest.toWorld([0, -0.1, -torsoRadius * 0.8]),
    [torsoRadius * (1.1 + 0.25 * (body.class % 2)), 0.45, torsoRadius * 0.6],
    STEEL,
    body.yaw,
  );
  if (body.class % 2)
    for (const side of [-1, 1])
      opaque.ball(chest.toWorld([side * torsoRadius * 0.68, 0.14, 0]), torsoRadius * 0.42, STEEL);

  drawBoots(opaque, body, torsoRadius);
  if (body.grounded) blended.cylinder(body.position, add(body.position, [0, 0.02, 0]), torsoRadius * 1.15, BLOB_SHADOW);
  const hand = new Camera(chest.toWorld([torsoRadius * 0.8, 0, torsoRadius * 0.8]), body.yaw, body.pitch);
  if (weapon) drawWeapon(opaque, hand, weapon, { colour: bodyMaterial.colour, scale: 1.5 });
}

/**
 * Draws a visor on the head, to show where the player looks.
 * @param {Solids} solids
 * @param {Figure} body
 * @param {Figure["hitboxes"][number]} head
 */
function drawVisor(solids, body, { b: centre, radius }) {
  const face = new Camera(centre, body.yaw, body.pitch * 0.6);
  const [left, right] = [-0.35, 0.35].map((side) => face.toWorld([side * radius, 0.01, radius * 0.58]));
  solids.capsule(left, right, radius * 0.48, DARK);
  solids.capsule(
    add(left, face.ahead, radius * 0.4),
    add(right, face.ahead, radius * 0.4),
    radius * 0.12,
    GLOWING_CYAN,
  );
}

/**
 * Draws two boots, which stride while the player moves on the ground.
 * @param {Solids} solids
 * @param {Figure} body
 * @param {number} torsoRadius
 */
function drawBoots(solids, body, torsoRadius) {
  // The walk cycle follows the player's position instead of the time, so that the feet do not slide.
  const stride = body.grounded
    ? Math.sin((body.position[0] + body.position[2]) * 3.2) * Math.min(magnitude(body.velocity) / 25, 0.2)
    : 0;
  const feet = new Camera(body.position, body.yaw, 0);
  for (const side of [-1, 1]) {
    const [heel, toe] = [-0.04, 0.14].map((ahead) =>
      feet.toWorld([side * torsoRadius * 0.5, 0.09, ahead + side * stride]),
    );
    solids.capsule(heel, toe, 0.09, DARK);
  }
}

/**
 * Draws the viewer's own arm and weapon in first person, with walking sway, recoil and a muzzle flash. `me` is the
 * viewer's state, in which `sights` runs from 0 (at the hip) to 1 (aiming down the sights).
 * @param {Layers} layers
 * @param {Camera} camera
 * @param {Me} me
 * @param {{weapon: Weapon, team: ?number, secondsSinceShot: number, time: number}} state `time` is the animation clock,
 *   in seconds.
 * @returns {Vector} The muzzle's position in the world.
 */
export function drawViewModel({ viewModel }, camera, me, { weapon, team, secondsSinceShot, time }) {
  const kick = Math.exp(-secondsSinceShot * (weapon.melee ? 7 : 14));
  const sway = me.grounded ? Math.min(magnitude(me.velocity), 8) * 0.001 * (1 - me.sights) : 0;
  const animationOffset = [
    Math.sin(time * 6) * sway - (weapon.melee ? kick * 0.2 : 0),
    Math.sin(time * 12) * sway - (me.reloading ? 0.07 : 0),
    kick * (weapon.melee ? 0.2 : -0.035),
  ];
  const grip = camera.toWorld(
    add(add(HAND_OFFSET, sub(HAND_OFFSET_IN_SIGHTS, HAND_OFFSET), me.sights), animationOffset),
  );
  const hand = Camera.lookingAlong(grip, sub(camera.toWorld([0, me.reloading ? -3 : kick * 0.3, 9]), grip));
  const colour = teamColour(team);
  viewModel.capsule(hand.toWorld([0, -0.07, -0.02]), camera.toWorld([0.32, -0.45, 0.1]), 0.04, { colour }, 0.07);
  const muzzle = drawWeapon(viewModel, hand, weapon, { colour, scale: 1 });
  if (secondsSinceShot < MUZZLE_FLASH_S && !weapon.melee) {
    viewModel.capsule(muzzle, add(muzzle, hand.ahead, 0.16), 0.05, MUZZLE_FLASH, 0.015);
  }
  return muzzle;
}

/**
 * Draws a weapon as a knife, a grenade, a rocket launcher or a gun. The weapon's settings choose the model, so that
 * the weapons of any config can be told apart.
 * @param {Solids} solids
 * @param {Camera} hand The position of the grip, and the direction in which the weapon points.
 * @param {Weapon} weapon
 * @param {{colour: Vector, scale: number}} style The colour of the weapon's trim, and a factor on its size.
 * @returns {Vector} The muzzle's position in the world.
 */
export function drawWeapon(solids, hand, weapon, { colour, scale }) {
  /** @type {(up: number, ahead: number) => Vector} */
  const at = (up, ahead) => hand.toWorld([0, up * scale, ahead * scale]);
  /** @type {(from: Vector, to: Vector, size: Vector, material: {colour: Vector}) => void} */
  const beam = (from, to, [width, height], material) =>
    solids.beam(from, to, [width * scale, height * scale], material);
  solids.ball(at(-0.06, 0), 0.045 * scale, DARK);
  if (weapon.melee) {
    // A knife.
    solids.capsule(at(-0.07, -0.04), at(-0.03, 0.07), 0.018 * scale, STEEL);
    beam(at(-0.03, 0.07), at(0.07, 0.3), [0.006, 0.04], PALE);
    return at(0.07, 0.3);
  }
  if (weapon.projectile?.gravity) {
    // A grenade.
    solids.capsule(at(-0.01, 0.03), at(0.02, 0.04), 0.045 * scale, { colour: [0.36, 0.5, 0.25] });
    solids.cylinder(at(0.05, 0.05), at(0.085, 0.06), 0.016 * scale, STEEL);
    return at(0, 0.1);
  }
  if (weapon.projectile) {
    // A rocket launcher.
    solids.cylinder(at(0.03, -0.16), at(0.03, 0.36), 0.052 * scale, STEEL);
    solids.cylinder(at(0.03, 0.3), at(0.03, 0.4), 0.066 * scale, DARK);
    solids.cylinder(at(0.03, 0.05), at(0.03, 0.13), 0.058 * scale, { colour });
    return at(0.03, 0.42);
  }
  // A hitscan gun, with a wider barrel if it fires several pellets.
  beam(at(0.01, -0.14), at(0.01, 0.16), [0.05, 0.07], DARK);
  beam(at(0.015, 0.12), at(0.015, 0.3), [0.056, 0.052], STEEL);
  beam(at(0.025, -0.04), at(0.025, 0.1), [0.054, 0.012], { colour });
  beam(at(0.05, -0.08), at(0.05, 0.26), [0.016, 0.012], STEEL);
  beam(at(-0.02, 0.09), at(-0.12, 0.12), [0.03, 0.05], STEEL);
  beam(at(0.062, 0.24), at(0.062, 0.255), [0.006, 0.016], GLOWING_CYAN);
  solids.cylinder(at(0.02, 0.3), at(0.02, 0.42), (weapon.pellets > 1 ? 0.022 : 0.012) * scale, DARK);
  return at(0.02, 0.44);
}
