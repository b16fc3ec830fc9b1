// The draw lists of one frame. Everything apart from the level is built from "solids", which are capsules and boxes.
// Drawing code adds solids to a fresh `Layers` in each frame, and the renderer draws each list as GPU instances.

/** @import { Vector } from "./vector.js" */

/**
 * The appearance of a solid.
 * @typedef {object} Material
 * @property {Vector} colour Red, green and blue, from 0 to 1.
 * @property {number} [alpha] The opacity, which is 1 by default.
 * @property {number} [glow] How emissive the solid is, from 0 (fully shaded) to 1 (its own colour everywhere).
 * @property {number} [rim] A value of 1 fades the solid towards its outline, and -1 fades it towards its middle.
 */

/**
 * The size of a solid in a list. The floats are: end A and a size, end B and a size, RGB and alpha, and then glow, rim,
 * roundness and yaw. The two sizes are a capsule's radii, or half a box's width and height.
 */
export const FLOATS_PER_SOLID = 16;
const MAX_SOLIDS_PER_LIST = 8192;

/** A list of capsules and a list of boxes, as flat instance data. Each method adds one solid, in world space. */
export class Solids {
  /** @type {number[]} */
  capsules = [];
  /** @type {number[]} */
  boxes = [];

  /**
   * Adds a capsule from `a` to `b`, which tapers if `radiusAtB` differs from `radius`.
   * @param {Vector} a
   * @param {Vector} b
   * @param {number} radius
   * @param {Material} material
   * @param {number} radiusAtB
   */
  capsule(a, b, radius, material, radiusAtB = radius) {
    pushSolid(this.capsules, [...a, radius, ...b, radiusAtB], material, 1, 0);
  }

  /**
   * @param {Vector} centre
   * @param {number} radius
   * @param {Material} material
   */
  ball(centre, radius, material) {
    this.capsule(centre, centre, radius, material);
  }

  /**
   * Adds a cylinder from `a` to `b`, as a capsule whose caps are almost flat.
   * @param {Vector} a
   * @param {Vector} b
   * @param {number} radius
   * @param {Material} material
   */
  cylinder(a, b, radius, material) {
    pushSolid(this.capsules, [...a, radius, ...b, radius], material, 0.01, 0);
  }

  /**
   * Adds a box whose long axis runs from `a` to `b`.
   * @param {Vector} a
   * @param {Vector} b
   * @param {Vector} size The box's width and height across the long axis.
   * @param {Material} material
   * @param {number} yaw The rotation about Y, in radians, which applies only if the long axis is vertical.
   */
  beam(a, b, [width, height], material, yaw = 0) {
    pushSolid(this.boxes, [...a, width / 2, ...b, height / 2], material, 0, yaw);
  }

  /**
   * Adds an upright box, rotated about Y by `yaw` radians.
   * @param {Vector} centre
   * @param {Vector} size The box's full width, height and depth, in metres.
   * @param {Material} material
   * @param {number} yaw
   */
  box([x, y, z], [width, height, depth], material, yaw = 0) {
    this.beam([x, y - height / 2, z], [x, y + height / 2, z], [width, depth], material, yaw);
  }
}

/**
 * Appends one solid to `list`, unless the list is full.
 * @param {number[]} list
 * @param {number[]} ends The first eight floats: each end's position and size.
 * @param {Material} material
 * @param {number} roundness The depth of a capsule's caps as a fraction of its radius, or 0 for a box.
 * @param {number} yaw
 */
function pushSolid(list, ends, { colour, alpha = 1, glow = 0, rim = 0 }, roundness, yaw) {
  if (list.length < MAX_SOLIDS_PER_LIST * FLOATS_PER_SOLID)
    list.push(...ends, ...colour, alpha, glow, rim, roundness, yaw);
}

/** The solids of one frame, in four layers that the renderer draws in this order. */
export class Layers {
  opaque = new Solids();
  /** Translucent solids, which do not write depth. */
  blended = new Solids();
  /** Solids that show through walls. */
  overlay = new Solids();
  /** The viewer's own arm and weapon, which are drawn over everything so that they never clip into a wall. */
  viewModel = new Solids();
}
