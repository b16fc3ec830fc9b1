// The menu, and the notice that takes the page's place when there can be no game.

/** @import { Rules } from "../client/types.js" */
import { byId, find, make, words } from "../common/dom.js";
import { kept } from "./api.js";

export class Menu {
  /** @type {"arena" | "duel"} */
  game = kept("game") === "duel" ? "duel" : "arena";
  chosenClass = Number(kept("class")) || 0;
  #name = find("#name", HTMLInputElement);
  #play = find("#play", HTMLButtonElement);

  /** @param {{onPlay: () => void, onChange: () => void, hasDuel: boolean}} options */
  constructor({ onPlay, onChange, hasDuel }) {
    if (!hasDuel) this.game = "arena";
    find("#menu nav", HTMLElement).hidden = !hasDuel;
    for (const game of /** @type {const} */ (["arena", "duel"])) {
      byId(`choose-${game}`).addEventListener("click", () => {
        if (game === this.game) return;
        kept("game", (this.game = game));
        this.#showGame();
        onChange();
      });
    }
    this.#name.value = kept("name") ?? "You";
    this.#name.addEventListener("change", () => {
      kept("name", this.#name.value);
      onChange();
    });
    this.#play.addEventListener("click", onPlay);
    this.#showGame();
  }

  get name() {
    return this.#name.value.trim() || "You";
  }

  /**
   * Links to the inspector, for this match and the one before it.
   * @param {Record<string, string>} place
   */
  offerRecording(place) {
    const [newest] = byId("recordings").querySelectorAll("a");
    const link = Object.assign(make("a", "Inspect this match"), { target: "_blank", id: "inspect" });
    link.href = `/inspect/#${new URLSearchParams(place)}`;
    if (newest?.href === link.href) return;
    if (newest) Object.assign(newest, { textContent: "Inspect the match before", id: "" });
    byId("recordings").replaceChildren(link, newest ?? "");
    byId("recordings").hidden = false;
  }

  enable() {
    Object.assign(this.#play, { disabled: false, textContent: "Play" });
  }

  /** @param {Rules} rules */
  offerClasses({ classes, weapons }) {
    const buttons = classes.map(({ name, health, armour, weapons: carried }, number) => {
      const body = `${health} health${armour ? `, ${armour} armour` : ""}`;
      const arms = carried.map((weapon) => weapons[weapon].name).join(", ");
      const button = make("button", make("b", words(name)), make("span", body), make("span", words(arms)));
      button.addEventListener("click", () => this.chooseClass(number));
      return button;
    });
    byId("classes").replaceChildren(...buttons);
    byId("classes").hidden = classes.length < 2;
    this.chooseClass(this.chosenClass);
  }

  /** @param {number} number It wraps around. */
  chooseClass(number) {
    const buttons = Array.from(byId("classes").children);
    this.chosenClass = number % (buttons.length || 1);
    kept("class", String(this.chosenClass));
    buttons.forEach((button, index) => (button.ariaPressed = String(index === this.chosenClass)));
  }

  #showGame() {
    document.body.dataset.game = this.game;
    for (const game of ["arena", "duel"]) byId(`choose-${game}`).ariaPressed = String(game === this.game);
  }
}

/**
 * @param {string} title
 * @param {string} text
 * @param {{offersDuel?: boolean}} options
 */
export function showTrouble(title, text, { offersDuel = false } = {}) {
  document.exitPointerLock?.();
  document.body.classList.add("troubled");
  [byId("trouble-title").textContent, byId("trouble-text").textContent] = [title, text];
  [byId("trouble").hidden, byId("instead").hidden] = [false, !offersDuel];
  byId("again").onclick = () => location.reload();
  byId("instead").onclick = () => {
    kept("game", "duel");
    location.reload();
  };
}
