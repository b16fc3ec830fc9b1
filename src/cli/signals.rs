//! The first request to stop starts a drain, and the second exits at once.

use std::future::poll_fn;
use std::io;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::sync::oneshot;

use super::logging;

/// Listens on a thread of its own, so that the second request is heard even if the server is stuck or flushing. They
/// are heard from this call on, so that none can come too early or between two waits.
pub(super) fn first_stop() -> io::Result<oneshot::Receiver<()>> {
    let runtime = super::runtime(1)?;
    let (mut stops, (tell, first)) = (runtime.block_on(async { stops() })?, oneshot::channel());
    let listen = async move {
        any(&mut stops).await;
        let _ = tell.send(());
        any(&mut stops).await;
        tracing::warn!("a second signal came, so the server exits at once");
        logging::flush(Duration::from_millis(200));
        std::process::exit(1)
    };
    std::thread::Builder::new().name("tickback-signals".into()).spawn(move || runtime.block_on(listen))?;
    Ok(first)
}

/// One kind of signal or console event.
pub(super) type Source = Box<dyn FnMut(&mut Context<'_>) -> Poll<Option<()>> + Send>;

macro_rules! source {
    ($listener:expr) => {{
        let mut listener = $listener?;
        Box::new(move |context: &mut Context<'_>| listener.poll_recv(context)) as Source
    }};
}

pub(super) async fn any(sources: &mut [Source]) {
    poll_fn(
        |context| if sources.iter_mut().any(|poll| poll(context).is_ready()) { Poll::Ready(()) } else { Poll::Pending },
    )
    .await;
}

#[cfg(unix)]
fn stops() -> io::Result<Vec<Source>> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok(vec![source!(signal(SignalKind::interrupt())), source!(signal(SignalKind::terminate()))])
}

/// After a close or a shutdown, Windows allows a few seconds and then ends the process.
#[cfg(windows)]
fn stops() -> io::Result<Vec<Source>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
    Ok(vec![source!(ctrl_c()), source!(ctrl_break()), source!(ctrl_close()), source!(ctrl_shutdown())])
}

/// What asks for files to be reopened. Call it inside a runtime.
#[cfg(unix)]
pub(super) fn hangups() -> io::Result<Vec<Source>> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok(vec![source!(signal(SignalKind::hangup()))])
}

#[cfg(windows)]
pub(super) fn hangups() -> io::Result<Vec<Source>> {
    Ok(Vec::new())
}
