//! Hit registration with lag compensation: what a ray, a swing, a projectile or a blast meets in the world as its shooter
//! saw it.
//!
//! The server's judge and the client's crosshair run the same queries on the same history, which is why they agree.

pub(crate) mod cues;
pub(crate) mod interest;
pub(crate) mod judge;
pub(crate) mod own_blast;
pub(crate) mod probe;
pub(crate) mod reach;
pub(crate) mod rewound_world;
pub(crate) mod trace;
