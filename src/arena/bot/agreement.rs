//! Compares what a bot saw when it fired with what the server ruled.

use std::collections::BTreeMap;

use crate::arena::{Event, Fired, Reply};
use crate::geometry::from_mm;
use crate::mode::Tally;
use crate::protocol::PlayerId;
use crate::rewind::Outcome;

/// Past this many, the oldest is given up as unanswered.
const MAX_AWAITED: usize = 1 << 14;
const COUNTS: [&str; 12] = [
    "fired",
    "seen_hit",
    "hit",
    "agreed",
    "disagreed",
    "voided",
    "unanswered",
    "doubled",
    "clamped",
    "damage_events",
    "kills",
    "deaths",
];

#[derive(Debug)]
pub(super) struct Agreement {
    me: PlayerId,
    /// By shot and pellet, the player and part that were under the crosshair.
    awaited: BTreeMap<(u64, u8), Option<(PlayerId, u8)>>,
    counts: Tally,
    max_rewind_ticks: f64,
    last_place: Option<([i32; 3], (u8, u8))>,
    walked_m: f64,
}

impl Agreement {
    pub(super) fn new(me: PlayerId) -> Agreement {
        let mut counts = Tally::default();
        COUNTS.into_iter().for_each(|field| counts.add(field, 0));
        Agreement { me, awaited: BTreeMap::new(), counts, max_rewind_ticks: 0.0, last_place: None, walked_m: 0.0 }
    }

    pub(super) fn fired(&mut self, fired: &Fired) {
        for (pellet, (_, seen)) in (0..).zip(&fired.pellets) {
            self.counts.add("fired", 1);
            self.counts.add("seen_hit", seen.is_some().into());
            let displaced = self.awaited.insert((fired.shot, pellet), seen.map(|impact| (impact.body.id, impact.part)));
            let lost = displaced.is_some() || (self.awaited.len() > MAX_AWAITED && self.awaited.pop_first().is_some());
            self.counts.add("unanswered", lost.into());
        }
    }

    pub(super) fn hear(&mut self, event: &Event) {
        match *event {
            Event::Verdict(reply) => self.answered(&reply),
            Event::Damage { .. } => self.counts.add("damage_events", 1),
            Event::Death { victim, killer } => {
                self.counts.add("kills", (killer == Some(self.me)).into());
                self.counts.add("deaths", (victim == self.me).into());
            }
            _ => {}
        }
    }

    /// Notes where the server has the bot, in which life and after which teleport.
    pub(super) fn stood_at(&mut self, position_mm: [i32; 3], life: (u8, u8)) {
        if let Some((before, _)) = self.last_place.replace((position_mm, life)).filter(|&(_, then)| then == life) {
            self.walked_m += f64::from((from_mm(position_mm) - from_mm(before)).with_y(0.0).length());
        }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.awaited.is_empty()
    }

    pub(super) fn report(&self, tally: &mut Tally) {
        self.counts.0.iter().for_each(|(&field, &count)| tally.add(field, count as u64));
        tally.add("unanswered", self.awaited.len() as u64);
        tally.add("walked_m", self.walked_m as u64);
        tally.max("max_rewind_ticks", self.max_rewind_ticks);
    }

    fn answered(&mut self, reply: &Reply) {
        let Some(seen) = self.awaited.remove(&(reply.shot, reply.pellet)) else {
            return self.counts.add("doubled", 1);
        };
        let judgement = match reply.outcome {
            Outcome::Void(_) => "voided",
            _ if reply.target == seen => "agreed",
            _ => "disagreed",
        };
        self.counts.add(judgement, 1);
        self.counts.add("hit", (reply.outcome == Outcome::Hit).into());
        self.counts.add("clamped", reply.clamp.is_some().into());
        self.max_rewind_ticks = self.max_rewind_ticks.max(reply.rewind_ticks);
    }
}
