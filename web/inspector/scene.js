// Builds the state of a shooter's match for one picture in the inspector, which is the web page that plays a recording
// back. The same tick can be shown in three ways: as the server had it, as one player saw it (with the other players in
// the past), or as lag compensation rewound it to judge a shot. A body is a player or an entity. A verdict is the
// server's judgement of one pellet, and a shot's `subject` is its target: the body that it hit or came closest to.

/** @import { Blast, Body, PlacedBody, Ray, Scenery, Shot, Tracer, View } from "./api.js" */
/** @import { Excerpt } from "./excerpt.js" */
import { TICK_RATE } from "../common/dom.js";
import { teamName } from "../common/teams.js";
import { add, lerp, sub } from "../common/vector.js";
import { interpolatePoses, hitboxesOf } from "./bodies.js";

/** How many ticks a ray or a blast takes to fade out. */
const FADE_TICKS = 15;

/**
 * The recorded data from which scenes are built. `excerpt` is a few seconds of the recording, and `scenery` has the
 * match's settings and hitboxes. `hasFlags` is true for a match of capture the flag.
 * @typedef {{excerpt: Excerpt, scenery: Scenery, hasFlags: boolean}} Source
 */

/**
 * Returns the view (two ticks and the fraction between them) that shows the fractional `tick`.
 * @type {(tick: number) => View}
 */
const viewAt = (tick) => ({ from: Math.floor(tick), to: Math.ceil(tick), fraction: tick - Math.floor(tick) });

/** The players, entities, movers (lifts and doors) and shots to draw in one view. */
export class Scene {
  /**
   * The ids of the players whom the server withheld from the viewer as out of sight.
   * @type {number[]}
   */
  hiddenIds = [];
  /**
   * The rays, projectile paths and blasts of each shot that may be under way in this scene.
   * @type {Tracer[]}
   */
  tracers = [];
  /**
   * The player through whose eyes the scene is seen, if any.
   * @type {Body | undefined}
   */
  viewer;
  /**
   * The shot that the scene explains, if any.
   * @type {Shot | undefined}
   */
  shot;
  /**
   * The shot's target at its actual position when the shot was judged, as opposed to its rewound position.
   * @type {Body | undefined}
   */
  actualSubject;

  /**
   * Returns the match as the server had it at `tick`, which may be fractional.
   * @param {Source} source
   * @param {number} tick
   */
  static onServer(source, tick) {
    return Object.assign(new Scene(source, tick, viewAt(tick)), { tracers: source.excerpt.tracers });
  }

  /**
   * Returns the match as the player `id` saw it at `tick`. That player and the movers are in the present, as the client
   * predicted them. Everything else is behind by the player's recorded lag.
   * @param {Source} source
   * @param {number} tick
   * @param {number} id
   */
  static seenByPlayer(source, tick, id) {
    const present = Scene.onServer(source, tick);
    const viewer = present.find(id);
    const view = viewAt(tick - (viewer?.lag ?? 0));
    const scene = new Scene(source, tick, view, present.movers);
    const hiddenIds = [view.from, view.to].flatMap(
      (snapshotTick) => new Scene(source, snapshotTick, viewAt(snapshotTick)).find(id)?.unsent ?? [],
    );
    scene.players = scene.players.filter((body) => body.id !== id);
    return Object.assign(scene, {
      viewer,
      hiddenIds,
      tracers: present.tracers,
      isDead: present.dead.some((body) => body.id === id),
    });
  }

  /**
   * Returns the rewound world against which `shot` was judged. The shooter and the target are left out of `players` and
   * `entities`, because the views draw them separately.
   * @param {Source} source
   * @param {Shot} shot
   */
  static forShot(source, shot) {
    const { subject, more } = shot;
    const movers = more?.movers[shot.verdicts.findIndex((verdict) => verdict.link === shot.link)];
    const scene = new Scene(source, shot.tick, shot.view, movers);
    const present = Scene.onServer(source, shot.tick);
    /** @type {(body: Body, isEntity: boolean) => boolean} */
    const isSubject = (body, isEntity) => body.id === subject?.id && isEntity === subject.is_entity;
    scene.players = scene.players.filter((body) => body.id !== shot.shooter && !isSubject(body, false));
    scene.entities = scene.entities.filter((body) => !isSubject(body, true));
    const actual = (subject?.is_entity ? present.entities : present.players).find((body) => body.id === subject?.id);
    // A projectile passes its target long before its verdict, so the target's position at the verdict is irrelevant. So
    // is the position of a target whose `life` has changed, which means a respawn.
    const isComparable = actual?.life === subject?.life && !shot.passed;
    const viewer = Scene.onServer(source, shot.fired).find(shot.shooter);
    return Object.assign(scene, {
      shot,
      viewer,
      actualSubject: isComparable ? actual : undefined,
      hiddenIds: more?.unsent ?? [],
    });
  }

  /**
   * Interpolates the recorded bodies at `view`. `tick` is the server's present. `movers` overrides the movers' offsets
   * in that view, and a player who rides a mover is shifted by the recorded `share` of the difference.
   * @param {Source} source
   * @param {number} tick
   * @param {View} view
   * @param {?number[][]} [movers]
   */
  constructor(source, tick, view, movers) {
    const from = source.excerpt.at(view.from);
    const to = source.excerpt.at(view.to);
    const moversInView = (from?.movers ?? []).map((offset, number) =>
      lerp(offset, to?.movers?.[number] ?? offset, view.fraction),
    );
    this.source = source;
    this.tick = tick;
    /** The fractional tick that the bodies are shown at. */
    this.time = view.from + (view.to - view.from) * view.fraction;
    /** Whether the recording has this moment. */
    this.isRecorded = !!from;
    /** Whether the viewer is dead. */
    this.isDead = false;
    /** Each mover's offset from its place in the level. */
    this.movers = movers ?? moversInView;
    this.players = interpolatePoses(from?.bodies, to?.bodies, view.fraction).map((body) => {
      const { mover = -1, share = 0 } = body.ride ?? {};
      const shift =
        this.movers[mover] && moversInView[mover] ? sub(this.movers[mover], moversInView[mover]) : [0, 0, 0];
      return { ...body, position: add(body.position, shift, share) };
    });
    this.dead = interpolatePoses(from?.dead, [], 0);
    this.entities = interpolatePoses(from?.entities, to?.entities, view.fraction);
  }

  /** The match's weapons, kinds of entity, pickups, movers and trigger volumes. */
  get rules() {
    return this.source.scenery.rules;
  }

  /**
   * Returns the player `id`, living or dead, or undefined if the scene lacks that player.
   * @param {number} id
   */
  find(id) {
    return [...this.players, ...this.dead].find((body) => body.id === id);
  }

  /**
   * Returns the name of the player who had the id `id` at this scene's tick.
   * @param {number} id
   */
  name(id) {
    return this.source.excerpt.name(id, this.tick);
  }

  /**
   * Returns the hitboxes of `body` in world space.
   * @param {PlacedBody} body
   */
  hitboxes(body) {
    return hitboxesOf(this.source.scenery, body);
  }

  /**
   * Returns the position of a player's eyes. The player's `stance` stands for a class and whether the player crouches,
   * and `bearers` describes each stance.
   * @param {PlacedBody} body
   */
  eye(body) {
    return add(body.position, [0, this.source.scenery.bearers[body.stance]?.eye ?? 0, 0]);
  }

  /**
   * Returns whether a flag is at its base and which player carries it, or null if the entity is not a flag.
   * @param {Body} entity
   */
  flag({ kind = -1, state = [] }) {
    if (!this.source.hasFlags || this.rules.entityKinds[kind]?.name !== "flag") return null;
    // A flag's first value is 0 at its base and 1 while carried. Its second value is then the carrier's id.
    return { isHome: state[0] === 0, carrier: state[0] === 1 ? state[1] : null };
  }

  /**
   * Returns a player's team, class and activity as text, such as "crouched, carrying the red flag".
   * @param {Body} body
   */
  describe(body) {
    const { name, crouched } = this.source.scenery.bearers[body.stance] ?? {};
    const hasClasses = this.source.scenery.bearers.slice(0, -1).some((bearer) => bearer.name !== name);
    const carried = this.entities.filter((entity) => this.flag(entity)?.carrier === body.id);
    const phrases = [
      body.team !== null && `${teamName(body.team)} team`,
      hasClasses && name,
      crouched && "crouched",
      body.ride && body.grounded && `riding ${this.rules.movers[body.ride.mover]?.name}`,
      // Version 1 recordings, which have no `lag`, do not say who is on the ground.
      !body.grounded && body.lag !== undefined && !body.doing?.includes("on a ladder") && "in the air",
      ...(body.doing ?? []),
      ...carried.map((flag) => `carrying the ${teamName(flag.team ?? 0)} flag`),
    ];
    return phrases.filter(Boolean).join(", ");
  }

  /**
   * Returns the rays that were fired in the last `FADE_TICKS`. `fade` runs from 0 (just fired) to 1 (gone).
   * @returns {(Ray & {fade: number, shooter: number})[]}
   */
  rays() {
    const recent = this.tracers.filter(({ fired }) => fired <= this.tick && this.tick < fired + FADE_TICKS);
    return recent.flatMap(({ rays, fired, shooter, weapon }) =>
      rays.map((ray) => ({
        ...ray,
        shooter,
        length: this.rayLength(ray, weapon),
        fade: (this.tick - fired) / FADE_TICKS,
      })),
    );
  }

  /**
   * Returns how far `ray` went, in metres. A ray with no recorded length went the weapon's whole range, unless a rule
   * refused the shot.
   * @param {Ray} ray
   * @param {number} weapon
   */
  rayLength({ length, kind }, weapon) {
    return length ?? (kind === "void" ? 0 : (this.rules.weapons[weapon]?.range ?? 0));
  }

  /**
   * Returns the projectiles in flight at the time that this scene shows, each with the `trail` of its path so far.
   * `velocity` is in metres a second, `age` is in seconds, and `kind` is the shot's outcome.
   */
  projectiles() {
    return this.#firedTracers().flatMap(({ paths, start, weapon, shooter, kind }) => {
      const ageTicks = this.time - start;
      const step = Math.floor(this.time - start);
      return (paths ?? [])
        .filter((path) => step >= 0 && step + 1 < path.length)
        .map((path) => {
          const position = lerp(path[step], path[step + 1], ageTicks - step);
          const velocity = add([0, 0, 0], sub(path[step + 1], path[step]), TICK_RATE);
          return {
            id: "",
            shooter,
            weapon,
            kind,
            position,
            velocity,
            age: ageTicks / TICK_RATE,
            trail: [...path.slice(0, step + 1), position],
          };
        });
    });
  }

  /**
   * Returns the blasts of the scene's `shot`, or the recent blasts if the scene has no `shot`. `fade` runs from 0 (new)
   * to 1 (gone).
   * @returns {(Blast & {radius: number, fade: number})[]}
   */
  blasts() {
    const all = (this.shot ? [this.shot.tracer] : this.#firedTracers()).flatMap(({ blasts, weapon }) =>
      (blasts ?? []).map((blast) => ({
        ...blast,
        radius: this.rules.weapons[weapon]?.splash?.radius ?? 0,
        fade: this.shot ? 0 : (this.time - blast.view_tick) / FADE_TICKS,
      })),
    );
    return all.filter(({ fade }) => fade >= 0 && fade < 1);
  }

  /** Returns the tracers of the shots that had been fired by this scene's tick. */
  #firedTracers() {
    return this.tracers.filter(({ fired }) => fired <= this.tick);
  }
}

/**
 * Returns the point at which a verdict was decided: where a projectile passed closest to its target, or else the point
 * `distance` metres along the verdict's ray.
 * @param {import("./api.js").Verdict} verdict
 * @param {number} distance
 */
export const verdictPoint = (verdict, distance) => verdict.passed ?? add(verdict.origin, verdict.direction, distance);
