// Vectors of three numbers: metres, Y up, right-handed.

/** @typedef {readonly number[]} Vector */

/**
 * One of the client's types, with vectors of this kind in place of its tuples.
 * @template T
 * @typedef {T extends readonly [number, number, number] ? Vector : {[K in keyof T]: Loose<T[K]>}} Loose
 */

/** @type {(a: Vector, b: Vector, scale?: number) => number[]} */
export const add = (a, b, scale = 1) => [a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale];

/** @type {(a: Vector, b: Vector) => number[]} */
export const sub = (a, b) => add(a, b, -1);

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => number[]} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: Vector) => number} */
export const size = (a) => Math.sqrt(dot(a, a));

/** @type {(a: Vector) => number[]} */
export const unit = (a) => add([0, 0, 0], a, 1 / (size(a) || 1));

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @type {(a: Vector, b: Vector, share: number) => number[]} */
export const mix = (a, b, share) => add(a, sub(b, a), share);

/** @type {(angle: number) => number} From 65,536ths of a turn. */
export const radians = (angle) => (angle * Math.PI) / 32768;

/**
 * @param {Vector} v
 * @param {number} yaw In 65,536ths of a turn about Y.
 */
export function turn([x, y, z], yaw) {
  const [sin, cos] = [Math.sin(radians(yaw)), Math.cos(radians(yaw))];
  return [x * cos + z * sin, y, z * cos - x * sin];
}
