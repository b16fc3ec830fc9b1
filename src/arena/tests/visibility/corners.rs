//! Tests that no player pops into view late, however either player comes round the wall or over it. Each test plays the
//! same scenario with visibility off and on, and compares the two runs.

use super::*;
use crate::arena::Harm;
use crate::rewind::Body;

/// A way for A, who starts at `from`, to come into sight of B, who stands at `other`.
struct Approach {
    name: &'static str,
    settings: Value,
    /// The wall's height, in metres.
    height: f32,
    from: [f32; 3],
    other: [f32; 3],
    /// Plays A's part. It is called before each tick, with the number of ticks so far.
    act: fn(&mut Yard, u64),
}

/// Sets A's controls.
fn press(yard: &mut Yard, controls: Controls) {
    yard.0.half(A).set_controls(controls);
}

/// Returns every approach to test. Some go round the corner of a tall wall, and the others go over a wall 5 m high.
fn approaches() -> Vec<Approach> {
    let walk: fn(&mut Yard, u64) = |yard, _| press(yard, east());
    let round = |name, settings, act| Approach {
        name,
        settings,
        height: TALL,
        from: [-20.0, 0.0, 1.0],
        other: [-3.0, 0.0, -25.0],
        act,
    };
    let over = |name, settings, act| Approach {
        height: 5.0,
        from: [-40.0, 0.0, 1.0],
        other: [-35.0, 0.0, -25.0],
        ..round(name, settings, act)
    };
    let node = |kind: &str, x: f32, mut keys: Value| {
        (keys["kind"], keys["min"], keys["max"]) = (json!(kind), json!([x, 0, 0.5]), json!([x + 2.0, 0.1, 3]));
        json!({"node": {"it": keys}})
    };
    let ladder = json!({"node": {"it": {"kind": "ladder", "min": [-41, 0, 0.25], "max": [-39, 5, 0.35], "speed": 4}}});
    let rocket =
        json!({"health": 9999, "weapon": [{"projectile": {"speed": 60}, "splash": {"radius": 4, "knockback": 16}}]});
    vec![
        round("walk", json!({}), walk),
        round("sprint", json!({"movement": {"sprint_speed": 14}}), |yard, _| {
            press(yard, Controls { sprint: true, ..east() })
        }),
        round("dash", json!({"movement": {"dash": {"speed": 45, "duration_ms": 300}}}), |yard, tick| {
            press(yard, Controls { dash: tick == 100, ..east() });
        }),
        round("level pad", node("pad", -12.0, json!({"velocity": [40, 3, 0]})), walk),
        round("teleporter", node("teleporter", -12.0, json!({"to": [9, 0, -9]})), walk),
        round("knock", json!({}), |_, tick| {
            if tick == 5 {
                PENDING_ACTIONS.with_borrow_mut(|actions| {
                    actions.push(Box::new(|world, out| {
                        world.harm(&Harm { push: [45.0, 4.0, 0.0], ..Harm::new(A, 1) }, out);
                    }));
                });
            }
        }),
        over("upright pad", node("pad", -37.0, json!({"velocity": [0, 25, 0]})), walk),
        over("aimed pad", node("pad", -37.0, json!({"to": [-30, 12, 1]})), walk),
        over(
            "lift",
            node("lift", -37.0, json!({"travel": [0, 12, 0], "speed": 20, "trigger": "player"})),
            |yard, tick| {
                press(yard, if tick < 38 { east() } else { Controls::default() });
            },
        ),
        over("ladder", ladder, |yard, _| press(yard, Controls { walk: [0.0, -1.0], ..east() })),
        over("air jumps", json!({"movement": {"air_jumps": 4}}), |yard, tick| {
            press(yard, Controls { jump: tick % 12 == 0, ..Controls::default() });
        }),
        over("rocket jump", rocket, |yard, tick| {
            if tick == 5 {
                yard.fire(A, 0, [-40.0, 0.0, 1.01]);
            }
        }),
    ]
}

/// Returns whether `eye` has a clear line to the top, the bottom or either side of a standing `body`.
fn is_in_sight(level: &Level, eye: [f32; 3], body: &Body) -> bool {
    let across = (Vec3::from(body.position) - Vec3::from(eye)).cross(Vec3::Y).normalize() * 0.39;
    let points = [Vec3::Y * 1.79, Vec3::Y * 0.01, Vec3::Y + across, Vec3::Y - across];
    points.into_iter().any(|point| !level.blocks(eye, (Vec3::from(body.position) + point).into()))
}

/// The position of one player's eye in a frame, and the other player's body if it is drawn.
type Frame = ([f32; 3], Option<Body>);

/// Plays `approach` for 260 ticks, with visibility on if `hides` is true. Returns the match, and A's and B's frames for
/// each tick.
fn play(approach: &Approach, one_way_ticks: u64, hides: bool) -> (Yard, Vec<[Frame; 2]>) {
    let mut settings = approach.settings.clone();
    settings["visibility"] = json!({"enabled": hides});
    let mut yard = Yard::of(harness(settings, approach.height, &[approach.from, approach.other]), 2);
    [A, B].into_iter().for_each(|id| yard.0.conditions(id).one_way_ticks = one_way_ticks);
    yard.0.run(200);
    let frame = |tick| {
        (approach.act)(&mut yard, tick);
        yard.0.run(1);
        [A, B].map(|id| (yard.me(id).eye, yard.scene(id).players.first().copied()))
    };
    let frames = (0..260).map(frame).collect();
    (yard, frames)
}

#[test]
fn neither_side_is_ever_missing_from_a_frame_in_which_the_other_could_see_it() {
    let mut faults = Vec::new();
    for (approach, one_way_ticks) in approaches().iter().flat_map(|it| [1, 4, 8].map(|ticks| (it, ticks))) {
        let [(mut yard, truth), (_, frames)] = [false, true].map(|hides| play(approach, one_way_ticks, hides));
        let (level, name) = (yard.0.half(A).level(), approach.name);
        for side in 0..2 {
            let in_sight =
                |&tick: &usize| matches!(truth[tick][side], (eye, Some(body)) if is_in_sight(level, eye, &body));
            let seen: Vec<usize> = (0..frames.len()).filter(in_sight).collect();
            assert!(seen.len() > 5 && seen[0] > 0, "{name} {side}: {seen:?}");
            assert!(frames[0][side].1.is_none() || name == "rocket jump", "{name} {side} is sent from the start");
            let missed: Vec<_> = seen.into_iter().filter(|&tick| frames[tick][side] != truth[tick][side]).collect();
            faults.extend(
                (!missed.is_empty()).then(|| format!("{name}, {one_way_ticks} ticks, side {side}: {missed:?}")),
            );
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn whichever_comes_round_the_corner_a_shot_in_the_first_frame_with_a_clear_line_hits() {
    for (walker, one_way_ticks) in [A, B].into_iter().flat_map(|id| [1, 4, 8].map(|ticks| (id, ticks))) {
        let mut places = [[-9.0, 0.0, 2.0], [-3.0, 0.0, -25.0]];
        places.swap(0, walker.slot());
        let [mut truth, mut yard] =
            [false, true].map(|hides| walled_match(json!({"visibility": {"enabled": hides}}), &places));
        for yard in [&mut truth, &mut yard] {
            [A, B].into_iter().for_each(|id| yard.0.conditions(id).one_way_ticks = one_way_ticks);
            yard.0.run(200);
            yard.0.half(walker).set_controls(east());
        }
        assert_eq!(yard.drawn_players(A), []);
        let edge = (0..200).find_map(|_| {
            [&mut truth, &mut yard].into_iter().for_each(|yard| yard.0.run(1));
            let (eye, feet) = (truth.me(A).eye, Vec3::from(truth.scene(A).players[0].position));
            let edge = (feet + Vec3::new(0.3, 1.0, 0.0)).into();
            (!truth.0.half(A).level().blocks(eye, edge)).then_some(edge)
        });
        yard.fire(A, 0, edge.unwrap());
        let outcomes: Vec<_> = yard.verdicts(30).iter().map(|it| it.outcome).collect();
        assert_eq!(outcomes, [Outcome::Hit], "{walker} {one_way_ticks}");
    }
}
