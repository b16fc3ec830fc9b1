//! Serves the web page of `tickback play`, on which a person plays a server's rooms in a browser.
//!
//! The page has a panel that adds latency, jitter and loss to the player's own link. The server applies those
//! conditions at its socket, beneath QUIC. If the page added the delay itself, the server could not measure that delay,
//! and lag compensation would refuse to rewind for it.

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

/// The web client's files, which are built into the program.
const CLIENT_FILES: &[File] = files!("client":
    "index.js", "arena.js", "connection.js", "core.js", "duel.js", "playback.js", "rollback.js", "transport.js",
    "tickback.wasm",
);
/// The page's own files, which are built into the program.
const PAGE_FILES: &[File] = files!("play":
    "index.html", "hud.css", "style.css", "api.js", "controls.js", "duel-game.js", "duel-view.js", "effects.js",
    "feed.js", "hud.js", "last-shot.js", "main.js", "markers.js", "menu.js", "panel.js", "resolution.js",
    "scoreboard.js", "shooter-game.js", "shots.js", "stage.js",
);
/// The largest latency or jitter that a player can ask for.
const MAX_DELAY_MS: f64 = 2000.0;
const MAX_REQUEST_BYTES: usize = 1024;

/// The rooms that the page offers. Each is the name of a kind of room, which is one table of the server's config.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rooms {
    /// The shooter, with lag compensation.
    pub(crate) rewind: String,
    /// The same shooter without lag compensation.
    pub(crate) no_rewind: String,
    /// A duel against a bot, if the program has that mode.
    pub(crate) duel: Option<String>,
}

/// The HTTP server of the page, and the state that its routes share.
pub(crate) struct Play {
    /// The state of the running game server.
    shared: Arc<Shared>,
    /// The game server's UDP address.
    address: SocketAddr,
    rooms: Rooms,
    /// The network conditions of each player, which the game server's socket applies.
    links: SharedImpairment,
}

/// The body of `POST /api/link`, which gives the network conditions that a player wants.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LinkRequest {
    /// The secret that the server gave the player for reconnecting. It identifies the player's link, and proves that
    /// the link belongs to the sender.
    ticket: String,
    /// The round-trip time to add.
    latency_ms: f64,
    jitter_ms: f64,
    /// The share of packets to drop, from 0 to 1.
    loss: f64,
}

impl Play {
    /// Makes the page's server for the game `server`, whose socket must apply the conditions in `links`.
    pub(crate) fn new(server: &Server, rooms: Rooms, links: SharedImpairment) -> Play {
        Play { shared: Arc::clone(&server.shared), address: server.address(), rooms, links }
    }

    /// Serves the page and its API on `listener` for ever, over HTTPS if `tls` is set. The inspector, a page that plays
    /// `recordings` back, is at `/inspect/`.
    pub(crate) async fn serve(
        self,
        listener: TcpListener,
        tls: Option<TlsAcceptor>,
        recordings: Catalog,
    ) -> Infallible {
        let connects_to = format!("https://*:{}", self.address.port());
        let policy = Policy { is_loopback_only: self.address.ip().is_loopback(), connects_to };
        let inspector = inspector::router(recordings, policy.is_loopback_only);
        let api = Router::new().route("/api/game", get(describe_game)).route("/api/link", post(set_link));
        let api = api.layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES)).with_state(Arc::new(self));
        let router = pages::router(api, &[CLIENT_FILES, PAGE_FILES], policy).nest("/inspect/", inspector);
        http::serve(listener, tls, router, |why| tracing::debug!(why, "closed a connection")).await
    }
}

/// Handles `GET /api/game`, which tells the page how to connect and which rooms to offer.
async fn describe_game(State(play): State<Arc<Play>>) -> Json<Value> {
    Json(json!({
        // A browser tries only the first address of `localhost`, which may be of the other family.
        "server": play.address.ip().is_loopback().then(|| play.address.to_string()),
        "port": play.address.port(),
        // Browsers pin these short-lived certificates. `fingerprint` is for the certificate that other clients see.
        "certificateHashes": play.shared.web_fingerprints(),
        "fingerprint": play.shared.identity.fingerprint(),
        "rooms": play.rooms,
    }))
}

/// Handles `POST /api/link`, which sets the network conditions of the player who holds the request's ticket.
async fn set_link(State(play): State<Arc<Play>>, Json(request): Json<LinkRequest>) -> (StatusCode, &'static str) {
    let LinkRequest { ticket, latency_ms, jitter_ms, loss } = request;
    if ![latency_ms / MAX_DELAY_MS, jitter_ms / MAX_DELAY_MS, loss].iter().all(|share| (0.0..=1.0).contains(share)) {
        return (StatusCode::BAD_REQUEST, "latencyMs and jitterMs are from 0 to 2000, and loss from 0 to 1\n");
    }
    let Ok(ticket) = ticket.parse() else { return (StatusCode::BAD_REQUEST, "that is not a ticket\n") };
    let Some(peer) = play.shared.locate(ticket).await else {
        return (StatusCode::NOT_FOUND, "no connected player has that ticket\n");
    };
    play.links.set_for(peer, Impairment { rtt_ms: latency_ms, jitter_ms, loss, ..Impairment::default() });
    (StatusCode::OK, "")
}
