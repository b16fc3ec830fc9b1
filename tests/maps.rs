//! Tests the map loader, the ray caster, the character controller and the bots on real exported levels. The expected
//! figures were computed with other tools.
//!
//! Run with `TICKBACK_MAPS=FOLDER cargo test --test maps`. The folder holds `zdm2.glb` (from Blender), `wall-high.glb`
//! (from Unity) and `zdm2-rays.csv`, whose distances come from testing every triangle in double precision.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use glam::Vec3;
use serde_json::json;
use tickback::arena::{Arena, ArenaClient, Controls, Deathmatch, Objective, World};
use tickback::bots::{Script, Sim};
use tickback::config::{Config, load_map};
use tickback::geometry::{Level, Ray};
use tickback::harness::Harness;
use tickback::mode::{Modes, Outbox, Phase};
use tickback::protocol::{PlayerId, Role};
use tickback::rewind::Pose;

const RAY_TOLERANCE_M: f64 = 0.005;
/// The expected bounds are rounded to millimetres.
const BOUNDS_TOLERANCE_M: f32 = 0.001;

/// Returns the path of the file `name` in the folder `TICKBACK_MAPS`.
fn file(name: &str) -> PathBuf {
    let folder = std::env::var_os("TICKBACK_MAPS").expect("set TICKBACK_MAPS to the folder that holds zdm2.glb");
    PathBuf::from(folder).join(name)
}

/// Loads the level in the file `name`.
fn level(name: &str) -> Arc<Level> {
    load_map(file(name)).unwrap_or_else(|error| panic!("{}: {error}", file(name).display())).level
}

fn assert_bounds(level: &Level, expected: [[f32; 3]; 2]) {
    let found = level.bounds();
    let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
    assert!(pairs.all(|(a, b)| (a - b).abs() <= BOUNDS_TOLERANCE_M), "{found:?} is not {expected:?}");
}

#[test]
fn a_level_from_blender_has_its_triangles_and_bounds() {
    let level = level("zdm2.glb");
    assert_eq!(level.triangle_count(), 58_772);
    assert_bounds(&level, [[-33.879, -11.968, -29.290], [43.321, 23.984, 30.310]]);
}

#[test]
fn a_wall_from_unity_loads_without_its_texture() {
    let level = level("wall-high.glb");
    assert_eq!(level.triangle_count(), 208);
    assert_bounds(&level, [[-0.75, 0.0, -0.35], [0.75, 1.7, 0.35]]);
}

#[test]
fn every_ray_stops_where_brute_force_says() {
    let level = level("zdm2.glb");
    let table = std::fs::read_to_string(file("zdm2-rays.csv")).expect("zdm2-rays.csv should be in TICKBACK_MAPS");
    let (mut hits, mut misses) = (0, 0);
    let mut worst_m = 0.0_f64;
    for row in table.lines().skip(1) {
        let numbers: Vec<f64> = row.split_terminator(',').map(|cell| cell.parse().unwrap()).collect();
        let (origin, direction) = (glam::DVec3::from_slice(&numbers), glam::DVec3::from_slice(&numbers[3..]));
        let ray = Ray { origin: origin.as_vec3().into(), direction: direction.normalize().as_vec3().into() };
        match (level.cast(&ray, Level::MAX_EXTENT), numbers.get(6)) {
            (None, None) => misses += 1,
            (Some(found), Some(expected)) => {
                let error_m = (f64::from(found) - expected).abs();
                assert!(error_m <= RAY_TOLERANCE_M, "{row}: found {found}");
                hits += 1;
                worst_m = worst_m.max(error_m);
            }
            (found, _) => panic!("{row}: found {found:?}"),
        }
    }
    assert_eq!(hits + misses, 300);
    println!("{hits} hits, {misses} misses, worst error {:.3} mm", worst_m * 1000.0);
}

/// The number of times that a player moved between two ticks. `MoveAuditor` writes this counter and the next two.
static MOVES: AtomicU64 = AtomicU64::new(0);
/// The number of moves that passed through a triangle of the level.
static CROSSINGS: AtomicU64 = AtomicU64::new(0);
/// The longest time that any player stayed within a metre of one place.
static LONGEST_STAY_TICKS: AtomicU64 = AtomicU64::new(0);

/// An objective that follows each player from tick to tick. It counts the moves that pass through the level, and
/// measures how long a player stays within a metre of one place.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
struct MoveAuditor {
    /// Each player's pose at the previous tick.
    #[serde(skip)]
    last: BTreeMap<PlayerId, Pose>,
    /// The place where each player's current stay began, and the stay's length in ticks.
    #[serde(skip)]
    stays: BTreeMap<PlayerId, (Vec3, u64)>,
}

impl Objective for MoveAuditor {
    const NAME: &'static str = "arena";

    fn tick(&mut self, world: &mut World, _: &mut Outbox) -> Phase {
        let above = |pose: Pose, metres: f32| (Vec3::from(pose.position()) + Vec3::Y * metres).to_array();
        for (id, pose) in world.players() {
            let moved = |before: &Pose| before.life == pose.life && before.position_mm != pose.position_mm;
            if let Some(before) = self.last.insert(id, pose).filter(moved) {
                // These heights are the two ends of a crouched collider's axis.
                let crossed = [0.4, 0.9].into_iter().any(|up| world.level().blocks(above(before, up), above(pose, up)));
                MOVES.fetch_add(1, Relaxed);
                CROSSINGS.fetch_add(crossed.into(), Relaxed);
            }
            let ground = Vec3::from(pose.position()).with_y(0.0);
            let stay = self.stays.entry(id).or_default();
            *stay = if stay.0.distance(ground) < 1.0 { (stay.0, stay.1 + 1) } else { (ground, 0) };
            LONGEST_STAY_TICKS.fetch_max(stay.1, Relaxed);
        }
        Phase::Playing
    }
}

#[test]
fn sixteen_acrobats_in_ten_minutes_never_pass_through_a_triangle_or_stick() {
    let modes = Modes::default().with(Arena::<MoveAuditor>::default());
    let scenario = std::fs::read_to_string(file("../scenarios/zdm2.toml")).unwrap();
    let classes = "
        [room.range.class]
        plain = {}
        nimble.movement = { acceleration = 40, air_acceleration = 10, sprint_speed = 9, air_jumps = 1, dash = {} }";
    let config = scenario.replace("../maps/zdm2.glb", file("zdm2.glb").to_str().unwrap()) + classes;
    let link = "link = { rtt_ms = 150, jitter_ms = 20, loss = 0.05 }";
    let group = |class| format!("[[bot]]\nname = '{class}'\nclass = '{class}'\ncount = 8\nmove = 'acrobat'\n{link}\n");
    let script = format!("duration_s = 600\nroom = 'range'\n{}{}", group("plain"), group("nimble"));
    let sim = Sim::new(Config::parse(&config, &modes).unwrap());
    let report = sim.run(&Script::parse(&script, &modes).unwrap()).unwrap();
    let [moves, crossings, stay] = [&MOVES, &CROSSINGS, &LONGEST_STAY_TICKS].map(|count| count.load(Relaxed));
    println!("{report}{moves} moves, {crossings} through a triangle; the longest stay was {stay} ticks");
    assert!(moves > 400_000 && crossings == 0 && stay < 600);
    for class in ["plain", "nimble"] {
        // A bot that gets over the outer wall falls to its death, and cannot predict its next spawn.
        let get = |field| report.get(class, field).unwrap();
        assert!(get("walked_m") > 15_000.0 && get("corrections") <= get("deaths"));
    }
}

/// Has a player hold the input `walk` for six seconds on `level`, and returns the player's position at each tick of the
/// last second. Panics if the player is off the ground in that second.
fn positions_in_last_second(level: &str, settings: serde_json::Value, walk: [f32; 2]) -> Vec<[f32; 3]> {
    let map = load_map(file(&format!("../faults/levels/{level}.gltf"))).unwrap();
    let mut harness = Harness::on_map(&Arena::<Deathmatch>::default(), &settings, map).unwrap();
    let id = harness.join(Role::Player, None, ArenaClient::new).unwrap();
    let mut controls = Controls::default();
    controls.walk = walk;
    harness.half(id).set_controls(controls);
    harness.run(300);
    let mut next = |_| {
        harness.run(1);
        harness.half(id).scene().unwrap().me.filter(|me| me.grounded).expect(level).position
    };
    (0..60).map(&mut next).collect()
}

#[test]
fn levels_that_have_tripped_a_controller_are_walked_or_stood_on() {
    let east = [0.5, 0.0];
    assert_eq!(positions_in_last_second("bevelled-kerb", json!({}), east)[0][1], 0.2);
    assert_eq!(positions_in_last_second("stairs-45", json!({}), east)[0][1], 3.0);
    assert!(positions_in_last_second("low-step-slope", json!({"movement": {"step_height": 0}}), east)[0][1] > 2.0);
    assert_eq!(
        positions_in_last_second("floor-crack", json!({"spawns": [[2, 3, 0]]}), [0.0; 2]),
        [[2.0, 3.0, 0.0]; 60]
    );
    for (level, walk) in [("v-ditch", [0.0; 2]), ("v-ditch", east), ("corner-jitter", east)] {
        let places = positions_in_last_second(level, json!({}), walk);
        assert_eq!(places, [places[0]; 60], "{level}");
    }
}

/// The grid cells in which any player has stood. `FootstepTracker` writes this set and `SPAWNS`.
static FOOTSTEPS: Mutex<BTreeSet<[i32; 3]>> = Mutex::new(BTreeSet::new());
static SPAWNS: Mutex<Vec<[f32; 3]>> = Mutex::new(Vec::new());

/// The side of the grid cells in which walkable ground is found and footsteps are recorded.
const GRID_M: f32 = 0.25;

/// Returns the grid cell that holds `point`.
fn cell_of(point: Vec3) -> [i32; 3] {
    (point / GRID_M).round().as_ivec3().into()
}

/// An objective that records the spawn points and every place where a player has stood.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct FootstepTracker {}

impl Objective for FootstepTracker {
    const NAME: &'static str = "arena";

    fn start(&mut self, world: &mut World, _: &mut Outbox) {
        SPAWNS.lock().unwrap().extend(world.spawns().iter().map(|spawn| spawn.position));
    }

    fn tick(&mut self, world: &mut World, _: &mut Outbox) -> Phase {
        let standing = world.players().filter(|(_, pose)| pose.alive && pose.grounded);
        FOOTSTEPS.lock().unwrap().extend(standing.map(|(_, pose)| cell_of(pose.position().into())));
        Phase::Playing
    }
}

/// Returns a point in each grid cell that a player of the default size can walk or drop to from `starts`. The flood
/// fill uses only rays, so it is independent of the character controller and of the bots' navigation graph.
fn walkable_ground(level: &Level, starts: &[[f32; 3]]) -> Vec<Vec3> {
    let (step, radius, height) = (0.45, 0.4, 1.8);
    let ground = |above: Vec3| {
        let drop = level.cast(&Ray { origin: above.into(), direction: [0.0, -1.0, 0.0] }, 30.0)?;
        Some(above - Vec3::Y * drop)
    };
    let is_clear = |from: Vec3, to: Vec3| !level.blocks(from.into(), to.into());
    let fits = |feet: Vec3| {
        let around =
            (0..16).map(|part| glam::Quat::from_rotation_y(part as f32 * std::f32::consts::TAU / 16.0) * Vec3::X);
        let mut spokes =
            around.flat_map(|direction| [0.6, 1.0, 1.4].map(|up| (feet + Vec3::Y * up, direction * radius)));
        is_clear(feet + Vec3::Y * 0.05, feet + Vec3::Y * height) && spokes.all(|(hub, out)| is_clear(hub, hub + out))
    };
    let mut found: Vec<Vec3> = starts.iter().filter_map(|&start| ground(Vec3::from(start) + Vec3::Y * step)).collect();
    let mut tried = BTreeSet::new();
    let mut next = 0;
    while let Some(&feet) = found.get(next) {
        next += 1;
        for direction in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
            let knee = feet + Vec3::Y * (step + 0.01);
            let beyond = ((knee + direction * GRID_M) / GRID_M).round().with_y(0.0) * GRID_M + Vec3::Y * knee.y;
            let Some(there) = ground(beyond).filter(|_| is_clear(knee, beyond)) else { continue };
            // A player who walks off an edge lands at least the collider's radius beyond the edge.
            let is_a_drop = there.y < feet.y - step;
            let there = if is_a_drop {
                ground(beyond + direction * 2.0 * GRID_M).filter(|landing| landing.y < feet.y - step)
            } else {
                Some(there)
            };
            let has_room = |there: &Vec3| fits(*there) && (!is_a_drop || fits(there.with_y(feet.y)));
            found.extend(there.filter(|&there| tried.insert(cell_of(there))).filter(has_room));
        }
    }
    found
}

#[test]
fn playing_bots_come_within_a_metre_of_nine_tenths_of_the_ground_that_can_be_walked_to() {
    let modes = Modes::default().with(Arena::<FootstepTracker>::default());
    let scenario = std::fs::read_to_string(file("../scenarios/zdm2.toml")).unwrap();
    let config = scenario.replace("../maps/zdm2.glb", file("zdm2.glb").to_str().unwrap());
    let bots = "[[bot]]\ncount = 10\nmove = 'play'\naim = 'none'\nlink = { rtt_ms = 120, loss = 0.03 }";
    let script = Script::parse(&format!("duration_s = 300\nroom = 'range'\n{bots}"), &modes).unwrap();
    let report = Sim::new(Config::parse(&config, &modes).unwrap()).run(&script).unwrap();
    let (ground, footsteps) = (walkable_ground(&level("zdm2.glb"), &SPAWNS.lock().unwrap()), FOOTSTEPS.lock().unwrap());
    let is_visited = |&&feet: &&Vec3| {
        let near = (-4..=4).flat_map(|x| (-4..=4).flat_map(move |z| (-3..=3).map(move |y| glam::ivec3(x, y, z))));
        let mut near = near.filter(|offset| offset.x * offset.x + offset.z * offset.z <= 16);
        near.any(|offset| footsteps.contains(&(glam::IVec3::from(cell_of(feet)) + offset).to_array()))
    };
    let share = ground.iter().filter(is_visited).count() as f32 / ground.len() as f32;
    println!(
        "{report}{:.0} m² can be walked to, and bots came by {:.1}%",
        ground.len() as f32 * GRID_M * GRID_M,
        100.0 * share
    );
    assert!(ground.len() > 10_000 && share >= 0.9);
    assert!(report.get("bot", "longest_stuck_s").unwrap() < 10.0);
}
