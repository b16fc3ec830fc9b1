//! A report as text for a terminal.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use super::players::Summary;
use super::report::{List, OtherWindow, Remark, Report, clock};

/// The JSON report lists more.
const MAX_PRINTED: usize = 10;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { match_id, room, mode, revision, started, duration_s, .. } = self;
        writeln!(f, "Match {match_id} in {room} ({mode}, revision {revision})")?;
        writeln!(f, "Started {started}, and lasted {}\n", clock(*duration_s))?;
        self.write_players(f)?;
        self.flaws().iter().try_for_each(|flaw| writeln!(f, "{flaw}"))?;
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
        let Some(OtherWindow { max_rewind_ms, hits_lost, hits_gained, changes }) = &self.other_window else {
            return Ok(());
        };
        write!(f, "\nWith a window of {max_rewind_ms} ms, {} verdicts would change: ", changes.count)?;
        writeln!(f, "{hits_lost} hits lost and {hits_gained} gained.")?;
        write_remarks(f, changes)
    }
}

impl Report {
    fn write_players(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let players = &self.players.all;
        let column = |title: &str, cell: &dyn Fn(&Summary) -> String| {
            [title.replace('_', " ")].into_iter().chain(players.iter().map(cell)).collect::<Vec<_>>()
        };
        let mut columns = Vec::new();
        if players.iter().any(|it| it.shots > 0) {
            columns.extend([
                column("shots", &|it| it.shots.to_string()),
                column("hits", &|it| it.hits.to_string()),
                column("rewind ms", &|it| format!("{:.0}", it.mean_rewind_ms)),
                column("max", &|it| format!("{:.0}", it.max_rewind_ms)),
                column("spread", &|it| format!("{:.0}", it.rewind_spread_ms)),
                column("clamped", &|it| it.clamped.to_string()),
                column("hits behind cover", &|it| it.hits_behind_cover.to_string()),
            ]);
        }
        if let Some(other) = &self.other_window {
            columns.push(column(&format!("hits at {} ms", other.max_rewind_ms), &|it| format!("{:+}", it.hits_change)));
        }
        for kind in players.iter().flat_map(|it| it.marks.keys()).collect::<BTreeSet<_>>() {
            columns.push(column(kind, &|it| it.marks.get(kind).unwrap_or(&0).to_string()));
        }
        for name in players.iter().flat_map(|it| it.counts.keys()).collect::<BTreeSet<_>>() {
            columns.push(column(name, &|it| it.counts.get(name).unwrap_or(&0).to_string()));
        }
        let accounts = column("account", &|it| it.account.clone() + if it.spectator { " (spectator)" } else { "" });
        let width = |cells: &Vec<String>| cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        let (first, widths) = (width(&accounts), columns.iter().map(width).collect::<Vec<_>>());
        for (row, account) in accounts.iter().enumerate() {
            let cells = columns.iter().zip(&widths).map(|(cells, &width)| format!("  {:>width$}", cells[row]));
            writeln!(f, "{}", format!("{account:first$}{}", cells.collect::<String>()).trim_end())?;
        }
        writeln!(f)
    }
}

fn write_remarks(f: &mut Formatter<'_>, remarks: &List<Remark>) -> fmt::Result {
    for Remark { tick, time_s, account, text } in remarks.first.iter().take(MAX_PRINTED) {
        let account = account.as_ref().map(|account| format!(", {account}")).unwrap_or_default();
        writeln!(f, "  {}, tick {tick}{account}: {text}", clock(*time_s))?;
    }
    match remarks.count.saturating_sub(MAX_PRINTED as u64) {
        0 => Ok(()),
        more => writeln!(f, "  and {more} more"),
    }
}
