//! A bot's choice of target, and its aim.
//!
//! `ArenaBot` calls this module to pick an enemy and to aim each shot. The module uses only the bodies that the bot's
//! client draws, so a bot sees its targets with the same interpolation delay as a person does. A `View` names one
//! moment between two snapshots, and a `Scene` is everything that the client draws in the present frame. A bot script
//! is the TOML file that tells test bots how to behave, and its key `aim` chooses a style of aiming.

use std::f32::consts::TAU;
use std::time::Duration;

use glam::{Vec3, Vec3Swizzles};

use crate::Rng;
use crate::arena::{ArenaClient, Ballistics, EntityKind, Scene, Target};
use crate::geometry::Aim;
use crate::rewind::BodyId;
use crate::time::{TICK_RATE, View};

/// The interpolated pose of a player or an entity. A bot shoots at both alike.
type Body = crate::rewind::Body<BodyId>;

/// How far inside or outside the torso's outline a bot aims with `aim = "edge"`.
const EDGE_OFFSET_M: f32 = 0.02;
/// How far outside the torso's outline a bot aims with `aim = "void"`, which misses on purpose.
const VOID_OFFSET_M: f32 = 0.5;
/// The most candidates that one search tests for a line of sight, since each test casts a ray.
const MAX_SIGHT_TESTS: usize = 8;
/// The number of ticks over which a target's velocity is measured.
const VELOCITY_SAMPLE_TICKS: f32 = 3.0;
/// The number of times that the lead for a projectile is refined.
const LEAD_ITERATIONS: usize = 8;
/// The longest time of flight that the lead allows for.
const MAX_LEAD_SECONDS: f32 = 5.0;

/// One bot's present target.
#[derive(Debug, Default)]
pub(crate) struct Targeting {
    /// Whether the bot picks targets through walls, as the `wallhack` cheat does.
    pub(crate) ignores_walls: bool,
    target: Option<Target>,
    /// The target that the reaction timer is running for, and the time at which the timer started.
    reaction_timer: Option<(Target, Duration)>,
}

impl Targeting {
    /// Keeps the present target while that target is in sight from `eye`. Otherwise looks for an enemy in sight,
    /// starting at a random candidate. Returns the resulting target. The bot calls this method to aim each shot.
    pub(crate) fn keep_or_find_target(
        &mut self,
        client: &ArenaClient,
        scene: &Scene,
        eye: [f32; 3],
        rng: &mut Rng,
    ) -> Option<Target> {
        let is_melee = client.weapon().melee.is_some();
        let is_shootable = |&target: &Target| {
            drawn_body(client, scene, target).is_some_and(|body| {
                let (centre, radius) = torso(client, &body);
                // A deliberate miss is impossible if the target is almost touching the bot.
                let is_far_enough =
                    is_melee || centre.xz().distance(Vec3::from(eye).xz()) > 2.0 * radius + VOID_OFFSET_M;
                is_far_enough
                    && is_enemy(client, &body)
                    && (self.ignores_walls || !client.level().blocks(eye, centre.into()))
            })
        };
        let count = candidates(client, scene).count();
        let first = rng.below(count as u32) as usize;
        let others = candidates(client, scene).cycle().skip(first).take(MAX_SIGHT_TESTS.min(count));
        self.target = self.target.into_iter().chain(others).find(is_shootable);
        self.target
    }

    /// Targets the nearest enemy in sight from `eye`, and returns that enemy's body. The present target counts as half
    /// as far away, so that the bot does not keep switching between enemies. A bot that plays the game with `move =
    /// "play"` calls this method in each frame.
    pub(crate) fn target_nearest_visible(
        &mut self,
        client: &ArenaClient,
        scene: &Scene,
        eye: [f32; 3],
        now: Duration,
    ) -> Option<Body> {
        let mut enemies = Vec::new();
        for target in candidates(client, scene) {
            let Some(body) = drawn_body(client, scene, target).filter(|body| is_enemy(client, body)) else { continue };
            let preference = if Some(target) == self.target { 2.0 } else { 1.0 };
            let weighted_distance = torso_centre(client, &body).distance(eye.into()) / preference;
            enemies.push((weighted_distance, target, body));
        }
        enemies.sort_by(|(a, ..), (b, ..)| a.total_cmp(b));
        let rewound_world = client.rewound_world(scene.view)?;
        let is_visible =
            |body: &Body| self.ignores_walls || !rewound_world.solids.blocks(eye, torso_centre(client, body).into());
        let nearest = enemies.into_iter().take(MAX_SIGHT_TESTS).find(|(.., body)| is_visible(body));
        self.target = nearest.map(|(_, target, _)| target);
        self.update_reaction_timer(now);
        nearest.map(|(.., body)| body)
    }

    /// Targets the nearest enemy, in sight or not, and returns the offset from `eye` to that enemy's centre, in metres.
    /// A bot with a short-range weapon uses the offset to approach the enemy.
    pub(crate) fn target_nearest(&mut self, client: &ArenaClient, scene: &Scene, eye: [f32; 3]) -> Option<Vec3> {
        let enemies = candidates(client, scene).filter_map(|target| {
            let body = drawn_body(client, scene, target).filter(|body| is_enemy(client, body))?;
            Some((target, torso_centre(client, &body) - Vec3::from(eye)))
        });
        let (target, offset) = enemies.min_by(|(_, a), (_, b)| a.length().total_cmp(&b.length()))?;
        self.target = Some(target);
        Some(offset)
    }

    /// Restarts the reaction timer at `now` if the target has changed, and stops the timer if there is no target.
    pub(crate) fn update_reaction_timer(&mut self, now: Duration) {
        if self.reaction_timer.map(|(target, _)| target) != self.target {
            self.reaction_timer = self.target.map(|target| (target, now));
        }
    }

    /// Returns whether the reaction timer has been running for at least `reaction`.
    pub(crate) fn has_reacted(&self, reaction: Duration, now: Duration) -> bool {
        self.reaction_timer.is_some_and(|(_, since)| now >= since + reaction)
    }

    /// Returns whether the bot ignores walls and the level hides the centre of its target from `eye`.
    pub(crate) fn is_target_behind_a_wall(&self, client: &ArenaClient, eye: [f32; 3]) -> bool {
        let body = client.scene().filter(|_| self.ignores_walls).and_then(|scene| self.target_body(client, scene));
        body.is_some_and(|body| client.level().blocks(eye, torso_centre(client, &body).into()))
    }

    /// Returns the body of the present target, as `scene` draws it.
    pub(crate) fn target_body(&self, client: &ArenaClient, scene: &Scene) -> Option<Body> {
        drawn_body(client, scene, self.target?)
    }
}

/// Returns the body of `target` at the moment of `view`, or `None` if the client has no such body at that moment. The
/// level and its movers (lifts and doors) have no body.
pub(crate) fn body_in_view(client: &ArenaClient, view: View, target: Target) -> Option<Body> {
    let id = match target {
        Target::Player(id) => BodyId::Player(id),
        Target::Entity(id) => BodyId::Entity(id),
        _ => return None,
    };
    client.rewound_world(view)?.picture().find(id)
}

/// Returns the aim from `eye` at the centre of the torso of `body`.
pub(crate) fn aim_at_centre(client: &ArenaClient, eye: [f32; 3], body: &Body) -> Aim {
    Aim::towards(eye, torso_centre(client, body).into())
}

/// Returns the body of `target`, moved to where the bot must aim for a projectile from `eye` to hit the target.
///
/// The lead allows for the target's horizontal velocity and for the projectile's drop. Latency needs no lead, because
/// lag compensation starts the projectile at the moment of `view`.
pub(crate) fn lead_target(
    client: &ArenaClient,
    view: View,
    target: Target,
    eye: [f32; 3],
    ballistics: Ballistics,
) -> Option<Body> {
    let body = body_in_view(client, view, target)?;
    let earlier_view = client.view_at(view.time().shifted(-VELOCITY_SAMPLE_TICKS))?;
    // `life` changes at each spawn. A target that has just respawned counts as standing still.
    let earlier_body =
        body_in_view(client, earlier_view, target).filter(|earlier| earlier.life == body.life).unwrap_or(body);
    let sample_seconds = (view.time().since(earlier_view.time()) as f32).max(1.0) / TICK_RATE as f32;
    let velocity = (Vec3::from(body.position) - Vec3::from(earlier_body.position)).with_y(0.0) / sample_seconds;
    let to_target = torso_centre(client, &body) - Vec3::from(eye);
    // The lead and the time of flight depend on each other, so the lead is found by iteration.
    let mut lead = Vec3::ZERO;
    for _ in 0..LEAD_ITERATIONS {
        let seconds = ((to_target + lead).length() / ballistics.speed).min(MAX_LEAD_SECONDS);
        lead = velocity * seconds + Vec3::Y * (ballistics.gravity * seconds * seconds / 2.0);
    }
    Some(Body { position: (Vec3::from(body.position) + lead).into(), ..body })
}

/// Returns the aim at `body` for `style`, which is the bot script's `aim`, or `None` if the bot should not fire.
///
/// `center` aims at the torso's centre. `edge` aims just inside and just outside the torso's side on alternate shots.
/// `void` aims beside the target, on a side where no player is under the crosshair, and gives `None` if neither side is
/// clear. `shot_number` counts the bot's shots, and changes the side after every two shots.
pub(crate) fn scripted_aim(
    style: &str,
    client: &ArenaClient,
    eye: [f32; 3],
    body: &Body,
    shot_number: u64,
) -> Option<Aim> {
    let (centre, radius) = torso(client, body);
    let straight = aim_at_centre(client, eye, body);
    let distance = centre.xz().distance(Vec3::from(eye).xz());
    let aim_beside = |offset_m: f32| {
        let turn = Aim::from_radians(libm::asinf((offset_m / distance).clamp(-1.0, 1.0)), 0.0);
        Aim { yaw: straight.yaw.wrapping_add(turn.yaw), ..straight }
    };
    let side = if shot_number % 4 < 2 { 1.0 } else { -1.0 };
    match style {
        "center" => Some(straight),
        "edge" => {
            let offset_m = if shot_number.is_multiple_of(2) { -EDGE_OFFSET_M } else { EDGE_OFFSET_M };
            Some(aim_beside(side * (radius + offset_m)))
        }
        "void" => [side, -side]
            .map(|side| aim_beside(side * (radius + VOID_OFFSET_M)))
            .into_iter()
            .find(|&aim| client.under_crosshair(aim).is_none()),
        _ => None,
    }
}

/// Returns `aim`, turned by a random angle of up to `max_degrees` in a random direction.
pub(crate) fn add_aim_error(aim: Aim, max_degrees: f32, rng: &mut Rng) -> Aim {
    if max_degrees == 0.0 {
        return aim;
    }
    // The square root spreads the errors evenly over a disc.
    let error = max_degrees.to_radians() * rng.unit().sqrt();
    let (sin, cos) = libm::sincosf(rng.unit() * TAU);
    let (yaw, pitch) = aim.radians();
    Aim::from_radians(yaw + error * cos, pitch + error * sin)
}

/// Returns the centre and the radius of the first hitbox of `body`, which a bot treats as the torso.
fn torso(client: &ArenaClient, body: &Body) -> (Vec3, f32) {
    let first = client.hitboxes().placed(body).next();
    first.map_or((body.position.into(), 0.0), |(_, a, b, radius)| (Vec3::from(a).midpoint(b.into()), radius))
}

fn torso_centre(client: &ArenaClient, body: &Body) -> Vec3 {
    let (centre, _) = torso(client, body);
    centre
}

/// Returns every other living player in `scene`, team-mates included, and then the entities that can take damage.
/// Cover, such as a shield, stops shots but takes no damage.
fn candidates<'a>(client: &'a ArenaClient, scene: &'a Scene) -> impl Iterator<Item = Target> + Clone {
    let takes_damage = |kind: &EntityKind| !kind.hitboxes.is_empty() && !kind.is_cover;
    let entities =
        scene.entities.iter().filter(move |(_, entity)| takes_damage(&client.entity_kinds()[usize::from(entity.kind)]));
    scene.players.iter().map(|body| Target::Player(body.id)).chain(entities.map(|&(id, _)| Target::Entity(id)))
}

/// Returns the body of `target` as `scene` draws it, or `None` if `target` is not in the scene.
fn drawn_body(client: &ArenaClient, scene: &Scene, target: Target) -> Option<Body> {
    match target {
        Target::Player(id) => scene.player(id).map(|&body| body.into()),
        _ => body_in_view(client, scene.view, target),
    }
}

/// Returns whether `body` is outside the bot's team. If the bot has no team, every body is an enemy.
fn is_enemy(client: &ArenaClient, body: &Body) -> bool {
    client.player().team.is_none() || body.team != client.player().team
}
