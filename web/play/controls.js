// The keyboard and the mouse.

import { clamp } from "../common/vector.js";

const RADIANS_PER_PIXEL = 0.0022;
const STEEPEST = 1.55;

export class Controls {
  yaw = 0;
  pitch = 0;
  /** It is lower through sights. */
  sensitivity = 1;
  /** Whether the game has the keys, and not the menu. */
  isActive = false;
  /** @type {(code: string) => void} */
  onPress = () => {};
  /** @type {Set<string>} */
  #down = new Set();
  /** Pressed since the last frame, so that a tap shorter than one still counts. @type {Set<string>} */
  #tapped = new Set();

  constructor() {
    addEventListener("keydown", (event) => {
      const isTyping = event.target instanceof HTMLInputElement && event.target.type === "text";
      if (!this.isActive || isTyping || event.ctrlKey || event.metaKey || /^F\d/.test(event.code)) return;
      event.preventDefault();
      if (!event.repeat) this.#press(event.code);
    });
    addEventListener("keyup", (event) => this.#down.delete(event.code));
    addEventListener("mousedown", (event) => document.pointerLockElement && this.#press(`Mouse${event.button}`));
    addEventListener("mouseup", (event) => this.#down.delete(`Mouse${event.button}`));
    addEventListener("contextmenu", (event) => document.pointerLockElement && event.preventDefault());
    addEventListener("wheel", (event) => {
      if (document.pointerLockElement && event.deltaY) this.onPress(event.deltaY > 0 ? "WheelDown" : "WheelUp");
    });
    addEventListener("mousemove", ({ movementX, movementY }) => {
      if (!document.pointerLockElement) return;
      const turn = RADIANS_PER_PIXEL * this.sensitivity;
      this.yaw = (this.yaw - movementX * turn) % (2 * Math.PI);
      this.pitch = clamp(this.pitch - movementY * turn, -STEEPEST, STEEPEST);
    });
    addEventListener("blur", () => this.letGo());
  }

  /** @param {string[]} codes */
  has(...codes) {
    return codes.some((code) => this.#down.has(code) || this.#tapped.has(code));
  }

  /** Along the world's X and Z. */
  walk() {
    const ahead = Number(this.has("KeyW", "ArrowUp")) - Number(this.has("KeyS", "ArrowDown"));
    const right = Number(this.has("KeyD", "ArrowRight")) - Number(this.has("KeyA", "ArrowLeft"));
    const [sin, cos] = [Math.sin(this.yaw), Math.cos(this.yaw)];
    return [right * cos - ahead * sin, -right * sin - ahead * cos];
  }

  endFrame() {
    this.#tapped.clear();
  }

  letGo() {
    this.#down.clear();
  }

  /** @param {string} code */
  #press(code) {
    this.#down.add(code);
    this.#tapped.add(code);
    this.onPress(code);
  }
}
