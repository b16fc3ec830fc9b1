//! QUIC endpoints and the layers beneath them, shared by the server, the client and the bots.
//!
//! This module holds QUIC's transport settings, TLS certificates and trust, and three kinds of socket: real, impaired
//! (with simulated delay and loss) and in-memory. A client runs on quinn, and the server on the transport in
//! `quic`. The module also holds the wall clock, and the HTTP server for the admin port and the built-in pages.

#[cfg(all(feature = "server", target_os = "linux"))]
mod async_fd;
#[cfg(feature = "server")]
mod dialect;
#[cfg(feature = "server")]
pub(crate) mod http;
#[cfg(feature = "server")]
mod identity;
mod impair;
#[cfg(feature = "server")]
mod memory;
#[cfg(feature = "server")]
pub(crate) mod pages;
#[cfg(feature = "server")]
pub(crate) mod quic;
#[cfg(feature = "server")]
mod renewal;
mod sender;
mod socket;
mod transport;
mod trust;
#[cfg(feature = "server")]
mod wall_clock;

#[cfg(feature = "server")]
pub(crate) use self::{
    dialect::Dialect,
    identity::{Identity, TlsSettings},
    memory::MemoryNet,
    renewal::{BrowserCertificates, MAX_RENEWAL_PERIOD_S},
    sender::sanitise_client_goodbye,
    socket::{bind, bind_server},
    trust::crypto_provider,
    wall_clock::{WallClock, rfc3339},
};
pub(crate) use impair::{ImpairedSocket, Impairment, SharedImpairment};
pub(crate) use sender::{ConnectionSender, client_goodbye_of, goodbye_of};
pub(crate) use socket::{Socket, bind_towards, endpoint};
pub(crate) use transport::{PathState, close, transport_config};
pub use trust::{Trust, TrustError};
