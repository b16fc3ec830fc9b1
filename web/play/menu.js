// The browser demo's menu, where the player chooses a game, a character class and a name, and finds links to the match
// inspector. The choices survive a reload. This file also has the error screen that replaces the page when no game can
// be played. The inspector is the web page that plays a recording back.

/** @import { Rules } from "../client/types.js" */
import { byId, findElement, createElement, identifierToWords } from "../common/dom.js";
import { loadChoice, saveChoice } from "./api.js";

/** The menu's elements, and the choices that the player has made in the menu. */
export class Menu {
  /** The chosen game: the shooter ("arena") or the fighting game ("duel"). @type {"arena" | "duel"} */
  game = loadChoice("game") === "duel" ? "duel" : "arena";
  /** The index of the class that the player wants from the next respawn on. */
  chosenClass = Number(loadChoice("class")) || 0;
  #nameInput = findElement("#name", HTMLInputElement);
  #playButton = findElement("#play", HTMLButtonElement);

  /**
   * @param {object} options
   * @param {() => void} options.onPlay Runs when the Play button is clicked.
   * @param {() => void} options.onChange Runs when the game or the name changes, either of which needs a new join.
   * @param {boolean} options.hasDuel Whether the server offers the duel.
   */
  constructor({ onPlay, onChange, hasDuel }) {
    if (!hasDuel) this.game = "arena";
    findElement("#menu nav", HTMLElement).hidden = !hasDuel;
    for (const game of /** @type {const} */ (["arena", "duel"])) {
      byId(`choose-${game}`).addEventListener("click", () => {
        if (game === this.game) return;
        this.game = game;
        saveChoice("game", game);
        this.#showGame();
        onChange();
      });
    }
    this.#nameInput.value = loadChoice("name") ?? "You";
    this.#nameInput.addEventListener("change", () => {
      saveChoice("name", this.#nameInput.value);
      onChange();
    });
    this.#playButton.addEventListener("click", onPlay);
    this.#showGame();
  }

  get name() {
    return this.#nameInput.value.trim() || "You";
  }

  /**
   * Adds a link that opens the current match in the inspector, and keeps the link to the previous match.
   * @param {Record<string, string>} params The inspector's URL parameters, which select the match.
   */
  linkToRecording(params) {
    const [newest] = byId("recordings").querySelectorAll("a");
    const link = Object.assign(createElement("a", "Inspect this match"), { target: "_blank", id: "inspect" });
    link.href = `/inspect/#${new URLSearchParams(params)}`;
    if (newest?.href === link.href) return;
    if (newest) Object.assign(newest, { textContent: "Inspect the match before", id: "" });
    byId("recordings").replaceChildren(link, newest ?? "");
    byId("recordings").hidden = false;
  }

  /** Enables the Play button. main.js calls this method once a join has succeeded. */
  enablePlay() {
    Object.assign(this.#playButton, { disabled: false, textContent: "Play" });
  }

  /**
   * Shows a button for each class in the match's `rules`, with its health, armour and weapons.
   * @param {Rules} rules
   */
  showClasses({ classes, weapons }) {
    const buttons = classes.map(({ name, health, armour, weapons: carried }, index) => {
      const toughness = `${health} health${armour ? `, ${armour} armour` : ""}`;
      const weaponNames = carried.map((weapon) => weapons[weapon].name).join(", ");
      const button = createElement(
        "button",
        createElement("b", identifierToWords(name)),
        createElement("span", toughness),
        createElement("span", identifierToWords(weaponNames)),
      );
      button.addEventListener("click", () => this.chooseClass(index));
      return button;
    });
    byId("classes").replaceChildren(...buttons);
    byId("classes").hidden = classes.length < 2;
    this.chooseClass(this.chosenClass);
  }

  /**
   * Selects a class, and saves the choice.
   * @param {number} classIndex An index past the last class wraps around.
   */
  chooseClass(classIndex) {
    const buttons = Array.from(byId("classes").children);
    this.chosenClass = classIndex % (buttons.length || 1);
    saveChoice("class", String(this.chosenClass));
    buttons.forEach((button, index) => (button.ariaPressed = String(index === this.chosenClass)));
  }

  /** Marks the chosen game's button. The style sheet hides the other game's elements by `data-game`. */
  #showGame() {
    document.body.dataset.game = this.game;
    for (const game of ["arena", "duel"]) byId(`choose-${game}`).ariaPressed = String(game === this.game);
  }
}

/**
 * Replaces the whole page with an error message and a button that reloads the page.
 * @param {string} title
 * @param {string} text
 * @param {{offersDuel?: boolean}} options `offersDuel` adds a button that switches to the duel, which needs no WebGL.
 */
export function showErrorScreen(title, text, { offersDuel = false } = {}) {
  document.exitPointerLock?.();
  document.body.classList.add("troubled");
  byId("trouble-title").textContent = title;
  byId("trouble-text").textContent = text;
  byId("trouble").hidden = false;
  byId("instead").hidden = !offersDuel;
  byId("again").onclick = () => location.reload();
  byId("instead").onclick = () => {
    saveChoice("game", "duel");
    location.reload();
  };
}
