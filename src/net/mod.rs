//! QUIC endpoints and what lies beneath them: TLS, real, impaired and in-memory sockets, and clocks. Also
//! the HTTP server.

#[cfg(feature = "server")]
pub(crate) mod http;
#[cfg(feature = "server")]
mod identity;
#[cfg(feature = "server")]
mod impair;
#[cfg(feature = "server")]
mod memory;
mod outlet;
mod socket;
#[cfg(feature = "server")]
mod timer;
mod transport;
mod trust;
#[cfg(feature = "server")]
mod wall;

#[cfg(feature = "server")]
pub(crate) use self::{
    identity::{Identity, TlsSettings},
    impair::{Impaired, Impairment},
    memory::MemoryNet,
    timer::Timer,
    trust::provider,
    wall::{WallClock, rfc3339},
};
pub(crate) use outlet::{Outlet, departure, goodbye_of};
pub(crate) use socket::{Socket, bind, bind_towards, endpoint};
pub(crate) use transport::{PathState, close, transport};
pub use trust::{Trust, TrustError};
