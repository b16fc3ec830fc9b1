//! Prints the results of any benchmark, as a text table or as JSON. Each benchmark implements `Row` for its outcome.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

/// One line of a table of results.
pub trait Row: Serialize {
    /// The title of each column.
    const HEADINGS: &[&str];

    /// Returns one cell for each heading.
    fn cells(&self) -> Vec<String>;
}

/// How results are printed.
#[derive(Clone, Copy)]
pub enum Format {
    Table,
    Json,
}

impl Format {
    /// Prints `rows` to standard output.
    pub fn print<R: Row>(self, rows: &[R]) -> Result<()> {
        let text = match self {
            Self::Table => table(rows),
            Self::Json => serde_json::to_string_pretty(rows)?,
        };
        Ok(writeln!(std::io::stdout(), "{text}\n")?)
    }
}

/// Returns `rows` under their headings, with the first column aligned left and the others aligned right.
fn table<R: Row>(rows: &[R]) -> String {
    let mut lines: Vec<Vec<String>> = vec![R::HEADINGS.iter().map(ToString::to_string).collect()];
    lines.extend(rows.iter().map(Row::cells));
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let pad = |(column, cell): (usize, &String)| match column {
        0 => format!("{cell:<0$}", width(column)),
        _ => format!("  {cell:>0$}", width(column)),
    };
    lines.iter().map(|line| line.iter().enumerate().map(pad).collect()).collect::<Vec<String>>().join("\n")
}

/// Formats a `share` from 0 to 1 as a percentage.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// Returns the middle sample, or the upper of the middle two. `samples` must not be empty.
pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// One row of the final table: a figure of tickback's, the figure that it is compared with, and their ratio.
#[derive(Serialize)]
pub struct Ratio {
    what: String,
    tickback: f64,
    peer: f64,
    ratio: f64,
}

impl Ratio {
    /// Returns the medians over `rounds`, each of which is tickback's figure and then the peer's.
    ///
    /// The ratio is the median of the rounds' own ratios, since the machine's speed drifts between rounds.
    pub fn new(what: impl Into<String>, rounds: impl IntoIterator<Item = (f64, f64)>) -> Ratio {
        let (ours, theirs): (Vec<_>, Vec<_>) = rounds.into_iter().unzip();
        let ratio = median(ours.iter().zip(&theirs).map(|(ours, theirs)| ours / theirs).collect());
        Ratio { what: what.into(), tickback: median(ours), peer: median(theirs), ratio }
    }
}

impl Row for Ratio {
    const HEADINGS: &[&str] = &["ratio", "tickback", "peer", "tickback / peer"];

    fn cells(&self) -> Vec<String> {
        let Ratio { what, tickback, peer, ratio } = self;
        vec![what.clone(), format!("{tickback:.2}"), format!("{peer:.2}"), format!("{ratio:.3}")]
    }
}
