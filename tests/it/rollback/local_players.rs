//! Tests of several players on one connection, with the real server in virtual time.

use super::{fighter, play, report_fields, script};

const COUCH: &str =
    "[room.duel]\nmode = 'duel'\nmax_players = 3\nmax_local_players = 2\nrounds_to_win = 1\nround_s = 15\n";

#[test]
fn a_guest_plays_returns_with_its_owner_and_has_its_own_line_in_the_result() {
    // A `team` makes the simulation use tokens.
    for token_key in ["", "team = 0"] {
        let couch = format!("local_players = 2\n{token_key}\nat = [{{ time_s = 5, reconnect_after_ms = 500 }}]");
        let (report, results) =
            play(COUCH, &script(25, &[fighter("couch", 60, 0.02, &couch), fighter("solo", 40, 0.0, "")]));
        assert_eq!(report_fields(&report, "couch", ["rejoined", "desyncs"]), [1, 0], "{report}");
        let lines = results[0]["players"].as_array().unwrap().iter();
        let mut lines =
            Vec::from_iter(lines.map(|line| format!("{} {} {}", line["account"], line["name"], line["left"])));
        lines.sort();
        assert_eq!(lines, [r#""couch" "couch (2)" false"#, r#""couch" "couch" false"#, r#""solo" "solo" false"#]);
        assert_eq!(results[0]["reason"], "limit");
    }
}

#[test]
fn a_pair_is_matched_into_a_room_that_has_space_for_both() {
    let bots = [
        fighter("solo", 20, 0.0, "count = 2"),
        fighter("couch", 20, 0.0, "local_players = 2\njoin_s = 1"),
        fighter("last", 20, 0.0, "count = 2\njoin_s = 2"),
    ];
    let (report, results) = play(COUCH, &script(6, &bots));
    assert!(["solo", "couch", "last"].iter().all(|bot| report_fields(&report, bot, ["frames"])[0] > 100), "{report}");
    assert_eq!(Vec::from_iter(results.iter().map(|result| result["players"].as_array().unwrap().len())), [3, 3]);
}
