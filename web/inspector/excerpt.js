// Loads the few seconds of a recording that the inspector needs to draw one frame. The seconds come from the server on
// demand, and the most recently used are cached. The inspector is the web page that plays a recorded match back, and a
// segment is a piece of the recording about a second long.

/** @import { Report, Segment } from "./api.js" */
import { TICK_RATE } from "../common/dom.js";
import { getSecond } from "./api.js";

const CACHED_SECONDS = 16;
/** The ticks to load around a given tick. They reach further back than any shot can rewind, and one second ahead. */
const TICK_OFFSETS = [-66, -33, 0, TICK_RATE];

/**
 * The requests for each second of the match, least recently used first.
 * @type {Map<number, Promise<Segment[]>>}
 */
const cache = new Map();

/**
 * Returns the segments that overlap `second`, from the cache if possible. A failed request is not kept.
 * @param {number} second
 */
function loadSecond(second) {
  const segments = cache.get(second) ?? getSecond(second);
  cache.delete(second);
  cache.set(second, segments);
  segments.catch(() => cache.delete(second));
  if (cache.size > CACHED_SECONDS) cache.delete([...cache.keys()][0]);
  return segments;
}

/**
 * A few seconds of a recording: the players' names, the data for drawing each shot (its "tracer"), and the state at
 * each tick (a "moment").
 */
export class Excerpt {
  /**
   * Loads an excerpt that covers the time around each of `ticks`. `report` gives the match's first tick and the gaps in
   * its recording.
   * @param {Report} report
   * @param {number[]} ticks
   */
  static async around(report, ticks) {
    const matchTicks = ticks.flatMap((tick) => TICK_OFFSETS.map((offset) => tick + offset - report.first_tick));
    const seconds = new Set(matchTicks.map((matchTick) => Math.max(0, Math.floor(matchTick / TICK_RATE))));
    return new Excerpt(report, (await Promise.all([...seconds].map(loadSecond))).flat());
  }

  /**
   * @param {Report} report
   * @param {Segment[]} segments
   */
  constructor(report, segments) {
    /** The ranges of ticks that the recording lacks. The report's list, `first`, has only the earliest gaps. */
    this.gaps = report.gaps.first;
    this.roster = segments.flatMap((segment) => segment.roster).sort((a, b) => a.since - b.since);
    this.tracers = [
      ...new Map(segments.flatMap((segment) => segment.tracers).map((tracer) => [tracer.link, tracer])).values(),
    ];
    this.moments = segments.flatMap((segment) => segment.moments).sort((a, b) => a.tick - b.tick);
  }

  /**
   * Returns the latest moment at or before `tick`, or failing that a moment at most one tick later. Returns undefined
   * if `tick` is in a gap of the recording.
   * @param {number} tick
   */
  at(tick) {
    if (this.gaps.some((gap) => gap.first <= tick && tick < gap.last + 1)) return undefined;
    return (
      this.moments.findLast((moment) => moment.tick <= tick) ?? this.moments.find((moment) => moment.tick <= tick + 1)
    );
  }

  /**
   * Returns the name of the player who had the id `id` at `tick`, since ids are reused. An unknown id gives a name such
   * as "player 3".
   * @param {number} id
   * @param {number} tick
   */
  name(id, tick) {
    return this.roster.findLast((member) => member.id === id && member.since <= tick)?.name ?? `player ${id}`;
  }
}
