//! The server's UDP socket on Linux, which reads packets in batches under load. quinn drives the socket.
//!
//! When many clients are sending, the socket is read once a millisecond instead of as each packet arrives, which saves
//! wake-ups. Batching blurs a packet's arrival time by a sixteenth of a tick, which a client's clock estimate treats as
//! jitter.

use std::io::{self, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use quinn::udp::{RecvMeta, Transmit, UdpSocketState};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::io::unix::AsyncFd;
use tokio::time::{Instant, Sleep, sleep};

use super::async_fd;
use crate::lock;

/// The pause between batched reads, and after a failed send. tokio's timer rounds the pause up to its next millisecond.
const PAUSE: Duration = Duration::from_micros(1);
/// How often the packet rate is measured.
const RATE_INTERVAL: Duration = Duration::from_millis(100);
/// The packet rate above which reads are batched: that of fifty clients. Batching goes on until the rate falls below
/// two thirds of this figure.
const BUSY_PACKETS_PER_S: f64 = 3000.0;

/// A UDP socket that is woken by each packet while traffic is light, and is polled on a timer while traffic is heavy.
#[derive(Debug)]
pub(super) struct BatchingSocket {
    socket: Arc<UdpSocket>,
    state: UdpSocketState,
    reader: Mutex<Reader>,
    /// How many sends have failed because the system's buffer had no room for the packet.
    send_failures: AtomicU64,
}

/// The state of the socket's receiving side.
#[derive(Debug)]
struct Reader {
    wait_mode: WaitMode,
    /// The time at which the packet rate was last measured.
    measured_at: Instant,
    /// The number of packets received since `measured_at`.
    packets: usize,
}

/// The event that the reader waits for before it reads the socket again.
#[derive(Debug)]
enum WaitMode {
    /// The reader wakes as soon as a packet arrives.
    ForPacket(AsyncFd<Arc<UdpSocket>>),
    /// The reader wakes on a timer. The socket is not registered with the runtime meanwhile, since each packet would
    /// still wake the runtime.
    ForTimer(Pin<Box<Sleep>>),
}

impl WaitMode {
    /// Registers `socket` with the runtime, so that each packet wakes the reader.
    fn for_packet(socket: &Arc<UdpSocket>) -> io::Result<WaitMode> {
        async_fd::for_reading(Arc::clone(socket)).map(WaitMode::ForPacket)
    }
}

impl BatchingSocket {
    /// Wraps `socket`, which at first wakes for each packet. Call this inside a tokio runtime.
    pub(super) fn new(socket: UdpSocket) -> io::Result<BatchingSocket> {
        let state = UdpSocketState::new((&socket).into())?;
        let socket = Arc::new(socket);
        let reader = Reader { wait_mode: WaitMode::for_packet(&socket)?, measured_at: Instant::now(), packets: 0 };
        Ok(BatchingSocket { socket, state, reader: Mutex::new(reader), send_failures: AtomicU64::new(0) })
    }

    /// Switches the reader's wait mode if the recent packet rate calls for it. Does nothing until `RATE_INTERVAL` has
    /// passed since the last measurement.
    fn update_wait_mode(&self, reader: &mut Reader) {
        let elapsed = reader.measured_at.elapsed();
        if elapsed < RATE_INTERVAL {
            return;
        }
        let rate = std::mem::take(&mut reader.packets) as f64 / elapsed.as_secs_f64();
        reader.measured_at += elapsed;
        match reader.wait_mode {
            WaitMode::ForPacket(_) if rate > BUSY_PACKETS_PER_S => {
                reader.wait_mode = WaitMode::ForTimer(Box::pin(sleep(PAUSE)))
            }
            WaitMode::ForTimer(_) if rate < BUSY_PACKETS_PER_S / 1.5 => {
                // If the socket cannot be registered, the timer still works.
                if let Ok(wait_mode) = WaitMode::for_packet(&self.socket) {
                    reader.wait_mode = wait_mode;
                }
            }
            _ => {}
        }
    }
}

impl AsyncUdpSocket for BatchingSocket {
    /// Waits for a packet or for the timer, as the wait mode says, and then reads packets into `buffers`. Returns how
    /// many buffers were filled, which is never 0.
    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let mut reader = lock(&self.reader);
        let capacity = buffers.len();
        // Errors are ignored, since one packet's error must not end the endpoint.
        let mut receive = || self.state.recv((&*self.socket).into(), buffers, metas).unwrap_or(0);
        loop {
            let count = match &mut reader.wait_mode {
                WaitMode::ForPacket(watched) => {
                    let mut readiness = ready!(watched.poll_read_ready(context))?;
                    let count = receive();
                    if count < capacity {
                        readiness.clear_ready();
                    }
                    count
                }
                WaitMode::ForTimer(timer) => {
                    ready!(timer.as_mut().poll(context));
                    let count = receive();
                    if count < capacity {
                        timer.as_mut().reset(Instant::now() + PAUSE);
                    }
                    count
                }
            };
            reader.packets += count;
            self.update_wait_mode(&mut reader);
            if count > 0 {
                return Poll::Ready(Ok(count));
            }
        }
    }

    /// Sends without blocking, and counts a failure so that each `SendBackoff` pauses. The only failure is
    /// `WouldBlock`, for a full send buffer, since quinn's `send` discards every other error.
    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        self.state.send((&*self.socket).into(), transmit).inspect_err(|_| _ = self.send_failures.fetch_add(1, Relaxed))
    }

    /// Returns the poller on which one connection waits before it sends.
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(SendBackoff { send_failures: self.send_failures.load(Relaxed), socket: self, timer: None })
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    fn may_fragment(&self) -> bool {
        self.state.may_fragment()
    }

    fn max_transmit_segments(&self) -> usize {
        self.state.max_gso_segments()
    }

    fn max_receive_segments(&self) -> usize {
        self.state.gro_segments()
    }
}

/// Makes a connection wait a millisecond before sending, after any send on the socket has failed.
#[derive(Debug)]
struct SendBackoff {
    socket: Arc<BatchingSocket>,
    /// The socket's count of failed sends when this poller last waited.
    send_failures: u64,
    timer: Option<Pin<Box<Sleep>>>,
}

impl UdpPoller for SendBackoff {
    /// Returns ready at once, unless a send has failed since the last wait. The socket is never asked whether it is
    /// writable.
    fn poll_writable(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        let send_failures = self.socket.send_failures.load(Relaxed);
        if send_failures != self.send_failures {
            ready!(self.timer.get_or_insert_with(|| Box::pin(sleep(PAUSE))).as_mut().poll(context));
            self.send_failures = send_failures;
            self.timer = None;
        }
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;

    use super::*;

    /// Sends `count` packets to `socket`, and checks that the socket receives them all in order.
    async fn send_and_receive(socket: &BatchingSocket, count: u8) {
        let sender = UdpSocket::bind("127.0.0.1:0").unwrap();
        (0..count).for_each(|number| _ = sender.send_to(&[number], socket.local_addr().unwrap()).unwrap());
        let (mut bytes, mut metas, mut taken) = ([[0; 64]; 4], [RecvMeta::default(); 4], Vec::new());
        while taken.len() < count.into() {
            let mut buffers = bytes.each_mut().map(|buffer| IoSliceMut::new(buffer));
            let receive = poll_fn(|context| socket.poll_recv(context, &mut buffers, &mut metas));
            let received = tokio::time::timeout(Duration::from_secs(30), receive).await.unwrap().unwrap();
            taken.extend(bytes[..received].iter().map(|packet| packet[0]));
        }
        assert_eq!(taken, Vec::from_iter(0..count));
    }

    #[tokio::test]
    async fn no_packet_is_left_waiting_as_the_socket_gets_busy_and_calm_again() {
        let socket = BatchingSocket::new(UdpSocket::bind("127.0.0.1:0").unwrap()).unwrap();
        for (packets, is_busy) in [(0, false), (usize::MAX / 2, true), (0, false)] {
            lock(&socket.reader).measured_at = Instant::now() - RATE_INTERVAL;
            lock(&socket.reader).packets = packets;
            send_and_receive(&socket, 1).await;
            assert_eq!(matches!(lock(&socket.reader).wait_mode, WaitMode::ForTimer(_)), is_busy);
            for count in [1, 4, 9] {
                lock(&socket.reader).measured_at = Instant::now() + Duration::from_secs(3600);
                send_and_receive(&socket, count).await;
            }
        }
    }

    #[tokio::test]
    async fn a_sender_waits_once_after_a_failed_send() {
        let socket = Arc::new(BatchingSocket::new(UdpSocket::bind("127.0.0.1:0").unwrap()).unwrap());
        let mut poller = Arc::clone(&socket).create_io_poller();
        tokio::time::pause();
        for (send_failures, waits) in [(0, false), (1, true), (0, false)] {
            socket.send_failures.fetch_add(send_failures, Relaxed);
            let began = Instant::now();
            poll_fn(|context| poller.as_mut().poll_writable(context)).await.unwrap();
            assert_eq!(!began.elapsed().is_zero(), waits);
        }
    }
}
