// Shows a match of bodies in a level: the plan while it plays, and beside it the shooter's view of a chosen shot.

/** @import { Body, Excerpt, Scenery, Shape, Shot, Tracer } from "./api.js" */
import { bodiesIn } from "./bodies.js";
import { byId, find } from "./dom.js";
import { drawEyes, fittingView } from "./eyes.js";
import { Plan } from "./plan.js";
import { Mesh } from "./raster.js";
import { add } from "./vector.js";
import { showVerdict } from "./verdict.js";

/**
 * With a shot, `others` are as its view showed them, and `real` is its subject at the tick that judged it.
 * @typedef {{tick: number, recorded: boolean, others: Body[], tracers: Tracer[], shot?: Shot, real?: Body,
 *   shapes: (body: Body) => Shape[], name: (body: Body) => string, isProp: (body: Body) => boolean}} Scene
 */

/** Where there are ceilings, the plan is cut this far above the highest feet that matter, in metres. */
const HEADROOM = 1.7;

const cut = find("#cut", HTMLInputElement);
const fov = find("#fov", HTMLInputElement);

export class World {
  /**
   * @param {Float32Array} level
   * @param {Scenery} scenery
   * @param {() => void} redraw
   */
  constructor(level, scenery, redraw) {
    this.mesh = new Mesh(level);
    this.scenery = scenery;
    this.plan = new Plan(find("#plan", HTMLCanvasElement), this.mesh, redraw);
    /** @type {Shot | undefined | null} What the cameras were last aimed for; null before the first picture. */
    this.aimedFor = null;
    Object.assign(cut, { min: this.mesh.low[1] + 0.1, max: this.mesh.high[1] + 0.1 });
    for (const dial of [cut, fov]) dial.addEventListener("input", redraw);
    byId("plan-panel").hidden = false;
  }

  /**
   * @param {Excerpt} excerpt
   * @param {number} tick
   * @param {Shot} [shot]
   */
  draw(excerpt, tick, shot) {
    const scene = this.scene(excerpt, tick, shot);
    showVerdict(scene, this.scenery);
    byId("eyes-panel").hidden = !shot;
    if (shot !== this.aimedFor) this.aim(scene);
    byId("cut-value").textContent = `${cut.valueAsNumber.toFixed(1)} m`;
    byId("fov-value").textContent = `${fov.value}°`;
    this.plan.draw(scene, cut.valueAsNumber);
    drawEyes(find("#eyes", HTMLCanvasElement), this.mesh, scene, fov.valueAsNumber);
  }

  /**
   * @param {Excerpt} excerpt
   * @param {number} tick
   * @param {Shot} [shot]
   * @returns {Scene}
   */
  scene(excerpt, tick, shot) {
    const now = bodiesIn(excerpt, { from: Math.floor(tick), to: Math.ceil(tick), fraction: tick % 1 });
    const named = [shot?.shooter, shot?.subject?.id];
    return {
      tick,
      recorded: excerpt.at(tick) !== undefined,
      others: shot ? bodiesIn(excerpt, shot.view).filter((body) => !named.includes(body.id)) : now,
      tracers: shot ? [] : excerpt.tracers.filter((tracer) => tracer.tick <= tick && tick < tracer.tick + 15),
      shot,
      real: now.find((body) => body.id === shot?.subject?.id && body.life === shot.subject.life),
      shapes: (body) => this.scenery.stances?.[body.stance] ?? [],
      name: (body) => excerpt.name(body.id, tick),
      isProp: (body) => body.id >= (this.scenery.first_prop ?? Infinity),
    };
  }

  /** @param {Scene} scene */
  aim(scene) {
    const { shot, real } = scene;
    this.aimedFor = shot;
    let feet = scene.others.map((body) => body.position);
    if (shot) {
      const bodies = [shot.subject, real].flatMap((body) => (body ? [body.position] : []));
      feet = [add(shot.muzzle ?? shot.origin, [0, -1.5, 0]), ...bodies];
      this.plan.fit(bodies.length ? feet : [...feet, add(shot.origin, shot.direction, shot.length ?? 10)], 3);
      fov.valueAsNumber = fittingView(scene, shot);
    } else {
      this.plan.fit([this.mesh.low, this.mesh.high], 1);
    }
    const roofed = feet.slice(0, 8).some((point) => this.mesh.covers(add(point, [0, 1, 0])));
    cut.valueAsNumber = roofed ? Math.max(...feet.map((point) => point[1])) + HEADROOM : Number(cut.max);
  }
}
