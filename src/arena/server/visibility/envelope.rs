//! The space that a player can soon be in, felt out with rays so that it does not reach through walls.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::pace::Travel;
use crate::geometry::{Level, OutOfRays, Ray, Shadows, Wheel};

/// How far short of a surface a ray ends.
const CLEARANCE_M: f32 = 0.05;
/// The lowest wheel clears the ground by this much.
pub(crate) const ANKLE_M: f32 = 0.1;
/// The eye's wheel counts only where it reaches this much further than another, as it does through a doorway.
const BULGE_M: f32 = 0.4;
/// What an envelope costs. A wheel is as much work as two rays.
const RAYS: u32 = 9;

/// What an envelope is made for. It is in metres.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Figure {
    pub(crate) feet: Vec3,
    /// Above the feet, its eye as it is, and when it crouches.
    pub(crate) eye: [f32; 2],
    /// Above the feet, the top of its hitboxes when it stands.
    pub(crate) height: f32,
    /// How far they reach from its axis.
    pub(crate) width: f32,
    /// How far it will have moved if it goes on as it is going.
    pub(crate) way: Vec3,
}

/// Three wheels of spokes on an upright axis: as low as a player can get, at its eye, and as high as it can get.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Envelope {
    wheels: [Wheel; 3],
    /// Where its eye is heading for, short of any wall.
    ahead: Vec3,
}

/// An envelope as it is seen from one side.
#[derive(Clone, Copy, Debug)]
struct Outline {
    /// For each side, the ends of the wheels, from low to high.
    sides: [[Vec3; 3]; 2],
    /// For each side, whether the eye's wheel counts.
    bulges: [bool; 2],
}

impl Envelope {
    /// That of a figure's eye after one travel, and that of its body after another.
    pub(crate) fn feel(
        level: &Level,
        figure: &Figure,
        [look, body]: [Travel; 2],
        rays: &mut u32,
    ) -> Result<[Envelope; 2], OutOfRays> {
        *rays = rays.checked_sub(RAYS).ok_or(OutOfRays)?;
        let Figure { feet, eye: [below, crouched], height, width, way } = *figure;
        let (eye, above) = (feet + Vec3::Y * below, (height - below).max(0.0));
        let free = |direction: Vec3, metres: f32| {
            let ray = Ray { origin: eye.into(), direction: direction.into() };
            level.cast(&ray, metres + CLEARANCE_M).map_or(metres, |wall| (wall - CLEARANCE_M).max(0.0))
        };
        let drop = (free(Vec3::NEG_Y, below + look.down.max(body.down)) + CLEARANCE_M - ANKLE_M).max(0.0);
        let rise = free(Vec3::Y, above + look.up.max(body.up));
        let longest = look.level.max(body.level + width);
        let wheels = [-drop, 0.0, rise].map(|up| level.clip(Wheel::new(eye + Vec3::Y * up, longest + CLEARANCE_M)));
        let (heading, metres) = way.normalize_and_length();
        let ahead = if metres > 0.0 { eye + heading * free(heading, metres) } else { eye };
        let within = |reach: f32, down: f32, up: f32| {
            let mut wheels = wheels.map(|wheel| wheel.shortened(CLEARANCE_M, reach));
            (wheels[0].hub.y, wheels[2].hub.y) = (eye.y - drop.min(down), eye.y + rise.min(up));
            Envelope { wheels, ahead }
        };
        Ok([
            within(look.level, (below - crouched).max(look.down), look.up),
            within(longest, below + body.down, above + body.up),
        ])
    }

    /// The points to look at `target` from, the likeliest first.
    pub(crate) fn points(&self, target: Vec3) -> impl Iterator<Item = Vec3> {
        let Outline { sides: [left, right], bulges: [is_left, is_right] } = self.outline(target);
        let corners = [self.eye(), self.ahead, left[2], right[2], left[0], right[0]];
        corners.into_iter().chain(is_left.then_some(left[1])).chain(is_right.then_some(right[1]))
    }

    /// Whether any of its points can see any of `body` that is within `metres` of an upright `axis`.
    pub(crate) fn sees(
        &self,
        shadows: &mut Shadows<'_>,
        body: &Envelope,
        (axis, metres): ([Vec3; 2], f32),
    ) -> Result<bool, OutOfRays> {
        let near = Envelope { wheels: body.wheels.map(|wheel| wheel.within(axis[0], metres)), ..*body };
        let Outline { sides: [left, right], bulges } = near.outline(self.eye());
        let lines = [axis, [left[2], right[0]], [right[2], left[0]], [left[1], right[1]]];
        let lines = &lines[..3 + usize::from(bulges.contains(&true))];
        for (number, eye) in self.points(axis[0]).enumerate() {
            // Through a slit, only the likeliest points have much chance of the axis.
            if shadows.shows(eye, &lines[usize::from(number > 1)..])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn eye(&self) -> Vec3 {
        self.wheels[1].hub
    }

    /// As seen along the line to `other`, or from there.
    fn outline(&self, other: Vec3) -> Outline {
        let across = (other - self.eye()).xz().perp().normalize_or(Vec2::X);
        let sides = [-across, across].map(|side| self.wheels.map(|wheel| wheel.furthest(side)));
        let bulges = sides.map(|ends| {
            let [low, middle, high] = ends.map(|end| (end - self.eye()).xz().dot(across).abs());
            middle > low.min(high) + BULGE_M
        });
        Outline { sides, bulges }
    }
}
