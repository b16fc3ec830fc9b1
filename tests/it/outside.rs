//! Tests that the real program keeps working when something outside it stalls or misbehaves: a pipe, a file, or a
//! client of its HTTP ports.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::operations::{Player, exit_code, get, json_lines, log, metric, wait_until};
use crate::process::{Serve, tickback};

const ANY_PORTS: &str = "--listen 127.0.0.1:0 --admin 127.0.0.1:0";

/// Has one player join and abandon a match, and waits until the server has counted the match.
fn play_a_match(server: &Serve) {
    let before = metric(server, "tickback_matches_total");
    Player::join(server, "arena").leave();
    wait_until("the result", || metric(server, "tickback_matches_total") > before);
}

#[test]
fn a_server_whose_standard_error_is_never_read_keeps_playing_counts_lost_lines_and_exits_on_sigterm() {
    let folder = tempfile::tempdir().unwrap();
    let (_unread, pipe) = std::io::pipe().unwrap();
    let mut command = tickback(folder.path(), &format!("serve {ANY_PORTS} --results results.jsonl --drain-s 0"));
    // Logging every packet soon fills the pipe, and then the log's queue.
    let mut server = Serve::spawn_logging_to(pipe, folder.path(), command.env("TICKBACK_LOG", "info,quinn=trace"));
    fs::write(folder.path().join("bots.toml"), "duration_s = 120\n[[bot]]\ncount = 8").unwrap();
    let mut bots = tickback(folder.path(), &format!("bots bots.toml {}", server.target()));
    let mut bots = bots.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("lost lines", || metric(&server, "tickback_lost_writes_total{output=\"log\"}") > 0);
    let _player = Player::join(&server, "arena/late");
    server.signal("TERM");
    assert_eq!(exit_code(&mut server), 0);
    assert_eq!(json_lines(&fs::read_to_string(folder.path().join("results.jsonl")).unwrap()).len(), 2);
    bots.wait().unwrap();
}

#[test]
fn a_results_pipe_that_nobody_empties_cannot_keep_the_server_from_exiting() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("results");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    // This handle is the pipe's only reader, so `yes` exits when the handle is dropped, even if the test panics.
    let _unread = fs::File::options().read(true).write(true).open(&path).unwrap();
    let pipe = fs::File::options().write(true).open(&path).unwrap();
    let mut server = Serve::start(folder.path(), "--results results --drain-s 0");
    let mut filler = Command::new("yes").stdout(pipe).spawn().unwrap();
    play_a_match(&server);
    server.signal("TERM");
    let code = exit_code(&mut server);
    let _ = filler.kill();
    let _ = filler.wait();
    assert!(code == 0 && log(folder.path()).contains("it is not taking lines, so these are lost"));
}

#[test]
fn a_rotated_results_file_is_reopened_with_or_without_sighup() {
    let folder = tempfile::tempdir().unwrap();
    let [path, old, shots] = ["results.jsonl", "old.jsonl", "shots.jsonl"].map(|name| folder.path().join(name));
    let mut server = Serve::start(folder.path(), "--results results.jsonl --shot-log shots.jsonl");
    let has_one_line = |path| fs::read_to_string(path).is_ok_and(|text| text.lines().count() == 1);
    for hangs_up in [false, true] {
        fs::rename(&path, &old).unwrap();
        fs::remove_file(&old).unwrap();
        if hangs_up {
            fs::remove_file(&shots).unwrap();
            server.signal("HUP");
            wait_until("both files", || path.exists() && shots.exists());
        }
        play_a_match(&server);
        wait_until("the line", || has_one_line(&path));
    }
    assert_eq!(metric(&server, "tickback_lost_writes_total"), 0);
    server.signal("TERM");
    assert_eq!(exit_code(&mut server), 0);
}

/// Opens 300 connections to `address` that never finish their request. Most stop within the headers, and every tenth
/// stops within the body.
fn open_half_sent_requests(address: &str) -> Vec<TcpStream> {
    let head = "POST /kick HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer 0123456789abcdef\r\n";
    let open_one = |number| {
        let mut stream = TcpStream::connect(address).unwrap();
        let rest = if number % 10 == 9 { "Content-Length: 99\r\n\r\n{" } else { "" };
        let _ = stream.write_all(format!("{head}{rest}").as_bytes());
        stream
    };
    (0..300).map(open_one).collect()
}

/// Waits until the server has closed each of `streams`.
fn assert_all_are_closed(streams: Vec<TcpStream>) {
    for mut stream in streams {
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let end = stream.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
        assert!(matches!(end, Ok(_) | Err(std::io::ErrorKind::ConnectionReset)), "{end:?}");
    }
}

/// Returns a copy of `command` that runs with a limit of 256 file descriptors and an empty environment.
fn with_few_file_descriptors(command: &Command) -> Command {
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -n 256 && exec \"$@\"", "sh"]).arg(command.get_program()).args(command.get_args());
    limited.env_clear().current_dir(command.get_current_dir().unwrap());
    limited
}

#[test]
fn half_sent_requests_are_capped_and_timed_out_while_health_and_recording_work() {
    let folder = tempfile::tempdir().unwrap();
    let mut command =
        with_few_file_descriptors(&tickback(folder.path(), &format!("serve {ANY_PORTS} --record matches")));
    let server = Serve::spawn(folder.path(), command.env("TICKBACK_ADMIN_TOKEN", "0123456789abcdef"));
    let streams = open_half_sent_requests(&server.admin);
    assert_eq!(get(&server, "/healthz").0, 200);
    play_a_match(&server);
    wait_until("the recording", || metric(&server, "tickback_recordings_total") == 1);
    assert_all_are_closed(streams);
    assert_eq!(metric(&server, "tickback_drops_total{reason=\"http_"), 300);
}

#[test]
fn half_sent_requests_do_not_block_the_inspector() {
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let mut command = with_few_file_descriptors(&tickback(&fixtures, "inspect duel-v1.mcap --port 0"));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut url = String::new();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut url).unwrap();
    let admin = url.trim().trim_start_matches("http://").trim_end_matches('/').to_owned();
    let inspector = Serve { child, admin, listen: String::new(), fingerprint: String::new() };
    let streams = open_half_sent_requests(&inspector.admin);
    assert_eq!(get(&inspector, "/api/overview").0, 200);
    assert_all_are_closed(streams);
}

#[test]
fn a_server_that_has_drained_waits_for_one_more_scrape() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("server.toml"), "[server]\nscrape_wait_s = 600\ndrain_s = 0").unwrap();
    let mut server = Serve::start(folder.path(), "--config server.toml");
    let player = Player::join(&server, "arena");
    server.signal("TERM");
    player.goodbye();
    std::thread::sleep(Duration::from_secs(2));
    assert_eq!(server.child.try_wait().unwrap(), None);
    // On a busy machine the drain may still be under way, and a scrape from before its end does not count.
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let mut last = String::new();
    wait_until("the exit", || match agent.get(format!("http://{}/metrics", server.admin)).call() {
        Ok(mut response) => response.body_mut().read_to_string().map(|text| last = text).is_err(),
        Err(_) => true,
    });
    assert!(last.contains("tickback_matches_total{reason=\"shutdown\"} 1") && exit_code(&mut server) == 0);
}
