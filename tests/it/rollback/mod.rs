//! Plays duels between the real server and real clients, over QUIC in virtual time. The tests check that every machine
//! confirms the same frames under latency, loss, freezes and reconnections.

mod local_players;
mod oracle;
mod playback;
mod spy;
mod timing;

use std::process::Command;

use serde_json::Value;
use tickback::Rng;
use tickback::bots::{Report, Script, Sim};
use tickback::config::Config;
use tickback::duel::{Duel, Input, Settings};
use tickback::mode::Modes;
use tickback::rollback::{Game, Refereed};

use self::spy::{Logs, Unseeded};

/// The config of a refereed duel that is too long to end during a test.
const ENDLESS: &str = "[room.duel]\nmode = 'duel'\nrounds_to_win = 99\n";
/// The config of the same duel in a relay room.
const RELAYED: &str = "[room.duel]\nmode = 'relay'\ngame = { rounds_to_win = 99 }\n";

/// Runs the bot `script` against a server with `config`. Returns the bots' report and each match's result.
fn play_with(modes: &Modes, config: &str, script: &str) -> (Report, Vec<Value>) {
    let folder = tempfile::tempdir().unwrap();
    let results = folder.path().join("results.jsonl");
    let script = Script::parse(script, modes).unwrap();
    let report = Sim::new(Config::parse(config, modes).unwrap()).results(&results).run(&script).unwrap();
    assert!(report.failures().is_empty(), "{report}");
    (report, std::fs::read_to_string(results).unwrap().lines().map(|line| line.parse().unwrap()).collect())
}

fn play(config: &str, script: &str) -> (Report, Vec<Value>) {
    play_with(&tickback::cli::built_in(), config, script)
}

/// Runs `script` with the logging modes. Returns the bots' report, and the frames that each machine confirmed.
fn play_and_log(config: &str, script: &str) -> (Report, Logs) {
    let report = play_with(&spy::modes(), config, script).0;
    (report, spy::take_logs())
}

/// Returns a bot script in which `bots` play in the room `duel` for `duration_s` seconds.
fn script(duration_s: u32, bots: &[String]) -> String {
    format!("duration_s = {duration_s}\nroom = 'duel'\n{}", bots.concat())
}

/// Returns the script's table for one fighting bot, whose jitter is a tenth of its round trip.
fn fighter(name: &str, rtt_ms: u32, loss: f32, extra_keys: &str) -> String {
    let link = format!("rtt_ms = {rtt_ms}, jitter_ms = {}, loss = {loss}", rtt_ms / 10);
    format!("[[bot]]\nname = '{name}'\nmove = 'fight'\nlink = {{ {link} }}\n{extra_keys}\n")
}

/// Returns the values of `fields` in the report of `bot`.
fn report_fields<const N: usize>(report: &Report, bot: &str, fields: [&str; N]) -> [u64; N] {
    fields.map(|field| report.get(bot, field).unwrap() as u64)
}

/// Plays 10,000 frames, and asserts that every client agrees with the referee, with a plain loop and with ggrs. Each
/// entry of `links` is one player's round trip in milliseconds and packet loss.
fn assert_all_agree(config: &str, links: &[(u32, f32)]) {
    let mut bots: Vec<_> =
        links.iter().zip(0..).map(|(&(rtt, loss), n)| fighter(&format!("p{n}"), rtt, loss, "")).collect();
    bots.push(fighter("watcher", 100, 0.05, "spectator = true"));
    let (report, logs) = play_and_log(&format!("{config}max_players = {}", links.len()), &script(175, &bots));

    let truth = logs.referee.as_ref().unwrap_or(&logs.clients[0]);
    let inputs: Vec<_> = (1..=10_000).map(|frame| truth.frames[&frame].inputs.clone()).collect();
    let mut game = truth.start.clone().unwrap();
    let plain_loop = inputs.iter().map(|inputs| {
        game.step(inputs);
        game.state_hash()
    });
    let hashes: Vec<_> = plain_loop.collect();
    assert_eq!(logs.clients.len(), links.len() + 1);
    for log in logs.clients.iter().chain(&logs.referee) {
        // A spectator may be let in after the match has begun.
        let first = if log.is_player { 1 } else { *log.frames.keys().next().unwrap() };
        assert!(first < 600 && (first..=10_000).all(|frame| log.frames[&frame].hash == hashes[frame as usize - 1]));
    }
    assert!(oracle::hashes(truth.start.as_ref().unwrap(), &inputs).iter().all(|peer| *peer == hashes));

    let per_player =
        |field| (0..links.len()).map(|n| report_fields(&report, &format!("p{n}"), [field])[0]).collect::<Vec<_>>();
    assert!(
        per_player("hits_landed").iter().all(|&hits| hits > 10) && per_player("rollbacks").iter().sum::<u64>() > 100,
        "{report}"
    );
    assert!(per_player("desyncs").iter().all(|&desyncs| desyncs == 0), "{report}");
    assert!(
        [per_player("replaced_inputs"), per_player("stalls")].concat().iter().all(|&frames| frames < 100),
        "{report}"
    );
}

#[test]
fn two_players_at_0_and_300_ms_agree_with_the_referee_a_plain_loop_and_ggrs() {
    assert_all_agree(ENDLESS, &[(0, 0.0), (300, 0.25)]);
}

#[test]
fn three_players_at_up_to_25_percent_loss_agree_with_the_referee_a_plain_loop_and_ggrs() {
    assert_all_agree(ENDLESS, &[(0, 0.25), (80, 0.1), (300, 0.0)]);
}

#[test]
fn four_players_on_uneven_links_agree_with_the_referee_a_plain_loop_and_ggrs() {
    assert_all_agree(ENDLESS, &[(20, 0.0), (100, 0.05), (200, 0.15), (300, 0.25)]);
}

#[test]
fn two_players_in_a_relay_room_agree_with_each_other_a_plain_loop_and_ggrs() {
    assert_all_agree(RELAYED, &[(40, 0.01), (150, 0.05)]);
}

#[test]
fn the_example_script_meets_its_expectations_over_several_matches() {
    let (_, results) = play("", include_str!("../../../scripts/bots/duel.toml"));
    let finished: Vec<_> = results.iter().filter(|result| result["reason"] == "limit").collect();
    assert!(finished.len() >= 2, "{results:?}");
    assert!(finished.iter().all(|result| (0..2).any(|slot| result["players"][slot]["score"] == 2)));
}

#[test]
fn a_player_frozen_for_3_s_stalls_nobody_and_is_back_in_step_within_2_s() {
    let bots = [fighter("steady", 40, 0.0, ""), fighter("frozen", 150, 0.0, "at = [{ time_s = 5, freeze_ms = 3000 }]")];
    let (report, logs) = play_and_log(ENDLESS, &script(20, &bots));
    assert_eq!(report_fields(&report, "steady", ["stalls", "replaced_inputs", "desyncs"]), [0; 3], "{report}");
    let [replaced, desyncs] = report_fields(&report, "frozen", ["replaced_inputs", "desyncs"]);
    // The frozen player's inputs meet their deadlines again within half a second of the freeze's end.
    assert!((170..180 + 30).contains(&replaced) && desyncs == 0, "{report}");
    let referee = logs.referee.unwrap();
    for log in &logs.clients {
        assert!((10 * 60..19 * 60).all(|frame| log.frames[&frame] == referee.frames[&frame]));
    }
    assert_eq!(oracle::frames_without_the_other_peer(referee.start.as_ref().unwrap(), 180), 8);
}

#[test]
fn the_desync_bot_is_caught_and_its_opponent_plays_on_undisturbed() {
    let bots = [fighter("honest", 40, 0.0, ""), fighter("cheat", 80, 0.02, "at = [{ time_s = 5, cheat = 'desync' }]")];
    let (report, _) = play(ENDLESS, &script(20, &bots));
    assert_eq!(report_fields(&report, "honest", ["stalls", "replaced_inputs", "desyncs"]), [0; 3], "{report}");
    // The bot desyncs once every two seconds, from 5 s to 19 s.
    assert_eq!(report_fields(&report, "cheat", ["desyncs"]), [8], "{report}");
    assert!(report_fields(&report, "honest", ["frames"])[0] > 1100);
}

#[test]
fn the_referee_catches_a_game_that_calls_an_unseeded_generator() {
    let modes = Modes::default().with(Refereed::<Unseeded>::new("duel"));
    let (report, _) = play_with(&modes, "", &script(6, &[fighter("pair", 60, 0.0, "count = 2")]));
    assert!((8..=12).contains(&report_fields(&report, "pair", ["desyncs"])[0]), "{report}");
}

#[test]
fn a_dropped_player_gets_its_own_seat_back_and_nobody_else_can_take_it() {
    for config in [ENDLESS, RELAYED] {
        let bots = [
            fighter("steady", 40, 0.0, ""),
            fighter("dropped", 100, 0.02, "at = [{ time_s = 5, reconnect_after_ms = 5000 }]"),
            fighter("intruder", 20, 0.0, "join_s = 8\nexpect = { 'closed.room_full' = { min = 1 } }"),
            fighter("late", 60, 0.0, "join_s = 15\nspectator = true"),
        ];
        let (report, logs) = play_and_log(config, &script(25, &bots).replace("'duel'", "'duel/final'"));
        let [rejoined, replaced, desyncs] =
            report_fields(&report, "dropped", ["rejoined", "replaced_inputs", "desyncs"]);
        assert!(rejoined == 1 && (290..400).contains(&replaced) && desyncs == 0, "{report}");
        assert_eq!(report_fields(&report, "steady", ["stalls", "desyncs"]), [0; 2]);
        assert_eq!(logs.clients.len(), 3);
        for log in &logs.clients {
            assert!((16 * 60..23 * 60).all(|frame| log.frames[&frame] == logs.clients[0].frames[&frame]));
        }
        // The late spectator sees the last ten seconds of a refereed match, but replays the whole of a relayed match.
        let seen = report_fields(&report, "late", ["frames"])[0];
        assert!(if config == RELAYED { seen > 1400 } else { (560..620).contains(&seen) }, "{report}");
    }
}

#[test]
fn inputs_meet_their_deadlines_at_any_frame_rate_and_clock_rate() {
    let kinds = ["fps = 30", "fps = 144", "fps = 50\nfps_jitter = 0.6", "clock_rate = 0.95", "clock_rate = 1.05"];
    for kind in kinds {
        let (report, _) = play(ENDLESS, &script(60, &[fighter("pair", 100, 0.05, &format!("count = 2\n{kind}"))]));
        let [frames, replaced, stalls, hits, desyncs] =
            report_fields(&report, "pair", ["frames", "replaced_inputs", "stalls", "hits_landed", "desyncs"]);
        assert!(
            frames > 7000 && replaced < frames / 100 && stalls == 0 && hits > 20 && desyncs == 0,
            "{kind}\n{report}"
        );
    }
}

#[test]
fn a_players_frame_advantage_follows_a_change_of_route() {
    let route = "at = [{ time_s = 5, link = { rtt_ms = 280 } }, { time_s = 15, link = { rtt_ms = 20 } }]";
    let (report, _) = play(ENDLESS, &script(25, &[fighter("steady", 40, 0.0, ""), fighter("moved", 20, 0.0, route)]));
    assert!(report_fields(&report, "moved", ["replaced_inputs"])[0] < 60, "{report}");
}

#[test]
fn a_relayed_match_is_published_with_the_scores_that_its_players_agree_on() {
    let config = "[room.duel]\nmode = 'relay'\ngame = { rounds_to_win = 1, health = 20 }";
    let (_, results) = play(config, &script(30, &[fighter("pair", 80, 0.05, "count = 2")]));
    let score = |slot: usize| results[0]["players"][slot]["score"].as_i64().unwrap();
    assert_eq!((results[0]["reason"].as_str(), score(0).max(score(1))), (Some("limit"), 1));
}

#[test]
fn a_match_is_won_by_forfeit_when_the_opponent_leaves() {
    let (_, results) =
        play(ENDLESS, &script(6, &[fighter("stays", 40, 0.0, ""), fighter("goes", 40, 0.0, "leave_s = 3")]));
    assert_eq!((results.len(), results[0]["reason"].as_str()), (1, Some("forfeit")));
    assert_eq!(results[0]["winner"], "stays");
}

/// The test starts its own executable as the new process, and passes the saved state in an environment variable.
#[test]
fn a_state_saved_at_frame_300_runs_to_the_same_hashes_in_a_new_process() {
    const VARIABLE: &str = "TICKBACK_TEST_SAVED_DUEL";
    fn run(duel: &mut Duel, frames: std::ops::Range<u64>) -> String {
        let hashes = frames.map(|frame| {
            duel.step(&[0, 1].map(|slot| {
                let towards = if slot == 0 { Input::RIGHT } else { Input::LEFT };
                Some(towards | Input(Rng::new(frame / 8 * 2 + slot).below(4) as u8 * Input::PUNCH.0))
            }));
            format!("{:x} ", duel.state_hash())
        });
        hashes.collect()
    }

    if let Ok(saved) = std::env::var(VARIABLE) {
        let bytes: Vec<u8> = serde_json::from_str(&saved).unwrap();
        return println!("{}", run(&mut postcard::from_bytes(&bytes).unwrap(), 300..900));
    }
    let mut duel = Duel::new(&Settings::default(), 2, 11);
    run(&mut duel, 0..300);
    let saved = serde_json::to_string(&postcard::to_stdvec(&duel).unwrap()).unwrap();
    let arguments = ["a_state_saved_at_frame_300", "--nocapture"];
    let child = Command::new(std::env::current_exe().unwrap()).args(arguments).env(VARIABLE, saved).output().unwrap();
    assert!(String::from_utf8(child.stdout).unwrap().contains(&run(&mut duel, 300..900)));
    assert!(duel.fighters().any(|fighter| fighter.hits > 3));
}

#[test]
fn the_synctest_command_passes_the_duel_and_refuses_a_config_with_nothing_to_test() {
    let synctest = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickback"));
        command.arg("synctest").args(arguments).env_remove("TICKBACK_CONFIG").output().unwrap()
    };
    let output = synctest(&["--json", "--frames", "2000"]);
    let test = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["tests"][0];
    assert!(output.status.success() && test["divergence"].is_null() && test["input_changes"].as_u64() > Some(200));
    assert_eq!([&test["name"], &test["players"], &test["frames"]], [&Value::from("duel"), &4.into(), &2000.into()]);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rooms.toml");
    for (config, code, expected_text) in
        [("[room.trio]\nmode = 'duel'\nmax_players = 3", 0, "3 players"), (RELAYED, 2, "")]
    {
        std::fs::write(&path, config).unwrap();
        let output = synctest(&["--frames", "100", "--config", path.to_str().unwrap()]);
        assert!(
            output.status.code() == Some(code) && String::from_utf8(output.stdout).unwrap().contains(expected_text)
        );
    }
}
