// Turns a scene into a picture.

/** @import { Rules, Scene } from "../client/types.js" */
/** @import { Camera } from "../common/camera.js" */
/** @import { Renderer } from "../common/renderer.js" */
/** @import { Vector } from "../common/vector.js" */
import { Mesh } from "../common/meshes.js";
import { Layers } from "../common/solids.js";
import { Effects } from "./effects.js";
import { drawHand, drawPlayer } from "../common/figures.js";
import { drawFurniture } from "../common/furniture.js";
import { teamColour } from "../common/teams.js";

const FLASH_S = 0.08;

/** One map's. */
export class Stage {
  effects = new Effects();
  #renderer;
  #rules;
  #level;
  #movers;
  #time = 0;
  #shotAt = -10;
  /** @type {Map<number, number>} */
  #hurtAt = new Map();
  /** @type {Map<?number, Vector>} */
  #homes = new Map();

  /**
   * @param {Renderer} renderer
   * @param {Rules} rules
   * @param {Float32Array} triangles
   */
  constructor(renderer, rules, triangles) {
    this.#renderer = renderer;
    this.#rules = rules;
    this.#level = new Mesh(triangles);
    this.#movers = rules.movers.map((mover) => new Mesh(mover.triangles));
  }

  /** Where a new player may look first. */
  get middle() {
    return this.#level.min.map((least, axis) => (least + this.#level.max[axis]) / 2);
  }

  /** @param {number} player */
  flash(player) {
    this.#hurtAt.set(player, this.#time);
  }

  /**
   * @param {Scene} scene
   * @param {Camera} camera
   * @param {{viewer: number, team: ?number, seconds: number}} frame The viewer is the scene's `me`.
   */
  draw(scene, camera, { viewer, team, seconds }) {
    const [layers, rules, time] = [new Layers(), this.#rules, (this.#time += seconds)];
    for (const body of scene.players) {
      const isFlashing = time - (this.#hurtAt.get(body.id) ?? -1) < FLASH_S;
      drawPlayer(layers, body, { weapon: rules.weapons[body.weapon], isFlashing });
    }
    drawFurniture(layers, scene, { rules, viewer, time });
    if (scene.effects.some((effect) => effect.type === "shot" && effect.shooter === viewer)) this.#shotAt = time;
    const [me, sinceShot] = [scene.me, time - this.#shotAt];
    const muzzle = me?.health
      ? drawHand(layers, camera, me, { weapon: rules.weapons[me.weapon], team, sinceShot, time })
      : null;
    for (const effect of scene.effects) {
      this.effects.add(effect, rules, "shooter" in effect && effect.shooter === viewer ? muzzle : null);
    }
    this.effects.draw(layers, seconds);

    for (const entity of scene.entities) if (entity.flag?.isHome) this.#homes.set(entity.team, entity.position);
    const homes = Array.from(this.#homes, ([team, position]) => ({ position, colour: teamColour(team) }));
    const movers = this.#movers.map((mesh, number) => ({ mesh, offset: scene.movers[number] ?? [0, 0, 0] }));
    this.#renderer.draw({ camera, level: this.#level, movers, layers, homes });
  }
}
