//! Formats a replay's [`Report`] as the text that `tickback replay` prints. The text has a heading, a table of players,
//! any faults in the file, and the results that differed when the match was replayed. A replay simulates a recorded
//! match again, in segments of about a second. A *verdict* is the server's judgement of one pellet, and a *window* is a
//! limit on how far lag compensation rewinds a shot.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use super::players::PlayerSummary;
use super::report::{CappedList, OtherWindow, Remark, Report, format_clock};

/// The most remarks that are printed from one list. The JSON report lists more.
const MAX_PRINTED: usize = 10;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { match_id, room, mode, revision, started, duration_s, .. } = self;
        writeln!(f, "Match {match_id} in {room} ({mode}, revision {revision})")?;
        writeln!(f, "Started {started}, and lasted {}\n", format_clock(*duration_s))?;
        self.write_players(f)?;
        self.describe_file_faults().iter().try_for_each(|fault| writeln!(f, "{fault}"))?;
        if let Some(why) = &self.not_reviewed {
            let counts = self.records.iter().map(|(tag, count)| format!("{count} with tag {tag}"));
            let counts = counts.reduce(|all, next| format!("{all}, {next}")).unwrap_or_else(|| "none".into());
            return writeln!(f, "Nothing was replayed: {why}.\nRecords in {} segments: {counts}.", self.segments);
        }
        writeln!(f, "Replayed: {} agree, {} differ.", self.agreed, self.differences.count)?;
        write_remarks(f, &self.differences)?;
        if self.unchecked.count > 0 {
            writeln!(f, "{} could not be replayed:", self.unchecked.count)?;
            write_remarks(f, &self.unchecked)?;
        }
        if self.remarks.count > 0 {
            writeln!(f, "Remarks:")?;
            write_remarks(f, &self.remarks)?;
        }
        let Some(OtherWindow { max_rewind_ms, hits_lost, hits_gained, changes }) = &self.other_window else {
            return Ok(());
        };
        write!(f, "\nWith a window of {max_rewind_ms} ms, {} verdicts would change: ", changes.count)?;
        writeln!(f, "{hits_lost} hits lost and {hits_gained} gained.")?;
        write_remarks(f, changes)
    }
}

impl Report {
    /// Writes an aligned table with a row for each account. The columns about shots are left out if nobody fired. `max`
    /// and `spread` are the maximum and the standard deviation of the rewinds, and `clamped` counts the pellets whose
    /// rewind the server limited. Each kind of mark (a notable event, such as a desync) and each counter that the game
    /// mode reported gets a column too.
    fn write_players(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let players = &self.players.all;
        let column = |title: &str, cell: &dyn Fn(&PlayerSummary) -> String| {
            [title.replace('_', " ")].into_iter().chain(players.iter().map(cell)).collect::<Vec<_>>()
        };
        let mut columns = Vec::new();
        if players.iter().any(|player| player.shots > 0) {
            columns.extend([
                column("shots", &|player| player.shots.to_string()),
                column("hits", &|player| player.hits.to_string()),
                column("rewind ms", &|player| format!("{:.0}", player.mean_rewind_ms)),
                column("max", &|player| format!("{:.0}", player.max_rewind_ms)),
                column("spread", &|player| format!("{:.0}", player.rewind_spread_ms)),
                column("clamped", &|player| player.clamped.to_string()),
                column("hits behind cover", &|player| player.hits_behind_cover.to_string()),
            ]);
        }
        if let Some(other) = &self.other_window {
            columns.push(column(&format!("hits at {} ms", other.max_rewind_ms), &|player| {
                format!("{:+}", player.hits_change)
            }));
        }
        for kind in players.iter().flat_map(|player| player.marks.keys()).collect::<BTreeSet<_>>() {
            columns.push(column(kind, &|player| player.marks.get(kind).unwrap_or(&0).to_string()));
        }
        for name in players.iter().flat_map(|player| player.counts.keys()).collect::<BTreeSet<_>>() {
            columns.push(column(name, &|player| player.counts.get(name).unwrap_or(&0).to_string()));
        }
        let accounts =
            column("account", &|player| player.account.clone() + if player.spectator { " (spectator)" } else { "" });
        let width = |cells: &Vec<String>| cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        let account_width = width(&accounts);
        let widths: Vec<_> = columns.iter().map(width).collect();
        for (row, account) in accounts.iter().enumerate() {
            let cells = columns.iter().zip(&widths).map(|(cells, &width)| format!("  {:>width$}", cells[row]));
            writeln!(f, "{}", format!("{account:account_width$}{}", cells.collect::<String>()).trim_end())?;
        }
        writeln!(f)
    }
}

/// Writes the first remarks, one on each line, followed by the number that were left out. A remark is a note about one
/// tick.
fn write_remarks(f: &mut Formatter<'_>, remarks: &CappedList<Remark>) -> fmt::Result {
    for Remark { tick, time_s, account, text } in remarks.first.iter().take(MAX_PRINTED) {
        let account = account.as_ref().map(|account| format!(", {account}")).unwrap_or_default();
        writeln!(f, "  {}, tick {tick}{account}: {text}", format_clock(*time_s))?;
    }
    match remarks.count.saturating_sub(MAX_PRINTED as u64) {
        0 => Ok(()),
        more => writeln!(f, "  and {more} more"),
    }
}
