//! One client's task: the handshake, then checking and passing on what it sends, and last the goodbye.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use quinn::{Connection, ConnectionError, Incoming, ReadError, RecvStream, SendStream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::admission::admit;
use super::bucket::Bucket;
use super::census::Permit;
use super::room::{Inbound, Parting};
use super::web::Session;
use super::{GOODBYE_PATIENCE, Shared, until};
use crate::net::{self, Dialect, Outlet, departure, goodbye_of};
use crate::protocol::{CloseCode, Goodbye, Hello, Malformed, Messages, Reassembler};

/// What a client over its rate waits before its stream is read again.
const RATE_PAUSE: Duration = Duration::from_millis(10);

pub(super) async fn run(incoming: Incoming, mut permit: Permit) {
    let shared = &Arc::clone(&permit.shared);
    let (limits, address) = (&shared.config.settings.limits, incoming.remote_address());
    let deadline = Instant::now() + Duration::from_secs_f64(limits.hello_s);
    let connection = match timeout_at(deadline, incoming).await.map_err(|_| ConnectionError::TimedOut).flatten() {
        Ok(connection) => connection,
        Err(error) => {
            shared.metrics.dropped("handshake");
            return tracing::debug!(%address, error = ?goodbye_of(&error).reason, "a handshake failed");
        }
    };
    let refused = |goodbye: &Goodbye| {
        shared.metrics.closed(goodbye.code);
        if shared.may_complain() {
            tracing::info!(%address, code = %goodbye.code, reason = ?goodbye.reason, "refused a client");
        }
    };
    let early = || shared.metrics.dropped("early");
    let (dialect, mut session) = (Dialect::of(&connection), None);
    let opened = match permit.claim(address.ip()) {
        true => deaf(&connection, early, in_time(shared, deadline, open(shared, &connection, &mut session))).await,
        false => Err(Goodbye::new(CloseCode::SERVER_FULL, "too many connections come from this address")),
    };
    let (stream, reading) = match opened {
        Ok(streams) => streams,
        Err(goodbye) => {
            refused(&goodbye);
            return part(&connection, session, Parting::without_a_stream(goodbye)).await;
        }
    };
    let mut reader = StreamReader {
        connection: connection.clone(),
        dialect,
        stream: reading,
        reassembler: Reassembler::new(limits.message_bytes),
    };
    let outlet = Outlet { connection: connection.clone(), stream };
    let admitted = match deaf(&connection, early, in_time(shared, deadline, reader.hello())).await {
        Ok(hello) => deaf(&connection, early, admit(shared, hello, outlet, &mut permit)).await,
        Err(goodbye) => Err(Parting::refusal(outlet, goodbye)),
    };
    let parting = match admitted {
        Ok((inbound, mut parting)) => tokio::select! {
            biased;
            parting = &mut parting => parting,
            () = pump(shared, &mut reader, session.as_deref_mut(), inbound) => parting.await,
        }
        .unwrap_or_else(|_| Parting::of_a_lost_room()),
        Err(refusal) => {
            refused(&refusal.goodbye);
            refusal
        }
    };
    part(&connection, session, parting).await;
}

/// The client's stream. A browser's comes inside a session, which is left in `session` even if no stream follows.
async fn open(
    shared: &Shared,
    connection: &Connection,
    session: &mut Option<Box<Session>>,
) -> Result<(SendStream, RecvStream), Goodbye> {
    if Dialect::of(connection) == Dialect::Web {
        // In boxes, so that a native client's task is no larger for them.
        *session = Some(Box::new(Box::pin(Session::open(connection, &shared.config.settings)).await?));
    }
    let (stream, mut reading) = connection.accept_bi().await.map_err(|error| departure(&error))?;
    if session.is_some() {
        Session::begin_stream(&mut reading).await?;
    }
    Ok((stream, reading))
}

async fn part(connection: &Connection, session: Option<Box<Session>>, parting: Parting) {
    match (session, parting) {
        (Some(session), parting) => deaf(connection, || {}, Box::pin(session.part(parting))).await,
        (None, Parting { outlet: Some(outlet), last, goodbye }) => {
            deaf(connection, || {}, outlet.part(last, &goodbye, GOODBYE_PATIENCE)).await
        }
        (None, Parting { goodbye, .. }) => net::close(connection, goodbye.code, &goodbye.reason),
    }
}

/// Runs `step` until `deadline`, or until the server has stopped waiting for anyone.
async fn in_time<T>(
    shared: &Shared,
    deadline: Instant,
    step: impl Future<Output = Result<T, Goodbye>>,
) -> Result<T, Goodbye> {
    // While a room still runs, this may be one of its players on the way back.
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

/// Runs `step`, and throws away the datagrams that come meanwhile. Left in QUIC's buffer, each would keep its whole
/// packet alive while counting as only its own bytes.
async fn deaf<T>(connection: &Connection, count: impl Fn(), step: impl Future<Output = T>) -> T {
    let discard = async {
        while connection.read_datagram().await.is_ok() {
            count();
        }
        std::future::pending().await
    };
    tokio::select! {
        biased;
        done = step => done,
        never = discard => never,
    }
}

/// Passes on what the client sends, and last of all why that ended.
async fn pump(
    shared: &Arc<Shared>,
    reader: &mut StreamReader,
    session: Option<&mut Session>,
    room: mpsc::Sender<Inbound>,
) {
    let connection = reader.connection.clone();
    // Datagrams have a task of their own, so that their wake-ups do not poll the idle stream. It ends with this future.
    let mut task = JoinSet::new();
    task.spawn(pass_datagrams(Arc::clone(shared), connection.clone(), room.clone()));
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
        Some(session) if [CloseCode::DROPPED, CloseCode::LEFT].contains(&goodbye.code) => session.departure().await,
        _ => goodbye,
    };
    let _ = room.send(Inbound::Closed(goodbye)).await;
}

fn rate_limit(shared: &Shared) -> Bucket {
    let per_s = shared.config.settings.limits.messages_per_s.into();
    Bucket::new(per_s, per_s, Instant::now())
}

async fn pass_datagrams(shared: Arc<Shared>, connection: Connection, room: mpsc::Sender<Inbound>) -> Goodbye {
    let (limits, dialect) = (&shared.config.settings.limits, Dialect::of(&connection));
    let (mut rate, mut faults) = (rate_limit(&shared), Bucket::of_faults(limits.faults_per_s, Instant::now()));
    loop {
        let datagram = match connection.read_datagram().await {
            Ok(datagram) => datagram,
            Err(error) => return departure(&error),
        };
        let now = Instant::now();
        let fault = if datagram.len() > limits.datagram_bytes + dialect.prefix().len() {
            "oversized"
        } else if !rate.take(now) {
            "rate"
        } else if let Some(datagram) = dialect.unwrap(datagram).filter(|datagram| is_framed(datagram)) {
            // A full queue is the room's lateness and not the client's fault.
            room.try_send(Inbound::Messages(datagram, now)).unwrap_or_else(|_| shared.metrics.dropped("queue_full"));
            continue;
        } else {
            "malformed"
        };
        shared.metrics.dropped(fault);
        if !faults.take(now) {
            return Goodbye::new(
                CloseCode::FLOOD,
                format!("too many datagrams had to be dropped; the last for: {fault}"),
            );
        }
    }
}

/// Whether a datagram is whole messages, and few enough that the rate of datagrams bounds the room's work.
fn is_framed(datagram: &[u8]) -> bool {
    const MAX_MESSAGES: usize = 16;
    Messages::new(datagram).enumerate().all(|(index, message)| index < MAX_MESSAGES && message.is_ok())
}

/// Events are never dropped. One that comes too fast waits, and QUIC's flow control holds back the rest.
async fn pass_events(shared: &Shared, reader: &mut StreamReader, room: &mpsc::Sender<Inbound>) -> Goodbye {
    let mut rate = rate_limit(shared);
    loop {
        let message = match reader.next().await {
            Ok(message) => message,
            Err(goodbye) => return goodbye,
        };
        while !rate.take(Instant::now()) {
            sleep(RATE_PAUSE).await;
        }
        let _ = room.send(Inbound::Messages(message, Instant::now())).await;
    }
}

struct StreamReader {
    connection: Connection,
    dialect: Dialect,
    stream: RecvStream,
    reassembler: Reassembler,
}

impl StreamReader {
    async fn hello(&mut self) -> Result<Hello, Goodbye> {
        let whole = self.next().await?;
        let message = Messages::new(&whole).next().ok_or(Malformed)??;
        Hello::decode(message)
    }

    /// The next message, with its tag and length.
    async fn next(&mut self) -> Result<Bytes, Goodbye> {
        loop {
            if let Some(whole) = self.reassembler.next()? {
                return Ok(Bytes::copy_from_slice(whole));
            }
            match self.stream.read_chunk(usize::MAX, true).await {
                Ok(Some(chunk)) => self.reassembler.push(&chunk.bytes),
                Err(ReadError::ConnectionLost(error)) => return Err(departure(&error)),
                // A browser finishes or resets a session's streams as its page goes.
                _ if self.dialect == Dialect::Web => {
                    return Err(Box::pin(Session::close_when_silent(&self.connection)).await);
                }
                // A client with no more events to send may finish its side.
                Ok(None) => return Err(departure(&self.connection.closed().await)),
                Err(_) => return Err(Goodbye::new(CloseCode::PROTOCOL, "the stream was reset")),
            }
        }
    }
}
