// The types of a shooter's client. Unless a comment says otherwise, lengths are in metres, Y is up, angles are in
// radians, and `weapon` and `class` are indices into `Rules`. A tick is one of the server's 60 steps a second.

import type { Notice, Player } from "./connection.js";

export type Vector = readonly [number, number, number];

/** The controls that a shooter's player holds. */
export interface Controls {
  /** The direction to walk in, along the world's X and Z. A length of 1 is full speed. */
  walk?: readonly number[];
  /** A yaw of 0 looks along -Z, and a greater yaw turns left. */
  yaw?: number;
  pitch?: number;
  jump?: boolean;
  crouch?: boolean;
  reload?: boolean;
  sprint?: boolean;
  dash?: boolean;
  /** Whether the player aims down the sights. */
  sights?: boolean;
  /** The weapon to hold. */
  weapon?: number;
  /** The class to play in the next life. */
  class?: number | null;
  /** A bit mask of buttons whose meaning the game defines. */
  buttons?: number;
}

/** Everything to draw in one frame of a shooter: the predicted local player, and the interpolated world. */
export interface Scene {
  /** The fractional tick at which the other players are drawn. */
  tick: number;
  /** The local player, as predicted. A spectator has `null`. */
  me: Me | null;
  /** Every other living player that the server sends to this client. */
  players: Body[];
  entities: Entity[];
  projectiles: Projectile[];
  /** The effects that start in this frame. Each effect appears in one scene only. */
  effects: Effect[];
  /** The offset of each of `Rules.movers` from its place in the level. */
  movers: Vector[];
}

/** The local player, after client-side prediction. */
export interface Me {
  position: Vector;
  eye: Vector;
  /** An offset that smooths a reconciliation. Add the offset to `position` and `eye` when you draw. */
  offset: Vector;
  velocity: Vector;
  /** Health is 0 while the player is dead. */
  health: number;
  armour: number;
  grounded: boolean;
  crouched: boolean;
  class: number;
  weapon: number;
  /** The rounds in the magazine, or `null` if the weapon has no magazine. */
  rounds: number | null;
  /** The rounds outside the magazine, or `null` if they are unlimited. */
  reserve: number | null;
  reloading: boolean;
  /** The seconds until the weapon can fire. */
  weaponCooldown: number;
  /** The seconds until the player can dash. */
  dashCooldown: number;
  /** How far the sights are raised, from 0 to 1. */
  sights: number;
  /** Half the angle of the cone in which the next shot will land. */
  spreadDegrees: number;
  /** The yaw and pitch that recoil would add to a shot. Add them to the camera, not to the controls. */
  recoil: readonly [number, number];
  /** Values that the game defines, which every player receives. */
  shown: number[];
}

/** Another player, interpolated between two snapshots. */
export interface Body {
  id: number;
  /** The position of the player's feet. */
  position: Vector;
  yaw: number;
  pitch: number;
  team: number | null;
  /** A number that changes at each respawn. */
  life: number;
  velocity: Vector;
  grounded: boolean;
  crouched: boolean;
  class: number;
  weapon: number;
  /** Values that the game defines, which every player receives. */
  shown: number[];
  /**
   * Whether the position is extrapolated, because a full snapshot had no room for this player. No shot can hit the
   * player in this scene. Near players and those near the crosshair are sent first, so only far ones are affected.
   */
  isExtrapolated: boolean;
  /** The capsules that shots can hit, in world space. */
  hitboxes: { name: string; a: Vector; b: Vector; radius: number }[];
}

export type Shape = { capsule: { a: Vector; b: Vector; radius: number } } | { cuboid: { min: Vector; max: Vector } };

/** The properties that all entities of one kind share. */
export type EntityKind = Table<{
  name: string;
  /**
   * The shapes that shots can meet, relative to an entity's `position` and `yaw`. A shape that has a `pivot` tilts
   * about that point with the entity's `pitch`. Shots pass through an entity that has no hitboxes.
   */
  hitboxes: { name: string; shape: Shape; multiplier: number; pivot: Vector | null }[];
  /** Whether the entities are cover, which stops shots and shelters from blasts as a wall does, and takes no damage. */
  is_cover: boolean;
}>;

/** An object that the game's rules create, such as a flag, a pickup or a shield. */
export interface Entity {
  id: number;
  /** An index into `Rules.entityKinds`. */
  kind: number;
  position: Vector;
  yaw: number;
  pitch: number;
  team: number | null;
  /** Values that the game defines. For a pickup, the first value is an index into `Rules.pickups`. */
  state: number[];
  /** The flag's state, if the entity is a flag in capture the flag. */
  flag: { isHome: boolean; carrier: number | null } | null;
}

export interface Projectile {
  id: string;
  shooter: number;
  weapon: number;
  position: Vector;
  velocity: Vector;
  /** The seconds since the projectile left the muzzle. */
  age: number;
}

/** The kind of thing that a ray hit. */
export type Target = "level" | "mover" | "player" | "entity";

/** A cue to play a visual or a sound, which has no effect on the game. */
export type Effect = { weapon: number } & (
  | { type: "shot"; shooter: number }
  | { type: "tracer"; shooter: number | null; from: Vector; to: Vector }
  | { type: "impact"; shooter: number | null; target: Target; id: number | null; point: Vector; normal: Vector }
  | { type: "bounce"; point: Vector }
  | { type: "blast"; shooter: number | null; point: Vector }
);

/** The first thing that a ray hit. */
export interface Hit {
  target: Target;
  id: number | null;
  /** An index into the target's hitboxes. The index is 0 for the level, a mover and cover. */
  part: number;
  distance: number;
  point: Vector;
  normal: Vector;
}

/** A shot as the client traced it on screen. The server answers each pellet with a `verdict` event. */
export interface Shot {
  id: number;
  weapon: number;
  origin: Vector;
  /** The direction of each pellet. */
  directions: Vector[];
  hits: (Hit & { pellet: number })[];
}

/** The reason that a shot does not count. docs/arena.md explains each reason. */
export type VoidReason = "cooldown" | "reloading" | "switching" | "dead_shooter" | "old_life" | (string & {});

/** The server's hit registration for one pellet of the local player's shot. */
export interface Verdict {
  type: "verdict";
  /** The `id` of the `Shot`. */
  shot: number;
  pellet: number;
  /** The pellet's own verdict has 0. Further victims of its blast or melee swing are numbered from 1. */
  further: number;
  outcome: "hit" | "miss" | "blocked" | "void";
  voidReason: VoidReason | null;
  /** The kind of attack. */
  cause: string;
  /** The player that the pellet hit first. `entity` is set instead if an entity, cover included, stopped the pellet. */
  player: number | null;
  entity: number | null;
  damage: number;
  /** The limit on lag compensation that the shot broke, or `null` if the server judged the view that was on screen. */
  clamp: string | null;
  /** With a clamp, the tick that the server judged instead, which `sceneAt` accepts. */
  judgedAt: number | null;
  /** How far lag compensation rewound the world for the shot. */
  rewindMs: number;
}

/** The victim and the source of some damage or of a death. */
export interface Blame {
  victim: number;
  /** The attacking player, if there was one. */
  by: number | null;
  cause: string;
  weapon: number | null;
  /** The name of the hitbox that was hit. */
  part: string | null;
}

/** A replay of the local player's death from the killer's view. */
export interface Killcam {
  killer: number;
  cause: string;
  weapon: number | null;
  /** In each scene, `me` is the killer. `time` is in seconds. */
  frames: { time: number; eye: Vector; yaw: number; pitch: number; scene: Scene }[];
}

/**
 * An event in a shooter's room. In a `damage` event, `from` is the direction from the victim to the source. At a
 * `spawnFacing` event, turn your aim to `yaw`, which is the way that the player's spawn point faces.
 */
export type ArenaEvent =
  | Notice
  | Verdict
  | (Blame & { type: "damage"; amount: number; health: number; from: Vector | null })
  | (Blame & { type: "death" })
  | { type: "flag"; deed: "taken" | "dropped" | "returned" | "captured"; team: number; player: number | null }
  | { type: "pickedUp"; pickup: number }
  | { type: "score"; id: number; score: number }
  | { type: "killcam"; killcam: Killcam | null }
  | { type: "spawnFacing"; yaw: number }
  | { type: "teamRefused"; reason: string }
  | { type: "mapChanged" }
  | { type: "message"; tag: number; body: number[] };

/** A weapon that the local player carries. `rounds` and `reserve` are as in `Me`. */
export interface Carried {
  weapon: number;
  rounds: number | null;
  reserve: number | null;
}

/** A table of the server's config, with the config's own keys. `Known` gives the types of some of the keys. */
export type Table<Known> = Known & Record<string, unknown>;

/** A weapon's settings. A weapon with neither `projectile` nor `melee` is hitscan. */
export type Weapon = Table<{
  name: string;
  damage: number;
  range: number;
  pellets: number;
  projectile: Table<{ speed: number; gravity: number }> | null;
  splash: Table<{ radius: number }> | null;
  melee: Table<{ arc_degrees: number }> | null;
}>;

/** The parts of a shooter's room that stay the same until the map changes. */
export interface Rules {
  weapons: Weapon[];
  classes: { name: string; health: number; armour: number; weapons: number[]; movement: Table<{ speed: number }> }[];
  entityKinds: EntityKind[];
  pickups: Table<{ name: string; position: Vector; health: number; armour: number; weapon: number | null }>[];
  /** Lifts and doors. `travel` is the offset at the far end, and `triangles` has nine coordinates per triangle. */
  movers: { name: string; travel: Vector; triangles: number[] }[];
  /** Boxes that act on players, such as ladders, jump pads and teleporters. */
  volumes: { name: string; kind: string; min: Vector; max: Vector }[];
  settings: Table<{ friendly_fire: boolean; killcam_ms: number; respawn_ms: number }>;
  /** The settings of the room's objective, such as capture the flag. */
  objective: unknown;
  /** Whether movement is predicted. It is not if the room has a custom pawn, which this package lacks. */
  predictsMovement: boolean;
}

export interface Scoreboard {
  teamScores: number[];
  rows: {
    player: Player;
    score: number;
    kills: number;
    deaths: number;
    stats: Record<string, number>;
    roundTripMs: number | null;
  }[];
}
