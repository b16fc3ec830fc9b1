// Draws one frame of a recorded duel (the rollback fighting game) for the inspector, which is the web page that plays a
// recording back. The stage is shown from the side, with health bars above it. Under the stage, each player has a strip
// that shows the buttons held in the frames around the playhead. A seat is one player's slot in a match.

/** @import { Moment } from "./api.js" */
/** @import { Excerpt } from "./excerpt.js" */
/** @import { Duel as Fight } from "../client/types.js" */
/** @import { Surface } from "../common/dom.js" */
import {
  TICK_RATE,
  byId,
  themeColour,
  findElement,
  drawLabel,
  prepareCanvas,
  stroke,
  tracePolyline,
  identifierToWords,
} from "../common/dom.js";
import { drawFighter } from "../common/fighter.js";

const SEAT_COLOURS = ["#5cc3f5", "#b59cf7", "#56d6a0", "#f5d98a"];
/** The height of one button's row in an input strip, in CSS pixels. */
const LANE_HEIGHT = 11;
/** The number of frames that an input strip shows on each side of the playhead. */
const FRAMES_EACH_SIDE = 55;
const MARGIN = 24;
/** The height that is kept clear for a fighter at the top of a jump, including the fighter's label. */
const HEADROOM_MM = 4200;
const WALL_HEIGHT_MM = 2600;

/**
 * Returns whether a recorded game state belongs to the built-in duel, which is the only game that this file can draw.
 * @type {(state: unknown) => state is Fight}
 */
export const isFight = (state) => typeof state === "object" && !!state && "fighters" in state && "half_width" in state;

/**
 * Draws `fight`, the game's state in the recorded frame `moment`, and writes the frame's caption. `excerpt` holds the
 * few seconds around that frame. An input is "replaced" if the server had to fill it in for the player.
 * @param {Excerpt} excerpt
 * @param {Moment} moment
 * @param {Fight} fight
 */
export function drawFight(excerpt, moment, fight) {
  const surface = prepareCanvas(findElement("#fight", HTMLCanvasElement));
  const { pen, width, height } = surface;
  const names = fight.fighters.map((_, seat) => excerpt.name(seat, moment.tick));
  const replaced = names.filter((_, seat) => moment.replaced?.[seat]).map((name) => ` · input of ${name} replaced`);
  const desyncs = excerpt.moments
    .flatMap((entry) => entry.desyncs ?? [])
    .filter((entry) => entry.frame === moment.frame);
  const desyncNotes = desyncs.map(({ player }) => ` · ${excerpt.name(player, moment.tick)} desynced`);
  const period =
    fight.period === "fight" ? `${Math.ceil(fight.frames_left / TICK_RATE)} s left` : identifierToWords(fight.period);
  byId("frame").textContent = [
    `Frame ${moment.frame} · Round ${fight.round} · ${period}`,
    ...replaced,
    ...new Set(desyncNotes),
  ].join("");

  const stripPitch = fight.buttons.length * LANE_HEIGHT + 24;
  const floor = height - names.length * stripPitch - 58;
  const scale = Math.max(0.001, Math.min((width - 2 * MARGIN) / (2 * fight.half_width), (floor - 90) / HEADROOM_MM));
  /** @type {(x: number, y: number) => number[]} */
  const toScreen = (x, y) => [width / 2 + x * scale, floor - y * scale];
  drawStage(pen, toScreen, fight.half_width);
  fight.fighters.forEach((fighter, seat) => {
    drawHealth(surface, fight, seat, names[seat]);
    drawFighter(pen, toScreen, fighter, SEAT_COLOURS[seat % SEAT_COLOURS.length]);
    drawInputs(surface, excerpt, moment, { seat, buttons: fight.buttons, top: floor + 30 + seat * stripPitch });
    drawLabel(
      pen,
      names[seat],
      [MARGIN + 44, floor + 21 + seat * stripPitch],
      SEAT_COLOURS[seat % SEAT_COLOURS.length],
      "left",
    );
  });
  tracePolyline(pen, [
    [width / 2, floor + 18],
    [width / 2, height - 38],
  ]);
  stroke(pen, themeColour("text"), 1.5);
  drawLabel(pen, "■ Replaced by the server", [width / 2 - 12, height - 20], themeColour("mark"), "right");
  drawLabel(pen, "▼ Client's hash differed", [width / 2 + 12, height - 20], themeColour("desync"), "left");
}

/**
 * Draws the floor, the walls and faint grid lines. `toScreen` converts the stage's millimetres to CSS pixels, and
 * `halfWidth` is the millimetres from the centre to each wall.
 * @param {CanvasRenderingContext2D} pen
 * @param {(x: number, y: number) => number[]} toScreen
 * @param {number} halfWidth
 */
function drawStage(pen, toScreen, halfWidth) {
  for (let line = -5; line <= 5; line++) {
    tracePolyline(pen, [toScreen((line * halfWidth) / 5, 0), toScreen((line * halfWidth) / 5, WALL_HEIGHT_MM)]);
    stroke(pen, "#ffffff09", 1);
  }
  tracePolyline(pen, [
    toScreen(-halfWidth, WALL_HEIGHT_MM),
    toScreen(-halfWidth, 0),
    toScreen(halfWidth, 0),
    toScreen(halfWidth, WALL_HEIGHT_MM),
  ]);
  stroke(pen, `${themeColour("other")}80`, 1.5);
}

/**
 * Draws the name, health bar and rounds won of the fighter in `seat`.
 * @param {Surface} surface
 * @param {Fight} fight
 * @param {number} seat
 * @param {string} name
 */
function drawHealth({ pen, width }, fight, seat, name) {
  const slotWidth = (width - MARGIN) / fight.fighters.length;
  const { health, wins } = fight.fighters[seat];
  const left = MARGIN + seat * slotWidth;
  const barWidth = slotWidth - MARGIN;
  const ink = SEAT_COLOURS[seat % SEAT_COLOURS.length];
  drawLabel(pen, name, [left, 58], ink, "left");
  drawLabel(pen, `${health} health · ${wins} won`, [left + barWidth, 58], themeColour("muted"), "right");
  for (const [fraction, barColour] of /** @type {const} */ ([
    [1, themeColour("line")],
    [health / fight.health, ink],
  ])) {
    tracePolyline(pen, [
      [left + 3, 74],
      [left + 3 + (barWidth - 6) * fraction, 74],
    ]);
    if (fraction > 0) stroke(pen, barColour, 6);
  }
}

/**
 * Draws one seat's input strip, centred on the `current` moment, with a row for each button. Frames whose input the
 * server replaced are shaded, and desyncs are marked with ▼.
 * @param {Surface} surface
 * @param {Excerpt} excerpt
 * @param {Moment} current
 * @param {{seat: number, buttons: string[], top: number}} strip `buttons` has the buttons' names in the order of their
 *   bits, and `top` is in CSS pixels.
 */
function drawInputs({ pen, width }, excerpt, current, { seat, buttons, top }) {
  const frameWidth = (width - 2 * MARGIN - 88) / (2 * FRAMES_EACH_SIDE + 1);
  const stripHeight = buttons.length * LANE_HEIGHT;
  /** @param {number} frame */
  const leftOf = (frame) => width / 2 + (frame - (current.frame ?? 0) - 0.5) * frameWidth;
  /** @param {{frame?: number}} entry */
  const isVisible = (entry) => Math.abs((entry.frame ?? Infinity) - (current.frame ?? 0)) <= FRAMES_EACH_SIDE;
  pen.fillStyle = themeColour("page");
  pen.fillRect(MARGIN + 44, top, width - 2 * MARGIN - 88, stripHeight);
  for (const { frame = 0, inputs, replaced } of excerpt.moments.filter(isVisible)) {
    pen.fillStyle = `${themeColour("mark")}70`;
    if (replaced?.[seat]) pen.fillRect(leftOf(frame), top, frameWidth, stripHeight);
    pen.fillStyle = SEAT_COLOURS[seat % SEAT_COLOURS.length];
    buttons.forEach((_, bit) => {
      if ((Number(inputs?.[seat]) >> bit) & 1)
        pen.fillRect(leftOf(frame), top + bit * LANE_HEIGHT + 3, frameWidth + 0.3, LANE_HEIGHT - 6);
    });
  }
  for (const { frame, player } of excerpt.moments.flatMap((moment) => moment.desyncs ?? []).filter(isVisible)) {
    if (player === seat) drawLabel(pen, "▼", [leftOf(frame) + frameWidth / 2, top - 5], themeColour("desync"));
  }
  pen.save();
  pen.font = pen.font.replace("12px", "10px");
  buttons.forEach((name, bit) =>
    drawLabel(pen, name, [MARGIN + 36, top + (bit + 0.5) * LANE_HEIGHT], themeColour("muted"), "right"),
  );
  pen.restore();
}
