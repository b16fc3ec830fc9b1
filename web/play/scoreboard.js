// The scores at the top of the screen, and the whole table.

/** @import { Entity, Scoreboard } from "../client/types.js" */
import { byId, make, words } from "../common/dom.js";
import { nameOf, teamName } from "../common/teams.js";

/**
 * @param {Scoreboard} scoreboard
 * @param {{me: number, entities: Entity[]}} room
 */
export function showScores({ teamScores, rows }, { me, entities }) {
  /** @type {(score: number, text: string, team: ?number) => HTMLElement} */
  const card = (score, text, team) => {
    const element = make("div", make("b", String(score)), text);
    element.dataset.team = String(team);
    return element;
  };
  const teams = teamScores.map((score, team) => {
    const flag = entities.find((entity) => entity.flag && entity.team === team)?.flag;
    return card(
      score,
      !flag || flag.isHome ? teamName(team) : flag.carrier === null ? "Flag dropped" : "Flag taken",
      team,
    );
  });
  const [mine, best] = [
    rows.find((row) => row.player.id === me)?.score ?? 0,
    Math.max(...rows.map((row) => row.score), 0),
  ];
  byId("scores").replaceChildren(...(teams.length ? teams : [card(mine, "Yours", null), card(best, "Best", null)]));
}

/**
 * @param {Scoreboard} scoreboard
 * @param {number} me
 */
export function showTable({ rows }, me) {
  const stats = [...new Set(rows.flatMap((row) => Object.keys(row.stats)))].sort();
  const heads = ["player", "score", "kills", "deaths", ...stats, "ping"].map((name) => make("th", words(name)));
  const sorted = rows.toSorted((a, b) => (a.player.team ?? 0) - (b.player.team ?? 0) || b.score - a.score);
  const lines = sorted.map(({ player, score, kills, deaths, stats: own, roundTripMs }) => {
    const figures = [
      score,
      kills,
      deaths,
      ...stats.map((stat) => own[stat] ?? 0),
      player.isBot ? "bot" : (roundTripMs ?? "–"),
    ];
    const line = make("tr", make("td", nameOf(player)), ...figures.map((figure) => make("td", String(figure))));
    line.classList.toggle("mine", player.id === me);
    return line;
  });
  byId("scoreboard").replaceChildren(make("tr", ...heads), ...lines);
}
