// The entry point of the page that `tickback play` serves. It checks the browser, joins the shooter (the "arena") or
// the fighting game (the "duel") as the menu and the side panel choose, and runs the frame loop. Changing the game, the
// player's name or the rewind (lag compensation) switch leaves the room (one running game on the server) and joins
// again.

/** @import { Goodbye } from "../client/types.js" */
/** @import { Offer } from "./api.js" */
import { JoinError, joinArena, joinDuel } from "../client/index.js";
import { byId, findElement, identifierToWords } from "../common/dom.js";
import { Renderer } from "../common/renderer.js";
import { fetchOffer, joinOptionsFor } from "./api.js";
import { DuelGame } from "./duel-game.js";
import { Controls } from "./controls.js";
import { ShooterGame } from "./shooter-game.js";
import { Menu, showErrorScreen } from "./menu.js";
import { Panel } from "./panel.js";
import { DynamicResolution } from "./resolution.js";

/** How often the panel and the slower parts of the heads-up display are refreshed. */
const REFRESH_INTERVAL_MS = 100;
/** The longest step by which one frame advances the animations. */
const MAX_FRAME_SECONDS = 0.25;
/** How long the notice of a refused pointer lock holds back the refresh that would erase it. */
const POINTER_LOCK_NOTICE_MS = 1500;
const SERVER_GONE_TITLE = "The server has gone";
const SERVER_GONE_ADVICE = "Start `tickback play` again, and then try again.";

/** The whole page: the controls, the menu, the panel, the renderer and the current game. */
class Page {
  controls = new Controls();
  panel = new Panel(() => this.#join());
  /** The current game, or `null` during a join. @type {?(ShooterGame | DuelGame)} */
  game = null;
  /** The server's address and the names of its rooms. */
  #offer;
  #menu;
  #renderer = Renderer.create(findElement("#view", HTMLCanvasElement));
  #resolution = new DynamicResolution();
  /** Cancels the latest join, and silences that join's errors, when another join replaces it. */
  #joinAbort = new AbortController();
  /** The level from the last join, which saves the next join a download. @type {Uint8Array | undefined} */
  #levelBytes;
  #lastFrameMs = 0;
  #lastRefreshMs = 0;

  /** @param {Offer} offer */
  constructor(offer) {
    this.#offer = offer;
    this.#menu = new Menu({
      onPlay: () => this.#startPlaying(),
      onChange: () => this.#join(),
      hasDuel: !!offer.rooms.duel,
    });
    this.controls.onPress = (code) => {
      if (code === "Escape") this.#setPlaying(false);
      this.panel.handleKey(code);
      if (this.game instanceof ShooterGame) this.game.handleKey(code);
    };
    document.addEventListener("pointerlockchange", () => this.#setPlaying(!!document.pointerLockElement));
    // These are the canvases of the shooter and of the duel.
    for (const id of ["view", "ring"]) byId(id).addEventListener("click", () => this.game && this.#startPlaying());
    this.#join();
    requestAnimationFrame(this.#frame);
  }

  /** Hands the controls to the game. The shooter first needs the pointer lock, whose event calls `#setPlaying`. */
  async #startPlaying() {
    if (this.#menu.game === "duel") return this.#setPlaying(true);
    try {
      await byId("view").requestPointerLock();
    } catch {
      // A browser refuses the lock for a moment after Escape.
      byId("status").textContent = "The browser kept the mouse. Click again.";
      this.#lastRefreshMs = performance.now() + POINTER_LOCK_NOTICE_MS;
    }
  }

  /**
   * Hides the menu and gives the keys to the game, or does the reverse.
   * @param {boolean} isPlaying
   */
  #setPlaying(isPlaying) {
    if (!isPlaying) document.exitPointerLock?.();
    this.controls.isActive = isPlaying;
    this.controls.releaseAll();
    document.body.classList.toggle("playing", isPlaying);
  }

  /** Leaves the current room, joins the chosen room, and shows an error screen if that connection fails or ends. */
  async #join() {
    this.game?.client.leave();
    this.game = null;
    this.#joinAbort.abort();
    this.#joinAbort = new AbortController();
    const { signal } = this.#joinAbort;
    if (this.#menu.game === "arena" && !this.#renderer) {
      const text = "The shooter is drawn with WebGL 2. Turn on graphics acceleration in the browser's settings.";
      return showErrorScreen("This browser has no WebGL", text, { offersDuel: !!this.#offer.rooms.duel });
    }
    byId("status").textContent = "Joining…";
    try {
      const game = await this.#connect(signal);
      if (signal.aborted) return game.client.leave();
      this.game = game;
      this.panel.resendConditions();
      this.#menu.enablePlay();
      const goodbye = await game.client.closed;
      if (!signal.aborted) await showDisconnection(goodbye);
    } catch (error) {
      if (signal.aborted) return;
      await showDisconnection(
        error instanceof JoinError ? { code: error.code, reason: error.message } : { code: "", reason: `${error}` },
      );
    }
  }

  /**
   * Connects to the chosen room, and returns the game that plays in that room.
   * @param {AbortSignal} signal
   */
  async #connect(signal) {
    const { rooms } = this.#offer;
    const renderer = this.#renderer;
    const { room } = this.panel;
    /** @param {{received: number, total: number}} download */
    const onDownload = ({ received, total }) => {
      byId("status").textContent = `Loading the level: ${Math.floor((received * 100) / total)}%`;
    };
    const options = { ...joinOptionsFor(this.#offer), name: this.#menu.name, signal, onDownload };
    if (this.#menu.game === "duel" || !renderer) {
      const duel = await joinDuel({ ...options, room: rooms.duel ?? "" });
      this.#menu.linkToRecording({ room: duel.welcome.room });
      return new DuelGame(duel, this.controls);
    }
    const client = await joinArena({ ...options, room: rooms[room], level: this.#levelBytes });
    this.#levelBytes = client.levelBytes();
    return new ShooterGame(client, {
      renderer,
      controls: this.controls,
      menu: this.#menu,
      tally: this.panel.tallies[room],
    });
  }

  /**
   * Runs one animation frame and requests the next. An exception stops the loop and shows an error screen.
   * @param {number} nowMs
   */
  #frame = (nowMs) => {
    const { game } = this;
    const elapsedMs = nowMs - this.#lastFrameMs;
    this.#lastFrameMs = nowMs;
    try {
      if (game && game.client.status !== "closed") this.#runFrame(game, nowMs, elapsedMs);
    } catch (error) {
      this.#joinAbort.abort();
      game?.client.leave();
      showErrorScreen("The page has failed", `${error}`);
      throw error;
    }
    this.controls.endFrame();
    requestAnimationFrame(this.#frame);
  };

  /**
   * Advances and draws the game, and refreshes the panel and the status line when a refresh is due.
   * @param {ShooterGame | DuelGame} game
   * @param {number} nowMs
   * @param {number} elapsedMs The time since the last frame.
   */
  #runFrame(game, nowMs, elapsedMs) {
    if (game instanceof ShooterGame && this.#renderer) {
      this.#resolution.recordFrame(elapsedMs);
      this.#renderer.scale = this.#resolution.scale;
    }
    game.frame(Math.min(elapsedMs / 1000, MAX_FRAME_SECONDS));
    if (nowMs - this.#lastRefreshMs < REFRESH_INTERVAL_MS) return;
    this.#lastRefreshMs = nowMs;
    this.panel.refresh(game.client);
    if (game instanceof ShooterGame) game.refresh();
    /** @type {Record<string, string>} */
    const notices = { reconnecting: "The connection has dropped. Reconnecting…", loading: "Loading the next map…" };
    byId("status").textContent = notices[game.client.status] ?? "";
  }
}

/**
 * Shows why the connection ended. The function makes an HTTP request to learn whether the server has stopped, or has
 * only closed this client.
 * @param {Goodbye} goodbye
 */
async function showDisconnection({ code, reason }) {
  const isGone = code === "shutdown" || !(await fetchOffer().catch(() => null));
  if (isGone) return showErrorScreen(SERVER_GONE_TITLE, SERVER_GONE_ADVICE);
  const title = code === "replaced" ? "Another tab has your place" : "You are out of the game";
  showErrorScreen(title, `${identifierToWords(reason || code)}.`);
}

if ("WebTransport" in window) {
  const offer = await fetchOffer().catch(() => showErrorScreen(SERVER_GONE_TITLE, SERVER_GONE_ADVICE));
  // The page is a global so that the browser's console and the tests can reach it.
  if (offer) Object.assign(window, { tickback: new Page(offer) });
} else {
  const advice = isSecureContext
    ? "Open this link in a current Chrome, Edge or Firefox."
    : "Open this page by HTTPS, or as localhost.";
  showErrorScreen("This browser has no WebTransport", `The game is played over it. ${advice}`);
}
