//! The sending side of a client's connection, for a game's frame, which must never wait.
//!
//! The file also turns QUIC's connection errors into a [`Goodbye`], which is the protocol's close code and reason.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use quinn::{Connection, ConnectionError, SendStream};

use crate::protocol::{CloseCode, Goodbye};

/// A connection and its reliable outgoing stream, with writes that never block.
#[derive(Debug)]
pub(crate) struct ConnectionSender {
    pub(crate) connection: Connection,
    pub(crate) stream: SendStream,
}

impl ConnectionSender {
    /// Writes as many of `bytes` as the stream will take now. Returns the number of bytes written. The number is 0 if
    /// the stream is full or has failed.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> usize {
        // The caller tries again in its next frame, so no waker is needed. The task that reads the connection
        // notices a failed stream.
        match Pin::new(&mut self.stream).poll_write(&mut Context::from_waker(Waker::noop()), bytes) {
            Poll::Ready(Ok(written)) => written,
            Poll::Ready(Err(_)) | Poll::Pending => 0,
        }
    }
}

/// Returns the code and reason with which the peer closed the connection. The code is [`CloseCode::DROPPED`] if the
/// peer gave none, except that a refused connection gives `SERVER_FULL`.
pub(crate) fn goodbye_of(error: &ConnectionError) -> Goodbye {
    match error {
        ConnectionError::ApplicationClosed(close) => {
            let code = CloseCode(close.error_code.into_inner().try_into().unwrap_or(u32::MAX));
            Goodbye::new(code, String::from_utf8_lossy(&close.reason))
        }
        ConnectionError::ConnectionClosed(close)
            if close.error_code == quinn::TransportErrorCode::CONNECTION_REFUSED =>
        {
            Goodbye::new(CloseCode::SERVER_FULL, "the server is taking no more connections")
        }
        ConnectionError::TimedOut => Goodbye::new(CloseCode::DROPPED, "nothing came back in time"),
        other => Goodbye::new(CloseCode::DROPPED, other.to_string()),
    }
}

/// Returns the reason why a client's connection ended, for use on the server. See [`sanitise_client_goodbye`].
pub(crate) fn client_goodbye_of(error: &ConnectionError) -> Goodbye {
    sanitise_client_goodbye(goodbye_of(error))
}

/// Sanitises a goodbye that came from a client, by turning every code but `DROPPED` (the connection was lost) into
/// `LEFT` (the client left on purpose). Otherwise the room and the metrics would take a code that the client chose for
/// the server's own decision.
pub(crate) fn sanitise_client_goodbye(Goodbye { code, reason }: Goodbye) -> Goodbye {
    Goodbye { code: if code == CloseCode::DROPPED { code } else { CloseCode::LEFT }, reason }
}
