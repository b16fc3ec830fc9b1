// Joins the room that the menu and the panel name, and runs its frames.

/** @import { Goodbye } from "../client/types.js" */
/** @import { Offer } from "./api.js" */
import { JoinError, joinArena, joinDuel } from "../client/index.js";
import { byId, find, words } from "../common/dom.js";
import { Renderer } from "../common/renderer.js";
import { fetchOffer, whereToJoin } from "./api.js";
import { Bout } from "./bout.js";
import { Controls } from "./controls.js";
import { Match } from "./match.js";
import { Menu, showTrouble } from "./menu.js";
import { Panel } from "./panel.js";
import { Sharpness } from "./sharpness.js";

const REFRESH_MS = 100;
const GONE = "The server has gone";
const RESTART = "Start `tickback play` again, and then try again.";

class Page {
  controls = new Controls();
  panel = new Panel(() => this.#join());
  /** @type {?(Match | Bout)} */
  game = null;
  #offer;
  #menu;
  #renderer = Renderer.create(find("#view", HTMLCanvasElement));
  #sharpness = new Sharpness();
  #joining = new AbortController();
  /** @type {Uint8Array | undefined} */
  #level;
  #drawnAt = 0;
  #refreshedAt = 0;

  /** @param {Offer} offer */
  constructor(offer) {
    this.#offer = offer;
    this.#menu = new Menu({ onPlay: () => this.#play(), onChange: () => this.#join(), hasDuel: !!offer.rooms.duel });
    this.controls.onPress = (code) => {
      if (code === "Escape") this.#setPlaying(false);
      this.panel.press(code);
      if (this.game instanceof Match) this.game.press(code);
    };
    document.addEventListener("pointerlockchange", () => this.#setPlaying(!!document.pointerLockElement));
    for (const id of ["view", "ring"]) byId(id).addEventListener("click", () => this.game && this.#play());
    this.#join();
    requestAnimationFrame(this.#frame);
  }

  async #play() {
    if (this.#menu.game === "duel") return this.#setPlaying(true);
    try {
      await byId("view").requestPointerLock();
    } catch {
      // A browser refuses for a moment after Escape.
      byId("status").textContent = "The browser kept the mouse. Click again.";
      this.#refreshedAt = performance.now() + 1500;
    }
  }

  /** @param {boolean} isPlaying */
  #setPlaying(isPlaying) {
    if (!isPlaying) document.exitPointerLock?.();
    this.controls.isActive = isPlaying;
    this.controls.letGo();
    document.body.classList.toggle("playing", isPlaying);
  }

  async #join() {
    this.game?.client.leave();
    this.game = null;
    this.#joining.abort();
    const { signal } = (this.#joining = new AbortController());
    const [status, offersDuel] = [byId("status"), !!this.#offer.rooms.duel];
    if (this.#menu.game === "arena" && !this.#renderer) {
      const text = "The shooter is drawn with WebGL 2. Turn on graphics acceleration in the browser's settings.";
      return showTrouble("This browser has no WebGL", text, { offersDuel });
    }
    status.textContent = "Joining…";
    try {
      const game = await this.#open(signal);
      if (signal.aborted) return game.client.leave();
      this.game = game;
      this.panel.forgetLink();
      this.#menu.enable();
      const goodbye = await game.client.closed;
      if (!signal.aborted) await explain(goodbye);
    } catch (error) {
      if (signal.aborted) return;
      await explain(
        error instanceof JoinError ? { code: error.code, reason: error.message } : { code: "", reason: `${error}` },
      );
    }
  }

  /** @param {AbortSignal} signal */
  async #open(signal) {
    const [{ rooms }, renderer, room] = [this.#offer, this.#renderer, this.panel.room];
    /** @param {{received: number, total: number}} download */
    const onDownload = ({ received, total }) => {
      byId("status").textContent = `Loading the level: ${Math.floor((received * 100) / total)}%`;
    };
    const options = { ...whereToJoin(this.#offer), name: this.#menu.name, signal, onDownload };
    if (this.#menu.game === "duel" || !renderer) {
      const duel = await joinDuel({ ...options, room: rooms.duel ?? "" });
      this.#menu.offerRecording({ room: duel.welcome.room });
      return new Bout(duel, this.controls);
    }
    const client = await joinArena({ ...options, room: rooms[room], level: this.#level });
    this.#level = client.levelBytes();
    return new Match(client, { renderer, controls: this.controls, menu: this.#menu, tally: this.panel.tallies[room] });
  }

  /** @param {number} now */
  #frame = (now) => {
    const [game, elapsed] = [this.game, now - this.#drawnAt];
    this.#drawnAt = now;
    try {
      if (game && game.client.status !== "closed") this.#run(game, now, elapsed);
    } catch (error) {
      this.#joining.abort();
      game?.client.leave();
      showTrouble("The page has failed", `${error}`);
      throw error;
    }
    this.controls.endFrame();
    requestAnimationFrame(this.#frame);
  };

  /**
   * @param {Match | Bout} game
   * @param {number} now
   * @param {number} elapsed
   */
  #run(game, now, elapsed) {
    if (game instanceof Match && this.#renderer) {
      this.#sharpness.count(elapsed);
      this.#renderer.scale = this.#sharpness.scale;
    }
    game.frame(Math.min(elapsed / 1000, 0.25));
    if (now - this.#refreshedAt < REFRESH_MS) return;
    this.#refreshedAt = now;
    this.panel.refresh(game.client);
    if (game instanceof Match) game.refresh();
    /** @type {Record<string, string>} */
    const notices = { reconnecting: "The connection has dropped. Reconnecting…", loading: "Loading the next map…" };
    byId("status").textContent = notices[game.client.status] ?? "";
  }
}

/** @param {Goodbye} goodbye */
async function explain({ code, reason }) {
  const isGone = code === "shutdown" || !(await fetchOffer().catch(() => null));
  if (isGone) showTrouble(GONE, RESTART);
  else
    showTrouble(
      code === "replaced" ? "Another tab has your place" : "You are out of the game",
      `${words(reason || code)}.`,
    );
}

if ("WebTransport" in window) {
  const offer = await fetchOffer().catch(() => showTrouble(GONE, RESTART));
  // For the console, and for tests.
  if (offer) Object.assign(window, { tickback: new Page(offer) });
} else {
  const advice = isSecureContext
    ? "Open this link in a current Chrome, Edge or Firefox."
    : "Open this page by HTTPS, or as localhost.";
  showTrouble("This browser has no WebTransport", `The game is played over it. ${advice}`);
}
