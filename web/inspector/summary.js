// What holds for the whole match: its name, whether it replays the same, and what the file lacks.

/** @import { Listed, Overview } from "./api.js" */
import { byId, clock, count, find, make } from "../common/dom.js";

const UNFINISHED = "This match is still being played, or its server was killed. Reload for whatever has been added.";

/**
 * @param {Overview} overview
 * @param {Listed} listed
 */
export function showSummary(overview, listed) {
  const { room, match_id, started, first_tick, last_tick, agreed, differences, unchecked, not_reviewed } =
    overview.report;
  document.title = `${room} ${match_id} · tickback`;
  byId("match").textContent = [room, when(started), clock(last_tick - first_tick, 0), `match ${match_id}`].join(
    "  ·  ",
  );
  const status = byId("status");
  status.dataset.kind = differences.count ? "bad" : agreed ? "good" : "void";
  if (differences.count) status.textContent = `Replay differs in ${count(differences.count)}`;
  else if (not_reviewed || (!agreed && unchecked.count)) status.textContent = "Not replayed";
  else status.textContent = `Replayed: ${count(agreed)} agree`;
  showFlaws(listed.is_unfinished ? { ...overview, flaws: [UNFINISHED, ...overview.flaws] } : overview);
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

/**
 * @param {Listed[]} matches
 * @param {string} [chosen]
 */
export function offerMatches(matches, chosen) {
  const select = find("#matches", HTMLSelectElement);
  const options = matches.map(({ key, room, started }) => new Option(`${when(started)} · ${room} · ${key}`, key));
  select.replaceChildren(...(chosen ? [] : [new Option("Choose a match", "")]), ...options);
  Object.assign(select, { value: chosen ?? "", hidden: select.length < 2 });
  select.onchange = () => (location.hash = String(new URLSearchParams({ match: select.value })));
}

/** @param {string} started */
const when = (started) => started.replace(/T(\d+:\d+).*/, " $1 UTC");
