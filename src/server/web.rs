//! A browser's WebTransport session: the HTTP/3 that comes before its hello, and the capsule that closes it.
//!
//! The browser's own one-way streams hold settings that change nothing here. They are never read, and flow control bounds
//! them.

use std::time::Duration;

use quinn::{Connection, RecvStream, SendStream};
use tokio::io::AsyncReadExt;
use tokio::task::JoinSet;
use tokio::time::timeout;
use web_transport_proto::http::{StatusCode, header};
use web_transport_proto::{Capsule, ConnectRequest, ConnectResponse, Frame, Http3CapsuleReader, Settings, VarInt};

use super::GOODBYE_PATIENCE;
use super::room::Parting;
use crate::config;
use crate::net::{self, departure};
use crate::protocol::{CloseCode, Goodbye};

/// HTTP/3's control stream, and the two of its header compression. Chromium gives up unless the handshake allows them.
pub(super) const ONE_WAY_STREAMS: u8 = 3;
/// The most that is read of the request, and again of all that follows it on its stream.
const MAX_REQUEST_BYTES: u64 = 16 * 1024;
/// Of the patience for a goodbye, what is kept for the capsule.
const CAPSULE_PATIENCE: Duration = Duration::from_millis(500);
/// How long a page that has ended its stream may send nothing. One that is leaving closes its session well within this.
const ENDED_STREAM_PATIENCE: Duration = Duration::from_secs(1);
const H3_NO_ERROR: CloseCode = CloseCode(0x100);

pub(super) struct Session {
    connection: Connection,
    /// To close it would be an error of HTTP/3.
    _control: SendStream,
    answer: SendStream,
    /// Reads the request's stream, and gives the browser's goodbye.
    watcher: JoinSet<Goodbye>,
}

impl Session {
    /// Answers the browser's request. The caller bounds how long that takes.
    pub(super) async fn open(connection: &Connection, settings: &config::Settings) -> Result<Session, Goodbye> {
        let broken = |what: &dyn std::fmt::Display| match connection.close_reason() {
            Some(error) => departure(&error),
            None => Goodbye::new(CloseCode::PROTOCOL, format!("this is no request for WebTransport: {what}")),
        };
        // First, so that it leaves with the settings, without which no browser asks for anything.
        connection.set_max_concurrent_bi_streams((u32::from(settings.limits.streams) + 1).into());
        let (mut control, mut ours) = (connection.open_uni().await.map_err(|it| broken(&it))?, Settings::default());
        ours.enable_webtransport(1);
        ours.write(&mut control).await.map_err(|it| broken(&it))?;

        let (mut answer, mut asking) = connection.accept_bi().await.map_err(|it| broken(&it))?;
        let request = ConnectRequest::read(&mut (&mut asking).take(MAX_REQUEST_BYTES)).await;
        let request = request.map_err(|it| broken(&it))?;
        let origin = request.headers.get(header::ORIGIN).and_then(|origin| origin.to_str().ok());
        let is_allowed = settings.web.allows(origin);
        let status = if is_allowed { StatusCode::OK } else { StatusCode::FORBIDDEN };
        ConnectResponse::new(status).write(&mut answer).await.map_err(|it| broken(&it))?;
        if !is_allowed {
            let _ = answer.finish();
            let _ = timeout(CAPSULE_PATIENCE, answer.stopped()).await;
            let reason = format!("web.origins does not list {}", origin.unwrap_or("a request with no origin"));
            return Err(Goodbye::new(CloseCode::ORIGIN, reason));
        }
        let mut watcher = JoinSet::new();
        watcher.spawn(watch(connection.clone(), asking));
        Ok(Session { connection: connection.clone(), _control: control, answer, watcher })
    }

    /// Reads what a stream of the session starts with.
    pub(super) async fn begin_stream(stream: &mut RecvStream) -> Result<(), Goodbye> {
        let (kind, session) = (VarInt::read(stream).await.ok(), VarInt::read(stream).await.ok());
        if (kind, session) == (Some(Frame::WEBTRANSPORT.0), Some(VarInt::from_u32(0))) {
            return Ok(());
        }
        Err(Goodbye::new(CloseCode::PROTOCOL, "the second stream is not one of the WebTransport session"))
    }

    /// Waits for the connection of a page whose stream has ended to close, and closes it if the page falls silent. When a
    /// tab closes, Firefox sometimes ends the page's process before the page can close its session. The end of the
    /// stream is then the only sign, and the browser keeps the connection alive.
    pub(super) async fn close_when_silent(connection: &Connection) -> Goodbye {
        loop {
            let datagrams_before = connection.stats().frame_rx.datagram;
            if let Ok(error) = timeout(ENDED_STREAM_PATIENCE, connection.closed()).await {
                return departure(&error);
            }
            if connection.stats().frame_rx.datagram == datagrams_before {
                net::close(connection, H3_NO_ERROR, "");
            }
        }
    }

    /// Why the browser has gone. Call it once the connection has closed.
    pub(super) async fn departure(&mut self) -> Goodbye {
        let said = timeout(GOODBYE_PATIENCE, self.watcher.join_next()).await;
        said.ok().flatten().and_then(Result::ok).unwrap_or_else(|| Goodbye::new(CloseCode::DROPPED, ""))
    }

    /// A browser throws away what its page has not read when a session closes. So the page is left to close it, once it
    /// has read the goodbye, and the capsule is for one that does not.
    pub(super) async fn part(mut self, Parting { mut outlet, mut last, goodbye }: Parting) {
        if let Some(outlet) = &mut outlet {
            goodbye.put(&mut last);
            let tell = async {
                outlet.stream.write_all(&last).await.ok()?;
                Some(self.connection.closed().await)
            };
            let _ = timeout(GOODBYE_PATIENCE - CAPSULE_PATIENCE, tell).await;
        }
        let close = async {
            self.answer.write_all(&closing(&goodbye)).await.ok()?;
            self.answer.finish().ok()?;
            self.answer.stopped().await.ok()
        };
        let _ = timeout(CAPSULE_PATIENCE, close).await;
        net::close(&self.connection, H3_NO_ERROR, &goodbye.reason);
    }
}

/// The frame that closes a session.
pub(crate) fn closing(goodbye: &Goodbye) -> Vec<u8> {
    let (mut capsule, mut frame) = (Vec::new(), Vec::new());
    Capsule::CloseWebTransportSession { code: goodbye.code.0, reason: goodbye.reason.clone() }.encode(&mut capsule);
    Frame::DATA.encode(&mut frame);
    VarInt::from_u32(capsule.len() as u32).encode(&mut frame);
    frame.extend(capsule);
    frame
}

/// Closes the connection when the session ends. Only a page that says so has left: a browser closes a session of its own
/// accord at a reload, after which the player will want its slot.
async fn watch(connection: Connection, stream: RecvStream) -> Goodbye {
    let mut capsules = Http3CapsuleReader::new(stream.take(MAX_REQUEST_BYTES));
    let goodbye = loop {
        match capsules.read().await {
            Ok(Some(Capsule::CloseWebTransportSession { code, reason })) => {
                break net::from_a_client(Goodbye::new(CloseCode(code), reason));
            }
            Ok(Some(_)) => {}
            Ok(None) | Err(_) => {
                let lost =
                    connection.close_reason().map(|it| departure(&it)).filter(|it| it.code == CloseCode::DROPPED);
                break lost.unwrap_or_else(|| Goodbye::new(CloseCode::DROPPED, "the browser ended its session"));
            }
        }
    };
    net::close(&connection, H3_NO_ERROR, "");
    goodbye
}
