//! Tests that the limits on cheating are fair to honest players. An honest player on a poor link must look smooth to
//! others, must keep its hits, and must not look like a cheat to an operator.

use serde::{Deserialize, Serialize};

use super::game::Game;
use super::*;
use crate::arena::{Arena, Entity, EntityKind, Objective, World};
use crate::client::Join;
use crate::geometry::Shape;
use crate::mode::{Modes, Outbox};
use crate::rewind::{Outcome, VoidReason};
use crate::server::Command;

/// Has a bot strafe for a minute on a link with the TOML keys `link`. Returns how often a watcher saw the bot skip
/// ahead, and the bot's longest move in one tick, in steps.
fn measure_stutter(link: &str, seed: u64) -> (f64, f64) {
    let bots = format!("[[bot]]\nname = 'watcher'\naim = 'watch'\n[[bot]]\nmove = 'strafe'\nlink = {{ {link} }}");
    let (report, _) = play(sim(RANGE).seed(seed), &format!("duration_s = 60\nroom = 'range'\n{bots}"));
    (report.get("watcher", "jumps").unwrap(), report.get("watcher", "longest_move_steps").unwrap())
}

#[test]
fn a_strafing_player_with_two_percent_loss_jumps_at_most_ten_times_a_minute() {
    for rtt_ms in [45, 65, 85, 105, 125] {
        let (jumps, longest) = measure_stutter(&format!("rtt_ms = {rtt_ms}, jitter_ms = 20, loss = 0.02"), rtt_ms);
        assert!(jumps <= 10.0 && longest <= 2.0, "{jumps} jumps of up to {longest} steps at {rtt_ms} ms");
    }
}

#[test]
fn on_no_link_does_a_player_move_more_than_two_steps_in_a_tick() {
    for link in ["loss = 0.03, burst = 10", "loss = 0.3, burst = 60", "jitter_ms = 200"] {
        let (jumps, longest) = measure_stutter(&format!("rtt_ms = 100, {link}"), 1);
        assert!(jumps > 0.0 && longest == 2.0, "{jumps} jumps of up to {longest} steps with {link}");
    }
}

/// Returns a script of eight bots that wander and fire with `aim`, each on a link with the TOML keys `link`.
fn eight_bot_script(aim: &str, duration_s: u32, link: &str) -> String {
    let bots = format!("[[bot]]\ncount = 8\nmove = 'wander'\naim = '{aim}'\nfire_every_ms = 100\nlink = {{ {link} }}");
    format!("duration_s = {duration_s}\n{bots}")
}

#[test]
fn five_percent_loss_in_runs_of_six_costs_under_one_and_a_half_percent_of_shots() {
    let (report, _) = play(
        sim("[room.arena]\nhealth = 1000000"),
        &eight_bot_script("edge", 90, "rtt_ms = 60, loss = 0.05, burst = 6"),
    );
    assert!(report.get("bot", "agreed").unwrap() >= 0.985 * report.get("bot", "fired").unwrap(), "{report}");
}

#[test]
fn changes_of_route_cost_no_shot() {
    let change = |time_s, rtt_ms| format!("\n[[bot.at]]\ntime_s = {time_s}\nlink.rtt_ms = {rtt_ms}");
    let changes = [(4, 100), (8, 30), (12, 100), (16, 30)].map(|(time_s, rtt_ms)| change(time_s, rtt_ms)).concat();
    let (report, _) =
        play(sim("[room.arena]\nhealth = 1000000"), &(eight_bot_script("edge", 20, "rtt_ms = 30") + &changes));
    assert_eq!(report.get("bot", "agreed"), report.get("bot", "fired"), "{report}");
}

#[test]
fn a_clean_path_is_rewound_by_its_round_trip_and_under_four_ticks() {
    let (_, log) = play(sim("[room.arena]\nhealth = 1000000"), &eight_bot_script("center", 20, "rtt_ms = 30"));
    let mean = log.iter().map(rewind).sum::<f64>() / log.len() as f64;
    // A round trip of 30 ms is 1.8 ticks.
    assert!(mean < 1.8 + 3.5, "{mean}");
}

#[test]
fn in_a_fight_with_deaths_and_resets_no_shot_disagrees() {
    for (time_limit_s, link) in [(1, "rtt_ms = 100, jitter_ms = 20, loss = 0.02"), (5, "rtt_ms = 150, loss = 0.05")] {
        let config =
            format!("[room.arena]\ntime_limit_s = {time_limit_s}\nintermission_s = 0.5\nrespawn_ms = 300\nhealth = 40");
        let (report, _) = play(sim(&config), &eight_bot_script("edge", 40, link));
        let get = |field| report.get("bot", field).unwrap();
        assert!(
            get("deaths") > 100.0 && get("agreed") > 1000.0 && get("disagreed") + get("unanswered") == 0.0,
            "{report}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_click_just_before_a_reset_is_void_and_is_not_fired_from_the_new_spawn() {
    let sim_server =
        sim_server("[room.arena]\ntime_limit_s = 0.55\nintermission_s = 0\nweapon = [{ cooldown_ms = 0 }]");
    let mut game = Game::join(&sim_server, 1, None).await;
    game.controls.walk = [0.0, 1.0];
    game.run(60).await;
    let mut in_an_old_life = Vec::new();
    // The player clicks in every frame, so one click is always waiting for its input when the news of a reset arrives.
    for _ in 0..1500 {
        let (before, fired) = (game.me().position[2], game.arena().fire());
        game.frame(std::time::Duration::from_millis(7)).await;
        in_an_old_life.extend(fired.ok().filter(|_| game.me().position[2] < before - 1.0).map(|it| it.shot));
    }
    game.run(30).await;
    let replies = game.replies();
    let outcomes: Vec<_> = replies.iter().filter(|it| in_an_old_life.contains(&it.shot)).map(|it| it.outcome).collect();
    assert!(
        outcomes.len() >= 4 && outcomes.iter().all(|&it| it == Outcome::Void(VoidReason::DeadShooter)),
        "{outcomes:?}"
    );
}

/// An objective that places one entity of cover at the origin.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Statue {}

impl Objective for Statue {
    const NAME: &'static str = "arena";

    fn entity_kinds(&self) -> Vec<EntityKind> {
        vec![EntityKind::cover("statue", Shape::Cuboid { min: [-1.0; 3], max: [1.0; 3] })]
    }

    fn start(&mut self, world: &mut World, _: &mut Outbox) {
        world.spawn_entity(Entity::new(0, [0.0; 3]));
    }
}

#[tokio::test(start_paused = true)]
async fn the_first_spectator_of_the_largest_room_sees_its_cover() {
    let config = Config::parse("[room.arena]\nmax_players = 128", &Modes::default().with(Arena::<Statue>::default()));
    let sim_server = Sim::new(config.unwrap()).start(false).unwrap();
    let _player = Game::join(&sim_server, 1, None).await;
    let mut spectator = Game::join_as(&sim_server, 2, Join::spectator).await;
    spectator.run(60).await;
    let scene = spectator.arena().scene().unwrap();
    assert_eq!((scene.players.len(), scene.entities.len()), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn an_operator_can_tell_a_lag_switch_and_a_backtracker_from_an_honest_player() {
    let sim_server = sim_server("[room.arena]\nhealth = 1000000\nspawns = [[0, 0, 0], [0, 0, 3], [3, 0, 0]]");
    let bot = |cheat| format!("[[bot]]\nname = '{cheat}'\ncheat = '{cheat}'\naim = 'center'\nlink.rtt_ms = 30\n");
    let script = script(&["none", "burst", "sawtooth"].map(bot).concat());
    let look = async {
        tokio::time::sleep(std::time::Duration::from_secs(9)).await;
        sim_server.service.shared.lobby.rooms()[0].ask(Command::Describe).await.unwrap()
    };
    let (_, room) = tokio::join!(sim_server.destination().run(&script, 1, |_| {}), look);
    let signs = |account: &str| {
        let player = room["players"].as_array().unwrap().iter().find(|it| it["account"] == account).unwrap();
        let count = |name: &str| player["counts"][name].as_u64().unwrap();
        (count("late_inputs") > 100, count("clamped_inputs") > 100, player["rewind_spread_ms"].as_f64() > Some(20.0))
    };
    assert_eq!(
        ["none", "burst", "sawtooth"].map(signs),
        [(false, false, false), (true, false, true), (false, true, true)]
    );

    let metrics = sim_server.service.shared.scrape();
    let sample =
        |name: &str| metrics.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<f64>().ok()).unwrap();
    let counted =
        ["late_inputs", "clamped_inputs"].map(|name| sample(&format!("tickback_mode_events_total{{name=\"{name}\"}}")));
    assert!(counted.iter().all(|&count| count > 100.0), "{counted:?}");
    assert!(
        sample("tickback_rewind_spread_seconds_bucket{le=\"0.02\"}")
            < sample("tickback_rewind_spread_seconds_count") * 0.6
    );
}
