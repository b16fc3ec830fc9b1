// Draws the shooter's 3D view on the play page (the browser demo). The client library reports the state of the world as
// a `Scene`, and `Stage` turns each scene into `Layers`, the renderer's lists of opaque, translucent, overlay and
// first-person shapes. shooter-game.js makes a new `Stage` for each map.

/** @import { Rules, Scene } from "../client/types.js" */
/** @import { Camera } from "../common/camera.js" */
/** @import { Renderer } from "../common/renderer.js" */
/** @import { Vector } from "../common/vector.js" */
import { Mesh } from "../common/meshes.js";
import { Layers } from "../common/solids.js";
import { Effects } from "./effects.js";
import { drawViewModel, drawPlayer } from "../common/figures.js";
import { drawWorldObjects } from "../common/world-objects.js";
import { teamColour } from "../common/teams.js";

const HIT_FLASH_SECONDS = 0.08;

/** The meshes of one map, and the purely visual state that lasts between frames. */
export class Stage {
  effects = new Effects();
  #renderer;
  #rules;
  #level;
  /** The meshes of the lifts and doors. */
  #moverMeshes;
  /** The animation clock, in seconds. */
  #time = 0;
  /** The time of the viewer's latest shot, which drives the recoil animation. */
  #lastShotTime = -10;
  /** The time at which the local player last hit each player, by id. @type {Map<number, number>} */
  #lastHitTimes = new Map();
  /**
   * The position of each team's base, by team, which is where the team's flag was last seen at home. The renderer tints
   * each half of the level with the colour of its base.
   * @type {Map<?number, Vector>}
   */
  #bases = new Map();

  /**
   * @param {Renderer} renderer
   * @param {Rules} rules
   * @param {Float32Array} triangles The level's mesh, as nine coordinates for each triangle.
   */
  constructor(renderer, rules, triangles) {
    this.#renderer = renderer;
    this.#rules = rules;
    this.#level = new Mesh(triangles);
    this.#moverMeshes = rules.movers.map((mover) => new Mesh(mover.triangles));
  }

  /** The centre of the level's bounding box, in metres. */
  get levelCentre() {
    return this.#level.min.map((min, axis) => (min + this.#level.max[axis]) / 2);
  }

  /**
   * Makes a player flash white for a moment, to confirm a hit.
   * @param {number} playerId The player's id.
   */
  flashPlayer(playerId) {
    this.#lastHitTimes.set(playerId, this.#time);
  }

  /**
   * Advances the animations by `deltaSeconds`, starts the scene's new effects, and draws the scene.
   * @param {Scene} scene
   * @param {Camera} camera
   * @param {{viewer: number, team: ?number, deltaSeconds: number}} frame `viewer` and `team` are the id and the team of
   *   the scene's `me`, who is the local player or, in a killcam, the killer.
   */
  draw(scene, camera, { viewer, team, deltaSeconds }) {
    this.#time += deltaSeconds;
    const time = this.#time;
    const rules = this.#rules;
    const layers = new Layers();
    for (const body of scene.players) {
      const isFlashing = time - (this.#lastHitTimes.get(body.id) ?? -1) < HIT_FLASH_SECONDS;
      drawPlayer(layers, body, { weapon: rules.weapons[body.weapon], isFlashing });
    }
    drawWorldObjects(layers, scene, { rules, viewer, time });
    if (scene.effects.some((effect) => effect.type === "shot" && effect.shooter === viewer)) this.#lastShotTime = time;
    const { me } = scene;
    const secondsSinceShot = time - this.#lastShotTime;
    // A living viewer's weapon is drawn, and the viewer's own shots then start at the position of its muzzle.
    const muzzle = me?.health
      ? drawViewModel(layers, camera, me, { weapon: rules.weapons[me.weapon], team, secondsSinceShot, time })
      : null;
    for (const effect of scene.effects) {
      this.effects.add(effect, rules, "shooter" in effect && effect.shooter === viewer ? muzzle : null);
    }
    this.effects.draw(layers, deltaSeconds);

    for (const entity of scene.entities) if (entity.flag?.isHome) this.#bases.set(entity.team, entity.position);
    const homes = Array.from(this.#bases, ([team, position]) => ({ position, colour: teamColour(team) }));
    // `scene.movers` holds how far each lift or door has moved from its place in the level.
    const movers = this.#moverMeshes.map((mesh, index) => ({ mesh, offset: scene.movers[index] ?? [0, 0, 0] }));
    this.#renderer.draw({ camera, level: this.#level, movers, layers, homes });
  }
}
