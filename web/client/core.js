// Calls into the Rust client. crates/tickback-web/src/lib.rs is the other side.

/** @typedef {{memory: WebAssembly.Memory, reserve(length: number): number, call(length: number): number}} Exports */

const NO_BYTES = new Uint8Array();
const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

/**
 * Compiles the WebAssembly. The first join does so by itself: call this to begin sooner, or where there is no `fetch`
 * of the package's own files, as in Node.
 * @param {BufferSource} [bytes] Those of `tickback.wasm`.
 * @returns {Promise<WebAssembly.Module>}
 */
export function load(bytes) {
  compiled ??= (bytes ? WebAssembly.compile(bytes) : download()).catch((error) => {
    compiled = undefined;
    throw error;
  });
  return compiled;
}

async function download() {
  const response = await fetch(new URL("./tickback.wasm", import.meta.url));
  const bytes = await response.arrayBuffer();
  // A development server may answer for a missing file with its index page.
  if (!response.ok || !WebAssembly.validate(bytes)) throw new Error(`${response.url} is not tickback's WebAssembly`);
  return WebAssembly.compile(bytes);
}

/** One instance. */
export class Core {
  #exports;
  /** What came with the last answer. */
  bytes = NO_BYTES;

  static async create() {
    return new Core(await WebAssembly.instantiate(await load()));
  }

  /** @param {WebAssembly.Instance} instance */
  constructor(instance) {
    this.#exports = /** @type {Exports} */ (instance.exports);
  }

  /**
   * @param {unknown} request
   * @param {Uint8Array} given
   * @returns {any} The caller knows its shape.
   */
  call(request, given = NO_BYTES) {
    const { memory, reserve, call } = this.#exports;
    const text = encoder.encode(JSON.stringify(request));
    // Each call may grow the memory, which replaces its buffer.
    const start = reserve(text.length + given.length) >>> 0;
    new Uint8Array(memory.buffer, start).set(text);
    new Uint8Array(memory.buffer, start + text.length).set(given);
    const at = call(text.length) >>> 0;
    const [length, more] = [0, 4].map((offset) => new DataView(memory.buffer).getUint32(at + offset, true));
    const answer = JSON.parse(decoder.decode(new Uint8Array(memory.buffer, at + 8, length)));
    this.bytes = more ? new Uint8Array(memory.buffer, at + 8 + length, more).slice() : NO_BYTES;
    if ("ok" in answer) return answer.ok;
    throw new TypeError(nonFinite(request) ?? answer.error.replace(/ at line \d+ column \d+$/, ""));
  }
}

/**
 * Names a NaN or an infinity in a request. JSON has neither, so the Rust side sees only a null.
 * @param {unknown} value
 * @param {string} name
 * @returns {string | undefined}
 */
function nonFinite(value, name = "") {
  if (typeof value === "number" && !Number.isFinite(value)) return `\`${name}\` needs finite numbers, not ${value}`;
  if (typeof value !== "object" || !value) return undefined;
  return Object.entries(value)
    .map(([key, part]) => nonFinite(part, Array.isArray(value) ? name : key))
    .find(Boolean);
}

/**
 * The hashes of a fixed walk and a fixed duel. They equal `tickback::determinism_hashes()` on every machine.
 * @returns {Promise<string[]>}
 */
export async function determinismHashes() {
  return (await Core.create()).call("hashes");
}
