// Wraps the browser's WebTransport API, and hides the differences between browsers. `Connection` makes a new
// `Transport` for each attempt to connect. This file only moves bytes, and knows nothing of the messages in them.

/**
 * The callbacks through which a `Transport` reports to its owner.
 * @typedef {object} Listener
 * @property {() => void} connected The session and its stream are open.
 * @property {(bytes: Uint8Array) => void} stream Bytes have arrived on the reliable stream.
 * @property {(bytes: Uint8Array) => void} datagram A datagram has arrived.
 * @property {(code: number, reason: string) => void} lost The session has ended, or could not be opened.
 */

/** The browser drops a datagram that has waited this long. The next datagram repeats every unacknowledged input. */
const MAX_OUTGOING_AGE_MS = 50;
/**
 * The length of the browser's send queue. A queue of one is too short, because a page whose frames run back to back
 * learns that a datagram was sent only one or two frames later.
 */
const MAX_UNSENT_DATAGRAMS = 3;
/** The length of the browser's receive queue, which holds two seconds of snapshots while the page is busy. */
const MAX_UNREAD_DATAGRAMS = 128;
/** How long the stream's last bytes may delay a close. */
const FLUSH_TIMEOUT_MS = 400;
/** The close code after which the server keeps the slot for the room's grace period. */
export const DROPPED = 0;

/** One WebTransport session, with one reliable stream in both directions and unreliable datagrams. */
export class Transport {
  /** @type {?Listener} */
  #listener;
  /** @type {WebTransport | undefined} */
  #session;
  /** @type {WritableStreamDefaultWriter<Uint8Array> | undefined} */
  #streamWriter;
  /** @type {WritableStreamDefaultWriter<Uint8Array> | undefined} */
  #datagramWriter;
  #isSending = false;
  /** The newest datagram that the browser has not been handed yet. @type {?Uint8Array} */
  #pendingDatagram = null;

  /**
   * Starts connecting to `url`.
   * @param {string} url
   * @param {() => Promise<Uint8Array<ArrayBuffer>[]>} getHashes Returns the SHA-256 hashes of certificates to pin.
   * @param {Listener} listener No callback runs after `lost`, or after a call of `close`.
   */
  constructor(url, getHashes, listener) {
    this.#listener = listener;
    this.#run(url, getHashes).then(
      ({ closeCode, reason }) => this.#reportLost(closeCode ?? DROPPED, reason ?? ""),
      (error) => {
        const reason = this.#streamWriter
          ? `the connection was lost: ${error.message}`
          : describeConnectFailure(url, error);
        this.#reportLost(DROPPED, reason);
      },
    );
  }

  /** Whether the stream is open and free of backpressure. */
  get canWrite() {
    return (this.#streamWriter?.desiredSize ?? 0) > 0;
  }

  /** @param {Uint8Array} bytes */
  writeStream(bytes) {
    // A failed write of the stream or of a datagram ends the session, and `lost` reports the failure.
    this.#streamWriter?.write(bytes).catch(() => {});
  }

  /**
   * Sends a datagram, in place of any earlier datagram that is still waiting. Datagrams have to wait when packet loss
   * shrinks the browser's congestion window.
   * @param {Uint8Array} datagram
   */
  async sendDatagram(datagram) {
    this.#pendingDatagram = datagram;
    if (!this.#datagramWriter || this.#isSending) return;
    this.#isSending = true;
    for (let next; (next = this.#pendingDatagram);) {
      this.#pendingDatagram = null;
      await this.#datagramWriter.write(next).catch(() => {});
    }
    this.#isSending = false;
  }

  /**
   * Closes the session. Unless the code is `DROPPED`, the stream first gets a moment to deliver its last bytes.
   * @param {number} closeCode
   */
  async close(closeCode) {
    this.#listener = null;
    if (closeCode !== DROPPED) {
      await Promise.race([
        this.#streamWriter?.close().catch(() => {}),
        new Promise((done) => setTimeout(done, FLUSH_TIMEOUT_MS)),
      ]);
    }
    this.#session?.close({ closeCode });
  }

  /**
   * Opens the session, and passes incoming data to the listener until the session ends.
   * @param {string} url
   * @param {() => Promise<Uint8Array<ArrayBuffer>[]>} getHashes
   * @returns {Promise<WebTransportCloseInfo>}
   */
  async #run(url, getHashes) {
    const pins = (await getHashes()).map((value) => ({ algorithm: "sha-256", value }));
    if (!this.#listener) return {};
    const pinning = pins.length ? { serverCertificateHashes: pins } : {};
    const session = new WebTransport(url, { congestionControl: "low-latency", requireUnreliable: true, ...pinning });
    this.#session = session;
    session.closed.catch(() => {});
    await session.ready;
    const { readable, writable } = await session.createBidirectionalStream();
    const { datagrams } = session;
    // The standard has renamed the two high-water marks, and a browser ignores the names that it does not know.
    Object.assign(datagrams, {
      outgoingMaxAge: MAX_OUTGOING_AGE_MS,
      incomingMaxBufferedDatagrams: MAX_UNREAD_DATAGRAMS,
      outgoingMaxBufferedDatagrams: MAX_UNSENT_DATAGRAMS,
      incomingHighWaterMark: MAX_UNREAD_DATAGRAMS,
      outgoingHighWaterMark: MAX_UNSENT_DATAGRAMS,
    });
    // The standard has replaced `writable` with `createWritable`, and a browser may have either.
    const datagramsWithFactory = /** @type {{createWritable?(): WritableStream}} */ (datagrams);
    this.#datagramWriter = (datagramsWithFactory.createWritable?.() ?? datagrams.writable).getWriter();
    this.#streamWriter = writable.getWriter();
    this.#listener?.connected();
    read(datagrams.readable, (bytes) => this.#listener?.datagram(bytes));
    await read(readable, (bytes) => this.#listener?.stream(bytes));
    return session.closed;
  }

  /**
   * Tells the listener, at most once, that the session has ended.
   * @param {number} code
   * @param {string} reason
   */
  #reportLost(code, reason) {
    const listener = this.#listener;
    this.#listener = null;
    listener?.lost(code, reason);
  }
}

/**
 * Passes each chunk of `stream` to `onChunk`, until the stream ends or fails.
 * @param {ReadableStream<Uint8Array>} stream
 * @param {(bytes: Uint8Array) => void} onChunk
 */
async function read(stream, onChunk) {
  const reader = stream.getReader();
  for (;;) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (!value) return;
    onChunk(value);
  }
}

/**
 * Returns a message that lists the likely causes of a failed handshake. A browser does not tell a page the real cause.
 * @param {string} url
 * @param {Error} error
 */
function describeConnectFailure(url, error) {
  return (
    `cannot connect to ${url} (${error.message}); check that the server is running and its UDP port open, that its ` +
    `web.origins lists ${globalThis.location?.origin}, and that certificateHashes are its current ones`
  );
}
