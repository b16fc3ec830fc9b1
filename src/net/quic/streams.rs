//! The two halves of a QUIC stream on the server, and the calls that open and accept streams.
//!
//! A room writes without ever waiting, through [`SendStream::write_now`]. A connection's task uses the asynchronous
//! calls, and the HTTP/3 code uses tokio's `AsyncRead` and `AsyncWrite`.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use quinn_proto::{ConnectionError, Dir, FinishError, ReadError, StreamId, WriteError};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::connection::Connection;
use super::state::ConnectionState;

/// The reason that a stream can carry no more.
#[derive(Debug, thiserror::Error)]
pub(crate) enum StreamError {
    #[error("the connection has ended: {0}")]
    ConnectionLost(#[from] ConnectionError),
    /// The client has reset its half of the stream, or has asked the server to stop sending.
    #[error("the client has abandoned the stream")]
    Abandoned,
}

impl Connection {
    /// Waits for the client to open a two-way stream.
    pub(crate) async fn accept_bi(&self) -> Result<(SendStream, RecvStream), ConnectionError> {
        let accept = |state: &mut ConnectionState| {
            let id = state.quic.streams().accept(Dir::Bi)?;
            state.request_transmit();
            Some(id)
        };
        let id = poll_fn(|context| self.poll_with(context, accept)).await?;
        Ok((SendStream { connection: self.clone(), id }, RecvStream { connection: self.clone(), id, has_ended: false }))
    }

    /// Opens a one-way stream, as soon as the client allows one.
    pub(crate) async fn open_uni(&self) -> Result<SendStream, ConnectionError> {
        let id = poll_fn(|context| self.poll_with(context, |state| state.quic.streams().open(Dir::Uni))).await?;
        Ok(SendStream { connection: self.clone(), id })
    }
}

/// The server's half of a stream. Dropping it finishes the stream.
pub(crate) struct SendStream {
    connection: Connection,
    id: StreamId,
}

impl SendStream {
    pub(crate) fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Writes as many of `bytes` as the stream takes now, and returns how many that was. The number is 0 if the stream
    /// is full or has failed. The task that reads the connection notices a failure.
    pub(crate) fn write_now(&mut self, bytes: &[u8]) -> usize {
        self.connection.update(|state| try_write(state, self.id, bytes)).and_then(Result::ok).unwrap_or(0)
    }

    /// Tells the client that no more bytes will follow.
    pub(crate) fn finish(&mut self) {
        self.connection.update(|state| {
            let mut stream = state.quic.send_stream(self.id);
            if let Err(FinishError::Stopped(code)) = stream.finish() {
                _ = stream.reset(code);
            }
            state.request_transmit();
        });
    }

    /// Returns a future that completes once the stream has been finished and the client has all of it, or once the
    /// stream has failed. The future does not borrow the stream.
    pub(crate) fn delivered(&self) -> impl Future<Output = Result<(), StreamError>> + use<> {
        let (connection, id) = (self.connection.clone(), self.id);
        let outcome = move |state: &mut ConnectionState| match state.quic.send_stream(id).stopped() {
            Ok(None) => None,
            Ok(Some(_)) => Some(Err(StreamError::Abandoned)),
            // quinn-proto forgets a stream as soon as all of it has been acknowledged.
            Err(_) => Some(Ok(())),
        };
        async move { poll_fn(|context| connection.poll_with(context, outcome)).await? }
    }
}

/// Writes some of `bytes` to the stream `id`, and returns how many. Returns `None` if the stream can take none now.
fn try_write(state: &mut ConnectionState, id: StreamId, bytes: &[u8]) -> Option<Result<usize, StreamError>> {
    if state.error.is_some() {
        return None;
    }
    match state.quic.send_stream(id).write(bytes) {
        Ok(written) => {
            state.request_transmit();
            Some(Ok(written))
        }
        Err(WriteError::Blocked) => None,
        Err(WriteError::Stopped(_) | WriteError::ClosedStream) => Some(Err(StreamError::Abandoned)),
    }
}

impl AsyncWrite for SendStream {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = ready!(self.connection.poll_with(context, |state| try_write(state, self.id, bytes)));
        Poll::Ready(written.map_err(StreamError::from).flatten().map_err(io::Error::other))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.finish();
        Poll::Ready(Ok(()))
    }
}

impl Drop for SendStream {
    fn drop(&mut self) {
        self.finish();
    }
}

/// The client's half of a stream. Dropping it asks the client to stop sending.
pub(crate) struct RecvStream {
    connection: Connection,
    id: StreamId,
    /// Whether the last byte has been read, after which quinn-proto forgets the stream.
    has_ended: bool,
}

impl RecvStream {
    /// Returns the stream's next bytes, or `None` if the client has finished the stream.
    pub(crate) async fn read_chunk(&mut self) -> Result<Option<Bytes>, StreamError> {
        poll_fn(|context| self.poll_chunk(context, usize::MAX)).await
    }

    /// Reads up to `max_bytes`. The bytes that arrived before the connection ended can still be read afterwards.
    fn poll_chunk(&mut self, context: &mut Context<'_>, max_bytes: usize) -> Poll<Result<Option<Bytes>, StreamError>> {
        if self.has_ended {
            return Poll::Ready(Ok(None));
        }
        let read = |state: &mut ConnectionState| {
            let mut stream = state.quic.recv_stream(self.id);
            let Ok(mut chunks) = stream.read(true) else { return Some(Err(StreamError::Abandoned)) };
            let chunk = chunks.next(max_bytes);
            if chunks.finalize().should_transmit() {
                state.request_transmit();
            }
            match chunk {
                Ok(chunk) => Some(Ok(chunk.map(|chunk| chunk.bytes))),
                Err(ReadError::Blocked) => None,
                Err(ReadError::Reset(_)) => Some(Err(StreamError::Abandoned)),
            }
        };
        let chunk = ready!(self.connection.poll_with(context, read))??;
        self.has_ended = chunk.is_none();
        Poll::Ready(Ok(chunk))
    }
}

impl AsyncRead for RecvStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if buffer.remaining() > 0 {
            let chunk = ready!(self.poll_chunk(context, buffer.remaining())).map_err(io::Error::other)?;
            buffer.put_slice(&chunk.unwrap_or_default());
        }
        Poll::Ready(Ok(()))
    }
}

impl Drop for RecvStream {
    fn drop(&mut self) {
        self.connection.update(|state| {
            if state.quic.recv_stream(self.id).stop(0u8.into()).is_ok() {
                state.request_transmit();
            }
        });
    }
}
