// The playhead, and the bar under it that shows when the listed events happened.

/** @import { Report } from "./api.js" */
import { TICK_RATE, byId, clock, colour, find, label, sheet, stroke, trace } from "../common/dom.js";

const scrub = find("#scrub", HTMLInputElement);
const speed = find("#speed", HTMLSelectElement);
const AXIS = 15;
const STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

export class Timeline {
  /**
   * @param {Report} report
   * @param {(settled: boolean) => void} moved Called when the user moves the playhead, or it plays.
   */
  constructor(report, moved) {
    this.report = report;
    this.moved = moved;
    this.tick = report.first_tick;
    /** The pending animation frame; 0 while paused. */
    this.playing = 0;
    /** @type {Record<string, number[]>} */
    this.bins = {};
    scrub.max = String(report.last_tick - report.first_tick);
    scrub.addEventListener("input", () => {
      this.seek(report.first_tick + scrub.valueAsNumber);
      moved(false);
    });
    scrub.addEventListener("change", () => moved(true));
    byId("play").addEventListener("click", () => this.toggle());
  }

  /** @param {number} tick */
  seek(tick) {
    cancelAnimationFrame(this.playing);
    this.playing = 0;
    this.tick = Math.min(Math.max(tick, this.report.first_tick), this.report.last_tick);
  }

  toggle() {
    if (this.playing) {
      this.seek(Math.round(this.tick));
      return this.moved(true);
    }
    if (this.tick >= this.report.last_tick) this.tick = this.report.first_tick;
    let before = performance.now();
    const advance = () => {
      const now = performance.now();
      this.seek(this.tick + (Math.min(now - before, 250) / 1000) * TICK_RATE * Number(speed.value));
      before = now;
      if (this.tick < this.report.last_tick) this.playing = requestAnimationFrame(advance);
      this.moved(!this.playing);
    };
    advance();
  }

  draw() {
    const { first_tick: first, last_tick: last, gaps } = this.report;
    scrub.valueAsNumber = this.tick - first;
    byId("play").textContent = this.playing ? "Pause" : "Play";
    byId("clock").textContent = scrub.ariaValueText = clock(this.tick - first, 2);
    byId("tick").textContent = `tick ${Math.floor(this.tick)}`;

    const { pen, width, height } = sheet(find("#timeline", HTMLCanvasElement));
    const [floor, perTick] = [height - AXIS, (width - 2) / Math.max(1, last - first)];
    /** @param {number} tick */
    const x = (tick) => 1 + (tick - first) * perTick;
    this.drawBins(pen, width, floor);
    pen.fillStyle = `${colour("real")}30`;
    for (const gap of gaps.first) pen.fillRect(x(gap.first), 0, x(gap.last + 1) - x(gap.first), floor);
    trace(pen, [
      [0, floor + 0.5],
      [width, floor + 0.5],
    ]);
    stroke(pen, colour("line"), 1);
    const seconds = STEPS_S.find((it) => it * TICK_RATE * perTick >= 70) ?? Math.ceil(70 / perTick / TICK_RATE);
    pen.font = pen.font.replace("12px", "10px");
    for (let after = 0; x(first + after) < width - 16; after += seconds * TICK_RATE) {
      label(pen, clock(after, 0), [x(first + after), height - 5], colour("muted"), after ? "center" : "left");
    }
    trace(pen, [
      [x(this.tick), 1],
      [x(this.tick), floor + 2],
    ]);
    stroke(pen, colour("text"), 2);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} width
   * @param {number} floor
   */
  drawBins(pen, width, floor) {
    const kinds = Object.entries(this.bins).sort(([a], [b]) => Number(b === "hit") - Number(a === "hit"));
    const totals = (kinds[0]?.[1] ?? []).map((_, bin) => kinds.reduce((sum, [, counts]) => sum + counts[bin], 0));
    const [step, perEvent] = [width / totals.length, (floor - 6) / Math.max(...totals)];
    pen.globalAlpha = 0.75;
    totals.forEach((_, bin) => {
      let top = floor;
      for (const [kind, counts] of kinds.filter(([, it]) => it[bin])) {
        // However rare a kind is, it stays visible.
        const tall = Math.max(counts[bin] * perEvent, 2);
        pen.fillStyle = colour(kind);
        pen.fillRect(bin * step, (top -= tall), Math.max(step - 1, 1), tall);
      }
    });
    pen.globalAlpha = 1;
  }
}
