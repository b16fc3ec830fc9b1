// Draws a scene of a recording in first person, as a player saw it or as a shot was aimed. world.js uses this file for
// the inspector's two first-person panels. The game's own WebGL renderer draws the scene if possible, and the software
// renderer does otherwise. The inspector is the web page that plays a recording back. An "open" shot is the shot that
// the page is explaining, and its `subject` is its target: the body that it hit or came closest to.

/** @import { Body, PlacedBody, Shot } from "./api.js" */
/** @import { Mesh } from "../common/meshes.js" */
/** @import { Vector } from "../common/vector.js" */
/** @import { Scene } from "./scene.js" */
import { Camera } from "../common/camera.js";
import { TICK_RATE, prepareCanvas } from "../common/dom.js";
import { drawPlayer } from "../common/figures.js";
import { drawWorldObjects } from "../common/world-objects.js";
import { Renderer } from "../common/renderer.js";
import { Layers } from "../common/solids.js";
import { teamColour } from "../common/teams.js";
import { add, clamp, dot, lerp, radians, magnitude, sub, normalise } from "../common/vector.js";
import { Overlay } from "./overlay.js";
import { SoftwareRenderer } from "./painter.js";
import { verdictPoint } from "./scene.js";

/** The default field of view, across the shorter side of the canvas. */
export const DEFAULT_FOV_DEGREES = 80;
/** The colour of a player without a team. While a shot is open, only the shot's target has this colour. */
const HIGHLIGHT_COLOUR = [0.2, 0.66, 0.96];
const BYSTANDER_COLOUR = [0.5, 0.55, 0.65];

/**
 * Returns the direction in which the camera looks for `shot`. For a ray or a melee swing, that is the shooter's aim.
 * For a projectile or a blast, the camera looks from the muzzle at the point where the shot was decided. Only a
 * projectile has a `muzzle`, and `more.aim` is the aim before spread, if that is known.
 * @param {Shot} shot
 */
function viewDirection(shot) {
  if (!shot.muzzle && shot.cause !== "blast") return shot.more?.aim ?? shot.direction;
  const to = sub(verdictPoint(shot, shot.length ?? 0), shot.eye);
  return magnitude(to) > 0.1 ? normalise(to) : (shot.more?.aim ?? shot.direction);
}

/**
 * Returns a field of view, in degrees, that shows every pellet and the target at both its rewound (lag-compensated) and
 * its actual position, with some of the level around them.
 * @param {Scene} scene
 * @param {Shot} shot
 */
export function fitFieldOfView(scene, shot) {
  const spheres = [shot.subject, scene.actualSubject].flatMap((body) => (body ? scene.hitboxes(body).flat() : []));
  const pellets = scene.shot?.tracer.rays.map((ray) => ({ at: add(shot.eye, ray.direction), radius: 0 })) ?? [];
  const angles = [...spheres, ...pellets].map(({ at, radius }) => {
    const to = sub(at, shot.eye);
    return Math.acos(clamp(dot(normalise(to), viewDirection(shot)), -1, 1)) + Math.atan(radius / magnitude(to));
  });
  return spheres.length ? Math.round(clamp((Math.max(...angles) * 1.5 * 360) / Math.PI, 2, 100)) : DEFAULT_FOV_DEGREES;
}

/** Draws first-person views of one level onto any canvas. */
export class FirstPersonView {
  #meshes;
  /**
   * The renderer, which is created for the first view and shared by all later views.
   * @type {?(Renderer | SoftwareRenderer)}
   */
  #renderer = null;

  /** @param {{level: Mesh, movers: Mesh[]}} meshes The level, and its lifts and doors. */
  constructor(meshes) {
    this.#meshes = meshes;
  }

  /**
   * Draws `scene` from the origin of its open shot, or else through its viewer's eyes, and lists the labels in the
   * canvas's `ariaLabel`. `degrees` is the field of view across the canvas's shorter side. Nothing is drawn if the
   * scene has neither a shot nor a viewer. `other` is the id of the player in the neighbouring panel, who is outlined
   * even behind walls.
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   * @param {{degrees: number, other?: number}} options
   */
  draw(canvas, scene, { degrees, other }) {
    const surface = prepareCanvas(canvas);
    const { pen, width, height } = surface;
    const verticalFov = 2 * Math.atan((Math.tan((degrees * Math.PI) / 360) * height) / Math.min(width, height));
    const { shot, viewer } = scene;
    const camera = shot
      ? Camera.lookingAlong(shot.eye, viewDirection(shot), verticalFov)
      : viewer && new Camera(scene.eye(viewer), radians(viewer.yaw), radians(viewer.pitch), verticalFov);
    canvas.ariaLabel = "Nothing";
    if (!camera) return;
    const movers = this.#meshes.movers.map((mesh, number) => ({ mesh, offset: scene.movers[number] ?? [0, 0, 0] }));
    this.#renderer ??= Renderer.create(document.createElement("canvas")) ?? new SoftwareRenderer();
    this.#renderer.draw({ camera, level: this.#meshes.level, movers, layers: buildSolids(scene) }, [width, height]);
    pen.drawImage(this.#renderer.canvas, 0, 0, width, height);
    const labels = new Overlay(surface, camera, scene).draw(other);
    canvas.ariaLabel = ["The player's view", ...labels].join("; ");
  }
}

/**
 * Returns the capsules and boxes for the scene's players, entities, tracers and blasts. Players whom the server
 * withheld from the viewer (`hiddenIds`) are left out.
 * @param {Scene} scene
 */
function buildSolids(scene) {
  const layers = new Layers();
  const { rules, shot, viewer } = scene;
  /** @type {(body: PlacedBody, fallback: Vector) => Vector} */
  const colourOf = ({ team }, fallback) => (team === null ? fallback : teamColour(team));
  for (const body of scene.players.filter(({ id }) => !scene.hiddenIds.includes(id))) {
    const hitboxes = scene.hitboxes(body).map(([a, b]) => ({ a: a.at, b: b.at, radius: a.radius }));
    const pose = { yaw: radians(body.yaw), pitch: radians(body.pitch), velocity: [0, 0, 0], hitboxes };
    // A stance is a set of hitboxes, and `bearers` gives the character class that has each stance.
    const playerClass = scene.source.scenery.bearers[body.stance]?.class ?? 0;
    const figure = { ...body, ...pose, grounded: !!body.grounded, class: playerClass };
    const style = {
      weapon: rules.weapons[body.weapon ?? 0],
      colour: colourOf(body, shot ? BYSTANDER_COLOUR : HIGHLIGHT_COLOUR),
    };
    if (hitboxes.length) drawPlayer(layers, figure, style);
  }
  const solidBodies = scene.entities.filter((body) => scene.hitboxes(body).length);
  for (const body of solidBodies) drawHitboxes(layers, scene, body, colourOf(body, BYSTANDER_COLOUR));
  // The shot's target is drawn as bare hitboxes, because a decoration might look as if it had been hit.
  if (shot?.subject) drawHitboxes(layers, scene, shot.subject, colourOf(shot.subject, HIGHLIGHT_COLOUR));

  /** @param {Body} body */
  const entity = (body) => ({
    ...body,
    kind: body.kind ?? 0,
    state: body.state ?? [],
    yaw: radians(body.yaw),
    pitch: radians(body.pitch),
    flag: scene.flag(body),
  });
  const entities = scene.entities.filter((body) => !solidBodies.includes(body)).map(entity);
  drawWorldObjects(
    layers,
    { entities, projectiles: scene.projectiles() },
    { rules, viewer: viewer?.id ?? -1, time: scene.time / TICK_RATE },
  );
  for (const { origin, direction, length, fade, shooter } of scene.rays()) {
    const from = add(origin, [0, -0.25, 0]);
    const to = add(origin, direction, length ?? 0);
    const look = { colour: [1, 0.86, 0.5], glow: 1, alpha: 0.9 * (1 - fade) };
    if (length)
      layers.blended.capsule(
        lerp(from, to, shooter === viewer?.id ? Math.min(0.6 / length, 1) : 0),
        to,
        0.008,
        look,
        0.02,
      );
  }
  for (const { centre, radius, fade } of scene.blasts()) {
    layers.blended.ball(centre, radius, { colour: [1, 0.55, 0.2], glow: 1, rim: -1, alpha: 0.4 * (1 - fade) });
  }
  return layers;
}

/**
 * Adds the hitboxes of `body` to the opaque layer, as capsules and boxes.
 * @param {Layers} layers
 * @param {Scene} scene
 * @param {PlacedBody} body
 * @param {Vector} colour
 */
function drawHitboxes({ opaque }, scene, body, colour) {
  for (const part of scene.hitboxes(body)) {
    // A capsule has two points, its ends. A box has eight corners, named here by their offsets from the first.
    const [first, cornerZ, cornerY, , cornerX, cornerXZ] = part.map(({ at }) => at);
    if (part.length === 2) opaque.capsule(first, cornerZ, part[0].radius, { colour, glow: 0.15 });
    else {
      const foot = lerp(first, cornerXZ, 0.5);
      const sides = [cornerX, cornerZ].map((corner) => magnitude(sub(corner, first)));
      opaque.beam(foot, add(foot, sub(cornerY, first)), sides, { colour }, radians(body.yaw));
    }
  }
}
