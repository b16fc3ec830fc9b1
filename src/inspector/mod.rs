//! Serves the page that shows a recording. The page is part of the binary, and asks no other server for anything.

mod index;
mod inspection;
mod shot;

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, BufReader};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{Path, Query, Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use tokio::net::TcpListener;

use self::index::Filter;
pub(crate) use self::inspection::Inspection;
use self::inspection::Page;
use crate::net::http;

/// The page's files by path, with their types.
macro_rules! files {
    ($($name:literal: $kind:literal,)*) => {
        [$((concat!("/", $name), concat!($kind, "; charset=utf-8"), include_str!(concat!("page/", $name))),)*]
    };
}

const FILES: &[(&str, &str, &str)] = &files! {
    "index.html": "text/html",
    "events.css": "text/css",
    "stage.css": "text/css",
    "style.css": "text/css",
    "icon.svg": "image/svg+xml",
    "api.js": "text/javascript",
    "bodies.js": "text/javascript",
    "dom.js": "text/javascript",
    "events.js": "text/javascript",
    "eyes.js": "text/javascript",
    "fight.js": "text/javascript",
    "main.js": "text/javascript",
    "plan.js": "text/javascript",
    "raster.js": "text/javascript",
    "summary.js": "text/javascript",
    "timeline.js": "text/javascript",
    "vector.js": "text/javascript",
    "verdict.js": "text/javascript",
    "world.js": "text/javascript",
};

const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    // The same port may serve another recording tomorrow.
    (header::CACHE_CONTROL, "no-store"),
];

type Opened = Inspection<BufReader<File>>;

#[derive(Clone)]
struct Shared(Arc<Mutex<Opened>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Opened> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Listens on loopback only: a recording names accounts, and the page has no login.
pub(crate) async fn listen(port: u16) -> io::Result<TcpListener> {
    TcpListener::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).await
}

pub(crate) async fn serve(listener: TcpListener, inspection: Opened) -> Infallible {
    let mut router = Router::new()
        .route("/api/overview", get(async |State(it): State<Shared>| Json(it.lock().overview())))
        .route("/api/level", get(async |State(it): State<Shared>| it.lock().level()))
        .route("/api/second/{second}", get(second))
        .route("/api/events", get(events))
        .route("/api/shot/{link}", get(shot));
    for &(path, kind, content) in FILES {
        let path = if path == "/index.html" { "/" } else { path };
        router = router.route(path, get(async move || ([(header::CONTENT_TYPE, kind)], content)));
    }
    let router = router.layer(middleware::from_fn(guard)).with_state(Shared(Arc::new(Mutex::new(inspection))));
    http::serve(listener, router, |why| tracing::debug!(why, "closed a connection")).await
}

/// Refuses a request made to any other name, so that a site whose name resolves to loopback cannot read the recording.
async fn guard(request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    let mut response = match host.is_some_and(is_loopback) {
        true => next.run(request).await,
        false => (StatusCode::FORBIDDEN, "open this page as 127.0.0.1 or localhost\n").into_response(),
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// Any port will do, since a tunnel may have changed it.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|loopback| name.eq_ignore_ascii_case(loopback))
}

async fn second(State(it): State<Shared>, Path(second): Path<u32>) -> Response {
    answer(it.lock().second(second).map(|json| ([(header::CONTENT_TYPE, "application/json")], json)))
}

async fn events(State(it): State<Shared>, Query(filter): Query<Filter>, Query(page): Query<Page>) -> Response {
    answer(it.lock().events(&filter, &page).map(Json))
}

async fn shot(State(it): State<Shared>, Path(link): Path<String>) -> Response {
    let missing = (StatusCode::NOT_FOUND, "this recording has no such shot");
    answer(it.lock().shot(&link).map(|shot| shot.map(Json).ok_or(missing)))
}

fn answer(result: io::Result<impl IntoResponse>) -> Response {
    result.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string())).into_response()
}

#[cfg(test)]
mod tests {
    use super::is_loopback;

    #[test]
    fn only_loopback_names_are_served() {
        assert!(["127.0.0.1:7790", "LOCALHOST", "[::1]:1", "[::1]"].into_iter().all(is_loopback));
        assert!(
            !["", "localhost.example:7790", "127.0.0.1.example", "localhost:1@example"].into_iter().any(is_loopback)
        );
    }
}
