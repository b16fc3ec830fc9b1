//! Tests of navigation, on small obstacle courses that each have one way to their goal.
//!
//! The tests check that a bot with `move = "play"` crosses each course, and that the reachability check warns of each
//! course that cannot be crossed. A course is built from boxes, and runs from the origin along the X axis.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::arena::{Arena, ArenaClient, Goal, Objective, Tactics, World};
use crate::geometry::{Level, cuboid};
use crate::harness::Harness;
use crate::mode::{Bot, Map, Mode, Orders, Outbox, Phase, Setup, SharedWork, Table};
use crate::protocol::{EndReason, Role};

/// An objective that sends its one player to `goal`. The match ends with `LIMIT` when the player arrives, or with
/// `ABANDONED` as soon as the player is hurt.
#[derive(Clone, Serialize, Deserialize)]
struct ReachGoal {
    goal: [f32; 3],
}

impl Objective for ReachGoal {
    const NAME: &'static str = "errand";

    fn landmarks(&self) -> Vec<(String, [f32; 3])> {
        vec![("the goal".into(), self.goal)]
    }

    fn tactics(&self) -> Option<Box<dyn Tactics>> {
        Some(Box::new(self.clone()))
    }

    fn tick(&mut self, world: &mut World, _: &mut Outbox) -> Phase {
        let (id, pose) = world.players().next().unwrap();
        match Vec3::from(pose.position()).distance(self.goal.into()) {
            _ if world.health(id) < 100 => Phase::Over(EndReason::ABANDONED),
            ..0.6 => Phase::Over(EndReason::LIMIT),
            _ => Phase::Playing,
        }
    }
}

impl Tactics for ReachGoal {
    fn goal(&mut self, _: &ArenaClient, _: &Orders) -> Option<Goal> {
        Some(Goal::Reach(self.goal))
    }
}

/// A solid box, as its minimum and maximum corners.
type Block = [[f64; 3]; 2];

/// The platform on which a course starts. The platform ends at X = 6.
const START_PLATFORM: Block = [[-2.0, -1.0, -4.0], [6.0, 0.0, 4.0]];
/// A floor that covers the whole course.
const FLOOR: Block = [[-2.0, -1.0, -4.0], [16.0, 0.0, 4.0]];
/// A cliff, 5 m high, that begins where the starting platform ends.
const CLIFF: Block = [[6.0, -1.0, -4.0], [16.0, 5.0, 4.0]];

fn map(blocks: &[Block]) -> Map {
    let triangles = blocks.iter().flat_map(|&[min, max]| cuboid(DVec3::from(min), DVec3::from(max)));
    let triangles: Vec<_> = triangles.map(|triangle| triangle.map(|corner| corner.as_vec3().to_array())).collect();
    Map::new(Arc::new(Level::new(&triangles).unwrap()))
}

/// Returns the reachability warnings for a room with `settings` in a level made of `blocks`.
fn warnings(blocks: &[Block], settings: &Value) -> Vec<String> {
    let mut setup = Setup { table: Table::new(settings.clone()), map: Some(map(blocks)) };
    Arena::<ReachGoal>::default().configure(&mut setup).unwrap().slow_warnings.unwrap()()
}

/// Returns `settings` with `goal` added, and with one spawn near the origin.
fn with_goal(goal: [f32; 3], mut settings: Value) -> Value {
    settings["goal"] = json!(goal);
    settings["spawns"] = json!([[0.3, 0, 0.2]]);
    settings
}

/// Asserts that the course has no warnings, and that a bot reaches `goal` unhurt within 20 s. The bot runs eight times,
/// with and without momentum, and starts at a different point in the cycle of any lift or door each time.
fn assert_bot_crosses(name: &str, blocks: &[Block], goal: [f32; 3], settings: Value) {
    let settings = with_goal(goal, settings);
    let map = map(blocks);
    assert_eq!(warnings(blocks, &settings), [""; 0], "{name}");
    for seed in 0..8 {
        let mut settings = settings.clone();
        if seed % 2 == 1 {
            settings["movement"]["acceleration"] = json!(40);
            if settings["movement"]["gravity"] != 0 {
                settings["movement"]["air_acceleration"] = json!(10);
            }
        }
        let mut harness: Harness<Box<dyn Bot>> =
            Harness::on_map(&Arena::<ReachGoal>::default(), &settings, map.clone()).unwrap();
        harness.run(47 * seed);
        let id =
            harness.join(Role::Player, None, move |welcome| Arena::<ReachGoal>::default().bot(welcome, seed)).unwrap();
        harness.conditions(id).one_way_ticks = 4;
        harness.conditions(id).loss = 0.03;
        harness.start();
        let orders = Orders { movement: "play".into(), ..Orders::default() };
        for _ in 0..20 {
            if harness.ending().is_none() {
                harness.run_with(60, |_, bot, now| bot.act(&orders, now.elapsed()));
            }
        }
        assert_eq!(harness.ending().map(|ending| ending.reason), Some(EndReason::LIMIT), "{name}, seed {seed}");
    }
}

/// Asserts that the course's only warning says that `goal` cannot be reached.
fn assert_unreachable(name: &str, blocks: &[Block], goal @ [x, y, z]: [f32; 3], settings: Value) {
    let expected = format!("the goal at [{x}, {y}, {z}] cannot be reached from the spawns");
    assert_eq!(warnings(blocks, &with_goal(goal, settings)), [expected], "{name}");
}

/// Returns a floor with a wall across it at X = 6. The wall has a doorway of `height`, from Z = `left` to Z = `right`.
fn doorway([left, right]: [f64; 2], height: f64) -> [Block; 4] {
    let wall = |y: f64, [min, max]: [f64; 2]| [[6.0, y, min], [6.1, 9.0, max]];
    [FLOOR, wall(0.0, [-9.0, left]), wall(0.0, [right, 9.0]), wall(height, [left, right])]
}

#[test]
fn a_bot_finds_a_narrow_or_a_low_doorway_wherever_the_doorway_lies_on_the_grid() {
    let goal = [12.0, 0.0, -3.0];
    for left in [1.0, 1.25, 1.5, 1.75] {
        assert_bot_crosses(&format!("narrow at {left}"), &doorway([left, left + 0.9], 2.0), goal, json!({}));
    }
    assert_bot_crosses("low", &doorway([1.0, 3.0], 1.4), goal, json!({}));
    assert_bot_crosses("from above", &doorway([1.0, 2.5], 3.0), goal, json!({"movement": {"gravity": 0}}));
    assert_unreachable("too narrow", &doorway([1.0, 1.7], 2.0), goal, json!({}));
    assert_unreachable("too low", &doorway([1.0, 3.0], 1.2), goal, json!({}));
}

/// At 7 m/s against 20 m/s², a jump rises 1.2 m and lasts 0.7 s, which at 6 m/s is 4.2 m.
#[test]
fn a_bot_jumps_as_high_and_as_far_as_its_class_can() {
    let ledge = |height| [START_PLATFORM, [[6.0, -1.0, -4.0], [16.0, height, 4.0]]];
    let gap = |metres: f64| [START_PLATFORM, [[6.0 + metres, -1.0, -4.0], [20.0, 0.0, 4.0]]];
    let double_jump = || json!({"movement": {"air_jumps": 1}});
    assert_bot_crosses("ledge", &ledge(1.0), [12.0, 1.0, 0.0], json!({}));
    assert_bot_crosses("in the air", &[FLOOR], [12.0, 1.5, 0.0], json!({}));
    assert_bot_crosses("drop", &[START_PLATFORM, [[6.0, -9.0, -4.0], [16.0, -8.0, 4.0]]], [12.0, -8.0, 0.0], json!({}));
    assert_bot_crosses("gap", &gap(3.0), [18.0, 0.0, 0.0], json!({}));
    assert_unreachable("high ledge", &ledge(2.0), [12.0, 2.0, 0.0], json!({}));
    assert_unreachable("wide gap", &gap(5.5), [18.0, 0.0, 0.0], json!({}));
    assert_bot_crosses("high ledge", &ledge(2.0), [12.0, 2.0, 0.0], double_jump());
    assert_bot_crosses("wide gap", &gap(5.5), [18.0, 0.0, 0.0], double_jump());
}

#[test]
fn a_bot_takes_a_ladder_a_pad_a_teleporter_or_a_lift_up_a_cliff() {
    let goal = [12.0, 5.0, 0.0];
    let [min, max] = [[3.0, 0.0, 1.0], [6.0, 0.2, 4.0]];
    let lift = |trigger| json!({"kind": "lift", "min": min, "max": max, "travel": [0, 4.8, 0], "trigger": trigger});
    assert_unreachable("nothing", &[START_PLATFORM, CLIFF], goal, json!({}));
    for way in [
        json!({"kind": "ladder", "min": [5.7, 0, 1.1], "max": [6, 5.1, 1.9]}),
        json!({"kind": "pad", "min": [2, 0, 2], "max": [3, 0.2, 3], "to": [7, 7, 2]}),
        json!({"kind": "pad", "min": [3, 0, 2], "max": [4, 0.2, 3], "velocity": [0, 18, 0]}),
        json!({"kind": "teleporter", "min": [3, 0, 2], "max": [4, 2, 3], "to": [9, 5, 2]}),
        lift("timer"),
        lift("player"),
    ] {
        assert_bot_crosses(&way.to_string(), &[START_PLATFORM, CLIFF], goal, json!({"node": {"way": way}}));
    }
}

#[test]
fn a_bot_waits_for_a_door_and_for_a_ferry_and_goes_round_lava() {
    for trigger in ["timer", "player"] {
        let door =
            json!({"kind": "door", "min": [5.9, 0, 1], "max": [6.2, 3, 3], "travel": [0, 0, 2], "trigger": trigger});
        assert_bot_crosses(trigger, &doorway([1.0, 3.0], 3.0), [12.0, 0.0, -3.0], json!({"node": {"door": door}}));
    }
    let ferry = json!({"kind": "lift", "min": [6, -0.3, 0], "max": [9, 0, 3], "travel": [9, 0, 0], "speed": 4});
    let banks = [START_PLATFORM, [[18.0, -1.0, -4.0], [24.0, 0.0, 4.0]]];
    assert_bot_crosses("ferry", &banks, [22.0, 0.0, 0.0], json!({"node": {"ferry": ferry}}));
    let lava = json!({"kind": "hurt", "min": [5, 0, -4], "max": [10, 0.2, 1], "damage": 20});
    assert_bot_crosses("lava", &[FLOOR], [14.0, 0.0, -2.0], json!({"node": {"lava": lava}}));
}

#[test]
fn check_names_each_spawn_that_is_cut_off_and_in_which_direction() {
    let pit = [[-12.0, -6.0, -4.0], [-2.0, -5.0, 4.0]];
    let island = [[40.0, -1.0, -4.0], [44.0, 0.0, 4.0]];
    let spawns = [[12, 5, 0], [0, 0, 0], [-9, -5, 0], [3, 0, 2], [42, 0, 0], [90, 0, 0]];
    assert_eq!(
        warnings(&[START_PLATFORM, CLIFF, pit, island], &json!({"goal": [0, 0, 0], "spawns": spawns})),
        [
            "spawn 0 at [12, 5, 0] cannot be reached from the other spawns",
            "spawn 2 at [-9, -5, 0] can be reached, but the other spawns cannot be reached from it",
            "spawn 4 at [42, 0, 0] cannot be reached from the other spawns, nor they from it",
        ]
    );
}

#[test]
fn a_goal_that_only_one_class_can_reach_gets_no_warning() {
    let ledge = [START_PLATFORM, [[6.0, -1.0, -4.0], [16.0, 2.0, 4.0]]];
    let classes = json!({"class": {"plain": {}, "nimble": {"movement": {"air_jumps": 1}}}});
    assert_eq!(warnings(&ledge, &with_goal([12.0, 2.0, 0.0], classes)), [""; 0]);
}

#[test]
fn a_bot_that_cannot_get_to_its_goal_keeps_moving() {
    for goal in [[12.0, 2.4, 0.0], [12.0, 30.0, 0.0], [90.0, 0.0, 0.0]] {
        let settings = with_goal(goal, json!({}));
        let mut harness = Harness::on_map(&Arena::<ReachGoal>::default(), &settings, map(&[FLOOR])).unwrap();
        let id = harness.join(Role::Player, None, |welcome| Arena::<ReachGoal>::default().bot(welcome, 1)).unwrap();
        let orders = Orders { movement: "play".into(), ..Orders::default() };
        let mut tally = Default::default();
        harness.run_with(3600, |_, bot, now| bot.act(&orders, now.elapsed()));
        harness.half(id).report(&mut tally);
        assert!(tally.figures["longest_stuck_s"] < 10.0, "{goal:?}: {tally:?}");
    }
}

#[test]
fn a_bot_searches_for_its_route_only_as_far_as_the_rooms_budget_for_the_tick_allows() {
    let settings = with_goal([14.0, 0.0, 0.0], json!({}));
    let mode = Arena::<ReachGoal>::default();
    let mut harness: Harness<Box<dyn Bot>> = Harness::on_map(&mode, &settings, map(&[FLOOR])).unwrap();
    harness.join(Role::Player, None, |welcome| Arena::<ReachGoal>::default().bot(welcome, 1)).unwrap();
    harness.start();
    let room_work = SharedWork::default();
    let orders = Orders { movement: "play".into(), shared_work: Some(room_work.clone()), ..Orders::default() };
    let mut play_after_other_bots_spent = |steps: u32| {
        harness.run_with(600, |_, bot, now| {
            room_work.reset();
            orders.within_budget(0, |_| steps);
            bot.act(&orders, now.elapsed());
        });
        harness.ending().map(|ending| ending.reason)
    };
    assert_eq!(play_after_other_bots_spent(1000), None);
    // The search now expands one node in each tick.
    assert_eq!(play_after_other_bots_spent(999), Some(EndReason::LIMIT));
}
