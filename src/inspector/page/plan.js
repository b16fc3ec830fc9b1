// The level from above, with everything over a chosen height cut away.

/** @import { Body, Tracer } from "./api.js" */
/** @import { Sheet } from "./dom.js" */
/** @import { Mesh } from "./raster.js" */
/** @import { Scene } from "./world.js" */
import { ballsOf, ghost, place, traceHull } from "./bodies.js";
import { colour, label, length, sheet, stroke, trace } from "./dom.js";
import { paintSlate, rasterise } from "./raster.js";
import { add, clamp } from "./vector.js";

const TEAMS = ["#6fb1f7", "#f5977a", "#7ad9a5", "#d9a5f5"];
const DOWNWARDS = [
  [1, 0, 0],
  [0, 0, 1],
  [0, -1, 0],
];
/** How far a ray that met nothing is drawn, in metres. */
const FAR = 500;

export class Plan {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Mesh} mesh
   * @param {() => void} redraw
   */
  constructor(canvas, mesh, redraw) {
    this.canvas = canvas;
    this.mesh = mesh;
    /** The middle, and the metres along X and Z that must fit. */
    this.frame = { x: 0, z: 0, spans: [1, 1] };
    this.scale = 1;
    this.backdrop = { key: "", image: new ImageData(1, 1), cuts: new Path2D() };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const factor = Math.exp(clamp(event.deltaY, -100, 100) / 400);
      this.frame.spans = this.frame.spans.map((span) => clamp(span * factor, 1, 10_000));
      redraw();
    });
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) return;
      this.frame.x -= event.movementX / this.scale;
      this.frame.z -= event.movementY / this.scale;
      redraw();
    });
  }

  /**
   * @param {number[][]} points
   * @param {number} margin In metres.
   */
  fit(points, margin) {
    const [xs, zs] = [0, 2].map((axis) => points.map((point) => point[axis]));
    const [x, z] = [xs, zs].map((all) => (Math.min(...all) + Math.max(...all)) / 2);
    this.frame = { x, z, spans: [xs, zs].map((all) => (Math.max(...all) - Math.min(...all)) * 1.1 + 2 * margin) };
  }

  /**
   * @param {Scene} scene
   * @param {number} cut
   */
  draw(scene, cut) {
    const paper = sheet(this.canvas);
    const { pen, width, height } = paper;
    this.scale = Math.min(width / this.frame.spans[0], height / this.frame.spans[1]);
    this.drawLevel(paper, cut);
    const { shot, real } = scene;
    for (const tracer of scene.tracers) {
      pen.globalAlpha = clamp(1 - (scene.tick - tracer.tick) / 15, 0, 1) * 0.8;
      this.drawRay(pen, tracer, 1.25);
    }
    for (const body of scene.others) {
      pen.globalAlpha = shot || body.position[1] > cut ? 0.55 : 1;
      const ink = body.team === null ? colour(shot ? "other" : "seen") : TEAMS[body.team % TEAMS.length];
      this.drawBody(pen, scene, body, scene.isProp(body) ? colour("other") : ink);
      if (!scene.isProp(body)) this.name(pen, scene.name(body), body.position, colour("text"));
    }
    pen.globalAlpha = 1;
    if (real) this.outline(pen, scene, real, () => ghost(pen, colour("real")));
    if (shot) this.drawShot(pen, scene, shot);
    if (!scene.recorded) label(pen, "Not recorded", [width / 2, height / 2], colour("real"));
    this.drawScale(paper);
  }

  /** @param {number[]} point */
  onCanvas([x, , z]) {
    const { clientWidth, clientHeight } = this.canvas;
    return [clientWidth / 2 + (x - this.frame.x) * this.scale, clientHeight / 2 + (z - this.frame.z) * this.scale];
  }

  /**
   * @param {Sheet} paper
   * @param {number} cut
   */
  drawLevel({ pen, width, height, density }, cut) {
    const { mesh, frame } = this;
    const key = JSON.stringify([frame, cut, width, height]);
    if (key !== this.backdrop.key) {
      const top = Math.min(cut, mesh.high[1] + 0.1);
      const camera = { eye: [frame.x, top, frame.z], axes: DOWNWARDS, scale: this.scale * density, perspective: false };
      const { faces, nearness, cuts, width: columns } = rasterise(mesh, camera, width * density, height * density);
      const [image, path] = [new ImageData(columns, height * density), new Path2D()];
      const perCell = camera.scale * this.gridMetres();
      /** @type {(index: number, pixels: number, middle: number) => boolean} */
      const onGrid = (index, pixels, middle) => {
        const along = index - pixels / 2 + middle * camera.scale;
        return Math.floor(along / perCell) !== Math.floor((along + 1) / perCell);
      };
      faces.forEach((face, pixel) => {
        const edge = [pixel + 1, pixel + columns].some((next) => mesh.hasEdge(face, faces[next] ?? face));
        const rise = 1 + nearness[pixel] / (top - mesh.low[1]);
        const grid =
          onGrid(pixel % columns, columns, frame.x) || onGrid(Math.floor(pixel / columns), image.height, frame.z);
        const light = 0.13 + 0.32 * Math.sqrt(Math.max(rise, 0)) * Math.abs(mesh.planes[face * 4 + 1]);
        if (edge) paintSlate(image, pixel, 0.7);
        else if (face >= 0) paintSlate(image, pixel, light + (grid ? 0.07 : 0));
      });
      for (const [from, to] of cuts) {
        path.moveTo(from[0] / density, from[1] / density);
        path.lineTo(to[0] / density, to[1] / density);
      }
      this.backdrop = { key, image, cuts: path };
    }
    pen.putImageData(this.backdrop.image, 0, 0);
    Object.assign(pen, { strokeStyle: colour("other"), lineWidth: 1.25 });
    pen.stroke(this.backdrop.cuts);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   * @param {import("./api.js").Shot} shot
   */
  drawShot(pen, scene, shot) {
    const muzzle = shot.muzzle ?? shot.origin;
    if (shot.subject) this.drawBody(pen, scene, shot.subject, colour("seen"));
    const points = [muzzle, shot.origin].map((point) => this.onCanvas(point));
    trace(pen, points);
    stroke(pen, colour(shot.kind), 2, [1, 5]);
    this.drawRay(pen, { ...shot, length: shot.length ?? (shot.muzzle && 0) }, 2);
    traceHull(pen, [[...points[0], 6]]);
    pen.fillStyle = colour("text");
    pen.fill();
    // Each name goes on the side that the ray leaves free.
    const side = shot.direction[2] > 0 ? -1 : 1;
    this.name(pen, shot.name, muzzle, colour("text"), side);
    if (shot.subject) this.name(pen, shot.subject.name, shot.subject.position, colour("seen"), -side);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Tracer} ray
   * @param {number} width
   */
  drawRay(pen, { origin, direction, length: metres, kind }, width) {
    const end = this.onCanvas(add(origin, direction, metres ?? (kind === "void" ? 2 : FAR)));
    trace(pen, [this.onCanvas(origin), end]);
    stroke(pen, colour(kind), width);
    traceHull(pen, [[...end, width * 1.5]]);
    pen.fillStyle = colour(kind);
    pen.fill();
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   * @param {Body} body
   * @param {string} ink
   */
  drawBody(pen, scene, body, ink) {
    if (!scene.isProp(body)) {
      const nose = place(body, [0, 0, -Math.max(0.65, 8 / this.scale)]);
      trace(pen, [this.onCanvas(body.position), this.onCanvas(nose)]);
      stroke(pen, ink, 2);
    }
    this.outline(pen, scene, body, () => {
      pen.fillStyle = ink;
      pen.fill();
    });
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   * @param {Body} body
   * @param {() => void} paint
   */
  outline(pen, scene, body, paint) {
    const balls = scene.shapes(body).flatMap(ballsOf);
    /** @param {number} radius */
    const pixels = (radius) => Math.max(radius * this.scale, radius ? 3 : 1);
    traceHull(
      pen,
      balls.map(({ at, radius }) => [...this.onCanvas(place(body, at)), pixels(radius)]),
    );
    paint();
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {string} name
   * @param {number[]} point
   * @param {string} ink
   */
  name(pen, name, point, ink, side = -1) {
    const [x, y] = this.onCanvas(point);
    label(pen, name, [x, y + side * (12 + 0.55 * this.scale)], ink);
  }

  /** The longest round length that is under 90 pixels. */
  gridMetres() {
    const decade = 10 ** Math.floor(Math.log10(90 / this.scale));
    return decade * ([5, 2].find((factor) => factor * decade * this.scale <= 90) ?? 1);
  }

  /** @param {Sheet} paper */
  drawScale({ pen, height }) {
    const metres = this.gridMetres();
    const [end, y] = [18 + metres * this.scale, height - 20];
    trace(pen, [
      [18, y - 4],
      [18, y],
      [end, y],
      [end, y - 4],
    ]);
    stroke(pen, colour("muted"), 1);
    label(pen, length(metres).replace(".0", ""), [end + 8, y - 2], colour("muted"), "left");
  }
}
