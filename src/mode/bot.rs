//! A scripted player.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{Malformed, Message, Notice};
use crate::time::Clock;

/// Plays through a [`ClientHalf`], and sees no more than a game would.
pub trait Bot: Send {
    /// The half that the connection drives.
    fn half(&mut self) -> &mut dyn ClientHalf;

    /// Refuses orders that its room cannot carry out, such as a class that it lacks. It is asked once for each that its
    /// script holds.
    fn check(&self, orders: &Orders) -> Result<(), Incompatible> {
        let lacking = orders.class.as_ref().map(|_| "classes").or(orders.weapon.as_ref().map(|_| "weapons"));
        lacking.map_or(Ok(()), |what| Err(Incompatible::new(format!("this mode has no {what}"))))
    }

    /// Looks at this frame and decides what to do. `now` is the bot's own clock.
    fn act(&mut self, orders: &Orders, now: Duration);

    /// Whether nothing that it sent still awaits an answer. At the end of a script, bots wait for this.
    fn is_settled(&self) -> bool {
        true
    }

    /// Adds what it counted to its group's report.
    fn report(&self, tally: &mut Tally);
}

/// So that a client or a harness can drive a bot.
impl ClientHalf for Box<dyn Bot> {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        self.half().receive(message)
    }

    fn notice(&mut self, notice: &Notice) {
        self.half().notice(notice);
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        self.half().update(clock, uplink);
    }

    fn rejoined(&mut self) {
        self.half().rejoined();
    }
}

/// What the script tells a bot to do at this moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Orders {
    /// The script's `move`; `still` if it has none, and once the script has ended.
    pub movement: String,
    /// The script's `aim`; `none` if it has none, and once the script has ended.
    pub aim: String,
    /// The script's `cheat`; `none` if it has none.
    pub cheat: String,
    /// The script's `fire_every_ms`.
    pub fire_every: Duration,
    /// The script's `class`.
    pub class: Option<String>,
    /// The script's `weapon`.
    pub weapon: Option<String>,
    /// The script's `effects`: whether to ask for all that a game would draw.
    pub effects: bool,
}

impl Default for Orders {
    fn default() -> Orders {
        let (movement, aim, cheat) = ("still".into(), "none".into(), "none".into());
        let fire_every = Duration::from_millis(200);
        Orders { movement, aim, cheat, fire_every, class: None, weapon: None, effects: false }
    }
}

/// The values that a script may give for each order, besides `still` and `none`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vocabulary {
    pub(crate) moves: &'static [&'static str],
    pub(crate) aims: &'static [&'static str],
    pub(crate) cheats: &'static [&'static str],
}

impl Vocabulary {
    /// The words for `move`, `aim` and `cheat`.
    pub fn new(
        moves: &'static [&'static str],
        aims: &'static [&'static str],
        cheats: &'static [&'static str],
    ) -> Vocabulary {
        Vocabulary { moves, aims, cheats }
    }
}

/// Named figures, gathered over a group of bots. Each becomes a field of the report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally(pub(crate) BTreeMap<&'static str, f64>);

impl Tally {
    /// Adds to a sum.
    pub fn add(&mut self, field: &'static str, amount: u64) {
        *self.0.entry(field).or_default() += amount as f64;
    }

    /// Raises a maximum.
    pub fn max(&mut self, field: &'static str, value: f64) {
        let most = self.0.entry(field).or_default();
        *most = most.max(value);
    }
}
