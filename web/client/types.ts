// The types of the plain data that the npm package's clients accept and return. Most are the JSON that the Rust client
// writes, in crates/tickback-web.

export type * from "./types/arena.js";
export type * from "./types/connection.js";
export type * from "./types/rollback.js";
