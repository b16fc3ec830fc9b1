// Draws a duel, and under it the last seconds' rollbacks.

/** @import { Duel, Fight, Player } from "../client/types.js" */
/** @import { Sheet } from "../common/dom.js" */
import { TICK_RATE, colour, find, label, sheet, stroke, trace } from "../common/dom.js";
import { drawFighter } from "../common/fighter.js";

/** @typedef {{players: Player[], rollbacks: {frame: number, depth: number}[], frames: number}} Context */

/** The panel is to the left of it. */
const LEFT = 310;
const MARGIN = 30;
const STRIP = 110;

/**
 * @param {?Fight} fight
 * @param {Context} context
 */
export function drawRing(fight, context) {
  const paper = sheet(find("#ring", HTMLCanvasElement));
  const { pen, width, height } = paper;
  const floor = height - STRIP - 90;
  drawBackdrop(paper, floor);
  if (!fight) return label(pen, "Waiting for the match…", [width / 2, height / 3], colour("text"));
  const { predicted, confirmed, seat } = fight;
  const scale = Math.max(0.001, Math.min((width - 2 * MARGIN) / (2 * predicted.half_width), (floor - 110) / 3000));
  /** @type {(x: number, y: number) => number[]} */
  const at = (x, y) => [width / 2 + x * scale, floor - y * scale];
  /** @param {number} index */
  const ink = (index) => colour(index === seat ? "seen" : "blocked");
  for (const [duel, alpha] of /** @type {const} */ ([
    [confirmed, 0.2],
    [predicted, 1],
  ])) {
    pen.globalAlpha = alpha;
    duel.fighters.forEach((fighter, index) => drawFighter(pen, at, fighter, ink(index)));
  }
  const share = (width - LEFT) / predicted.fighters.length;
  predicted.fighters.forEach(({ health, wins }, index) => {
    const [left, span] = [LEFT + index * share, share - MARGIN];
    const name = context.players.find(({ id }) => id === index)?.name ?? "";
    label(pen, name, [left, 28], ink(index), "left");
    label(pen, `${wins} won`, [left + span, 28], colour("muted"), "right");
    pen.fillStyle = "#00000070";
    pen.fillRect(left, 42, span, 14);
    pen.fillStyle = ink(index);
    pen.fillRect(left, 42, (span * health) / predicted.health, 14);
  });
  drawRollbacks(paper, fight, context);
  pen.font = `bold ${pen.font.replace("12px", "24px")}`;
  label(pen, headline(confirmed, seat), [(LEFT + width - MARGIN) / 2, 92], colour("text"));
}

/**
 * @param {Duel} duel
 * @param {?number} seat
 */
function headline({ period, round, frames_left, fighters }, seat) {
  if (period === "fight") return String(Math.ceil(frames_left / TICK_RATE));
  if (period !== "match_over") return period === "ready" ? `Round ${round}` : "Round over";
  const best = fighters.filter(({ wins }) => fighters.every((other) => other.wins <= wins));
  return best.length > 1 ? "A draw" : best[0] === fighters[seat ?? -1] ? "You won" : "You lost";
}

/**
 * @param {Sheet} paper
 * @param {number} floor
 */
function drawBackdrop({ pen, width, height }, floor) {
  const sky = pen.createLinearGradient(0, 0, 0, floor);
  ["#0e1426", "#1d2547", "#583a5e"].forEach((tone, step) => sky.addColorStop(step / 2, tone));
  pen.fillStyle = sky;
  pen.fillRect(0, 0, width, floor);
  pen.fillStyle = "#12152a90";
  for (let tower = 0; tower * 70 < width; tower++) {
    const tall = floor * (0.16 + 0.3 * ((tower * 0.618) % 1));
    pen.fillRect(tower * 70, floor - tall, 62, tall);
  }
  pen.fillStyle = colour("panel");
  pen.fillRect(0, floor, width, height - floor);
  pen.fillStyle = colour("other");
  pen.fillRect(0, floor, width, 2);
}

/**
 * Each is a wedge from the frame that was gone back to, as tall as it was deep.
 * @param {Sheet} paper
 * @param {Fight} fight
 * @param {Context} context
 */
function drawRollbacks({ pen, width, height }, { stats, ahead }, { rollbacks, frames }) {
  const [span, bottom] = [width - 2 * MARGIN, height - 20];
  const rise = (STRIP - 10) / Math.max(16, ...rollbacks.map(({ depth }) => depth));
  /** @param {number} frame */
  const x = (frame) => MARGIN + span * Math.max(0, 1 - (stats.frame - frame) / frames);
  pen.fillStyle = colour("page");
  pen.fillRect(MARGIN, bottom - STRIP, span, STRIP);
  pen.fillStyle = `${colour("seen")}28`;
  pen.fillRect(x(stats.frame - ahead), bottom - STRIP, x(stats.frame) - x(stats.frame - ahead), STRIP);
  for (const { frame, depth } of rollbacks) {
    trace(pen, [
      [x(frame - depth), bottom],
      [x(frame), bottom - depth * rise],
      [x(frame), bottom],
    ]);
    pen.fillStyle = `${colour("real")}50`;
    pen.fill();
    stroke(pen, colour("real"), 1);
  }
  const top = bottom - STRIP - 16;
  Object.assign(pen, { textAlign: "left", fillStyle: colour("real") });
  pen.fillText(
    `${stats.rollbacks} rollbacks: the last of ${stats.lastRollback} frames, the deepest of ${stats.maxRollback}`,
    MARGIN,
    top,
  );
  Object.assign(pen, { textAlign: "right", fillStyle: colour("seen") });
  pen.fillText(`${ahead} frames are guessed. The faint figures are confirmed.`, width - MARGIN, top);
}
