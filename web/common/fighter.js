// Draws one fighter of the duel (the built-in fighting game) on a 2D canvas, as a stick figure seen from the side. The
// play page and the inspector both call `drawFighter`. Lengths are in millimetres, as in the duel itself. The inspector
// is the web page that plays a recording back.

/** @import { Box, Fighter } from "../client/types.js" */
import { themeColour, drawLabel, stroke, tracePolyline, traceHull, identifierToWords } from "./dom.js";

/** @typedef {(x: number, y: number) => number[]} ToCanvas Converts a point on the stage to canvas pixels. */
/** @typedef {number[]} Joint A joint's distance ahead of the fighter's middle, and its height above the feet. */

const LIMB_WIDTH_MM = 110;
const HEAD_RADIUS_MM = 140;
const HIP = [0, 800];
const REAR_KNEE = [-70, 430];
const REAR_FOOT = [-200, 60];

/**
 * Draws a fighter's figure, its hurtbox, the hitbox of any active attack, and the name of its action. The figure is
 * only decoration: the two boxes decide hits.
 * @param {CanvasRenderingContext2D} pen
 * @param {ToCanvas} toCanvas
 * @param {Fighter} fighter
 * @param {string} ink The fighter's colour, as `#rrggbb`.
 */
export function drawFighter(pen, toCanvas, fighter, ink) {
  const { hurtbox, hitbox, faces_right, action } = fighter;
  const isDown = action === "down";
  const middle = (hurtbox.left + hurtbox.right) / 2;
  const facing = faces_right ? 1 : -1;
  const pixelsPerMm = toCanvas(1, 0)[0] - toCanvas(0, 0)[0];
  /**
   * Returns a joint's position on the canvas. A fighter who is down has the same pose, laid on its back.
   * @param {Joint} joint
   */
  const jointToCanvas = ([ahead, up]) =>
    isDown
      ? toCanvas(middle + facing * (700 - up), 150 + ahead / 3)
      : toCanvas(middle + facing * ahead, hurtbox.bottom + up);

  if (!isDown) drawBox(pen, toCanvas, hurtbox, ink);
  const figureInk = action === "hitstun" ? themeColour("miss") : ink;
  const lean = action === "hitstun" ? -140 : 0;
  const neck = [lean, 1300];
  const rearFootToHand = [REAR_FOOT, REAR_KNEE, HIP, neck, ...armJoints(fighter)];
  const frontLeg = [HIP, ...frontLegJoints(fighter)];
  for (const joints of [rearFootToHand, frontLeg]) {
    tracePolyline(pen, joints.map(jointToCanvas));
    stroke(pen, figureInk, LIMB_WIDTH_MM * pixelsPerMm);
  }
  const head = [lean * 1.3 + 20, 1530];
  traceHull(pen, [[...jointToCanvas(head), HEAD_RADIUS_MM * pixelsPerMm]]);
  pen.fillStyle = figureInk;
  pen.fill();

  if (hitbox) drawBox(pen, toCanvas, hitbox, themeColour("miss"));
  // A "free" fighter is not in the middle of an action, and gets no label.
  if (action !== "free")
    drawLabel(pen, identifierToWords(action), toCanvas(middle, isDown ? 600 : hurtbox.top + 170), themeColour("muted"));
}

/**
 * Returns the arm's joints after the neck: straight for a punch, raised for a block, and otherwise at rest.
 * @param {Fighter} fighter
 * @returns {Joint[]}
 */
function armJoints({ action, hitbox, hurtbox }) {
  if (hitbox && action === "punch") return [attackTip(hitbox, hurtbox)];
  const isBlocking = action.startsWith("block");
  const elbow = isBlocking ? [230, 1150] : [150, 1050];
  const hand = isBlocking ? [240, 1560] : [260, 1250];
  return [elbow, hand];
}

/**
 * Returns the front leg's joints after the hip: straight while a kick can hit, raised for the rest of the kick, and
 * otherwise standing.
 * @param {Fighter} fighter
 * @returns {Joint[]}
 */
function frontLegJoints({ action, hitbox, hurtbox }) {
  const isKicking = action === "kick";
  if (hitbox && isKicking) return [attackTip(hitbox, hurtbox)];
  const knee = isKicking ? [260, 720] : [160, 450];
  const foot = isKicking ? [160, 380] : [170, 60];
  return [knee, foot];
}

/**
 * Returns the position of the attacking fist or foot, just inside the far end of the hitbox.
 * @param {Box} hitbox
 * @param {Box} hurtbox
 * @returns {Joint}
 */
function attackTip(hitbox, hurtbox) {
  return [hitbox.right - hitbox.left - 60, (hitbox.bottom + hitbox.top) / 2 - hurtbox.bottom];
}

/**
 * Draws a translucent box with an outline.
 * @param {CanvasRenderingContext2D} pen
 * @param {ToCanvas} toCanvas
 * @param {Box} box
 * @param {string} ink
 */
function drawBox(pen, toCanvas, { left, right, bottom, top }, ink) {
  const start = toCanvas(left, bottom);
  tracePolyline(pen, [start, toCanvas(left, top), toCanvas(right, top), toCanvas(right, bottom), start]);
  pen.fillStyle = `${ink}1c`;
  pen.fill();
  stroke(pen, `${ink}80`, 1);
}
