// What is drawn over a player's view: names, outlines, the crosshair, and the way of a shot.

/** @import { Placed, Shot } from "./api.js" */
/** @import { Camera } from "../common/camera.js" */
/** @import { Sheet } from "../common/dom.js" */
/** @import { Vector } from "../common/vector.js" */
/** @import { Scene } from "./scene.js" */
import { colour, label, length, stroke, trace, traceHull } from "../common/dom.js";
import { add, dot as product, size, sub } from "../common/vector.js";
import { ghost } from "./bodies.js";
import { endOf } from "./scene.js";

/** @type {(body: Placed, otherwise: string) => string} */
export const inkOf = ({ team }, otherwise) => colour(team === null ? otherwise : `team${team % 4}`);

/** @type {(pen: CanvasRenderingContext2D, at: number[], ink: string, radius: number) => void} */
export function dot(pen, at, ink, radius) {
  traceHull(pen, [[...at, radius]]);
  stroke(pen, colour("page"), 2);
  pen.fillStyle = ink;
  pen.fill();
}

export class Overlay {
  #paper;
  #camera;
  #scene;

  /**
   * @param {Sheet} paper
   * @param {Camera} camera
   * @param {Scene} scene
   */
  constructor(paper, camera, scene) {
    this.#paper = paper;
    this.#camera = camera;
    this.#scene = scene;
  }

  /**
   * @param {number | undefined} other A player who is shown through walls, or else pointed to.
   * @returns {string[]} All that it has written.
   */
  draw(other) {
    const [scene, { pen }] = [this.#scene, this.#paper];
    const written = [];
    for (const body of scene.players.filter(({ id }) => id === other || scene.unsent.includes(id))) {
      const isUnsent = scene.unsent.includes(body.id);
      const name = `${scene.name(body.id)}${isUnsent ? ", hidden" : ""}`;
      pen.globalAlpha = body.id === other ? 1 : 0.55;
      this.#outline(body, () => (isUnsent ? ghost(pen, colour("text")) : stroke(pen, colour("text"), 1)));
      written.push(this.#name(body, name) || (body.id === other ? this.#pointTo(body, name) : ""));
    }
    pen.globalAlpha = 1;
    for (const { centre, radius, faded } of scene.blasts()) {
      const [at] = this.#circles([{ at: centre, radius }]);
      pen.globalAlpha = 1 - faded;
      if (at) traceHull(pen, [at]);
      if (at) stroke(pen, colour("blast"), 1.5, [4, 4]);
    }
    pen.globalAlpha = 1;
    if (scene.shot) written.push(...this.#drawShot(scene.shot));
    else if (!scene.isDead) this.#crosshair(this.#camera.ahead);
    return written.filter(Boolean);
  }

  /** @param {Shot} shot */
  #drawShot(shot) {
    const [scene, { pen }, { subject, eye, tracer }] = [this.#scene, this.#paper, shot];
    if (scene.real) this.#outline(scene.real, () => ghost(pen, colour("real")));
    if (subject) this.#outline(subject, () => stroke(pen, colour("seen"), 1.5));
    for (const path of tracer.paths ?? []) {
      trace(pen, this.#circles(path.slice(1).map((at) => ({ at, radius: 0 }))));
      stroke(pen, colour("page"), 4);
      stroke(pen, colour(shot.outcome), 2);
    }
    if (shot.more || !shot.muzzle) this.#crosshair(shot.more?.aim ?? shot.direction);
    /** @param {import("./api.js").Verdict} verdict */
    const seen = (verdict) =>
      this.#circles([{ at: endOf(verdict, verdict.length || (verdict.muzzle ? 0 : 1)), radius: 0 }])[0];
    for (const verdict of shot.verdicts) {
      const at = seen(verdict);
      if (at) dot(pen, at.slice(0, 2), colour(verdict.kind), verdict.link === shot.link ? 3.5 : 2.5);
    }
    const [at, [target]] = [seen(shot), this.#circles([{ at: subject?.position ?? eye, radius: 0 }])];
    const caption = captionOf(shot);
    if (at && caption) {
      const side = target && target[0] > at[0] ? -1 : 1;
      pen.font = `600 ${pen.font}`;
      label(pen, caption, [at[0] + side * 12, at[1] - 16], colour("text"), side < 0 ? "right" : "left");
    }
    return [caption, subject ? this.#name(subject, subject.name) : ""];
  }

  /** @param {{at: Vector, radius: number}[]} balls Those that are ahead, as x, y and a radius. */
  #circles(balls) {
    return balls.flatMap(({ at, radius }) => {
      const seen = size(sub(at, this.#camera.eye)) > radius && this.#camera.project(at, this.#paper);
      if (!seen) return [];
      const swell = 1 / Math.sqrt(1 - (radius / size(sub(at, this.#camera.eye))) ** 2);
      return [[seen.x, seen.y, radius * seen.scale * swell]];
    });
  }

  /**
   * @param {Placed} body
   * @param {() => void} paint
   */
  #outline(body, paint) {
    for (const part of this.#scene.parts(body)) {
      const circles = this.#circles(part);
      traceHull(this.#paper.pen, circles);
      if (circles.length === part.length) paint();
    }
  }

  /**
   * @param {Placed} body
   * @param {string} name
   * @returns {string} The name, if it is in the picture.
   */
  #name(body, name) {
    const { pen, width, height } = this.#paper;
    const circles = this.#circles(this.#scene.parts(body).flat());
    const [x, y, radius] = circles.sort((a, b) => a[1] - a[2] - (b[1] - b[2]))[0] ?? [];
    if (!circles.some((it) => it[0] > 0 && it[0] < width && it[1] > 0 && it[1] < height)) return "";
    label(pen, name, [x, Math.max(y - radius - 10, 60)], colour("text"));
    return name;
  }

  /**
   * @param {Placed} body
   * @param {string} name
   */
  #pointTo(body, name) {
    const [{ pen, width, height }, { eye, right, ahead }] = [this.#paper, this.#camera];
    const to = sub(add(body.position, [0, 1, 0]), eye);
    const degrees = Math.round((Math.acos(product(to, ahead) / size(to)) * 180) / Math.PI);
    const isRight = product(to, right) > 0;
    const text = `${isRight ? "" : "◀ "}${name}, ${degrees}° away${isRight ? " ▶" : ""}`;
    label(pen, text, [isRight ? width - 10 : 10, height / 2 + 30], colour("text"), isRight ? "right" : "left");
    return text;
  }

  /** @param {Vector} aim */
  #crosshair(aim) {
    const [{ pen }, [at]] = [this.#paper, this.#circles([{ at: add(this.#camera.eye, aim), radius: 0 }])];
    if (!at) return;
    pen.beginPath();
    for (const [x, y] of [
      [1, 0],
      [-1, 0],
      [0, 1],
      [0, -1],
    ]) {
      pen.moveTo(at[0] + x * 8, at[1] + y * 8);
      pen.lineTo(at[0] + x * 19, at[1] + y * 19);
    }
    stroke(pen, colour("page"), 4);
    stroke(pen, colour("text"), 1.5);
  }
}

/** @param {Shot} shot */
function captionOf({ kind, short_by, miss_by, damage, is_near }) {
  if (short_by !== null) return `${length(short_by)} short`;
  if (kind === "miss") return miss_by && is_near ? `${length(miss_by)} off` : "";
  return kind === "hit" ? `${damage} damage` : kind;
}
