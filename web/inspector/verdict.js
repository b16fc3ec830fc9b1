// Fills the panel that explains the chosen ("open") shot in the inspector, the web page that plays a recording back.
// The panel has a sentence, a list of figures, some notes, and a link to each of the shot's verdicts (the server's
// judgements of each pellet and victim). world.js calls `showVerdict` for each frame that it draws.
//
// A shot's `subject` is the body that it hit or came closest to. Its view is the moment that the shooter had on screen,
// and its `clamp` is the reason why the server refused to rewind to that view, if so. Only a projectile has a `muzzle`.
// `more` has details from simulating the shot again, and is null if that failed.

/** @import { Shot, Verdict } from "./api.js" */
import { TICK_RATE, byId, formatDistance, createElement, identifierToWords } from "../common/dom.js";
import { magnitude, sub } from "../common/vector.js";
import { addressWith } from "./address.js";
import { Scene } from "./scene.js";

/**
 * Text to show, or a falsy value if there is nothing to show.
 * @typedef {string | false | null | undefined} OptionalText
 */

/** @param {number} value */
const formatMs = (value) => `${Math.round(value)} ms`;

/**
 * Shows the panel for the scene's shot, or hides the panel if the scene has no shot.
 * @param {Scene} scene
 */
export function showVerdict(scene) {
  const { shot } = scene;
  byId("verdict").hidden = !shot;
  byId("legend").hidden = !shot?.subject;
  if (!shot) return;
  byId("outcome").dataset.kind = shot.outcome;
  byId("outcome").textContent = shot.killed.length ? "kill" : shot.outcome;
  byId("sentence").textContent = shot.sentence;
  const seen = shot.muzzle ? "the projectile found it" : shot.clamp ? "judged, after the clamp" : "the shooter saw it";
  byId("seen").textContent = `The target as ${seen}`;
  byId("real").hidden = !scene.actualSubject;
  const facts = factsOf(shot, scene).flatMap(([name, value]) => (value ? [[name, value]] : []));
  byId("facts").replaceChildren(
    ...facts.map(([name, value]) => createElement("div", createElement("dt", name), createElement("dd", value))),
  );
  byId("notes").textContent = notesOf(shot, scene).filter(Boolean).join(" ");
  // The links depend only on the page's address, so they are rebuilt only when the address changes.
  if (byId("parts").dataset.of === location.hash) return;
  byId("parts").dataset.of = location.hash;
  byId("parts").replaceChildren(
    ...(shot.verdicts.length > 1 ? shot.verdicts.map((verdict) => makeVerdictLink(shot, verdict)) : []),
  );
}

/**
 * Returns a link that opens `verdict`. If that verdict is already open, the link's text includes its `deed`, which
 * describes the verdict in words.
 * @param {Shot} shot
 * @param {Verdict} verdict
 */
function makeVerdictLink(shot, verdict) {
  const title = shot.pellets > 1 ? `Pellet ${verdict.pellet + 1}` : identifierToWords(verdict.cause);
  const text =
    verdict.cause === "blast" || verdict.cause === "swing"
      ? `${identifierToWords(verdict.cause)}: ${verdict.subject?.name}`
      : title;
  const isChosen = verdict.link === shot.link;
  const link = createElement("a", isChosen ? `${title}: ${verdict.deed}` : text);
  Object.assign(link, {
    href: addressWith({ shot: verdict.link }),
    title: verdict.deed,
    ariaCurrent: String(isChosen),
  });
  link.className = "pill";
  link.dataset.kind = verdict.kind;
  return link;
}

/**
 * Returns the shot's figures as pairs of a name and a value. A figure that does not apply has a falsy value. `short_by`
 * is how far the target was out of range, `passed` is where a projectile came closest to the target, and `mover` is the
 * lift or door that stopped the shot.
 * @param {Shot} shot
 * @param {Scene} scene
 * @returns {[string, OptionalText][]}
 */
function factsOf(shot, scene) {
  const { subject, more } = shot;
  const { actualSubject, viewer } = scene;
  const weapon = scene.rules.weapons[shot.weapon];
  const rewound = Scene.onServer(scene.source, shot.view.from);
  const target = subject?.is_entity ? undefined : rewound.find(subject?.id ?? -1);
  /** @type {(account: ?string, name: string, state: OptionalText) => string} */
  const describePlayer = (account, name, state) =>
    [account !== name && account && `account ${account}`, state].filter(Boolean).join(", ");
  return [
    [
      "Shooter",
      describePlayer(shot.account, shot.name, viewer && Scene.onServer(scene.source, shot.fired).describe(viewer)),
    ],
    ["Target", subject && describePlayer(subject.account, subject.name, target && rewound.describe(target))],
    [
      "Weapon",
      identifierToWords(weapon?.name ?? "") +
        (shot.short_by === null ? "" : `, with a range of ${formatDistance(weapon.range)}`),
    ],
    ["Spread", !!more?.spread_degrees && `${more.spread_degrees.toFixed(1)}°`],
    ["Round trip", formatMs(shot.rtt_ms)],
    ["Rewind", formatMs(shot.rewind_ms)],
    ["Claimed view", shot.clamp ? `${formatMs(shot.claimed_ms)}, clamped: ${shot.clamp}` : "Used as claimed"],
    ["View and tick", `${shot.view_tick.toFixed(2)} → ${shot.tick}`],
    ["Flight", shot.tracer.paths?.[0] && formatMs(((shot.tracer.paths[0].length - 1) * 1000) / TICK_RATE)],
    [
      "Target moved since",
      subject &&
        !shot.passed &&
        (actualSubject ? formatDistance(magnitude(sub(actualSubject.position, subject.position))) : "Dead or gone"),
    ],
    // A hit's sentence already gives the exact range.
    ["Range", subject && shot.kind !== "hit" && formatDistance(magnitude(sub(subject.position, shot.eye)))],
    ["Knockback", magnitude(shot.push) > 0 && `${magnitude(shot.push).toFixed(1)} m/s`],
    ["Stopped by", shot.mover !== null && scene.rules.movers[shot.mover]?.name],
    ["Behind cover by then", shot.behind_cover && "Yes"],
  ];
}

/**
 * Returns sentences on the shot's kills, its blast, and the players whom the server withheld from the shooter or the
 * target as out of sight. A note that does not apply is falsy.
 * @param {Shot} shot
 * @param {Scene} scene
 * @returns {OptionalText[]}
 */
function notesOf(shot, scene) {
  /** @param {number[]} ids */
  const names = (ids) => [...new Set(ids)].map((id) => scene.name(id)).join(", ");
  const blasts = scene.blasts();
  const { subject } = shot;
  const covered = blasts.flatMap((blast) => blast.behind_cover);
  const allies = blasts.flatMap((blast) => blast.allies);
  const hasBlastVictim = shot.verdicts.some((verdict) => verdict.cause === "blast");
  const living = Scene.onServer(scene.source, Math.floor(shot.start)).players.map(({ id }) => id);
  const hiddenIds = scene.hiddenIds.filter((id) => id !== shot.shooter && living.includes(id));
  const targetScene =
    subject && !subject.is_entity ? Scene.seenByPlayer(scene.source, shot.fired, subject.id) : undefined;
  return [
    shot.killed.length > 0 && `It killed ${shot.killed.join(" and ")}.`,
    blasts.length > 0 &&
      `Its blast reaches ${formatDistance(blasts[0].radius)}${hasBlastVictim ? "" : `, and caught nobody${shot.is_met ? " else" : ""}`}.`,
    covered.length > 0 && `Within it, but behind cover: ${names(covered)}.`,
    allies.length > 0 && `Within it, but allied: ${names(allies)}.`,
    hiddenIds.length > 0 && `Hidden from the shooter, who was not sent them: ${names(hiddenIds)}.`,
    targetScene?.hiddenIds.includes(shot.shooter) && `${shot.name} was hidden from ${subject?.name} as it fired.`,
    !shot.more && "The replay does not reach this shot's verdicts, so its aim and its way are not shown.",
  ];
}
