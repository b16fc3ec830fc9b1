//! Shuts down clients and servers on background threads.
//!
//! Closing a client or a server blocks until its peers have been told, which would freeze the game's main thread. So
//! the native classes hand that work to the threads here. [`shut_down`] joins the threads before Godot unloads the
//! library.

use std::sync::Mutex;
use std::thread::JoinHandle;

use crate::lock;

/// The threads on which clients are leaving their rooms.
pub(crate) static CLIENTS: ShutdownThreads = ShutdownThreads(Mutex::new(Vec::new()));
/// The threads on which embedded servers (those inside the game's own process) are stopping.
pub(crate) static SERVERS: ShutdownThreads = ShutdownThreads(Mutex::new(Vec::new()));

/// The most threads that one [`ShutdownThreads`] runs at once.
const MAX_THREADS: usize = 64;

/// A set of background threads, each of which shuts down one client or one server.
pub(crate) struct ShutdownThreads(Mutex<Vec<JoinHandle<()>>>);

impl ShutdownThreads {
    /// Runs `close` on a new thread. If [`MAX_THREADS`] are already running, runs `close` on the calling thread.
    pub(crate) fn spawn(&self, close: impl FnOnce() + Send + 'static) {
        let mut threads = lock(&self.0);
        threads.retain(|thread| !thread.is_finished());
        if threads.len() == MAX_THREADS {
            return close();
        }
        // If the thread cannot start, `close` is dropped here, along with the client or server that it owns. Dropping a
        // client or a server also closes it.
        threads.extend(std::thread::Builder::new().name("tickback-ending".into()).spawn(close));
    }

    /// Blocks until every thread of this set has finished.
    pub(crate) fn join_all(&self) {
        for thread in std::mem::take(&mut *lock(&self.0)) {
            let _ = thread.join();
        }
    }
}

/// Blocks until every client that has left has told its server, and every stopped server has finished writing its
/// recordings and results. Call this function from `ExtensionLibrary::on_stage_deinit`, the hook that Godot calls at
/// each stage of unloading an extension. Calling it more than once is harmless.
pub fn shut_down() {
    CLIENTS.join_all();
    SERVERS.join_all();
}
