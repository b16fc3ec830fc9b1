//! Serves the page that plays a server's rooms in a browser, and worsens each player's link as its panel asks.
//!
//! The link is worsened beneath QUIC, at the server's socket. A delay in the page would be one that the server could not
//! measure, and so would refuse to rewind for.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::inspector::{self, Catalog};
use crate::net::pages::{self, File, Policy, files};
use crate::net::{Impairment, SharedImpairment, http};
use crate::server::{Server, Shared};

const CLIENT: &[File] = files!("client":
    "index.js", "arena.js", "connection.js", "core.js", "duel.js", "rollback.js", "transport.js", "tickback.wasm",
);
const PAGE: &[File] = files!("play":
    "index.html", "hud.css", "style.css", "api.js", "bout.js", "controls.js", "effects.js", "feed.js", "hud.js",
    "judged.js", "main.js", "markers.js", "match.js", "menu.js", "panel.js", "ring.js", "scoreboard.js", "sharpness.js",
    "shots.js", "stage.js",
);
const LONGEST_DELAY_MS: f64 = 2000.0;

/// The kinds of room that the page offers.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rooms {
    pub(crate) rewind: String,
    pub(crate) no_rewind: String,
    pub(crate) duel: Option<String>,
}

pub(crate) struct Play {
    shared: Arc<Shared>,
    /// The server's, on UDP.
    address: SocketAddr,
    rooms: Rooms,
    links: SharedImpairment,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WantedLink {
    /// It shows that the link is the asker's own.
    ticket: String,
    latency_ms: f64,
    jitter_ms: f64,
    loss: f64,
}

impl Play {
    /// `links` are those that `server` was started behind.
    pub(crate) fn new(server: &Server, rooms: Rooms, links: SharedImpairment) -> Play {
        Play { shared: Arc::clone(&server.shared), address: server.address(), rooms, links }
    }

    /// The inspector of `recordings` is at `/inspect/`.
    pub(crate) async fn serve(
        self,
        listener: TcpListener,
        tls: Option<TlsAcceptor>,
        recordings: Catalog,
    ) -> Infallible {
        let connects_to = format!("https://*:{}", self.address.port());
        let policy = Policy { is_loopback_only: self.address.ip().is_loopback(), connects_to };
        let inspector = inspector::router(recordings, policy.is_loopback_only);
        let api = Router::new().route("/api/game", get(game)).route("/api/link", post(link));
        let api = api.layer(DefaultBodyLimit::max(1024)).with_state(Arc::new(self));
        let router = pages::router(api, &[CLIENT, PAGE], policy).nest("/inspect/", inspector);
        http::serve(listener, tls, router, |why| tracing::debug!(why, "closed a connection")).await
    }
}

async fn game(State(play): State<Arc<Play>>) -> Json<Value> {
    Json(json!({
        // A browser tries only the first address of `localhost`, which may be of the other family.
        "server": play.address.ip().is_loopback().then(|| play.address.to_string()),
        "port": play.address.port(),
        "certificateHashes": play.shared.web_fingerprints(),
        "fingerprint": play.shared.identity.fingerprint(),
        "rooms": play.rooms,
    }))
}

async fn link(State(play): State<Arc<Play>>, Json(wanted): Json<WantedLink>) -> (StatusCode, &'static str) {
    let WantedLink { ticket, latency_ms, jitter_ms, loss } = wanted;
    if ![latency_ms / LONGEST_DELAY_MS, jitter_ms / LONGEST_DELAY_MS, loss].iter().all(|it| (0.0..=1.0).contains(it)) {
        return (StatusCode::BAD_REQUEST, "latencyMs and jitterMs are from 0 to 2000, and loss from 0 to 1\n");
    }
    let Ok(ticket) = ticket.parse() else { return (StatusCode::BAD_REQUEST, "that is not a ticket\n") };
    let Some(peer) = play.shared.locate(ticket).await else {
        return (StatusCode::NOT_FOUND, "no connected player has that ticket\n");
    };
    play.links.set_for(peer, Impairment { rtt_ms: latency_ms, jitter_ms, loss, ..Impairment::default() });
    (StatusCode::OK, "")
}
