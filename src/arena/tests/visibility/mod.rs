//! Tests of visibility, the interest management that withholds hidden enemies from a client so that a wallhack has
//! nothing to show. In the tests' level, a wall runs west along z = 0 from its corner at x = 0. A is usually south of
//! the wall, at a positive z, and B north. This file holds the shared helpers and the basic tests.

mod corners;
mod dishonest;
mod leaks;
mod spectators;

use super::*;
use crate::arena::level::yard::{add_block, add_quad};
use crate::geometry::Level;
use crate::mode::{ClientHalf, Map};

/// A place 6 m south of the wall, far from its corner.
const SOUTH: [f32; 3] = [-20.0, 0.0, 6.0];
/// The place opposite `SOUTH`, on the other side of the wall.
const NORTH: [f32; 3] = [-20.0, 0.0, -6.0];
/// A height of wall, in metres, that no player can see over.
const TALL: f32 = 30.0;

/// Returns a room with no players yet, whose wall is `height` metres high and whose spawn points are `places`.
/// Visibility is on unless `settings` turns it off.
fn harness<H: ClientHalf>(mut settings: Value, height: f32, places: &[[f32; 3]]) -> Harness<H> {
    let mut mesh = Vec::new();
    add_quad(&mut mesh, [[-90.0, 0.0, -90.0], [-90.0, 0.0, 90.0], [90.0, 0.0, 90.0], [90.0, 0.0, -90.0]]);
    add_block(&mut mesh, [-45.0, 0.0], [90.0, 0.5], height);
    settings["spawns"] = json!(places);
    if settings["visibility"]["enabled"].is_null() {
        settings["visibility"]["enabled"] = json!(true);
    }
    Harness::on_map(&Arena::<ScriptedRules>::default(), &settings, Map::new(Arc::new(Level::new(&mesh).unwrap())))
        .unwrap()
}

/// Returns a running match with a tall wall, and with one player for each of `places`.
fn walled_match(settings: Value, places: &[[f32; 3]]) -> Yard {
    Yard::of(harness(settings, TALL, places), places.len())
}

impl Yard {
    /// Returns the ids of the other players that `viewer` draws.
    fn drawn_players(&mut self, viewer: PlayerId) -> Vec<PlayerId> {
        self.scene(viewer).players.iter().map(|body| body.id).collect()
    }

    /// Teleports a player to `feet`, and waits until the players who have gone out of sight are withheld.
    fn teleport_and_wait(&mut self, id: PlayerId, feet: [f32; 3]) {
        self.with_world(move |world, _| world.teleport(id, feet));
        self.0.run(40);
    }
}

/// Returns all the effects in `scenes`, in order.
fn effects(scenes: &[Scene]) -> Vec<Effect> {
    scenes.iter().flat_map(|scene| scene.effects.clone()).collect()
}

#[test]
fn an_enemy_behind_a_wall_is_sent_only_if_it_is_heard_or_revealed_and_an_ally_always() {
    let mut yard = walled_match(json!({"teams": 2, "has_cover": true}), &[SOUTH, NORTH, NORTH]);
    [(A, SOUTH), (B, NORTH), (C, [-30.0, 0.0, -6.0])]
        .into_iter()
        .for_each(|(id, feet)| yard.teleport_and_wait(id, feet));
    yard.with_world(|world, _| world.spawn_entity(Entity::new(COVER, [-50.0, 0.0, -9.0])));
    yard.0.run(20);
    assert_eq!([A, B, C].map(|id| yard.drawn_players(id)), [vec![C], vec![C], vec![A, B]]);
    assert_eq!(yard.scene(A).entities.len(), 1);
    assert_eq!(yard.with_world(|world, _| [A, B, C].map(|id| world.is_shown_to(A, id))), [true, false, true]);

    (0..20).for_each(|_| yard.with_world(|world, _| world.reveal_to(A, B)));
    assert_eq!([A, B].map(|id| yard.drawn_players(id)), [vec![B, C], vec![C]]);
    (0..20).for_each(|_| yard.with_world(|world, _| world.reveal(A)));
    assert_eq!([A, B].map(|id| yard.drawn_players(id)), [vec![C], vec![A, C]]);

    yard.teleport_and_wait(A, [-20.0, 0.0, 1.0]);
    // A stands 1 m south of the wall, so these places are just inside and just outside its earshot of 3 m.
    for (z, is_heard) in [(-1.9, true), (-2.1, false)] {
        yard.teleport_and_wait(B, [-20.0, 0.0, z]);
        assert_eq!(yard.drawn_players(A).contains(&B), is_heard);
    }
}

#[test]
fn every_player_is_sent_when_visibility_is_off() {
    let mut yard = walled_match(json!({"visibility": {"enabled": false}}), &[SOUTH, NORTH]);
    assert_eq!((yard.drawn_players(A), yard.0.counted("shown_in_doubt")), (vec![B], None));
    assert!(yard.with_world(|world, _| world.is_shown_to(A, B)));
}

#[test]
fn a_shut_door_hides_nobody() {
    let door =
        json!({"kind": "door", "min": [0, 0, -0.2], "max": [90, 9, 0.2], "travel": [0, 9, 0], "trigger": "rules"});
    let mut yard = walled_match(json!({"node": {"door": door}}), &[[20.0, 0.0, 6.0], [20.0, 0.0, -6.0]]);
    assert_eq!((yard.drawn_players(A), yard.shoot([20.0, 1.0, -6.0]).1), (vec![B], Outcome::Blocked));
}

#[test]
fn a_hidden_player_is_sent_and_counted_when_the_ray_budget_runs_out() {
    for (rays, drawn) in [(1, vec![B]), (2500, vec![])] {
        let mut yard = walled_match(json!({"visibility": {"rays_per_tick": rays}}), &[SOUTH, NORTH]);
        assert!(yard.scenes(A, 60).iter().all(|scene| scene.players.len() == drawn.len()));
        assert_eq!(yard.0.counted("shown_in_doubt") > Some(0), rays == 1);
    }
}

#[test]
fn whatever_the_budget_an_enemy_in_the_open_is_in_every_frame() {
    for rays in [8, 9, 10, 12, 18, 20] {
        let places = [SOUTH, NORTH, [-9.0, 0.0, 9.0]];
        let mut yard = walled_match(json!({"visibility": {"rays_per_tick": rays, "linger_ms": 0}}), &places);
        assert!(yard.scenes(A, 60).iter().all(|scene| scene.players.iter().any(|it| it.id == C)), "{rays}");
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    for (settings, expected) in [
        (json!({"visibility": {"earshot": -1}}), "visibility.earshot"),
        (json!({"visibility": {"rays_per_tick": 0}}), "visibility.rays_per_tick"),
        (json!({"visibility": {"enable": true}}), "enable"),
        (json!({"visibility": {"spectator_team": 0}}), "needs `teams`"),
        (json!({"teams": 2, "visibility": {"spectator_team": 2}}), "teams are 0 to 1"),
        (json!({"teams": 2, "visibility": {"spectator_team": 1, "spectator_delay_ms": 5}}), "keep one"),
    ] {
        let refusal = settings_error(settings);
        assert!(refusal.contains(expected), "{refusal}");
    }
}
