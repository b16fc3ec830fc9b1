// Updates the parts of the shooter's heads-up display that concern the local player: health, ammunition, the crosshair,
// the hit marker and the damage indicator. shooter-game.js calls these functions. The elements are in index.html.

/** @import { Carried, Me, Rules } from "../client/types.js" */
/** @import { Camera } from "../common/camera.js" */
import { byId, themeColour, findElement, createElement, identifierToWords } from "../common/dom.js";
import { dot } from "../common/vector.js";

/**
 * Shows the local player's health, armour, ammunition and list of weapons. `me.rounds` is `null` for a weapon with no
 * magazine, and `me.reserve` is `null` if the spare rounds are unlimited. `rules` has each class's full health and each
 * weapon's name.
 * @param {Me} me
 * @param {Carried[]} carried
 * @param {Rules} rules
 */
export function showVitals(me, carried, { weapons, classes }) {
  const fullHealth = Math.max(me.health, classes[me.class].health);
  Object.assign(findElement("#health-bar", HTMLMeterElement), {
    max: fullHealth,
    value: me.health,
    low: fullHealth * 0.3,
    optimum: fullHealth,
  });
  byId("health").textContent = String(me.health);
  byId("armour").textContent = me.armour ? `+${me.armour} armour` : "";
  byId("rounds").textContent = me.reloading ? "…" : String(me.rounds ?? me.reserve ?? "∞");
  byId("reserve").textContent = me.rounds === null ? "" : `/ ${me.reserve ?? "∞"}`;
  const items = carried.map(({ weapon }, slot) => {
    const item = createElement(
      "li",
      createElement("kbd", String(slot + 1)),
      ` ${identifierToWords(weapons[weapon].name)}`,
    );
    item.classList.toggle("current", weapon === me.weapon);
    return item;
  });
  byId("weapons").replaceChildren(...items);
}

/**
 * Opens the crosshair to the size of the weapon's spread cone on screen. `me.spreadDegrees` is half the cone's angle,
 * and `camera.zoom` is the focal length in units of half the screen's height.
 * @param {Me} me
 * @param {Camera} camera
 */
export function showCrosshair(me, camera) {
  const gapPx = (Math.tan((me.spreadDegrees * Math.PI) / 180) * camera.zoom * innerHeight) / 2;
  byId("crosshair").style.setProperty("--gap", `${Math.round(Math.min(Math.max(gapPx, 3), 200))}px`);
}

/**
 * Flashes the marker that confirms that the local player damaged or killed another player.
 * @param {"hit" | "kill"} kind
 */
export function showHitMarker(kind) {
  // The theme's "desync" colour is its red.
  byId("hit-marker").style.color = kind === "kill" ? themeColour("desync") : "#fff";
  flashElement("hit-marker", kind === "kill" ? 700 : 300);
}

/**
 * Flashes the screen's edges red, and points an arc towards the source of the damage.
 * @param {?readonly number[]} from The direction from the player to the source, or `null` if there is no source.
 * @param {Camera} camera
 */
export function showDamageIndicator(from, camera) {
  flashElement("hurt", 500);
  if (!from) return;
  const horizontalAhead = [camera.right[2], 0, -camera.right[0]];
  const bearing = Math.atan2(dot(from, camera.right), dot(from, horizontalAhead));
  byId("bearing").style.rotate = `${bearing}rad`;
  flashElement("bearing", 1200);
}

/**
 * Shows a transparent element for half of the duration, and then fades the element out.
 * @param {string} id
 * @param {number} durationMs
 */
function flashElement(id, durationMs) {
  byId(id).animate({ opacity: [1, 1, 0] }, { duration: durationMs });
}
