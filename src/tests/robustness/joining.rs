//! Tests of clients on their way in: slow downloads, large levels, and clients that can never play.

use super::raw::{closed, dial_tuned};
use super::*;
use crate::protocol::{Goodbye, tag};

/// A level of 180,000 triangles, which is 2.7 MB before it is packed.
const HILLS: &str = "\n[room.hills]\nmode = 'toy'\nhills = 300\n";

const POOR: Impairment =
    Impairment { rtt_ms: 200.0, loss: 0.02, jitter_ms: 0.0, duplicate: 0.0, burst: 0.0, kbit_per_s: 0.0, hold_ms: 0.0 };

/// Sends a hello for `room`, and reads nothing.
async fn send_hello(sim_server: &SimServer, room: &str) -> Raw {
    Raw::open(dial(sim_server, "192.0.2.1").await.unwrap(), &hello(room)).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_client_that_cannot_take_a_whole_datagram_is_told_so_and_takes_no_slot() {
    let sim_server = sim_server("");
    for (bytes, gets_in) in [(None, false), (Some(600), false), (Some(1200), true)] {
        let tune = |transport: &mut quinn::TransportConfig| _ = transport.datagram_receive_buffer_size(bytes);
        let connection = dial_tuned(socket(&sim_server, "192.0.2.1"), sim_server.trust.clone(), tune).await.unwrap();
        match Raw::greet(connection, &hello("toy")).await {
            Ok(_) => assert!(gets_in),
            Err(goodbye) => {
                assert!(!gets_in && goodbye.code == CloseCode::PROTOCOL && goodbye.reason.contains("datagrams"));
                assert_eq!([metric(&sim_server, "rooms"), metric(&sim_server, "sent_bytes_total")], [0, 0]);
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn clients_that_never_read_the_level_are_shown_and_can_be_kicked_and_are_closed_as_too_slow() {
    let sim_server = sim_server(&format!("{HILLS}max_players = 2"));
    let (kicked, began) =
        ([send_hello(&sim_server, "hills/a").await, send_hello(&sim_server, "hills/a").await], Instant::now());
    pass_ms(1000).await;
    let joining = describe(&sim_server).await["joining"].take();
    assert_eq!([&joining[0]["account"], &joining[1]["account"]], ["raw"; 2]);
    assert!(joining[0]["sent_bytes"].as_u64() < joining[0]["total_bytes"].as_u64(), "{joining}");

    let (room, goodbye) = (&sim_server.service.shared.lobby.rooms()[0], Goodbye::new(CloseCode::KICKED, "go"));
    assert_eq!(room.ask(|reply| Command::Remove("raw".into(), goodbye.clone(), reply)).await, Some(2));
    assert_eq!(
        [closed(&kicked[0].connection).await, closed(&kicked[1].connection).await],
        [(); 2].map(|()| goodbye.clone())
    );
    let idle = send_hello(&sim_server, "hills/a").await;
    assert_eq!((closed(&idle.connection).await.code, began.elapsed().as_secs()), (CloseCode::TOO_SLOW, 31));
}

#[tokio::test(start_paused = true)]
async fn a_client_that_leaves_or_stops_its_stream_during_its_download_gives_up_its_place_at_once() {
    let sim_server = sim_server(HILLS);
    let leaver = send_hello(&sim_server, "hills").await;
    let stopper = dial(&sim_server, "192.0.2.1").await.unwrap();
    let (mut sending, mut reading) = stopper.open_bi().await.unwrap();
    sending.write_all(&hello("hills")).await.unwrap();
    pass_ms(500).await;
    assert_eq!(describe(&sim_server).await["joining"].as_array().unwrap().len(), 2);

    leaver.connection.close(CloseCode::LEFT.0.into(), &[]);
    reading.stop(0u8.into()).unwrap();
    pass_ms(100).await;
    assert_eq!([metric(&sim_server, "players"), closes(&sim_server, CloseCode::LEFT)], [0, 1]);
    assert_eq!(closed(&stopper).await, Goodbye::new(CloseCode::PROTOCOL, "the stream was stopped"));
}

#[tokio::test(start_paused = true)]
async fn a_match_is_not_cancelled_while_one_of_its_players_downloads() {
    let sim_server = sim_server(&format!("{HILLS}min_players = 2\nwait_s = 1"));
    let (began, mut slow) =
        (Instant::now(), toy_client(&sim_server, "hills/a", Impairment { kbit_per_s: 400.0, ..POOR }, 1));
    pass_ms(600).await;
    let mut quick = Raw::join(&sim_server, "hills/a").await.unwrap();
    assert_eq!(outcome(&mut slow).await, Ok(()));
    assert!(began.elapsed().as_secs() > 3);
    quick.read_match_id().await;
}

#[tokio::test(start_paused = true)]
async fn a_download_that_runs_out_of_time_is_told_so_however_full_its_path_is() {
    let sim_server = sim_server(&format!("limits.download_s = 0.3{HILLS}"));
    let links = (0..12).map(|seed| (Impairment { kbit_per_s: 1000.0, ..POOR }, seed));
    for mut client in links.map(|(link, seed)| toy_client(&sim_server, "hills", link, seed)).collect::<Vec<_>>() {
        assert_eq!(outcome(&mut client).await, Err(CloseCode::TIMEOUT));
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_has_just_joined_on_a_clean_link_is_shown_with_no_loss() {
    let sim_server = sim_server("");
    let mut client = toy_client(&sim_server, "toy", Impairment::default(), 1);
    for _ in 0..30 {
        client.update();
        pass_ms(17).await;
    }
    assert_eq!(describe(&sim_server).await["players"][0]["loss"], 0.0);
}

#[tokio::test(start_paused = true)]
async fn a_level_is_sent_packed_and_its_progress_is_shown() {
    let sim_server = sim_server(HILLS);
    let level = sim_server.service.shared.config.kind("hills").unwrap().blueprint.level.clone().unwrap();
    let (mut client, mut shares) = (toy_client(&sim_server, "hills", POOR, 1), Vec::new());
    while *client.update() == Status::Connecting {
        shares.extend(client.download().and_then(|download| download.share()));
        pass_ms(20).await;
    }
    shares.dedup();
    assert!(shares.len() >= 4 && shares.is_sorted() && client.download().is_none(), "{shares:?}");
    assert_eq!(client.welcome().unwrap().level.as_ref().unwrap().hash(), level.hash());
    assert!(metric(&sim_server, "level_bytes_total") < level.bytes().len() as u64 / 5);
}

#[tokio::test(start_paused = true)]
async fn downloads_share_one_rate_which_falls_while_a_room_is_late_and_waiting_for_it_is_not_held_against_them() {
    for (is_late, megabytes) in [(false, 15..=21), (true, 2..=4)] {
        // The level packs to over 1 MB, so the 40 downloads last for more than two seconds.
        let room = HILLS.replace("300", "600");
        let sim_server = sim_server(&format!("[limits]\ndownload_s = 0.5\ndownload_mb_per_s = 20{room}"));
        let _player = Raw::join(&sim_server, "toy").await.unwrap();
        let mut downloads = Vec::new();
        for _ in 0..40 {
            let mut raw = send_hello(&sim_server, "hills").await;
            downloads.push(tokio::spawn(async move { raw.read(tag::WELCOME).await.map(drop) }));
        }
        let a_second = async || {
            let began = Instant::now();
            while began.elapsed().as_secs() < 1 {
                // The clock jumps over the room's tick, as if the process had been kept waiting for a core.
                tokio::time::advance(Duration::from_millis(if is_late { 22 } else { 0 })).await;
                pass_ms(10).await;
            }
            metric(&sim_server, "level_bytes_total")
        };
        let before = a_second().await;
        let sent = (a_second().await - before).div_ceil(1_000_000);
        assert!(megabytes.contains(&sent), "{sent} MB");
        for download in downloads {
            download.await.unwrap().unwrap();
        }
    }
}

#[tokio::test(start_paused = true)]
async fn with_no_randomness_no_key_is_issued_and_matches_still_differ_in_their_ids() {
    let sim_server = sim_server("[room.quick]\nmode = 'toy'\nlast_number = 0\nintermission_s = 0");
    let mut player = Raw::join(&sim_server, "quick").await.unwrap();
    sim_server.service.shared.entropy.simulate_failure();
    let refusal = Raw::join(&sim_server, "quick").await.unwrap_err();
    assert_eq!(refusal, Goodbye::new(CloseCode::SERVER_FULL, "the server cannot make a rejoin key"));
    let mut ids = std::collections::BTreeSet::new();
    for _ in 0..3 {
        ids.insert(player.read_match_id().await);
        player.datagram(&[toy::NUMBER, 1, 0]);
    }
    assert_eq!(ids.len(), 3);
}
