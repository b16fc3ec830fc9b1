// A picture of the level from above, with everything over a chosen height cut away. It is made larger than the plan, so
// that a drag only moves it.

/** @import { Mesh } from "../common/meshes.js" */
/** @import { Vector } from "../common/vector.js" */
import { colour } from "../common/dom.js";
import { clamp } from "../common/vector.js";
import { Raster } from "./raster.js";

/** @typedef {{x: number, z: number, scale: number, width: number, height: number}} Port In metres, and CSS pixels. */

const DOWNWARDS = [
  [1, 0, 0],
  [0, 0, 1],
  [0, -1, 0],
];
const MARGIN = 1.5;
const MOST_PIXELS = 1.3e6;

/** @param {number} scale The longest round length that is under 90 pixels. */
export function gridMetres(scale) {
  const decade = 10 ** Math.floor(Math.log10(90 / scale));
  return decade * ([5, 2].find((factor) => factor * decade * scale <= 90) ?? 1);
}

export class Backdrop {
  #raster;
  #canvas;
  #top;
  #density;

  /**
   * @param {Mesh} mesh
   * @param {Port} port
   * @param {number} cut
   */
  constructor(mesh, port, cut) {
    this.port = { ...port, width: port.width * MARGIN, height: port.height * MARGIN };
    this.cut = cut;
    const top = (this.#top = Math.min(cut, mesh.max[1] + 0.1));
    const density = (this.#density = clamp(Math.sqrt(MOST_PIXELS / (this.port.width * this.port.height)), 0.5, 2));
    const raster = (this.#raster = new Raster(this.port.width * density, this.port.height * density));
    const [{ faces, nearness, width, height, cuts }, scale] = [raster, port.scale * density];
    raster.add(mesh, { eye: [port.x, top, port.z], axes: DOWNWARDS, scale, perspective: false });
    const [columns, rows] = [
      [width, port.x],
      [height, port.z],
    ].map(([pixels, middle]) => {
      /** @param {number} index */
      const cell = (index) => Math.floor(((index - pixels / 2) / scale + middle) / gridMetres(port.scale));
      return new Uint8Array(pixels).map((_, index) => Number(cell(index) !== cell(index + 1)));
    });
    for (let row = 0, pixel = 0; row < height; row++) {
      for (let column = 0; column < width; column++, pixel++) {
        if (faces[pixel] < 0) continue;
        // The floor under the cut is the lightest, and each lower one darker.
        const rise = 1 / (1 + Math.max(-nearness[pixel] - 2, 0) / 4);
        const light = 0.08 + 0.4 * rise * Math.abs(mesh.planes[faces[pixel] * 4 + 1]);
        raster.paintSlate(
          pixel,
          raster.isEdge(mesh, pixel) ? light + 0.3 : light + 0.07 * (rows[row] | columns[column]),
        );
      }
    }
    this.#canvas = raster.toCanvas();
    const pen = this.#canvas.getContext("2d");
    for (let at = 0; at < cuts.length; at += 4) {
      pen?.moveTo(cuts[at], cuts[at + 1]);
      pen?.lineTo(cuts[at + 2], cuts[at + 3]);
    }
    Object.assign(pen ?? {}, { strokeStyle: colour("other"), lineWidth: 1.25 * density });
    pen?.stroke();
  }

  /** @param {Port} port Whether all of it is in the picture. */
  holds(port) {
    const own = this.port;
    return (
      Math.abs(port.x - own.x) + port.width / 2 / port.scale <= own.width / 2 / own.scale &&
      Math.abs(port.z - own.z) + port.height / 2 / port.scale <= own.height / 2 / own.scale
    );
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Port} port
   */
  draw(pen, { x, z, scale, width, height }) {
    const [across, down] = [this.#canvas.width, this.#canvas.height].map(
      (it) => (it / this.#density / this.port.scale) * scale,
    );
    const [left, top] = [
      (width - across) / 2 + (this.port.x - x) * scale,
      (height - down) / 2 + (this.port.z - z) * scale,
    ];
    pen.drawImage(this.#canvas, left, top, across, down);
  }

  /**
   * 1 for a point that is over the cut, -1 for one that is under what the picture shows, and otherwise 0.
   * @param {Vector} point
   */
  storey([x, y, z]) {
    const [{ width, height, nearness }, scale] = [this.#raster, this.port.scale * this.#density];
    const [column, row] = [width / 2 + (x - this.port.x) * scale, height / 2 + (z - this.port.z) * scale].map(
      Math.floor,
    );
    if (y > this.cut && this.cut === this.#top) return 1;
    return column >= 0 && column < width && this.#top + nearness[row * width + column] > y + 0.3 ? -1 : 0;
  }
}
