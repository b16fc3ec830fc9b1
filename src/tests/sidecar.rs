//! A mock of Agones' sidecar, which is an HTTP server on loopback. It accepts the routes, methods and bodies of Agones'
//! REST reference and no others, and notes what the game server reports. The extra route `/backend` stands in for a
//! studio's webhook.

// The tests of the real program include this file too, and each side uses a part of it.
#![allow(dead_code)]

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Json;
use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use serde_json::{Value, json};
use socket2::{Domain, Socket, Type};
use tokio::sync::oneshot;

/// The state of the mock. A test reads it to see what the server reported, and changes it to play Agones' part.
#[derive(Default)]
pub(crate) struct Record {
    /// The game server's state in Agones, such as "Scheduled", "Ready", "Allocated" or "Shutdown".
    pub(crate) state: &'static str,
    /// The value of the annotation `cert-sha256`.
    pub(crate) fingerprint: Option<String>,
    /// The value of the annotation `web-cert-sha256`.
    pub(crate) web_fingerprints: Option<String>,
    /// While this is true, the mock accepts annotations and applies none, as Agones does when its patches conflict.
    pub(crate) is_conflicted: bool,
    /// The last value of the counter `players`.
    pub(crate) players: Option<u64>,
    /// The path of every call that the mock accepted, in order.
    pub(crate) calls: Vec<String>,
    /// The paths that the mock answers with an error.
    pub(crate) broken: Vec<&'static str>,
}

/// The mock, which serves on a thread of its own until it is dropped.
pub(crate) struct Sidecar {
    pub(crate) port: u16,
    record: Arc<Mutex<Record>>,
    socket: Socket,
    /// Dropping this sender stops the mock's thread.
    running: Option<oneshot::Sender<()>>,
}

impl Sidecar {
    /// Returns a mock that holds its port but refuses every connection until `listen` is called, like a sidecar that
    /// has not started yet.
    pub(crate) fn not_listening() -> Sidecar {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into()).unwrap();
        let port = socket.local_addr().unwrap().as_socket().unwrap().port();
        let record = Arc::new(Mutex::new(Record { state: "Scheduled", ..Record::default() }));
        Sidecar { port, record, socket, running: None }
    }

    /// Returns a mock that is already listening.
    pub(crate) fn start() -> Sidecar {
        let mut sidecar = Sidecar::not_listening();
        sidecar.listen();
        sidecar
    }

    /// Starts to accept and answer requests.
    pub(crate) fn listen(&mut self) {
        self.socket.listen(16).unwrap();
        let listener = std::net::TcpListener::from(self.socket.try_clone().unwrap());
        listener.set_nonblocking(true).unwrap();
        let router = axum::Router::new().fallback(answer).with_state(Arc::clone(&self.record));
        let (running, stopped) = oneshot::channel();
        self.running = Some(running);
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).into_future());
                let _ = stopped.await;
            });
        });
    }

    /// Locks the mock's state, for reading or changing.
    pub(crate) fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }

    /// Returns how many calls to `path` the mock has accepted.
    pub(crate) fn count(&self, path: &str) -> usize {
        self.record().calls.iter().filter(|call| *call == path).count()
    }
}

/// Answers one request, and updates `record` if the request is valid.
async fn answer(
    State(record): State<Arc<Mutex<Record>>>,
    method: Method,
    uri: Uri,
    body: Option<Json<Value>>,
) -> Result<Json<Value>, StatusCode> {
    let (mut record, body) = (record.lock().unwrap(), body.map_or(Value::Null, |Json(body)| body));
    let text = |key: &str| body[key].as_str().ok_or(StatusCode::BAD_REQUEST);
    let (is_empty, mut answer) = (body == json!({}), json!({}));
    match (method.as_str(), uri.path()) {
        (_, path) if record.broken.contains(&path) => return Err(StatusCode::SERVICE_UNAVAILABLE),
        ("POST", "/health") if is_empty => {}
        ("POST", "/ready") if is_empty => record.state = "Ready",
        ("POST", "/shutdown") if is_empty => record.state = "Shutdown",
        ("GET", "/gameserver") => {
            let native = record.fingerprint.clone().map(|it| ("agones.dev/sdk-cert-sha256", it));
            let web = record.web_fingerprints.clone().map(|it| ("agones.dev/sdk-web-cert-sha256", it));
            let annotations = Value::from_iter(native.into_iter().chain(web));
            let meta = json!({"name": "local", "annotations": annotations});
            answer = json!({"object_meta": meta, "status": {"state": record.state}});
        }
        ("PUT", "/metadata/annotation") if record.is_conflicted => {}
        ("PUT", "/metadata/annotation") if text("key")? == "cert-sha256" => {
            record.fingerprint = Some(text("value")?.into());
        }
        ("PUT", "/metadata/annotation") if text("key")? == "web-cert-sha256" => {
            record.web_fingerprints = Some(text("value")?.into());
        }
        ("PATCH", "/v1beta1/counters/players") => record.players = text("count")?.parse().ok(),
        ("POST", "/backend") => {}
        _ => return Err(StatusCode::NOT_FOUND),
    }
    record.calls.push(uri.path().into());
    Ok(Json(answer))
}
