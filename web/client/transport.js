// One WebTransport session, with its stream and its datagrams.

/**
 * @typedef {object} Listener
 * @property {() => void} connected
 * @property {(bytes: Uint8Array) => void} stream
 * @property {(bytes: Uint8Array) => void} datagram
 * @property {(code: number, reason: string) => void} lost
 */

/** A datagram repeats what has not been acknowledged, so one that has waited is worth less than the next. */
const OUTGOING_AGE_MS = 50;
/** A page whose frames run back to back hears that a datagram has gone only after its next frame, or the one after. */
const MOST_UNSENT = 3;
/** Two seconds of snapshots, for a page that is busy. */
const MOST_UNREAD = 128;
/** How long the stream's last bytes may delay a close. */
const FLUSH_MS = 400;
/** The close code after which the server keeps the slot for the room's grace period. */
export const DROPPED = 0;

export class Transport {
  /** @type {?Listener} */
  #listener;
  /** @type {WebTransport | undefined} */
  #session;
  /** @type {WritableStreamDefaultWriter<Uint8Array> | undefined} */
  #stream;
  /** @type {WritableStreamDefaultWriter<Uint8Array> | undefined} */
  #datagrams;
  #isSending = false;
  /** @type {?Uint8Array} */
  #next = null;

  /**
   * @param {string} url
   * @param {() => Promise<Uint8Array<ArrayBuffer>[]>} hashes
   * @param {Listener} listener It hears nothing after `lost`, or after a call of `close`.
   */
  constructor(url, hashes, listener) {
    this.#listener = listener;
    this.#run(url, hashes).then(
      ({ closeCode, reason }) => this.#lose(closeCode ?? DROPPED, reason ?? ""),
      (error) => this.#lose(DROPPED, this.#stream ? `the connection was lost: ${error.message}` : refusal(url, error)),
    );
  }

  get hasRoom() {
    return (this.#stream?.desiredSize ?? 0) > 0;
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    // A failure of either kind of write ends the session, and is reported then.
    this.#stream?.write(bytes).catch(() => {});
  }

  /**
   * Loss shrinks a browser's congestion window until it holds datagrams back. Only the newest then waits its turn.
   * @param {Uint8Array} datagram
   */
  async send(datagram) {
    this.#next = datagram;
    if (!this.#datagrams || this.#isSending) return;
    this.#isSending = true;
    for (let next; (next = this.#next);) {
      this.#next = null;
      await this.#datagrams.write(next).catch(() => {});
    }
    this.#isSending = false;
  }

  /** @param {number} closeCode */
  async close(closeCode) {
    this.#listener = null;
    if (closeCode !== DROPPED) {
      await Promise.race([this.#stream?.close().catch(() => {}), new Promise((done) => setTimeout(done, FLUSH_MS))]);
    }
    this.#session?.close({ closeCode });
  }

  /**
   * @param {string} url
   * @param {() => Promise<Uint8Array<ArrayBuffer>[]>} hashes
   * @returns {Promise<WebTransportCloseInfo>}
   */
  async #run(url, hashes) {
    const pins = (await hashes()).map((value) => ({ algorithm: "sha-256", value }));
    if (!this.#listener) return {};
    const pinning = pins.length ? { serverCertificateHashes: pins } : {};
    const session = new WebTransport(url, { congestionControl: "low-latency", requireUnreliable: true, ...pinning });
    this.#session = session;
    session.closed.catch(() => {});
    await session.ready;
    const [{ readable, writable }, { datagrams }] = [await session.createBidirectionalStream(), session];
    // The standard has renamed the two high-water marks, and a browser ignores the names that it does not know.
    Object.assign(datagrams, {
      outgoingMaxAge: OUTGOING_AGE_MS,
      incomingMaxBufferedDatagrams: MOST_UNREAD,
      outgoingMaxBufferedDatagrams: MOST_UNSENT,
      incomingHighWaterMark: MOST_UNREAD,
      outgoingHighWaterMark: MOST_UNSENT,
    });
    // The standard has replaced `writable`, and browsers have one or the other.
    const newer = /** @type {{createWritable?(): WritableStream}} */ (datagrams);
    this.#datagrams = (newer.createWritable?.() ?? datagrams.writable).getWriter();
    this.#stream = writable.getWriter();
    this.#listener?.connected();
    read(datagrams.readable, (bytes) => this.#listener?.datagram(bytes));
    await read(readable, (bytes) => this.#listener?.stream(bytes));
    return session.closed;
  }

  /**
   * @param {number} code
   * @param {string} reason
   */
  #lose(code, reason) {
    const listener = this.#listener;
    this.#listener = null;
    listener?.lost(code, reason);
  }
}

/**
 * Reads until the stream ends or fails.
 * @param {ReadableStream<Uint8Array>} stream
 * @param {(bytes: Uint8Array) => void} take
 */
async function read(stream, take) {
  const reader = stream.getReader();
  for (;;) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (!value) return;
    take(value);
  }
}

/**
 * A browser does not tell a page why a handshake failed.
 * @param {string} url
 * @param {Error} error
 */
function refusal(url, error) {
  return (
    `cannot connect to ${url} (${error.message}); check that the server is running and its UDP port open, that its ` +
    `web.origins lists ${globalThis.location?.origin}, and that certificateHashes are its current ones`
  );
}
