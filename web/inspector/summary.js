// Fills in the header of the inspector, which is the web page that plays a recorded match back. The header shows the
// match's name, whether the replay agrees with the recording, any faults in the file, and the menu of other matches.
// The replay is the server's check of a recording: it simulates the match again and compares each outcome.

/** @import { MatchListing, Overview } from "./api.js" */
import { byId, formatMatchTime, formatCount, findElement, createElement } from "../common/dom.js";

const UNFINISHED_NOTICE =
  "This match is still being played, or its server was killed. Reload for whatever has been added.";

/**
 * Shows the match's title, the status of its replay, and the list of faults. `agreed`, `differences` and `unchecked`
 * are the outcomes that the replay reproduced, contradicted and could not check. `not_reviewed` is the reason why
 * nothing was replayed, or null.
 * @param {Overview} overview
 * @param {MatchListing} listing
 */
export function showSummary(overview, listing) {
  const { room, match_id, started, first_tick, last_tick, agreed, differences, unchecked, not_reviewed } =
    overview.report;
  document.title = `${room} ${match_id} · tickback`;
  byId("match").textContent = [
    room,
    formatStartTime(started),
    formatMatchTime(last_tick - first_tick, 0),
    `match ${match_id}`,
  ].join("  ·  ");
  const status = byId("status");
  status.dataset.kind = differences.count ? "bad" : agreed ? "good" : "void";
  if (differences.count) status.textContent = `Replay differs in ${formatCount(differences.count)}`;
  else if (not_reviewed || (!agreed && unchecked.count)) status.textContent = "Not replayed";
  else status.textContent = `Replayed: ${formatCount(agreed)} agree`;
  showFlaws(listing.is_unfinished ? { ...overview, flaws: [UNFINISHED_NOTICE, ...overview.flaws] } : overview);
}

/**
 * Lists the replay's differences and the file's faults (`flaws`), such as gaps and damage. The first line is always
 * visible, and the others unfold.
 * @param {Overview} overview
 */
function showFlaws({ report, flaws }) {
  const { differences, unchecked, not_reviewed, first_tick } = report;
  const remarks = [...differences.first, ...unchecked.first];
  const lines = [
    ...(differences.count ? [`The replay differs from the recording in ${formatCount(differences.count)}.`] : []),
    ...flaws,
    ...(not_reviewed ? [`Nothing was replayed: ${not_reviewed}.`] : []),
    ...(unchecked.count ? [`${formatCount(unchecked.count)} could not be replayed.`] : []),
    ...remarks.map(({ tick, account, text }) => `${formatMatchTime(tick - first_tick)} ${account ?? ""}: ${text}`),
  ];
  byId("flaws").hidden = !lines.length;
  findElement("#flaws summary", HTMLElement).textContent = lines[0] ?? "";
  findElement("#flaws ul", HTMLElement).replaceChildren(...lines.slice(1).map((line) => createElement("li", line)));
}

/**
 * Fills the menu of matches and selects `chosenKey`. The menu is hidden if there is nothing else to choose.
 * @param {MatchListing[]} matches
 * @param {string} [chosenKey]
 */
export function showMatchMenu(matches, chosenKey) {
  const select = findElement("#matches", HTMLSelectElement);
  const options = matches.map(
    ({ key, room, started }) => new Option(`${formatStartTime(started)} · ${room} · ${key}`, key),
  );
  select.replaceChildren(...(chosenKey ? [] : [new Option("Choose a match", "")]), ...options);
  Object.assign(select, { value: chosenKey ?? "", hidden: select.length < 2 });
  select.onchange = () => (location.hash = String(new URLSearchParams({ match: select.value })));
}

/**
 * Shortens an RFC 3339 time to a form such as "2030-01-01 12:00 UTC".
 * @param {string} started
 */
const formatStartTime = (started) => started.replace(/T(\d+:\d+).*/, " $1 UTC");
