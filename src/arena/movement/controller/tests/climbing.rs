//! Tests that a player climbs steps, stairs and walkable slopes, and gains height on nothing else. The builders and the
//! `Walker` come from the parent module.

use super::*;

/// Returns `count` stairs that go up to the east from X = 0, each `rise` high and `run` deep.
fn stairs(count: u16, rise: f32, run: f32) -> Mesh {
    let step = |n: u16| [n, n + 1].map(|level| [f32::from(n) * run, f32::from(level) * rise]);
    let ends = [[[-90.0, 0.0]], [[90.0, f32::from(count) * rise]]];
    extrude(&[&ends[0][..], &(0..count).flat_map(step).collect::<Vec<_>>(), &ends[1]].concat())
}

/// Returns a single step of this `height` at X = 0, whose face slopes at `degrees` from horizontal.
fn kerb(height: f32, degrees: f32) -> Mesh {
    extrude(&[[-90.0, 0.0], [0.0, 0.0], [height / tan(degrees).abs(), height], [90.0, height]])
}

#[test]
fn the_default_body_takes_a_bevelled_kerb_and_stairs_at_45_degrees_and_with_no_step_height_a_ramp() {
    let ramp = extrude(&[[-9.0, 0.0], [0.0, 0.0], [28.0, 4.937], [90.0, 4.937]]);
    let levels = [
        (json!({}), kerb(0.2, 60.0), 200),
        (json!({}), stairs(10, 0.3, 0.3), 3000),
        (json!({"step_height": 0}), ramp, 4937),
    ];
    for (movement, mesh, top_mm) in levels {
        let mut walker = Walker::new(movement, &mesh, [-1.97, 0.0, 0.0]);
        // The player loses no speed on the way.
        assert!((walker.run(EAST, Buttons::NONE, 330).x - 31.03).abs() < 0.01, "{walker:?}");
        assert_eq!(walker.avatar.state.position_mm[1], top_mm);
    }
}

#[test]
fn a_kerb_with_any_steep_face_is_climbed_if_and_only_if_it_is_within_a_step() {
    for_each_seed(400, |rng| {
        let body = random_body(rng, 0.0);
        let degrees = between(rng, body.max_slope_degrees.max(28.0) + 2.0, 90.0);
        let is_low = rng.below(2) == 0;
        let height =
            if is_low { between(rng, 0.0, body.step_height) } else { body.step_height + between(rng, 0.02, 1.0) };
        let stance = Buttons::CROUCH.when(rng.below(3) == 0);
        let mut walker = Walker::anywhere(rng, &body, &kerb(height, degrees), [-body.radius - 0.5, 0.0, 0.0]);
        let is_over = walker.reaches(body.radius + 4.0, stance);
        let expected = if is_low { height } else { 0.0 };
        assert!(is_over == is_low && (walker.feet().y - expected).abs() < 0.005, "{height} m at {degrees}: {walker:?}");
    });
}

#[test]
fn every_body_goes_up_and_down_stairs_in_each_stance_and_never_leaves_them() {
    for_each_seed(300, |rng| {
        let (rise, run) = (between(rng, 0.1, 0.4), between(rng, 0.2, 0.45));
        let (body, stance) = (random_body(rng, rise), Buttons::CROUCH.when(rng.below(2) == 0));
        let mut walker = Walker::anywhere(rng, &body, &stairs(20, rise, run), [-body.radius - 0.5, 0.0, 0.0]);
        walker.run(STILL, stance, 5);
        let aside = between(rng, -0.7, 0.7);
        for (way, end, height) in [(0.7, 20.0 * run + body.radius, 20.0 * rise), (-0.7, -body.radius, 0.0)] {
            let arrives = (0..3000).any(|_| {
                let feet = walker.step([way, aside * way], stance);
                assert!(walker.is_grounded(), "{rise} by {run}, going {way}: {walker:?}");
                (feet.x - end) * way > 0.0
            });
            assert!(arrives && (walker.feet().y - height).abs() < 0.005, "{rise} by {run}, going {way}: {walker:?}");
        }
    });
}

#[test]
fn only_the_slope_limit_decides_whether_ground_is_walked_on() {
    for_each_seed(200, |rng| {
        let body = Movement { step_height: 0.0, ..random_body(rng, 0.0) };
        let degrees = between(rng, 1.0, body.max_slope_degrees);
        let hill = |x: f32| (20.0 - x.abs()).max(0.0) * tan(degrees);
        let mesh = terrain(40.0, [4, 40][rng.below(2) as usize], |x, _| hill(x));
        let mut walker = Walker::anywhere(rng, &body, &mesh, [-21.0 - body.radius, 0.0, 0.3]);
        walker.run(STILL, Buttons::NONE, 5);
        let arrives = (0..(60.0 * 55.0 / body.speed) as u32)
            .any(|_| walker.step(EAST, Buttons::NONE).x > 26.0 || !walker.is_grounded());
        assert!(arrives && walker.is_grounded() && walker.feet().y.abs() < 0.005, "{degrees}: {walker:?}");
    });
}

#[test]
fn rough_ground_within_the_slope_limit_is_crossed_with_no_step_height() {
    for_each_seed(60, |rng| {
        let body = Movement { step_height: 0.0, ..random_body(rng, 0.0) };
        let roughness = 0.5 * tan(body.max_slope_degrees) / 1.5;
        let mesh = terrain(12.0, 48, |_, _| rng.unit() * roughness);
        let mut walker = Walker::anywhere(rng, &body, &mesh, [-6.0, roughness, 0.0]);
        assert!(walker.reaches(6.0, Buttons::NONE), "{walker:?}");
    });
}

#[test]
fn no_jumping_gains_height_on_ground_that_is_too_steep_whatever_its_shape() {
    type Shape = fn(f32, f32) -> f32;
    // Each shape is no gentler than 1 in 1 anywhere, on a grid of whole metres.
    let shapes: [(&str, Shape); 7] = [
        ("bank", |x, _| x),
        ("gully", |x, z| x + z.abs()),
        ("shallow gully", |x, z| 0.8 * x + z.abs()),
        ("ridge", |x, z| 0.8 * x - z.abs()),
        ("furrows", |x, z| x + (z.abs() % 2.0)),
        ("pit", |x, z| x.abs().max(z.abs()) - 6.0),
        ("ledges", |x, _| 1.5 * x + 0.25 * (x.abs() % 2.0)),
    ];
    for_each_seed(140, |rng| {
        let (name, shape) = shapes[rng.below(7) as usize];
        let body = random_body(rng, 0.0);
        let steepness = tan(between(rng, body.max_slope_degrees + 1.0, 85.0));
        let mut mesh = terrain(24.0, 48, |x, z| shape(x, z) * steepness);
        mesh.extend(floor());
        let start = if name == "pit" { [0.0; 3] } else { [-body.radius - 4.0, 0.0, 0.0] };
        let mut walker = Walker::anywhere(rng, &body, &mesh, start);
        let mut held = (EAST, Buttons::JUMP);
        for tick in 0..900 {
            vary_controls(rng, &mut held, 15);
            let feet = walker.step(if tick % 300 < 200 { [1.0, held.0[1] / 3.0] } else { held.0 }, held.1);
            // Near the terrain's edge the player can go round the slope. Elsewhere, ground that is lower than a step
            // counts as a step, so the limit is a jump plus a step.
            let has_gone_round = feet.x.abs().max(feet.z.abs()) > 23.0 - body.radius;
            assert!(
                has_gone_round || feet.y < 1.18 + body.step_height,
                "{name} at {steepness}, tick {tick}: {walker:?}"
            );
            if has_gone_round {
                break;
            }
        }
    });
}

#[test]
fn trim_on_a_wall_is_no_stair() {
    for_each_seed(60, |rng| {
        let (body, depth) = (random_body(rng, 0.3), between(rng, 0.005, 0.04));
        let body = Movement { radius: body.radius.max(0.3), max_slope_degrees: 50.0, ..body };
        let body = Movement { height: body.height.max(2.0 * body.radius), crouch_height: 2.0 * body.radius, ..body };
        let mut walker = Walker::anywhere(rng, &body, &stairs(100, 0.25, depth), [-body.radius - 1.0, 0.0, 0.0]);
        assert!((0..400).all(|tick| walker.step(EAST, Buttons::JUMP.when(tick > 100)).y < 1.18), "{depth}: {walker:?}");
    });
}

#[test]
fn a_jump_gets_onto_a_ledge_that_is_within_a_step_of_its_peak() {
    for (height, gets_up) in [(0.7, true), (1.3, true), (1.6, true), (1.65, false)] {
        for movement in [json!({}), json!({"acceleration": 40, "air_acceleration": 10})] {
            let mut walker = Walker::new(movement, &kerb(height, 90.0), [-3.0, 0.0, 0.0]);
            let highest =
                (0..300).map(|_| walker.step(EAST, Buttons::JUMP)).filter(|feet| feet.x < -0.3).map(|feet| feet.y);
            assert!(highest.fold(0.0, f32::max) < height.max(1.18), "{height}: a step added to the jump");
            assert_eq!(walker.feet().x > 0.0, gets_up, "{height}: {walker:?}");
        }
    }
}

#[test]
fn a_step_needs_only_the_headroom_of_the_body() {
    for (ceiling, passes) in [(2.02, true), (1.98, false)] {
        let mesh = [kerb(0.2, 90.0), extrude(&[[-9.0, ceiling], [9.0, ceiling]])].concat();
        let mut walker = Walker::new(json!({}), &mesh, [-2.0, 0.0, 0.0]);
        assert_eq!(walker.reaches(2.0, Buttons::NONE), passes, "{walker:?}");
        assert!(passes || walker.rests(EAST), "{walker:?}");
    }
}
