//! Ends clients and servers off the main thread, since each waits for its goodbyes to arrive.

use std::sync::Mutex;
use std::thread::JoinHandle;

use crate::lock;

pub(crate) static CLIENTS: Endings = Endings(Mutex::new(Vec::new()));
pub(crate) static SERVERS: Endings = Endings(Mutex::new(Vec::new()));

/// Past this many at once, one more is ended by the thread that asks.
const MAX_AT_ONCE: usize = 64;

pub(crate) struct Endings(Mutex<Vec<JoinHandle<()>>>);

impl Endings {
    pub(crate) fn begin(&self, end: impl FnOnce() + Send + 'static) {
        let mut threads = lock(&self.0);
        threads.retain(|thread| !thread.is_finished());
        if threads.len() == MAX_AT_ONCE {
            return end();
        }
        // If no thread can be had, what `end` holds is dropped here, which ends it too.
        threads.extend(std::thread::Builder::new().name("tickback-ending".into()).spawn(end));
    }

    pub(crate) fn wait(&self) {
        for thread in std::mem::take(&mut *lock(&self.0)) {
            let _ = thread.join();
        }
    }
}

/// Waits until every client that has left has said goodbye, and every server has written its files. Call it from
/// `on_stage_deinit`, at any or every stage.
pub fn shut_down() {
    CLIENTS.wait();
    SERVERS.wait();
}
