//! Tests of what a verdict reports about a shot that hit nobody: the nearest miss, and how far the shot fell short.

use super::*;

/// A point on B's axis, 1 m above the floor, in a match from `facing`.
const AT_B_CHEST: [f32; 3] = [0.0, 1.0, -5.0];

/// Returns the radius of a standing player's body hitbox, in metres.
fn body_radius(rig: &Rig) -> f32 {
    rig.room.rules.hitboxes.parts(0)[0].shape.as_capsule().2
}

/// Has A fire at `point`, waits for any projectile to land, and returns the first verdict.
fn fire_and_wait(rig: &mut Rig, point: [f32; 3]) -> Verdict {
    rig.send(A, &[rig.shot(A, point, 99)]);
    rig.run(120, &[])[0]
}

#[test]
fn a_shot_that_is_on_a_target_beyond_its_range_says_how_far_it_fell_short() {
    for weapon in [json!({"range": 6}), json!({"range": 6, "projectile": {"speed": 30}})] {
        let far = fire_and_wait(&mut facing(json!({"weapon": [{}]})), AT_B_CHEST).distance().unwrap();
        let verdict = fire_and_wait(&mut facing(json!({"weapon": [weapon]})), AT_B_CHEST);
        let near = verdict.near_miss.unwrap();
        assert_eq!((verdict.outcome, near.body.id, near.miss_by), (Outcome::Miss, B, 0.0));
        assert!((verdict.short_by.unwrap() - (far - 6.0)).abs() < 0.001, "{verdict:?}");
    }
}

#[test]
fn a_shot_is_not_reported_short_if_it_was_aimed_wide_or_its_target_is_behind_a_wall() {
    let settings = json!({"weapon": [{"range": 3}]});
    assert_eq!(facing(settings.clone()).fire(A, [1.0, 1.0, -5.0], 99).short_by, None);
    let mut walled = Rig::new(settings, &[[5.0, 0.0, 12.0], [5.0, 0.0, 2.0]]);
    assert_eq!(walled.fire(A, [5.0, 1.0, 2.0], 99).short_by, None);
}

#[test]
fn a_swing_falls_short_of_anyone_in_its_arc() {
    let knife = json!({"weapon": [{"range": 2, "melee": {"arc_degrees": 90}, "cooldown_ms": 0}]});
    let mut rig = Rig::new(knife, &[[0.0; 3], [0.0, 0.0, -3.0]]);
    let short = rig.fire(A, [1.5, 1.0, -3.0], 99).short_by.unwrap();
    assert!((short - (1.0 - body_radius(&rig))).abs() < 0.05, "{short}");
    assert_eq!(rig.fire(A, [3.0, 1.0, -1.0], 99).short_by, None);
}

#[test]
fn a_projectile_names_whoever_it_passed_nearest_and_not_whoever_it_landed_by() {
    let bolt = json!({"weapon": [{"projectile": {"speed": 30}}]});
    let mut rig = Rig::new(bolt, &[[0.0, 0.0, 5.0], [1.0, 0.0, -1.0], [2.0, 0.0, -12.0], [0.0, 0.0, 5.6]]);
    let verdict = fire_and_wait(&mut rig, [0.0, 0.0, -12.0]);
    let (near, pass) = (verdict.near_miss.unwrap(), verdict.pass.unwrap());
    assert_eq!(near.body.id, B, "neither the one by its landing, nor the one behind its muzzle");
    assert!((near.miss_by - (1.0 - body_radius(&rig))).abs() < 0.002, "{near:?}");
    assert!((pass.point[2] + 1.0).abs() < 0.05 && (pass.metres - 6.03).abs() < 0.05, "{pass:?}");
    // The projectile flies six metres at half a metre a tick.
    assert!((11.0..=12.0).contains(&pass.view.time().since(verdict.ruling.used.time())), "{pass:?}");
}

#[test]
fn a_near_miss_never_names_an_ally() {
    let mut rig = Rig::new(json!({"teams": 2}), &[[0.0, 0.0, 5.0], [3.0, 0.0, -5.0], [0.6, 0.0, 0.0]]);
    assert_eq!(rig.fire(A, AT_B_CHEST, 99).near_miss.unwrap().body.id, B);
}
