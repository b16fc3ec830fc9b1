//! Tests of how a match begins and ends, and of the result of each ending.

use super::*;

#[tokio::test(start_paused = true)]
async fn a_match_waits_for_its_minimum_and_ends_at_its_limit() {
    let venue = Venue::new("min_players = 2\nrematch = false");
    let ada = venue.enter("ada", 0).await;
    wait(30.0).await;
    assert!(!ada.has_started());
    let bob = venue.enter("bob", 1).await;
    bob.say(SCORE, 3).await;
    wait(10.0).await;
    ada.say(FINISH, 0).await;
    assert_eq!([ada.goodbye().code, bob.goodbye().code], [CloseCode::MATCH_OVER; 2]);
    assert_eq!(venue.rooms(), 0);

    let results = venue.finish().await;
    assert_eq!(summary(&results), json!([["limit", [["ada", 0, 0, false], ["bob", 1, 3, false]]]]));
    let result = &results[0];
    let header = ["version", "server", "room", "mode", "omitted_players"].map(|field| &result[field]);
    assert_eq!(json!(header), json!([1, "tickback", "honour/final", "honour", 0]));
    assert!(result["started"].as_str().unwrap().starts_with("2030-01-01T00:00:30."), "{result}");
    assert!(result["ended"].as_str().unwrap().starts_with("2030-01-01T00:00:40."), "{result}");
    let started = Notice::MatchStarted(result["match_id"].as_str().unwrap().into());
    let ended = Notice::MatchEnded(EndReason::LIMIT, vec![(PlayerId(0), 0), (PlayerId(1), 3)]);
    assert!(
        ada.notices().ends_with(&[started, Notice::Won(crate::protocol::Winner::Team(1)), ended]),
        "{:?}",
        ada.notices()
    );
}

#[tokio::test(start_paused = true)]
async fn a_match_is_cancelled_if_too_few_are_connected_in_time() {
    let venue = Venue::new("min_players = 3\nwait_s = 20");
    let (ada, bob) = (venue.enter("ada", 0).await, venue.enter("bob", 1).await);
    bob.drop_for(100).await;
    let _cy = venue.enter("cy", 1).await;
    wait(18.5).await;
    assert_eq!(ada.status(), Status::Joined);
    wait(1.0).await;
    assert!(ada.goodbye().reason.contains("cancelled") && !ada.has_started());
    let players = json!([["ada", 0, 0, false], ["bob", 1, 0, true], ["cy", 1, 0, false]]);
    assert_eq!(summary(&venue.finish().await), json!([["cancelled", players]]));
}

#[tokio::test(start_paused = true)]
async fn an_empty_room_closes_and_only_a_named_one_owes_a_result_for_a_match_never_begun() {
    let venue = Venue::new("min_players = 2");
    let (named, automatic) = (venue.enter("ada", 0).await, venue.present(&venue.claims("bob", "honour")).await);
    assert_eq!(venue.rooms(), 2);
    tokio::join!(named.leave(), automatic.leave());
    assert_eq!(venue.rooms(), 0);
    assert_eq!(summary(&venue.finish().await), json!([["cancelled", []]]));
}

#[tokio::test(start_paused = true)]
async fn a_match_that_everyone_leaves_is_abandoned_and_keeps_their_scores() {
    let venue = Venue::new("");
    let ada = venue.enter("ada", 1).await;
    ada.say(SCORE, 2).await;
    ada.leave().await;
    assert_eq!(venue.rooms(), 0);
    assert_eq!(summary(&venue.finish().await), json!([["abandoned", [["ada", 1, 2, true]]]]));
}

#[tokio::test(start_paused = true)]
async fn a_moderator_ends_a_match_and_its_players_see_why() {
    let venue = Venue::new("");
    let ada = venue.enter("ada", 0).await;
    let goodbye = Goodbye::new(CloseCode::MATCH_OVER, "wrong map");
    let room = &venue.sim_server.service.shared.lobby.rooms()[0];
    let match_id = room.ask(|reply| Command::End(goodbye.clone(), reply)).await.unwrap();
    let results = venue.finish().await;
    assert_eq!(summary(&results), json!([["admin", [["ada", 0, 0, false]]]]));
    assert_eq!((ada.goodbye(), json!(match_id)), (goodbye, results[0]["match_id"].clone()));
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_lets_one_match_finish_and_ends_another_with_its_scores() {
    let venue = Venue::new("");
    let (ada, bob) = (venue.enter("ada", 0).await, venue.present(&venue.claims("bob", "honour/other")).await);
    bob.say(SCORE, 4).await;
    let (results, ()) = tokio::join!(venue.drain(5.0), ada.say(FINISH, 0));
    assert_eq!(summary(&results), json!([["limit", [["ada", 0, 0, false]]], ["shutdown", [["bob", 0, 4, false]]]]));
    assert_eq!([ada.goodbye().code, bob.goodbye().code], [CloseCode::SHUTDOWN; 2]);
}

#[tokio::test(start_paused = true)]
async fn a_room_that_panics_gives_a_result_and_harms_no_other() {
    let venue = Venue::new("");
    let (ada, bob) = (venue.enter("ada", 0).await, venue.present(&venue.claims("bob", "honour/other")).await);
    ada.say(SCORE, 4).await;
    ada.say(PANIC, 0).await;
    assert_eq!((ada.goodbye().code, bob.status()), (CloseCode::ROOM_FAILED, Status::Joined));
    assert_eq!(summary(&venue.finish().await)[0], json!(["failed", [["ada", 0, 4, false]]]));
}

#[tokio::test(start_paused = true)]
async fn a_rematch_has_its_own_id_and_nothing_of_the_last_match() {
    let venue = Venue::new("intermission_s = 1");
    let (ada, bob) = (venue.enter("ada", 0).await, venue.enter("bob", 1).await);
    bob.say(SCORE, 4).await;
    bob.leave().await;
    let _bob = venue.enter("bob", 1).await;
    ada.say(FINISH, 0).await;
    wait(2.0).await;
    let results = venue.finish().await;
    let with_bob_on = |score| json!([["ada", 0, 0, false], ["bob", 1, score, false]]);
    assert_eq!(summary(&results), json!([["limit", with_bob_on(4)], ["shutdown", with_bob_on(0)]]));
    assert_ne!(results[0]["match_id"], results[1]["match_id"]);
}
