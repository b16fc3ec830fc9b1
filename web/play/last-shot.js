// Fills the "Your last shot" part of the browser demo's side panel, which demonstrates lag compensation. A picture from
// the shooter's eye shows the target in three places: where the player saw it, where the server judged it, and where it
// was when the shot reached the server. A `Judgement` holds those three bodies as `seen`, `judged` and `present`, along
// with the verdict, which is the server's hit registration for one pellet. A sentence explains the verdict.
// shooter-game.js calls `showJudgement`.

/** @import { Body } from "../client/types.js" */
/** @import { Judgement } from "./shots.js" */
import { Camera } from "../common/camera.js";
import {
  byId,
  themeColour,
  findElement,
  drawLabel,
  formatDistance,
  createElement,
  prepareCanvas,
  stroke,
  tracePolyline,
  traceHull,
  identifierToWords,
} from "../common/dom.js";
import { add, magnitude, sub } from "../common/vector.js";

/** Explanations of the common reasons for which the server discounts a shot. @type {Record<string, string>} */
const VOID_EXPLANATIONS = {
  old_life: "The target had already died.",
  dead_shooter: "You were already dead.",
  cover: "The target had been behind cover for too long.",
  match_over: "The match was over.",
};

/**
 * Shows a pellet's outcome, its explanation and its picture.
 * @param {Judgement} judgement
 */
export function showJudgement(judgement) {
  const outcome = createElement("b", `${identifierToWords(judgement.verdict.outcome)}. `);
  outcome.dataset.outcome = judgement.verdict.outcome;
  byId("ruling").replaceChildren(outcome, describeJudgement(judgement));
  drawJudgement(judgement);
}

/**
 * Returns sentences on how far the server rewound, and how far the target was from where the player saw it. A verdict
 * with a `clamp` broke a limit on lag compensation, and so was not judged at the moment that the player saw. For a void
 * shot, which the server did not count, returns the reason instead.
 * @param {Judgement} judgement
 */
function describeJudgement({ verdict, wasHitOnScreen, seen, judged, present }) {
  if (verdict.voidReason)
    return VOID_EXPLANATIONS[verdict.voidReason] ?? `The server's reason is "${verdict.voidReason}".`;
  const rewind = `${Math.round(verdict.rewindMs)} ms`;
  /** @param {Body} body */
  const distanceFromSeen = (body) => formatDistance(magnitude(sub(body.position, seen.position)));
  if (!verdict.clamp) {
    const movement = present ? ` The target had since moved ${distanceFromSeen(present)}.` : "";
    return `The server went back ${rewind}, to just what you saw.${movement}`;
  }
  const limit = verdict.rewindMs < 1 ? "With no rewind" : `With rewind cut to ${rewind}`;
  const whereJudged = judged ? `${distanceFromSeen(judged)} from there` : "out of sight";
  return `You saw a ${wasHitOnScreen ? "hit" : "miss"}. ${limit}, the target was ${whereJudged}.`;
}

/**
 * Draws the target's hitboxes in their three places, with the crosshair and a legend.
 * @param {Judgement} judgement
 */
function drawJudgement({ origin, direction, seen, judged, present, verdict }) {
  const surface = prepareCanvas(findElement("#judged", HTMLCanvasElement));
  const { pen, width, height } = surface;
  const camera = Camera.lookingAlong(origin, direction);
  // Each hitbox is a capsule, which projects to the hull of two circles. A circle is `[x, y, radius]` in pixels.
  const circles = [seen, judged, present].map((body) =>
    (body?.hitboxes ?? []).map(({ a, b, radius }) =>
      [a, b].flatMap((end) => {
        const at = camera.project(end, surface);
        return at ? [[at.x, at.y, at.scale * radius]] : [];
      }),
    ),
  );
  // Zoom until the bodies and the crosshair fill the space above the legend.
  const allCircles = [...circles.flat(2), [width / 2, height / 2, 0]];
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => [
    Math.min(...allCircles.map((circle) => circle[axis] - circle[2])),
    Math.max(...allCircles.map((circle) => circle[axis] + circle[2])),
  ]);
  const zoom = Math.min((width - 30) / (right - left || 1), (height - 40) / (bottom - top || 1));
  /** @param {number[]} circle */
  const fitToCanvas = ([x, y, radius]) => [
    width / 2 + (x - (left + right) / 2) * zoom,
    height / 2 - 9 + (y - (top + bottom) / 2) * zoom,
    radius * zoom,
  ];
  const [seenParts, judgedParts, presentParts] = circles;
  for (const part of presentParts) {
    traceHull(pen, part.map(fitToCanvas));
    stroke(pen, themeColour("muted"), 1, [3, 4]);
  }
  for (const part of seenParts) {
    traceHull(pen, part.map(fitToCanvas));
    pen.fillStyle = `${themeColour("seen")}b0`;
    pen.fill();
  }
  for (const part of judgedParts) {
    traceHull(pen, part.map(fitToCanvas));
    stroke(pen, themeColour("real"), 2);
  }
  drawCrosshair(pen, fitToCanvas([width / 2, height / 2, 0]), verdict.outcome === "hit" ? "#fff" : themeColour("miss"));
  pen.font = pen.font.replace("12px", "10px");
  drawLabel(pen, "You saw", [10, height - 10], themeColour("seen"), "left");
  drawLabel(pen, "Judged", [width * 0.41, height - 10], themeColour("real"));
  drawLabel(pen, "Server's present", [width - 10, height - 10], themeColour("muted"), "right");
}

/**
 * Draws a small cross with a dark outline.
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} centre
 * @param {string} ink
 */
function drawCrosshair(pen, centre, ink) {
  for (const arm of [
    [7, 0, 0],
    [0, 7, 0],
  ]) {
    tracePolyline(pen, [sub(centre, arm), add(centre, arm)]);
    stroke(pen, themeColour("page"), 4);
    stroke(pen, ink, 2);
  }
}
