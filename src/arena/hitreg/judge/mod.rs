//! The judge performs the server's hit registration: it turns shots into verdicts, each of which says what one pellet
//! hit.
//!
//! The server calls `Judge::judge_tick` once in each tick, and applies the damage afterwards. The judge reads only the
//! rules, the lag compensation history and the tick's batch of shots, so a replay that has those three reaches the same
//! verdicts.
//!
//! A `ShotOrder` describes one shot. A *void* verdict says that a pellet did not count, and why. A *cue* is a message
//! from which clients draw a shot.

mod context;
mod near_miss;
mod order;
mod pellet;
mod trail;

use std::sync::Arc;

use self::context::TickContext;
pub(crate) use self::order::{JudgeOutput, ShotBatch, ShotOrder};
use self::pellet::{Pellet, PendingSelfSplash, Projectile};
pub(crate) use self::trail::{BlastRecord, PathSegment, Trail};
use crate::arena::hitreg::cues::Cue;
use crate::arena::rules::Rules;
use crate::arena::weapons::ProjectileState;
use crate::protocol::{MAX_PLAYERS, PlayerId};
use crate::rewind::{History, VoidReason};
use crate::time::Tick;

/// The hit registration of one room, with the shots that are still unresolved from earlier ticks.
#[derive(Debug)]
pub(crate) struct Judge {
    rules: Arc<Rules>,
    /// The projectiles in flight.
    projectiles: Vec<Projectile>,
    /// The blasts that have been judged against everyone but their own shooters. Each waits for the tick at which its
    /// shooter sees the blast.
    self_splashes: Vec<PendingSelfSplash>,
}

impl Judge {
    pub(crate) fn new(rules: Arc<Rules>) -> Judge {
        Judge { rules, projectiles: Vec::new(), self_splashes: Vec::new() }
    }

    /// Voids every projectile in flight and drops every pending blast, because none of them belongs to the match that
    /// begins at `now`.
    pub(crate) fn void_all_projectiles(&mut self, now: Tick, output: &mut JudgeOutput) {
        self.self_splashes.clear();
        for projectile in self.projectiles.drain(..) {
            projectile.void(VoidReason::MatchOver, now, output);
        }
    }

    /// Returns a cue for each projectile in flight, for a client that did not see the launches.
    pub(crate) fn projectile_cues(&self) -> impl Iterator<Item = Cue> {
        self.projectiles.iter().map(Projectile::cue)
    }

    /// Judges the shots in `batch`, advances the projectiles to tick `now`, and adds the results to `output`. `history`
    /// must already hold tick `now`.
    pub(crate) fn judge_tick(&mut self, history: &History, now: Tick, batch: &ShotBatch, output: &mut JudgeOutput) {
        self.void_projectiles_of(&batch.departed, now, output);

        let context = TickContext { rules: &self.rules, history, now, is_match_running: batch.is_match_running };
        let limits = &self.rules.hit_parameters;
        let mut counts = self.projectile_counts();
        for pellet in batch.orders.iter().flat_map(|order| Pellet::of_shot(&self.rules, order, now)) {
            let weapon = self.rules.weapon(pellet.order.weapon);
            if let Some(reason) = pellet.order.refused {
                pellet.refuse(reason, output);
            } else if let Some(state) = ProjectileState::new(weapon, &pellet.verdict.ray) {
                let count = &mut counts[shooter_index(&pellet)];
                if *count >= limits.max_projectiles_per_player
                    || self.projectiles.len() >= limits.max_projectiles_per_room
                {
                    pellet.refuse(VoidReason::Other, output);
                } else {
                    self.projectiles.push(Projectile::launch(pellet, state, output));
                    *count += 1;
                }
            } else if let Some(melee) = weapon.melee {
                pellet.judge_swing(&context, melee.arc_degrees, output);
            } else {
                self.self_splashes.extend(pellet.judge_hitscan(&context, output));
            }
        }

        // Both calls return whether their projectile or blast is still unresolved.
        self.projectiles.retain_mut(|projectile| projectile.fly(&context, output, &mut self.self_splashes));
        self.self_splashes.retain(|splash| splash.judge_if_due(&context, output));
    }

    /// Voids the projectiles, and drops the pending blasts, of the players who have left the room.
    fn void_projectiles_of(&mut self, departed: &[PlayerId], now: Tick, output: &mut JudgeOutput) {
        let is_orphan = |pellet: &Pellet| departed.contains(&pellet.order.shooter);
        self.self_splashes.retain(|splash| !is_orphan(&splash.pellet));
        for orphan in self.projectiles.extract_if(.., |projectile| is_orphan(&projectile.pellet)) {
            orphan.void(VoidReason::DeadShooter, now, output);
        }
    }

    /// Returns how much of the projectile limit each player is using, by `shooter_index`. A pending blast counts as a
    /// projectile.
    fn projectile_counts(&self) -> [usize; MAX_PLAYERS] {
        let mut counts = [0; MAX_PLAYERS];
        for projectile in &self.projectiles {
            counts[shooter_index(&projectile.pellet)] += 1;
        }
        for splash in &self.self_splashes {
            counts[shooter_index(&splash.pellet)] += 1;
        }
        counts
    }
}

/// Returns the index of the pellet's shooter in an array of `MAX_PLAYERS` entries. The index wraps, because a corrupt
/// recording may contain any id.
fn shooter_index(pellet: &Pellet) -> usize {
    pellet.order.shooter.slot() % MAX_PLAYERS
}
