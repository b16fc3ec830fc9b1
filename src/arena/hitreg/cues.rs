//! What a client is told so that it can draw shots: each cue becomes effects, or steers a projectile.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::trace::Struck;
use crate::arena::weapons::Course;
use crate::geometry::{from_mm, to_mm};
use crate::protocol::PlayerId;
use crate::rewind::Target;

/// One projectile. A [`Fired`](crate::arena::Fired) and a [`Reply`](crate::arena::Reply) have the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProjectileId {
    /// Who fired it.
    pub shooter: PlayerId,
    /// The shot's number.
    pub shot: u64,
    /// Which pellet, from 0.
    pub pellet: u8,
}

/// Where a shot ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShotEnd {
    pub(crate) point_mm: [i32; 3],
    /// What is there, and its normal in 127ths.
    pub(crate) met: Option<(Target, [i8; 3])>,
}

/// Times are in subticks. The order is part of the wire.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Cue {
    /// A pellet that is a ray, or a swing at one victim.
    Ray {
        shooter: PlayerId,
        weapon: u8,
        is_first: bool,
        end: ShotEnd,
    },
    /// A launch, or a turn that the level alone does not explain. `start` is the time of step 0.
    Course {
        id: ProjectileId,
        weapon: u8,
        start: i64,
        course: Course,
    },
    Landing {
        id: ProjectileId,
        weapon: u8,
        time: i64,
        end: ShotEnd,
    },
    /// A projectile is gone, with no landing.
    Void {
        id: ProjectileId,
    },
    /// A ray of the rules' own.
    Tracer {
        weapon: u8,
        from_mm: [i32; 3],
        end: ShotEnd,
    },
    /// A blast of the rules' own.
    Blast {
        weapon: u8,
        centre_mm: [i32; 3],
    },
}

impl ShotEnd {
    pub(crate) fn new(point: [f32; 3], met: Option<Struck>) -> ShotEnd {
        let met = met.map(|it| (it.target, it.normal.map(|part| libm::roundf(part * 127.0) as i8)));
        ShotEnd { point_mm: to_mm(point.into()), met }
    }

    pub(crate) fn point(&self) -> [f32; 3] {
        from_mm(self.point_mm).into()
    }

    pub(crate) fn met(&self) -> Option<(Target, [f32; 3])> {
        self.met.map(|(target, normal)| (target, Vec3::from(normal.map(f32::from)).normalize_or(Vec3::Y).into()))
    }
}

impl Cue {
    /// A client draws its own rays, so it is not sent them.
    pub(crate) fn is_news_to(&self, id: PlayerId) -> bool {
        !matches!(*self, Cue::Ray { shooter, .. } if shooter == id)
    }

    /// The projectile that it is about, if any.
    pub(crate) fn projectile(&self) -> Option<ProjectileId> {
        match *self {
            Cue::Course { id, .. } | Cue::Landing { id, .. } | Cue::Void { id } => Some(id),
            Cue::Ray { .. } | Cue::Tracer { .. } | Cue::Blast { .. } => None,
        }
    }

    /// Whose it is, which is nobody for the rules' own, and then any player that it meets.
    pub(crate) fn players(&self) -> impl Iterator<Item = Option<PlayerId>> {
        let (by, end) = match *self {
            Cue::Ray { shooter, end, .. } => (Some(shooter), Some(end)),
            Cue::Landing { id, end, .. } => (Some(id.shooter), Some(end)),
            Cue::Course { id, .. } | Cue::Void { id } => (Some(id.shooter), None),
            Cue::Tracer { end, .. } => (None, Some(end)),
            Cue::Blast { .. } => (None, None),
        };
        let met = end.and_then(|end| if let (Target::Player(id), _) = end.met? { Some(Some(id)) } else { None });
        [by].into_iter().chain(met)
    }

    /// Where it happens, if anywhere.
    pub(crate) fn place(&self) -> Option<Vec3> {
        match *self {
            Cue::Ray { end, .. } | Cue::Landing { end, .. } | Cue::Tracer { end, .. } => Some(from_mm(end.point_mm)),
            Cue::Course { course, .. } => Some(course.position.into()),
            Cue::Blast { centre_mm, .. } => Some(from_mm(centre_mm)),
            Cue::Void { .. } => None,
        }
    }
}
