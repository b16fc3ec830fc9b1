// The names and colours of teams, for the play page and the inspector. The renderer takes a team's colour as RGB from
// 0 to 1. Text gets its colour from the style sheet, through the `data-team` attribute. The inspector is the web page
// that plays a recording back.

/** @import { Player } from "../client/types.js" */
import { createElement } from "./dom.js";

const TEAM_COLOURS = [
  [0.95, 0.27, 0.22],
  [0.16, 0.52, 0.98],
  [0.25, 0.75, 0.35],
  [0.7, 0.4, 0.95],
];
const NO_TEAM_COLOUR = [0.98, 0.58, 0.16];

/**
 * Returns a team's colour as RGB. The colours repeat from the fifth team on.
 * @param {?number} team The team's number, counted from 0, or null for no team.
 */
export const teamColour = (team) => (team === null ? NO_TEAM_COLOUR : TEAM_COLOURS[team % TEAM_COLOURS.length]);

/** @param {number} team */
export const teamName = (team) => ["Red", "Blue", "Green", "Purple"][team] ?? `Team ${team}`;

/**
 * Returns an element that shows `text` in a team's colour.
 * @param {string} text
 * @param {?number} team
 */
export function inTeamColour(text, team) {
  // A `bdi` element stops a right-to-left name from reordering the rest of its line.
  const element = createElement("bdi", text);
  element.dataset.team = String(team);
  return element;
}

/**
 * Returns an element with the player's name in the team's colour, or with "Someone" for an unknown player.
 * @param {Player} [player]
 */
export const playerNameElement = (player) => inTeamColour(player?.name ?? "Someone", player?.team ?? null);
