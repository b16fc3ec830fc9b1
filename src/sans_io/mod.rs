//! A client's whole protocol with no socket, thread or clock, for a game that brings its own transport.
//!
//! There are two state machines, so that they can run on different threads. Each is fed by `handle_*` and drained by
//! `poll_*`, and takes the time as an argument. The clock must start near zero and never run backwards.
//!
//! | Machine | Runs | Takes | Gives |
//! |---|---|---|---|
//! | [`Dialer`] | with the transport | connected, the stream's bytes, lost, a timeout | [`Action`]s: dial, write, close, deliver |
//! | [`Driver`] | in the frame loop | deliveries, datagrams, a frame | datagrams and stream bytes to send, the status, the mode's half |
//!
//! `client::Client` runs the two machines over quinn, and `examples/own_transport.rs` is a shorter example.

mod dialer;
mod download;
mod driver;
mod pinger;
mod request;
#[cfg(test)]
mod tests;
mod ticket;

pub use dialer::{Action, Delivery, Dialer};
pub use download::Download;
pub(crate) use driver::DatagramStats;
pub use driver::{Driver, Status};
pub(crate) use request::LevelCache;
pub use request::Request;
pub use ticket::Ticket;
