// Lists of the capsules and boxes that one frame draws.

/** @import { Vector } from "./vector.js" */

/**
 * @typedef {object} Look
 * @property {Vector} colour Red, green and blue, from 0 to 1.
 * @property {number} [alpha]
 * @property {number} [glow] From 0, which is lit, to 1, which is its own colour everywhere.
 * @property {number} [rim] 1 fades it towards its outline, and -1 towards its middle.
 */

export const FLOATS_PER_SOLID = 16;
const MOST_SOLIDS = 8192;

export class Solids {
  /** @type {number[]} */
  capsules = [];
  /** @type {number[]} */
  boxes = [];

  /**
   * @param {Vector} a
   * @param {Vector} b
   * @param {number} radius
   * @param {Look} look
   * @param {number} radiusAtB
   */
  capsule(a, b, radius, look, radiusAtB = radius) {
    put(this.capsules, [...a, radius, ...b, radiusAtB], look, 1, 0);
  }

  /**
   * @param {Vector} centre
   * @param {number} radius
   * @param {Look} look
   */
  ball(centre, radius, look) {
    this.capsule(centre, centre, radius, look);
  }

  /**
   * @param {Vector} a
   * @param {Vector} b
   * @param {number} radius
   * @param {Look} look
   */
  cylinder(a, b, radius, look) {
    put(this.capsules, [...a, radius, ...b, radius], look, 0.01, 0);
  }

  /**
   * A box whose long axis runs from `a` to `b`.
   * @param {Vector} a
   * @param {Vector} b
   * @param {Vector} size Its width and its height across that axis.
   * @param {Look} look
   * @param {number} yaw How an upright one is turned, in radians.
   */
  beam(a, b, [width, height], look, yaw = 0) {
    put(this.boxes, [...a, width / 2, ...b, height / 2], look, 0, yaw);
  }

  /**
   * @param {Vector} centre
   * @param {Vector} size
   * @param {Look} look
   * @param {number} yaw
   */
  box([x, y, z], [width, height, depth], look, yaw = 0) {
    this.beam([x, y - height / 2, z], [x, y + height / 2, z], [width, depth], look, yaw);
  }
}

/**
 * @param {number[]} list
 * @param {number[]} ends
 * @param {Look} look
 * @param {number} roundness
 * @param {number} yaw
 */
function put(list, ends, { colour, alpha = 1, glow = 0, rim = 0 }, roundness, yaw) {
  if (list.length < MOST_SOLIDS * FLOATS_PER_SOLID) list.push(...ends, ...colour, alpha, glow, rim, roundness, yaw);
}

/** The solids of a frame, by how they are drawn. */
export class Layers {
  opaque = new Solids();
  blended = new Solids();
  /** Seen through walls. */
  overlay = new Solids();
  /** In the viewer's hands, so never inside a wall. */
  near = new Solids();
}
