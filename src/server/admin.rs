//! The admin HTTP port. It serves health checks and metrics to anyone who can reach the port, and moderation routes to
//! callers who have the admin token.
//!
//! The port has a thread of its own, so that it still answers when a room is stuck.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Shared;
use super::gate::Saved;
use super::ledger::{Ban, MAX_BANS};
use super::room::{Command, RoomHandle};
use crate::config::Secret;
use crate::net::http;
use crate::protocol::{CloseCode, Goodbye, text};

/// How long a request waits for a room to answer, or for the state file to be written.
const REPLY_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_BODY_BYTES: usize = 16 * 1024;

/// The extractor that gives a handler the server's shared state.
type AppState = State<Arc<Shared>>;
type ApiResult = Result<Json<Value>, ApiError>;

/// A failed request: an HTTP status, and a message that is sent as `{"error": MESSAGE}`.
struct ApiError(StatusCode, String);

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

/// The handle of the admin port's thread. Dropping the handle closes the port and joins the thread.
pub(super) struct Admin {
    /// A sender that is never used. Dropping it tells the thread to stop.
    stop_on_drop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Admin {
    /// Opens the admin port without serving it yet, so that a port in use is found before the server starts.
    pub(super) fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        Ok(listener)
    }

    /// Serves `listener` on a new thread. Without a `token`, the moderation routes refuse every request.
    pub(super) fn serve(listener: TcpListener, shared: Arc<Shared>, token: Option<Secret>) -> std::io::Result<Admin> {
        Admin::spawn(listener, router(Arc::clone(&shared), token), Some(shared))
    }

    /// Serves `listener` on a new thread, for a server that is still starting. The server is alive and is not ready.
    pub(super) fn serve_while_starting(listener: TcpListener) -> std::io::Result<Admin> {
        let router = Router::new()
            .route("/healthz", get(|| async { "ok\n" }))
            .fallback(|| async { (StatusCode::SERVICE_UNAVAILABLE, "starting\n") });
        Admin::spawn(listener, router, None)
    }

    /// Starts the thread that serves `router` on `listener`. Dropped connections are counted in the metrics of
    /// `shared`.
    fn spawn(listener: TcpListener, router: Router, shared: Option<Arc<Shared>>) -> std::io::Result<Admin> {
        let (stop_on_drop, stopped) = oneshot::channel();
        let serve = async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            let count_drop = move |why| shared.iter().for_each(|shared| shared.metrics.count_drop(why));
            tokio::select! {
                never = http::serve(listener, None, router, count_drop) => match never {},
                _ = stopped => Ok(()),
            }
        };
        let run = move || {
            if let Err(error) = super::runtime(1).and_then(|runtime| runtime.block_on(serve)) {
                tracing::error!(%error, "the admin port failed");
            }
        };
        let thread = std::thread::Builder::new().name("tickback-admin".into()).spawn(run)?;
        Ok(Admin { stop_on_drop: Some(stop_on_drop), thread: Some(thread) })
    }
}

impl Drop for Admin {
    fn drop(&mut self) {
        self.stop_on_drop = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Builds the routes. Only the routes above the `authorise` layer need the token.
fn router(shared: Arc<Shared>, token: Option<Secret>) -> Router {
    Router::new()
        .route("/rooms", get(rooms))
        .route("/certificate", get(certificate))
        .route("/kick", post(kick))
        .route("/end", post(end))
        .route("/bans", get(bans).post(ban))
        .route("/bans/{account}", delete(pardon))
        .route_layer(middleware::from_fn_with_state(token, authorise))
        .route("/healthz", get(healthz))
        .route("/readyz", get(readyz))
        .route("/metrics", get(metrics))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(shared)
}

/// Passes a request on only if it has the header `Authorization: Bearer TOKEN` with the admin token.
async fn authorise(State(token): State<Option<Secret>>, request: Request, next: Next) -> Response {
    let Some(token) = token else {
        let problem = "admin routes are off; set server.admin_token_file or TICKBACK_ADMIN_TOKEN";
        return ApiError(StatusCode::FORBIDDEN, problem.into()).into_response();
    };
    let offered = request.headers().get(header::AUTHORIZATION);
    let offered = offered.and_then(|value| str::from_utf8(value.as_bytes()).ok()?.split_once(' '));
    // The comparison takes constant time, so its timing can reveal the token's length but none of its content.
    let is_valid = |(scheme, offered): (&str, &str)| {
        scheme.eq_ignore_ascii_case("bearer") && bool::from(offered.trim().as_bytes().ct_eq(token.bytes()))
    };
    if offered.is_some_and(is_valid) {
        return next.run(request).await;
    }
    let problem = ApiError(StatusCode::UNAUTHORIZED, "this route needs the header Authorization: Bearer TOKEN".into());
    ([(header::WWW_AUTHENTICATE, "Bearer")], problem).into_response()
}

/// Handles `GET /certificate`: returns the certificate fingerprints that clients pin, for native clients and for any
/// browsers.
async fn certificate(State(shared): AppState) -> Json<Value> {
    let mut answer = json!({"sha256": shared.identity.fingerprint()});
    if shared.browser_certificates.is_some() {
        answer["web_sha256"] = shared.web_fingerprints().into();
    }
    Json(answer)
}

/// Handles `GET /healthz`, the liveness check, which fails if any room has stopped ticking.
async fn healthz(State(shared): AppState) -> (StatusCode, String) {
    match shared.stuck_room() {
        Some(room) => (StatusCode::SERVICE_UNAVAILABLE, format!("the room {room} has stopped ticking\n")),
        None => (StatusCode::OK, "ok\n".into()),
    }
}

/// Handles `GET /readyz`, the readiness check, which fails if the server is draining (shutting down gracefully) or
/// unhealthy.
async fn readyz(app: AppState) -> (StatusCode, String) {
    if app.drain_deadline().is_some() {
        (StatusCode::SERVICE_UNAVAILABLE, "draining\n".into())
    } else {
        healthz(app).await
    }
}

/// Handles `GET /metrics`: returns the metrics in Prometheus's text format.
async fn metrics(State(shared): AppState) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], shared.scrape())
}

/// The name of a room that did not answer in time. The room still has the command, and obeys it if the room ever ticks
/// again.
struct StuckRoom(Arc<str>);

impl From<StuckRoom> for ApiError {
    fn from(StuckRoom(room): StuckRoom) -> ApiError {
        ApiError(StatusCode::SERVICE_UNAVAILABLE, format!("the room {room} has stopped ticking, and did not answer"))
    }
}

/// Sends a command to `room`, and waits for the reply. `command` builds the command around the reply's sender. Returns
/// `None` if the room has closed.
async fn ask_room<T>(
    room: &RoomHandle,
    command: impl FnOnce(oneshot::Sender<T>) -> Command,
) -> Result<Option<T>, StuckRoom> {
    timeout(REPLY_TIMEOUT, room.ask(command)).await.map_err(|_| StuckRoom(Arc::clone(&room.name)))
}

/// Sends a command to every room, and returns the replies and the rooms that did not answer. The rooms are asked
/// concurrently, since each room answers only at its next tick.
async fn ask_all_rooms<T: Send + 'static>(
    shared: &Shared,
    command: impl Fn(oneshot::Sender<T>) -> Command + Clone + Send + 'static,
) -> (Vec<T>, Vec<StuckRoom>) {
    let ask_one = |room: Arc<RoomHandle>| {
        let command = command.clone();
        tokio::spawn(async move { ask_room(&room, command).await })
    };
    let (mut answers, mut stuck) = (Vec::new(), Vec::new());
    for asking in shared.lobby.rooms().into_iter().map(ask_one).collect::<Vec<_>>() {
        match asking.await.unwrap_or(Ok(None)) {
            Ok(answer) => answers.extend(answer),
            Err(room) => stuck.push(room),
        }
    }
    (answers, stuck)
}

/// Handles `GET /rooms`: describes each open room, and lists the rooms that are stuck.
async fn rooms(State(shared): AppState) -> Json<Value> {
    let (rooms, stuck) = ask_all_rooms(&shared, Command::Describe).await;
    Json(json!({"rooms": rooms, "stuck": Vec::from_iter(stuck.into_iter().map(|StuckRoom(room)| room))}))
}

/// Parses a request's body as JSON, whatever its content type says, so that a plain `curl -d` works.
fn parse_body<T: DeserializeOwned>(body: &[u8]) -> Result<T, ApiError> {
    serde_json::from_slice(body).map_err(|error| ApiError(StatusCode::BAD_REQUEST, text::reason(&error.to_string())))
}

/// Removes `account` from every room, with `goodbye` as the reason. Returns the number of members removed, and one of
/// the rooms that did not answer, if there is any.
async fn remove_account(shared: &Shared, account: &str, goodbye: Goodbye) -> (usize, Option<StuckRoom>) {
    tracing::info!(?account, code = %goodbye.code, reason = ?goodbye.reason, "a moderator removed an account");
    let account = Arc::<str>::from(account);
    let (removed_by_room, mut stuck) =
        ask_all_rooms(shared, move |reply| Command::Remove(Arc::clone(&account), goodbye.clone(), reply)).await;
    (removed_by_room.into_iter().sum(), stuck.pop())
}

/// Waits for a change to reach the state file, which keeps bans across restarts, and sets `saved` in `answer` to
/// whether the change did. If the server has no state file, `answer` is returned unchanged.
async fn respond_once_saved(saved: Saved, mut answer: Value) -> Json<Value> {
    if let Some(saved) = saved {
        answer["saved"] = matches!(timeout(REPLY_TIMEOUT, saved).await, Ok(Ok(()))).into();
    }
    Json(answer)
}

/// Handles `POST /kick`: removes an account from every room, without banning the account.
async fn kick(State(shared): AppState, body: Bytes) -> ApiResult {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Kick {
        account: String,
        reason: Option<String>,
    }
    let Kick { account, reason } = parse_body(&body)?;
    let goodbye = Goodbye::new(CloseCode::KICKED, reason.as_deref().unwrap_or("removed by a moderator"));
    match remove_account(&shared, &text::name(&account), goodbye).await {
        (0, Some(stuck)) => Err(stuck.into()),
        (0, None) => Err(ApiError(StatusCode::NOT_FOUND, "that account is in no room".into())),
        (removed, _) => Ok(Json(json!({"removed": removed}))),
    }
}

/// Handles `POST /end`: ends the match in the named room, and closes the room.
async fn end(State(shared): AppState, body: Bytes) -> ApiResult {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct End {
        room: String,
        reason: Option<String>,
    }
    let End { room, reason } = parse_body(&body)?;
    let missing =
        || ApiError(StatusCode::NOT_FOUND, "no such room is open; give its full name, as GET /rooms lists it".into());
    let room = shared.lobby.rooms().into_iter().find(|open| *open.name == room).ok_or_else(missing)?;
    let goodbye = Goodbye::new(CloseCode::MATCH_OVER, reason.as_deref().unwrap_or("ended by a moderator"));
    let match_id = ask_room(&room, |reply| Command::End(goodbye, reply)).await?.ok_or_else(missing)?;
    Ok(Json(json!({"room": room.name, "match_id": match_id})))
}

/// Handles `POST /bans`: bans an account, until a given time or indefinitely, and removes the account from every room.
async fn ban(State(shared): AppState, body: Bytes) -> ApiResult {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        account: String,
        until: Option<String>,
        reason: Option<String>,
    }
    let Request { account, until, reason } = parse_body(&body)?;
    let account = text::name(&account);
    let now_s = shared.wall.now_s();
    if account.is_empty() {
        return Err(ApiError(StatusCode::BAD_REQUEST, "account is empty".into()));
    }
    let parse_until = |until: String| {
        let future =
            until.parse::<jiff::Timestamp>().ok().map(|time| time.as_second()).filter(|&until_s| until_s > now_s);
        future.ok_or_else(|| {
            ApiError(StatusCode::BAD_REQUEST, "until must be a future time such as 2035-01-31T18:00:00Z".into())
        })
    };
    let ban = Ban {
        until_s: until.map(parse_until).transpose()?,
        reason: text::reason(reason.as_deref().unwrap_or("by a moderator")),
    };
    let full = || ApiError(StatusCode::INSUFFICIENT_STORAGE, format!("a server can keep {MAX_BANS} bans and no more"));
    let saved = shared.gate.ban(account.as_str().into(), ban.clone(), now_s).ok_or_else(full)?;
    let (removed, _) = remove_account(&shared, &account, ban.goodbye()).await;
    Ok(respond_once_saved(saved, json!({"removed": removed})).await)
}

/// Handles `GET /bans`: lists the bans that are in force.
async fn bans(State(shared): AppState) -> Json<Value> {
    let describe =
        |(account, ban): (Arc<str>, Ban)| json!({"account": account, "until": ban.until(), "reason": ban.reason});
    Json(json!({"bans": shared.gate.bans(shared.wall.now_s()).into_iter().map(describe).collect::<Vec<_>>()}))
}

/// Handles `DELETE /bans/ACCOUNT`: lifts a ban.
async fn pardon(State(shared): AppState, Path(account): Path<String>) -> ApiResult {
    let missing = || ApiError(StatusCode::NOT_FOUND, "that account is not banned".into());
    let saved = shared.gate.pardon(text::name(&account).into()).ok_or_else(missing)?;
    Ok(respond_once_saved(saved, json!({})).await)
}
