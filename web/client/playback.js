// Plays a recorded rollback match through the same `Game` methods as a live match. It reads the JSON that
// `tickback replay FILE --export` writes, since a browser has no decoder for the compression of a recording.

/** @import { ExportedMatch, Game } from "./types.js" */
import { fromHex } from "./connection.js";
import { checkGameMethods, savedStateBytes } from "./rollback.js";

/** A seek plays only the effects of this many frames before its target. */
const MAX_EFFECT_AGE_FRAMES = 30;

/** A recorded match, and the game that is playing it. To watch the match, call `seek(frame + 1)` 60 times a second. */
export class Playback {
  #recorded;
  #game;
  /** @type {?number} The frame that the game is at, or `null` before the first seek. */
  #frame = null;
  #lastEffectId = 0;

  /**
   * The game is not called until the first `seek`, so it can read `settings` first.
   * @param {ExportedMatch} recorded The parsed JSON that `tickback replay FILE --export` wrote.
   * @param {Game} game
   */
  constructor(recorded, game) {
    checkGameMethods(game);
    if (!Array.isArray(recorded?.inputs))
      throw new TypeError("give the parsed JSON of `tickback replay FILE --export`");
    this.#recorded = recorded;
    this.#game = game;
  }

  /** The frame that the game is at. */
  get frame() {
    return this.#frame ?? 0;
  }

  /** The last frame that can be played. */
  get lastFrame() {
    return this.#recorded.inputs.length;
  }

  /** The room's settings. */
  settings() {
    return this.#recorded.settings;
  }

  /**
   * Plays the game on to `frame`, or to `lastFrame` if that is earlier. Going back starts the match again from frame 0.
   * @param {number} frame
   */
  seek(frame) {
    const target = Math.min(Math.floor(frame), this.lastFrame);
    const { seed, players } = this.#recorded;
    if (this.#frame === null || target < this.#frame) {
      this.#frame = 0;
      this.#game.start({ seed, players, seat: null, seats: [] });
    }
    while (this.#frame < target) this.#playFrame(++this.#frame, target);
  }

  /**
   * @param {number} frame
   * @param {number} target The frame that the seek is heading for.
   */
  #playFrame(frame, target) {
    const game = this.#game;
    const { inputs, desync } = this.#recorded;
    /** @type {(name: string, value?: number) => void} */
    const emitEffect = (name, value = 0) => {
      if (target - frame < MAX_EFFECT_AGE_FRAMES) game.playEffect?.({ id: ++this.#lastEffectId, frame, name, value });
    };
    game.advance(inputs[frame - 1].map(decodeInput), { frame, isResimulation: false, emitEffect });
    game.confirmed?.(frame, new Uint8Array(savedStateBytes(game.save())));
    if (desync?.frame === frame) {
      const states = desync.states.map(({ player, bytes }) => ({ player, bytes: fromHex(bytes) }));
      game.desyncStates?.({ frame, text: desync.text, states });
    }
  }
}

/**
 * Returns the first four bytes of a recorded input as a little-endian number, or `null` for an empty seat.
 * @param {?string} hex
 */
function decodeInput(hex) {
  return hex === null ? null : fromHex(hex.slice(0, 8)).reduceRight((number, byte) => number * 256 + byte, 0);
}
