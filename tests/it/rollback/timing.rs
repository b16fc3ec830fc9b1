//! Tests of how deep rollbacks are and of how many inputs are lost, with the real server and clients in virtual time.

use tickback::bots::{Report, Script, Sim};
use tickback::config::Config;

use super::{report_fields, script};

const DUEL: &str = "[room.duel]\nmode = 'duel'\nhealth = 10000\nround_s = 3600\n";
const RELAY: &str = "[room.duel]\nmode = 'relay'\ngame = { health = 10000, round_s = 3600 }\n";

/// Plays one fighter for each entry of `keys`, which are the fighter's keys in the bot script. The fighters are called
/// `p0`, `p1` and so on. Each seed gives the fighters' frames other phases.
fn play(config: &str, duration_s: u32, seed: u64, keys: &[&str]) -> Report {
    let modes = tickback::cli::built_in();
    let bots = Vec::from_iter(
        keys.iter().enumerate().map(|(n, keys)| format!("[[bot]]\nname = 'p{n}'\nmove = 'fight'\n{keys}\n")),
    );
    let script = Script::parse(&script(duration_s, &bots), &modes).unwrap();
    let report = Sim::new(Config::parse(config, &modes).unwrap()).seed(seed).run(&script).unwrap();
    assert!(report.failures().is_empty(), "{report}");
    report
}

fn of_both(report: &Report, field: &str) -> [f64; 2] {
    ["p0", "p1"].map(|bot| report.get(bot, field).unwrap())
}

#[test]
fn a_path_that_fits_in_the_input_delay_almost_never_rolls_back() {
    for seed in 1..=12 {
        let report = play(DUEL, 10, seed, &["link.rtt_ms = 20"; 2]);
        let [rollbacks, frames] = ["rollbacks", "frames"].map(|field| of_both(&report, field));
        assert!((0..2).all(|player| rollbacks[player] < frames[player] / 200.0), "{report}");
    }
}

#[test]
fn the_mean_rollback_is_within_a_frame_of_the_path_less_the_input_delay() {
    for (rtt_ms, floor) in [(60, 1.6), (120, 5.2), (200, 10.0)] {
        for (seed, loss, allowance) in [(1, 0.0, 1.0), (2, 0.0, 1.0), (3, 0.05, 1.2)] {
            let link = format!("link = {{ rtt_ms = {rtt_ms}, loss = {loss} }}");
            let report = play(DUEL, 20, seed, &[&link, &link]);
            let mean = of_both(&report, "mean_rollback").iter().sum::<f64>() / 2.0;
            assert!((floor..=floor + allowance).contains(&mean), "{report}");
        }
    }
}

#[test]
fn a_near_and_a_far_player_share_the_rollback() {
    for seed in 1..=6 {
        let report = play(DUEL, 20, seed, &["link.rtt_ms = 10", "link.rtt_ms = 150"]);
        let [near, far] = of_both(&report, "mean_rollback");
        assert!((near - far).abs() <= 1.0 && near >= 2.8 && far >= 2.8, "{report}");
        assert!(of_both(&report, "max_rollback").iter().all(|&deepest| deepest <= 5.0), "{report}");
    }
}

#[test]
fn bursts_of_loss_and_spikes_of_latency_cost_no_input_and_stall_nobody() {
    let spike =
        |time_s| format!("{{ time_s = {time_s}, link.rtt_ms = 170 }}, {{ time_s = {time_s}.15, link.rtt_ms = 70 }}");
    let spikes = format!("link.rtt_ms = 70\nat = [{}]", Vec::from_iter((2..120).step_by(2).map(spike)).join(", "));
    for link in ["link = { rtt_ms = 20, loss = 0.02, burst = 3 }", &spikes] {
        let report = play(DUEL, 120, 1, &[link, link]);
        for bot in ["p0", "p1"] {
            let [frames, late, replaced, stalls] =
                report_fields(&report, bot, ["frames", "late_inputs", "replaced_inputs", "stalls"]);
            assert!(late > 20 && replaced <= frames / 1000 && stalls == 0, "{report}");
        }
    }
}

#[test]
fn a_player_at_400_ms_takes_the_deep_rollbacks_itself() {
    let links = ["link.rtt_ms = 20", "link.rtt_ms = 60", "link.rtt_ms = 120", "link.rtt_ms = 400"];
    let report = play(&format!("{DUEL}max_players = 4"), 30, 1, &links);
    for bot in ["p0", "p1", "p2"] {
        assert!(report_fields(&report, bot, ["max_rollback"])[0] <= 8, "{report}");
    }
    assert_eq!(report_fields(&report, "p3", ["stalls", "replaced_inputs"]), [0, 0], "{report}");
}

#[test]
fn a_player_frozen_for_5_s_stalls_no_near_player_no_distant_player_and_no_spectator() {
    let frozen = "link.rtt_ms = 100\nat = [{ time_s = 3, freeze_ms = 5000 }]";
    let bots = ["link.rtt_ms = 100", frozen, "link.rtt_ms = 400", "spectator = true"];
    let report = play(&format!("{DUEL}max_players = 3"), 15, 1, &bots);
    assert_eq!(["p0", "p2", "p3"].map(|bot| report_fields(&report, bot, ["stalls"])), [[0]; 3], "{report}");
}

#[test]
fn a_short_drop_costs_few_inputs_in_a_relayed_match_that_is_30_minutes_old() {
    let dropped = "link.rtt_ms = 100\nat = [{ time_s = 1800, reconnect_after_ms = 100 }]";
    let report = play(RELAY, 1805, 1, &["link.rtt_ms = 40", dropped]);
    let [frames, rejoined, replaced, desyncs] =
        report_fields(&report, "p1", ["frames", "rejoined", "replaced_inputs", "desyncs"]);
    assert!(frames > 108_000 && rejoined == 1 && replaced <= 30 && desyncs == 0, "{report}");
}

#[test]
fn a_cheat_that_holds_its_inputs_back_gains_under_two_frames_on_average_and_leaves_evidence() {
    for frames in [3, 6, 12] {
        let cheat = format!("link.rtt_ms = 20\ncheat = 'hold_back'\nhold_back_frames = {frames}");
        let report = play(DUEL, 60, 1, &["link.rtt_ms = 20", &cheat]);
        // An honest player knows its opponent's inputs up to two frames before its own.
        let gain = report.get("p1", "mean_foresight").unwrap() + 2.0;
        assert!((0.3..2.0).contains(&gain), "{report}");
        let [honest_late, cheats_late] = of_both(&report, "late_inputs");
        assert!(honest_late == 0.0 && cheats_late > 100.0, "{report}");
    }
}

#[test]
fn a_bot_script_can_change_one_players_input_delay() {
    let changing = "link.rtt_ms = 120\ninput_delay = 0\nat = [{ time_s = 5, input_delay = 'auto' }]";
    let report = play(&format!("{DUEL}max_auto_delay = 5"), 15, 1, &["link.rtt_ms = 120", changing]);
    assert_eq!(of_both(&report, "input_delay"), [2.0, 5.0], "{report}");
    assert!(report_fields(&report, "p1", ["max_rollback"])[0] >= 7, "{report}");
    assert_eq!(report_fields(&report, "p1", ["stalls", "late_inputs", "replaced_inputs"]), [0; 3], "{report}");
}
