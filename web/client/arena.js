// The client of a shooter.

/** @import { ArenaEvent, Carried, Controls, Hit, JoinOptions, Rules, Scene, Scoreboard, Shot } from "./types.js" */
/** @import { VoidReason } from "./types.js" */
import { Client, Connection } from "./connection.js";

/**
 * Joins a shooter's room, or rejects with a `JoinError`.
 * @param {JoinOptions} options
 */
export async function joinArena(options) {
  return new ArenaClient(await Connection.open("arena", options));
}

/** In each frame: `setControls`, `fire` if the trigger is down, `update`, and then draw the `scene`. */
export class ArenaClient extends Client {
  #core;
  /** @type {Controls} */
  #held = {};

  /** @param {Connection} connection */
  constructor(connection) {
    super(connection);
    this.#core = connection.core;
    connection.release = () =>
      this.setControls({ yaw: this.#held.yaw, pitch: this.#held.pitch, weapon: this.#held.weapon });
  }

  /**
   * What the player holds from now on. What is left out is let go.
   * @param {Controls} controls
   * @returns {{yaw: number, pitch: number}} The aim as it is sent. Point the camera along this.
   */
  setControls(controls) {
    const aim = this.#call({ setControls: controls });
    this.#held = { ...controls };
    return aim;
  }

  /**
   * Fires along the controls' aim, into the scene that is on screen. So call it before this frame's `update`.
   * @returns {Shot | VoidReason} The shot, or why the weapon cannot fire.
   */
  fire() {
    return this.#call("fire");
  }

  /** @returns {?Scene} What to draw. There is none until the first snapshots have come. */
  scene() {
    return this.#call("scene");
  }

  /**
   * @param {number} tick
   * @returns {?Scene} The others as they were then, if the last second's snapshots span it.
   */
  sceneAt(tick) {
    return this.#call({ sceneAt: tick });
  }

  /** @returns {ArenaEvent[]} What has happened since the last call, in order. */
  events() {
    return this.#call("events");
  }

  /**
   * @param {readonly number[]} from
   * @param {readonly number[]} to
   * @returns {?Hit} The first thing between them in the scene, as a shot would meet it.
   */
  cast(from, to) {
    return this.#call({ cast: [from, to] });
  }

  /** @returns {Carried[]} The player's weapons, as predicted. */
  carried() {
    return this.#call("carried");
  }

  /** @returns {Rules} What stays the same until a `mapChanged` event. */
  rules() {
    return this.#call("rules");
  }

  /** @returns {Scoreboard} */
  scoreboard() {
    return this.#call("scoreboard");
  }

  /** The solid level, without its movers: nine numbers for each triangle. */
  levelTriangles() {
    this.#call("levelTriangles");
    return new Float32Array(this.#core.bytes.buffer);
  }

  /** Keep these, and give them to a later join as `level`, to save the download. */
  levelBytes() {
    this.#call("levelBytes");
    return this.#core.bytes;
  }

  /**
   * The answer is a `teamChanged` or a `teamRefused` event.
   * @param {number} team
   */
  askForTeam(team) {
    this.#call({ askForTeam: team });
  }

  /** Asks for the player's last death as its killer saw it. The answer is a `killcam` event. */
  askForKillcam() {
    this.#call("askForKillcam");
  }

  /**
   * Sends the room's objective a message. One that is `aimed` carries the scene and the aim, as a shot does.
   * @param {number} tag From 64 to 255.
   * @param {Uint8Array} body
   * @param {{aimed?: boolean}} options
   * @returns {?string} Why it was not sent.
   */
  send(tag, body, { aimed = false } = {}) {
    return this.#call({ send: [tag, aimed] }, body);
  }

  /**
   * @param {unknown} arena
   * @param {Uint8Array} [bytes]
   */
  #call(arena, bytes) {
    return this.#core.call({ arena }, bytes);
  }
}
