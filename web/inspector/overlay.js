// Draws the 2D annotations over one of the inspector's first-person views: names, outlines, the crosshair, and a shot's
// path and impacts. eyes.js creates an `Overlay` after it has rendered the 3D scene. The inspector is the web page that
// plays a recorded match back. A verdict is the server's judgement of one pellet, and a shot's `subject` is its target:
// the body that it hit or came closest to.

/** @import { PlacedBody, Shot } from "./api.js" */
/** @import { Camera } from "../common/camera.js" */
/** @import { Surface } from "../common/dom.js" */
/** @import { Vector } from "../common/vector.js" */
/** @import { Scene } from "./scene.js" */
import { themeColour, drawLabel, formatDistance, stroke, tracePolyline, traceHull } from "../common/dom.js";
import { add, dot, magnitude, sub } from "../common/vector.js";
import { paintGhost } from "./bodies.js";
import { verdictPoint } from "./scene.js";

/**
 * Returns the CSS colour of the body's team, or the theme colour named `fallback` if the body has no team.
 * @type {(body: PlacedBody, fallback: string) => string}
 */
export const bodyColour = ({ team }, fallback) => themeColour(team === null ? fallback : `team${team % 4}`);

/**
 * Draws a filled circle in the colour `ink`, with a dark rim. `at` and `radius` are in CSS pixels.
 * @type {(pen: CanvasRenderingContext2D, at: number[], ink: string, radius: number) => void}
 */
export function drawDot(pen, at, ink, radius) {
  traceHull(pen, [[...at, radius]]);
  stroke(pen, themeColour("page"), 2);
  pen.fillStyle = ink;
  pen.fill();
}

/** The annotations for one scene, as `camera` sees it, on one canvas. */
export class Overlay {
  #surface;
  #camera;
  #scene;

  /**
   * @param {Surface} surface
   * @param {Camera} camera
   * @param {Scene} scene
   */
  constructor(surface, camera, scene) {
    this.#surface = surface;
    this.#camera = camera;
    this.#scene = scene;
  }

  /**
   * Draws all annotations, and returns the text of every label. `other` is the id of a player who is outlined through
   * walls, or pointed to if off screen. Players whom the server withheld from the viewer are drawn dashed.
   * @param {number | undefined} other
   * @returns {string[]}
   */
  draw(other) {
    const scene = this.#scene;
    const { pen } = this.#surface;
    const labels = [];
    for (const body of scene.players.filter(({ id }) => id === other || scene.hiddenIds.includes(id))) {
      const isHidden = scene.hiddenIds.includes(body.id);
      const name = `${scene.name(body.id)}${isHidden ? ", hidden" : ""}`;
      pen.globalAlpha = body.id === other ? 1 : 0.55;
      this.#drawOutline(body, () =>
        isHidden ? paintGhost(pen, themeColour("text")) : stroke(pen, themeColour("text"), 1),
      );
      labels.push(this.#drawName(body, name) || (body.id === other ? this.#drawOffscreenArrow(body, name) : ""));
    }
    pen.globalAlpha = 1;
    for (const { centre, radius, fade } of scene.blasts()) {
      const [at] = this.#projectSpheres([{ at: centre, radius }]);
      pen.globalAlpha = 1 - fade;
      if (at) traceHull(pen, [at]);
      if (at) stroke(pen, themeColour("blast"), 1.5, [4, 4]);
    }
    pen.globalAlpha = 1;
    if (scene.shot) labels.push(...this.#drawShot(scene.shot));
    else if (!scene.isDead) this.#drawCrosshair(this.#camera.ahead);
    return labels.filter(Boolean);
  }

  /**
   * Draws the target's rewound (lag-compensated) and actual outlines, any projectile paths, a dot for each verdict, and
   * a caption. Returns the text of the labels.
   * @param {Shot} shot
   */
  #drawShot(shot) {
    const scene = this.#scene;
    const { pen } = this.#surface;
    const { subject, eye, tracer } = shot;
    if (scene.actualSubject) this.#drawOutline(scene.actualSubject, () => paintGhost(pen, themeColour("real")));
    if (subject) this.#drawOutline(subject, () => stroke(pen, themeColour("seen"), 1.5));
    for (const path of tracer.paths ?? []) {
      tracePolyline(pen, this.#projectSpheres(path.slice(1).map((at) => ({ at, radius: 0 }))));
      stroke(pen, themeColour("page"), 4);
      stroke(pen, themeColour(shot.outcome), 2);
    }
    // `more.aim` is the aim before spread. Without it, a projectile (which has a `muzzle`) gets no crosshair.
    if (shot.more || !shot.muzzle) this.#drawCrosshair(shot.more?.aim ?? shot.direction);
    /** @param {import("./api.js").Verdict} verdict */
    const projectVerdict = (verdict) =>
      this.#projectSpheres([{ at: verdictPoint(verdict, verdict.length || (verdict.muzzle ? 0 : 1)), radius: 0 }])[0];
    for (const verdict of shot.verdicts) {
      const at = projectVerdict(verdict);
      if (at) drawDot(pen, at.slice(0, 2), themeColour(verdict.kind), verdict.link === shot.link ? 3.5 : 2.5);
    }
    const at = projectVerdict(shot);
    const [target] = this.#projectSpheres([{ at: subject?.position ?? eye, radius: 0 }]);
    const caption = captionOf(shot);
    if (at && caption) {
      const side = target && target[0] > at[0] ? -1 : 1;
      pen.font = `600 ${pen.font}`;
      drawLabel(pen, caption, [at[0] + side * 12, at[1] - 16], themeColour("text"), side < 0 ? "right" : "left");
    }
    return [caption, subject ? this.#drawName(subject, subject.name) : ""];
  }

  /**
   * Projects `spheres` to circles of x, y and radius in CSS pixels. A sphere that is behind the camera or around the
   * camera is left out.
   * @param {{at: Vector, radius: number}[]} spheres
   */
  #projectSpheres(spheres) {
    return spheres.flatMap(({ at, radius }) => {
      const projected = magnitude(sub(at, this.#camera.eye)) > radius && this.#camera.project(at, this.#surface);
      if (!projected) return [];
      // In perspective, a near sphere's silhouette is wider than its radius at the depth of its centre.
      const silhouetteScale = 1 / Math.sqrt(1 - (radius / magnitude(sub(at, this.#camera.eye))) ** 2);
      return [[projected.x, projected.y, radius * projected.scale * silhouetteScale]];
    });
  }

  /**
   * Traces each hitbox of `body` as a path, and calls `paint` for each hitbox that is wholly in front of the camera.
   * @param {PlacedBody} body
   * @param {() => void} paint
   */
  #drawOutline(body, paint) {
    for (const part of this.#scene.hitboxes(body)) {
      const circles = this.#projectSpheres(part);
      traceHull(this.#surface.pen, circles);
      if (circles.length === part.length) paint();
    }
  }

  /**
   * Draws `name` above `body` and returns `name`. Returns an empty string if the body is off screen.
   * @param {PlacedBody} body
   * @param {string} name
   * @returns {string}
   */
  #drawName(body, name) {
    const { pen, width, height } = this.#surface;
    const circles = this.#projectSpheres(this.#scene.hitboxes(body).flat());
    const [x, y, radius] = circles.sort((a, b) => a[1] - a[2] - (b[1] - b[2]))[0] ?? [];
    if (!circles.some(([cx, cy]) => cx > 0 && cx < width && cy > 0 && cy < height)) return "";
    drawLabel(pen, name, [x, Math.max(y - radius - 10, 60)], themeColour("text"));
    return name;
  }

  /**
   * Draws a label at the left or right edge that points towards an off-screen `body`, and returns the label's text.
   * @param {PlacedBody} body
   * @param {string} name
   */
  #drawOffscreenArrow(body, name) {
    const { pen, width, height } = this.#surface;
    const { eye, right, ahead } = this.#camera;
    const to = sub(add(body.position, [0, 1, 0]), eye);
    const degrees = Math.round((Math.acos(dot(to, ahead) / magnitude(to)) * 180) / Math.PI);
    const isRight = dot(to, right) > 0;
    const text = `${isRight ? "" : "◀ "}${name}, ${degrees}° away${isRight ? " ▶" : ""}`;
    drawLabel(pen, text, [isRight ? width - 10 : 10, height / 2 + 30], themeColour("text"), isRight ? "right" : "left");
    return text;
  }

  /**
   * Draws a crosshair in the world direction `aim`.
   * @param {Vector} aim
   */
  #drawCrosshair(aim) {
    const { pen } = this.#surface;
    const [at] = this.#projectSpheres([{ at: add(this.#camera.eye, aim), radius: 0 }]);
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
    stroke(pen, themeColour("page"), 4);
    stroke(pen, themeColour("text"), 1.5);
  }
}

/**
 * Returns the short label for a shot's impact, such as "40 damage" or "3 cm off". A miss gets an empty label unless the
 * target was out of range, by `short_by` metres, or `is_near` says that `miss_by` measures an error of aim.
 * @param {Shot} shot
 */
function captionOf({ kind, short_by, miss_by, damage, is_near }) {
  if (short_by !== null) return `${formatDistance(short_by)} short`;
  if (kind === "miss") return miss_by && is_near ? `${formatDistance(miss_by)} off` : "";
  return kind === "hit" ? `${damage} damage` : kind;
}
