// Tracers, sparks and blasts, each for as long as it lasts.

/** @import { Effect, Rules } from "../client/types.js" */
/** @import { Layers } from "../common/solids.js" */
/** @import { Vector } from "../common/vector.js" */
import { add, size, sub, unit } from "../common/vector.js";

/** @typedef {(layers: Layers, share: number) => void} Drawing With how much of its time has gone. */

const MOST = 300;
const HOT = [1, 0.86, 0.5];

export class Effects {
  /** @type {{age: number, seconds: number, draw: Drawing}[]} */
  #living = [];

  /**
   * @param {number} seconds
   * @param {Drawing} draw
   */
  show(seconds, draw) {
    if (this.#living.push({ age: 0, seconds, draw }) > MOST) this.#living.shift();
  }

  /**
   * @param {Effect} effect
   * @param {Rules} rules
   * @param {?Vector} muzzle Where a tracer is to start, in place of its shooter's eye.
   */
  add(effect, rules, muzzle) {
    if (effect.type === "tracer") this.#tracer(muzzle ?? add(effect.from, [0, -0.35, 0]), effect.to);
    if (effect.type === "impact") this.#impact(effect.point, effect.normal, effect.target);
    if (effect.type === "blast") this.#blast(effect.point, rules.weapons[effect.weapon]?.splash?.radius ?? 1);
  }

  /**
   * @param {Layers} layers
   * @param {number} seconds Since the last frame.
   */
  draw(layers, seconds) {
    for (const effect of this.#living) {
      effect.draw(layers, effect.age / effect.seconds);
      effect.age += seconds;
    }
    this.#living = this.#living.filter((effect) => effect.age < effect.seconds);
  }

  /**
   * @param {Vector} from
   * @param {Vector} to
   */
  #tracer(from, to) {
    const line = sub(to, from);
    this.show(0.14, ({ blended }, share) => {
      const look = { colour: HOT, glow: 1, alpha: 0.9 * (1 - share) };
      blended.capsule(
        add(from, line, share * 0.5),
        to,
        0.006 + share * 0.01,
        look,
        Math.min(0.04, 0.012 + size(line) * 0.001),
      );
    });
  }

  /**
   * @param {Vector} point
   * @param {Vector} normal
   * @param {string} target
   */
  #impact(point, normal, target) {
    const ways = Array.from({ length: 5 }, () => unit(add(normal, scatter(), 0.9)));
    this.show(0.25, ({ blended }, share) => {
      const look = { colour: target === "player" ? [1, 1, 1] : HOT, glow: 1, alpha: 1 - share };
      for (const way of ways)
        blended.beam(add(point, way, share * 0.5), add(point, way, share * 0.5 + 0.12), [0.02, 0.02], look);
    });
    if (target !== "level") return;
    this.show(4, ({ blended }, share) => {
      const look = { colour: [0.08, 0.08, 0.1], glow: 1, alpha: 0.7 * (1 - share ** 4) };
      blended.beam(point, add(point, normal, 0.01), [0.07, 0.07], look);
    });
  }

  /**
   * @param {Vector} centre
   * @param {number} radius
   */
  #blast(centre, radius) {
    const puffs = Array.from({ length: 5 }, scatter);
    this.show(0.5, ({ blended }, share) => {
      const grown = radius * (1 - (1 - share) ** 3);
      const fire = { colour: [1, 0.85 - 0.6 * share, 0.45 - 0.4 * share], glow: 1, rim: 1, alpha: 1 - share };
      for (const puff of puffs) blended.ball(add(centre, puff, grown * 0.3), 0.3 + grown * 0.4, fire);
      blended.ball(centre, grown, { colour: HOT, glow: 1, rim: -1, alpha: 0.5 * (1 - share) });
    });
  }
}

const scatter = () => [0, 1, 2].map(() => Math.random() * 2 - 1);
