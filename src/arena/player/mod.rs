//! The part of a player that its own client predicts: movement, weapons and knockback, advanced together one input at a
//! time. `avatar` holds that state and its step. `fixed_walk` hashes a scripted run of the step, to check that every
//! platform computes the same results.

pub(crate) mod avatar;
pub(crate) mod fixed_walk;
