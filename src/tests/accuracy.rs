//! Tests that the server's lag-compensated verdicts agree with what the shooter saw, on poor links and in crowded
//! rooms.

use super::*;

/// Returns a 40-second bot script for `room`, with four zigzagging targets and three shooters. Each shooter is named
/// after its aim, and its link loses the share `loss` of its packets.
fn moving_target_script(room: &str, loss: f64) -> String {
    let shooter = |aim| {
        let link = format!("link = {{ rtt_ms = 150, jitter_ms = 20, loss = {loss} }}");
        format!("[[bot]]\nname = '{aim}'\n{link}\nmove = 'strafe'\naim = '{aim}'\n")
    };
    let targets = "[[bot]]\nname = 'target'\ncount = 4\nmove = 'zigzag'";
    format!("duration_s = 40\nroom = '{room}'\n{targets}\n{}", ["center", "edge", "void"].map(shooter).concat())
}

#[test]
fn every_shot_agrees_with_the_shooters_picture_on_a_poor_link() {
    for (seed, loss) in [(1, 0.0), (2, 0.05), (3, 0.05)] {
        let (report, log) = play(sim(RANGE).seed(seed), &moving_target_script("range", loss));
        let get = |bot, field| report.get(bot, field).unwrap();
        // A shot just outside one target sometimes meets another.
        for (bot, hit_rate) in [("center", 1.0..=1.0), ("edge", 0.45..=0.7), ("void", 0.0..=0.0)] {
            assert!(get(bot, "fired") > 180.0 && get(bot, "agreed") == get(bot, "fired"), "{report}");
            assert!(hit_rate.contains(&(get(bot, "hit") / get(bot, "fired"))), "{report}");
            assert_eq!(get(bot, "corrections") + get(bot, "doubled"), 0.0, "{report}");
        }
        // For its first two seconds a client is still measuring its link, and its lag can just exceed the allowance.
        let clamped = log.iter().find(|shot| shot["tick"].as_u64() > Some(120) && !shot["clamp"].is_null());
        assert_eq!(clamped, None);
        let hits = log.iter().filter(|shot| shot["outcome"] == "hit").count() as f64;
        assert_eq!([get("center", "hit") + get("edge", "hit"), get("void", "damage_events")], [hits; 2]);
    }
}

#[test]
fn without_compensation_most_aimed_shots_miss() {
    let (report, _) = play(sim(RANGE), &moving_target_script("uncompensated", 0.05));
    assert!(report.get("center", "hit").unwrap() < report.get("center", "fired").unwrap() / 2.0, "{report}");
}

#[test]
fn a_view_older_than_the_window_is_clamped_to_exactly_thirty_ticks() {
    let script =
        "room = 'range'\n[[bot]]\ncount = 2\nmove = 'strafe'\n[[bot]]\nlink = { rtt_ms = 700 }\naim = 'center'";
    let (_, log) = play(sim(RANGE), script);
    assert!(log.len() > 35);
    for shot in log {
        assert_eq!(
            (shot["tick"].as_f64().unwrap() - shot["used_view"].as_f64().unwrap(), &shot["clamp"]),
            (30.0, &"window".into())
        );
    }
}

/// Runs `count` bots that wander and shoot for `duration_s` seconds, each with the TOML keys `link`, and returns their
/// report.
fn run_crowd(count: u32, duration_s: u32, link: &str) -> Report {
    let bots = format!("[[bot]]\ncount = {count}\nlink = {{ {link} }}\nmove = 'wander'\naim = 'center'");
    play(sim(RANGE), &format!("duration_s = {duration_s}\nroom = 'crowd'\n{bots}")).0
}

#[test]
fn snapshots_stay_fresh_and_small_in_a_crowd_under_loss() {
    let report = run_crowd(64, 6, "rtt_ms = 150, jitter_ms = 10, loss = 0.05");
    let get = |field| report.get("bot", field).unwrap();
    assert!(
        get("snapshot_share") >= 0.9 && get("snapshot_age_ms.p99") <= 27.0 && get("snapshot_bytes.p50") <= 300.0,
        "{report}"
    );
}

#[test]
fn shots_agree_when_a_room_outgrows_a_datagram() {
    // The narrow link shrinks the snapshots until they hold only the nearest players.
    for link in ["rtt_ms = 100, loss = 0.02", "rtt_ms = 40, kbit_per_s = 250"] {
        let report = run_crowd(128, 3, link);
        let get = |field| report.get("bot", field).unwrap();
        assert!(get("fired") > 1000.0 && get("snapshot_bytes.max") <= 1120.0, "{report}");
        assert!(get("disagreed") <= get("clamped") && get("agreed") > get("fired") / 2.0, "{report}");
    }
}

#[test]
fn the_same_seed_gives_the_same_run_and_another_seed_does_not() {
    let run = |seed| {
        play(sim("").seed(seed), &moving_target_script("arena", 0.05).replace("duration_s = 40", "duration_s = 8"))
    };
    assert!(run(7) == run(7) && run(7).1 != run(8).1);
}

#[test]
fn the_shot_log_holds_enough_to_check_each_verdict() {
    let (_, log) = play(sim(RANGE), &moving_target_script("range", 0.05).replace("duration_s = 40", "duration_s = 10"));
    let vector = |value: &Value| glam::DVec3::from(serde_json::from_value::<[f64; 3]>(value.clone()).unwrap());
    for shot in &log {
        let (origin, direction) = (vector(&shot["origin"]), vector(&shot["direction"]));
        // Returns the distance from a shape's surface to the ray, by sampling the shape's axis. The distance is
        // negative if the ray enters the shape.
        let gap = |shape: &Value| {
            let off_ray = |step| {
                (vector(&shape["a"]).lerp(vector(&shape["b"]), f64::from(step) / 100.0) - origin)
                    .cross(direction)
                    .length()
            };
            (0..=100).map(off_ray).fold(f64::MAX, f64::min) - shape["radius"].as_f64().unwrap()
        };
        let least = shot["shapes"].as_array().unwrap().iter().map(gap).fold(f64::MAX, f64::min);
        assert_eq!(least < 0.0, shot["outcome"] != "miss", "{shot}");
        assert!(shot["outcome"] != "miss" || shot["miss_by"].as_f64().is_none_or(|by| by > least - 0.001), "{shot}");
    }
    assert!(log.len() > 140);
}
