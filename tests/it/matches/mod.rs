//! Tests the real program as a studio's backend uses it: join tokens, moderation, the webhook and certificates.
//!
//! This file holds the helpers that the tests share, chiefly `Studio`, which is a server that is configured with
//! secrets.

mod admin;
mod secrets;
mod state;
mod tls;
mod webhook;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tickback::arena::ArenaClient;
use tickback::client::{Client, Join, Status, Trust};
use tickback::protocol::{CloseCode, Goodbye};

use crate::process::{Serve, finish, tickback};

const KEY: &str = "the-current-key-0123456789abcdefghij";
const OLD_KEY: &str = "the-previous-key-0123456789abcdefghi";
const ADMIN_TOKEN: &str = "the-admin-token-0123456789";
const WEBHOOK_SECRET: &str = "the-webhook-secret-0123456789";

/// Polls until `attempt` returns a value, and returns that value. Panics after a minute, which only a failing test
/// reaches.
#[track_caller]
fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(found) = attempt() {
            return found;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

/// A running server that requires join tokens and logs at trace level, with the folder that holds its files.
struct Studio {
    serve: Serve,
    folder: TempDir,
}

impl Studio {
    /// Starts a server in a new folder. `more_config` is appended to the server's config.
    fn start(more_config: &str) -> Studio {
        Studio::start_in(TempDir::new().unwrap(), more_config)
    }

    /// Writes the config and the secrets to `folder`, and starts a server there.
    fn start_in(folder: TempDir, more_config: &str) -> Studio {
        let config = format!(
            "[server]\nid = 'eu-1'\nadmin_token_file = 'admin.token'\nresults = 'results.jsonl'\n\
             [tokens]\nkey_files = ['new.key', 'old.key']\n{more_config}"
        );
        // The secrets have the line endings and the byte-order mark that text editors add.
        let files = [
            ("server.toml", config),
            ("new.key", format!("{KEY}\n")),
            ("old.key", format!("\u{feff}{OLD_KEY}\r\n")),
            ("admin.token", format!("{ADMIN_TOKEN}\n")),
            ("webhook.secret", format!("{WEBHOOK_SECRET}\n")),
        ];
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        Studio { serve: Studio::serve_in(&folder), folder }
    }

    fn serve_in(folder: &TempDir) -> Serve {
        let mut command = tickback(folder.path(), "serve --listen 127.0.0.1:0 --admin 127.0.0.1:0");
        Serve::spawn(folder.path(), command.args(["--config", "server.toml"]).env("TICKBACK_LOG", "trace"))
    }

    /// Kills the server without a drain, and starts a new server in the same folder.
    fn restart(&mut self) {
        let _ = self.serve.child.kill();
        let _ = self.serve.child.wait();
        self.serve = Studio::serve_in(&self.folder);
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// Returns a join token for the room `arena/final`, from `tickback token` with the further arguments `args`.
    fn token(&self, args: &str) -> String {
        let args = format!("token --config server.toml --room arena/final {args}");
        let (code, token, error) = finish(&mut tickback(self.folder.path(), &args));
        assert_eq!(code, 0, "{error}");
        token.trim().into()
    }

    /// Returns the options for joining this server with `token`.
    fn join(&self, token: &str) -> Join {
        Join::new(&self.serve.listen, Trust::fingerprint(&self.serve.fingerprint).unwrap(), "").token(token)
    }

    /// Joins with a fresh token for `account`. Further flags for `tickback token` may follow the account's name.
    fn enter(&self, account: &str) -> Result<Client<ArenaClient>, Goodbye> {
        connect(self.join(&self.token(&format!("--account {account}"))))
    }

    /// Sends an admin request with the right bearer token. `route` and the result are as for `http`.
    fn admin(&self, route: &str, body: Value) -> (u16, Value) {
        http(&self.serve, route, Some(&format!("Bearer {ADMIN_TOKEN}")), &body.to_string())
    }

    /// Waits for the first line of the results file, and returns that result.
    fn first_result(&self) -> Value {
        eventually(|| serde_json::from_str(self.read("results.jsonl").split_once('\n')?.0).ok())
    }
}

/// Connects, and waits for the server's answer. Returns the server's goodbye if the client is refused.
fn connect(join: Join) -> Result<Client<ArenaClient>, Goodbye> {
    let mut client = Client::connect(join, ArenaClient::new).unwrap();
    match eventually(|| Some(client.update().clone()).filter(|status| *status != Status::Connecting)) {
        Status::Closed(goodbye) => Err(goodbye),
        _ => Ok(client),
    }
}

/// Waits until the server closes `client`, and returns the close code and the reason.
fn goodbye(client: &mut Client<ArenaClient>) -> (CloseCode, String) {
    eventually(|| {
        if let Status::Closed(goodbye) = client.update() { Some((goodbye.code, goodbye.reason.clone())) } else { None }
    })
}

/// Sends a request to the server's admin port. `route` is a method and a path, such as `GET /rooms`. Returns the status
/// and the JSON body, which is null if the body is not JSON.
fn http(serve: &Serve, route: &str, authorization: Option<&str>, body: &str) -> (u16, Value) {
    let mut stream = TcpStream::connect(&serve.admin).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let authorization = authorization.map(|value| format!("Authorization: {value}\r\n")).unwrap_or_default();
    let headers = format!("Host: localhost\r\nConnection: close\r\n{authorization}Content-Length: {}", body.len());
    stream.write_all(format!("{route} HTTP/1.1\r\n{headers}\r\n\r\n{body}").as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let body = response.split_once("\r\n\r\n").unwrap().1;
    (response[9..12].parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
}
