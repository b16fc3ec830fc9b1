//! Tests of manual bots and of the trace, which the other tests of this folder rely on.

use serde_json::{Value, json};

use super::*;
use crate::bots::Script;
use crate::cli::built_in;
use crate::tests::{script, sim};

#[test]
fn a_manual_bot_does_what_it_is_told_and_nothing_else() {
    let moves = "
        time_s = 1, walk = [0.3, 0.4]
        time_s = 2, walk = [0, 0], hold = ['crouch']
        time_s = 2.5, hold = ['jump']
        time_s = 2.501, hold = []
        time_s = 3.5, weapon = 'slow', look_at = [0, 1, -9], fire = true
        time_s = 5, fire = true
        time_s = 5.001, look_at = [0, 1, 9]";
    let room = "spawns = [[0, 0, 0], [0, 0, -9]]\nweapon = [{ name = 'rifle' }, { name = 'slow', switch_ms = 500 }]";
    let played = play(&[floor()], room, 6.0, &[manual("ada", moves), manual("target", "")]);
    assert_near(played.at(1.0).named("ada").position, [0.0; 3], 0.0);
    assert_near(played.at(2.4).named("ada").position, [3.6, 0.0, 4.8], 0.15);
    assert!(played.at(2.4).named("ada").crouched);
    assert!(played.at(2.9).named("ada").position.y > 1.0, "a press of a millisecond counts");
    // The first shot waits for its weapon to be drawn, and the second goes before the bot turns away.
    let shots = Vec::from_iter(played.events("shot").map(|(tick, shot)| (tick.time_s.floor(), shot.weapon.as_str())));
    assert_eq!(shots, [(4.0, "slow"), (5.0, "slow")]);
    assert_eq!(Vec::from_iter(played.events("verdict").map(|(_, verdict)| verdict.victim)), [Some(1); 2]);
}

#[test]
fn each_manual_shot_waits_its_turn_and_keeps_its_own_aim() {
    let moves = "
        time_s = 1, look_at = [0, 1.62, 9], fire = true
        time_s = 1.1, look_at = [9, 1.62, 0], fire = true
        time_s = 1.2, look_at = [-9, 1.62, 0], fire = true";
    let room = "spawns = [[0, 0, 0]]\nweapon = [{ cooldown_ms = 500 }]";
    let played = play(&[floor()], room, 3.0, &[manual("ada", moves)]);
    let aims = Vec::from_iter(played.events("shot").map(|(_, shot)| shot.aim.round()));
    assert_eq!(aims, [Vec3::Z, Vec3::X, Vec3::NEG_X]);
}

#[test]
fn a_manual_key_that_cannot_work_is_refused() {
    let cases = [
        ("at = [{ time_s = 1, walk = [1, 0] }]", "needs `move = \"manual\"`"),
        (
            "move = 'manual'\nat = [{ time_s = 2, fire = true }, { time_s = 1, move = 'play' }]",
            "needs `move = \"manual\"`",
        ),
        ("move = 'manual'\naim = 'center'", "a manual bot cannot aim by \"center\""),
        ("move = 'manual'\nat = [{ time_s = 1, hold = ['jmup'] }]", "unknown button \"jmup\"; did you mean"),
        ("move = 'manual'\nat = [{ time_s = 1, look_at = [0, 1e9, 0] }]", "look_at"),
        ("move = 'manual'\nat = [{ time_s = 1, walk = [nan, 0] }]", "walk"),
        ("move = 'manual'\nat = [{ time_s = 1, walk = [1, 0, 0] }]", "walk"),
    ];
    for (keys, expected) in cases {
        let error = Script::parse(&format!("[[bot]]\n{keys}"), &built_in()).err().unwrap().to_string();
        assert!(error.contains(expected), "{keys}: {error}");
    }
    let report =
        sim("[room.arena]").run(&script("duration_s = 1\n[[bot]]\nat = [{ time_s = 0, ask_for_team = 1 }]")).unwrap();
    assert!(report.failures()[0].contains("the room has no team 1 to ask for"), "{report}");
}

/// Returns the lines of the trace of the recording at `path`.
fn trace_of(path: &std::path::Path) -> Vec<Value> {
    let mut lines = Vec::new();
    let report =
        crate::replay::trace(std::fs::File::open(path).unwrap(), &built_in(), |line| lines.push(line)).unwrap();
    assert_eq!(lines.len() as i64, report.last_tick.since(report.first_tick) + 1, "{path:?}");
    for line in &lines {
        assert!(["players", "entities", "events"].iter().all(|&key| line[key].is_array()) && line["time_s"].is_f64());
    }
    lines
}

#[test]
fn the_trace_has_each_tick_with_its_players_entities_and_events() {
    let folder = tempfile::tempdir().unwrap();
    let config = "[room.arena]\nmode = 'ctf'\nflags = [[3, 0, 0], [0, 0, 0]]\nspawns = [[-2, 0, 0]]";
    let bots = format!("duration_s = 2\n{}", manual("ada", "time_s = 0.5, walk = [1, 0]"));
    sim(config).record(folder.path()).run(&script(&bots)).unwrap();
    let mut files = std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let lines = trace_of(&files.find(|path| path.extension().is_some_and(|end| end == "mcap")).unwrap());

    let first = &lines[0];
    assert_eq!((&first["time_s"], &lines[120]["time_s"]), (&json!(0.0), &json!(2.0)));
    let ada = &first["players"][0];
    assert_eq!(
        json!([ada["id"], ada["name"], ada["team"], ada["alive"], ada["position"]]),
        json!([0, "ada", 0, true, [-2.0, 0.0, 0.0]])
    );
    let flag = &first["entities"][0];
    assert_eq!(json!([flag["id"], flag["kind"], flag["position"]]), json!([0, "flag", [3.0, 0.0, 0.0]]));
    let events = Vec::from_iter(lines.iter().flat_map(|line| line["events"].as_array().unwrap()));
    let kinds = Vec::from_iter(events.iter().map(|event| event["type"].as_str().unwrap()));
    assert_eq!(kinds[..6], ["joined", "spawned", "flag_taken", "flag_captured", "score", "team_score"]);
    assert_eq!(*events[3], json!({"type": "flag_captured", "player": 0, "team": 1}));
}

#[test]
fn the_recordings_of_earlier_releases_have_a_trace() {
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    for (file, has_places) in [("arena-v1.mcap", true), ("c5fa5b2/movers.mcap", true), ("duel-v1.mcap", false)] {
        let lines = trace_of(&fixtures.join(file));
        let player = &lines[lines.len() / 2]["players"][0];
        assert!(player["name"].is_string() && player["position"].is_array() == has_places, "{file}: {player}");
    }
}
