// What the page asks of `tickback play` over HTTP.

/**
 * @typedef {object} Offer
 * @property {?string} server None if it is the page's own host.
 * @property {number} port
 * @property {string[]} certificateHashes
 * @property {{rewind: string, noRewind: string, duel: ?string}} rooms
 */
/** @typedef {{latencyMs: number, jitterMs: number, loss: number}} WantedLink */

const PATIENCE_MS = 5000;

/** @returns {Promise<Offer>} */
export async function fetchOffer() {
  const response = await fetch("/api/game", { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {Offer} offer */
export function whereToJoin({ server, port }) {
  return {
    server: server ?? `${location.hostname}:${port}`,
    certificateHashes: async () => (await fetchOffer()).certificateHashes,
  };
}

/**
 * @param {string} ticket
 * @param {WantedLink} link
 * @returns {Promise<boolean>} Whether it has been set.
 */
export async function setLink(ticket, link) {
  const [headers, body] = [{ "content-type": "application/json" }, JSON.stringify({ ticket, ...link })];
  const sent = fetch("/api/link", { method: "POST", headers, body, signal: AbortSignal.timeout(PATIENCE_MS) });
  return sent.then((response) => response.ok).catch(() => false);
}

/**
 * Keeps a choice for as long as the tab is open, if the browser lets it.
 * @param {string} key
 * @param {string} [value]
 */
export function kept(key, value) {
  try {
    if (value !== undefined) sessionStorage.setItem(key, value);
    return sessionStorage.getItem(key);
  } catch {
    return null;
  }
}
