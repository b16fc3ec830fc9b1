// A software rasteriser with a depth buffer. The inspector (the web page that plays a recorded match back) uses it for
// the top-down image of the level, and for first-person views in a browser without WebGL. The inner loops run for every
// face and pixel, so they allocate no objects.

/** @import { Mesh } from "../common/meshes.js" */
/** @import { Vector } from "../common/vector.js" */

/**
 * A camera at `eye`, whose `axes` point right, down and ahead. `scale` is in pixels per metre. With `perspective`,
 * that scale applies at a depth of one metre.
 * @typedef {{eye: Vector, axes: Vector[], scale: number, perspective: boolean}} Projection
 */

/** The distance of the near clipping plane, in metres. */
const NEAR_PLANE = 0.02;

/** An image with a depth buffer. `add` finds the face at each pixel, and the caller then shades the pixels. */
export class Raster {
  /**
   * The lines along which the near plane cuts the mesh, as x1, y1, x2 and y2 in pixels for each line.
   * @type {number[]}
   */
  cuts = [];
  /** Scratch space for one clipped face: up to four points, each with x, y and nearness. */
  #points = new Float64Array(12);
  /** Whether the current mesh has passed the depth test at any pixel. */
  #hasDrawn = false;

  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.width = Math.max(1, Math.round(width));
    this.height = Math.max(1, Math.round(height));
    this.image = new ImageData(this.width, this.height);
    /** For each pixel, the index of the visible face of the mesh that was added last, or -1 for none. */
    this.faces = new Int32Array(this.width * this.height);
    /**
     * The depth buffer, in which larger values are nearer. It holds 1 / depth with perspective and -depth without,
     * because those values vary linearly across a face on screen.
     */
    this.nearness = new Float32Array(this.faces.length).fill(-Infinity);
  }

  /**
   * Rasterises `mesh` into `faces` and `nearness`, and returns whether any of the mesh is visible. The mesh's `corners`
   * are nine coordinates for each face. `faces` is reset first, whereas `nearness` and `cuts` build up across calls.
   * @param {Mesh} mesh
   * @param {Projection} projection
   * @returns {boolean}
   */
  add({ corners, faceCount }, { eye: [ex, ey, ez], axes, scale, perspective }) {
    const cameraCorners = new Float64Array(9);
    const points = this.#points;
    const rotation = Float64Array.from(axes.flat());
    let pointsLength = 0;
    /** @type {(x: number, y: number, z: number) => void} */
    const emitPoint = (x, y, z) => {
      const size = perspective ? scale / z : scale;
      points[pointsLength++] = this.width / 2 + x * size;
      points[pointsLength++] = this.height / 2 + y * size;
      points[pointsLength++] = perspective ? 1 / z : -z;
    };
    this.faces.fill(-1);
    this.#hasDrawn = false;
    for (let face = 0; face < faceCount; face++) {
      // Transform the face's corners to camera space.
      for (let a = 0, at = face * 9; a < 9; a += 3, at += 3) {
        const x = corners[at] - ex;
        const y = corners[at + 1] - ey;
        const z = corners[at + 2] - ez;
        for (let axis = 0; axis < 3; axis++)
          cameraCorners[a + axis] = x * rotation[axis * 3] + y * rotation[axis * 3 + 1] + z * rotation[axis * 3 + 2];
      }
      // Clip the face against the near plane, which leaves up to four points.
      pointsLength = 0;
      for (let a = 0; a < 9; a += 3) {
        const b = (a + 3) % 9;
        if (cameraCorners[a + 2] >= NEAR_PLANE) emitPoint(cameraCorners[a], cameraCorners[a + 1], cameraCorners[a + 2]);
        if (cameraCorners[a + 2] >= NEAR_PLANE === cameraCorners[b + 2] >= NEAR_PLANE) continue;
        const fraction = (NEAR_PLANE - cameraCorners[a + 2]) / (cameraCorners[b + 2] - cameraCorners[a + 2]);
        emitPoint(
          cameraCorners[a] + (cameraCorners[b] - cameraCorners[a]) * fraction,
          cameraCorners[a + 1] + (cameraCorners[b + 1] - cameraCorners[a + 1]) * fraction,
          NEAR_PLANE,
        );
        this.cuts.push(points[pointsLength - 3], points[pointsLength - 2]);
      }
      for (let last = 6; last < pointsLength; last += 3) this.#fillTriangle(face, 0, last - 3, last);
    }
    return this.#hasDrawn;
  }

  /**
   * Returns whether a crease or a step in `mesh` lies between `pixel` and its neighbour to the right or below. `mesh`
   * must be the mesh that was added last, and a pixel's index is `row * width + column`.
   * @param {Mesh} mesh
   * @param {number} pixel
   */
  isEdge(mesh, pixel) {
    const { faces, width } = this;
    if (pixel % width === width - 1 || pixel + width >= faces.length) return false;
    return (
      hasEdgeBetween(mesh, faces[pixel], faces[pixel + 1]) || hasEdgeBetween(mesh, faces[pixel], faces[pixel + width])
    );
  }

  /**
   * Paints `pixel` a bluish grey, from the darkest at a `light` of 0 to the lightest at 1.
   * @param {number} pixel
   * @param {number} light
   */
  paintGrey(pixel, light) {
    this.paint(pixel, 14 + light * 112, 18 + light * 126, 26 + light * 150);
  }

  /**
   * Paints `pixel` an opaque colour, whose channels run from 0 to 255.
   * @type {(pixel: number, red: number, green: number, blue: number) => void}
   */
  paint(pixel, red, green, blue) {
    const { data } = this.image;
    data[pixel * 4] = red;
    data[pixel * 4 + 1] = green;
    data[pixel * 4 + 2] = blue;
    data[pixel * 4 + 3] = 255;
  }

  /** Returns a new canvas that holds the image. */
  toCanvas() {
    const canvas = Object.assign(document.createElement("canvas"), { width: this.width, height: this.height });
    canvas.getContext("2d")?.putImageData(this.image, 0, 0);
    return canvas;
  }

  /**
   * Writes `face` to each pixel of a triangle that passes the depth test. `a`, `b` and `c` are the offsets of the
   * triangle's corners in `#points`.
   * @param {number} face
   * @param {number} a
   * @param {number} b
   * @param {number} c
   * @returns {void}
   */
  #fillTriangle(face, a, b, c) {
    const { width, height, faces, nearness } = this;
    const p = this.#points;
    // Sort the corners from top to bottom.
    if (p[b + 1] < p[a + 1]) return this.#fillTriangle(face, b, a, c);
    if (p[c + 1] < p[b + 1]) return this.#fillTriangle(face, a, c, b);
    if (Math.max(p[a], p[b], p[c]) < 0 || Math.min(p[a], p[b], p[c]) > width) return;
    const ux = p[b] - p[a];
    const uy = p[b + 1] - p[a + 1];
    const uz = p[b + 2] - p[a + 2];
    const vx = p[c] - p[a];
    const vy = p[c + 1] - p[a + 1];
    const vz = p[c + 2] - p[a + 2];
    const area = ux * vy - uy * vx;
    if (Math.abs(area) < 1e-6) return;
    const perX = (uz * vy - uy * vz) / area;
    const perY = (ux * vz - uz * vx) / area;
    for (let row = Math.max(0, Math.ceil(p[a + 1] - 0.5)); row < height && row + 0.5 < p[c + 1]; row++) {
      const down = row + 0.5 - p[a + 1];
      const longEdgeX = p[a] + (vx * down) / vy;
      const shortEdgeX = down < uy ? p[a] + (ux * down) / uy : p[b] + ((vx - ux) * (down - uy)) / (vy - uy);
      const end = Math.min(width, Math.ceil(Math.max(longEdgeX, shortEdgeX) - 0.5));
      const rowStart = p[a + 2] + down * perY + (0.5 - p[a]) * perX;
      for (let column = Math.max(0, Math.ceil(Math.min(longEdgeX, shortEdgeX) - 0.5)); column < end; column++) {
        const pixelNearness = rowStart + column * perX;
        if (pixelNearness <= nearness[row * width + column]) continue;
        nearness[row * width + column] = pixelNearness;
        faces[row * width + column] = face;
        this.#hasDrawn = true;
      }
    }
  }
}

/**
 * Returns whether an edge should be drawn between the faces `a` and `b`: they meet at a sharp angle, they are parallel
 * but apart, or exactly one of them is -1 (no face). The mesh's `planes` has four numbers for each face: its unit
 * normal, and its distance from the origin.
 * @type {(mesh: Mesh, a: number, b: number) => boolean}
 */
function hasEdgeBetween(mesh, a, b) {
  if (a === b || a < 0 || b < 0) return a !== b;
  const facing = mesh.cosineBetween(a, b);
  if (Math.abs(facing) <= 0.9999) return Math.abs(facing) < 0.85;
  return Math.abs(mesh.planes[a * 4 + 3] - mesh.planes[b * 4 + 3] * Math.sign(facing)) > 0.05;
}

/**
 * Returns whether any face of the mesh is straight above the point.
 * @param {Mesh} mesh
 * @param {Vector} point
 */
export function hasCeilingAbove({ planes, corners, faceCount }, [x, y, z]) {
  /** @type {(a: number, b: number) => number} */
  const side = (a, b) =>
    Math.sign((corners[b] - corners[a]) * (z - corners[a + 2]) - (corners[b + 2] - corners[a + 2]) * (x - corners[a]));
  for (let face = 0, a = 0; face < faceCount; face++, a += 9) {
    const up = planes[face * 4 + 1];
    if (Math.abs(up) < 0.01 || (planes[face * 4 + 3] - planes[face * 4] * x - planes[face * 4 + 2] * z) / up < y)
      continue;
    const first = side(a, a + 3);
    const second = side(a + 3, a + 6);
    const third = side(a + 6, a);
    if (Math.min(first, second, third) >= 0 || Math.max(first, second, third) <= 0) return true;
  }
  return false;
}
