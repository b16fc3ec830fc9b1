// Renders the level from above as the background of the top-down view (plan.js) of a recorded match. Everything above a
// chosen height (the "cut") is removed, so that rooms under a ceiling can be seen. The image is larger than the visible
// area, so a drag can move the image without rendering it again.

/** @import { Mesh } from "../common/meshes.js" */
/** @import { Vector } from "../common/vector.js" */
import { themeColour } from "../common/dom.js";
import { clamp } from "../common/vector.js";
import { Raster } from "./raster.js";

/**
 * A rectangle of the level as seen from above. `x` and `z` are its centre in metres, `scale` is in CSS pixels per
 * metre, and `width` and `height` are in CSS pixels.
 * @typedef {{x: number, z: number, scale: number, width: number, height: number}} Viewport
 */

/** The right, down and forward axes of a camera that looks straight down. */
const TOP_DOWN_AXES = [
  [1, 0, 0],
  [0, 0, 1],
  [0, -1, 0],
];
/** How many times wider and taller the image is than the visible area. */
const OVERSCAN = 1.5;
const MAX_PIXELS = 1.3e6;
const MAX_GRID_PIXELS = 90;

/**
 * Returns the grid's spacing in metres: the longest round length (1, 2 or 5 times a power of ten) that takes at most
 * `MAX_GRID_PIXELS` at `scale` pixels per metre.
 * @param {number} scale
 */
export function gridMetres(scale) {
  const decade = 10 ** Math.floor(Math.log10(MAX_GRID_PIXELS / scale));
  return decade * ([5, 2].find((factor) => factor * decade * scale <= MAX_GRID_PIXELS) ?? 1);
}

/** One rendered image of the level from above, with its depth buffer. */
export class Backdrop {
  #raster;
  #canvas;
  /** The height of the camera in metres: the cut, or just above the level if that is lower. */
  #top;
  /** The image's pixels per CSS pixel. */
  #density;

  /**
   * Renders the part of `mesh` that is in and around `viewport` and below the height `cut`, in metres.
   * @param {Mesh} mesh
   * @param {Viewport} viewport
   * @param {number} cut
   */
  constructor(mesh, viewport, cut) {
    this.viewport = { ...viewport, width: viewport.width * OVERSCAN, height: viewport.height * OVERSCAN };
    this.cut = cut;
    const top = Math.min(cut, mesh.max[1] + 0.1);
    const density = clamp(Math.sqrt(MAX_PIXELS / (this.viewport.width * this.viewport.height)), 0.5, 2);
    const raster = new Raster(this.viewport.width * density, this.viewport.height * density);
    this.#top = top;
    this.#density = density;
    this.#raster = raster;
    // For each pixel, `faces` gets the visible face (or -1) and `nearness` gets that face's height relative to the
    // camera. `cuts` gets the line segments along which the cut crosses the level.
    const { faces, nearness, width, height, cuts } = raster;
    const scale = viewport.scale * density;
    raster.add(mesh, { eye: [viewport.x, top, viewport.z], axes: TOP_DOWN_AXES, scale, perspective: false });
    const [isGridColumn, isGridRow] = [
      [width, viewport.x],
      [height, viewport.z],
    ].map(([pixels, middle]) => {
      /** @param {number} index */
      const cell = (index) => Math.floor(((index - pixels / 2) / scale + middle) / gridMetres(viewport.scale));
      return new Uint8Array(pixels).map((_, index) => Number(cell(index) !== cell(index + 1)));
    });
    for (let row = 0, pixel = 0; row < height; row++) {
      for (let column = 0; column < width; column++, pixel++) {
        if (faces[pixel] < 0) continue;
        // The floor just under the cut is the lightest, and lower floors are darker.
        const brightness = 1 / (1 + Math.max(-nearness[pixel] - 2, 0) / 4);
        const light = 0.08 + 0.4 * brightness * Math.abs(mesh.planes[faces[pixel] * 4 + 1]);
        raster.paintGrey(
          pixel,
          raster.isEdge(mesh, pixel) ? light + 0.3 : light + 0.07 * (isGridRow[row] | isGridColumn[column]),
        );
      }
    }
    this.#canvas = raster.toCanvas();
    // Outline the walls where the cut passes through them.
    const pen = this.#canvas.getContext("2d");
    for (let at = 0; at < cuts.length; at += 4) {
      pen?.moveTo(cuts[at], cuts[at + 1]);
      pen?.lineTo(cuts[at + 2], cuts[at + 3]);
    }
    Object.assign(pen ?? {}, { strokeStyle: themeColour("other"), lineWidth: 1.25 * density });
    pen?.stroke();
  }

  /**
   * Returns whether the image covers all of `viewport`.
   * @param {Viewport} viewport
   */
  contains(viewport) {
    const rendered = this.viewport;
    return (
      Math.abs(viewport.x - rendered.x) + viewport.width / 2 / viewport.scale <= rendered.width / 2 / rendered.scale &&
      Math.abs(viewport.z - rendered.z) + viewport.height / 2 / viewport.scale <= rendered.height / 2 / rendered.scale
    );
  }

  /**
   * Draws the image, moved and scaled to fit the given viewport.
   * @param {CanvasRenderingContext2D} pen
   * @param {Viewport} viewport
   */
  draw(pen, { x, z, scale, width, height }) {
    const [drawnWidth, drawnHeight] = [this.#canvas.width, this.#canvas.height].map(
      (pixels) => (pixels / this.#density / this.viewport.scale) * scale,
    );
    const left = (width - drawnWidth) / 2 + (this.viewport.x - x) * scale;
    const top = (height - drawnHeight) / 2 + (this.viewport.z - z) * scale;
    pen.drawImage(this.#canvas, left, top, drawnWidth, drawnHeight);
  }

  /**
   * Returns 1 if the point is above the cut, -1 if the point is hidden under a surface in the image, and 0 if the point
   * is visible. A cut above the whole level removes nothing, and so never gives 1. The view uses the result to mark
   * objects on other floors.
   * @param {Vector} point
   */
  floorOffset([x, y, z]) {
    const { width, height, nearness } = this.#raster;
    const scale = this.viewport.scale * this.#density;
    const [column, row] = [width / 2 + (x - this.viewport.x) * scale, height / 2 + (z - this.viewport.z) * scale].map(
      Math.floor,
    );
    if (y > this.cut && this.cut === this.#top) return 1;
    return column >= 0 && column < width && this.#top + nearness[row * width + column] > y + 0.3 ? -1 : 0;
  }
}
