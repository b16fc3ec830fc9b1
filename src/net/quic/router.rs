//! Reads the server's socket, and sorts each packet into the inbox of its connection. A packet that opens a new
//! connection waits here for the accept loop.
//!
//! The router also keeps the transport's clock. A packet counts as arriving at its timestamp, but never before a time
//! that quinn-proto has already been given.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::task::Waker;

use quinn_proto::{ConnectionError, DatagramEvent, EndpointEvent, Incoming, Transmit};
use tokio::time::Instant;

use super::agenda::Agenda;
use super::read_policy::ReadPolicy;
use super::socket::{IncomingPacket, PacketBatch, ReadProgress, ServerSocket};
use super::state::{ConnectionCell, ConnectionState, wake};
use crate::protocol::CloseCode;

/// One read takes up to this many packets, and [`PACKETS_PER_CONNECTION`] more for each connection. So a flood cannot
/// hold up a tick for long, and an overloaded server still reads all that its players send.
const MIN_PACKETS_PER_READ: usize = 256;
const PACKETS_PER_CONNECTION: usize = 4;

/// The part of the transport that all connections share.
pub(super) struct Router {
    quic: quinn_proto::Endpoint,
    /// The connections, indexed by their handles.
    connections: Vec<Option<Arc<ConnectionCell>>>,
    next_serial: u64,
    /// The attempts to connect that the accept loop has not taken yet. The server's QUIC config bounds their number.
    pub(super) attempts: VecDeque<Incoming>,
    /// The accept loop, while it is waiting for an attempt.
    pub(super) acceptor: Option<Waker>,
    /// The code and the reason with which every connection is closed, once the endpoint has closed.
    closed_with: Option<(CloseCode, String)>,
    /// The packets that belong to no connection, such as refusals, which the holder of the lock must send.
    pub(super) responses: PacketBatch,
    /// The buffer in which quinn-proto builds a response.
    response_buffer: Vec<u8>,
    pub(super) policy: ReadPolicy,
    /// The time of the last read, which is the latest time that any connection has been given.
    pub(super) read_at: Instant,
    /// Whether the last read stopped at its limit, and so may have left packets in the socket.
    pub(super) is_behind: bool,
}

impl Router {
    pub(super) fn new(quic: quinn_proto::Endpoint, socket: &dyn ServerSocket) -> Router {
        let now = Instant::now();
        Router {
            quic,
            connections: Vec::new(),
            next_serial: 0,
            attempts: VecDeque::new(),
            acceptor: None,
            closed_with: None,
            responses: PacketBatch::default(),
            response_buffer: Vec::new(),
            policy: ReadPolicy::new(socket.receive_buffer_bytes(), now),
            read_at: now,
            is_behind: false,
        }
    }

    /// Reads the packets that are waiting in `socket`, up to a limit, and moves the clock to the present.
    pub(super) fn read(&mut self, socket: &dyn ServerSocket, agenda: &Agenda) {
        let began = Instant::now();
        let mut budget = MIN_PACKETS_PER_READ + PACKETS_PER_CONNECTION * self.quic.open_connections();
        self.is_behind = loop {
            let mut packets = 0;
            let progress = socket.receive(&mut |packet| {
                packets += 1;
                self.route(packet, agenda);
            });
            budget = budget.saturating_sub(usize::max(packets, 1));
            if progress == ReadProgress::Drained || budget == 0 {
                break progress == ReadProgress::MoreMayWait;
            }
        };
        self.read_at = self.read_at.max(began);
    }

    /// Hands one packet to its connection or to the accept loop, or answers it directly.
    fn route(&mut self, packet: IncomingPacket<'_>, agenda: &Agenda) {
        let IncomingPacket { from, local_ip, ecn, arrived, bytes } = packet;
        let arrived = arrived.max(self.read_at);
        self.read_at = arrived;
        self.policy.record_packet(bytes.len(), arrived);
        match self.quic.handle(arrived.into_std(), from, local_ip, ecn, bytes.into(), &mut self.response_buffer) {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                if let Some(Some(cell)) = self.connections.get(handle.0) {
                    agenda.update(cell, |state| state.enqueue(event, arrived));
                }
            }
            Some(DatagramEvent::NewConnection(attempt)) if self.is_closed() => self.refuse(attempt),
            Some(DatagramEvent::NewConnection(attempt)) => {
                self.attempts.push_back(attempt);
                wake(&mut self.acceptor);
            }
            Some(DatagramEvent::Response(transmit)) => self.respond(&transmit),
            None => {}
        }
    }

    /// Queues the response that quinn-proto has just written.
    fn respond(&mut self, transmit: &Transmit) {
        self.responses.push(transmit, &self.response_buffer);
        self.response_buffer.clear();
    }

    /// Starts the handshake of `attempt`. Fails if its first packet is not acceptable.
    pub(super) fn accept(
        &mut self,
        attempt: Incoming,
        agenda: &Agenda,
    ) -> Result<Arc<ConnectionCell>, ConnectionError> {
        let (handle, quic) = match self.quic.accept(attempt, self.read_at.into_std(), &mut self.response_buffer, None) {
            Ok(accepted) => accepted,
            Err(error) => {
                error.response.inspect(|transmit| self.respond(transmit));
                return Err(error.cause);
            }
        };
        self.next_serial += 1;
        let state = Mutex::new(ConnectionState::new(quic, self.read_at));
        let cell = Arc::new(ConnectionCell { handle, serial: self.next_serial, state });
        if self.connections.len() <= handle.0 {
            self.connections.resize(handle.0 + 1, None);
        }
        self.connections[handle.0] = Some(Arc::clone(&cell));
        agenda.update(&cell, |state| {
            if let Some((code, reason)) = &self.closed_with {
                state.close(*code, reason);
            }
        });
        Ok(cell)
    }

    /// Tells the client of `attempt` that the server will not take its connection.
    pub(super) fn refuse(&mut self, attempt: Incoming) {
        let transmit = self.quic.refuse(attempt, &mut self.response_buffer);
        self.respond(&transmit);
    }

    /// Asks the client of `attempt` to prove its address. A client that has been asked once already is refused.
    pub(super) fn retry(&mut self, attempt: Incoming) {
        match self.quic.retry(attempt, &mut self.response_buffer) {
            Ok(transmit) => self.respond(&transmit),
            Err(error) => self.refuse(error.into_incoming()),
        }
    }

    /// Acts on the `events` of a connection: its need for new connection ids, or its end.
    pub(super) fn handle_events(&mut self, cell: &Arc<ConnectionCell>, events: Vec<EndpointEvent>, agenda: &Agenda) {
        for event in events {
            let slot = &mut self.connections[cell.handle.0];
            // Another thread may have reported the connection's end first.
            if slot.as_ref().is_none_or(|current| current.serial != cell.serial) {
                return;
            }
            if event.is_drained() {
                *slot = None;
            }
            if let Some(answer) = self.quic.handle_event(cell.handle, event) {
                agenda.update(cell, |state| {
                    state.quic.handle_event(answer);
                    state.request_transmit();
                });
            }
        }
    }

    /// Closes every connection with `code` and `reason`, and refuses all further attempts.
    pub(super) fn close(&mut self, code: CloseCode, reason: &str, agenda: &Agenda) {
        self.closed_with = Some((code, reason.into()));
        while let Some(attempt) = self.attempts.pop_front() {
            self.refuse(attempt);
        }
        wake(&mut self.acceptor);
        for cell in self.connections.iter().flatten() {
            agenda.update(cell, |state| state.close(code, reason));
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closed_with.is_some()
    }

    /// Returns whether the endpoint has closed, and the last of its connections has gone.
    pub(super) fn is_finished(&self) -> bool {
        self.is_closed() && self.quic.open_connections() == 0
    }
}
