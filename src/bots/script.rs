//! A bot script. `docs/bots.md` describes each key.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::expect::Expectation;
use super::own_keys::OwnKeys;
use crate::config::{ConfigError, Document, suggest};
use crate::mode::{Modes, Orders, SettingError, Table, Vocabulary};
use crate::net::Impairment;
use crate::protocol::text;

const MAX_BOTS: usize = 20_000;
const LONGEST_S: f64 = 7.0 * 86_400.0;

/// What some bots do, for how long, and what is expected of them.
#[derive(Clone)]
pub struct Script {
    pub(crate) plan: Plan,
    pub(super) modes: Modes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Plan {
    pub(crate) duration_s: f64,
    /// A bot stops sooner, once it has seen this many end.
    pub(crate) matches: Option<u32>,
    /// The first mode's name, if there is none.
    pub(crate) room: Option<String>,
    pub(crate) build: String,
    pub(crate) bot: Vec<Group>,
}

impl Default for Plan {
    fn default() -> Plan {
        Plan { duration_s: 10.0, matches: None, room: None, build: String::new(), bot: Vec::new() }
    }
}

/// One `[[bot]]`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) count: usize,
    pub(crate) room: Option<String>,
    pub(crate) spectator: bool,
    pub(crate) team: Option<u8>,
    pub(crate) token: Option<String>,
    pub(crate) join_s: f64,
    pub(crate) leave_s: Option<f64>,
    pub(crate) link: LinkChange,
    pub(crate) clock_rate: f64,
    pub(crate) fps: f64,
    /// Each frame is longer or shorter by up to this share.
    pub(crate) fps_jitter: f64,
    #[serde(rename = "move")]
    pub(crate) movement: Option<String>,
    pub(crate) aim: Option<String>,
    pub(crate) cheat: Option<String>,
    pub(crate) class: Option<String>,
    pub(crate) weapon: Option<String>,
    pub(crate) effects: bool,
    pub(crate) fire_every_ms: f64,
    pub(crate) reaction_ms: Option<u32>,
    pub(crate) aim_error_degrees: Option<f32>,
    #[serde(flatten, skip_deserializing)]
    pub(crate) own: OwnKeys,
    pub(crate) at: Vec<Cue>,
    pub(crate) expect: BTreeMap<String, Expectation>,
}

impl Default for Group {
    fn default() -> Group {
        Group {
            name: "bot".into(),
            count: 1,
            room: None,
            spectator: false,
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
            own: OwnKeys::default(),
            at: Vec::new(),
            expect: BTreeMap::new(),
        }
    }
}

/// One `[[bot.at]]`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cue {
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
    pub(crate) freeze_ms: Option<u32>,
    pub(crate) reconnect_after_ms: Option<u32>,
    #[serde(flatten, skip_deserializing)]
    pub(crate) own: OwnKeys,
}

/// What is given replaces what the link had, and the rest stays.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LinkChange {
    pub(crate) rtt_ms: Option<f64>,
    pub(crate) jitter_ms: Option<f64>,
    pub(crate) loss: Option<f64>,
    pub(crate) duplicate: Option<f64>,
    pub(crate) burst: Option<f64>,
    pub(crate) kbit_per_s: Option<f64>,
    pub(crate) hold_ms: Option<f64>,
}

impl LinkChange {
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
            .try_for_each(|(key, value, most)| SettingError::within(key, value.unwrap_or(0.0), 0.0..=most))?;
        SettingError::within("kbit_per_s", self.kbit_per_s.filter(|&rate| rate != 0.0).unwrap_or(1.0), 1.0..=1e8)
    }
}

impl Script {
    /// Reads a script file, for bots of any of `modes`.
    pub fn load(path: impl AsRef<Path>, modes: &Modes) -> Result<Script, ConfigError> {
        Script::read(&Document::load(path.as_ref())?, modes)
    }

    /// Reads a script's text.
    pub fn parse(text: &str, modes: &Modes) -> Result<Script, ConfigError> {
        Script::read(&Document::parse("script", text)?, modes)
    }

    /// Sends every bot to `room`, if there is one, and holds every bot's link to what `link` gives of it.
    pub(crate) fn overrule(&mut self, room: Option<&str>, link: LinkChange) {
        for group in &mut self.plan.bot {
            group.room = room.map(String::from).or(group.room.take());
            for own in group.at.iter_mut().map(|cue| &mut cue.link).chain([&mut group.link]) {
                (own.rtt_ms, own.jitter_ms, own.loss) =
                    (link.rtt_ms.or(own.rtt_ms), link.jitter_ms.or(own.jitter_ms), link.loss.or(own.loss));
            }
        }
    }

    /// The room that a group joins.
    pub(crate) fn room_of<'a>(&'a self, group: &'a Group) -> &'a str {
        group.room.as_deref().or(self.plan.room.as_deref()).or(self.modes.names().next()).unwrap_or_default()
    }

    fn read(document: &Document, modes: &Modes) -> Result<Script, ConfigError> {
        let mut table = Table::new(document.value.clone());
        let mut plan: Plan = table.read().map_err(|error| document.locate(&error))?;
        let vocabularies: Vec<_> = modes.iter().map(|mode| mode.vocabulary()).collect();
        plan.read_own_keys(&document.value, &vocabularies).map_err(|error| document.locate(&error))?;
        table.learn_keys(&plan).map_err(|error| document.locate(&error))?;
        document.refuse_unknown(&table)?;
        plan.check(&vocabularies).map_err(|error| document.locate(&error))?;
        plan.bot.iter_mut().for_each(|group| group.at.sort_by(|a, b| a.time_s.total_cmp(&b.time_s)));
        Ok(Script { plan, modes: modes.clone() })
    }
}

impl Plan {
    fn read_own_keys(&mut self, script: &Value, vocabularies: &[Vocabulary]) -> Result<(), SettingError> {
        for (index, group) in self.bot.iter_mut().enumerate() {
            let (table, in_group) =
                (&script["bot"][index], |error: SettingError| error.under(&[index]).under(&["bot"]));
            group.own = OwnKeys::read(table, vocabularies).map_err(in_group)?;
            for (index, cue) in group.at.iter_mut().enumerate() {
                let own = OwnKeys::read(&table["at"][index], vocabularies);
                cue.own = own.map_err(|error| in_group(error.under(&[index]).under(&["at"])))?;
            }
        }
        Ok(())
    }

    fn check(&self, vocabularies: &[Vocabulary]) -> Result<(), SettingError> {
        SettingError::within("duration_s", self.duration_s, 0.0..=LONGEST_S)?;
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

impl Group {
    fn check(&self, vocabularies: &[Vocabulary]) -> Result<(), SettingError> {
        if self.name.is_empty() || text::clean(&self.name, text::MAX_NAME_BYTES - 6) != self.name {
            return Err(SettingError::new("name", "must be 1 to 58 bytes with no control characters"));
        }
        SettingError::within("count", self.count, 1..=MAX_BOTS)?;
        SettingError::within("join_s", self.join_s, 0.0..=LONGEST_S)?;
        SettingError::within("leave_s", self.leave_s.unwrap_or(LONGEST_S), self.join_s..=LONGEST_S)?;
        SettingError::within("clock_rate", self.clock_rate, 0.25..=4.0)?;
        SettingError::within("fps", self.fps, 1.0..=500.0)?;
        SettingError::within("fps_jitter", self.fps_jitter, 0.0..=0.9)?;
        SettingError::within("fire_every_ms", self.fire_every_ms, 0.0..=LONGEST_S * 1000.0)?;
        Orders::check_skill("", self.reaction_ms, self.aim_error_degrees)?;
        self.link.check().map_err(|error| error.under(&["link"]))?;
        for (index, cue) in self.at.iter().enumerate() {
            let checked = SettingError::within("time_s", cue.time_s, 0.0..=LONGEST_S);
            let checked = checked.and_then(|()| cue.link.check().map_err(|error| error.under(&["link"])));
            let checked = checked.and_then(|()| Orders::check_skill("", cue.reaction_ms, cue.aim_error_degrees));
            checked.map_err(|error| error.under(&[index]).under(&["at"]))?;
        }
        for (field, expectation) in &self.expect {
            expectation.check().map_err(|error| error.under(&["expect", field]))?;
        }
        self.check_words(vocabularies)
    }

    /// An error if an order's word is in none of `vocabularies`.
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
        let mut cues = self.at.iter().enumerate();
        cues.try_for_each(|(index, cue)| {
            check_all(&cue.movement, &cue.aim, &cue.cheat).map_err(|error| error.under(&[index]).under(&["at"]))
        })
    }
}
