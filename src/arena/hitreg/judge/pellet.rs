//! One pellet's way from the muzzle to its verdicts: as a ray, a swing or a projectile, and then as a blast.

use super::misses::Closest;
use super::order::{Judged, ShotOrder};
use super::strike::JudgedTick;
use super::trail::{Blast, Stride};
use crate::arena::config::{Splash, Weapon};
use crate::arena::hitreg::cues::{Cue, ProjectileId, ShotEnd};
use crate::arena::hitreg::own_blast::OwnBlast;
use crate::arena::hitreg::reach::{Obstacles, Reach, Reached, knockback};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::hitreg::trace::Struck;
use crate::arena::rules::Rules;
use crate::arena::weapons::{Course, Leg, Progress};
use crate::geometry::Ray;
use crate::protocol::PlayerId;
use crate::rewind::Target;
use crate::rewind::{BodyId, Cause, Flight, Outcome, Verdict, VoidReason};
use crate::time::{Tick, View, ViewTime};

/// Others are shown where this many of a shot's rays end.
const SHOWN_PELLETS: u8 = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pellet {
    pub(crate) order: ShotOrder,
    /// With nothing met. A projectile's ray is its last step, and its view the picture for its next.
    pub(crate) verdict: Verdict,
    launched: Tick,
    /// Whether its shooter's step still rightly expects its blast.
    is_foreseen: bool,
}

/// A pellet in the air.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Projectile {
    pub(crate) pellet: Pellet,
    course: Course,
    closest: Option<Closest>,
}

/// A blast that has yet to reach its own shooter. On the shooter's screen it is in the present, and the projectile
/// in the past, so that comes as many ticks after the launch as the projectile flew.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OwnSplash {
    pub(crate) pellet: Pellet,
    centre: [f32; 3],
    due: Tick,
}

impl Pellet {
    pub(crate) fn all(rules: &Rules, order: &ShotOrder, now: Tick) -> impl Iterator<Item = Pellet> {
        let (order, weapon) = (*order, rules.weapon(order.weapon));
        // One that is never launched is no projectile.
        let cause = if weapon.melee.is_some() { Cause::Swing } else { Cause::Ray };
        let directions = order.launch.scatter.pellets(weapon, order.aim, order.shooter, order.shot);
        (0..).zip(directions).map(move |(pellet, direction)| {
            let verdict =
                Verdict::new(now, order.shooter, order.shot, order.ruling, Ray { origin: order.origin, direction });
            let verdict = Verdict { pellet, cause, weapon: order.weapon, rtt: order.rtt, ..verdict };
            Pellet { order, verdict, launched: now, is_foreseen: order.launch.is_foreseen }
        })
    }

    pub(crate) fn refuse(mut self, reason: VoidReason, judged: &mut Judged) {
        self.divert(judged);
        judged.verdicts.push(Verdict { outcome: Outcome::Void(reason), ..self.verdict });
    }

    pub(crate) fn shoot(mut self, present: &JudgedTick<'_>, judged: &mut Judged) -> Option<OwnSplash> {
        let leg = Leg { ray: self.verdict.ray, reach: self.weapon(present).range };
        let (mut verdict, sight) = (self.verdict, self.sight(present, 0));
        let struck = sight.as_ref().and_then(|sight| present.cast(&self.order, sight, &mut verdict, leg.reach));
        let end = leg.ray.at(leg.clear_length(struck.map(|it| it.contact())));
        if let Some(sight) = &sight {
            self.leave_stride(sight, end, judged);
            if struck.is_none() && verdict.outcome == Outcome::Miss {
                verdict.ran_out = Some(leg.reach);
                present.look_beyond(&self.order, sight, &mut verdict, leg.reach);
            }
        }
        if verdict.pellet < SHOWN_PELLETS {
            let has_blast = self.weapon(present).splash.is_some();
            judged
                .cues
                .push(self.ray_cue(ShotEnd::new(struck.filter(|_| !has_blast).map_or(end, |it| it.point), struck)));
        }
        self.note(struck, judged);
        self.end(present, verdict, (end, 0), judged)
    }

    pub(crate) fn swing(mut self, present: &JudgedTick<'_>, arc_degrees: f32, judged: &mut Judged) {
        let (rules, order, ray, weapon) = (present.rules, self.order, self.verdict.ray, self.weapon(present));
        let Some(sight) = self.sight(present, 0) else { return judged.verdicts.push(self.verdict) };
        let reach = Reach { rules, obstacles: Obstacles::All(&sight), centre: ray.origin, metres: weapon.range };
        let victims =
            reach.swing(&sight, ray.direction, arc_degrees, |id| present.counts(&order, order.ruling.used, id));
        if victims.is_empty() {
            let own = judged.verdicts.len();
            self.shoot(present, judged);
            let missed = judged.verdicts.get_mut(own).filter(|it| it.outcome == Outcome::Miss);
            if let Some(verdict) = missed {
                present.look_beyond_swing(&order, &sight, verdict, arc_degrees);
            }
            return;
        }
        self.leave_stride(&sight, ray.at(weapon.range), judged);
        for Reached { victim, ray } in victims {
            let (mut verdict, struck) = (Verdict { ray, ..self.verdict }, Struck::on_body(rules, &ray, victim));
            present.strike(&order, &mut verdict, victim);
            judged.verdicts.push(verdict);
            judged.cues.push(self.ray_cue(ShotEnd::new(struck.point, Some(struck))));
            self.verdict.further += 1;
        }
    }

    /// Gives the pellet's own `verdict`, and those of any blast at the point where it ends after that many steps.
    fn end(
        mut self,
        present: &JudgedTick<'_>,
        mut verdict: Verdict,
        (centre, steps): ([f32; 3], u16),
        judged: &mut Judged,
    ) -> Option<OwnSplash> {
        let (rules, order) = (present.rules, self.order);
        let Some((splash, sight)) = self.weapon(present).splash.and_then(|it| Some((it, self.sight(present, steps)?)))
        else {
            judged.verdicts.push(verdict);
            return None;
        };
        let direct = verdict.impact();
        if let Some(victim) = direct.filter(|_| verdict.outcome == Outcome::Hit) {
            verdict.push = knockback(rules, &splash, centre, &victim.body, 0.0);
        }
        judged.verdicts.push(verdict);
        let flown = Ray::between(verdict.ray.origin, centre).1;
        let flight = verdict.flight.map(|flight| Flight { metres: flight.metres + flown, ..flight });
        self.verdict = Verdict { tick: present.now, cause: Cause::Blast, flight, further: 1, ..self.verdict };
        let reach = Reach { rules, obstacles: Obstacles::All(&sight), centre, metres: splash.radius };
        // A blast goes round corners, to players whom its shooter is not sent.
        let is_masked = !rules.settings().visibility.enabled;
        let counts = |id| if is_masked { present.counts(&order, verdict.view, id) } else { id != order.shooter };
        if let Some(trail) = judged.trail.as_mut().filter(|trail| trail.has_room()) {
            trail.blasts.push(self.blast(present, &sight, reach, counts));
        }
        for reached in reach.blast(&sight, counts) {
            let is_direct = direct.is_some_and(|it| it.body.id == reached.victim.body.id);
            if !is_direct && !present.spares(&order, &reached.victim) {
                judged.verdicts.push(self.splashed(present, &splash, reached));
                self.verdict.further += 1;
            }
        }
        Some(OwnSplash { pellet: self, centre, due: self.launched + u64::from(OwnBlast::wait_after(steps) - 1) })
    }

    fn blast(
        &self,
        present: &JudgedTick<'_>,
        sight: &RewoundWorld<'_>,
        reach: Reach<'_>,
        counts: impl Fn(PlayerId) -> bool,
    ) -> Blast {
        let (pellet, view, centre) = (self.id(), self.verdict.view, reach.centre);
        let mut blast = Blast { pellet, view, centre, behind_cover: Vec::new(), allies: Vec::new() };
        for Reached { victim, .. } in (Reach { obstacles: Obstacles::None, ..reach }).blast(sight, counts) {
            match victim.on_player() {
                Some(it) if present.spares(&self.order, &victim) => blast.allies.push(it.body.id),
                Some(it) if reach.nearest_point(victim.body).is_none() => blast.behind_cover.push(it.body.id),
                _ => {}
            }
        }
        blast
    }

    fn leave_stride(&self, sight: &RewoundWorld<'_>, end: [f32; 3], judged: &mut Judged) {
        if let Some(trail) = judged.trail.as_mut().filter(|trail| trail.has_room()) {
            let movers = sight.solids.offsets().collect();
            trail.strides.push(Stride { pellet: self.id(), view: self.verdict.view, end, movers });
        }
    }

    fn splashed(&self, present: &JudgedTick<'_>, splash: &Splash, Reached { victim, ray }: Reached) -> Verdict {
        let mut verdict = Verdict { tick: present.now, ray, ..self.verdict };
        present.strike(&self.order, &mut verdict, victim);
        if verdict.outcome == Outcome::Hit {
            verdict.push = knockback(present.rules, splash, ray.origin, &victim.body, victim.distance);
        }
        verdict
    }

    /// Its picture after this many steps. The movers go on from the shooter's own moment, as on its screen.
    fn sight<'a>(&self, present: &JudgedTick<'a>, steps: u16) -> Option<RewoundWorld<'a>> {
        let moment = self.order.moment(self.launched);
        RewoundWorld::new(present.rules, present.history, self.verdict.view, moment.shifted(steps.into()))
    }

    /// A step foresees only the level and the movers.
    fn note(&mut self, struck: Option<Struck>, judged: &mut Judged) {
        if struck.is_some_and(|it| !matches!(it.target, Target::Level | Target::Mover(_))) {
            self.divert(judged);
        }
    }

    fn divert(&mut self, judged: &mut Judged) {
        judged.diverted.extend(std::mem::take(&mut self.is_foreseen).then_some((self.order.shooter, self.order.shot)));
    }

    fn ray_cue(&self, end: ShotEnd) -> Cue {
        let is_first = (self.verdict.pellet, self.verdict.further) == (0, 0);
        Cue::Ray { shooter: self.order.shooter, weapon: self.order.weapon, is_first, end }
    }

    fn weapon<'a>(&self, present: &JudgedTick<'a>) -> &'a Weapon {
        present.rules.weapon(self.order.weapon)
    }

    fn id(&self) -> ProjectileId {
        ProjectileId { shooter: self.order.shooter, shot: self.order.shot, pellet: self.verdict.pellet }
    }
}

impl Projectile {
    pub(crate) fn launch(mut pellet: Pellet, course: Course, judged: &mut Judged) -> Projectile {
        pellet.verdict.cause = Cause::Projectile;
        let projectile = Projectile { pellet, course, closest: None };
        judged.cues.push(projectile.cue());
        projectile
    }

    pub(crate) fn cue(&self) -> Cue {
        let Pellet { order, .. } = &self.pellet;
        Cue::Course {
            id: self.pellet.id(),
            weapon: order.weapon,
            start: order.ruling.used.time().0,
            course: self.course,
        }
    }

    pub(crate) fn void(&self, reason: VoidReason, now: Tick, judged: &mut Judged) {
        let ray = Ray { origin: self.course.position, ..self.pellet.verdict.ray };
        judged.verdicts.push(Verdict { outcome: Outcome::Void(reason), ray, ..self.so_far(now) });
        judged.cues.push(Cue::Void { id: self.pellet.id() });
    }

    /// Steps it until it has caught up with the present. Returns whether it is still in the air.
    pub(crate) fn fly(&mut self, present: &JudgedTick<'_>, judged: &mut Judged, splashes: &mut Vec<OwnSplash>) -> bool {
        let weapon = self.pellet.weapon(present);
        while self.pellet.verdict.view.to() <= present.now {
            let (before, time) = (self.course, self.pellet.verdict.view.time());
            let sight = self.pellet.sight(present, before.steps);
            let leg = before.leg(weapon, &sight.as_ref().map_or(present.rules.solids(&[], time), |it| it.solids));
            self.pellet.verdict.ray = leg.ray;
            let mut verdict = self.so_far(present.now);
            let order = self.pellet.order;
            let struck = sight.as_ref().and_then(|sight| present.cast(&order, sight, &mut verdict, leg.reach));
            self.pellet.note(struck, judged);
            if let Some(sight) = &sight {
                let flown = Leg { reach: struck.map_or(leg.reach, |it| it.distance), ..leg };
                self.closest = present.close_in(&order, sight, &verdict, flown, self.closest);
                self.pellet.leave_stride(sight, leg.ray.at(flown.reach), judged);
            }
            if let Progress::Landed(landing) = self.course.advance(weapon, &leg, struck.map(|it| it.contact())) {
                if let Some(sight) = &sight {
                    verdict.ran_out = struck.is_none().then_some(leg.reach);
                    present.sum_up_flight(&order, sight, &mut verdict, self.closest);
                }
                let (id, ViewTime(time)) = (self.pellet.id(), time.shifted(landing.share));
                judged.cues.push(Cue::Landing {
                    id,
                    weapon: verdict.weapon,
                    time,
                    end: ShotEnd::new(landing.point, struck),
                });
                splashes.extend(self.pellet.end(present, verdict, (landing.point, before.steps), judged));
                return false;
            }
            self.pellet.verdict.view = View::at(time.shifted(1.0));
            if leg.ray.origin != before.position || struck.is_some_and(|it| it.target != Target::Level) {
                judged.cues.push(self.cue());
            }
        }
        true
    }

    fn so_far(&self, now: Tick) -> Verdict {
        let Pellet { order, verdict, launched, .. } = self.pellet;
        Verdict {
            tick: now,
            flight: Some(Flight { launched, muzzle: order.origin, metres: self.course.metres }),
            ..verdict
        }
    }
}

impl OwnSplash {
    /// Gives its verdict, if it is due and reaches. Returns whether it must wait longer.
    pub(crate) fn wait(&self, present: &JudgedTick<'_>, judged: &mut Judged) -> bool {
        if self.due <= present.now {
            judged.verdicts.extend(self.verdict(present));
        }
        self.due > present.now
    }

    fn verdict(&self, present: &JudgedTick<'_>) -> Option<Verdict> {
        let (rules, view, splash) = (present.rules, View::at(self.due), self.pellet.weapon(present).splash?);
        let sight = RewoundWorld::new(rules, present.history, view, view.time())?;
        let reach = Reach { rules, obstacles: Obstacles::All(&sight), centre: self.centre, metres: splash.radius };
        let reached = reach.nearest_point(sight.picture().find(BodyId::Player(self.pellet.order.shooter))?)?;
        let pellet = Pellet { verdict: Verdict { view, ..self.pellet.verdict }, ..self.pellet };
        let verdict = pellet.splashed(present, &splash, reached);
        Some(Verdict { push: if pellet.is_foreseen { [0.0; 3] } else { verdict.push }, ..verdict })
    }
}
