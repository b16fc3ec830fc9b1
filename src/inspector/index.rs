//! All that the inspector keeps in memory: where each segment is, and eight bytes for each shot or mark.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;

use crate::recording::Place;
use crate::replay::{Played, ShotWording};
use crate::rewind::Outcome;
use crate::time::Tick;

/// The kinds that shots have, in the order of [`Outcome::code`]. A mode's marks follow them.
const SHOT_KINDS: [&str; 4] = ["hit", "miss", "blocked", "void"];
const MAX_KINDS: usize = SHOT_KINDS.len() + 32;
const CLAMPED: u8 = 1;
const BEHIND_COVER: u8 = 2;

/// A shot or a mark.
#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    /// Ticks since the match began.
    pub(super) after: u32,
    account: u16,
    kind: u8,
    flags: u8,
}

impl Event {
    pub(super) fn is_shot(&self) -> bool {
        usize::from(self.kind) < SHOT_KINDS.len()
    }
}

/// Which events are wanted. Times are in ticks since the match began.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Filter {
    account: Option<String>,
    /// A kind, `clamped` or `behind_cover`.
    kind: Option<String>,
    from: Option<u32>,
    to: Option<u32>,
}

#[derive(Debug)]
pub(super) struct Index {
    start: Tick,
    /// Each segment's first and last tick, and its place.
    segments: Vec<(Tick, Tick, Place)>,
    events: Vec<Event>,
    accounts: Vec<String>,
    by_account: BTreeMap<String, u16>,
    kinds: Vec<&'static str>,
}

impl Index {
    pub(super) fn new(start: Tick) -> Index {
        let (accounts, by_account) = Default::default();
        Index { start, segments: Vec::new(), events: Vec::new(), accounts, by_account, kinds: SHOT_KINDS.into() }
    }

    pub(super) fn add(&mut self, Played { place, segment, verdicts, findings }: Played<'_>) {
        self.segments.push((segment.first(), segment.last(), place));
        for verdict in verdicts {
            let account = ShotWording::account(segment, verdict.shooter, ShotWording::fired(verdict));
            let covered = verdict.behind_cover && verdict.outcome == Outcome::Hit;
            let flags = (CLAMPED * u8::from(verdict.ruling.clamp.is_some())) | (BEHIND_COVER * u8::from(covered));
            self.push(verdict.tick, account, verdict.outcome.code().min(3), flags);
        }
        for &(tick, id, kind) in &findings.marks {
            let marks = self.kinds.iter().enumerate().skip(SHOT_KINDS.len());
            let known = marks.filter(|&(_, &other)| other == kind).map(|(index, _)| index).next();
            if known.is_none() && self.kinds.len() < MAX_KINDS {
                self.kinds.push(kind);
            } else if known.is_none() {
                continue;
            }
            self.push(tick, ShotWording::account(segment, id, tick), known.unwrap_or(self.kinds.len() - 1) as u8, 0);
        }
    }

    /// Call it after the last segment. A mark can name a tick of an earlier one.
    pub(super) fn finish(&mut self) {
        if !self.events.is_sorted_by_key(|event| event.after) {
            self.events.sort_by_key(|event| event.after);
        }
        self.events.shrink_to_fit();
    }

    fn push(&mut self, tick: Tick, account: String, kind: u8, flags: u8) {
        let account = self.by_account.get(&account).copied().unwrap_or_else(|| {
            let Ok(number) = u16::try_from(self.accounts.len()) else { return u16::MAX };
            self.accounts.push(account.clone());
            self.by_account.insert(account, number);
            number
        });
        self.events.push(Event {
            after: tick.since(self.start).clamp(0, u32::MAX.into()) as u32,
            account,
            kind,
            flags,
        });
    }

    pub(super) fn tick(&self, event: &Event) -> Tick {
        self.start + event.after.into()
    }

    pub(super) fn account(&self, event: &Event) -> &str {
        &self.accounts[usize::from(event.account)]
    }

    pub(super) fn kind(&self, event: &Event) -> &'static str {
        self.kinds[usize::from(event.kind)]
    }

    /// The kinds that can be asked for.
    pub(super) fn kinds(&self, with_shots: bool) -> &[&'static str] {
        &self.kinds[if with_shots { 0 } else { SHOT_KINDS.len() }..]
    }

    /// The places of the segments that hold any of `ticks`.
    pub(super) fn places(&self, ticks: Range<Tick>) -> impl Iterator<Item = Place> {
        let later = &self.segments[self.segments.partition_point(|&(_, last, _)| last < ticks.start)..];
        later.iter().take_while(move |&&(first, ..)| first < ticks.end).map(|&(.., place)| place)
    }

    /// The events that `filter` accepts, each with its position.
    pub(super) fn select(&self, filter: &Filter) -> impl Iterator<Item = (usize, &Event)> + Clone {
        let account = filter.account.as_ref().map(|account| self.by_account.get(account).copied());
        let (kind, flags) = match filter.kind.as_deref() {
            None => (None, 0),
            Some("clamped") => (None, CLAMPED),
            Some("behind_cover") => (None, BEHIND_COVER),
            Some(kind) => (Some(self.kinds.iter().position(|&other| other == kind)), 0),
        };
        let times = filter.from.unwrap_or(0)..=filter.to.unwrap_or(u32::MAX);
        self.events.iter().enumerate().filter(move |(_, event)| {
            times.contains(&event.after)
                && account.is_none_or(|account| account == Some(event.account))
                && kind.is_none_or(|kind| kind == Some(event.kind.into()))
                && event.flags & flags == flags
        })
    }

    /// How many shots of the same tick come before the event at `position`.
    pub(super) fn rank_in_tick(&self, position: usize) -> usize {
        let same_tick = |event: &&Event| event.after == self.events[position].after;
        self.events[..position].iter().rev().take_while(same_tick).filter(|event| event.is_shot()).count()
    }
}
