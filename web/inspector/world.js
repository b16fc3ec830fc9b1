// Shows a match of bodies in a level: the plan, and beside it the views of up to two players.

/** @import { Body, Overview, Scenery, Shot } from "./api.js" */
/** @import { Excerpt } from "./excerpt.js" */
/** @import { Vector } from "../common/vector.js" */
import { TICK_RATE, byId, find } from "../common/dom.js";
import { Mesh } from "../common/meshes.js";
import { add } from "../common/vector.js";
import { Eyes, WIDE, fittingView } from "./eyes.js";
import { Plan } from "./plan.js";
import { covers } from "./raster.js";
import { Scene, endOf } from "./scene.js";
import { showVerdict } from "./verdict.js";

/** @typedef {{tick: number, shot?: Shot, follow?: number, beside?: number}} Place */

/** Where there are ceilings, the plan is cut this far above the highest feet that matter, in metres. */
const HEADROOM = 1.9;
/** How far the plan reaches around a player that it follows. */
const AROUND = 12;

const cut = find("#cut", HTMLInputElement);
const fov = find("#fov", HTMLInputElement);

/** @param {Shot} shot The other player whom it concerns. */
export const targetOf = ({ subject, shooter }) =>
  subject?.is_entity || subject?.id === shooter ? undefined : subject?.id;

export class World {
  #level;
  #scenery;
  #hasFlags;
  #plan;
  #eyes;
  /** @type {?Place} */
  #last = null;
  /** The height of the followed player's feet, when the plan was last cut for them. */
  #cutFor = NaN;

  /**
   * @param {Float32Array} level
   * @param {Overview} overview
   * @param {() => void} redraw
   */
  constructor(level, { scenery, report }, redraw) {
    this.#scenery = /** @type {Scenery} */ (scenery);
    this.#hasFlags = report.mode === "ctf";
    this.#level = new Mesh(level);
    const meshes = { level: this.#level, movers: this.#scenery.rules.movers.map((it) => new Mesh(it.triangles)) };
    this.#plan = new Plan(find("#plan", HTMLCanvasElement), meshes, redraw);
    this.#eyes = new Eyes(meshes);
    Object.assign(cut, { min: this.#level.min[1] + 0.1, max: this.#level.max[1] + 0.2 });
    for (const dial of [cut, fov]) dial.addEventListener("input", redraw);
    byId("plan-panel").hidden = byId("viewers").hidden = false;
  }

  /**
   * @param {Excerpt} excerpt
   * @param {Place} place
   */
  draw(excerpt, place) {
    const [{ tick, shot }, source] = [place, { excerpt, scenery: this.#scenery, hasFlags: this.#hasFlags }];
    const [first, second] = shot ? [shot.shooter, targetOf(shot)] : [place.follow, place.beside];
    const scene = shot ? Scene.ofShot(source, shot) : Scene.ofServer(source, tick);
    const followed = shot ? undefined : scene.find(first ?? -1);
    showVerdict(scene);
    offerViewers(Scene.ofServer(source, tick), [first, second]);
    [byId("eyes-panel").hidden, byId("beside-panel").hidden] = [first === undefined, second === undefined];
    this.#aim(scene, place, followed);
    byId("cut-value").textContent = `${cut.valueAsNumber.toFixed(1)} m`;
    byId("fov-value").textContent = `${fov.value}°`;
    this.#plan.draw(scene, { cut: cut.valueAsNumber, followed });
    if (first !== undefined) {
      const seen = shot ? scene : Scene.ofPlayer(source, tick, first);
      this.#drawEyes("eyes", seen, first, { degrees: fov.valueAsNumber, other: second });
    }
    if (second !== undefined) {
      this.#drawEyes("beside", Scene.ofPlayer(source, tick, second), second, { degrees: WIDE, other: first });
    }
  }

  /**
   * @param {string} id
   * @param {Scene} scene
   * @param {number} player
   * @param {{degrees: number, other?: number}} options
   */
  #drawEyes(id, scene, player, options) {
    const [canvas, { shot }] = [find(`#${id}`, HTMLCanvasElement), scene];
    const name = shot?.name ?? scene.name(player);
    byId(`${id}-title`).textContent = shot?.muzzle ? `From ${name}'s muzzle` : `What ${name} saw`;
    byId(`${id}-note`).textContent = shot ? "" : noteOn(scene);
    // A drag of the plan must not wait for pictures that it does not change.
    const key = JSON.stringify([shot?.link, scene.tick, player, options, canvas.clientWidth, canvas.clientHeight]);
    if (canvas.dataset.drawn !== key) this.#eyes.draw(canvas, scene, options);
    canvas.dataset.drawn = key;
  }

  /**
   * @param {Scene} scene
   * @param {Place} place
   * @param {Body} [followed]
   */
  #aim(scene, place, followed) {
    const [{ shot }, last] = [place, this.#last];
    this.#last = place;
    if (shot && shot.link !== last?.shot?.link) {
      const feet = [shot.subject, scene.real].flatMap((body) => (body ? [body.position] : []));
      const way = [
        ...(shot.tracer.paths ?? []).flat(),
        ...(feet.length ? [] : [endOf(shot, Math.min(scene.reach(shot, shot.weapon), 30))]),
      ];
      feet.push(scene.viewer?.position ?? add(shot.eye, [0, -1.5, 0]));
      this.#plan.fit(
        [...feet, ...way.filter((_, index) => index < 2000)],
        Math.max(shot.subject ? 3 : AROUND, ...scene.blasts().map((it) => it.radius)),
      );
      this.#cutOver(feet);
      fov.valueAsNumber = fittingView(scene, shot);
    }
    if (shot) return;
    if (!last || last.shot) fov.valueAsNumber = WIDE;
    if (place.follow === undefined && (!last || last.shot || last.follow !== undefined)) {
      this.#plan.fit([this.#level.min, this.#level.max], 1);
      this.#cutOver(scene.players.map((body) => body.position));
    }
    if (!followed) return void (last || this.#plan.fit([this.#level.min, this.#level.max], 1));
    const isNew = place.follow !== (last?.shot?.shooter ?? last?.follow);
    if (isNew) this.#plan.fit([followed.position], AROUND);
    if (place.tick !== last?.tick) this.#plan.keepInSight(followed.position);
    if (isNew || last?.shot || Math.abs(followed.position[1] - this.#cutFor) > (followed.grounded ? 0.4 : 1.4)) {
      cut.valueAsNumber = (this.#cutFor = followed.position[1]) + HEADROOM;
    }
  }

  /** @param {Vector[]} feet */
  #cutOver(feet) {
    const isRoofed = feet.slice(0, 8).some((point) => covers(this.#level, add(point, [0, 1, 0])));
    cut.valueAsNumber = isRoofed ? Math.max(...feet.map((point) => point[1])) + HEADROOM : Number(cut.max);
  }
}

/** @param {Scene} scene */
function noteOn(scene) {
  const { viewer, isDead } = scene;
  if (!viewer) return "Not in the match at this tick";
  const lag =
    viewer.lag === undefined
      ? "Its lag was not recorded, so others are in the present"
      : `Others ${Math.round((viewer.lag * 1000) / TICK_RATE)} ms behind`;
  return [isDead ? "Dead" : scene.describe(viewer), lag].filter(Boolean).join(" · ");
}

/**
 * @param {Scene} scene
 * @param {(number | undefined)[]} chosen
 */
function offerViewers(scene, chosen) {
  const ids = new Set([...scene.players, ...scene.dead].map(({ id }) => id));
  const offered = [...ids, ...chosen.filter((id) => id !== undefined).filter((id) => !ids.has(id))].sort(
    (a, b) => a - b,
  );
  const options = [["Nobody", ""], ...offered.map((id) => [scene.name(id), String(id)])];
  ["#follow", "#follow-beside"].forEach((selector, place) => {
    const select = find(selector, HTMLSelectElement);
    if (select.dataset.offered !== String(options))
      select.replaceChildren(...options.map(([name, id]) => new Option(name, id)));
    select.dataset.offered = String(options);
    select.value = String(chosen[place] ?? "");
  });
}
