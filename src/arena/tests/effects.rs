//! Tests of the effects and projectiles that clients draw. Each shot, tracer, impact and blast must appear once, in the
//! right place, to the shooter and to everyone else.

use super::*;
use crate::time::ViewTime;

/// Returns the settings of a room with the level nodes `nodes`, whose only weapon is a bouncing grenade with a fuse of
/// 4 s.
fn grenade_settings(nodes: Value) -> Value {
    let projectile = json!({"speed": 10, "gravity": 10, "bounce": 0.5, "fuse_ms": 4000});
    json!({"node": nodes, "weapon": [{"projectile": projectile, "splash": {"radius": 1}}]})
}

/// Returns all the effects in `scenes`, in order.
fn effects(scenes: &[Scene]) -> Vec<Effect> {
    scenes.iter().flat_map(|scene| scene.effects.clone()).collect()
}

/// Returns the name of each effect's variant, such as "Blast".
fn variant_names(effects: &[Effect]) -> Vec<String> {
    effects.iter().map(|it| format!("{it:?}").split(' ').next().unwrap().to_owned()).collect()
}

/// Returns the position of every projectile in `scenes`, in order.
fn projectile_path(scenes: &[Scene]) -> Vec<[f32; 3]> {
    scenes.iter().flat_map(|scene| &scene.projectiles).map(|it| it.position).collect()
}

#[test]
fn a_ray_is_one_shot_and_one_tracer_and_one_impact_to_its_shooter_and_to_everyone_else() {
    for watcher in [A, B, C] {
        let mut yard = Yard::new(json!({}), &[[0.0; 3], [0.0, 0.0, -5.0], [8.0, 0.0, 0.0]]);
        yard.fire(A, 0, [0.0, 0.8, -4.6]);
        let [
            Effect::Shot { shooter: A, weapon: 0 },
            Effect::Tracer { from, to, .. },
            Effect::Impact { target, point, normal, .. },
        ] = effects(&yard.scenes(watcher, 40))[..]
        else {
            panic!("not those three");
        };
        assert_eq!((from, target, to), ([0.0, 1.62, 0.0], Target::Player(B), point));
        assert!(distance(point, [0.0, 0.8, -4.6]) < 0.002 && normal == [0.0, 0.0, 1.0]);
    }
}

#[test]
fn a_grenade_bounces_by_its_share_and_comes_to_rest_and_bursts_when_its_fuse_ends() {
    for watcher in [A, B] {
        let mut yard = Yard::new(grenade_settings(json!({})), &[[0.0, 0.0, 10.0], [9.0, 0.0, 9.0]]);
        yard.fire(A, 0, [0.0, 1.62, 0.0]);
        let scenes = yard.scenes(watcher, 280);
        let (path, effects) = (projectile_path(&scenes), effects(&scenes));
        let Effect::Bounce { point, .. } = effects[1] else { panic!("{effects:?}") };
        // The grenade falls 1.62 m in 0.57 s, and rebounds at half the speed, to a quarter of the height.
        assert!(distance(point, [0.0, 0.0, 4.3]) < 0.15, "{point:?}");
        let peak = path.iter().filter(|it| it[2] < point[2]).map(|it| it[1]).fold(0.0, f32::max);
        assert!((0.33..0.43).contains(&peak), "{peak}");
        assert!(distance(path[path.len() - 30], path[path.len() - 1]) < 0.01 && path.iter().all(|it| it[1] > 0.0));
        let blasts: Vec<_> = effects.iter().filter(|it| matches!(it, Effect::Blast { .. })).collect();
        assert!(matches!(blasts[..], [&Effect::Blast { centre, .. }] if distance(centre, path[path.len() - 1]) < 0.01));
        let oldest = scenes.iter().flat_map(|scene| &scene.projectiles).map(|it| it.age).fold(0.0, f32::max);
        assert!((3.95..4.0).contains(&oldest), "{oldest}");
    }
}

#[test]
fn a_grenade_rides_a_lift_on_every_screen() {
    let lift =
        json!({"kind": "lift", "min": [-4, 0, -4], "max": [4, 0.2, 4], "travel": [0, 12, 0], "trigger": "rules"});
    for watcher in [A, B] {
        let mut yard = Yard::new(grenade_settings(json!({"lift": lift})), &[[0.0, 0.0, 5.0], [9.0, 0.0, 9.0]]);
        yard.fire(A, 0, [0.0, 0.2, 3.9]);
        yard.0.run(120);
        yard.with_world(|world, _| world.trigger("lift"));
        let scenes = yard.scenes(watcher, 150);
        let Some(&Effect::Blast { centre, .. }) = effects(&scenes).last() else { panic!("no blast") };
        assert!(scenes[..100].iter().all(|scene| scene.projectiles.len() == 1));
        // The lift rises at 3 m/s for the last 2 s of the fuse.
        assert!(
            (5.5..6.8).contains(&centre[1]) && distance(centre, *projectile_path(&scenes).last().unwrap()) < 0.15,
            "{centre:?}"
        );
    }
}

#[test]
fn grenades_thrown_anywhere_never_leave_the_level() {
    let mut yard = Yard::new(grenade_settings(json!({})), &[[18.0, 1.5, 18.0], [-19.0, 0.0, -19.0]]);
    let (mut rng, mut ends) = (crate::Rng::new(5), Vec::new());
    for id in [A, B].into_iter().cycle().take(400) {
        let aim = Aim::from_radians(rng.unit() * 7.0, 0.3 - rng.unit() * 1.8);
        yard.0.half(id).set_controls(Controls { aim, ..Controls::default() });
        yard.0.half(id).fire().ok();
        ends.extend(yard.verdicts(4).iter().filter(|it| it.further == 0).map(|it| it.ray.origin));
    }
    assert!(ends.len() > 300 && ends.iter().all(|&[x, y, z]| x.abs() < 20.0 && y > 0.0 && z.abs() < 20.0));
}

#[test]
fn a_shooter_draws_its_projectile_in_the_next_frame_and_sees_it_burst_once_on_a_near_player() {
    let settings = json!({"weapon": [{"projectile": {"speed": 30}, "splash": {"radius": 1}}]});
    let mut yard = Yard::new(settings, &[[0.0; 3], [0.0, 0.0, -3.0]]);
    let shot = yard.fire(A, 0, [0.0, 1.62, -3.0]).shot;
    let scenes = yard.scenes(A, 40);
    assert_eq!(scenes[0].projectiles[0].id.shot, shot);
    let depths: Vec<_> = projectile_path(&scenes).iter().map(|it| (it[2] * 10.0).round()).collect();
    assert_eq!(depths, [-5.0, -10.0, -15.0, -20.0, -25.0]);
    assert_eq!(variant_names(&effects(&scenes)), ["Shot", "Impact", "Blast"]);
    assert_eq!(variant_names(&scenes[5].effects), ["Impact", "Blast"]);
}

#[test]
fn a_mispredicted_projectile_glides_onto_the_servers_path() {
    let mut yard = Yard::new(json!({"weapon": [{"range": 100, "projectile": {"speed": 12}}]}), &[[0.0, 0.0, 15.0]]);
    yard.with_world(|world, _| world.teleport(A, [1.0, 0.0, 15.0]));
    yard.fire(A, 0, [0.0, 1.62, 0.0]);
    let path = projectile_path(&yard.scenes(A, 80));
    assert!(path[0][0].abs() < 0.001 && (path[79][0] - 1.0).abs() < 0.001);
    assert!(path.windows(2).all(|pair| distance(pair[0], pair[1]) < 0.27), "{path:?}");
}

#[test]
fn a_late_joiner_sees_a_projectile_in_flight_until_its_shooter_leaves() {
    let mut yard = Yard::new(json!({"weapon": [{"range": 30, "projectile": {"speed": 5}}]}), &[[0.0, 0.0, 15.0]]);
    yard.fire(A, 0, [0.0, 1.62, 0.0]);
    yard.0.run(30);
    let late = yard.0.join(Role::Spectator, None, ArenaClient::new).unwrap();
    yard.0.run(30);
    assert_eq!(yard.scene(late).projectiles.len(), 1);
    yard.0.leave(A);
    let scenes = yard.scenes(late, 20);
    assert!(scenes[19].projectiles.is_empty() && effects(&scenes).is_empty());
}

#[test]
fn every_effect_comes_once_through_heavy_loss_and_an_outage() {
    let mut yard = Yard::new(json!({}), &[[0.0; 3], [8.0, 0.0, 0.0]]);
    let mut shots = Vec::<(ViewTime, Effect)>::new();
    for round in 0..200 {
        yard.0.conditions(B).loss = if (100..104).contains(&round) { 1.0 } else { 0.3 };
        if round < 190 {
            yard.fire(A, 0, [0.0, 1.0, -20.0]);
        }
        shots.extend(yard.scenes(B, 6).iter().flat_map(|it| it.effects.iter().map(|&effect| (it.view.time(), effect))));
    }
    assert_eq!(shots.iter().filter(|(_, effect)| matches!(effect, Effect::Shot { .. })).count(), 190);
}

#[test]
fn a_client_that_wants_no_effects_gets_none_and_a_flood_of_them_is_cut_and_counted() {
    let settings = json!({"weapon": [{"pellets": 32, "spread_degrees": 20, "projectile": {"speed": 50}}]});
    let mut yard = Yard::new(settings, &[[0.0; 3], [8.0, 0.0, 0.0], [-8.0, 0.0, 0.0]]);
    [A, B].into_iter().for_each(|id| yard.0.half(id).set_effects(false));
    yard.0.run(20);
    yard.fire(A, 0, [0.0, 1.62, -20.0]);
    yard.0.run(15);
    assert!(yard.scene(B).projectiles.is_empty() && !yard.scene(C).projectiles.is_empty());
    assert!(yard.0.counted("dropped_effects") > Some(10));
    yard.0.run(300);
    assert_eq!(yard.scene(C).projectiles, []);
}

#[test]
fn a_shot_of_pellets_is_one_damage_event_for_each_victim_and_names_its_weapon_and_part() {
    let weapons = json!([{}, {"pellets": 32, "damage": 10, "spread_degrees": 10}]);
    let mut yard =
        Yard::new(json!({"health": 80, "weapon": weapons}), &[[0.0; 3], [-0.4, 0.0, -3.0], [0.7, 0.0, -3.0]]);
    yard.fire(A, 1, [0.0, 0.7, -3.0]);
    let verdicts = yard.verdicts(20);
    let dealt =
        |id| verdicts.iter().filter(|it| it.player_hit().is_some_and(|hit| hit.body.id == id)).count() as u32 * 10;
    assert!(dealt(B) > 80 && (20..80).contains(&dealt(C)), "{} {}", dealt(B), dealt(C));
    let (cause, weapon, part) = (Cause::Ray, Some(1), Some("body".to_owned()));
    let damage = |victim, health| Event::Damage {
        victim,
        shooter: Some(A),
        amount: dealt(victim),
        health,
        cause,
        weapon,
        part: part.clone(),
        from: None,
    };
    let events: Vec<_> =
        yard.events(A).into_iter().filter(|it| matches!(it, Event::Damage { .. } | Event::Death { .. })).collect();
    assert_eq!(
        events,
        [
            damage(B, 0),
            Event::Death { victim: B, killer: Some(A), cause, weapon, part: part.clone() },
            damage(C, 80 - dealt(C))
        ]
    );
}
