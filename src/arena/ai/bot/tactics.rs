//! The public interface through which a game tells its bots how to play its objective, which is the game's own rules on
//! top of the shooter, such as capture the flag.
//!
//! A game implements `Tactics` and returns the implementation from `Objective::tactics`. The arena's bot asks the
//! tactics for a `Goal` in each frame, and does the pathfinding, aiming and firing itself.

use crate::arena::{ArenaClient, Controls, Event};
use crate::mode::{Orders, Tally};

/// The place where a bot should be. The bot finds its own route there, and fights on the way.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Goal {
    /// The bot goes to this point, with no detour for pickups or enemies. The point may move from frame to frame.
    Reach([f32; 3]),
    /// The bot patrols around this point, within this radius in metres. The bot may leave to fetch a pickup.
    Guard([f32; 3], f32),
}

/// One bot's strategy for an [`Objective`](crate::arena::Objective). The tactics know only what the bot's client knows.
///
/// These methods are called only for a bot whose script (the TOML file that directs bots) sets `move = "play"`, and for
/// the bots that fill a room's empty slots. `orders` holds the script's present settings for the bot.
pub trait Tactics: Send {
    /// Returns the bot's goal, and is called in each frame while the bot is alive. With `None`, the bot roams the level
    /// and chases enemies. While no route leads to the goal, the bot walks about at random.
    fn goal(&mut self, client: &ArenaClient, orders: &Orders) -> Option<Goal>;

    /// Receives each event of the bot's client, such as a death or a message from the objective. The default does
    /// nothing.
    fn hear(&mut self, event: &Event) {
        let _ = event;
    }

    /// Changes `controls` after the bot has set them, in each frame while the bot is alive. Use this method to press
    /// the game's own buttons, or to send a message through `client`.
    fn act(&mut self, client: &mut ArenaClient, controls: &mut Controls, orders: &Orders) {
        let _ = (client, controls, orders);
    }

    /// Adds the game's own fields to `tally`, the named counters of the bots' report. This method is called once for
    /// each map.
    fn report(&self, tally: &mut Tally) {
        let _ = tally;
    }
}
