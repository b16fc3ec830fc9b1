//! Applies the damage of a tick's verdicts, and tells the clients about it.
//!
//! A verdict is the result of hit registration for one pellet. The room calls `DamageDealer::deal` once in each tick,
//! after every shot has been judged. The pellets of one shot are applied one by one, but each victim's damage is
//! announced as one total.
//!
//! The *objective* is the game's own rules, which are called through `Hooks`. A `Harm` is damage and knockback that is
//! about to be applied to one player. A shot's *view* is the past moment that the shooter had on screen.

use super::hooks::Hooks;
use super::world::World;
use super::world::harm::Harm;
use crate::arena::Objective;
use crate::arena::replay::record_amendment;
use crate::arena::wire::{VerdictMessage, tag};
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::{Cause, Outcome, Verdict};

/// The total damage that one shot does to one player in one tick.
#[derive(Clone, Copy, Debug)]
struct ShotDamage {
    /// The harm of the most damaging pellet, with the summed amount of all the pellets. It is `None` once announced.
    unannounced: Option<Harm>,
    /// The index of the last verdict that contributes to the total.
    last_verdict: usize,
}

/// Turns verdicts into damage and deaths. Its fields are scratch buffers, which are kept only to avoid allocation.
#[derive(Debug, Default)]
pub(crate) struct DamageDealer {
    /// The shooter, shot and victim of each hit, and the index of the hit's verdict.
    hits: Vec<((PlayerId, u64, PlayerId), usize)>,
    totals: Vec<ShotDamage>,
    /// For each verdict that hurts a player, the index of its entry in `totals`.
    total_index_of: Vec<usize>,
}

impl DamageDealer {
    /// Applies `verdicts`, and reports each to its shooter and to the objective. `departed` lists the players who have
    /// just left.
    ///
    /// The shot with the earliest view lands first, and then the nearest, so that player ids do not decide who gets a
    /// kill.
    pub(crate) fn deal<O: Objective>(
        &mut self,
        verdicts: &mut [Verdict],
        departed: &[PlayerId],
        hooks: &mut Hooks<O>,
        world: &mut World,
        out: &mut Outbox,
    ) {
        verdicts.sort_unstable_by_key(|verdict| {
            (
                verdict.view.time(),
                verdict.distance().map(f32::to_bits),
                verdict.shooter,
                verdict.shot,
                verdict.pellet,
                verdict.further,
            )
        });
        for verdict in verdicts.iter_mut() {
            let_objective_amend(verdict, hooks, world, out);
        }
        self.sum_damage_by_shot(verdicts);
        for (index, verdict) in verdicts.iter().enumerate() {
            announce_verdict(verdict, &verdicts[index + 1..], departed, world, out);
            if let Some(harm) = Harm::from_verdict(verdict) {
                let total = &mut self.totals[self.total_index_of[index]];
                if let Some(is_fatal) = world.apply_harm(&harm, out) {
                    if let Some(summed) = total.unannounced.take_if(|_| is_fatal || index == total.last_verdict) {
                        world.announce_damage(&summed, out);
                    }
                    if is_fatal {
                        world.declare_death(&harm, Some(*verdict), out);
                        hooks.report_pending_events(world, out);
                    }
                }
            }
            hooks.call(world, out, |objective, world, out| objective.judged(verdict, world, out));
        }
    }

    /// Groups the hits among `verdicts` by shooter, shot and victim, and fills `totals` with each group's damage.
    fn sum_damage_by_shot(&mut self, verdicts: &[Verdict]) {
        let hit = |(index, verdict): (usize, &Verdict)| {
            Some(((verdict.shooter, verdict.shot, Harm::from_verdict(verdict)?.victim), index))
        };
        self.hits.clear();
        self.hits.extend(verdicts.iter().enumerate().filter_map(hit));
        self.hits.sort_unstable();
        self.totals.clear();
        self.total_index_of.resize(verdicts.len(), 0);
        for hits in self.hits.chunk_by(|a, b| a.0 == b.0) {
            let harms = hits.iter().filter_map(|&(_, index)| Harm::from_verdict(&verdicts[index]));
            let amount = harms.clone().map(|harm| harm.amount).fold(0, u32::saturating_add);
            let unannounced = harms.max_by_key(|harm| harm.amount).map(|worst| Harm { amount, ..worst });
            for &(_, index) in hits {
                self.total_index_of[index] = self.totals.len();
            }
            self.totals.push(ShotDamage { unannounced, last_verdict: hits[hits.len() - 1].1 });
        }
    }
}

/// Lets the objective change a verdict's damage and knockback, and records any change.
fn let_objective_amend<O: Objective>(verdict: &mut Verdict, hooks: &mut Hooks<O>, world: &mut World, out: &mut Outbox) {
    let Some(mut harm) = Harm::from_verdict(verdict) else { return };
    hooks.call(world, out, |objective, world, _| objective.harming(&mut harm, world));
    if (harm.amount, harm.push) != (verdict.damage, verdict.push) {
        verdict.damage = harm.amount;
        verdict.push = harm.push;
        record_amendment(verdict, out);
    }
}

/// Sends a verdict to the shot log, and to its shooter unless the shooter is among the `departed`. `later` holds the
/// verdicts still to be announced, which tell whether a melee swing has more hits to come.
pub(crate) fn announce_verdict(
    verdict: &Verdict,
    later: &[Verdict],
    departed: &[PlayerId],
    world: &World,
    out: &mut Outbox,
) {
    let is_same_shot = |other: &Verdict| (other.shooter, other.shot) == (verdict.shooter, verdict.shot);
    let has_more = verdict.cause == Cause::Swing && later.iter().any(is_same_shot);
    // A projectile's later steps are tested against hidden players too. A *blocked* verdict says that an obstacle
    // shielded a player. Reporting such a step as blocked would reveal a player behind a wall, so the shooter is told
    // of a miss.
    let would_reveal_player =
        verdict.outcome == Outcome::Blocked && verdict.flight.is_some() && verdict.impact().is_none();
    let outcome =
        if would_reveal_player && world.rules.settings().visibility.enabled { Outcome::Miss } else { verdict.outcome };
    // The id of a shooter who has left may already belong to another client.
    if !departed.contains(&verdict.shooter) {
        out.event(verdict.shooter, tag::VERDICT, &VerdictMessage::new(&Verdict { outcome, ..*verdict }, has_more));
    }
    out.verdict(*verdict, &world.rules.hitboxes);
}
