//! Sends each client its snapshot, as changes from the newest one that it has acknowledged.

use std::ops::Range;

use super::sent::SentSnapshots;
use crate::arena::hitreg::interest::{InterestSet, PlayerSet};
use crate::arena::rules::Rules;
use crate::arena::wire::{Frame, OwnState, Snapshot, tag};
use crate::geometry::from_mm;
use crate::mode::Outbox;
use crate::protocol::{PlayerId, put_message_with};
use crate::rewind::{HISTORY_TICKS, History, MoverRun, Pose};
use crate::time::Tick;

/// A little less than the history, so that a client still has the baseline when snapshots are reordered.
pub(crate) const MAX_BASELINE_AGE: i64 = HISTORY_TICKS as i64 - 8;
/// A message's tag and length.
pub(crate) const FRAMING_BYTES: usize = 3;
/// A frame's tail with nothing in it.
const TAIL_BYTES: usize = 2;

/// Encodes one tick's poses once for all the clients that have the same baseline.
#[derive(Debug, Default)]
pub(crate) struct Encoder {
    bytes: Vec<u8>,
    shared: Vec<(Option<Tick>, Range<usize>)>,
    head: Vec<u8>,
    by_importance: Vec<(f32, usize)>,
    /// The runs that one client may know, now and at its baseline.
    runs: [Vec<MoverRun>; 2],
}

/// This tick, and one client's baseline.
struct Frames<'a> {
    tick: Tick,
    now: Frame<'a>,
    then: Frame<'a>,
}

impl Encoder {
    pub(crate) fn begin_tick(&mut self) {
        self.bytes.clear();
        self.shared.clear();
    }

    /// Returns whether it has sent one, which has no more than is `shown`, and takes `budget` bytes at most.
    pub(crate) fn send(
        &mut self,
        rules: &Rules,
        history: &History,
        (to, snapshots, own): (PlayerId, &mut SentSnapshots, Option<OwnState>),
        (shown, budget): (InterestSet, usize),
        out: &mut Outbox,
    ) -> bool {
        let tick = out.now();
        snapshots.allow(tick, shown.slots);
        let Some(now) = Frame::of(history, tick).filter(|_| budget > 0) else { return false };
        let usable = |&baseline: &Tick| (1..=MAX_BASELINE_AGE).contains(&tick.since(baseline));
        let as_sent = |then| Some((then, (Frame::of(history, then)?, snapshots.carried(then)?)));
        let (baseline, then) = snapshots.acknowledged().filter(usable).and_then(as_sent).unzip();
        let ((then, shown_then), [mut runs, mut runs_then]) =
            (then.unwrap_or((Frame::EMPTY, InterestSet::ALL)), std::mem::take(&mut self.runs));
        let frames = Frames { tick, now: part(now, shown, &mut runs), then: part(then, shown_then, &mut runs_then) };

        self.head.clear();
        Snapshot { tick, baseline, own }.put(&mut self.head);
        let room = budget.saturating_sub(FRAMING_BYTES + self.head.len());
        let mut carried = shown.slots;
        let mut poses = match [shown, shown_then] {
            [InterestSet::ALL, InterestSet::ALL] => self.whole(&frames, baseline),
            _ => self.encode(&frames, carried),
        };
        if poses.len() > room {
            let viewer = own.map_or([0; 3], |own| own.avatar.state.position_mm);
            carried = self.choose(rules, &frames, viewer, room);
            poses = self.encode(&frames, carried);
        }
        self.runs = [runs, runs_then];
        let body = |buffer: &mut Vec<u8>| {
            [&self.head[..], &self.bytes[poses]].into_iter().for_each(|part| buffer.extend_from_slice(part))
        };
        let is_sent = out.datagram_with(to, |buffer| put_message_with(buffer, tag::SNAPSHOT, body));
        if is_sent {
            snapshots.send(tick, InterestSet { slots: carried, ..shown });
        }
        is_sent
    }

    fn whole(&mut self, frames: &Frames<'_>, baseline: Option<Tick>) -> Range<usize> {
        if let Some((_, range)) = self.shared.iter().find(|(other, _)| *other == baseline) {
            return range.clone();
        }
        let range = self.encode(frames, PlayerSet::ALL);
        self.shared.push((baseline, range.clone()));
        range
    }

    fn encode(&mut self, frames: &Frames<'_>, carried: PlayerSet) -> Range<usize> {
        let start = self.bytes.len();
        Frame { carried, ..frames.now }.put(&frames.then, frames.tick, &mut self.bytes);
        start..self.bytes.len()
    }

    /// The slots that fit in `room` bytes: props, since they stop shots, and then the living players nearest the
    /// viewer.
    fn choose(&mut self, rules: &Rules, frames: &Frames<'_>, viewer_mm: [i32; 3], room: usize) -> PlayerSet {
        let remoteness = |slot: usize, pose: &Pose| match (rules.is_prop(PlayerId(slot as u16)), pose.alive) {
            (true, _) => -1.0,
            (false, true) => from_mm(pose.position_mm).distance_squared(from_mm(viewer_mm)),
            (false, false) => f32::MAX,
        };
        self.by_importance.clear();
        let present = frames.now.poses.iter().enumerate().filter(|&(slot, _)| frames.now.carried.contains(slot));
        self.by_importance.extend(present.filter_map(|(slot, pose)| Some((remoteness(slot, pose.as_ref()?), slot))));
        self.by_importance.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));

        let (start, mut carried) = (self.bytes.len(), PlayerSet::default());
        self.encode(frames, carried);
        for &(_, slot) in &self.by_importance {
            frames.now.put_slot(slot, &frames.then, &mut self.bytes);
            if self.bytes.len() - start + TAIL_BYTES > room {
                break;
            }
            carried.insert(slot);
        }
        self.bytes.truncate(start);
        carried
    }
}

/// What is `shown` of a frame. A mover that is not has never run.
pub(crate) fn part<'a>(frame: Frame<'a>, shown: InterestSet, runs: &'a mut Vec<MoverRun>) -> Frame<'a> {
    if shown.movers == u64::MAX {
        return Frame { carried: shown.slots, ..frame };
    }
    let known =
        |(number, &run): (usize, &MoverRun)| if shown.movers >> number & 1 == 1 { run } else { MoverRun::default() };
    runs.clear();
    runs.extend(frame.runs.iter().enumerate().map(known));
    Frame { poses: frame.poses, runs, carried: shown.slots }
}
