// Loads the Rust client, which is compiled to WebAssembly, and makes calls into it. Each call and each reply is JSON
// followed by optional raw bytes. The other files of this folder reach Rust only through `Core`.
// crates/tickback-web/src/lib.rs is the other side of the interface.

/** @typedef {{memory: WebAssembly.Memory, reserve(length: number): number, call(length: number): number}} Exports */

const NO_BYTES = new Uint8Array();
/** A reply starts with two little-endian 32-bit lengths: the length of its JSON, and the length of its raw bytes. */
const REPLY_HEADER_BYTES = 8;
const encoder = new TextEncoder();
const decoder = new TextDecoder();
/** @type {Promise<WebAssembly.Module> | undefined} */
let compiledModule;

/**
 * Compiles the WebAssembly, once. Joining a room calls `load` automatically. Call `load` yourself to start sooner, or
 * where the package's own files cannot be fetched, as in Node.
 * @param {BufferSource} [bytes] The contents of `tickback.wasm`. If omitted, the file is downloaded.
 * @returns {Promise<WebAssembly.Module>}
 */
export function load(bytes) {
  compiledModule ??= (bytes ? WebAssembly.compile(bytes) : downloadAndCompile()).catch((error) => {
    compiledModule = undefined;
    throw error;
  });
  return compiledModule;
}

async function downloadAndCompile() {
  const response = await fetch(new URL("./tickback.wasm", import.meta.url));
  const bytes = await response.arrayBuffer();
  // A development server may answer for a missing file with its index page.
  if (!response.ok || !WebAssembly.validate(bytes)) throw new Error(`${response.url} is not tickback's WebAssembly`);
  return WebAssembly.compile(bytes);
}

/** One instance of the WebAssembly. Each client and each sync test (a desync check) has its own instance. */
export class Core {
  #exports;
  /** A copy of the raw bytes that came with the latest reply. */
  replyBytes = NO_BYTES;

  static async create() {
    return new Core(await WebAssembly.instantiate(await load()));
  }

  /** @param {WebAssembly.Instance} instance */
  constructor(instance) {
    this.#exports = /** @type {Exports} */ (instance.exports);
  }

  /**
   * Sends a request to Rust, and stores the reply's raw bytes in `replyBytes`. Throws a `TypeError` if Rust refuses.
   * @param {unknown} request A value whose JSON matches the Rust enum `Call`.
   * @param {Uint8Array} requestBytes
   * @returns {any} The reply's value, whose shape depends on the request.
   */
  call(request, requestBytes = NO_BYTES) {
    const { memory, reserve, call } = this.#exports;
    const json = encoder.encode(JSON.stringify(request));
    // Each call may grow the memory, which replaces `memory.buffer`, so no view is kept across a call.
    const requestStart = reserve(json.length + requestBytes.length) >>> 0;
    new Uint8Array(memory.buffer, requestStart).set(json);
    new Uint8Array(memory.buffer, requestStart + json.length).set(requestBytes);

    const replyStart = call(json.length) >>> 0;
    const header = new DataView(memory.buffer, replyStart);
    const jsonLength = header.getUint32(0, true);
    const rawLength = header.getUint32(4, true);
    const jsonStart = replyStart + REPLY_HEADER_BYTES;
    const reply = JSON.parse(decoder.decode(new Uint8Array(memory.buffer, jsonStart, jsonLength)));
    this.replyBytes = rawLength ? new Uint8Array(memory.buffer, jsonStart + jsonLength, rawLength).slice() : NO_BYTES;
    if ("ok" in reply) return reply.ok;
    throw new TypeError(describeNonFinite(request) ?? reply.error.replace(/ at line \d+ column \d+$/, ""));
  }
}

/**
 * Returns an error message for the first NaN or infinity inside `value`, if there is one. JSON turns both into null,
 * so Rust's own message would mislead.
 * @param {unknown} value
 * @param {string} name The key under which `value` was found.
 * @returns {string | undefined}
 */
function describeNonFinite(value, name = "") {
  if (typeof value === "number" && !Number.isFinite(value)) return `\`${name}\` needs finite numbers, not ${value}`;
  if (typeof value !== "object" || !value) return undefined;
  return Object.entries(value)
    .map(([key, part]) => describeNonFinite(part, Array.isArray(value) ? name : key))
    .find(Boolean);
}

/**
 * Plays fixed inputs through the shooter's movement and the fighting game, and returns the two state hashes in that
 * order, in hex. The hashes equal those of `tickback::determinism_hashes()` on every machine.
 * @returns {Promise<string[]>}
 */
export async function determinismHashes() {
  return (await Core.create()).call("hashes");
}
