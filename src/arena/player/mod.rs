//! The part of a player that its own client predicts: movement, weapons and knockback together, one input at a time.

pub(crate) mod avatar;
pub(crate) mod fixed_walk;
