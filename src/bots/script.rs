//! Reads and checks a bot script, which is a TOML file that says what some bots do and what is expected of them.
//!
//! A script has a `[[bot]]` table for each group of identical bots. A group can have `[[bot.at]]` tables, which change
//! its behaviour at set times. Fields have the names of their keys, and `docs/bots.md` describes each key for users.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::expect::Expectation;
use super::game_keys::GameKeys;
use crate::config::{ConfigError, Document, suggest};
use crate::mode::{Modes, Orders, SettingError, Table, Vocabulary};
use crate::net::Impairment;
use crate::protocol::text;

const MAX_BOTS: usize = 20_000;
/// The length of the longest script, which is one week.
const MAX_DURATION_S: f64 = 7.0 * 86_400.0;

/// A checked bot script, which says what some bots do, for how long, and what is expected of them.
#[derive(Clone)]
pub struct Script {
    pub(crate) plan: Plan,
    /// The game modes that can make the script's bots.
    pub(super) modes: Modes,
}

/// The top-level table of a script.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Plan {
    pub(crate) duration_s: f64,
    /// If set, a bot stops before `duration_s` once it has seen this many matches end.
    pub(crate) matches: Option<u32>,
    /// The room for groups that name no room. If unset, the room with the first mode's name is used.
    pub(crate) room: Option<String>,
    /// The build id that the bots give to the server.
    pub(crate) build: String,
    /// The groups of bots.
    pub(crate) bot: Vec<Group>,
}

impl Default for Plan {
    fn default() -> Plan {
        Plan { duration_s: 10.0, matches: None, room: None, build: String::new(), bot: Vec::new() }
    }
}

/// One `[[bot]]` table, which describes `count` bots that behave alike.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) count: usize,
    pub(crate) room: Option<String>,
    pub(crate) spectator: bool,
    /// How many players each bot plays on its one connection.
    pub(crate) local_players: u8,
    /// The team that the bots' join tokens name.
    pub(crate) team: Option<u8>,
    /// A join token to use in place of a generated token.
    pub(crate) token: Option<String>,
    /// The script time at which the bots connect. Bots with 0 connect before the script's clock starts.
    pub(crate) join_s: f64,
    /// The script time at which the bots leave. If unset, they stay to the end.
    pub(crate) leave_s: Option<f64>,
    /// The network conditions that the bots start with.
    pub(crate) link: LinkChange,
    /// The speed of the bots' clocks, as a multiple of the true speed.
    pub(crate) clock_rate: f64,
    pub(crate) fps: f64,
    /// The largest share by which a frame is randomly longer or shorter than `1 / fps`.
    pub(crate) fps_jitter: f64,
    /// The way that the bots move, which is `still` if unset. The mode's `Vocabulary` lists the words for this key,
    /// `aim` and `cheat`.
    #[serde(rename = "move")]
    pub(crate) movement: Option<String>,
    pub(crate) aim: Option<String>,
    /// The way that the bots cheat, to test the server's defences.
    pub(crate) cheat: Option<String>,
    pub(crate) class: Option<String>,
    pub(crate) weapon: Option<String>,
    /// Whether the bots ask for the effects of other players' shots, as a game that draws them would.
    pub(crate) effects: bool,
    /// The time between a bot's shots.
    pub(crate) fire_every_ms: f64,
    /// How long an enemy must be in sight before a bot fires. If unset, the mode chooses.
    pub(crate) reaction_ms: Option<u32>,
    /// The most by which each shot is off target. If unset, the mode chooses.
    pub(crate) aim_error_degrees: Option<f32>,
    /// The keys that a game adds. `Plan::read_game_keys` fills these in.
    #[serde(flatten, skip_deserializing)]
    pub(crate) game_keys: GameKeys,
    /// The timed changes, which are sorted by time when the script is read.
    pub(crate) at: Vec<TimedChange>,
    /// The bounds on the group's report, by the name of each figure.
    pub(crate) expect: BTreeMap<String, Expectation>,
}

impl Default for Group {
    fn default() -> Group {
        Group {
            name: "bot".into(),
            count: 1,
            room: None,
            spectator: false,
            local_players: 1,
            team: None,
            token: None,
            join_s: 0.0,
            leave_s: None,
            link: LinkChange::default(),
            clock_rate: 1.0,
            fps: 60.0,
            fps_jitter: 0.0,
            movement: None,
            aim: None,
            cheat: None,
            class: None,
            weapon: None,
            effects: false,
            fire_every_ms: 200.0,
            reaction_ms: None,
            aim_error_degrees: None,
            game_keys: GameKeys::default(),
            at: Vec::new(),
            expect: BTreeMap::new(),
        }
    }
}

/// One `[[bot.at]]` table, which changes a group's behaviour at `time_s`. A key that is unset changes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TimedChange {
    pub(crate) time_s: f64,
    #[serde(default)]
    pub(crate) link: LinkChange,
    #[serde(rename = "move")]
    pub(crate) movement: Option<String>,
    pub(crate) aim: Option<String>,
    pub(crate) cheat: Option<String>,
    pub(crate) class: Option<String>,
    pub(crate) weapon: Option<String>,
    pub(crate) reaction_ms: Option<u32>,
    pub(crate) aim_error_degrees: Option<f32>,
    /// How long the bot stops running frames and using its socket, as a game that hangs would.
    pub(crate) freeze_ms: Option<u32>,
    /// If set, the bot drops its connection, and reconnects after this pause.
    pub(crate) reconnect_after_ms: Option<u32>,
    /// The team that the bot asks to join.
    pub(crate) ask_for_team: Option<u8>,
    /// The direction in which a manual bot walks, along the world's X and Z.
    pub(crate) walk: Option<[f32; 2]>,
    /// The point that a manual bot aims at.
    pub(crate) look_at: Option<[f32; 3]>,
    /// The buttons that a manual bot holds.
    pub(crate) hold: Option<Vec<String>>,
    /// Whether a manual bot fires one shot.
    #[serde(default)]
    pub(crate) fire: bool,
    #[serde(flatten, skip_deserializing)]
    pub(crate) game_keys: GameKeys,
}

/// A change to a bot's simulated network conditions. Each field that is set replaces the same field of the bot's
/// `Impairment`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LinkChange {
    pub(crate) rtt_ms: Option<f64>,
    pub(crate) jitter_ms: Option<f64>,
    /// The share of packets that are lost in each direction, from 0 to 1.
    pub(crate) loss: Option<f64>,
    /// The share of packets that are delivered twice, from 0 to 1.
    pub(crate) duplicate: Option<f64>,
    /// The mean number of packets in a burst of losses.
    pub(crate) burst: Option<f64>,
    pub(crate) kbit_per_s: Option<f64>,
    /// An extra delay on everything that the bot sends.
    pub(crate) hold_ms: Option<f64>,
}

impl LinkChange {
    /// Returns `link` with this change applied.
    pub(super) fn applied_to(&self, link: Impairment) -> Impairment {
        Impairment {
            rtt_ms: self.rtt_ms.unwrap_or(link.rtt_ms),
            jitter_ms: self.jitter_ms.unwrap_or(link.jitter_ms),
            loss: self.loss.unwrap_or(link.loss),
            duplicate: self.duplicate.unwrap_or(link.duplicate),
            burst: self.burst.unwrap_or(link.burst),
            kbit_per_s: self.kbit_per_s.unwrap_or(link.kbit_per_s),
            hold_ms: self.hold_ms.unwrap_or(link.hold_ms),
        }
    }

    /// Returns an error if a value is out of range. A `kbit_per_s` of 0 is allowed, and means no limit.
    pub(crate) fn check(&self) -> Result<(), SettingError> {
        let limits = [
            ("rtt_ms", self.rtt_ms, 60_000.0),
            ("jitter_ms", self.jitter_ms, 60_000.0),
            ("loss", self.loss, 1.0),
            ("duplicate", self.duplicate, 1.0),
            ("burst", self.burst, 10_000.0),
            ("hold_ms", self.hold_ms, 60_000.0),
        ];
        limits
            .into_iter()
            .try_for_each(|(key, value, max)| SettingError::within(key, value.unwrap_or(0.0), 0.0..=max))?;
        SettingError::within("kbit_per_s", self.kbit_per_s.filter(|&rate| rate != 0.0).unwrap_or(1.0), 1.0..=1e8)
    }
}

impl Script {
    /// Reads the script file at `path`. The script can use the words and keys of any of `modes`.
    pub fn load(path: impl AsRef<Path>, modes: &Modes) -> Result<Script, ConfigError> {
        Script::read(&Document::load(path.as_ref())?, modes)
    }

    /// Reads a script from its TOML `text`. The script can use the words and keys of any of `modes`.
    pub fn parse(text: &str, modes: &Modes) -> Result<Script, ConfigError> {
        Script::read(&Document::parse("script", text)?, modes)
    }

    /// Applies the command line's flags. Every bot is sent to `room`, if that is set. The round trip, jitter and loss
    /// that `link` sets replace the script's values for the whole run.
    pub(crate) fn apply_overrides(&mut self, room: Option<&str>, link: LinkChange) {
        for group in &mut self.plan.bot {
            group.room = room.map(String::from).or(group.room.take());
            for scripted in group.at.iter_mut().map(|change| &mut change.link).chain([&mut group.link]) {
                scripted.rtt_ms = link.rtt_ms.or(scripted.rtt_ms);
                scripted.jitter_ms = link.jitter_ms.or(scripted.jitter_ms);
                scripted.loss = link.loss.or(scripted.loss);
            }
        }
    }

    /// Returns the name of the room that `group` joins.
    pub(crate) fn room_of<'a>(&'a self, group: &'a Group) -> &'a str {
        group.room.as_deref().or(self.plan.room.as_deref()).or(self.modes.names().next()).unwrap_or_default()
    }

    /// Builds a script from a parsed file. Refuses unknown keys and bad values, with an error that names the line.
    fn read(document: &Document, modes: &Modes) -> Result<Script, ConfigError> {
        let mut table = Table::new(document.value.clone());
        let mut plan: Plan = table.read().map_err(|error| document.locate(&error))?;
        let vocabularies: Vec<_> = modes.iter().map(|mode| mode.vocabulary()).collect();
        plan.read_game_keys(&document.value, &vocabularies).map_err(|error| document.locate(&error))?;
        table.learn_keys(&plan).map_err(|error| document.locate(&error))?;
        document.refuse_unknown(&table)?;
        plan.check(&vocabularies).map_err(|error| document.locate(&error))?;
        plan.bot.iter_mut().for_each(|group| group.at.sort_by(|a, b| a.time_s.total_cmp(&b.time_s)));
        Ok(Script { plan, modes: modes.clone() })
    }
}

impl Plan {
    /// Fills in the games' keys of every group and every timed change. `script` is the whole file as JSON.
    fn read_game_keys(&mut self, script: &Value, vocabularies: &[Vocabulary]) -> Result<(), SettingError> {
        for (index, group) in self.bot.iter_mut().enumerate() {
            let table = &script["bot"][index];
            let in_group = |error: SettingError| error.under(&[index]).under(&["bot"]);
            group.game_keys = GameKeys::read(table, vocabularies).map_err(in_group)?;
            for (index, change) in group.at.iter_mut().enumerate() {
                let game_keys = GameKeys::read(&table["at"][index], vocabularies);
                change.game_keys = game_keys.map_err(|error| in_group(error.under(&[index]).under(&["at"])))?;
            }
        }
        Ok(())
    }

    /// Returns an error if a value is out of range, a group is invalid, or there are no bots or too many.
    fn check(&self, vocabularies: &[Vocabulary]) -> Result<(), SettingError> {
        SettingError::within("duration_s", self.duration_s, 0.0..=MAX_DURATION_S)?;
        SettingError::within("matches", self.matches.unwrap_or(1), 1..=u32::MAX)?;
        for (index, group) in self.bot.iter().enumerate() {
            group.check(vocabularies).map_err(|error| error.under(&[index]).under(&["bot"]))?;
        }
        match self.bot.iter().map(|group| group.count).sum() {
            0 => Err(SettingError::new("bot", "the script has no bots; add a [[bot]] table")),
            total if total > MAX_BOTS => {
                Err(SettingError::new("bot", format!("{total} bots are more than {MAX_BOTS}")))
            }
            _ => Ok(()),
        }
    }
}

impl TimedChange {
    /// Returns an error if the time, the link or the bots' skill is out of range.
    fn check(&self) -> Result<(), SettingError> {
        SettingError::within("time_s", self.time_s, 0.0..=MAX_DURATION_S)?;
        self.link.check().map_err(|error| error.under(&["link"]))?;
        Orders::check_skill("", self.reaction_ms, self.aim_error_degrees)
    }
}

impl Group {
    /// Returns an error for the first key of the group, its timed changes or its expectations that has a bad value.
    fn check(&self, vocabularies: &[Vocabulary]) -> Result<(), SettingError> {
        // Each bot's name is the group's name with a suffix such as `-20000`.
        if self.name.is_empty() || text::clean(&self.name, text::MAX_NAME_BYTES - 6) != self.name {
            return Err(SettingError::new("name", "must be 1 to 58 bytes with no control characters"));
        }
        SettingError::within("count", self.count, 1..=MAX_BOTS)?;
        SettingError::within("local_players", self.local_players, 1..=crate::protocol::MAX_LOCAL_PLAYERS)?;
        SettingError::within("join_s", self.join_s, 0.0..=MAX_DURATION_S)?;
        SettingError::within("leave_s", self.leave_s.unwrap_or(MAX_DURATION_S), self.join_s..=MAX_DURATION_S)?;
        SettingError::within("clock_rate", self.clock_rate, 0.25..=4.0)?;
        SettingError::within("fps", self.fps, 1.0..=500.0)?;
        SettingError::within("fps_jitter", self.fps_jitter, 0.0..=0.9)?;
        SettingError::within("fire_every_ms", self.fire_every_ms, 0.0..=MAX_DURATION_S * 1000.0)?;
        Orders::check_skill("", self.reaction_ms, self.aim_error_degrees)?;
        self.link.check().map_err(|error| error.under(&["link"]))?;
        for (index, change) in self.at.iter().enumerate() {
            change.check().map_err(|error| error.under(&[index]).under(&["at"]))?;
        }
        for (field, expectation) in &self.expect {
            expectation.check().map_err(|error| error.under(&["expect", field]))?;
        }
        self.check_words(vocabularies)?;
        self.check_manual_keys(vocabularies)
    }

    /// Returns an error if a `move`, an `aim` or a `cheat` of this group has a word that none of `vocabularies` lists.
    pub(super) fn check_words(&self, vocabularies: &[Vocabulary]) -> Result<(), SettingError> {
        let check = |key: &str, word: &Option<String>, default, words: fn(&Vocabulary) -> &'static [&'static str]| {
            let mut known: IndexSet<&str> = IndexSet::from([default]);
            known.extend(vocabularies.iter().flat_map(words).copied());
            match word.as_deref() {
                Some(word) if !known.contains(word) => {
                    Err(SettingError::new(key, format!("unknown value {word:?}; {}", suggest(word, known))))
                }
                _ => Ok(()),
            }
        };
        let check_all = |movement, aim, cheat| {
            check("move", movement, "still", |words| words.moves)?;
            check("aim", aim, "none", |words| words.aims)?;
            check("cheat", cheat, "none", |words| words.cheats)
        };
        check_all(&self.movement, &self.aim, &self.cheat)?;
        let mut changes = self.at.iter().enumerate();
        changes.try_for_each(|(index, change)| {
            check_all(&change.movement, &change.aim, &change.cheat)
                .map_err(|error| error.under(&[index]).under(&["at"]))
        })
    }
}
