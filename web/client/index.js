// tickback's client for web games. docs/web.md is its guide.

export { ArenaClient, joinArena } from "./arena.js";
export { Client, JoinError } from "./connection.js";
export { determinismHashes, load } from "./core.js";
export { DuelClient, joinDuel } from "./duel.js";
export { RollbackClient, joinRollback, syncTest } from "./rollback.js";
