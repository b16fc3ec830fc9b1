// Runs the duel, which is the built-in fighting game, on the play page (the browser demo). main.js calls
// `DuelGame.frame` once for each animation frame, to send the player's buttons, advance the rollback client and draw
// the result.

/** @import { DuelClient } from "../client/index.js" */
/** @import { Fight } from "../client/types.js" */
/** @import { Controls } from "./controls.js" */
import { drawDuel } from "./duel-view.js";

/** The keys for each button, in the order of the buttons' bits: left, right, jump, block, punch and kick. */
const KEYS_BY_BUTTON = [
  ["KeyA", "ArrowLeft"],
  ["KeyD", "ArrowRight"],
  ["KeyW", "ArrowUp", "Space"],
  ["KeyS", "ArrowDown"],
  ["KeyJ"],
  ["KeyK"],
];
/** The number of past frames that the chart of rollbacks covers. */
const ROLLBACK_HISTORY_FRAMES = 360;

/** The page's side of one duel: the client, and a short history of its rollbacks for the chart. */
export class DuelGame {
  #controls;
  /**
   * The frame at which each recent rollback happened, and how many frames it went back.
   * @type {{frame: number, depth: number}[]}
   */
  #rollbacks = [];
  /** The predicted and confirmed states on screen, or `null` until the match starts. @type {?Fight} */
  fight = null;

  /**
   * @param {DuelClient} client
   * @param {Controls} controls
   */
  constructor(client, controls) {
    this.client = client;
    this.#controls = controls;
  }

  /** Sends the held buttons, advances the client, notes the latest rollback if there has been one, and draws. */
  frame() {
    let buttons = 0;
    for (const [bit, keys] of KEYS_BY_BUTTON.entries()) {
      if (this.#controls.isPressed(...keys)) buttons |= 1 << bit;
    }
    this.client.setInput(buttons);
    this.client.update();
    const rollbacksBefore = this.fight?.stats.rollbacks ?? Infinity;
    this.fight = this.client.fight();
    const { frame = 0, rollbacks = 0, lastRollback = 0 } = this.fight?.stats ?? {};
    if (rollbacks > rollbacksBefore) this.#rollbacks.push({ frame, depth: lastRollback });
    this.#rollbacks = this.#rollbacks.filter(
      (rollback) => rollback.frame <= frame && rollback.frame > frame - ROLLBACK_HISTORY_FRAMES,
    );
    drawDuel(this.fight, {
      players: this.client.players(),
      rollbacks: this.#rollbacks,
      historyFrames: ROLLBACK_HISTORY_FRAMES,
    });
  }
}
