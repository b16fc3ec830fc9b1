// Players and their weapons, as solids.

/** @import { Body, Me, Weapon } from "../client/types.js" */
/** @import { Layers, Solids } from "./solids.js" */
/** @import { Loose, Vector } from "./vector.js" */
import { Camera } from "./camera.js";
import { add, size, sub } from "./vector.js";
import { teamColour } from "./teams.js";

/**
 * @typedef {Loose<Pick<Body, "position" | "yaw" | "pitch" | "team" | "velocity" | "grounded" | "class">>
 *   & {hitboxes: {a: Vector, b: Vector, radius: number}[]}} Figure
 */

const DARK = { colour: [0.16, 0.18, 0.23] };
const STEEL = { colour: [0.42, 0.46, 0.54] };
const PALE = { colour: [0.92, 0.93, 0.95] };
const LAMP = { colour: [0.55, 0.95, 1], glow: 1 };
/** From the eye to the hand: right, up and ahead. */
const HAND = [0.2, -0.2, 0.42];
const HAND_IN_SIGHTS = [0, -0.125, 0.36];

/**
 * Its hitboxes are drawn as they are, so that what looks like a hit is one.
 * @param {Layers} layers
 * @param {Figure} body
 * @param {{weapon?: Weapon, isFlashing?: boolean, colour?: Vector}} state
 */
export function drawPlayer({ opaque, blended }, body, { weapon, isFlashing, colour = teamColour(body.team) }) {
  const paint = isFlashing ? { colour: [1, 1, 1], glow: 0.8 } : { colour, glow: 0.12 };
  const head = body.hitboxes.reduce((highest, part) => (part.b[1] > highest.b[1] ? part : highest));
  const trunk = body.hitboxes.reduce((widest, part) => (part.radius > widest.radius ? part : widest));
  for (const part of body.hitboxes)
    opaque.capsule(part.a, part.b, part.radius, part === head && part !== trunk ? PALE : paint);

  const face = new Camera(head.b, body.yaw, body.pitch * 0.6);
  const [left, right] = [-0.35, 0.35].map((side) => face.place([side * head.radius, 0.01, head.radius * 0.58]));
  opaque.capsule(left, right, head.radius * 0.48, DARK);
  opaque.capsule(
    add(left, face.ahead, head.radius * 0.4),
    add(right, face.ahead, head.radius * 0.4),
    head.radius * 0.12,
    LAMP,
  );

  const [chest, wide] = [new Camera(trunk.b, body.yaw, 0), trunk.radius];
  const waist = add(trunk.a, sub(trunk.b, trunk.a), 0.3);
  opaque.cylinder(waist, add(waist, [0, 0.11, 0]), wide * 1.02, DARK);
  opaque.box(
    chest.place([0, -0.1, -wide * 0.8]),
    [wide * (1.1 + 0.25 * (body.class % 2)), 0.45, wide * 0.6],
    STEEL,
    body.yaw,
  );
  if (body.class % 2)
    for (const side of [-1, 1]) opaque.ball(chest.place([side * wide * 0.68, 0.14, 0]), wide * 0.42, STEEL);
  // Steps are counted by distance, so that feet do not slide.
  const stride = body.grounded
    ? Math.sin((body.position[0] + body.position[2]) * 3.2) * Math.min(size(body.velocity) / 25, 0.2)
    : 0;
  const feet = new Camera(body.position, body.yaw, 0);
  for (const side of [-1, 1]) {
    const [heel, toe] = [-0.04, 0.14].map((ahead) => feet.place([side * wide * 0.5, 0.09, ahead + side * stride]));
    opaque.capsule(heel, toe, 0.09, DARK);
  }
  if (body.grounded) blended.cylinder(body.position, add(body.position, [0, 0.02, 0]), wide * 1.15, SHADE);
  const hand = new Camera(chest.place([wide * 0.8, 0, wide * 0.8]), body.yaw, body.pitch);
  if (weapon) drawWeapon(opaque, hand, weapon, { colour: paint.colour, scale: 1.5 });
}

const SHADE = { colour: [0.04, 0.05, 0.12], alpha: 0.3, glow: 1 };

/**
 * The viewer's own weapon.
 * @param {Layers} layers
 * @param {Camera} camera
 * @param {Me} me
 * @param {{weapon: Weapon, team: ?number, sinceShot: number, time: number}} state In seconds.
 * @returns {Vector} Where its muzzle is.
 */
export function drawHand({ near }, camera, me, { weapon, team, sinceShot, time }) {
  const kick = Math.exp(-sinceShot * (weapon.melee ? 7 : 14));
  const sway = me.grounded ? Math.min(size(me.velocity), 8) * 0.001 * (1 - me.sights) : 0;
  const moved = [
    Math.sin(time * 6) * sway - (weapon.melee ? kick * 0.2 : 0),
    Math.sin(time * 12) * sway - (me.reloading ? 0.07 : 0),
    kick * (weapon.melee ? 0.2 : -0.035),
  ];
  const grip = camera.place(add(add(HAND, sub(HAND_IN_SIGHTS, HAND), me.sights), moved));
  const hand = Camera.along(grip, sub(camera.place([0, me.reloading ? -3 : kick * 0.3, 9]), grip));
  const colour = teamColour(team);
  near.capsule(hand.place([0, -0.07, -0.02]), camera.place([0.32, -0.45, 0.1]), 0.04, { colour }, 0.07);
  const muzzle = drawWeapon(near, hand, weapon, { colour, scale: 1 });
  if (sinceShot < 0.05 && !weapon.melee) {
    near.capsule(muzzle, add(muzzle, hand.ahead, 0.16), 0.05, { colour: [1, 0.85, 0.45], glow: 1, rim: 1 }, 0.015);
  }
  return muzzle;
}

/**
 * Its shape follows from what it does, so that any config's weapons can be told apart.
 * @param {Solids} solids
 * @param {Camera} hand
 * @param {Weapon} weapon
 * @param {{colour: Vector, scale: number}} style
 * @returns {Vector} Where its muzzle is.
 */
export function drawWeapon(solids, hand, weapon, { colour, scale }) {
  /** @type {(up: number, ahead: number) => Vector} */
  const at = (up, ahead) => hand.place([0, up * scale, ahead * scale]);
  /** @type {(from: Vector, to: Vector, size: Vector, look: {colour: Vector}) => void} */
  const beam = (from, to, [width, height], look) => solids.beam(from, to, [width * scale, height * scale], look);
  solids.ball(at(-0.06, 0), 0.045 * scale, DARK);
  if (weapon.melee) {
    solids.capsule(at(-0.07, -0.04), at(-0.03, 0.07), 0.018 * scale, STEEL);
    beam(at(-0.03, 0.07), at(0.07, 0.3), [0.006, 0.04], PALE);
    return at(0.07, 0.3);
  }
  if (weapon.projectile?.gravity) {
    solids.capsule(at(-0.01, 0.03), at(0.02, 0.04), 0.045 * scale, { colour: [0.36, 0.5, 0.25] });
    solids.cylinder(at(0.05, 0.05), at(0.085, 0.06), 0.016 * scale, STEEL);
    return at(0, 0.1);
  }
  if (weapon.projectile) {
    solids.cylinder(at(0.03, -0.16), at(0.03, 0.36), 0.052 * scale, STEEL);
    solids.cylinder(at(0.03, 0.3), at(0.03, 0.4), 0.066 * scale, DARK);
    solids.cylinder(at(0.03, 0.05), at(0.03, 0.13), 0.058 * scale, { colour });
    return at(0.03, 0.42);
  }
  beam(at(0.01, -0.14), at(0.01, 0.16), [0.05, 0.07], DARK);
  beam(at(0.015, 0.12), at(0.015, 0.3), [0.056, 0.052], STEEL);
  beam(at(0.025, -0.04), at(0.025, 0.1), [0.054, 0.012], { colour });
  beam(at(0.05, -0.08), at(0.05, 0.26), [0.016, 0.012], STEEL);
  beam(at(-0.02, 0.09), at(-0.12, 0.12), [0.03, 0.05], STEEL);
  beam(at(0.062, 0.24), at(0.062, 0.255), [0.006, 0.016], LAMP);
  solids.cylinder(at(0.02, 0.3), at(0.02, 0.42), (weapon.pellets > 1 ? 0.022 : 0.012) * scale, DARK);
  return at(0.02, 0.44);
}
