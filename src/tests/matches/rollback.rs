//! Tests of the results of rollback matches that players leave, or join late.

use super::*;

/// Says that the match ended in its first frame, 2 to 1.
fn finish(guest: &Guest) {
    let mut client = guest.client.lock().unwrap();
    client.half().unwrap().unsent.push((22, vec![1, 1, 2, 4, 2]));
    client.update();
}

async fn enter(venue: &Venue, account: &str) -> Guest {
    venue.present(&venue.claims(account, "game/final")).await
}

#[tokio::test(start_paused = true)]
async fn a_relay_match_has_its_agreed_result_however_soon_its_players_quit() {
    for (pause_s, is_first_packet_lost) in [(0.5, false), (0.0, false), (0.5, true)] {
        let venue = Venue::of("[room.game]\nmode = 'relay'");
        let (ada, bob) = (enter(&venue, "ada").await, enter(&venue, "bob").await);
        wait(2.0).await;
        let socket = Arc::clone(&ada.socket);
        ada.lose(if is_first_packet_lost { 1.0 } else { 0.0 });
        finish(&ada);
        drop(ada);
        if pause_s > 0.0 {
            wait(0.005).await;
            socket.set(Impairment::default());
            wait(pause_s).await;
        }
        finish(&bob);
        bob.leave().await;
        let mut result = summary(&venue.finish().await)[0].take();
        result[1].as_array_mut().unwrap().iter_mut().for_each(|row| *row = json!([row[0], row[2]]));
        result[1].as_array_mut().unwrap().sort_by_key(Value::to_string);
        assert_eq!(result, json!(["limit", [["ada", 2], ["bob", 1]]]), "{pause_s} s, {is_first_packet_lost}");
    }
}

#[tokio::test(start_paused = true)]
async fn someone_who_came_too_late_to_play_is_not_in_the_result() {
    let venue = Venue::of("[room.game]\nmode = 'duel'\nmax_players = 4\nmin_players = 3");
    let (_ada, _bob, cy) = (enter(&venue, "ada").await, enter(&venue, "bob").await, enter(&venue, "cy").await);
    cy.leave().await;
    enter(&venue, "di").await.leave().await;
    enter(&venue, "cy").await.leave().await;
    let _watching = (enter(&venue, "ed").await, enter(&venue, "cy").await);
    let players = json!([["ada", null, 0, false], ["bob", null, 0, false], ["cy", null, 0, false]]);
    assert_eq!(summary(&venue.finish().await), json!([["shutdown", players]]));
}
