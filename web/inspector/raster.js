// A depth-buffered rasteriser, for the plan, and for eyes in a browser with no WebGL. It runs for each face and each
// pixel, so it makes no objects.

/** @import { Mesh } from "../common/meshes.js" */
/** @import { Vector } from "../common/vector.js" */

/**
 * `axes` point right, down and ahead. `scale` is pixels per metre: at a depth of one metre, if there is perspective.
 * @typedef {{eye: Vector, axes: Vector[], scale: number, perspective: boolean}} Lens
 */

const NEAR = 0.02;

export class Raster {
  /** Where the near plane cuts the mesh: four numbers for each line, in pixels. @type {number[]} */
  cuts = [];
  #points = new Float64Array(12);
  #isTouched = false;

  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.width = Math.max(1, Math.round(width));
    this.height = Math.max(1, Math.round(height));
    this.image = new ImageData(this.width, this.height);
    /** Each pixel's face of the last mesh; -1 for none. */
    this.faces = new Int32Array(this.width * this.height);
    /** The depth's inverse with perspective, and its negative without. Both vary linearly across a face. */
    this.nearness = new Float32Array(this.faces.length).fill(-Infinity);
  }

  /**
   * @param {Mesh} mesh
   * @param {Lens} lens
   * @returns {boolean} Whether any of it is seen.
   */
  add({ corners, count }, { eye: [ex, ey, ez], axes, scale, perspective }) {
    const [seen, points, turn] = [new Float64Array(9), this.#points, Float64Array.from(axes.flat())];
    let kept = 0;
    /** @type {(x: number, y: number, z: number) => void} */
    const keep = (x, y, z) => {
      const size = perspective ? scale / z : scale;
      points[kept++] = this.width / 2 + x * size;
      points[kept++] = this.height / 2 + y * size;
      points[kept++] = perspective ? 1 / z : -z;
    };
    this.faces.fill(-1);
    this.#isTouched = false;
    for (let face = 0; face < count; face++) {
      for (let a = 0, at = face * 9; a < 9; a += 3, at += 3) {
        const x = corners[at] - ex,
          y = corners[at + 1] - ey,
          z = corners[at + 2] - ez;
        for (let axis = 0; axis < 3; axis++)
          seen[a + axis] = x * turn[axis * 3] + y * turn[axis * 3 + 1] + z * turn[axis * 3 + 2];
      }
      kept = 0;
      for (let a = 0; a < 9; a += 3) {
        const b = (a + 3) % 9;
        if (seen[a + 2] >= NEAR) keep(seen[a], seen[a + 1], seen[a + 2]);
        if (seen[a + 2] >= NEAR === seen[b + 2] >= NEAR) continue;
        const share = (NEAR - seen[a + 2]) / (seen[b + 2] - seen[a + 2]);
        keep(seen[a] + (seen[b] - seen[a]) * share, seen[a + 1] + (seen[b + 1] - seen[a + 1]) * share, NEAR);
        this.cuts.push(points[kept - 3], points[kept - 2]);
      }
      for (let last = 6; last < kept; last += 3) this.#fill(face, 0, last - 3, last);
    }
    return this.#isTouched;
  }

  /**
   * Whether there is a crease or a step between a pixel and the next, across or down.
   * @param {Mesh} mesh
   * @param {number} pixel
   */
  isEdge(mesh, pixel) {
    const { faces, width } = this;
    if (pixel % width === width - 1 || pixel + width >= faces.length) return false;
    return parts(mesh, faces[pixel], faces[pixel + 1]) || parts(mesh, faces[pixel], faces[pixel + width]);
  }

  /**
   * Paints a pixel between the darkest slate, at 0, and the lightest, at 1.
   * @param {number} pixel
   * @param {number} light
   */
  paintSlate(pixel, light) {
    this.paint(pixel, 14 + light * 112, 18 + light * 126, 26 + light * 150);
  }

  /** @type {(pixel: number, red: number, green: number, blue: number) => void} */
  paint(pixel, red, green, blue) {
    const { data } = this.image;
    data[pixel * 4] = red;
    data[pixel * 4 + 1] = green;
    data[pixel * 4 + 2] = blue;
    data[pixel * 4 + 3] = 255;
  }

  toCanvas() {
    const canvas = Object.assign(document.createElement("canvas"), { width: this.width, height: this.height });
    canvas.getContext("2d")?.putImageData(this.image, 0, 0);
    return canvas;
  }

  /**
   * Its corners are places in `#points`.
   * @param {number} face
   * @param {number} a
   * @param {number} b
   * @param {number} c
   * @returns {void}
   */
  #fill(face, a, b, c) {
    const { width, height, faces, nearness } = this,
      p = this.#points;
    if (p[b + 1] < p[a + 1]) return this.#fill(face, b, a, c);
    if (p[c + 1] < p[b + 1]) return this.#fill(face, a, c, b);
    if (Math.max(p[a], p[b], p[c]) < 0 || Math.min(p[a], p[b], p[c]) > width) return;
    const ux = p[b] - p[a],
      uy = p[b + 1] - p[a + 1],
      uz = p[b + 2] - p[a + 2];
    const vx = p[c] - p[a],
      vy = p[c + 1] - p[a + 1],
      vz = p[c + 2] - p[a + 2];
    const area = ux * vy - uy * vx;
    if (Math.abs(area) < 1e-6) return;
    const perX = (uz * vy - uy * vz) / area,
      perY = (ux * vz - uz * vx) / area;
    for (let row = Math.max(0, Math.ceil(p[a + 1] - 0.5)); row < height && row + 0.5 < p[c + 1]; row++) {
      const down = row + 0.5 - p[a + 1];
      const long = p[a] + (vx * down) / vy;
      const short = down < uy ? p[a] + (ux * down) / uy : p[b] + ((vx - ux) * (down - uy)) / (vy - uy);
      const end = Math.min(width, Math.ceil(Math.max(long, short) - 0.5));
      const rowStart = p[a + 2] + down * perY + (0.5 - p[a]) * perX;
      for (let column = Math.max(0, Math.ceil(Math.min(long, short) - 0.5)); column < end; column++) {
        const near = rowStart + column * perX;
        if (near <= nearness[row * width + column]) continue;
        nearness[row * width + column] = near;
        faces[row * width + column] = face;
        this.#isTouched = true;
      }
    }
  }
}

/** @type {(mesh: Mesh, a: number, b: number) => boolean} */
function parts(mesh, a, b) {
  if (a === b || a < 0 || b < 0) return a !== b;
  const facing = mesh.facing(a, b);
  if (Math.abs(facing) <= 0.9999) return Math.abs(facing) < 0.85;
  return Math.abs(mesh.planes[a * 4 + 3] - mesh.planes[b * 4 + 3] * Math.sign(facing)) > 0.05;
}

/**
 * Whether any face is straight above a point.
 * @param {Mesh} mesh
 * @param {Vector} point
 */
export function covers({ planes: p, corners: at, count }, [x, y, z]) {
  /** @type {(a: number, b: number) => number} */
  const side = (a, b) => Math.sign((at[b] - at[a]) * (z - at[a + 2]) - (at[b + 2] - at[a + 2]) * (x - at[a]));
  for (let face = 0, a = 0; face < count; face++, a += 9) {
    const up = p[face * 4 + 1];
    if (Math.abs(up) < 0.01 || (p[face * 4 + 3] - p[face * 4] * x - p[face * 4 + 2] * z) / up < y) continue;
    const first = side(a, a + 3),
      second = side(a + 3, a + 6),
      third = side(a + 6, a);
    if (Math.min(first, second, third) >= 0 || Math.max(first, second, third) <= 0) return true;
  }
  return false;
}
