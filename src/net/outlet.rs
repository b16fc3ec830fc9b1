//! The sending side of a connection, for a caller that must never wait: a room's tick, or a game's frame.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use quinn::{Connection, ConnectionError, SendStream};

use super::transport::close;
use crate::protocol::{CloseCode, Goodbye};

#[derive(Debug)]
pub(crate) struct Outlet {
    pub(crate) connection: Connection,
    pub(crate) stream: SendStream,
}

impl Outlet {
    /// Moves as much of `waiting` into the stream as it will take now. Returns how many bytes that was.
    pub(crate) fn flush(&mut self, waiting: &mut Vec<u8>) -> usize {
        let written = if waiting.is_empty() { 0 } else { self.write(waiting) };
        waiting.drain(..written);
        written
    }

    /// Writes as many of `bytes` as the stream will take now, and returns how many that was.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> usize {
        // The caller comes back on its own clock, so nothing needs waking. A failed stream shows up in the reader.
        match Pin::new(&mut self.stream).poll_write(&mut Context::from_waker(Waker::noop()), bytes) {
            Poll::Ready(Ok(written)) => written,
            Poll::Ready(Err(_)) | Poll::Pending => 0,
        }
    }

    /// Sends `last` and the goodbye on the stream, where loss is repaired, and closes once they have arrived or
    /// `patience` is up.
    pub(crate) async fn part(mut self, mut last: Vec<u8>, goodbye: &Goodbye, patience: Duration) {
        goodbye.put(&mut last);
        let deliver = async {
            self.stream.write_all(&last).await.ok()?;
            self.stream.finish().ok()?;
            self.stream.stopped().await.ok()
        };
        let _ = tokio::time::timeout(patience, deliver).await;
        close(&self.connection, goodbye.code, &goodbye.reason);
    }
}

/// What the peer said as it closed, or [`CloseCode::DROPPED`] if it said nothing.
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

/// Why a client has gone.
pub(crate) fn departure(error: &ConnectionError) -> Goodbye {
    from_a_client(goodbye_of(error))
}

/// A client can say only that it left: any other code would pass to its room and the metrics as the server's own word.
pub(crate) fn from_a_client(Goodbye { code, reason }: Goodbye) -> Goodbye {
    Goodbye { code: if code == CloseCode::DROPPED { code } else { CloseCode::LEFT }, reason }
}
