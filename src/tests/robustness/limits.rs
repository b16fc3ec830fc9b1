//! Tests that each key of `[limits]` does what the docs say, and that a wrong first message is refused.

use tokio::time::timeout;

use super::raw::{closed, dial_on};
use super::toy::NUMBER;
use super::*;
use crate::protocol::{Notice, PlayerId, put_message, put_message_with, tag};

/// Returns a whole message that no mode knows, with a body of `bytes`.
pub(super) fn padding(bytes: usize) -> Vec<u8> {
    let mut message = Vec::new();
    put_message_with(&mut message, 255, |body| body.extend(std::iter::repeat_n(0, bytes)));
    message
}

fn number(number: u32) -> Vec<u8> {
    let mut message = Vec::new();
    put_message(&mut message, NUMBER, &number);
    message
}

fn numbers_heard(sim_server: &SimServer) -> u64 {
    metric(sim_server, "mode_events_total{name='numbers'}")
}

async fn leave(raw: Raw) {
    raw.connection.close(CloseCode::LEFT.0.into(), &[]);
    pass_ms(100).await;
}

#[tokio::test(start_paused = true)]
async fn a_connection_past_the_limit_is_refused_until_another_has_gone() {
    let sim_server = sim_server("limits.connections = 2");
    let (first, _second) = (Raw::join(&sim_server, "toy").await.unwrap(), Raw::join(&sim_server, "toy").await.unwrap());
    assert_eq!(Raw::join(&sim_server, "toy").await.unwrap_err().code, CloseCode::SERVER_FULL);
    assert_eq!(drops(&sim_server, "connection_limit"), 1);
    leave(first).await;
    Raw::join(&sim_server, "toy").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn one_address_or_one_ipv6_subnet_has_only_its_share_and_loopback_has_no_limit() {
    for retry_above in [0, 128] {
        let sim_server =
            sim_server(&format!("[limits]\nconnections_per_address = 2\nretry_above_handshakes = {retry_above}"));
        let attempts = [
            ("192.0.2.1", true),
            ("192.0.2.1", true),
            ("192.0.2.1", false),
            ("::ffff:192.0.2.1", false),
            ("192.0.2.2", true),
            ("2001:db8::1", true),
            ("2001:db8::2", true),
            ("2001:db8::3", false),
            ("2001:db8:0:1::1", true),
        ];
        let mut held = Vec::new();
        for (ip, gets_in) in attempts.into_iter().chain([("127.0.0.2", true); 3]) {
            let outcome =
                Raw::join_from(&sim_server, ip, "toy").await.map(|raw| held.push(raw)).map_err(|why| why.code);
            assert_eq!(outcome, if gets_in { Ok(()) } else { Err(CloseCode::SERVER_FULL) }, "{ip}");
        }
        leave(held.remove(0)).await;
        Raw::join_from(&sim_server, "192.0.2.1", "toy").await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn under_pressure_a_handshake_must_prove_its_address_and_past_the_limit_it_is_refused() {
    let sim_server = sim_server("[limits]\nretry_above_handshakes = 2\nhandshakes = 3");
    let _player = Raw::join(&sim_server, "toy").await.unwrap();
    let _silent = [dial(&sim_server, "192.0.2.1").await.unwrap(), dial(&sim_server, "192.0.2.2").await.unwrap()];
    assert_eq!(metric(&sim_server, "retries_total"), 0);

    // A forged address never hears the Retry, and takes no place.
    let forged = ImpairedSocket::new(socket(&sim_server, "192.0.2.3"), Impairment::default(), 1);
    let forging = tokio::spawn(dial_on(first_packet_only(forged), sim_server.trust.clone()));
    pass_ms(50).await;
    forging.abort();
    assert!(metric(&sim_server, "retries_total") >= 1 && metric(&sim_server, "connections") == 3);

    let _honest = Raw::join(&sim_server, "toy").await.unwrap();
    let _third = dial(&sim_server, "192.0.2.4").await.unwrap();
    assert_eq!(dial(&sim_server, "192.0.2.5").await.unwrap_err().code, CloseCode::SERVER_FULL);
}

/// Returns a socket that lets the first packet out, and then nothing in or out.
fn first_packet_only(socket: Arc<ImpairedSocket>) -> crate::net::Socket {
    socket.set(Impairment { rtt_ms: 20.0, ..Impairment::default() });
    let later = Arc::clone(&socket);
    tokio::spawn(async move {
        pass_ms(5).await;
        later.set(Impairment { loss: 1.0, ..Impairment::default() });
    });
    socket
}

#[tokio::test(start_paused = true)]
async fn a_client_that_does_not_finish_its_hello_in_time_is_told_so_and_forgotten() {
    let (sim_server, began) = (sim_server("limits.hello_s = 2"), Instant::now());
    let unanswering = ImpairedSocket::new(socket(&sim_server, "192.0.2.1"), Impairment::default(), 1);
    tokio::spawn(dial_on(first_packet_only(unanswering), sim_server.trust.clone()));
    let silent = dial(&sim_server, "192.0.2.2").await.unwrap();
    let mut halfway = Raw::open(dial(&sim_server, "192.0.2.3").await.unwrap(), &hello("toy")[..5]).await.unwrap();
    pass_ms(1900).await;
    assert_eq!(metric(&sim_server, "connections"), 3);
    assert_eq!([closed(&silent).await.code, halfway.goodbye().await.code], [CloseCode::TIMEOUT; 2]);
    assert!(began.elapsed() < Duration::from_millis(2100));
    pass_ms(100).await;
    assert_eq!((metric(&sim_server, "connections"), drops(&sim_server, "handshake")), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn a_client_that_does_not_take_the_level_in_time_gives_up_its_place() {
    let sim_server = sim_server("limits.download_s = 2");
    let connection =
        super::raw::dial_with(socket(&sim_server, "192.0.2.1"), sim_server.trust.clone(), 64).await.unwrap();
    let raw = Raw::open(connection, &hello("arena")).await.unwrap();
    pass_ms(1900).await;
    assert_eq!(metric(&sim_server, "players"), 1);
    assert_eq!(closed(&raw.connection).await.code, CloseCode::TIMEOUT);
    pass_ms(100).await;
    assert_eq!([metric(&sim_server, "players"), metric(&sim_server, "rooms")], [0, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_client_that_has_vanished_is_dropped_and_one_that_only_acknowledges_is_removed() {
    let sim_server = sim_server("[limits]\nidle_s = 2\nsilence_s = 4");
    let link = ImpairedSocket::new(socket(&sim_server, "192.0.2.1"), Impairment::default(), 1);
    let connection = dial_on(Arc::clone(&link) as _, sim_server.trust.clone()).await.unwrap();
    let _vanished = Raw::greet(connection, &hello("toy")).await.unwrap();
    let (mut mute, began) = (Raw::join(&sim_server, "toy").await.unwrap(), Instant::now());
    link.set(Impairment { loss: 1.0, ..Impairment::default() });
    pass_ms(1900).await;
    assert_eq!(closes(&sim_server, CloseCode::DROPPED), 0);
    pass_ms(300).await;
    assert_eq!(closes(&sim_server, CloseCode::DROPPED), 1);
    assert_eq!((mute.goodbye().await.code, began.elapsed().as_secs()), (CloseCode::TOO_SLOW, 4));
}

#[tokio::test(start_paused = true)]
async fn an_event_may_be_as_long_as_the_limit_and_no_longer() {
    let sim_server = sim_server("limits.message_bytes = 3000");
    let mut raw = Raw::join(&sim_server, "toy").await.unwrap();
    raw.stream.write_all(&[padding(3000), number(7)].concat()).await.unwrap();
    assert_eq!(raw.read(NUMBER).await, Ok(vec![7]));
    raw.stream.write_all(&padding(3001)[..3]).await.unwrap();
    assert_eq!(
        raw.goodbye().await.to_string(),
        "a message on the stream has 3001 bytes, and the limit is 3000 (protocol)"
    );
}

#[tokio::test(start_paused = true)]
async fn a_malformed_or_oversized_datagram_is_counted_and_disturbs_nobody() {
    let sim_server = sim_server("limits.datagram_bytes = 1200");
    let bots = start_bots(&sim_server, 4, HONEST);
    pass_ms(1000).await;
    let raw = Raw::join(&sim_server, "arena").await.unwrap();
    // At the limit; over it; cut short; too many messages; a ping and an arena's inputs that do not decode.
    for datagram in [padding(1197), padding(1198), vec![16, 9, 1], padding(0).repeat(17), vec![3, 0], vec![16, 1, 255]]
    {
        raw.datagram(&datagram);
    }
    assert_undisturbed(&bots.await.unwrap());
    assert_eq!((drops(&sim_server, "oversized"), drops(&sim_server, "malformed"), raw.is_open()), (1, 4, true));
}

#[tokio::test(start_paused = true)]
async fn datagrams_over_the_rate_are_dropped_and_events_over_it_wait() {
    let sim_server = sim_server("limits.messages_per_s = 50");
    let mut raw = Raw::join(&sim_server, "toy").await.unwrap();
    (0..80).for_each(|_| raw.datagram(&number(0)));
    pass_ms(100).await;
    assert_eq!((numbers_heard(&sim_server), drops(&sim_server, "rate")), (50, 30));

    raw.stream.write_all(&(0..200).flat_map(number).collect::<Vec<_>>()).await.unwrap();
    pass_ms(1000).await;
    assert!((97..=101).contains(&(numbers_heard(&sim_server) - 50)), "a second's burst, and a second's more");
    pass_ms(2100).await;
    assert_eq!((numbers_heard(&sim_server), raw.is_open()), (250, true));
}

#[tokio::test(start_paused = true)]
async fn a_client_is_closed_for_more_than_ten_seconds_worth_of_faults_at_once() {
    let sim_server = sim_server("limits.faults_per_s = 2");
    // The connection finds the first fault, and the room the second.
    for fault in [[NUMBER, 9], [NUMBER, 0]] {
        let mut raw = Raw::join(&sim_server, "toy").await.unwrap();
        (0..20).for_each(|_| raw.datagram(&fault));
        pass_ms(100).await;
        assert!(raw.is_open());
        raw.datagram(&fault);
        assert_eq!(raw.goodbye().await.code, CloseCode::FLOOD);
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_can_open_only_as_many_streams_as_are_allowed() {
    for (limits, more) in [("", 0), ("limits.streams = 3", 2)] {
        let sim_server = sim_server(limits);
        let (raw, mut opened, patience) =
            (Raw::join(&sim_server, "toy").await.unwrap(), Vec::new(), Duration::from_secs(1));
        while let Ok(Ok(stream)) = timeout(patience, raw.connection.open_bi()).await {
            opened.push(stream);
        }
        assert!(opened.len() == more && timeout(patience, raw.connection.open_uni()).await.is_err());
    }
}

#[tokio::test(start_paused = true)]
async fn no_room_is_opened_past_the_limit_until_another_has_closed() {
    let sim_server = sim_server("limits.rooms = 2");
    let (a, _b) = (Raw::join(&sim_server, "toy/a").await.unwrap(), Raw::join(&sim_server, "toy/b").await.unwrap());
    assert_eq!(Raw::join(&sim_server, "toy/c").await.unwrap_err().code, CloseCode::SERVER_FULL);
    let _also_b = Raw::join(&sim_server, "toy/b").await.unwrap();
    leave(a).await;
    Raw::join(&sim_server, "toy/c").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_client_of_protocol_1_is_refused_with_a_goodbye_that_it_can_decode() {
    let sim_server = sim_server("");
    let connection = dial(&sim_server, "192.0.2.1").await.unwrap();
    let (mut sending, mut reading) = connection.open_bi().await.unwrap();
    // These are the golden bytes of protocol 1's hello, for the player `ada` in any `arena`.
    sending.write_all(b"\x00\x12\x01\x01\x05arena\x00\x03ada\x00\x00\x00\x00\x00").await.unwrap();
    // Protocol 1's goodbye is the tag 10, a length, a close code and a string. The code of `version` is 4.
    let reason = b"this server speaks protocol 2, and the client speaks protocol 1; update the client";
    let header = [10, reason.len() as u8 + 2, 4, reason.len() as u8];
    assert_eq!(reading.read_to_end(1000).await.unwrap(), [&header[..], reason].concat());
    assert_eq!(closed(&connection).await.code, CloseCode::VERSION);
}

#[tokio::test(start_paused = true)]
async fn a_first_message_that_is_not_a_hello_is_a_protocol_error() {
    let sim_server = sim_server("");
    let connection = dial(&sim_server, "192.0.2.1").await.unwrap();
    let refusal = Raw::greet(connection, &b"GET / HTTP/1.1\r\n".repeat(9)).await.unwrap_err();
    assert_eq!(refusal.code, CloseCode::PROTOCOL);
}

#[tokio::test(start_paused = true)]
async fn an_unknown_tag_below_those_of_the_mode_and_a_ping_with_bytes_left_over_are_faults() {
    let sim_server = sim_server("");
    let raw = Raw::join(&sim_server, "toy").await.unwrap();
    for datagram in [&[tag::PING, 2, 0, 0][..], &[tag::PING, 3, 1, 0, 0], &[15, 0]] {
        raw.datagram(datagram);
    }
    pass_ms(100).await;
    assert_eq!(drops(&sim_server, "malformed"), 2);
}

#[tokio::test(start_paused = true)]
async fn a_client_cannot_choose_the_reason_that_others_are_given_for_its_leaving() {
    let sim_server = sim_server("");
    let (mut witness, liar) =
        (Raw::join(&sim_server, "toy").await.unwrap(), Raw::join(&sim_server, "toy").await.unwrap());
    for connection in [liar.connection, dial(&sim_server, "192.0.2.1").await.unwrap()] {
        pass_ms(50).await;
        connection.close(CloseCode::BANNED.0.into(), b"for cheating");
    }
    let notice = witness.read_notice(|notice| matches!(notice, Notice::Left(..))).await;
    assert_eq!(notice, Notice::Left(PlayerId(1), CloseCode::LEFT));
    pass_ms(50).await;
    assert_eq!(closes(&sim_server, CloseCode::BANNED), 0);
}
