//! Tests of narrow, stalled and broken paths, and of the ways in which a connection begins and ends.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::atomic::Ordering::Relaxed;

use super::raw::{closed, dial_on, socket};
use super::tap::{serve, tapped};
use super::*;
use crate::arena::ArenaClient;
use crate::client::{Client, Join, Status, Trust};
use crate::net::{self, ImpairedSocket, Impairment, WallClock};

#[tokio::test(start_paused = true)]
async fn a_full_room_fits_the_smallest_packet_that_quic_allows() {
    let (sim_server, tap) = tapped(config("server.segmentation_offload = false"));
    let crowd = "[[bot]]\nname = 'crowd'\ncount = 126\nroom = 'arena'\nmove = 'wander'\nfps = 30";
    let bots = start_bots(&sim_server, 3, &format!("{HONEST}{crowd}"));
    pass_ms(2000).await;
    assert_eq!([metric(&sim_server, "rooms"), metric(&sim_server, "players")], [1, 128]);
    let report = bots.await.unwrap();
    assert_undisturbed(&report);
    // QUIC pads a handshake's packets to exactly this.
    assert_eq!(tap.largest_bytes.load(Relaxed), 1200);
    assert!(report.get("crowd", "snapshot_age_ms.p99").unwrap() < 5.0, "{report}");
    assert!(report.get("crowd", "snapshot_share").unwrap() > 0.99, "{report}");
}

#[tokio::test(start_paused = true)]
async fn damage_and_the_goodbye_get_through_a_link_narrower_than_the_snapshots() {
    let sim_server = sim_server("");
    let script = |kbit_per_s| {
        format!(
            "[[bot]]\nname = 'shooters'\ncount = 24\nroom = 'arena'\nmove = 'wander'\naim = 'center'\nfire_every_ms = 1000
            [[bot.at]]\ntime_s = 8\naim = 'none'
            [[bot]]\nname = 'starved'\nroom = 'arena'\nlink = {{ rtt_ms = 60, kbit_per_s = {kbit_per_s} }}"
        )
    };
    let bots = start_bots(&sim_server, 60, &script(64));
    // The starved bot takes up to 4 s to join, the shooting then lasts for 8 s, and its events run up to 2 s late.
    pass_ms(15_000).await;
    let hits = metric(&sim_server, "verdicts_total{outcome='hit'}") as f64;
    sim_server.service.drain(Duration::ZERO).await;
    let report = bots.await.unwrap();
    let get = |field| report.get("starved", field).unwrap();
    assert!(hits > 100.0 && get("snapshot_share") < 0.6, "{report}");
    assert_eq!([get("damage_events"), get("closed.shutdown"), get("rejoined")], [hits, 1.0, 0.0], "{report}");
}

#[tokio::test(start_paused = true)]
async fn a_client_that_stops_reading_is_dropped_alone_and_told_why() {
    // 256 KiB of window fill in 1.1 s. Then the backlog passes its limit, or else nothing flows for too long.
    for (limit, within_s, named) in [
        ("backlog_bytes = 240000", 2.0..2.4, "and over 240000 bytes were waiting"),
        ("silence_s = 3", 4.0..4.4, "for 3 s"),
    ] {
        let sim_server = sim_server(&format!("limits.{limit}\n[room.loud]\nmode = 'toy'\nchatter_bytes = 4000"));
        let bots = start_bots(&sim_server, 7, "[[bot]]\nname = 'reader'\nroom = 'loud'");
        let (stalled, began) = (Raw::join(&sim_server, "loud").await.unwrap(), Instant::now());
        while closes(&sim_server, CloseCode::TOO_SLOW) == 0 {
            assert!(began.elapsed().as_secs_f64() < within_s.end, "{limit}");
            stalled.datagram(&[]);
            pass_ms(50).await;
        }
        assert!(within_s.contains(&began.elapsed().as_secs_f64()), "{limit}: {:?}", began.elapsed());
        let goodbye = closed(&stalled.connection).await;
        assert_eq!(goodbye.to_string(), format!("the client stopped reading what it was sent, {named} (too_slow)"));
        let report = bots.await.unwrap();
        assert!(report.failures().is_empty() && report.get("reader", "heard").unwrap() > 190.0, "{report}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_bad_handshake_is_one_debug_line_and_the_server_goes_on() {
    let (sim_server, log) = (sim_server(""), Log::capture(Level::DEBUG));
    for trust in [Trust::fingerprint(&"0".repeat(64)).unwrap(), sim_server.trust.with_alpn(b"h3")] {
        dial_on(socket(&sim_server, "192.0.2.1"), trust).await.unwrap_err();
        pass_ms(10_000).await;
        let mut lines = log.take();
        lines.retain(|line| line.contains("tickback") || !line.starts_with("DEBUG"));
        assert!(matches!(&lines[..], [line] if line.starts_with("DEBUG") && line.contains("192.0.2.1")), "{lines:#?}");
    }
    assert_eq!((drops(&sim_server, "handshake"), metric(&sim_server, "connections")), (2, 0));
    Raw::join(&sim_server, "arena").await.unwrap();
}

#[tokio::test]
async fn a_client_joins_over_a_real_ipv4_socket() {
    join_on_udp(Ipv4Addr::LOCALHOST.into(), Ipv4Addr::LOCALHOST.into()).await;
}

#[tokio::test]
#[ignore = "many containers have no IPv6 loopback; .ci/run runs this test"]
async fn clients_of_both_address_families_join_over_a_real_ipv6_socket() {
    join_on_udp(Ipv6Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()).await;
    // This IPv6 socket takes IPv4, as the default `[::]` does, without listening beyond this host.
    join_on_udp(Ipv4Addr::LOCALHOST.to_ipv6_mapped().into(), Ipv4Addr::LOCALHOST.into()).await;
}

async fn join_on_udp(listen: IpAddr, call: IpAddr) {
    let (server, trust) = serve(config(""), net::bind_server((listen, 0).into()).unwrap(), WallClock::Real);
    let address = SocketAddr::new(call, server.address().unwrap().port());
    let mut client = Client::connect(Join::new(address.to_string(), trust, "arena"), ArenaClient::new).unwrap();
    let began = Instant::now();
    while client.half().is_none_or(|arena| arena.scene().is_none()) {
        assert!(matches!(client.update(), Status::Connecting | Status::Joined), "{listen}: {:?}", client.status());
        assert!(began.elapsed() < Duration::from_secs(60));
        pass_ms(10).await;
    }
    server.drain(Duration::ZERO).await;
}

#[tokio::test(start_paused = true)]
async fn a_host_whose_offload_fails_serves_once_it_is_switched_off() {
    for offload in [true, false] {
        let room = "[room.loud]\nmode = 'toy'\nchatter_bytes = 4000";
        let (sim_server, tap) = tapped(config(&format!("server.segmentation_offload = {offload}\n{room}")));
        let report = start_bots(&sim_server, 3, "[[bot]]\nroom = 'loud'").await.unwrap();
        let is_served = report.get("bot", "heard").is_some_and(|heard| heard > 80.0);
        assert_eq!((tap.lost_batches.load(Relaxed) > 0, is_served), (offload, !offload), "{report}");
    }
}

#[tokio::test(start_paused = true)]
async fn at_shutdown_every_client_is_told_why_however_far_it_has_got_and_the_exit_is_prompt() {
    let sim_server = sim_server("");
    let bots = start_bots(&sim_server, 60, "[[bot]]\ncount = 8\nroom = 'arena'\nlink = { rtt_ms = 60, loss = 0.1 }");
    pass_ms(3000).await;
    let silent = dial(&sim_server, "192.0.2.1").await.unwrap();
    let mut halfway = Raw::open(dial(&sim_server, "192.0.2.2").await.unwrap(), &hello("toy")[..5]).await.unwrap();
    let slow =
        ImpairedSocket::new(socket(&sim_server, "192.0.2.3"), Impairment { rtt_ms: 200.0, ..Impairment::default() }, 1);
    let dialling = dial_on(slow, sim_server.trust.clone());
    let shaking_hands = tokio::spawn(async { Raw::greet(dialling.await?, &hello("toy")).await });
    pass_ms(150).await;
    assert_eq!(sim_server.service.shared.connection_counts.totals(), (11, 3));

    let began = Instant::now();
    sim_server.service.drain(Duration::ZERO).await;
    assert!(began.elapsed() < Duration::from_millis(1200), "{:?}", began.elapsed());
    for goodbye in [closed(&silent).await, halfway.goodbye().await, shaking_hands.await.unwrap().unwrap_err()] {
        assert_eq!(goodbye.to_string(), "the server is shutting down (shutdown)");
    }
    assert_eq!(bots.await.unwrap().get("bot", "closed.shutdown"), Some(8.0));
}

#[tokio::test(start_paused = true)]
async fn ten_thousand_faults_a_second_are_all_counted_and_seldom_logged() {
    let (sim_server, began) = (sim_server(""), Instant::now());
    let _resident = Raw::join(&sim_server, "toy").await.unwrap();
    let (log, mut rounds) = (Log::capture(Level::INFO), 0);
    while began.elapsed() < Duration::from_secs(5) {
        let mut raw = Raw::join(&sim_server, "toy").await.unwrap();
        (0..1100).for_each(|_| raw.datagram(&[16, 9]));
        assert_eq!(raw.goodbye().await.code, CloseCode::FLOOD);
        Raw::join(&sim_server, "no\nsuch\x1b[2Jroom").await.unwrap_err();
        rounds += 1;
    }
    let closes = [CloseCode::FLOOD, CloseCode::NO_SUCH_ROOM].map(|code| closes(&sim_server, code));
    assert!(
        rounds >= 50
            && closes == [rounds; 2]
            && drops(&sim_server, "rate") + drops(&sim_server, "malformed") > rounds * 1000
    );
    // A burst of 20, and then one a second.
    let lines = log.take();
    assert!((20..=25).contains(&lines.len()), "{lines:#?}");
}
