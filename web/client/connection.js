// Drives the Rust dialer and driver over WebTransport, and goes on doing so when the page gets no frames.

/** @import { Goodbye, JoinOptions, Link, Player, Status, Welcome } from "./types.js" */
import { Core } from "./core.js";
import { DROPPED, Transport } from "./transport.js";

/** @typedef {{status: Status, goodbye: ?Goodbye, download: ?{received: number, total: number}, welcome: ?Welcome,
 *   ticket: ?string}} State */

/** With no `update` for this long, the client updates itself. */
const IDLE_MS = 1000;
const FRAME_MS = 15;
const TIMER_MS = 100;

/** Why a join failed. */
export class JoinError extends Error {
  /** @param {Goodbye} goodbye */
  constructor({ code, reason }) {
    super(reason || code);
    this.name = "JoinError";
    /** A close code's name, such as `room_full`; or `unsupported`, in a browser with no WebTransport. */
    this.code = code;
  }
}

/** The part of a client that games do not see. */
export class Connection {
  #options;
  #url;
  #ticketKey;
  #epoch = performance.now();
  #updatedAt = 0;
  #playedAt = 0;
  #timer = 0;
  /** @type {?Transport} */
  #transport = null;
  /** @type {PromiseWithResolvers<void>} */
  #joined = Promise.withResolvers();
  /** @type {PromiseWithResolvers<Goodbye>} */
  #closed = Promise.withResolvers();
  /** @type {State} */
  state = { status: "connecting", goodbye: null, download: null, welcome: null, ticket: null };
  /** Lets go of the player's controls, before an update that the game did not ask for. */
  release = () => {};
  /** Runs after every update. */
  updated = () => {};

  /**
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
   * @param {Core} core
   * @param {JoinOptions} options
   */
  constructor(core, options) {
    const { server, room, spectator, certificateHashes } = options;
    if (typeof server !== "string" || !URL.canParse(`https://${server}`) || server.includes("/")) {
      throw new TypeError(`\`server\` is a host and a port, such as "127.0.0.1:7777", not ${JSON.stringify(server)}`);
    }
    if (typeof room !== "string") throw new TypeError("`room` is missing");
    if (typeof certificateHashes !== "function") pins(certificateHashes);
    this.core = core;
    this.#options = options;
    this.#url = `https://${server}/`;
    this.#ticketKey = `tickback ${server} ${room} ${spectator ? "watching" : "playing"}`;
  }

  get closed() {
    return this.#closed.promise;
  }

  /** @param {string} kind */
  async #join(kind) {
    const { server, room, name = "", build = "", token, spectator = false, level, signal } = this.#options;
    signal?.throwIfAborted();
    const ticket = stored((storage) => storage.getItem(this.#ticketKey));
    this.#unstoreTicket();
    const open = { kind, server, room, name: name.toWellFormed(), build, token, ticket, spectator };
    this.core.call({ open }, level);
    this.#timer = Number(setInterval(() => this.#keepGoing(), TIMER_MS));
    globalThis.addEventListener?.("pagehide", this.#onPageHide);
    globalThis.addEventListener?.("pageshow", this.#onPageShow);
    const abort = () => this.leave();
    signal?.addEventListener("abort", abort);
    this.#act();
    await this.#joined.promise.finally(() => signal?.removeEventListener("abort", abort));
    this.#playedAt = this.#now();
  }

  update() {
    this.#playedAt = this.#now();
    this.#update();
  }

  leave() {
    this.#tell("leave");
  }

  /**
   * The tab is closing, reloading or going to another page. Firefox would leave the session open until it timed out, so
   * the client closes it. The stored ticket lets a reload take the slot again.
   */
  #onPageHide = () => {
    stored((storage) => this.state.ticket && storage.setItem(this.#ticketKey, this.state.ticket));
    this.#transport?.close(DROPPED);
  };

  /**
   * The Back button can bring the page back just as it was, and the client then reconnects.
   * @param {PageTransitionEvent} event
   */
  #onPageShow = ({ persisted }) => {
    if (!persisted) return;
    this.#unstoreTicket();
    this.#tell({ lost: [DROPPED, "the player left the page", this.#now()] });
  };

  /** A duplicated tab has a copy of the storage, and must not take this one's slot. */
  #unstoreTicket() {
    stored((storage) => storage.removeItem(this.#ticketKey));
  }

  #now() {
    return performance.now() - this.#epoch;
  }

  #update() {
    this.#updatedAt = this.#now();
    this.#tell({ timeout: this.#updatedAt }, undefined, () => {
      this.core.call({ connection: { update: this.#updatedAt } });
      if (this.core.bytes.length) this.#transport?.send(this.core.bytes);
      this.#flush();
    });
    if (this.state.status === "joined") this.updated();
  }

  #flush() {
    if (!this.#transport?.hasRoom) return;
    this.core.call({ connection: "outgoing" });
    if (this.core.bytes.length) this.#transport.write(this.core.bytes);
  }

  /** A hidden tab gets no frames, and few timers, but it still gets the server's datagrams. */
  #keepGoing() {
    const now = this.#now();
    const isIdle = globalThis.document?.hidden || now - this.#playedAt > IDLE_MS || !this.state.welcome;
    if (!isIdle || now - this.#updatedAt < FRAME_MS) return;
    if (this.state.status === "joined") this.release();
    this.#update();
  }

  /**
   * @param {unknown} connection
   * @param {Uint8Array} [bytes]
   * @param {() => void} [then] Runs before the dialer's actions are taken.
   */
  #tell(connection, bytes, then) {
    if (this.state.status === "closed") return;
    if (connection === "leave") this.#flush();
    this.core.call({ connection }, bytes);
    then?.();
    this.#act();
  }

  #act() {
    for (let action; (action = this.core.call({ connection: "nextAction" }));) {
      if (action.type === "dial") this.#dial();
      else if (action.type === "write") this.#transport?.write(this.core.bytes);
      else this.#transport?.close(action.code);
    }
    const before = this.state.download?.received;
    const { status, goodbye, download } = (this.state = this.core.call({ connection: "state" }));
    if (download && download.received !== before) this.#options.onDownload?.(download);
    if (status === "joined") this.#joined.resolve();
    if (goodbye) {
      clearInterval(this.#timer);
      globalThis.removeEventListener?.("pagehide", this.#onPageHide);
      globalThis.removeEventListener?.("pageshow", this.#onPageShow);
      this.#joined.reject(new JoinError(goodbye));
      this.#closed.resolve(goodbye);
    }
  }

  #dial() {
    const given = this.#options.certificateHashes;
    this.#transport = new Transport(this.#url, async () => pins(typeof given === "function" ? await given() : given), {
      connected: () => this.#tell({ connected: this.#now() }),
      stream: (bytes) => this.#tell({ stream: this.#now() }, bytes),
      lost: (code, reason) => this.#tell({ lost: [code, reason.toWellFormed(), this.#now()] }),
      datagram: (bytes) => {
        this.core.call({ connection: { datagram: this.#now() } }, bytes);
        // Apart from the reader, which a game that throws must not stop.
        queueMicrotask(() => this.#keepGoing());
      },
    });
  }
}

/**
 * @param {string | string[]} hashes In hex, as the server publishes them.
 */
function pins(hashes = []) {
  return [hashes].flat().flatMap((list) =>
    String(list)
      .split(",")
      .map((hash) => {
        const hex = hash.trim().replaceAll(":", "");
        if (!/^[0-9a-f]{64}$/i.test(hex)) throw new TypeError(`a certificate's hash is 64 hex digits, not "${hash}"`);
        return Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
      }),
  );
}

/**
 * @template T
 * @param {(storage: Storage) => T} use
 */
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    // A worker has none, and a user may forbid it. A reload then joins afresh.
    return null;
  }
}

/** What the clients of every kind of room have. */
export class Client {
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /** Advances to this frame, and sends what is due. Call it once in each frame. */
  update() {
    this.#connection.update();
  }

  /** Gives up the slot. */
  leave() {
    this.#connection.leave();
  }

  get status() {
    return this.#connection.state.status;
  }

  /** Resolves when the client has ended for good, with the reason. */
  get closed() {
    return this.#connection.closed;
  }

  /** What the room said when it last let this client in. */
  get welcome() {
    return /** @type {Welcome} */ (this.#connection.state.welcome);
  }

  /** The secret with which this client takes its slot again. */
  get ticket() {
    return this.#connection.state.ticket;
  }

  /** @returns {Player[]} */
  players() {
    return this.#connection.core.call({ connection: "players" });
  }

  /** @returns {Link} */
  link() {
    return this.#connection.core.call({ connection: "link" });
  }

  /**
   * Says a line, which comes back as a `chat` or a `chatRefused` event.
   * @param {string} text
   * @param {{toTeam?: boolean}} options
   * @returns {?string} Why it was not sent.
   */
  say(text, { toTeam = false } = {}) {
    return this.#connection.core.call({ connection: { say: [text.toWellFormed(), toTeam] } });
  }
}
