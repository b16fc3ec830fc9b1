// The entry point of the npm package, which is tickback's client for web games. A game calls `joinArena` for a shooter,
// `joinDuel` for the built-in fighter, or `joinRollback` for a rollback game of its own. docs/web.md is the guide.

export { ArenaClient, joinArena } from "./arena.js";
export { Client, JoinError } from "./connection.js";
export { determinismHashes, load } from "./core.js";
export { DuelClient, joinDuel } from "./duel.js";
export { Playback } from "./playback.js";
export { RollbackClient, joinRollback, syncTest } from "./rollback.js";
