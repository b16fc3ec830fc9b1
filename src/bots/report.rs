//! Builds the report of a bot script's run, with one entry for each `[[bot]]` group. A bot script is a TOML file of
//! instructions for test bots. A *group* is a set of bots that behave alike, and an *expectation* is a bound that the
//! script sets on one of a group's figures.
//!
//! Each bot adds its figures to its group's `GroupTotals`. At the end of the run, `Report::add` turns the totals into
//! named figures and checks the script's expectations against them.

use std::collections::BTreeMap;
use std::fmt;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::script::Group;
use super::snapshots::SnapshotStats;
use crate::mode::Tally;
use crate::protocol::{Goodbye, text};

const GROUPS_PER_TABLE: usize = 6;
/// The width in characters of a table's first column, which names the figures.
const LABEL_WIDTH: usize = 22;
const MIN_COLUMN_WIDTH: usize = 8;

/// The figures that come first in an entry, in the order in which a reader wants them. A mode's other figures follow in
/// alphabetical order.
const LEADING_FIELDS: [&str; 18] = [
    "fired",
    "seen_hit",
    "hit",
    "agreed",
    "disagreed",
    "voided",
    "unanswered",
    "clamped",
    "max_rewind_ticks",
    "frames",
    "rollbacks",
    "max_rollback",
    "stalls",
    "replaced_inputs",
    "desyncs",
    "hits_landed",
    "kills",
    "deaths",
];

/// The combined figures of all the bots in one group.
#[derive(Clone, Debug, Default)]
pub(super) struct GroupTotals {
    /// The number of bots that got into their room.
    pub(super) joined: usize,
    /// The number of times that a bot joined again after losing its connection.
    pub(super) rejoined: usize,
    /// The figures that the mode's bots counted, such as shots fired.
    pub(super) tally: Tally,
    pub(super) snapshots: SnapshotStats,
    /// For each close code, the number of bots that were refused or closed with that code, and the last reason given.
    closed: BTreeMap<&'static str, (usize, String)>,
}

impl GroupTotals {
    /// Counts a bot that was refused or disconnected. `goodbye` holds the close code and the reason.
    pub(super) fn record_close(&mut self, goodbye: &Goodbye) {
        let (count, reason) = self.closed.entry(goodbye.code.name()).or_default();
        *count += 1;
        reason.clone_from(&goodbye.reason);
    }
}

/// The result of running a script. It serialises to the JSON that `bots --json` prints, and displays as a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// One entry for each group, which holds the group's name and figures.
    bots: Vec<Map<String, Value>>,
    failures: Vec<String>,
}

impl Report {
    /// Returns the figure `field` of the group named `bot`. A nested field is named with a dot, as in
    /// `snapshot_age_ms.p99`. Returns `None` if there is no such group or figure.
    pub fn get(&self, bot: &str, field: &str) -> Option<f64> {
        find_figure(self.bots.iter().find(|entry| entry["name"] == bot)?, field)
    }

    /// Returns a message for each expectation that failed, and for each group that was refused or closed unexpectedly.
    /// The run has passed if the list is empty.
    pub fn failures(&self) -> &[String] {
        &self.failures
    }

    /// Adds a failure. The message can quote a server, so it is cut short and cleared of control characters.
    pub(super) fn fail(&mut self, failure: impl AsRef<str>) {
        self.failures.push(text::clean(failure.as_ref(), 512));
    }

    /// Adds the entry of `group`. Also adds a failure for each unexpected close, and for each expectation that fails.
    pub(super) fn add(&mut self, group: &Group, totals: &GroupTotals) {
        let entry = build_entry(group, totals);
        for (code, (count, reason)) in &totals.closed {
            // A close is no failure if the script expects it, or if the match ended or the server was stopped.
            let is_expected =
                group.expect.contains_key("joined") || group.expect.contains_key(&format!("closed.{code}"));
            let is_orderly = totals.joined == group.count && ["match_over", "shutdown"].contains(code);
            if !is_expected && !is_orderly {
                self.fail(format!("{}: {count} of {} closed: {reason} ({code})", group.name, group.count));
            }
        }
        for (field, expectation) in &group.expect {
            if let Some(failure) = expectation.failure(field, |field| find_figure(&entry, field)) {
                self.fail(format!("{}: {failure}", group.name));
            }
        }
        self.bots.push(entry);
    }
}

/// Returns the report's entry for `group`, with its fields in the order in which they are printed.
fn build_entry(group: &Group, totals: &GroupTotals) -> Map<String, Value> {
    let mut entry = Map::from_iter([("name".into(), json!(group.name)), ("joined".into(), json!(totals.joined))]);
    let mut tally: Vec<_> = totals.tally.figures.iter().collect();
    tally.sort_by_key(|(field, _)| {
        LEADING_FIELDS.iter().position(|leading| leading == *field).unwrap_or(LEADING_FIELDS.len())
    });
    for (&field, &value) in tally {
        // A share keeps six decimal places, and any other figure keeps three.
        let scale = if field.ends_with("_share") { 1e6 } else { 1e3 };
        let rounded = if value.fract() == 0.0 { json!(value as i64) } else { json!((value * scale).round() / scale) };
        entry.insert(field.into(), rounded);
    }
    entry.extend(totals.snapshots.fields());
    entry.insert("rejoined".into(), json!(totals.rejoined));
    let counts = totals.closed.iter().map(|(&code, (count, _))| (code, json!(count)));
    entry.insert("closed".into(), counts.collect());
    let reasons = totals.closed.iter().map(|(&code, (_, reason))| (code, json!(reason)));
    entry.insert("close_reasons".into(), reasons.collect());
    entry
}

/// Returns the figure with the dotted name `field` in a group's `entry`. A close code that never occurred counts as 0.
fn find_figure(entry: &Map<String, Value>, field: &str) -> Option<f64> {
    match field.split_once('.') {
        Some(("closed", code)) => Some(entry.get("closed")?[code].as_f64().unwrap_or(0.0)),
        Some((outer, inner)) => entry.get(outer)?[inner].as_f64(),
        None => entry.get(field)?.as_f64(),
    }
}

/// Returns each number in a group's `entry` as text, by its field's name. A nested field's name has a dot.
fn flatten(entry: &Map<String, Value>) -> IndexMap<String, String> {
    let mut figures = IndexMap::new();
    for (field, value) in entry {
        match value {
            Value::Number(number) => _ = figures.insert(field.clone(), number.to_string()),
            Value::Object(nested) => {
                for (key, number) in nested.iter().filter(|(_, value)| value.is_number()) {
                    figures.insert(format!("{field}.{key}"), number.to_string());
                }
            }
            _ => {}
        }
    }
    figures
}

/// Writes a table with a column for each group of `entries`, and a row for each figure that any of the groups has.
fn write_table(f: &mut fmt::Formatter<'_>, entries: &[Map<String, Value>]) -> fmt::Result {
    let columns =
        Vec::from_iter(entries.iter().map(|entry| (entry["name"].as_str().unwrap_or_default(), flatten(entry))));
    let width_of = |name: &str| name.chars().count().max(MIN_COLUMN_WIDTH);
    write!(f, "{:LABEL_WIDTH$}", "")?;
    for (name, _) in &columns {
        write!(f, "  {name:>width$}", width = width_of(name))?;
    }
    writeln!(f)?;
    let fields: IndexSet<&String> = columns.iter().flat_map(|(_, figures)| figures.keys()).collect();
    for field in fields {
        write!(f, "{field:LABEL_WIDTH$}")?;
        for (name, figures) in &columns {
            let figure = figures.get(field).map_or("-", String::as_str);
            write!(f, "  {figure:>width$}", width = width_of(name))?;
        }
        writeln!(f)?;
    }
    writeln!(f)
}

/// Writes the groups' figures as tables, then the reasons for which bots were closed, and then the failures.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for entries in self.bots.chunks(GROUPS_PER_TABLE) {
            write_table(f, entries)?;
        }
        for entry in &self.bots {
            for (code, reason) in entry["close_reasons"].as_object().into_iter().flatten() {
                writeln!(
                    f,
                    "{} was told: {} ({code})",
                    entry["name"].as_str().unwrap_or_default(),
                    reason.as_str().unwrap_or_default()
                )?;
            }
        }
        self.failures.iter().try_for_each(|failure| writeln!(f, "FAILED {failure}"))
    }
}
