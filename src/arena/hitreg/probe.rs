//! Offers lag-compensated ray casts and overlap queries to a game's own code, for abilities that are not weapons.
//!
//! A client sends a message together with its aim, and the server gives the game a `Viewpoint` that says what the
//! sender was seeing. A `Probe` then queries that past world through the same code that judges shots.
//!
//! A *view* is the past moment that a client has on screen. A *mover* is a lift or a door, and an *entity* is an object
//! of the game's own. *Cover* is an entity that stops shots as a wall does.

use super::interest::PlayerSet;
use super::reach::{AreaHit, AreaQuery, Obstacles};
use super::rewound_world::RewoundWorld;
use super::trace::{Struck, Trace};
use crate::arena::rules::Rules;
use crate::arena::weapons::FlightSegment;
use crate::geometry::{Aim, Ray};
use crate::protocol::PlayerId;
use crate::rewind::Clamp;
use crate::time::{View, ViewTime};

/// A player's position, aim and view of the world when its client sent a message with
/// [`ArenaClient::send_aimed`](crate::arena::ArenaClient::send_aimed). The server limits how old the view can be, as it
/// does for a shot.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewpoint {
    /// The player who sent the message.
    pub player: PlayerId,
    /// The position of the player's eye, where a shot would have started.
    pub eye: [f32; 3],
    /// The direction in which the player was looking.
    pub aim: Aim,
    /// The past moment at which the server accepts that the client was drawing the other players.
    pub view: View,
    /// The reason why `view` differs from the view that the client claimed, if the two differ.
    pub clamp: Option<Clamp>,
    /// The time at which the client was drawing its own player and the movers. This time is predicted, so it is ahead
    /// of `view`.
    pub(crate) moment: ViewTime,
    /// The players that the client was drawing in `view`.
    pub(crate) visible: PlayerSet,
}

impl Viewpoint {
    /// Returns the ray from the player's eye through the crosshair.
    pub fn ray(&self) -> Ray {
        Ray { origin: self.eye, direction: self.aim.direction() }
    }
}

/// Runs ray casts and overlap queries against the level, the movers, the players and the entities as they are in one
/// view.
///
/// For the same view, a client's [`probe`](crate::arena::ArenaClient::probe) and the server's
/// [`seen_from`](crate::arena::World::seen_from) give the same answers. Distances are in metres.
#[doc(alias("raycast", "scene query"))]
pub struct Probe<'a> {
    pub(crate) rules: &'a Rules,
    /// The world to query. If it is `None`, as when the history lacks the view, every query finds nothing.
    pub(crate) world: Option<RewoundWorld<'a>>,
    /// The player whose view this is. Queries never hit this player.
    pub(crate) viewer: Option<PlayerId>,
    /// The players that queries can hit, which are the players that the viewer's client was sent in `view`, and did not
    /// extrapolate.
    pub(crate) visible: PlayerSet,
}

impl Probe<'_> {
    /// Returns the first thing that a hitscan shot along `ray` would hit within `range`.
    pub fn cast(&self, ray: &Ray, range: f32) -> Option<Struck> {
        self.trace(ray, range).struck(self.rules, ray)
    }

    /// Returns the players and entities that have a hitbox within `radius` of `centre`, nearest first. Walls are
    /// ignored.
    pub fn overlap(&self, centre: [f32; 3], radius: f32) -> Vec<Struck> {
        let Some(rewound_world) = &self.world else { return Vec::new() };
        let area = AreaQuery { rules: self.rules, obstacles: Obstacles::None, centre, radius };
        self.to_struck(area.blast(rewound_world, |id| self.can_hit(id)))
    }

    /// Returns the players and entities that a blast of `radius` at `centre` would reach, nearest first. Unlike in
    /// [`overlap`](Self::overlap), walls, movers and cover shield them.
    pub fn blast(&self, centre: [f32; 3], radius: f32) -> Vec<Struck> {
        let Some(rewound_world) = &self.world else { return Vec::new() };
        let area = AreaQuery { rules: self.rules, obstacles: Obstacles::All(rewound_world), centre, radius };
        self.to_struck(area.blast(rewound_world, |id| self.can_hit(id)))
    }

    /// Returns the players and entities that a melee swing along `ray` would hit within `range`, nearest first.
    /// `arc_degrees` is the full angle of the swing's cone.
    pub fn swing(&self, ray: &Ray, range: f32, arc_degrees: f32) -> Vec<Struck> {
        let Some(rewound_world) = &self.world else { return Vec::new() };
        let area = AreaQuery {
            rules: self.rules,
            obstacles: Obstacles::All(rewound_world),
            centre: ray.origin,
            radius: range,
        };
        self.to_struck(area.swing(rewound_world, ray.direction, arc_degrees, |id| self.can_hit(id)))
    }

    /// Casts `ray` as `cast` does, and returns the full trace, which also says whether an obstacle shielded a player.
    pub(crate) fn trace(&self, ray: &Ray, range: f32) -> Trace {
        let segment = FlightSegment::instant(*ray, range);
        let trace = |rewound_world| Trace::cast(self.rules, rewound_world, &segment, |id| self.can_hit(id));
        self.world.as_ref().map(trace).unwrap_or_default()
    }

    /// Returns whether queries can hit the player `id`.
    fn can_hit(&self, id: PlayerId) -> bool {
        Some(id) != self.viewer && self.visible.contains(id.slot())
    }

    /// Converts the hits of an area query to the public type.
    fn to_struck(&self, hits: Vec<AreaHit>) -> Vec<Struck> {
        hits.iter().map(|&AreaHit { victim, ray }| Struck::on_body(self.rules, &ray, victim)).collect()
    }
}
