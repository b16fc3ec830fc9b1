// The few seconds of the recording that one picture needs, and a small cache of them.

/** @import { Report, Stretch } from "./api.js" */
import { TICK_RATE } from "../common/dom.js";
import { getSecond } from "./api.js";

const CACHED_SECONDS = 16;

/** @type {Map<number, Promise<Stretch[]>>} */
const seconds = new Map();

/** @param {number} second */
function cached(second) {
  const stretches = seconds.get(second) ?? getSecond(second);
  seconds.delete(second);
  seconds.set(second, stretches);
  stretches.catch(() => seconds.delete(second));
  if (seconds.size > CACHED_SECONDS) seconds.delete([...seconds.keys()][0]);
  return stretches;
}

export class Excerpt {
  /**
   * From more than any shot rewinds before each tick, to a second after it.
   * @param {Report} report
   * @param {number[]} ticks
   */
  static async around(report, ticks) {
    const near = ticks.flatMap((tick) => [-66, -33, 0, TICK_RATE].map((offset) => tick + offset - report.first_tick));
    const wanted = new Set(near.map((after) => Math.max(0, Math.floor(after / TICK_RATE))));
    return new Excerpt(report, (await Promise.all([...wanted].map(cached))).flat());
  }

  /**
   * @param {Report} report
   * @param {Stretch[]} stretches
   */
  constructor(report, stretches) {
    this.gaps = report.gaps.first;
    this.roster = stretches.flatMap((stretch) => stretch.roster).sort((a, b) => a.since - b.since);
    this.tracers = [...new Map(stretches.flatMap((stretch) => stretch.tracers).map((it) => [it.link, it])).values()];
    this.moments = stretches.flatMap((stretch) => stretch.moments).sort((a, b) => a.tick - b.tick);
  }

  /** @param {number} tick The world stands still between moments, and is unknown in a gap. */
  at(tick) {
    if (this.gaps.some((gap) => gap.first <= tick && tick < gap.last + 1)) return undefined;
    return this.moments.findLast((moment) => moment.tick <= tick) ?? this.moments.find((it) => it.tick <= tick + 1);
  }

  /**
   * @param {number} id
   * @param {number} tick
   */
  name(id, tick) {
    return this.roster.findLast((member) => member.id === id && member.since <= tick)?.name ?? `player ${id}`;
  }
}
