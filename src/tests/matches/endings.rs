//! Tests of each way in which a match can end before its limit, and of what its result then says.

use super::*;
use crate::protocol::{Role, Winner};
use crate::tests::{script, sim};

const DUEL: &str = "mode = 'duel'";
const RELAY: &str = "mode = 'relay'";
const TEAMS: &str = "teams = 2\nmin_players = 2";
const ONE_AGAINST_ONE: &str = "min_players = 2\nmax_players = 2";

fn venue(keys: &str) -> Venue {
    Venue::of(&format!("[room.game]\n{keys}"))
}

async fn enter(venue: &Venue, account: &str) -> Guest {
    venue.present(&venue.claims(account, "game/final")).await
}

/// Returns a match that ada and bob have been playing for 2 s. In a room with teams, ada is on team 0.
async fn playing(keys: &str) -> (Venue, Guest, Guest) {
    let venue = venue(keys);
    let (ada, bob) = (enter(&venue, "ada").await, enter(&venue, "bob").await);
    wait(2.0).await;
    (venue, ada, bob)
}

/// Returns the reason and the winner of the first result.
fn ending(results: &[Value]) -> Value {
    json!([results[0]["reason"], results[0]["winner"]])
}

/// Reports that a relay match ended in its first frame with these scores.
async fn report(guest: &Guest, scores: [i32; 2]) {
    let body = postcard::to_stdvec(&(1u8, 1u32, &scores[..])).unwrap();
    guest.client.lock().unwrap().half().unwrap().unsent.push((22, body));
    wait(0.25).await;
}

#[tokio::test(start_paused = true)]
async fn whoever_stays_wins_by_forfeit_when_the_other_side_quits_is_kicked_or_never_comes_back() {
    let ctf = "mode = 'ctf'\nmin_players = 2";
    for (keys, has_teams) in [(DUEL, false), (RELAY, false), (ONE_AGAINST_ONE, false), (TEAMS, true), (ctf, true)] {
        for how in ["quits", "is kicked", "never comes back"] {
            let (venue, ada, bob) = playing(&format!("{keys}\ngrace_s = 2")).await;
            match how {
                "quits" => bob.leave().await,
                "is kicked" => venue.kick("bob", "aimbot").await,
                _ => bob.drop_for(3600).await,
            }
            wait(3.0).await;
            let (told, winner) =
                if has_teams { (Winner::Team(0), json!(0)) } else { (Winner::Player(ada.player().id), json!("ada")) };
            assert!(ada.notices().contains(&Notice::Won(told)), "{keys}: bob {how}");
            let results = venue.finish().await;
            assert_eq!(ending(&results), json!(["forfeit", winner]), "{keys}: bob {how}");
            // The forfeit wins the match, and no round that was never fought.
            assert!(results[0]["players"].as_array().unwrap().iter().all(|player| player["score"] == 0), "{keys}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_team_forfeits_only_when_its_last_player_has_left() {
    let (venue, ada, bob) = playing(TEAMS).await;
    let (cy, di) = (enter(&venue, "cy").await, enter(&venue, "di").await);
    ada.leave().await;
    assert!(!bob.notices().iter().any(|notice| matches!(notice, Notice::MatchEnded(..))));
    cy.leave().await;
    drop((bob, di));
    assert_eq!(ending(&venue.finish().await), json!(["forfeit", 1]));
}

#[tokio::test(start_paused = true)]
async fn a_match_that_players_drop_in_to_or_play_together_is_not_won_by_forfeit() {
    for (keys, reason) in [
        ("teams = 2", "shutdown"),
        ("min_players = 2", "shutdown"),
        ("teams = 1\nmin_players = 2\nmax_players = 2", "shutdown"),
        ("mode = 'relay'\nplays_on_alone = true", "shutdown"),
        ("mode = 'relay'\ndrop_in = true\nmin_players = 2", "abandoned"),
    ] {
        let (venue, _ada, bob) = playing(keys).await;
        bob.leave().await;
        assert_eq!(ending(&venue.finish().await), json!([reason, null]), "{keys}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_player_who_is_not_connected_wins_nothing() {
    for keys in [DUEL, RELAY, TEAMS, ONE_AGAINST_ONE] {
        let (venue, ada, bob) = playing(keys).await;
        ada.drop_for(3600).await;
        bob.leave().await;
        assert_eq!(ending(&venue.finish().await), json!(["abandoned", null]), "{keys}");
    }
}

#[tokio::test(start_paused = true)]
async fn nobody_forfeits_during_a_shutdown() {
    for keys in [DUEL, RELAY, TEAMS] {
        let (venue, _ada, bob) = playing(keys).await;
        let quit = async {
            wait(1.0).await;
            bob.leave().await;
        };
        assert_eq!(ending(&tokio::join!(venue.drain(60.0), quit).0), json!(["abandoned", null]), "{keys}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_bot_that_makes_way_for_a_person_has_not_forfeited() {
    let (venue, _ada, _bob) = playing("mode = 'duel'\nfill_with_bots = 2").await;
    assert_eq!(ending(&venue.finish().await), json!(["abandoned", null]));
}

#[tokio::test(start_paused = true)]
async fn a_bot_wins_nothing_by_forfeit_even_if_a_spectator_keeps_the_room_open() {
    let venue = venue("mode = 'duel'\nfill_with_bots = 2");
    let ada = enter(&venue, "ada").await;
    let _spectator = venue.present(&Claims { role: Role::Spectator, ..venue.claims("cy", "game/final") }).await;
    wait(2.0).await;
    ada.leave().await;
    assert_eq!(ending(&venue.finish().await), json!(["abandoned", null]));
}

#[test]
fn a_team_that_has_won_by_forfeit_wins_no_more_until_it_has_an_opponent() {
    let config = "[room.ctf]\nmin_players = 2\nscore_limit = 1\nintermission_s = 1";
    let bots = "room = 'ctf'
        duration_s = 90
        bot = [
            { name = 'red', count = 2, team = 0, move = 'play', role = 'attack', aim = 'none' },
            { name = 'quitter', team = 1, leave_s = 3 },
            { name = 'latecomer', team = 1, join_s = 50 },
        ]";
    let file = NamedTempFile::new().unwrap();
    sim(config).results(file.path()).run(&script(bots)).unwrap();
    let results = std::fs::read_to_string(file).unwrap();
    let mut endings = Vec::from_iter(results.lines().map(|line| ending(&[serde_json::from_str(line).unwrap()])));
    endings.dedup();
    assert_eq!(endings[..3], [json!(["forfeit", 0]), json!(["limit", null]), json!(["limit", 0])]);
}

#[test]
fn bots_that_go_home_at_the_end_of_a_simulation_have_not_forfeited() {
    let results = NamedTempFile::new().unwrap();
    let bots = "duration_s = 3\nroom = 'duel'\nbot = [{ name = 'near' }, { name = 'far', link.rtt_ms = 200 }]";
    sim("").results(results.path()).run(&script(bots)).unwrap();
    let result = serde_json::from_slice(&std::fs::read(results).unwrap()).unwrap();
    assert_eq!(ending(&[result]), json!(["abandoned", null]));
}

#[test]
fn a_fighter_who_leaves_just_after_its_winning_blow_has_still_won() {
    let play = |leave_s: f64| {
        let (results, folder) = (NamedTempFile::new().unwrap(), tempfile::tempdir().unwrap());
        let bots = format!(
            "room = 'duel'\nduration_s = 30\nbot = [{{ name = 'ada', move = 'fight', leave_s = {leave_s} }}, {{}}]"
        );
        let sim = sim("[room.duel]\nhealth = 1\nrounds_to_win = 1\nrematch = false");
        sim.results(results.path()).record(folder.path()).run(&script(&bots)).unwrap();
        let result: Value = serde_json::from_slice(&std::fs::read(results).unwrap()).unwrap();
        let recording = std::fs::File::open(folder.path().join(result["recording"].as_str().unwrap())).unwrap();
        let report = json!(crate::replay::replay(recording, &crate::cli::built_in(), None).unwrap());
        (result, report["duration_s"].as_f64().unwrap())
    };
    // The match ends a pause of over half a second after the blow.
    let (_, whole_s) = play(29.0);
    let (result, cut_s) = play(whole_s - 0.5);
    assert!(cut_s < whole_s);
    assert_eq!(ending(&[result]), json!(["limit", "ada"]));
}

#[tokio::test(start_paused = true)]
async fn a_relay_match_that_runs_out_of_time_is_not_an_agreed_draw() {
    for (reports, reason) in [(0, "unreported"), (1, "disputed"), (2, "limit")] {
        let (venue, ada, bob) = playing("mode = 'relay'\ntime_limit_s = 5").await;
        for guest in [&ada, &bob].into_iter().take(reports) {
            report(guest, [0, 0]).await;
        }
        wait(5.0).await;
        assert_eq!(ending(&venue.finish().await), json!([reason, null]), "{reports} reports");
    }
}

#[tokio::test(start_paused = true)]
async fn a_relay_report_that_nobody_seconds_is_disputed_whoever_then_leaves() {
    for who_leaves in ["the reporter", "the other", "both", "nobody"] {
        let (venue, ada, bob) = playing(RELAY).await;
        report(&ada, [2, 1]).await;
        let _stayers = match who_leaves {
            "the reporter" => (ada.leave().await, vec![bob]),
            "the other" => (bob.leave().await, vec![ada]),
            "both" => (tokio::join!(ada.leave(), bob.leave()).0, vec![]),
            _ => ((), vec![ada, bob]),
        };
        wait(31.0).await;
        assert_eq!(ending(&venue.finish().await), json!(["disputed", null]), "{who_leaves} left");
    }
}
