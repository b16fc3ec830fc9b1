// Where a picture is seen from.

/** @import { Vector } from "./vector.js" */
import { add, cross, dot, sub } from "./vector.js";

const [NEAR, FAR] = [0.05, 2000];

export class Camera {
  /**
   * @param {Vector} eye
   * @param {number} yaw In radians. 0 looks along -Z, and more turns left.
   * @param {number} pitch
   * @param {number} height The angle from the bottom of the picture to its top.
   */
  constructor(eye, yaw, pitch, height = 1.2) {
    this.eye = eye;
    this.ahead = [-Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), -Math.cos(yaw) * Math.cos(pitch)];
    this.right = [Math.cos(yaw), 0, -Math.sin(yaw)];
    this.up = cross(this.right, this.ahead);
    this.zoom = 1 / Math.tan(height / 2);
  }

  /**
   * @param {Vector} eye
   * @param {Vector} way
   * @param {number} [height]
   */
  static along(eye, [x, y, z], height) {
    return new Camera(eye, Math.atan2(-x, -z), Math.atan2(y, Math.hypot(x, z)), height);
  }

  /** @param {Vector} offsets To the right of the eye, above it and ahead of it. */
  place([right, up, ahead]) {
    return add(add(add(this.eye, this.right, right), this.up, up), this.ahead, ahead);
  }

  /**
   * @param {Vector} point
   * @param {{width: number, height: number}} picture
   * @returns {?{x: number, y: number, scale: number}} In pixels, and the pixels in a metre there. None behind the eye.
   */
  project(point, { width, height }) {
    const to = sub(point, this.eye);
    const scale = (this.zoom * height) / 2 / dot(to, this.ahead);
    if (dot(to, this.ahead) < NEAR) return null;
    return { x: width / 2 + dot(to, this.right) * scale, y: height / 2 - dot(to, this.up) * scale, scale };
  }

  /** @param {number} aspect */
  toClip(aspect) {
    const [stretch, shift] = [(FAR + NEAR) / (FAR - NEAR), (-2 * FAR * NEAR) / (FAR - NEAR)];
    const depth = this.#row(this.ahead, stretch, shift);
    const rows = [
      this.#row(this.right, this.zoom / aspect),
      this.#row(this.up, this.zoom),
      depth,
      this.#row(this.ahead, 1),
    ];
    return rows.flat();
  }

  /**
   * As `toClip`, with parallel rays.
   * @param {number} reach From the eye, every way.
   */
  toFlatClip(reach) {
    return [...[this.right, this.up, this.ahead].flatMap((axis) => this.#row(axis, 1 / reach)), 0, 0, 0, 1];
  }

  /**
   * @param {Vector} axis
   * @param {number} scale
   */
  #row(axis, scale, shift = 0) {
    return [...axis.map((value) => value * scale), shift - dot(axis, this.eye) * scale];
  }
}
