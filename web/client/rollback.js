// Rollback netcode for a deterministic game that is written in JavaScript. The WebAssembly decides when to save, load
// and advance, and this file carries out those requests on the game's `Game` object. The server only relays inputs.
// A game calls `joinRollback` to play, and `syncTest` to check its determinism offline.

/** @import { Game, JoinOptions, Mismatch, Notice, RollbackStats } from "./types.js" */
import { Client, Connection } from "./connection.js";
import { Core } from "./core.js";

/**
 * Joins a room that relays inputs, and resolves to a client that drives `game`, or rejects with a `JoinError`.
 * @param {JoinOptions} options
 * @param {Game} game
 */
export async function joinRollback(options, game) {
  checkGameMethods(game);
  return new RollbackClient(await Connection.open("relay", options), game);
}

/** A client in a relay room. In each frame, call `setInput`, then `update`, which runs the game, and then draw. */
export class RollbackClient extends Client {
  #core;

  /**
   * @param {Connection} connection
   * @param {Game} game
   */
  constructor(connection, game) {
    super(connection);
    this.#core = connection.core;
    connection.releaseControls = () => this.setInput(0);
    connection.afterUpdate = () => serveRequests(this.#core, "relay", game);
  }

  /**
   * Sets the input that the player holds until the next call.
   * @param {number} input Up to 32 bits. 0 is the neutral input.
   */
  setInput(input) {
    // Bit operators give signed results, so make the input unsigned. A value such as NaN is left for `call` to refuse.
    this.#core.call({ relay: { setInput: input | 0 ? input >>> 0 : input } });
  }

  /** @returns {Record<string, unknown>} The room's settings. */
  settings() {
    return this.#core.call({ relay: "settings" });
  }

  /** @returns {Notice[]} The events that have arrived since the last call, in order. */
  events() {
    return this.#core.call({ relay: "notices" });
  }

  /** @returns {RollbackStats} */
  stats() {
    return this.#core.call({ relay: "stats" });
  }
}

/**
 * Plays a game with no server, and rolls back in every frame, to find state that `save` or `load` leaves out.
 * @param {Game} game
 * @param {object} options
 * @param {(frame: number, seat: number) => number} options.input Returns the input of player number `seat`.
 * @param {number} [options.players]
 * @param {number} [options.frames]
 * @param {number} [options.seed]
 * @param {number} [options.depth] How many frames each rollback goes back.
 * @returns {Promise<?Mismatch>} The first frame whose state differed when simulated again, or `null`.
 */
export async function syncTest(game, { input, players = 2, frames = 600, seed = 1, depth = 8 }) {
  checkGameMethods(game);
  const core = await Core.create();
  core.call({ syncTest: { begin: [players, seed, depth] } });
  serveRequests(core, "syncTest", game);
  for (let frame = 1; frame <= frames; frame++) {
    core.call({ syncTest: { step: Array.from({ length: players }, (_, seat) => input(frame, seat) >>> 0) } });
    serveRequests(core, "syncTest", game);
    const mismatch = core.call({ syncTest: "mismatch" });
    if (mismatch) {
      return {
        frame: mismatch.frame,
        first: core.replyBytes.slice(0, mismatch.secondAt),
        second: core.replyBytes.slice(mismatch.secondAt),
      };
    }
  }
  return null;
}

/**
 * Throws a `TypeError` if `game` lacks a required method.
 * @param {Game} game
 */
function checkGameMethods(game) {
  for (const method of /** @type {const} */ (["start", "advance", "save", "load"])) {
    if (typeof game?.[method] !== "function") throw new TypeError(`the game has no \`${method}\` method`);
  }
}

/**
 * Calls the game's method for each pending request of the rollback session or the sync test.
 * @param {Core} core
 * @param {"relay" | "syncTest"} requester
 * @param {Game} game
 */
function serveRequests(core, requester, game) {
  for (let request; (request = core.call({ [requester]: "nextRequest" }));) {
    const { type, seed, players, seat, inputs, frame, other } = request;
    if (type === "start") game.start({ seed, players, seat });
    else if (type === "advance") game.advance(inputs);
    else if (type === "load") game.load(core.replyBytes);
    else if (type === "confirmed") game.confirmed?.(frame, core.replyBytes);
    else if (type === "desync") game.desync?.(frame, other);
    else if (type === "save")
      core.call({ [requester]: { save: game.scores?.() ?? null } }, savedStateBytes(game.save()));
  }
}

/**
 * Returns a byte view of the state that the game's `save` returned.
 * @param {ArrayBufferView} state
 */
function savedStateBytes(state) {
  if (!ArrayBuffer.isView(state)) throw new TypeError("the game's `save` must return a typed array");
  return new Uint8Array(state.buffer, state.byteOffset, state.byteLength);
}
