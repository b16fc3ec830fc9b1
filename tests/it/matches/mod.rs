//! What a studio's backend does with the real program: tokens, moderation, the webhook and certificates.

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

/// Polls until `attempt` gives something. The bound is only there to end a test that has failed.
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

/// A server that needs tokens and logs at trace level, and its folder.
struct Studio {
    serve: Serve,
    folder: TempDir,
}

impl Studio {
    fn start(more_config: &str) -> Studio {
        Studio::start_in(TempDir::new().unwrap(), more_config)
    }

    fn start_in(folder: TempDir, more_config: &str) -> Studio {
        let config = format!(
            "[server]\nid = 'eu-1'\nadmin_token_file = 'admin.token'\nresults = 'results.jsonl'\n\
             [tokens]\nkey_files = ['new.key', 'old.key']\n{more_config}"
        );
        // As editors save them.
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

    /// Kills the server, with no drain, and starts another.
    fn restart(&mut self) {
        let _ = (self.serve.child.kill(), self.serve.child.wait());
        self.serve = Studio::serve_in(&self.folder);
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// A token for the room `arena/final`.
    fn token(&self, args: &str) -> String {
        let args = format!("token --config server.toml --room arena/final {args}");
        let (code, token, error) = finish(&mut tickback(self.folder.path(), &args));
        assert_eq!(code, 0, "{error}");
        token.trim().into()
    }

    fn join(&self, token: &str) -> Join {
        Join::new(&self.serve.listen, Trust::fingerprint(&self.serve.fingerprint).unwrap(), "").token(token)
    }

    fn enter(&self, account: &str) -> Result<Client<ArenaClient>, Goodbye> {
        connect(self.join(&self.token(&format!("--account {account}"))))
    }

    fn admin(&self, route: &str, body: Value) -> (u16, Value) {
        http(&self.serve, route, Some(&format!("Bearer {ADMIN_TOKEN}")), &body.to_string())
    }

    fn first_result(&self) -> Value {
        eventually(|| serde_json::from_str(self.read("results.jsonl").split_once('\n')?.0).ok())
    }
}

fn connect(join: Join) -> Result<Client<ArenaClient>, Goodbye> {
    let mut client = Client::connect(join, ArenaClient::new).unwrap();
    match eventually(|| Some(client.update().clone()).filter(|status| *status != Status::Connecting)) {
        Status::Closed(goodbye) => Err(goodbye),
        _ => Ok(client),
    }
}

fn goodbye(client: &mut Client<ArenaClient>) -> (CloseCode, String) {
    eventually(|| if let Status::Closed(it) = client.update() { Some((it.code, it.reason.clone())) } else { None })
}

/// `route` is a method and a path. Returns the status, and the body if it is JSON.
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
