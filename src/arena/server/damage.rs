//! Lands a tick's verdicts, and tells everyone of them.

use super::hooks::Hooks;
use super::world::World;
use super::world::harm::Harm;
use crate::arena::Objective;
use crate::arena::replay::record_amendment;
use crate::arena::wire::{VerdictMessage, tag};
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::{Cause, Outcome, Verdict};

/// All that one shot does to one player in one tick.
#[derive(Clone, Copy, Debug)]
struct Volley {
    /// That of its worst pellet, with the amount of all. `None` once it has been told.
    whole: Option<Harm>,
    /// The place of its last verdict.
    last: usize,
}

/// It keeps nothing from tick to tick but its memory.
#[derive(Debug, Default)]
pub(crate) struct DamageDealer {
    /// Each hit's shooter, shot and victim, and its place among the verdicts.
    hits: Vec<((PlayerId, u64, PlayerId), usize)>,
    volleys: Vec<Volley>,
    /// By verdict, the place of its volley.
    volley_of: Vec<usize>,
}

impl DamageDealer {
    /// The shot that saw the earliest picture lands first, and then the nearest, so ids do not decide who gets a kill.
    pub(crate) fn deal<O: Objective>(
        &mut self,
        verdicts: &mut [Verdict],
        departed: &[PlayerId],
        hooks: &mut Hooks<O>,
        world: &mut World,
        out: &mut Outbox,
    ) {
        verdicts.sort_unstable_by_key(|it| {
            (it.view.time(), it.distance().map(f32::to_bits), it.shooter, it.shot, it.pellet, it.further)
        });
        verdicts.iter_mut().for_each(|verdict| amend(verdict, hooks, world, out));
        self.gather(verdicts);
        for (place, verdict) in verdicts.iter().enumerate() {
            announce(verdict, &verdicts[place + 1..], departed, world, out);
            if let Some(harm) = Harm::of(verdict) {
                let volley = &mut self.volleys[self.volley_of[place]];
                if let Some(is_fatal) = world.apply_harm(&harm, out) {
                    if let Some(whole) = volley.whole.take_if(|_| is_fatal || place == volley.last) {
                        world.announce_damage(&whole, out);
                    }
                    if is_fatal {
                        world.declare_death(&harm, Some(*verdict), out);
                        hooks.report_happenings(world, out);
                    }
                }
            }
            hooks.call(world, out, |objective, world, out| objective.judged(verdict, world, out));
        }
    }

    fn gather(&mut self, verdicts: &[Verdict]) {
        let hit = |(place, it): (usize, &Verdict)| Some(((it.shooter, it.shot, Harm::of(it)?.victim), place));
        self.hits.clear();
        self.hits.extend(verdicts.iter().enumerate().filter_map(hit));
        self.hits.sort_unstable();
        self.volleys.clear();
        self.volley_of.resize(verdicts.len(), 0);
        for hits in self.hits.chunk_by(|a, b| a.0 == b.0) {
            let harms = hits.iter().filter_map(|&(_, place)| Harm::of(&verdicts[place]));
            let amount = harms.clone().map(|harm| harm.amount).fold(0, u32::saturating_add);
            let whole = harms.max_by_key(|harm| harm.amount).map(|worst| Harm { amount, ..worst });
            hits.iter().for_each(|&(_, place)| self.volley_of[place] = self.volleys.len());
            self.volleys.push(Volley { whole, last: hits[hits.len() - 1].1 });
        }
    }
}

/// Lets the objective change what a verdict does.
fn amend<O: Objective>(verdict: &mut Verdict, hooks: &mut Hooks<O>, world: &mut World, out: &mut Outbox) {
    let Some(mut harm) = Harm::of(verdict) else { return };
    hooks.call(world, out, |objective, world, _| objective.harming(&mut harm, world));
    if (harm.amount, harm.push) != (verdict.damage, verdict.push) {
        (verdict.damage, verdict.push) = (harm.amount, harm.push);
        record_amendment(verdict, out);
    }
}

/// Tells a verdict's shooter, unless it has left, and the shot log.
pub(crate) fn announce(verdict: &Verdict, later: &[Verdict], departed: &[PlayerId], world: &World, out: &mut Outbox) {
    let is_of_its_shot = |other: &Verdict| (other.shooter, other.shot) == (verdict.shooter, verdict.shot);
    let has_more = verdict.cause == Cause::Swing && later.iter().any(is_of_its_shot);
    // A projectile's later steps are cast among hidden players too, and that would tell of one behind a wall.
    let is_telling = verdict.outcome == Outcome::Blocked && verdict.flight.is_some() && verdict.impact().is_none();
    let outcome = if is_telling && world.rules.settings().visibility.enabled { Outcome::Miss } else { verdict.outcome };
    // The id of a shooter who has left may already belong to another client.
    if !departed.contains(&verdict.shooter) {
        out.event(verdict.shooter, tag::VERDICT, &VerdictMessage::new(&Verdict { outcome, ..*verdict }, has_more));
    }
    out.verdict(*verdict, &world.rules.hitboxes);
}
