// The address says all that is shown, so that a reload, a link and Back each keep the place.

/** @typedef {Record<string, string | number | null | undefined>} Changes A key with no value is taken out. */

/** Takes out every key that names a place in the match. */
export const NOWHERE = { shot: null, tick: null, follow: null, beside: null };

export const readAddress = () => new URLSearchParams(location.hash.slice(1));

/** @param {Changes} changes */
export function addressWith(changes) {
  const address = readAddress();
  for (const [key, value] of Object.entries(changes)) {
    if ((value ?? "") === "") address.delete(key);
    else address.set(key, String(value));
  }
  return `#${address}`.replaceAll("%3A", ":");
}

/**
 * Records a change that the page has made by itself.
 * @param {Changes} changes
 * @param {{isStep?: boolean}} options Whether Back undoes it.
 */
export function noteInAddress(changes, { isStep = false } = {}) {
  history[isStep ? "pushState" : "replaceState"](null, "", addressWith(changes));
}
