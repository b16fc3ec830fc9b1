//! A wall runs west along z = 0 from its corner at x = 0. A is south of it, at a positive z, and B north.

mod corners;
mod dishonest;
mod leaks;
mod spectators;

use super::*;
use crate::arena::level::yard::{add_block, add_quad};
use crate::geometry::Level;
use crate::mode::{ClientHalf, Map};

const SOUTH: [f32; 3] = [-20.0, 0.0, 6.0];
const NORTH: [f32; 3] = [-20.0, 0.0, -6.0];
const TALL: f32 = 30.0;

fn harness<H: ClientHalf>(mut settings: Value, height: f32, places: &[[f32; 3]]) -> Harness<H> {
    let mut mesh = Vec::new();
    add_quad(&mut mesh, [[-90.0, 0.0, -90.0], [-90.0, 0.0, 90.0], [90.0, 0.0, 90.0], [90.0, 0.0, -90.0]]);
    add_block(&mut mesh, [-45.0, 0.0], [90.0, 0.5], height);
    settings["spawns"] = json!(places);
    if settings["visibility"]["enabled"].is_null() {
        settings["visibility"]["enabled"] = json!(true);
    }
    Harness::on_map(&Arena::<Puppet>::default(), &settings, Map::new(Arc::new(Level::new(&mesh).unwrap()))).unwrap()
}

fn walled(settings: Value, places: &[[f32; 3]]) -> Yard {
    Yard::of(harness(settings, TALL, places), places.len())
}

impl Yard {
    fn drawn(&mut self, viewer: PlayerId) -> Vec<PlayerId> {
        self.scene(viewer).players.iter().map(|body| body.id).collect()
    }

    /// Puts a player somewhere, and waits until nothing lingers.
    fn put(&mut self, id: PlayerId, feet: [f32; 3]) {
        self.rules(move |world, _| world.teleport(id, feet));
        self.0.run(40);
    }
}

fn effects(scenes: &[Scene]) -> Vec<Effect> {
    scenes.iter().flat_map(|scene| scene.effects.clone()).collect()
}

#[test]
fn an_enemy_behind_a_wall_is_sent_only_if_it_is_heard_or_revealed_and_an_ally_always() {
    let mut yard = walled(json!({"teams": 2, "has_cover": true}), &[SOUTH, NORTH, NORTH]);
    [(A, SOUTH), (B, NORTH), (C, [-30.0, 0.0, -6.0])].into_iter().for_each(|(id, feet)| yard.put(id, feet));
    yard.rules(|world, _| world.spawn_entity(Entity::new(COVER, [-50.0, 0.0, -9.0])));
    yard.0.run(20);
    assert_eq!([A, B, C].map(|id| yard.drawn(id)), [vec![C], vec![C], vec![A, B]]);
    assert_eq!(yard.scene(A).entities.len(), 1);
    assert_eq!(yard.rules(|world, _| [A, B, C].map(|id| world.is_shown_to(A, id))), [true, false, true]);

    (0..20).for_each(|_| yard.rules(|world, _| world.reveal_to(A, B)));
    assert_eq!([A, B].map(|id| yard.drawn(id)), [vec![B, C], vec![C]]);
    (0..20).for_each(|_| yard.rules(|world, _| world.reveal(A)));
    assert_eq!([A, B].map(|id| yard.drawn(id)), [vec![C], vec![A, C]]);

    yard.put(A, [-20.0, 0.0, 1.0]);
    for (z, is_heard) in [(-1.9, true), (-2.1, false)] {
        yard.put(B, [-20.0, 0.0, z]);
        assert_eq!(yard.drawn(A).contains(&B), is_heard);
    }
}

#[test]
fn with_it_off_everyone_is_sent() {
    let mut yard = walled(json!({"visibility": {"enabled": false}}), &[SOUTH, NORTH]);
    assert_eq!((yard.drawn(A), yard.0.counted("shown_in_doubt")), (vec![B], None));
    assert!(yard.rules(|world, _| world.is_shown_to(A, B)));
}

#[test]
fn a_shut_door_hides_nobody() {
    let door =
        json!({"kind": "door", "min": [0, 0, -0.2], "max": [90, 9, 0.2], "travel": [0, 9, 0], "trigger": "rules"});
    let mut yard = walled(json!({"node": {"door": door}}), &[[20.0, 0.0, 6.0], [20.0, 0.0, -6.0]]);
    assert_eq!((yard.drawn(A), yard.shoot([20.0, 1.0, -6.0]).1), (vec![B], Outcome::Blocked));
}

#[test]
fn with_too_few_rays_everyone_is_sent_and_that_is_counted() {
    for (rays, drawn) in [(1, vec![B]), (2500, vec![])] {
        let mut yard = walled(json!({"visibility": {"rays_per_tick": rays}}), &[SOUTH, NORTH]);
        assert!(yard.scenes(A, 60).iter().all(|scene| scene.players.len() == drawn.len()));
        assert_eq!(yard.0.counted("shown_in_doubt") > Some(0), rays == 1);
    }
}

#[test]
fn whatever_the_budget_an_enemy_in_the_open_is_in_every_frame() {
    for rays in [8, 9, 10, 12, 18, 20] {
        let places = [SOUTH, NORTH, [-9.0, 0.0, 9.0]];
        let mut yard = walled(json!({"visibility": {"rays_per_tick": rays, "linger_ms": 0}}), &places);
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
        let refusal = refusal(settings);
        assert!(refusal.contains(expected), "{refusal}");
    }
}
