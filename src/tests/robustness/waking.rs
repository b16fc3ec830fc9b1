//! Tests of when the server wakes: once a tick during play, hardly at all while it waits, and at once where waiting
//! would hurt.

use std::sync::atomic::Ordering::Relaxed;

use quinn::udp::Transmit;

use super::tap::tapped;
use super::*;
use crate::net;
use crate::protocol::{Audience, Notice, Say};

const DUEL: &str = "[room.duel]\nchat = true\nintermission_s = 0\ngrace_s = 0\n";

#[tokio::test(start_paused = true)]
async fn an_idle_server_never_wakes_and_four_full_rooms_wake_it_once_a_tick() {
    let (sim_server, tap) = tapped(config("server.segmentation_offload = false\n[room.small]\nmax_players = 16"));
    pass_ms(100).await;
    assert_eq!(tap.wake_ups_per_s(10).await, 0);

    let bots = start_bots(&sim_server, 6, "[[bot]]\ncount = 64\nroom = 'small'\nmove = 'wander'\nlink.rtt_ms = 40");
    pass_ms(2000).await;
    let calls_before = tap.send_calls.load(Relaxed);
    assert_eq!(tap.wake_ups_per_s(3).await, 60);
    assert_eq!((tap.send_calls.load(Relaxed) - calls_before, metric(&sim_server, "rooms")), (3 * 60 * 4, 4));
    assert!(bots.await.unwrap().get("bot", "snapshot_share").unwrap() > 0.99);

    pass_ms(5000).await;
    assert_eq!(tap.wake_ups_per_s(10).await, 0);
}

#[tokio::test(start_paused = true)]
async fn the_round_trip_is_estimated_to_a_millisecond_although_packets_wait_for_the_tick() {
    for (rtt_ms, jitter_ms) in [(0.0, 0.0), (10.0, 0.0), (54.0, 0.0), (120.0, 0.0), (60.0, 8.0)] {
        let sim_server = sim_server("");
        let link = format!("link = {{ rtt_ms = {rtt_ms}, jitter_ms = {jitter_ms} }}");
        let _bots = start_bots(&sim_server, 30, &format!("[[bot]]\nroom = 'arena'\nmove = 'strafe'\n{link}"));
        pass_ms(2000).await;
        let mut sum_ms = 0.0;
        for _ in 0..100 {
            pass_ms(200).await;
            sum_ms += describe(&sim_server).await["players"][0]["rtt_ms"].as_f64().unwrap();
        }
        // tokio's timer rounds each delay of a jittery link up, by half a millisecond on average in each direction.
        let true_ms = rtt_ms + if jitter_ms > 0.0 { 1.0 } else { 0.0 };
        assert!((sum_ms / 100.0 - true_ms).abs() < 1.0, "{} ms on a link of {true_ms} ms", sum_ms / 100.0);
    }
}

#[tokio::test(start_paused = true)]
async fn only_the_first_packet_of_a_handshake_waits_for_a_tick() {
    let sim_server = sim_server("limits.retry_above_handshakes = 0");
    let _bots = start_bots(&sim_server, 10, HONEST);
    pass_ms(2000).await;
    let began = Instant::now();
    let connection = dial(&sim_server, "192.0.2.1").await.unwrap();
    // The Retry keeps no state, so the packet that answers it is a first packet too.
    assert!(began.elapsed() <= Duration::from_millis(34), "{:?}", began.elapsed());
    let shaken = Instant::now();
    let refusal = Raw::greet(connection, &hello("nowhere")).await.unwrap_err();
    assert_eq!((refusal.code, shaken.elapsed()), (CloseCode::NO_SUCH_ROOM, Duration::ZERO));
}

#[tokio::test(start_paused = true)]
async fn a_duel_rests_while_it_waits_for_an_opponent_before_and_after_a_match() {
    let (sim_server, tap) = tapped(config(&format!("server.segmentation_offload = false\n{DUEL}")));
    let duellist = "[[bot]]\nroom = 'duel/one'\nlink.rtt_ms = 60";
    let script = format!("{duellist}\nname = 'host'\n{duellist}\nname = 'guest'\njoin_s = 13.5\nleave_s = 18");
    let bots = start_bots(&sim_server, 35, &script);
    pass_ms(3000).await;
    assert!(tap.wake_ups_per_s(10).await <= 10);

    // The host's handshake and hello take two round trips, and the script starts then. The guest's take two more.
    pass_ms(850).await;
    assert_eq!(describe(&sim_server).await["stage"], "playing");
    pass_ms(1000).await;
    assert!(tap.wake_ups_per_s(2).await > 60, "a duel's inputs are forwarded as they arrive");

    pass_ms(6000).await;
    assert!(tap.wake_ups_per_s(10).await <= 10);
    assert_eq!(describe(&sim_server).await["stage"], "waiting");
    let report = bots.await.unwrap();
    let get = |field| report.get("host", field).unwrap();
    assert_eq!(["stalls", "late_inputs", "replaced_inputs", "rejoined"].map(get), [0.0; 4], "{report}");
    assert!(get("frames") > 200.0 && get("snapshot_share") > 0.9, "{report}");
}

#[tokio::test(start_paused = true)]
async fn a_resting_room_answers_chat_a_departure_and_a_drain_within_a_tick() {
    let tick = Duration::from_millis(18);
    let sim_server = sim_server(DUEL);
    let mut talker = Raw::join(&sim_server, "duel/talk").await.unwrap();
    let leaver = Raw::join(&sim_server, "duel/leave").await.unwrap();
    pass_ms(3010).await;

    let mut line = Vec::new();
    Say { audience: Audience::Everyone, text: "anyone?" }.put(&mut line);
    let said = Instant::now();
    talker.stream.write_all(&line).await.unwrap();
    talker.read_notice(|notice| matches!(notice, Notice::Chat(_))).await;
    assert!(said.elapsed() <= tick, "{:?}", said.elapsed());

    pass_ms(3010).await;
    net::close(&leaver.connection, CloseCode::LEFT, "");
    sleep(tick).await;
    assert_eq!(metric(&sim_server, "players"), 1);

    pass_ms(3010).await;
    let drained = Instant::now();
    tokio::spawn(sim_server.service.drain(Duration::from_secs(60)));
    assert_eq!(talker.goodbye().await.code, CloseCode::SHUTDOWN);
    assert!(drained.elapsed() <= tick, "{:?}", drained.elapsed());
}

#[tokio::test(start_paused = true)]
async fn a_resting_room_does_not_make_the_server_wake_for_another_rooms_packets() {
    let (sim_server, tap) = tapped(config(&format!("server.segmentation_offload = false\n{DUEL}")));
    let _bots =
        start_bots(&sim_server, 20, &format!("{}[[bot]]\nroom = 'duel'", HONEST.replace("count = 2", "count = 16")));
    pass_ms(3000).await;
    assert!((60..=70).contains(&tap.wake_ups_per_s(10).await));
}

#[tokio::test(start_paused = true)]
async fn a_flood_that_would_fill_the_buffer_five_times_a_tick_costs_at_most_one_ticks_packets() {
    const PACKETS_PER_MS: usize = 120;
    let (sim_server, tap) = tapped(config("server.segmentation_offload = false"));
    let bots = start_bots(&sim_server, 6, HONEST);
    let flooder = socket(&sim_server, "192.0.2.66");
    let junk = Transmit {
        destination: SimServer::ADDRESS,
        ecn: None,
        contents: &[0x40; 60],
        segment_size: None,
        src_ip: None,
    };
    pass_ms(2000).await;
    for _ in 0..3000 {
        (0..PACKETS_PER_MS).for_each(|_| flooder.try_send(&junk).unwrap());
        pass_ms(1).await;
    }
    assert!(tap.overflowed.load(Relaxed) < 17 * PACKETS_PER_MS, "{:?}", tap.overflowed);
    assert_undisturbed(&bots.await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn packets_that_the_send_buffer_refuses_are_sent_as_soon_as_it_has_room() {
    let (sim_server, tap) = tapped(config("server.segmentation_offload = false"));
    let bots = start_bots(&sim_server, 5, "[[bot]]\ncount = 4\nroom = 'arena'\nmove = 'strafe'");
    for _ in 0..700 {
        tap.is_send_buffer_full.fetch_xor(true, Relaxed);
        pass_ms(7).await;
    }
    let report = bots.await.unwrap();
    assert_eq!(report.get("bot", "snapshot_share"), Some(1.0), "{report}");
    assert!((5.0..10.0).contains(&report.get("bot", "snapshot_age_ms.p99").unwrap()), "{report}");
}

#[tokio::test(start_paused = true)]
async fn a_client_that_changes_its_address_during_play_keeps_its_connection() {
    let sim_server = sim_server("");
    let mut config = sim_server.trust.client_config().unwrap();
    config.transport_config(Arc::new(net::transport_config(Duration::from_secs(10))));
    let endpoint = net::endpoint(socket(&sim_server, "192.0.2.1"), None).unwrap();
    let connection = endpoint.connect_with(config, SimServer::ADDRESS, "localhost").unwrap().await.unwrap();
    let raw = Raw::greet(connection, &hello("arena")).await.unwrap();
    pass_ms(500).await;
    endpoint.rebind_abstract(socket(&sim_server, "198.51.100.7")).unwrap();
    pass_ms(100).await;
    let received_before = raw.connection.stats().frame_rx.datagram;
    pass_ms(300).await;
    assert_eq!(raw.connection.stats().frame_rx.datagram - received_before, 18);
    assert!(describe(&sim_server).await.to_string().contains("198.51.100.7"));
}
