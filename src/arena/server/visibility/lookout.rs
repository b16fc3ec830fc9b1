//! All the places that one player may be looking from, and what can be seen from there.

use glam::Vec3;

use super::envelope::{ANKLE_M, Envelope, Figure};
use super::pace::{Pace, Travel, overlap};
use crate::arena::level::VolumeKind;
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::geometry::{Blockers, Level, OutOfRays, Ray, Shadows};
use crate::time::TICK_RATE;

/// A player who can reach more teleporters than this is shown everything.
const MAX_EXITS: usize = 4;

#[derive(Clone, Debug, Default)]
pub(crate) struct Lookout {
    /// Where it is, and then where any teleporter within its reach leads. With none, it is not known where it can be.
    eyes: Vec<Envelope>,
    /// Where others may have to draw it.
    body: Option<Envelope>,
    /// The height of its hitboxes.
    height: f32,
    /// How far from where it is they can get before another's next turn.
    spread: f32,
    /// The box that it can touch.
    pub(crate) reach: [Vec3; 2],
}

/// How many ticks ahead a lookout is felt out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Horizons {
    pub(crate) eye: u64,
    /// The most for which a decision about its body stands.
    pub(crate) body: u64,
    /// The most by which it is out of date when one is made.
    pub(crate) age: u64,
}

impl Lookout {
    /// Feels out where `avatar` can get to from `feet`.
    pub(crate) fn feel(&mut self, rules: &Rules, avatar: &Avatar, feet: Vec3, ticks: Horizons, rays: &mut u32) {
        let seconds = [ticks.eye, ticks.body + ticks.age, ticks.body].map(|it| it as f32 / TICK_RATE as f32);
        let (state, pace) = (&avatar.state, Pace::of(rules, avatar, seconds[0].max(seconds[1])));
        let (own, movement) = (pace.with_a_rocket_jump(rules, avatar, seconds[0]), &rules.class(state.class).movement);
        let [look, body, spread] = [own.travel(seconds[0]), pace.travel(seconds[1]), pace.travel(seconds[2])];
        let (height, width) = rules.hitboxes.extent(rules.stance(state.class, false));
        let eye = [state.crouched, true].map(|it| movement.eye_height_in(it));
        let fall = if state.grounded { 0.0 } else { movement.gravity * seconds[0] / 2.0 };
        let way = (Vec3::from(state.velocity()) - Vec3::Y * fall) * seconds[0];
        // It may stand up.
        let look = Travel { up: look.up + movement.eye_height - eye[0], ..look };
        let mut feel =
            |feet| Envelope::feel(&rules.level, &Figure { feet, eye, height, width, way }, [look, body], rays).ok();
        let reach = own.bounds(feet, seconds[0]);
        let exits = rules.data.devices.volumes.iter().filter_map(|volume| match volume.kind {
            VolumeKind::Teleporter { to } if overlap(reach, volume.bounds().map(Vec3::from)) => Some(Vec3::from(to)),
            _ => None,
        });
        self.eyes.clear();
        (self.body, self.reach, self.height, self.spread) = (None, reach, height, spread.level + width);
        for (number, place) in [feet].into_iter().chain(exits).enumerate() {
            let Some([eyes, body]) = (number <= MAX_EXITS).then(|| feel(place)).flatten() else {
                return self.eyes.clear();
            };
            self.eyes.push(eyes);
            self.body = self.body.or(Some(body));
        }
    }

    pub(crate) fn is_known(&self) -> bool {
        !self.eyes.is_empty()
    }

    /// Whether it may come to see any of `other`, which now stands at `feet`.
    pub(crate) fn sees(
        &self,
        level: &Level,
        (other, feet): (&Lookout, Vec3),
        blockers: &mut Blockers,
        rays: &mut u32,
    ) -> Result<bool, OutOfRays> {
        let (body, mut shadows) = (other.body.as_ref().ok_or(OutOfRays)?, Shadows::new(level, blockers, rays));
        let axis = [other.height, ANKLE_M].map(|up| feet + Vec3::Y * up);
        self.any(|eyes| eyes.sees(&mut shadows, body, (axis, other.spread)))
    }

    /// Whether it may come to see any of the box between two corners.
    pub(crate) fn sees_box(
        &self,
        level: &Level,
        [min, max]: [Vec3; 2],
        blockers: &mut Blockers,
        rays: &mut u32,
    ) -> Result<bool, OutOfRays> {
        let corner = |bits: u8| Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), max, min);
        // Its diagonals, those of its top, and its upright edges.
        let lines = [[0, 7], [1, 6], [2, 5], [3, 4], [2, 7], [3, 6], [0, 2], [1, 3], [4, 6], [5, 7]];
        let (lines, mut shadows) = (lines.map(|ends| ends.map(corner)), Shadows::new(level, blockers, rays));
        self.any(|eyes| first_answer(eyes.points(min.midpoint(max)).map(|eye| shadows.shows(eye, &lines))))
    }

    /// Whether it may come to see a point.
    pub(crate) fn sees_point(&self, level: &Level, point: Vec3, rays: &mut u32) -> Result<bool, OutOfRays> {
        self.any(|eyes| {
            let mut last = None;
            for eye in eyes.points(point) {
                let (ray, metres) = Ray::between(eye.into(), point.into());
                if last.is_none_or(|it| level.triangle(it).cast(&ray).is_none_or(|wall| wall >= metres)) {
                    *rays = rays.checked_sub(1).ok_or(OutOfRays)?;
                    last = level.blocker(eye, point);
                }
                if last.is_none() {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    fn any(&self, sees: impl FnMut(&Envelope) -> Result<bool, OutOfRays>) -> Result<bool, OutOfRays> {
        if self.is_known() { first_answer(self.eyes.iter().map(sees)) } else { Err(OutOfRays) }
    }
}

/// The first that is not a no.
fn first_answer(mut answers: impl Iterator<Item = Result<bool, OutOfRays>>) -> Result<bool, OutOfRays> {
    answers.find(|&answer| answer != Ok(false)).unwrap_or(Ok(false))
}
