//! Where a bot walks.

use std::f32::consts::TAU;
use std::ops::Range;
use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Rng;
use crate::arena::{Controls, Me};
use crate::time::{TICK_RATE, Tick};

/// How long a wanderer pushes at something before it tries another way.
const PATIENCE: Duration = Duration::from_millis(250);
/// A peek is seven ticks east and seven back, around the 13 of three rifle shots. There is one in every two seconds.
const PEEK_TICKS: u64 = 120;
const PEEK_OUT: Range<u64> = 60..67;
const PEEK_BACK: Range<u64> = 80..87;
/// Frames and ticks do not keep step, so a peek can end a step from where it began. This long after, it goes home.
const PEEK_HOME: Range<u64> = 90..99;

#[derive(Debug, Default)]
pub(crate) struct Steering {
    heading: Vec2,
    turn_at: Duration,
    /// When and where progress was last checked.
    checkpoint: (Duration, Vec3),
    /// When its peeks began, and at which X.
    peeks_from: Option<(Duration, f32)>,
    /// Whether it has been told to pursue since progress was last checked.
    is_pursuing: bool,
    /// The way in which a pursuit goes round whatever has stopped it, and for how many more checks.
    detour: (f32, u8),
}

impl Steering {
    pub(crate) fn steer(&mut self, movement: &str, me: &Me, now: Duration, rng: &mut Rng, controls: &mut Controls) {
        let stuck = self.is_stuck(me, now, rng);
        let (due, reversed) = (now >= self.turn_at, if self.heading.x > 0.0 { Vec2::NEG_X } else { Vec2::X });
        let mut hold = |heading: Vec2, shortest: u32, longest: u32, rng: &mut Rng| {
            let ticks = shortest + rng.below(longest - shortest + 1);
            (self.heading, self.turn_at) = (heading, now + Tick(ticks.into()).elapsed());
        };
        let anywhere = |rng: &mut Rng| Vec2::from(libm::sincosf(rng.unit() * TAU));
        match movement {
            "strafe" if due => hold(reversed, 54, 66, rng),
            "zigzag" if due => hold(anywhere(rng), 3, 12, rng),
            "wander" | "acrobat" if due || stuck => hold(anywhere(rng), 45, 180, rng),
            "strafe" | "zigzag" | "wander" | "acrobat" => {}
            "peek" => self.heading = peek(now, *self.peeks_from.get_or_insert((now, me.position[0])), me),
            _ => hold(Vec2::ZERO, 0, 0, rng),
        }
        controls.walk = self.heading.into();
        controls.jump = movement == "wander" && stuck && rng.below(3) == 0;
    }

    /// The walk that takes it along `way`, or for a while to one side if that has got it nowhere.
    pub(crate) fn pursue(&mut self, way: Vec2) -> Vec2 {
        self.is_pursuing = true;
        let (way, (side, checks)) = (way.normalize_or_zero(), self.detour);
        if checks > 0 { way.perp() * side } else { way }
    }

    fn is_stuck(&mut self, me: &Me, now: Duration, rng: &mut Rng) -> bool {
        let (then, place) = self.checkpoint;
        if now < then + PATIENCE {
            return false;
        }
        self.checkpoint = (now, me.position.into());
        let stuck = place.xz().distance(Vec3::from(me.position).xz()) < 0.5;
        self.detour.1 = self.detour.1.saturating_sub(1);
        if std::mem::take(&mut self.is_pursuing) && stuck {
            self.detour = (if rng.below(2) == 0 { 1.0 } else { -1.0 }, 1 + rng.below(3) as u8);
        }
        stuck
    }
}

fn peek(now: Duration, (began, home): (Duration, f32), me: &Me) -> Vec2 {
    let tick = (now.saturating_sub(began).as_secs_f64() * f64::from(TICK_RATE) + 0.5) as u64 % PEEK_TICKS;
    let is_astray = PEEK_HOME.contains(&tick) && tick.is_multiple_of(3) && (me.position[0] - home).abs() > 0.05;
    match tick {
        _ if PEEK_OUT.contains(&tick) => Vec2::X,
        _ if PEEK_BACK.contains(&tick) => Vec2::NEG_X,
        _ if is_astray => Vec2::X * (home - me.position[0]).signum(),
        _ => Vec2::ZERO,
    }
}
