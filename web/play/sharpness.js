// Trades pixels for frames.

import { clamp } from "../common/vector.js";

const [SLOW_MS, QUICK_MS] = [36, 18];
const LEAST_SCALE = 0.3;
const WINDOW_MS = 500;

/** A screen that shows 30 frames a second is not taken for a slow one. `?scale=1` in the address fixes the scale. */
export class Sharpness {
  #fixed = Number(new URLSearchParams(location.search).get("scale"));
  /** @type {number[]} */
  #times = [];
  scale = this.#fixed > 0 ? clamp(this.#fixed, 0.05, 2) : 1;

  /** @param {number} frameMs */
  count(frameMs) {
    if (this.#fixed > 0) return;
    const times = this.#times;
    times.push(frameMs);
    if (times.length < 3 || (times.length < 500 && times.reduce((sum, time) => sum + time) < WINDOW_MS)) return;
    const median = times.sort((a, b) => a - b)[times.length >> 1];
    const change = median > SLOW_MS ? Math.sqrt(SLOW_MS / median) * 0.85 : median < QUICK_MS ? 1.05 : 1;
    this.scale = clamp(this.scale * change, LEAST_SCALE, 1);
    this.#times = [];
  }
}
