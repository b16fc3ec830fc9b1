//! An in-memory network between the two players of the rollback benchmark.
//! It delays each packet by a whole number of frames, and loses none.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

struct Packet {
    /// The first frame in which the packet can be received.
    due_frame: usize,
    bytes: Vec<u8>,
}

/// The packets in flight, in both directions. Both players share one link.
pub struct Link {
    latency_frames: usize,
    frame: Cell<usize>,
    /// The packets on their way to each player, oldest first.
    inboxes: [RefCell<VecDeque<Packet>>; 2],
}

impl Link {
    pub fn new(latency_frames: usize) -> Rc<Self> {
        Rc::new(Self { latency_frames, frame: Cell::new(0), inboxes: Default::default() })
    }

    /// Moves the link's clock on by one frame.
    pub fn advance(&self) {
        self.frame.set(self.frame.get() + 1);
    }

    /// Sends `bytes` to the player whose index is `to`.
    pub fn send(&self, to: usize, bytes: Vec<u8>) {
        self.inboxes[to].borrow_mut().push_back(Packet { due_frame: self.frame.get() + self.latency_frames, bytes });
    }

    /// Returns the next packet that has arrived for `player`, if there is one.
    pub fn receive(&self, player: usize) -> Option<Vec<u8>> {
        let packet = self.inboxes[player].borrow_mut().pop_front_if(|packet| packet.due_frame <= self.frame.get())?;
        Some(packet.bytes)
    }
}
