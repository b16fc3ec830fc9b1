//! Listens for requests to stop. The first starts a drain, and the second exits as soon as nothing would be lost.

use std::future::poll_fn;
use std::io;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::sync::oneshot;

use super::logging;
use crate::lock;

/// How soon a request to stop must be obeyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Urgency {
    /// Running matches may go on for the drain's time.
    Drain,
    /// Matches must end at once. Windows kills a process about 5 s after its console is closed.
    Immediate,
}

/// Each system's signals have types of their own, which share only this method.
type PollSignal = Box<dyn FnMut(&mut Context<'_>) -> Poll<Option<()>> + Send>;

/// One kind of signal or console event.
pub(super) struct Source {
    urgency: Urgency,
    poll: PollSignal,
}

macro_rules! source {
    ($urgency:expr, $listener:expr) => {{
        let mut listener = $listener?;
        Source { urgency: $urgency, poll: Box::new(move |context: &mut Context<'_>| listener.poll_recv(context)) }
    }};
}

/// Holds what must be done if a second request makes the process exit, since no destructor runs then.
#[derive(Clone, Default)]
pub(super) struct ExitHook(Arc<Mutex<Option<Cleanup>>>);

type Cleanup = Box<dyn FnOnce() + Send>;

impl ExitHook {
    pub(super) fn set(&self, cleanup: impl FnOnce() + Send + 'static) {
        *lock(&self.0) = Some(Box::new(cleanup));
    }

    fn run(&self) {
        if let Some(cleanup) = lock(&self.0).take() {
            cleanup();
        }
    }
}

/// Listens to `sources` on a thread of its own, so that the second request is heard even if the server is stuck or
/// flushing. They are heard from this call on, so that none can come too early or between two waits. The receiver
/// gets the first request.
pub(super) fn listen(sources: fn() -> io::Result<Vec<Source>>) -> io::Result<(oneshot::Receiver<Urgency>, ExitHook)> {
    let runtime = super::runtime(1)?;
    let mut sources = runtime.block_on(async { sources() })?;
    let ((tell, first), hook) = (oneshot::channel(), ExitHook::default());
    let before_exit = hook.clone();
    let listen = async move {
        let _ = tell.send(any(&mut sources).await);
        any(&mut sources).await;
        tracing::warn!("a second signal came, so the server exits at once");
        before_exit.run();
        logging::flush(Duration::from_millis(200));
        std::process::exit(1)
    };
    std::thread::Builder::new().name("tickback-signals".into()).spawn(move || runtime.block_on(listen))?;
    Ok((first, hook))
}

/// Waits for any of `sources`.
pub(super) async fn any(sources: &mut [Source]) -> Urgency {
    poll_fn(|context| {
        let heard = sources.iter_mut().find_map(|source| (source.poll)(context).is_ready().then_some(source.urgency));
        heard.map_or(Poll::Pending, Poll::Ready)
    })
    .await
}

/// What stops `serve`. Call it inside a runtime.
#[cfg(unix)]
pub(super) fn stops() -> io::Result<Vec<Source>> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok(vec![
        source!(Urgency::Drain, signal(SignalKind::interrupt())),
        source!(Urgency::Drain, signal(SignalKind::terminate())),
    ])
}

#[cfg(windows)]
pub(super) fn stops() -> io::Result<Vec<Source>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
    Ok(vec![
        source!(Urgency::Drain, ctrl_c()),
        source!(Urgency::Drain, ctrl_break()),
        source!(Urgency::Immediate, ctrl_close()),
        source!(Urgency::Immediate, ctrl_shutdown()),
    ])
}

/// What asks `serve` to reopen its files. A terminal that closes sends it too. Call it inside a runtime.
#[cfg(unix)]
pub(super) fn hangups() -> io::Result<Vec<Source>> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok(vec![source!(Urgency::Immediate, signal(SignalKind::hangup()))])
}

#[cfg(windows)]
pub(super) fn hangups() -> io::Result<Vec<Source>> {
    Ok(Vec::new())
}

/// What stops a command that has no files to reopen, and that should end with its terminal.
pub(super) fn stops_and_hangups() -> io::Result<Vec<Source>> {
    Ok(stops()?.into_iter().chain(hangups()?).collect())
}
