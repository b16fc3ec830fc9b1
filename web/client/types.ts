// The types of the plain data that the npm package's clients accept and return. Most are the JSON that the Rust client
// writes, in crates/tickback-web. Unless a comment says otherwise, lengths are in metres, Y is up, angles are in
// radians, and `weapon` and `class` are indices into `Rules`. A tick is one of the server's 60 steps a second.

export type Vector = readonly [number, number, number];
/** The state of a client's connection. A client is `loading` while it downloads the next map. */
export type Status = "connecting" | "joined" | "loading" | "reconnecting" | "closed";

/** The server and room to join, and the player's identity. */
export interface JoinOptions {
  /** A host and a port, such as `127.0.0.1:7777`. */
  server: string;
  /** A kind of room, such as `ctf`, or one room of it, such as `ctf/finals`. */
  room: string;
  /**
   * The server's `web-cert-sha256`, in hex. Omit the hashes if browsers trust the server's certificate. A function is
   * called for each attempt to connect, so that a client can reconnect after the certificate is renewed.
   */
  certificateHashes?: string | string[] | (() => Promise<string | string[]>);
  name?: string;
  /** A signed join token, for a server that requires one. */
  token?: string;
  /** The game's own build id, for a server that requires one. */
  build?: string;
  spectator?: boolean;
  /** How many players share this client, in a rollback room whose `max_local_players` allows it. The default is 1. */
  localPlayers?: number;
  /** The result of an earlier `levelBytes` call, which saves downloading the same level again. */
  level?: Uint8Array;
  /** Receives the progress of the level's download, in bytes. */
  onDownload?: (progress: { received: number; total: number }) => void;
  /** Cancels the join. */
  signal?: AbortSignal;
}

/** The reason that a client was closed. */
export interface Goodbye {
  /** A close code's name, such as `shutdown`. */
  code: string;
  reason: string;
}

/** The details that a room sends when it admits a client. */
export interface Welcome {
  /** The id of this client's own player. */
  id: number;
  room: string;
  mode: string;
  map: string | null;
}

/** The connection's quality, as the client measures it. Packet losses are fractions, from 0 to 1. */
export interface Link {
  roundTripMs: number | null;
  uplinkLoss: number;
  downlinkLoss: number;
}

/** A member of the room. */
export interface Player {
  id: number;
  name: string;
  team: number | null;
  isBot: boolean;
}

/** An event that every kind of room has. A `dropped` player has lost the connection, but still has a slot. */
export type Notice =
  | { type: "joined" | "teamChanged"; player: Player }
  | { type: "left"; id: number; code: string }
  | { type: "dropped" | "returned"; id: number }
  | { type: "matchStarted"; matchId: string }
  | { type: "matchEnded"; reason: string; scores: { id: number; score: number }[] }
  | { type: "won"; team: number | null; player: number | null }
  | { type: "chat"; from: number; name: string; text: string; audience: "everyone" | "team" | "spectators" }
  | { type: "chatRefused"; reason: string };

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

/** An event in a shooter's room. In a `damage` event, `from` is the direction from the victim to the source. */
export type ArenaEvent =
  | Notice
  | Verdict
  | (Blame & { type: "damage"; amount: number; health: number; from: Vector | null })
  | (Blame & { type: "death" })
  | { type: "flag"; deed: "taken" | "dropped" | "returned" | "captured"; team: number; player: number | null }
  | { type: "pickedUp"; pickup: number }
  | { type: "score"; id: number; score: number }
  | { type: "killcam"; killcam: Killcam | null }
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

/**
 * A deterministic game that a rollback client drives. Keep to integers: `Math.sin` and the like differ between
 * browsers.
 */
export interface Game {
  /** Sets up frame 0. All randomness must come from `seed`. `seats` has a seat for each local player. */
  start(match: { seed: number; players: number; seat: number | null; seats: number[] }): void;
  /** Simulates one frame, with an input for each seat. An input may be predicted, and is `null` for an empty seat. */
  advance(inputs: (number | null)[], step: Step): void;
  /** Returns the whole state. Equal states must give equal bytes. */
  save(): ArrayBufferView;
  /** Restores a state that `save` returned. */
  load(state: Uint8Array<ArrayBuffer>): void;
  /** Returns each seat's score once the match is over, and `null` until then. */
  scores?(): number[] | null;
  /** Reports a frame that no rollback can change. */
  confirmed?(frame: number, state: Uint8Array<ArrayBuffer>): void;
  /** Reports that another client's state differs from this client's state at `frame`. */
  desync?(frame: number, other: number | null): void;
  /** Gives both players' states, soon after a match's first `desync`. */
  desyncStates?(report: DesyncReport): void;
  /** Returns the input to assume for a remote seat whose newest known input is `last`. The default is `last`. */
  predict?(seat: number, last: number): number;
  /** Starts an effect. This is called once for each effect, as soon as a predicted frame emits it. */
  playEffect?(effect: RollbackEffect): void;
  /** Stops an effect, because a rollback has shown that it did not happen. */
  cancelEffect?(effect: RollbackEffect): void;
}

/** What a game's `advance` knows besides its inputs. */
export interface Step {
  /** The frame that this step produces. A match's first step produces frame 1. */
  frame: number;
  /** Whether a rollback is simulating this frame again. The game's state must never depend on this. */
  isResimulation: boolean;
  /** Emits an effect. Emit it in every simulation of the frame, or it is cancelled. `value` is a 32-bit integer. */
  emitEffect(name: string, value?: number): void;
}

/** Something for a rollback game to show or to sound. No other recent effect has the same `id`. */
export interface RollbackEffect {
  id: number;
  frame: number;
  name: string;
  value: number;
}

/** An instruction to start or to stop an effect. */
export interface EffectEvent {
  type: "playEffect" | "cancelEffect";
  effect: RollbackEffect;
}

/** A number of frames from 0 to 15, `"auto"` to follow the connection, or `null` for the room's setting. */
export type InputDelay = number | "auto" | null;

/** Two players' states in the first frame that differed. `text` names the first byte that differs. */
export interface DesyncReport<Bytes = Uint8Array<ArrayBuffer>> {
  frame: number;
  text: string;
  /** The first 64 KiB of each state. In a live match, this client's own state is first. */
  states: { player: number; bytes: Bytes }[];
}

/** A recorded match, as `tickback replay FILE --export` writes it. Inputs and states are in hexadecimal. */
export interface ExportedMatch {
  seed: number;
  players: number;
  settings: Record<string, unknown>;
  /** Whether the inputs reach the end of the match. */
  complete: boolean;
  desync: DesyncReport<string> | null;
  /** Each seat's input in each frame, from frame 1. */
  inputs: (string | null)[][];
}

/** A frame that `syncTest` simulated twice with different results, and the two saved states. */
export interface Mismatch {
  frame: number;
  first: Uint8Array;
  second: Uint8Array;
}

/** A rollback client's current frame, and its counters over all its matches. */
export interface RollbackStats {
  frame: number;
  confirmedFrames: number;
  rollbacks: number;
  /** The mean number of frames that a rollback simulated again. */
  meanRollback: number;
  /** The most frames that one rollback simulated again. */
  maxRollback: number;
  /** The frames that the latest rollback simulated again. */
  lastRollback: number;
  /** The ticks in which the game could not advance. */
  stalls: number;
  /** The input delay that is in use now, in frames. */
  inputDelay: number;
  /** The number of this client's inputs that reached the server late, and were still used. */
  lateInputs: number;
  /** The number of this player's inputs that the server had to fill in. */
  replacedInputs: number;
  desyncs: number;
}

/** A rectangle in a duel, in millimetres. */
export interface Box {
  left: number;
  right: number;
  bottom: number;
  top: number;
}

/** One fighter of a duel. The `hurtbox` takes hits, and the `hitbox` of an active attack deals them. */
export interface Fighter {
  hurtbox: Box;
  hitbox: Box | null;
  faces_right: boolean;
  action: string;
  health: number;
  wins: number;
}

/** One frame of the built-in fighting game. */
export interface Duel {
  /** Half the stage's width, in millimetres. */
  half_width: number;
  /** A fighter's full health. */
  health: number;
  round: number;
  period: "ready" | "fight" | "round_over" | "match_over";
  frames_left: number;
  /** The buttons' names, in the order of their bits. */
  buttons: string[];
  fighters: Fighter[];
}

/** A duel as one client sees it. `seat` is the index of the local player's fighter. */
export interface Fight {
  seat: number | null;
  /** The index of each local player's fighter. The first is `seat`. */
  seats: number[];
  /** The newest frame, which uses predicted inputs for the opponent. */
  predicted: Duel;
  /** The newest frame for which every input is known. */
  confirmed: Duel;
  /** How many frames `predicted` is ahead of `confirmed`. */
  ahead: number;
  stats: RollbackStats;
}
