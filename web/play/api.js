// The play page's HTTP requests to the `tickback play` server that serves it: where the game is, and how much latency
// and loss to simulate. The play page is a demo with a shooter and a fighting game (the duel). The file also saves the
// player's choices across a reload.

/**
 * The server's description of how to join its game.
 * @typedef {object} Offer
 * @property {?string} server The game's host and port, or `null` if the game is on the page's own host.
 * @property {number} port The game's UDP port.
 * @property {string[]} certificateHashes The SHA-256 hashes by which the browser trusts the game's certificates.
 * @property {{rewind: string, noRewind: string, duel: ?string}} rooms The names of the shooter's room, of its copy
 *   without lag compensation, and of the duel's room, or `null` if there is no duel. A room is one running game.
 */
/** @typedef {{latencyMs: number, jitterMs: number, loss: number}} LinkConditions `loss` is a fraction from 0 to 1. */

const REQUEST_TIMEOUT_MS = 5000;

/**
 * Asks the server how to join its game. Rejects if the server refuses, or does not answer in time.
 * @returns {Promise<Offer>}
 */
export async function fetchOffer() {
  const response = await fetch("/api/game", { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * Returns the join options that locate the server. The hashes are fetched for each attempt, since certificates renew.
 * @param {Offer} offer
 */
export function joinOptionsFor({ server, port }) {
  return {
    server: server ?? `${location.hostname}:${port}`,
    certificateHashes: async () => (await fetchOffer()).certificateHashes,
  };
}

/**
 * Asks the server to simulate latency, jitter and packet loss on one player's connection.
 * @param {string} ticket The player's secret ticket, which identifies the connection.
 * @param {LinkConditions} conditions
 * @returns {Promise<boolean>} Whether the server accepted the conditions.
 */
export async function setLinkConditions(ticket, conditions) {
  const headers = { "content-type": "application/json" };
  const body = JSON.stringify({ ticket, ...conditions });
  const sent = fetch("/api/link", { method: "POST", headers, body, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  return sent.then((response) => response.ok).catch(() => false);
}

/**
 * Saves one of the player's choices for as long as the tab is open, if the browser allows storage.
 * @param {string} key
 * @param {string} value
 */
export function saveChoice(key, value) {
  try {
    sessionStorage.setItem(key, value);
  } catch {
    // The choice then lasts only until a reload.
  }
}

/**
 * Returns the choice that was saved under `key`, or `null` if there is none or the browser forbids storage.
 * @param {string} key
 */
export function loadChoice(key) {
  try {
    return sessionStorage.getItem(key);
  } catch {
    return null;
  }
}
