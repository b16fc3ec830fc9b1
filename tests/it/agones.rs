//! Tests the real program's life cycle in an Agones fleet, against a mock of the Agones sidecar.

use std::fs;
use std::path::Path;

use tickback::protocol::CloseCode;

use crate::operations::{Player, exit_code, log, wait_until};
use crate::process::{Serve, finish, tickback};
use crate::sidecar::Sidecar;

/// Starts a server in `folder`, and waits until the server has told `sidecar` that it is ready. `config` continues the
/// config file from inside its `[agones]` table.
fn serve(folder: &Path, sidecar: &Sidecar, config: &str) -> Serve {
    fs::write(folder.join("fleet.toml"), format!("[agones]\ninterval_s = 0.02\n{config}")).unwrap();
    let mut command = tickback(folder, "serve --config fleet.toml --listen 127.0.0.1:0 --admin 127.0.0.1:0");
    command.env("AGONES_SDK_HTTP_PORT", sidecar.port.to_string()).env("TICKBACK_WEBHOOK_SECRET", "secret".repeat(4));
    // The server must ignore proxy settings. Any call that went through this proxy would be refused.
    let proxy = Sidecar::not_listening();
    command.env("ALL_PROXY", format!("http://127.0.0.1:{}", proxy.port)).env_remove("NO_PROXY").env_remove("no_proxy");
    let server = Serve::spawn(folder, &mut command);
    wait_until("ready", || sidecar.record().state == "Ready");
    server
}

/// Waits for five more health pings, so that the server has had several chances to act.
fn wait_for_health_pings(sidecar: &Sidecar) {
    let before = sidecar.count("/health");
    wait_until("more health pings", || sidecar.count("/health") >= before + 5);
}

#[test]
fn an_allocated_server_shuts_down_once_it_is_empty_and_its_result_is_delivered() {
    let folder = tempfile::tempdir().unwrap();
    let sidecar = Sidecar::start();
    let webhook = format!("url = 'http://127.0.0.1:{}/backend'\nattempts = 1000\nbackoff_ms = 20", sidecar.port);
    let mut server = serve(folder.path(), &sidecar, &format!("sigterm_wait_s = 600\n[webhook]\n{webhook}"));
    assert_eq!(sidecar.record().fingerprint.as_ref(), Some(&server.fingerprint));
    sidecar.record().broken = vec!["/backend"];
    sidecar.record().state = "Allocated";

    let players = [(); 2].map(|()| Player::join(&server, "arena/final"));
    wait_until("two players", || sidecar.record().players == Some(2));
    players.into_iter().for_each(Player::leave);
    wait_until("a failed delivery", || log(folder.path()).contains("the webhook failed"));
    wait_until("no players", || sidecar.record().players == Some(0));
    wait_for_health_pings(&sidecar);
    assert_eq!(sidecar.record().state, "Allocated");

    sidecar.record().broken.clear();
    wait_until("the shutdown", || sidecar.record().state == "Shutdown");
    assert_eq!(sidecar.count("/backend"), 1);
    assert_eq!(Player::start_joining(&server, "arena/late").goodbye().code, CloseCode::SHUTDOWN);
    wait_for_health_pings(&sidecar);
    assert_eq!(server.child.try_wait().unwrap(), None, "it must wait for SIGTERM");
    server.signal("TERM");
    assert_eq!(exit_code(&mut server), 0);
    assert_eq!([sidecar.count("/ready"), sidecar.count("/shutdown")], [1, 1]);
}

#[test]
fn a_server_that_gets_no_sigterm_after_its_shutdown_exits_by_itself() {
    let folder = tempfile::tempdir().unwrap();
    let sidecar = Sidecar::start();
    let mut server = serve(folder.path(), &sidecar, "unused_s = 0.1\nsigterm_wait_s = 0.1");
    sidecar.record().state = "Allocated";
    assert_eq!(exit_code(&mut server), 0);
    assert_eq!(sidecar.count("/shutdown"), 1);
    assert!(log(folder.path()).contains("Agones sent no SIGTERM in time"));
}

#[test]
fn an_evicted_server_stays_healthy_through_its_match_and_then_releases_the_sidecar() {
    let folder = tempfile::tempdir().unwrap();
    let sidecar = Sidecar::start();
    let mut server = serve(folder.path(), &sidecar, "[server]\ndrain_s = 600");
    let player = Player::join(&server, "arena");
    server.signal("TERM");
    wait_until("the drain", || log(folder.path()).contains("draining"));
    wait_for_health_pings(&sidecar);
    assert_eq!(sidecar.count("/shutdown"), 0);
    player.leave();
    assert_eq!(exit_code(&mut server), 0);
    assert_eq!(sidecar.count("/shutdown"), 1);
}

#[test]
fn a_reloaded_certificate_is_annotated_again() {
    let folder = tempfile::tempdir().unwrap();
    let sidecar = Sidecar::start();
    let other = tempfile::tempdir().unwrap();
    fs::write(other.path().join("kept.toml"), "tls.keep = 'tls.pem'").unwrap();
    let renewed = Serve::start(other.path(), "--config kept.toml").fingerprint.clone();
    let server = serve(folder.path(), &sidecar, "[tls]\nkeep = 'tls.pem'");
    assert_ne!(server.fingerprint, renewed);
    fs::rename(other.path().join("tls.pem"), folder.path().join("tls.pem")).unwrap();
    wait_until("the new fingerprint", || sidecar.record().fingerprint.as_ref() == Some(&renewed));
    assert_eq!(sidecar.count("/metadata/annotation"), 2);
}

#[test]
fn an_invalid_sidecar_port_variable_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for port in ["0", "65536", "http"] {
        let mut command = tickback(folder.path(), "serve --listen 127.0.0.1:0 --admin 127.0.0.1:0");
        let (code, _, error) = finish(command.env("AGONES_SDK_HTTP_PORT", port));
        assert!(code == 2 && error.contains(&format!("AGONES_SDK_HTTP_PORT is \"{port}\"")), "{error}");
    }
}

#[test]
fn the_fleets_config_loads_and_its_grace_period_covers_a_match() {
    let fleet = include_str!("../../config/deploy/fleet.yaml");
    let config = fleet.split_once("server.toml: |").unwrap().1.split_once("\n---").unwrap().0;
    tickback::config::Config::parse(config, &tickback::cli::built_in()).map(drop).unwrap();
    let seconds = |key| fleet.lines().find_map(|line| line.trim().strip_prefix(key)?.parse::<u32>().ok()).unwrap();
    assert!(seconds("time_limit_s = ") < seconds("drain_s = "));
    assert!(seconds("drain_s = ") + seconds("scrape_wait_s = ") + 20 <= seconds("terminationGracePeriodSeconds: "));
    assert!(fleet.contains("\n      eviction:\n        safe: Always\n"), "it must be in the GameServer's spec");
}

/// The pod's disk is deleted with the pod, so the server must keep running until its backend is back.
#[test]
fn the_shipped_fleet_delivers_its_result_however_long_the_backend_is_down() {
    let manifest = include_str!("../../config/deploy/fleet.yaml");
    for needed in ["name: TICKBACK_WEBHOOK_SECRET", "mountPath: /data"] {
        assert!(manifest.contains(needed), "the manifest lacks {needed}");
    }
    let folder = tempfile::tempdir().unwrap();
    let sidecar = Sidecar::start();
    let config = manifest.split_once("server.toml: |").unwrap().1.split_once("\n---").unwrap().0;
    let backend = format!("\"http://127.0.0.1:{}/backend\"\nbackoff_ms = 1", sidecar.port);
    let url = "\"http://tickback-results:7791/results\"";
    assert!(config.contains(url));
    let config = config.replace(url, &backend).replace("scrape_wait_s = 70", "");
    let server = serve(folder.path(), &sidecar, &config);
    sidecar.record().broken = vec!["/backend"];
    sidecar.record().state = "Allocated";

    let players = [(); 2].map(|()| Player::join(&server, "arena/final"));
    wait_until("the match", || log(folder.path()).contains("match started"));
    players.into_iter().for_each(Player::leave);
    // A server outside a fleet gives up at the twelfth failure.
    wait_until("twelve failures", || log(folder.path()).matches("the webhook failed").count() >= 12);
    assert_eq!(sidecar.record().state, "Allocated");
    sidecar.record().broken.clear();
    wait_until("the shutdown", || sidecar.record().state == "Shutdown");
    assert_eq!(sidecar.count("/backend"), 1);
}

#[test]
fn an_evicted_server_keeps_trying_to_deliver_its_result() {
    let folder = tempfile::tempdir().unwrap();
    let sidecar = Sidecar::start();
    let webhook = format!("[webhook]\nurl = 'http://127.0.0.1:{}/backend'\nbackoff_ms = 1", sidecar.port);
    let server = serve(folder.path(), &sidecar, &webhook);
    sidecar.record().broken = vec!["/backend"];
    let player = Player::join(&server, "arena/final");
    wait_until("the match", || log(folder.path()).contains("match started"));
    player.leave();
    wait_until("a failure", || log(folder.path()).contains("the webhook failed"));
    server.signal("TERM");
    // A server outside a fleet gives up after 5 s.
    std::thread::sleep(std::time::Duration::from_secs(6));
    sidecar.record().broken.clear();
    wait_until("the delivery", || sidecar.count("/backend") == 1);
}
