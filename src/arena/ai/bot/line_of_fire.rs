//! Tells a bot whether a shot could hurt one of its allies, so that a bot with `move = "play"` holds its fire in a room
//! with `friendly_fire`. The test uses only what the bot's client draws. Lengths are in metres.

use glam::Vec3;

use crate::arena::{ArenaClient, Me, Weapon};
use crate::geometry::{Aim, Ray};

/// An ally is in the line of fire if the shot passes this near to its collider.
const MARGIN_M: f32 = 0.15;
/// An ally is assumed to walk anywhere at its full speed while a projectile flies, for at most this long.
const MAX_WARNING_SECONDS: f32 = 1.0;

/// Returns whether a shot with `weapon` from `me`, along `aim` and at an enemy that is `enemy_distance` away, could hit
/// an ally or catch one in its blast.
pub(super) fn endangers_an_ally(client: &ArenaClient, me: &Me, weapon: &Weapon, aim: Aim, enemy_distance: f32) -> bool {
    let team = client.player().team.filter(|_| client.rules().settings().friendly_fire);
    let Some((scene, team)) = client.scene().zip(team) else { return false };
    let Some(world) = client.rewound_world(scene.view) else { return false };
    let (yaw, pitch) = aim.radians();
    let direction = Vec3::from(Aim::from_radians(yaw + me.recoil[0], pitch + me.recoil[1]).direction());
    let eye = Vec3::from(me.eye);
    // A shot that misses its enemy flies on to the first wall.
    let ray = Ray { origin: me.eye, direction: direction.into() };
    let reach = world.solids.cast(&ray, weapon.range).map_or(weapon.range, |wall| wall.distance);
    let cone_degrees = me.spread_degrees + weapon.melee.map_or(0.0, |melee| melee.arc_degrees / 2.0);
    let widening = libm::tanf(cone_degrees.min(89.0).to_radians());

    scene.players.iter().filter(|body| body.team == Some(team)).any(|ally| {
        let (class, crouched) = client.rules().class_and_crouch(ally.stance);
        let movement = &client.rules().class(class).movement;
        let feet = Vec3::from(ally.position);
        let nearest_on_axis =
            |point: Vec3| feet.with_y(point.y.clamp(feet.y, feet.y + movement.collider_height(crouched)));
        // This is the gap between the ally and the shot when the shot has gone `metres`.
        let gap_at = |metres: f32| {
            let flight_s = weapon.projectile.map_or(0.0, |ballistics| metres / ballistics.speed);
            let drop = weapon.projectile.map_or(0.0, |ballistics| ballistics.gravity * flight_s * flight_s / 2.0);
            let point = eye + direction * metres - Vec3::Y * drop;
            let uncertainty = metres * widening + movement.speed * flight_s.min(MAX_WARNING_SECONDS);
            point.distance(nearest_on_axis(point)) - movement.radius - MARGIN_M - uncertainty
        };
        let abreast = (nearest_on_axis(eye + direction * eye.distance(feet)) - eye).dot(direction);
        let is_in_line = gap_at(abreast.clamp(0.0, weapon.range)) < 0.0 && (abreast < reach + 1.0 || widening > 0.0);
        let is_in_blast = weapon.splash.is_some_and(|splash| {
            [enemy_distance.min(reach), reach].into_iter().any(|metres| gap_at(metres) < splash.radius)
        });
        is_in_line || is_in_blast
    })
}
