// The sliders that worsen the player's link, the rewind switch, and the tally.

/** @import { Client } from "../client/index.js" */
import { byId, find, make } from "../common/dom.js";
import { kept, setLink } from "./api.js";
import { newTally } from "./shots.js";

const STEP_MS = 50;

export class Panel {
  tallies = { rewind: newTally(), noRewind: newTally() };
  #rewind = find("#rewind", HTMLInputElement);
  #latency = slider("latency", " ms");
  #jitter = slider("jitter", " ms");
  #loss = slider("loss", "%");
  /** What the server has been told for this connection. */
  #told = "";
  #isTelling = false;

  /** @param {() => void} onSwitch */
  constructor(onSwitch) {
    this.#rewind.checked = kept("rewind") !== "false";
    this.#rewind.addEventListener("change", () => {
      kept("rewind", String(this.#rewind.checked));
      onSwitch();
    });
    byId("reset").addEventListener("click", () => {
      for (const tally of Object.values(this.tallies)) Object.assign(tally, newTally());
    });
  }

  /** @returns {"rewind" | "noRewind"} */
  get room() {
    return this.#rewind.checked ? "rewind" : "noRewind";
  }

  /** @param {string} code */
  press(code) {
    if (code === "KeyX" && this.#rewind.checkVisibility()) this.#rewind.click();
    if (code !== "BracketLeft" && code !== "BracketRight") return;
    this.#latency.valueAsNumber += code === "BracketLeft" ? -STEP_MS : STEP_MS;
    this.#latency.dispatchEvent(new Event("input"));
  }

  /** A new connection starts with a perfect link. */
  forgetLink() {
    this.#told = "";
  }

  /** @param {Client} client */
  refresh(client) {
    this.#tell(client);
    const { roundTripMs, downlinkLoss } = client.link();
    const measured = `measured ${Math.round(roundTripMs ?? 0)} ms, ${Math.round(downlinkLoss * 100)}% lost`;
    byId("measured").textContent = roundTripMs === null ? "" : measured;
    const rows = /** @type {const} */ (["rewind", "noRewind"]).map((room) => {
      const { seen, given, agreed, pellets } = this.tallies[room];
      const share = pellets ? `${Math.floor((agreed * 100) / pellets)}%` : "–";
      const cells = [room === "rewind" ? "Rewind" : "None", String(seen), String(given), share];
      const row = make("tr", ...cells.map((text) => make("td", text)));
      row.classList.toggle("current", room === this.room);
      return row;
    });
    find("#tally tbody", HTMLElement).replaceChildren(...rows);
  }

  /** @param {Client} client */
  async #tell({ ticket, status }) {
    const [latencyMs, jitterMs, percent] = [this.#latency, this.#jitter, this.#loss].map((it) => it.valueAsNumber);
    const wanted = [ticket, latencyMs, jitterMs, percent].join();
    if (status === "reconnecting") this.forgetLink();
    if (status !== "joined" || !ticket || this.#isTelling || wanted === this.#told) return;
    this.#isTelling = true;
    if (await setLink(ticket, { latencyMs, jitterMs, loss: percent / 100 })) this.#told = wanted;
    this.#isTelling = false;
  }
}

/**
 * @param {string} id
 * @param {string} unit
 */
function slider(id, unit) {
  const input = find(`#${id}`, HTMLInputElement);
  const show = () => void (byId(`${id}-value`).textContent = `${kept(id, input.value) ?? input.value}${unit}`);
  input.value = kept(id) ?? input.defaultValue;
  input.addEventListener("input", show);
  show();
  return input;
}
