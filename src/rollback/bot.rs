//! The bot that every rollback mode uses, in load tests and to fill a room's empty slots. A *bot script* is the file
//! that gives a test's bots their orders. The bot is an ordinary client. It asks the game to choose each input from the
//! predicted state. It can be ordered to cheat in two ways: to *desync*, which makes its state differ from the true
//! state of the match, and to *hold back* its inputs so that it sees its opponent's inputs first.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::client_match::HeldInputs;
use super::{Game, InputDelay, RollbackHalf};
use crate::Rng;
use crate::mode::{Bot, ClientHalf, Incompatible, Orders, Tally, Vocabulary};
use crate::protocol::Welcome;
use crate::time::{SUBTICKS, TICK_RATE, subticks_in};

/// The most inputs that the bot chooses in one call, when several ticks have passed since the previous call.
const MAX_CATCH_UP_DECISIONS: i64 = 4;
/// The time between two deliberate desyncs.
const DESYNC_INTERVAL_TICKS: i64 = 2 * TICK_RATE as i64;
/// How long a bot that holds its inputs back plays honestly once an input has been replaced. Its grace budget is full
/// again by then.
const HONEST_TICKS: i64 = 6 * TICK_RATE as i64;

/// Returns the orders that a bot script may give: the movement `fight`, no way of aiming, two cheats and the keys of
/// [`ScriptKeys`]. A `fight` bot plays the game, and any other bot holds the neutral input.
pub(super) fn vocabulary() -> Vocabulary {
    Vocabulary::new(&["fight"], &[], &["desync", "hold_back"]).with_keys::<ScriptKeys>()
}

/// The keys that rollback games add to a bot script.
#[derive(Serialize, Deserialize)]
#[serde(default)]
struct ScriptKeys {
    /// The bot's own input delay. If unset, the bot uses the room's.
    input_delay: Option<InputDelay>,
    /// How many frames late the cheat `hold_back` chooses its inputs.
    hold_back_frames: u8,
}

impl Default for ScriptKeys {
    fn default() -> ScriptKeys {
        ScriptKeys { input_delay: None, hold_back_frames: 6 }
    }
}

/// A client that plays `G` with the inputs that [`Game::bot_input`] chooses.
pub(super) struct RollbackBot<G: Game> {
    /// The rollback client, which exchanges messages with the server and predicts the game.
    pub(super) half: RollbackHalf<G>,
    rng: Rng,
    held: HeldInputs<G::Input>,
    /// The time at which the bot last acted, in ticks of the bot's own clock.
    last_tick: i64,
    /// The earliest time at which the bot may cheat again, in ticks of the bot's own clock.
    next_cheat_tick: i64,
    /// How many of the bot's inputs had been replaced when it last acted.
    replaced_inputs: u64,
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
        Ok(RollbackBot {
            half,
            rng: Rng::new(seed),
            held: Default::default(),
            last_tick: 0,
            next_cheat_tick: 0,
            replaced_inputs: 0,
        })
    }

    /// Chooses the input of each of the bot's seats, once for each of `elapsed_ticks`, so that the bot plays the same
    /// at any frame rate.
    fn fight(&mut self, elapsed_ticks: i64) {
        let Some(game) = self.half.game() else { return };
        for (held, &seat) in self.held.iter_mut().zip(self.half.seats()) {
            for _ in 0..elapsed_ticks.min(MAX_CATCH_UP_DECISIONS) {
                *held = game.bot_input(seat, *held, &mut self.rng);
            }
        }
    }

    /// Holds the bot's inputs back by `frames` for as long as the server waits for them. When the server stops waiting,
    /// the bot plays honestly until it has saved up its grace again.
    fn hold_back(&mut self, frames: u32, tick: i64) {
        let replaced_inputs = self.half.stats().replaced_inputs;
        if std::mem::replace(&mut self.replaced_inputs, replaced_inputs) != replaced_inputs {
            self.next_cheat_tick = tick + HONEST_TICKS;
        }
        if tick >= self.next_cheat_tick {
            self.half.pacer.held_back_frames = frames;
        }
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

    /// Chooses the bot's inputs at the time `now`, and cheats if `orders` say so.
    fn act(&mut self, orders: &Orders, now: Duration) {
        let tick = subticks_in(now) / SUBTICKS;
        let elapsed_ticks = tick - std::mem::replace(&mut self.last_tick, tick);
        if orders.movement == "fight" {
            self.fight(elapsed_ticks);
        } else {
            self.held = Default::default();
        }
        for (index, &input) in self.held.iter().enumerate() {
            self.half.set_local_input(index, input);
        }
        let keys: ScriptKeys = orders.keys();
        if let Some(delay) = keys.input_delay {
            self.half.set_input_delay(delay);
        }
        self.half.pacer.held_back_frames = 0;
        match orders.cheat.as_str() {
            "desync" if tick >= self.next_cheat_tick && self.half.game().is_some() => {
                self.next_cheat_tick = tick + DESYNC_INTERVAL_TICKS;
                self.half.force_desync(self.held[0]);
            }
            "hold_back" => self.hold_back(keys.hold_back_frames.into(), tick),
            _ => {}
        }
    }

    /// Adds the client's statistics to `tally`, the totals of the bot's group.
    fn report(&self, tally: &mut Tally) {
        self.half.stats().report(tally);
    }
}
