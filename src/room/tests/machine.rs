//! Tests of the room machine's admission and level downloads. Each test is the machine's host, and has no sockets.

use std::sync::Arc;

use super::*;
use crate::geometry::Level;
use crate::mode::{Blueprint, Link, Mode, Outbox, Phase, Room, SettingError, Setup};
use crate::protocol::{
    CloseCode, EndReason, Goodbye, LevelPiece, Malformed, Message, Messages, Player, ReadyForMap, WelcomeMessage, tag,
};
use crate::time::Tick;

const PIECE_BYTES: usize = 50;

/// A mode that does nothing.
struct Idle;

impl Mode for Idle {
    fn name(&self) -> &str {
        "idle"
    }

    fn configure(&self, _: &mut Setup) -> Result<Blueprint, SettingError> {
        unreachable!("the tests make their own blueprints")
    }
}

impl Room for Idle {
    fn join(&mut self, _: &Player, _: &mut Outbox) {}

    fn leave(&mut self, _: PlayerId, _: &mut Outbox) {}

    fn receive(&mut self, _: PlayerId, _: Message<'_>, _: &mut Outbox) -> Result<(), Malformed> {
        Ok(())
    }

    fn tick(&mut self, _: &mut Outbox) -> Phase {
        Phase::Playing
    }
}

impl MapRotation for [Blueprint; 2] {
    fn blueprint(&self, map_changes: usize) -> &Blueprint {
        &self[map_changes % 2]
    }

    fn has_several_maps(&self) -> bool {
        true
    }
}

/// Returns the level of map 0 or map 1. Each takes several pieces to send.
fn level(map: usize) -> Arc<Level> {
    let size = 1.0 + map as f32;
    Arc::new(Level::new(&[[[0.0; 3], [size, 0.0, 0.0], [0.0, 0.0, size]]]).unwrap())
}

/// Opens a room with two maps, no intermission, and one second for each download.
fn open() -> RoomMachine {
    let maps = [0, 1].map(|map| Blueprint::new(4, |_| Idle).level(level(map), 1));
    let config = RoomConfig {
        welcome: WelcomeTemplate::new("idle/a", &Idle, &maps[0], s(30), 0),
        maps: Arc::new(maps),
        schedule: Some(Schedule { min_players: 1, wait: None, intermission: Some(s(0)) }),
        bots: None,
        chat_per_minute: None,
        downloads: DownloadLimits { piece_bytes: PIECE_BYTES, timeout: s(1) },
        is_recorded: false,
    };
    RoomMachine::new(config, TickTime::simulated(Tick(0)), 1, Box::new(|bytes| bytes.fill(1)))
}

/// Brings a client that has the levels of `known_maps` to the room.
fn arrive(room: &mut RoomMachine, applicant: Applicant, known_maps: &[usize]) -> ArrivalId {
    let id = room.next_arrival_id();
    room.handle_arrival(Arrival {
        has_reservation: applicant.rejoin_key.is_none(),
        applicant,
        rejoin_key: [7; 16],
        known_levels: known_maps.iter().map(|&map| level(map).hash()).collect(),
        link: Link::default(),
    });
    id
}

/// Runs one tick, and returns a word or two for each event about a client since the last call.
fn tick(room: &mut RoomMachine) -> Vec<String> {
    room.begin_tick(TickTime::simulated(room.now() + 1));
    room.run_tick(ServerStatus::default(), || false);
    let describe = |event| match event {
        RoomEvent::Admitted { id, .. } => Some(format!("admitted {id}")),
        RoomEvent::Refused { goodbye, .. } => Some(format!("refused {}", goodbye.code)),
        RoomEvent::DownloadCancelled { goodbye, .. } => Some(format!("cancelled {}", goodbye.code)),
        RoomEvent::Disconnected { id, goodbye, .. } => Some(format!("disconnected {id} {}", goodbye.code)),
        RoomEvent::Left { id } => Some(format!("left {id}")),
        _ => None,
    };
    std::iter::from_fn(|| room.poll_event()).filter_map(describe).collect()
}

/// A connection whose pacer allows `turns` more pieces.
#[derive(Default)]
struct TestLink {
    turns: usize,
    is_blocked: bool,
    sent: Vec<u8>,
}

impl DownloadLink for TestLink {
    fn flush(&mut self, stream: &mut Vec<u8>) {
        if !self.is_blocked {
            self.sent.append(stream);
        }
    }

    fn take_turn(&mut self, _: usize) -> bool {
        self.turns.checked_sub(1).map(|left| self.turns = left).is_some()
    }
}

impl TestLink {
    fn with_turns(turns: usize) -> TestLink {
        TestLink { turns, ..TestLink::default() }
    }

    /// Returns the packed level that a client would hold after the pieces so far.
    fn downloaded(&self) -> Vec<u8> {
        let mut packed = Vec::new();
        for message in Messages::new(&self.sent).flatten().filter(|message| message.tag == tag::LEVEL_PIECE) {
            let piece: LevelPiece<'_> = message.decode_whole().unwrap();
            assert!(piece.offset == 0 || piece.offset as usize == packed.len());
            packed.truncate(piece.offset as usize);
            packed.extend(piece.bytes);
        }
        packed
    }
}

/// Returns the welcome that opens the stream bytes that are waiting for the member `id`.
fn welcome_of(room: &mut RoomMachine, id: u16) -> WelcomeMessage {
    let stream = std::mem::take(room.poll_transmit(PlayerId(id)).unwrap().stream);
    Messages::new(&stream).next().unwrap().unwrap().decode_whole().unwrap()
}

#[test]
fn an_arrival_is_admitted_in_the_tick_that_sends_the_last_piece_of_its_level() {
    let mut room = open();
    let arrival = arrive(&mut room, applicant("ada"), &[]);
    let mut link = TestLink::with_turns(level(0).packed().len().div_ceil(PIECE_BYTES) - 1);
    room.poll_arrival_download(arrival, Link::default(), &mut link);
    assert!(tick(&mut room).is_empty() && room.members().iter().next().is_none());
    link.turns = 1;
    room.poll_arrival_download(arrival, Link::default(), &mut link);
    assert_eq!(tick(&mut room), ["admitted 0"]);
    assert_eq!(link.downloaded(), level(0).packed());
}

#[test]
fn a_change_of_map_restarts_an_arrivals_download_and_sends_a_member_the_same_level() {
    let mut room = open();
    arrive(&mut room, applicant("member"), &[0]);
    let lacks_both = arrive(&mut room, applicant("lacks both"), &[]);
    arrive(&mut room, applicant("has the next"), &[1]);
    let mut arrival_link = TestLink::with_turns(1);
    room.poll_arrival_download(lacks_both, Link::default(), &mut arrival_link);
    assert_eq!(tick(&mut room), ["admitted 0"]);
    room.end_match(EndReason::ADMIN);
    assert!(tick(&mut room).is_empty());

    let mut answer = Vec::new();
    ReadyForMap { map_start: room.now(), needs_level: true, last_ping: 0 }.put(&mut answer);
    room.handle_messages(PlayerId(0), &answer, s(0)).unwrap();
    let mut member_link = TestLink::with_turns(100);
    room.poll_member_download(PlayerId(0), &mut member_link);
    arrival_link.turns = 100;
    room.poll_arrival_download(lacks_both, Link::default(), &mut arrival_link);
    assert_eq!(tick(&mut room), ["admitted 1", "admitted 2"]);
    assert_eq!([member_link.downloaded(), arrival_link.downloaded()], [level(1).packed(); 2]);
    for id in [1, 2] {
        assert_eq!(welcome_of(&mut room, id).level_hash, Some(level(1).hash()));
    }
    // The member is welcomed once its stream has also taken the notices of those two joins.
    room.poll_member_download(PlayerId(0), &mut member_link);
    tick(&mut room);
    assert_eq!(welcome_of(&mut room, 0).level_hash, Some(level(1).hash()));
    assert_eq!(room.members().attendance().connected_players, 3);
}

#[test]
fn only_the_ticks_spent_waiting_for_the_client_count_towards_the_timeout() {
    let mut room = open();
    let arrival = arrive(&mut room, applicant("ada"), &[]);
    let mut ticks_until_an_event = |link: &mut TestLink| {
        (1..=600).find_map(|ticks| {
            room.poll_arrival_download(arrival, Link::default(), link);
            tick(&mut room).pop().map(|event| (ticks, event))
        })
    };
    assert_eq!(ticks_until_an_event(&mut TestLink::with_turns(0)), None);
    let mut blocked = TestLink { is_blocked: true, ..TestLink::with_turns(100) };
    assert_eq!(ticks_until_an_event(&mut blocked), Some((61, "cancelled timeout".into())));
    assert_eq!(blocked.turns, 99, "only one piece waits for a stream that takes nothing");
}

#[test]
fn a_change_of_map_gives_an_arrival_that_takes_nothing_no_more_time() {
    let mut room = open();
    arrive(&mut room, applicant("member"), &[0, 1]);
    let arrival = arrive(&mut room, applicant("ada"), &[]);
    let mut blocked = TestLink { is_blocked: true, ..TestLink::with_turns(100) };
    let cancelled_after = (1..=600).find(|&ticks| {
        if ticks == 30 {
            room.end_match(EndReason::ADMIN);
        }
        room.poll_arrival_download(arrival, Link::default(), &mut blocked);
        tick(&mut room).contains(&"cancelled timeout".into())
    });
    assert_eq!(cancelled_after, Some(61));
}

#[test]
fn a_made_up_rejoin_key_is_refused_before_any_download_and_the_real_key_replaces_the_old_connection() {
    let mut room = open();
    arrive(&mut room, applicant("ada"), &[0]);
    arrive(&mut room, Applicant { rejoin_key: Some([8; 16]), ..applicant("eve") }, &[]);
    arrive(&mut room, Applicant { rejoin_key: Some([7; 16]), ..applicant("ada") }, &[0]);
    assert_eq!(tick(&mut room), ["admitted 0", "refused rejoin_refused", "disconnected 0 replaced", "admitted 0"]);
}

#[test]
fn a_member_who_is_downloading_to_return_outlasts_its_grace_and_is_expelled_under_its_own_account() {
    let mut room = open();
    arrive(&mut room, applicant("ada"), &[0]);
    room.handle_disconnect(PlayerId(0), Goodbye::new(CloseCode::DROPPED, ""));
    arrive(&mut room, Applicant { rejoin_key: Some([7; 16]), ..applicant("another name") }, &[]);
    room.begin_tick(TickTime::simulated(Tick(60 * 31)));
    assert_eq!(tick(&mut room), ["admitted 0", "disconnected 0 dropped"]);
    let expulsion = room.handle_expulsion("ada", &Goodbye::new(CloseCode::KICKED, ""));
    assert_eq!((expulsion.places, expulsion.rejoin_keys), (1, vec![[7; 16]]));
    assert_eq!(tick(&mut room), ["left 0", "cancelled kicked"]);
}
