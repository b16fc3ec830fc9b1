//! The interface between a game mode's scripted players and the code that runs them.
//!
//! A mode implements `Bot`, and lists in a `Vocabulary` the words that scripts may use. A *script* is a TOML file that
//! lists groups of bots, and says what each group does and when. In each frame, the runner gives the bot its current
//! `Orders`. At the end of a run, the bot adds its statistics to a `Tally`. The runner is `tickback bots`, `tickback
//! sim`, or a room that fills its empty slots with bots.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{ClientHalf, GroundTruth, Incompatible, SettingError, Table, Uplink};
use crate::protocol::{Malformed, Message, Notice, Welcome};
use crate::time::Clock;

/// A scripted player. A bot plays through a [`ClientHalf`], the mode's client side, so it knows no more than a real
/// player's game would.
pub trait Bot: Send {
    /// Returns the bot's client half, which the connection passes messages to and updates.
    fn half(&mut self) -> &mut dyn ClientHalf;

    /// Returns an error if the bot's room cannot carry out `orders`, for example because the room lacks the class that
    /// they name. The runner calls this method once for each set of orders in the bot script. The default refuses any
    /// `class`, `weapon` or `ask_for_team`.
    fn check(&self, orders: &Orders) -> Result<(), Incompatible> {
        if orders.class.is_some() {
            return Err(Incompatible::new("this mode has no classes"));
        }
        if orders.weapon.is_some() {
            return Err(Incompatible::new("this mode has no weapons"));
        }
        if orders.team_request.is_some() {
            return Err(Incompatible::new("this mode's bots cannot ask for a team"));
        }
        Ok(())
    }

    /// Does any work that the bot needs in order to carry out `orders`, and that is too slow for a frame, such as
    /// building a navigation graph. A server calls this method as it starts, on a bot that it then drops, so keep the
    /// result where the other bots find it.
    fn prepare(&self, orders: &Orders) {
        let _ = orders;
    }

    /// Chooses the bot's input for this frame, following `orders`. `now` is the time on the bot's own clock.
    fn act(&mut self, orders: &Orders, now: Duration);

    /// Returns whether the room has answered every message of the bot's that needs an answer. At the end of a script,
    /// the runner waits until its bots are settled.
    fn is_settled(&self) -> bool {
        true
    }

    /// Adds the bot's statistics to `tally`, which becomes the report for the bot's group.
    fn report(&self, tally: &mut Tally);
}

/// Forwards each call to the bot's own client half, so that a client or a harness can drive a bot directly.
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

/// The instructions that a script gives a bot at one moment. Each mode decides what the instructions mean, and ignores
/// any that do not apply to its game.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Orders {
    /// The script's `move`: how to move, such as `strafe`. The value is `still` if the script sets no `move`, or has
    /// ended.
    pub movement: String,
    /// The script's `aim`: where to aim, such as `center`. The value is `none` if the script sets no `aim`, or has
    /// ended.
    pub aim: String,
    /// The script's `cheat`: a way to cheat, which tests the server's defences. The value is `none` if the script sets
    /// no `cheat`.
    pub cheat: String,
    /// The script's `fire_every_ms`: the time between shots. The default is 200 ms.
    pub fire_every: Duration,
    /// The script's `class`: the name of the character class to play. `None` leaves the choice to the mode.
    pub class: Option<String>,
    /// The script's `weapon`: the name of the weapon to use. `None` leaves the choice to the mode.
    pub weapon: Option<String>,
    /// The script's `effects`: whether the bot asks the room for the visual effects that a real game would draw.
    pub effects: bool,
    /// The script's `reaction_ms`: how long an enemy is in sight before the bot fires. `None` leaves the choice to the
    /// mode.
    pub reaction: Option<Duration>,
    /// The script's `aim_error_degrees`: the largest error of each shot. `None` leaves the choice to the mode.
    pub aim_error_degrees: Option<f32>,
    /// The controls that the script has set for a bot with `move = "manual"`.
    pub manual: ManualControls,
    /// The team that the script's `ask_for_team` names. It is set for one frame only.
    pub team_request: Option<u8>,
    /// The work that the bots of one room have done in this tick. It is `None` for a bot that runs outside the room.
    pub(crate) shared_work: Option<SharedWork>,
    /// The values of the keys that the game added with `Vocabulary::with_keys`.
    pub(crate) game_keys: Map<String, Value>,
    /// The server's true state, for measurements. It is set only under `tickback sim`, where the server and the bots
    /// share a process, and only while the script runs.
    pub(crate) ground_truth: Option<GroundTruth>,
}

/// The controls of a bot with `move = "manual"`, as its script's `[[bot.at]]` tables have set them so far.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ManualControls {
    /// The script's `walk`: the direction to walk in, along the world's X and Z.
    pub walk: [f32; 2],
    /// The script's `look_at`: the point to aim at, in metres.
    pub look_at: Option<[f32; 3]>,
    /// The script's `hold`: the names of the buttons to hold.
    pub hold: Vec<String>,
    /// The `look_at` that was in force each time that the script has said `fire = true`, in order.
    pub shots: Vec<Option<[f32; 3]>>,
}

impl ManualControls {
    /// The word for `move` with which a bot follows these controls.
    pub const MOVE: &str = "manual";
}

/// A count of the work that the bots of one room have done in the present tick. A clone refers to the same count.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedWork(Arc<AtomicU32>);

impl SharedWork {
    /// Sets the count to 0, as a new tick begins.
    pub(crate) fn reset(&self) {
        self.0.store(0, Ordering::Relaxed);
    }
}

impl PartialEq for SharedWork {
    fn eq(&self, other: &SharedWork) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Orders {
    /// Calls `work`, which is given how many units of slow work it may do in this frame, and returns how many it did. A
    /// unit is whatever the mode likes, such as one step of a path search.
    ///
    /// The bots that fill a room run inside its tick, so they share `units_per_tick`. Each may take half of what the
    /// others have left. Any other bot may take half of the whole.
    pub fn within_budget(&self, units_per_tick: u32, work: impl FnOnce(u32) -> u32) {
        let spent = self.shared_work.as_ref().map_or(0, |shared| shared.0.load(Ordering::Relaxed));
        let done = work(units_per_tick.saturating_sub(spent).div_ceil(2));
        if let Some(shared) = &self.shared_work {
            shared.0.store(spent.saturating_add(done), Ordering::Relaxed);
        }
    }

    /// Returns the values of the game's own script keys. `T` is the type that was given to [`Vocabulary::with_keys`].
    /// Returns the default of `T` if the values do not fit that type.
    pub fn keys<T: DeserializeOwned + Default>(&self) -> T {
        T::deserialize(&self.game_keys).unwrap_or_default()
    }

    /// Returns the data that the room shares with its bots for measurements. Returns `None` outside a simulation, and
    /// after the script has ended.
    pub fn ground_truth(&self) -> Option<&GroundTruth> {
        self.ground_truth.as_ref()
    }

    /// Sets the reaction time and the aim error. An argument of `None` leaves the present value.
    pub(crate) fn set_skill(&mut self, reaction_ms: Option<u32>, aim_error_degrees: Option<f32>) {
        self.reaction = reaction_ms.map(|ms| Duration::from_millis(ms.into())).or(self.reaction);
        self.aim_error_degrees = aim_error_degrees.or(self.aim_error_degrees);
    }

    /// Returns an error if `reaction_ms` or `aim_error_degrees` is out of range. The error puts `prefix` before the
    /// key's name.
    pub(crate) fn check_skill(
        prefix: &str,
        reaction_ms: Option<u32>,
        aim_error_degrees: Option<f32>,
    ) -> Result<(), SettingError> {
        SettingError::within(&format!("{prefix}reaction_ms"), reaction_ms.unwrap_or(0), 0..=10_000)?;
        SettingError::within(&format!("{prefix}aim_error_degrees"), aim_error_degrees.unwrap_or(0.0), 0.0..=45.0)
    }
}

impl Default for Orders {
    fn default() -> Orders {
        Orders {
            movement: "still".into(),
            aim: "none".into(),
            cheat: "none".into(),
            fire_every: Duration::from_millis(200),
            class: None,
            weapon: None,
            effects: false,
            reaction: None,
            aim_error_degrees: None,
            manual: ManualControls::default(),
            team_request: None,
            shared_work: None,
            game_keys: Map::new(),
            ground_truth: None,
        }
    }
}

/// The words that a script may use for a mode's `move`, `aim` and `cheat` orders, besides `still` and `none`, and any
/// script keys that the game adds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vocabulary {
    pub(crate) moves: &'static [&'static str],
    pub(crate) aims: &'static [&'static str],
    pub(crate) cheats: &'static [&'static str],
    /// The buttons that a bot with `move = "manual"` can hold.
    pub(crate) buttons: &'static [&'static str],
    /// The reader of the game's own script keys, if the game has any.
    pub(crate) read_game_keys: Option<ReadKeys>,
}

/// Takes a table of a script, and returns each of the game's own keys with its value from the table or its default.
type ReadKeys = fn(Value) -> Result<Value, SettingError>;

impl Vocabulary {
    /// Creates a vocabulary from the allowed words for `move`, `aim` and `cheat`. The bots that fill a room's empty
    /// slots use the first of `moves` and the first of `aims`.
    pub const fn new(
        moves: &'static [&'static str],
        aims: &'static [&'static str],
        cheats: &'static [&'static str],
    ) -> Vocabulary {
        Vocabulary { moves, aims, cheats, buttons: &[], read_game_keys: None }
    }

    /// Sets the names that a script's `hold` may list, for a mode whose `moves` include [`ManualControls::MOVE`].
    pub const fn with_buttons(self, buttons: &'static [&'static str]) -> Vocabulary {
        Vocabulary { buttons, ..self }
    }

    /// Allows the fields of `T` as keys in a script's `[[bot]]` tables (one for each group) and `[[bot.at]]` tables (a
    /// group's later changes of orders). A bot reads their values with [`Orders::keys`]. Give `T` `#[serde(default)]`,
    /// and do not skip any field when `T` is serialised.
    pub fn with_keys<T: DeserializeOwned + Serialize>(self) -> Vocabulary {
        let read = |table| Ok(serde_json::to_value(Table::new(table).read::<T>()?).unwrap_or_default());
        Vocabulary { read_game_keys: Some(read), ..self }
    }

    /// Returns the orders for the bots that fill a room's empty slots.
    pub(crate) fn fill_bot_orders(&self) -> Orders {
        let defaults = Orders::default();
        let first_word = |words: &[&str]| words.first().map(|&word| word.to_owned());
        let movement = first_word(self.moves).unwrap_or(defaults.movement);
        let aim = first_word(self.aims).unwrap_or(defaults.aim);
        Orders { movement, aim, fire_every: Duration::from_millis(100), ..defaults }
    }
}

/// Named statistics, gathered over a group of bots. Each statistic is a sum, a maximum or a ratio, and becomes one
/// field of the group's report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    /// The present value of every statistic, by name.
    pub(crate) figures: BTreeMap<&'static str, f64>,
    /// The names of the statistics that are maxima.
    maxima: BTreeSet<&'static str>,
    /// The numerator and the denominator of each statistic that is a ratio or a mean.
    shares: BTreeMap<&'static str, [f64; 2]>,
}

impl Tally {
    /// Adds `amount` to the sum named `field`.
    pub fn add(&mut self, field: &'static str, amount: u64) {
        *self.figures.entry(field).or_default() += amount as f64;
    }

    /// Raises the maximum named `field` to `value`, if `value` is higher. A maximum starts at 0.
    pub fn max(&mut self, field: &'static str, value: f64) {
        let maximum = self.figures.entry(field).or_default();
        *maximum = maximum.max(value);
        self.maxima.insert(field);
    }

    /// Adds `part` to the numerator and `whole` to the denominator of the ratio named `field`. The ratio of 0 to 0 is
    /// reported as 0.
    pub fn share(&mut self, field: &'static str, [part, whole]: [u64; 2]) {
        self.mean(field, part as f64, whole);
    }

    /// Adds `count` samples whose sum is `total` to the mean named `field`. The mean of no samples is reported as 0.
    pub fn mean(&mut self, field: &'static str, total: f64, count: u64) {
        let sums = self.shares.entry(field).or_default();
        *sums = [sums[0] + total, sums[1] + count as f64];
        self.figures.insert(field, sums[0] / sums[1].max(1.0));
    }

    /// Merges each statistic of `other` into this tally, as a sum, a maximum or a ratio according to its kind.
    pub fn include(&mut self, other: &Tally) {
        for (&field, &value) in &other.figures {
            match other.shares.get(field) {
                Some(&[total, count]) => self.mean(field, total, count as u64),
                None if other.maxima.contains(field) => self.max(field, value),
                None => self.add(field, value as u64),
            }
        }
    }
}
