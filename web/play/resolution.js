// Dynamic resolution scaling for the browser demo's shooter. main.js reports the length of each frame, and passes the
// resulting scale to the renderer. Slow frames lower the resolution, and fast frames slowly restore it. `?scale=1` in
// the page's address fixes the scale instead.

import { clamp } from "../common/vector.js";

/** A median frame time above this lowers the scale. A display that shows 30 frames a second stays under the limit. */
const SLOW_FRAME_MS = 36;
/** A median frame time below this raises the scale. */
const FAST_FRAME_MS = 18;
const MIN_SCALE = 0.3;
/** The scale is adjusted once the samples cover this much time. */
const SAMPLE_WINDOW_MS = 500;
const MIN_SAMPLES = 3;
const MAX_SAMPLES = 500;

/** Chooses a resolution scale from the median of recent frame times. */
export class DynamicResolution {
  /** The scale from the page's address, or 0 if the address has none. */
  #fixedScale = Number(new URLSearchParams(location.search).get("scale"));
  /** @type {number[]} */
  #frameTimesMs = [];
  /** The fraction of the screen's pixels to draw along each side. */
  scale = this.#fixedScale > 0 ? clamp(this.#fixedScale, 0.05, 2) : 1;

  /**
   * Records one frame's length, and adjusts `scale` if there are enough samples.
   * @param {number} frameMs
   */
  recordFrame(frameMs) {
    if (this.#fixedScale > 0) return;
    const times = this.#frameTimesMs;
    times.push(frameMs);
    if (times.length < MIN_SAMPLES) return;
    if (times.length < MAX_SAMPLES && times.reduce((sum, time) => sum + time) < SAMPLE_WINDOW_MS) return;
    const medianMs = times.sort((a, b) => a - b)[times.length >> 1];
    this.scale = clamp(this.scale * scaleFactor(medianMs), MIN_SCALE, 1);
    this.#frameTimesMs = [];
  }
}

/**
 * Returns the factor by which a median frame time changes the scale.
 * @param {number} medianMs
 */
function scaleFactor(medianMs) {
  // The cost of a frame grows with the square of the scale. The extra 0.85 aims safely below the limit.
  if (medianMs > SLOW_FRAME_MS) return Math.sqrt(SLOW_FRAME_MS / medianMs) * 0.85;
  return medianMs < FAST_FRAME_MS ? 1.05 : 1;
}
