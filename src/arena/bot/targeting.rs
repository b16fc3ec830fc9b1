//! Where a bot aims. It uses only what its client draws.

use glam::{Vec3, Vec3Swizzles};

use crate::Rng;
use crate::arena::{ArenaClient, Scene};
use crate::geometry::Aim;
use crate::protocol::PlayerId;
use crate::rewind::Body;

/// How far inside or outside the target's side an `edge` shot passes.
const EDGE_M: f32 = 0.02;
/// How far outside it a `void` shot passes.
const VOID_M: f32 = 0.5;
/// The most players that one look tests, since each costs a ray.
const GLANCES: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Targeting {
    target: Option<PlayerId>,
}

impl Targeting {
    /// Keeps its target while that is in sight, and otherwise looks for another.
    pub(super) fn look(
        &mut self,
        client: &ArenaClient,
        scene: &Scene,
        eye: [f32; 3],
        rng: &mut Rng,
    ) -> Option<PlayerId> {
        let team = client.player().team;
        let in_sight = |body: &&Body| {
            let (centre, radius) = torso(client, body);
            let apart = centre.xz().distance(Vec3::from(eye).xz()) > 2.0 * radius + VOID_M;
            apart && (team.is_none() || body.team != team) && !client.level().blocks(eye, centre.into())
        };
        let first = rng.below(scene.players.len() as u32) as usize;
        let others = scene.players.iter().cycle().skip(first).take(GLANCES.min(scene.players.len()));
        self.target = self.body(scene).into_iter().chain(others).find(in_sight).map(|body| body.id);
        self.target
    }

    pub(super) fn body<'a>(&self, scene: &'a Scene) -> Option<&'a Body> {
        scene.players.iter().find(|body| Some(body.id) == self.target)
    }
}

/// The aim at the middle of `body`.
pub(super) fn centre(client: &ArenaClient, eye: [f32; 3], body: &Body) -> Aim {
    Aim::towards(eye, torso(client, body).0.into())
}

/// The aim of the script's kind for a bot's shot number `count`, if there is one.
pub(super) fn aim(kind: &str, client: &ArenaClient, eye: [f32; 3], body: &Body, count: u64) -> Option<Aim> {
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

/// The middle and the radius of a body's first part.
fn torso(client: &ArenaClient, body: &Body) -> (Vec3, f32) {
    let first = client.hitboxes().placed(body).next();
    first.map_or((body.position.into(), 0.0), |(_, a, b, radius)| (Vec3::from(a).midpoint(b.into()), radius))
}
