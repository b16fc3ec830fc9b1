// Connects the Rust client to the browser. The Rust side holds the protocol (handshake, reconnection, clock sync) but
// does no I/O, so `Connection` feeds it network events and the time, and carries out the actions that it asks for.
// `Client` is the public base class of `ArenaClient`, `DuelClient` and `RollbackClient`.

/** @import { Goodbye, JoinOptions, Link, Player, Status, Welcome } from "./types.js" */
import { Core } from "./core.js";
import { DROPPED, Transport } from "./transport.js";

/**
 * A copy of the Rust side's connection state.
 * @typedef {object} State
 * @property {Status} status
 * @property {?Goodbye} goodbye The reason that the client has closed for good.
 * @property {?{received: number, total: number}} download The progress of the level's download, in bytes.
 * @property {?Welcome} welcome
 * @property {?string} ticket The secret that reclaims the player's slot after a disconnection.
 */

/** If the game does not call `update` for this long, the connection counts as idle and updates itself. */
const IDLE_AFTER_MS = 1000;
const MIN_IDLE_UPDATE_GAP_MS = 15;
const IDLE_CHECK_INTERVAL_MS = 100;

/** The error with which a failed join rejects. */
export class JoinError extends Error {
  /** @param {Goodbye} goodbye */
  constructor({ code, reason }) {
    super(reason || code);
    this.name = "JoinError";
    /** A close code's name, such as `room_full`, or `unsupported` in a browser with no WebTransport. */
    this.code = code;
  }
}

/** A client's private link to one room. A connection outlives its `Transport`, which each reconnection replaces. */
export class Connection {
  #options;
  #url;
  /** The key in `sessionStorage` under which the ticket survives a reload. */
  #ticketKey;
  #createdAtMs = performance.now();
  #lastUpdateMs = 0;
  #lastGameUpdateMs = 0;
  #idleTimer = 0;
  /** @type {?Transport} */
  #transport = null;
  /** @type {PromiseWithResolvers<void>} */
  #joined = Promise.withResolvers();
  /** @type {PromiseWithResolvers<Goodbye>} */
  #closed = Promise.withResolvers();
  /** @type {State} */
  state = { status: "connecting", goodbye: null, download: null, welcome: null, ticket: null };
  /** A hook that releases the player's controls before an idle update. */
  releaseControls = () => {};
  /** A hook that runs after every update while the client is in the room. */
  afterUpdate = () => {};

  /**
   * Joins a room and resolves to the connection, or rejects with a `JoinError`.
   * @param {"arena" | "relay" | "duel"} kind
   * @param {JoinOptions} options
   */
  static async open(kind, options) {
    if (!("WebTransport" in globalThis)) {
      const reason =
        globalThis.isSecureContext === false ? "a page needs HTTPS or localhost for" : "this browser has no";
      throw new JoinError({ code: "unsupported", reason: `${reason} WebTransport` });
    }
    const connection = new Connection(await Core.create(), options);
    await connection.#join(kind);
    return connection;
  }

  /**
   * Validates the options, without connecting.
   * @param {Core} core
   * @param {JoinOptions} options
   */
  constructor(core, options) {
    const { server, room, spectator, certificateHashes } = options;
    if (typeof server !== "string" || !URL.canParse(`https://${server}`) || server.includes("/")) {
      throw new TypeError(`\`server\` is a host and a port, such as "127.0.0.1:7777", not ${JSON.stringify(server)}`);
    }
    if (typeof room !== "string") throw new TypeError("`room` is missing");
    if (typeof certificateHashes !== "function") parseCertificateHashes(certificateHashes);
    this.core = core;
    this.#options = options;
    this.#url = `https://${server}/`;
    this.#ticketKey = `tickback ${server} ${room} ${spectator ? "watching" : "playing"}`;
  }

  get closed() {
    return this.#closed.promise;
  }

  /**
   * Starts the handshake, with the stored ticket if there is one, and waits until the room admits the client.
   * @param {string} kind
   */
  async #join(kind) {
    const { server, room, name = "", build = "", token, spectator = false, level, signal } = this.#options;
    const { localPlayers = 1 } = this.#options;
    signal?.throwIfAborted();
    const ticket = withSessionStorage((storage) => storage.getItem(this.#ticketKey));
    this.#removeStoredTicket();
    const open = {
      kind,
      server,
      room,
      name: name.toWellFormed(),
      build,
      token,
      ticket,
      spectator,
      local_players: localPlayers,
    };
    this.core.call({ open }, level);
    this.#idleTimer = Number(setInterval(() => this.#updateIfIdle(), IDLE_CHECK_INTERVAL_MS));
    globalThis.addEventListener?.("pagehide", this.#onPageHide);
    globalThis.addEventListener?.("pageshow", this.#onPageShow);
    const abort = () => this.leave();
    signal?.addEventListener("abort", abort);
    this.#runActions();
    await this.#joined.promise.finally(() => signal?.removeEventListener("abort", abort));
    this.#lastGameUpdateMs = this.#nowMs();
  }

  /** Runs the update that the game asks for in each frame. */
  update() {
    this.#lastGameUpdateMs = this.#nowMs();
    this.#update();
  }

  leave() {
    this.#dispatch("leave");
  }

  /**
   * Closes the session when the tab closes, reloads or navigates, since Firefox would leave the session open until a
   * timeout. Stores the ticket first, so that a reloaded page can reclaim the slot.
   */
  #onPageHide = () => {
    withSessionStorage((storage) => this.state.ticket && storage.setItem(this.#ticketKey, this.state.ticket));
    this.#transport?.close(DROPPED);
  };

  /**
   * Starts a reconnection when the Back button restores the page from the browser's cache.
   * @param {PageTransitionEvent} event
   */
  #onPageShow = ({ persisted }) => {
    if (!persisted) return;
    this.#removeStoredTicket();
    this.#dispatch({ lost: [DROPPED, "the player left the page", this.#nowMs()] });
  };

  /** Removes the ticket from storage. A duplicated tab gets a copy of the storage, and must not steal the slot. */
  #removeStoredTicket() {
    withSessionStorage((storage) => storage.removeItem(this.#ticketKey));
  }

  #nowMs() {
    return performance.now() - this.#createdAtMs;
  }

  /** Checks the timeouts, advances the Rust client to the present, and sends its datagram and stream bytes. */
  #update() {
    this.#lastUpdateMs = this.#nowMs();
    this.#dispatch({ timeout: this.#lastUpdateMs }, undefined, () => {
      this.core.call({ connection: { update: this.#lastUpdateMs } });
      if (this.core.replyBytes.length) this.#transport?.sendDatagram(this.core.replyBytes);
      this.#flushStream();
    });
    if (this.state.status === "joined") this.afterUpdate();
  }

  /** Writes the queued reliable messages to the stream, unless the stream has backpressure. */
  #flushStream() {
    if (!this.#transport?.canWrite) return;
    this.core.call({ connection: "outgoing" });
    if (this.core.replyBytes.length) this.#transport.writeStream(this.core.replyBytes);
  }

  /**
   * Updates the client when the game does not: during the join, in a hidden tab, or in a stalled page. Both a timer and
   * each incoming datagram call this method, because a hidden tab gets no frames and few timers.
   */
  #updateIfIdle() {
    const now = this.#nowMs();
    const isIdle = globalThis.document?.hidden || now - this.#lastGameUpdateMs > IDLE_AFTER_MS || !this.state.welcome;
    if (!isIdle || now - this.#lastUpdateMs < MIN_IDLE_UPDATE_GAP_MS) return;
    if (this.state.status === "joined") this.releaseControls();
    this.#update();
  }

  /**
   * Passes a request to the Rust connection, unless the client has closed, and then runs the resulting actions.
   * @param {unknown} request
   * @param {Uint8Array} [bytes]
   * @param {() => void} [beforeActions] Runs between the request and the actions.
   */
  #dispatch(request, bytes, beforeActions) {
    if (this.state.status === "closed") return;
    if (request === "leave") this.#flushStream();
    this.core.call({ connection: request }, bytes);
    beforeActions?.();
    this.#runActions();
  }

  /** Carries out each action that the Rust side has queued (dial, write or close), and then refreshes `state`. */
  #runActions() {
    for (let action; (action = this.core.call({ connection: "nextAction" }));) {
      if (action.type === "dial") this.#dial();
      else if (action.type === "write") this.#transport?.writeStream(this.core.replyBytes);
      else this.#transport?.close(action.code);
    }
    this.#refreshState();
  }

  /** Copies the state from Rust, and tells the game of download progress, a finished join or a close. */
  #refreshState() {
    const receivedBefore = this.state.download?.received;
    this.state = this.core.call({ connection: "state" });
    const { status, goodbye, download } = this.state;
    if (download && download.received !== receivedBefore) this.#options.onDownload?.(download);
    if (status === "joined") this.#joined.resolve();
    if (goodbye) {
      clearInterval(this.#idleTimer);
      globalThis.removeEventListener?.("pagehide", this.#onPageHide);
      globalThis.removeEventListener?.("pageshow", this.#onPageShow);
      this.#joined.reject(new JoinError(goodbye));
      this.#closed.resolve(goodbye);
    }
  }

  /** Opens a new WebTransport session, and forwards its events to Rust. */
  #dial() {
    const source = this.#options.certificateHashes;
    const getHashes = async () => parseCertificateHashes(typeof source === "function" ? await source() : source);
    this.#transport = new Transport(this.#url, getHashes, {
      connected: () => this.#dispatch({ connected: this.#nowMs() }),
      stream: (bytes) => this.#dispatch({ stream: this.#nowMs() }, bytes),
      lost: (code, reason) => this.#dispatch({ lost: [code, reason.toWellFormed(), this.#nowMs()] }),
      datagram: (bytes) => {
        this.core.call({ connection: { datagram: this.#nowMs() } }, bytes);
        // The update runs in a microtask, so that an exception from the game cannot stop the datagram reader.
        queueMicrotask(() => this.#updateIfIdle());
      },
    });
  }
}

/**
 * Returns the bytes of each SHA-256 hash, or throws a `TypeError` for a malformed hash.
 * @param {string | string[]} hashes Comma-separated lists in hex, as the server publishes them.
 */
function parseCertificateHashes(hashes = []) {
  return [hashes].flat().flatMap((list) =>
    String(list)
      .split(",")
      .map((hash) => {
        const hex = hash.trim().replaceAll(":", "");
        if (!/^[0-9a-f]{64}$/i.test(hex)) throw new TypeError(`a certificate's hash is 64 hex digits, not "${hash}"`);
        return fromHex(hex);
      }),
  );
}

/**
 * Returns the result of calling `use` with `sessionStorage`, or `null` if the storage is unavailable.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withSessionStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    // A worker has no session storage, and a user may forbid storage. A reload then joins afresh.
    return null;
  }
}

/** The base class of every client, with the members that do not depend on the kind of room (one running game). */
export class Client {
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /** Advances the client to the present, and sends pending inputs and messages. Call `update` once in each frame. */
  update() {
    this.#connection.update();
  }

  /** Leaves the room for good, and gives up the player's slot. */
  leave() {
    this.#connection.leave();
  }

  get status() {
    return this.#connection.state.status;
  }

  /** A promise of the close code and reason, which resolves when the client has ended for good. */
  get closed() {
    return this.#connection.closed;
  }

  /** The details that the room sent when it last admitted this client. */
  get welcome() {
    return /** @type {Welcome} */ (this.#connection.state.welcome);
  }

  /** The secret with which this client reclaims its slot after a disconnection. */
  get ticket() {
    return this.#connection.state.ticket;
  }

  /** @returns {Player[]} */
  players() {
    return this.#connection.core.call({ connection: "players" });
  }

  /** @returns {Link} The measured round trip and packet loss. */
  link() {
    return this.#connection.core.call({ connection: "link" });
  }

  /**
   * Sends a line of chat, which comes back as a `chat` or a `chatRefused` event.
   * @param {string} text
   * @param {{toTeam?: boolean}} options
   * @returns {?string} The reason that the line was not sent, or `null` on success.
   */
  say(text, { toTeam = false } = {}) {
    return this.#connection.core.call({ connection: { say: [text.toWellFormed(), toTeam] } });
  }
}

/**
 * Returns the bytes that `hex` spells, with two digits for each byte.
 * @param {string} hex
 */
export function fromHex(hex) {
  return Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}
