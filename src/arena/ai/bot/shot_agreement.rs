//! Measures hit registration, by comparing the hits on a bot's screen with the server's verdicts, each of which is a
//! `Reply` that says what one pellet hit. A pellet is one ray, projectile or melee swing of a shot.
//!
//! `ArenaBot` passes in each shot that it fires and each event that it receives. Every pellet is remembered until its
//! verdict arrives, and is then counted as `agreed` or `disagreed` with the screen, as `flown` (a projectile, for which
//! the screen predicts no hit), or as `voided` (cancelled by a game rule). This module also counts the bot's kills,
//! deaths and distance walked. `docs/bots.md` describes each field of the report.

use std::collections::BTreeMap;

use crate::arena::{Event, Fired, Pellet, Reply, Target, Weapon};
use crate::geometry::from_mm;
use crate::mode::Tally;
use crate::protocol::{Notice, PlayerId};
use crate::rewind::{Cause, Outcome};

/// The most pellets that wait for a verdict. Beyond this number, the oldest pellet is counted as `unanswered`.
const MAX_PENDING_PELLETS: usize = 1 << 14;
/// The counters that the report always has, even when they are zero. `seen_hit` counts hits on screen, and `hit` those
/// that dealt damage. `further_hits` counts the extra victims of blasts and swings. `clamped` counts the pellets for
/// which lag compensation refused to rewind to the moment on screen.
const COUNTER_NAMES: [&str; 14] = [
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

/// A pellet or a melee swing that is waiting for the server's verdict.
#[derive(Debug, Default)]
struct PendingPellet {
    /// The players and entities that were hit on the bot's screen, each with the index of the hitbox.
    predicted_hits: Vec<(Target, u8)>,
    /// The hits that the server has reported so far. A swing gets one verdict for each victim.
    server_hits: Vec<(Target, u8)>,
    /// The server's first verdict, which is the verdict on the pellet itself.
    first_reply: Option<Reply>,
    /// Whether the pellet is a projectile. The client predicts no hit for a projectile, so there is nothing to compare.
    is_projectile: bool,
    /// Whether the pellet was fired between matches, or was still in flight when a match ended.
    is_outside_match: bool,
}

/// The bot's position in one snapshot, with the counters that change when the bot moves without walking.
#[derive(Clone, Copy, Debug)]
struct PositionSample {
    position_mm: [i32; 3],
    /// A counter that changes at each respawn.
    life: u8,
    teleports: u8,
}

/// One bot's statistics on its shots, and the pellets that still wait for a verdict.
#[derive(Debug)]
pub(crate) struct ShotAgreement {
    me: PlayerId,
    /// The key is the number of the shot and the index of the pellet within the shot.
    pending: BTreeMap<(u64, u8), PendingPellet>,
    counters: Tally,
    /// The furthest that lag compensation has rewound for any of the bot's shots.
    max_rewind_ticks: f64,
    last_position: Option<PositionSample>,
    /// The horizontal distance that the server has moved the bot, without spawns and teleports.
    walked_m: f64,
    is_between_matches: bool,
}

/// Returns whether `target` is a player or an entity, including an entity that is only cover, which stops shots and
/// takes no damage.
fn is_a_body(target: Target) -> bool {
    matches!(target, Target::Player(_) | Target::Entity(_))
}

impl ShotAgreement {
    /// Creates empty statistics for the bot whose player is `me`.
    pub(crate) fn new(me: PlayerId) -> ShotAgreement {
        let mut counters = Tally::default();
        for name in COUNTER_NAMES {
            counters.add(name, 0);
        }
        ShotAgreement {
            me,
            pending: BTreeMap::new(),
            counters,
            max_rewind_ticks: 0.0,
            last_position: None,
            walked_m: 0.0,
            is_between_matches: false,
        }
    }

    /// Remembers the predicted hits of each pellet of a shot that the bot has just fired with `weapon`.
    pub(crate) fn on_fired(&mut self, fired: &Fired, weapon: &Weapon) {
        for (index, Pellet { hits, .. }) in (0..).zip(&fired.pellets) {
            self.counters.add("fired", 1);
            self.counters
                .add("seen_hit", hits.iter().any(|hit| is_a_body(hit.target) && hit.cover_kind.is_none()).into());
            let body_hits = hits.iter().filter(|hit| is_a_body(hit.target));
            let pellet = PendingPellet {
                predicted_hits: body_hits.map(|hit| (hit.target, hit.part)).collect(),
                is_projectile: weapon.projectile.is_some(),
                is_outside_match: self.is_between_matches,
                ..PendingPellet::default()
            };
            let mut abandoned = self.pending.insert((fired.shot, index), pellet);
            if abandoned.is_none() && self.pending.len() > MAX_PENDING_PELLETS {
                abandoned = self.pending.pop_first().map(|(_, oldest)| oldest);
            }
            self.counters.add("unanswered", abandoned.is_some().into());
        }
    }

    /// Updates the statistics for one event from the bot's client.
    pub(crate) fn on_event(&mut self, event: &Event) {
        match *event {
            Event::Verdict(reply) => self.on_verdict(&reply),
            Event::Notice(Notice::MatchStarted(_)) => self.is_between_matches = false,
            Event::Notice(Notice::MatchEnded(..)) => {
                self.is_between_matches = true;
                for pellet in self.pending.values_mut() {
                    pellet.is_outside_match |= pellet.is_projectile;
                }
            }
            Event::Damage { .. } => self.counters.add("damage_events", 1),
            Event::Death { victim, killer, .. } => {
                self.counters.add("kills", (killer == Some(self.me) && victim != self.me).into());
                self.counters.add("deaths", (victim == self.me).into());
            }
            _ => {}
        }
    }

    /// Adds the move to the bot's latest position on the server to the distance walked. The move does not count if the
    /// `life` or `teleports` counter has changed, since the bot has then respawned or teleported.
    pub(crate) fn record_position(&mut self, position_mm: [i32; 3], life: u8, teleports: u8) {
        if let Some(last) = self.last_position
            && last.life == life
            && last.teleports == teleports
        {
            self.walked_m += f64::from((from_mm(position_mm) - from_mm(last.position_mm)).with_y(0.0).length());
        }
        self.last_position = Some(PositionSample { position_mm, life, teleports });
    }

    /// Counts the pending pellets from outside a match as `voided`, because the room has changed its map. The server
    /// will never answer those pellets, and none of them could have dealt damage.
    pub(crate) fn on_map_change(&mut self) {
        let voided = self.pending.extract_if(.., |_, pellet| pellet.is_outside_match).count();
        self.counters.add("voided", voided as u64);
    }

    /// Returns whether every pellet that is worth waiting for has its verdict.
    pub(crate) fn is_settled(&self) -> bool {
        self.pending.len() == self.projectiles_outside_match()
    }

    /// Returns the number of pending projectiles from outside a match. The bot does not wait for these projectiles,
    /// because their verdicts might not come until the next match.
    fn projectiles_outside_match(&self) -> usize {
        self.pending.values().filter(|pellet| pellet.is_projectile && pellet.is_outside_match).count()
    }

    /// Adds the statistics to `tally`, the named counters of the test's report. A pending pellet counts as
    /// `unanswered`, unless the bot does not wait for it.
    pub(crate) fn report(&self, tally: &mut Tally) {
        tally.include(&self.counters);
        tally.add("flown", self.projectiles_outside_match() as u64);
        tally.add("unanswered", (self.pending.len() - self.projectiles_outside_match()) as u64);
        tally.add("walked_m", self.walked_m as u64);
        tally.max("max_rewind_ticks", self.max_rewind_ticks);
    }

    /// Matches one verdict from the server with its pending pellet, and counts the pellet if no more verdicts follow. A
    /// verdict that has no pending pellet counts as `doubled`.
    fn on_verdict(&mut self, reply: &Reply) {
        self.counters.add("further_hits", (reply.further > 0 && reply.outcome == Outcome::Hit).into());
        // The client does not predict the victims of splash damage.
        if reply.cause == Cause::Blast {
            return;
        }
        let key = (reply.shot, reply.pellet);
        let Some(pellet) = self.pending.get_mut(&key) else {
            self.counters.add("doubled", 1);
            return;
        };
        if let Some(target) = reply.hit.filter(|&target| is_a_body(target)) {
            pellet.server_hits.push((target, reply.part));
        }
        pellet.first_reply = pellet.first_reply.or(Some(*reply));
        if !reply.has_more
            && let Some(pellet) = self.pending.remove(&key)
        {
            self.count_answered_pellet(&pellet);
        }
    }

    /// Counts a pellet that has received all of its verdicts.
    fn count_answered_pellet(&mut self, pellet: &PendingPellet) {
        let Some(reply) = &pellet.first_reply else { return };
        let counter = if matches!(reply.outcome, Outcome::Void(_)) {
            "voided"
        } else if pellet.is_projectile {
            "flown"
        } else if pellet.server_hits == pellet.predicted_hits {
            "agreed"
        } else {
            "disagreed"
        };
        self.counters.add(counter, 1);
        self.counters.add("hit", (reply.outcome == Outcome::Hit).into());
        self.counters.add("clamped", reply.clamp.is_some().into());
        self.max_rewind_ticks = self.max_rewind_ticks.max(reply.rewind_ticks);
    }
}
