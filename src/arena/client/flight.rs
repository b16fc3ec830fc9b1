//! One projectile, as a client draws it. It flies in the view's time, with the judge's own steps.

use glam::Vec3;

use super::api::Projectile;
use super::interpolation::Interpolation;
use crate::arena::hitreg::cues::{ProjectileId, ShotEnd};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::hitreg::trace::Trace;
use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::arena::weapons::{Course, Progress};
use crate::time::{TICK_RATE, ViewTime};

/// An offset falls to a third in this many ticks.
const FADE_TICKS: f32 = 6.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Flight {
    pub(crate) id: ProjectileId,
    pub(crate) weapon: u8,
    /// The time of step 0.
    start: ViewTime,
    course: Course,
    /// What comes of the step that it is in.
    step: Option<Step>,
    /// The local player's own, which is flown against all that is drawn, and not only the level.
    own: Option<OwnLaunch>,
    /// Where and when its own flight ended, if the room has yet to say.
    pub(crate) landed: Option<(Vec3, ViewTime)>,
    /// Where it was last drawn, and when.
    drawn: Option<(Vec3, ViewTime)>,
    /// What a correction has moved it by, the other way round, less what has faded.
    offset: Vec3,
    is_corrected: bool,
}

#[derive(Clone, Copy, Debug)]
struct OwnLaunch {
    course: Course,
    moment: ViewTime,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    To { course: Course, has_bounced: bool },
    Landing { end: ShotEnd, share: f32 },
}

/// What a flight has come to, on its way to a frame.
pub(crate) enum Passed {
    Bounce([f32; 3]),
    /// That of the local player's own, as predicted.
    Landing(ShotEnd),
}

impl Flight {
    pub(crate) fn new(id: ProjectileId, weapon: u8, start: ViewTime, course: Course) -> Flight {
        let offset = Vec3::ZERO;
        Flight {
            id,
            weapon,
            start,
            course,
            step: None,
            own: None,
            landed: None,
            drawn: None,
            offset,
            is_corrected: false,
        }
    }

    /// The same for the local player, who has fired it at its own `moment`.
    pub(crate) fn own(self, moment: ViewTime) -> Flight {
        Flight { own: Some(OwnLaunch { course: self.course, moment }), ..self }
    }

    pub(crate) fn is_own(&self) -> bool {
        self.own.is_some()
    }

    pub(crate) fn age(&self, time: ViewTime) -> f64 {
        time.since(self.start)
    }

    /// Takes the room's word on its course, once it has been flown to the step before that.
    pub(crate) fn steer(&mut self, start: ViewTime, course: Course) {
        if start == self.start && self.own.is_some_and(|own| own.course == course) {
            return;
        }
        if start == self.start && course.steps == self.course.steps.wrapping_add(1) {
            let has_bounced = Vec3::from(course.velocity).distance(self.course.velocity.into()) > 2.0;
            self.step = Some(Step::To { course, has_bounced });
        } else {
            (self.start, self.course, self.step, self.is_corrected) = (start, course, None, self.own.is_some());
        }
        self.landed = None;
    }

    /// Flies it up to `time`. Returns where its step leads and how far through that it is, if it is in the air then.
    pub(crate) fn fly(
        &mut self,
        rules: &Rules,
        frames: &Interpolation,
        time: ViewTime,
        mut pass: impl FnMut(Passed),
    ) -> Option<(Vec3, f32)> {
        loop {
            let share = (self.age(time) - f64::from(self.course.steps)) as f32;
            if share < 0.0 || self.landed.is_some() {
                return None;
            }
            let step = self.step.unwrap_or_else(|| self.take_step(rules, frames));
            self.step = Some(step);
            match step {
                Step::To { course, has_bounced } if share >= 1.0 => {
                    (self.course, self.step) = (course, None);
                    if has_bounced && self.drawn.is_some() && !self.is_corrected {
                        pass(Passed::Bounce(course.position));
                    }
                }
                Step::Landing { end, share: last } if share >= last => {
                    self.landed = Some((end.point().into(), time));
                    if self.own.is_some() {
                        pass(Passed::Landing(end));
                    }
                }
                Step::To { course, .. } => return Some((course.position.into(), share)),
                Step::Landing { end, .. } => return Some((end.point().into(), share)),
            }
        }
    }

    fn take_step(&self, rules: &Rules, frames: &Interpolation) -> Step {
        let (weapon, steps, mut course) = (rules.weapon(self.weapon), f32::from(self.course.steps), self.course);
        let own_sight = |own: OwnLaunch| {
            RewoundWorld::new(
                rules,
                frames.history(),
                frames.view_at(self.start.shifted(steps))?,
                own.moment.shifted(steps),
            )
        };
        let can_hit = |id| id != self.id.shooter;
        let progress_and_struck = self.own.and_then(own_sight).map(|sight| {
            let leg = course.leg(weapon, &sight.solids);
            let struck = Trace::cast(rules, &sight, &leg.ray, leg.reach, can_hit).struck(rules, &leg.ray);
            (course.advance(weapon, &leg, struck.map(|it| it.contact())), struck)
        });
        let level = Solids { movers: &[], ..rules.solids(&[], self.start) };
        match progress_and_struck.unwrap_or_else(|| (course.step(weapon, &level), None)) {
            (Progress::Landed(landing), struck) => {
                Step::Landing { end: ShotEnd::new(landing.point, struck), share: landing.share }
            }
            (progress, _) => Step::To { course, has_bounced: progress == Progress::Bounced { is_audible: true } },
        }
    }

    /// What to draw of a flight that has been flown to `time`.
    pub(crate) fn draw(&mut self, (towards, share): (Vec3, f32), time: ViewTime) -> Projectile {
        let (from, stride) = (Vec3::from(self.course.position), Vec3::from(self.course.velocity) / TICK_RATE as f32);
        let position = from.move_towards(towards, share * stride.length().max(from.distance(towards)));
        if let Some((before, then)) = self.drawn {
            let ticks = time.since(then) as f32;
            if std::mem::take(&mut self.is_corrected) {
                self.offset = before + stride * ticks - position;
            }
            self.offset *= libm::expf(-ticks / FADE_TICKS);
        }
        (self.drawn, self.is_corrected) = (Some((position + self.offset, time)), false);
        let (position, age) = ((position + self.offset).into(), self.age(time) as f32 / TICK_RATE as f32);
        Projectile { id: self.id, weapon: self.weapon, position, velocity: self.course.velocity, age }
    }
}
