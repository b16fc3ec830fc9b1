//! A test of the match that `docs/matches.md` walks through, as a spectator sees it.

use super::*;
use crate::arena::{ArenaClient, Event};
use crate::protocol::Role;

/// Watches a room until it closes, and returns its players and every event.
async fn watch(venue: &Venue, room: &str) -> (Vec<Player>, Vec<Event>) {
    let token = venue.sign(&Claims { role: Role::Spectator, ..venue.claims("caster", room) });
    let (mut client, link) = Client::without_thread(venue.join("").token(token), ArenaClient::new);
    tokio::spawn(link.run(venue.socket(), SimServer::ADDRESS, Some(1)));
    let mut events = Vec::new();
    for _ in 0..6000 {
        let closed = matches!(client.update(), Status::Closed(_));
        events.extend(std::iter::from_fn(|| client.half()?.next_event()));
        if closed {
            return (client.players().cloned().collect(), events);
        }
        wait(0.02).await;
    }
    panic!("the room never closed");
}

#[tokio::test(start_paused = true)]
async fn ten_bots_play_on_their_tokens_teams_and_the_result_equals_the_kills_announced() {
    let venue = Venue::of(include_str!("../../../config/match.toml"));
    let script = crate::tests::script(include_str!("../../../scripts/bots/five-a-side.toml"));
    let (report, (players, events)) =
        tokio::join!(venue.sim_server.destination().run(&script, 1, |_| {}), watch(&venue, "match/final"));
    assert!(report.failures().is_empty(), "{report}");

    let kills = |id: PlayerId, events: &[Event]| {
        events.iter().filter(|event| matches!(event, Event::Death { killer, .. } if *killer == Some(id))).count()
    };
    let dropper = players.iter().find(|player| player.name == "red-5").unwrap().id;
    let dropped_at = events.iter().position(|event| *event == Event::Notice(Notice::Dropped(dropper))).unwrap();
    assert!(events[dropped_at..].contains(&Event::Notice(Notice::Returned(dropper))));
    assert!(kills(dropper, &events[..dropped_at]) > 0, "it had no score to keep");

    let row = |it: &Player| json!([it.name, u8::from(it.name.starts_with("blue")), kills(it.id, &events), false]);
    assert_eq!(players.len(), 10);
    assert_eq!(summary(&venue.finish().await), json!([["limit", players.iter().map(row).collect::<Value>()]]));
}
