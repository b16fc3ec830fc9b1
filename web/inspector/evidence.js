// The table of players. Each figure is a link to the filter that lists what it counts.

/** @import { Evidence, Overview, Player } from "./api.js" */
import { byId, count, find, make, words } from "../common/dom.js";
import { teamName } from "../common/teams.js";
import { NOWHERE, addressWith } from "./address.js";
import { UNFILTERED } from "./filter.js";

/**
 * With no `text`, a figure is the length of its list.
 * @typedef {{title: string, help?: string, role: "by" | "at", kind: string,
 *   text?: (listed: number, player: Player, evidence?: Evidence) => string}} Column
 */

/** @param {number} value */
const ms = (value) => `${Math.round(value)} ms`;
/** @param {number} listed */
const shots = (listed) => `${count(listed)} shot${listed === 1 ? "" : "s"}`;

/** @type {Column[]} */
const SHOOTER = [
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
    text: (listed, _, evidence) => (listed ? ms(evidence?.usual_rewind_ms ?? 0) : "–"),
  },
  {
    title: "Rewind varies",
    help: "The standard deviation, and the shots that are over two ticks from its usual rewind",
    role: "by",
    kind: "unusual_rewind",
    text: (listed, player) => `±${ms(player.rewind_spread_ms)}${listed ? ` · ${shots(listed)}` : ""}`,
  },
  { title: "Clamped shots", help: "The server did not use the view that they claimed", role: "by", kind: "clamped" },
];

/** @type {(kind: string) => Column} */
const ofCount = (kind) => ({
  title: words(kind),
  help: "And the shots that it fired in the same second as one of those, or the next",
  role: "by",
  kind,
  text: (listed, { counts }) => (counts[kind] ? `${count(counts[kind])} · ${shots(listed)}` : "0"),
});

/** @param {Overview} overview */
export function showEvidence({ report: { players }, kinds, evidence }) {
  const hasShots = kinds.includes("hit");
  /** @param {"marks" | "counts"} key */
  const names = (key) => [...new Set(players.flatMap((player) => Object.keys(player[key])))];
  /** @type {Column[]} */
  const marks = names("marks").map((kind) => ({ title: words(kind), role: "by", kind }));
  const columns = [...(hasShots ? [...SHOOTER, ...names("counts").map(ofCount)] : []), ...marks];
  const byAccount = new Map(evidence.map((it) => [it.account, it]));

  /** @type {(player: Player, column: Column) => HTMLElement} */
  const cell = (player, { role, kind, text = count }) => {
    const [{ account }, own] = [player, byAccount.get(player.account)];
    const listed = own?.[role][kind] ?? 0;
    const figure = make(listed ? "a" : "span", text(listed, player, own));
    if (listed)
      figure.setAttribute(
        "href",
        addressWith({ ...NOWHERE, ...UNFILTERED, account, role, kind: kind === "shot" ? null : kind }),
      );
    return make("td", figure);
  };
  /** @param {Player} player */
  const heading = ({ name, account, team, spectator }) => {
    const notes = [account !== name && account, team !== null && teamName(team), spectator && "spectator"];
    const heading = make("td", make("bdi", name), " ", make("small", notes.filter(Boolean).join(" · ")));
    heading.dataset.team = String(team);
    return heading;
  };
  find("#players table", HTMLElement).replaceChildren(
    make(
      "tr",
      make("th", "Player"),
      ...columns.map(({ title, help = "" }) => Object.assign(make("th", title), { title: help })),
    ),
    ...players.map((player) => make("tr", heading(player), ...columns.map((column) => cell(player, column)))),
  );
  byId("caveat").hidden = !hasShots;
}
