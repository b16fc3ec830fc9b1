//! The transport's one background task. It sleeps until a tick, a timer or a packet needs it. It then reads the socket,
//! wakes the rooms that are due, and serves the connections that cannot wait for a tick.

use std::collections::{BTreeMap, BTreeSet};
use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::runtime::{self, Handle, RuntimeFlavor};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::read_policy::NextRead;
use super::sending::SendBuffers;
use super::shared::Transport;
use super::state::{ConnectionCell, ConnectionState};
use super::timer::Timer;
use crate::lock;

/// The most connections that get a turn before other tasks may run, so that many handshakes cannot hold up a tick.
const MAX_TURNS_PER_PASS: usize = 16;
/// How long to wait before sending again, when the socket's send buffer is full.
const SEND_RETRY_PAUSE: Duration = Duration::from_millis(1);

/// Starts the driver, which sleeps on the timer from `make_timer`. It ends with the current runtime at the latest.
///
/// On a runtime with several workers, the driver gets a thread of its own. A task that a room wakes waits on that
/// room's worker, where no other worker can take it over, so one slow room could otherwise hold up every other room.
pub(super) fn spawn(transport: Arc<Transport>, make_timer: fn() -> Timer) -> io::Result<JoinHandle<()>> {
    let run = async move { Driver::new(transport, make_timer()).run().await };
    if Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread {
        return Ok(tokio::spawn(run));
    }
    let own_runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let (stop_on_drop, stopped) = oneshot::channel::<()>();
    let thread = tokio::task::spawn_blocking(move || {
        own_runtime.block_on(async {
            tokio::select! {
                biased;
                _ = stopped => {}
                () = run => {}
            }
        });
    });
    Ok(tokio::spawn(async move {
        let _stop_on_drop = stop_on_drop;
        let _ = thread.await;
    }))
}

/// The state that only the driver's task uses. Connections are named by their serial numbers.
struct Driver {
    transport: Arc<Transport>,
    timer: Timer,
    /// The connections whose timers the driver runs, in order of their next deadlines.
    timeouts: BTreeMap<(Instant, u64), Arc<ConnectionCell>>,
    /// The deadline under which each connection is in `timeouts`.
    deadlines: BTreeMap<u64, Instant>,
    /// The connections whose packets must be read as they arrive.
    impatient: BTreeSet<u64>,
    buffers: SendBuffers,
}

impl Driver {
    fn new(transport: Arc<Transport>, timer: Timer) -> Driver {
        Driver {
            transport,
            timer,
            timeouts: BTreeMap::new(),
            deadlines: BTreeMap::new(),
            impatient: BTreeSet::new(),
            buffers: SendBuffers::default(),
        }
    }

    /// Runs until the endpoint has closed and its last connection has gone.
    async fn run(mut self) {
        while !lock(&self.transport.router).is_finished() {
            let mut has_slept = false;
            poll_fn(|context| {
                let work = self.poll_work(context);
                has_slept |= work.is_pending();
                work
            })
            .await;
            if !has_slept {
                tokio::task::yield_now().await;
            }
            self.pass();
        }
    }

    /// Returns ready if there is anything to do, and otherwise has the task woken when there is.
    fn poll_work(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let transport = &*self.transport;
        let outlook = transport.agenda.watch(context.waker());
        let can_send = transport.backlog.is_empty();
        let can_wait_for_tick = self.impatient.is_empty() && transport.socket.has_timestamps();
        let router = lock(&transport.router);
        if router.is_behind || router.is_finished() || (outlook.has_connections && can_send) {
            return Poll::Ready(());
        }
        let read_at = router.read_at;
        let next_read = match router.policy.next_read(read_at, outlook.next_tick.filter(|_| can_wait_for_tick)) {
            // Packets must not wait at all if their times of arrival are unknown.
            _ if !transport.socket.has_timestamps() => NextRead::OnArrival,
            next_read => next_read,
        };
        drop(router);

        if next_read != NextRead::OnArrival {
            transport.socket.stop_watching();
        } else if transport.socket.poll_readable(context).is_ready() {
            return Poll::Ready(());
        }
        let poll_at = if let NextRead::At(time) = next_read { Some(time) } else { None };
        let send_at = if can_send {
            self.timeouts.first_key_value().map(|(&(deadline, _), _)| deadline)
        } else {
            Some(read_at + SEND_RETRY_PAUSE)
        };
        match [outlook.next_tick, poll_at, send_at].into_iter().flatten().min() {
            Some(deadline) => self.timer.poll_until(context, deadline),
            None => Poll::Pending,
        }
    }

    /// Reads the socket, wakes the rooms that are due, and gives turns to the connections that need the driver.
    fn pass(&mut self) {
        let transport = Arc::clone(&self.transport);
        let now = transport.read();
        transport.agenda.wake_rooms(now);
        // While the send buffer is full, downloads pause, and leave what room there is to the rooms' snapshots.
        if !transport.backlog.retry(&*transport.socket) {
            return;
        }
        while let Some(timeout) = self.timeouts.first_entry().filter(|timeout| timeout.key().0 <= now) {
            let cell = timeout.remove();
            self.deadlines.remove(&cell.serial);
            transport.agenda.update(&cell, ConnectionState::call_driver);
        }
        for _ in 0..MAX_TURNS_PER_PASS {
            let Some(cell) = transport.agenda.next_connection() else { break };
            self.serve(&cell);
        }
    }

    /// Does for one connection as much as its schedule leaves to the driver, and notes what it needs next.
    fn serve(&mut self, cell: &Arc<ConnectionCell>) {
        let transport = &*self.transport;
        let is_sent_by_driver = transport.agenda.update(cell, |state| {
            state.leave_agenda();
            state.receive();
            state.is_sent_by_driver()
        });
        if is_sent_by_driver {
            transport.give_turn(cell, transport.time_for_sending(), &mut self.buffers);
            transport.send(&mut self.buffers.batch);
        }

        let mut state = lock(&cell.state);
        if state.is_impatient() {
            self.impatient.insert(cell.serial);
        } else {
            self.impatient.remove(&cell.serial);
        }
        if let Some(earlier) = self.deadlines.remove(&cell.serial) {
            self.timeouts.remove(&(earlier, cell.serial));
        }
        if let Some(deadline) = state.driver_deadline() {
            self.deadlines.insert(cell.serial, deadline);
            self.timeouts.insert((deadline, cell.serial), Arc::clone(cell));
        }
    }
}
