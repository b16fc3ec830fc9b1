//! A second mode, written against the public API alone. Clients count aloud, and the room echoes each number.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Rng;
use crate::geometry::Level;
use crate::mode::{
    Blueprint, Bot, ClientHalf, Incompatible, Mode, Orders, Outbox, Phase, Room, SettingError, Setup, Tally, Uplink,
};
use crate::protocol::{EndReason, FIRST_MODE_TAG, Malformed, Message, Player, PlayerId, Welcome};
use crate::time::Clock;

pub(super) const NUMBER: u8 = FIRST_MODE_TAG;
const CHATTER: u8 = FIRST_MODE_TAG + 1;

pub(super) struct Toy;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    /// How many bytes every client is sent on its stream in each tick.
    chatter_bytes: usize,
    /// The number that ends the match.
    last_number: Option<u32>,
    /// The name of the call in which the mode panics.
    panics_in: String,
    /// The number of squares along each side of a level of hills, with two triangles in each. With 0 there is no level.
    hills: usize,
}

impl Settings {
    /// Panics if the settings say to panic in `call`.
    fn enter(&self, call: &str) {
        assert!(self.panics_in != call, "the toy was told to panic in {call}");
    }
}

impl Mode for Toy {
    fn name(&self) -> &str {
        "toy"
    }

    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError> {
        let settings: Settings = setup.settings()?;
        let (level, max_players) = (hills(settings.hills), setup.max_players(64, 1..=64)?);
        let blueprint = Blueprint::new(max_players, move |_| {
            settings.enter("open");
            Echo { settings: settings.clone(), numbers: BTreeMap::new() }
        });
        Ok(level.into_iter().fold(blueprint, |blueprint, level| blueprint.level(Arc::new(level), 1)))
    }

    fn bot(&self, _: &Welcome, _: u64) -> Result<Box<dyn Bot>, Incompatible> {
        Ok(Box::new(Counter::default()))
    }
}

/// Returns a level of `side` by `side` squares. Its heights are random, so that they do not compress.
fn hills(side: usize) -> Option<Level> {
    let at = |x: usize, z: usize| [x as f32, Rng::new((x << 16 | z) as u64).unit(), z as f32];
    let square = |x, z| [[at(x, z), at(x, z + 1), at(x + 1, z)], [at(x + 1, z), at(x, z + 1), at(x + 1, z + 1)]];
    Level::new(&(0..side * side).flat_map(|n| square(n % side, n / side)).collect::<Vec<_>>()).ok()
}

/// The toy's room. A player's score is the last number that it has said.
struct Echo {
    settings: Settings,
    numbers: BTreeMap<PlayerId, u32>,
}

impl Room for Echo {
    fn join(&mut self, _: &Player, _: &mut Outbox) {
        self.settings.enter("join");
    }

    fn leave(&mut self, id: PlayerId, _: &mut Outbox) {
        self.settings.enter("leave");
        self.numbers.remove(&id);
    }

    fn start(&mut self, _: &mut Outbox) {
        self.settings.enter("start");
        self.numbers.clear();
    }

    fn receive(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        self.settings.enter("receive");
        if message.tag == NUMBER {
            let number = message.decode()?;
            self.numbers.insert(from, number);
            out.event(from, NUMBER, &number);
            out.count("numbers", 1);
        }
        Ok(())
    }

    fn tick(&mut self, out: &mut Outbox) -> Phase {
        if !self.numbers.is_empty() {
            self.settings.enter("tick");
        }
        if self.settings.chatter_bytes > 0 {
            out.broadcast(CHATTER, &"x".repeat(self.settings.chatter_bytes));
        }
        let is_over = self.numbers.values().any(|&number| Some(number) == self.settings.last_number);
        if is_over { Phase::Over(EndReason::LIMIT) } else { Phase::Playing }
    }

    fn score(&self, id: PlayerId) -> i32 {
        self.settings.enter("score");
        self.numbers.get(&id).map_or(0, |&number| number as i32)
    }
}

/// The toy's client and bot. It says the next number whenever it has heard the echo of the last.
#[derive(Default)]
pub(super) struct Counter {
    said: u32,
    heard: u32,
}

impl ClientHalf for Counter {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        if message.tag == NUMBER {
            self.heard = message.decode()?;
        }
        Ok(())
    }

    fn update(&mut self, _: &Clock, uplink: &mut Uplink) {
        if self.heard == self.said {
            self.said += 1;
            uplink.event(NUMBER, &self.said);
        }
    }
}

impl Bot for Counter {
    fn half(&mut self) -> &mut dyn ClientHalf {
        self
    }

    fn act(&mut self, _: &Orders, _: Duration) {}

    fn report(&self, tally: &mut Tally) {
        tally.add("heard", self.heard.into());
    }
}
