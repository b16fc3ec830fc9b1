// The browser's client for a shooter, which tickback calls an arena. A game calls `joinArena`, and then drives the
// `ArenaClient` once per frame. Client-side prediction and interpolation run in WebAssembly, behind these methods.

/** @import { ArenaEvent, Carried, Controls, Hit, JoinOptions, Rules, Scene, Scoreboard, Shot } from "./types.js" */
/** @import { VoidReason } from "./types.js" */
import { Client, Connection } from "./connection.js";

/**
 * Joins a shooter's room and resolves to its client, or rejects with a `JoinError`.
 * @param {JoinOptions} options
 */
export async function joinArena(options) {
  return new ArenaClient(await Connection.open("arena", options));
}

/**
 * A client in a shooter's room. In each frame, call `setControls`, then `fire` if the trigger is down, then `update`,
 * and then draw the `scene`.
 */
export class ArenaClient extends Client {
  #core;
  /** @type {Controls} */
  #heldControls = {};

  /** @param {Connection} connection */
  constructor(connection) {
    super(connection);
    this.#core = connection.core;
    connection.releaseControls = () => {
      const { yaw, pitch, weapon } = this.#heldControls;
      this.setControls({ yaw, pitch, weapon });
    };
  }

  /**
   * Sets the controls that the player holds until the next call. A control that is left out is released.
   * @param {Controls} controls
   * @returns {{yaw: number, pitch: number}} The aim as rounded for the wire. Point the camera along this aim.
   */
  setControls(controls) {
    const aim = this.#call({ setControls: controls });
    this.#heldControls = { ...controls };
    return aim;
  }

  /**
   * Fires along the controls' aim, into the scene that is on screen. Call `fire` before this frame's `update`.
   * @returns {Shot | VoidReason} The shot, or why the weapon cannot fire.
   */
  fire() {
    return this.#call("fire");
  }

  /** @returns {?Scene} The scene to draw in this frame, or `null` until the first snapshots have arrived. */
  scene() {
    return this.#call("scene");
  }

  /**
   * Returns the scene at a past tick, without the local player or any effects.
   * @param {number} tick The tick, which may have a fraction.
   * @returns {?Scene} `null` unless the last second's snapshots span the tick.
   */
  sceneAt(tick) {
    return this.#call({ sceneAt: tick });
  }

  /** @returns {ArenaEvent[]} The events that have arrived since the last call, in order. */
  events() {
    return this.#call("events");
  }

  /**
   * Casts a ray between two points in the current scene, as a shot would.
   * @param {readonly number[]} from
   * @param {readonly number[]} to
   * @returns {?Hit} The ray's first hit, or `null` if the line is clear.
   */
  cast(from, to) {
    return this.#call({ cast: [from, to] });
  }

  /** @returns {Carried[]} The local player's weapons, with their predicted ammunition. */
  carried() {
    return this.#call("carried");
  }

  /** @returns {Rules} The room's rules, which stay the same until a `mapChanged` event. */
  rules() {
    return this.#call("rules");
  }

  /** @returns {Scoreboard} */
  scoreboard() {
    return this.#call("scoreboard");
  }

  /** Returns the level's collision mesh, without lifts and doors, as nine coordinates for each triangle. */
  levelTriangles() {
    this.#call("levelTriangles");
    return new Float32Array(this.#core.replyBytes.buffer);
  }

  /** Returns the encoded level. Pass the bytes to a later join as `level` to skip the download. */
  levelBytes() {
    this.#call("levelBytes");
    return this.#core.replyBytes;
  }

  /**
   * Asks the server to move the player to `team`. The answer is a `teamChanged` or a `teamRefused` event.
   * @param {number} team
   */
  askForTeam(team) {
    this.#call({ askForTeam: team });
  }

  /** Asks for a replay of the player's last death from the killer's view. The answer is a `killcam` event. */
  askForKillcam() {
    this.#call("askForKillcam");
  }

  /**
   * Sends a message to the game's rules on the server. An `aimed` message also carries the moment on screen and the
   * aim, as a shot does, for lag compensation.
   * @param {number} tag The kind of message, from 64 to 255.
   * @param {Uint8Array} body
   * @param {{aimed?: boolean}} options
   * @returns {?string} The reason that the message was not sent, or `null` on success.
   */
  send(tag, body, { aimed = false } = {}) {
    return this.#call({ send: [tag, aimed] }, body);
  }

  /**
   * Makes one of the WebAssembly's arena calls, and returns the result.
   * @param {unknown} request
   * @param {Uint8Array} [bytes]
   */
  #call(request, bytes) {
    return this.#core.call({ arena: request }, bytes);
  }
}
