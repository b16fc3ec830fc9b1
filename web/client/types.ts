// The plain data that the clients take and give. Lengths are in metres, with Y up, and angles in radians.

export type Vector = readonly [number, number, number];
export type Status = "connecting" | "joined" | "loading" | "reconnecting" | "closed";

export interface JoinOptions {
  /** A host and a port, such as `127.0.0.1:7777`. */
  server: string;
  /** A kind of room, such as `ctf`, or one room of it, such as `ctf/finals`. */
  room: string;
  /**
   * The server's `web-cert-sha256`, in hex. Leave it out if browsers trust its certificate. A function is called for
   * each attempt, so that a client can come back after a renewal.
   */
  certificateHashes?: string | string[] | (() => Promise<string | string[]>);
  name?: string;
  token?: string;
  build?: string;
  spectator?: boolean;
  /** From an earlier `levelBytes`. */
  level?: Uint8Array;
  /** Tells how much of the level has come, in bytes. */
  onDownload?: (progress: { received: number; total: number }) => void;
  /** Gives up the join. */
  signal?: AbortSignal;
}

export interface Goodbye {
  /** A close code's name, such as `shutdown`. */
  code: string;
  reason: string;
}

export interface Welcome {
  /** This client's own player. */
  id: number;
  room: string;
  mode: string;
  map: string | null;
}

/** What the client has measured. Losses are shares, from 0 to 1. */
export interface Link {
  roundTripMs: number | null;
  uplinkLoss: number;
  downlinkLoss: number;
}

export interface Player {
  id: number;
  name: string;
  team: number | null;
  isBot: boolean;
}

export type Notice =
  | { type: "joined" | "teamChanged"; player: Player }
  | { type: "left"; id: number; code: string }
  | { type: "dropped" | "returned"; id: number }
  | { type: "matchStarted"; matchId: string }
  | { type: "matchEnded"; reason: string; scores: { id: number; score: number }[] }
  | { type: "won"; team: number | null; player: number | null }
  | { type: "chat"; from: number; name: string; text: string; audience: "everyone" | "team" | "spectators" }
  | { type: "chatRefused"; reason: string };

export interface Controls {
  /** Along the world's X and Z. A length of 1 is full speed. */
  walk?: readonly number[];
  /** 0 looks along -Z, and more turns left. */
  yaw?: number;
  pitch?: number;
  jump?: boolean;
  crouch?: boolean;
  reload?: boolean;
  sprint?: boolean;
  dash?: boolean;
  sights?: boolean;
  /** An index of the rules' weapons. */
  weapon?: number;
  /** An index of the rules' classes, for the next life. */
  class?: number | null;
  /** The game's own, as bits. */
  buttons?: number;
}

export interface Scene {
  /** The moment that the others are drawn at, with its fraction. */
  tick: number;
  /** The local player, as predicted. A spectator has none. */
  me: Me | null;
  /** Every other living player that this client is sent. */
  players: Body[];
  props: { id: number; position: Vector; yaw: number; shapes: Shape[] }[];
  entities: Entity[];
  projectiles: Projectile[];
  /** Each is in one scene only. */
  effects: Effect[];
  /** How far each of the rules' movers is from its place in the level. */
  movers: Vector[];
}

export interface Me {
  position: Vector;
  eye: Vector;
  /** Add it to `position` and `eye` when you draw, to hide a correction. */
  offset: Vector;
  velocity: Vector;
  /** 0 while dead. */
  health: number;
  armour: number;
  grounded: boolean;
  crouched: boolean;
  class: number;
  weapon: number;
  /** `null` for a weapon with no limit. */
  rounds: number | null;
  reserve: number | null;
  reloading: boolean;
  /** In seconds. */
  weaponCooldown: number;
  dashCooldown: number;
  /** How far the sights are raised, from 0 to 1. */
  sights: number;
  spreadDegrees: number;
  /** The yaw and pitch that recoil would add to a shot. Add them to the camera, not to the controls. */
  recoil: readonly [number, number];
  shown: number[];
}

export interface Body {
  id: number;
  /** Of its feet. */
  position: Vector;
  yaw: number;
  pitch: number;
  team: number | null;
  /** It changes at each respawn. */
  life: number;
  velocity: Vector;
  grounded: boolean;
  crouched: boolean;
  class: number;
  weapon: number;
  shown: number[];
  /** What shots meet, as capsules in the world. */
  hitboxes: { name: string; a: Vector; b: Vector; radius: number }[];
}

export type Shape = { capsule: { a: Vector; b: Vector; radius: number } } | { cuboid: { min: Vector; max: Vector } };

export interface Entity {
  id: number;
  /** An index of the rules' `entityKinds`. */
  kind: number;
  position: Vector;
  yaw: number;
  pitch: number;
  team: number | null;
  /** The game's own. For a pickup, the first is an index of the rules' pickups. */
  state: number[];
  /** In capture the flag. */
  flag: { isHome: boolean; carrier: number | null } | null;
}

export interface Projectile {
  id: string;
  shooter: number;
  weapon: number;
  position: Vector;
  velocity: Vector;
  /** In seconds. */
  age: number;
}

export type Target = "level" | "mover" | "prop" | "player" | "entity";

export type Effect = { weapon: number } & (
  | { type: "shot"; shooter: number }
  | { type: "tracer"; shooter: number | null; from: Vector; to: Vector }
  | { type: "impact"; shooter: number | null; target: Target; id: number | null; point: Vector; normal: Vector }
  | { type: "bounce"; point: Vector }
  | { type: "blast"; shooter: number | null; point: Vector }
);

export interface Hit {
  target: Target;
  id: number | null;
  /** An index of the target's hitboxes. */
  part: number;
  distance: number;
  point: Vector;
  normal: Vector;
}

/** A shot as the screen had it. Each pellet gets a `verdict` event. */
export interface Shot {
  id: number;
  weapon: number;
  origin: Vector;
  /** One for each pellet. */
  directions: Vector[];
  hits: (Hit & { pellet: number })[];
}

/** docs/arena.md explains each. */
export type VoidReason = "cooldown" | "reloading" | "switching" | "dead_shooter" | "old_life" | (string & {});

export interface Verdict {
  type: "verdict";
  shot: number;
  pellet: number;
  /** 0 for the pellet's own verdict, and from 1 for each further victim of a blast or a swing. */
  further: number;
  outcome: "hit" | "miss" | "blocked" | "void";
  voidReason: VoidReason | null;
  cause: string;
  /** Who or what it met first. */
  player: number | null;
  entity: number | null;
  damage: number;
  /** Why the server did not use the moment that was on screen, if it did not. */
  clamp: string | null;
  /** With a clamp, the tick that it used instead, for `sceneAt`. */
  judgedAt: number | null;
  rewindMs: number;
}

export interface Blame {
  victim: number;
  by: number | null;
  cause: string;
  weapon: number | null;
  /** A hitbox's name. */
  part: string | null;
}

export interface Killcam {
  killer: number;
  cause: string;
  weapon: number | null;
  /** In each scene, `me` is the killer. `time` is in seconds. */
  frames: { time: number; eye: Vector; yaw: number; pitch: number; scene: Scene }[];
}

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

export interface Carried {
  weapon: number;
  rounds: number | null;
  reserve: number | null;
}

/** What comes from the config has the config's own keys. */
export type Table<Known> = Known & Record<string, unknown>;

export type Weapon = Table<{
  name: string;
  damage: number;
  range: number;
  pellets: number;
  projectile: Table<{ speed: number; gravity: number }> | null;
  splash: Table<{ radius: number }> | null;
  melee: Table<{ arc_degrees: number }> | null;
}>;

export interface Rules {
  weapons: Weapon[];
  classes: { name: string; health: number; armour: number; weapons: number[]; movement: Table<{ speed: number }> }[];
  entityKinds: Table<{ name: string }>[];
  pickups: Table<{ name: string; position: Vector; health: number; armour: number; weapon: number | null }>[];
  /** Nine numbers for each triangle. */
  movers: { name: string; travel: Vector; triangles: number[] }[];
  volumes: { name: string; kind: string; min: Vector; max: Vector }[];
  settings: Table<{ friendly_fire: boolean; killcam_ms: number; respawn_ms: number }>;
  /** The settings of the room's objective. */
  objective: unknown;
  /** False if the server moves players by rules that this package lacks. */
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

/** A deterministic game. Keep to integers: `Math.sin` and the like differ between browsers. */
export interface Game {
  /** Makes frame 0. All randomness must come from `seed`. It is called again after a reconnection. */
  start(match: { seed: number; players: number; seat: number | null }): void;
  /** Simulates one frame. An input may be a guess, and is `null` while its seat is empty. */
  advance(inputs: (number | null)[]): void;
  /** The whole state. Equal states must give equal bytes. */
  save(): ArrayBufferView;
  load(state: Uint8Array<ArrayBuffer>): void;
  /** Each seat's score once the match is over, and `null` until then. */
  scores?(): number[] | null;
  /** No rollback can change this frame: play its sounds. */
  confirmed?(frame: number, state: Uint8Array<ArrayBuffer>): void;
  /** Another client's state differs from this one's. */
  desync?(frame: number, other: number | null): void;
}

export interface Mismatch {
  frame: number;
  first: Uint8Array;
  second: Uint8Array;
}

export interface RollbackStats {
  frame: number;
  confirmedFrames: number;
  rollbacks: number;
  /** In frames. */
  maxRollback: number;
  lastRollback: number;
  stalls: number;
  replacedInputs: number;
  desyncs: number;
}

/** In millimetres. */
export interface Box {
  left: number;
  right: number;
  bottom: number;
  top: number;
}

export interface Fighter {
  hurtbox: Box;
  hitbox: Box | null;
  faces_right: boolean;
  action: string;
  health: number;
  wins: number;
}

export interface Duel {
  half_width: number;
  /** A fighter's at the start. */
  health: number;
  round: number;
  period: "ready" | "fight" | "round_over" | "match_over";
  frames_left: number;
  /** In the order of their bits. */
  buttons: string[];
  fighters: Fighter[];
}

export interface Fight {
  seat: number | null;
  predicted: Duel;
  confirmed: Duel;
  /** How many frames the one is ahead of the other. */
  ahead: number;
  stats: RollbackStats;
}
