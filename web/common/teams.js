// Teams' names and colours.

/** @import { Player } from "../client/types.js" */
import { make } from "./dom.js";

const COLOURS = [
  [0.95, 0.27, 0.22],
  [0.16, 0.52, 0.98],
  [0.25, 0.75, 0.35],
  [0.7, 0.4, 0.95],
];
const NO_TEAM = [0.98, 0.58, 0.16];

/** @param {?number} team */
export const teamColour = (team) => (team === null ? NO_TEAM : COLOURS[team % COLOURS.length]);

/** @param {number} team */
export const teamName = (team) => ["Red", "Blue", "Green", "Purple"][team] ?? `Team ${team}`;

/**
 * @param {string} text
 * @param {?number} team
 */
export function inTeamColour(text, team) {
  // This element keeps a name's direction of writing from turning the rest of its line.
  const element = make("bdi", text);
  element.dataset.team = String(team);
  return element;
}

/** @param {Player} [player] */
export const nameOf = (player) => inTeamColour(player?.name ?? "Someone", player?.team ?? null);
