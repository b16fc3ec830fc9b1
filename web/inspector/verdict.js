// The chosen shot in words and figures.

/** @import { Shot, Verdict } from "./api.js" */
import { TICK_RATE, byId, length, make, words } from "../common/dom.js";
import { size, sub } from "../common/vector.js";
import { addressWith } from "./address.js";
import { Scene } from "./scene.js";

/** @typedef {string | false | null | undefined} Maybe */

/** @param {number} value */
const ms = (value) => `${Math.round(value)} ms`;

/** @param {Scene} scene */
export function showVerdict(scene) {
  const { shot } = scene;
  [byId("verdict").hidden, byId("legend").hidden] = [!shot, !shot?.subject];
  if (!shot) return;
  byId("outcome").dataset.kind = shot.outcome;
  byId("outcome").textContent = shot.killed.length ? "kill" : shot.outcome;
  byId("sentence").textContent = shot.sentence;
  const seen = shot.muzzle ? "the projectile found it" : shot.clamp ? "judged, after the clamp" : "the shooter saw it";
  byId("seen").textContent = `The target as ${seen}`;
  byId("real").hidden = !scene.real;
  const facts = factsOf(shot, scene).flatMap(([name, value]) => (value ? [[name, value]] : []));
  byId("facts").replaceChildren(...facts.map(([name, value]) => make("div", make("dt", name), make("dd", value))));
  byId("notes").textContent = notesOn(shot, scene).filter(Boolean).join(" ");
  if (byId("parts").dataset.of === location.hash) return;
  byId("parts").dataset.of = location.hash;
  byId("parts").replaceChildren(...(shot.verdicts.length > 1 ? shot.verdicts.map((it) => chip(shot, it)) : []));
}

/**
 * @param {Shot} shot
 * @param {Verdict} verdict
 */
function chip(shot, verdict) {
  const own = shot.pellets > 1 ? `Pellet ${verdict.pellet + 1}` : words(verdict.cause);
  const text =
    verdict.cause === "blast" || verdict.cause === "swing" ? `${words(verdict.cause)}: ${verdict.subject?.name}` : own;
  const isChosen = verdict.link === shot.link;
  const link = make("a", isChosen ? `${own}: ${verdict.deed}` : text);
  Object.assign(link, {
    href: addressWith({ shot: verdict.link }),
    title: verdict.deed,
    ariaCurrent: String(isChosen),
  });
  Object.assign(link, { className: "pill" }).dataset.kind = verdict.kind;
  return link;
}

/**
 * @param {Shot} shot
 * @param {Scene} scene
 * @returns {[string, Maybe][]}
 */
function factsOf(shot, scene) {
  const [{ subject, more }, { real, viewer }] = [shot, scene];
  const weapon = scene.rules.weapons[shot.weapon];
  const then = Scene.ofServer(scene.source, shot.view.from);
  const target = subject?.is_entity ? undefined : then.find(subject?.id ?? -1);
  /** @type {(account: ?string, name: string, state: Maybe) => string} */
  const about = (account, name, state) =>
    [account !== name && account && `account ${account}`, state].filter(Boolean).join(", ");
  return [
    ["Shooter", about(shot.account, shot.name, viewer && Scene.ofServer(scene.source, shot.fired).describe(viewer))],
    ["Target", subject && about(subject.account, subject.name, target && then.describe(target))],
    ["Weapon", words(weapon?.name ?? "") + (shot.short_by === null ? "" : `, with a range of ${length(weapon.range)}`)],
    ["Spread", !!more?.spread_degrees && `${more.spread_degrees.toFixed(1)}°`],
    ["Round trip", ms(shot.rtt_ms)],
    ["Rewind", ms(shot.rewind_ms)],
    ["Claimed view", shot.clamp ? `${ms(shot.claimed_ms)}, clamped: ${shot.clamp}` : "Used as claimed"],
    ["View and tick", `${shot.view_tick.toFixed(2)} → ${shot.tick}`],
    ["Flight", shot.tracer.paths?.[0] && ms(((shot.tracer.paths[0].length - 1) * 1000) / TICK_RATE)],
    [
      "Target moved since",
      subject && !shot.passed && (real ? length(size(sub(real.position, subject.position))) : "Dead or gone"),
    ],
    // A hit's sentence has its exact range.
    ["Range", subject && shot.kind !== "hit" && length(size(sub(subject.position, shot.eye)))],
    ["Knockback", size(shot.push) > 0 && `${size(shot.push).toFixed(1)} m/s`],
    ["Stopped by", shot.mover !== null && scene.rules.movers[shot.mover]?.name],
    ["Behind cover by then", shot.behind_cover && "Yes"],
  ];
}

/**
 * @param {Shot} shot
 * @param {Scene} scene
 * @returns {Maybe[]}
 */
function notesOn(shot, scene) {
  /** @param {number[]} ids */
  const names = (ids) => [...new Set(ids)].map((id) => scene.name(id)).join(", ");
  const [blasts, { subject }] = [scene.blasts(), shot];
  const [covered, allies] = [blasts.flatMap((it) => it.behind_cover), blasts.flatMap((it) => it.allies)];
  const isCaught = shot.verdicts.some((it) => it.cause === "blast");
  const living = Scene.ofServer(scene.source, Math.floor(shot.start)).players.map(({ id }) => id);
  const unsent = scene.unsent.filter((id) => id !== shot.shooter && living.includes(id));
  const other = subject && !subject.is_entity ? Scene.ofPlayer(scene.source, shot.fired, subject.id) : undefined;
  return [
    shot.killed.length > 0 && `It killed ${shot.killed.join(" and ")}.`,
    blasts.length > 0 &&
      `Its blast reaches ${length(blasts[0].radius)}${isCaught ? "" : `, and caught nobody${shot.is_met ? " else" : ""}`}.`,
    covered.length > 0 && `Within it, but behind cover: ${names(covered)}.`,
    allies.length > 0 && `Within it, but allied: ${names(allies)}.`,
    unsent.length > 0 && `Hidden from the shooter, who was not sent them: ${names(unsent)}.`,
    other?.unsent.includes(shot.shooter) && `${shot.name} was hidden from ${subject?.name} as it fired.`,
    !shot.more && "The replay does not reach this shot's verdicts, so its aim and its way are not shown.",
  ];
}
