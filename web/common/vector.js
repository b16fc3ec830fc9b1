// Vector arithmetic for the play page and the inspector. A vector is an array of three numbers, and no function here
// changes its arguments. World space is right-handed, in metres, with Y up. The inspector is the web page that plays a
// recording back.

/** @typedef {readonly number[]} Vector */

/**
 * The type `T` with each tuple of three numbers widened to `Vector`, so that computed vectors fit the client's types.
 * @template T
 * @typedef {T extends readonly [number, number, number] ? Vector : {[K in keyof T]: Loose<T[K]>}} Loose
 */

/**
 * Returns `a + b * scale`.
 * @type {(a: Vector, b: Vector, scale?: number) => number[]}
 */
export const add = (a, b, scale = 1) => [a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale];

/** @type {(a: Vector, b: Vector) => number[]} */
export const sub = (a, b) => add(a, b, -1);

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => number[]} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/**
 * Returns the length of `a`.
 * @type {(a: Vector) => number}
 */
export const magnitude = (a) => Math.sqrt(dot(a, a));

/**
 * Returns `a` scaled to a length of 1. The zero vector stays zero.
 * @type {(a: Vector) => number[]}
 */
export const normalise = (a) => add([0, 0, 0], a, 1 / (magnitude(a) || 1));

/** @type {(value: number, min: number, max: number) => number} */
export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

/**
 * Interpolates linearly from `a`, at a `fraction` of 0, to `b`, at a `fraction` of 1.
 * @type {(a: Vector, b: Vector, fraction: number) => number[]}
 */
export const lerp = (a, b, fraction) => add(a, sub(b, a), fraction);

/**
 * Converts an angle from the server's unit, which is a 65,536th of a turn, to radians.
 * @type {(angle: number) => number}
 */
export const radians = (angle) => (angle * Math.PI) / 32768;

/**
 * Returns `vector` rotated about the Y axis.
 * @param {Vector} vector
 * @param {number} yaw The angle, in 65,536ths of a turn.
 */
export function rotateAboutY([x, y, z], yaw) {
  const sin = Math.sin(radians(yaw));
  const cos = Math.cos(radians(yaw));
  return [x * cos + z * sin, y, z * cos - x * sin];
}
