//! End-to-end tests of client-side prediction for every ability, volume and mover, and for the example's grappling
//! hook. The link has a round trip of 150 ms, with 20 ms of jitter and 5% loss. `FEATS` lists the movements, and the
//! main tests run through all of them.

#[path = "../../examples/grapple.rs"]
#[expect(dead_code, unreachable_pub)]
mod grapple;

use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;

use self::grapple::Hook;
use super::game::Game;
use super::*;
use crate::arena::{Arena, ArenaClient, Buttons, Controls, Event, Me, PawnState};
use crate::geometry::Aim;
use crate::mode::Modes;
use crate::net::Impairment;
use crate::rewind::Outcome;

/// The poor link, as a line of a bot script.
const LINK: &str = "link = { rtt_ms = 150, jitter_ms = 20, loss = 0.05 }";
/// The length of a client's frame. It is under a tick, so that no frame makes two inputs.
const FRAME: Duration = Duration::from_millis(8);

/// A movement that a player can repeat near the middle of the yard, and the way to recognise it.
struct Feat {
    name: &'static str,
    /// The room's TOML keys that enable the movement.
    keys: &'static str,
    /// Returns the controls to hold, given the frame within a round of 400 and the player's metres east of its spawn
    /// point.
    controls: fn(u32, f32) -> Controls,
    /// Returns whether a step from this state, with these controls, must start the movement.
    is_due: fn(&PawnState, &Controls) -> bool,
    /// Returns whether the step from the first state to the second shows the movement.
    shows: fn(&PawnState, &PawnState) -> bool,
    /// The greatest speed that the player reaches, in metres a second.
    top_speed: f32,
}

/// Returns controls that walk east with the strength `x`, or west if `x` is negative.
fn walk(x: f32) -> Controls {
    Controls { walk: [x, 0.0], ..Controls::default() }
}

/// Returns controls that walk east for about a second of each round, and otherwise back to the spawn point. `x` is the
/// player's metres east of the spawn point.
fn out_and_back(frame: u32, x: f32) -> Controls {
    walk(if (20..140).contains(&frame) { 1.0 } else { -x })
}

/// Returns whether a button is down in `frame`, if it is pressed for four frames from each of `starts`.
fn pressed_at<const N: usize>(frame: u32, starts: [u32; N]) -> bool {
    starts.into_iter().any(|start| (start..start + 4).contains(&frame))
}

/// The movements to test. The figures in `shows` are the effect of one tick, mostly in millimetres. For example, a
/// sprint at 9 m/s covers 150 mm, and the first tick of a jump rises 111 mm.
const FEATS: [Feat; 12] = [
    Feat {
        name: "acceleration",
        keys: "movement = { acceleration = 30, friction = 20, air_acceleration = 10 }",
        controls: |frame, x| Controls { jump: pressed_at(frame, [100]), ..out_and_back(frame, x) },
        is_due: |state, controls| controls.walk[0] == 1.0 && state.grounded && state.velocity()[0].abs() < 3.0,
        shows: |before, after| after.velocity_mm_per_s[0] == before.velocity_mm_per_s[0] + 500,
        top_speed: 10.0,
    },
    Feat {
        name: "sprint",
        keys: "movement.sprint_speed = 9",
        controls: |frame, x| Controls { sprint: (50..90).contains(&frame), ..out_and_back(frame, x) },
        is_due: |_, controls| controls.sprint,
        shows: |before, after| after.position_mm[0] == before.position_mm[0] + 150,
        top_speed: 9.0,
    },
    Feat {
        name: "air jump",
        keys: "movement.air_jumps = 1",
        controls: |frame, x| Controls { jump: pressed_at(frame, [30, 80]), ..out_and_back(frame, x) },
        is_due: |state, controls| controls.jump && state.velocity()[1] < 0.0,
        shows: |before, after| after.position_mm[1] == before.position_mm[1] + 111,
        top_speed: 12.0,
    },
    Feat {
        name: "early jump",
        keys: "movement.early_jump_ms = 200",
        controls: |frame, x| Controls { jump: pressed_at(frame, [30, 100]), ..out_and_back(frame, x) },
        is_due: |state, _| state.grounded && state.abilities.early_jump > 0,
        shows: |_, after| after.position_mm[1] == 111,
        top_speed: 10.0,
    },
    Feat {
        name: "late jump",
        keys: "
            movement.late_jump_ms = 200
            node.box = { kind = 'door', min = [-2, 0, -1], max = [0, 1.5, 1], \
                travel = [0, 1, 0], trigger = 'rules' }
            spawns = [[-1, 1.5, 0], [0, 0, 9]]",
        controls: |frame, x| Controls {
            jump: frame > 200 && x < 2.0 && x > 0.9 || pressed_at(frame, [58]),
            ..out_and_back(frame, x)
        },
        is_due: |state, controls| {
            controls.jump && controls.walk[0] == 1.0 && state.abilities.late_jump > 0 && !state.grounded
        },
        shows: |before, after| after.position_mm[1] == before.position_mm[1] + 111,
        top_speed: 13.0,
    },
    Feat {
        name: "dash",
        keys: "movement.dash = { speed = 18, duration_ms = 150, cooldown_ms = 2000 }",
        controls: |frame, x| Controls { dash: pressed_at(frame, [40]), ..out_and_back(frame, x) },
        is_due: |state, controls| controls.dash && state.abilities.dash_cooldown == 0,
        shows: |before, after| after.position_mm[0] == before.position_mm[0] + 300,
        top_speed: 18.0,
    },
    Feat {
        name: "pad",
        keys: "node.pad = { kind = 'pad', min = [2, 0, -1], max = [3, 0.1, 1], velocity = [-2, 11, 0] }",
        controls: out_and_back,
        is_due: |state, _| state.position_mm[0] >= 1600 && state.position_mm[1] == 0,
        shows: |_, after| after.position_mm[1] == 178,
        top_speed: 13.0,
    },
    Feat {
        name: "teleporter",
        keys: "node.gate = { kind = 'teleporter', min = [2, 0, -1], max = [3, 2, 1], to = [-6, 1, 0] }",
        controls: out_and_back,
        is_due: |state, controls| state.position_mm[0] > 1500 && controls.walk[0] == 1.0,
        shows: |_, after| after.position_mm == [-6000, 1000, 0],
        top_speed: 9.0,
    },
    Feat {
        name: "ladder",
        keys: "
            node.rungs = { kind = 'ladder', min = [15.1, 0, -1], max = [15.2, 2.4, 1], speed = 2.4 }
            spawns = [[13, 0, 0], [8, 0, 3]]",
        controls: out_and_back,
        is_due: |state, controls| {
            state.position_mm[0] > 14_700 && state.position_mm[1] < 1800 && controls.walk[0] == 1.0
        },
        shows: |before, after| after.position_mm[1] == before.position_mm[1] + 40,
        top_speed: 9.0,
    },
    Feat {
        name: "lift",
        keys: "
            node.lift = { kind = 'lift', min = [-4, 0, -2], max = [4, 0.2, 2], \
                travel = [0, 4, -3], speed = 5, wait_ms = 300 }
            spawns = [[-3, 5, -1.5], [-3, 5, -1.5]]",
        controls: |frame, x| Controls { jump: pressed_at(frame, [60]), ..out_and_back(frame, x) },
        is_due: |state, controls| state.grounded && (1000..3000).contains(&state.position_mm[1]) && !controls.jump,
        shows: |before, after| (66..=67).contains(&(after.position_mm[1] - before.position_mm[1]).abs()),
        top_speed: 16.0,
    },
    Feat {
        name: "timed door",
        keys: "
            node.door = { kind = 'door', min = [2, 0, -9], max = [2.2, 3, 1], \
                travel = [0, 0, -3], speed = 4, wait_ms = 700 }
            spawns = [[-1, 0, 0], [9, 0, 0.5]]",
        controls: out_and_back,
        is_due: |state, _| state.position_mm[0] == 1600 && state.velocity_mm_per_s == [0; 3],
        shows: |before, after| after.position_mm[0] - before.position_mm[0] <= 100,
        top_speed: 10.0,
    },
    Feat {
        name: "grapple",
        keys: "mode = 'grapple'",
        controls: |frame, x| {
            let aim = Aim::towards([0.0; 3], [20.0, 3.0, 0.0]);
            Controls {
                aim,
                buttons: Buttons::own(0).when((20..80).contains(&frame)),
                ..walk(if frame > 100 { -x } else { 0.0 })
            }
        },
        is_due: |state, controls| controls.buttons != Buttons::NONE && state.shown[0] == 0,
        shows: |before, after| {
            grapple::rope(after.shown).is_some() && after.position_mm[0] > before.position_mm[0] + 10
        },
        top_speed: 15.0,
    },
];

/// Returns the built-in modes and the grappling hook's mode.
fn modes() -> Modes {
    built_in().with(Arena::<Hook>::default())
}

impl Feat {
    /// Returns a simulation of a room that has this movement's keys, a fast weapon and players who do not die of shots.
    fn sim(&self) -> Sim {
        let spawns = if self.keys.contains("spawns") { "" } else { "spawns = [[-1, 0, 0], [0, 0, 9]]" };
        let config =
            format!("[room.arena]\nhealth = 1000000\nweapon = [{{ cooldown_ms = 30 }}]\n{spawns}\n{}", self.keys);
        Sim::new(Config::parse(&config, &modes()).unwrap())
    }
}

/// A player who fires at the edge of the other player whenever it can, and counts how the server answers.
struct Shooter {
    game: Game,
    /// For each unanswered shot, the hitbox that the client predicted it to hit, or `None` for a miss.
    predicted_hits: std::collections::BTreeMap<u64, Option<u8>>,
    /// The numbers of agreed misses, of agreed hits, and of shots on which the client and the server disagreed.
    tallies: [u32; 3],
}

impl Shooter {
    /// Joins from `port` over the poor link, and waits two seconds for the client to settle.
    async fn join(server: &SimServer, port: u16) -> Shooter {
        let path = Impairment { rtt_ms: 150.0, jitter_ms: 20.0, loss: 0.05, ..Impairment::default() };
        let half = |welcome: &_| ArenaClient::with_pawn(welcome, Arc::new(Hook::default()));
        let mut game = Game::join_over(server, (port, path), |join| join, half).await;
        game.run(120).await;
        Shooter { game, predicted_hits: Default::default(), tallies: [0; 3] }
    }

    /// Runs frame `number`: fires if the weapon is ready, holds `controls`, and counts the server's replies. Returns
    /// the player as its client then draws it.
    fn frame(&mut self, number: u32, controls: Controls) -> Me {
        let (eye, arena) = (self.game.me().eye, self.game.arena());
        if let Some(&other) = arena.scene().unwrap().players.first() {
            let (yaw, pitch) = Aim::towards(eye, (Vec3::from(other.position) + Vec3::Y * 0.75).into()).radians();
            let beside =
                [0.38, -0.42, 0.42, -0.38, 0.0][number as usize % 5] / Vec3::from(eye).distance(other.position.into());
            arena.set_controls(Controls { aim: Aim::from_radians(yaw + beside, pitch), ..controls });
            if let Ok(fired) = arena.fire() {
                let pellet = &fired.pellets[0];
                self.predicted_hits.insert(fired.shot, pellet.player().map(|_| pellet.hits[0].part));
            }
        }
        arena.set_controls(controls);
        self.game.client.update();
        while let Some(event) = self.game.arena().next_event() {
            let Event::Verdict(reply) = event else { continue };
            let agrees = self.predicted_hits.remove(&reply.shot) == Some(reply.player().map(|_| reply.part));
            self.tallies[if agrees { usize::from(reply.outcome == Outcome::Hit) } else { 2 }] += 1;
        }
        self.game.me()
    }
}

/// Has one player repeat `feat` twelve times while another watches, and while both shoot at each other. Asserts that
/// the movement starts at once, is never corrected and looks smooth, and that the shots agree with the server.
async fn perform(feat: &Feat) {
    let (name, server) = (feat.name, feat.sim().start(false).unwrap());
    let (mut actor, mut watcher) = (Shooter::join(&server, 5001).await, Shooter::join(&server, 5002).await);
    for _ in 0..200 {
        actor.game.client.update();
        watcher.game.client.update();
        tokio::time::sleep(FRAME).await;
    }
    let (home, corrected) = (actor.game.me().position[0], actor.game.arena().corrections());
    let (mut me, mut drawn) = (actor.game.me(), Vec::<Vec3>::new());
    let mut starts = 0;
    for frame in 0..400 * 12 {
        let (mut controls, tick) =
            ((feat.controls)(frame % 400, me.position[0] - home), actor.game.arena().predicted_tick());
        // A closing door can push the actor out of the doorway's line, so the actor steps back before its next run.
        if name == "timed door" && frame % 400 >= 300 {
            controls.walk[1] = -me.position[2];
        }
        let before = std::mem::replace(&mut me, actor.frame(frame, controls)).state;
        if actor.game.arena().predicted_tick() == tick.map(|tick| tick + 1) && (feat.is_due)(&before, &controls) {
            assert!((feat.shows)(&before, &me.state), "{name}, frame {frame}: {before:?} to {:?}", me.state);
            starts += 1;
        }
        watcher.frame(frame, Controls::default());
        drawn.extend(watcher.game.arena().scene().unwrap().players.first().map(|body| Vec3::from(body.position)));
        tokio::time::sleep(FRAME).await;
    }
    let corrections = actor.game.arena().corrections() - corrected;
    // Each frame's move is measured in steps at the top speed. The server takes two steps in a tick when it catches up
    // on late inputs.
    let moves = drawn.windows(2).map(|pair| pair[0].distance(pair[1]) / (feat.top_speed * FRAME.as_secs_f32()));
    let moves: Vec<f32> = moves.filter(|&steps| name != "teleporter" || steps < 50.0).collect();
    let smooth = moves.iter().filter(|&&steps| steps <= 1.25).count() as f64 / moves.len() as f64;
    let (longest, [by, at]) = (moves.into_iter().fold(0.0, f32::max), [actor.tallies, watcher.tallies]);
    let figures = format!(
        "{name}: {starts} starts, {corrections} corrections; misses, hits and disagreements by it {by:?} \
         and at it {at:?}; {:.2}% of frames smooth, the longest {longest:.1} steps",
        smooth * 100.0
    );
    println!("{figures}");
    assert!(starts >= 6 && corrections == 0 && smooth > 0.99, "{figures}");
    assert!(
        [by, at].iter().all(|[misses, hits, rest]| misses.min(hits) > &100 && rest * 1000 <= misses + hits),
        "{figures}"
    );
}

#[test]
fn each_feat_starts_in_the_next_tick_with_no_correction_and_is_seen_smoothly_and_its_shots_agree() {
    for feat in &FEATS {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .start_paused(true)
            .build()
            .unwrap()
            .block_on(perform(feat));
    }
}

#[test]
fn acrobats_are_never_corrected_and_their_recordings_replay_with_no_difference() {
    for feat in &FEATS {
        let folder = tempfile::tempdir().unwrap();
        let bots = format!("duration_s = 20\n[[bot]]\ncount = 4\nmove = 'acrobat'\naim = 'edge'\n{LINK}");
        let report = feat.sim().record(folder.path()).run(&Script::parse(&bots, &modes()).unwrap()).unwrap();
        let get = |field| report.get("bot", field).unwrap();
        // A death, by a crush or a fall, is followed by a spawn that nobody could foresee.
        assert!(
            get("corrections") <= get("deaths") && get("disagreed") == 0.0 && get("fired") > 100.0,
            "{}: {report}",
            feat.name
        );
        let file = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        let replayed = |modes| {
            serde_json::to_value(crate::replay::replay(std::fs::File::open(&file).unwrap(), &modes, None).unwrap())
                .unwrap()
        };
        for (modes, unchecked) in [(modes(), 0), (built_in(), u64::from(feat.name == "grapple"))] {
            let found = replayed(modes);
            let counts = [&found["agreed"], &found["differences"]["count"], &found["unchecked"]["count"]];
            assert_eq!(
                counts,
                [get("fired") as u64, 0, unchecked].map(Value::from).each_ref(),
                "{}: {found}",
                feat.name
            );
        }
    }
}

#[test]
fn a_cheat_that_mashes_its_dash_and_claims_other_classes_and_a_longer_stride_gains_nothing() {
    let config = "
        [room.arena]
        movement = { gravity = 0, sprint_speed = 7, dash = { speed = 19, duration_ms = 100, cooldown_ms = 1000 } }
        spawns = [[0, 50, 0]]
        class = { slow = {}, fast = { movement.sprint_speed = 50 } }";
    let bots = format!("duration_s = 20\n[[bot]]\nmove = 'wander'\nclass = 'slow'\ncheat = 'abilities'\n{LINK}");
    // Each second has 0.1 s of dashing and 0.9 s of sprinting, which cover 8.2 m. The cheat's lead of 40 ticks is
    // played after the script's end.
    let walked = play(sim(config), &bots).0.get("bot", "walked_m").unwrap();
    assert!((19.0 * 8.2..=21.0 * 8.2).contains(&walked), "{walked}");
}

#[test]
fn a_bot_of_a_class_that_its_room_lacks_is_told_which_there_are() {
    let report =
        sim("[room.arena]\nclass = { scout = {}, heavy = {} }").run(&script("[[bot]]\nclass = 'medic'")).unwrap();
    assert!(report.to_string().contains("the room has no class \"medic\"; it has scout, heavy"), "{report}");
}
