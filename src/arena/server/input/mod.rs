//! The server's handling of one player's inputs, which `ClientState` drives.
//!
//! `queue` holds inputs until their ticks, and `catch_up` lets a player who is behind take extra steps. `lag` limits
//! how far into the past a player's views may reach, and `loss_allowance` relaxes those limits when the connection
//! loses packets.

pub(crate) mod catch_up;
pub(crate) mod lag;
pub(crate) mod loss_allowance;
pub(crate) mod queue;
