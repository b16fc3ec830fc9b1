//! The in-memory index of one recording, for the inspector (the web page that plays recordings back). The index is
//! built while the recording is replayed. It names players by *account*, since a player id can be reused in a match.
//!
//! The index holds the location of each segment (about a second of the match), and a 16-byte [`Event`] for each verdict
//! (the judgement of one pellet), death and mark (an event that the game mode reports). That is enough to filter and
//! count events. The details of an event are read from the file again on demand, so a long match needs little memory.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::mode::Segment;
use crate::protocol::PlayerId;
use crate::recording::ChunkLocation;
use crate::replay::facts::{self, VerdictRank};
use crate::replay::{ReplayedSegment, ShotWording};
use crate::rewind::Verdict;
use crate::shots::{Death, ShotFindings};
use crate::time::{TICK_RATE, Tick};

const MAX_MARK_KINDS: usize = 32;
/// The account number that stands for no account.
pub(super) const NOBODY: u16 = u16::MAX;
/// The flag of a shot whose requested rewind the server limited.
pub(super) const CLAMPED: u8 = 1;
/// The flag of a hit on a target who had reached cover by the time that the server judged the shot.
pub(super) const BEHIND_COVER: u8 = 2;
/// The flag of a shot whose rewind differs from its shooter's median by more than `UNUSUAL_REWIND_MS`.
pub(super) const UNUSUAL_REWIND: u8 = 4;
/// The flag for the first of the mode's counters, such as late inputs. Each further counter has the next higher bit. A
/// shot has the flag if that counter rose for its shooter in the shot's second of the match, or in the second before.
pub(super) const FIRST_COUNTER_FLAG: u8 = 8;
/// The number of bits that [`Event::flags`] has left for counters.
const MAX_COUNTERS: usize = 5;
/// Two ticks, rounded up to whole milliseconds.
const UNUSUAL_REWIND_MS: u16 = 34;

/// The type of an [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EventKind {
    /// The judgement of one pellet, with its outcome, such as a hit or a miss.
    Verdict(VerdictRank),
    Death,
    /// An event that the mode reports, such as a desync. The number is an index into [`Index::mark_kinds`].
    Mark(u8),
}

/// The compact form of a verdict, a death or a mark.
#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    /// The event's time, in ticks since the match began. For a verdict, this is the time at which its shot was fired.
    pub(super) match_tick: u32,
    /// The ticks from the shot to its verdict, which are 0 except for a projectile.
    pub(super) flight_ticks: u16,
    /// The account number of the shooter, the killer or the marked player, or `NOBODY`.
    pub(super) account: u16,
    /// The account number of the target or the victim, or `NOBODY`.
    pub(super) subject: u16,
    /// How far lag compensation rewound the shot.
    pub(super) rewind_ms: u16,
    /// A key that tells apart the events of one tick. A verdict has its [`shot_key`](Self::shot_key), and a death has
    /// the low byte of the victim's id.
    pub(super) key: [u8; 2],
    pub(super) kind: EventKind,
    /// A combination of `CLAMPED` and the other flags.
    pub(super) flags: u8,
}

impl Event {
    pub(super) fn is_verdict(&self) -> bool {
        matches!(self.kind, EventKind::Verdict(_))
    }

    /// Returns the key that all the verdicts of one shot share: the low bytes of the shooter's id and the shot's
    /// number.
    pub(super) fn shot_key(verdict: &Verdict) -> [u8; 2] {
        [verdict.shooter.0 as u8, verdict.shot as u8]
    }
}

/// The segments, events and accounts of one recording.
#[derive(Debug, Default)]
pub(super) struct Index {
    /// The tick at which the match began.
    start: Tick,
    /// Each segment's first tick, last tick and location in the file.
    segments: Vec<(Tick, Tick, ChunkLocation)>,
    events: Vec<Event>,
    /// The deaths, in order of time.
    deaths: Vec<Death>,
    /// The accounts' names. An account's number is its index in this list.
    accounts: Vec<String>,
    by_account: BTreeMap<String, u16>,
    /// The kinds of mark that the mode has reported.
    pub(super) mark_kinds: Vec<&'static str>,
    /// The names of the mode's counters, in the order of their flags.
    pub(super) counter_names: Vec<&'static str>,
    /// The flags of the counters that rose, by account number and second. `finish` moves the flags into the events.
    counter_flags: BTreeMap<(u16, u32), u8>,
    /// Each shooter's median rewind, by account number.
    pub(super) median_rewind_ms: BTreeMap<u16, u16>,
}

impl Index {
    /// Creates an empty index for a match that began at the tick `start`.
    pub(super) fn new(start: Tick) -> Index {
        Index { start, ..Index::default() }
    }

    /// Indexes one replayed segment. Segments must be added in order.
    pub(super) fn add(&mut self, replayed: ReplayedSegment<'_>) {
        let ReplayedSegment { location, segment, verdicts, findings } = replayed;
        self.segments.push((segment.first(), segment.last_tick(), location));
        for verdict in verdicts {
            let event = self.verdict_event(segment, verdict);
            self.events.push(event);
        }
        for death in &ShotFindings::of(findings).deaths {
            let event = self.new_event(segment, death.tick, death.killer, EventKind::Death);
            let subject = self.intern_account(segment, death.tick, Some(death.victim));
            self.events.push(Event { subject, key: [death.victim.0 as u8, 0], ..event });
            self.deaths.push(*death);
        }
        for &(tick, id, kind) in &findings.marks {
            let Some(kind) = intern_name(kind, &mut self.mark_kinds, MAX_MARK_KINDS) else { continue };
            let event = self.new_event(segment, tick, Some(id), EventKind::Mark(kind));
            self.events.push(event);
        }
        for &(tick, id, name, amount) in &findings.counts {
            if let Some(position) = intern_name(name, &mut self.counter_names, MAX_COUNTERS).filter(|_| amount > 0) {
                let key = (self.intern_account(segment, tick, Some(id)), self.ticks_from_start(tick) / TICK_RATE);
                *self.counter_flags.entry(key).or_default() |= FIRST_COUNTER_FLAG << position;
            }
        }
    }

    /// Sorts the events, and sets the flags that depend on the whole match. Call this once, after the last segment.
    pub(super) fn finish(&mut self) {
        self.events.sort_unstable_by_key(|event| (event.match_tick, !event.is_verdict(), event.key, event.account));
        self.events.shrink_to_fit();
        self.deaths.sort_by_key(|death| death.tick);
        self.compute_median_rewinds();
        self.flag_verdicts();
    }

    /// Fills `median_rewind_ms`, counting each shot once. The events must already be sorted.
    fn compute_median_rewinds(&mut self) {
        let mut rewinds = BTreeMap::<u16, Vec<u16>>::new();
        for shot in self.groups().filter(|group| group[0].is_verdict()) {
            rewinds.entry(shot[0].account).or_default().push(shot[0].rewind_ms);
        }
        for (account, mut all) in rewinds {
            let middle = all.len() / 2;
            self.median_rewind_ms.insert(account, *all.select_nth_unstable(middle).1);
        }
    }

    /// Flags each verdict that has an unusual rewind, or that was fired just as one of its shooter's counters rose.
    fn flag_verdicts(&mut self) {
        let counter_flags = std::mem::take(&mut self.counter_flags);
        for event in self.events.iter_mut().filter(|event| event.is_verdict()) {
            let median = self.median_rewind_ms.get(&event.account).copied().unwrap_or(event.rewind_ms);
            if median.abs_diff(event.rewind_ms) > UNUSUAL_REWIND_MS {
                event.flags |= UNUSUAL_REWIND;
            }
            let second = event.match_tick / TICK_RATE;
            let recent = counter_flags.range((event.account, second.saturating_sub(1))..=(event.account, second));
            for (_, flags) in recent {
                event.flags |= flags;
            }
        }
    }

    /// Returns the compact form of `verdict`, which is from `segment`. A shooter who is caught in their own blast does
    /// not count as its target.
    fn verdict_event(&mut self, segment: &Segment, verdict: &Verdict) -> Event {
        let fired = facts::fired_tick(verdict);
        let rank = VerdictRank::of(verdict);
        let subject = verdict.subject().map(|(body, _)| body.id).filter(|_| rank != VerdictRank::OwnBlast);
        let is_covered = verdict.behind_cover && rank == VerdictRank::Hit;
        Event {
            flight_ticks: verdict.tick.since(fired).clamp(0, u16::MAX.into()) as u16,
            subject: self.intern_account(segment, verdict.subject_view().to(), subject),
            rewind_ms: verdict.rewind_ms().round() as u16,
            key: Event::shot_key(verdict),
            flags: (CLAMPED * u8::from(verdict.ruling.clamp.is_some())) | (BEHIND_COVER * u8::from(is_covered)),
            ..self.new_event(segment, fired, Some(verdict.shooter), EventKind::Verdict(rank))
        }
    }

    /// Returns an event that the player `by` caused at `tick`, with no subject and no flags.
    fn new_event(&mut self, segment: &Segment, tick: Tick, by: Option<PlayerId>, kind: EventKind) -> Event {
        let match_tick = self.ticks_from_start(tick);
        let account = self.intern_account(segment, tick, by);
        Event { match_tick, flight_ticks: 0, account, subject: NOBODY, rewind_ms: 0, key: [0; 2], kind, flags: 0 }
    }

    /// Returns the number of the account that had the player id `id` at `tick`, and gives a new account the next
    /// number. Returns `NOBODY` if `id` is `None` or the numbers have run out.
    fn intern_account(&mut self, segment: &Segment, tick: Tick, id: Option<PlayerId>) -> u16 {
        let Some(account) = id.map(|id| ShotWording::account(segment, id, tick)) else { return NOBODY };
        self.account_number(&account).unwrap_or_else(|| {
            let Some(number) = u16::try_from(self.accounts.len()).ok().filter(|&number| number != NOBODY) else {
                return NOBODY;
            };
            self.accounts.push(account.clone());
            self.by_account.insert(account, number);
            number
        })
    }

    /// Converts a room's `tick` to ticks since the match began.
    pub(super) fn ticks_from_start(&self, tick: Tick) -> u32 {
        tick.since(self.start).clamp(0, u32::MAX.into()) as u32
    }

    /// Returns the room's tick at which `event` happened.
    pub(super) fn tick_of(&self, event: &Event) -> Tick {
        self.start + event.match_tick.into()
    }

    /// Returns the number of the account with this name, or `None` if no event or count involves the account.
    pub(super) fn account_number(&self, account: &str) -> Option<u16> {
        self.by_account.get(account).copied()
    }

    /// Returns the name of the account with this `number`, or `None` for `NOBODY`.
    pub(super) fn account(&self, number: u16) -> Option<&str> {
        self.accounts.get(usize::from(number)).map(String::as_str)
    }

    /// Returns the locations of the segments that hold any of `ticks`.
    pub(super) fn segment_locations(&self, ticks: Range<Tick>) -> impl Iterator<Item = ChunkLocation> {
        let later = &self.segments[self.segments.partition_point(|&(_, last, _)| last < ticks.start)..];
        later.iter().take_while(move |&&(first, ..)| first < ticks.end).map(|&(.., location)| location)
    }

    /// Returns the events in groups, in order of time. The verdicts of one shot form a group, and each other event is a
    /// group of its own.
    pub(super) fn groups(&self) -> impl Iterator<Item = &[Event]> + Clone {
        self.groups_within(0..u32::MAX)
    }

    /// Returns the [`groups`](Self::groups) within `match_ticks`, which count from the start of the match.
    pub(super) fn groups_within(&self, match_ticks: Range<u32>) -> impl Iterator<Item = &[Event]> + Clone {
        let [first, end] = [match_ticks.start, match_ticks.end]
            .map(|bound| self.events.partition_point(|event| event.match_tick < bound));
        let is_of_one_shot =
            |a: &Event, b: &Event| a.is_verdict() && b.is_verdict() && (a.match_tick, a.key) == (b.match_tick, b.key);
        self.events[first..end.max(first)].chunk_by(is_of_one_shot)
    }

    /// Returns the deaths within `ticks`, which are the room's ticks and do not count from the start of the match.
    pub(super) fn deaths(&self, ticks: Range<Tick>) -> &[Death] {
        let [first, end] =
            [ticks.start, ticks.end].map(|bound| self.deaths.partition_point(|death| death.tick < bound));
        &self.deaths[first..end.max(first)]
    }
}

/// Returns the index of `name` in `names`, adding `name` if it is new. Returns `None` if `names` is too full for that.
fn intern_name(name: &'static str, names: &mut Vec<&'static str>, max_names: usize) -> Option<u8> {
    if !names.contains(&name) && names.len() < max_names {
        names.push(name);
    }
    names.iter().position(|&other| other == name).map(|position| position as u8)
}
