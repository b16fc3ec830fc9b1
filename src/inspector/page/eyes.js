// A shot as its shooter saw it: the level, the hitboxes of the view that it was judged by, and the crosshair.

/** @import { Body, Shape, Shot } from "./api.js" */
/** @import { Camera, Mesh } from "./raster.js" */
/** @import { Scene } from "./world.js" */
import { ballsOf, enter, ghost, place, traceHull } from "./bodies.js";
import { colour, label, length, sheet, stroke, trace } from "./dom.js";
import { paintSlate, rasterise, toCamera } from "./raster.js";
import { add, clamp, cross, dot, sub, turn, unit } from "./vector.js";

/** @typedef {{camera: Camera, image: ImageData, nearness: Float32Array}} Film */

const SUN = unit([0.45, 0.8, 0.3]);

/**
 * A projectile is seen from its muzzle, looking at where it ended.
 * @param {Shot} shot
 * @param {number} scale
 * @returns {Camera}
 */
function cameraOf(shot, scale) {
  const eye = shot.muzzle ?? shot.origin;
  const ahead = unit(sub(add(shot.origin, shot.direction, shot.length || 1), eye));
  const right = Math.abs(ahead[1]) > 0.99999 ? [1, 0, 0] : unit(cross(ahead, [0, 1, 0]));
  return { eye, axes: [right, cross(ahead, right), ahead], scale, perspective: true };
}

/**
 * The field of view, in degrees, that holds the target in both of its places with some of the level around it.
 * @param {Scene} scene
 * @param {Shot} shot
 */
export function fittingView(scene, shot) {
  if (!shot.subject) return 70;
  const bodies = scene.real ? [shot.subject, scene.real] : [shot.subject];
  const circles = bodies.flatMap((body) => scene.shapes(body).flatMap((it) => project(cameraOf(shot, 1), body, it)));
  const reach = Math.max(...circles.map(([x, y, radius]) => Math.max(Math.abs(x), Math.abs(y)) + radius));
  return circles.length ? Math.round(clamp((Math.atan(reach * 1.6) * 360) / Math.PI, 2, 100)) : 70;
}

/**
 * A shape's balls as circles around the middle of the picture; none if it reaches behind the eye.
 * @param {Camera} camera
 * @param {Body} body
 * @param {Shape} shape
 */
function project(camera, body, shape) {
  const balls = ballsOf(shape).map(({ at, radius }) => [...toCamera(camera, place(body, at)), radius]);
  if (balls.some(([, , z, radius]) => z <= radius + 0.05)) return [];
  return balls.map(([x, y, z, radius]) =>
    [x / z, y / z, radius / Math.sqrt(z * z - radius * radius)].map((it) => it * camera.scale),
  );
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Mesh} mesh
 * @param {Scene} scene
 * @param {number} degrees Across the canvas's shorter side.
 */
export function drawEyes(canvas, mesh, scene, degrees) {
  const { shot, real } = scene;
  if (!shot) return;
  const { pen, width, height, density } = sheet(canvas);
  const camera = cameraOf(shot, Math.min(width, height) / 2 / Math.tan((degrees * Math.PI) / 360));
  const film = exposeLevel(mesh, { ...camera, scale: camera.scale * density }, width * density, height * density);
  for (const body of scene.others) scene.shapes(body).forEach((it) => exposeShape(film, body, it, colour("other")));
  const { subject } = shot;
  if (subject) scene.shapes(subject).forEach((shape) => exposeShape(film, subject, shape, colour("seen")));
  pen.putImageData(film.image, 0, 0);

  pen.translate(width / 2, height / 2);
  /** @type {(body: Body, paint: (part: number) => void) => void} */
  const outline = (body, paint) =>
    scene.shapes(body).forEach((shape, part) => {
      traceHull(pen, project(camera, body, shape));
      paint(part);
    });
  if (real) outline(real, () => ghost(pen, colour("real")));
  // The outline shows the target through whatever stopped the shot.
  if (subject && shot.kind === "blocked") outline(subject, () => stroke(pen, `${colour("seen")}a0`, 1));
  drawCrosshair(pen, shot, subject ? toCamera(camera, subject.position)[0] : 0);
}

/**
 * @param {Mesh} mesh
 * @param {Camera} camera
 * @param {number} width
 * @param {number} height
 * @returns {Film}
 */
function exposeLevel(mesh, camera, width, height) {
  const { faces, nearness } = rasterise(mesh, camera, width, height);
  const [image, { eye, axes, scale }, { planes }] = [new ImageData(width, height), camera, mesh];
  /** @type {(axis: number, pixel: number) => number} The metre of the world that a pixel lies in. */
  const cell = (axis, pixel) => {
    const [x, y] = [
      ((pixel % width) + 0.5 - width / 2) / scale,
      (Math.floor(pixel / width) + 0.5 - height / 2) / scale,
    ];
    return Math.floor(eye[axis] + (axes[0][axis] * x + axes[1][axis] * y + axes[2][axis]) / nearness[pixel]);
  };
  /** @type {(face: number, pixel: number) => boolean} A line every metre gives the scale. */
  const onGrid = (face, pixel) => {
    for (let axis = 0; axis < 3; axis++) {
      if (Math.abs(planes[face * 4 + axis]) > 0.7) continue;
      const here = cell(axis, pixel);
      if (here !== cell(axis, pixel + 1) || here !== cell(axis, pixel + width)) return true;
    }
    return false;
  };
  for (let pixel = 0; pixel < faces.length; pixel++) {
    const face = faces[pixel];
    const inner = pixel % width < width - 1 && pixel + width < faces.length;
    const edge = inner && (mesh.hasEdge(face, faces[pixel + 1]) || mesh.hasEdge(face, faces[pixel + width]));
    if (face < 0) {
      paintSlate(image, pixel, edge ? 0.4 : 0);
      continue;
    }
    const sun = Math.abs(planes[face * 4] * SUN[0] + planes[face * 4 + 1] * SUN[1] + planes[face * 4 + 2] * SUN[2]);
    const lines = edge ? 0.55 : inner && onGrid(face, pixel) ? 0.16 : 0;
    paintSlate(image, pixel, (0.1 + 0.46 * sun + lines) * (0.3 + 0.7 * Math.exp(-1 / nearness[pixel] / 35)));
  }
  return { camera, image, nearness };
}

/**
 * Casts a ray for each pixel that the shape may cover, so that its edge is the hitbox's own.
 * @param {Film} film
 * @param {Body} body
 * @param {Shape} shape
 * @param {string} ink
 */
function exposeShape({ camera, image, nearness }, body, shape, ink) {
  const { width, height, data } = image;
  const rgb = [1, 3, 5].map((at) => parseInt(ink.slice(at, at + 2), 16));
  const origin = turn(sub(camera.eye, body.position), -body.yaw);
  const [right, down, ahead, sun] = [...camera.axes, SUN].map((axis) => turn(axis, -body.yaw));
  if (ballsOf(shape).every(({ at, radius }) => dot(sub(at, origin), ahead) < -radius)) return;
  const circles = project(camera, body, shape);
  const [[left, last], [top, bottom]] = [width, height].map((pixels, axis) => {
    // Off the middle, perspective stretches a ball beyond its circle.
    const ends = circles.flatMap((it) =>
      [-1, 1].map((way) => it[axis] + way * it[2] * (1.1 + Math.hypot(it[0], it[1]) / camera.scale)),
    );
    const span = circles.length ? [Math.min(...ends) - 1, Math.max(...ends) + 1] : [-pixels, pixels];
    return span.map((end) => clamp(Math.round(end + pixels / 2), 0, pixels));
  });
  for (let row = top; row < bottom; row++) {
    const middle = add(ahead, down, (row + 0.5 - height / 2) / camera.scale);
    for (let column = left; column < last; column++) {
      const direction = unit(add(middle, right, (column + 0.5 - width / 2) / camera.scale));
      const [met, pixel] = [enter(shape, origin, direction), row * width + column];
      const near = met ? 1 / (met.distance * dot(direction, ahead)) : -Infinity;
      if (!met || near <= nearness[pixel]) continue;
      nearness[pixel] = near;
      const light = 0.5 - 0.3 * dot(met.normal, direction) + 0.22 * dot(met.normal, sun);
      for (let channel = 0; channel < 3; channel++) data[pixel * 4 + channel] = rgb[channel] * light;
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Shot} shot
 * @param {number} aside How far the target is to its right. The caption takes the other side.
 */
function drawCrosshair(pen, shot, aside) {
  for (const [ink, width] of /** @type {const} */ ([
    [colour("page"), 4],
    [colour("text"), 1.5],
  ])) {
    for (const [x, y] of [
      [1, 0],
      [-1, 0],
      [0, 1],
      [0, -1],
    ]) {
      trace(pen, [
        [x * 8, y * 8],
        [x * 19, y * 19],
      ]);
      stroke(pen, ink, width);
    }
  }
  traceHull(pen, [[0, 0, 2.5]]);
  stroke(pen, colour("page"), 2);
  pen.fillStyle = colour(shot.kind);
  pen.fill();
  if (shot.kind !== "miss" || !shot.miss_by) return;
  pen.font = `600 ${pen.font}`;
  label(pen, `${length(shot.miss_by)} off`, [aside > 0 ? -10 : 10, -16], colour("miss"), aside > 0 ? "right" : "left");
}
