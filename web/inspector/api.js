// The inspector page's client for the HTTP API of `tickback inspect`, and the types of the API's JSON. The inspector
// plays a recorded match back, and an arena is a shooter's match. Call `selectMatch` before asking for anything about a
// match. Times are in ticks (60 a second) and lengths are in metres, unless a name gives another unit.

/** @import { Shape } from "../client/types.js" */
/** @import { WorldObjectRules } from "../common/world-objects.js" */

/**
 * A player or an entity at a position in the level. Angles are in 65,536ths of a turn. `stance` selects the body's
 * set of hitboxes, and `life` changes when the body respawns.
 * @typedef {{id: number, position: number[], yaw: number, pitch: number, stance: number, life: number,
 *   team: ?number}} PlacedBody
 */

/**
 * A body as it was recorded at one tick. `mm` is the position in millimetres, and `mark` changes when the body
 * teleports. `ride` names the mover (a lift or a door) that carries the body, and the `share` of the mover's motion,
 * from 0 to 1, that the body follows. For a player, `lag` is how many ticks behind the player's client drew the others,
 * and `unsent` lists the players that were withheld from that client. Only a player has `grounded`, `weapon` and
 * `doing` (activities in words, such as "on a ladder"). Only an entity has `kind` (an index into the rules'
 * `entityKinds`), `number` (its full id) and `state` (values that the game defines).
 * @typedef {Omit<PlacedBody, "position"> & {mm: number[], mark: number, grounded?: boolean, weapon?: number,
 *   ride?: {mover: number, share: number}, lag?: number, unsent?: number[], doing?: string[], kind?: number,
 *   number?: string, state?: number[]}} Pose
 */

/**
 * A pose that has been interpolated between two ticks.
 * @typedef {Pose & PlacedBody} Body
 */

/**
 * The moment that a client had on screen: a `fraction` of the way between the ticks `from` and `to`.
 * @typedef {{from: number, to: number, fraction: number}} View
 */

/**
 * One pellet's ray. `kind` is the outcome: "hit", "miss", "blocked" or "void" (refused by a game rule). `length` is the
 * distance at which the ray ended, or null if that is unknown.
 * @typedef {{kind: string, origin: number[], direction: number[], length: ?number}} Ray
 */

/**
 * An explosion, with the ids of the players in its radius who were spared by cover or as allies. `view_tick` is the
 * rewound time at which the explosion was judged.
 * @typedef {{centre: number[], view_tick: number, behind_cover: number[], allies: number[]}} Blast
 */

/**
 * The data for drawing a shot during playback. `link` identifies the shot, and `kind` is its outcome. `fired` is the
 * server's tick, and `start` is the time to which the shot was rewound. `paths` has each projectile's position at every
 * tick from `start`.
 * @typedef {{link: string, kind: string, shooter: number, weapon: number, fired: number, start: number, rays: Ray[],
 *   paths: ?number[][][], blasts: ?Blast[]}} Tracer
 */

/**
 * A member of the room, who has had the player id `id` from the tick `since`.
 * @typedef {{id: number, since: number, name: string, account: string}} Member
 */

/**
 * A frame of a rollback match at which a player's state hash differed.
 * @typedef {{frame: number, player: number}} Desync
 */

/**
 * The match at one tick. An arena has the living players (`bodies`), the `dead` players, the `entities`, and each
 * mover's offset from its place in the level. A rollback match has the `frame` number, each player's input, whether the
 * server `replaced` that input, any `desyncs`, and the game's `state`.
 * @typedef {{tick: number, bodies?: Pose[], dead?: Pose[], entities?: Pose[], movers?: number[][], frame?: number,
 *   inputs?: unknown[], replaced?: boolean[], desyncs?: Desync[], state?: unknown}} Moment
 */

/**
 * About a second of the recording.
 * @typedef {{roster: Member[], tracers: Tracer[], moments: Moment[]}} Segment
 */

/**
 * The body that a shot hit or came closest to, in the rewound pose that the server judged, and the hitbox concerned.
 * @typedef {PlacedBody & {is_entity: boolean, name: string, account: ?string, part: number, part_name: string}} Subject
 */

/**
 * The server's judgement of one pellet against one victim. `link` identifies the verdict in URLs, and `deed` describes
 * the verdict in words. Only a projectile has a `muzzle`, and `passed` is where it came closest to the subject.
 * `is_met` says that the shot touched a body, and `is_near` says that `miss_by` measures an error of aim. `miss_by` is
 * the distance by which the shot missed the subject, and `short_by` the distance by which the subject was out of range.
 * `view_tick` is `view` as a fractional tick, `mover` is the lift or door that stopped the shot, and `push` is the
 * knockback in metres a second. `behind_cover` says that the level hid the target by `tick`, when the server judged the
 * shot.
 * @typedef {Ray & {link: string, tick: number, void_reason: ?string, cause: string, pellet: number, deed: string,
 *   view: View, view_tick: number, muzzle: ?number[], distance: ?number, miss_by: ?number, short_by: ?number,
 *   passed: ?number[], mover: ?number, damage: number, push: number[], behind_cover: boolean, is_met: boolean,
 *   is_near: boolean, subject: ?Subject}} Verdict
 */

/**
 * A shot's row in the event list: one of the shot's verdicts, and a summary of the whole shot. `clamp` is the reason
 * why the server limited the rewind that the client claimed, and `eye` is the point that the shot was fired from.
 * `claimed_ms` is the rewind that the client asked for, and `rewind_ms` is the rewind that it got. `sentence` describes
 * the shot in words, and `killed` has its victims' names.
 * @typedef {Verdict & {fired: number, outcome: string, sentence: string, pellets: number, hits: number,
 *   killed: string[], shooter: number, name: string, account: string, weapon: number, rtt_ms: number,
 *   rewind_ms: number, claimed_ms: number, clamp: ?string, start: number, eye: number[]}} Row
 */

/**
 * A shot in full detail. `more` comes from simulating the shot again, and is null if that did not reproduce the shot.
 * `more` has the direction of aim before spread, the players that were withheld from the shooter (`unsent`), and the
 * movers' offsets for each verdict.
 * @typedef {Row & {verdicts: Verdict[], tracer: Tracer, more: ?{aim: number[], team: ?number, spread_degrees: number,
 *   unsent: number[], movers: (?number[][])[]}}} Shot
 */

/**
 * A player's death. `by` names the killer or another cause, and `link` identifies the fatal verdict.
 * @typedef {{victim: number, name: string, killer: ?number, by: string, link: ?string}} Death
 */

/**
 * A row of the event list that is not a shot: a death, or an event that the mode reports, such as a desync.
 * @typedef {{tick: number, kind: string, account: ?string, death?: ?Death}} Mark
 */

/**
 * One page of the filtered events. `bins` has, for each kind, a histogram of all the filtered events over the match.
 * @typedef {{total: number, offset: number, page_rows: number, rows: (Row | Mark)[],
 *   bins: Record<string, number[]>}} Events
 */

/**
 * One account's totals for the match. `rewind_spread_ms` is the standard deviation of its shots' rewinds. `marks`
 * counts its events that the mode reports, by kind, and `counts` has the mode's counters, such as late inputs.
 * @typedef {{account: string, name: string, team: ?number, spectator: boolean, rewind_spread_ms: number,
 *   marks: Record<string, number>, counts: Record<string, number>}} Player
 */

/**
 * The numbers of events, by kind, that an account caused (`by`) and was the target of (`at`), and its median rewind.
 * @typedef {{account: string, by: Record<string, number>, at: Record<string, number>,
 *   usual_rewind_ms: ?number}} Evidence
 */

/**
 * The number of notes of one kind in the report, and the first of those notes.
 * @typedef {{count: number, first: {tick: number, account: ?string, text: string}[]}} Remarks
 */

/**
 * The results of replaying the match, as `tickback replay --json` prints them. `agreed` counts the verdicts or frames
 * that came out as recorded, `differences` are those that did not, and `unchecked` could not be simulated again.
 * `not_reviewed` says why nothing was replayed, if so. `gaps.first` lists the earliest ranges of ticks that the file
 * lacks.
 * @typedef {{match_id: string, room: string, mode: string, started: string, first_tick: number, last_tick: number,
 *   agreed: number, differences: Remarks, unchecked: Remarks, not_reviewed: ?string, players: Player[],
 *   gaps: {first: {first: number, last: number}[]}}} Report
 */

/**
 * The parts of an arena that never change. For each stance, `stances` has the hitboxes, `pivots` has the point about
 * which each hitbox tilts, and `bearers` has the class, the crouch and the eye height of a player in that stance.
 * `hides` says whether the server withheld players who were out of sight.
 * @typedef {{stances: Shape[][], pivots: (?number[])[][], hides: boolean,
 *   bearers: {class: number, name: string, crouched: boolean, eye: number}[],
 *   rules: WorldObjectRules & {movers: {name: string, triangles: number[]}[]}}} Scenery
 */

/**
 * The data that is loaded once for a match. `flaws` describes gaps and damage in the file, and `kinds` lists the kinds
 * of event that can be filtered by. `scenery.view` is "bodies" for an arena.
 * @typedef {{report: Report, flaws: string[], kinds: string[], evidence: Evidence[],
 *   scenery: {view?: string} & Partial<Scenery>}} Overview
 */

/**
 * One entry in the list of recordings. `key` names the match in requests and links.
 * @typedef {{key: string, room: string, started: string, is_unfinished: boolean}} MatchListing
 */

/** The message of the error that is thrown when the server cannot be reached. */
export const OUTAGE_MESSAGE = "tickback does not answer; is it still running?";

/**
 * The query parameters that every request carries. They name the match and the server's run, which is one start of the
 * server's process.
 */
let matchQuery = "";

/**
 * Fetches `api/PATH` and returns the response. Throws an error with the server's message if the request fails.
 * @param {string} path
 * @param {string} query
 */
async function get(path, query = "") {
  const response = await fetch(`api/${path}?${matchQuery}&${query}`).catch(() => {
    throw new Error(OUTAGE_MESSAGE);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * Makes later requests refer to `match`. The server refuses them if `run` is no longer the id of its run.
 * @type {(match: string, run: string) => void}
 */
export const selectMatch = (match, run) => {
  matchQuery = String(new URLSearchParams({ match, run }));
};

/**
 * Fetches the list of recordings, newest first, and the id of the server's run.
 * @returns {Promise<{run: string, matches: MatchListing[]}>}
 */
export const getMatches = async () => (await get("matches")).json();

/** Fetches the id of the server's run, which changes each time the server starts. */
export const getRun = async () => (await get("run")).text();

/**
 * Fetches the overview of the selected match.
 * @returns {Promise<Overview>}
 */
export const getOverview = async () => (await get("overview")).json();

/** Fetches the level's mesh, as nine coordinates for each triangle. */
export const getLevel = async () => new Float32Array(await (await get("level")).arrayBuffer());

/**
 * Fetches one page of events. `query` holds the filter, and either `offset` (an event's index) or `near` (ticks from
 * the match's start) to choose the page.
 * @type {(query: URLSearchParams) => Promise<Events>}
 */
export const getEvents = async (query) => (await get("events", String(query))).json();

/**
 * Fetches the shot that has the verdict `link`.
 * @type {(link: string) => Promise<Shot>}
 */
export const getShot = async (link) => (await get(`shot/${encodeURIComponent(link)}`)).json();

/**
 * Fetches the segments that overlap one second of the match, counted from 0.
 * @type {(second: number) => Promise<Segment[]>}
 */
export const getSecond = async (second) => (await get(`second/${second}`)).json();
