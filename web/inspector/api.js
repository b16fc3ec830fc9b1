// What the server says of its recordings.

/** @import { Shape } from "../client/types.js" */
/** @import { Furnishing } from "../common/furniture.js" */

/**
 * Angles are in 65,536ths of a turn.
 * @typedef {{id: number, position: number[], yaw: number, pitch: number, stance: number, life: number, team: ?number}} Placed
 * @typedef {Omit<Placed, "position"> & {mm: number[], mark: number, grounded: boolean, weapon: number,
 *   ride?: {mover: number, share: number}, lag?: number, unsent?: number[], doing?: string[], kind?: number,
 *   number?: string, state?: number[]}} Pose
 * @typedef {Pose & Placed} Body
 * @typedef {{from: number, to: number, fraction: number}} View
 * @typedef {{kind: string, origin: number[], direction: number[], length: ?number}} Ray
 * @typedef {{centre: number[], view_tick: number, behind_cover: number[], allies: number[]}} Blast
 * @typedef {{link: string, kind: string, shooter: number, weapon: number, fired: number, start: number, rays: Ray[],
 *   paths: ?number[][][], blasts: ?Blast[]}} Tracer
 * @typedef {{id: number, since: number, name: string, account: string}} Member
 * @typedef {{frame: number, player: number}} Desync
 * @typedef {{tick: number, bodies?: Pose[], dead?: Pose[], entities?: Pose[], movers?: number[][], frame?: number,
 *   inputs?: unknown[], replaced?: boolean[], desyncs?: Desync[], state?: unknown}} Moment
 * @typedef {{roster: Member[], tracers: Tracer[], moments: Moment[]}} Stretch
 * @typedef {Placed & {is_entity: boolean, name: string, account: ?string, part: number, part_name: string}} Subject
 * @typedef {Ray & {link: string, tick: number, void_reason: ?string, cause: string, pellet: number, deed: string,
 *   view: View, view_tick: number, muzzle: ?number[], distance: ?number, miss_by: ?number, short_by: ?number,
 *   passed: ?number[], mover: ?number, damage: number, push: number[], behind_cover: boolean, is_met: boolean,
 *   is_near: boolean, subject: ?Subject}} Verdict
 * @typedef {Verdict & {fired: number, outcome: string, sentence: string, pellets: number, hits: number,
 *   killed: string[], shooter: number, name: string, account: string, weapon: number, rtt_ms: number,
 *   rewind_ms: number, claimed_ms: number, clamp: ?string, start: number, eye: number[]}} Row
 * @typedef {Row & {verdicts: Verdict[], tracer: Tracer, more: ?{aim: number[], team: ?number, spread_degrees: number,
 *   unsent: number[], movers: (?number[][])[]}}} Shot
 * @typedef {{victim: number, name: string, killer: ?number, by: string, link: ?string}} Death
 * @typedef {{tick: number, kind: string, account: ?string, death?: ?Death}} Mark
 * @typedef {{total: number, offset: number, page_rows: number, rows: (Row | Mark)[],
 *   bins: Record<string, number[]>}} Events
 * @typedef {{account: string, name: string, team: ?number, spectator: boolean, rewind_spread_ms: number,
 *   marks: Record<string, number>, counts: Record<string, number>}} Player
 * @typedef {{account: string, by: Record<string, number>, at: Record<string, number>, usual_rewind_ms: ?number}} Evidence
 * @typedef {{count: number, first: {tick: number, account: ?string, text: string}[]}} Remarks
 * @typedef {{match_id: string, room: string, mode: string, started: string, first_tick: number, last_tick: number,
 *   agreed: number, differences: Remarks, unchecked: Remarks, not_reviewed: ?string, players: Player[],
 *   gaps: {first: {first: number, last: number}[]}}} Report
 * @typedef {{stances: Shape[][], pivots: (?number[])[][], first_prop: number, hides: boolean,
 *   bearers: {class: number, name: string, crouched: boolean, eye: number}[],
 *   rules: Furnishing & {movers: {name: string, triangles: number[]}[]}}} Scenery
 * @typedef {{report: Report, flaws: string[], kinds: string[], evidence: Evidence[],
 *   scenery: {view?: string} & Partial<Scenery>}} Overview
 * @typedef {{key: string, room: string, started: string, is_unfinished: boolean}} Listed
 */

export const OUTAGE = "tickback does not answer; is it still running?";

/** Every request names the match and the run of the server that the page began with. */
let names = "";

/**
 * @param {string} path
 * @param {string} query
 */
async function get(path, query = "") {
  const response = await fetch(`api/${path}?${names}&${query}`).catch(() => {
    throw new Error(OUTAGE);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @type {(match: string, run: string) => void} */
export const choose = (match, run) => void (names = String(new URLSearchParams({ match, run })));

/** @returns {Promise<{run: string, matches: Listed[]}>} */
export const getMatches = async () => (await get("matches")).json();

export const getRun = async () => (await get("run")).text();

/** @returns {Promise<Overview>} */
export const getOverview = async () => (await get("overview")).json();

/** Nine numbers for each triangle. */
export const getLevel = async () => new Float32Array(await (await get("level")).arrayBuffer());

/** @type {(query: URLSearchParams) => Promise<Events>} */
export const getEvents = async (query) => (await get("events", String(query))).json();

/** @type {(link: string) => Promise<Shot>} */
export const getShot = async (link) => (await get(`shot/${encodeURIComponent(link)}`)).json();

/** @type {(second: number) => Promise<Stretch[]>} */
export const getSecond = async (second) => (await get(`second/${second}`)).json();
