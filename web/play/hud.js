// The player's own health, weapons and crosshair.

/** @import { Carried, Me, Rules } from "../client/types.js" */
/** @import { Camera } from "../common/camera.js" */
import { byId, colour, find, make, words } from "../common/dom.js";
import { dot } from "../common/vector.js";

/**
 * @param {Me} me
 * @param {Carried[]} carried
 * @param {Rules} rules
 */
export function showVitals(me, carried, { weapons, classes }) {
  const full = Math.max(me.health, classes[me.class].health);
  Object.assign(find("#health-bar", HTMLMeterElement), { max: full, value: me.health, low: full * 0.3, optimum: full });
  byId("health").textContent = String(me.health);
  byId("armour").textContent = me.armour ? `+${me.armour} armour` : "";
  byId("rounds").textContent = me.reloading ? "…" : String(me.rounds ?? me.reserve ?? "∞");
  byId("reserve").textContent = me.rounds === null ? "" : `/ ${me.reserve ?? "∞"}`;
  const items = carried.map(({ weapon }, slot) => {
    const item = make("li", make("kbd", String(slot + 1)), ` ${words(weapons[weapon].name)}`);
    item.classList.toggle("current", weapon === me.weapon);
    return item;
  });
  byId("weapons").replaceChildren(...items);
}

/**
 * It is as wide as the shots' cone.
 * @param {Me} me
 * @param {Camera} camera
 */
export function showCrosshair(me, camera) {
  const gap = (Math.tan((me.spreadDegrees * Math.PI) / 180) * camera.zoom * innerHeight) / 2;
  byId("crosshair").style.setProperty("--gap", `${Math.round(Math.min(Math.max(gap, 3), 200))}px`);
}

/** @param {"hit" | "kill"} what */
export function markHit(what) {
  byId("hit-marker").style.color = what === "kill" ? colour("desync") : "#fff";
  fade("hit-marker", what === "kill" ? 700 : 300);
}

/**
 * @param {?readonly number[]} from
 * @param {Camera} camera
 */
export function markHurt(from, camera) {
  fade("hurt", 500);
  if (!from) return;
  byId("bearing").style.rotate =
    `${Math.atan2(dot(from, camera.right), dot(from, [camera.right[2], 0, -camera.right[0]]))}rad`;
  fade("bearing", 1200);
}

/**
 * @param {string} id
 * @param {number} duration
 */
function fade(id, duration) {
  byId(id).animate({ opacity: [1, 1, 0] }, { duration });
}
