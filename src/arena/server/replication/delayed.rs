//! Shows spectators the room as it was some seconds ago, so that none can tell a player where its enemies are.
//!
//! The old ticks are sent under the numbers of the present ones, so a spectator's clock and client are like any other.

use std::collections::VecDeque;

use super::downlink::{Downlink, Feed, Seat};
use crate::arena::hitreg::cues::Cue;
use crate::arena::hitreg::interest::InterestSet;
use crate::arena::hitreg::rewound_world::Histories;
use crate::arena::rules::Rules;
use crate::arena::server::client_state::ClientState;
use crate::arena::server::world::World;
use crate::mode::Outbox;
use crate::rewind::{MoverRun, Pose};
use crate::time::{SUBTICKS, Tick};

/// Of each tick. No client is sent more.
const MAX_CUES: usize = 64;

/// One tick, until it is due.
#[derive(Debug, Default)]
struct Kept {
    due: Tick,
    poses: Vec<Option<Pose>>,
    runs: Vec<MoverRun>,
    /// Those that it changed, each with its slot.
    entities: Vec<(usize, Option<Pose>)>,
    cues: Vec<Cue>,
}

#[derive(Debug)]
pub(crate) struct Delayed {
    delay: u64,
    waiting: VecDeque<Kept>,
    /// The last that fell due.
    shown: Kept,
    /// The one before, whose memory is used again.
    spare: Kept,
    entities: Vec<Option<Pose>>,
    changed: Vec<Tick>,
    histories: Histories,
    downlink: Downlink,
}

impl Delayed {
    /// `None` if the room's spectators are not delayed.
    pub(crate) fn new(rules: &Rules) -> Option<Delayed> {
        let delay = Some(rules.settings().visibility.spectator_delay()).filter(|&delay| delay > 0)?;
        let (waiting, shown, spare, downlink) = Default::default();
        let (entities, changed) = (vec![None; rules.entity_slots()], vec![Tick(0); rules.entity_slots()]);
        Some(Delayed { delay, waiting, shown, spare, entities, changed, histories: Histories::new(rules), downlink })
    }

    /// Keeps the tick that the world has just recorded, and moves on to the one that is due.
    pub(crate) fn advance(&mut self, world: &World, cues: impl Iterator<Item = Cue>, is_watched: bool) {
        let (now, mut kept) = (world.now, std::mem::take(&mut self.spare));
        kept.take(world, cues, self.delay);
        self.waiting.push_back(kept);
        self.shown.cues.clear();
        while let Some(due) = self.waiting.pop_front_if(|it| it.due <= now) {
            for &(slot, pose) in &due.entities {
                (self.entities[slot], self.changed[slot]) = (pose, now);
            }
            self.spare = std::mem::replace(&mut self.shown, due);
        }
        if is_watched {
            self.histories.players.record_with_runs(now, &self.shown.poses, &self.shown.runs);
            self.histories.entities.record(now, &self.entities);
            self.downlink.begin_tick(self.shown.cues.iter().copied());
        }
    }

    pub(crate) fn send(&mut self, spectator: &mut ClientState, rules: &Rules, out: &mut Outbox) {
        let feed = Feed { rules, histories: &self.histories, changed: &self.changed, judge: None };
        self.downlink.send(spectator, Seat { own: None, shown: InterestSet::ALL, senses: None }, feed, out);
    }
}

impl Kept {
    /// Becomes the world's last tick, with every time in it `delay` later.
    fn take(&mut self, world: &World, cues: impl Iterator<Item = Cue>, delay: u64) {
        let (now, later) = (world.now, |tick: Tick| if tick == Tick(0) { tick } else { tick + delay });
        self.due = now + delay;
        world.histories.players.poses(now).unwrap_or_default().clone_into(&mut self.poses);
        self.runs.clear();
        self.runs.extend(world.runs.iter().map(|it| MoverRun {
            closed: later(it.closed),
            opens: later(it.opens),
            closes: later(it.closes),
        }));
        let entities = world.histories.entities.poses(now).unwrap_or_default().iter().copied().enumerate();
        self.entities.clear();
        self.entities.extend(entities.filter(|&(slot, _)| world.entities.changed()[slot] >= now));
        self.cues.clear();
        self.cues.extend(cues.take(MAX_CUES).map(|mut cue| {
            if let Cue::Course { start: time, .. } | Cue::Landing { time, .. } = &mut cue {
                *time += delay as i64 * SUBTICKS;
            }
            cue
        }));
    }
}
