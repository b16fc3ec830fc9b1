//! Casts and overlaps for a game's own abilities, through the same code that judges shots.

use super::interest::PlayerSet;
use super::reach::{Obstacles, Reach, Reached};
use super::rewound_world::RewoundWorld;
use super::trace::{Struck, Trace};
use crate::arena::rules::Rules;
use crate::geometry::{Aim, Ray};
use crate::protocol::PlayerId;
use crate::rewind::Clamp;
use crate::time::{View, ViewTime};

/// What a player had on screen when it sent a message with
/// [`ArenaClient::send_aimed`](crate::arena::ArenaClient::send_aimed). Its view is bounded as a shot's is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewpoint {
    /// Who sent it.
    pub player: PlayerId,
    /// Where a shot would have started.
    pub eye: [f32; 3],
    /// Where it was looking.
    pub aim: Aim,
    /// The picture that the room believes it saw.
    pub view: View,
    /// Why that is not the one that it claimed, if it is not.
    pub clamp: Option<Clamp>,
    pub(crate) moment: ViewTime,
    pub(crate) visible: PlayerSet,
}

impl Viewpoint {
    /// The ray through its crosshair.
    pub fn ray(&self) -> Ray {
        Ray { origin: self.eye, direction: self.aim.direction() }
    }
}

/// The level, movers, players and entities of one picture. A client's
/// [`probe`](crate::arena::ArenaClient::probe) and the room's [`seen_from`](crate::arena::World::seen_from) give the same answers.
#[doc(alias("raycast", "scene query"))]
pub struct Probe<'a> {
    pub(crate) rules: &'a Rules,
    /// With none, nothing is met.
    pub(crate) sight: Option<RewoundWorld<'a>>,
    /// The player who looks is not in its own picture.
    pub(crate) viewer: Option<PlayerId>,
    /// The players that can be met: those whose true state the viewer's client has drawn.
    pub(crate) visible: PlayerSet,
}

impl Probe<'_> {
    /// The first thing on `ray` within `range`, as a shot would meet it.
    pub fn cast(&self, ray: &Ray, range: f32) -> Option<Struck> {
        self.trace(ray, range).struck(self.rules, ray)
    }

    /// The players and entities with a hitbox within `radius` of `centre`, walls or no walls, nearest first.
    pub fn overlap(&self, centre: [f32; 3], radius: f32) -> Vec<Struck> {
        let reach = Reach { rules: self.rules, obstacles: Obstacles::None, centre, metres: radius };
        self.struck(self.sight.iter().flat_map(|sight| reach.blast(sight, |id| self.counts(id))))
    }

    /// Those of them that a blast there would reach.
    pub fn blast(&self, centre: [f32; 3], radius: f32) -> Vec<Struck> {
        let reach = |sight| Reach { rules: self.rules, obstacles: Obstacles::All(sight), centre, metres: radius };
        self.struck(self.sight.iter().flat_map(|sight| reach(sight).blast(sight, |id| self.counts(id))))
    }

    /// Those that a melee weapon would hit, if it were swung along `ray`.
    pub fn swing(&self, ray: &Ray, range: f32, arc_degrees: f32) -> Vec<Struck> {
        let Some(sight) = &self.sight else { return Vec::new() };
        let reach = Reach { rules: self.rules, obstacles: Obstacles::All(sight), centre: ray.origin, metres: range };
        self.struck(reach.swing(sight, ray.direction, arc_degrees, |id| self.counts(id)).into_iter())
    }

    pub(crate) fn trace(&self, ray: &Ray, range: f32) -> Trace {
        let trace = |sight| Trace::cast(self.rules, sight, ray, range, |id| self.counts(id));
        self.sight.as_ref().map(trace).unwrap_or_default()
    }

    fn counts(&self, id: PlayerId) -> bool {
        Some(id) != self.viewer && self.visible.contains(id.slot())
    }

    fn struck(&self, all: impl Iterator<Item = Reached>) -> Vec<Struck> {
        all.map(|Reached { victim, ray }| Struck::on_body(self.rules, &ray, victim)).collect()
    }
}
