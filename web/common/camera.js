// A first-person camera, with the projections that the renderer and the 2D overlays need. The play page and the
// inspector both use it. The code that draws players also uses a `Camera` as a local frame of reference, to place
// parts relative to a head or a hand. The inspector is the web page that plays a recording back.

/** @import { Vector } from "./vector.js" */
import { add, cross, dot, sub } from "./vector.js";

const NEAR_PLANE_M = 0.05;
const FAR_PLANE_M = 2000;

/** A position, `eye`, with three unit axes: `right`, `up` and `ahead`. A camera never rolls. */
export class Camera {
  /**
   * @param {Vector} eye
   * @param {number} yaw In radians. A yaw of 0 looks along -Z, and a greater yaw turns left.
   * @param {number} pitch In radians. A positive pitch looks up.
   * @param {number} verticalFov The vertical field of view, in radians.
   */
  constructor(eye, yaw, pitch, verticalFov = 1.2) {
    this.eye = eye;
    this.ahead = [-Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), -Math.cos(yaw) * Math.cos(pitch)];
    this.right = [Math.cos(yaw), 0, -Math.sin(yaw)];
    this.up = cross(this.right, this.ahead);
    /** The focal length, in units of half the picture's height. */
    this.zoom = 1 / Math.tan(verticalFov / 2);
  }

  /**
   * Returns a camera at `eye` that looks along `direction`.
   * @param {Vector} eye
   * @param {Vector} direction
   * @param {number} [verticalFov]
   */
  static lookingAlong(eye, [x, y, z], verticalFov) {
    return new Camera(eye, Math.atan2(-x, -z), Math.atan2(y, Math.hypot(x, z)), verticalFov);
  }

  /**
   * Converts a point from the camera's space to world space.
   * @param {Vector} offsets The metres to the right of the eye, above the eye and ahead of the eye.
   */
  toWorld([right, up, ahead]) {
    return add(add(add(this.eye, this.right, right), this.up, up), this.ahead, ahead);
  }

  /**
   * Projects a world point onto a picture of the given size.
   * @param {Vector} point
   * @param {{width: number, height: number}} picture
   * @returns {?{x: number, y: number, scale: number}} The position in pixels from the top left, and the pixels per
   *   metre at the point's depth. The result is `null` for a point behind the near plane.
   */
  project(point, { width, height }) {
    const fromEye = sub(point, this.eye);
    const depth = dot(fromEye, this.ahead);
    if (depth < NEAR_PLANE_M) return null;
    const scale = (this.zoom * height) / 2 / depth;
    return { x: width / 2 + dot(fromEye, this.right) * scale, y: height / 2 - dot(fromEye, this.up) * scale, scale };
  }

  /**
   * Returns the row-major 4×4 matrix from world space to clip space, with perspective.
   * @param {number} aspect The picture's width divided by its height.
   */
  perspectiveMatrix(aspect) {
    const depthScale = (FAR_PLANE_M + NEAR_PLANE_M) / (FAR_PLANE_M - NEAR_PLANE_M);
    const depthShift = (-2 * FAR_PLANE_M * NEAR_PLANE_M) / (FAR_PLANE_M - NEAR_PLANE_M);
    const rows = [
      this.#matrixRow(this.right, this.zoom / aspect),
      this.#matrixRow(this.up, this.zoom),
      this.#matrixRow(this.ahead, depthScale, depthShift),
      this.#matrixRow(this.ahead, 1),
    ];
    return rows.flat();
  }

  /**
   * Returns the row-major 4×4 matrix from world space to clip space, with an orthographic projection.
   * @param {number} halfExtent The metres that the view covers from the eye, both ways along each axis.
   */
  orthographicMatrix(halfExtent) {
    const axisRows = [this.right, this.up, this.ahead].flatMap((axis) => this.#matrixRow(axis, 1 / halfExtent));
    return [...axisRows, 0, 0, 0, 1];
  }

  /**
   * Returns the matrix row that takes a point's distance from the eye along `axis`, times `scale`, plus `shift`.
   * @param {Vector} axis
   * @param {number} scale
   */
  #matrixRow(axis, scale, shift = 0) {
    return [...axis.map((value) => value * scale), shift - dot(axis, this.eye) * scale];
  }
}
