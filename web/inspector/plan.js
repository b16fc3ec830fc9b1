// The match from above. What is on another floor than the one shown is drawn hollow or dashed, with ▲ or ▼.

/** @import { Body, Placed, Shot } from "./api.js" */
/** @import { Mesh } from "../common/meshes.js" */
/** @import { Vector } from "../common/vector.js" */
/** @import { Scene } from "./scene.js" */
import { colour, label, length, sheet, stroke, trace, traceHull, words } from "../common/dom.js";
import { add, clamp, mix, size, sub } from "../common/vector.js";
import { Backdrop, gridMetres } from "./backdrop.js";
import { cornersOf, ghost, place } from "./bodies.js";
import { dot, inkOf } from "./overlay.js";
import { endOf } from "./scene.js";

/** After a drag or a scroll has rested for this long, the level is drawn afresh. */
const REST_MS = 150;
/** Feet that are this far from those of the player whom the plan is about are on another floor, in metres. */
const STOREY = 2.5;

export class Plan {
  #canvas;
  #meshes;
  /** The metres along X and Z that must fit. */
  #spans = [1, 1];
  #port = { x: 0, z: 0, scale: 1, width: 1, height: 1 };
  /** @type {?Backdrop} */
  #backdrop = null;
  /** The timer that ends a drag or a scroll; 0 if none is under way. */
  #moving = 0;
  /** The height of the feet that the plan is about. @type {number | undefined} */
  #floor;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {{level: Mesh, movers: Mesh[]}} meshes
   * @param {() => void} redraw
   */
  constructor(canvas, meshes, redraw) {
    this.#canvas = canvas;
    this.#meshes = meshes;
    const moved = () => {
      clearTimeout(this.#moving);
      this.#moving = window.setTimeout(() => {
        this.#moving = 0;
        redraw();
      }, REST_MS);
      redraw();
    };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const factor = Math.exp(clamp(event.deltaY, -100, 100) / 400);
      this.#spans = this.#spans.map((span) => clamp(span * factor, 1, 10_000));
      moved();
    });
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) return;
      this.#port.x -= event.movementX / this.#port.scale;
      this.#port.z -= event.movementY / this.#port.scale;
      moved();
    });
  }

  /**
   * @param {Vector[]} points
   * @param {number} margin In metres.
   */
  fit(points, margin) {
    const [xs, zs] = [0, 2].map((axis) => points.map((point) => point[axis]));
    [this.#port.x, this.#port.z] = [xs, zs].map((all) => (Math.min(...all) + Math.max(...all)) / 2);
    this.#spans = [xs, zs].map((all) => (Math.max(...all) - Math.min(...all)) * 1.1 + 2 * margin);
  }

  /** @param {Vector} point It moves no more than it must to keep this away from its edges. */
  keepInSight([x, , z]) {
    const port = this.#measure();
    const [across, down] = [port.width, port.height].map((pixels) => (0.2 * pixels) / port.scale);
    [port.x, port.z] = [clamp(port.x, x - across, x + across), clamp(port.z, z - down, z + down)];
  }

  /**
   * @param {Scene} scene
   * @param {{cut: number, followed?: Body}} options
   */
  draw(scene, { cut, followed }) {
    const [{ pen }, port, { shot }] = [sheet(this.#canvas), this.#measure(), scene];
    const old = this.#backdrop;
    const isSharp = old?.port.scale === port.scale && old.holds(port);
    if (old?.cut !== cut || (!isSharp && !this.#moving)) this.#backdrop = new Backdrop(this.#meshes.level, port, cut);
    this.#backdrop?.draw(pen, port);
    const own = followed ?? scene.viewer;
    // One who is in the air has no floor. The first format, which has no lags, does not say who is.
    this.#floor = own?.grounded || own?.lag === undefined ? own?.position[1] : undefined;

    this.#drawFurniture(pen, scene);
    for (const { origin, direction, length: metres, kind, faded } of scene.rays()) {
      pen.globalAlpha = (1 - faded) * 0.8;
      this.#drawWay(pen, [origin, add(origin, direction, metres ?? 0)], colour(kind), 1.25);
    }
    pen.globalAlpha = 0.8;
    for (const { way, kind } of scene.projectiles()) this.#drawWay(pen, way.slice(-20), colour(kind), 1.5);
    for (const { centre, radius, faded } of scene.blasts()) {
      pen.globalAlpha = 1 - faded;
      traceHull(pen, [[...this.#at(centre), radius * port.scale]]);
      ghost(pen, colour("blast"));
    }
    const unsent = followed?.unsent ?? scene.unsent;
    pen.globalAlpha = shot ? 0.6 : 1;
    const names = scene.players.map((body) => {
      const note = unsent.includes(body.id) ? " (hidden)" : "";
      return this.#drawPlayer(pen, scene, body, {
        ink: inkOf(body, shot ? "other" : "seen"),
        name: scene.name(body.id) + note,
      });
    });
    pen.globalAlpha = 1;
    if (followed) {
      traceHull(pen, [[...this.#at(followed.position), 0.5 * port.scale + 5]]);
      stroke(pen, colour("text"), 1.5);
    }
    if (shot) names.push(...this.#drawShot(pen, scene, shot));
    if (!scene.isRecorded) label(pen, "Not recorded", [port.width / 2, port.height / 2], colour("real"));
    this.#drawScale(pen);
    const across = length(port.width / port.scale);
    this.#canvas.ariaLabel = `The level from above, ${across} across, with ${names.join(", ") || "nobody"}`;
  }

  #measure() {
    const [width, height] = [this.#canvas.clientWidth || 1, this.#canvas.clientHeight || 1];
    return Object.assign(this.#port, {
      width,
      height,
      scale: Math.min(width / this.#spans[0], height / this.#spans[1]),
    });
  }

  /** @param {Vector} point */
  #at(point) {
    const { x, z, scale, width, height } = this.#port;
    return [width / 2 + (point[0] - x) * scale, height / 2 + (point[2] - z) * scale];
  }

  /** @param {Vector} feet 1 if they are on a higher floor, and -1 on a lower. */
  #storey(feet) {
    const rise = feet[1] - (this.#floor ?? feet[1]);
    if (Math.abs(rise) > STOREY) return Math.sign(rise);
    return this.#backdrop?.storey(add(feet, [0, 0.5, 0])) === -1 ? -1 : Number(this.#backdrop?.storey(feet) === 1);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   */
  #drawFurniture(pen, scene) {
    /** @type {(box: {min: Vector, max: Vector}, offset: Vector, name: string, ink: string) => void} */
    const drawBox = (box, offset, name, ink) => {
      pen.globalAlpha = this.#backdrop?.storey(add(box.min, offset)) === 1 ? 0.25 : 0.7;
      traceHull(
        pen,
        cornersOf(box).map((corner) => [...this.#at(add(corner, offset)), 0]),
      );
      pen.fillStyle = `${ink}30`;
      pen.fill();
      stroke(pen, ink, 1);
      if (this.#port.scale > 18) label(pen, name, this.#at(add(mix(box.min, box.max, 0.5), offset)), ink);
    };
    for (const volume of scene.rules.volumes) drawBox(volume, [0, 0, 0], words(volume.kind), colour("other"));
    this.#meshes.movers.forEach((mesh, number) => {
      drawBox(mesh, scene.movers[number] ?? [0, 0, 0], scene.rules.movers[number].name, colour("mover"));
    });
    for (const body of [...scene.props, ...scene.entities]) {
      const [[x, y], ink] = [this.#at(body.position), inkOf(body, "other")];
      pen.globalAlpha = this.#storey(body.position) ? 0.35 : 0.9;
      this.#outline(pen, scene, body);
      if (scene.flag(body)) {
        trace(pen, [
          [x, y],
          [x, y - 16],
          [x + 11, y - 12],
          [x, y - 8],
        ]);
        stroke(pen, ink, 1.5);
      } else if (!scene.parts(body).length) traceHull(pen, [[x, y, 2]]);
      pen.fillStyle = ink;
      pen.fill();
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   * @param {Shot} shot
   */
  #drawShot(pen, scene, shot) {
    const { subject, tracer, eye } = shot;
    const side = (subject?.position ?? add(eye, shot.direction))[2] > eye[2] ? -1 : 1;
    const names = [];
    if (scene.real) {
      this.#outline(pen, scene, scene.real);
      ghost(pen, colour("real"));
    }
    // Each name goes on the side that the shot leaves free.
    if (subject)
      names.push(
        this.#drawPlayer(pen, scene, subject, { ink: inkOf(subject, "seen"), name: subject.name, side: -side }),
      );
    for (const path of tracer.paths ?? []) this.#drawWay(pen, path, colour(shot.outcome), 2);
    for (const verdict of shot.verdicts.filter((it) => !it.muzzle || it.cause === "blast" || !tracer.paths)) {
      const end = add(
        verdict.origin,
        verdict.direction,
        verdict.muzzle ? (verdict.length ?? 0) : scene.reach(verdict, shot.weapon),
      );
      this.#drawWay(pen, [verdict.origin, end], colour(verdict.kind), verdict.link === shot.link ? 2 : 1);
    }
    if (shot.passed) dot(pen, this.#at(endOf(shot, 0)), colour("miss"), 3);
    const { range = 0, melee } = scene.rules.weapons[shot.weapon] ?? {};
    if (melee && shot.more) {
      const [[x, y], [ahead, , down]] = [this.#at(eye), shot.more.aim];
      const [middle, half] = [Math.atan2(down, ahead), (melee.arc_degrees * Math.PI) / 360];
      trace(pen, [[x, y]]);
      pen.arc(x, y, range * Math.hypot(ahead, down) * this.#port.scale, middle - half, middle + half);
      pen.closePath();
      ghost(pen, colour(shot.outcome));
    }
    dot(pen, this.#at(eye), scene.viewer ? inkOf(scene.viewer, "text") : colour("text"), 6);
    if (subject?.id !== shot.shooter || subject.is_entity) this.#name(pen, shot.name, eye, side);
    return [shot.name, ...names];
  }

  /**
   * A line that is dashed where the picture does not show its height, with a dot at its end.
   * @param {CanvasRenderingContext2D} pen
   * @param {Vector[]} points
   * @param {string} ink
   * @param {number} width
   */
  #drawWay(pen, points, ink, width) {
    trace(
      pen,
      points.map((point) => this.#at(point)),
    );
    stroke(pen, ink, 1, [2, 5]);
    pen.beginPath();
    points.slice(1).forEach((to, index) => {
      const [from, pieces] = [points[index], clamp(Math.ceil(size(sub(to, points[index])) * 2), 1, 200)];
      for (let piece = 0; piece < pieces; piece++) {
        if (this.#backdrop?.storey(mix(from, to, (piece + 0.5) / pieces))) continue;
        const [[x, y], [endX, endY]] = [piece, piece + 1].map((it) => this.#at(mix(from, to, it / pieces)));
        pen.moveTo(x, y);
        pen.lineTo(endX, endY);
      }
    });
    stroke(pen, ink, width);
    dot(pen, this.#at(points[points.length - 1]), ink, width * 1.5);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   * @param {Placed} body
   * @param {{ink: string, name: string, side?: number}} style
   * @returns {string} Its label.
   */
  #drawPlayer(pen, scene, body, { ink, name, side = -1 }) {
    const [storey, nose] = [this.#storey(body.position), place(body, [0, 0, -Math.max(0.65, 8 / this.#port.scale)])];
    trace(pen, [this.#at(body.position), this.#at(nose)]);
    stroke(pen, ink, storey ? 1 : 2);
    this.#outline(pen, scene, body);
    pen.fillStyle = storey ? colour("page") : ink;
    pen.fill();
    stroke(pen, ink, 1.25);
    const text = `${["▼ ", "", "▲ "][storey + 1]}${name}`;
    this.#name(pen, text, body.position, side, storey ? "muted" : "text");
    return text;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   * @param {Placed} body
   */
  #outline(pen, scene, body) {
    const balls = scene.parts(body).flat();
    traceHull(
      pen,
      balls.map(({ at, radius }) => [...this.#at(at), Math.max(radius * this.#port.scale, radius ? 3 : 1)]),
    );
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {string} name
   * @param {Vector} point
   * @param {number} side
   */
  #name(pen, name, point, side, tone = "text") {
    const [x, y] = this.#at(point);
    label(pen, name, [x, y + side * (12 + 0.55 * this.#port.scale)], colour(tone));
  }

  /** @param {CanvasRenderingContext2D} pen */
  #drawScale(pen) {
    const metres = gridMetres(this.#port.scale);
    const [end, y] = [18 + metres * this.#port.scale, this.#port.height - 20];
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
