//! Tests of weapon handling, as the client predicts it and the server enforces it: fire rate, switching, ammunition,
//! recoil and spread.

use super::*;
use crate::arena::Ammunition;

/// Returns a match in which A is alone at the origin, with `weapons`.
fn armed(weapons: Value) -> Yard {
    Yard::new(json!({"weapon": weapons}), &[[0.0; 3]])
}

/// Has A hold the trigger and `controls` for `ticks` ticks. Asserts that the server fired exactly the predicted shots,
/// along the same rays. Returns each shot with its tick, counted from the start of the call.
fn hold_fire(yard: &mut Yard, controls: Controls, ticks: u64) -> Vec<(u64, Fired)> {
    let mut shots = Vec::new();
    for tick in 0..ticks {
        yard.0.half(A).set_controls(controls);
        shots.extend(yard.0.half(A).fire().map(|fired| (tick, fired)));
        yard.0.run(1);
    }
    let mut judged = yard.verdicts(3 * ONE_WAY_TICKS);
    judged.sort_by_key(|it| (it.shot, it.pellet));
    let judged: Vec<_> = judged.iter().map(|it| (it.ray, it.outcome)).collect();
    let rays = shots.iter().flat_map(|(_, fired)| &fired.pellets).map(|pellet| (pellet.ray, Outcome::Miss));
    assert_eq!(judged, rays.collect::<Vec<_>>());
    assert_eq!(yard.0.half(A).corrections(), 0);
    shots
}

fn ticks_of(shots: &[(u64, Fired)]) -> Vec<u64> {
    shots.iter().map(|&(tick, _)| tick).collect()
}

/// Returns controls that select `weapon` and do nothing else.
fn holding(weapon: u8) -> Controls {
    Controls { weapon, ..Controls::default() }
}

/// Returns the direction of a shot's first pellet as degrees to the right of -Z and degrees up, rounded to 0.02.
fn angles(fired: &Fired) -> [f32; 2] {
    let [x, y, z] = fired.pellets[0].ray.direction;
    [x.atan2(-z), y.asin()].map(|radians| (radians.to_degrees() * 50.0).round() / 50.0)
}

#[test]
fn a_rate_between_ticks_is_exact_over_a_minute_and_never_a_tick_ahead() {
    for rate in [37, 667, 800, 2500] {
        let ticks = ticks_of(&hold_fire(&mut armed(json!([{"shots_per_minute": rate}])), holding(0), 3600));
        assert_eq!(ticks, (0..rate).map(|shot: u64| (shot * 3600).div_ceil(rate)).collect::<Vec<_>>());
    }
}

#[test]
fn a_weapon_cannot_fire_until_it_has_been_drawn() {
    let mut yard = armed(json!([{}, {"switch_ms": 500, "cooldown_ms": 1000}]));
    yard.0.half(A).set_controls(holding(1));
    assert_eq!(yard.0.half(A).fire(), Err(VoidReason::Switching));
    assert_eq!(ticks_of(&hold_fire(&mut yard, holding(1), 40)), [30]);
}

#[test]
fn a_weapons_own_cooldown_is_independent_of_the_shared_cooldown() {
    let mut yard = armed(json!([{"cooldown_ms": 2000}, {"cooldown_ms": 1000, "own_cooldown": true}, {}]));
    let fired = [1, 0, 1, 2].map(|weapon| ticks_of(&hold_fire(&mut yard, holding(weapon), 40)));
    // The bursts begin 55 ticks apart.
    assert_eq!(fired, [vec![0], vec![0], vec![0], vec![10, 16, 22, 28, 34]]);
}

#[test]
fn a_reserve_fills_the_magazine_until_it_runs_out_and_the_rules_can_add_to_it() {
    let weapons = json!([{"magazine": 3, "reserve": 4, "max_reserve": 5, "reload_ms": 500}, {"reserve": 2}]);
    let mut yard = armed(weapons);
    assert_eq!(ticks_of(&hold_fire(&mut yard, holding(0), 200)), [0, 6, 12, 42, 48, 54, 84]);
    assert_eq!(ticks_of(&hold_fire(&mut yard, holding(1), 60)), [0, 6]);
    assert_eq!(yard.0.half(A).fire(), Err(VoidReason::Reloading));
    assert_eq!(yard.with_world(|world, _| [0, 1, 2].map(|weapon| world.give_ammo(A, weapon, 9))), [5, 2, 0]);
    let me = yard.hold(holding(0), 60);
    assert_eq!((me.rounds, me.reserve), (Some(3), Some(2)));
    assert_eq!(yard.0.half(A).ammunition(1), Some(Ammunition { rounds: None, reserve: Some(2) }));
}

#[test]
fn recoil_follows_its_pattern_and_stays_at_its_end_and_is_undone_by_a_pause() {
    let mut yard = armed(json!([{"recoil": {"pattern": [[0, 1], [0.5, 1], [-2, 0]], "recovery_ms": 200}}]));
    for _ in 0..2 {
        let burst: Vec<_> = hold_fire(&mut yard, holding(0), 30).iter().map(|(_, fired)| angles(fired)).collect();
        assert_eq!(burst, [[0.0, 0.0], [0.0, 1.0], [0.5, 2.0], [-1.5, 2.0], [-1.5, 2.0]]);
    }
    yard.0.half(A).fire().unwrap();
    let [yaw, pitch] = yard.hold(holding(0), 2).recoil;
    assert!(yaw == 0.0 && (pitch.to_degrees() - 1.0).abs() < 0.01);
}

#[test]
fn spread_grows_with_fire_and_movement_and_narrows_down_the_sights_which_slow_the_player() {
    let bloom = json!({"shot_degrees": 1, "max_degrees": 3, "moving_degrees": 4, "recovery_degrees": 6});
    let sights = json!({"time_ms": 100, "spread_share": 0.5, "speed_share": 0.25});
    let mut yard = armed(json!([{"spread_degrees": 2, "pellets": 32, "bloom": bloom, "sights": sights}]));
    let widest = |(_, fired): &(u64, Fired)| {
        fired.pellets.iter().map(|pellet| (-pellet.ray.direction[2]).acos().to_degrees()).fold(0.0, f32::max)
    };
    // At least one of 32 pellets is in the outer fifth of the cone's radius, except with a chance of 0.64 ^ 32.
    let burst: Vec<_> = hold_fire(&mut yard, holding(0), 30).iter().map(widest).collect();
    let is_its_cone = |(widest, cone): (&f32, f32)| (cone * 0.8..cone + 0.01).contains(widest);
    assert!(burst.iter().zip([2.0, 3.0, 4.0, 5.0, 5.0]).all(is_its_cone), "{burst:?}");

    let cones =
        [holding(0), east(), jump(), Controls { sights: true, ..holding(0) }, Controls { sights: true, ..east() }];
    let cones = cones.map(|controls| {
        let me = yard.hold(controls, 30);
        (me.spread_degrees, me.velocity[0], me.sights)
    });
    assert_eq!(cones, [(2.0, 0.0, 0.0), (6.0, 6.0, 0.0), (6.0, 0.0, 0.0), (1.0, 0.0, 1.0), (1.5, 1.5, 1.0)]);
    let aimed = hold_fire(&mut yard, Controls { sights: true, ..east() }, 1);
    assert!(is_its_cone((&widest(&aimed[0]), 1.5)));
}

#[test]
fn a_weapon_that_cannot_be_played_is_refused_by_its_key() {
    let cases = [
        (json!({"shots_per_minute": 800, "cooldown_ms": 75}), "shots_per_minute: give either this or `cooldown_ms`"),
        (json!({"shots_per_minute": 0}), "shots_per_minute: must be from 1 to 3600, not 0"),
        (json!({"max_reserve": 9}), "max_reserve: needs `reserve`, the rounds at a spawn"),
        (json!({"melee": {}}), "melee: needs a `range` of 20 or less, such as 2.2"),
        (json!({"melee": {}, "range": 2, "splash": {"radius": 1}}), "splash: means nothing for a melee weapon"),
        (json!({"recoil": {"pattern": []}}), "recoil.pattern: needs from 1 to 64 entries, not 0"),
        (json!({"projectile": {"speed": 30, "bounce": 2}}), "projectile.bounce: must be from 0 to 1, not 2"),
        (json!({"splash": {"knockback": 1}}), "splash: missing key `radius`"),
    ];
    for (weapon, message) in cases {
        assert_eq!(settings_error(json!({"weapon": [weapon]})), format!("weapon.0.{message}"));
    }
    assert!(
        settings_error(json!({"weapon": [{"carried": false}]})).starts_with("weapon: a player must spawn with one")
    );
}

#[test]
fn a_clamped_shots_reply_names_the_picture_that_the_server_used() {
    for (window_ms, is_clamped) in [(0, true), (90, true), (500, false)] {
        let mut yard = Yard::new(json!({"max_rewind_ms": window_ms}), &[[0.0, 0.0, 5.0], [0.0, 0.0, -5.0]]);
        yard.0.half(B).set_controls(east());
        yard.0.run(30);
        let [x, _, z] = yard.scene(A).players[0].position;
        yard.fire(A, 0, [x, 1.0, z]);
        let [verdict] = yard.verdicts(6 * ONE_WAY_TICKS)[..] else { panic!("not one verdict") };
        let replies =
            yard.events(A).into_iter().filter_map(|it| if let Event::Verdict(it) = it { Some(it) } else { None });
        let [reply] = Vec::from_iter(replies)[..] else { panic!("not one reply") };
        assert_eq!(reply.judged_at, is_clamped.then(|| verdict.view.time()));
        let judged = yard.0.half(A).scene_at(verdict.view.time()).unwrap().players[0].position;
        assert!(distance(judged, verdict.subject().unwrap().0.position) < 0.002);
        assert_eq!((judged[0] - x).abs() > 0.3, is_clamped);
    }
}
