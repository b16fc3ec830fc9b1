// The vertices that the renderer draws.

/** Far enough from any edge to be drawn with none. */
const NO_EDGE = 1000;

/** A level or a mover. A level has a hundred thousand faces, so nothing here makes an object for each. */
export class Mesh {
  min = [Infinity, Infinity, Infinity];
  max = [-Infinity, -Infinity, -Infinity];

  /** @param {ArrayLike<number>} triangles Nine numbers for each. */
  constructor(triangles) {
    const at = (this.corners = new Float32Array(triangles));
    this.count = Math.floor(at.length / 9);
    /** Each face's normal, and its plane's distance from the origin. */
    this.planes = new Float32Array(this.count * 4);
    this.areas = new Float32Array(this.count);
    for (let face = 0, a = 0; face < this.count; face++, a += 9) {
      const ux = at[a + 3] - at[a],
        uy = at[a + 4] - at[a + 1],
        uz = at[a + 5] - at[a + 2];
      const vx = at[a + 6] - at[a],
        vy = at[a + 7] - at[a + 1],
        vz = at[a + 8] - at[a + 2];
      const x = uy * vz - uz * vy,
        y = uz * vx - ux * vz,
        z = ux * vy - uy * vx;
      const size = Math.sqrt(x * x + y * y + z * z) || 1e-12;
      this.areas[face] = size / 2;
      this.planes[face * 4] = x / size;
      this.planes[face * 4 + 1] = y / size;
      this.planes[face * 4 + 2] = z / size;
      this.planes[face * 4 + 3] = (x * at[a] + y * at[a + 1] + z * at[a + 2]) / size;
    }
    for (let index = 0; index < this.count * 9; index++) {
      this.min[index % 3] = Math.min(this.min[index % 3], at[index]);
      this.max[index % 3] = Math.max(this.max[index % 3], at[index]);
    }
    if (!this.count) [this.min, this.max] = [Array(3).fill(-1), Array(3).fill(1)];
  }

  /**
   * The cosine of the angle between two faces.
   * @param {number} a
   * @param {number} b
   */
  facing(a, b) {
    const p = this.planes;
    return p[a * 4] * p[b * 4] + p[a * 4 + 1] * p[b * 4 + 1] + p[a * 4 + 2] * p[b * 4 + 2];
  }

  /** Each vertex has its place, its face's normal, and how far it is from each crease of that face. */
  vertices() {
    const [at, isFlat, vertices] = [this.corners, flatEdges(this), new Float32Array(this.count * 27)];
    for (let vertex = 0; vertex < this.count * 3; vertex++) {
      const face = Math.floor(vertex / 3),
        b = next(vertex, 1) * 3,
        c = next(vertex, 2) * 3;
      const opposite = Math.sqrt((at[b] - at[c]) ** 2 + (at[b + 1] - at[c + 1]) ** 2 + (at[b + 2] - at[c + 2]) ** 2);
      const height = (2 * this.areas[face]) / (opposite || 1);
      for (let axis = 0; axis < 3; axis++) {
        vertices[vertex * 9 + axis] = at[vertex * 3 + axis];
        vertices[vertex * 9 + 3 + axis] = this.planes[face * 4 + axis];
        vertices[vertex * 9 + 6 + axis] = isFlat[face * 3 + axis] ? NO_EDGE : axis === vertex % 3 ? height : 0;
      }
    }
    return vertices;
  }
}

/** @type {(vertex: number, steps: number) => number} Another corner of the same face. */
const next = (vertex, steps) => vertex - (vertex % 3) + ((vertex + steps) % 3);

/**
 * For the edge opposite each corner, whether a face in the same plane shares it. Points are known by a hash of their
 * millimetres; a collision only hides a line.
 * @param {Mesh} mesh
 */
function flatEdges(mesh) {
  const [count, at] = [mesh.count * 3, mesh.corners];
  /** @type {(hash: number, metres: number) => number} */
  const mix = (hash, metres) => Math.imul(hash ^ (hash >>> 15) ^ Math.round(metres * 1000), 0x9e3779b1);
  const points = new Int32Array(count).map((_, it) =>
    mix(mix(mix(mix(1, at[it * 3]), at[it * 3 + 1]), at[it * 3 + 2]), 0),
  );
  const edges = points.map((_, vertex) => points[next(vertex, 1)] + points[next(vertex, 2)]);
  const [newest, older, isFlat] = [new Int32Array(count).fill(-1), new Int32Array(count), new Uint8Array(count)];
  for (let vertex = 0; vertex < count; vertex++) {
    const bucket = (edges[vertex] >>> 0) % count;
    older[vertex] = newest[bucket];
    newest[bucket] = vertex;
    for (let other = older[vertex], tries = 0; other >= 0 && tries < 12; other = older[other], tries++) {
      if (edges[other] === edges[vertex] && mesh.facing(Math.floor(vertex / 3), Math.floor(other / 3)) > 0.98) {
        isFlat[vertex] = isFlat[other] = 1;
      }
    }
  }
  return isFlat;
}

/** A capsule along Z. Each vertex has its offset from one end, which end that is, and its normal. */
export function capsuleVertices() {
  const [around, up] = [16, 4];
  /** @type {(ring: number, step: number) => number[]} */
  const vertex = (ring, step) => {
    const end = ring > up ? 1 : 0;
    const [pitch, yaw] = [((ring - end - up) * Math.PI) / (2 * up), (2 * Math.PI * step) / around];
    const normal = [Math.cos(pitch) * Math.cos(yaw), Math.cos(pitch) * Math.sin(yaw), Math.sin(pitch)];
    return [...normal, end, ...normal];
  };
  const vertices = [];
  for (let ring = 0; ring <= 2 * up; ring++) {
    for (let step = 0; step < around; step++) {
      for (const corner of [0, 1, 3, 0, 3, 2]) vertices.push(...vertex(ring + (corner >> 1), step + (corner & 1)));
    }
  }
  return new Float32Array(vertices);
}

/** A box, in the same form. */
export function boxVertices() {
  const vertices = [];
  for (const axis of [0, 1, 2]) {
    for (const side of [-1, 1]) {
      for (const corner of [0, 1, 3, 0, 3, 2]) {
        const [point, normal] = [Array(3).fill(side), Array(3).fill(0)];
        point[(axis + 1) % 3] = (corner & 1 ? 1 : -1) * side;
        point[(axis + 2) % 3] = corner & 2 ? 1 : -1;
        normal[axis] = side;
        vertices.push(point[0], point[1], 0, (point[2] + 1) / 2, ...normal);
      }
    }
  }
  return new Float32Array(vertices);
}
