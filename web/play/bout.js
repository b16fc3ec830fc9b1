// A duel's frame: buttons in, and a picture out.

/** @import { DuelClient } from "../client/index.js" */
/** @import { Fight } from "../client/types.js" */
/** @import { Controls } from "./controls.js" */
import { drawRing } from "./ring.js";

/** In the order of the buttons' bits. */
const KEYS = [
  ["KeyA", "ArrowLeft"],
  ["KeyD", "ArrowRight"],
  ["KeyW", "ArrowUp", "Space"],
  ["KeyS", "ArrowDown"],
  ["KeyJ"],
  ["KeyK"],
];
const REMEMBERED_FRAMES = 360;

export class Bout {
  #controls;
  /** @type {{frame: number, depth: number}[]} */
  #rollbacks = [];
  /** @type {?Fight} */
  fight = null;

  /**
   * @param {DuelClient} client
   * @param {Controls} controls
   */
  constructor(client, controls) {
    this.client = client;
    this.#controls = controls;
  }

  frame() {
    this.client.setInput(
      KEYS.reduce((buttons, keys, bit) => buttons | (Number(this.#controls.has(...keys)) << bit), 0),
    );
    this.client.update();
    const before = this.fight?.stats.rollbacks ?? Infinity;
    this.fight = this.client.fight();
    const { frame = 0, rollbacks = 0, lastRollback = 0 } = this.fight?.stats ?? {};
    if (rollbacks > before) this.#rollbacks.push({ frame, depth: lastRollback });
    this.#rollbacks = this.#rollbacks.filter((it) => it.frame <= frame && it.frame > frame - REMEMBERED_FRAMES);
    drawRing(this.fight, { players: this.client.players(), rollbacks: this.#rollbacks, frames: REMEMBERED_FRAMES });
  }
}
