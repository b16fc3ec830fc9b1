// The client of the built-in fighter, which the server referees.

/** @import { Fight, JoinOptions } from "./types.js" */
import { Client, Connection } from "./connection.js";

/**
 * Joins a duel's room, or rejects with a `JoinError`.
 * @param {JoinOptions} options
 */
export async function joinDuel(options) {
  return new DuelClient(await Connection.open("duel", options));
}

/** In each frame: `setInput`, `update`, and then draw the `fight`. */
export class DuelClient extends Client {
  #core;

  /** @param {Connection} connection */
  constructor(connection) {
    super(connection);
    this.#core = connection.core;
    connection.release = () => this.setInput(0);
  }

  /** @param {number} buttons From the lowest bit: left, right, jump, block, punch and kick. */
  setInput(buttons) {
    this.#core.call({ duel: { setInput: buttons } });
  }

  /** @returns {?Fight} There is none until the match starts. */
  fight() {
    return this.#core.call({ duel: "fight" });
  }
}
