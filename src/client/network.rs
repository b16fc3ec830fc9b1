//! The network task behind a `Client`. It carries out the [`Dialer`]'s actions over QUIC, and passes everything that
//! arrives to the game's frame loop through a channel. The dialer is the state machine for the handshake and for
//! rejoining. The client opens with a *hello*, the room admits it with a *welcome*, and a *goodbye* gives the reason
//! for a close. *Events* are the messages on the reliable stream.
//!
//! Once the client is in its room, the frame loop sends on the connection directly, and this task only receives.

use std::future::pending;
use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use quinn::{Connection, ReadError, RecvStream, StoppedError, VarInt};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};

use super::join::Join;
use super::routes::{Route, Routes, look_up};
use crate::net::{self, ConnectionSender, ImpairedSocket, Socket, goodbye_of};
use crate::protocol::{CloseCode, Goodbye};
use crate::sans_io::{Action, Delivery, Dialer};

/// The length of the channel to the frame loop: about eight seconds of datagrams, and as much again for events.
const INBOUND_CAPACITY: usize = 1024;
/// How long a client that leaves waits for its close to be sent.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);
/// How long a client that leaves first waits for its last events to be acknowledged.
const LAST_EVENTS_TIMEOUT: Duration = Duration::from_millis(400);
/// How long the task can take to end once its client has left: both waits above, and a little time to spare.
pub(super) const LEAVE_TIMEOUT: Duration =
    LAST_EVENTS_TIMEOUT.saturating_add(CLOSE_TIMEOUT).saturating_add(Duration::from_millis(100));

/// A message from the network task to the frame loop.
pub(super) enum FromNetwork {
    /// The connection's sending side, which comes just before the welcome. The frame loop then sends with no hop
    /// between threads.
    ConnectionSender(Box<ConnectionSender>),
    /// A delivery from the dialer, such as the welcome or events, for the `Driver` that the frame loop runs.
    Delivery(Delivery),
    /// A datagram from the room, and the time at which it arrived.
    Datagram(Bytes, Instant),
}

/// A message from the frame loop to the network task. Closing the channel means [`Leave`](Control::Leave).
pub(super) enum Control {
    /// Give up the slot, and close the connection.
    Leave,
    /// Drop the connection with no goodbye, and reconnect after this pause.
    Sever(Duration),
    /// The frame loop has written its first event on this connection.
    WroteEvent,
}

/// A network task that has not started, with its ends of the two channels.
pub(crate) struct NetworkTask {
    join: Join,
    inbound: mpsc::Sender<FromNetwork>,
    control: mpsc::Receiver<Control>,
}

/// An attempt to connect and to open the stream.
type Dialing = Pin<Box<dyn Future<Output = Result<OpenConnection, Goodbye>> + Send>>;

/// The state of the QUIC connection.
enum Transport {
    Idle,
    Dialing(Dialing),
    Open(OpenConnection),
}

/// An open connection, with its one stream.
struct OpenConnection {
    connection: Connection,
    stream: RecvStream,
    /// The sending side, until the frame loop takes it at the welcome.
    connection_sender: Option<ConnectionSender>,
    /// The bytes of the hello that the stream has not taken yet.
    unwritten: Vec<u8>,
    /// A future that completes once the `ConnectionSender` has been dropped, and all that it wrote has arrived.
    delivered: Pin<Box<dyn Future<Output = Result<Option<VarInt>, StoppedError>> + Send>>,
    /// Whether the frame loop has written to the stream, so that a close must first wait for `delivered`.
    has_sent_events: bool,
}

/// Something that has happened to the connection, which the dialer must be told.
enum TransportEvent {
    Connected,
    Stream(Bytes),
    Lost(Goodbye),
}

impl NetworkTask {
    /// Returns the task for `join`, and the frame loop's ends of the two channels.
    pub(super) fn new(join: Join) -> (NetworkTask, mpsc::Receiver<FromNetwork>, mpsc::Sender<Control>) {
        let (inbound, inbound_rx) = mpsc::channel(INBOUND_CAPACITY);
        let (control_tx, control) = mpsc::channel(4);
        (NetworkTask { join, inbound, control }, inbound_rx, control_tx)
    }

    /// Looks up the server's addresses, and runs the task on real UDP sockets.
    pub(super) async fn run_on_udp(self) {
        match look_up(&self.join.server).await {
            Ok(routes) => self.run_on(routes, None).await,
            Err(problem) => self.fail(problem).await,
        }
    }

    /// Runs the task on `socket` until the client leaves or is closed. A `seed` makes QUIC's random choices repeat.
    pub(crate) async fn run(self, socket: Socket, server: SocketAddr, seed: Option<u64>) {
        self.run_on(vec![(socket, server)], seed).await;
    }

    /// Runs the task as [`run`](Self::run) does, for a server that may have several addresses. Each of `routes` is one
    /// address and a socket that can reach it.
    pub(crate) async fn run_on(mut self, mut routes: Vec<Route>, seed: Option<u64>) {
        if let Some(link) = &self.join.link {
            let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(0));
            for (socket, _) in &mut routes {
                *socket = ImpairedSocket::with_shared_link(Arc::clone(socket), link.0.clone(), seed);
            }
        }
        let routes = match Routes::new(routes, &self.join.server, &self.join.trust, seed) {
            Ok(routes) => routes,
            Err(problem) => return self.fail(problem).await,
        };
        let (started, mut transport) = (Instant::now(), Transport::Idle);
        let mut dialer = Dialer::new(self.join.request.clone(), routes.describe(), Duration::ZERO);
        loop {
            while let Some(action) = dialer.poll_action() {
                self.carry_out(action, &mut transport, &routes).await;
            }
            if dialer.is_finished() {
                break;
            }
            let due = dialer.poll_timeout();
            tokio::select! {
                biased;
                control = self.control.recv() => match control {
                    Some(Control::Sever(pause)) => dialer.sever(started.elapsed() + pause),
                    Some(Control::WroteEvent) => transport.note_events(),
                    Some(Control::Leave) => dialer.leave(),
                    None => {
                        transport.deliver_events().await;
                        dialer.leave();
                    }
                },
                event = transport.next_event(&self.inbound) => match event {
                    TransportEvent::Connected => dialer.handle_connected(started.elapsed()),
                    TransportEvent::Stream(bytes) => dialer.handle_stream(&bytes, started.elapsed()),
                    TransportEvent::Lost(goodbye) => dialer.handle_lost(goodbye, started.elapsed()),
                },
                () = async { sleep_until(started + due.unwrap_or_default()).await }, if due.is_some() => {
                    dialer.handle_timeout(started.elapsed());
                }
            }
        }
        let _ = timeout(CLOSE_TIMEOUT, routes.wait_idle()).await;
    }

    /// Carries out one of the dialer's actions.
    async fn carry_out(&self, action: Action, transport: &mut Transport, routes: &Routes) {
        match (action, &mut *transport) {
            (Action::Dial, _) => *transport = Transport::Dialing(Box::pin(dial(routes.clone()))),
            (Action::Write(mut bytes), Transport::Open(open)) => open.unwritten.append(&mut bytes),
            (Action::Write(_), _) => {}
            (Action::Close(code), _) => {
                if let Transport::Open(open) = std::mem::replace(transport, Transport::Idle) {
                    net::close(&open.connection, code, "");
                }
            }
            (Action::Deliver(progress @ Delivery::Downloading(_)), _) => {
                send_if_space(&self.inbound, FromNetwork::Delivery(progress));
            }
            (Action::Deliver(delivery), transport) => {
                if let (Delivery::Joined(_), Transport::Open(open)) = (&delivery, transport)
                    && let Some(connection_sender) = open.connection_sender.take()
                {
                    self.send_to_game(FromNetwork::ConnectionSender(Box::new(connection_sender))).await;
                }
                self.send_to_game(FromNetwork::Delivery(delivery)).await;
            }
        }
    }

    /// Closes the client before any attempt to connect, with `problem` as the reason.
    async fn fail(&self, problem: String) {
        self.send_to_game(FromNetwork::Delivery(Delivery::Closed(Goodbye::new(CloseCode::DROPPED, problem)))).await;
    }

    /// Sends the frame loop a message that must not be lost, and waits for space in the channel.
    async fn send_to_game(&self, inbound: FromNetwork) {
        // With no client left to hear, the control channel ends this task.
        let _ = self.inbound.send(inbound).await;
    }
}

impl Transport {
    /// Notes that the frame loop has written to the stream.
    fn note_events(&mut self) {
        if let Transport::Open(open) = self {
            open.has_sent_events = true;
        }
    }

    /// Waits briefly for the client's last events to arrive. A close discards the bytes that the stream still holds,
    /// and a player's last event may decide its match.
    async fn deliver_events(&mut self) {
        if let Transport::Open(OpenConnection { delivered, has_sent_events: true, .. }) = self {
            let _ = timeout(LAST_EVENTS_TIMEOUT, delivered).await;
        }
    }

    /// Waits for the next `TransportEvent`. Meanwhile it writes the hello, or passes datagrams to `inbound` once the
    /// client is in. This future loses nothing if it is cancelled.
    async fn next_event(&mut self, inbound: &mpsc::Sender<FromNetwork>) -> TransportEvent {
        match self {
            Transport::Idle => pending().await,
            Transport::Dialing(dialing) => {
                let (next, event) = match dialing.await {
                    Ok(open) => (Transport::Open(open), TransportEvent::Connected),
                    Err(goodbye) => (Transport::Idle, TransportEvent::Lost(goodbye)),
                };
                *self = next;
                event
            }
            Transport::Open(OpenConnection { connection, stream, connection_sender, unwritten, .. }) => {
                let meanwhile = async {
                    match connection_sender {
                        Some(connection_sender) => write_all(connection_sender, unwritten).await,
                        None => pass_datagrams(connection, inbound).await,
                    }
                    // If either fails, the stream says why, and may still hold a goodbye.
                    pending().await
                };
                tokio::select! {
                    biased;
                    never = meanwhile => never,
                    event = read(stream, connection) => event,
                }
            }
        }
    }
}

/// Connects by any of `routes`, and opens the stream.
async fn dial(routes: Routes) -> Result<OpenConnection, Goodbye> {
    let connection = routes.connect().await?;
    let (send, stream) = connection.open_bi().await.map_err(|error| goodbye_of(&error))?;
    let (delivered, connection_sender) =
        (Box::pin(send.stopped()), ConnectionSender { connection: connection.clone(), stream: send });
    Ok(OpenConnection {
        connection,
        stream,
        connection_sender: Some(connection_sender),
        unwritten: Vec::new(),
        delivered,
        has_sent_events: false,
    })
}

/// Writes `unwritten` to the stream, and removes each byte as it is taken, so that cancelling loses nothing.
async fn write_all(connection_sender: &mut ConnectionSender, unwritten: &mut Vec<u8>) {
    while !unwritten.is_empty()
        && let Ok(written) = connection_sender.stream.write(unwritten).await
    {
        unwritten.drain(..written);
    }
}

/// Passes each datagram to the frame loop, until the connection ends.
async fn pass_datagrams(connection: &Connection, inbound: &mpsc::Sender<FromNetwork>) {
    while let Ok(datagram) = connection.read_datagram().await {
        send_if_space(inbound, FromNetwork::Datagram(datagram, Instant::now()));
    }
}

/// Sends the frame loop a message that may be lost. The message is dropped if the channel is half full, which keeps
/// space for the messages that must not be lost.
fn send_if_space(inbound: &mpsc::Sender<FromNetwork>, message: FromNetwork) {
    if inbound.capacity() > inbound.max_capacity() / 2 {
        let _ = inbound.try_send(message);
    }
}

/// Waits for the stream's next bytes, or for the end of the connection.
async fn read(stream: &mut RecvStream, connection: &Connection) -> TransportEvent {
    match stream.read_chunk(usize::MAX, true).await {
        Ok(Some(chunk)) => TransportEvent::Stream(chunk.bytes),
        Err(ReadError::ConnectionLost(error)) => TransportEvent::Lost(goodbye_of(&error)),
        Ok(None) | Err(_) => TransportEvent::Lost(goodbye_of(&connection.closed().await)),
    }
}
