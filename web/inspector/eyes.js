// A scene through a player's eyes, drawn by the game's own renderer where there is WebGL.

/** @import { Body, Placed, Shot } from "./api.js" */
/** @import { Mesh } from "../common/meshes.js" */
/** @import { Vector } from "../common/vector.js" */
/** @import { Scene } from "./scene.js" */
import { Camera } from "../common/camera.js";
import { sheet } from "../common/dom.js";
import { drawPlayer } from "../common/figures.js";
import { drawFurniture } from "../common/furniture.js";
import { Renderer } from "../common/renderer.js";
import { Layers } from "../common/solids.js";
import { teamColour } from "../common/teams.js";
import { add, clamp, dot, mix, radians, size, sub, unit } from "../common/vector.js";
import { Overlay } from "./overlay.js";
import { Painter } from "./painter.js";
import { endOf } from "./scene.js";

/** Across a picture's shorter side, in degrees. */
export const WIDE = 80;
const SUBJECT = [0.2, 0.66, 0.96];
const BYSTANDER = [0.5, 0.55, 0.65];

/**
 * A ray or a swing is seen along its aim. Anything else is seen from its muzzle, looking at where it was decided.
 * @param {Shot} shot
 */
function lookOf(shot) {
  if (!shot.muzzle && shot.cause !== "blast") return shot.more?.aim ?? shot.direction;
  const to = sub(endOf(shot, shot.length ?? 0), shot.eye);
  return size(to) > 0.1 ? unit(to) : (shot.more?.aim ?? shot.direction);
}

/**
 * The field of view, in degrees, that holds the target in both of its places and every pellet, with some of the level.
 * @param {Scene} scene
 * @param {Shot} shot
 */
export function fittingView(scene, shot) {
  const balls = [shot.subject, scene.real].flatMap((body) => (body ? scene.parts(body).flat() : []));
  const pellets = scene.shot?.tracer.rays.map((ray) => ({ at: add(shot.eye, ray.direction), radius: 0 })) ?? [];
  const angles = [...balls, ...pellets].map(({ at, radius }) => {
    const to = sub(at, shot.eye);
    return Math.acos(clamp(dot(unit(to), lookOf(shot)), -1, 1)) + Math.atan(radius / size(to));
  });
  return balls.length ? Math.round(clamp((Math.max(...angles) * 1.5 * 360) / Math.PI, 2, 100)) : WIDE;
}

export class Eyes {
  #meshes;
  /** It is made for the first picture, and draws all of them. @type {?(Renderer | Painter)} */
  #renderer = null;

  /** @param {{level: Mesh, movers: Mesh[]}} meshes */
  constructor(meshes) {
    this.#meshes = meshes;
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   * @param {{degrees: number, other?: number}} options `other` is the player whom the picture beside it is of.
   */
  draw(canvas, scene, { degrees, other }) {
    const paper = sheet(canvas);
    const { pen, width, height } = paper;
    const tall = 2 * Math.atan((Math.tan((degrees * Math.PI) / 360) * height) / Math.min(width, height));
    const { shot, viewer } = scene;
    const camera = shot
      ? Camera.along(shot.eye, lookOf(shot), tall)
      : viewer && new Camera(scene.eye(viewer), radians(viewer.yaw), radians(viewer.pitch), tall);
    canvas.ariaLabel = "Nothing";
    if (!camera) return;
    const movers = this.#meshes.movers.map((mesh, number) => ({ mesh, offset: scene.movers[number] ?? [0, 0, 0] }));
    this.#renderer ??= Renderer.create(document.createElement("canvas")) ?? new Painter();
    this.#renderer.draw({ camera, level: this.#meshes.level, movers, layers: solidsOf(scene) }, [width, height]);
    pen.drawImage(this.#renderer.canvas, 0, 0, width, height);
    const written = new Overlay(paper, camera, scene).draw(other);
    canvas.ariaLabel = ["The player's view", ...written].join("; ");
  }
}

/** @param {Scene} scene */
function solidsOf(scene) {
  const [layers, { rules, shot, viewer }] = [new Layers(), scene];
  /** @type {(body: Placed, otherwise: Vector) => Vector} */
  const colourOf = ({ team }, otherwise) => (team === null ? otherwise : teamColour(team));
  for (const body of scene.players.filter(({ id }) => !scene.unsent.includes(id))) {
    const hitboxes = scene.parts(body).map(([a, b]) => ({ a: a.at, b: b.at, radius: a.radius }));
    const pose = { yaw: radians(body.yaw), pitch: radians(body.pitch), velocity: [0, 0, 0], hitboxes };
    const figure = { ...body, ...pose, class: scene.source.scenery.bearers[body.stance]?.class ?? 0 };
    const style = { weapon: rules.weapons[body.weapon], colour: colourOf(body, shot ? BYSTANDER : SUBJECT) };
    if (hitboxes.length) drawPlayer(layers, figure, style);
  }
  const solid = [...scene.props, ...scene.entities.filter((body) => scene.parts(body).length)];
  for (const body of solid) drawHitboxes(layers, scene, body, colourOf(body, BYSTANDER));
  // A subject has no ornament, which might seem to have been hit.
  if (shot?.subject) drawHitboxes(layers, scene, shot.subject, colourOf(shot.subject, SUBJECT));

  /** @param {Body} body */
  const entity = (body) => ({
    ...body,
    kind: body.kind ?? 0,
    state: body.state ?? [],
    yaw: radians(body.yaw),
    flag: scene.flag(body),
  });
  const entities = scene.entities.filter((body) => !solid.includes(body)).map(entity);
  drawFurniture(
    layers,
    { entities, props: [], projectiles: scene.projectiles() },
    { rules, viewer: viewer?.id ?? -1, time: scene.time / 60 },
  );
  for (const { origin, direction, length, faded, shooter } of scene.rays()) {
    const [from, to] = [add(origin, [0, -0.25, 0]), add(origin, direction, length ?? 0)];
    const look = { colour: [1, 0.86, 0.5], glow: 1, alpha: 0.9 * (1 - faded) };
    if (length)
      layers.blended.capsule(
        mix(from, to, shooter === viewer?.id ? Math.min(0.6 / length, 1) : 0),
        to,
        0.008,
        look,
        0.02,
      );
  }
  for (const { centre, radius, faded } of scene.blasts()) {
    layers.blended.ball(centre, radius, { colour: [1, 0.55, 0.2], glow: 1, rim: -1, alpha: 0.4 * (1 - faded) });
  }
  return layers;
}

/**
 * @param {Layers} layers
 * @param {Scene} scene
 * @param {Placed} body
 * @param {Vector} colour
 */
function drawHitboxes({ opaque }, scene, body, colour) {
  for (const part of scene.parts(body)) {
    const [first, deep, high, , wide, far] = part.map(({ at }) => at);
    if (part.length === 2) opaque.capsule(first, deep, part[0].radius, { colour, glow: 0.15 });
    else {
      const [foot, sides] = [mix(first, far, 0.5), [wide, deep].map((corner) => size(sub(corner, first)))];
      opaque.beam(foot, add(foot, sub(high, first)), sides, { colour }, radians(body.yaw));
    }
  }
}
