// Draws the renderer's frames in a browser that has no WebGL: the level, the movers and the opaque solids.

/** @import { Mesh } from "../common/meshes.js" */
/** @import { Frame } from "../common/renderer.js" */
/** @import { Vector } from "../common/vector.js" */
/** @import { Lens } from "./raster.js" */
import { FLOATS_PER_SOLID } from "../common/solids.js";
import { add, clamp, cross, dot, size, sub, unit } from "../common/vector.js";
import { Raster } from "./raster.js";

/** @typedef {(way: Vector) => {distance: number, normal: Vector} | undefined} Solid Where a ray from the eye enters. */

const SUN = unit([0.45, 0.8, 0.3]);
const MOST_PIXELS = 300_000;

export class Painter {
  canvas = document.createElement("canvas");

  /**
   * @param {Frame} frame
   * @param {number[]} sides
   */
  draw({ camera, level, movers, layers }, [width, height]) {
    const density = Math.min(Math.sqrt(MOST_PIXELS / (width * height)), 2);
    const raster = new Raster(width * density, height * density);
    const axes = [camera.right, sub([0, 0, 0], camera.up), camera.ahead];
    const lens = { eye: camera.eye, axes, scale: (camera.zoom * raster.height) / 2, perspective: true };
    paintMesh(raster, level, lens, 0);
    for (const { mesh, offset } of movers) paintMesh(raster, mesh, { ...lens, eye: sub(camera.eye, offset) }, 0.2);
    for (const [list, make] of /** @type {const} */ ([
      [layers.opaque.capsules, capsule],
      [layers.opaque.boxes, beam],
    ])) {
      for (let at = 0; at < list.length; at += FLOATS_PER_SOLID) {
        const row = list.slice(at, at + FLOATS_PER_SOLID);
        // A cylinder is only ever an ornament.
        if (row[14] > 0 && row[14] < 1) continue;
        const [a, b] = [0, 4].map((first) => sub(row.slice(first, first + 3), camera.eye));
        paintSolid(
          raster,
          lens,
          { ends: [a, b], reach: make === beam ? Math.hypot(row[3], row[7]) : row[3], colour: row.slice(8, 11) },
          make(a, b, row),
        );
      }
    }
    this.canvas = raster.toCanvas();
  }
}

/**
 * @param {Raster} raster
 * @param {Mesh} mesh
 * @param {Lens} lens
 * @param {number} glow
 */
function paintMesh(raster, mesh, lens, glow) {
  if (!raster.add(mesh, lens)) return;
  const [{ faces, nearness }, { planes }] = [raster, mesh];
  for (let pixel = 0; pixel < faces.length; pixel++) {
    const at = faces[pixel] * 4;
    if (at < 0) continue;
    const sun = Math.abs(planes[at] * SUN[0] + planes[at + 1] * SUN[1] + planes[at + 2] * SUN[2]);
    const light = 0.2 + 0.5 * sun + glow + (raster.isEdge(mesh, pixel) ? 0.5 : 0);
    raster.paintSlate(pixel, light * (0.3 + 0.7 * Math.exp(-1 / nearness[pixel] / 35)));
  }
}

/**
 * Casts a ray for each pixel that it may cover, so that a hitbox's edge is its own.
 * @param {Raster} raster
 * @param {Lens} lens
 * @param {{ends: Vector[], reach: number, colour: Vector}} bounds From the eye.
 * @param {Solid} enter
 */
function paintSolid(raster, { axes, scale }, { ends, reach, colour }, enter) {
  const { width, height, nearness } = raster;
  const seen = ends.map((end) => axes.map((axis) => dot(end, axis)));
  if (seen.every(([, , z]) => z < -reach)) return;
  const [[left, right], [top, bottom]] = [width, height].map((pixels, axis) => {
    /** @type {(end: number[], way: number) => number[]} */
    const edges = (end, way) =>
      [-reach, reach].map((nearer) => (end[axis] + way * reach) / Math.max(end[2] + nearer, 1e-3));
    const all = seen.flatMap((end) => [...edges(end, -1), ...edges(end, 1)]);
    return [Math.min(...all), Math.max(...all)].map((edge) => clamp(Math.round(edge * scale + pixels / 2), 0, pixels));
  });
  for (let row = top; row < bottom; row++) {
    const middle = add(axes[2], axes[1], (row + 0.5 - height / 2) / scale);
    for (let column = left; column < right; column++) {
      const way = unit(add(middle, axes[0], (column + 0.5 - width / 2) / scale));
      const [met, pixel] = [enter(way), row * width + column];
      if (!met || 1 / (met.distance * dot(way, axes[2])) <= nearness[pixel]) continue;
      nearness[pixel] = 1 / (met.distance * dot(way, axes[2]));
      const light = 255 * (0.55 - 0.3 * dot(met.normal, way) + 0.2 * dot(met.normal, SUN));
      raster.paint(pixel, colour[0] * light, colour[1] * light, colour[2] * light);
    }
  }
}

/** @type {(a: Vector, b: Vector, row: number[]) => Solid} */
function capsule(a, b, [, , , radius]) {
  const [up, height] = [unit(sub(b, a)), size(sub(b, a))];
  /** @type {(centre: Vector, step: Vector) => number} */
  const enterBall = (centre, step) => {
    const nearest = dot(centre, step) / dot(step, step);
    const inside = radius ** 2 - size(add(centre, step, -nearest)) ** 2;
    return inside >= 0 ? nearest - Math.sqrt(inside / dot(step, step)) : Infinity;
  };
  const axis = add(a, up, -dot(a, up));
  return (way) => {
    const side = enterBall(axis, add(way, up, -dot(way, up)));
    const level = side * dot(way, up) - dot(a, up);
    const distance = level > 0 && level < height ? side : Math.min(enterBall(a, way), enterBall(b, way));
    if (!(distance > 0 && distance < Infinity)) return undefined;
    const point = add(sub([0, 0, 0], a), way, distance);
    return { distance, normal: unit(add(point, up, -clamp(dot(point, up), 0, height))) };
  };
}

/** @type {(a: Vector, b: Vector, row: number[]) => Solid} */
function beam(a, b, row) {
  const [along, yaw] = [unit(sub(b, a)), row[15]];
  const side = Math.abs(along[1]) > 0.9999 ? [Math.cos(yaw), 0, -Math.sin(yaw)] : unit(cross([0, 1, 0], along));
  const [axes, ends] = [
    [side, cross(along, side), along],
    [
      [-row[3], row[3]],
      [-row[7], row[7]],
      [0, size(sub(b, a))],
    ],
  ];
  return (way) => {
    const walls = axes.map((axis, index) => ends[index].map((end) => (end + dot(a, axis)) / dot(way, axis)));
    const entries = walls.map((both) => Math.min(...both));
    const distance = Math.max(...entries);
    if (!(distance > 0 && walls.every((both) => Math.max(...both) >= distance))) return undefined;
    const axis = axes[entries.indexOf(distance)];
    return { distance, normal: add([0, 0, 0], axis, -Math.sign(dot(way, axis))) };
  };
}
