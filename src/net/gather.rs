//! A server's socket on Linux. When many clients send, it is read once a millisecond, and not as each packet comes.
//!
//! That saves wake-ups. A packet's time of arrival is blurred by a sixteenth of a tick, which a client's clock takes
//! for jitter.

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

use super::watch;
use crate::lock;

/// tokio's timer rounds this up to its next millisecond.
const PAUSE: Duration = Duration::from_micros(1);
const REVIEW_EVERY: Duration = Duration::from_millis(100);
/// In packets a second: fifty clients. Once busy, a socket stays so down to two thirds of that.
const BUSY: f64 = 3000.0;

#[derive(Debug)]
pub(super) struct GatheringSocket {
    socket: Arc<UdpSocket>,
    state: UdpSocketState,
    reader: Mutex<Reader>,
    /// How often the system's buffer has had no room for a packet.
    refusals: AtomicU64,
}

#[derive(Debug)]
struct Reader {
    wait: Wait,
    reviewed_at: Instant,
    packets: usize,
}

#[derive(Debug)]
enum Wait {
    ForPacket(AsyncFd<Arc<UdpSocket>>),
    /// The runtime does not watch the socket meanwhile, since each packet would still wake it.
    ForTimer(Pin<Box<Sleep>>),
}

impl Wait {
    fn for_packet(socket: &Arc<UdpSocket>) -> io::Result<Wait> {
        watch::for_reading(Arc::clone(socket)).map(Wait::ForPacket)
    }
}

impl GatheringSocket {
    pub(super) fn new(socket: UdpSocket) -> io::Result<GatheringSocket> {
        let (state, socket) = (UdpSocketState::new((&socket).into())?, Arc::new(socket));
        let reader = Reader { wait: Wait::for_packet(&socket)?, reviewed_at: Instant::now(), packets: 0 };
        Ok(GatheringSocket { socket, state, reader: Mutex::new(reader), refusals: AtomicU64::new(0) })
    }

    /// Chooses how to wait, by how many packets have lately come.
    fn review(&self, reader: &mut Reader) {
        let elapsed = reader.reviewed_at.elapsed();
        if elapsed < REVIEW_EVERY {
            return;
        }
        let rate = std::mem::take(&mut reader.packets) as f64 / elapsed.as_secs_f64();
        reader.reviewed_at += elapsed;
        match reader.wait {
            Wait::ForPacket(_) if rate > BUSY => reader.wait = Wait::ForTimer(Box::pin(sleep(PAUSE))),
            Wait::ForTimer(_) if rate < BUSY / 1.5 => {
                // If that fails, the timer still works.
                if let Ok(wait) = Wait::for_packet(&self.socket) {
                    reader.wait = wait;
                }
            }
            _ => {}
        }
    }
}

impl AsyncUdpSocket for GatheringSocket {
    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let (mut reader, most) = (lock(&self.reader), buffers.len());
        // No error of one packet may end the endpoint.
        let mut receive = || self.state.recv((&*self.socket).into(), buffers, metas).unwrap_or(0);
        loop {
            let count = match &mut reader.wait {
                Wait::ForPacket(watched) => {
                    let (mut readiness, count) = (ready!(watched.poll_read_ready(context))?, receive());
                    if count < most {
                        readiness.clear_ready();
                    }
                    count
                }
                Wait::ForTimer(timer) => {
                    ready!(timer.as_mut().poll(context));
                    let count = receive();
                    if count < most {
                        timer.as_mut().reset(Instant::now() + PAUSE);
                    }
                    count
                }
            };
            reader.packets += count;
            self.review(&mut reader);
            if count > 0 {
                return Poll::Ready(Ok(count));
            }
        }
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        self.state.send((&*self.socket).into(), transmit).inspect_err(|_| _ = self.refusals.fetch_add(1, Relaxed))
    }

    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(Backoff { refusals: self.refusals.load(Relaxed), socket: self, timer: None })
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

/// Has a connection wait a millisecond after the system has refused a packet.
#[derive(Debug)]
struct Backoff {
    socket: Arc<GatheringSocket>,
    refusals: u64,
    timer: Option<Pin<Box<Sleep>>>,
}

impl UdpPoller for Backoff {
    fn poll_writable(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        let refusals = self.socket.refusals.load(Relaxed);
        if refusals != self.refusals {
            ready!(self.timer.get_or_insert_with(|| Box::pin(sleep(PAUSE))).as_mut().poll(context));
            (self.refusals, self.timer) = (refusals, None);
        }
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;

    use super::*;

    /// Sends `count` packets, and takes them all.
    async fn pass(socket: &GatheringSocket, count: u8) {
        let sender = UdpSocket::bind("127.0.0.1:0").unwrap();
        (0..count).for_each(|number| _ = sender.send_to(&[number], socket.local_addr().unwrap()).unwrap());
        let (mut bytes, mut metas, mut taken) = ([[0; 64]; 4], [RecvMeta::default(); 4], Vec::new());
        while taken.len() < count.into() {
            let mut buffers = bytes.each_mut().map(|it| IoSliceMut::new(it));
            let receive = poll_fn(|context| socket.poll_recv(context, &mut buffers, &mut metas));
            let received = tokio::time::timeout(Duration::from_secs(30), receive).await.unwrap().unwrap();
            taken.extend(bytes[..received].iter().map(|packet| packet[0]));
        }
        assert_eq!(taken, Vec::from_iter(0..count));
    }

    #[tokio::test]
    async fn no_packet_is_left_waiting_as_it_gets_busy_and_calm_again() {
        let socket = GatheringSocket::new(UdpSocket::bind("127.0.0.1:0").unwrap()).unwrap();
        for (packets, is_busy) in [(0, false), (usize::MAX / 2, true), (0, false)] {
            lock(&socket.reader).reviewed_at = Instant::now() - REVIEW_EVERY;
            lock(&socket.reader).packets = packets;
            pass(&socket, 1).await;
            assert_eq!(matches!(lock(&socket.reader).wait, Wait::ForTimer(_)), is_busy);
            for count in [1, 4, 9] {
                lock(&socket.reader).reviewed_at = Instant::now() + Duration::from_secs(3600);
                pass(&socket, count).await;
            }
        }
    }

    #[tokio::test]
    async fn a_sender_waits_once_after_a_refusal() {
        let socket = Arc::new(GatheringSocket::new(UdpSocket::bind("127.0.0.1:0").unwrap()).unwrap());
        let mut poller = Arc::clone(&socket).create_io_poller();
        tokio::time::pause();
        for (refusals, waits) in [(0, false), (1, true), (0, false)] {
            socket.refusals.fetch_add(refusals, Relaxed);
            let began = Instant::now();
            poll_fn(|context| poller.as_mut().poll_writable(context)).await.unwrap();
            assert_eq!(!began.elapsed().is_zero(), waits);
        }
    }
}
