//! Adds up each account's statistics over a recorded match: shots, hits, rewind times, and the mode's own figures. The
//! replay feeds every segment (about a second of the match) to [`Players`], and the totals become the table of players
//! in the report. An *account* is a player's lasting identity, and a *verdict* is the server's judgement of one pellet
//! against one victim.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::{ShotWording, facts};
use crate::mode::{Findings, Segment};
use crate::protocol::PlayerId;
use crate::rewind::{Outcome, Verdict};
use crate::shots::RewindStats;
use crate::time::Tick;

/// The most accounts that get their own rows. Further accounts share one row, named "(others)".
const MAX_ACCOUNTS: usize = 20_000;
/// The most kinds of mark, and the most names of counts, that are kept for one account.
const MAX_KINDS: usize = 32;

/// One account's totals. A rewind is how far back in time lag compensation judged a shot.
#[derive(Debug, Default, Serialize)]
pub(crate) struct PlayerSummary {
    pub(crate) account: String,
    /// The last name that the account played under.
    pub(crate) name: String,
    pub(crate) team: Option<u8>,
    /// Whether the account was last seen as a spectator, and had fired no shot by then.
    pub(crate) spectator: bool,
    /// The number of pellets fired.
    pub(crate) shots: u64,
    /// The number of hits. Each victim counts, except the shooter.
    pub(crate) hits: u64,
    /// The number of hits on targets who had reached cover by the time that the server judged the shot.
    pub(crate) hits_behind_cover: u64,
    /// The number of pellets whose requested rewind the server limited.
    pub(crate) clamped: u64,
    pub(crate) mean_rewind_ms: f64,
    pub(crate) max_rewind_ms: f64,
    /// The standard deviation of the rewinds.
    pub(crate) rewind_spread_ms: f64,
    /// How many more hits the account would have had with the rewind limit that `--max-rewind-ms` gives. It is negative
    /// for fewer hits, and 0 without that flag.
    pub(crate) hits_change: i64,
    /// The number of marks (notable events that the mode reports, such as desyncs) of each kind.
    pub(crate) marks: BTreeMap<&'static str, u64>,
    /// The totals of the mode's counters, such as late inputs, by name.
    pub(crate) counts: BTreeMap<&'static str, u64>,
    /// The running statistics from which the mean and the spread come.
    #[serde(skip)]
    rewinds: RewindStats,
}

/// The summaries of all accounts, in order of first appearance. It is serialised as a plain list.
#[derive(Debug, Default)]
pub(crate) struct Players {
    pub(crate) all: Vec<PlayerSummary>,
    /// Each account's index in `all`.
    by_account: BTreeMap<String, usize>,
}

impl Serialize for Players {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.all.serialize(serializer)
    }
}

impl Players {
    /// Adds one segment's list of members and its `verdicts` to the totals, with the marks and counts in `findings`,
    /// which the game mode reported when it replayed the segment.
    pub(super) fn add(&mut self, segment: &Segment, verdicts: &[Verdict], findings: &Findings) {
        for member in &segment.roster {
            let player = self.summary_for_account(&member.account);
            player.name.clone_from(&member.name);
            player.team = member.team;
            player.spectator = member.is_spectator && player.shots == 0;
        }
        for verdict in verdicts {
            let player = self.shooter(segment, verdict);
            let is_hit = verdict.outcome == Outcome::Hit && !verdict.is_own_blast();
            player.hits += u64::from(is_hit);
            player.hits_behind_cover += u64::from(is_hit && verdict.behind_cover);
            // A further victim of a blast or a swing is not another shot.
            if verdict.further > 0 {
                continue;
            }
            player.shots += 1;
            player.clamped += u64::from(verdict.ruling.clamp.is_some());
            player.rewinds.add(verdict);
            player.mean_rewind_ms = player.rewinds.mean_ms().unwrap_or_default();
            player.rewind_spread_ms = player.rewinds.deviation_ms().unwrap_or_default();
            player.max_rewind_ms = player.max_rewind_ms.max(verdict.rewind_ms());
        }
        for &(tick, id, kind) in &findings.marks {
            add_bounded(&mut self.summary_at(segment, id, tick).marks, kind, 1);
        }
        for &(tick, id, name, amount) in &findings.counts {
            add_bounded(&mut self.summary_at(segment, id, tick).counts, name, amount);
        }
    }

    /// Returns the summary of the account that fired the verdict's shot.
    pub(super) fn shooter(&mut self, segment: &Segment, verdict: &Verdict) -> &mut PlayerSummary {
        self.summary_at(segment, verdict.shooter, facts::fired_tick(verdict))
    }

    /// Returns the summary of the account that had the player id `id` at `tick`. Ids are reused within a match.
    fn summary_at(&mut self, segment: &Segment, id: PlayerId, tick: Tick) -> &mut PlayerSummary {
        self.summary_for_account(&ShotWording::account(segment, id, tick))
    }

    /// Returns the summary of `account`, and creates the summary if the account is new.
    fn summary_for_account(&mut self, account: &str) -> &mut PlayerSummary {
        let has_own_row = self.all.len() < MAX_ACCOUNTS || self.by_account.contains_key(account);
        let account = if has_own_row { account } else { "(others)" };
        let index = self.by_account.get(account).copied().unwrap_or_else(|| {
            self.by_account.insert(account.into(), self.all.len());
            self.all.push(PlayerSummary { account: account.into(), name: account.into(), ..PlayerSummary::default() });
            self.all.len() - 1
        });
        &mut self.all[index]
    }
}

/// Adds `amount` to the sum called `name`. A new name is ignored once `sums` has `MAX_KINDS` names.
fn add_bounded(sums: &mut BTreeMap<&'static str, u64>, name: &'static str, amount: u64) {
    if sums.len() < MAX_KINDS || sums.contains_key(name) {
        let sum = sums.entry(name).or_default();
        *sum = sum.saturating_add(amount);
    }
}
