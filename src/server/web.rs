//! The server's side of a browser's WebTransport session: the HTTP/3 exchange that comes before the game's hello
//! message, and the capsule that closes the session. A capsule is a control message on the stream of the session's
//! request. A *goodbye* is the code and the reason with which either side closes a connection.
//!
//! The connection's task calls this code for browsers only. The browser's own one-way streams hold settings that change
//! nothing here, so those streams are never read, and flow control bounds their size.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinSet;
use tokio::time::timeout;
use web_transport_proto::http::{StatusCode, header};
use web_transport_proto::{Capsule, ConnectRequest, ConnectResponse, Frame, Http3CapsuleReader, Settings, VarInt};

use super::GOODBYE_PATIENCE;
use super::room::CloseRequest;
use crate::config;
use crate::net::quic::{Connection, RecvStream, SendStream};
use crate::net::{self, client_goodbye_of};
use crate::protocol::{CloseCode, Goodbye};

/// The number of one-way streams that HTTP/3 needs: a control stream, and two streams for header compression. Chromium
/// gives up unless the handshake allows all three.
pub(super) const ONE_WAY_STREAMS: u8 = 3;
/// The most that is read of the request, and again of everything that follows the request on its stream.
const MAX_REQUEST_BYTES: u64 = 16 * 1024;
/// The part of `GOODBYE_PATIENCE`, the time allowed for a graceful close, that is reserved for delivering the closing
/// capsule.
const CAPSULE_TIMEOUT: Duration = Duration::from_millis(500);
/// How long a page that has ended its stream may stay silent. A page that is leaving closes its session well within
/// this time.
const ENDED_STREAM_TIMEOUT: Duration = Duration::from_secs(1);
/// HTTP/3's code for a connection that closes without an error.
const H3_NO_ERROR: CloseCode = CloseCode(0x100);

/// An open WebTransport session with one browser.
pub(super) struct WebSession {
    connection: Connection,
    /// The server's HTTP/3 control stream. It is held open, since closing it would be an HTTP/3 error.
    _control: SendStream,
    /// The sending half of the request's stream, which carries the response and later the closing capsule.
    response_stream: SendStream,
    /// The one task that reads the request's stream, and returns the browser's reason for leaving. Dropping the set
    /// aborts the task.
    watcher: JoinSet<Goodbye>,
}

impl WebSession {
    /// Sends the server's HTTP/3 settings, and accepts the browser's CONNECT request if the config allows the page's
    /// origin. The caller must apply a timeout. An error is the reason with which to close the connection.
    pub(super) async fn open(connection: &Connection, settings: &config::Settings) -> Result<WebSession, Goodbye> {
        let protocol_error = |what: &dyn std::fmt::Display| match connection.close_reason() {
            Some(error) => client_goodbye_of(&error),
            None => Goodbye::new(CloseCode::PROTOCOL, format!("this is no request for WebTransport: {what}")),
        };
        // The request needs one more stream. The limit is raised first, so that it travels with the settings, which a
        // browser waits for before it sends any request.
        connection.set_max_concurrent_bi_streams(u32::from(settings.limits.streams) + 1);
        let mut control = connection.open_uni().await.map_err(|error| protocol_error(&error))?;
        let mut http_settings = Settings::default();
        http_settings.enable_webtransport(1);
        http_settings.write(&mut control).await.map_err(|error| protocol_error(&error))?;

        let (mut response_stream, mut request_stream) =
            connection.accept_bi().await.map_err(|error| protocol_error(&error))?;
        let request = ConnectRequest::read(&mut (&mut request_stream).take(MAX_REQUEST_BYTES)).await;
        let request = request.map_err(|error| protocol_error(&error))?;
        let origin = request.headers.get(header::ORIGIN).and_then(|origin| origin.to_str().ok());
        let is_allowed = settings.web.allows(origin);
        let status = if is_allowed { StatusCode::OK } else { StatusCode::FORBIDDEN };
        ConnectResponse::new(status).write(&mut response_stream).await.map_err(|error| protocol_error(&error))?;
        if !is_allowed {
            response_stream.finish();
            let _ = timeout(CAPSULE_TIMEOUT, response_stream.delivered()).await;
            let reason = format!("web.origins does not list {}", origin.unwrap_or("a request with no origin"));
            return Err(Goodbye::new(CloseCode::ORIGIN, reason));
        }
        let mut watcher = JoinSet::new();
        watcher.spawn(watch_request_stream(connection.clone(), request_stream));
        Ok(WebSession { connection: connection.clone(), _control: control, response_stream, watcher })
    }

    /// Reads the header that starts a WebTransport stream, and checks that the stream belongs to this session. A
    /// session's id is that of its request's stream, which is the connection's first stream, 0.
    pub(super) async fn read_stream_header(stream: &mut RecvStream) -> Result<(), Goodbye> {
        let kind = VarInt::read(stream).await.ok();
        let session = VarInt::read(stream).await.ok();
        if (kind, session) == (Some(Frame::WEBTRANSPORT.0), Some(VarInt::from_u32(0))) {
            return Ok(());
        }
        Err(Goodbye::new(CloseCode::PROTOCOL, "the second stream is not one of the WebTransport session"))
    }

    /// Waits for the connection to close after the page has ended its stream, and returns the reason. If the page stops
    /// sending datagrams, the function closes the connection itself.
    ///
    /// When a tab closes, Firefox sometimes ends the page's process before the page can close its session. The end of
    /// the stream is then the only sign, and the browser keeps the connection alive.
    pub(super) async fn close_when_silent(connection: &Connection) -> Goodbye {
        loop {
            let datagrams_before = connection.stats().frame_rx.datagram;
            if let Ok(error) = timeout(ENDED_STREAM_TIMEOUT, connection.closed()).await {
                return client_goodbye_of(&error);
            }
            if connection.stats().frame_rx.datagram == datagrams_before {
                connection.close(H3_NO_ERROR, "");
            }
        }
    }

    /// Returns the reason why the browser left. If no reason is known in time, the connection counts as dropped. Call
    /// this function once the connection has closed.
    pub(super) async fn client_goodbye(&mut self) -> Goodbye {
        let joined = timeout(GOODBYE_PATIENCE, self.watcher.join_next()).await;
        joined.ok().flatten().and_then(Result::ok).unwrap_or_else(|| Goodbye::new(CloseCode::DROPPED, ""))
    }

    /// Sends the encoded messages `last` and then `goodbye` on the game's reliable stream, and closes the session. If
    /// `stream` is `None`, that stream is unusable, and only the capsule carries the goodbye.
    ///
    /// When a session closes, the browser discards whatever the page has not read. The server therefore waits for the
    /// page to read the goodbye and close the session itself, and sends the closing capsule in case the page does not.
    pub(super) async fn close_gracefully(mut self, CloseRequest { mut stream, mut last, goodbye }: CloseRequest) {
        if let Some(stream) = &mut stream {
            goodbye.put(&mut last);
            let send_goodbye = async {
                stream.write_all(&last).await.ok()?;
                Some(self.connection.closed().await)
            };
            let _ = timeout(GOODBYE_PATIENCE - CAPSULE_TIMEOUT, send_goodbye).await;
        }
        let close = async {
            self.response_stream.write_all(&close_session_frame(&goodbye)).await.ok()?;
            self.response_stream.finish();
            self.response_stream.delivered().await.ok()
        };
        let _ = timeout(CAPSULE_TIMEOUT, close).await;
        self.connection.close(H3_NO_ERROR, &goodbye.reason);
    }
}

/// Returns the HTTP/3 frame whose capsule closes a session with `goodbye`'s code and reason.
pub(crate) fn close_session_frame(goodbye: &Goodbye) -> Vec<u8> {
    let (mut capsule, mut frame) = (Vec::new(), Vec::new());
    Capsule::CloseWebTransportSession { code: goodbye.code.0, reason: goodbye.reason.clone() }.encode(&mut capsule);
    Frame::DATA.encode(&mut frame);
    VarInt::from_u32(capsule.len() as u32).encode(&mut frame);
    frame.extend(capsule);
    frame
}

/// Reads the request's stream until the session ends, closes the connection, and returns the reason.
///
/// A player has left only if the page sends a closing capsule that says so. Any other end counts as a dropped
/// connection, because a browser also closes a session at a reload, after which the player will want the place in the
/// match back.
async fn watch_request_stream(connection: Connection, stream: RecvStream) -> Goodbye {
    let mut capsules = Http3CapsuleReader::new(stream.take(MAX_REQUEST_BYTES));
    let goodbye = loop {
        match capsules.read().await {
            Ok(Some(Capsule::CloseWebTransportSession { code, reason })) => {
                break net::sanitise_client_goodbye(Goodbye::new(CloseCode(code), reason));
            }
            Ok(Some(_)) => {}
            Ok(None) | Err(_) => {
                let lost = connection
                    .close_reason()
                    .map(|error| client_goodbye_of(&error))
                    .filter(|goodbye| goodbye.code == CloseCode::DROPPED);
                break lost.unwrap_or_else(|| Goodbye::new(CloseCode::DROPPED, "the browser ended its session"));
            }
        }
    };
    connection.close(H3_NO_ERROR, "");
    goodbye
}
