use super::*;
use crate::Rng;
use crate::arena::yard::{self, block, quad};

const EAST: Wish = Wish { walk: [127, 0], jump: false, crouch: false };

/// A floor, and whatever `build` adds to it.
fn walker(build: impl FnOnce(&mut Vec<[[f32; 3]; 3]>)) -> Walker {
    let mut mesh = Vec::new();
    quad(&mut mesh, [[-50., 0., -50.], [-50., 0., 50.], [50., 0., 50.], [50., 0., -50.]]);
    build(&mut mesh);
    Walker::new(Movement::default(), Arc::new(Level::new(&mesh).unwrap()))
}

fn run(walker: &Walker, from: Motion, wish: Wish, ticks: usize) -> Motion {
    (0..ticks).fold(from, |motion, _| walker.step(motion, wish))
}

fn ramp(degrees: f32) -> Walker {
    let top = 40.0 * degrees.to_radians().tan();
    walker(|mesh| quad(mesh, [[1., 0., -40.], [1., 0., 40.], [41., top, 40.], [41., top, -40.]]))
}

fn ceiling(height: f32) -> Walker {
    walker(|mesh| quad(mesh, [[2., height, -9.], [2., height, 9.], [9., height, 9.], [9., height, -9.]]))
}

#[test]
fn a_second_of_walking_is_six_metres_and_no_more_on_a_diagonal() {
    let walker = walker(|_| {});
    assert_eq!(run(&walker, Motion::default(), EAST, 60).position_mm, [6000, 0, 0]);
    let diagonal = run(&walker, Motion::default(), Wish { walk: [-128, -128], ..EAST }, 60);
    assert!((from_mm(diagonal.position_mm).length() - 6.0).abs() < 0.03);
}

#[test]
fn a_jump_rises_as_far_as_its_speed_allows_and_lands() {
    let walker = walker(|_| {});
    let mut motion =
        walker.step(Motion { grounded: true, ..Motion::default() }, Wish { jump: true, ..Wish::default() });
    let mut apex = 0;
    for _ in 0..60 {
        motion = walker.step(motion, Wish::default());
        apex = apex.max(motion.position_mm[1]);
    }
    // v^2 / 2g is 1.225 m, less half a tick's travel.
    assert!((1150..1225).contains(&apex), "{apex}");
    assert_eq!(motion, Motion { grounded: true, ..Motion::default() });
}

#[test]
fn a_wall_stops_one_axis_and_leaves_the_other() {
    let walker = walker(|mesh| block(mesh, [2.5, 0.0], [1.0, 90.0], 3.0));
    let [x, _, z] = run(&walker, Motion::default(), Wish { walk: [90, 90], ..EAST }, 60).position_mm;
    assert!((1595..=1605).contains(&x) && z > 4200, "{x} {z}");
}

#[test]
fn a_step_is_climbed_only_if_it_is_low_enough() {
    for (height, end_y) in [(0.2, 200), (0.44, 440), (0.7, 0)] {
        let walker = walker(|mesh| block(mesh, [12.0, 0.0], [20.0, 20.0], height));
        assert_eq!(run(&walker, Motion::default(), EAST, 60).position_mm[1], end_y, "{height}");
    }
}

#[test]
fn a_slope_is_climbed_and_descended_on_foot_only_if_it_is_gentle() {
    let gentle = ramp(45.0);
    let top = run(&gentle, Motion::default(), EAST, 60);
    assert!(top.grounded && (top.position_mm[1] - 5000).abs() < 110, "{top:?}");
    assert!((1..60).all(|ticks| run(&gentle, top, Wish { walk: [-127, 0], ..EAST }, ticks).grounded));
    for degrees in [55.0, 60.0, 70.0] {
        assert!(run(&ramp(degrees), Motion::default(), EAST, 120).position_mm[1] < 200, "{degrees}");
    }
}

#[test]
fn a_player_who_lands_on_a_steep_slope_slides_to_its_foot() {
    for degrees in [55.0, 70.0] {
        let end =
            run(&ramp(degrees), Motion { position_mm: [3000, 8000, 0], ..Motion::default() }, Wish::default(), 240);
        assert!(end.grounded && end.position_mm[1] == 0, "{degrees}: {end:?}");
    }
}

#[test]
fn a_low_ceiling_admits_only_a_crouch_and_keeps_it() {
    let walker = ceiling(1.4);
    assert!(run(&walker, Motion::default(), EAST, 60).position_mm[0] < 2000);
    let under = run(&walker, Motion::default(), Wish { crouch: true, ..EAST }, 80);
    assert_eq!(under.position_mm[0], 4000);
    assert!(walker.step(under, Wish::default()).crouched);
}

#[test]
fn a_ceiling_ends_a_jump() {
    let (walker, start) = (ceiling(2.2), Motion { position_mm: [5000, 0, 0], grounded: true, ..Motion::default() });
    let heights =
        (1..40).map(|ticks| run(&walker, start, Wish { jump: true, ..Wish::default() }, ticks).position_mm[1]);
    assert!((250..=403).contains(&heights.max().unwrap()));
}

#[test]
fn neither_top_speed_nor_a_long_fall_passes_through_a_sheet() {
    let mut walker = walker(|mesh| quad(mesh, [[5., 0., -9.], [5., 0., 9.], [5., 9., 9.], [5., 9., -9.]]));
    let high = Motion { position_mm: [0, 900_000, 0], ..Motion::default() };
    assert_eq!(run(&walker, high, Wish::default(), 1200).position_mm, [0; 3]);
    walker.settings.speed = 120.0;
    assert!(run(&walker, Motion::default(), EAST, 30).position_mm[0] < 4610);
}

#[test]
fn a_player_who_walks_off_the_level_falls_out() {
    let walker = walker(|_| {});
    assert!(walker.has_fallen_out(&run(&walker, Motion::default(), EAST, 620)));
}

#[test]
fn random_play_never_crosses_a_triangle_or_leaves_the_yard() {
    let level = yard::map(0).unwrap().level;
    let walker = Walker::new(Movement::default(), Arc::clone(&level));
    let waist = |motion: Motion| (from_mm(motion.position_mm) + Vec3::Y * 0.87).to_array();
    let mut highest = 0;
    for seed in 0..16 {
        let (mut rng, mut wish) = (Rng::new(seed), Wish::default());
        let mut motion = Motion { position_mm: [13_000, 0, 13_000], ..Motion::default() };
        for _ in 0..6000 {
            if rng.below(30) == 0 {
                let walk = [rng.next_u64() as i8, rng.next_u64() as i8];
                wish = Wish { walk, jump: rng.below(3) == 0, crouch: rng.below(5) == 0 };
            }
            let before = motion;
            motion = walker.step(before, wish);
            assert!(!level.blocks(waist(before), waist(motion)), "{before:?} to {motion:?}");
            assert!(
                motion.position_mm[1] > -460 && motion.position_mm.iter().all(|mm| mm.abs() < 20_000),
                "{motion:?}"
            );
            highest = highest.max(if motion.grounded { motion.position_mm[1] } else { 0 });
        }
    }
    assert!(highest >= 1500, "nobody reached the platform");
}
