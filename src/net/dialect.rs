//! How a connection wraps the protocol: not at all, or in WebTransport.

use bytes::{Buf, Bytes};
use quinn::Connection;
use quinn::crypto::rustls::HandshakeData;

pub(crate) const WEB_ALPN: &[u8] = b"h3";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Native,
    /// One session, on the connection's first stream.
    Web,
}

impl Dialect {
    pub(crate) fn of(connection: &Connection) -> Dialect {
        let handshake = connection.handshake_data().and_then(|data| data.downcast::<HandshakeData>().ok());
        if handshake.is_some_and(|it| it.protocol.as_deref() == Some(WEB_ALPN)) {
            Dialect::Web
        } else {
            Dialect::Native
        }
    }

    /// What each datagram starts with. In WebTransport that is a quarter of the number of its session's stream.
    pub(crate) fn prefix(self) -> &'static [u8] {
        if self == Dialect::Web { &[0] } else { &[] }
    }

    /// The messages of a datagram, unless it is of another session.
    pub(crate) fn unwrap(self, mut datagram: Bytes) -> Option<Bytes> {
        datagram.starts_with(self.prefix()).then(|| datagram.advance(self.prefix().len()))?;
        Some(datagram)
    }
}
