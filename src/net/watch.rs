//! Has the runtime watch a file descriptor.

use std::io;
use std::os::fd::AsRawFd;

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// `owner` must keep the one descriptor for as long as it lives, as a socket or an `OwnedFd` does.
pub(super) fn for_reading<T: AsRawFd>(owner: T) -> io::Result<AsyncFd<T>> {
    // Its replacement is unsafe, for the sake of types that do not.
    #[allow(deprecated)]
    AsyncFd::with_interest(owner, Interest::READABLE)
}
