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
