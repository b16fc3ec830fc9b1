// The table of players in the inspector, the web page that plays a recorded match back. The table shows each player's
// shots, deaths and signs of a poor link or a cheat. Each figure links to a filter that lists the events behind the
// figure. main.js fills the table once for each match.

/** @import { Evidence, Overview, Player } from "./api.js" */
import { byId, formatCount, findElement, createElement, identifierToWords } from "../common/dom.js";
import { teamName } from "../common/teams.js";
import { NO_POSITION, addressWith } from "./address.js";
import { NO_FILTER } from "./filter.js";

/**
 * A column counts the events of one `kind` that the player caused ("by") or was the target of ("at"). `help` is the
 * tooltip. `text` formats a cell from the number of those events, the player's totals, and the player's `Evidence`
 * (event counts and median rewind). By default the cell shows only the number.
 * @typedef {{title: string, help?: string, role: "by" | "at", kind: string,
 *   text?: (eventCount: number, player: Player, evidence?: Evidence) => string}} Column
 */

/** @param {number} value */
const formatMs = (value) => `${Math.round(value)} ms`;
/** @param {number} eventCount */
const formatShots = (eventCount) => `${formatCount(eventCount)} shot${eventCount === 1 ? "" : "s"}`;

/**
 * The columns for a game mode that has shots. A rewind is how far into the past lag compensation went for a shot. A
 * shot is clamped if the server refused the moment (the "view") that the client claimed to have on screen.
 * @type {Column[]}
 */
const SHOT_COLUMNS = [
  { title: "Shots", role: "by", kind: "shot" },
  { title: "Hits", role: "by", kind: "hit" },
  { title: "Hits taken", role: "at", kind: "hit" },
  { title: "Kills", help: "Of allies too", role: "by", kind: "death" },
  { title: "Deaths", role: "at", kind: "death" },
  {
    title: "Behind cover: given",
    help: "Its hits on a player who had reached cover",
    role: "by",
    kind: "behind_cover",
  },
  { title: "Behind cover: taken", help: "Hits on it after it had reached cover", role: "at", kind: "behind_cover" },
  {
    title: "Usual rewind",
    help: "The median of its shots",
    role: "by",
    kind: "shot",
    text: (eventCount, _, evidence) => (eventCount ? formatMs(evidence?.usual_rewind_ms ?? 0) : "–"),
  },
  {
    title: "Rewind varies",
    help: "The standard deviation, and the shots that are over two ticks from its usual rewind",
    role: "by",
    kind: "unusual_rewind",
    text: (eventCount, player) =>
      `±${formatMs(player.rewind_spread_ms)}${eventCount ? ` · ${formatShots(eventCount)}` : ""}`,
  },
  { title: "Clamped shots", help: "The server did not use the view that they claimed", role: "by", kind: "clamped" },
];

/**
 * Returns the column for one of the mode's counters, such as late inputs. A cell shows the counter's total, and the
 * number of shots that the player fired around the counted moments.
 * @type {(kind: string) => Column}
 */
const counterColumn = (kind) => ({
  title: identifierToWords(kind),
  help: "And the shots that it fired in the same second as one of those, or the next",
  role: "by",
  kind,
  text: (eventCount, { counts }) => (counts[kind] ? `${formatCount(counts[kind])} · ${formatShots(eventCount)}` : "0"),
});

/**
 * Fills the table with a row for each player.
 * @param {Overview} overview
 */
export function showEvidence({ report: { players }, kinds, evidence }) {
  const hasShots = kinds.includes("hit");
  /**
   * Returns every kind of mark (an event that the mode reports), or every counter's name, that any player has.
   * @param {"marks" | "counts"} key
   */
  const namesIn = (key) => [...new Set(players.flatMap((player) => Object.keys(player[key])))];
  /** @type {Column[]} */
  const marks = namesIn("marks").map((kind) => ({ title: identifierToWords(kind), role: "by", kind }));
  const columns = [...(hasShots ? [...SHOT_COLUMNS, ...namesIn("counts").map(counterColumn)] : []), ...marks];
  const byAccount = new Map(evidence.map((row) => [row.account, row]));

  /** @type {(player: Player, column: Column) => HTMLElement} */
  const makeCell = (player, { role, kind, text = formatCount }) => {
    const { account } = player;
    const playerEvidence = byAccount.get(player.account);
    const eventCount = playerEvidence?.[role][kind] ?? 0;
    const figure = createElement(eventCount ? "a" : "span", text(eventCount, player, playerEvidence));
    if (eventCount)
      figure.setAttribute(
        "href",
        addressWith({ ...NO_POSITION, ...NO_FILTER, account, role, kind: kind === "shot" ? null : kind }),
      );
    return createElement("td", figure);
  };
  /** @param {Player} player */
  const makeNameCell = ({ name, account, team, spectator }) => {
    const notes = [account !== name && account, team !== null && teamName(team), spectator && "spectator"];
    const heading = createElement(
      "td",
      createElement("bdi", name),
      " ",
      createElement("small", notes.filter(Boolean).join(" · ")),
    );
    heading.dataset.team = String(team);
    return heading;
  };
  findElement("#players table", HTMLElement).replaceChildren(
    createElement(
      "tr",
      createElement("th", "Player"),
      ...columns.map(({ title, help = "" }) => Object.assign(createElement("th", title), { title: help })),
    ),
    ...players.map((player) =>
      createElement("tr", makeNameCell(player), ...columns.map((column) => makeCell(player, column))),
    ),
  );
  byId("caveat").hidden = !hasShots;
}
