// The level's mesh, and a depth-buffered rasteriser for it. It needs no GPU, so the page works over any remote desktop.

import { add, cross, dot, sub, unit } from "./vector.js";

export class Mesh {
  /** @param {Float32Array} corners Nine numbers for each triangle. */
  constructor(corners) {
    this.corners = corners;
    this.count = corners.length / 9;
    /** Each triangle's normal, and its plane's distance from the origin. */
    this.planes = new Float32Array(this.count * 4);
    this.low = [Infinity, Infinity, Infinity];
    this.high = [-Infinity, -Infinity, -Infinity];
    corners.forEach((value, index) => {
      this.low[index % 3] = Math.min(this.low[index % 3], value);
      this.high[index % 3] = Math.max(this.high[index % 3], value);
    });
    for (let face = 0; face < this.count; face++) {
      const [a, b, c] = this.triangle(face);
      const normal = unit(cross(sub(b, a), sub(c, a)));
      this.planes.set([...normal, dot(normal, a)], face * 4);
    }
  }

  /** @param {number} face */
  triangle(face) {
    const all = this.corners;
    return [face * 9, face * 9 + 3, face * 9 + 6].map((at) => [all[at], all[at + 1], all[at + 2]]);
  }

  /** @param {number[]} point Whether any triangle is straight above it. */
  covers([x, y, z]) {
    for (let face = 0; face < this.count; face++) {
      const [nx, ny, nz, offset] = this.planes.subarray(face * 4, face * 4 + 4);
      if (Math.abs(ny) < 0.01 || (offset - nx * x - nz * z) / ny < y) continue;
      const sides = this.triangle(face).map((a, corner, all) => {
        const b = all[(corner + 1) % 3];
        return (b[0] - a[0]) * (z - a[2]) - (b[2] - a[2]) * (x - a[0]);
      });
      if (sides.every((side) => side >= 0) || sides.every((side) => side <= 0)) return true;
    }
    return false;
  }

  /**
   * Whether there is a crease or a step between two faces. -1 is no face.
   * @param {number} a
   * @param {number} b
   */
  hasEdge(a, b) {
    if (a === b || a < 0 || b < 0) return a !== b;
    const p = this.planes;
    const facing = p[a * 4] * p[b * 4] + p[a * 4 + 1] * p[b * 4 + 1] + p[a * 4 + 2] * p[b * 4 + 2];
    const flat = Math.abs(facing) > 0.9999;
    return flat ? Math.abs(p[a * 4 + 3] - p[b * 4 + 3] * Math.sign(facing)) > 0.05 : Math.abs(facing) < 0.85;
  }
}

/**
 * `axes` point right, down and ahead. `scale` is pixels per metre: at a depth of one metre, if there is perspective.
 * @typedef {{eye: number[], axes: number[][], scale: number, perspective: boolean}} Camera
 */

const NEAR = 0.02;

/** @type {(camera: Camera, point: number[]) => number[]} */
export const toCamera = (camera, point) => camera.axes.map((axis) => dot(sub(point, camera.eye), axis));

/**
 * What each pixel shows, and how near it is: the depth's inverse with perspective, and its negative without. Both vary
 * linearly across a triangle. `cuts` holds the lines along which the near plane cuts the mesh, in pixels.
 * @param {Mesh} mesh
 * @param {Camera} camera
 * @param {number} width
 * @param {number} height
 */
export function rasterise(mesh, camera, width, height) {
  const faces = new Int32Array(width * height).fill(-1);
  const target = { width, height, faces, nearness: new Float32Array(width * height).fill(-Infinity) };
  /** @param {number[]} point */
  const project = ([x, y, z]) => {
    const scale = camera.perspective ? camera.scale / z : camera.scale;
    return [width / 2 + x * scale, height / 2 + y * scale, camera.perspective ? 1 / z : -z];
  };
  const cuts = [];
  for (let face = 0; face < mesh.count; face++) {
    const { kept, cut } = clip(mesh.triangle(face).map((corner) => toCamera(camera, corner)));
    const points = kept.map(project);
    for (let last = 2; last < points.length; last++) fill(target, face, [points[0], points[last - 1], points[last]]);
    if (cut.length) cuts.push(cut.map(project));
  }
  return { ...target, cuts };
}

/** @param {number[][]} corners The part of their triangle that is beyond the near plane. */
function clip(corners) {
  /** @type {number[][][]} */
  const [kept, cut] = [[], []];
  corners.forEach((a, index) => {
    const b = corners[(index + 1) % 3];
    if (a[2] >= NEAR) kept.push(a);
    if (a[2] >= NEAR !== b[2] >= NEAR) {
      const crossing = add(a, sub(b, a), (NEAR - a[2]) / (b[2] - a[2]));
      kept.push(crossing);
      cut.push(crossing);
    }
  });
  return { kept, cut };
}

/**
 * @param {{width: number, height: number, faces: Int32Array, nearness: Float32Array}} target
 * @param {number} face
 * @param {number[][]} corners
 */
function fill({ width, height, faces, nearness }, face, corners) {
  const [a, b, c] = corners.sort((p, q) => p[1] - q[1]);
  const [nx, ny, nz] = cross(sub(b, a), sub(c, a));
  if (Math.abs(nz) < 1e-6) return;
  /** @type {(p: number[], q: number[], y: number) => number} */
  const along = (p, q, y) => p[0] + ((q[0] - p[0]) * (y - p[1])) / (q[1] - p[1]);
  const [perX, perY] = [-nx / nz, -ny / nz];
  for (let row = Math.max(0, Math.ceil(a[1] - 0.5)); row < height && row + 0.5 < c[1]; row++) {
    const y = row + 0.5;
    const [long, short] = [along(a, c, y), y < b[1] ? along(a, b, y) : along(b, c, y)];
    const end = Math.min(width, Math.ceil(Math.max(long, short) - 0.5));
    const rowStart = a[2] + (y - a[1]) * perY + (0.5 - a[0]) * perX;
    for (let column = Math.max(0, Math.ceil(Math.min(long, short) - 0.5)); column < end; column++) {
      const near = rowStart + column * perX;
      if (near > nearness[row * width + column]) {
        nearness[row * width + column] = near;
        faces[row * width + column] = face;
      }
    }
  }
}

/**
 * Paints a pixel between the darkest slate, at 0, and the lightest, at 1.
 * @param {ImageData} image
 * @param {number} pixel
 * @param {number} light
 */
export function paintSlate({ data }, pixel, light) {
  data[pixel * 4] = 14 + light * 112;
  data[pixel * 4 + 1] = 18 + light * 126;
  data[pixel * 4 + 2] = 26 + light * 150;
  data[pixel * 4 + 3] = 255;
}
