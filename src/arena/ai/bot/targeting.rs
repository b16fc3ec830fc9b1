//! Where a bot aims. It uses only what its client draws.

use std::f32::consts::TAU;
use std::time::Duration;

use glam::{Vec3, Vec3Swizzles};

use crate::Rng;
use crate::arena::{ArenaClient, Ballistics, EntityKind, Scene, Target};
use crate::geometry::Aim;

use crate::rewind::BodyId;
use crate::time::{TICK_RATE, View};

/// A bot shoots at players and at entities alike.
type Body = crate::rewind::Body<BodyId>;

/// How far inside or outside the target's side an `edge` shot passes.
const EDGE_M: f32 = 0.02;
/// How far outside it a `void` shot passes.
const VOID_M: f32 = 0.5;
/// The most targets that one look tests, since each costs a ray.
const GLANCES: usize = 8;
/// A target's velocity is taken over this many ticks.
const PACE_TICKS: f32 = 3.0;

#[derive(Debug, Default)]
pub(crate) struct Targeting {
    pub(crate) ignores_walls: bool,
    target: Option<Target>,
    /// The last that it had in sight, and since when.
    watched: Option<(Target, Duration)>,
}

impl Targeting {
    /// Keeps its target while that is in sight, and otherwise looks for another: a player, or an entity that can be
    /// hit.
    pub(crate) fn look(&mut self, client: &ArenaClient, scene: &Scene, eye: [f32; 3], rng: &mut Rng) -> Option<Target> {
        let is_melee = client.weapon().melee.is_some();
        let in_sight = |&target: &Target| {
            drawn(client, scene, target).is_some_and(|body| {
                let (centre, radius) = torso(client, &body);
                let apart = is_melee || centre.xz().distance(Vec3::from(eye).xz()) > 2.0 * radius + VOID_M;
                apart && is_enemy(client, &body) && (self.ignores_walls || !client.level().blocks(eye, centre.into()))
            })
        };
        let count = candidates(client, scene).count();
        let others = candidates(client, scene).cycle().skip(rng.below(count as u32) as usize).take(GLANCES.min(count));
        self.target = self.target.into_iter().chain(others).find(in_sight);
        self.target
    }

    /// Makes the nearest enemy in sight its target, unless the one that it has is still in sight and not twice as far.
    /// Returns where that is.
    pub(crate) fn scan(&mut self, client: &ArenaClient, scene: &Scene, eye: [f32; 3], now: Duration) -> Option<Body> {
        let rated = |target| {
            let body = drawn(client, scene, target).filter(|body| is_enemy(client, body))?;
            let metres =
                torso(client, &body).0.distance(eye.into()) / if Some(target) == self.target { 2.0 } else { 1.0 };
            Some((metres, target, body))
        };
        let mut enemies: Vec<_> = candidates(client, scene).filter_map(rated).collect();
        enemies.sort_by(|a, b| a.0.total_cmp(&b.0));
        let sight = client.sight(scene.view)?;
        let seen = enemies
            .into_iter()
            .take(GLANCES)
            .find(|(.., body)| self.ignores_walls || !sight.solids.blocks(eye, torso(client, body).0.into()));
        self.target = seen.map(|(_, target, _)| target);
        self.has_reacted(Duration::ZERO, now);
        seen.map(|(.., body)| body)
    }

    /// Whether it has had its target in sight for `reaction`.
    pub(crate) fn has_reacted(&mut self, reaction: Duration, now: Duration) -> bool {
        let kept = self.watched.filter(|&(watched, _)| Some(watched) == self.target);
        self.watched = kept.or(self.target.map(|target| (target, now)));
        self.watched.is_some_and(|(_, since)| now >= since + reaction)
    }

    /// Makes the nearest enemy its target, in sight or not, and returns the way to its middle.
    pub(crate) fn nearest(&mut self, client: &ArenaClient, scene: &Scene, eye: [f32; 3]) -> Option<Vec3> {
        let way = |target| {
            let body = drawn(client, scene, target).filter(|body| is_enemy(client, body))?;
            Some((target, torso(client, &body).0 - Vec3::from(eye)))
        };
        let (target, way) =
            candidates(client, scene).filter_map(way).min_by(|a, b| a.1.length().total_cmp(&b.1.length()))?;
        self.target = Some(target);
        Some(way)
    }

    /// Whether it has a target only because it ignores walls.
    pub(crate) fn sees_through_a_wall(&self, client: &ArenaClient, eye: [f32; 3]) -> bool {
        let body = client.scene().filter(|_| self.ignores_walls).and_then(|scene| self.body(client, scene));
        body.is_some_and(|body| client.level().blocks(eye, torso(client, &body).0.into()))
    }

    pub(crate) fn body(&self, client: &ArenaClient, scene: &Scene) -> Option<Body> {
        drawn(client, scene, self.target?)
    }
}

/// A target in the picture of `view`.
pub(crate) fn body_in(client: &ArenaClient, view: View, target: Target) -> Option<Body> {
    let id = match target {
        Target::Player(id) => BodyId::Player(id),
        Target::Entity(id) => BodyId::Entity(id),
        _ => return None,
    };
    client.sight(view)?.picture().find(id)
}

/// The aim at the middle of `body`.
pub(crate) fn centre(client: &ArenaClient, eye: [f32; 3], body: &Body) -> Aim {
    Aim::towards(eye, torso(client, body).0.into())
}

/// Where to aim at a target for a projectile to meet it, if it goes on as it is going. A projectile starts in the view,
/// so lag needs no lead.
pub(crate) fn led(client: &ArenaClient, view: View, target: Target, eye: [f32; 3], flight: Ballistics) -> Option<Body> {
    let (body, earlier) = (body_in(client, view, target)?, client.view_at(view.time().shifted(-PACE_TICKS))?);
    let before = body_in(client, earlier, target).filter(|before| before.life == body.life).unwrap_or(body);
    let seconds_between = (view.time().since(earlier.time()) as f32).max(1.0) / TICK_RATE as f32;
    let velocity = (Vec3::from(body.position) - Vec3::from(before.position)).with_y(0.0) / seconds_between;
    let (way, mut lead) = (torso(client, &body).0 - Vec3::from(eye), Vec3::ZERO);
    for _ in 0..8 {
        let seconds = ((way + lead).length() / flight.speed).min(5.0);
        lead = velocity * seconds + Vec3::Y * (flight.gravity * seconds * seconds / 2.0);
    }
    Some(Body { position: (Vec3::from(body.position) + lead).into(), ..body })
}

/// The aim of the script's kind for a bot's shot number `count`, if there is one.
pub(crate) fn aim(kind: &str, client: &ArenaClient, eye: [f32; 3], body: &Body, count: u64) -> Option<Aim> {
    let (middle, radius) = torso(client, body);
    let (straight, distance) = (centre(client, eye, body), middle.xz().distance(Vec3::from(eye).xz()));
    let beside = |metres: f32| {
        let turn = Aim::from_radians(libm::asinf((metres / distance).clamp(-1.0, 1.0)), 0.0);
        Aim { yaw: straight.yaw.wrapping_add(turn.yaw), ..straight }
    };
    let side = if count % 4 < 2 { 1.0 } else { -1.0 };
    match kind {
        "center" => Some(straight),
        "edge" => Some(beside(side * (radius + if count.is_multiple_of(2) { -EDGE_M } else { EDGE_M }))),
        "void" => [side, -side]
            .map(|side| beside(side * (radius + VOID_M)))
            .into_iter()
            .find(|&aim| client.under_crosshair(aim).is_none()),
        _ => None,
    }
}

/// `aim`, off by up to `degrees` in any direction.
pub(crate) fn shaken(aim: Aim, degrees: f32, rng: &mut Rng) -> Aim {
    if degrees == 0.0 {
        return aim;
    }
    let (off, (sin, cos), (yaw, pitch)) =
        (degrees.to_radians() * rng.unit().sqrt(), libm::sincosf(rng.unit() * TAU), aim.radians());
    Aim::from_radians(yaw + off * cos, pitch + off * sin)
}

/// The middle and the radius of a body's first part.
fn torso(client: &ArenaClient, body: &Body) -> (Vec3, f32) {
    let first = client.hitboxes().placed(body).next();
    first.map_or((body.position.into(), 0.0), |(_, a, b, radius)| (Vec3::from(a).midpoint(b.into()), radius))
}

fn candidates<'a>(client: &'a ArenaClient, scene: &'a Scene) -> impl Iterator<Item = Target> + Clone {
    let takes_damage = |kind: &EntityKind| !kind.hitboxes.is_empty() && !kind.is_cover;
    let entities =
        scene.entities.iter().filter(move |(_, entity)| takes_damage(&client.entity_kinds()[usize::from(entity.kind)]));
    scene.players.iter().map(|body| Target::Player(body.id)).chain(entities.map(|&(id, _)| Target::Entity(id)))
}

fn drawn(client: &ArenaClient, scene: &Scene, target: Target) -> Option<Body> {
    match target {
        Target::Player(id) => scene.player(id).map(|&body| body.into()),
        _ => body_in(client, scene.view, target),
    }
}

fn is_enemy(client: &ArenaClient, body: &Body) -> bool {
    client.player().team.is_none() || body.team != client.player().team
}
