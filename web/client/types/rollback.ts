// The types of the rollback clients: a game of your own in a relay room, and the built-in duel. A seat is one player's
// slot in a match.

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
