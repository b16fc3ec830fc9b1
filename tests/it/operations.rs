//! Tests the real program as an operator meets it: signals, health checks, logs and start-up errors.
//!
//! The other tests of a running server share this file's helpers.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use tickback::arena::ArenaClient;
use tickback::client::{Client, Join, Status, Trust};
use tickback::protocol::{CloseCode, Goodbye};

use crate::process::{Serve, finish, tickback};

/// Polls until `done` returns true. Panics after a minute, with a message that names `what` was awaited.
pub(crate) fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let is_done = |_| {
        std::thread::sleep(Duration::from_millis(10));
        done()
    };
    assert!((0..6000).any(is_done), "waited a minute for {what}");
}

/// Waits until `server` exits, and returns its exit code.
pub(crate) fn exit_code(server: &mut Serve) -> i32 {
    wait_until("the exit", || server.child.try_wait().unwrap().is_some());
    server.child.wait().unwrap().code().expect("a signal killed it")
}

/// Returns the log of the server that runs in `folder`.
pub(crate) fn log(folder: &Path) -> String {
    fs::read_to_string(folder.join("serve.log")).unwrap()
}

/// An arena client that sends no input.
pub(crate) struct Player(Client<ArenaClient>);

impl Player {
    /// Starts connecting to `room`, without waiting for the server's answer.
    pub(crate) fn start_joining(server: &Serve, room: &str) -> Player {
        let join = Join::new(&server.listen, Trust::fingerprint(&server.fingerprint).unwrap(), room);
        Player(Client::connect(join, ArenaClient::new).unwrap())
    }

    /// Connects to `room`, and waits for the welcome. Panics if the server refuses the player.
    pub(crate) fn join(server: &Serve, room: &str) -> Player {
        let mut player = Player::start_joining(server, room);
        wait_until("the welcome", || *player.0.update() != Status::Connecting);
        assert_eq!(*player.0.status(), Status::Joined);
        player
    }

    pub(crate) fn leave(self) {
        self.0.leave();
    }

    /// Waits until the server closes the client, and returns the reason.
    pub(crate) fn goodbye(mut self) -> Goodbye {
        wait_until("the goodbye", || matches!(self.0.update(), Status::Closed(_)));
        let Status::Closed(goodbye) = self.0.status() else { unreachable!() };
        goodbye.clone()
    }
}

/// Requests `path` from the server's admin port, and returns the status and the body.
pub(crate) fn get(server: &Serve, path: &str) -> (u16, String) {
    let agent = ureq::Agent::config_builder()
        .proxy(None)
        .timeout_global(Some(Duration::from_secs(60)))
        .http_status_as_error(false)
        .build()
        .new_agent();
    let mut response = agent.get(format!("http://{}{path}", server.admin)).call().unwrap();
    (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

/// Returns the sum of the series in `/metrics` whose names start with `prefix`. Panics if there is no such series.
pub(crate) fn metric(server: &Serve, prefix: &str) -> usize {
    let value = |line: &str| line.rsplit_once(' ').unwrap().1.parse::<usize>().unwrap();
    let sum = get(server, "/metrics").1.lines().filter(|line| line.starts_with(prefix)).map(value).reduce(|a, b| a + b);
    sum.unwrap_or_else(|| panic!("there is no series {prefix}"))
}

/// Parses each line of `text` as JSON.
pub(crate) fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

#[test]
fn either_signal_tells_every_client_why_and_flushes_the_files() {
    for signal in ["TERM", "INT"] {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let script = "duration_s = 120\n[[bot]]\ncount = 3\naim = 'center'";
        fs::write(folder.join("bots.toml"), script).unwrap();
        let mut server = Serve::start(folder, "--drain-s 0.2 --shot-log shots.jsonl --results results.jsonl");
        let mut bots = tickback(folder, &format!("bots bots.toml --json {}", server.target()));
        let bots = bots.stdout(Stdio::piped()).spawn().unwrap();
        wait_until("shots", || metric(&server, "tickback_players") == 3 && metric(&server, "tickback_verdicts") >= 6);
        server.signal(signal);
        assert_eq!(exit_code(&mut server), 0);

        let report: Value = serde_json::from_slice(&bots.wait_with_output().unwrap().stdout).unwrap();
        let bots = &report["bots"][0];
        assert_eq!(bots["closed"], serde_json::json!({"shutdown": 3}), "{report}");
        assert_eq!(bots["close_reasons"]["shutdown"], "the server is shutting down");
        let read = |name| json_lines(&fs::read_to_string(folder.join(name)).unwrap());
        let answered: u64 = ["agreed", "disagreed", "voided"].iter().map(|field| bots[field].as_u64().unwrap()).sum();
        assert!(read("shots.jsonl").len() as u64 >= answered.max(6), "{report}");
        let [result] = &read("results.jsonl")[..] else { panic!("one match was played") };
        assert!(result["reason"] == "shutdown" && result["players"].as_array().unwrap().len() == 3, "{result}");
    }
}

#[test]
fn an_empty_server_exits_without_waiting_out_its_grace() {
    for signal in ["TERM", "INT"] {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Serve::start(folder.path(), "--drain-s 3600");
        server.signal(signal);
        assert_eq!(exit_code(&mut server), 0);
    }
}

#[test]
fn a_second_signal_exits_in_the_middle_of_a_match() {
    for (first, second) in [("TERM", "TERM"), ("INT", "INT"), ("TERM", "INT")] {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Serve::start(folder.path(), "--drain-s 3600");
        let _player = Player::join(&server, "arena");
        server.signal(first);
        wait_until("the drain", || get(&server, "/readyz").0 == 503);
        server.signal(second);
        assert_eq!(exit_code(&mut server), 1);
        assert!(log(folder.path()).contains("a second signal came"));
    }
}

#[test]
fn a_draining_server_is_healthy_but_not_ready_and_lets_its_match_go_on() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = Serve::start(folder.path(), "--drain-s 3600");
    let admin = server.admin.clone();
    let health =
        |flags: &str| finish(tickback(folder.path(), &format!("health {flags}")).env("TICKBACK_ADMIN", &admin));
    assert_eq!([get(&server, "/healthz"), get(&server, "/readyz")], [(200, "ok\n".into()), (200, "ok\n".into())]);
    assert_eq!([health("").0, health("--ready").0], [0, 0]);

    let mut player = Player::join(&server, "arena");
    server.signal("TERM");
    wait_until("the drain", || get(&server, "/readyz") == (503, "draining\n".into()));
    assert_eq!((get(&server, "/healthz").0, health("").0), (200, 0));
    let (code, _, error) = health("--ready");
    assert!(code == 1 && error.contains("draining"), "{error}");
    assert_eq!(Player::start_joining(&server, "arena").goodbye().code, CloseCode::SHUTDOWN);
    assert_eq!(*player.0.update(), Status::Joined);
    player.leave();
    assert_eq!(exit_code(&mut server), 0);
}

#[test]
fn health_uses_loopback_for_a_wildcard_address_and_fails_with_no_server() {
    let folder = tempfile::tempdir().unwrap();
    let not_listening = crate::sidecar::Sidecar::not_listening();
    let server = Serve::start(folder.path(), "");
    let health = |admin: String| finish(&mut tickback(folder.path(), &format!("health --admin {admin}")));
    assert_eq!(health(server.admin.replace("127.0.0.1", "0.0.0.0")), (0, "ok\n".into(), String::new()));
    let (code, _, error) = health(format!("0.0.0.0:{}", not_listening.port));
    assert!(
        code == 1 && error.contains(&format!("no answer from http://127.0.0.1:{}/", not_listening.port)),
        "{error}"
    );
}

#[test]
fn json_logs_are_one_object_a_line() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = Serve::start(folder.path(), "--log-format json --drain-s 0");
    let player = Player::join(&server, "arena/final");
    server.signal("TERM");
    assert_eq!((player.goodbye().code, exit_code(&mut server)), (CloseCode::SHUTDOWN, 0));
    let lines = json_lines(&log(folder.path()));
    assert!(lines.iter().all(|line| ["timestamp", "level", "message"].iter().all(|key| line[key].is_string())));
    let find = |message: &str| lines.iter().find(|line| line["message"] == message).expect(message);
    assert_eq!(find("serving")["listen"], server.listen);
    assert_eq!(find("match started")["span"]["room"], "arena/final");
    assert_eq!(lines.last(), Some(find("stopped")));
}

#[test]
fn a_port_in_use_is_named_with_the_flag_that_moves_it() {
    let folder = tempfile::tempdir().unwrap();
    let (udp, tcp) = (UdpSocket::bind("127.0.0.1:0").unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let taken = [("--listen", udp.local_addr(), "--admin"), ("--admin", tcp.local_addr(), "--listen")];
    for (flag, address, other) in taken {
        let address = address.unwrap().to_string();
        let (code, _, error) =
            finish(&mut tickback(folder.path(), &format!("serve {flag} {address} {other} 127.0.0.1:0")));
        assert!(code == 1 && [&address, "in use", flag].iter().all(|part| error.contains(part)), "{error}");
    }
}

#[test]
fn a_key_that_cannot_be_read_is_named_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("server.toml"), "tls.keep = 'cert.pem'").unwrap();
    drop(Serve::start(folder, "--config server.toml"));
    // Root can read any file, so a folder stands in for an unreadable file.
    fs::create_dir(folder.join("folder.key")).unwrap();
    fs::write(folder.join("short.key"), "no key").unwrap();
    let (tls, token) = ("tls = { cert = 'cert.pem', key = 'KEY' }", "tokens.key_files = ['KEY']");
    for (config, key, cause) in [
        (tls, "absent.key", "No such file"),
        (tls, "folder.key", "Is a directory"),
        (tls, "short.key", "no unencrypted PEM private key"),
        (token, "absent.key", "No such file"),
        (token, "folder.key", "Is a directory"),
        (token, "short.key", "32 characters"),
    ] {
        fs::write(folder.join("server.toml"), config.replace("KEY", key)).unwrap();
        let serve = "serve --config server.toml --listen 127.0.0.1:0 --admin 127.0.0.1:0";
        let (code, _, error) = finish(&mut tickback(folder, serve));
        assert!(code == 2 && error.contains(key) && error.contains(cause), "{error}");
    }
}
