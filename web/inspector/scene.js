// What one picture holds: the match as the server had it, as a player saw it, or as a shot was judged.

/** @import { Blast, Body, Placed, Ray, Scenery, Shot, Tracer, View } from "./api.js" */
/** @import { Excerpt } from "./excerpt.js" */
import { teamName } from "../common/teams.js";
import { add, mix, sub } from "../common/vector.js";
import { blend, partsOf } from "./bodies.js";

/** How many ticks a ray or a blast stays in a picture. */
const LINGER = 15;

/** @typedef {{excerpt: Excerpt, scenery: Scenery, hasFlags: boolean}} Source */

/** @type {(tick: number) => View} */
const viewAt = (tick) => ({ from: Math.floor(tick), to: Math.ceil(tick), fraction: tick - Math.floor(tick) });

export class Scene {
  /** Those whom the viewer was not sent. @type {number[]} */
  unsent = [];
  /** @type {Tracer[]} */
  tracers = [];
  /** The player whose screen it is. @type {Body | undefined} */
  viewer;
  /** @type {Shot | undefined} */
  shot;
  /** Where the shot's subject really was, when the shot was judged. @type {Body | undefined} */
  real;

  /**
   * @param {Source} source
   * @param {number} tick
   */
  static ofServer(source, tick) {
    return Object.assign(new Scene(source, tick, viewAt(tick)), { tracers: source.excerpt.tracers });
  }

  /**
   * A player is in the present, with the lifts and doors. All else is as far behind as its lag.
   * @param {Source} source
   * @param {number} tick
   * @param {number} id
   */
  static ofPlayer(source, tick, id) {
    const present = Scene.ofServer(source, tick);
    const viewer = present.find(id);
    const view = viewAt(tick - (viewer?.lag ?? 0));
    const scene = new Scene(source, tick, view, present.movers);
    const unsent = [view.from, view.to].flatMap((it) => new Scene(source, it, viewAt(it)).find(id)?.unsent ?? []);
    scene.players = scene.players.filter((body) => body.id !== id);
    return Object.assign(scene, {
      viewer,
      unsent,
      tracers: present.tracers,
      isDead: present.dead.some((it) => it.id === id),
    });
  }

  /**
   * @param {Source} source
   * @param {Shot} shot
   */
  static ofShot(source, shot) {
    const { subject, more } = shot;
    const movers = more?.movers[shot.verdicts.findIndex((it) => it.link === shot.link)];
    const [scene, present] = [new Scene(source, shot.tick, shot.view, movers), Scene.ofServer(source, shot.tick)];
    /** @type {(body: Body, isEntity: boolean) => boolean} */
    const isSubject = (body, isEntity) => body.id === subject?.id && isEntity === subject.is_entity;
    scene.players = scene.players.filter((body) => body.id !== shot.shooter && !isSubject(body, false));
    scene.entities = scene.entities.filter((body) => !isSubject(body, true));
    const real = (subject?.is_entity ? present.entities : present.players).find((body) => body.id === subject?.id);
    // A projectile passed its subject long before it was judged.
    const isComparable = real?.life === subject?.life && !shot.passed;
    const viewer = Scene.ofServer(source, shot.fired).find(shot.shooter);
    return Object.assign(scene, { shot, viewer, real: isComparable ? real : undefined, unsent: more?.unsent ?? [] });
  }

  /**
   * @param {Source} source
   * @param {number} tick
   * @param {View} view
   * @param {?number[][]} [movers] Where they are drawn, if not as the view has them. Their riders go with them.
   */
  constructor(source, tick, view, movers) {
    const [from, to] = [source.excerpt.at(view.from), source.excerpt.at(view.to)];
    const viewed = (from?.movers ?? []).map((it, number) => mix(it, to?.movers?.[number] ?? it, view.fraction));
    this.source = source;
    this.tick = tick;
    this.time = view.from + (view.to - view.from) * view.fraction;
    this.isRecorded = !!from;
    this.isDead = false;
    this.movers = movers ?? viewed;
    const bodies = blend(from?.bodies, to?.bodies, view.fraction).map((body) => {
      const { mover = -1, share = 0 } = body.ride ?? {};
      const shift = this.movers[mover] && viewed[mover] ? sub(this.movers[mover], viewed[mover]) : [0, 0, 0];
      return { ...body, position: add(body.position, shift, share) };
    });
    this.players = bodies.filter((body) => body.id < source.scenery.first_prop);
    this.props = bodies.filter((body) => body.id >= source.scenery.first_prop);
    this.dead = blend(from?.dead, [], 0);
    this.entities = blend(from?.entities, to?.entities, view.fraction);
  }

  get rules() {
    return this.source.scenery.rules;
  }

  /** @param {number} id A player, living or dead. */
  find(id) {
    return [...this.players, ...this.dead].find((body) => body.id === id);
  }

  /** @param {number} id */
  name(id) {
    return this.source.excerpt.name(id, this.tick);
  }

  /** @param {Placed} body */
  parts(body) {
    return partsOf(this.source.scenery, body);
  }

  /** @param {Placed} body */
  eye(body) {
    return add(body.position, [0, this.source.scenery.bearers[body.stance]?.eye ?? 0, 0]);
  }

  /** @param {Body} entity */
  flag({ kind = -1, state = [] }) {
    if (!this.source.hasFlags || this.rules.entityKinds[kind]?.name !== "flag") return null;
    return { isHome: state[0] === 0, carrier: state[0] === 1 ? state[1] : null };
  }

  /** @param {Body} body What a player is and does, in a few words each. */
  describe(body) {
    const { name, crouched } = this.source.scenery.bearers[body.stance] ?? {};
    const hasClasses = this.source.scenery.bearers.slice(0, -1).some((it) => it.name !== name);
    const carried = this.entities.filter((entity) => this.flag(entity)?.carrier === body.id);
    const deeds = [
      body.team !== null && `${teamName(body.team)} team`,
      hasClasses && name,
      crouched && "crouched",
      body.ride && body.grounded && `riding ${this.rules.movers[body.ride.mover]?.name}`,
      // The first format does not say who stood on the ground.
      !body.grounded && body.lag !== undefined && !body.doing?.includes("on a ladder") && "in the air",
      ...(body.doing ?? []),
      ...carried.map((flag) => `carrying the ${teamName(flag.team ?? 0)} flag`),
    ];
    return deeds.filter(Boolean).join(", ");
  }

  /** @returns {(Ray & {faded: number, shooter: number})[]} Those of the last moments. */
  rays() {
    const recent = this.tracers.filter(({ fired }) => fired <= this.tick && this.tick < fired + LINGER);
    return recent.flatMap(({ rays, fired, shooter, weapon }) =>
      rays.map((ray) => ({ ...ray, shooter, length: this.reach(ray, weapon), faded: (this.tick - fired) / LINGER })),
    );
  }

  /**
   * How far a ray went. One that was never fired went nowhere.
   * @param {Ray} ray
   * @param {number} weapon
   */
  reach({ length, kind }, weapon) {
    return length ?? (kind === "void" ? 0 : (this.rules.weapons[weapon]?.range ?? 0));
  }

  /** Those in the air, each with its way so far. */
  projectiles() {
    return this.#fired().flatMap(({ paths, start, weapon, shooter, kind }) => {
      const [steps, step] = [this.time - start, Math.floor(this.time - start)];
      return (paths ?? [])
        .filter((path) => step >= 0 && step + 1 < path.length)
        .map((path) => {
          const position = mix(path[step], path[step + 1], steps - step);
          const velocity = add([0, 0, 0], sub(path[step + 1], path[step]), 60);
          return {
            id: "",
            shooter,
            weapon,
            kind,
            position,
            velocity,
            age: steps / 60,
            way: [...path.slice(0, step + 1), position],
          };
        });
    });
  }

  /** @returns {(Blast & {radius: number, faded: number})[]} */
  blasts() {
    const all = (this.shot ? [this.shot.tracer] : this.#fired()).flatMap(({ blasts, weapon }) =>
      (blasts ?? []).map((blast) => ({
        ...blast,
        radius: this.rules.weapons[weapon]?.splash?.radius ?? 0,
        faded: this.shot ? 0 : (this.time - blast.view_tick) / LINGER,
      })),
    );
    return all.filter(({ faded }) => faded >= 0 && faded < 1);
  }

  #fired() {
    return this.tracers.filter(({ fired }) => fired <= this.tick);
  }
}

/**
 * Where a verdict was decided: at what it met, or where it passed its subject or ended.
 * @param {import("./api.js").Verdict} verdict
 * @param {number} reach
 */
export const endOf = (verdict, reach) => verdict.passed ?? add(verdict.origin, verdict.direction, reach);
