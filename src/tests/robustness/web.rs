//! Tests of WebTransport, with a simulated browser. The tests in `tests/browser` use a real browser.

use web_transport_proto::http::StatusCode;

use super::browser::{Browser, OPEN_TO_PAGE, PAGE, STREAM_HEADER, request};
use super::raw::closed;
use super::*;
use crate::Rng;
use crate::protocol::{Goodbye, Ping, put_message, tag};
use crate::server::close_session_frame;

const IP: &str = "192.0.2.1";

#[tokio::test(start_paused = true)]
async fn with_no_origins_a_browser_gets_no_handshake() {
    assert!(Browser::ask(&sim_server(""), IP, &request(Some(PAGE))).await.is_err());
    assert!(Browser::open(&sim_server(OPEN_TO_PAGE), IP).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn only_a_listed_origin_gets_a_session_and_a_hello_sent_anyway_takes_no_slot() {
    let sim_server = sim_server(OPEN_TO_PAGE);
    let wrong = ["http://game.example", "https://game.example:8443", "https://game.example.evil.example", "null", ""];
    for origin in wrong.map(Some).into_iter().chain([None]) {
        let mut browser = Browser::ask(&sim_server, IP, &request(origin)).await.unwrap();
        assert_eq!(browser.status().await, Some(StatusCode::FORBIDDEN), "{origin:?}");
        assert!(browser.join("toy").await.is_err());
    }
    assert_eq!([closes(&sim_server, CloseCode::ORIGIN), metric(&sim_server, "rooms")], [6, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_browser_shares_a_room_with_a_native_client_and_its_pings_are_answered() {
    let sim_server = sim_server(OPEN_TO_PAGE);
    let (_native, browser) =
        (Raw::join(&sim_server, "toy").await.unwrap(), Browser::open(&sim_server, IP).await.unwrap());
    let raw = browser.join("toy").await.unwrap();
    assert_eq!([metric(&sim_server, "rooms"), metric(&sim_server, "players")], [1, 2]);
    for (session, malformed) in [(0, 0), (1, 1)] {
        let mut datagram = vec![session];
        put_message(&mut datagram, tag::PING, &Ping { sent: 1, ..Ping::default() });
        raw.datagram(&datagram);
        pass_ms(100).await;
        assert_eq!(drops(&sim_server, "malformed"), malformed);
    }
    assert_eq!(browser.connection.read_datagram().await.unwrap()[..2], [0, tag::PONG]);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_comes_on_the_stream_and_again_as_the_sessions_close_code() {
    let limits = format!("{OPEN_TO_PAGE}[room.one]\nmax_players = 1");
    let sim_server = sim_server(&limits);
    let _first = Raw::join(&sim_server, "one/a").await.unwrap();
    for (room, code) in [("nowhere", CloseCode::NO_SUCH_ROOM), ("one/a", CloseCode::ROOM_FULL)] {
        let browser = Browser::open(&sim_server, IP).await.unwrap();
        assert_eq!(browser.join(room).await.unwrap_err().code, code);
        assert_eq!((browser.close_code().await, closes(&sim_server, code)), (Some(code), 1));
    }
    let silent = Browser::open(&sim_server, IP).await.unwrap();
    assert_eq!(silent.close_code().await, Some(CloseCode::TIMEOUT));
}

#[tokio::test(start_paused = true)]
async fn only_a_page_that_says_that_it_has_left_gives_up_its_slot() {
    for (said, players) in [(Some(CloseCode::LEFT), 1), (Some(CloseCode::DROPPED), 2), (None, 2)] {
        let sim_server = sim_server(OPEN_TO_PAGE);
        let _stays = Raw::join(&sim_server, "toy").await.unwrap();
        let mut browser = Browser::open(&sim_server, IP).await.unwrap();
        let _raw = browser.join("toy").await.unwrap();
        browser
            .asking
            .write_all(&said.map_or(Vec::new(), |code| close_session_frame(&Goodbye::new(code, ""))))
            .await
            .unwrap();
        browser.asking.finish().unwrap();
        closed(&browser.connection).await;
        pass_ms(500).await;
        assert_eq!(metric(&sim_server, "players"), players, "{said:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_page_that_ends_its_stream_and_falls_silent_has_dropped_and_keeps_its_slot() {
    let sim_server = sim_server(OPEN_TO_PAGE);
    let browser = Browser::open(&sim_server, IP).await.unwrap();
    let mut raw = browser.join("toy").await.unwrap();
    let drops = || closes(&sim_server, CloseCode::DROPPED);
    raw.stream.finish().unwrap();
    for _ in 0..30 {
        browser.connection.send_datagram(vec![0].into()).unwrap();
        pass_ms(100).await;
    }
    assert_eq!(drops(), 0);
    pass_ms(2100).await;
    assert_eq!((drops(), metric(&sim_server, "players")), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn no_damaged_request_capsule_or_header_outlives_its_patience() {
    let (sim_server, mut rng) = (sim_server(OPEN_TO_PAGE), Rng::new(20));
    let whole =
        [request(Some(PAGE)), close_session_frame(&Goodbye::new(CloseCode::LEFT, "bye")), STREAM_HEADER.to_vec()];
    for case in 0..300 {
        let mut parts = whole.clone();
        let part = &mut parts[case % 3];
        for _ in 0..=rng.below(3) {
            let at = rng.below(part.len() as u32) as usize;
            match rng.below(4) {
                0 => part.truncate(at + 1),
                // The longest of varints, as a length.
                1 => _ = part.splice(at..at, [0xff; 8]),
                _ => part[at] = rng.next_u64() as u8,
            }
        }
        let [request, capsule, header] = parts;
        let request = if case % 3 == 1 { [request, capsule].concat() } else { request };
        let browser = Browser::ask(&sim_server, &format!("192.0.2.{}", case % 250), &request).await.unwrap();
        let _raw = Raw::open(browser.connection.clone(), &header).await;
        tokio::time::timeout(Duration::from_secs(15), closed(&browser.connection)).await.unwrap();
    }
    pass_ms(5000).await;
    assert_eq!([metric(&sim_server, "connections"), metric(&sim_server, "rooms")], [0, 0]);
}
