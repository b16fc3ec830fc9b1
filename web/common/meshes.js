// Builds the vertex data that the renderer uploads. `Mesh` prepares the triangles of a level, a lift or a door, and
// finds the creases (edges that no coplanar face shares) that the shader outlines. The capsule and the box are the two
// shapes from which the renderer instances everything else.

/** A distance to an edge, in metres, that is too great for the shader to draw the edge. */
const NO_EDGE = 1000;
/** Two faces count as coplanar if the cosine of the angle between their normals exceeds this value. */
const COPLANAR_COSINE = 0.98;
/** The most entries of one hash bucket that are searched for a shared edge. */
const MAX_BUCKET_PROBES = 12;
/** The corners of a quad's two triangles. Bit 0 and bit 1 of a corner are its two coordinates. */
const QUAD_CORNERS = [0, 1, 3, 0, 3, 2];

/**
 * The triangles of a level, a lift or a door, with their planes, areas and bounding box. A level can have a hundred
 * thousand faces, so the data is in flat arrays, with no object for each face.
 */
export class Mesh {
  min = [Infinity, Infinity, Infinity];
  max = [-Infinity, -Infinity, -Infinity];

  /** @param {ArrayLike<number>} triangles Nine coordinates for each triangle. */
  constructor(triangles) {
    const corners = new Float32Array(triangles);
    /** Nine coordinates for each face. */
    this.corners = corners;
    /** The number of faces. */
    this.faceCount = Math.floor(corners.length / 9);
    /** Four numbers for each face: its unit normal, and its plane's distance from the origin. */
    this.planes = new Float32Array(this.faceCount * 4);
    this.areas = new Float32Array(this.faceCount);
    for (let face = 0; face < this.faceCount; face++) {
      // The normal is the cross product of u and v, the two edges that leave the face's first corner.
      const first = face * 9;
      const ux = corners[first + 3] - corners[first];
      const uy = corners[first + 4] - corners[first + 1];
      const uz = corners[first + 5] - corners[first + 2];
      const vx = corners[first + 6] - corners[first];
      const vy = corners[first + 7] - corners[first + 1];
      const vz = corners[first + 8] - corners[first + 2];
      const x = uy * vz - uz * vy;
      const y = uz * vx - ux * vz;
      const z = ux * vy - uy * vx;
      const length = Math.sqrt(x * x + y * y + z * z) || 1e-12;
      this.areas[face] = length / 2;
      this.planes[face * 4] = x / length;
      this.planes[face * 4 + 1] = y / length;
      this.planes[face * 4 + 2] = z / length;
      this.planes[face * 4 + 3] = (x * corners[first] + y * corners[first + 1] + z * corners[first + 2]) / length;
    }
    for (let index = 0; index < this.faceCount * 9; index++) {
      this.min[index % 3] = Math.min(this.min[index % 3], corners[index]);
      this.max[index % 3] = Math.max(this.max[index % 3], corners[index]);
    }
    if (!this.faceCount) {
      this.min = [-1, -1, -1];
      this.max = [1, 1, 1];
    }
  }

  /**
   * Returns the cosine of the angle between the normals of faces `a` and `b`.
   * @param {number} a
   * @param {number} b
   */
  cosineBetween(a, b) {
    const { planes } = this;
    return (
      planes[a * 4] * planes[b * 4] + planes[a * 4 + 1] * planes[b * 4 + 1] + planes[a * 4 + 2] * planes[b * 4 + 2]
    );
  }

  /**
   * Returns nine floats for each vertex: its position, its face's normal, and its distance from each of the face's
   * three edges. An edge that is not a crease gets the distance `NO_EDGE`.
   */
  vertices() {
    const { corners } = this;
    const isFlat = findFlatEdges(this);
    const vertices = new Float32Array(this.faceCount * 27);
    for (let vertex = 0; vertex < this.faceCount * 3; vertex++) {
      const face = Math.floor(vertex / 3);
      const b = cornerAfter(vertex, 1) * 3;
      const c = cornerAfter(vertex, 2) * 3;
      const oppositeLength = Math.sqrt(
        (corners[b] - corners[c]) ** 2 +
          (corners[b + 1] - corners[c + 1]) ** 2 +
          (corners[b + 2] - corners[c + 2]) ** 2,
      );
      const altitude = (2 * this.areas[face]) / (oppositeLength || 1);
      for (let axis = 0; axis < 3; axis++) {
        vertices[vertex * 9 + axis] = corners[vertex * 3 + axis];
        vertices[vertex * 9 + 3 + axis] = this.planes[face * 4 + axis];
      }
      for (let edge = 0; edge < 3; edge++) {
        // A vertex lies on two of its face's edges. Edge n is opposite corner n.
        const distance = edge === vertex % 3 ? altitude : 0;
        vertices[vertex * 9 + 6 + edge] = isFlat[face * 3 + edge] ? NO_EDGE : distance;
      }
    }
    return vertices;
  }
}

/**
 * Returns the index of the vertex that is `steps` corners further round the same face.
 * @type {(vertex: number, steps: number) => number}
 */
const cornerAfter = (vertex, steps) => vertex - (vertex % 3) + ((vertex + steps) % 3);

/**
 * Returns a flag for each vertex, which is 1 if a coplanar face shares the edge opposite the vertex. Points are
 * compared by a hash of their coordinates in millimetres. A hash collision only hides an outline.
 * @param {Mesh} mesh
 */
function findFlatEdges(mesh) {
  const vertexCount = mesh.faceCount * 3;
  const { corners } = mesh;
  /** @type {(hash: number, metres: number) => number} */
  const mix = (hash, metres) => Math.imul(hash ^ (hash >>> 15) ^ Math.round(metres * 1000), 0x9e3779b1);
  const pointHashes = new Int32Array(vertexCount).map((_, vertex) =>
    mix(mix(mix(mix(1, corners[vertex * 3]), corners[vertex * 3 + 1]), corners[vertex * 3 + 2]), 0),
  );
  // A sum gives an edge the same hash in both directions.
  const edgeHashes = pointHashes.map(
    (_, vertex) => pointHashes[cornerAfter(vertex, 1)] + pointHashes[cornerAfter(vertex, 2)],
  );
  // These two arrays are a hash table of edges, in which each bucket is a linked list that ends with -1.
  const bucketHeads = new Int32Array(vertexCount).fill(-1);
  const nextInBucket = new Int32Array(vertexCount);
  const isFlat = new Uint8Array(vertexCount);
  for (let vertex = 0; vertex < vertexCount; vertex++) {
    const bucket = (edgeHashes[vertex] >>> 0) % vertexCount;
    nextInBucket[vertex] = bucketHeads[bucket];
    bucketHeads[bucket] = vertex;
    let other = nextInBucket[vertex];
    for (let probes = 0; other >= 0 && probes < MAX_BUCKET_PROBES; probes++) {
      const isSameEdge = edgeHashes[other] === edgeHashes[vertex];
      if (isSameEdge && mesh.cosineBetween(Math.floor(vertex / 3), Math.floor(other / 3)) > COPLANAR_COSINE) {
        isFlat[vertex] = isFlat[other] = 1;
      }
      other = nextInBucket[other];
    }
  }
  return isFlat;
}

/**
 * Returns the triangles of a unit capsule along Z. Each vertex has seven floats: its offset from one of the capsule's
 * two end points, the number of that end (0 or 1), and its normal.
 */
export function capsuleVertices() {
  const segments = 16;
  const ringsPerCap = 4;
  /** @type {(ring: number, segment: number) => number[]} */
  const vertex = (ring, segment) => {
    const end = ring > ringsPerCap ? 1 : 0;
    const pitch = ((ring - end - ringsPerCap) * Math.PI) / (2 * ringsPerCap);
    const yaw = (2 * Math.PI * segment) / segments;
    const normal = [Math.cos(pitch) * Math.cos(yaw), Math.cos(pitch) * Math.sin(yaw), Math.sin(pitch)];
    return [...normal, end, ...normal];
  };
  const vertices = [];
  for (let ring = 0; ring <= 2 * ringsPerCap; ring++) {
    for (let segment = 0; segment < segments; segment++) {
      for (const corner of QUAD_CORNERS) vertices.push(...vertex(ring + (corner >> 1), segment + (corner & 1)));
    }
  }
  return new Float32Array(vertices);
}

/**
 * Returns the triangles of a box along Z whose X and Y run from -1 to 1, in the same vertex format as
 * `capsuleVertices`. The box's two end points are the centres of its end faces.
 */
export function boxVertices() {
  const vertices = [];
  for (const axis of [0, 1, 2]) {
    for (const side of [-1, 1]) {
      for (const corner of QUAD_CORNERS) {
        const point = [side, side, side];
        point[(axis + 1) % 3] = (corner & 1 ? 1 : -1) * side;
        point[(axis + 2) % 3] = corner & 2 ? 1 : -1;
        const normal = [0, 0, 0];
        normal[axis] = side;
        const end = (point[2] + 1) / 2;
        vertices.push(point[0], point[1], 0, end, ...normal);
      }
    }
  }
  return new Float32Array(vertices);
}
