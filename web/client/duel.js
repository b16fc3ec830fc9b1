// The browser's client for the duel, which is tickback's built-in fighting game. The game and its rollback run in
// WebAssembly, and the server referees the match. A page calls `joinDuel`, and only supplies buttons and draws.

/** @import { Fight, JoinOptions } from "./types.js" */
import { Client, Connection } from "./connection.js";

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
    connection.releaseControls = () => this.setInput(0);
  }

  /**
   * Sets the buttons that the player holds until the next call.
   * @param {number} buttons A bit mask. From the lowest bit, the buttons are left, right, jump, block, punch and kick.
   */
  setInput(buttons) {
    this.#core.call({ duel: { setInput: buttons } });
  }

  /** @returns {?Fight} The predicted and confirmed states of the duel, or `null` until the match starts. */
  fight() {
    return this.#core.call({ duel: "fight" });
  }
}
