//! Compares what a bot saw when it fired with what the server ruled.

use std::collections::BTreeMap;

use crate::arena::{Event, Fired, Pellet, Reply, Target, Weapon};
use crate::geometry::from_mm;
use crate::mode::Tally;
use crate::protocol::{Notice, PlayerId};
use crate::rewind::{Cause, Outcome};

/// Past this many, the oldest is given up as unanswered.
const MAX_AWAITED: usize = 1 << 14;
const COUNTS: [&str; 14] = [
    "fired",
    "seen_hit",
    "hit",
    "agreed",
    "disagreed",
    "flown",
    "further_hits",
    "voided",
    "unanswered",
    "doubled",
    "clamped",
    "damage_events",
    "kills",
    "deaths",
];

/// One pellet or swing: each player or entity and its part, as the screen had them and as the server has so far.
#[derive(Debug, Default)]
struct Awaited {
    seen: Vec<(Target, u8)>,
    judged: Vec<(Target, u8)>,
    /// The server's verdict on the pellet itself.
    reply: Option<Reply>,
    /// A projectile, of which the screen promises nothing.
    flies: bool,
    /// Whether it was fired between matches, or was still in the air as one ended.
    is_moot: bool,
}

#[derive(Debug)]
pub(crate) struct Agreement {
    me: PlayerId,
    /// By shot and pellet.
    awaited: BTreeMap<(u64, u8), Awaited>,
    counts: Tally,
    max_rewind_ticks: f64,
    last_place: Option<([i32; 3], (u8, u8))>,
    walked_m: f64,
    is_between_matches: bool,
}

/// Returns whether `target` is a player or an entity, cover included.
fn is_a_body(target: Target) -> bool {
    matches!(target, Target::Player(_) | Target::Entity(_))
}

impl Agreement {
    pub(crate) fn new(me: PlayerId) -> Agreement {
        let mut counts = Tally::default();
        COUNTS.into_iter().for_each(|field| counts.add(field, 0));
        let (awaited, max_rewind_ticks, last_place, walked_m, is_between_matches) = Default::default();
        Agreement { me, awaited, counts, max_rewind_ticks, last_place, walked_m, is_between_matches }
    }

    pub(crate) fn fired(&mut self, fired: &Fired, weapon: &Weapon) {
        for (pellet, Pellet { hits, .. }) in (0..).zip(&fired.pellets) {
            let seen = hits.iter().filter(|hit| is_a_body(hit.target)).map(|hit| (hit.target, hit.part)).collect();
            self.counts.add("fired", 1);
            self.counts.add("seen_hit", hits.iter().any(|hit| hit.contact().is_body).into());
            let (flies, is_moot) = (weapon.projectile.is_some(), self.is_between_matches);
            let awaited = Awaited { seen, flies, is_moot, ..Awaited::default() };
            let displaced = self.awaited.insert((fired.shot, pellet), awaited);
            let lost = displaced.is_some() || (self.awaited.len() > MAX_AWAITED && self.awaited.pop_first().is_some());
            self.counts.add("unanswered", lost.into());
        }
    }

    pub(crate) fn hear(&mut self, event: &Event) {
        match *event {
            Event::Verdict(reply) => self.answered(&reply),
            Event::Notice(Notice::MatchStarted(_)) => self.is_between_matches = false,
            Event::Notice(Notice::MatchEnded(..)) => {
                self.is_between_matches = true;
                self.awaited.values_mut().for_each(|awaited| awaited.is_moot |= awaited.flies);
            }
            Event::Damage { .. } => self.counts.add("damage_events", 1),
            Event::Death { victim, killer, .. } => {
                self.counts.add("kills", (killer == Some(self.me) && victim != self.me).into());
                self.counts.add("deaths", (victim == self.me).into());
            }
            _ => {}
        }
    }

    /// Notes where the server has the bot, in which life and after which teleport.
    pub(crate) fn stood_at(&mut self, position_mm: [i32; 3], life: (u8, u8)) {
        if let Some((before, _)) = self.last_place.replace((position_mm, life)).filter(|&(_, then)| then == life) {
            self.walked_m += f64::from((from_mm(position_mm) - from_mm(before)).with_y(0.0).length());
        }
    }

    /// The room has left its map, and with it the shots of the intermission, none of which could have counted.
    pub(crate) fn leave_the_map(&mut self) {
        let void = self.awaited.extract_if(.., |_, awaited| awaited.is_moot).count();
        self.counts.add("voided", void as u64);
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.awaited.len() == self.moot_projectiles()
    }

    /// Nobody waits for these to land, which could take until the next match.
    fn moot_projectiles(&self) -> usize {
        self.awaited.values().filter(|awaited| awaited.flies && awaited.is_moot).count()
    }

    pub(crate) fn report(&self, tally: &mut Tally) {
        tally.include(&self.counts);
        tally.add("flown", self.moot_projectiles() as u64);
        tally.add("unanswered", (self.awaited.len() - self.moot_projectiles()) as u64);
        tally.add("walked_m", self.walked_m as u64);
        tally.max("max_rewind_ticks", self.max_rewind_ticks);
    }

    fn answered(&mut self, reply: &Reply) {
        self.counts.add("further_hits", (reply.further > 0 && reply.outcome == Outcome::Hit).into());
        if reply.cause == Cause::Blast {
            return;
        }
        let key = (reply.shot, reply.pellet);
        let Some(awaited) = self.awaited.get_mut(&key) else { return self.counts.add("doubled", 1) };
        awaited.judged.extend(reply.hit.filter(|&target| is_a_body(target)).map(|target| (target, reply.part)));
        awaited.reply = awaited.reply.or(Some(*reply));
        if !reply.has_more
            && let Some(Awaited { seen, judged, reply: Some(reply), flies, .. }) = self.awaited.remove(&key)
        {
            self.settle(
                &reply,
                if flies {
                    "flown"
                } else if judged == seen {
                    "agreed"
                } else {
                    "disagreed"
                },
            );
        }
    }

    fn settle(&mut self, reply: &Reply, unless_void: &'static str) {
        let judgement = if matches!(reply.outcome, Outcome::Void(_)) { "voided" } else { unless_void };
        self.counts.add(judgement, 1);
        self.counts.add("hit", (reply.outcome == Outcome::Hit).into());
        self.counts.add("clamped", reply.clamp.is_some().into());
        self.max_rewind_ticks = self.max_rewind_ticks.max(reply.rewind_ticks);
    }
}
