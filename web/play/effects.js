// The shooter's short-lived visual effects: tracers, sparks, bullet holes and explosions. The client library reports
// each effect once, in the frame where it starts. `Stage`, which draws the 3D view, passes the effect here, and
// `Effects` animates it until it expires.

/** @import { Effect, Rules } from "../client/types.js" */
/** @import { Layers } from "../common/solids.js" */
/** @import { Vector } from "../common/vector.js" */
import { add, magnitude, sub, normalise } from "../common/vector.js";

/** @typedef {(layers: Layers, progress: number) => void} DrawEffect Draws an effect. `progress` runs from 0 to 1. */

const MAX_EFFECTS = 300;
const SPARK_COLOUR = [1, 0.86, 0.5];

/** The effects that are still playing. Beyond `MAX_EFFECTS`, a new effect replaces the oldest. */
export class Effects {
  /** @type {{ageSeconds: number, durationSeconds: number, draw: DrawEffect}[]} */
  #active = [];

  /**
   * Starts an effect, which calls `draw` in each frame until the duration has passed.
   * @param {number} durationSeconds
   * @param {DrawEffect} draw
   */
  show(durationSeconds, draw) {
    this.#active.push({ ageSeconds: 0, durationSeconds, draw });
    if (this.#active.length > MAX_EFFECTS) this.#active.shift();
  }

  /**
   * Starts the visuals for a tracer, an impact or a blast. The other types of effect, a weapon firing and a projectile
   * bouncing, have no visuals here. `rules` gives each weapon's blast radius.
   * @param {Effect} effect
   * @param {Rules} rules
   * @param {?Vector} muzzle The point at which a tracer starts. If `null`, a tracer starts below its shooter's eye.
   */
  add(effect, rules, muzzle) {
    if (effect.type === "tracer") this.#addTracer(muzzle ?? add(effect.from, [0, -0.35, 0]), effect.to);
    if (effect.type === "impact") this.#addImpact(effect.point, effect.normal, effect.target);
    if (effect.type === "blast") this.#addBlast(effect.point, rules.weapons[effect.weapon]?.splash?.radius ?? 1);
  }

  /**
   * Adds every active effect to `layers` (the frame's draw lists), ages the effects, and drops the expired ones.
   * @param {Layers} layers
   * @param {number} deltaSeconds The time since the last frame.
   */
  draw(layers, deltaSeconds) {
    for (const effect of this.#active) {
      effect.draw(layers, effect.ageSeconds / effect.durationSeconds);
      effect.ageSeconds += deltaSeconds;
    }
    this.#active = this.#active.filter((effect) => effect.ageSeconds < effect.durationSeconds);
  }

  /**
   * Starts a streak that fades along a bullet's path.
   * @param {Vector} from
   * @param {Vector} to
   */
  #addTracer(from, to) {
    const line = sub(to, from);
    this.show(0.14, ({ blended }, progress) => {
      const material = { colour: SPARK_COLOUR, glow: 1, alpha: 0.9 * (1 - progress) };
      blended.capsule(
        add(from, line, progress * 0.5),
        to,
        0.006 + progress * 0.01,
        material,
        Math.min(0.04, 0.012 + magnitude(line) * 0.001),
      );
    });
  }

  /**
   * Starts a burst of sparks, and leaves a bullet hole if the `target` is the level.
   * @param {Vector} point
   * @param {Vector} normal
   * @param {string} target The kind of thing that was hit, such as "level" or "player".
   */
  #addImpact(point, normal, target) {
    const sparkDirections = Array.from({ length: 5 }, () => normalise(add(normal, randomOffset(), 0.9)));
    this.show(0.25, ({ blended }, progress) => {
      const material = { colour: target === "player" ? [1, 1, 1] : SPARK_COLOUR, glow: 1, alpha: 1 - progress };
      for (const direction of sparkDirections)
        blended.beam(
          add(point, direction, progress * 0.5),
          add(point, direction, progress * 0.5 + 0.12),
          [0.02, 0.02],
          material,
        );
    });
    if (target !== "level") return;
    this.show(4, ({ blended }, progress) => {
      const material = { colour: [0.08, 0.08, 0.1], glow: 1, alpha: 0.7 * (1 - progress ** 4) };
      blended.beam(point, add(point, normal, 0.01), [0.07, 0.07], material);
    });
  }

  /**
   * Starts a fireball, and a shock wave that grows to the splash damage's `radius`.
   * @param {Vector} centre
   * @param {number} radius
   */
  #addBlast(centre, radius) {
    const puffs = Array.from({ length: 5 }, randomOffset);
    this.show(0.5, ({ blended }, progress) => {
      const currentRadius = radius * (1 - (1 - progress) ** 3);
      const fire = { colour: [1, 0.85 - 0.6 * progress, 0.45 - 0.4 * progress], glow: 1, rim: 1, alpha: 1 - progress };
      for (const puff of puffs) blended.ball(add(centre, puff, currentRadius * 0.3), 0.3 + currentRadius * 0.4, fire);
      blended.ball(centre, currentRadius, { colour: SPARK_COLOUR, glow: 1, rim: -1, alpha: 0.5 * (1 - progress) });
    });
  }
}

/** Returns a random vector, each of whose components is between -1 and 1. */
const randomOffset = () => [0, 1, 2].map(() => Math.random() * 2 - 1);
