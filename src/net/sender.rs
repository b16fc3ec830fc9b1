//! The sending side of a connection, for callers that must never wait: a room's tick on the server, and a game's frame
//! on the client.
//!
//! The file also turns QUIC's connection errors into a [`Goodbye`], which is the protocol's close code and reason.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use quinn::{Connection, ConnectionError, SendStream};

use super::transport::close;
use crate::protocol::{CloseCode, Goodbye};

/// A connection and its reliable outgoing stream, with writes that never block.
#[derive(Debug)]
pub(crate) struct ConnectionSender {
    pub(crate) connection: Connection,
    pub(crate) stream: SendStream,
}

impl ConnectionSender {
    /// Moves as many bytes from the front of `pending` into the stream as the stream will take now. Returns the number
    /// of bytes moved.
    pub(crate) fn flush(&mut self, pending: &mut Vec<u8>) -> usize {
        let written = if pending.is_empty() { 0 } else { self.write(pending) };
        pending.drain(..written);
        written
    }

    /// Writes as many of `bytes` as the stream will take now. Returns the number of bytes written. The number is 0 if
    /// the stream is full or has failed.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> usize {
        // The caller tries again on its next tick or frame, so no waker is needed. The task that reads the connection
        // notices a failed stream.
        match Pin::new(&mut self.stream).poll_write(&mut Context::from_waker(Waker::noop()), bytes) {
            Poll::Ready(Ok(written)) => written,
            Poll::Ready(Err(_)) | Poll::Pending => 0,
        }
    }

    /// Closes the connection gracefully. Sends `final_bytes` and `goodbye` on the reliable stream, and closes once they
    /// have arrived or `timeout` has passed.
    pub(crate) async fn close_gracefully(mut self, mut final_bytes: Vec<u8>, goodbye: &Goodbye, timeout: Duration) {
        goodbye.put(&mut final_bytes);
        let deliver = async {
            self.stream.write_all(&final_bytes).await.ok()?;
            self.stream.finish().ok()?;
            self.stream.stopped().await.ok()
        };
        let _ = tokio::time::timeout(timeout, deliver).await;
        close(&self.connection, goodbye.code, &goodbye.reason);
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
