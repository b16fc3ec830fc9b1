// What holds for the whole match: its name, whether it replays the same, what the file lacks, and the players.

/** @import { Overview, Player } from "./api.js" */
import { byId, clock, count, find, make, words } from "./dom.js";

/** @param {Overview} overview */
export function showSummary(overview) {
  const { room, match_id, started, first_tick, last_tick, agreed, differences, not_reviewed } = overview.report;
  document.title = `${room} ${match_id} · tickback`;
  const when = started.replace(/T(\d+:\d+).*/, " $1 UTC");
  byId("match").textContent = [room, when, clock(last_tick - first_tick, 0), `match ${match_id}`].join("  ·  ");
  const status = byId("status");
  status.dataset.kind = differences.count ? "bad" : agreed ? "good" : "void";
  if (differences.count) status.textContent = `Replay differs in ${count(differences.count)}`;
  else status.textContent = not_reviewed ? "Not replayed" : `Replayed: ${count(agreed)} agree`;
  showFlaws(overview);
  showPlayers(overview);
}

/** @param {Overview} overview */
function showFlaws({ report, flaws }) {
  const { differences, unchecked, not_reviewed, first_tick } = report;
  const remarks = [...differences.first, ...unchecked.first];
  const lines = [
    ...(differences.count ? [`The replay differs from the recording in ${count(differences.count)}.`] : []),
    ...flaws,
    ...(not_reviewed ? [`Nothing was replayed: ${not_reviewed}.`] : []),
    ...(unchecked.count ? [`${count(unchecked.count)} could not be replayed.`] : []),
    ...remarks.map(({ tick, account, text }) => `${clock(tick - first_tick)} ${account ?? ""}: ${text}`),
  ];
  byId("flaws").hidden = !lines.length;
  find("#flaws summary", HTMLElement).textContent = lines[0] ?? "";
  find("#flaws ul", HTMLElement).replaceChildren(...lines.slice(1).map((line) => make("li", line)));
}

/** @param {Overview} overview */
function showPlayers({ report, kinds }) {
  /** @typedef {[string, (player: Player) => string]} Column */
  /** @type {Column[]} */
  const shots = [
    ["Shots", (it) => count(it.shots)],
    ["Hits", (it) => count(it.hits)],
    ["Rewind", (it) => (it.shots ? `${Math.round(it.mean_rewind_ms)} ms` : "–")],
    ["Clamped", (it) => count(it.clamped)],
    ["Behind cover", (it) => count(it.hits_behind_cover)],
  ];
  const marks = [...new Set(report.players.flatMap((player) => Object.keys(player.marks)))];
  /** @type {Column[]} */
  const columns = [
    ["Player", (it) => (it.spectator ? `${it.name} (spectator)` : it.name)],
    ...(kinds.includes("hit") ? shots : []),
    ...marks.map((kind) => /** @type {Column} */ ([words(kind), (it) => count(it.marks[kind] ?? 0)])),
  ];
  find("#players table", HTMLElement).replaceChildren(
    make("tr", ...columns.map(([title]) => make("th", title))),
    ...report.players.map((player) => make("tr", ...columns.map(([, value]) => make("td", value(player))))),
  );
}
