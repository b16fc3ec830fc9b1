//! How a game tells its playing bots where to go.

use crate::arena::{ArenaClient, Controls, Event};
use crate::mode::{Orders, Tally};

/// Where a playing bot should be. It finds the way, and fights on it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Goal {
    /// Straight to this point, with no turning aside. It may move from frame to frame.
    Reach([f32; 3]),
    /// Keeps moving within so many metres of this point, and may fetch a pickup.
    Guard([f32; 3], f32),
}

/// One bot's understanding of an [`Objective`](crate::arena::Objective). It knows only what that bot's client does.
///
/// Only a bot with `move = "play"` has any of these called, as the bots that fill a room do.
pub trait Tactics: Send {
    /// Asked in each frame of a life. With `None` the bot roams and hunts. While there is no way to its goal, it
    /// strolls about.
    fn goal(&mut self, client: &ArenaClient, orders: &Orders) -> Option<Goal>;

    /// Each of the client's events.
    fn hear(&mut self, event: &Event) {
        let _ = event;
    }

    /// The last word on a frame of a life: press buttons of the game's own, or send a message.
    fn act(&mut self, client: &mut ArenaClient, controls: &mut Controls, orders: &Orders) {
        let _ = (client, controls, orders);
    }

    /// Adds fields of the game's own to the stock report. It is called once for each map.
    fn report(&self, tally: &mut Tally) {
        let _ = tally;
    }
}
