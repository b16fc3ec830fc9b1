//! Lets today's judge give the verdicts that an old server gave.
//!
//! | Revision | What it changed |
//! |--:|---|
//! | 2 | Point-blank shots hit, and hitboxes that poke through walls do not. A view's earlier tick is bounded too. Each player has its own limit on projectiles, which can hit players that it was not sent. A verdict names the prop that stopped it. |
//! | 3 | A miss is measured over the shot's whole way. No outcome depends on that. |
//! | 4 | A weapon's `cooldown_ms` is exact, and is not rounded to ticks. Today's judging is the same as this. |

use super::LegacyFormat;
use crate::arena::hitreg::judge::ShotOrder;
use crate::arena::replay::compare::key;
use crate::arena::replay::format::DeathRecord;
use crate::arena::replay::reader::RecordedTick;
use crate::arena::rules::{FireInterval, HitParameters, Rules};
use crate::protocol::PlayerId;
use crate::rewind::{Clamp, HISTORY_TICKS, Hit, Outcome, Ruling, StartInside, Verdict};
use crate::time::{Tick, ticks_in_ms};

pub(super) const LAST_REVISION: u32 = 4;

impl LegacyFormat {
    /// Sets the parameters of `rules` to those of the server that made the recording.
    pub(crate) fn restore_judging(&self, rules: &mut Rules) {
        if self.judging_revision < 2 {
            rules.hit_parameters = HitParameters {
                start_inside_player: StartInside::Passes,
                walls_cut_hitboxes: false,
                projectiles_hit_undrawn_players: false,
                max_projectiles_per_player: usize::MAX,
                max_projectiles_per_room: 4096,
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

    /// Returns the old server's ruling on `order` at the tick `now`, given today's. Revision 1 had no bound on a view's
    /// earlier tick, as long as the history held that tick.
    pub(crate) fn restore_ruling(&self, order: &ShotOrder, now: Tick, ruling: Ruling) -> Ruling {
        let claimed = order.ruling.claimed;
        let only_its_earlier_tick_is_too_old = matches!(ruling.clamp, Some(Clamp::Window | Clamp::Latency))
            && ruling.used.time() == claimed.time()
            && claimed.to() <= now
            && now.since(claimed.from()) < HISTORY_TICKS as i64;
        if self.judging_revision < 2 && only_its_earlier_tick_is_too_old {
            return Ruling { used: claimed, clamp: None, ..ruling };
        }
        ruling
    }

    /// Takes out of the `fresh` verdicts whatever the old server did not record in the same way, so that the rest can be
    /// compared with the `recorded` ones.
    pub(crate) fn match_recorded_detail(&self, recorded: &[Verdict], fresh: &mut [Verdict]) {
        if self.judging_revision >= 3 {
            return;
        }
        let recorded: std::collections::BTreeMap<_, _> =
            recorded.iter().map(|verdict| (key(verdict), verdict)).collect();
        for verdict in fresh {
            if let Some(Hit::Cover { distance, .. }) = verdict.hit.filter(|_| self.judging_revision < 2) {
                verdict.hit = Some(Hit::Level { distance });
            }
            if let Some(old) = recorded.get(&key(verdict)).filter(|_| verdict.outcome == Outcome::Miss) {
                let Verdict { near_miss, short_by, pass, ran_out, .. } = **old;
                *verdict = Verdict { near_miss, short_by, pass, ran_out, ..*verdict };
            }
        }
    }

    /// Returns the deaths of the tick before `tick`, for a recording that has no records of deaths: each player whose life
    /// ended in the tick in which it was hit. If several players hit it, none is named. `previous_verdicts` are that
    /// earlier tick's.
    pub(crate) fn infer_deaths(&self, previous_verdicts: &[Verdict], tick: &RecordedTick) -> Vec<(Tick, DeathRecord)> {
        // Screens and deaths came to be recorded together.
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
