//! The task behind a client. It does what the [`Dialer`] asks over QUIC, and passes what comes to the frame loop.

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
use crate::net::{self, Impaired, Outlet, Socket, goodbye_of};
use crate::protocol::{CloseCode, Goodbye};
use crate::sans_io::{Action, Delivery, Dialer};

/// About eight seconds of datagrams and as much again of events.
const INBOUND_CAPACITY: usize = 1024;
pub(super) const FAREWELL: Duration = Duration::from_millis(500);
/// How much of that may go on waiting for the client's last events to arrive.
const LAST_EVENTS_PATIENCE: Duration = Duration::from_millis(400);

/// To the frame loop, in order.
pub(super) enum FromNetwork {
    /// It comes just before the welcome. The frame loop sends on it, with no hop between threads.
    Outlet(Box<Outlet>),
    Delivery(Delivery),
    Datagram(Bytes, Instant),
}

/// From the frame loop. Closing the channel means [`Leave`](Control::Leave).
pub(super) enum Control {
    Leave,
    Sever(Duration),
    /// It has written its first event on this connection.
    Wrote,
}

pub(crate) struct NetworkTask {
    join: Join,
    inbound: mpsc::Sender<FromNetwork>,
    control: mpsc::Receiver<Control>,
}

type Dialing = Pin<Box<dyn Future<Output = Result<Open, Goodbye>> + Send>>;

enum Transport {
    Idle,
    Dialing(Dialing),
    Open(Open),
}

struct Open {
    connection: Connection,
    stream: RecvStream,
    /// Until the welcome, when the frame loop takes it.
    outlet: Option<Outlet>,
    unwritten: Vec<u8>,
    /// Ready once the outlet has been dropped, and all that it wrote has arrived.
    delivered: Pin<Box<dyn Future<Output = Result<Option<VarInt>, StoppedError>> + Send>>,
    has_sent_events: bool,
}

/// What the dialer is told next.
enum News {
    Connected,
    Stream(Bytes),
    Lost(Goodbye),
}

impl NetworkTask {
    pub(super) fn new(join: Join) -> (NetworkTask, mpsc::Receiver<FromNetwork>, mpsc::Sender<Control>) {
        let ((inbound, inbound_rx), (control_tx, control)) = (mpsc::channel(INBOUND_CAPACITY), mpsc::channel(4));
        (NetworkTask { join, inbound, control }, inbound_rx, control_tx)
    }

    /// Looks the server up, and runs on sockets of its own.
    pub(super) async fn run_on_udp(self) {
        match look_up(&self.join.server).await {
            Ok(routes) => self.run_on(routes, None).await,
            Err(problem) => self.fail(problem).await,
        }
    }

    /// Runs until the client leaves or is closed.
    pub(crate) async fn run(self, socket: Socket, server: SocketAddr, seed: Option<u64>) {
        self.run_on(vec![(socket, server)], seed).await;
    }

    /// The same, for a server that has several addresses.
    pub(crate) async fn run_on(mut self, mut routes: Vec<Route>, seed: Option<u64>) {
        if let Some(link) = &self.join.link {
            let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(0));
            for (socket, _) in &mut routes {
                *socket = Impaired::sharing(Arc::clone(socket), link.0.clone(), seed);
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
                self.act(action, &mut transport, &routes).await;
            }
            if dialer.is_finished() {
                break;
            }
            let due = dialer.poll_timeout();
            tokio::select! {
                biased;
                control = self.control.recv() => match control {
                    Some(Control::Sever(pause)) => dialer.sever(started.elapsed() + pause),
                    Some(Control::Wrote) => transport.note_events(),
                    Some(Control::Leave) => dialer.leave(),
                    None => {
                        transport.deliver_events().await;
                        dialer.leave();
                    }
                },
                news = transport.news(&self.inbound) => match news {
                    News::Connected => dialer.handle_connected(started.elapsed()),
                    News::Stream(bytes) => dialer.handle_stream(&bytes, started.elapsed()),
                    News::Lost(goodbye) => dialer.handle_lost(goodbye, started.elapsed()),
                },
                () = async { sleep_until(started + due.unwrap_or_default()).await }, if due.is_some() => {
                    dialer.handle_timeout(started.elapsed());
                }
            }
        }
        let _ = timeout(FAREWELL, routes.wait_idle()).await;
    }

    async fn act(&self, action: Action, transport: &mut Transport, routes: &Routes) {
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
                offer(&self.inbound, FromNetwork::Delivery(progress));
            }
            (Action::Deliver(delivery), transport) => {
                if let (Delivery::Joined(_), Transport::Open(open)) = (&delivery, transport)
                    && let Some(outlet) = open.outlet.take()
                {
                    self.tell(FromNetwork::Outlet(Box::new(outlet))).await;
                }
                self.tell(FromNetwork::Delivery(delivery)).await;
            }
        }
    }

    async fn fail(&self, problem: String) {
        self.tell(FromNetwork::Delivery(Delivery::Closed(Goodbye::new(CloseCode::DROPPED, problem)))).await;
    }

    async fn tell(&self, inbound: FromNetwork) {
        // With no client left to hear, the control channel ends this task.
        let _ = self.inbound.send(inbound).await;
    }
}

impl Transport {
    fn note_events(&mut self) {
        if let Transport::Open(open) = self {
            open.has_sent_events = true;
        }
    }

    /// A close throws away what the stream still holds, and a player's last word may decide its match.
    async fn deliver_events(&mut self) {
        if let Transport::Open(Open { delivered, has_sent_events: true, .. }) = self {
            let _ = timeout(LAST_EVENTS_PATIENCE, delivered).await;
        }
    }

    /// Waits for something that the dialer must hear. It loses nothing if it is cancelled.
    async fn news(&mut self, inbound: &mpsc::Sender<FromNetwork>) -> News {
        match self {
            Transport::Idle => pending().await,
            Transport::Dialing(dialing) => {
                let (next, news) = match dialing.await {
                    Ok(open) => (Transport::Open(open), News::Connected),
                    Err(goodbye) => (Transport::Idle, News::Lost(goodbye)),
                };
                *self = next;
                news
            }
            Transport::Open(Open { connection, stream, outlet, unwritten, .. }) => {
                let meanwhile = async {
                    match outlet {
                        Some(outlet) => write_all(outlet, unwritten).await,
                        None => pass_datagrams(connection, inbound).await,
                    }
                    // If either fails, the stream says why, and may still hold a goodbye.
                    pending().await
                };
                tokio::select! {
                    biased;
                    never = meanwhile => never,
                    news = read(stream, connection) => news,
                }
            }
        }
    }
}

async fn dial(routes: Routes) -> Result<Open, Goodbye> {
    let connection = routes.connect().await?;
    let (send, stream) = connection.open_bi().await.map_err(|error| goodbye_of(&error))?;
    let (delivered, outlet) = (Box::pin(send.stopped()), Outlet { connection: connection.clone(), stream: send });
    Ok(Open { connection, stream, outlet: Some(outlet), unwritten: Vec::new(), delivered, has_sent_events: false })
}

async fn write_all(outlet: &mut Outlet, unwritten: &mut Vec<u8>) {
    while !unwritten.is_empty()
        && let Ok(written) = outlet.stream.write(unwritten).await
    {
        unwritten.drain(..written);
    }
}

async fn pass_datagrams(connection: &Connection, inbound: &mpsc::Sender<FromNetwork>) {
    while let Ok(datagram) = connection.read_datagram().await {
        offer(inbound, FromNetwork::Datagram(datagram, Instant::now()));
    }
}

/// Passes on what a game can do without. One that has stopped reading loses it, and keeps room for events.
fn offer(inbound: &mpsc::Sender<FromNetwork>, news: FromNetwork) {
    if inbound.capacity() > inbound.max_capacity() / 2 {
        let _ = inbound.try_send(news);
    }
}

async fn read(stream: &mut RecvStream, connection: &Connection) -> News {
    match stream.read_chunk(usize::MAX, true).await {
        Ok(Some(chunk)) => News::Stream(chunk.bytes),
        Err(ReadError::ConnectionLost(error)) => News::Lost(goodbye_of(&error)),
        Ok(None) | Err(_) => News::Lost(goodbye_of(&connection.closed().await)),
    }
}
