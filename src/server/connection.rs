//! The task that serves one client's connection. The accept loop starts one with [`run`] for each incoming connection.
//!
//! The task completes the handshake, reads the hello and has the client admitted. It then checks the size, rate and
//! framing of everything that the client sends, and passes it to the room. Last, it sends the goodbye and closes.
//!
//! The *hello* is the client's first message, and a *goodbye* is the code and reason with which a connection is closed.
//! A connection's *dialect* is plain QUIC, or WebTransport for a browser. A *draining* server is shutting down
//! gracefully.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use quinn::ConnectionError;
use tokio::io::AsyncWriteExt;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::admission::{RoomChannels, RoomInbox, admit};
use super::connection_counts::ConnectionPermit;
use super::room::{CloseRequest, Inbound};
use super::token_bucket::TokenBucket;
use super::web::WebSession;
use super::{GOODBYE_PATIENCE, Shared, until};
use crate::net::quic::{Connection, DatagramReader, Incoming, RecvStream, Schedule, SendStream, StreamError};
use crate::net::{Dialect, client_goodbye_of, goodbye_of};
use crate::protocol::{CloseCode, Goodbye, Hello, Malformed, Messages, Reassembler};

/// How long to wait before reading the stream again, when a client is over its rate of messages.
const RATE_PAUSE: Duration = Duration::from_millis(10);

/// Serves one connection from its handshake to its close. `permit` is its share of the server's limits on connections.
pub(super) async fn run(incoming: Box<Incoming>, mut permit: ConnectionPermit) {
    let shared = &Arc::clone(&permit.shared);
    let (limits, address) = (&shared.config.settings.limits, incoming.remote_address());
    let deadline = Instant::now() + Duration::from_secs_f64(limits.hello_s);
    let connection =
        match timeout_at(deadline, incoming.accept()).await.map_err(|_| ConnectionError::TimedOut).flatten() {
            Ok(connection) => connection,
            Err(error) => {
                shared.metrics.count_drop("handshake");
                return tracing::debug!(%address, error = ?goodbye_of(&error).reason, "a handshake failed");
            }
        };
    let report_refusal = |goodbye: &Goodbye| {
        shared.metrics.count_close(goodbye.code);
        if shared.may_log_about_client() {
            tracing::info!(%address, code = %goodbye.code, reason = ?goodbye.reason, "refused a client");
        }
    };
    // The transport discards a client's datagrams until the client is in its room.
    let count_early_datagrams = || shared.metrics.count_drops("early", connection.discarded_datagrams());
    let dialect = Dialect::of(&connection);
    let mut session = None;
    let opened = if permit.claim_address(address.ip()) {
        before_hello_deadline(shared, deadline, accept_stream(shared, &connection, &mut session)).await
    } else {
        Err(Goodbye::new(CloseCode::SERVER_FULL, "too many connections come from this address"))
    };
    let (stream, reading) = match opened {
        Ok(streams) => streams,
        Err(goodbye) => {
            count_early_datagrams();
            report_refusal(&goodbye);
            return close(&connection, session, CloseRequest::without_a_stream(goodbye)).await;
        }
    };
    let mut reader = StreamReader {
        connection: connection.clone(),
        dialect,
        stream: reading,
        reassembler: Reassembler::new(limits.message_bytes),
    };
    let admitted = match before_hello_deadline(shared, deadline, reader.read_hello()).await {
        // The future is boxed, so that it does not enlarge the task for the rest of the match.
        Ok(hello) => Box::pin(admit(shared, hello, stream, &mut permit)).await,
        Err(goodbye) => Err(CloseRequest::refusal(stream, goodbye)),
    };
    count_early_datagrams();
    let close_request = match admitted {
        Ok(RoomChannels { inbox, mut close_request }) => tokio::select! {
            biased;
            close_request = &mut close_request => close_request,
            () = forward_to_room(shared, &mut reader, session.as_deref_mut(), inbox) => close_request.await,
        }
        .unwrap_or_else(|_| CloseRequest::of_a_lost_room()),
        Err(refusal) => {
            report_refusal(&refusal.goodbye);
            refusal
        }
    };
    close(&connection, session, close_request).await;
}

/// Waits for the client to open its stream. A browser first opens a WebTransport session, which is stored in `session`
/// even if no stream follows.
async fn accept_stream(
    shared: &Shared,
    connection: &Connection,
    session: &mut Option<Box<WebSession>>,
) -> Result<(SendStream, RecvStream), Goodbye> {
    if Dialect::of(connection) == Dialect::Web {
        // The session and its future are boxed, so that they do not enlarge the task of a native client.
        *session = Some(Box::new(Box::pin(WebSession::open(connection, &shared.config.settings)).await?));
    }
    let (stream, mut reading) = connection.accept_bi().await.map_err(|error| client_goodbye_of(&error))?;
    if session.is_some() {
        WebSession::read_stream_header(&mut reading).await?;
    }
    Ok((stream, reading))
}

/// Sends the client its goodbye in the way that `close_request` and the client's transport allow, and closes the
/// connection.
async fn close(connection: &Connection, session: Option<Box<WebSession>>, close_request: CloseRequest) {
    // No room sends for this connection any more.
    connection.set_schedule(Schedule::Immediate);
    if let Some(session) = session {
        return Box::pin(session.close_gracefully(close_request)).await;
    }
    let CloseRequest { mut stream, mut last, goodbye } = close_request;
    if let Some(stream) = &mut stream {
        goodbye.put(&mut last);
        let deliver = async {
            stream.write_all(&last).await.ok()?;
            stream.finish();
            stream.delivered().await.ok()
        };
        let _ = timeout(GOODBYE_PATIENCE, deliver).await;
    }
    connection.close(goodbye.code, &goodbye.reason);
}

/// Runs `step`, and gives up with a goodbye at `deadline`, or when a draining server has closed its last room.
async fn before_hello_deadline<T>(
    shared: &Shared,
    deadline: Instant,
    step: impl Future<Output = Result<T, Goodbye>>,
) -> Result<T, Goodbye> {
    // While a room still runs, this client may be one of its players on the way back.
    let drained = async {
        let _ = shared.drain.subscribe().wait_for(Option::is_some).await;
        until(|| shared.lobby.rooms().is_empty()).await;
    };
    tokio::select! {
        biased;
        done = timeout_at(deadline, step) => {
            done.unwrap_or_else(|_| Err(Goodbye::new(CloseCode::TIMEOUT, "no hello came in time")))
        }
        () = drained => Err(Goodbye::new(CloseCode::SHUTDOWN, "the server is shutting down")),
    }
}

/// Passes the client's datagrams and stream messages to the `room`, and finally the reason that they ended.
async fn forward_to_room(
    shared: &Arc<Shared>,
    reader: &mut StreamReader,
    session: Option<&mut WebSession>,
    room: RoomInbox,
) {
    let connection = reader.connection.clone();
    // Datagrams have a task of their own, so that their wake-ups do not poll the idle stream. That task ends
    // with this future.
    let mut task = JoinSet::new();
    task.spawn(pass_datagrams(Arc::clone(shared), connection.read_datagrams(), reader.dialect, room.clone()));
    let datagrams = async {
        let ended = task.join_next().await.and_then(Result::ok);
        ended.unwrap_or_else(|| Goodbye::new(CloseCode::DROPPED, ""))
    };
    let (mut events, mut datagrams) = (pin!(pass_events(shared, reader, &room)), pin!(datagrams));
    // A closed connection may still hold its last datagrams and events, so whichever ends first waits for the other.
    let (goodbye, rest): (_, Pin<&mut (dyn Future<Output = Goodbye> + Send)>) = tokio::select! {
        biased;
        goodbye = &mut events => (goodbye, datagrams),
        goodbye = &mut datagrams => (goodbye, events),
    };
    if connection.close_reason().is_some() {
        let _ = timeout(GOODBYE_PATIENCE, rest).await;
    }
    let goodbye = match session {
        Some(session) if [CloseCode::DROPPED, CloseCode::LEFT].contains(&goodbye.code) => {
            session.client_goodbye().await
        }
        _ => goodbye,
    };
    room.deliver(Inbound::Closed(goodbye)).await;
}

/// Returns a token bucket for one client's `messages_per_s`, which allows a burst of one second's messages.
fn rate_limit(shared: &Shared) -> TokenBucket {
    let per_s = shared.config.settings.limits.messages_per_s.into();
    TokenBucket::new(per_s, per_s, Instant::now())
}

/// Passes the client's datagrams to the `room`, and drops each one that is too large, over the rate limit or badly
/// framed. Returns the goodbye when the connection ends, or when too many have been dropped.
async fn pass_datagrams(
    shared: Arc<Shared>,
    mut datagrams: DatagramReader,
    dialect: Dialect,
    room: RoomInbox,
) -> Goodbye {
    let limits = &shared.config.settings.limits;
    let mut rate = rate_limit(&shared);
    let mut faults = TokenBucket::for_faults(limits.faults_per_s, Instant::now());
    loop {
        let (datagram, arrived) = match datagrams.next().await {
            Ok(received) => received,
            Err(error) => return client_goodbye_of(&error),
        };
        let fault = if datagram.len() > limits.datagram_bytes + dialect.prefix().len() {
            "oversized"
        } else if !rate.try_take(arrived) {
            "rate"
        } else if let Some(datagram) = dialect.unwrap(datagram).filter(|datagram| is_framed(datagram)) {
            if !room.offer_datagram(datagram, arrived) {
                // A full queue is the room's lateness and not the client's fault.
                shared.metrics.count_drop("queue_full");
            }
            continue;
        } else {
            "malformed"
        };
        shared.metrics.count_drop(fault);
        if !faults.try_take(arrived) {
            return Goodbye::new(
                CloseCode::FLOOD,
                format!("too many datagrams had to be dropped; the last for: {fault}"),
            );
        }
    }
}

/// Returns whether a datagram holds only whole messages, and few enough that the rate of datagrams bounds the room's
/// work.
fn is_framed(datagram: &[u8]) -> bool {
    const MAX_MESSAGES: usize = 16;
    Messages::new(datagram).enumerate().all(|(index, message)| index < MAX_MESSAGES && message.is_ok())
}

/// Passes the messages on the client's stream to the `room`, and returns the goodbye when the stream fails. No message
/// is dropped. One that comes too soon waits, and QUIC's flow control holds back the rest.
async fn pass_events(shared: &Shared, reader: &mut StreamReader, room: &RoomInbox) -> Goodbye {
    let mut rate = rate_limit(shared);
    loop {
        let message = match reader.next().await {
            Ok(message) => message,
            Err(goodbye) => return goodbye,
        };
        while !rate.try_take(Instant::now()) {
            sleep(RATE_PAUSE).await;
        }
        room.deliver(Inbound::Messages(message, Instant::now())).await;
    }
}

/// The receiving side of a client's stream, which yields whole messages.
struct StreamReader {
    connection: Connection,
    dialect: Dialect,
    stream: RecvStream,
    reassembler: Reassembler,
}

impl StreamReader {
    /// Reads the stream's first message, which must be a hello of this protocol version.
    async fn read_hello(&mut self) -> Result<Hello, Goodbye> {
        let whole = self.next().await?;
        let message = Messages::new(&whole).next().ok_or(Malformed)??;
        Hello::decode(message)
    }

    /// Returns the next message with its tag and length, or the goodbye if the stream has failed or ended.
    async fn next(&mut self) -> Result<Bytes, Goodbye> {
        loop {
            if let Some(whole) = self.reassembler.next()? {
                return Ok(Bytes::copy_from_slice(whole));
            }
            match self.stream.read_chunk().await {
                Ok(Some(chunk)) => self.reassembler.push(&chunk),
                Err(StreamError::ConnectionLost(error)) => return Err(client_goodbye_of(&error)),
                // A browser finishes or resets a session's streams as its page goes.
                _ if self.dialect == Dialect::Web => {
                    return Err(Box::pin(WebSession::close_when_silent(&self.connection)).await);
                }
                // A client with no more events to send may finish its side.
                Ok(None) => return Err(client_goodbye_of(&self.connection.closed().await)),
                Err(_) => return Err(Goodbye::new(CloseCode::PROTOCOL, "the stream was reset")),
            }
        }
    }
}
