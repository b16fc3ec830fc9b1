// Draws the browser demo's duel, which is the built-in fighting game, on a 2D canvas. The predicted fighters are solid,
// and the confirmed fighters are faint, so the player can see rollback netcode at work. A chart below the stage shows
// the last few seconds' rollbacks. duel-game.js calls `drawDuel` in each frame. A seat is one player's slot in a match.

/** @import { Duel, Fight, Player } from "../client/types.js" */
/** @import { Surface } from "../common/dom.js" */
import { TICK_RATE, themeColour, findElement, drawLabel, prepareCanvas, stroke, tracePolyline } from "../common/dom.js";
import { drawFighter } from "../common/fighter.js";

/**
 * The data that the picture needs besides the fight itself.
 * @typedef {object} DuelContext
 * @property {Player[]} players
 * @property {{frame: number, depth: number}[]} rollbacks The frame of each rollback, and how many frames it went back.
 * @property {number} historyFrames The number of frames that the chart covers.
 */

/** The health bars start here, to the right of the side panel. */
const HEALTH_BARS_LEFT_PX = 310;
const MARGIN_PX = 30;
const CHART_HEIGHT_PX = 110;

/**
 * Draws the backdrop, the fighters, their health bars, the chart and the headline.
 * @param {?Fight} fight The predicted and confirmed states and the local player's seat, or `null` until the match
 *   starts.
 * @param {DuelContext} context
 */
export function drawDuel(fight, context) {
  const surface = prepareCanvas(findElement("#ring", HTMLCanvasElement));
  const { pen, width, height } = surface;
  const floorY = height - CHART_HEIGHT_PX - 90;
  drawBackdrop(surface, floorY);
  if (!fight) return drawLabel(pen, "Waiting for the match…", [width / 2, height / 3], themeColour("text"));
  const { predicted, confirmed, seat } = fight;
  const pixelsPerMm = Math.max(
    0.001,
    Math.min((width - 2 * MARGIN_PX) / (2 * predicted.half_width), (floorY - 110) / 3000),
  );
  /** @type {(x: number, y: number) => number[]} */
  const toCanvas = (x, y) => [width / 2 + x * pixelsPerMm, floorY - y * pixelsPerMm];
  for (const [duel, alpha] of /** @type {const} */ ([
    [confirmed, 0.2],
    [predicted, 1],
  ])) {
    pen.globalAlpha = alpha;
    duel.fighters.forEach((fighter, index) => drawFighter(pen, toCanvas, fighter, fighterColour(index, seat)));
  }
  drawHealthBars(surface, fight, context.players);
  drawRollbackChart(surface, fight, context);
  pen.font = `bold ${pen.font.replace("12px", "24px")}`;
  drawLabel(
    pen,
    headlineText(confirmed, seat),
    [(HEALTH_BARS_LEFT_PX + width - MARGIN_PX) / 2, 92],
    themeColour("text"),
  );
}

/**
 * Returns one theme colour for the local player's fighter, whose index is `seat`, and another for the opponent.
 * @param {number} index
 * @param {?number} seat
 */
const fighterColour = (index, seat) => themeColour(index === seat ? "seen" : "blocked");

/**
 * Draws each fighter's name, rounds won and predicted health along the top.
 * @param {Surface} surface
 * @param {Fight} fight
 * @param {Player[]} players
 */
function drawHealthBars({ pen, width }, { predicted, seat }, players) {
  const columnWidth = (width - HEALTH_BARS_LEFT_PX) / predicted.fighters.length;
  predicted.fighters.forEach(({ health, wins }, index) => {
    const left = HEALTH_BARS_LEFT_PX + index * columnWidth;
    const span = columnWidth - MARGIN_PX;
    const ink = fighterColour(index, seat);
    const name = players.find(({ id }) => id === index)?.name ?? "";
    drawLabel(pen, name, [left, 28], ink, "left");
    drawLabel(pen, `${wins} won`, [left + span, 28], themeColour("muted"), "right");
    pen.fillStyle = "#00000070";
    pen.fillRect(left, 42, span, 14);
    pen.fillStyle = ink;
    pen.fillRect(left, 42, (span * health) / predicted.health, 14);
  });
}

/**
 * Returns the seconds left during a fight, the round's status between fights, or the result for the player in `seat`.
 * @param {Duel} duel
 * @param {?number} seat
 */
function headlineText({ period, round, frames_left, fighters }, seat) {
  if (period === "fight") return String(Math.ceil(frames_left / TICK_RATE));
  if (period !== "match_over") return period === "ready" ? `Round ${round}` : "Round over";
  const leaders = fighters.filter(({ wins }) => fighters.every((other) => other.wins <= wins));
  if (leaders.length > 1) return "A draw";
  return leaders[0] === fighters[seat ?? -1] ? "You won" : "You lost";
}

/**
 * Draws the sky, a skyline and the floor.
 * @param {Surface} surface
 * @param {number} floorY The floor's distance from the top of the canvas, in CSS pixels.
 */
function drawBackdrop({ pen, width, height }, floorY) {
  const sky = pen.createLinearGradient(0, 0, 0, floorY);
  ["#0e1426", "#1d2547", "#583a5e"].forEach((tone, step) => sky.addColorStop(step / 2, tone));
  pen.fillStyle = sky;
  pen.fillRect(0, 0, width, floorY);
  pen.fillStyle = "#12152a90";
  for (let tower = 0; tower * 70 < width; tower++) {
    const towerHeight = floorY * (0.16 + 0.3 * ((tower * 0.618) % 1));
    pen.fillRect(tower * 70, floorY - towerHeight, 62, towerHeight);
  }
  pen.fillStyle = themeColour("panel");
  pen.fillRect(0, floorY, width, height - floorY);
  pen.fillStyle = themeColour("other");
  pen.fillRect(0, floorY, width, 2);
}

/**
 * Draws a timeline that ends at the current frame. Each rollback is a wedge that starts at the restored frame, and
 * whose height shows the rollback's depth. A shaded band covers the `ahead` frames that are predicted but not yet
 * confirmed.
 * @param {Surface} surface
 * @param {Fight} fight
 * @param {DuelContext} context
 */
function drawRollbackChart({ pen, width, height }, { stats, ahead }, { rollbacks, historyFrames }) {
  const span = width - 2 * MARGIN_PX;
  const bottom = height - 20;
  const pixelsPerDepth = (CHART_HEIGHT_PX - 10) / Math.max(16, ...rollbacks.map(({ depth }) => depth));
  /** @param {number} frame */
  const x = (frame) => MARGIN_PX + span * Math.max(0, 1 - (stats.frame - frame) / historyFrames);
  pen.fillStyle = themeColour("page");
  pen.fillRect(MARGIN_PX, bottom - CHART_HEIGHT_PX, span, CHART_HEIGHT_PX);
  pen.fillStyle = `${themeColour("seen")}28`;
  pen.fillRect(
    x(stats.frame - ahead),
    bottom - CHART_HEIGHT_PX,
    x(stats.frame) - x(stats.frame - ahead),
    CHART_HEIGHT_PX,
  );
  for (const { frame, depth } of rollbacks) {
    tracePolyline(pen, [
      [x(frame - depth), bottom],
      [x(frame), bottom - depth * pixelsPerDepth],
      [x(frame), bottom],
    ]);
    pen.fillStyle = `${themeColour("real")}50`;
    pen.fill();
    stroke(pen, themeColour("real"), 1);
  }
  const top = bottom - CHART_HEIGHT_PX - 16;
  Object.assign(pen, { textAlign: "left", fillStyle: themeColour("real") });
  pen.fillText(
    `${stats.rollbacks} rollbacks: the last of ${stats.lastRollback} frames, the deepest of ${stats.maxRollback}`,
    MARGIN_PX,
    top,
  );
  Object.assign(pen, { textAlign: "right", fillStyle: themeColour("seen") });
  pen.fillText(`${ahead} frames are guessed. The faint figures are confirmed.`, width - MARGIN_PX, top);
}
