//! The bot of every rollback mode. The game chooses its inputs, from the predicted state.

use std::time::Duration;

use super::{Game, RollbackHalf};
use crate::Rng;
use crate::mode::{Bot, ClientHalf, Incompatible, Orders, Tally, Vocabulary};
use crate::protocol::Welcome;
use crate::time::{SUBTICKS, TICK_RATE, subticks_in};

pub(super) const VOCABULARY: Vocabulary = Vocabulary::new(&["fight"], &[], &["desync"]);

/// After a long frame, the bot decides for at most this many of the ticks that it missed.
const MAX_DECISIONS: i64 = 4;
const CHEAT_INTERVAL_TICKS: i64 = 2 * TICK_RATE as i64;

pub(super) struct RollbackBot<G: Game> {
    pub(super) half: RollbackHalf<G>,
    rng: Rng,
    held: G::Input,
    /// Its own clock, in ticks, when it last acted and when it may next cheat.
    tick: i64,
    next_cheat: i64,
}

pub(super) fn new<G: Game>(welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
    Ok(Box::new(RollbackBot::<G>::new(welcome, seed)?))
}

impl<G: Game> RollbackBot<G> {
    pub(super) fn new(welcome: &Welcome, seed: u64) -> Result<Self, Incompatible> {
        let half = RollbackHalf::new(welcome)?;
        Ok(RollbackBot { half, rng: Rng::new(seed), held: G::Input::default(), tick: 0, next_cheat: 0 })
    }
}

impl<G: Game> Bot for RollbackBot<G> {
    fn half(&mut self) -> &mut dyn ClientHalf {
        &mut self.half
    }

    fn check(&self, orders: &Orders) -> Result<(), Incompatible> {
        let unusable = [
            ("classes", orders.class.is_some()),
            ("weapons", orders.weapon.is_some()),
            ("reaction time for its bots", orders.reaction.is_some()),
            ("aim error for its bots", orders.aim_error_degrees.is_some()),
        ];
        match unusable.into_iter().find(|&(_, is_ordered)| is_ordered) {
            Some((what, _)) => Err(Incompatible::new(format!("this mode has no {what}"))),
            None => Ok(()),
        }
    }

    fn act(&mut self, orders: &Orders, now: Duration) {
        let tick = subticks_in(now) / SUBTICKS;
        let passed = tick - std::mem::replace(&mut self.tick, tick);
        match (self.half.game(), self.half.seat()) {
            // Once per tick and not per frame, so that it fights alike at any frame rate.
            (Some(game), Some(seat)) if orders.movement == "fight" => {
                for _ in 0..passed.min(MAX_DECISIONS) {
                    self.held = game.bot_input(seat, self.held, &mut self.rng);
                }
            }
            _ => self.held = G::Input::default(),
        }
        self.half.set_input(self.held);
        if orders.cheat == "desync" && tick >= self.next_cheat && self.half.game().is_some() {
            self.next_cheat = tick + CHEAT_INTERVAL_TICKS;
            self.half.sneak_in_a_frame(self.held);
        }
    }

    fn report(&self, tally: &mut Tally) {
        self.half.stats().report(tally);
    }
}
