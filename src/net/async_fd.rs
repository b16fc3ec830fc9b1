//! Registers a file descriptor with the tokio runtime, for the server's Linux socket and tick timer.

use std::io;
use std::os::fd::AsRawFd;

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Registers `owner`'s descriptor, so that a task can wait until the descriptor is readable. `owner` must keep the same
/// descriptor for as long as it lives, as a socket or an `OwnedFd` does.
pub(super) fn for_reading<T: AsRawFd>(owner: T) -> io::Result<AsyncFd<T>> {
    // tokio's replacement for the deprecated `with_interest` is unsafe, because some types do change their descriptor.
    #[allow(deprecated)]
    AsyncFd::with_interest(owner, Interest::READABLE)
}
