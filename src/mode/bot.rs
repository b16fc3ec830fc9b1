//! A scripted player.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{ClientHalf, GroundTruth, Incompatible, SettingError, Table, Uplink};
use crate::protocol::{Malformed, Message, Notice, Welcome};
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

    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        self.half().change_map(welcome)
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
    /// The script's `reaction_ms`.
    pub reaction: Option<Duration>,
    /// The script's `aim_error_degrees`.
    pub aim_error_degrees: Option<f32>,
    pub(crate) own: Map<String, Value>,
    /// In a simulation, while the script runs. It is for measuring, and no bot acts on it.
    pub(crate) truth: Option<GroundTruth>,
}

impl Orders {
    /// The script's keys of the game's own, as the type that was given to [`Vocabulary::with_keys`].
    pub fn keys<T: DeserializeOwned + Default>(&self) -> T {
        T::deserialize(&self.own).unwrap_or_default()
    }

    /// Returns what the room shares with its bots. There is such a thing only in a simulation, while the script runs.
    pub fn ground_truth(&self) -> Option<&GroundTruth> {
        self.truth.as_ref()
    }

    /// Takes whichever of the two is given.
    pub(crate) fn set_skill(&mut self, reaction_ms: Option<u32>, aim_error_degrees: Option<f32>) {
        self.reaction = reaction_ms.map(|ms| Duration::from_millis(ms.into())).or(self.reaction);
        self.aim_error_degrees = aim_error_degrees.or(self.aim_error_degrees);
    }

    /// Refuses values of the keys `reaction_ms` and `aim_error_degrees`, each after `prefix`.
    pub(crate) fn check_skill(prefix: &str, reaction_ms: Option<u32>, error: Option<f32>) -> Result<(), SettingError> {
        SettingError::within(&format!("{prefix}reaction_ms"), reaction_ms.unwrap_or(0), 0..=10_000)?;
        SettingError::within(&format!("{prefix}aim_error_degrees"), error.unwrap_or(0.0), 0.0..=45.0)
    }
}

impl Default for Orders {
    fn default() -> Orders {
        let (movement, aim, cheat) = ("still".into(), "none".into(), "none".into());
        let fire_every = Duration::from_millis(200);
        let (class, weapon, reaction, aim_error_degrees, own, truth) = Default::default();
        Orders {
            movement,
            aim,
            cheat,
            fire_every,
            class,
            weapon,
            effects: false,
            reaction,
            aim_error_degrees,
            own,
            truth,
        }
    }
}

/// The values that a script may give for each order, besides `still` and `none`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vocabulary {
    pub(crate) moves: &'static [&'static str],
    pub(crate) aims: &'static [&'static str],
    pub(crate) cheats: &'static [&'static str],
    pub(crate) keys: Option<ReadKeys>,
}

/// Gives each key of the game's own, with its value in a table of a script or else its default.
type ReadKeys = fn(Value) -> Result<Value, SettingError>;

impl Vocabulary {
    /// The words for `move`, `aim` and `cheat`. The first `move` and the first `aim` are the orders of the bots that
    /// fill a room.
    pub const fn new(
        moves: &'static [&'static str],
        aims: &'static [&'static str],
        cheats: &'static [&'static str],
    ) -> Vocabulary {
        Vocabulary { moves, aims, cheats, keys: None }
    }

    /// Lets a `[[bot]]` and its `[[bot.at]]` have the keys of `T`, which a bot reads with [`Orders::keys`]. Give `T`
    /// `#[serde(default)]`, and skip no field when it is serialised.
    pub fn with_keys<T: DeserializeOwned + Serialize>(self) -> Vocabulary {
        let read = |table| Ok(serde_json::to_value(Table::new(table).read::<T>()?).unwrap_or_default());
        Vocabulary { keys: Some(read), ..self }
    }

    /// The orders of a bot that fills a room.
    pub(crate) fn filling(&self) -> Orders {
        let (usual, first) = (Orders::default(), |words: &[&str]| words.first().map(|&word| word.to_owned()));
        let (movement, aim) = (first(self.moves).unwrap_or(usual.movement), first(self.aims).unwrap_or(usual.aim));
        Orders { movement, aim, fire_every: Duration::from_millis(100), ..usual }
    }
}

/// Named figures, gathered over a group of bots. Each becomes a field of the report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub(crate) figures: BTreeMap<&'static str, f64>,
    /// The names of those that are not sums.
    maxima: BTreeSet<&'static str>,
    /// For those that are shares, the part and the whole.
    shares: BTreeMap<&'static str, [u64; 2]>,
}

impl Tally {
    /// Adds to a sum.
    pub fn add(&mut self, field: &'static str, amount: u64) {
        *self.figures.entry(field).or_default() += amount as f64;
    }

    /// Raises a maximum.
    pub fn max(&mut self, field: &'static str, value: f64) {
        let most = self.figures.entry(field).or_default();
        *most = most.max(value);
        self.maxima.insert(field);
    }

    /// Adds to both sides of a share. One of nothing is 0.
    pub fn share(&mut self, field: &'static str, [part, whole]: [u64; 2]) {
        let sums = self.shares.entry(field).or_default();
        *sums = [sums[0] + part, sums[1] + whole];
        self.figures.insert(field, sums[0] as f64 / sums[1].max(1) as f64);
    }

    /// Takes in each of another's figures.
    pub fn include(&mut self, other: &Tally) {
        for (&field, &value) in &other.figures {
            match other.shares.get(field) {
                Some(&sums) => self.share(field, sums),
                None if other.maxima.contains(field) => self.max(field, value),
                None => self.add(field, value as u64),
            }
        }
    }
}
