//! A stand-in for Agones' sidecar, on loopback. It takes the routes, methods and bodies of Agones' REST reference and
//! no others. `/backend` stands in for a studio's webhook.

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

#[derive(Default)]
pub(crate) struct Record {
    pub(crate) state: &'static str,
    pub(crate) fingerprint: Option<String>,
    pub(crate) web_fingerprints: Option<String>,
    /// While this is true it takes annotations and applies none, as when its patches conflict.
    pub(crate) is_conflicted: bool,
    pub(crate) players: Option<u64>,
    /// The path of every call that it accepted, in order.
    pub(crate) calls: Vec<String>,
    /// It answers these paths with an error.
    pub(crate) broken: Vec<&'static str>,
}

pub(crate) struct Sidecar {
    pub(crate) port: u16,
    record: Arc<Mutex<Record>>,
    socket: Socket,
    /// Dropped to stop it.
    running: Option<oneshot::Sender<()>>,
}

impl Sidecar {
    /// One that holds its port and refuses every connection, as before the real one has started.
    pub(crate) fn late() -> Sidecar {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into()).unwrap();
        let port = socket.local_addr().unwrap().as_socket().unwrap().port();
        let record = Arc::new(Mutex::new(Record { state: "Scheduled", ..Record::default() }));
        Sidecar { port, record, socket, running: None }
    }

    pub(crate) fn start() -> Sidecar {
        let mut sidecar = Sidecar::late();
        sidecar.listen();
        sidecar
    }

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

    pub(crate) fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }

    pub(crate) fn count(&self, path: &str) -> usize {
        self.record().calls.iter().filter(|call| *call == path).count()
    }
}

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
