// Reads and writes the inspector's state in the fragment of the page's URL (the "address"). The fragment holds the
// match, the position in the match and the filter, so a reload, a shared link and the Back button all restore the same
// view. The inspector is the web page that plays a recorded match back.

/**
 * New values for keys of the address. A key whose value is null, undefined or empty is removed.
 * @typedef {Record<string, string | number | null | undefined>} Changes
 */

/**
 * The changes that remove the position in the match from the address: the shot that is being explained, the playhead's
 * tick, and the ids of the players in the two first-person panels (`follow` and `beside`).
 */
export const NO_POSITION = { shot: null, tick: null, follow: null, beside: null };

/** Returns the keys and values in the current address. */
export const readAddress = () => new URLSearchParams(location.hash.slice(1));

/**
 * Returns the current fragment, starting with "#", with `changes` applied. Colons are left unescaped, so that times
 * stay readable. The page's URL is not changed.
 * @param {Changes} changes
 */
export function addressWith(changes) {
  const address = readAddress();
  for (const [key, value] of Object.entries(changes)) {
    if ((value ?? "") === "") address.delete(key);
    else address.set(key, String(value));
  }
  return `#${address}`.replaceAll("%3A", ":");
}

/**
 * Applies `changes` to the page's URL without firing `hashchange`. If `addsHistoryEntry` is set, the Back button undoes
 * the change.
 * @param {Changes} changes
 * @param {{addsHistoryEntry?: boolean}} options
 */
export function writeAddress(changes, { addsHistoryEntry = false } = {}) {
  history[addsHistoryEntry ? "pushState" : "replaceState"](null, "", addressWith(changes));
}
