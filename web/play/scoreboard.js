// Shows the shooter's scores on the play page, in two forms: the cards that are always at the top of the screen, and
// the full table that appears while Tab is held or after a match. shooter-game.js refreshes both several times a
// second.

/** @import { Entity, Scoreboard } from "../client/types.js" */
import { byId, createElement, identifierToWords } from "../common/dom.js";
import { playerNameElement, teamName } from "../common/teams.js";

/**
 * Shows a card for each team, with the team's score and name. While the team's flag is away from its base, the flag's
 * state replaces the name. A game without teams gets a card for the local player's score, and a card for the best
 * score.
 * @param {Scoreboard} scoreboard
 * @param {{localId: number, entities: Entity[]}} room
 */
export function showScoreCards({ teamScores, rows }, { localId, entities }) {
  /** @type {(score: number, text: string, team: ?number) => HTMLElement} */
  const card = (score, text, team) => {
    const element = createElement("div", createElement("b", String(score)), text);
    element.dataset.team = String(team);
    return element;
  };
  const teamCards = teamScores.map((score, team) => {
    const flag = entities.find((entity) => entity.flag && entity.team === team)?.flag;
    if (!flag || flag.isHome) return card(score, teamName(team), team);
    return card(score, flag.carrier === null ? "Flag dropped" : "Flag taken", team);
  });
  const ownScore = rows.find((row) => row.player.id === localId)?.score ?? 0;
  const bestScore = Math.max(...rows.map((row) => row.score), 0);
  byId("scores").replaceChildren(
    ...(teamCards.length ? teamCards : [card(ownScore, "Yours", null), card(bestScore, "Best", null)]),
  );
}

/**
 * Fills the table with a row for each player, ordered by team and then by score. Each extra statistic that the game
 * mode keeps in `row.stats` gets a column.
 * @param {Scoreboard} scoreboard
 * @param {number} localId The local player's id, whose row is highlighted.
 */
export function showScoreboardTable({ rows }, localId) {
  const statNames = [...new Set(rows.flatMap((row) => Object.keys(row.stats)))].sort();
  const headings = ["player", "score", "kills", "deaths", ...statNames, "ping"].map((name) =>
    createElement("th", identifierToWords(name)),
  );
  const sorted = rows.toSorted((a, b) => (a.player.team ?? 0) - (b.player.team ?? 0) || b.score - a.score);
  const lines = sorted.map(({ player, score, kills, deaths, stats: playerStats, roundTripMs }) => {
    const values = [
      score,
      kills,
      deaths,
      ...statNames.map((stat) => playerStats[stat] ?? 0),
      player.isBot ? "bot" : (roundTripMs ?? "–"),
    ];
    const line = createElement(
      "tr",
      createElement("td", playerNameElement(player)),
      ...values.map((value) => createElement("td", String(value))),
    );
    line.classList.toggle("mine", player.id === localId);
    return line;
  });
  byId("scoreboard").replaceChildren(createElement("tr", ...headings), ...lines);
}
