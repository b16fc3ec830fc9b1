// Reads and writes the inspector's state in the fragment of the page's URL (the "address"). The fragment holds the
// match, the position in the match and the filter, so a reload, a shared link and the Back button all restore the same
// view.

/**
 * New values for keys of the address. A key whose value is null, undefined or empty is removed.
 * @typedef {Record<string, string | number | null | undefined>} Changes
 */

/** The changes that remove the open shot, the tick and the followed players from the address. */
export const NO_POSITION = { shot: null, tick: null, follow: null, beside: null };

/** Returns the keys and values in the current address. */
export const readAddress = () => new URLSearchParams(location.hash.slice(1));

/**
 * Returns the current fragment, starting with "#", with `changes` applied. The page's URL is not changed.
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
