// The browser demo's side panel. Its sliders ask the server to add latency, jitter and packet loss to the player's own
// connection. Its rewind switch chooses between a room (a running game) with lag compensation and a room without. Its
// table shows, for each of the two rooms, how often the server's hit registration agreed with the player's screen.

/** @import { Client } from "../client/index.js" */
import { byId, findElement, createElement } from "../common/dom.js";
import { loadChoice, saveChoice, setLinkConditions } from "./api.js";
import { newTally } from "./shots.js";

/** The change in latency for each press of a bracket key. */
const LATENCY_STEP_MS = 50;

/** The panel's elements and state. main.js makes one panel, which lasts across joins. */
export class Panel {
  /**
   * The counts of pellets in each room, which shots.js updates: all that were judged (`pellets`), those that hit on
   * screen (`hitsSeen`) and on the server (`hitsGiven`), and those on which the two `agreed`.
   */
  tallies = { rewind: newTally(), noRewind: newTally() };
  #rewindSwitch = findElement("#rewind", HTMLInputElement);
  #latency = bindSlider("latency", " ms");
  #jitter = bindSlider("jitter", " ms");
  #loss = bindSlider("loss", "%");
  /** The ticket and slider values that the server last accepted, joined into one string for comparison. */
  #sentConditions = "";
  #isSending = false;

  /** @param {() => void} onRewindSwitch Runs when the switch is flipped, so that the page can join the other room. */
  constructor(onRewindSwitch) {
    this.#rewindSwitch.checked = loadChoice("rewind") !== "false";
    this.#rewindSwitch.addEventListener("change", () => {
      saveChoice("rewind", String(this.#rewindSwitch.checked));
      onRewindSwitch();
    });
    byId("reset").addEventListener("click", () => {
      for (const tally of Object.values(this.tallies)) Object.assign(tally, newTally());
    });
  }

  /** @returns {"rewind" | "noRewind"} The shooter's room that the rewind switch selects. */
  get room() {
    return this.#rewindSwitch.checked ? "rewind" : "noRewind";
  }

  /**
   * Handles the panel's shortcuts: X flips the rewind switch, and the bracket keys change the latency.
   * @param {string} code The key's `KeyboardEvent.code`.
   */
  handleKey(code) {
    if (code === "KeyX" && this.#rewindSwitch.checkVisibility()) this.#rewindSwitch.click();
    if (code !== "BracketLeft" && code !== "BracketRight") return;
    this.#latency.valueAsNumber += code === "BracketLeft" ? -LATENCY_STEP_MS : LATENCY_STEP_MS;
    this.#latency.dispatchEvent(new Event("input"));
  }

  /**
   * Makes the next refresh send the sliders' values again. A new connection starts with no simulated latency or loss.
   */
  resendConditions() {
    this.#sentConditions = "";
  }

  /**
   * Sends any changed slider values to the server, and redraws the measured link and the table.
   * @param {Client} client
   */
  refresh(client) {
    this.#sendConditions(client);
    const { roundTripMs, downlinkLoss } = client.link();
    const measured = `measured ${Math.round(roundTripMs ?? 0)} ms, ${Math.round(downlinkLoss * 100)}% lost`;
    byId("measured").textContent = roundTripMs === null ? "" : measured;
    const rows = /** @type {const} */ (["rewind", "noRewind"]).map((room) => {
      const { hitsSeen, hitsGiven, agreed, pellets } = this.tallies[room];
      const agreement = pellets ? `${Math.floor((agreed * 100) / pellets)}%` : "–";
      const cells = [room === "rewind" ? "Rewind" : "None", String(hitsSeen), String(hitsGiven), agreement];
      const row = createElement("tr", ...cells.map((text) => createElement("td", text)));
      row.classList.toggle("current", room === this.room);
      return row;
    });
    findElement("#tally tbody", HTMLElement).replaceChildren(...rows);
  }

  /**
   * Sends the sliders' values, unless the server already has them or a request is in flight. The client's secret
   * `ticket` tells the server which connection the values are for.
   * @param {Client} client
   */
  async #sendConditions({ ticket, status }) {
    const [latencyMs, jitterMs, lossPercent] = [this.#latency, this.#jitter, this.#loss].map(
      (input) => input.valueAsNumber,
    );
    const wanted = [ticket, latencyMs, jitterMs, lossPercent].join();
    if (status === "reconnecting") this.resendConditions();
    if (status !== "joined" || !ticket || this.#isSending || wanted === this.#sentConditions) return;
    this.#isSending = true;
    if (await setLinkConditions(ticket, { latencyMs, jitterMs, loss: lossPercent / 100 }))
      this.#sentConditions = wanted;
    this.#isSending = false;
  }
}

/**
 * Restores a slider's saved value, and saves and displays each change. Returns the slider's element.
 * @param {string} id
 * @param {string} unit The text that follows the displayed value.
 */
function bindSlider(id, unit) {
  const input = findElement(`#${id}`, HTMLInputElement);
  const saveAndShow = () => {
    saveChoice(id, input.value);
    byId(`${id}-value`).textContent = `${input.value}${unit}`;
  };
  input.value = loadChoice(id) ?? input.defaultValue;
  input.addEventListener("input", saveAndShow);
  saveAndShow();
  return input;
}
