// Shows an arena (shooter) match in the inspector: a top-down view, and first-person views of up to two players.
// main.js calls `ArenaView.draw` for each frame. This file builds the scenes, and chooses the framing and the "cut",
// which is the height above which the top-down view removes the level. The inspector is the web page that plays a
// recording back. A scene is the state that one view draws, and an open shot is a shot that the user has chosen to have
// explained.

/** @import { Body, Overview, Scenery, Shot } from "./api.js" */
/** @import { Excerpt } from "./excerpt.js" */
/** @import { Vector } from "../common/vector.js" */
import { TICK_RATE, byId, findElement } from "../common/dom.js";
import { Mesh } from "../common/meshes.js";
import { add } from "../common/vector.js";
import { DEFAULT_FOV_DEGREES, FirstPersonView, fitFieldOfView } from "./eyes.js";
import { TopDownView } from "./plan.js";
import { hasCeilingAbove } from "./raster.js";
import { Scene, verdictPoint } from "./scene.js";
import { showVerdict } from "./verdict.js";

/**
 * What to show: the playhead's tick, and either an open shot or the ids of the players in the first-person panels.
 * @typedef {{tick: number, shot?: Shot, follow?: number, beside?: number}} Position
 */

/** Where there is a ceiling, the level is cut this far above the highest feet that matter. */
const CUT_HEADROOM_METRES = 1.9;
/** How far the top-down view reaches around a followed player. */
const FOLLOW_RADIUS_METRES = 12;
/** The most points of a shot's projectile paths that the top-down view is fitted to. */
const MAX_FITTED_POINTS = 2000;

const cutSlider = findElement("#cut", HTMLInputElement);
const fovSlider = findElement("#fov", HTMLInputElement);

/**
 * Returns the id of the player whom the shot hit or came closest to. Returns undefined if there is no such player, or
 * if that player is the shooter.
 * @param {Shot} shot
 */
export const targetOf = ({ subject, shooter }) =>
  subject?.is_entity || subject?.id === shooter ? undefined : subject?.id;

/** The top-down view, the two first-person views and their sliders. */
export class ArenaView {
  #level;
  #scenery;
  #hasFlags;
  #topDown;
  #firstPerson;
  /**
   * The position that was drawn last.
   * @type {?Position}
   */
  #previous = null;
  /** The height of the followed player's feet when the cut was last set for that player. */
  #cutFeetHeight = NaN;

  /**
   * Sets up the views. `level` has nine coordinates for each triangle. The overview's `scenery` has the match's
   * settings, hitboxes and movers (lifts and doors). `redraw` is called when the user moves a view or a slider.
   * @param {Float32Array} level
   * @param {Overview} overview
   * @param {() => void} redraw
   */
  constructor(level, { scenery, report }, redraw) {
    this.#scenery = /** @type {Scenery} */ (scenery);
    this.#hasFlags = report.mode === "ctf";
    this.#level = new Mesh(level);
    const meshes = { level: this.#level, movers: this.#scenery.rules.movers.map((mover) => new Mesh(mover.triangles)) };
    this.#topDown = new TopDownView(findElement("#plan", HTMLCanvasElement), meshes, redraw);
    this.#firstPerson = new FirstPersonView(meshes);
    Object.assign(cutSlider, { min: this.#level.min[1] + 0.1, max: this.#level.max[1] + 0.2 });
    for (const slider of [cutSlider, fovSlider]) slider.addEventListener("input", redraw);
    byId("plan-panel").hidden = false;
    byId("viewers").hidden = false;
  }

  /**
   * Draws every view for `position`. `excerpt` holds the seconds of the recording around that position.
   * @param {Excerpt} excerpt
   * @param {Position} position
   */
  draw(excerpt, position) {
    const { tick, shot } = position;
    const source = { excerpt, scenery: this.#scenery, hasFlags: this.#hasFlags };
    const [first, second] = shot ? [shot.shooter, targetOf(shot)] : [position.follow, position.beside];
    const scene = shot ? Scene.forShot(source, shot) : Scene.onServer(source, tick);
    const followed = shot ? undefined : scene.find(first ?? -1);
    showVerdict(scene);
    updateViewerMenus(Scene.onServer(source, tick), [first, second]);
    byId("eyes-panel").hidden = first === undefined;
    byId("beside-panel").hidden = second === undefined;
    this.#updateFraming(scene, position, followed);
    byId("cut-value").textContent = `${cutSlider.valueAsNumber.toFixed(1)} m`;
    byId("fov-value").textContent = `${fovSlider.value}°`;
    this.#topDown.draw(scene, { cut: cutSlider.valueAsNumber, followed });
    if (first !== undefined) {
      const firstScene = shot ? scene : Scene.seenByPlayer(source, tick, first);
      this.#drawFirstPerson("eyes", firstScene, first, { degrees: fovSlider.valueAsNumber, other: second });
    }
    if (second !== undefined) {
      this.#drawFirstPerson("beside", Scene.seenByPlayer(source, tick, second), second, {
        degrees: DEFAULT_FOV_DEGREES,
        other: first,
      });
    }
  }

  /**
   * Draws `scene`, as the player with the id `player` saw it, on the canvas whose element id is `id`, and sets the
   * panel's title and note. `degrees` is the field of view, and `other` is the player in the other panel, who is
   * outlined.
   * @param {string} id
   * @param {Scene} scene
   * @param {number} player
   * @param {{degrees: number, other?: number}} options
   */
  #drawFirstPerson(id, scene, player, options) {
    const canvas = findElement(`#${id}`, HTMLCanvasElement);
    const { shot } = scene;
    const name = shot?.name ?? scene.name(player);
    byId(`${id}-title`).textContent = shot?.muzzle ? `From ${name}'s muzzle` : `What ${name} saw`;
    byId(`${id}-note`).textContent = shot ? "" : describeViewer(scene);
    // Skip a view that has not changed, so that dragging the top-down view stays fast.
    const key = JSON.stringify([shot?.link, scene.tick, player, options, canvas.clientWidth, canvas.clientHeight]);
    if (canvas.dataset.drawn !== key) this.#firstPerson.draw(canvas, scene, options);
    canvas.dataset.drawn = key;
  }

  /**
   * Adjusts the views' framing when the shot, the followed player or the tick changes. The user's own panning and
   * sliders are otherwise left alone.
   * @param {Scene} scene
   * @param {Position} position
   * @param {Body} [followed]
   */
  #updateFraming(scene, position, followed) {
    const { shot } = position;
    const previous = this.#previous;
    this.#previous = position;
    if (!shot) this.#framePlayback(scene, position, previous, followed);
    else if (shot.link !== previous?.shot?.link) this.#frameShot(scene, shot);
  }

  /**
   * Fits the top-down view, the cut and the field of view to a shot that has just been opened.
   * @param {Scene} scene
   * @param {Shot} shot
   */
  #frameShot(scene, shot) {
    const feet = [shot.subject, scene.actualSubject].flatMap((body) => (body ? [body.position] : []));
    const path = [
      ...(shot.tracer.paths ?? []).flat(),
      ...(feet.length ? [] : [verdictPoint(shot, Math.min(scene.rayLength(shot, shot.weapon), 30))]),
    ];
    feet.push(scene.viewer?.position ?? add(shot.eye, [0, -1.5, 0]));
    this.#topDown.fit(
      [...feet, ...path.slice(0, MAX_FITTED_POINTS)],
      Math.max(shot.subject ? 3 : FOLLOW_RADIUS_METRES, ...scene.blasts().map((blast) => blast.radius)),
    );
    this.#cutAbove(feet);
    fovSlider.valueAsNumber = fitFieldOfView(scene, shot);
  }

  /**
   * Frames the whole level if nobody is followed, or else keeps the `followed` player in view and on the visible floor.
   * `previous` is the position that was drawn before this frame.
   * @param {Scene} scene
   * @param {Position} position
   * @param {?Position} previous
   * @param {Body} [followed]
   */
  #framePlayback(scene, position, previous, followed) {
    if (!previous || previous.shot) fovSlider.valueAsNumber = DEFAULT_FOV_DEGREES;
    if (position.follow === undefined && (!previous || previous.shot || previous.follow !== undefined)) {
      this.#topDown.fit([this.#level.min, this.#level.max], 1);
      this.#cutAbove(scene.players.map((body) => body.position));
    }
    if (!followed) {
      if (!previous) this.#topDown.fit([this.#level.min, this.#level.max], 1);
      return;
    }
    const isNewPlayer = position.follow !== (previous?.shot?.shooter ?? previous?.follow);
    if (isNewPlayer) this.#topDown.fit([followed.position], FOLLOW_RADIUS_METRES);
    if (position.tick !== previous?.tick) this.#topDown.keepInSight(followed.position);
    if (
      isNewPlayer ||
      previous?.shot ||
      Math.abs(followed.position[1] - this.#cutFeetHeight) > (followed.grounded ? 0.4 : 1.4)
    ) {
      this.#cutFeetHeight = followed.position[1];
      cutSlider.valueAsNumber = this.#cutFeetHeight + CUT_HEADROOM_METRES;
    }
  }

  /**
   * Cuts the level just above the highest of `feet` if a ceiling would hide any of them, and otherwise shows the whole
   * level. Only the first eight are tested, since each test visits every face.
   * @param {Vector[]} feet
   */
  #cutAbove(feet) {
    const isRoofed = feet.slice(0, 8).some((point) => hasCeilingAbove(this.#level, add(point, [0, 1, 0])));
    cutSlider.valueAsNumber = isRoofed
      ? Math.max(...feet.map((point) => point[1])) + CUT_HEADROOM_METRES
      : Number(cutSlider.max);
  }
}

/**
 * Returns the note under a first-person view: the viewer's state, and how far in the past the viewer saw the others.
 * @param {Scene} scene
 */
function describeViewer(scene) {
  const { viewer, isDead } = scene;
  if (!viewer) return "Not in the match at this tick";
  const lag =
    viewer.lag === undefined
      ? "Its lag was not recorded, so others are in the present"
      : `Others ${Math.round((viewer.lag * 1000) / TICK_RATE)} ms behind`;
  return [isDead ? "Dead" : scene.describe(viewer), lag].filter(Boolean).join(" · ");
}

/**
 * Lists the scene's players in the Follow and Beside menus, which choose the players of the two first-person panels,
 * and selects the two `chosen` ids. An undefined id selects "Nobody".
 * @param {Scene} scene
 * @param {(number | undefined)[]} chosen
 */
function updateViewerMenus(scene, chosen) {
  const ids = new Set([...scene.players, ...scene.dead].map(({ id }) => id));
  const offered = [...ids, ...chosen.filter((id) => id !== undefined).filter((id) => !ids.has(id))].sort(
    (a, b) => a - b,
  );
  const options = [["Nobody", ""], ...offered.map((id) => [scene.name(id), String(id)])];
  ["#follow", "#follow-beside"].forEach((selector, panel) => {
    const select = findElement(selector, HTMLSelectElement);
    if (select.dataset.offered !== String(options))
      select.replaceChildren(...options.map(([name, id]) => new Option(name, id)));
    select.dataset.offered = String(options);
    select.value = String(chosen[panel] ?? "");
  });
}
