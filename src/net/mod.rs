//! QUIC endpoints and what lies beneath them: TLS, real, impaired and in-memory sockets, and clocks. Also
//! the HTTP server.

#[cfg(feature = "server")]
mod dialect;
#[cfg(all(feature = "server", target_os = "linux"))]
mod gather;
#[cfg(feature = "server")]
pub(crate) mod http;
#[cfg(feature = "server")]
mod identity;
mod impair;
#[cfg(feature = "server")]
mod memory;
mod outlet;
#[cfg(feature = "server")]
pub(crate) mod pages;
#[cfg(feature = "server")]
mod renewal;
mod socket;
#[cfg(feature = "server")]
mod timer;
mod transport;
mod trust;
#[cfg(feature = "server")]
mod wall;
#[cfg(all(feature = "server", target_os = "linux"))]
mod watch;

#[cfg(feature = "server")]
pub(crate) use self::{
    dialect::Dialect,
    identity::{Identity, TlsSettings},
    memory::MemoryNet,
    outlet::from_a_client,
    renewal::{LONGEST_RENEWAL_S, Renewing},
    socket::bind_server,
    timer::Timer,
    trust::provider,
    wall::{WallClock, rfc3339},
};
pub(crate) use impair::{Impaired, Impairment, SharedImpairment};
pub(crate) use outlet::{Outlet, departure, goodbye_of};
pub(crate) use socket::{Socket, bind_towards, endpoint};
pub(crate) use transport::{PathState, close, transport};
pub use trust::{Trust, TrustError};
