//! The one timer of the transport's driver, which wakes the server for each tick and for QUIC's timeouts.
//!
//! tokio's own timer rounds up to a whole millisecond, so on Linux the driver uses a more precise timerfd.

use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::time::{Instant, Sleep};

/// A timer that one task can wait on, again and again.
pub(crate) struct Timer {
    /// tokio's timer, which works on every system and under the paused clock of `tickback sim`.
    portable: Pin<Box<Sleep>>,
    /// A timerfd, which follows real time only. It is used in place of `portable` for as long as it works.
    #[cfg(target_os = "linux")]
    precise: Option<timerfd::TimerFd>,
}

impl Timer {
    /// Returns a timer that uses tokio's clock alone.
    pub(crate) fn portable() -> Timer {
        Timer {
            portable: Box::pin(tokio::time::sleep_until(Instant::now())),
            #[cfg(target_os = "linux")]
            precise: None,
        }
    }

    /// Returns the most precise timer that this system offers.
    pub(crate) fn precise() -> Timer {
        #[cfg(target_os = "linux")]
        return Timer { precise: timerfd::TimerFd::open().ok(), ..Timer::portable() };
        #[cfg(not(target_os = "linux"))]
        Timer::portable()
    }

    /// Returns ready if `deadline` has passed, and otherwise has the task woken at that time.
    pub(super) fn poll_until(&mut self, context: &mut Context<'_>, deadline: Instant) -> Poll<()> {
        if Instant::now() >= deadline {
            return Poll::Ready(());
        }
        #[cfg(target_os = "linux")]
        match self.precise.as_mut().map(|timer| timer.poll_until(context, deadline)) {
            Some(Poll::Ready(Ok(()))) => return Poll::Ready(()),
            Some(Poll::Pending) => return Poll::Pending,
            Some(Poll::Ready(Err(_))) | None => self.precise = None,
        }
        if self.portable.deadline() != deadline {
            self.portable.as_mut().reset(deadline);
        }
        self.portable.as_mut().poll(context)
    }
}

#[cfg(target_os = "linux")]
mod timerfd {
    use std::io;
    use std::os::fd::OwnedFd;
    use std::task::{Context, Poll, ready};

    use rustix::time::{Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};
    use tokio::io::unix::AsyncFd;
    use tokio::time::Instant;

    /// A timerfd on the monotonic clock, which is registered with the runtime.
    pub(super) struct TimerFd {
        fd: AsyncFd<OwnedFd>,
        /// The deadline that the timer is set to, until it has fired.
        armed_for: Option<Instant>,
    }

    impl TimerFd {
        pub(super) fn open() -> io::Result<TimerFd> {
            let flags = TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC;
            let fd = rustix::time::timerfd_create(TimerfdClockId::Monotonic, flags)?;
            Ok(TimerFd { fd: crate::net::async_fd::for_reading(fd)?, armed_for: None })
        }

        /// Sets the timer to `deadline` unless it is set already, and returns ready once that time has passed.
        pub(super) fn poll_until(&mut self, context: &mut Context<'_>, deadline: Instant) -> Poll<io::Result<()>> {
            loop {
                let remaining = deadline.saturating_duration_since(Instant::now());
                if remaining.is_zero() {
                    return Poll::Ready(Ok(()));
                }
                // The timer fired for an earlier deadline, if it is readable now.
                if let Poll::Ready(readiness) = self.fd.poll_read_ready(context) {
                    readiness?.clear_ready();
                    self.armed_for = None;
                }
                if self.armed_for != Some(deadline) {
                    let it_value = Timespec::try_from(remaining).map_err(io::Error::other)?;
                    let setting = Itimerspec { it_interval: Timespec::default(), it_value };
                    // Setting the timer clears its count of expirations, so the descriptor never needs to be read.
                    rustix::time::timerfd_settime(&self.fd, TimerfdTimerFlags::empty(), &setting)?;
                    self.armed_for = Some(deadline);
                }
                drop(ready!(self.fd.poll_read_ready(context))?);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn neither_timer_wakes_early_or_hangs() {
        for mut timer in [Timer::portable(), Timer::precise()] {
            for micros in [0, 1, 300, 2500, 2500] {
                let deadline = Instant::now() + Duration::from_micros(micros);
                let wait = poll_fn(|context| timer.poll_until(context, deadline));
                tokio::time::timeout(Duration::from_secs(30), wait).await.unwrap();
                assert!(Instant::now() >= deadline);
            }
        }
    }
}
