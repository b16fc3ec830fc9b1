// Rollback for a game that is written in JavaScript.

/** @import { Game, JoinOptions, Mismatch, Notice, RollbackStats } from "./types.js" */
import { Client, Connection } from "./connection.js";
import { Core } from "./core.js";

/**
 * Joins a relay room, or rejects with a `JoinError`.
 * @param {JoinOptions} options
 * @param {Game} game
 */
export async function joinRollback(options, game) {
  check(game);
  return new RollbackClient(await Connection.open("relay", options), game);
}

/** In each frame: `setInput`, `update`, which calls the game's methods, and then draw the game. */
export class RollbackClient extends Client {
  #core;

  /**
   * @param {Connection} connection
   * @param {Game} game
   */
  constructor(connection, game) {
    super(connection);
    this.#core = connection.core;
    connection.release = () => this.setInput(0);
    connection.updated = () => serve(this.#core, "relay", game);
  }

  /** @param {number} input Up to 32 bits, held from now on. 0 is the neutral input. */
  setInput(input) {
    this.#core.call({ relay: { setInput: input | 0 ? input >>> 0 : input } });
  }

  /** @returns {Record<string, unknown>} The room's settings. */
  settings() {
    return this.#core.call({ relay: "settings" });
  }

  /** @returns {Notice[]} What has happened since the last call, in order. */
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
 * @param {(frame: number, seat: number) => number} options.input
 * @param {number} [options.players]
 * @param {number} [options.frames]
 * @param {number} [options.seed]
 * @param {number} [options.depth] How many frames each rollback goes back.
 * @returns {Promise<?Mismatch>} The first frame that came out differently the second time.
 */
export async function syncTest(game, { input, players = 2, frames = 600, seed = 1, depth = 8 }) {
  check(game);
  const core = await Core.create();
  core.call({ syncTest: { begin: [players, seed, depth] } });
  serve(core, "syncTest", game);
  for (let frame = 1; frame <= frames; frame++) {
    core.call({ syncTest: { step: Array.from({ length: players }, (_, seat) => input(frame, seat) >>> 0) } });
    serve(core, "syncTest", game);
    const found = core.call({ syncTest: "mismatch" });
    if (found) {
      return {
        frame: found.frame,
        first: core.bytes.slice(0, found.secondAt),
        second: core.bytes.slice(found.secondAt),
      };
    }
  }
  return null;
}

/** @param {Game} game */
function check(game) {
  for (const method of /** @type {const} */ (["start", "advance", "save", "load"])) {
    if (typeof game?.[method] !== "function") throw new TypeError(`the game has no \`${method}\` method`);
  }
}

/**
 * Carries out every request that waits.
 * @param {Core} core
 * @param {"relay" | "syncTest"} asker
 * @param {Game} game
 */
function serve(core, asker, game) {
  for (let request; (request = core.call({ [asker]: "nextRequest" }));) {
    const { type, seed, players, seat, inputs, frame, other } = request;
    if (type === "start") game.start({ seed, players, seat });
    else if (type === "advance") game.advance(inputs);
    else if (type === "load") game.load(core.bytes);
    else if (type === "confirmed") game.confirmed?.(frame, core.bytes);
    else if (type === "desync") game.desync?.(frame, other);
    else if (type === "save") core.call({ [asker]: { save: game.scores?.() ?? null } }, bytesOf(game.save()));
  }
}

/** @param {ArrayBufferView} state */
function bytesOf(state) {
  if (!ArrayBuffer.isView(state)) throw new TypeError("the game's `save` must return a typed array");
  return new Uint8Array(state.buffer, state.byteOffset, state.byteLength);
}
