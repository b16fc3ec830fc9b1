//! Tests of several players on one connection.

use serde_json::json;

use super::Mixer;
use crate::harness::Harness;
use crate::mode::Mode;
use crate::protocol::{CloseCode, EndReason, Player, PlayerId, Role};
use crate::rollback::wire::{Finish, tag};
use crate::rollback::{Frame, Game, Refereed, Relay, RollbackHalf, Session, Timing};

type Room = Harness<RollbackHalf<Mixer>>;

const COUCH: PlayerId = PlayerId(0);
const REMOTE: PlayerId = PlayerId(2);

/// Starts a match between a client with two players and a client with one.
fn started_room(mode: &dyn Mode, mut table: serde_json::Value) -> Room {
    table["max_players"] = 3.into();
    table["max_local_players"] = 2.into();
    let mut room = Harness::new(mode, &table).unwrap();
    assert_eq!(room.join_local_players(2, RollbackHalf::new), Ok(COUCH));
    assert_eq!(room.join(Role::Player, None, RollbackHalf::new), Ok(REMOTE));
    room.conditions(COUCH).one_way_ticks = 3;
    room.conditions(COUCH).loss = 0.05;
    room.start();
    room
}

#[test]
fn each_local_player_has_its_own_seat_input_and_score_through_a_reconnection() {
    let length = json!({"frames": 500});
    let rooms = [
        started_room(&Refereed::<Mixer>::new("mixer"), length.clone()),
        started_room(&Relay::with_bots::<Mixer>(), json!({"game": length})),
    ];
    for mut room in rooms {
        let (sender, confirmed) = std::sync::mpsc::channel();
        room.half(REMOTE).on_confirmed(move |frame| sender.send(frame.inputs.to_vec()).unwrap());
        room.half(COUCH).set_input(5);
        room.half(COUCH).set_local_input(1, 6);
        room.run(200);
        room.reconnect(COUCH);
        room.half(COUCH).set_local_input(1, 7);
        room.run(400);
        assert_eq!(room.half(COUCH).seats(), [PlayerId(0), PlayerId(1)]);
        let rows: Vec<_> = confirmed.try_iter().collect();
        assert_eq!([&rows[100], &rows[400]], [&[Some(5), Some(6), Some(0)], &[Some(5), Some(7), Some(0)]]);
        let ending = room.ending().unwrap();
        assert_eq!(
            (ending.reason, Vec::from_iter(ending.scores.iter().map(|&(_, score)| score))),
            (EndReason::LIMIT, vec![100, 101, 102])
        );
        assert_eq!(room.counted("desyncs"), None);
    }
}

#[test]
fn guests_leave_with_their_owner_and_free_their_slots() {
    let mut room = started_room(&Refereed::<Mixer>::new("mixer"), json!({}));
    room.run(100);
    assert_eq!(room.join(Role::Player, None, RollbackHalf::new).unwrap_err().code, CloseCode::ROOM_FULL);
    room.leave(COUCH);
    room.run(1);
    assert_eq!(room.ending().unwrap().reason, EndReason::FORFEIT);
    assert_eq!(room.join_local_players(2, RollbackHalf::new), Ok(COUCH));
}

#[test]
fn a_guest_cannot_second_its_owner_against_a_player_who_reported_and_left() {
    for (owners_score, reason) in [(0, EndReason::LIMIT), (9, EndReason::DISPUTED)] {
        let mut room = started_room(&Relay::with_bots::<Mixer>(), json!({}));
        let finish = |owners_score| Finish { epoch: 1, frame: Frame(10), scores: vec![owners_score, 0, 5] };
        room.run(100);
        room.inject(REMOTE, tag::FINISH, &finish(0)).unwrap();
        room.leave(REMOTE);
        room.run(10);
        room.inject(COUCH, tag::FINISH, &finish(owners_score)).unwrap();
        room.run(1);
        assert_eq!(room.ending().unwrap().reason, reason);
    }
}

#[test]
fn a_client_and_its_guest_can_finish_a_relayed_match_that_the_other_player_has_left() {
    let mut room = started_room(&Relay::with_bots::<Mixer>(), json!({"game": {"frames": 200}}));
    room.run(100);
    room.leave(REMOTE);
    room.run(200);
    assert_eq!(room.ending().unwrap().reason, EndReason::LIMIT);
}

#[test]
fn the_owners_seat_is_first_even_if_its_guest_has_a_lower_id() {
    let mut room: Room =
        Harness::new(&Refereed::<Mixer>::new("mixer"), &json!({"max_players": 3, "max_local_players": 2})).unwrap();
    let [first, owner] = [(); 2].map(|()| room.join(Role::Player, None, RollbackHalf::new).unwrap());
    room.leave(first);
    // A guest gets a lower id when it replaces one of the room's own bots.
    let live = &mut room.room.live;
    live.room.join_guest(&Player { id: first, ..Player::default() }, owner, &mut live.out);
    room.start();
    room.run(5);
    assert_eq!(room.half(owner).seats(), [owner, first]);
}

#[test]
fn a_room_refuses_more_local_players_than_it_allows_or_has_space_for() {
    let mut room: Room = Harness::new(&Refereed::<Mixer>::new("mixer"), &json!({})).unwrap();
    let refusal = room.join_local_players(2, RollbackHalf::new).unwrap_err();
    assert_eq!(refusal.reason, "this room's max_local_players is 1, and the client asks for 2");

    let mut room: Room = Harness::new(&Refereed::<Mixer>::new("mixer"), &json!({"max_local_players": 2})).unwrap();
    room.join(Role::Player, None, RollbackHalf::new).unwrap();
    assert_eq!(room.join_local_players(2, RollbackHalf::new).unwrap_err().reason, "the room is full");
}

#[test]
fn two_local_players_drop_in_at_the_same_frame() {
    let table = json!({"max_players": 3, "max_local_players": 2, "drop_in": true});
    let mut room: Room = Harness::new(&Relay::with_bots::<Mixer>(), &table).unwrap();
    let first = room.join(Role::Player, None, RollbackHalf::new).unwrap();
    room.start();
    room.run(200);
    room.join_local_players(2, RollbackHalf::new).unwrap();
    room.run(200);
    let [_, owner, guest, _] = room.half(first).session().unwrap().confirmed_game().present;
    assert!(owner > 150 && guest == owner, "{owner} and {guest}");
    assert_eq!((room.counted("desyncs"), room.counted("replaced_inputs")), (None, Some(0)));
}

#[test]
fn a_session_with_its_own_networking_takes_an_input_for_each_local_player() {
    let game = Mixer::new(&Default::default(), 3, 0);
    let timing = Timing::default().with_input_delay(0);
    let mut session = Session::new(game, 3, Some(PlayerId(2)), timing).with_local_player(PlayerId(0));
    session.advance_all_to(Frame(1), &[8, 9], |_| {});
    session.set_input_delay(1);
    session.advance_all_to(Frame(2), &[3, 4], |_| {});
    let inputs_of = |id| Vec::from_iter(session.local_inputs_of(PlayerId(id)).map(|(_, input)| input));
    assert_eq!([2, 0, 1].map(inputs_of), [vec![8, 3, 3], vec![9, 4, 4], vec![]]);
}
