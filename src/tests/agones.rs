//! Tests of what the server reports to Agones, the Kubernetes host for game servers, as virtual time passes. A mock
//! sidecar takes the reports, and each test triggers every heartbeat itself.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::Duration;

use tokio::time::{advance, sleep};

use super::sidecar::Sidecar;
use super::*;
use crate::server::agones::Reporter;

/// Sends one heartbeat a second for `seconds` seconds of virtual time.
async fn beat_for(seconds: u32, reporter: &mut Reporter) {
    for _ in 0..seconds {
        reporter.heartbeat();
        sleep(Duration::from_secs(1)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_sidecar_that_refuses_connections_for_ten_seconds_is_tried_again() {
    let (sim_server, mut sidecar) = (sim_server(RANGE), Sidecar::not_listening());
    let mut reporter = Reporter::new(Arc::clone(&sim_server.service.shared), sidecar.port);
    beat_for(10, &mut reporter).await;
    sidecar.listen();
    beat_for(3, &mut reporter).await;
    assert_eq!([sidecar.count("/health"), sidecar.count("/ready"), sidecar.count("/metadata/annotation")], [3, 1, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_server_is_not_ready_until_its_fingerprint_is_known_but_needs_no_counter() {
    let (sim_server, sidecar) = (sim_server(RANGE), Sidecar::start());
    let mut reporter = Reporter::new(Arc::clone(&sim_server.service.shared), sidecar.port);
    sidecar.record().broken = vec!["/v1beta1/counters/players", "/metadata/annotation"];
    beat_for(3, &mut reporter).await;
    assert_eq!(sidecar.record().state, "Scheduled");
    sidecar.record().broken.pop();
    reporter.heartbeat();
    assert_eq!(sidecar.record().state, "Ready");
}

#[tokio::test(start_paused = true)]
async fn the_browsers_hashes_are_published_before_the_server_is_ready_and_again_at_each_renewal() {
    let config = format!("web = {{ origins = ['*'], renew_s = 5 }}\n{RANGE}");
    let (sim_server, sidecar) = (sim_server(&config), Sidecar::start());
    let (shared, mut published) = (&sim_server.service.shared, Vec::new());
    let mut reporter = Reporter::new(Arc::clone(shared), sidecar.port);
    for _ in 0..3 {
        reporter.heartbeat();
        assert_eq!(sidecar.record().web_fingerprints, Some(shared.web_fingerprints().join(",")));
        published.extend(shared.web_fingerprints());
        sleep(Duration::from_secs(5)).await;
    }
    published.dedup();
    assert_eq!((published.len(), sidecar.record().state), (4, "Ready"));
}

#[tokio::test(start_paused = true)]
async fn health_stops_while_a_room_is_not_ticking() {
    let (sim_server, sidecar) = (sim_server(RANGE), Sidecar::start());
    let mut reporter = Reporter::new(Arc::clone(&sim_server.service.shared), sidecar.port);
    let (destination, script) = (sim_server.destination(), script("duration_s = 12\nroom = 'range'\n[[bot]]"));
    let watch = async {
        beat_for(2, &mut reporter).await;
        // The first poll of `advance` moves the clock, and the room gets no chance to tick before the next heartbeat.
        let _ = pin!(advance(Duration::from_secs(6))).poll(&mut Context::from_waker(Waker::noop()));
        beat_for(1, &mut reporter).await;
        assert_eq!(sidecar.count("/health"), 2);
        reporter.heartbeat();
        assert_eq!(sidecar.count("/health"), 3);
    };
    tokio::join!(destination.run(&script, 1, |_| {}), watch);
}

#[tokio::test(start_paused = true)]
async fn an_allocated_server_ignores_an_earlier_match_and_gives_up_when_nobody_comes() {
    let (sim_server, sidecar) = (sim_server(&format!("agones.unused_s = 20\n{RANGE}")), Sidecar::start());
    let mut reporter = Reporter::new(Arc::clone(&sim_server.service.shared), sidecar.port);
    sim_server.destination().run(&script("duration_s = 2\nroom = 'range/probe'\n[[bot]]"), 1, |_| {}).await;
    beat_for(30, &mut reporter).await;
    assert!(sim_server.service.shared.scrape().contains("tickback_matches_total{reason=\"abandoned\"} 1"));
    sidecar.record().state = "Allocated";
    beat_for(20, &mut reporter).await;
    assert_eq!(sidecar.record().state, "Allocated");
    reporter.heartbeat();
    assert_eq!(sidecar.record().state, "Shutdown");
}

#[tokio::test(start_paused = true)]
async fn a_server_is_not_ready_until_the_cluster_shows_its_own_fingerprint() {
    let (sim_server, sidecar) = (sim_server(RANGE), Sidecar::start());
    let mut reporter = Reporter::new(Arc::clone(&sim_server.service.shared), sidecar.port);
    sidecar.record().fingerprint = Some("from before a restart".into());
    sidecar.record().is_conflicted = true;
    beat_for(5, &mut reporter).await;
    assert_eq!(sidecar.record().state, "Scheduled");
    sidecar.record().is_conflicted = false;
    beat_for(7, &mut reporter).await;
    assert_eq!((sidecar.count("/ready"), sidecar.count("/metadata/annotation")), (1, 2));
}

#[tokio::test(start_paused = true)]
async fn the_fleets_server_outlasts_a_first_player_who_leaves_and_after_its_match_waits_for_a_scrape() {
    let fleet = include_str!("../../config/deploy/fleet.yaml");
    let config = fleet.split_once("server.toml: |").unwrap().1.split_once("\n---").unwrap().0;
    for (room, is_scraped) in [("arena", true), ("arena/final", false)] {
        let (sim_server, sidecar) = (sim_server(config), Sidecar::start());
        let mut reporter = Reporter::new(Arc::clone(&sim_server.service.shared), sidecar.port);
        sidecar.record().state = "Allocated";
        for count in [1, 2] {
            reporter.heartbeat();
            let bots = script(&format!("duration_s = 2\nroom = '{room}'\n[[bot]]\ncount = {count}"));
            let report = sim_server.destination().run(&bots, 1, |_| {}).await;
            assert!(report.failures().is_empty(), "{report}");
            beat_for(60, &mut reporter).await;
            assert_eq!(sidecar.record().state, "Allocated");
        }
        if is_scraped {
            sim_server.service.shared.scrape();
        }
        beat_for(if is_scraped { 1 } else { 15 }, &mut reporter).await;
        assert_eq!(sidecar.record().state, "Shutdown");
    }
}
