//! What a run found, for each `[[bot]]` of its script.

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

/// The fields that come first, in the order that a reader wants them. A mode's others follow by name.
const LEADING: [&str; 18] = [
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

/// What one group's bots add up to.
#[derive(Clone, Debug, Default)]
pub(super) struct Totals {
    pub(super) joined: usize,
    pub(super) rejoined: usize,
    pub(super) tally: Tally,
    pub(super) snapshots: SnapshotStats,
    /// By code: how many were refused or closed, and the last reason.
    closed: BTreeMap<&'static str, (usize, String)>,
}

impl Totals {
    pub(super) fn closed(&mut self, goodbye: &Goodbye) {
        let (count, reason) = self.closed.entry(goodbye.code.name()).or_default();
        (*count, *reason) = (*count + 1, goodbye.reason.clone());
    }
}

/// The result of a script. It serialises as `bots --json` prints it, and displays as a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    bots: Vec<Map<String, Value>>,
    failures: Vec<String>,
}

impl Report {
    /// A figure of the group named `bot`. A nested field is named with a dot, as in `snapshot_age_ms.p99`.
    pub fn get(&self, bot: &str, field: &str) -> Option<f64> {
        figure(self.bots.iter().find(|entry| entry["name"] == bot)?, field)
    }

    /// Each expectation that failed, and each group that did not get in. With none, the run has passed.
    pub fn failures(&self) -> &[String] {
        &self.failures
    }

    pub(super) fn fail(&mut self, failure: impl AsRef<str>) {
        self.failures.push(text::clean(failure.as_ref(), 512));
    }

    pub(super) fn add(&mut self, group: &Group, totals: &Totals) {
        let mut entry = Map::from_iter([("name".into(), json!(group.name)), ("joined".into(), json!(totals.joined))]);
        let mut tally: Vec<_> = totals.tally.figures.iter().collect();
        tally.sort_by_key(|(field, _)| LEADING.iter().position(|leading| leading == *field).unwrap_or(LEADING.len()));
        for (&field, &value) in tally {
            let steps = if field.ends_with("_share") { 1e6 } else { 1e3 };
            entry.insert(
                field.into(),
                if value.fract() == 0.0 { json!(value as i64) } else { json!((value * steps).round() / steps) },
            );
        }
        entry.extend(totals.snapshots.fields());
        entry.insert("rejoined".into(), json!(totals.rejoined));
        entry.insert("closed".into(), totals.closed.iter().map(|(&code, (count, _))| (code, json!(count))).collect());
        entry.insert(
            "close_reasons".into(),
            totals.closed.iter().map(|(&code, (_, reason))| (code, json!(reason))).collect(),
        );

        let mut failures: Vec<String> =
            group.expect.iter().filter_map(|(field, it)| it.failure(field, |field| figure(&entry, field))).collect();
        // A script that expects a refusal says so. A match that ends, or a server that is asked to stop, is no fault.
        let is_foreseen =
            |code: &str| group.expect.contains_key("joined") || group.expect.contains_key(&format!("closed.{code}"));
        let is_orderly = |code: &str| totals.joined == group.count && ["match_over", "shutdown"].contains(&code);
        let unforeseen = totals.closed.iter().filter(|(code, _)| !is_foreseen(code) && !is_orderly(code));
        failures.splice(
            ..0,
            unforeseen.map(|(code, (count, reason))| format!("{count} of {} closed: {reason} ({code})", group.count)),
        );
        failures.into_iter().for_each(|failure| self.fail(format!("{}: {failure}", group.name)));
        self.bots.push(entry);
    }
}

fn figure(entry: &Map<String, Value>, field: &str) -> Option<f64> {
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
