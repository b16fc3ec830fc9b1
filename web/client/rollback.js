// Rollback netcode for a deterministic game that is written in JavaScript. The WebAssembly decides when to save, load
// and advance, and this file carries out those requests on the game's `Game` object. The server only relays inputs.
// A game calls `joinRollback` to play, and `syncTest` to check its determinism offline.

/** @import { Game, InputDelay, JoinOptions, Mismatch, Notice, RollbackStats } from "./types.js" */
import { Client, Connection } from "./connection.js";
import { Core } from "./core.js";

const MAX_LOCAL_PLAYERS = 8;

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
    connection.releaseControls = () => releaseAllInputs(this);
    connection.afterUpdate = () => serveRequests(this.#core, "relay", game);
  }

  /**
   * Sets the input that the player holds until the next call.
   * @param {number} input Up to 32 bits. 0 is the neutral input.
   * @param {number} index With several local players, the player's position in the `seats` that `start` was given.
   */
  setInput(input, index = 0) {
    // Bit operators give signed results, so make the input unsigned. A value such as NaN is left for `call` to refuse.
    this.#core.call({ relay: { setInput: [index, input | 0 ? input >>> 0 : input] } });
  }

  /**
   * Sets this client's own input delay, which can change during a match.
   * @param {InputDelay} delay
   */
  setInputDelay(delay) {
    this.#core.call({ relay: { setInputDelay: delay } });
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
 * Sets every local player's input to the neutral input.
 * @param {{setInput(input: number, index: number): void}} client
 */
export function releaseAllInputs(client) {
  for (let index = 0; index < MAX_LOCAL_PLAYERS; index++) client.setInput(0, index);
}

/**
 * Throws a `TypeError` if `game` lacks a required method.
 * @param {Game} game
 */
export function checkGameMethods(game) {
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
  /** @type {(name: string, value?: number) => void} */
  const emitEffect = (name, value = 0) => {
    if (requester === "relay") core.call({ relay: { emitEffect: [name, value] } });
  };
  for (let request; (request = core.call({ [requester]: "nextRequest" }));) {
    const { type, seed, players, seats, inputs, frame, isResimulation, other } = request;
    if (type === "start") game.start({ seed, players, seat: seats[0] ?? null, seats });
    else if (type === "advance") game.advance(inputs, { frame, isResimulation, emitEffect });
    else if (type === "load") game.load(core.replyBytes);
    else if (type === "confirmed") game.confirmed?.(frame, core.replyBytes);
    else if (type === "playEffect") game.playEffect?.(request.effect);
    else if (type === "cancelEffect") game.cancelEffect?.(request.effect);
    else if (type === "desync") game.desync?.(frame, other);
    else if (type === "desyncStates") game.desyncStates?.(splitStates(request, core.replyBytes));
    else if (type === "predict" && game.predict)
      core.call({ relay: { predict: game.predict(request.seat, request.last) >>> 0 } });
    else if (type === "save")
      core.call({ [requester]: { save: game.scores?.() ?? null } }, savedStateBytes(game.save()));
  }
}

/**
 * Returns the report of a `desyncStates` request, whose states are end to end in `bytes`.
 * @param {{frame: number, text: string, states: {player: number, length: number}[]}} request
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
function splitStates({ frame, text, states }, bytes) {
  let end = 0;
  return {
    frame,
    text,
    states: states.map(({ player, length }) => ({ player, bytes: bytes.slice(end, (end += length)) })),
  };
}

/**
 * Returns a byte view of the state that the game's `save` returned.
 * @param {ArrayBufferView} state
 */
export function savedStateBytes(state) {
  if (!ArrayBuffer.isView(state)) throw new TypeError("the game's `save` must return a typed array");
  return new Uint8Array(state.buffer, state.byteOffset, state.byteLength);
}
