//! Tests of rooms that the server fills with its own bots.

use super::*;
use crate::protocol::Role;

impl Guest {
    /// Returns how many people and how many bots each team has, by this client's list of players.
    fn line_up(&self) -> [(usize, usize); 2] {
        let client = self.client.lock().unwrap();
        let count = |team, is_bot| client.players().filter(|it| (it.team, it.is_bot) == (Some(team), is_bot)).count();
        [0, 1].map(|team| (count(team, false), count(team, true)))
    }
}

async fn enter(venue: &Venue, account: &str, team: Option<u8>) -> Guest {
    let guest = venue.present(&Claims { team, ..venue.claims(account, "ctf/pub") }).await;
    assert_eq!(guest.status(), Status::Joined);
    guest
}

#[tokio::test(start_paused = true)]
async fn bots_make_way_for_people_come_back_after_them_and_keep_no_room_open() {
    let venue = Venue::of("[room.ctf]\nmode = 'ctf'\nmax_players = 6\nfill_with_bots = 6\nmin_players = 6");
    wait(5.0).await;
    assert_eq!(venue.rooms(), 0);
    let ada = enter(&venue, "ada", None).await;
    assert_eq!((ada.line_up(), ada.has_started()), ([(1, 2), (0, 3)], true));
    let mut others = vec![enter(&venue, "bob", None).await];
    assert_eq!(ada.line_up(), [(1, 2), (1, 2)]);
    for (account, expected) in
        [("cy", [(1, 2), (2, 1)]), ("di", [(1, 2), (3, 0)]), ("ed", [(1, 1), (4, 0)]), ("flo", [(1, 0), (5, 0)])]
    {
        others.push(enter(&venue, account, Some(1)).await);
        assert_eq!(ada.line_up(), expected);
    }
    assert_eq!(venue.present(&venue.claims("gus", "ctf/pub")).await.goodbye().code, CloseCode::ROOM_FULL);
    drop(others);
    wait(20.0).await;
    assert_eq!(ada.line_up(), [(1, 2), (0, 3)]);
    ada.leave().await;
    assert_eq!(venue.rooms(), 0);

    let [result] = &venue.finish().await[..] else { panic!("not one result") };
    let players = result["players"].as_array().unwrap();
    let (bots, people): (Vec<_>, Vec<_>) = players.iter().partition(|it| it["bot"] == true);
    assert_eq!(
        (&result["reason"], people.len(), bots.iter().filter(|it| it["left"] == false).count()),
        (&json!("abandoned"), 6, 5)
    );
    assert!(bots.iter().any(|bot| bot["stats"]["kills"].as_i64() > Some(0)), "{result}");
}

#[tokio::test(start_paused = true)]
async fn a_spectator_is_enough_for_bots_to_play_a_match_out_in_any_mode_that_has_them() {
    let venue = Venue::of("[room.duel]\nfill_with_bots = 2\nrounds_to_win = 1\nrematch = false");
    let eve = venue.present(&Claims { role: Role::Spectator, ..venue.claims("eve", "duel/show") }).await;
    wait(70.0).await;
    assert_eq!(eve.goodbye().code, CloseCode::MATCH_OVER);
    let result = &venue.finish().await[0];
    assert!(result["reason"] == "limit" && result["winner"].as_str().unwrap().starts_with("Bot "), "{result}");
}

#[test]
fn a_room_that_cannot_be_filled_says_why() {
    let error = |text| Config::parse(text, &crate::cli::built_in().with(Honour::default())).err().unwrap().to_string();
    assert_eq!(
        error("[room.honour]\nfill_with_bots = 2"),
        "config:2: room.honour.fill_with_bots: the mode \"honour\" has no bot"
    );
    assert_eq!(error("[room.a]\nfill_with_bots = 17"), "config:2: room.a.fill_with_bots: must be from 0 to 16, not 17");
    assert_eq!(
        error("[room.a]\nfill_with_bot = 1"),
        "config:2: unknown key \"fill_with_bot\"; did you mean \"fill_with_bots\"?"
    );
}
