//! A [`Connection`], which is the handle through which the server's tasks use one client's QUIC connection, and the
//! [`DatagramReader`] that yields the client's datagrams.

use std::future::poll_fn;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{ConnectionError, ConnectionStats, Dir, SendDatagramError};
use tokio::time::Instant;

use super::shared::Transport;
use super::state::{ConnectionCell, ConnectionState, Schedule};
use crate::net::PathState;
use crate::protocol::CloseCode;

/// QUIC's measurements of the round trip on a connection's present path.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RoundTrips {
    pub(crate) shortest: Duration,
    pub(crate) smoothed: Duration,
}

/// A handle to one connection. The connection is closed when its last handle, or its last stream, is dropped.
#[derive(Clone)]
pub(crate) struct Connection {
    pub(super) cell: Arc<ConnectionCell>,
    pub(super) transport: Arc<Transport>,
    _closer: Arc<CloseOnDrop>,
}

/// The guard that all the handles of one connection share.
struct CloseOnDrop {
    cell: Arc<ConnectionCell>,
    transport: Arc<Transport>,
}

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        self.transport.agenda.update(&self.cell, |state| state.close(CloseCode(0), ""));
    }
}

impl Connection {
    pub(super) fn new(cell: Arc<ConnectionCell>, transport: Arc<Transport>) -> Connection {
        let closer = CloseOnDrop { cell: Arc::clone(&cell), transport: Arc::clone(&transport) };
        Connection { cell, transport, _closer: Arc::new(closer) }
    }

    /// Calls `change` on the connection's state, and tells the driver of any work that this makes for it.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut ConnectionState) -> T) -> T {
        self.transport.agenda.update(&self.cell, change)
    }

    /// Returns the result of `attempt` if it has one. If not, returns the reason that the connection has ended, or has
    /// the task woken at the connection's next event.
    pub(super) fn poll_with<T>(
        &self,
        context: &mut Context<'_>,
        attempt: impl FnOnce(&mut ConnectionState) -> Option<T>,
    ) -> Poll<Result<T, ConnectionError>> {
        self.update(|state| match (attempt(state), &state.error) {
            (Some(result), _) => Poll::Ready(Ok(result)),
            (None, Some(error)) => Poll::Ready(Err(error.clone())),
            (None, None) => {
                state.add_waiter(context.waker());
                Poll::Pending
            }
        })
    }

    /// Waits until the handshake is complete.
    pub(super) async fn established(&self) -> Result<(), ConnectionError> {
        poll_fn(|context| self.poll_with(context, |state| state.is_established.then_some(()))).await
    }

    /// Waits until the connection has ended, and returns the reason.
    pub(crate) async fn closed(&self) -> ConnectionError {
        let Err(error) = poll_fn(|context| self.poll_with(context, |_| None::<std::convert::Infallible>)).await;
        error
    }

    /// Returns the reason that the connection has ended, if it has.
    pub(crate) fn close_reason(&self) -> Option<ConnectionError> {
        self.update(|state| state.error.clone())
    }

    /// Closes the connection with `code` and `reason`, and discards whatever its streams have not sent.
    pub(crate) fn close(&self, code: CloseCode, reason: &str) {
        self.update(|state| state.close(code, reason));
    }

    /// Changes when the connection's packets are read and sent. With any schedule but `Immediate`, the caller must pass
    /// the connection to the endpoint's `receive_for` and `send_for` in each tick.
    pub(crate) fn set_schedule(&self, schedule: Schedule) {
        self.update(|state| {
            if state.schedule != schedule && state.error.is_none() {
                state.schedule = schedule;
                state.call_driver();
            }
        });
    }

    pub(crate) fn round_trips(&self) -> RoundTrips {
        self.update(|state| RoundTrips { shortest: state.quic.min_rtt(), smoothed: state.quic.rtt() })
    }

    pub(crate) fn stats(&self) -> ConnectionStats {
        self.update(|state| state.quic.stats())
    }

    /// Returns the client's present address.
    pub(crate) fn remote_address(&self) -> SocketAddr {
        self.update(|state| state.quic.remote_address())
    }

    /// Returns the state of the network path that the connection is using.
    pub(crate) fn path(&self) -> Arc<PathState> {
        self.update(|state| PathState::of(state.quic.congestion_state()))
    }

    /// Returns the application protocol (ALPN) that the TLS handshake chose.
    pub(crate) fn protocol(&self) -> Option<Vec<u8>> {
        self.update(|state| state.quic.crypto_session().handshake_data())?.downcast::<HandshakeData>().ok()?.protocol
    }

    /// Lets the client have `count` two-way streams open.
    pub(crate) fn set_max_concurrent_bi_streams(&self, count: u32) {
        self.update(|state| {
            state.quic.set_max_concurrent_streams(Dir::Bi, count.into());
            state.request_transmit();
        });
    }

    /// Returns the size of the largest datagram that can be sent, or `None` if the client takes no datagrams.
    pub(crate) fn max_datagram_size(&self) -> Option<usize> {
        self.update(|state| state.quic.datagrams().max_size())
    }

    /// Queues `datagram` to be sent. If the queue is full, the oldest datagram is dropped to make space. Returns
    /// whether that happened.
    pub(crate) fn send_datagram(&self, datagram: Bytes) -> Result<bool, SendDatagramError> {
        self.update(|state| {
            let was_full = state.quic.datagrams().send_buffer_space() < datagram.len();
            state.request_transmit();
            state.quic.datagrams().send(datagram, true).map(|()| was_full)
        })
    }

    /// Returns the connection's one reader of datagrams. While no reader exists, datagrams are discarded.
    pub(crate) fn read_datagrams(&self) -> DatagramReader {
        self.update(|state| state.datagrams.has_reader = true);
        DatagramReader(self.clone())
    }

    /// Returns how many datagrams have been discarded because no reader existed.
    pub(crate) fn discarded_datagrams(&self) -> u64 {
        self.update(|state| state.datagrams.discarded)
    }

    /// Returns ready once the reader has finished with every datagram so far.
    pub(super) fn poll_reader_caught_up(&self, context: &mut Context<'_>) -> Poll<()> {
        self.update(|state| {
            if !state.datagrams.is_reader_behind {
                return Poll::Ready(());
            }
            state.datagrams.room = Some(context.waker().clone());
            Poll::Pending
        })
    }
}

/// The receiving side of a connection's datagrams.
///
/// A room's tick waits until the reader has asked for the datagram after the last one. So the reader's task must not
/// wait for anything else between two datagrams.
pub(crate) struct DatagramReader(Connection);

impl DatagramReader {
    /// Returns the next datagram and its time of arrival. After the last datagram, returns the reason that the
    /// connection has ended.
    pub(crate) async fn next(&mut self) -> Result<(Bytes, Instant), ConnectionError> {
        poll_fn(|context| {
            self.0.update(|state| {
                if let Some(datagram) = state.datagrams.waiting.pop_front() {
                    return Poll::Ready(Ok(datagram));
                }
                state.datagrams.note_reader_caught_up();
                if let Some(error) = &state.error {
                    return Poll::Ready(Err(error.clone()));
                }
                state.datagrams.reader = Some(context.waker().clone());
                Poll::Pending
            })
        })
        .await
    }
}

impl Drop for DatagramReader {
    fn drop(&mut self) {
        self.0.update(|state| {
            state.datagrams.has_reader = false;
            state.datagrams.waiting.clear();
            state.datagrams.note_reader_caught_up();
        });
    }
}
