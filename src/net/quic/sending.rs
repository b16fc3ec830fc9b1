//! The sending side of the server's socket. Packets that the socket's buffer has no room for wait here, so that a burst
//! from one download does not cost other clients their snapshots.

use std::sync::Mutex;

use super::socket::{PacketBatch, ServerSocket};
use crate::lock;

/// The most bytes that wait for the socket. Further packets are dropped, as they would be by a full router.
const MAX_BACKLOG_BYTES: usize = 256 * 1024;

/// The packets that are waiting for room in the socket's send buffer.
#[derive(Default)]
pub(super) struct SendBacklog(Mutex<PacketBatch>);

impl SendBacklog {
    /// Sends `batch` after any packets that are waiting, and empties `batch`. Returns whether every packet has gone.
    pub(super) fn send(&self, socket: &dyn ServerSocket, batch: &mut PacketBatch) -> bool {
        if self.retry(socket) {
            batch.remove_first(socket.send(batch));
        }
        if batch.is_empty() {
            return true;
        }
        let mut backlog = lock(&self.0);
        for (transmit, bytes) in batch.iter() {
            if backlog.total_bytes() + bytes.len() <= MAX_BACKLOG_BYTES {
                backlog.push(transmit, bytes);
            }
        }
        batch.remove_first(batch.len());
        false
    }

    /// Sends the packets that are waiting, and returns whether all of them have gone.
    pub(super) fn retry(&self, socket: &dyn ServerSocket) -> bool {
        let mut backlog = lock(&self.0);
        if !backlog.is_empty() {
            let sent = socket.send(&backlog);
            backlog.remove_first(sent);
        }
        backlog.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }
}

/// The buffers in which one task gathers its outgoing packets.
#[derive(Default)]
pub(super) struct SendBuffers {
    pub(super) batch: PacketBatch,
    /// The buffer in which quinn-proto builds one packet. It must be empty before each packet.
    pub(super) packet: Vec<u8>,
}
