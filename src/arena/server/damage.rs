//! Lands a tick's verdicts, and tells everyone of them.

use super::hooks::Hooks;
use super::world::World;
use super::world::harm::Harm;
use crate::arena::Objective;
use crate::arena::replay::put_amendment;
use crate::arena::wire::{VerdictMessage, VerdictTail, tag};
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
                let whole = |has_died: bool| volley.whole.take_if(|_| has_died || place == volley.last);
                let has_killed = world.harm_in_volley(&harm, whole, out);
                if let Some((_, cause)) = world.deaths.last_mut().filter(|_| has_killed) {
                    *cause = Some(*verdict);
                }
                if has_killed && harm.victim != verdict.shooter {
                    hooks.call(world, out, |objective, world, out| {
                        objective.killed(verdict.shooter, harm.victim, world, out)
                    });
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
        put_amendment(verdict, out);
    }
}

/// Tells a verdict's shooter, unless it has left, and the shot log.
pub(crate) fn announce(verdict: &Verdict, later: &[Verdict], departed: &[PlayerId], world: &World, out: &mut Outbox) {
    let is_of_its_shot = |other: &Verdict| (other.shooter, other.shot) == (verdict.shooter, verdict.shot);
    let tail = VerdictTail::new(verdict, verdict.cause == Cause::Swing && later.iter().any(is_of_its_shot));
    // A projectile's later steps are cast among hidden players too, and that would tell of one behind a wall.
    let is_telling = verdict.outcome == Outcome::Blocked && verdict.flight.is_some() && verdict.impact().is_none();
    let outcome = if is_telling && world.rules.settings().visibility.enabled { Outcome::Miss } else { verdict.outcome };
    let (message, shooter) = (VerdictMessage::from(&Verdict { outcome, ..*verdict }), verdict.shooter);
    if departed.contains(&shooter) {
        // Its id may already belong to another client.
    } else if verdict.ruling.clamp.is_some() {
        out.event_reserved(shooter, tag::VERDICT, &(message, tail, verdict.ruling.used.time().0 as u64));
    } else if tail == VerdictTail::default() {
        out.event_reserved(shooter, tag::VERDICT, &message);
    } else {
        out.event_reserved(shooter, tag::VERDICT, &(message, tail));
    }
    out.verdict(*verdict, &world.rules.hitboxes);
}
