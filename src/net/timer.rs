//! The timer that wakes the task of a room (one game session on the server) for each tick.
//!
//! tokio's own timer rounds up to a whole millisecond, so on Linux the room uses a more precise timerfd.
//!
//! A *simulation* is a run of `tickback sim`, which has the server and its bots in one process on a virtual clock.

use tokio::time::Instant;

/// A timer that one task can sleep on, again and again.
#[derive(Debug)]
pub(crate) enum Timer {
    /// tokio's timer, which works on every system and under tokio's paused clock, as in a simulation.
    Portable,
    /// A Linux timerfd, which follows real time only.
    #[cfg(target_os = "linux")]
    Precise(tokio::io::unix::AsyncFd<std::os::fd::OwnedFd>),
}

impl Timer {
    /// Returns the most precise timer that this system offers.
    pub(crate) fn precise() -> Timer {
        #[cfg(target_os = "linux")]
        if let Ok(fd) = timerfd::open() {
            return Timer::Precise(fd);
        }
        Timer::Portable
    }

    /// Sleeps until `deadline`, and never returns early. If the deadline has already passed, the function still lets
    /// other tasks run first.
    pub(crate) async fn sleep_until(&self, deadline: Instant) {
        if Instant::now() >= deadline {
            return tokio::task::yield_now().await;
        }
        #[cfg(target_os = "linux")]
        if let Timer::Precise(fd) = self
            && timerfd::sleep_until(fd, deadline).await.is_ok()
        {
            return;
        }
        tokio::time::sleep_until(deadline).await;
    }
}

#[cfg(target_os = "linux")]
mod timerfd {
    use std::io;
    use std::os::fd::OwnedFd;

    use rustix::time::{Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};
    use tokio::io::unix::AsyncFd;
    use tokio::time::Instant;

    /// Creates a timerfd on the monotonic clock, and registers it with the runtime.
    pub(super) fn open() -> io::Result<AsyncFd<OwnedFd>> {
        let fd =
            rustix::time::timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC)?;
        crate::net::async_fd::for_reading(fd)
    }

    /// Arms the timer and waits, again and again until `deadline` has passed.
    pub(super) async fn sleep_until(fd: &AsyncFd<OwnedFd>, deadline: Instant) -> io::Result<()> {
        while let Some(remaining) =
            deadline.checked_duration_since(Instant::now()).filter(|remaining| !remaining.is_zero())
        {
            let it_value = Timespec::try_from(remaining).map_err(io::Error::other)?;
            // Setting the timer clears its count of expirations, so the descriptor never needs to be read.
            rustix::time::timerfd_settime(
                fd,
                TimerfdTimerFlags::empty(),
                &Itimerspec { it_interval: Timespec::default(), it_value },
            )?;
            fd.readable().await?.clear_ready();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn neither_timer_wakes_early_or_hangs() {
        for timer in [Timer::Portable, Timer::precise()] {
            for micros in [0, 1, 300, 2500, 2500] {
                let deadline = Instant::now() + Duration::from_micros(micros);
                tokio::time::timeout(Duration::from_secs(30), timer.sleep_until(deadline)).await.unwrap();
                assert!(Instant::now() >= deadline);
            }
        }
    }
}
