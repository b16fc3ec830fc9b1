//! All that the inspector keeps in memory: where each segment is, and 16 bytes for each verdict, death or mark.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::mode::{Death, Segment};
use crate::protocol::PlayerId;
use crate::recording::Place;
use crate::replay::facts::{self, Weight};
use crate::replay::{Played, ShotWording};
use crate::rewind::Verdict;
use crate::time::{TICK_RATE, Tick};

const MAX_KINDS: usize = 32;
/// In place of an account's number.
pub(super) const NOBODY: u16 = u16::MAX;
pub(super) const CLAMPED: u8 = 1;
pub(super) const BEHIND_COVER: u8 = 2;
/// Its rewind is over two ticks from its shooter's median.
pub(super) const UNUSUAL: u8 = 4;
/// The first of those that say that one of the mode's counts rose for its shooter, in its second of the match or the
/// one before.
pub(super) const FIRST_COUNT: u8 = 8;
const MAX_COUNTS: usize = 5;
const UNUSUAL_MS: u16 = 34;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum What {
    Verdict(Weight),
    Death,
    /// The number of its kind.
    Mark(u8),
}

/// A verdict, a death or a mark.
#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    /// Ticks since the match began. For a verdict, to when its shot was fired.
    pub(super) after: u32,
    /// Ticks from then to the verdict.
    pub(super) lasts: u16,
    /// Who did it.
    pub(super) account: u16,
    /// To whom.
    pub(super) subject: u16,
    pub(super) rewind_ms: u16,
    /// The low byte of the shooter's id and of the shot's number; for a death, of the victim's id.
    pub(super) name: [u8; 2],
    pub(super) what: What,
    pub(super) flags: u8,
}

impl Event {
    pub(super) fn is_verdict(&self) -> bool {
        matches!(self.what, What::Verdict(_))
    }

    /// That which all the verdicts of one shot share.
    pub(super) fn name_of(verdict: &Verdict) -> [u8; 2] {
        [verdict.shooter.0 as u8, verdict.shot as u8]
    }
}

#[derive(Debug, Default)]
pub(super) struct Index {
    start: Tick,
    /// Each segment's first and last tick, and its place.
    segments: Vec<(Tick, Tick, Place)>,
    events: Vec<Event>,
    /// In order of time.
    deaths: Vec<Death>,
    accounts: Vec<String>,
    by_account: BTreeMap<String, u16>,
    /// Of marks.
    pub(super) kinds: Vec<&'static str>,
    pub(super) counts: Vec<&'static str>,
    /// By account and second, the flags of the counts that rose. It is emptied into the events.
    rises: BTreeMap<(u16, u32), u8>,
    /// By account, its median rewind.
    pub(super) usual_ms: BTreeMap<u16, u16>,
}

impl Index {
    pub(super) fn new(start: Tick) -> Index {
        Index { start, ..Index::default() }
    }

    pub(super) fn add(&mut self, Played { place, segment, verdicts, findings }: Played<'_>) {
        self.segments.push((segment.first(), segment.last(), place));
        for verdict in verdicts {
            let event = self.of_verdict(segment, verdict);
            self.events.push(event);
        }
        for death in &findings.deaths {
            let (event, subject) = (self.event(segment, death.tick, death.by, What::Death), Some(death.victim));
            let subject = self.number(segment, death.tick, subject);
            self.events.push(Event { subject, name: [death.victim.0 as u8, 0], ..event });
            self.deaths.push(*death);
        }
        for &(tick, id, kind) in &findings.marks {
            let Some(kind) = place_of(kind, &mut self.kinds, MAX_KINDS) else { continue };
            let event = self.event(segment, tick, Some(id), What::Mark(kind));
            self.events.push(event);
        }
        for &(tick, id, name, amount) in &findings.counts {
            if let Some(place) = place_of(name, &mut self.counts, MAX_COUNTS).filter(|_| amount > 0) {
                let key = (self.number(segment, tick, Some(id)), self.after(tick) / TICK_RATE);
                *self.rises.entry(key).or_default() |= FIRST_COUNT << place;
            }
        }
    }

    /// Call it after the last segment.
    pub(super) fn finish(&mut self) {
        self.events.sort_unstable_by_key(|event| (event.after, !event.is_verdict(), event.name, event.account));
        self.events.shrink_to_fit();
        self.deaths.sort_by_key(|death| death.tick);
        let mut rewinds = BTreeMap::<u16, Vec<u16>>::new();
        for shot in self.groups().filter(|group| group[0].is_verdict()) {
            rewinds.entry(shot[0].account).or_default().push(shot[0].rewind_ms);
        }
        for (account, mut all) in rewinds {
            let middle = all.len() / 2;
            self.usual_ms.insert(account, *all.select_nth_unstable(middle).1);
        }
        let rises = std::mem::take(&mut self.rises);
        for event in self.events.iter_mut().filter(|event| event.is_verdict()) {
            let usual = self.usual_ms.get(&event.account).copied().unwrap_or(event.rewind_ms);
            event.flags |= UNUSUAL * u8::from(usual.abs_diff(event.rewind_ms) > UNUSUAL_MS);
            let second = event.after / TICK_RATE;
            let near = rises.range((event.account, second.saturating_sub(1))..=(event.account, second));
            near.for_each(|(_, flags)| event.flags |= flags);
        }
    }

    fn of_verdict(&mut self, segment: &Segment, verdict: &Verdict) -> Event {
        let (fired, weight) = (facts::fired(verdict), Weight::of(verdict));
        let subject = verdict.subject().map(|(body, _)| body.id).filter(|_| weight != Weight::OwnBlast);
        let is_covered = verdict.behind_cover && weight == Weight::Hit;
        Event {
            lasts: verdict.tick.since(fired).clamp(0, u16::MAX.into()) as u16,
            subject: self.number(segment, verdict.subject_view().to(), subject),
            rewind_ms: verdict.rewind_ms().round() as u16,
            name: Event::name_of(verdict),
            flags: (CLAMPED * u8::from(verdict.ruling.clamp.is_some())) | (BEHIND_COVER * u8::from(is_covered)),
            ..self.event(segment, fired, Some(verdict.shooter), What::Verdict(weight))
        }
    }

    fn event(&mut self, segment: &Segment, tick: Tick, by: Option<PlayerId>, what: What) -> Event {
        let (after, account) = (self.after(tick), self.number(segment, tick, by));
        Event { after, lasts: 0, account, subject: NOBODY, rewind_ms: 0, name: [0; 2], what, flags: 0 }
    }

    fn number(&mut self, segment: &Segment, tick: Tick, id: Option<PlayerId>) -> u16 {
        let Some(account) = id.map(|id| ShotWording::account(segment, id, tick)) else { return NOBODY };
        self.number_of(&account).unwrap_or_else(|| {
            let Some(number) = u16::try_from(self.accounts.len()).ok().filter(|&it| it != NOBODY) else {
                return NOBODY;
            };
            self.accounts.push(account.clone());
            self.by_account.insert(account, number);
            number
        })
    }

    pub(super) fn after(&self, tick: Tick) -> u32 {
        tick.since(self.start).clamp(0, u32::MAX.into()) as u32
    }

    pub(super) fn tick(&self, event: &Event) -> Tick {
        self.start + event.after.into()
    }

    pub(super) fn number_of(&self, account: &str) -> Option<u16> {
        self.by_account.get(account).copied()
    }

    pub(super) fn account(&self, number: u16) -> Option<&str> {
        self.accounts.get(usize::from(number)).map(String::as_str)
    }

    /// The places of the segments that hold any of `ticks`.
    pub(super) fn places(&self, ticks: Range<Tick>) -> impl Iterator<Item = Place> {
        let later = &self.segments[self.segments.partition_point(|&(_, last, _)| last < ticks.start)..];
        later.iter().take_while(move |&&(first, ..)| first < ticks.end).map(|&(.., place)| place)
    }

    /// In order of time: all the verdicts of each shot, and each other event alone.
    pub(super) fn groups(&self) -> impl Iterator<Item = &[Event]> + Clone {
        self.groups_within(0..u32::MAX)
    }

    pub(super) fn groups_within(&self, afters: Range<u32>) -> impl Iterator<Item = &[Event]> + Clone {
        let [first, end] = [afters.start, afters.end].map(|it| self.events.partition_point(|event| event.after < it));
        let is_of_one_shot =
            |a: &Event, b: &Event| a.is_verdict() && b.is_verdict() && (a.after, a.name) == (b.after, b.name);
        self.events[first..end.max(first)].chunk_by(is_of_one_shot)
    }

    pub(super) fn deaths(&self, ticks: Range<Tick>) -> &[Death] {
        let [first, end] = [ticks.start, ticks.end].map(|it| self.deaths.partition_point(|death| death.tick < it));
        &self.deaths[first..end.max(first)]
    }
}

/// The place of `name` among `names`, which it joins if there is room.
fn place_of(name: &'static str, names: &mut Vec<&'static str>, most: usize) -> Option<u8> {
    if !names.contains(&name) && names.len() < most {
        names.push(name);
    }
    names.iter().position(|&other| other == name).map(|place| place as u8)
}
