// Players, props and entities: where they are between two ticks, and the shapes that they are made of.

/** @import { Body, Placed, Pose, Scenery } from "./api.js" */
/** @import { Vector } from "../common/vector.js" */
import { stroke } from "../common/dom.js";
import { add, mix, radians, sub, turn } from "../common/vector.js";

/** @typedef {{at: number[], radius: number}[]} Part Balls in the world, whose hull it is. A capsule has two. */

/**
 * Blends as the judge does.
 * @param {Pose[] | undefined} poses
 * @param {Pose[] | undefined} later
 * @param {number} fraction
 * @returns {Body[]}
 */
export function blend(poses = [], later = [], fraction) {
  return poses.map((pose) => {
    const next = later.find((it) => it.id === pose.id && it.life === pose.life && it.mark === pose.mark) ?? pose;
    const [turned, tilted] = [((next.yaw - pose.yaw) << 16) >> 16, next.pitch - pose.pitch];
    const position = mix(pose.mm, next.mm, fraction).map((mm) => mm / 1000);
    return { ...pose, position, yaw: pose.yaw + turned * fraction, pitch: pose.pitch + tilted * fraction };
  });
}

/** @type {(body: Placed, local: Vector) => number[]} */
export const place = (body, local) => add(body.position, turn(local, body.yaw));

/**
 * @param {Scenery} scenery
 * @param {Placed} body
 * @returns {Part[]}
 */
export function partsOf({ stances, pivots }, body) {
  const [sin, cos] = [Math.sin(radians(body.pitch)), Math.cos(radians(body.pitch))];
  return (stances[body.stance] ?? []).map((shape, part) => {
    const pivot = pivots[body.stance][part];
    /** @type {(local: Vector, radius: number) => Part[number]} */
    const ball = (local, radius) => {
      const [x, y, z] = pivot ? sub(local, pivot) : local;
      return { at: place(body, pivot ? add(pivot, [x, y * cos - z * sin, y * sin + z * cos]) : local), radius };
    };
    if ("capsule" in shape) return [shape.capsule.a, shape.capsule.b].map((end) => ball(end, shape.capsule.radius));
    return cornersOf(shape.cuboid).map((corner) => ball(corner, 0));
  });
}

/** @param {{min: Vector, max: Vector}} box Z changes fastest, and then Y. */
export function cornersOf({ min, max }) {
  const ends = [min, max];
  return ends.flatMap(([x]) => ends.flatMap(([, y]) => ends.map(([, , z]) => [x, y, z])));
}

/**
 * Draws the current path as a body that is not in the picture.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} ink
 */
export function ghost(pen, ink) {
  pen.fillStyle = `${ink}1c`;
  pen.fill();
  stroke(pen, ink, 1.5, [4, 4]);
}
