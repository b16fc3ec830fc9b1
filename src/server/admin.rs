//! The admin HTTP port: health and metrics for anyone who can reach it, and moderation for the bearer of a token.
//!
//! It runs on a thread of its own, so that it still answers when a room is stuck.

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
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Shared;
use super::gate::Saved;
use super::ledger::{Ban, MAX_BANS};
use super::room::{Command, RoomHandle};
use crate::config::Secret;
use crate::net::http;
use crate::protocol::{CloseCode, Goodbye, text};

/// How long a room may take to answer, or the state file to be written.
const PATIENCE: Duration = Duration::from_secs(2);

type App = State<Arc<Shared>>;
type Answer = Result<Json<Value>, Problem>;

struct Problem(StatusCode, String);

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

/// The admin port's thread. Dropping this closes the port.
pub(super) struct Admin {
    running: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Admin {
    pub(super) fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        Ok(listener)
    }

    pub(super) fn serve(listener: TcpListener, shared: Arc<Shared>, token: Option<Secret>) -> std::io::Result<Admin> {
        let (running, stopped) = oneshot::channel();
        let serve = async {
            let (listener, router) = (tokio::net::TcpListener::from_std(listener)?, router(Arc::clone(&shared), token));
            tokio::select! {
                never = http::serve(listener, None, router, move |why| shared.metrics.dropped(why)) => match never {},
                _ = stopped => Ok(()),
            }
        };
        let run = move || {
            if let Err(error) = super::runtime(1).and_then(|runtime| runtime.block_on(serve)) {
                tracing::error!(%error, "the admin port failed");
            }
        };
        let thread = std::thread::Builder::new().name("tickback-admin".into()).spawn(run)?;
        Ok(Admin { running: Some(running), thread: Some(thread) })
    }
}

impl Drop for Admin {
    fn drop(&mut self) {
        self.running = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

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
        .layer(DefaultBodyLimit::max(16 * 1024))
        .with_state(shared)
}

async fn authorise(State(token): State<Option<Secret>>, request: Request, next: Next) -> Response {
    let Some(token) = token else {
        let problem = "admin routes are off; set server.admin_token_file or TICKBACK_ADMIN_TOKEN";
        return Problem(StatusCode::FORBIDDEN, problem.into()).into_response();
    };
    let offered = request.headers().get(header::AUTHORIZATION);
    let offered = offered.and_then(|value| str::from_utf8(value.as_bytes()).ok()?.split_once(' '));
    // Comparing hashes leaks nothing of the token through timing.
    let is_right = |(scheme, offered): (&str, &str)| {
        scheme.eq_ignore_ascii_case("bearer") && Sha256::digest(offered.trim()) == Sha256::digest(token.bytes())
    };
    if offered.is_some_and(is_right) {
        return next.run(request).await;
    }
    let problem = Problem(StatusCode::UNAUTHORIZED, "this route needs the header Authorization: Bearer TOKEN".into());
    ([(header::WWW_AUTHENTICATE, "Bearer")], problem).into_response()
}

async fn certificate(State(shared): App) -> Json<Value> {
    let mut answer = json!({"sha256": shared.identity.fingerprint()});
    if shared.renewing.is_some() {
        answer["web_sha256"] = shared.web_fingerprints().into();
    }
    Json(answer)
}

async fn healthz(State(shared): App) -> (StatusCode, String) {
    match shared.stuck_room() {
        Some(room) => (StatusCode::SERVICE_UNAVAILABLE, format!("the room {room} has stopped ticking\n")),
        None => (StatusCode::OK, "ok\n".into()),
    }
}

async fn readyz(app: App) -> (StatusCode, String) {
    if app.drain_deadline().is_some() {
        (StatusCode::SERVICE_UNAVAILABLE, "draining\n".into())
    } else {
        healthz(app).await
    }
}

async fn metrics(State(shared): App) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], shared.scrape())
}

/// A room that did not answer in time. It still has the command, and obeys it if it ever ticks again.
struct Stuck(Arc<str>);

impl From<Stuck> for Problem {
    fn from(Stuck(room): Stuck) -> Problem {
        Problem(StatusCode::SERVICE_UNAVAILABLE, format!("the room {room} has stopped ticking, and did not answer"))
    }
}

/// `None` if the room has closed.
async fn ask<T>(room: &RoomHandle, command: impl FnOnce(oneshot::Sender<T>) -> Command) -> Result<Option<T>, Stuck> {
    timeout(PATIENCE, room.ask(command)).await.map_err(|_| Stuck(Arc::clone(&room.name)))
}

/// Asks every room at once, since each answers only at its next tick.
async fn ask_all<T: Send + 'static>(
    shared: &Shared,
    command: impl Fn(oneshot::Sender<T>) -> Command + Clone + Send + 'static,
) -> (Vec<T>, Vec<Stuck>) {
    let ask_one = |room: Arc<RoomHandle>| {
        let command = command.clone();
        tokio::spawn(async move { ask(&room, command).await })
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

async fn rooms(State(shared): App) -> Json<Value> {
    let (rooms, stuck) = ask_all(&shared, Command::Describe).await;
    Json(json!({"rooms": rooms, "stuck": Vec::from_iter(stuck.into_iter().map(|Stuck(room)| room))}))
}

/// The body as JSON, whatever its content type says, so that `curl -d` works as it is.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Problem> {
    serde_json::from_slice(body).map_err(|error| Problem(StatusCode::BAD_REQUEST, text::reason(&error.to_string())))
}

async fn remove(shared: &Shared, account: &str, goodbye: Goodbye) -> (usize, Option<Stuck>) {
    tracing::info!(?account, code = %goodbye.code, reason = ?goodbye.reason, "a moderator removed an account");
    let account = Arc::<str>::from(account);
    let (held, mut stuck) = ask_all(shared, move |it| Command::Remove(Arc::clone(&account), goodbye.clone(), it)).await;
    (held.into_iter().sum(), stuck.pop())
}

/// Adds to `answer` whether the change has reached the state file, if there is one.
async fn once_saved(saved: Saved, mut answer: Value) -> Json<Value> {
    if let Some(saved) = saved {
        answer["saved"] = matches!(timeout(PATIENCE, saved).await, Ok(Ok(()))).into();
    }
    Json(answer)
}

async fn kick(State(shared): App, body: Bytes) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Kick {
        account: String,
        reason: Option<String>,
    }
    let Kick { account, reason } = parse(&body)?;
    let goodbye = Goodbye::new(CloseCode::KICKED, reason.as_deref().unwrap_or("removed by a moderator"));
    match remove(&shared, &text::name(&account), goodbye).await {
        (0, Some(stuck)) => Err(stuck.into()),
        (0, None) => Err(Problem(StatusCode::NOT_FOUND, "that account is in no room".into())),
        (removed, _) => Ok(Json(json!({"removed": removed}))),
    }
}

async fn end(State(shared): App, body: Bytes) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct End {
        room: String,
        reason: Option<String>,
    }
    let End { room, reason } = parse(&body)?;
    let missing =
        || Problem(StatusCode::NOT_FOUND, "no such room is open; give its full name, as GET /rooms lists it".into());
    let room = shared.lobby.rooms().into_iter().find(|open| *open.name == room).ok_or_else(missing)?;
    let goodbye = Goodbye::new(CloseCode::MATCH_OVER, reason.as_deref().unwrap_or("ended by a moderator"));
    let match_id = ask(&room, |reply| Command::End(goodbye, reply)).await?.ok_or_else(missing)?;
    Ok(Json(json!({"room": room.name, "match_id": match_id})))
}

async fn ban(State(shared): App, body: Bytes) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        account: String,
        until: Option<String>,
        reason: Option<String>,
    }
    let Request { account, until, reason } = parse(&body)?;
    let (account, now_s) = (text::name(&account), shared.wall.now_s());
    if account.is_empty() {
        return Err(Problem(StatusCode::BAD_REQUEST, "account is empty".into()));
    }
    let parse_time = |until: String| {
        let future =
            until.parse::<jiff::Timestamp>().ok().map(|time| time.as_second()).filter(|&until_s| until_s > now_s);
        future.ok_or_else(|| {
            Problem(StatusCode::BAD_REQUEST, "until must be a future time such as 2035-01-31T18:00:00Z".into())
        })
    };
    let ban = Ban {
        until_s: until.map(parse_time).transpose()?,
        reason: text::reason(reason.as_deref().unwrap_or("by a moderator")),
    };
    let full = || Problem(StatusCode::INSUFFICIENT_STORAGE, format!("a server can keep {MAX_BANS} bans and no more"));
    let saved = shared.gate.ban(account.as_str().into(), ban.clone(), now_s).ok_or_else(full)?;
    let (removed, _) = remove(&shared, &account, ban.goodbye()).await;
    Ok(once_saved(saved, json!({"removed": removed})).await)
}

async fn bans(State(shared): App) -> Json<Value> {
    let describe =
        |(account, ban): (Arc<str>, Ban)| json!({"account": account, "until": ban.until(), "reason": ban.reason});
    Json(json!({"bans": shared.gate.bans(shared.wall.now_s()).into_iter().map(describe).collect::<Vec<_>>()}))
}

async fn pardon(State(shared): App, Path(account): Path<String>) -> Answer {
    let missing = || Problem(StatusCode::NOT_FOUND, "that account is not banned".into());
    let saved = shared.gate.pardon(text::name(&account).into()).ok_or_else(missing)?;
    Ok(once_saved(saved, json!({})).await)
}
