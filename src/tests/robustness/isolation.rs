//! Tests that rooms of different modes share a server, and that one room's failure harms no other.

use serde_json::Value;

use super::*;

/// Plays [`HONEST`] in the arena and `bots` elsewhere. Returns the report, and the results of the room `other`.
fn beside_the_arena(settings: &str, bots: &str) -> (Report, Vec<Value>) {
    let results = tempfile::NamedTempFile::new().unwrap();
    let script = Script::parse(&format!("duration_s = 4\n{HONEST}{bots}"), &modes()).unwrap();
    let sim = Sim::new(config(&format!("[room.other]\nmode = 'toy'\n{settings}")));
    let report = sim.results(results.path()).run(&script).unwrap();
    assert_undisturbed(&report);
    let results = std::fs::read_to_string(results).unwrap();
    let results = results.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    (report, results.filter(|result| result["mode"] == "toy").collect())
}

#[test]
fn a_mode_of_ones_own_plays_to_its_result_beside_the_arena() {
    let bots = "[[bot]]\nname = 'counter'\nroom = 'other'\nlink = { rtt_ms = 50, loss = 0.05 }";
    let (report, results) = beside_the_arena("last_number = 20\nrematch = false", bots);
    assert_eq!([report.get("counter", "heard"), report.get("counter", "closed.match_over")], [Some(20.0), Some(1.0)]);
    assert_eq!((results.len(), &results[0]["reason"]), (1, &"limit".into()));
    assert_eq!(results[0]["players"][0]["score"], 20);
}

#[test]
fn a_room_whose_mode_panics_is_closed_alone_with_a_failed_result() {
    let bots = "
        [[bot]]
        name = 'stayer'
        room = 'other/x'
        join_s = 0.5
        expect = { 'closed.room_failed' = { min = 1 } }
    ";
    let leaver = "[[bot]]\nname = 'leaver'\nroom = 'other/x'\njoin_s = 1\nleave_s = 2";
    for call in ["open", "join", "start", "receive", "tick", "leave", "score"] {
        let bots = [bots, if matches!(call, "leave" | "score") { leaver } else { "" }].concat();
        let (_, results) = beside_the_arena(&format!("panics_in = '{call}'"), &bots);
        let reasons: Vec<_> = results.iter().map(|result| &result["reason"]).collect();
        assert_eq!(reasons, ["failed"], "a panic in {call}");
    }
}
