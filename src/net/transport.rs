//! QUIC's settings for a game. The defaults suit bulk transfer: under random loss they queue snapshots for seconds.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use quinn::congestion::{Controller, ControllerFactory, Cubic};
use quinn::{Connection, IdleTimeout, TransportConfig};
use quinn_proto::RttEstimator;

use crate::protocol::CloseCode;

/// Room for three full datagrams. A fourth pushes out the oldest, which is stale by then.
const DATAGRAM_QUEUE_BYTES: usize = 3600;
/// Full datagrams at 60 Hz for a round trip of almost a second.
const WINDOW_FLOOR_BYTES: u64 = 64 * 1024;
const STREAM_BUFFER_BYTES: u32 = 256 * 1024;

/// What both sides use. The peer may open no stream until the caller allows it.
pub(crate) fn transport(idle_timeout: Duration) -> TransportConfig {
    let mut config = TransportConfig::default();
    config
        .max_concurrent_bidi_streams(0u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .max_idle_timeout(IdleTimeout::try_from(idle_timeout).ok())
        .stream_receive_window(STREAM_BUFFER_BYTES.into())
        .receive_window(STREAM_BUFFER_BYTES.into())
        .send_window(STREAM_BUFFER_BYTES.into())
        .initial_rtt(Duration::from_millis(100))
        // Every datagram fits the smallest packet, so probing for more would only add a way to fail.
        .mtu_discovery_config(None)
        .datagram_send_buffer_size(DATAGRAM_QUEUE_BYTES)
        .datagram_receive_buffer_size(Some(64 * 1024))
        .congestion_controller_factory(Arc::new(FlooredFactory));
    config
}

/// Closes a connection. quinn holds a close back while stream data waits for the congestion window, and reads no more
/// acknowledgements that would open it. So the window is lifted first: only the close can use it.
pub(crate) fn close(connection: &Connection, code: CloseCode, reason: &str) {
    PathState::of(connection).is_closing.store(true, Ordering::Relaxed);
    connection.close(code.0.into(), reason.as_bytes());
}

/// What a connection shares with its congestion controller.
#[derive(Debug, Default)]
pub(crate) struct PathState {
    acknowledged: AtomicU64,
    is_closing: AtomicBool,
}

impl PathState {
    /// That of the path that `connection` is on now. A new path has a new one.
    pub(crate) fn of(connection: &Connection) -> Arc<PathState> {
        let controller = connection.congestion_state().into_any().downcast::<Floored>();
        controller.map(|floored| floored.path).unwrap_or_default()
    }

    /// How many packets have been acknowledged. QUIC tells only the congestion controller.
    pub(crate) fn acknowledged(&self) -> u64 {
        self.acknowledged.load(Ordering::Relaxed)
    }
}

/// Cubic, with a window that random loss cannot shrink below what a game sends. Real congestion shows as delay, and
/// the room answers that by sending less.
struct Floored {
    cubic: Cubic,
    path: Arc<PathState>,
}

struct FlooredFactory;

impl ControllerFactory for FlooredFactory {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        Box::new(Floored { cubic: Cubic::new(Arc::default(), now, mtu), path: Arc::default() })
    }
}

impl Controller for Floored {
    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, app_limited: bool, rtt: &RttEstimator) {
        self.path.acknowledged.fetch_add(1, Ordering::Relaxed);
        self.cubic.on_ack(now, sent, bytes, app_limited, rtt);
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, persistent: bool, lost_bytes: u64) {
        self.cubic.on_congestion_event(now, sent, persistent, lost_bytes);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.cubic.on_mtu_update(mtu);
    }

    fn window(&self) -> u64 {
        if self.path.is_closing.load(Ordering::Relaxed) {
            u64::MAX
        } else {
            self.cubic.window().max(WINDOW_FLOOR_BYTES)
        }
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Floored { cubic: self.cubic.clone(), path: Arc::clone(&self.path) })
    }

    fn initial_window(&self) -> u64 {
        WINDOW_FLOOR_BYTES
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
