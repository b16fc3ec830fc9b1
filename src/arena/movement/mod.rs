//! One tick of a player's movement. The server and the client's prediction both run exactly this.
//!
//! A player is a column of spheres that floats one step above its feet, and stands on whatever a ray finds below. So
//! stairs and slopes need no sweep. A move is made in pieces shorter than the radius, and none may end with a sphere in
//! a triangle, so nothing can tunnel.

#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::settings::Movement;
use crate::geometry::{Level, Ray, Triangle, from_mm, to_mm};
use crate::time::TICK_RATE;

const DT: f32 = 1.0 / TICK_RATE as f32;
/// An overlap this shallow is rounding, and not a contact.
const SKIN: f32 = 0.003;
const TERMINAL_SPEED: f32 = 60.0;
const PUSH_OUTS: usize = 4;
/// A contact whose normal is nearer to upright than this is a floor or a ceiling, which no sideways push can leave.
const MIN_SIDEWAYS: f32 = 0.25;
const WORLD_EDGE: f32 = Level::MAX_EXTENT + 50.0;

thread_local! {
    /// Kept so that a step allocates nothing.
    static NEARBY: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

/// All that one step needs to know of the steps before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Motion {
    pub(super) position_mm: [i32; 3],
    pub(super) rise_mm_per_s: i32,
    pub(super) grounded: bool,
    pub(super) crouched: bool,
}

/// What the player asks of one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Wish {
    /// Along the world's X and Z, in 127ths of full speed.
    pub(super) walk: [i8; 2],
    pub(super) jump: bool,
    pub(super) crouch: bool,
}

/// Movement settings on one level.
#[derive(Debug)]
pub(super) struct Walker {
    settings: Movement,
    level: Arc<Level>,
    /// The least Y of the normal of ground that can be stood on.
    flat_enough: f32,
}

impl Walker {
    pub(super) fn new(settings: Movement, level: Arc<Level>) -> Walker {
        Walker { flat_enough: libm::cosf(settings.max_slope_degrees.to_radians()), settings, level }
    }

    pub(super) fn step(&self, motion: Motion, wish: Wish) -> Motion {
        let resting = motion.grounded || self.settings.gravity == 0.0;
        if resting && wish == (Wish { crouch: motion.crouched, ..Wish::default() }) {
            return motion;
        }
        let s = &self.settings;
        let feet = from_mm(motion.position_mm);
        let rise = (motion.rise_mm_per_s as f32 / 1000.0).clamp(-TERMINAL_SPEED, TERMINAL_SPEED);
        // Twice the walk, for a slide that adds to it.
        let sideways = 1.5 * s.radius + 2.0 * s.speed.max(s.crouch_speed) * DT;
        let upright = s.step_height + (rise.abs().max(s.jump_speed) + s.gravity * DT) * DT + sideways;
        self.among(feet, Vec3::new(sideways, upright, sideways), |mut body| {
            (body.rise, body.grounded, body.crouched) = (rise, motion.grounded, motion.crouched);
            body.take_stance(wish.crouch);
            body.travel(wish);
            Motion {
                position_mm: to_mm(body.feet.clamp(Vec3::splat(-WORLD_EDGE), Vec3::splat(WORLD_EDGE))),
                rise_mm_per_s: libm::roundf(body.rise * 1000.0) as i32,
                grounded: body.grounded,
                crouched: body.crouched,
            }
        })
    }

    /// Whether a standing player with its feet at `position` touches nothing.
    pub(super) fn fits_at(&self, position: [f32; 3]) -> bool {
        self.among(position.into(), Vec3::splat(self.settings.radius), |body| body.contact(body.feet).is_none())
    }

    /// Whether the player is so far under the level that nothing can catch it.
    pub(super) fn has_fallen_out(&self, motion: &Motion) -> bool {
        self.settings.gravity > 0.0 && from_mm(motion.position_mm).y < self.level.bounds()[0][1] - 10.0
    }

    /// Calls `act` with a standing body at `feet` that knows the triangles within `reach` of it.
    fn among<T>(&self, feet: Vec3, reach: Vec3, act: impl FnOnce(MovingBody<'_>) -> T) -> T {
        NEARBY.with_borrow_mut(|nearby| {
            self.level.gather(feet - reach, feet + reach + Vec3::Y * self.settings.height, nearby);
            act(MovingBody { walker: self, nearby, feet, rise: 0.0, grounded: false, crouched: false })
        })
    }
}

/// A player in the middle of a step.
struct MovingBody<'a> {
    walker: &'a Walker,
    nearby: &'a [u32],
    feet: Vec3,
    rise: f32,
    grounded: bool,
    crouched: bool,
}

/// The level under a point.
#[derive(Clone, Copy)]
struct Ground {
    height: f32,
    /// It points upwards.
    normal: Vec3,
}

impl MovingBody<'_> {
    fn take_stance(&mut self, crouch: bool) {
        let standing_up = self.crouched && !crouch;
        self.crouched = crouch;
        if standing_up && self.contact(self.feet).is_some() {
            self.crouched = true;
        }
    }

    fn travel(&mut self, wish: Wish) {
        let s = &self.walker.settings;
        let heading = Vec3::new(wish.walk[0].into(), 0.0, wish.walk[1].into()) / 127.0;
        let walk = heading.clamp_length_max(1.0) * if self.crouched { s.crouch_speed } else { s.speed } * DT;
        if s.gravity > 0.0 && self.grounded && wish.jump {
            (self.rise, self.grounded) = (s.jump_speed, false);
        }
        if !self.grounded {
            self.rise = (self.rise - s.gravity * DT).max(-TERMINAL_SPEED);
        }
        let pieces = libm::ceilf(walk.length().max(self.rise.abs() * DT) / (s.radius / 2.0)).max(1.0);
        for _ in 0..pieces as u32 {
            if walk != Vec3::ZERO {
                self.walk(walk / pieces);
            }
            if !self.grounded && s.gravity > 0.0 {
                self.fly(self.rise * DT / pieces);
            }
        }
    }

    /// Moves sideways, sliding along walls and following the ground.
    fn walk(&mut self, step: Vec3) {
        let Some(mut feet) = self.push_out(self.feet + step) else { return };
        if self.walker.settings.gravity == 0.0 {
            self.feet = feet;
            return;
        }
        let mut ground = self.ground(feet);
        if let Some(steep) = ground.filter(|ground| ground.height > feet.y + SKIN && !self.can_stand(ground)) {
            // A slope too steep to climb turns the player aside as a wall does.
            let downhill = steep.normal.with_y(0.0).normalize_or_zero();
            let Some(aside) = self.push_out(self.feet + step - downhill * step.dot(downhill)) else { return };
            (feet, ground) = (aside, self.ground(aside));
        }
        match ground.filter(|ground| ground.height > feet.y || (self.grounded && self.can_stand(ground))) {
            Some(ground) if ground.height == feet.y || self.contact(feet.with_y(ground.height)).is_none() => {
                self.feet = feet.with_y(ground.height);
                self.grounded = self.can_stand(&ground) && self.rise <= 0.0;
                self.rise = if self.grounded { 0.0 } else { self.rise };
            }
            // A step up with no headroom.
            Some(ground) if ground.height > feet.y => {}
            _ => (self.feet, self.grounded) = (feet, false),
        }
    }

    /// Moves up or down until a ceiling or the ground stops it.
    fn fly(&mut self, climb: f32) {
        let Some(feet) = self.push_out(self.feet + Vec3::Y * climb) else {
            // Perched on an edge or wedged in a gap, a player must still be able to jump.
            (self.grounded, self.rise) = (climb <= 0.0, 0.0);
            return;
        };
        let Some(ground) = self.ground(feet).filter(|ground| climb <= 0.0 && ground.height >= feet.y) else {
            self.feet = feet;
            return;
        };
        let slide = if self.can_stand(&ground) { Vec3::ZERO } else { ground.normal.with_y(0.0) * -climb };
        let landed = self.push_out(feet.with_y(ground.height) + slide).unwrap_or(self.feet);
        if self.can_stand(&ground) || landed.distance_squared(self.feet) < 1e-8 {
            (self.grounded, self.rise) = (true, 0.0);
        } else {
            self.rise = self.rise.max(-self.walker.settings.speed.max(1.0));
        }
        self.feet = landed;
    }

    fn can_stand(&self, ground: &Ground) -> bool {
        ground.normal.y >= self.walker.flat_enough
    }

    /// The nearest free place sideways from `wanted`, if there is one close by. A body that is already in a wall, as at
    /// a bad spawn, may go wherever it is less deep.
    fn push_out(&self, wanted: Vec3) -> Option<Vec3> {
        let mut feet = wanted;
        for _ in 0..PUSH_OUTS {
            let Some((normal, depth)) = self.contact(feet) else { return Some(feet) };
            let sideways = normal.with_y(0.0);
            if sideways.length() < MIN_SIDEWAYS {
                break;
            }
            feet += sideways * (depth / sideways.length_squared());
            if feet.distance(wanted) > self.walker.settings.radius / 2.0 + SKIN {
                break;
            }
        }
        let depth_at = |feet| self.contact(feet).map_or(0.0, |(_, depth)| depth);
        (depth_at(wanted) < depth_at(self.feet)).then_some(wanted)
    }

    /// The heights above the feet of the lowest and highest sphere's centres.
    fn column(&self) -> (f32, f32) {
        let s = &self.walker.settings;
        let top = if self.crouched { s.crouch_height } else { s.height } - s.radius;
        ((s.step_height + s.radius).min(top), top)
    }

    /// The direction and depth of the deepest overlap with the level.
    fn contact(&self, feet: Vec3) -> Option<(Vec3, f32)> {
        let (radius, (low, top)) = (self.walker.settings.radius, self.column());
        let gaps = libm::ceilf((top - low) / radius);
        let (mut reach, mut deepest) = (radius - SKIN, None);
        for triangle in self.triangles_near([feet + Vec3::Y * low, feet + Vec3::Y * top], radius) {
            for sphere in 0..=gaps as u32 {
                let centre = feet + Vec3::Y * (low + (top - low) * sphere as f32 / gaps.max(1.0));
                if let Some(point) = triangle.nearest_within(centre, reach) {
                    reach = centre.distance(point);
                    deepest = Some(((centre - point).normalize_or(triangle.normal), radius - reach));
                }
            }
        }
        deepest
    }

    /// The ground from the lowest sphere down to one step below the feet.
    fn ground(&self, feet: Vec3) -> Option<Ground> {
        let (low, step) = (self.column().0, self.walker.settings.step_height.max(SKIN));
        let down = Ray { origin: (feet + Vec3::Y * low).into(), direction: [0.0, -1.0, 0.0] };
        let below = self.triangles_near([feet - Vec3::Y * step, down.origin.into()], 0.0);
        let below = below.filter(|triangle| triangle.normal.y.abs() > 0.01);
        let (drop, triangle) = below.filter_map(|t| Some((t.cast(&down)?, t))).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let height = from_mm(to_mm(Vec3::Y * (feet.y + low - drop))).y;
        let normal = triangle.normal * triangle.normal.y.signum();
        (drop <= low + step).then_some(Ground { height, normal })
    }

    fn triangles_near(&self, bounds: [Vec3; 2], reach: f32) -> impl Iterator<Item = &Triangle> {
        let gathered = self.nearby.iter().map(|&index| self.walker.level.triangle(index));
        gathered.filter(move |triangle| triangle.may_be_near(bounds, reach))
    }
}
