// The browser's client for the duel, which is tickback's built-in fighting game. The game and its rollback run in
// WebAssembly, and the server referees the match. A page calls `joinDuel`, and only supplies buttons and draws.

/** @import { EffectEvent, Fight, InputDelay, JoinOptions } from "./types.js" */
import { Client, Connection } from "./connection.js";
import { releaseAllInputs } from "./rollback.js";

/**
 * Joins a duel's room and resolves to its client, or rejects with a `JoinError`.
 * @param {JoinOptions} options
 */
export async function joinDuel(options) {
  return new DuelClient(await Connection.open("duel", options));
}

/** A client in a duel's room. In each frame, call `setInput`, then `update`, and then draw the `fight`. */
export class DuelClient extends Client {
  #core;

  /** @param {Connection} connection */
  constructor(connection) {
    super(connection);
    this.#core = connection.core;
    connection.releaseControls = () => releaseAllInputs(this);
  }

  /**
   * Sets the buttons that the player holds until the next call.
   * @param {number} buttons A bit mask. From the lowest bit, the buttons are left, right, jump, block, punch and kick.
   * @param {number} index With several local players, the player's position in the fight's `seats`.
   */
  setInput(buttons, index = 0) {
    this.#core.call({ duel: { setInput: [index, buttons] } });
  }

  /**
   * Sets this client's own input delay, which can change during a match.
   * @param {InputDelay} delay
   */
  setInputDelay(delay) {
    this.#core.call({ duel: { setInputDelay: delay } });
  }

  /** @returns {EffectEvent[]} The `hit` and `block` effects to play or cancel since the last call, in order. */
  effects() {
    return this.#core.call({ duel: "effects" });
  }

  /** @returns {?Fight} The predicted and confirmed states of the duel, or `null` until the match starts. */
  fight() {
    return this.#core.call({ duel: "fight" });
  }
}
