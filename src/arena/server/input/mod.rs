//! How the server takes one player's inputs: it queues them, lets a late player catch up, and limits how far into the past
//! their views may reach.

pub(crate) mod catch_up;
pub(crate) mod lag;
pub(crate) mod loss_allowance;
pub(crate) mod queue;
