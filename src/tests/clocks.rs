//! Tests that honest clients keep hitting when timing goes wrong: a change of latency, a freeze, an outage or a
//! drifting clock on the client, and a very long uptime or a stall on the server.

use std::time::Duration;

use super::*;
use crate::time::Tick;

/// Returns a bot script with one zigzagging shooter among three zigzagging targets. `extra` is added to the shooter's
/// TOML table.
fn shooter_script(duration_s: u32, extra: &str) -> String {
    let targets = "[[bot]]\nname = 'target'\ncount = 3\nmove = 'zigzag'";
    format!("duration_s = {duration_s}\nroom = 'range'\n{targets}\n[[bot]]\nmove = 'zigzag'\naim = 'center'\n{extra}")
}

/// Asserts that every shot of a run was answered exactly once, and that every shot outside the period `disturbed_s` hit
/// without a clamp. The period is in seconds from the first shot, and the bot must be firing again just after it.
fn assert_hitting((report, log): (Report, Vec<Value>), disturbed_s: std::ops::Range<f64>) {
    let get = |field| report.get("bot", field).unwrap();
    assert_eq!((get("fired"), get("unanswered"), get("doubled")), (log.len() as f64, 0.0, 0.0), "{report}");
    let first = log[0]["tick"].as_f64().unwrap();
    let second = |shot: &Value| (shot["tick"].as_f64().unwrap() - first) / 60.0;
    for shot in log.iter().filter(|shot| !disturbed_s.contains(&second(shot))) {
        assert!(shot["outcome"] == "hit" && shot["clamp"].is_null(), "at {} s: {shot}", second(shot));
    }
    assert!(
        log.iter().filter(|shot| (disturbed_s.end..disturbed_s.end + 2.0).contains(&second(shot))).count() >= 8,
        "{report}"
    );
}

#[test]
fn a_client_is_hitting_again_within_a_second_of_a_step_in_latency() {
    for (before, after) in [(30, 300), (300, 30), (0, 150), (100, 200)] {
        let link = format!(
            "link = {{ rtt_ms = {before}, jitter_ms = 10 }}\n[[bot.at]]\ntime_s = 5\nlink = {{ rtt_ms = {after} }}"
        );
        assert_hitting(play(sim(RANGE), &shooter_script(10, &link)), 4.4..5.8);
    }
}

#[test]
fn a_client_is_hitting_again_within_a_second_of_a_freeze() {
    for freeze_ms in [200, 700, 3000, 8000] {
        let cue = format!("link = {{ rtt_ms = 100, loss = 0.02 }}\n[[bot.at]]\ntime_s = 3\nfreeze_ms = {freeze_ms}");
        assert_hitting(play(sim(RANGE), &shooter_script(15, &cue)), 2.4..3.8 + f64::from(freeze_ms) / 1000.0);
    }
}

#[test]
fn no_shot_is_lost_in_an_outage() {
    let cues = "link = { rtt_ms = 60 }\n[[bot.at]]\ntime_s = 3\nlink = { loss = 1 }\n[[bot.at]]\ntime_s = 6\nlink = { loss = 0 }";
    assert_hitting(play(sim(RANGE), &shooter_script(12, cues)), 2.4..7.0);
}

#[test]
fn a_drifting_clock_costs_no_shot() {
    for rate in [0.95, 0.999, 1.05] {
        assert_hitting(
            play(sim(RANGE), &shooter_script(20, &format!("clock_rate = {rate}\nlink = {{ rtt_ms = 100 }}"))),
            0.0..0.0,
        );
    }
}

#[test]
fn with_a_round_trip_of_zero_no_input_is_late() {
    let (report, log) = play(sim(RANGE), &shooter_script(10, ""));
    assert!(log.iter().all(|shot| shot["tick"] == shot["shot"]));
    assert_hitting((report, log), 0.0..0.0);
}

#[test]
fn a_server_of_any_age_gives_the_same_results() {
    let run = |first_tick| {
        let mut sim = sim(RANGE);
        sim.first_tick = Tick(first_tick);
        let (report, log) = play(sim, &shooter_script(6, "link = { rtt_ms = 100, jitter_ms = 20, loss = 0.05 }"));
        let relative = |shot: &Value| (shot["used_view"].as_f64().unwrap() - first_tick as f64, shot["shapes"].clone());
        (report.get("bot", "hit").unwrap(), log.iter().map(relative).collect::<Vec<_>>())
    };
    // The older servers have run for 72 hours, or until just before an f32 loses whole ticks or an integer of 16, 31 or
    // 32 bits wraps.
    let young = run(0);
    assert!(young.0 > 25.0);
    for first_tick in [72 * 3600 * 60, (1 << 16) - 196, (1 << 24) - 196, (1 << 31) - 188, (1 << 32) - 196] {
        assert!(run(first_tick) == young, "{first_tick}");
    }
}

#[tokio::test(start_paused = true)]
async fn after_a_stall_the_server_skips_ahead_once_and_clients_recover() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let logger = tracing_subscriber::fmt().with_writer(std::sync::Arc::new(log.reopen().unwrap()));
    let _logging = tracing::subscriber::set_default(logger.finish());
    let sim_server = sim_server(RANGE);
    let stall = async {
        tokio::time::sleep(Duration::from_secs(4)).await;
        tokio::time::advance(Duration::from_secs(2)).await;
    };
    let script =
        script(&shooter_script(12, "link = { rtt_ms = 100 }\n[[bot]]\nname = 'other'\nroom = 'uncompensated'"));
    let (report, ()) = tokio::join!(sim_server.destination().run(&script, 1, |_| {}), stall);
    let get = |field| report.get("bot", field).unwrap();
    assert!(get("agreed") >= 46.0 && get("fired") - get("agreed") <= 2.0 && get("unanswered") == 0.0, "{report}");
    let metrics = sim_server.service.shared.scrape();
    let skipped = metrics.lines().find_map(|line| line.strip_prefix("tickback_skipped_ticks_total ")).unwrap();
    assert!((236..=240).contains(&skipped.parse().unwrap()), "two rooms skip two seconds each: {skipped}");
    assert_eq!(std::fs::read_to_string(log).unwrap().matches("stalled").count(), 1);
}
