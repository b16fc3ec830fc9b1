//! Tests of how much each of the bots' cheats gains, usually compared with an honest bot on the same link. The cheats
//! lie about their views, withhold their inputs, or run fast.

use super::*;

/// Runs an honest bot and a bot with `cheat` against three strafing targets for `duration_s` seconds. Both have a round
/// trip of 30 ms and the extra TOML keys `bot_keys`. Returns a function that gives a field of the report as (honest,
/// cheat), and the cheat's lines of the shot log.
fn run_beside_honest_bot(
    cheat: &str,
    duration_s: u32,
    bot_keys: &str,
) -> (impl Fn(&str) -> (f64, f64) + use<>, Vec<Value>) {
    let bot = |name: &str| format!("[[bot]]\nname = '{name}'\nlink = {{ rtt_ms = 30 }}\naim = 'center'\n{bot_keys}\n");
    let targets = "[[bot]]\nname = 'target'\ncount = 3\nmove = 'strafe'";
    let script = format!(
        "duration_s = {duration_s}\nroom = 'range'\n{targets}\n{}{}cheat = '{cheat}'",
        bot("honest"),
        bot("cheat")
    );
    let (report, log) = play(sim(RANGE), &script);
    let figures = move |field: &str| (report.get("honest", field).unwrap(), report.get("cheat", field).unwrap());
    (figures, log.into_iter().filter(|shot| shot["account"] == "cheat").collect())
}

#[test]
fn backtracking_gains_at_most_one_tick() {
    let (both, shots) = run_beside_honest_bot("backtrack", 20, "");
    let (honest, cheat) = both("max_rewind_ticks");
    assert!(cheat <= honest + 1.0, "{cheat} beside {honest}");
    let gain = |shot: &Value| shot["used_view"].as_f64().unwrap() - shot["claimed_view"].as_f64().unwrap();
    assert!(shots.len() > 80 && shots[3..].iter().all(|shot| gain(shot) >= 10.0 && shot["clamp"] == "backwards"));
}

#[test]
fn a_view_from_the_future_is_judged_at_the_shooters_recent_lag() {
    let (_, shots) = run_beside_honest_bot("future", 5, "");
    assert!(shots.len() > 20 && shots.iter().all(|shot| shot["clamp"] == "future" && rewind(shot) > 2.5));
}

#[test]
fn a_stretched_span_is_judged_between_neighbouring_ticks() {
    let (_, shots) = run_beside_honest_bot("stretch", 5, "");
    let span = |frames: &Value| frames["to"].as_u64().unwrap() - frames["from"].as_u64().unwrap();
    assert!(
        shots.len() > 20
            && shots[3..].iter().all(|it| span(&it["claimed_frames"]) == 12 && span(&it["used_frames"]) <= 1)
    );
}

#[test]
fn no_backtracker_on_a_clean_path_has_a_choice_of_over_three_ticks() {
    for cheat in ["stale_view", "sawtooth", "fake_loss"] {
        // The cheat fires in every input, and asks for the oldest view in one input and the newest in the next. Its
        // first eight inputs set its usual lag.
        let (_, shots) = run_beside_honest_bot(cheat, 12, "room = 'probe'\nfire_every_ms = 0\nmove = 'zigzag'");
        let widest = |view: &str| {
            let lag = |shot: &Value| shot["shot"].as_f64().unwrap() - shot[view].as_f64().unwrap();
            let neighbours = shots[8..]
                .windows(2)
                .filter(|it| it[0]["shot"].as_u64().map(|shot| shot + 1) == it[1]["shot"].as_u64());
            neighbours.map(|pair| (lag(&pair[0]) - lag(&pair[1])).abs()).fold(0.0, f64::max)
        };
        assert!(widest("claimed_view") >= 7.9 && widest("used_view") <= 3.0, "{cheat}: {}", widest("used_view"));
    }
}

#[test]
fn faked_loss_is_believed_only_on_a_link_that_really_loses_packets() {
    for (link, is_believed) in [("rtt_ms = 30, loss = 0.05", true), ("rtt_ms = 30", false), ("rtt_ms = 200", false)] {
        let cheat = format!("aim = 'center'\nfire_every_ms = 0\ncheat = 'fake_loss'\nlink = {{ {link} }}");
        let (_, shots) = play(sim(RANGE), &format!("room = 'probe'\n[[bot]]\nname = 'target'\n[[bot]]\n{cheat}"));
        let lag = |shot: &Value| shot["shot"].as_f64().unwrap() - shot["used_view"].as_f64().unwrap();
        let widest = shots[8..].windows(2).map(|pair| lag(&pair[0]) - lag(&pair[1])).fold(0.0, f64::max);
        assert_eq!(widest > 3.0, is_believed, "{link}: {widest}");
    }
}

#[test]
fn holding_inputs_back_gains_a_choice_only_as_often_as_a_game_might_hitch() {
    for (fire_every_ms, gains) in [(0, 2.0..4.0), (4000, 7.0..9.0)] {
        let (_, shots) = run_beside_honest_bot("hold_back", 20, &format!("fire_every_ms = {fire_every_ms}"));
        // The cheat fires in the first input that it holds back, so that shot is judged as soon as it arrives. An
        // honest rewind is 4.8 ticks.
        let settled = shots.iter().filter(|shot| shot["tick"].as_u64() > Some(600));
        let shortest = settled.map(|shot| rewind(shot) - 4.8).fold(f64::MAX, f64::min);
        assert!(gains.contains(&shortest), "{fire_every_ms}: {shortest}");
    }
}

#[test]
fn delayed_acknowledgements_of_snapshots_gain_no_more_than_a_stalled_view() {
    let (both, _) = run_beside_honest_bot("delay_acks", 10, "");
    // The round trip of 30 ms and the default allowance of 200 ms make 13.8 ticks.
    assert!((13.7..14.2).contains(&both("max_rewind_ticks").1), "{:?}", both("max_rewind_ticks"));
}

#[test]
fn a_burst_of_five_rifle_shots_takes_at_least_twelve_ticks() {
    let (_, shots) = run_beside_honest_bot("burst", 10, "fire_every_ms = 0");
    let tick = |shot: &Value| shot["tick"].as_u64().unwrap();
    let spans: Vec<u64> = shots.windows(5).map(|five| tick(&five[4]) - tick(&five[0])).collect();
    assert!((12..24).contains(spans.iter().min().unwrap()), "{spans:?}");
    assert!(shots.iter().filter(|shot| shot["clamp"] == "future").count() > shots.len() / 2);
}

#[test]
fn a_withheld_peek_is_seen_by_its_victim_for_at_least_half_as_long() {
    // The pillar at (5, 5) hides the second spawn from the first, and half a metre east of it is in the open.
    let config = "[room.arena]\nhealth = 1000000\nspawns = [[5, 0, 12], [5.85, 0, 2]]";
    let [honest, withheld] = ["none", "peek"].map(|cheat| {
        let peeker = format!("join_s = 0.2\nmove = 'peek'\naim = 'center'\nfire_every_ms = 0\ncheat = '{cheat}'");
        let script =
            format!("duration_s = 17\n[[bot]]\nname = 'victim'\naim = 'watch'\n[[bot]]\nlink.rtt_ms = 30\n{peeker}");
        let (report, _) = play(sim(config), &script);
        assert_eq!(
            [report.get("bot", "hit"), report.get("victim", "unseen_hits")],
            [Some(24.0), Some(0.0)],
            "{report}"
        );
        report.get("victim", "seen_ticks").unwrap()
    });
    assert!(withheld < 0.8 * honest && withheld >= honest / 2.0, "{withheld} of {honest}");
}

#[test]
fn a_stalled_view_stops_at_the_round_trip_plus_the_allowance() {
    let (both, shots) = run_beside_honest_bot("stall", 10, "");
    assert!((13.7..14.2).contains(&both("max_rewind_ticks").1), "{:?}", both("max_rewind_ticks"));
    assert!(shots[5..].iter().all(|shot| !shot["clamp"].is_null()));
}

#[test]
fn a_fast_clock_gains_no_distance_and_no_shots_in_a_minute() {
    let (both, _) = run_beside_honest_bot("speed", 60, "move = 'zigzag'\nfire_every_ms = 0");
    assert!(both("walked_m").0 > 330.0 && (330.0..=366.0).contains(&both("walked_m").1), "{:?}", both("walked_m"));
    assert!(both("fired").0 > 560.0 && (560.0..=611.0).contains(&both("fired").1), "{:?}", both("fired"));
}

#[test]
fn rapid_fire_gains_no_shots_in_a_minute() {
    let (both, _) = run_beside_honest_bot("rapid_fire", 60, "fire_every_ms = 0");
    assert!(
        both("fired").1 > 3000.0 && (560.0..=601.0).contains(&both("hit").1),
        "{:?} {:?}",
        both("fired"),
        both("hit")
    );
}
