//! Tests the delivery of match results to a webhook: signatures, retries, and delivery during a shutdown.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc::{Receiver, channel};

use ring::hmac;

use super::*;

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A request's headers, whose names are in lower case, and its body.
type Call = (BTreeMap<String, String>, String);

/// A webhook on loopback that fails a given number of calls, accepts the next call, and then stops listening.
pub(super) struct Backend {
    address: SocketAddr,
    received: Receiver<Call>,
}

impl Backend {
    pub(super) fn start(failures: usize) -> Backend {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (calls, received) = channel();
        let address = listener.local_addr().unwrap();
        std::thread::spawn(move || {
            for (number, stream) in (0..=failures).zip(listener.incoming()) {
                let mut stream = stream.unwrap();
                let call = read_call(&stream);
                let status = if number < failures { "503 Busy" } else { "204 No Content" };
                let _ = write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
                let _ = calls.send(call);
            }
        });
        Backend { address, received }
    }

    pub(super) fn config(&self) -> String {
        config(self.address)
    }

    /// Waits for the next `count` calls, and returns them.
    pub(super) fn calls(&self, count: usize) -> Vec<Call> {
        (0..count).map(|_| self.received.recv_timeout(Duration::from_secs(60)).unwrap()).collect()
    }
}

/// Returns the `[webhook]` table of a server that posts its results to `address`.
pub(super) fn config(address: SocketAddr) -> String {
    format!("[webhook]\nurl = 'http://{address}/results'\nsecret_file = 'webhook.secret'\nbackoff_ms = 20\n")
}

/// Reads one HTTP request from `stream`.
pub(super) fn read_call(stream: &TcpStream) -> Call {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let headers: BTreeMap<_, _> = lines
        .filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned())))
        .collect();
    let mut body = String::new();
    reader.take(headers["content-length"].parse().unwrap()).read_to_string(&mut body).unwrap();
    (headers, body)
}

#[test]
fn the_result_of_ten_bots_reaches_the_file_and_a_webhook_that_fails_twice() {
    let hook = Backend::start(2);
    let room = "[room.arena]\nteams = 2\nmin_players = 10\ntime_limit_s = 1\nrematch = false";
    let studio = Studio::start(&(hook.config() + room));
    let team = |team| format!("[[bot]]\nname = 'team{team}'\ncount = 5\nteam = {team}\n");
    studio.write("bots.toml", &format!("duration_s = 60\nroom = 'arena/final'\n{}{}", team(0), team(1)));
    let bots = format!("bots bots.toml {} --key-file new.key --server-id eu-1", studio.serve.target());
    let (code, report, error) = finish(&mut tickback(studio.folder.path(), &bots));
    assert_eq!(code, 0, "{report}{error}");

    let result = studio.first_result();
    let players = result["players"].as_array().unwrap();
    assert_eq!((result["reason"].as_str(), players.len()), (Some("limit"), 10));
    assert!(
        players
            .iter()
            .all(|player| player["account"].as_str().unwrap().starts_with(&format!("team{}", player["team"])))
    );
    let key = hmac::Key::new(hmac::HMAC_SHA256, WEBHOOK_SECRET.as_bytes());
    for (headers, body) in hook.calls(3) {
        assert_eq!(body + "\n", studio.read("results.jsonl"));
        let signed = format!("{}.{result}", headers["tickback-timestamp"]);
        let signature = hex(hmac::sign(&key, signed.as_bytes()).as_ref());
        assert_eq!(headers["tickback-signature"], format!("sha256={signature}"));
        assert_eq!(headers["idempotency-key"], result["match_id"].as_str().unwrap());
    }
    let log = eventually(|| Some(studio.read("serve.log")).filter(|log| log.contains("retry_in=40ms")));
    assert!(log.contains("retry_in=20ms"), "{log}");
}

#[test]
fn a_result_is_given_up_after_its_attempts_and_the_log_says_which() {
    let hook = Backend::start(5);
    let studio = Studio::start(&(hook.config() + "attempts = 3"));
    studio.enter("ada").unwrap().leave();
    let match_id = studio.first_result()["match_id"].take();
    let reports_the_loss = |line: &str| line.contains("never delivered") && line.contains(match_id.as_str().unwrap());
    eventually(|| studio.read("serve.log").lines().any(reports_the_loss).then_some(()));
    assert_eq!(hook.calls(3).len() + hook.received.try_iter().count(), 3);
}

#[test]
fn a_webhook_that_never_answers_holds_up_no_room() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    silent.set_nonblocking(true).unwrap();
    let studio = Studio::start(&config(silent.local_addr().unwrap()));
    studio.enter("ada").unwrap().leave();
    let (unanswered, _) = eventually(|| silent.accept().ok());
    unanswered.set_nonblocking(false).unwrap();
    read_call(&unanswered);
    studio.enter("bob").unwrap().leave();
    eventually(|| (studio.read("results.jsonl").lines().count() == 2).then_some(()));
    // The server has not given up on its first call, so a whole match was played while that call waited.
    unanswered.set_nonblocking(true).unwrap();
    assert_eq!(unanswered.peek(&mut [0]).map_err(|error| error.kind()), Err(std::io::ErrorKind::WouldBlock));
}

#[cfg(unix)]
#[test]
fn a_shutdown_delivers_its_result_before_the_process_exits() {
    let hook = Backend::start(2);
    let mut studio = Studio::start(&(hook.config() + "drain_s = 60"));
    let mut ada = studio.enter("ada").unwrap();
    studio.serve.signal("TERM");
    assert_eq!(goodbye(&mut ada).0, CloseCode::SHUTDOWN);
    assert!(eventually(|| studio.serve.child.try_wait().unwrap()).success());
    let delivered: Value = serde_json::from_str(&hook.calls(3)[2].1).unwrap();
    assert_eq!((delivered["reason"].as_str(), &delivered), (Some("shutdown"), &studio.first_result()));
}

#[cfg(unix)]
#[test]
fn a_shutdown_delivers_twenty_results_to_a_backend_that_answers_none_until_it_has_them_all() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut studio = Studio::start(&(config(listener.local_addr().unwrap()) + "drain_s = 30\nattempts = 1"));
    let group = |number| format!("[[bot]]\nname = 'b{number}'\nroom = 'arena/{number}'\n");
    studio.write("bots.toml", &format!("duration_s = 120\n{}", (0..20).map(group).collect::<String>()));
    let bots = format!("bots bots.toml {} --key-file new.key --server-id eu-1", studio.serve.target());
    let mut bots = tickback(studio.folder.path(), &bots).stdout(std::process::Stdio::null()).spawn().unwrap();
    eventually(|| (studio.read("serve.log").matches("match started").count() == 20).then_some(()));
    studio.serve.signal("TERM");
    std::thread::spawn(move || {
        let calls: Vec<_> =
            listener.incoming().take(20).map(Result::unwrap).inspect(|stream| drop(read_call(stream))).collect();
        calls.iter().for_each(|mut stream| _ = write!(stream, "HTTP/1.1 204 No Content\r\n\r\n"));
    });
    assert!(eventually(|| studio.serve.child.try_wait().unwrap()).success() && bots.wait().unwrap().success());
    assert_eq!(studio.read("results.jsonl").lines().count(), 20);
    assert!(!studio.read("serve.log").contains("never delivered"));
}

#[cfg(unix)]
#[test]
fn retry_after_is_honoured_even_in_a_shutdown() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut studio = Studio::start(&(config(listener.local_addr().unwrap()) + "drain_s = 60"));
    studio.enter("ada").unwrap().leave();
    let answer = |status: &str| {
        let (mut stream, _) = listener.accept().unwrap();
        read_call(&stream);
        let received_at = std::time::Instant::now();
        write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n").unwrap();
        received_at
    };
    let refused = answer("429 Slow down\r\nRetry-After: 2");
    eventually(|| studio.read("serve.log").contains("the webhook failed").then_some(()));
    studio.serve.signal("TERM");
    assert!(answer("200 OK") - refused >= Duration::from_secs(2));
    assert!(eventually(|| studio.serve.child.try_wait().unwrap()).success());
}
