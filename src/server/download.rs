//! Sends a client its room's level.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use quinn::{SendStream, WriteError};
use tokio::time::{Instant, timeout};

use super::Shared;
use crate::geometry::Level;
use crate::net::departure;
use crate::protocol::{CloseCode, Goodbye, LevelPiece};

/// How far a download has come, for the room to see.
#[derive(Debug)]
pub(crate) struct Progress {
    pub(crate) sent: AtomicUsize,
    pub(crate) total: usize,
}

pub(super) struct Download<'a> {
    bytes: &'a [u8],
    pub(super) progress: Arc<Progress>,
}

impl<'a> Download<'a> {
    pub(super) fn new(level: &'a Level) -> Download<'a> {
        let bytes = level.packed();
        Download { bytes, progress: Arc::new(Progress { sent: 0.into(), total: bytes.len() }) }
    }

    /// Only the time spent waiting for the client counts against it, and not that spent waiting for a turn.
    pub(super) async fn send(&self, stream: &mut SendStream, shared: &Shared) -> Result<(), Goodbye> {
        let limits = &shared.config.settings.limits;
        let (mut left, silence) =
            (Duration::from_secs_f64(limits.download_s), Duration::from_secs_f64(limits.silence_s));
        for offset in (0..self.bytes.len()).step_by(LevelPiece::MAX_BYTES) {
            let piece = LevelPiece::cut(self.bytes, offset, LevelPiece::MAX_BYTES);
            let bytes = piece.bytes.len();
            let mut message = Vec::new();
            piece.put(&mut message);
            shared.pacer.turn(bytes).await;
            let mut rest = &message[..];
            while !rest.is_empty() {
                let began = Instant::now();
                match timeout(left.min(silence), stream.write(rest)).await {
                    Ok(Ok(written)) => (rest, left) = (&rest[written..], left.saturating_sub(began.elapsed())),
                    Ok(Err(WriteError::ConnectionLost(error))) => return Err(departure(&error)),
                    Ok(Err(_)) => return Err(Goodbye::new(CloseCode::PROTOCOL, "the stream was stopped")),
                    Err(_) if left <= silence => {
                        let reason = format!("the level was not taken within {} s", limits.download_s);
                        return Err(Goodbye::new(CloseCode::TIMEOUT, reason));
                    }
                    Err(_) => return Err(Goodbye::new(CloseCode::TOO_SLOW, "the client stopped reading the level")),
                }
            }
            self.progress.sent.fetch_add(bytes, Relaxed);
            shared.metrics.level_bytes.inc_by(bytes as u64);
        }
        Ok(())
    }
}
