//! Tells native QUIC connections from browsers' WebTransport connections.
//!
//! Both carry the same game protocol, but WebTransport puts a prefix before each datagram. The server adds and strips
//! that prefix through [`Dialect`].

use bytes::{Buf, Bytes};

use super::quic::Connection;

/// The application protocol (ALPN) that a browser offers in its TLS handshake: HTTP/3.
pub(crate) const WEB_ALPN: &[u8] = b"h3";

/// The way in which a connection carries the game protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// The protocol runs directly on QUIC.
    Native,
    /// The protocol runs in one WebTransport session, which the connection's first stream opens.
    Web,
}

impl Dialect {
    /// Returns the dialect that `connection` negotiated in its TLS handshake.
    pub(crate) fn of(connection: &Connection) -> Dialect {
        if connection.protocol().as_deref() == Some(WEB_ALPN) { Dialect::Web } else { Dialect::Native }
    }

    /// Returns the bytes that each datagram starts with. In WebTransport the prefix is the id of the session's stream
    /// divided by four, which is always 0 here.
    pub(crate) fn prefix(self) -> &'static [u8] {
        if self == Dialect::Web { &[0] } else { &[] }
    }

    /// Strips the prefix from `datagram`. Returns `None` if the datagram belongs to another session.
    pub(crate) fn unwrap(self, mut datagram: Bytes) -> Option<Bytes> {
        if !datagram.starts_with(self.prefix()) {
            return None;
        }
        datagram.advance(self.prefix().len());
        Some(datagram)
    }
}
