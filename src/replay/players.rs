//! What each account did in a recorded match.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::{ShotWording, facts};
use crate::mode::{Findings, Segment};
use crate::protocol::PlayerId;
use crate::rewind::{Outcome, Spread, Verdict};
use crate::time::Tick;

/// Any more accounts than this are summed as one.
const MAX_ACCOUNTS: usize = 20_000;
const MAX_KINDS: usize = 32;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Summary {
    pub(crate) account: String,
    /// The last that it played under.
    pub(crate) name: String,
    pub(crate) team: Option<u8>,
    pub(crate) spectator: bool,
    /// Each pellet counts.
    pub(crate) shots: u64,
    pub(crate) hits: u64,
    pub(crate) hits_behind_cover: u64,
    pub(crate) clamped: u64,
    pub(crate) mean_rewind_ms: f64,
    pub(crate) max_rewind_ms: f64,
    /// The standard deviation.
    pub(crate) rewind_spread_ms: f64,
    /// How many more hits it would have had with the other window.
    pub(crate) hits_change: i64,
    /// The mode's marks, by kind.
    pub(crate) marks: BTreeMap<&'static str, u64>,
    /// The mode's counts, by name.
    pub(crate) counts: BTreeMap<&'static str, u64>,
    #[serde(skip)]
    rewinds: Spread,
}

/// In order of appearance.
#[derive(Debug, Default)]
pub(crate) struct Players {
    pub(crate) all: Vec<Summary>,
    by_account: BTreeMap<String, usize>,
}

impl Serialize for Players {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.all.serialize(serializer)
    }
}

impl Players {
    pub(super) fn add(&mut self, segment: &Segment, verdicts: &[Verdict], findings: &Findings) {
        for member in &segment.roster {
            let player = self.entry(&member.account);
            player.name.clone_from(&member.name);
            (player.team, player.spectator) = (member.team, member.spectator && player.shots == 0);
        }
        for verdict in verdicts {
            let (player, hit) = (self.shooter(segment, verdict), verdict.outcome == Outcome::Hit);
            let hit = hit && !verdict.is_own_blast();
            player.hits += u64::from(hit);
            player.hits_behind_cover += u64::from(hit && verdict.behind_cover);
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
            add_to(&mut self.holder(segment, id, tick).marks, kind, 1);
        }
        for &(tick, id, name, amount) in &findings.counts {
            add_to(&mut self.holder(segment, id, tick).counts, name, amount);
        }
    }

    pub(super) fn shooter(&mut self, segment: &Segment, verdict: &Verdict) -> &mut Summary {
        self.holder(segment, verdict.shooter, facts::fired(verdict))
    }

    fn holder(&mut self, segment: &Segment, id: PlayerId, tick: Tick) -> &mut Summary {
        self.entry(&ShotWording::account(segment, id, tick))
    }

    fn entry(&mut self, account: &str) -> &mut Summary {
        let known = self.all.len() < MAX_ACCOUNTS || self.by_account.contains_key(account);
        let account = if known { account } else { "(others)" };
        let index = self.by_account.get(account).copied().unwrap_or_else(|| {
            self.by_account.insert(account.into(), self.all.len());
            self.all.push(Summary { account: account.into(), name: account.into(), ..Summary::default() });
            self.all.len() - 1
        });
        &mut self.all[index]
    }
}

fn add_to(sums: &mut BTreeMap<&'static str, u64>, name: &'static str, amount: u64) {
    if sums.len() < MAX_KINDS || sums.contains_key(name) {
        let sum = sums.entry(name).or_default();
        *sum = sum.saturating_add(amount);
    }
}
