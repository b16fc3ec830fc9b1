//! Tests of the dialer and the driver, with no transport: each test feeds them bytes and times directly.

use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::geometry::Level;
use crate::mode::{ClientHalf, Uplink};
use crate::protocol::{
    CloseCode, Goodbye, Hello, LevelPiece, Malformed, Message, Messages, Notice, Player, WelcomeMessage, put_message,
};
use crate::time::Clock;

const KEY: [u8; 16] = [9; 16];

fn ms(ms: u64) -> Duration {
    Duration::from_millis(ms)
}

fn level() -> Arc<Level> {
    Arc::new(Level::new(&[[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]]).unwrap())
}

/// Returns the bytes of the level, a welcome with five seconds of grace, and a notice.
fn greeting() -> Vec<u8> {
    let mut bytes = Vec::new();
    LevelPiece::cut(level().packed(), 0, LevelPiece::MAX_BYTES).put(&mut bytes);
    let welcome = WelcomeMessage {
        room: "arena/auto-1".into(),
        level_hash: Some(level().hash()),
        rejoin_key: KEY,
        grace_ms: 5000,
        ..WelcomeMessage::default()
    };
    welcome.put(&mut bytes);
    Notice::Joined(Player::default()).put(&mut bytes);
    bytes
}

/// Returns each action in a word or two, and the last hello that was written.
fn actions(dialer: &mut Dialer) -> (Vec<String>, Option<Hello>) {
    let mut hello = None;
    let word = |action| match action {
        Action::Dial => "dial".into(),
        Action::Write(bytes) => {
            hello = Hello::decode(Messages::new(&bytes).next().unwrap().unwrap()).ok();
            "write".into()
        }
        Action::Close(code) => format!("close {code}"),
        Action::Deliver(Delivery::Downloading(_)) => "downloading".into(),
        Action::Deliver(Delivery::Joined(_)) => "joined".into(),
        Action::Deliver(Delivery::Loading { .. }) => "loading".into(),
        Action::Deliver(Delivery::Loaded(_)) => "loaded".into(),
        Action::Deliver(Delivery::Events(_)) => "events".into(),
        Action::Deliver(Delivery::Dropped) => "dropped".into(),
        Action::Deliver(Delivery::Closed(goodbye)) => format!("closed {}", goodbye.code),
    };
    (std::iter::from_fn(|| dialer.poll_action()).map(word).collect(), hello)
}

fn connected() -> Dialer {
    let mut dialer = Dialer::new(Request::new("arena").token("secret"), "here", ms(0));
    dialer.handle_connected(ms(10));
    assert_eq!(actions(&mut dialer).0, ["dial", "write"]);
    dialer
}

fn joined() -> Dialer {
    let mut dialer = connected();
    dialer.handle_stream(&greeting(), ms(20));
    assert_eq!(actions(&mut dialer).0, ["downloading", "joined", "events"]);
    dialer
}

fn lost(code: CloseCode) -> Goodbye {
    Goodbye::new(code, "")
}

#[test]
fn a_greeting_that_is_cut_at_every_byte_gives_the_same_welcome() {
    let mut dialer = connected();
    greeting().chunks(1).for_each(|byte| dialer.handle_stream(byte, ms(20)));
    let Some(Action::Deliver(Delivery::Downloading(download))) = dialer.poll_action() else { panic!("no progress") };
    assert_eq!((download.received, download.share()), (level().packed().len(), Some(1.0)));
    let Some(Action::Deliver(Delivery::Joined(welcome))) = dialer.poll_action() else { panic!("no welcome") };
    assert_eq!((welcome.level.unwrap().hash(), actions(&mut dialer).0), (level().hash(), vec!["events".into()]));
    assert_eq!(dialer.poll_timeout(), None);
}

#[test]
fn a_level_that_does_not_match_its_hash_closes_the_client() {
    let (mut dialer, mut bytes) = (connected(), greeting());
    let hash_at = bytes.windows(32).position(|window| window == level().hash()).unwrap();
    bytes[hash_at] ^= 1;
    dialer.handle_stream(&bytes, ms(20));
    assert_eq!(actions(&mut dialer).0, ["downloading", "closed protocol", "close left"]);
}

#[test]
fn a_piece_at_offset_zero_restarts_the_download_and_a_piece_out_of_order_closes_the_client() {
    let mut first_piece = Vec::new();
    LevelPiece::cut(&[7; 100], 0, 10).put(&mut first_piece);
    let mut dialer = connected();
    dialer.handle_stream(&[first_piece.clone(), greeting()].concat(), ms(20));
    assert_eq!(actions(&mut dialer).0, ["downloading", "joined", "events"]);

    let (mut dialer, mut with_a_gap) = (connected(), first_piece);
    LevelPiece::cut(&[7; 100], 20, 10).put(&mut with_a_gap);
    dialer.handle_stream(&with_a_gap, ms(20));
    assert_eq!(actions(&mut dialer).0, ["downloading", "closed protocol", "close left"]);
}

#[test]
fn an_unknown_tag_below_those_of_the_mode_closes_the_client() {
    for mut dialer in [connected(), joined()] {
        dialer.handle_stream(&[15, 0], ms(30));
        assert_eq!(actions(&mut dialer).0, ["closed protocol", "close left"]);
    }
}

#[test]
fn a_first_attempt_is_made_once_and_names_the_server_that_did_not_answer() {
    let mut dialer = Dialer::new(Request::new("arena"), "example:7777", ms(500));
    dialer.handle_timeout(ms(10_499));
    assert_eq!((actions(&mut dialer).0, dialer.poll_timeout()), (vec!["dial".into()], Some(ms(10_500))));
    dialer.handle_timeout(ms(10_500));
    let Some(Action::Deliver(Delivery::Closed(goodbye))) = dialer.poll_action() else { panic!("not closed") };
    assert!(goodbye.reason.starts_with("no answer from example:7777") && !dialer.is_finished());
    assert_eq!((actions(&mut dialer).0, dialer.is_finished()), (vec!["close left".into()], true));
}

#[test]
fn a_first_connection_that_is_lost_before_any_answer_is_made_once_more() {
    for code in [CloseCode::DROPPED, CloseCode::TIMEOUT] {
        let mut dialer = connected();
        dialer.handle_lost(lost(code), ms(6000));
        dialer.handle_timeout(ms(6250));
        dialer.handle_connected(ms(6300));
        let (steps, hello) = actions(&mut dialer);
        assert_eq!(steps, ["close dropped", "dial", "write"]);
        assert_eq!(hello.unwrap().token.as_deref(), Some("secret"));
        dialer.handle_lost(lost(code), ms(7000));
        assert_eq!(actions(&mut dialer).0, [format!("closed {code}"), "close left".into()]);
    }
    let mut answered = connected();
    answered.handle_stream(&greeting()[..1], ms(20));
    answered.handle_lost(lost(CloseCode::DROPPED), ms(6000));
    assert_eq!(actions(&mut answered).0, ["closed dropped", "close left"]);
}

#[test]
fn after_a_drop_it_asks_for_its_own_room_with_its_key_and_level_and_without_its_token() {
    let mut dialer = joined();
    dialer.handle_lost(lost(CloseCode::DROPPED), ms(1000));
    assert_eq!(dialer.poll_timeout(), Some(ms(1250)));
    dialer.handle_timeout(ms(1250));
    dialer.handle_connected(ms(1300));
    let (words, hello) = actions(&mut dialer);
    assert_eq!(words, ["dropped", "close dropped", "dial", "write"]);
    let hello = hello.unwrap();
    assert_eq!((&*hello.room, hello.rejoin_key, hello.token), ("arena/auto-1", Some(KEY), None));
    assert_eq!(hello.levels, [level().hash()]);
}

#[test]
fn a_ticket_takes_a_new_dialer_to_the_same_slot_and_a_stale_one_falls_back_to_the_token() {
    let ticket = joined().ticket().unwrap().to_string();
    let mut dialer = Dialer::new(Request::new("arena").token("secret").resume(ticket.parse().unwrap()), "here", ms(0));
    dialer.handle_connected(ms(10));
    let hello = actions(&mut dialer).1.unwrap();
    assert_eq!((&*hello.room, hello.rejoin_key, hello.token), ("arena/auto-1", Some(KEY), None));

    dialer.handle_lost(lost(CloseCode::REJOIN_REFUSED), ms(20));
    dialer.handle_timeout(ms(300));
    dialer.handle_connected(ms(310));
    let hello = actions(&mut dialer).1.unwrap();
    assert_eq!((&*hello.room, hello.rejoin_key, hello.token.as_deref()), ("arena", None, Some("secret")));
    dialer.handle_lost(lost(CloseCode::TOKEN_USED), ms(320));
    assert_eq!(actions(&mut dialer).0, ["closed token_used", "close left"]);
}

#[test]
fn it_tries_again_through_passing_trouble_until_the_grace_period_is_over() {
    let mut dialer = joined();
    dialer.handle_lost(lost(CloseCode::DROPPED), ms(1000));
    for (now, code) in [(2000, CloseCode::SERVER_FULL), (5999, CloseCode::TIMEOUT)] {
        dialer.handle_timeout(ms(now));
        dialer.handle_lost(lost(code), ms(now));
        assert!(actions(&mut dialer).0.ends_with(&["dial".into(), "close dropped".into()]));
    }
    dialer.handle_timeout(ms(6249));
    dialer.handle_timeout(ms(9249));
    assert_eq!(actions(&mut dialer).0, ["dial", "closed dropped", "close left"]);
}

#[test]
fn a_goodbye_is_final_whether_or_not_its_code_is_known_and_follows_the_events_before_it() {
    for code in [CloseCode::KICKED, CloseCode(999)] {
        let (mut dialer, mut bytes) = (joined(), Vec::new());
        put_message(&mut bytes, 16, &1u8);
        lost(code).put(&mut bytes);
        dialer.handle_stream(&bytes, ms(30));
        dialer.handle_lost(lost(CloseCode::DROPPED), ms(30));
        dialer.leave();
        assert_eq!(actions(&mut dialer).0, ["events", &format!("closed {code}"), "close left"]);
    }
}

/// A half that counts what it is given, and sends an event of this many bytes in each frame.
#[derive(Default)]
struct Counter {
    received: usize,
    event_bytes: usize,
}

impl ClientHalf for Counter {
    fn receive(&mut self, _: Message<'_>) -> Result<(), Malformed> {
        self.received += 1;
        Ok(())
    }

    fn update(&mut self, _: &Clock, uplink: &mut Uplink) {
        uplink.event(16, &vec![0u8; self.event_bytes]);
    }
}

fn driver(event_bytes: usize) -> Driver<Counter> {
    let mut driver = Driver::new(move |_| Ok(Counter { received: 0, event_bytes }));
    driver.handle_delivery(Delivery::Joined(Box::default()));
    driver
}

#[test]
fn a_driver_takes_datagrams_and_sends_only_while_it_is_joined() {
    let mut driver = driver(1);
    let mut frame = |delivery: Option<Delivery>, now| {
        delivery.into_iter().for_each(|delivery| driver.handle_delivery(delivery));
        driver.handle_datagram(&[16, 0], ms(now));
        driver.update(ms(now));
        (driver.half().unwrap().received, driver.poll_datagram().is_some())
    };
    assert_eq!([frame(None, 100), frame(None, 101)], [(1, true), (2, false)], "a ping is due only now and then");
    assert_eq!(frame(Some(Delivery::Dropped), 200), (2, false));
    assert_eq!(frame(Some(Delivery::Joined(Box::default())), 300), (3, true));
    assert_eq!(frame(Some(Delivery::Closed(lost(CloseCode::KICKED))), 400), (3, false));
    assert_eq!(frame(Some(Delivery::Joined(Box::default())), 500), (3, false));
}

#[test]
fn what_the_stream_does_not_take_is_offered_again_up_to_a_limit() {
    let (mut driver, mut offered) = (driver(100_000), Vec::new());
    for frame in 0..5 {
        driver.update(ms(frame));
        driver.poll_stream(|bytes| {
            offered.push(bytes.len() / 1000);
            10_000
        });
    }
    assert_eq!(offered, [100, 190, 280]);
    assert!(matches!(driver.status(), Status::Closed(goodbye) if goodbye.code == CloseCode::TOO_SLOW));
}
