//! Hit registration with lag compensation: finds what a hitscan ray, a melee swing, a projectile or a blast hits in the
//! world as its shooter saw it.
//!
//! `rewound_world` rebuilds that world from the stored past ticks, `trace` casts rays through it, and `reach` finds the
//! players and entities in an area. `judge` uses those queries to turn the server's shots into verdicts, which record
//! what each pellet hit, and `probe` offers the same queries to a game's own code. The client's crosshair runs the same
//! queries on the same history, which is why it agrees with the server.
//!
//! `cues` defines the messages from which clients draw shots, `interest` defines the sets of players that a client may
//! be sent, and `predicted_blast` predicts the knockback of rocket jumps.

pub(crate) mod cues;
pub(crate) mod interest;
pub(crate) mod judge;
pub(crate) mod predicted_blast;
pub(crate) mod probe;
pub(crate) mod reach;
pub(crate) mod rewound_world;
pub(crate) mod trace;
