// What the server says of the recording, and a small cache of the seconds around the playhead.

import { TICK_RATE } from "./dom.js";

/**
 * @typedef {{capsule: {a: number[], b: number[], radius: number}} | {cuboid: {min: number[], max: number[]}}} Shape
 * @typedef {{id: number, position: number[], yaw: number, stance: number, life: number, team: ?number}} Body
 * @typedef {Omit<Body, "position"> & {mm: number[], mark: number}} Pose
 * @typedef {{tick: number, kind: string, origin: number[], direction: number[], length: ?number}} Tracer
 * @typedef {{id: number, since: number, name: string, account: string}} Member
 * @typedef {{frame: number, player: number}} Desync
 * @typedef {{tick: number, bodies?: Pose[], frame?: number, inputs?: unknown[], replaced?: boolean[],
 *   desyncs?: Desync[], state?: unknown}} Moment
 * @typedef {{roster: Member[], tracers: Tracer[], moments: Moment[]}} Stretch
 * @typedef {Tracer & {link: string, sentence: string, void_reason: ?string, shooter: number, name: string,
 *   account: string, weapon: number, rtt_ms: number, rewind_ms: number, claimed_ms: number, clamp: ?string,
 *   view: {from: number, to: number, fraction: number}, view_tick: number, muzzle: ?number[], distance: ?number,
 *   miss_by: ?number, damage: number, behind_cover: boolean,
 *   subject: ?(Body & {name: string, part: number, part_name: string})}} Shot
 * @typedef {{tick: number, kind: string, account: string}} Mark
 * @typedef {{total: number, offset: number, page_rows: number, rows: (Shot | Mark)[],
 *   bins: Record<string, number[]>}} Events
 * @typedef {{account: string, name: string, spectator: boolean, shots: number, hits: number, clamped: number,
 *   hits_behind_cover: number, mean_rewind_ms: number, marks: Record<string, number>}} Player
 * @typedef {{count: number, first: {tick: number, account: ?string, text: string}[]}} Remarks
 * @typedef {{match_id: string, room: string, started: string, first_tick: number, last_tick: number, agreed: number,
 *   differences: Remarks, unchecked: Remarks, not_reviewed: ?string, players: Player[],
 *   gaps: {first: {first: number, last: number}[]}}} Report
 * @typedef {{view?: string, stances?: Shape[][], weapons?: string[], first_prop?: number}} Scenery
 * @typedef {{report: Report, flaws: string[], kinds: string[], scenery: Scenery}} Overview
 */

const CACHED_SECONDS = 16;

/** @param {string} path */
async function get(path) {
  const response = await fetch(`api/${path}`).catch(() => {
    throw new Error("tickback inspect does not answer; is it still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @returns {Promise<Overview>} */
export const getOverview = async () => (await get("overview")).json();

/** Nine numbers for each triangle. */
export const getLevel = async () => new Float32Array(await (await get("level")).arrayBuffer());

/** @type {(query: URLSearchParams) => Promise<Events>} */
export const getEvents = async (query) => (await get(`events?${query}`)).json();

/** @type {(link: string) => Promise<Shot>} */
export const getShot = async (link) => (await get(`shot/${encodeURIComponent(link)}`)).json();

/** @type {Map<number, Promise<Stretch[]>>} */
const seconds = new Map();

/** @param {number} second */
function getSecond(second) {
  const stretches = seconds.get(second) ?? get(`second/${second}`).then((response) => response.json());
  seconds.delete(second);
  seconds.set(second, stretches);
  stretches.catch(() => seconds.delete(second));
  if (seconds.size > CACHED_SECONDS) seconds.delete([...seconds.keys()][0]);
  return stretches;
}

/** The recording from two seconds before a tick to two after it, which is more than any shot rewinds. */
export class Excerpt {
  /**
   * @param {Report} report
   * @param {number} tick
   */
  static async around(report, tick) {
    const second = Math.floor((tick - report.first_tick) / TICK_RATE);
    const wanted = [-2, -1, 0, 1, 2].map((offset) => second + offset).filter((other) => other >= 0);
    return new Excerpt(report, (await Promise.all(wanted.map(getSecond))).flat());
  }

  /**
   * @param {Report} report
   * @param {Stretch[]} stretches
   */
  constructor(report, stretches) {
    this.gaps = report.gaps.first;
    this.roster = stretches.flatMap((stretch) => stretch.roster).sort((a, b) => a.since - b.since);
    this.tracers = stretches.flatMap((stretch) => stretch.tracers);
    this.moments = stretches.flatMap((stretch) => stretch.moments).sort((a, b) => a.tick - b.tick);
  }

  /** @param {number} tick The world stands still between moments, and is unknown in a gap. */
  at(tick) {
    if (this.gaps.some((gap) => gap.first <= tick && tick < gap.last + 1)) return undefined;
    return this.moments.findLast((moment) => moment.tick <= tick);
  }

  /**
   * @param {number} id
   * @param {number} tick
   */
  name(id, tick) {
    return this.roster.findLast((member) => member.id === id && member.since <= tick)?.name ?? `player ${id}`;
  }
}
