//! Listens for the signals and console events that ask a command to stop.
//!
//! The first request is passed to the command, which stops in an orderly way. A second request runs the `ExitHook` and
//! then exits the process at once. `serve`, `play` and `inspect` use this module.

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
    /// Running matches may go on for the seconds that the config's `server.drain_s` gives.
    Drain,
    /// Matches must end at once. Windows kills a process about 5 s after its console is closed.
    Immediate,
}

/// A function that polls for one signal. Each system's signals have their own types, which have only `poll_recv` in
/// common.
type PollSignal = Box<dyn FnMut(&mut Context<'_>) -> Poll<Option<()>> + Send>;

/// A listener for one kind of signal or console event, with the urgency of that signal.
pub(super) struct SignalListener {
    urgency: Urgency,
    poll: PollSignal,
}

/// Makes a `SignalListener` from an urgency and the `io::Result` of registering a tokio signal. An error returns from
/// the caller.
macro_rules! source {
    ($urgency:expr, $listener:expr) => {{
        let mut listener = $listener?;
        SignalListener {
            urgency: $urgency,
            poll: Box::new(move |context: &mut Context<'_>| listener.poll_recv(context)),
        }
    }};
}

/// Holds the cleanup to run if a second request makes the process exit, since no destructor runs then.
#[derive(Clone, Default)]
pub(super) struct ExitHook(Arc<Mutex<Option<Cleanup>>>);

type Cleanup = Box<dyn FnOnce() + Send>;

impl ExitHook {
    /// Sets the `cleanup` to run, in place of any earlier cleanup.
    pub(super) fn set(&self, cleanup: impl FnOnce() + Send + 'static) {
        *lock(&self.0) = Some(Box::new(cleanup));
    }

    fn run(&self) {
        if let Some(cleanup) = lock(&self.0).take() {
            cleanup();
        }
    }
}

/// Starts listening for the signals that `sources` registers. Returns a receiver for the first request's urgency, and
/// the hook that runs on the second request.
///
/// The listening has its own thread, so the second request works even if the server is stuck or flushing. The signals
/// are registered before this call returns and stay registered, so no signal can be missed.
pub(super) fn listen(
    sources: fn() -> io::Result<Vec<SignalListener>>,
) -> io::Result<(oneshot::Receiver<Urgency>, ExitHook)> {
    let runtime = super::runtime(1)?;
    let mut sources = runtime.block_on(async { sources() })?;
    let (first_tx, first) = oneshot::channel();
    let hook = ExitHook::default();
    let before_exit = hook.clone();
    let listen = async move {
        let _ = first_tx.send(wait_for_any(&mut sources).await);
        wait_for_any(&mut sources).await;
        tracing::warn!("a second signal came, so the server exits at once");
        before_exit.run();
        logging::flush(Duration::from_millis(200));
        std::process::exit(1)
    };
    std::thread::Builder::new().name("tickback-signals".into()).spawn(move || runtime.block_on(listen))?;
    Ok((first, hook))
}

/// Waits until any of `sources` receives its signal, and returns that signal's urgency.
pub(super) async fn wait_for_any(sources: &mut [SignalListener]) -> Urgency {
    poll_fn(|context| {
        let received =
            sources.iter_mut().find_map(|source| (source.poll)(context).is_ready().then_some(source.urgency));
        received.map_or(Poll::Pending, Poll::Ready)
    })
    .await
}

/// Registers the signals that stop a command, which are SIGINT and SIGTERM. Call this inside a tokio runtime.
#[cfg(unix)]
pub(super) fn stop_signals() -> io::Result<Vec<SignalListener>> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok(vec![
        source!(Urgency::Drain, signal(SignalKind::interrupt())),
        source!(Urgency::Drain, signal(SignalKind::terminate())),
    ])
}

/// Registers the console events that stop a command. Call this inside a tokio runtime.
#[cfg(windows)]
pub(super) fn stop_signals() -> io::Result<Vec<SignalListener>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
    Ok(vec![
        source!(Urgency::Drain, ctrl_c()),
        source!(Urgency::Drain, ctrl_break()),
        source!(Urgency::Immediate, ctrl_close()),
        source!(Urgency::Immediate, ctrl_shutdown()),
    ])
}

/// Registers SIGHUP, which asks `serve` to reopen its files. A terminal also sends SIGHUP when it closes. Call this
/// inside a tokio runtime.
#[cfg(unix)]
pub(super) fn hangup_signals() -> io::Result<Vec<SignalListener>> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok(vec![source!(Urgency::Immediate, signal(SignalKind::hangup()))])
}

/// Registers nothing, since Windows has no SIGHUP.
#[cfg(windows)]
pub(super) fn hangup_signals() -> io::Result<Vec<SignalListener>> {
    Ok(Vec::new())
}

/// Registers the signals that stop a command that has no files to reopen, and that should end when its terminal closes.
pub(super) fn stop_and_hangup_signals() -> io::Result<Vec<SignalListener>> {
    Ok(stop_signals()?.into_iter().chain(hangup_signals()?).collect())
}
