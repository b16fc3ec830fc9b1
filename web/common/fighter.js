// Draws one fighter of a duel, from the side.

/** @import { Box, Fighter } from "../client/types.js" */
import { colour, label, stroke, trace, traceHull, words } from "./dom.js";

/**
 * The figure is only a picture. What counts is the two boxes.
 * @param {CanvasRenderingContext2D} pen
 * @param {(x: number, y: number) => number[]} at
 * @param {Fighter} fighter
 * @param {string} ink
 */
export function drawFighter(pen, at, { hurtbox, hitbox, faces_right, action }, ink) {
  /** @type {(box: Box, tone: string) => void} */
  const drawBox = ({ left, right, bottom, top }, tone) => {
    trace(pen, [at(left, bottom), at(left, top), at(right, top), at(right, bottom), at(left, bottom)]);
    pen.fillStyle = `${tone}1c`;
    pen.fill();
    stroke(pen, `${tone}80`, 1);
  };
  const [middle, way, scale] = [(hurtbox.left + hurtbox.right) / 2, faces_right ? 1 : -1, at(1, 0)[0] - at(0, 0)[0]];
  /** @param {number[]} point Ahead of the fighter's middle, and above its feet. */
  const joint = ([ahead, up]) =>
    action === "down" ? at(middle + way * (700 - up), 150 + ahead / 3) : at(middle + way * ahead, hurtbox.bottom + up);
  const tip = hitbox && [hitbox.right - hitbox.left - 60, (hitbox.bottom + hitbox.top) / 2 - hurtbox.bottom];
  const lean = action === "hitstun" ? -140 : 0;
  const [hip, neck, guard] = [[0, 800], [lean, 1300], action.startsWith("block")];
  const arm =
    tip && action === "punch"
      ? [tip]
      : guard
        ? [
            [230, 1150],
            [240, 1560],
          ]
        : [
            [150, 1050],
            [260, 1250],
          ];
  const leg =
    tip && action === "kick"
      ? [tip]
      : action === "kick"
        ? [
            [260, 720],
            [160, 380],
          ]
        : [
            [160, 450],
            [170, 60],
          ];
  if (action !== "down") drawBox(hurtbox, ink);
  const tone = action === "hitstun" ? colour("miss") : ink;
  for (const limb of [
    [[-200, 60], [-70, 430], hip, neck, ...arm],
    [hip, ...leg],
  ]) {
    trace(pen, limb.map(joint));
    stroke(pen, tone, 110 * scale);
  }
  traceHull(pen, [[...joint([lean * 1.3 + 20, 1530]), 140 * scale]]);
  pen.fillStyle = tone;
  pen.fill();
  if (hitbox) drawBox(hitbox, colour("miss"));
  if (action !== "free")
    label(pen, words(action), at(middle, action === "down" ? 600 : hurtbox.top + 170), colour("muted"));
}
