//! Tests the state that a server keeps on disk, which is its bans, spent tokens and undelivered results. The tests
//! cover the default location, restarts, and a disk that is full or cannot be written.

use std::collections::BTreeSet;
use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use super::webhook::{config, read_call};
use super::*;

const SERVE: &str = "serve --listen 127.0.0.1:0 --admin 127.0.0.1:0";
/// The default path of a `Studio` server's state file, within the test's folder.
const STATE: &str = "user-state/tickback/id-eu-1/state.jsonl";

/// A webhook on loopback that drops every connection until `is_up` is set.
struct FlakyBackend {
    address: SocketAddr,
    is_up: Arc<AtomicBool>,
    /// The body of each request that the webhook has accepted.
    accepted: Arc<Mutex<BTreeSet<String>>>,
}

impl FlakyBackend {
    /// Starts a backend that is not up yet.
    fn down() -> FlakyBackend {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let backend =
            FlakyBackend { address: listener.local_addr().unwrap(), is_up: Arc::default(), accepted: Arc::default() };
        let (is_up, accepted) = (Arc::clone(&backend.is_up), Arc::clone(&backend.accepted));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().take(10_000).flatten() {
                if is_up.load(SeqCst) {
                    accepted.lock().unwrap().insert(read_call(&stream).1);
                    let _ = write!(stream, "HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n");
                }
            }
        });
        backend
    }

    /// Restarts the server with the backend up, and waits until the backend has accepted every line of the results
    /// file. The file must have `count` lines.
    fn assert_delivers_after_a_restart(&self, studio: &mut Studio, count: usize) {
        let _ = studio.serve.child.kill();
        let _ = studio.serve.child.wait();
        let results = BTreeSet::from_iter(studio.read("results.jsonl").lines().map(String::from));
        assert_eq!(results.len(), count);
        // The backend takes connections in order, so this read returns only after the old server's have been dropped.
        let _ = TcpStream::connect(self.address).unwrap().read(&mut [0]);
        self.is_up.store(true, SeqCst);
        studio.restart();
        eventually(|| (*self.accepted.lock().unwrap() == results).then_some(()));
        let undelivered = studio.folder.path().join(format!("{STATE}.undelivered"));
        eventually(|| fs::read_dir(&undelivered).unwrap().next().is_none().then_some(()));
    }
}

fn banned_accounts(serve: &Serve) -> Vec<Value> {
    let (_, answer) = http(serve, "GET /bans", Some(&format!("Bearer {ADMIN_TOKEN}")), "");
    answer["bans"].as_array().unwrap().iter().map(|ban| ban["account"].clone()).collect()
}

/// Bans `account` through the admin port, and returns the response's body.
fn ban(serve: &Serve, account: &str) -> Value {
    http(serve, "POST /bans", Some(&format!("Bearer {ADMIN_TOKEN}")), &json!({"account": account}).to_string()).1
}

/// Starts a server in `folder` that has an admin token, and no config unless `flags` names a config.
fn serve_with_admin_token(folder: &Path, flags: &str) -> Serve {
    Serve::spawn(folder, tickback(folder, &format!("{SERVE} {flags}")).env("TICKBACK_ADMIN_TOKEN", ADMIN_TOKEN))
}

#[test]
fn bans_and_spent_tokens_survive_a_crash_by_default_in_a_place_that_the_server_names() {
    let mut studio = Studio::start("");
    assert!(studio.read("serve.log").contains(studio.folder.path().join(STATE).to_str().unwrap()));
    let spent = studio.token("--account cy");
    connect(studio.join(&spent)).unwrap().leave();
    assert_eq!(ban(&studio.serve, "ada")["saved"], true);
    studio.restart();
    let refusals =
        [studio.enter("ada"), connect(studio.join(&spent))].map(|outcome| outcome.err().map(|goodbye| goodbye.code));
    assert_eq!(refusals, [Some(CloseCode::BANNED), Some(CloseCode::TOKEN_USED)]);
}

#[test]
fn servers_with_no_id_on_port_zero_each_keep_their_own_bans() {
    let folder = TempDir::new().unwrap();
    let servers = [(); 2].map(|()| serve_with_admin_token(folder.path(), ""));
    ban(&servers[0], "ada");
    ban(&servers[1], "bob");
    drop(servers);
    let servers = [(); 2].map(|()| serve_with_admin_token(folder.path(), ""));
    assert_eq!(servers.each_ref().map(banned_accounts), [["ada"], ["bob"]]);
}

#[test]
fn a_state_folder_that_cannot_be_written_is_an_error_only_for_a_server_that_needs_it() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("user-state"), "a file is in the way").unwrap();
    let (code, _, error) = finish(tickback(folder.path(), SERVE).env("TICKBACK_ADMIN_TOKEN", ADMIN_TOKEN));
    assert!(code == 2 && ["user-state", "--state FILE", ":memory:"].iter().all(|part| error.contains(part)), "{error}");

    drop(Serve::start(folder.path(), ""));
    assert_eq!(ban(&serve_with_admin_token(folder.path(), "--state :memory:"), "ada"), json!({"removed": 0}));
    fs::write(folder.path().join("memory.toml"), "server.state = ':memory:'").unwrap();
    assert_eq!(banned_accounts(&serve_with_admin_token(folder.path(), "--config memory.toml")), [""; 0]);
    assert!(!folder.path().join(":memory:").exists());
}

#[test]
fn fifty_results_that_the_webhook_missed_all_arrive_after_a_kill_and_a_restart() {
    let backend = FlakyBackend::down();
    let mut studio =
        Studio::start(&format!("{}[room.arena]\ntime_limit_s = 1\nrematch = false", config(backend.address)));
    let group = |number| format!("[[bot]]\nname = 'b{number}'\nroom = 'arena/{number}'\n");
    studio.write("bots.toml", &format!("duration_s = 60\n{}", (0..50).map(group).collect::<String>()));
    let bots = format!("bots bots.toml {} --key-file new.key --server-id eu-1", studio.serve.target());
    let (code, report, error) = finish(&mut tickback(studio.folder.path(), &bots));
    assert_eq!(code, 0, "{report}{error}");
    eventually(|| (studio.read("results.jsonl").matches('\n').count() == 50).then_some(()));
    backend.assert_delivers_after_a_restart(&mut studio, 50);
}

#[test]
fn a_result_that_has_used_up_its_attempts_is_posted_at_the_next_start() {
    let backend = FlakyBackend::down();
    let mut studio = Studio::start(&(config(backend.address) + "attempts = 2"));
    studio.enter("ada").unwrap().leave();
    studio.first_result();
    eventually(|| studio.read("serve.log").contains("never delivered").then_some(()));
    backend.assert_delivers_after_a_restart(&mut studio, 1);
}

#[cfg(unix)]
#[test]
fn the_result_of_a_match_that_a_shutdown_ends_is_posted_at_the_next_start_even_after_a_second_signal() {
    for (drain_s, signals) in [(0, 1), (3600, 2)] {
        let backend = FlakyBackend::down();
        let mut studio = Studio::start(&(config(backend.address) + "drain_s = 0.1\n[record]\ndir = '.'"));
        studio.write(
            "server.toml",
            &studio.read("server.toml").replace("[tokens]", &format!("drain_s = {drain_s}\n[tokens]")),
        );
        studio.restart();
        let _ada = studio.enter("ada").unwrap();
        eventually(|| studio.read("serve.log").contains("match started").then_some(()));
        for _ in 0..signals {
            studio.serve.signal("TERM");
            eventually(|| studio.read("serve.log").contains("draining").then_some(()));
        }
        eventually(|| studio.serve.child.try_wait().unwrap());
        backend.assert_delivers_after_a_restart(&mut studio, 1);
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_a_file_that_does_not_exist_yet_is_followed() {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("volume")).unwrap();
    fs::write(folder.path().join("server.toml"), "tls.keep = 'server.pem'").unwrap();
    for name in ["state", "server.pem"] {
        std::os::unix::fs::symlink(format!("volume/{name}"), folder.path().join(name)).unwrap();
    }
    ban(&serve_with_admin_token(folder.path(), "--state state --config server.toml"), "ada");
    for (name, content) in [("state", "ada"), ("server.pem", "CERTIFICATE")] {
        assert!(folder.path().join(name).is_symlink(), "{name}");
        assert!(fs::read_to_string(folder.path().join("volume").join(name)).unwrap().contains(content));
    }
}

#[cfg(unix)]
#[test]
fn a_server_whose_disk_is_full_enforces_its_saved_bans_and_saves_again_when_there_is_room() {
    let folder = TempDir::new().unwrap();
    let accounts = ["ada", "bob", "cy", "di", "ed"];
    let line = |account| format!("{}\n", json!({"ban": account, "until_s": null, "reason": "x".repeat(250)}));
    let state = folder.path().join("state");
    fs::write(&state, format!("{{\"tickback_state\":1}}\n{}", accounts.map(line).concat())).unwrap();
    // No file can grow past one block, which holds one of these bans and not all five.
    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {SERVE} --state state");
    let mut command = std::process::Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_tickback")]).current_dir(&folder);
    let serve = Serve::spawn_logging_to(Stdio::null(), folder.path(), command.env("TICKBACK_ADMIN_TOKEN", ADMIN_TOKEN));
    assert_eq!(banned_accounts(&serve), accounts);

    let pardon = |account| http(&serve, &format!("DELETE /bans/{account}"), Some(&format!("Bearer {ADMIN_TOKEN}")), "");
    let saved = Vec::from_iter(accounts[..4].iter().map(|account| pardon(account).1["saved"].take()));
    assert_eq!((&saved[0], &saved[3]), (&json!(false), &json!(true)));
    assert_eq!(fs::read_to_string(state).unwrap(), format!("{{\"tickback_state\":1}}\n{}", line("ed")));
}

#[test]
fn check_accepts_an_admin_token_for_the_default_admin_port() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("admin.token"), "0123456789abcdef").unwrap();
    fs::write(folder.path().join("server.toml"), "server.admin_token_file = 'admin.token'").unwrap();
    let (code, checked, _) = finish(&mut tickback(folder.path(), "check server.toml"));
    assert!(code == 0 && !checked.contains("warning"), "{checked}");
}

#[test]
fn a_server_that_would_record_nothing_refuses_keys_for_its_recordings() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("server.toml"), "server.threads = 2\nrecord.max_mb = 50").unwrap();
    let (_, checked, _) = finish(&mut tickback(folder.path(), "check server.toml"));
    assert!(checked.contains("serve would not start here: record.max_mb"), "{checked}");
    let (code, _, error) = finish(&mut tickback(folder.path(), &format!("{SERVE} --config server.toml")));
    assert!(code == 2 && error.contains("record.max_mb: has no effect without record.dir or --record"), "{error}");

    let _server = Serve::start(folder.path(), "--config server.toml --record . --threads 1");
    let log = fs::read_to_string(folder.path().join("serve.log")).unwrap();
    assert!(log.contains("the config's server.threads is not used, since --threads"), "{log}");
}
