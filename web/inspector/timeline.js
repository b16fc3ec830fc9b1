// The playback controls of the inspector, which is the web page that plays a recorded match back. The timeline owns the
// playhead (the tick that the page shows) and advances it during playback. Its bar shows a histogram of the filtered
// events and any gaps in the recording.

/** @import { Report } from "./api.js" */
import {
  TICK_RATE,
  byId,
  formatMatchTime,
  themeColour,
  findElement,
  drawLabel,
  prepareCanvas,
  stroke,
  tracePolyline,
} from "../common/dom.js";

const scrub = findElement("#scrub", HTMLInputElement);
const speed = findElement("#speed", HTMLSelectElement);
/** The height of the row of time labels, in CSS pixels. */
const AXIS_HEIGHT = 15;
const LABEL_INTERVALS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
/** The least distance between two time labels, in CSS pixels. */
const MIN_LABEL_SPACING = 70;
/** The most time that one animation frame may count as, so that playback does not jump after a stall. */
const MAX_FRAME_MS = 250;

/** The playhead, the play button, the scrubber and the bar. */
export class Timeline {
  /**
   * Connects the controls. `report` gives the match's first and last ticks, and the gaps in its recording. `onMoved` is
   * called when the user or playback moves the playhead, and its argument says whether the playhead has come to rest.
   * @param {Report} report
   * @param {(settled: boolean) => void} onMoved
   */
  constructor(report, onMoved) {
    this.report = report;
    this.onMoved = onMoved;
    /**
     * The playhead, as a server tick, which is `report.first_tick` at the match's start. It is fractional during
     * playback.
     */
    this.tick = report.first_tick;
    /** The id of the pending animation frame, or 0 while playback is paused. */
    this.animationFrame = 0;
    /**
     * For each kind of event, the number of filtered events in each equal interval of the match.
     * @type {Record<string, number[]>}
     */
    this.bins = {};
    scrub.max = String(report.last_tick - report.first_tick);
    scrub.addEventListener("input", () => {
      this.seek(report.first_tick + scrub.valueAsNumber);
      onMoved(false);
    });
    scrub.addEventListener("change", () => onMoved(true));
    byId("play").addEventListener("click", () => this.toggle());
  }

  /**
   * Pauses playback and moves the playhead to `tick`, within the match. Does not call `onMoved`.
   * @param {number} tick
   */
  seek(tick) {
    cancelAnimationFrame(this.animationFrame);
    this.animationFrame = 0;
    this.tick = Math.min(Math.max(tick, this.report.first_tick), this.report.last_tick);
  }

  /** Pauses or starts playback. At the end of the match, playback starts again from the beginning. */
  toggle() {
    if (this.animationFrame) {
      this.seek(Math.round(this.tick));
      return this.onMoved(true);
    }
    if (this.tick >= this.report.last_tick) this.tick = this.report.first_tick;
    let previousMs = performance.now();
    const advance = () => {
      const nowMs = performance.now();
      this.seek(this.tick + (Math.min(nowMs - previousMs, MAX_FRAME_MS) / 1000) * TICK_RATE * Number(speed.value));
      previousMs = nowMs;
      if (this.tick < this.report.last_tick) this.animationFrame = requestAnimationFrame(advance);
      this.onMoved(!this.animationFrame);
    };
    advance();
  }

  /** Updates the controls, and draws the bar with its histogram, gaps, time labels and playhead. */
  draw() {
    const { first_tick: first, last_tick: last, gaps } = this.report;
    scrub.valueAsNumber = this.tick - first;
    byId("play").textContent = this.animationFrame ? "Pause" : "Play";
    const time = formatMatchTime(this.tick - first, 2);
    scrub.ariaValueText = time;
    byId("clock").textContent = time;
    byId("tick").textContent = `tick ${Math.floor(this.tick)}`;

    const { pen, width, height } = prepareCanvas(findElement("#timeline", HTMLCanvasElement));
    const baseline = height - AXIS_HEIGHT;
    const pixelsPerTick = (width - 2) / Math.max(1, last - first);
    /** @param {number} tick */
    const tickToX = (tick) => 1 + (tick - first) * pixelsPerTick;
    this.drawBins(pen, width, baseline);
    pen.fillStyle = `${themeColour("real")}30`;
    for (const gap of gaps.first)
      pen.fillRect(tickToX(gap.first), 0, tickToX(gap.last + 1) - tickToX(gap.first), baseline);
    tracePolyline(pen, [
      [0, baseline + 0.5],
      [width, baseline + 0.5],
    ]);
    stroke(pen, themeColour("line"), 1);
    const seconds =
      LABEL_INTERVALS_S.find((interval) => interval * TICK_RATE * pixelsPerTick >= MIN_LABEL_SPACING) ??
      Math.ceil(MIN_LABEL_SPACING / pixelsPerTick / TICK_RATE);
    pen.font = pen.font.replace("12px", "10px");
    for (let matchTick = 0; tickToX(first + matchTick) < width - 16; matchTick += seconds * TICK_RATE) {
      drawLabel(
        pen,
        formatMatchTime(matchTick, 0),
        [tickToX(first + matchTick), height - 5],
        themeColour("muted"),
        matchTick ? "center" : "left",
      );
    }
    tracePolyline(pen, [
      [tickToX(this.tick), 1],
      [tickToX(this.tick), baseline + 2],
    ]);
    stroke(pen, themeColour("text"), 2);
  }

  /**
   * Draws the histogram as stacked bars that rise from the y coordinate `baseline`, with hits at the bottom.
   * @param {CanvasRenderingContext2D} pen
   * @param {number} width
   * @param {number} baseline
   */
  drawBins(pen, width, baseline) {
    const kinds = Object.entries(this.bins).sort(([a], [b]) => Number(b === "hit") - Number(a === "hit"));
    const totals = (kinds[0]?.[1] ?? []).map((_, bin) => kinds.reduce((sum, [, counts]) => sum + counts[bin], 0));
    const binWidth = width / totals.length;
    const pixelsPerEvent = (baseline - 6) / Math.max(...totals);
    pen.globalAlpha = 0.75;
    totals.forEach((_, bin) => {
      let top = baseline;
      for (const [kind, counts] of kinds.filter(([, histogram]) => histogram[bin])) {
        // A minimum height keeps rare kinds of event visible.
        const barHeight = Math.max(counts[bin] * pixelsPerEvent, 2);
        pen.fillStyle = themeColour(kind);
        top -= barHeight;
        pen.fillRect(bin * binWidth, top, Math.max(binWidth - 1, 1), barHeight);
      }
    });
    pen.globalAlpha = 1;
  }
}
