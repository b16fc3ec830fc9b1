// A software renderer for the inspector's first-person views, for browsers that have no WebGL. It takes the same frames
// as the WebGL `Renderer`. The level and the movers (lifts and doors) are rasterised, and opaque capsules and boxes are
// ray cast. Those capsules and boxes are called solids, and translucent solids are not drawn. The inspector is the web
// page that plays a recorded match back.

/** @import { Mesh } from "../common/meshes.js" */
/** @import { Frame } from "../common/renderer.js" */
/** @import { Vector } from "../common/vector.js" */
/** @import { Projection } from "./raster.js" */
import { FLOATS_PER_SOLID } from "../common/solids.js";
import { add, clamp, cross, dot, magnitude, sub, normalise } from "../common/vector.js";
import { Raster } from "./raster.js";

/**
 * Intersects one solid with a ray from the camera, whose `direction` is a unit vector. Returns the distance and the
 * surface normal at which the ray enters the solid, or undefined if the ray misses.
 * @typedef {(direction: Vector) => {distance: number, normal: Vector} | undefined} RayTest
 */

const SUN_DIRECTION = normalise([0.45, 0.8, 0.3]);
const MAX_PIXELS = 300_000;

/** Renders frames on the CPU. After each `draw`, `canvas` holds the image. */
export class SoftwareRenderer {
  canvas = document.createElement("canvas");

  /**
   * Renders `frame` for a view whose `sides` are the width and height in CSS pixels. The image has at most about
   * `MAX_PIXELS` pixels.
   * @param {Frame} frame
   * @param {number[]} sides
   */
  draw({ camera, level, movers, layers }, [width, height]) {
    const density = Math.min(Math.sqrt(MAX_PIXELS / (width * height)), 2);
    const raster = new Raster(width * density, height * density);
    const axes = [camera.right, sub([0, 0, 0], camera.up), camera.ahead];
    const projection = { eye: camera.eye, axes, scale: (camera.zoom * raster.height) / 2, perspective: true };
    paintMesh(raster, level, projection, 0);
    for (const { mesh, offset } of movers)
      paintMesh(raster, mesh, { ...projection, eye: sub(camera.eye, offset) }, 0.2);
    for (const [list, makeRayTest] of /** @type {const} */ ([
      [layers.opaque.capsules, capsuleRayTest],
      [layers.opaque.boxes, boxRayTest],
    ])) {
      for (let at = 0; at < list.length; at += FLOATS_PER_SOLID) {
        // A row has the solid's two ends at 0 and 4, its radius or half-sizes at 3 and 7, its colour at 8, the
        // roundness of its ends at 14, and its yaw at 15.
        const row = list.slice(at, at + FLOATS_PER_SOLID);
        // Skip cylinders, which are only ever decoration.
        if (row[14] > 0 && row[14] < 1) continue;
        const [a, b] = [0, 4].map((first) => sub(row.slice(first, first + 3), camera.eye));
        paintSolid(
          raster,
          projection,
          {
            ends: [a, b],
            boundingRadius: makeRayTest === boxRayTest ? Math.hypot(row[3], row[7]) : row[3],
            colour: row.slice(8, 11),
          },
          makeRayTest(a, b, row),
        );
      }
    }
    this.canvas = raster.toCanvas();
  }
}

/**
 * Rasterises `mesh` and shades its visible pixels, with highlighted edges and distance fog. `glow` adds brightness.
 * @param {Raster} raster
 * @param {Mesh} mesh
 * @param {Projection} projection
 * @param {number} glow
 */
function paintMesh(raster, mesh, projection, glow) {
  if (!raster.add(mesh, projection)) return;
  // For each pixel, `faces` has the visible face (or -1), and `nearness` has 1 / depth.
  const { faces, nearness } = raster;
  const { planes } = mesh;
  for (let pixel = 0; pixel < faces.length; pixel++) {
    const at = faces[pixel] * 4;
    if (at < 0) continue;
    const sun = Math.abs(
      planes[at] * SUN_DIRECTION[0] + planes[at + 1] * SUN_DIRECTION[1] + planes[at + 2] * SUN_DIRECTION[2],
    );
    const light = 0.2 + 0.5 * sun + glow + (raster.isEdge(mesh, pixel) ? 0.5 : 0);
    raster.paintGrey(pixel, light * (0.3 + 0.7 * Math.exp(-1 / nearness[pixel] / 35)));
  }
}

/**
 * Draws one solid by casting a ray through each pixel that the solid may cover, so that a hitbox's outline is exact.
 * `bounds` has the ends of the solid's axis relative to the camera, and a radius about that axis.
 * @param {Raster} raster
 * @param {Projection} projection
 * @param {{ends: Vector[], boundingRadius: number, colour: Vector}} bounds
 * @param {RayTest} rayTest
 */
function paintSolid(raster, { axes, scale }, { ends, boundingRadius, colour }, rayTest) {
  const { width, height, nearness } = raster;
  const cameraEnds = ends.map((end) => axes.map((axis) => dot(end, axis)));
  if (cameraEnds.every(([, , z]) => z < -boundingRadius)) return;
  const [[left, right], [top, bottom]] = [width, height].map((pixels, axis) => {
    /** @type {(end: number[], sign: number) => number[]} */
    const edges = (end, sign) =>
      [-boundingRadius, boundingRadius].map(
        (nearer) => (end[axis] + sign * boundingRadius) / Math.max(end[2] + nearer, 1e-3),
      );
    const all = cameraEnds.flatMap((end) => [...edges(end, -1), ...edges(end, 1)]);
    return [Math.min(...all), Math.max(...all)].map((edge) => clamp(Math.round(edge * scale + pixels / 2), 0, pixels));
  });
  for (let row = top; row < bottom; row++) {
    const middle = add(axes[2], axes[1], (row + 0.5 - height / 2) / scale);
    for (let column = left; column < right; column++) {
      const direction = normalise(add(middle, axes[0], (column + 0.5 - width / 2) / scale));
      const hit = rayTest(direction);
      const pixel = row * width + column;
      if (!hit || 1 / (hit.distance * dot(direction, axes[2])) <= nearness[pixel]) continue;
      nearness[pixel] = 1 / (hit.distance * dot(direction, axes[2]));
      const light = 255 * (0.55 - 0.3 * dot(hit.normal, direction) + 0.2 * dot(hit.normal, SUN_DIRECTION));
      raster.paint(pixel, colour[0] * light, colour[1] * light, colour[2] * light);
    }
  }
}

/**
 * Returns the ray test for a capsule from `a` to `b`, which are relative to the camera. `row` is the solid's data, with
 * the radius at index 3.
 * @type {(a: Vector, b: Vector, row: number[]) => RayTest}
 */
function capsuleRayTest(a, b, row) {
  const radius = row[3];
  const up = normalise(sub(b, a));
  const height = magnitude(sub(b, a));
  /**
   * Returns the multiple of `step` at which a ray enters a sphere of the capsule's radius, or Infinity on a miss.
   * @type {(centre: Vector, step: Vector) => number}
   */
  const enterSphere = (centre, step) => {
    const nearest = dot(centre, step) / dot(step, step);
    const inside = radius ** 2 - magnitude(add(centre, step, -nearest)) ** 2;
    return inside >= 0 ? nearest - Math.sqrt(inside / dot(step, step)) : Infinity;
  };
  const axis = add(a, up, -dot(a, up));
  return (direction) => {
    const side = enterSphere(axis, add(direction, up, -dot(direction, up)));
    const heightOnAxis = side * dot(direction, up) - dot(a, up);
    const distance =
      heightOnAxis > 0 && heightOnAxis < height ? side : Math.min(enterSphere(a, direction), enterSphere(b, direction));
    if (!(distance > 0 && distance < Infinity)) return undefined;
    const point = add(sub([0, 0, 0], a), direction, distance);
    return { distance, normal: normalise(add(point, up, -clamp(dot(point, up), 0, height))) };
  };
}

/**
 * Returns the ray test, by the slab method, for a box whose long axis runs from `a` to `b`, which are relative to the
 * camera. `row` is the solid's data, with the half-width at index 3, the half-height at 7 and the yaw at 15.
 * @type {(a: Vector, b: Vector, row: number[]) => RayTest}
 */
function boxRayTest(a, b, row) {
  const along = normalise(sub(b, a));
  const yaw = row[15];
  const side = Math.abs(along[1]) > 0.9999 ? [Math.cos(yaw), 0, -Math.sin(yaw)] : normalise(cross([0, 1, 0], along));
  const axes = [side, cross(along, side), along];
  const ends = [
    [-row[3], row[3]],
    [-row[7], row[7]],
    [0, magnitude(sub(b, a))],
  ];
  return (direction) => {
    const slabs = axes.map((axis, index) => ends[index].map((end) => (end + dot(a, axis)) / dot(direction, axis)));
    const entries = slabs.map((both) => Math.min(...both));
    const distance = Math.max(...entries);
    if (!(distance > 0 && slabs.every((both) => Math.max(...both) >= distance))) return undefined;
    const axis = axes[entries.indexOf(distance)];
    return { distance, normal: add([0, 0, 0], axis, -Math.sign(dot(direction, axis))) };
  };
}
