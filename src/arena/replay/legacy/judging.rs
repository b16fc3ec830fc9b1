//! Makes the current hit registration (the *judge*) reproduce the verdicts of an old server, so that an old recording
//! can be checked. The header of such a recording names its revision of judging, from 1 to 4. A *verdict* is the result
//! for one pellet, and an *order* is a shot as the judge is given it. A *view* is the past moment that the shooter had
//! on screen, which lies between an earlier and a later snapshot. A *prop* is a shape that stops shots.
//!
//! | Revision | Changes from the previous revision |
//! |--:|---|
//! | 2 | Point-blank shots hit. A hitbox that pokes through a wall cannot be hit. A view's earlier tick is bounded as well as its time. The limit on projectiles is per player. A projectile can hit a player who was not sent to its shooter. A verdict names the prop that stopped the shot. |
//! | 3 | A near miss is measured over the shot's whole path. No outcome depends on that measurement. |
//! | 4 | A weapon's `cooldown_ms` is exact, and is not rounded to ticks. |
//! | Current | A mover moves during a projectile's step, and carries a blast. A shot spares the team that its shooter has since joined, and a verdict has the team that fired it. |

use super::LegacyFormat;
use crate::arena::hitreg::judge::ShotOrder;
use crate::arena::replay::compare::verdict_key;
use crate::arena::replay::format::DeathRecord;
use crate::arena::replay::reader::RecordedTick;
use crate::arena::rules::{FireInterval, HitParameters, Rules};
use crate::protocol::PlayerId;
use crate::rewind::{Clamp, HISTORY_TICKS, Hit, Outcome, Ruling, StartInside, Verdict};
use crate::time::{Tick, ticks_in_ms};

/// The newest revision of judging that an old recording can name.
pub(super) const LAST_REVISION: u32 = 4;

impl LegacyFormat {
    /// Sets the hit parameters and the fire intervals in `rules` to those of the server that made the recording.
    pub(crate) fn restore_judging(&self, rules: &mut Rules) {
        rules.hit_parameters.movers_move_during_flights = false;
        rules.hit_parameters.spares_shooters_new_team = false;
        if self.judging_revision < 2 {
            rules.hit_parameters = HitParameters {
                start_inside_player: StartInside::Passes,
                walls_cut_hitboxes: false,
                projectiles_hit_undrawn_players: false,
                max_projectiles_per_player: usize::MAX,
                max_projectiles_per_room: 4096,
                ..rules.hit_parameters
            };
        }
        if self.judging_revision < 4 {
            for (weapon, interval) in rules.data.settings.weapon.iter().zip(&mut rules.fire_intervals) {
                if weapon.shots_per_minute.is_none() {
                    *interval = FireInterval::WholeTicks(ticks_in_ms(weapon.cooldown_ms) as u16);
                }
            }
        }
    }

    /// Converts `ruling`, which is the current lag compensation's decision on which view to use for `order` at the tick
    /// `now`, to the old server's decision. Revision 1 accepted any earlier tick of a view, as long as the history held
    /// that tick.
    pub(crate) fn restore_ruling(&self, order: &ShotOrder, now: Tick, ruling: Ruling) -> Ruling {
        let claimed = order.ruling.claimed;
        let is_only_earlier_tick_too_old = matches!(ruling.clamp, Some(Clamp::Window | Clamp::Latency))
            && ruling.used.time() == claimed.time()
            && claimed.to() <= now
            && now.since(claimed.from()) < HISTORY_TICKS as i64;
        if self.judging_revision < 2 && is_only_earlier_tick_too_old {
            return Ruling { used: claimed, clamp: None, ..ruling };
        }
        ruling
    }

    /// Rewrites the details of the `replayed` verdicts that the old server recorded differently, so that the other
    /// fields can be compared with the `recorded` verdicts. Those details are the shooter's team, the measurements of a
    /// miss, and a hit on a prop.
    pub(crate) fn match_recorded_detail(&self, recorded: &[Verdict], replayed: &mut [Verdict]) {
        replayed.iter_mut().for_each(|verdict| verdict.team = None);
        if self.judging_revision >= 3 {
            return;
        }
        let recorded: std::collections::BTreeMap<_, _> =
            recorded.iter().map(|verdict| (verdict_key(verdict), verdict)).collect();
        for verdict in replayed {
            if let Some(Hit::Cover { distance, .. }) = verdict.hit.filter(|_| self.judging_revision < 2) {
                verdict.hit = Some(Hit::Level { distance });
            }
            if let Some(old) = recorded.get(&verdict_key(verdict)).filter(|_| verdict.outcome == Outcome::Miss) {
                let Verdict { near_miss, short_by, pass, range_end_m, .. } = **old;
                *verdict = Verdict { near_miss, short_by, pass, range_end_m, ..*verdict };
            }
        }
    }

    /// Infers the deaths in the tick before `tick`, for a recording that has no records of deaths. `previous_verdicts`
    /// are the verdicts of that earlier tick. A player counts as killed if it was hit in that tick and is dead or has
    /// respawned by `tick`. If several players hit the victim, no killer is named. Returns each death with its tick.
    pub(crate) fn infer_deaths(&self, previous_verdicts: &[Verdict], tick: &RecordedTick) -> Vec<(Tick, DeathRecord)> {
        // Every recording that has records of screens (each player's lag and visible players) also has records of
        // deaths.
        if !tick.screens.is_empty() {
            return Vec::new();
        }
        let mut deaths = Vec::new();
        for (victim, state) in (0..).map(PlayerId).zip(tick.frame.bodies.iter().take(self.player_slots)) {
            let has_ended = |life: u8| state.is_some_and(|state| !state.alive || state.generation != u16::from(life));
            let mut hits = previous_verdicts.iter().filter(|verdict| {
                let hit = verdict.player_hit().filter(|_| verdict.outcome == Outcome::Hit);
                hit.is_some_and(|hit| hit.body.id == victim && has_ended(hit.body.life))
            });
            let Some(first) = hits.next() else { continue };
            let sole = hits.all(|other| other.shooter == first.shooter).then_some(first);
            let (killer, shot) = sole.map(|verdict| (verdict.shooter, verdict.shot)).unzip();
            deaths.push((first.tick, DeathRecord { victim, killer, cause: first.cause as u8, shot }));
        }
        deaths
    }
}
