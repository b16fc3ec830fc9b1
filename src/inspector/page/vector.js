// Vectors of three numbers: metres, Y up, right-handed.

/** @type {(a: number[], b: number[], scale?: number) => number[]} */
export const add = (a, b, scale = 1) => [a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale];

/** @type {(a: number[], b: number[]) => number[]} */
export const sub = (a, b) => add(a, b, -1);

/** @type {(a: number[], b: number[]) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: number[], b: number[]) => number[]} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: number[]) => number} */
export const size = (a) => Math.sqrt(dot(a, a));

/** @type {(a: number[]) => number[]} */
export const unit = (a) => add([0, 0, 0], a, 1 / (size(a) || 1));

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/**
 * @param {number[]} v
 * @param {number} yaw In 65,536ths of a turn about Y.
 */
export function turn([x, y, z], yaw) {
  const [sin, cos] = [Math.sin((yaw * Math.PI) / 32768), Math.cos((yaw * Math.PI) / 32768)];
  return [x * cos + z * sin, y, z * cos - x * sin];
}
