// Shows where the server judged a shot: through the shooter's eye, and in words.

/** @import { Body } from "../client/types.js" */
/** @import { Judgement } from "./shots.js" */
import { Camera } from "../common/camera.js";
import { byId, colour, find, label, length, make, sheet, stroke, trace, traceHull, words } from "../common/dom.js";
import { add, size, sub } from "../common/vector.js";

/** @type {Record<string, string>} */
const VOIDS = {
  old_life: "The target had already died.",
  dead_shooter: "You were already dead.",
  cover: "The target had been behind cover for too long.",
  match_over: "The match was over.",
};

/** @param {Judgement} judgement */
export function showJudgement(judgement) {
  const outcome = make("b", `${words(judgement.verdict.outcome)}. `);
  outcome.dataset.outcome = judgement.verdict.outcome;
  byId("ruling").replaceChildren(outcome, explain(judgement));
  draw(judgement);
}

/** @param {Judgement} judgement */
function explain({ verdict, seemedAHit, seen, judged, present }) {
  if (verdict.voidReason) return VOIDS[verdict.voidReason] ?? `The server's reason is "${verdict.voidReason}".`;
  const back = `${Math.round(verdict.rewindMs)} ms`;
  /** @param {Body} body */
  const away = (body) => length(size(sub(body.position, seen.position)));
  if (!verdict.clamp) {
    return `The server went back ${back}, to just what you saw.${present ? ` The target had since moved ${away(present)}.` : ""}`;
  }
  const how = verdict.rewindMs < 1 ? "With no rewind" : `With rewind cut to ${back}`;
  return `You saw a ${seemedAHit ? "hit" : "miss"}. ${how}, the target was ${judged ? `${away(judged)} from there` : "out of sight"}.`;
}

/** @param {Judgement} judgement */
function draw({ origin, direction, seen, judged, present, verdict }) {
  const paper = sheet(find("#judged", HTMLCanvasElement));
  const { pen, width, height } = paper;
  const camera = Camera.along(origin, direction);
  const circles = [seen, judged, present].map((body) =>
    (body?.hitboxes ?? []).map(({ a, b, radius }) =>
      [a, b].flatMap((end) => {
        const at = camera.project(end, paper);
        return at ? [[at.x, at.y, at.scale * radius]] : [];
      }),
    ),
  );
  // It zooms until the bodies and the crosshair fill the picture, above its legend.
  const all = [...circles.flat(2), [width / 2, height / 2, 0]];
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => [
    Math.min(...all.map((circle) => circle[axis] - circle[2])),
    Math.max(...all.map((circle) => circle[axis] + circle[2])),
  ]);
  const zoom = Math.min((width - 30) / (right - left || 1), (height - 40) / (bottom - top || 1));
  /** @param {number[]} circle */
  const fitted = ([x, y, radius]) => [
    width / 2 + (x - (left + right) / 2) * zoom,
    height / 2 - 9 + (y - (top + bottom) / 2) * zoom,
    radius * zoom,
  ];
  const [seenParts, judgedParts, presentParts] = circles;
  for (const part of presentParts) {
    traceHull(pen, part.map(fitted));
    stroke(pen, colour("muted"), 1, [3, 4]);
  }
  for (const part of seenParts) {
    traceHull(pen, part.map(fitted));
    pen.fillStyle = `${colour("seen")}b0`;
    pen.fill();
  }
  for (const part of judgedParts) {
    traceHull(pen, part.map(fitted));
    stroke(pen, colour("real"), 2);
  }
  const centre = fitted([width / 2, height / 2, 0]);
  for (const arm of [
    [7, 0, 0],
    [0, 7, 0],
  ]) {
    trace(pen, [sub(centre, arm), add(centre, arm)]);
    stroke(pen, colour("page"), 4);
    stroke(pen, verdict.outcome === "hit" ? "#fff" : colour("miss"), 2);
  }
  pen.font = pen.font.replace("12px", "10px");
  label(pen, "You saw", [10, height - 10], colour("seen"), "left");
  label(pen, "Judged", [width * 0.41, height - 10], colour("real"));
  label(pen, "Server's present", [width - 10, height - 10], colour("muted"), "right");
}
