// Compares the local player's hitscan and melee attacks, as traced on screen, with the server's verdicts on them. A
// verdict is the result of hit registration for one pellet. The comparison feeds the browser demo's side panel: a tally
// of how often the two agreed, and a `Judgement` from which the latest shot is drawn. shooter-game.js reports each shot
// and each verdict to a `ShotTracker`.

/** @import { ArenaClient } from "../client/index.js" */
/** @import { Body, Scene, Shot, Verdict } from "../client/types.js" */
/** @import { Vector } from "../common/vector.js" */
import { TICK_RATE } from "../common/dom.js";
import { add, dot, magnitude, sub, normalise } from "../common/vector.js";

/**
 * The verdict on one pellet, and three poses of the enemy that the pellet hit or nearly hit.
 * @typedef {object} Judgement
 * @property {Verdict} verdict
 * @property {Vector} origin
 * @property {Vector} direction
 * @property {boolean} wasHitOnScreen Whether the pellet hit the enemy on the player's screen.
 * @property {Body} seen The enemy as drawn when the player fired.
 * @property {Body} [judged] The enemy at the moment that the server judged. The pose is missing if the server was not
 *   sending the enemy to this player at that moment.
 * @property {Body} [present] The enemy at the moment that the shot reached the server.
 */

/**
 * Counts of pellets.
 * @typedef {object} Tally
 * @property {number} pellets The pellets that the server judged, apart from the void pellets.
 * @property {number} agreed The pellets for which the screen and the server had the same victim, or both had none.
 * @property {number} hitsSeen The pellets that hit an enemy on screen.
 * @property {number} hitsGiven The pellets that hit a player on the server.
 * @property {number} voids The pellets that a game rule made void, such as those of a dead shooter. No other count
 *   includes them.
 */

/** The most shots, and the most incomplete judgements, that are remembered. */
const MAX_PENDING = 128;
/** How long a judgement waits for the snapshot of its verdict's tick, which may arrive just after the verdict. */
const SNAPSHOT_WAIT_FRAMES = 12;
/** A miss is shown only if it passed within this angle of an enemy. */
const NEAR_MISS_RADIANS = 0.15;

/** @returns {Tally} */
export const newTally = () => ({ pellets: 0, agreed: 0, hitsSeen: 0, hitsGiven: 0, voids: 0 });

/** Remembers recent shots, and matches each of the server's verdicts to its shot. */
export class ShotTracker {
  #client;
  #tally;
  /**
   * Recent shots by id, oldest first, each with the tick and the enemies that were on screen.
   * @type {Map<number, {shot: Shot, tick: number, enemies: Body[]}>}
   */
  #recentShots = new Map();
  /**
   * Judgements that still lack their `judged` and `present` poses, oldest first.
   * @type {{judgement: Judgement, tick: number, framesWaited: number}[]}
   */
  #incomplete = [];

  /**
   * @param {ArenaClient} client
   * @param {Tally} tally The counts that this tracker adds to.
   */
  constructor(client, tally) {
    this.#client = client;
    this.#tally = tally;
  }

  /**
   * Remembers a shot that the local player has just fired.
   * @param {Shot} shot
   * @param {Scene} scene The scene that was on screen.
   * @param {(body: Body) => boolean} canBeHurt Returns whether a player counts as an enemy.
   */
  recordShot(shot, scene, canBeHurt) {
    this.#recentShots.set(shot.id, { shot, tick: scene.tick, enemies: scene.players.filter(canBeHurt) });
    if (this.#recentShots.size > MAX_PENDING) this.#recentShots.delete(this.#recentShots.keys().next().value ?? 0);
  }

  /**
   * Adds a pellet's verdict to the tally, and queues a judgement if the pellet hit or nearly hit an enemy. Verdicts on
   * the `further` victims of a blast or a melee swing, and on shots that are not remembered, are ignored.
   * @param {Verdict} verdict
   */
  recordVerdict(verdict) {
    const recorded = this.#recentShots.get(verdict.shot);
    if (!recorded || verdict.further) return;
    const { shot, enemies, tick } = recorded;
    const hit = shot.hits.find(({ pellet }) => pellet === verdict.pellet);
    const screenVictim = enemies.find(({ id }) => hit?.target === "player" && hit.id === id);
    const serverVictimId = verdict.outcome === "hit" ? verdict.player : null;
    if (verdict.outcome === "void") this.#tally.voids++;
    else {
      this.#tally.pellets++;
      this.#tally.hitsSeen += Number(screenVictim !== undefined);
      this.#tally.hitsGiven += Number(serverVictimId !== null);
      this.#tally.agreed += Number((screenVictim?.id ?? null) === serverVictimId);
    }
    const { origin } = shot;
    const direction = shot.directions[verdict.pellet];
    const seen =
      screenVictim ?? enemies.find(({ id }) => id === serverVictimId) ?? nearestMiss(enemies, origin, direction);
    if (!seen || this.#incomplete.length >= MAX_PENDING) return;
    const judgement = { verdict, origin, direction, wasHitOnScreen: !!screenVictim, seen };
    this.#incomplete.push({ judgement, tick, framesWaited: 0 });
  }

  /**
   * Completes each queued judgement whose snapshots have arrived, or whose wait is over. Returns the newest judgement
   * that was completed, or `null`. Call this method once in each frame.
   */
  pollJudgement() {
    /** @type {?Judgement} */
    let newest = null;
    while (this.#incomplete.length) {
      const { judgement, tick } = this.#incomplete[0];
      const { seen, verdict } = judgement;
      const arrivalTick = (verdict.judgedAt ?? tick) + (verdict.rewindMs * TICK_RATE) / 1000;
      const arrivalScene = this.#client.sceneAt(arrivalTick);
      if (!arrivalScene && this.#incomplete[0].framesWaited++ < SNAPSHOT_WAIT_FRAMES) break;
      // `life` changes at each respawn, so an enemy who has respawned is not found.
      /** @param {?Scene} scene */
      const findEnemy = (scene) => scene?.players.find(({ id, life }) => id === seen.id && life === seen.life);
      // `judgedAt` is null when the server judged the very moment that was on screen.
      const judged = verdict.judgedAt === null ? seen : findEnemy(this.#client.sceneAt(verdict.judgedAt));
      newest = { ...judgement, judged, present: findEnemy(arrivalScene) };
      this.#incomplete.shift();
    }
    return newest;
  }
}

/**
 * Returns the body that a ray missed by the smallest angle, or `undefined` if no body is within `NEAR_MISS_RADIANS`.
 * Each body is treated as a ball with a radius of 1 m, centred 1 m above the feet.
 * @param {Body[]} bodies
 * @param {Vector} origin
 * @param {Vector} direction
 */
function nearestMiss(bodies, origin, direction) {
  /** @param {Body} body */
  const missAngle = (body) => {
    const toBody = sub(add(body.position, [0, 1, 0]), origin);
    return Math.acos(Math.min(1, dot(normalise(toBody), direction))) - 1 / magnitude(toBody);
  };
  return bodies.filter((body) => missAngle(body) < NEAR_MISS_RADIANS).sort((a, b) => missAngle(a) - missAngle(b))[0];
}
