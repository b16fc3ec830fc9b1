// The top-down view of a shooter's match in the inspector, which is the web page that plays a recording back. The user
// can drag and zoom the view. world.js gives the view a scene to draw over a cached image of the level, from which
// everything above a chosen height (the "cut") is removed. Anything on a different floor is drawn hollow or dashed, and
// a player's name then gets ▲ or ▼.

/** @import { Body, PlacedBody, Shot } from "./api.js" */
/** @import { Mesh } from "../common/meshes.js" */
/** @import { Vector } from "../common/vector.js" */
/** @import { Scene } from "./scene.js" */
import {
  themeColour,
  drawLabel,
  formatDistance,
  prepareCanvas,
  stroke,
  tracePolyline,
  traceHull,
  identifierToWords,
} from "../common/dom.js";
import { add, clamp, lerp, magnitude, sub } from "../common/vector.js";
import { Backdrop, gridMetres } from "./backdrop.js";
import { cornersOf, paintGhost, localToWorld } from "./bodies.js";
import { drawDot, bodyColour } from "./overlay.js";
import { verdictPoint } from "./scene.js";

/** The level's image is rendered again once a drag or a zoom has been still for this long. */
const SETTLE_MS = 150;
/** A body whose feet are more than this far above or below those of the focused player is on another floor. */
const FLOOR_GAP_METRES = 2.5;

/** The top-down canvas, with its pan and zoom. */
export class TopDownView {
  #canvas;
  #meshes;
  /** The lengths along X and Z that must fit in the canvas. They determine the zoom. */
  #extentMetres = [1, 1];
  /** The visible area: its centre in metres, its scale in pixels per metre, and its size in CSS pixels. */
  #viewport = { x: 0, z: 0, scale: 1, width: 1, height: 1 };
  /**
   * The cached image of the level.
   * @type {?Backdrop}
   */
  #backdrop = null;
  /** The timer that ends a drag or a zoom, or 0 if neither is under way. */
  #settleTimer = 0;
  /**
   * The height of the feet of the focused player (the followed player or the shooter), if that player is on a floor.
   * @type {number | undefined}
   */
  #floorHeight;

  /**
   * Makes `canvas` respond to dragging and to the wheel. `redraw` is called whenever the view has moved.
   * @param {HTMLCanvasElement} canvas
   * @param {{level: Mesh, movers: Mesh[]}} meshes
   * @param {() => void} redraw
   */
  constructor(canvas, meshes, redraw) {
    this.#canvas = canvas;
    this.#meshes = meshes;
    const onMoved = () => {
      clearTimeout(this.#settleTimer);
      this.#settleTimer = window.setTimeout(() => {
        this.#settleTimer = 0;
        redraw();
      }, SETTLE_MS);
      redraw();
    };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const factor = Math.exp(clamp(event.deltaY, -100, 100) / 400);
      this.#extentMetres = this.#extentMetres.map((span) => clamp(span * factor, 1, 10_000));
      onMoved();
    });
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) return;
      this.#viewport.x -= event.movementX / this.#viewport.scale;
      this.#viewport.z -= event.movementY / this.#viewport.scale;
      onMoved();
    });
  }

  /**
   * Centres and zooms the view to show all of `points`, with `margin` metres to spare on each side.
   * @param {Vector[]} points
   * @param {number} margin
   */
  fit(points, margin) {
    const xs = points.map((point) => point[0]);
    const zs = points.map((point) => point[2]);
    this.#viewport.x = (Math.min(...xs) + Math.max(...xs)) / 2;
    this.#viewport.z = (Math.min(...zs) + Math.max(...zs)) / 2;
    this.#extentMetres = [xs, zs].map((values) => (Math.max(...values) - Math.min(...values)) * 1.1 + 2 * margin);
  }

  /**
   * Pans as little as possible to keep `point` in the middle part of the view.
   * @param {Vector} point
   */
  keepInSight([x, , z]) {
    const viewport = this.#updateViewport();
    const [slackX, slackZ] = [viewport.width, viewport.height].map((pixels) => (0.2 * pixels) / viewport.scale);
    viewport.x = clamp(viewport.x, x - slackX, x + slackX);
    viewport.z = clamp(viewport.z, z - slackZ, z + slackZ);
  }

  /**
   * Draws `scene` with the level cut at the height `cut`, in metres, and puts a ring around the `followed` player.
   * Lists the players in the canvas's `ariaLabel`.
   * @param {Scene} scene
   * @param {{cut: number, followed?: Body}} options
   */
  draw(scene, { cut, followed }) {
    const { pen } = prepareCanvas(this.#canvas);
    const viewport = this.#updateViewport();
    const { shot } = scene;
    const backdrop = this.#backdrop;
    const isSharp = backdrop?.viewport.scale === viewport.scale && backdrop.contains(viewport);
    if (backdrop?.cut !== cut || (!isSharp && !this.#settleTimer))
      this.#backdrop = new Backdrop(this.#meshes.level, viewport, cut);
    this.#backdrop?.draw(pen, viewport);
    const focus = followed ?? scene.viewer;
    // A player in the air has no floor. Version 1 recordings, which have no `lag`, do not say who is in the air.
    this.#floorHeight = focus?.grounded || focus?.lag === undefined ? focus?.position[1] : undefined;

    this.#drawWorldObjects(pen, scene);
    for (const { origin, direction, length: metres, kind, fade } of scene.rays()) {
      pen.globalAlpha = (1 - fade) * 0.8;
      this.#drawPath(pen, [origin, add(origin, direction, metres ?? 0)], themeColour(kind), 1.25);
    }
    pen.globalAlpha = 0.8;
    for (const { trail, kind } of scene.projectiles()) this.#drawPath(pen, trail.slice(-20), themeColour(kind), 1.5);
    for (const { centre, radius, fade } of scene.blasts()) {
      pen.globalAlpha = 1 - fade;
      traceHull(pen, [[...this.#toScreen(centre), radius * viewport.scale]]);
      paintGhost(pen, themeColour("blast"));
    }
    // These are the players whom the server withheld from the followed player or the shooter, as out of sight.
    const hiddenIds = followed?.unsent ?? scene.hiddenIds;
    pen.globalAlpha = shot ? 0.6 : 1;
    const names = scene.players.map((body) => {
      const note = hiddenIds.includes(body.id) ? " (hidden)" : "";
      return this.#drawPlayer(pen, scene, body, {
        ink: bodyColour(body, shot ? "other" : "seen"),
        name: scene.name(body.id) + note,
      });
    });
    pen.globalAlpha = 1;
    if (followed) {
      traceHull(pen, [[...this.#toScreen(followed.position), 0.5 * viewport.scale + 5]]);
      stroke(pen, themeColour("text"), 1.5);
    }
    if (shot) names.push(...this.#drawShot(pen, scene, shot));
    if (!scene.isRecorded)
      drawLabel(pen, "Not recorded", [viewport.width / 2, viewport.height / 2], themeColour("real"));
    this.#drawScale(pen);
    const across = formatDistance(viewport.width / viewport.scale);
    this.#canvas.ariaLabel = `The level from above, ${across} across, with ${names.join(", ") || "nobody"}`;
  }

  /** Updates the viewport's size and scale from the canvas, and returns the viewport. */
  #updateViewport() {
    const width = this.#canvas.clientWidth || 1;
    const height = this.#canvas.clientHeight || 1;
    return Object.assign(this.#viewport, {
      width,
      height,
      scale: Math.min(width / this.#extentMetres[0], height / this.#extentMetres[1]),
    });
  }

  /**
   * Converts a point in the level to x and y in CSS pixels.
   * @param {Vector} point
   */
  #toScreen(point) {
    const { x, z, scale, width, height } = this.#viewport;
    return [width / 2 + (point[0] - x) * scale, height / 2 + (point[2] - z) * scale];
  }

  /**
   * Returns 1 if `feet` are on a higher floor than the floor that is shown, -1 if on a lower floor, and otherwise 0.
   * Floors differ if `feet` are far above or below the focused player's feet, above the cut, or hidden under a surface.
   * @param {Vector} feet
   */
  #floorOffset(feet) {
    const rise = feet[1] - (this.#floorHeight ?? feet[1]);
    if (Math.abs(rise) > FLOOR_GAP_METRES) return Math.sign(rise);
    return this.#backdrop?.floorOffset(add(feet, [0, 0.5, 0])) === -1
      ? -1
      : Number(this.#backdrop?.floorOffset(feet) === 1);
  }

  /**
   * Draws the trigger volumes, the movers (lifts and doors) and the entities.
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   */
  #drawWorldObjects(pen, scene) {
    /** @type {(box: {min: Vector, max: Vector}, offset: Vector, name: string, ink: string) => void} */
    const drawBox = (box, offset, name, ink) => {
      pen.globalAlpha = this.#backdrop?.floorOffset(add(box.min, offset)) === 1 ? 0.25 : 0.7;
      traceHull(
        pen,
        cornersOf(box).map((corner) => [...this.#toScreen(add(corner, offset)), 0]),
      );
      pen.fillStyle = `${ink}30`;
      pen.fill();
      stroke(pen, ink, 1);
      if (this.#viewport.scale > 18)
        drawLabel(pen, name, this.#toScreen(add(lerp(box.min, box.max, 0.5), offset)), ink);
    };
    for (const volume of scene.rules.volumes)
      drawBox(volume, [0, 0, 0], identifierToWords(volume.kind), themeColour("other"));
    this.#meshes.movers.forEach((mesh, number) => {
      drawBox(mesh, scene.movers[number] ?? [0, 0, 0], scene.rules.movers[number].name, themeColour("mover"));
    });
    for (const body of scene.entities) {
      const [x, y] = this.#toScreen(body.position);
      const ink = bodyColour(body, "other");
      pen.globalAlpha = this.#floorOffset(body.position) ? 0.35 : 0.9;
      this.#traceBody(pen, scene, body);
      if (scene.flag(body)) {
        tracePolyline(pen, [
          [x, y],
          [x, y - 16],
          [x + 11, y - 12],
          [x, y - 8],
        ]);
        stroke(pen, ink, 1.5);
      } else if (!scene.hitboxes(body).length) traceHull(pen, [[x, y, 2]]);
      pen.fillStyle = ink;
      pen.fill();
    }
  }

  /**
   * Draws the shot that the page is explaining: its shooter, the rewound (lag-compensated) and actual positions of its
   * target (`subject`), and its rays, projectile paths or melee arc. Each of the shot's verdicts is the server's
   * judgement of one pellet against one victim. Returns the names that were drawn.
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   * @param {Shot} shot
   */
  #drawShot(pen, scene, shot) {
    const { subject, tracer, eye } = shot;
    const side = (subject?.position ?? add(eye, shot.direction))[2] > eye[2] ? -1 : 1;
    const names = [];
    if (scene.actualSubject) {
      this.#traceBody(pen, scene, scene.actualSubject);
      paintGhost(pen, themeColour("real"));
    }
    // The two names go on opposite sides, away from the line of the shot.
    if (subject)
      names.push(
        this.#drawPlayer(pen, scene, subject, { ink: bodyColour(subject, "seen"), name: subject.name, side: -side }),
      );
    for (const path of tracer.paths ?? []) this.#drawPath(pen, path, themeColour(shot.outcome), 2);
    for (const verdict of shot.verdicts.filter(({ muzzle, cause }) => !muzzle || cause === "blast" || !tracer.paths)) {
      const end = add(
        verdict.origin,
        verdict.direction,
        verdict.muzzle ? (verdict.length ?? 0) : scene.rayLength(verdict, shot.weapon),
      );
      this.#drawPath(pen, [verdict.origin, end], themeColour(verdict.kind), verdict.link === shot.link ? 2 : 1);
    }
    if (shot.passed) drawDot(pen, this.#toScreen(verdictPoint(shot, 0)), themeColour("miss"), 3);
    const { range = 0, melee } = scene.rules.weapons[shot.weapon] ?? {};
    if (melee && shot.more) {
      const [x, y] = this.#toScreen(eye);
      const [aimX, , aimZ] = shot.more.aim;
      const middle = Math.atan2(aimZ, aimX);
      const halfArc = (melee.arc_degrees * Math.PI) / 360;
      tracePolyline(pen, [[x, y]]);
      pen.arc(x, y, range * Math.hypot(aimX, aimZ) * this.#viewport.scale, middle - halfArc, middle + halfArc);
      pen.closePath();
      paintGhost(pen, themeColour(shot.outcome));
    }
    drawDot(pen, this.#toScreen(eye), scene.viewer ? bodyColour(scene.viewer, "text") : themeColour("text"), 6);
    if (subject?.id !== shot.shooter || subject.is_entity) this.#drawName(pen, shot.name, eye, side);
    return [shot.name, ...names];
  }

  /**
   * Draws a line through `points`, with a dot at its end. The line is dashed where it is above the cut or under a
   * floor.
   * @param {CanvasRenderingContext2D} pen
   * @param {Vector[]} points
   * @param {string} ink
   * @param {number} width
   */
  #drawPath(pen, points, ink, width) {
    tracePolyline(
      pen,
      points.map((point) => this.#toScreen(point)),
    );
    stroke(pen, ink, 1, [2, 5]);
    pen.beginPath();
    points.slice(1).forEach((to, index) => {
      const from = points[index];
      const pieces = clamp(Math.ceil(magnitude(sub(to, points[index])) * 2), 1, 200);
      for (let piece = 0; piece < pieces; piece++) {
        if (this.#backdrop?.floorOffset(lerp(from, to, (piece + 0.5) / pieces))) continue;
        const [[x, y], [endX, endY]] = [piece, piece + 1].map((boundary) =>
          this.#toScreen(lerp(from, to, boundary / pieces)),
        );
        pen.moveTo(x, y);
        pen.lineTo(endX, endY);
      }
    });
    stroke(pen, ink, width);
    drawDot(pen, this.#toScreen(points[points.length - 1]), ink, width * 1.5);
  }

  /**
   * Draws a player's outline, facing and name, and returns the label's text. `side` is -1 to put the name above the
   * player, or 1 to put it below.
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   * @param {PlacedBody} body
   * @param {{ink: string, name: string, side?: number}} style
   * @returns {string}
   */
  #drawPlayer(pen, scene, body, { ink, name, side = -1 }) {
    const floorOffset = this.#floorOffset(body.position);
    const nose = localToWorld(body, [0, 0, -Math.max(0.65, 8 / this.#viewport.scale)]);
    tracePolyline(pen, [this.#toScreen(body.position), this.#toScreen(nose)]);
    stroke(pen, ink, floorOffset ? 1 : 2);
    this.#traceBody(pen, scene, body);
    pen.fillStyle = floorOffset ? themeColour("page") : ink;
    pen.fill();
    stroke(pen, ink, 1.25);
    const text = `${["▼ ", "", "▲ "][floorOffset + 1]}${name}`;
    this.#drawName(pen, text, body.position, side, floorOffset ? "muted" : "text");
    return text;
  }

  /**
   * Begins a path around all the hitboxes of `body`, as seen from above.
   * @param {CanvasRenderingContext2D} pen
   * @param {Scene} scene
   * @param {PlacedBody} body
   */
  #traceBody(pen, scene, body) {
    const spheres = scene.hitboxes(body).flat();
    traceHull(
      pen,
      spheres.map(({ at, radius }) => [...this.#toScreen(at), Math.max(radius * this.#viewport.scale, radius ? 3 : 1)]),
    );
  }

  /**
   * Draws `name` above `point` if `side` is -1, or below `point` if `side` is 1.
   * @param {CanvasRenderingContext2D} pen
   * @param {string} name
   * @param {Vector} point
   * @param {number} side
   */
  #drawName(pen, name, point, side, colourName = "text") {
    const [x, y] = this.#toScreen(point);
    drawLabel(pen, name, [x, y + side * (12 + 0.55 * this.#viewport.scale)], themeColour(colourName));
  }

  /**
   * Draws the scale bar, which is one grid cell long.
   * @param {CanvasRenderingContext2D} pen
   */
  #drawScale(pen) {
    const metres = gridMetres(this.#viewport.scale);
    const end = 18 + metres * this.#viewport.scale;
    const y = this.#viewport.height - 20;
    tracePolyline(pen, [
      [18, y - 4],
      [18, y],
      [end, y],
      [end, y - 4],
    ]);
    stroke(pen, themeColour("muted"), 1);
    drawLabel(pen, formatDistance(metres).replace(".0", ""), [end + 8, y - 2], themeColour("muted"), "left");
  }
}
