// The chosen shot in words and figures.

/** @import { Scenery, Shot } from "./api.js" */
/** @import { Scene } from "./world.js" */
import { byId, length, make, words } from "./dom.js";
import { size, sub } from "./vector.js";

/**
 * @param {Scene} scene
 * @param {Scenery} scenery
 */
export function showVerdict(scene, scenery) {
  const { shot } = scene;
  byId("verdict").hidden = !shot;
  if (!shot) return;
  byId("outcome").dataset.kind = byId("outcome").textContent = shot.kind;
  byId("sentence").textContent = shot.sentence;
  const seen = shot.muzzle ? "the projectile found it" : shot.clamp ? "judged, after the clamp" : "the shooter saw it";
  byId("seen").textContent = `The target as ${seen}`;
  const facts = factsOf(shot, scene, scenery).flatMap(([name, value]) => (value ? [[name, value]] : []));
  byId("facts").replaceChildren(...facts.map(([name, value]) => make("div", make("dt", name), make("dd", value))));
}

/**
 * @param {Shot} shot
 * @param {Scene} scene
 * @param {Scenery} scenery
 * @returns {[string, string | false | null | undefined][]}
 */
function factsOf(shot, { real }, scenery) {
  /** @param {number} value */
  const ms = (value) => `${Math.round(value)} ms`;
  const { subject } = shot;
  return [
    ["Account", shot.account !== shot.name && shot.account],
    ["Round trip", ms(shot.rtt_ms)],
    ["Rewind", ms(shot.rewind_ms)],
    ["Claimed view", shot.clamp ? `${ms(shot.claimed_ms)}, clamped: ${shot.clamp}` : "Used as claimed"],
    ["View and tick", `${shot.view_tick.toFixed(2)} → ${shot.tick}`],
    ["Target moved since", subject && (real ? length(size(sub(real.position, subject.position))) : "Dead or gone")],
    // A hit's sentence has its exact range.
    ["Range", subject && shot.kind !== "hit" && length(size(sub(subject.position, shot.muzzle ?? shot.origin)))],
    ["Weapon", words(scenery.weapons?.[shot.weapon] ?? "")],
    ["Behind cover by then", shot.behind_cover && "Yes"],
  ];
}
