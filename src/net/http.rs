//! A small HTTP/1 server for the admin port and the built-in pages.
//!
//! The server caps the number of connections and limits the time of each exchange, so that idle clients cannot use up
//! the process's file descriptors.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, yield_now};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_rustls::TlsAcceptor;

use crate::lock;

const MAX_CONNECTIONS: usize = 64;
/// The time allowed for a request's headers, on a new connection or on a connection that was kept alive. A TLS
/// handshake gets the same time.
const HEADERS_TIMEOUT: Duration = Duration::from_secs(5);
/// The time allowed for reading a request's body and producing the response, and again for the client to read the
/// response.
const EXCHANGE_TIMEOUT: Duration = Duration::from_secs(15);
/// The most that a connection may buffer, which bounds the size of its headers.
const BUFFER_BYTES: usize = 64 * 1024;
/// The pause after a failed `accept`, such as when the process has no free file descriptor.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// What a connection is doing, and since when. The least value belongs to the connection to close first: idle
/// connections come before busy connections, and older before newer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Activity {
    /// Whether a request's handler is running. Otherwise the connection counts as idle.
    is_answering: bool,
    since: Instant,
}

/// The handle of a connection's task. Dropping the handle closes the connection.
struct OpenConnection {
    activity: Arc<Mutex<Activity>>,
    task: JoinHandle<()>,
}

impl Drop for OpenConnection {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Serves `router` on `listener` until the future is dropped, over HTTPS if `tls` is given. Each time that the server
/// cuts a connection, it calls `on_drop` with the reason: `http_limit` or `http_timeout`.
pub(crate) async fn serve(
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    router: Router,
    on_drop: impl Fn(&'static str) + Clone + Send + 'static,
) -> Infallible {
    let mut open: Vec<OpenConnection> = Vec::new();
    loop {
        let accepted = listener.accept().await;
        open.retain(|connection| !connection.task.is_finished());
        // The idlest connection is closed to make room, so that a crowd of idle clients cannot keep a health check out.
        if (accepted.is_err() || open.len() >= MAX_CONNECTIONS)
            && let Some(idlest) = (0..open.len()).min_by_key(|&index| *lock(&open[index].activity))
        {
            open.swap_remove(idlest);
            on_drop("http_limit");
        }
        let Ok((stream, _)) = accepted else {
            sleep(ACCEPT_RETRY_DELAY).await;
            continue;
        };
        let activity = Arc::new(Mutex::new(Activity { is_answering: false, since: Instant::now() }));
        let serving = serve_connection(stream, tls.clone(), router.clone(), Arc::clone(&activity));
        let on_drop = on_drop.clone();
        let task = tokio::spawn(async move {
            if let Some(reason) = serving.await {
                on_drop(reason);
            }
        });
        open.push(OpenConnection { activity, task });
        // Yielding lets the new connection be read, and any evicted connection be closed, before the next accept.
        yield_now().await;
    }
}

/// Does the TLS handshake, if there is one, and serves the connection's requests. Returns the reason if the server cut
/// the connection.
async fn serve_connection(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    router: Router,
    activity: Arc<Mutex<Activity>>,
) -> Option<&'static str> {
    let Some(tls) = tls else { return serve_requests(stream, router, activity).await };
    match timeout(HEADERS_TIMEOUT, tls.accept(stream)).await {
        Ok(stream) => serve_requests(stream.ok()?, router, activity).await,
        Err(_) => Some("http_timeout"),
    }
}

/// Serves requests on `stream` until the stream ends, and keeps `activity` up to date. Returns the reason if the server
/// cut the connection.
async fn serve_requests(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    router: Router,
    activity: Arc<Mutex<Activity>>,
) -> Option<&'static str> {
    let (router, activity) = (&TowerToHyperService::new(router), &activity);
    let set_answering = |is_answering| *lock(activity) = Activity { is_answering, since: Instant::now() };
    let service = service_fn(move |request| async move {
        set_answering(true);
        let response = router.call(request).await;
        set_answering(false);
        response
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADERS_TIMEOUT).max_buf_size(BUFFER_BYTES);
    let overdue = async {
        let deadline = || lock(activity).since + EXCHANGE_TIMEOUT;
        while Instant::now() < deadline() {
            sleep_until(deadline()).await;
        }
    };
    let serving = builder.serve_connection(TokioIo::new(stream), service);
    let timed_out = tokio::select! {
        served = serving => served.is_err_and(|error| error.is_timeout()),
        () = overdue => true,
    };
    timed_out.then_some("http_timeout")
}
