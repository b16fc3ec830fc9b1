// Sets each ray and swing as the screen had it beside the server's verdict on it.

/** @import { ArenaClient } from "../client/index.js" */
/** @import { Body, Scene, Shot, Verdict } from "../client/types.js" */
/** @import { Vector } from "../common/vector.js" */
import { TICK_RATE } from "../common/dom.js";
import { add, dot, size, sub, unit } from "../common/vector.js";

/**
 * One pellet, and the enemy that it is about.
 * @typedef {object} Judgement
 * @property {Verdict} verdict
 * @property {Vector} origin
 * @property {Vector} direction
 * @property {boolean} seemedAHit
 * @property {Body} seen
 * @property {Body} [judged] Missing if the server no longer showed the enemy to this player by then.
 * @property {Body} [present] Where the enemy was when the shot reached the server.
 */

const MOST_WAITING = 128;
/** The snapshot of a verdict's own tick may come a little after it. */
const PATIENCE_FRAMES = 12;
/** A miss is shown if it was this near to an enemy, in radians. */
const NEAR_MISS = 0.15;

/** Counts of pellets. A void is in none of the others. */
export const newTally = () => ({ pellets: 0, agreed: 0, seen: 0, given: 0, voids: 0 });

export class Shots {
  #client;
  #tally;
  /** @type {Map<number, {shot: Shot, tick: number, enemies: Body[]}>} */
  #waiting = new Map();
  /** @type {{judgement: Judgement, tick: number, frames: number}[]} */
  #toPlace = [];

  /**
   * @param {ArenaClient} client
   * @param {ReturnType<typeof newTally>} tally
   */
  constructor(client, tally) {
    this.#client = client;
    this.#tally = tally;
  }

  /**
   * @param {Shot} shot
   * @param {Scene} scene The one that it was fired into.
   * @param {(body: Body) => boolean} canBeHurt
   */
  fired(shot, scene, canBeHurt) {
    this.#waiting.set(shot.id, { shot, tick: scene.tick, enemies: scene.players.filter(canBeHurt) });
    if (this.#waiting.size > MOST_WAITING) this.#waiting.delete(this.#waiting.keys().next().value ?? 0);
  }

  /** @param {Verdict} verdict */
  judged(verdict) {
    const waiting = this.#waiting.get(verdict.shot);
    if (!waiting || verdict.further) return;
    const { shot, enemies, tick } = waiting;
    const hit = shot.hits.find(({ pellet }) => pellet === verdict.pellet);
    const struck = enemies.find(({ id }) => hit?.target === "player" && hit.id === id);
    const given = verdict.outcome === "hit" ? verdict.player : null;
    if (verdict.outcome === "void") this.#tally.voids++;
    else {
      this.#tally.pellets++;
      this.#tally.seen += Number(struck !== undefined);
      this.#tally.given += Number(given !== null);
      this.#tally.agreed += Number((struck?.id ?? null) === given);
    }
    const [origin, direction] = [shot.origin, shot.directions[verdict.pellet]];
    const seen = struck ?? enemies.find(({ id }) => id === given) ?? nearest(enemies, origin, direction);
    if (!seen || this.#toPlace.length >= MOST_WAITING) return;
    this.#toPlace.push({ judgement: { verdict, origin, direction, seemedAHit: !!struck, seen }, tick, frames: 0 });
  }

  /** Call it in each frame. It gives the newest judgement that has become whole, if one has. */
  next() {
    /** @type {?Judgement} */
    let newest = null;
    while (this.#toPlace.length) {
      const { judgement, tick } = this.#toPlace[0];
      const { seen, verdict } = judgement;
      const now = this.#client.sceneAt((verdict.judgedAt ?? tick) + (verdict.rewindMs * TICK_RATE) / 1000);
      if (!now && this.#toPlace[0].frames++ < PATIENCE_FRAMES) break;
      /** @param {?Scene} scene */
      const find = (scene) => scene?.players.find(({ id, life }) => id === seen.id && life === seen.life);
      const judged = verdict.judgedAt === null ? seen : find(this.#client.sceneAt(verdict.judgedAt));
      newest = { ...judgement, judged, present: find(now) };
      this.#toPlace.shift();
    }
    return newest;
  }
}

/**
 * @param {Body[]} bodies
 * @param {Vector} origin
 * @param {Vector} direction
 */
function nearest(bodies, origin, direction) {
  /** @param {Body} body */
  const off = (body) => {
    const to = sub(add(body.position, [0, 1, 0]), origin);
    return Math.acos(Math.min(1, dot(unit(to), direction))) - 1 / size(to);
  };
  return bodies.filter((body) => off(body) < NEAR_MISS).sort((a, b) => off(a) - off(b))[0];
}
