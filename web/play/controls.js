// Collects keyboard and mouse input for the play page, which is the browser demo. Its shooter and its fighting game
// poll `Controls` in each frame, and main.js receives single presses through `onPress`. Keys are named by
// `KeyboardEvent.code`, and mouse buttons are `Mouse0`, `Mouse1` and so on. The mouse counts only while the page holds
// the pointer lock.

import { clamp } from "../common/vector.js";

const RADIANS_PER_PIXEL = 0.0022;
const MAX_PITCH_RADIANS = 1.55;

/** The keys and buttons that the player holds, and the aim in radians that mouse movement has added up to. */
export class Controls {
  yaw = 0;
  pitch = 0;
  /** A factor on the mouse's speed, which the shooter lowers while the player aims down the sights. */
  sensitivity = 1;
  /** Whether key presses go to the game. They do not while the menu is open. */
  isActive = false;
  /** Runs once for each press, and for each `WheelUp` or `WheelDown`. @type {(code: string) => void} */
  onPress = () => {};
  /** @type {Set<string>} */
  #down = new Set();
  /** The keys pressed since the last frame, so that a tap shorter than a frame still counts. @type {Set<string>} */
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
      const radiansPerPixel = RADIANS_PER_PIXEL * this.sensitivity;
      this.yaw = (this.yaw - movementX * radiansPerPixel) % (2 * Math.PI);
      this.pitch = clamp(this.pitch - movementY * radiansPerPixel, -MAX_PITCH_RADIANS, MAX_PITCH_RADIANS);
    });
    addEventListener("blur", () => this.releaseAll());
  }

  /**
   * Returns whether any of the keys is held, or was tapped since the last frame.
   * @param {string[]} codes
   */
  isPressed(...codes) {
    return codes.some((code) => this.#down.has(code) || this.#tapped.has(code));
  }

  /**
   * Returns the direction of the movement keys along the world's X and Z, given the yaw. A yaw of 0 faces -Z, and a
   * greater yaw turns left. Diagonals are not normalised.
   */
  walkDirection() {
    const ahead = Number(this.isPressed("KeyW", "ArrowUp")) - Number(this.isPressed("KeyS", "ArrowDown"));
    const right = Number(this.isPressed("KeyD", "ArrowRight")) - Number(this.isPressed("KeyA", "ArrowLeft"));
    const sin = Math.sin(this.yaw);
    const cos = Math.cos(this.yaw);
    return [right * cos - ahead * sin, -right * sin - ahead * cos];
  }

  /** Forgets this frame's taps. Call `endFrame` after the game has polled the controls. */
  endFrame() {
    this.#tapped.clear();
  }

  /** Treats every held key and button as released, for when the page may miss the real releases. */
  releaseAll() {
    this.#down.clear();
  }

  /**
   * Records a press of the key or button `code`, and reports the press to `onPress`.
   * @param {string} code
   */
  #press(code) {
    this.#down.add(code);
    this.#tapped.add(code);
    this.onPress(code);
  }
}
