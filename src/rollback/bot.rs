//! The bot that every rollback mode uses, in load tests and to fill a room's empty slots. A *bot script* is the file
//! that gives a test's bots their orders. The bot is an ordinary client. It asks the game to choose each input from the
//! predicted state, and it can be ordered to desync on purpose. A *desync* is a client's state differing from the true
//! state of the match.

use std::time::Duration;

use super::{Game, RollbackHalf};
use crate::Rng;
use crate::mode::{Bot, ClientHalf, Incompatible, Orders, Tally, Vocabulary};
use crate::protocol::Welcome;
use crate::time::{SUBTICKS, TICK_RATE, subticks_in};

/// The orders that a bot script may give: the movement `fight`, no way of aiming, and the cheat `desync`. A `fight` bot
/// plays the game, and any other bot holds the neutral input.
pub(super) const VOCABULARY: Vocabulary = Vocabulary::new(&["fight"], &[], &["desync"]);

/// The most inputs that the bot chooses in one call, when several ticks have passed since the previous call.
const MAX_CATCH_UP_DECISIONS: i64 = 4;
/// The time between two deliberate desyncs.
const CHEAT_INTERVAL_TICKS: i64 = 2 * TICK_RATE as i64;

/// A client that plays `G` with the inputs that [`Game::bot_input`] chooses.
pub(super) struct RollbackBot<G: Game> {
    /// The rollback client, which exchanges messages with the server and predicts the game.
    pub(super) half: RollbackHalf<G>,
    rng: Rng,
    /// The input that the bot is holding.
    held: G::Input,
    /// The time at which the bot last acted, in ticks of the bot's own clock.
    last_tick: i64,
    /// The earliest time at which the bot may desync again, in ticks of the bot's own clock.
    next_cheat_tick: i64,
}

/// Creates a boxed bot for the room that sent `welcome`, the message that admits a client. `seed` determines the bot's
/// choices. Fails if this build of `G` cannot play in that room.
pub(super) fn new_bot<G: Game>(welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
    Ok(Box::new(RollbackBot::<G>::new(welcome, seed)?))
}

impl<G: Game> RollbackBot<G> {
    /// Does the same as `new_bot`, without the box.
    pub(super) fn new(welcome: &Welcome, seed: u64) -> Result<Self, Incompatible> {
        let half = RollbackHalf::new(welcome)?;
        Ok(RollbackBot { half, rng: Rng::new(seed), held: G::Input::default(), last_tick: 0, next_cheat_tick: 0 })
    }
}

impl<G: Game> Bot for RollbackBot<G> {
    /// Returns the part of the bot that exchanges messages with the server.
    fn half(&mut self) -> &mut dyn ClientHalf {
        &mut self.half
    }

    /// Refuses the bot script's `orders` if they need a feature that a rollback game lacks.
    fn check(&self, orders: &Orders) -> Result<(), Incompatible> {
        let unsupported_orders = [
            ("classes", orders.class.is_some()),
            ("weapons", orders.weapon.is_some()),
            ("reaction time for its bots", orders.reaction.is_some()),
            ("aim error for its bots", orders.aim_error_degrees.is_some()),
        ];
        match unsupported_orders.into_iter().find(|&(_, is_ordered)| is_ordered) {
            Some((feature, _)) => Err(Incompatible::new(format!("this mode has no {feature}"))),
            None => Ok(()),
        }
    }

    /// Chooses the bot's input at the time `now`, and desyncs on purpose if `orders` say so. A bot with no seat, which
    /// is a player's slot in the match, holds the neutral input.
    fn act(&mut self, orders: &Orders, now: Duration) {
        let tick = subticks_in(now) / SUBTICKS;
        let elapsed_ticks = tick - self.last_tick;
        self.last_tick = tick;
        match (self.half.game(), self.half.seat()) {
            // Decide once for each tick and not for each call, so that the bot plays the same at any frame rate.
            (Some(game), Some(seat)) if orders.movement == "fight" => {
                for _ in 0..elapsed_ticks.min(MAX_CATCH_UP_DECISIONS) {
                    self.held = game.bot_input(seat, self.held, &mut self.rng);
                }
            }
            _ => self.held = G::Input::default(),
        }
        self.half.set_input(self.held);
        if orders.cheat == "desync" && tick >= self.next_cheat_tick && self.half.game().is_some() {
            self.next_cheat_tick = tick + CHEAT_INTERVAL_TICKS;
            self.half.force_desync(self.held);
        }
    }

    /// Adds the client's statistics to `tally`, the totals of the bot's group.
    fn report(&self, tally: &mut Tally) {
        self.half.stats().report(tally);
    }
}
