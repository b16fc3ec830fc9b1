//! Serves HTTP with a cap on connections and a time limit on each, so that idle clients can use up no file descriptors.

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
/// For a request's headers, whether on a new connection or on one that was kept alive.
const HEADERS_PATIENCE: Duration = Duration::from_secs(5);
/// For its body and its answer, and again for the client to read that.
const EXCHANGE_PATIENCE: Duration = Duration::from_secs(15);
/// What a connection may buffer, which bounds its headers.
const BUFFER_BYTES: usize = 64 * 1024;
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Ordered so that the least is the one to close first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Activity {
    is_answering: bool,
    since: Instant,
}

/// Dropping it closes the connection.
struct Open {
    activity: Arc<Mutex<Activity>>,
    task: JoinHandle<()>,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Runs until it is dropped. `dropped` is told why each connection is cut: `http_limit` or `http_timeout`.
pub(crate) async fn serve(
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    router: Router,
    dropped: impl Fn(&'static str) + Clone + Send + 'static,
) -> Infallible {
    let mut open: Vec<Open> = Vec::new();
    loop {
        let accepted = listener.accept().await;
        open.retain(|connection| !connection.task.is_finished());
        // The idlest makes way, so that a crowd of them cannot keep a health check out.
        if (accepted.is_err() || open.len() >= MAX_CONNECTIONS)
            && let Some(idlest) = (0..open.len()).min_by_key(|&index| *lock(&open[index].activity))
        {
            open.swap_remove(idlest);
            dropped("http_limit");
        }
        let Ok((stream, _)) = accepted else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let activity = Arc::new(Mutex::new(Activity { is_answering: false, since: Instant::now() }));
        let (conversation, dropped) =
            (greet(stream, tls.clone(), router.clone(), Arc::clone(&activity)), dropped.clone());
        let task = tokio::spawn(async move { conversation.await.into_iter().for_each(dropped) });
        open.push(Open { activity, task });
        // The newcomer is read, and whoever made way is closed, before the next is taken.
        yield_now().await;
    }
}

/// Returns why it was cut, if it was.
async fn greet(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    router: Router,
    activity: Arc<Mutex<Activity>>,
) -> Option<&'static str> {
    let Some(tls) = tls else { return converse(stream, router, activity).await };
    match timeout(HEADERS_PATIENCE, tls.accept(stream)).await {
        Ok(stream) => converse(stream.ok()?, router, activity).await,
        Err(_) => Some("http_timeout"),
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    router: Router,
    activity: Arc<Mutex<Activity>>,
) -> Option<&'static str> {
    let (router, activity) = (&TowerToHyperService::new(router), &activity);
    let note = |is_answering| *lock(activity) = Activity { is_answering, since: Instant::now() };
    let answer = service_fn(move |request| async move {
        note(true);
        let response = router.call(request).await;
        note(false);
        response
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADERS_PATIENCE).max_buf_size(BUFFER_BYTES);
    let overdue = async {
        let deadline = || lock(activity).since + EXCHANGE_PATIENCE;
        while Instant::now() < deadline() {
            sleep_until(deadline()).await;
        }
    };
    let is_late = tokio::select! {
        served = builder.serve_connection(TokioIo::new(stream), answer) => served.is_err_and(|error| error.is_timeout()),
        () = overdue => true,
    };
    is_late.then_some("http_timeout")
}
