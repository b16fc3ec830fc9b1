//! Serves the page that shows recordings. The page is part of the binary, and asks no other server for anything.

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
use self::catalog::Opened;
use self::filter::Filter;
#[cfg(any(test, fuzzing))]
pub(crate) use self::inspection::Inspection;
use self::inspection::Page;
use crate::lock;
use crate::net::pages::{self, File, Policy, files};

const FILES: &[File] = files!("inspector":
    "index.html", "events.css", "stage.css", "style.css", "address.js", "api.js", "backdrop.js", "bodies.js",
    "events.js", "evidence.js", "excerpt.js", "eyes.js", "fight.js", "filter.js", "keys.js", "main.js", "overlay.js",
    "painter.js", "plan.js", "raster.js", "scene.js", "summary.js", "timeline.js", "verdict.js", "world.js",
);

struct Shared {
    catalog: Mutex<Catalog>,
    /// Tells this server from the last that had its port, so that a page never mixes the answers of two.
    run: String,
}

/// The match that a request is about.
struct Wanted {
    shared: Arc<Shared>,
    key: Option<String>,
}

#[derive(Deserialize)]
struct Names {
    #[serde(rename = "match")]
    key: Option<String>,
    run: Option<String>,
}

/// The page's addresses are all relative, so it can be nested under any path that ends in a slash.
pub(crate) fn router(catalog: Catalog, is_loopback_only: bool) -> Router {
    let run = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().to_string();
    let api = Router::new()
        .route("/api/run", get(async |State(shared): State<Arc<Shared>>| shared.run.clone()))
        .route("/api/matches", get(matches))
        .route("/api/overview", get(overview))
        .route("/api/level", get(async |wanted: Wanted| wanted.ask(|it| Ok(it.level())).await))
        .route("/api/second/{second}", get(second))
        .route("/api/events", get(events))
        .route("/api/shot/{link}", get(shot));
    let api = api.with_state(Arc::new(Shared { catalog: Mutex::new(catalog), run }));
    pages::router(api, &[FILES], Policy { is_loopback_only, connects_to: String::new() })
}

async fn matches(State(shared): State<Arc<Shared>>) -> Response {
    off_thread(move || Json(json!({"run": shared.run, "matches": lock(&shared.catalog).list()})).into_response()).await
}

async fn overview(wanted: Wanted) -> Response {
    off_thread(move || {
        lock(&wanted.shared.catalog).refresh(wanted.key.as_deref());
        wanted.answer(|it| Ok(Json(it.overview())))
    })
    .await
}

async fn second(wanted: Wanted, Path(second): Path<u32>) -> Response {
    wanted.ask(move |it| Ok(([(header::CONTENT_TYPE, "application/json")], it.second(second)?))).await
}

async fn events(wanted: Wanted, Query(filter): Query<Filter>, Query(page): Query<Page>) -> Response {
    wanted.ask(move |it| it.events(&filter, &page).map(Json)).await
}

async fn shot(wanted: Wanted, Path(link): Path<String>) -> Response {
    let missing = (StatusCode::NOT_FOUND, "this recording has no such shot");
    wanted.ask(move |it| Ok(it.shot(&link)?.map(Json).ok_or(missing))).await
}

impl Wanted {
    async fn ask<T: IntoResponse>(
        self,
        question: impl FnOnce(&mut Opened) -> io::Result<T> + Send + 'static,
    ) -> Response {
        off_thread(move || self.answer(question)).await
    }

    fn answer<T: IntoResponse>(&self, question: impl FnOnce(&mut Opened) -> io::Result<T>) -> Response {
        match lock(&self.shared.catalog).get(self.key.as_deref()) {
            Ok(Some(opened)) => {
                question(opened).map_err(|it| (StatusCode::INTERNAL_SERVER_ERROR, it.to_string())).into_response()
            }
            Ok(None) => (StatusCode::NOT_FOUND, "there is no such match here").into_response(),
            Err(why) => (StatusCode::UNPROCESSABLE_ENTITY, why).into_response(),
        }
    }
}

impl FromRequestParts<Arc<Shared>> for Wanted {
    type Rejection = (StatusCode, &'static str);

    async fn from_request_parts(parts: &mut Parts, shared: &Arc<Shared>) -> Result<Wanted, Self::Rejection> {
        match Query::<Names>::try_from_uri(&parts.uri) {
            Ok(Query(Names { key, run })) if run.as_ref().is_none_or(|run| *run == shared.run) => {
                Ok(Wanted { shared: Arc::clone(shared), key })
            }
            Ok(_) => Err((StatusCode::GONE, "the inspector has been started again")),
            Err(_) => Err((StatusCode::BAD_REQUEST, "the query cannot be read")),
        }
    }
}

/// A replay can take seconds, in which the page's files must still be served.
async fn off_thread(answer: impl FnOnce() -> Response + Send + 'static) -> Response {
    tokio::task::spawn_blocking(answer).await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}
