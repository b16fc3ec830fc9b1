//! Serves the inspector, a web page that plays recordings and shows why each shot hit or missed.
//!
//! This file has the HTTP routes, which the `inspect` and `play` commands mount through [`router`]. Each API request
//! names a match, and the [`Catalog`] opens that match's recording to answer the request. The page's files are built
//! into the binary, and the page makes no request to any other server.

mod catalog;
mod evidence;
mod filter;
mod index;
mod inspection;
mod loader;
mod shot;
#[cfg(test)]
mod tests;

use std::io;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;

pub(crate) use self::catalog::Catalog;
use self::catalog::FileInspection;
use self::filter::Filter;
#[cfg(any(test, fuzzing))]
pub(crate) use self::inspection::Inspection;
use self::inspection::PageRequest;
use crate::lock;
use crate::net::pages::{self, File, Policy, files};

const FILES: &[File] = files!("inspector":
    "index.html", "events.css", "stage.css", "style.css", "address.js", "api.js", "backdrop.js", "bodies.js",
    "events.js", "evidence.js", "excerpt.js", "eyes.js", "fight.js", "filter.js", "keys.js", "main.js", "overlay.js",
    "painter.js", "plan.js", "raster.js", "scene.js", "summary.js", "timeline.js", "verdict.js", "world.js",
);

/// The state that all request handlers share.
struct ServerState {
    catalog: Mutex<Catalog>,
    /// The id of this *run*, which is one lifetime of the server process. The page sends the value back with its
    /// requests, so that it never mixes the answers of two servers that have used the same port.
    run_id: String,
}

/// An axum extractor for the match that a request is about. It rejects a request from a page of an earlier run.
struct MatchRequest {
    state: Arc<ServerState>,
    /// The match's key in the catalogue, or `None` for the newest match.
    key: Option<String>,
}

/// The query parameters that name the match and the server's run.
#[derive(Deserialize)]
struct MatchQuery {
    #[serde(rename = "match")]
    key: Option<String>,
    run: Option<String>,
}

/// Returns the routes of the page and of its API. If `is_loopback_only` is set, only requests that are addressed to a
/// loopback host are served. The page's URLs are all relative, so the router can be nested under any path that ends in
/// a slash.
pub(crate) fn router(catalog: Catalog, is_loopback_only: bool) -> Router {
    let run_id = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().to_string();
    let api = Router::new()
        .route("/api/run", get(async |State(state): State<Arc<ServerState>>| state.run_id.clone()))
        .route("/api/matches", get(matches))
        .route("/api/overview", get(overview))
        .route("/api/level", get(level))
        .route("/api/second/{second}", get(second))
        .route("/api/events", get(events))
        .route("/api/shot/{link}", get(shot));
    let api = api.with_state(Arc::new(ServerState { catalog: Mutex::new(catalog), run_id }));
    pages::router(api, &[FILES], Policy { is_loopback_only, connects_to: String::new() })
}

/// Responds with the list of recordings and the id of this run.
async fn matches(State(state): State<Arc<ServerState>>) -> Response {
    run_blocking(move || Json(json!({"run": state.run_id, "matches": lock(&state.catalog).list()})).into_response())
        .await
}

/// Responds with the data that the page loads once for a match, such as the replay's report and each player's counts of
/// events. Reads the file again if its length has changed.
async fn overview(request: MatchRequest) -> Response {
    run_blocking(move || {
        lock(&request.state.catalog).reload_if_changed(request.key.as_deref());
        request.respond(|inspection| Ok(Json(inspection.overview())))
    })
    .await
}

/// Responds with the level's triangles, in binary.
async fn level(request: MatchRequest) -> Response {
    request.respond_off_thread(|inspection| Ok(inspection.level_bytes())).await
}

/// Responds with the data that the page needs to play one second of a match.
async fn second(request: MatchRequest, Path(second): Path<u32>) -> Response {
    request
        .respond_off_thread(move |inspection| {
            Ok(([(header::CONTENT_TYPE, "application/json")], inspection.playback_json(second)?))
        })
        .await
}

/// Responds with one page of the shots, deaths and other events that pass the filter.
async fn events(request: MatchRequest, Query(filter): Query<Filter>, Query(page): Query<PageRequest>) -> Response {
    request.respond_off_thread(move |inspection| inspection.events(&filter, &page).map(Json)).await
}

/// Responds with the details of the shot that `link` identifies. A link is a pellet's id in URLs, as the event list
/// gives it.
async fn shot(request: MatchRequest, Path(link): Path<String>) -> Response {
    let missing = (StatusCode::NOT_FOUND, "this recording has no such shot");
    request.respond_off_thread(move |inspection| Ok(inspection.shot(&link)?.map(Json).ok_or(missing))).await
}

impl MatchRequest {
    /// Runs [`respond`](Self::respond) on a thread that may block.
    async fn respond_off_thread<T: IntoResponse>(
        self,
        query: impl FnOnce(&mut FileInspection) -> io::Result<T> + Send + 'static,
    ) -> Response {
        run_blocking(move || self.respond(query)).await
    }

    /// Opens the match's recording and responds with the result of `query`, or with an HTTP error.
    fn respond<T: IntoResponse>(&self, query: impl FnOnce(&mut FileInspection) -> io::Result<T>) -> Response {
        match lock(&self.state.catalog).get(self.key.as_deref()) {
            Ok(Some(inspection)) => query(inspection)
                .map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
                .into_response(),
            Ok(None) => (StatusCode::NOT_FOUND, "there is no such match here").into_response(),
            Err(why) => (StatusCode::UNPROCESSABLE_ENTITY, why).into_response(),
        }
    }
}

impl FromRequestParts<Arc<ServerState>> for MatchRequest {
    type Rejection = (StatusCode, &'static str);

    /// Reads `match` and `run` from the query. Rejects the request with 410 if `run` is another run's id, and with 400
    /// if the query is malformed.
    async fn from_request_parts(parts: &mut Parts, state: &Arc<ServerState>) -> Result<MatchRequest, Self::Rejection> {
        match Query::<MatchQuery>::try_from_uri(&parts.uri) {
            Ok(Query(MatchQuery { key, run })) if run.as_ref().is_none_or(|run| *run == state.run_id) => {
                Ok(MatchRequest { state: Arc::clone(state), key })
            }
            Ok(_) => Err((StatusCode::GONE, "the inspector has been started again")),
            Err(_) => Err((StatusCode::BAD_REQUEST, "the query cannot be read")),
        }
    }
}

/// Runs `respond` on a thread that may block. A replay can take seconds, and the page's files must still be served
/// during that time.
async fn run_blocking(respond: impl FnOnce() -> Response + Send + 'static) -> Response {
    tokio::task::spawn_blocking(respond).await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}
