//! Tests of clients that drop, leave and come back.

use super::*;

/// Starts a match between Ada and Bob, in which Bob has three points.
async fn pair(venue: &Venue) -> (Guest, Guest) {
    let (ada, bob) = (venue.enter("ada", 0).await, venue.enter("bob", 1).await);
    bob.say(SCORE, 3).await;
    (ada, bob)
}

async fn assert_bob_ends_with(venue: Venue, score: i32, left: bool) {
    let players = json!([["ada", 0, 0, false], ["bob", 1, score, left]]);
    assert_eq!(summary(&venue.finish().await), json!([["shutdown", players]]));
}

#[tokio::test(start_paused = true)]
async fn a_dropped_player_returns_to_its_slot_team_and_score_after_its_token_has_expired() {
    let venue = Venue::new("grace_s = 30");
    let (ada, bob) = pair(&venue).await;
    let before = bob.player();
    wait(60.0).await;
    bob.drop_for(29).await;
    assert_eq!(bob.status(), Status::Reconnecting);
    wait(30.0).await;
    assert!(ada.notices().ends_with(&[Notice::Dropped(before.id), Notice::Returned(before.id)]));
    assert_eq!((bob.status(), bob.player()), (Status::Joined, before));
    bob.say(SCORE, 1).await;
    assert_bob_ends_with(venue, 4, false).await;
}

#[tokio::test(start_paused = true)]
async fn the_client_gets_back_in_by_itself_after_a_silent_outage_of_any_length_within_the_grace() {
    // Silence counts as a drop after 10 s, and the grace runs from then.
    for outage_s in [3.0, 9.0, 10.5, 15.0, 25.0, 36.0] {
        let venue = Venue::new("grace_s = 30");
        let (_ada, bob) = pair(&venue).await;
        bob.lose(1.0);
        wait(outage_s).await;
        bob.lose(0.0);
        wait(8.0).await;
        assert_eq!(bob.status(), Status::Joined, "after {outage_s} s");
        bob.say(SCORE, 1).await;
        assert_bob_ends_with(venue, 4, false).await;
    }
}

#[tokio::test(start_paused = true)]
async fn after_an_outage_that_never_ends_both_sides_give_up() {
    let venue = Venue::new("grace_s = 5");
    let (ada, bob) = pair(&venue).await;
    bob.lose(1.0);
    wait(25.0).await;
    assert_eq!(bob.goodbye().code, CloseCode::DROPPED);
    assert_eq!(ada.notices().last(), Some(&Notice::Left(PlayerId(1), CloseCode::DROPPED)));
    assert_bob_ends_with(venue, 3, true).await;
}

#[tokio::test(start_paused = true)]
async fn a_slot_is_held_for_the_grace_and_no_longer() {
    let venue = Venue::new("grace_s = 10");
    let (_ada, bob) = pair(&venue).await;
    let _others = (venue.enter("cy", 0).await, venue.enter("di", 1).await);
    let late = venue.claims("ed", "honour/final");
    bob.drop_for(12).await;
    wait(9.0).await;
    assert_eq!(venue.present(&late).await.goodbye().code, CloseCode::ROOM_FULL);
    wait(1.0).await;
    let ed = venue.present(&late).await;
    wait(2.0).await;
    assert_eq!((ed.player().id, ed.status()), (bob.player().id, Status::Joined));
    assert_eq!(bob.goodbye().code, CloseCode::REJOIN_REFUSED);
}

#[tokio::test(start_paused = true)]
async fn a_fresh_token_takes_over_its_accounts_slot_and_voids_the_old_rejoin_key() {
    let venue = Venue::new("");
    let (_ada, first) = pair(&venue).await;
    let _others = (venue.enter("cy", 0).await, venue.enter("di", 1).await);
    let second = venue.enter("bob", 0).await;
    assert_eq!((first.goodbye().code, second.player()), (CloseCode::REPLACED, first.player()));
    second.drop_for(2).await;
    let third = venue.enter("bob", 1).await;
    wait(3.0).await;
    assert_eq!((second.goodbye().code, third.status()), (CloseCode::REJOIN_REFUSED, Status::Joined));
    assert_eq!(summary(&venue.finish().await)[0][1][1], json!(["bob", 1, 3, false]));
}

#[tokio::test(start_paused = true)]
async fn an_account_that_leaves_and_comes_back_has_one_entry_with_its_first_team_and_all_its_points() {
    for leaves_again in [false, true] {
        let venue = Venue::new("");
        let (_ada, mut bob) = pair(&venue).await;
        for points in [2, -1] {
            bob.leave().await;
            bob = venue.enter("bob", 0).await;
            assert_eq!(bob.player().team, Some(1));
            bob.say(SCORE, points).await;
        }
        if leaves_again {
            bob.leave().await;
        }
        assert_bob_ends_with(venue, 4, leaves_again).await;
    }
}

#[tokio::test(start_paused = true)]
async fn the_next_holder_of_a_slot_gets_none_of_the_points_that_were_carried_into_it() {
    let venue = Venue::new("");
    let (_ada, bob) = pair(&venue).await;
    bob.leave().await;
    venue.enter("bob", 1).await.leave().await;
    let _cy = venue.enter("cy", 1).await;
    let players = json!([["ada", 0, 0, false], ["cy", 1, 0, false], ["bob", 1, 3, true]]);
    assert_eq!(summary(&venue.finish().await), json!([["shutdown", players]]));
}

#[tokio::test(start_paused = true)]
async fn a_kicked_player_sees_why() {
    let venue = Venue::new("");
    let (ada, bob) = pair(&venue).await;
    venue.kick("bob", "spawn camping").await;
    assert_eq!(bob.goodbye(), Goodbye::new(CloseCode::KICKED, "spawn camping"));
    assert_eq!(ada.notices().last(), Some(&Notice::Left(PlayerId(1), CloseCode::KICKED)));
    assert_bob_ends_with(venue, 3, true).await;
}

#[tokio::test(start_paused = true)]
async fn a_kicked_player_that_never_hears_of_it_is_told_when_it_tries_its_rejoin_key() {
    let venue = Venue::new("");
    let (_ada, bob) = pair(&venue).await;
    bob.lose(1.0);
    venue.kick("bob", "spawn camping").await;
    wait(12.0).await;
    bob.lose(0.0);
    wait(5.0).await;
    assert_eq!(bob.goodbye(), Goodbye::new(CloseCode::KICKED, "spawn camping"));
    assert_bob_ends_with(venue, 3, true).await;
}

#[tokio::test(start_paused = true)]
async fn a_player_kicked_while_disconnected_is_told_so_even_after_its_room_has_closed() {
    let venue = Venue::new("");
    let ada = venue.enter("ada", 0).await;
    ada.drop_for(10).await;
    venue.kick("ada", "idle").await;
    wait(11.0).await;
    assert_eq!((ada.goodbye(), venue.rooms()), (Goodbye::new(CloseCode::KICKED, "idle"), 0));
}

#[tokio::test(start_paused = true)]
async fn a_room_that_a_token_opened_keeps_its_grace_on_a_full_server() {
    let venue = Venue::of("limits.rooms = 1\n[room.honour]");
    let ada = venue.enter("ada", 0).await;
    ada.drop_for(10).await;
    assert_eq!(venue.present(&venue.claims("bob", "honour/other")).await.goodbye().code, CloseCode::SERVER_FULL);
    wait(11.0).await;
    assert_eq!(ada.status(), Status::Joined);
}
