//! Tests that a player comes to rest, without jitter or creep, on cracks and slopes and in wedges and corners. The
//! builders and the `Walker` come from the parent module.

use super::*;

/// Returns a floor with a crack of this `width` along X = 0.
fn cracked_floor(width: f32) -> Mesh {
    let slab = |side: f32| extrude(&[[side * 90.0, 0.0], [side * width / 2.0, 0.0], [side * width / 2.0, -0.2]]);
    [slab(-1.0), slab(1.0)].concat()
}

/// Returns a V-shaped ditch along X = 0, whose sides slope at `left` and `right` degrees from horizontal.
fn ditch(left: f32, right: f32) -> Mesh {
    extrude(&[[-90.0 / tan(left).abs(), 90.0], [0.0, 0.0], [90.0 / tan(right).abs(), 90.0]])
}

/// Returns a floor and two walls that meet at the origin at an angle of `degrees`, open to the west.
fn corner(degrees: f32) -> Mesh {
    let (mut mesh, (z, x)) = (floor(), (degrees / 2.0).to_radians().sin_cos());
    for z in [z, -z] {
        add_quad(&mut mesh, [[0.0; 3], [-85.0 * x, 0.0, 85.0 * z], [-85.0 * x, 90.0, 85.0 * z], [0.0, 90.0, 0.0]]);
    }
    mesh
}

#[test]
fn the_default_body_stands_on_a_crack_and_past_a_ledge_and_in_a_ditch_and_in_a_corner() {
    for (mesh, x) in [(cracked_floor(0.02), 0.0), (cracked_floor(9.0), -4.49)] {
        let mut walker = Walker::new(json!({}), &mesh, [x, 0.0, 0.0]);
        assert_eq!(walker.run(STILL, Buttons::NONE, 60), Vec3::new(x, 0.0, 0.0));
        assert!(walker.rests(STILL) && walker.jump() > 1.16);
    }
    let mut walker = Walker::new(json!({}), &ditch(55.0, 55.0), [0.2, 3.0, 0.0]);
    walker.run(STILL, Buttons::NONE, 90);
    assert!(walker.rests(STILL) && walker.run(EAST, Buttons::NONE, 2).x.abs() < 0.005, "{walker:?}");
    assert!(walker.rests(EAST) && walker.jump() > 1.16, "{walker:?}");
    let mut walker = Walker::new(json!({}), &corner(120.0), [-6.0, 0.0, 0.1]);
    walker.run(EAST, Buttons::NONE, 90);
    assert!(walker.rests(EAST), "{walker:?}");
}

#[test]
fn a_body_rests_in_a_crack_like_a_ball_and_can_walk_over_it() {
    for_each_seed(200, |rng| {
        let body = random_body(rng, 0.0);
        let half = between(rng, 0.0, body.radius * 0.4);
        let sag = body.radius - (body.radius.powi(2) - half.powi(2)).sqrt();
        let body = Movement { step_height: body.step_height.max(sag), ..body };
        let x = between(rng, -half, half);
        let mut walker = Walker::anywhere(rng, &body, &cracked_floor(2.0 * half), [x, 0.1, 0.0]);
        assert!(walker.run(STILL, Buttons::NONE, 60).y > -sag - 0.002 && walker.rests(STILL), "{half}: {walker:?}");
        assert!(walker.jump() > 1.16, "{half}: {walker:?}");
        walker.run([-1.0, 0.0], Buttons::NONE, 60);
        assert!(walker.reaches(body.radius, Buttons::NONE) && walker.feet().y.abs() < 0.002, "{half}: {walker:?}");
    });
}

#[test]
fn a_wedge_holds_a_body_still_and_it_can_jump_and_walk_along_it() {
    for_each_seed(300, |rng| {
        let body = random_body(rng, 0.0);
        let [left, right] = [85.0, 90.0].map(|most| between(rng, body.max_slope_degrees + 1.0, most));
        let depth = body.radius / ((180.0 - left - right) / 2.0).to_radians().sin();
        let start = [-depth * ((right - left) / 2.0).to_radians().sin() - 0.002, depth + 1.0, 0.0];
        if start[1] > 60.0 {
            return;
        }
        let mut walker = Walker::anywhere(rng, &body, &ditch(left, right), start);
        walker.run(STILL, Buttons::NONE, 240);
        assert!(walker.rests(STILL) && walker.jump() > 1.16, "{left} and {right}: {walker:?}");
        let before = walker.feet();
        let moved = walker.run([0.3, 0.9], Buttons::NONE, 120) - before;
        assert!(
            moved.z > body.speed && moved.y.abs() < 0.004 * depth / body.radius,
            "{left} and {right}: {moved} {walker:?}"
        );
    });
}

#[test]
fn a_body_that_pushes_into_any_corner_comes_to_rest() {
    for_each_seed(400, |rng| {
        let (body, degrees) = (random_body(rng, 0.0), between(rng, 10.0, 170.0));
        let depth = body.radius / (degrees / 2.0).to_radians().sin();
        let mut walker = Walker::anywhere(rng, &body, &corner(degrees), [-depth - 1.0, 0.0, 0.05]);
        // Any direction within this angle of east leads into the corner.
        let (z, x) = (between(rng, -0.4, 0.4) * (180.0 - degrees) / 2.0).to_radians().sin_cos();
        walker.run([x, z], Buttons::NONE, 600);
        assert!(walker.rests([x, z]) && (walker.feet().x + depth).abs() < 0.05, "{degrees}: {walker:?}");
    });
}

#[test]
fn a_body_stays_put_on_a_walkable_slope_and_slides_to_the_foot_of_any_other() {
    for_each_seed(200, |rng| {
        let body = random_body(rng, 0.0);
        let is_walkable = rng.below(2) == 0;
        let limit = body.max_slope_degrees;
        let degrees = if is_walkable { between(rng, 0.0, limit) } else { between(rng, limit + 0.5, 80.0) };
        let mesh = terrain(16.0, 64, |x, _| x.max(0.0) * tan(degrees));
        let above = 5.0 * tan(degrees) + body.radius / degrees.to_radians().cos();
        let mut walker = Walker::anywhere(rng, &body, &mesh, [5.0, above, 0.1]);
        let feet = walker.run(STILL, Buttons::NONE, 600);
        let is_where_expected = if is_walkable { (feet.x - 5.0).abs() < 0.002 } else { feet.y.abs() < 0.005 };
        assert!(is_where_expected && walker.rests(STILL), "{degrees}: {walker:?}");
        assert!(is_walkable || (walker.run(EAST, Buttons::NONE, 200).y < 0.01), "{degrees}: {walker:?}");
    });
}

#[test]
fn the_seams_between_blocks_neither_slow_a_body_nor_shake_it() {
    for_each_seed(60, |rng| {
        let (body, mut mesh) =
            (Movement { acceleration: Some(30.0), speed: 6.0, ..random_body(rng, 0.0) }, Mesh::new());
        for x in (-12..40).map(|x| x as f32) {
            add_block(&mut mesh, [x, 0.0], [1.0, 24.0], 1.0);
            add_block(&mut mesh, [x, body.radius + 0.5], [1.0, 1.0], 90.0);
        }
        let mut walker = Walker::anywhere(rng, &body, &mesh, [0.0, 1.0, 0.0]);
        let mut before = walker.run([0.8, 0.6], Buttons::NONE, 90);
        for _ in 0..200 {
            let feet = walker.step([0.8, 0.6], Buttons::NONE);
            let moved = feet - std::mem::replace(&mut before, feet);
            assert!((moved.x - 0.08).abs() < 0.002 && moved.y == 0.0 && moved.z.abs() < 0.004, "{moved} {walker:?}");
        }
    });
}

#[test]
fn a_step_that_ends_on_half_a_millimetre_is_as_long_everywhere() {
    // At 2.97 m/s, a step is 49.5 mm.
    for start in [-60.0, -13.0, -1.5, 1.0, 37.0] {
        for direction in [1.0, -1.0] {
            let mut walker = Walker::new(json!({"speed": 2.97}), &floor(), [start, 0.0, 0.0]);
            let walked = walker.run([direction, 0.0], Buttons::NONE, 60).x - start;
            assert!((walked - 3.0 * direction).abs() < 0.0005, "{walked} m from {start}");
        }
    }
}
