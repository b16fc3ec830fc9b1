//! The rewound ray against arithmetic and a brute-force oracle. Targets move 0.1 m a tick and have a 0.4 m radius.

use std::time::Duration;

use glam::DVec3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Rng;
use crate::geometry::{Aim, Ray, Shape};
use crate::protocol::PlayerId;
use crate::time::{Tick, View, ViewTime};

const CROUCHED: u8 = 1;
const DOOR: u8 = 2;

fn capsule(name: &str, a: [f32; 3], b: [f32; 3], radius: f32) -> Hitbox {
    Hitbox::new(name, Shape::Capsule { a, b, radius })
}

fn hitboxes() -> Hitboxes {
    Hitboxes::new(vec![
        vec![
            capsule("body", [0., 0.4, 0.], [0., 1.1, 0.], 0.4),
            capsule("head", [0., 1.62, 0.], [0., 1.62, 0.], 0.2),
            capsule("arm", [0.3, 1.3, 0.], [0.5, 1.3, -0.7], 0.08),
        ],
        vec![capsule("body", [0., 0.4, 0.], [0., 0.5, 0.], 0.4)],
        vec![Hitbox::new("door", Shape::Cuboid { min: [-1., 0., -0.1], max: [1., 2., 0.1] })],
    ])
}

/// Ticks 80 to 110 of a world that `poses` describes.
fn history<const N: usize>(poses: impl Fn(u64) -> [Option<Pose>; N]) -> History {
    let mut history = History::new(N);
    (80..=110).for_each(|tick| history.record(Tick(tick), &poses(tick)));
    history
}

fn at(x: f32, z: f32) -> Option<Pose> {
    Some(Pose::at([x, 0.0, z]))
}

/// The slot and part that a shot along -Z from (`x`, `y`, 0) meets.
fn shoot(history: &History, view: View, x: f32, y: f32) -> Option<(u16, u8)> {
    let ray = Ray { origin: [x, y, 0.0], direction: [0.0, 0.0, -1.0] };
    history.picture(view)?.cast(&hitboxes(), &ray, 100.0, |_| true).map(|hit| (hit.body.id.0, hit.part))
}

fn view(tick: u64) -> View {
    View::at(Tick(tick))
}

#[test]
fn two_centimetres_inside_an_edge_hits_and_two_outside_misses() {
    for speed in [0.1, -0.1] {
        let history = history(|tick| [at(speed * tick as f32, -10.0)]);
        for (view, ticks) in [(view(95), 95.0), (View::new(Tick(95), Tick(98), 64).unwrap(), 95.75)] {
            for side in [-1.0, 1.0] {
                assert_eq!(shoot(&history, view, speed * ticks + side * 0.38, 0.8), Some((0, 0)));
                assert_eq!(shoot(&history, view, speed * ticks + side * 0.42, 0.8), None);
            }
        }
    }
}

#[test]
fn a_view_across_a_lost_snapshot_blends_its_own_two_ticks() {
    // The target turns back at tick 96, which the client never saw.
    let history = history(|tick| [at(-0.1 * tick.abs_diff(96) as f32, -10.0)]);
    let body = history.picture(View::new(Tick(94), Tick(98), 128).unwrap()).unwrap().body(PlayerId(0)).unwrap();
    assert_eq!(body.position, [-0.2, 0.0, -10.0]);
}

#[test]
fn a_player_who_joined_after_the_view_leaves_no_ghost() {
    let newcomer = Some(Pose { life: 1, ..Pose::at([0.0, 0.0, -10.0]) });
    let history = history(|tick| [if tick < 90 { at(5.0, -10.0) } else { newcomer.filter(|_| tick >= 108) }]);
    for view in [view(100), View::new(Tick(107), Tick(108), 255).unwrap(), View::new(Tick(89), Tick(90), 1).unwrap()] {
        assert_eq!(history.picture(view).unwrap().bodies().count(), 0);
    }
    assert!(history.picture(view(79)).is_none());
}

#[test]
fn a_dash_rewinds_but_nothing_is_hittable_mid_teleport() {
    let midway = View::new(Tick(99), Tick(100), 128).unwrap();
    let dash = history(|tick| [at(2.0 * (tick as f32 - 99.0), -10.0)]);
    assert_eq!(shoot(&dash, midway, 1.0, 0.8), Some((0, 0)));

    let arrived = Some(Pose { mark: 1, ..Pose::at([20.0, 0.0, -10.0]) });
    let teleport = history(|tick| [if tick < 100 { at(0.0, -10.0) } else { arrived }]);
    assert!((2..=40).all(|half_metres| shoot(&teleport, midway, half_metres as f32 / 2.0, 0.8).is_none()));
    assert_eq!(shoot(&teleport, midway, 0.0, 0.8), Some((0, 0)));
}

#[test]
fn the_nearer_of_two_players_is_hit_in_either_slot_order() {
    assert_eq!(shoot(&history(|_| [at(0.0, -5.0), at(0.0, -5.3)]), view(100), 0.0, 0.8), Some((0, 0)));
    assert_eq!(shoot(&history(|_| [at(0.0, -5.3), at(0.0, -5.0)]), view(100), 0.0, 0.8), Some((1, 0)));
}

#[test]
fn every_slot_of_a_crowd_at_the_worlds_edge_can_be_grazed_from_the_side_or_from_above() {
    let x_of = |slot: usize| 3500.0 + 3.0 * slot as f32;
    let history = history::<161>(|_| std::array::from_fn(|slot| at(x_of(slot), -10.0)));
    let (picture, hitboxes) = (history.picture(view(100)).unwrap(), hitboxes());
    for slot in 0..161 {
        let down = |beside: f32| Ray { origin: [x_of(slot) - beside, 9.0, -10.0], direction: [0.0, -1.0, 0.0] };
        assert_eq!(shoot(&history, view(100), x_of(slot) - 0.39, 0.8), Some((slot as u16, 0)));
        assert_eq!(picture.cast(&hitboxes, &down(0.39), 100.0, |_| true).unwrap().body.id.slot(), slot);
        let near = picture.near_miss(&hitboxes, &down(1.2), 100.0, |_| true).unwrap();
        assert!(near.body.id.slot() == slot && (near.miss_by - 0.8).abs() < 1e-3, "{near:?}");
    }
}

#[test]
fn a_door_or_an_ally_blocks_only_if_it_was_there_at_the_view() {
    for stance in [DOOR, 0] {
        let blocker = |tick| Some(Pose { stance, ..Pose::at([if tick < 104 { 3.0 } else { 0.0 }, 0.0, -5.0]) });
        let history = history(|tick| [at(0.0, -10.0), blocker(tick)]);
        assert_eq!(shoot(&history, view(100), 0.0, 0.8), Some((0, 0)));
        assert_eq!(shoot(&history, view(104), 0.0, 0.8), Some((1, 0)));
    }
}

#[test]
fn a_head_shot_viewed_before_a_crouch_hits_the_head() {
    let stance = |tick| if tick < 100 { 0 } else { CROUCHED };
    let history = history(|tick| [Some(Pose { stance: stance(tick), ..Pose::at([0.0, 0.0, -10.0]) })]);
    assert_eq!(shoot(&history, view(97), 0.0, 1.65), Some((0, 1)));
    assert_eq!(shoot(&history, view(100), 0.0, 1.65), None);
}

#[test]
fn hitboxes_turn_with_the_player() {
    // A quarter turn to the left takes the arm's tip from (0.5, -0.7) to (-0.7, -0.5).
    let history =
        history(|tick| [Some(Pose { yaw: if tick < 100 { 0 } else { 16384 }, ..Pose::at([0.0, 0.0, -10.0]) })]);
    assert_eq!([99, 100].map(|tick| shoot(&history, view(tick), -0.7, 1.3)), [None, Some((0, 2))]);
}

#[test]
fn skipped_ticks_show_the_world_standing_still() {
    let mut history = history(|tick| [at(0.1 * tick as f32, -10.0)]);
    history.record(Tick(230), &[at(11.1, -10.0)]);
    assert_eq!(history.body(Tick(200), 0).unwrap().position(), [11.0, 0.0, -10.0]);
}

fn rule(claimed: View, rtt_ms: u64, floor: u64) -> (f64, Option<Clamp>) {
    let ruling = ViewPolicy::default().rule(claimed, Tick(100), Duration::from_millis(rtt_ms), Tick(floor).into());
    (ruling.used.time().since(ViewTime::default()), ruling.clamp)
}

#[test]
fn a_view_of_exactly_the_newest_tick_is_judged_normally() {
    assert_eq!(rule(view(100), 0, 99), (100.0, None));
    assert_eq!(shoot(&history(|_| [at(0.0, -10.0)]), view(110), 0.0, 0.8), Some((0, 0)));
}

#[test]
fn each_bound_clamps_and_is_named() {
    assert_eq!(rule(view(105), 100, 0), (100.0, Some(Clamp::Future)));
    assert_eq!(rule(View::new(Tick(98), Tick(102), 64).unwrap(), 100, 0), (99.0, Some(Clamp::Future)));
    assert_eq!(rule(view(84), 100, 95), (95.0, Some(Clamp::Backwards)));
    assert_eq!(rule(view(75), 100, 0), (82.0, Some(Clamp::Latency)));
    assert_eq!(rule(view(50), 700, 70), (70.0, Some(Clamp::Window)));
    let all = ViewPolicy::default().rule(view(50), Tick(100), Duration::ZERO, Tick(60).into());
    assert_eq!(all.broken().collect::<Vec<_>>(), [Clamp::Window, Clamp::Latency, Clamp::Backwards]);
}

/// Where a ray first comes within `radius` of a segment, found by search in double precision with no closed form, and
/// how close it comes to only grazing it.
fn oracle(origin: DVec3, direction: DVec3, a: DVec3, b: DVec3, radius: f64) -> (Option<f64>, f64) {
    let clearance = |t: f64| {
        let point = origin + direction * t;
        let share = if a == b { 0.0 } else { ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0) };
        point.distance(a.lerp(b, share)) - radius
    };
    let (mut low, mut high) = (0.0, 200.0);
    for _ in 0..60 {
        let third = (high - low) / 3.0;
        if clearance(low + third) < clearance(high - third) { high -= third } else { low += third }
    }
    let margin = clearance(low).abs().min(clearance(0.0).abs());
    if clearance(low) > 0.0 || clearance(0.0) <= 0.0 {
        return (None, margin);
    }
    let (mut outside, mut inside) = (0.0, low);
    for _ in 0..50 {
        let middle = f64::midpoint(outside, inside);
        if clearance(middle) > 0.0 { outside = middle } else { inside = middle }
    }
    (Some(inside), margin)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_rewound_ray_equals_a_brute_force_oracle(seed: u64, slots in 1usize..40, span in 0u64..=12, fraction: u8) {
        let mut rng = Rng::new(seed);
        let mut spread = |metres: f32| (rng.unit() - 0.5) * metres;
        let centre = spread(600.0);
        let frames: Vec<[Option<Pose>; 2]> = (0..slots).map(|_| {
            let (x, y, z, yaw) = (centre + spread(12.0), spread(2.0), spread(12.0), spread(6e4) as i32);
            let from = Pose { yaw: yaw as u16, stance: u8::from(spread(1.0) > 0.3), ..Pose::at([x, y, z]) };
            let moved = Pose::at([x + spread(3.0), y, z + spread(3.0)]);
            let to = Pose { yaw: yaw as u16, mark: u8::from(spread(1.0) > 0.4), ..moved };
            [Some(from).filter(|_| spread(1.0) < 0.4), Some(to).filter(|_| spread(1.0) < 0.4)]
        }).collect();
        let last = usize::from(span > 0);
        let mut history = History::new(slots);
        history.record(Tick(10), &frames.iter().map(|pair| pair[0]).collect::<Vec<_>>());
        history.record(Tick(10 + span), &frames.iter().map(|pair| pair[last]).collect::<Vec<_>>());
        let origin = [centre + spread(30.0), spread(4.0) + 1.0, spread(30.0)];
        let near = frames[0][0].map_or([centre, 0.0, 0.0], |pose| pose.position());
        let aim = Aim::towards(origin, [near[0] + spread(2.0), near[1] + 0.9 + spread(2.0), near[2]]);
        let ray = Ray { origin, direction: aim.direction() };

        let wide = |v: [f32; 3]| DVec3::from(v.map(f64::from));
        let (mut entries, mut margin, hitboxes) = (Vec::new(), f64::INFINITY, hitboxes());
        for (slot, pair) in frames.iter().enumerate() {
            let (Some(from), Some(to)) = (pair[0], pair[last]) else { continue };
            let share = if from.mark == to.mark { f64::from(fraction) / 256.0 } else { 0.0 };
            let [start, end] = [from, to].map(|pose| DVec3::from(pose.position_mm.map(f64::from)) / 1000.0);
            let rotation = glam::DQuat::from_rotation_y(f64::from(from.yaw) / 65536.0 * std::f64::consts::TAU);
            for (part, hitbox) in hitboxes.parts(from.stance).iter().enumerate() {
                let Shape::Capsule { a, b, radius } = hitbox.shape else { unreachable!() };
                let [a, b] = [a, b].map(|end_point| start.lerp(end, share) + rotation * wide(end_point));
                let (entry, clear) = oracle(wide(origin), wide(ray.direction).normalize(), a, b, radius.into());
                entries.extend(entry.map(|distance| (distance, slot as u16, part as u8)));
                margin = margin.min(clear);
            }
        }
        entries.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Single precision may fall either way within half a millimetre of a graze or of a tie.
        prop_assume!(margin > 5e-4 && entries.get(1).is_none_or(|second| second.0 - entries[0].0 > 5e-3));

        let view = View::new(Tick(10), Tick(10 + span), fraction).unwrap();
        let found = history.picture(view).unwrap().cast(&hitboxes, &ray, 150.0, |_| true);
        prop_assert_eq!(found.map(|hit| (hit.body.id.0, hit.part)), entries.first().map(|first| (first.1, first.2)));
        prop_assert!(found.is_none_or(|hit| (f64::from(hit.distance) - entries[0].0).abs() < 2e-3));
    }
}
