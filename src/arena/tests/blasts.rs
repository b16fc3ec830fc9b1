//! Tests of splash damage and knockback: whom a blast reaches, what shields against it, and how clients predict it.

use super::*;

/// Returns settings whose only weapon is a rocket launcher. A direct hit deals 100, and the blast deals up to 80 within
/// 4 m.
fn rocket_settings() -> Value {
    let splash = json!({"radius": 4, "damage": 80, "knockback": 10});
    json!({"health": 1000, "weapon": [{"damage": 100, "projectile": {"speed": 30}, "splash": splash}]})
}

/// Returns the cause, the victim's id and the damage of each verdict, with a shot's first verdict before its further
/// ones.
fn summary(verdicts: &[Verdict]) -> Vec<(Cause, Option<u16>, u32)> {
    let mut all = verdicts.to_vec();
    all.sort_by_key(|it| it.further);
    all.iter().map(|it| (it.cause, it.player_hit().map(|hit| hit.body.id.0), it.damage)).collect()
}

#[test]
fn a_direct_hit_is_not_also_splashed_and_the_rest_take_less_the_further_they_are() {
    // The rocket meets B's body at y = 0.8 and z = -9.6. C's hitbox is 2 m from there, and the fourth player is out of
    // reach.
    let mut yard = Yard::new(rocket_settings(), &[[0.0; 3], [0.0, 0.0, -10.0], [2.4, 0.0, -9.6], [-4.5, 0.0, -9.6]]);
    assert_eq!(yard.fire(A, 0, [0.0, 0.8, -9.6]).pellets[0].hits, []);
    let verdicts = yard.verdicts(60);
    assert_eq!(summary(&verdicts), [(Cause::Projectile, Some(1), 100), (Cause::Blast, Some(2), 40)]);
    let speeds: Vec<_> = verdicts.iter().map(|it| Vec3::from(it.push).length().round()).collect();
    assert_eq!(speeds, [10.0, 5.0]);
    assert!(yard.me(B).position[2] < -11.0 && yard.me(C).position[0] > 2.6);
}

#[test]
fn a_wall_a_door_or_cover_shields_from_a_blast() {
    let parts_hurt = |settings: Value, places: [[f32; 3]; 2], point: [f32; 3]| {
        let mut all = rocket_settings();
        all.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        let mut yard = Yard::new(all, &places);
        yard.with_world(|world, _| world.spawn_entity(Entity::new(COVER, [0.0, 0.0, -10.0])));
        yard.0.run(20);
        yard.fire(A, 0, point);
        yard.verdicts(60).iter().filter_map(|it| it.player_hit()).map(|hit| hit.part).collect::<Vec<_>>()
    };
    let door =
        json!({"kind": "door", "min": [-2, 0, -10.1], "max": [2, 3, -9.9], "travel": [0, 3, 0], "trigger": "rules"});
    let (behind, before) = ([[0.0; 3], [0.0, 0.0, -10.6]], [0.0, 0.0, -9.0]);
    assert_eq!(parts_hurt(json!({}), behind, before), [0]);
    assert_eq!(parts_hurt(json!({"has_cover": true}), behind, before), [0u8; 0]);
    assert_eq!(parts_hurt(json!({"node": {"door": door}}), behind, before), [0u8; 0]);
    assert_eq!(parts_hurt(json!({}), [[5.0, 0.0, 0.0], [16.21, 0.0, 0.0]], [15.2, 1.0, 0.0]), [0u8; 0]);
}

#[test]
fn a_low_wall_shields_a_body_and_not_the_head_above_it() {
    // The wall is 1.3 m high, from z = -5.3 to -4.7, and the blast is on C's back.
    let mut yard = Yard::new(rocket_settings(), &[[5.0, 0.0, -4.2], [5.0, 0.0, -5.71], [5.0, 0.0, -2.2]]);
    yard.fire(A, 0, [5.0, 1.0, -2.6]);
    let hits = yard.verdicts(30).into_iter().filter_map(|it| it.player_hit());
    assert_eq!(hits.filter(|hit| hit.body.id == B).map(|hit| hit.part).collect::<Vec<_>>(), [1]);
}

#[test]
fn allies_are_neither_hurt_nor_pushed_and_the_shooter_is_both() {
    let mut settings = rocket_settings();
    settings["teams"] = json!(1);
    let mut yard = Yard::new(settings, &[[0.0; 3], [1.0, 0.0, 0.0]]);
    yard.fire(A, 0, [0.0; 3]);
    assert_eq!(summary(&yard.verdicts(30)), [(Cause::Projectile, None, 0), (Cause::Blast, Some(0), 40)]);
    assert_eq!((yard.me(A).grounded, yard.me(B).position), (false, [1.0, 0.0, 0.0]));
}

#[test]
fn a_rocket_a_grenade_or_an_explosive_ray_at_the_floor_launches_its_shooter_as_predicted() {
    let kinds = [json!({"speed": 30}), json!({"speed": 9, "gravity": 14, "bounce": 0, "fuse_ms": 1500}), Value::Null];
    for projectile in kinds {
        let mut settings = rocket_settings();
        settings["weapon"][0]["projectile"] = projectile;
        let mut yard = Yard::new(settings, &[[0.0; 3]]);
        yard.fire(A, 0, [0.0; 3]);
        // A launch at 10 m/s rises 2.5 m against a gravity of 20 m/s², less half a tick's travel.
        assert!((2350..2500).contains(&highest_mm(&yard.trace(Controls::default(), 200))));
        yard.assert_predicted();
        assert_eq!(yard.me(A).health, 960);
    }
}

#[test]
fn a_rocket_jump_off_a_rising_lift_is_predicted() {
    let mut settings = rocket_settings();
    settings["node"] =
        json!({"lift": {"kind": "lift", "min": [-3, 0, -3], "max": [3, 0.2, 3], "travel": [0, 20, 0], "wait_ms": 0}});
    let mut yard = Yard::new(settings, &[[0.0, 1.0, 0.0]]);
    let feet = yard.me(A).position;
    yard.fire(A, 0, feet);
    assert!(yard.trace(Controls::default(), 90).iter().any(|me| me.velocity[1] > 11.0));
    yard.assert_predicted();
}

#[test]
fn a_rocket_that_hits_a_player_before_the_wall_pushes_its_shooter_once_from_that_hit() {
    let mut yard = Yard::new(rocket_settings(), &[[12.0, 0.0, 0.0], [13.5, 0.0, 0.0]]);
    yard.fire(A, 0, [15.2, 0.6, 0.0]);
    let speeds = (0..60).map(|_| yard.with_world(|world, _| world.state(A).unwrap().velocity()[0]));
    let pushes = speeds.collect::<Vec<_>>().windows(2).filter(|pair| pair[1] < pair[0]).count();
    let own = yard.verdicts(0).into_iter().find(|it| it.cause == Cause::Blast).unwrap();
    // The blast is at B's side, 1.1 m from A's axis. At the wall it would have been 3.2 m away, and a third as strong.
    assert!((7.5..8.5).contains(&Vec3::from(own.push).length()), "{own:?}");
    assert_eq!(pushes, 1);
}

#[test]
fn a_shot_that_the_rules_refuse_gives_no_jump() {
    let mut settings = rocket_settings();
    settings["refused_weapon"] = json!(0);
    let mut yard = Yard::new(settings, &[[0.0; 3], [5.0, 0.0, 0.0]]);
    yard.fire(A, 0, [0.0; 3]);
    let seen = yard.scenes(B, 60);
    assert!(seen.iter().all(|scene| scene.players[0].position[1] == 0.0 && scene.effects.is_empty()));
    assert_eq!(yard.verdicts(0)[0].outcome, Outcome::Void(VoidReason::Refused));
}

#[test]
fn a_player_can_die_of_its_own_blast_and_that_is_no_kill() {
    let mut settings = rocket_settings();
    settings["health"] = json!(40);
    let mut yard = Yard::new(settings, &[[0.0; 3]]);
    take_hook_log();
    yard.fire(A, 0, [0.0; 3]);
    yard.0.run(30);
    assert_eq!((take_hook_log(), yard.0.score(A)), (vec!["died 0 by Some(0) of blast".to_owned()], 0));
}

#[test]
fn knockback_waits_until_its_victim_can_predict_it_unless_the_room_says_otherwise() {
    for (max_knockback_delay_ms, corrections) in [(300, 0), (100, 1), (0, 1)] {
        let mut settings = rocket_settings();
        settings["max_knockback_delay_ms"] = json!(max_knockback_delay_ms);
        let mut yard = Yard::new(settings, &[[0.0; 3], [0.0, 0.0, -10.0]]);
        yard.fire(A, 0, [0.0, 0.0, -9.0]);
        assert!(yard.scenes(B, 120).iter().any(|scene| scene.me.unwrap().position[1] > 0.3));
        assert_eq!(yard.0.half(B).corrections(), corrections, "{max_knockback_delay_ms}");
    }
}
