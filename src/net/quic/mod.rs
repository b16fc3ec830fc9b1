//! The server's QUIC transport. It drives quinn-proto in step with the rooms' ticks, so that a server wakes once a tick
//! and not once for each packet and timer.
//!
//! The *driver* is one task that owns the only timer. When a tick is due, it reads the socket, sorts the packets into
//! their connections' inboxes, and wakes the room. The room has its own connections decrypt those packets, runs its
//! tick, and sends the answers in one batch. Each packet carries the time at which the kernel received it, so the wait
//! changes no measurement.
//!
//! A connection that cannot wait for a tick, such as one in its handshake, is served by the driver itself. While there
//! is such a connection, the driver reads packets as they arrive. [`Schedule`] says which connections those are.

mod adapter;
mod agenda;
mod connection;
mod driver;
mod endpoint;
#[cfg(target_os = "linux")]
mod linux;
mod read_policy;
mod router;
mod sending;
mod shared;
mod socket;
mod state;
mod streams;
mod timer;

pub(crate) use self::adapter::SocketAdapter;
pub(crate) use self::connection::{Connection, DatagramReader, RoundTrips};
pub(crate) use self::endpoint::{Endpoint, Incoming};
#[cfg(target_os = "linux")]
pub(super) use self::linux::LinuxSocket;
pub(crate) use self::socket::{IncomingPacket, PacketBatch, ReadProgress, ServerSocket};
pub(crate) use self::state::Schedule;
pub(crate) use self::streams::{RecvStream, SendStream, StreamError};
pub(crate) use self::timer::Timer;
