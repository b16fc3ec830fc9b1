//! Turns shots into verdicts. It reads nothing but the rules, the history and the tick's batch of shots, so a
//! replay that has those reaches the same verdicts.

mod misses;
mod order;
mod pellet;
mod strike;
mod trail;

use std::sync::Arc;

pub(crate) use self::order::{Judged, ShotBatch, ShotOrder};
use self::pellet::{OwnSplash, Pellet, Projectile};
use self::strike::JudgedTick;
pub(crate) use self::trail::{Blast, Stride, Trail};
use crate::arena::hitreg::cues::Cue;
use crate::arena::rules::Rules;
use crate::arena::weapons::Course;
use crate::protocol::MAX_PLAYERS;
use crate::rewind::History;
use crate::rewind::VoidReason;
use crate::time::Tick;

#[derive(Debug)]
pub(crate) struct Judge {
    rules: Arc<Rules>,
    flying: Vec<Projectile>,
    own_splashes: Vec<OwnSplash>,
}

impl Judge {
    pub(crate) fn new(rules: Arc<Rules>) -> Judge {
        Judge { rules, flying: Vec::new(), own_splashes: Vec::new() }
    }

    /// Voids every projectile in the air, since none was fired in the match that begins at `now`.
    pub(crate) fn clear_the_air(&mut self, now: Tick, judged: &mut Judged) {
        self.own_splashes.clear();
        self.flying.drain(..).for_each(|projectile| projectile.void(VoidReason::MatchOver, now, judged));
    }

    /// Every projectile in the air, for a client that has not seen them launched.
    pub(crate) fn flights(&self) -> impl Iterator<Item = Cue> {
        self.flying.iter().map(Projectile::cue)
    }

    /// Adds what comes of tick `now`, which `history` must already hold.
    pub(crate) fn judge_tick(&mut self, history: &History, now: Tick, batch: &ShotBatch, judged: &mut Judged) {
        let present = JudgedTick { rules: &self.rules, history, now, playing: batch.playing };
        let is_orphan = |pellet: &Pellet| batch.departed.contains(&pellet.order.shooter);
        self.own_splashes.retain(|splash| !is_orphan(&splash.pellet));
        for orphan in self.flying.extract_if(.., |projectile| is_orphan(&projectile.pellet)) {
            orphan.void(VoidReason::DeadShooter, now, judged);
        }
        // By shooter. A file may name any, so the ids wrap.
        let mut in_the_air = [0; MAX_PLAYERS];
        let pellets = self.flying.iter().map(|it| &it.pellet).chain(self.own_splashes.iter().map(|it| &it.pellet));
        pellets.for_each(|pellet| in_the_air[pellet.order.shooter.slot() % MAX_PLAYERS] += 1);
        for pellet in batch.orders.iter().flat_map(|order| Pellet::all(&self.rules, order, now)) {
            let (order, own) = (pellet.order, &mut in_the_air[pellet.order.shooter.slot() % MAX_PLAYERS]);
            let limits = &self.rules.hit_parameters;
            let is_full =
                *own >= limits.max_projectiles_per_player || self.flying.len() >= limits.max_projectiles_per_room;
            let (weapon, course) =
                (self.rules.weapon(order.weapon), Course::new(self.rules.weapon(order.weapon), &pellet.verdict.ray));
            match (order.refused.or((course.is_some() && is_full).then_some(VoidReason::Other)), course, weapon.melee) {
                (Some(reason), ..) => pellet.refuse(reason, judged),
                (None, Some(course), _) => {
                    self.flying.push(Projectile::launch(pellet, course, judged));
                    *own += 1;
                }
                (None, None, Some(melee)) => pellet.swing(&present, melee.arc_degrees, judged),
                (None, None, None) => self.own_splashes.extend(pellet.shoot(&present, judged)),
            }
        }
        self.flying.retain_mut(|projectile| projectile.fly(&present, judged, &mut self.own_splashes));
        self.own_splashes.retain(|splash| splash.wait(&present, judged));
    }
}
