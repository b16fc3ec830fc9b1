// Players and props: where they are between two ticks, and the shapes that they are made of.

/** @import { Body, Excerpt, Shape } from "./api.js" */
import { stroke } from "./dom.js";
import { add, clamp, dot, size, sub, turn, unit } from "./vector.js";

/**
 * The bodies that both ticks have, blended as the judge blends them.
 * @param {Excerpt} excerpt
 * @param {{from: number, to: number, fraction: number}} view
 * @returns {Body[]}
 */
export function bodiesIn(excerpt, { from, to, fraction }) {
  const later = excerpt.at(to)?.bodies ?? [];
  return (excerpt.at(from)?.bodies ?? []).map((pose) => {
    const next = later.find((it) => it.id === pose.id && it.life === pose.life && it.mark === pose.mark) ?? pose;
    const turned = ((next.yaw - pose.yaw) << 16) >> 16;
    const position = add(pose.mm, sub(next.mm, pose.mm), fraction).map((mm) => mm / 1000);
    return { ...pose, position, yaw: pose.yaw + turned * fraction };
  });
}

/** @type {(body: Body, local: number[]) => number[]} */
export const place = (body, local) => add(body.position, turn(local, body.yaw));

/**
 * Balls whose hull is the shape, in its body's own space.
 * @param {Shape} shape
 */
export function ballsOf(shape) {
  if ("capsule" in shape) return [shape.capsule.a, shape.capsule.b].map((at) => ({ at, radius: shape.capsule.radius }));
  const ends = [shape.cuboid.min, shape.cuboid.max];
  return ends.flatMap(([x]) => ends.flatMap(([, y]) => ends.map(([, , z]) => ({ at: [x, y, z], radius: 0 }))));
}

/**
 * Where a ray enters a shape, and the normal there.
 * @param {Shape} shape
 * @param {number[]} origin
 * @param {number[]} direction A unit vector.
 */
export function enter(shape, origin, direction) {
  if ("cuboid" in shape) return enterCuboid(shape.cuboid, origin, direction);
  const { a, b, radius } = shape.capsule;
  const [up, height, start] = [unit(sub(b, a)), size(sub(b, a)), sub(origin, a)];
  const side = enterBall(add(start, up, -dot(start, up)), add(direction, up, -dot(direction, up)), radius);
  const level = dot(start, up) + side * dot(direction, up);
  const caps = Math.min(enterBall(start, direction, radius), enterBall(sub(origin, b), direction, radius));
  const distance = level >= 0 && level <= height ? side : caps;
  if (!(distance > 0 && distance < Infinity)) return undefined;
  const point = add(start, direction, distance);
  return { distance, normal: unit(add(point, up, -clamp(dot(point, up), 0, height))) };
}

/** @type {(start: number[], step: number[], radius: number) => number} */
function enterBall(start, step, radius) {
  const nearest = -dot(start, step) / dot(step, step);
  const inside = radius ** 2 - size(add(start, step, nearest)) ** 2;
  return inside >= 0 ? nearest - Math.sqrt(inside / dot(step, step)) : Infinity;
}

/**
 * @param {{min: number[], max: number[]}} box
 * @param {number[]} origin
 * @param {number[]} direction
 */
function enterCuboid({ min, max }, origin, direction) {
  const walls = origin.map((from, axis) => [min, max].map((end) => (end[axis] - from) / direction[axis]));
  const entries = walls.map((both) => Math.min(...both));
  const distance = Math.max(...entries);
  if (!(distance > 0 && walls.every((both) => Math.max(...both) >= distance))) return undefined;
  return { distance, normal: entries.map((entry, axis) => (entry === distance ? -Math.sign(direction[axis]) : 0)) };
}

/**
 * Begins a path around the hull of some circles.
 * @param {CanvasRenderingContext2D} pen
 * @param {number[][]} circles Each is x, y and a radius.
 */
export function traceHull(pen, circles) {
  pen.beginPath();
  for (let step = 0; step < 72; step++) {
    const [dx, dy] = [Math.cos((step * Math.PI) / 36), Math.sin((step * Math.PI) / 36)];
    const reach = circles.map(([x, y, radius]) => x * dx + y * dy + radius);
    const [x, y, radius] = circles[reach.indexOf(Math.max(...reach))] ?? [];
    pen.lineTo(x + dx * radius, y + dy * radius);
  }
  pen.closePath();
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
