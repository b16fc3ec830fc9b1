// Shows a rollback match: the stage from the side, and under it each player's inputs around the playhead.

/** @import { Moment } from "./api.js" */
/** @import { Excerpt } from "./excerpt.js" */
/** @import { Duel as Fight } from "../client/types.js" */
/** @import { Sheet } from "../common/dom.js" */
import { TICK_RATE, byId, colour, find, label, sheet, stroke, trace, words } from "../common/dom.js";
import { drawFighter } from "../common/fighter.js";

const INKS = ["#5cc3f5", "#b59cf7", "#56d6a0", "#f5d98a"];
const LANE = 11;
/** Frames shown on each side of the playhead. */
const REACH = 55;
const MARGIN = 24;
/** Over the head of a fighter at the top of a jump, with its label, in millimetres. */
const HEADROOM = 4200;

/** @type {(state: unknown) => state is Fight} */
export const isFight = (state) => typeof state === "object" && !!state && "fighters" in state && "half_width" in state;

/**
 * @param {Excerpt} excerpt
 * @param {Moment} moment
 * @param {Fight} fight
 */
export function drawFight(excerpt, moment, fight) {
  const paper = sheet(find("#fight", HTMLCanvasElement));
  const { pen, width, height } = paper;
  const names = fight.fighters.map((_, seat) => excerpt.name(seat, moment.tick));
  const replaced = names.filter((_, seat) => moment.replaced?.[seat]).map((name) => ` · input of ${name} replaced`);
  const desyncs = excerpt.moments.flatMap((it) => it.desyncs ?? []).filter((it) => it.frame === moment.frame);
  const differing = desyncs.map(({ player }) => ` · ${excerpt.name(player, moment.tick)} desynced`);
  const period = fight.period === "fight" ? `${Math.ceil(fight.frames_left / TICK_RATE)} s left` : words(fight.period);
  byId("frame").textContent = [
    `Frame ${moment.frame} · Round ${fight.round} · ${period}`,
    ...replaced,
    ...new Set(differing),
  ].join("");

  const strip = fight.buttons.length * LANE + 24;
  const floor = height - names.length * strip - 58;
  const scale = Math.max(0.001, Math.min((width - 2 * MARGIN) / (2 * fight.half_width), (floor - 90) / HEADROOM));
  /** @type {(x: number, y: number) => number[]} */
  const at = (x, y) => [width / 2 + x * scale, floor - y * scale];
  drawStage(pen, at, fight.half_width);
  fight.fighters.forEach((fighter, seat) => {
    drawHealth(paper, fight, seat, names[seat]);
    drawFighter(pen, at, fighter, INKS[seat % INKS.length]);
    drawInputs(paper, excerpt, moment, { seat, buttons: fight.buttons, top: floor + 30 + seat * strip });
    label(pen, names[seat], [MARGIN + 44, floor + 21 + seat * strip], INKS[seat % INKS.length], "left");
  });
  trace(pen, [
    [width / 2, floor + 18],
    [width / 2, height - 38],
  ]);
  stroke(pen, colour("text"), 1.5);
  label(pen, "■ Replaced by the server", [width / 2 - 12, height - 20], colour("mark"), "right");
  label(pen, "▼ Client's hash differed", [width / 2 + 12, height - 20], colour("desync"), "left");
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {(x: number, y: number) => number[]} at
 * @param {number} half
 */
function drawStage(pen, at, half) {
  for (let step = -5; step <= 5; step++) {
    trace(pen, [at((step * half) / 5, 0), at((step * half) / 5, 2600)]);
    stroke(pen, "#ffffff09", 1);
  }
  trace(pen, [at(-half, 2600), at(-half, 0), at(half, 0), at(half, 2600)]);
  stroke(pen, `${colour("other")}80`, 1.5);
}

/**
 * @param {Sheet} paper
 * @param {Fight} fight
 * @param {number} seat
 * @param {string} name
 */
function drawHealth({ pen, width }, fight, seat, name) {
  const [share, { health, wins }] = [(width - MARGIN) / fight.fighters.length, fight.fighters[seat]];
  const [left, span, ink] = [MARGIN + seat * share, share - MARGIN, INKS[seat % INKS.length]];
  label(pen, name, [left, 58], ink, "left");
  label(pen, `${health} health · ${wins} won`, [left + span, 58], colour("muted"), "right");
  for (const [part, tone] of /** @type {const} */ ([
    [1, colour("line")],
    [health / fight.health, ink],
  ])) {
    trace(pen, [
      [left + 3, 74],
      [left + 3 + (span - 6) * part, 74],
    ]);
    if (part > 0) stroke(pen, tone, 6);
  }
}

/**
 * @param {Sheet} paper
 * @param {Excerpt} excerpt
 * @param {Moment} now
 * @param {{seat: number, buttons: string[], top: number}} strip
 */
function drawInputs({ pen, width }, excerpt, now, { seat, buttons, top }) {
  const [step, tall] = [(width - 2 * MARGIN - 88) / (2 * REACH + 1), buttons.length * LANE];
  /** @param {number} frame */
  const leftOf = (frame) => width / 2 + (frame - (now.frame ?? 0) - 0.5) * step;
  /** @param {{frame?: number}} it */
  const inReach = (it) => Math.abs((it.frame ?? Infinity) - (now.frame ?? 0)) <= REACH;
  pen.fillStyle = colour("page");
  pen.fillRect(MARGIN + 44, top, width - 2 * MARGIN - 88, tall);
  for (const { frame = 0, inputs, replaced } of excerpt.moments.filter(inReach)) {
    pen.fillStyle = `${colour("mark")}70`;
    if (replaced?.[seat]) pen.fillRect(leftOf(frame), top, step, tall);
    pen.fillStyle = INKS[seat % INKS.length];
    buttons.forEach((_, bit) => {
      if ((Number(inputs?.[seat]) >> bit) & 1) pen.fillRect(leftOf(frame), top + bit * LANE + 3, step + 0.3, LANE - 6);
    });
  }
  for (const { frame, player } of excerpt.moments.flatMap((moment) => moment.desyncs ?? []).filter(inReach)) {
    if (player === seat) label(pen, "▼", [leftOf(frame) + step / 2, top - 5], colour("desync"));
  }
  pen.save();
  pen.font = pen.font.replace("12px", "10px");
  buttons.forEach((name, bit) => label(pen, name, [MARGIN + 36, top + (bit + 0.5) * LANE], colour("muted"), "right"));
  pen.restore();
}
