// The types that every kind of room shares: joining, the connection's state, the players and the room's notices.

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
