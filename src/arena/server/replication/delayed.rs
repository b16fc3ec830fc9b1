//! Shows spectators the room as it was some seconds ago, so that no spectator can tell a player where its enemies are.
//! The room calls `DelayedWorld::advance` in each tick, and then `DelayedWorld::send` for each spectator.
//!
//! The old ticks are sent under the numbers of the present ones, so a spectator's clock and client work like any
//! other's.
//!
//! A *body* is a player or an entity, and a *cue* is a visual effect of a shot. A *mover* is a lift or a door, and its
//! *run* is its timetable.

use std::collections::VecDeque;

use super::downlink::{Downlink, Recipient, SentWorld};
use crate::arena::hitreg::cues::Cue;
use crate::arena::hitreg::interest::InterestSet;
use crate::arena::rules::Rules;
use crate::arena::server::client_state::ClientState;
use crate::arena::server::world::World;
use crate::mode::Outbox;
use crate::rewind::{BodyState, History, MoverRun};
use crate::time::{SUBTICKS, Tick};

/// The most cues that are kept of one tick. No client is sent more.
const MAX_CUES: usize = 64;

/// One tick of the room, kept until it is due to be shown. Each timestamp in the tick has been moved later by the
/// delay.
#[derive(Debug, Default)]
struct DelayedTick {
    /// The tick in which spectators are shown this state.
    due: Tick,
    /// The bodies that changed in this tick, each with its slot. A state of `None` means that the slot has become
    /// empty.
    changes: Vec<(usize, Option<BodyState>)>,
    /// The timetable of each mover.
    runs: Vec<MoverRun>,
    /// The tick's visual effects.
    cues: Vec<Cue>,
}

/// A copy of the world that runs a fixed number of ticks behind the real one.
#[derive(Debug)]
pub(crate) struct DelayedWorld {
    delay_ticks: u64,
    /// The ticks that are not yet due, oldest first.
    waiting: VecDeque<DelayedTick>,
    /// The last tick that fell due.
    shown: DelayedTick,
    /// The tick that was shown before `shown`, whose memory is reused.
    spare: DelayedTick,
    /// Each body as spectators see it, by slot, or `None` for an empty slot.
    bodies: Vec<Option<BodyState>>,
    /// The tick in which each of `bodies` last changed. A snapshot leaves out a body that has not changed since the
    /// spectator last acknowledged it.
    changed: Vec<Tick>,
    /// The recent delayed ticks, which serve as baselines for the spectators' snapshots.
    history: History,
    /// Builds the spectators' datagrams.
    downlink: Downlink,
}

impl DelayedWorld {
    /// Returns `None` if the room's spectators are not delayed.
    pub(crate) fn new(rules: &Rules) -> Option<DelayedWorld> {
        let delay_ticks = rules.settings().visibility.spectator_delay_ticks();
        (delay_ticks > 0).then(|| DelayedWorld {
            delay_ticks,
            waiting: VecDeque::new(),
            shown: DelayedTick::default(),
            spare: DelayedTick::default(),
            bodies: vec![None; rules.slots().total()],
            changed: vec![Tick(0); rules.slots().total()],
            history: rules.new_history(),
            downlink: Downlink::default(),
        })
    }

    /// Keeps the tick that `world` has just recorded, with its `cues`, and moves on to the tick that is now due.
    /// Without `has_spectators`, nothing is prepared for sending.
    pub(crate) fn advance(&mut self, world: &World, cues: impl Iterator<Item = Cue>, has_spectators: bool) {
        let now = world.now;
        let mut newest = std::mem::take(&mut self.spare);
        newest.copy_from(world, cues, self.delay_ticks);
        self.waiting.push_back(newest);

        self.shown.cues.clear();
        if self.waiting.front().is_some_and(|tick| tick.due > now) {
            self.hold_bodies_still(now);
        }
        while let Some(due) = self.waiting.pop_front_if(|tick| tick.due <= now) {
            for &(slot, state) in &due.changes {
                self.bodies[slot] = state;
                self.changed[slot] = now;
            }
            self.spare = std::mem::replace(&mut self.shown, due);
        }
        if has_spectators {
            self.history.record_bodies(now, &self.bodies, &self.shown.runs);
            self.downlink.begin_tick(self.shown.cues.iter().copied());
        }
    }

    /// Sets each body's velocity to zero, for a tick in which no stored tick falls due. That happens one delay after
    /// the server has stalled and skipped ticks. A client moves an unlisted body on at its velocity, so it would
    /// otherwise disagree with the baselines in `history`.
    fn hold_bodies_still(&mut self, now: Tick) {
        for (body, changed) in self.bodies.iter_mut().zip(&mut self.changed) {
            if let Some(body) = body.as_mut().filter(|body| body.velocity_mm_per_tick != [0; 3]) {
                body.velocity_mm_per_tick = [0; 3];
                *changed = now;
            }
        }
    }

    /// Sends a spectator this tick's datagram. The spectator has no player of its own (`own`), and is sent every body
    /// (`shown`) and every effect (`perception`). The live hit registration (`judge`) is withheld, so the spectator is
    /// not told of projectiles that were already in flight when it asked for cues.
    pub(crate) fn send(&mut self, spectator: &mut ClientState, rules: &Rules, out: &mut Outbox) {
        let world = SentWorld { rules, history: &self.history, changed: &self.changed, judge: None };
        self.downlink.send(spectator, Recipient { own: None, shown: InterestSet::ALL, perception: None }, world, out);
    }
}

impl DelayedTick {
    /// Overwrites this tick with the world's last tick and its `cues`, and moves each timestamp `delay_ticks` later.
    fn copy_from(&mut self, world: &World, cues: impl Iterator<Item = Cue>, delay_ticks: u64) {
        self.due = world.now + delay_ticks;

        self.changes.clear();
        let bodies = world.bodies.states().iter().copied().enumerate();
        self.changes.extend(bodies.filter(|&(slot, _)| world.bodies.changed()[slot] >= world.now));

        // In a run, tick 0 stands for "never".
        let later = |tick: Tick| if tick == Tick(0) { tick } else { tick + delay_ticks };
        self.runs.clear();
        for run in &world.runs {
            self.runs.push(MoverRun {
                previous_closes: later(run.previous_closes),
                opens: later(run.opens),
                closes: later(run.closes),
            });
        }

        self.cues.clear();
        for mut cue in cues.take(MAX_CUES) {
            if let Cue::Course { start: time, .. } | Cue::Landing { time, .. } = &mut cue {
                *time += delay_ticks as i64 * SUBTICKS;
            }
            self.cues.push(cue);
        }
    }
}
