//! The [`Endpoint`], which is the server's way into its transport. The accept loop takes new connections from it, and
//! each room uses it to wait for a tick, to take in its clients' packets, and to send them their answers.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use quinn_proto::{ConnectionError, ServerConfig};
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::connection::Connection;
use super::driver;
use super::router::Router;
use super::shared::Transport;
use super::socket::ServerSocket;
use super::state::ConnectionState;
use super::timer::Timer;
use crate::lock;
use crate::net::transport::endpoint_config;
use crate::protocol::CloseCode;

/// The most connections whose packets go in one batch. A larger room sends several batches, so that the time that QUIC
/// notes for a packet stays close to the time at which the packet leaves.
const MAX_CONNECTIONS_PER_BATCH: usize = 32;

/// A handle to the server's QUIC endpoint. The socket stays open while a handle, a connection or the driver exists.
#[derive(Clone)]
pub(crate) struct Endpoint(Arc<Transport>);

impl Endpoint {
    /// Starts to serve `socket`, and returns the endpoint and its driver's task, which calls `make_timer`. It ends
    /// once the endpoint has closed and its last connection has gone. With a `seed`, QUIC's own random choices are the
    /// same in every run.
    pub(crate) fn start(
        socket: Arc<dyn ServerSocket>,
        config: ServerConfig,
        seed: Option<u64>,
        make_timer: fn() -> Timer,
    ) -> io::Result<(Endpoint, JoinHandle<()>)> {
        let quic = quinn_proto::Endpoint::new(Arc::new(endpoint_config(seed)), Some(Arc::new(config)), false, None);
        let transport = Arc::new(Transport {
            router: Mutex::new(Router::new(quic, &*socket)),
            socket,
            agenda: Default::default(),
            backlog: Default::default(),
            spare_buffers: Mutex::default(),
        });
        let driver = driver::spawn(Arc::clone(&transport), make_timer)?;
        Ok((Endpoint(transport), driver))
    }

    /// Returns the endpoint that `connection` belongs to.
    pub(crate) fn of(connection: &Connection) -> Endpoint {
        Endpoint(Arc::clone(&connection.transport))
    }

    pub(crate) fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.socket.local_addr()
    }

    /// Waits for the next attempt to connect. Returns `None` once the endpoint has closed.
    pub(crate) async fn accept(&self) -> Option<Incoming> {
        tokio::task::consume_budget().await;
        poll_fn(|context| {
            let mut router = lock(&self.0.router);
            match router.attempts.pop_front() {
                Some(attempt) => Poll::Ready(Some(Incoming { attempt, transport: Arc::clone(&self.0) })),
                None if router.is_closed() => Poll::Ready(None),
                None => {
                    router.acceptor = Some(context.waker().clone());
                    Poll::Pending
                }
            }
        })
        .await
    }

    /// Waits until `due`, and until the socket has been read at that time. `next_due` is the time of the caller's
    /// following tick, if it is known.
    pub(crate) async fn wait_for_tick(&self, due: Instant, next_due: Option<Instant>) {
        if Instant::now() >= due {
            // A room that is behind never sleeps, and the runtime must still get to look at its timers and its I/O.
            tokio::task::yield_now().await;
        }
        poll_fn(|context| self.0.agenda.poll_tick(context.waker(), due, next_due)).await;
    }

    /// Decrypts the packets that are waiting for `connections`, and waits until the connections' tasks have passed on
    /// the datagrams in them.
    pub(crate) async fn receive_for<'a>(&self, connections: impl Iterator<Item = &'a Connection> + Clone) {
        connections.clone().for_each(|connection| connection.update(ConnectionState::receive));
        run_ready_tasks().await;
        for connection in connections {
            poll_fn(|context| connection.poll_reader_caught_up(context)).await;
        }
    }

    /// Runs the timers of `connections`, and sends all that they have to send.
    pub(crate) fn send_for<'a>(&self, connections: impl Iterator<Item = &'a Connection>) {
        let transport = &*self.0;
        let mut buffers = lock(&transport.spare_buffers).pop().unwrap_or_default();
        let mut connections = connections.peekable();
        while connections.peek().is_some() {
            let now = transport.time_for_sending();
            for connection in connections.by_ref().take(MAX_CONNECTIONS_PER_BATCH) {
                transport.give_turn(&connection.cell, now, &mut buffers);
            }
            transport.send(&mut buffers.batch);
        }
        lock(&transport.spare_buffers).push(buffers);
    }

    /// Closes every connection with `code` and `reason`, and refuses all further attempts to connect.
    pub(crate) fn close(&self, code: CloseCode, reason: &str) {
        self.0.with_router(|router| router.close(code, reason, &self.0.agenda));
        self.0.agenda.wake_driver();
    }
}

/// Sends the current task to the back of the runtime's queue. tokio's `yield_now` would also cost a system call, to
/// look for I/O.
async fn run_ready_tasks() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// An attempt to connect, which must be accepted, refused or retried.
pub(crate) struct Incoming {
    attempt: quinn_proto::Incoming,
    transport: Arc<Transport>,
}

impl Incoming {
    pub(crate) fn remote_address(&self) -> SocketAddr {
        self.attempt.remote_address()
    }

    /// Returns whether the client has proved that it can receive packets at its address.
    pub(crate) fn is_address_validated(&self) -> bool {
        self.attempt.remote_address_validated()
    }

    /// Carries out the handshake, and returns the connection.
    pub(crate) async fn accept(self: Box<Self>) -> Result<Connection, ConnectionError> {
        let connection = self.start_handshake()?;
        connection.established().await?;
        Ok(connection)
    }

    fn start_handshake(self: Box<Self>) -> Result<Connection, ConnectionError> {
        let Incoming { attempt, transport } = *self;
        let cell = transport.with_router(|router| router.accept(attempt, &transport.agenda))?;
        Ok(Connection::new(cell, transport))
    }

    /// Tells the client that the server will not take its connection.
    pub(crate) fn refuse(self) {
        self.transport.with_router(|router| router.refuse(self.attempt));
    }

    /// Asks the client to prove its address, and then to try again.
    pub(crate) fn retry(self) {
        self.transport.with_router(|router| router.retry(self.attempt));
    }
}
