//! QUIC's transport settings and congestion control, tuned for a game. The server and the client both use them.
//!
//! QUIC's defaults suit bulk transfer: under random packet loss, they queue snapshots for seconds.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use quinn::congestion::{Controller, ControllerFactory, Cubic};
use quinn::{Connection, EndpointConfig, IdleTimeout, TransportConfig};
use quinn_proto::RttEstimator;

use crate::Rng;
use crate::protocol::CloseCode;

/// The size of the send queue, which holds three full datagrams. A fourth datagram pushes out the oldest, which is
/// stale by then.
const DATAGRAM_QUEUE_BYTES: usize = 3600;
/// The smallest congestion window. This is enough for full datagrams at 60 Hz over a round trip of almost a second.
const WINDOW_FLOOR_BYTES: u64 = 64 * 1024;
/// The size of the flow control windows and of the send buffer for streams.
const STREAM_BUFFER_BYTES: u32 = 256 * 1024;

/// Returns the transport settings that both sides start from. A connection ends after `idle_timeout` of silence. The
/// peer may open no stream until the caller raises the limits.
pub(crate) fn transport_config(idle_timeout: Duration) -> TransportConfig {
    let mut config = TransportConfig::default();
    config
        .max_concurrent_bidi_streams(0u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .max_idle_timeout(IdleTimeout::try_from(idle_timeout).ok())
        .stream_receive_window(STREAM_BUFFER_BYTES.into())
        .receive_window(STREAM_BUFFER_BYTES.into())
        .send_window(STREAM_BUFFER_BYTES.into())
        .initial_rtt(Duration::from_millis(100))
        // Every datagram fits QUIC's smallest packet, so probing for a larger MTU would only add a way to fail.
        .mtu_discovery_config(None)
        .datagram_send_buffer_size(DATAGRAM_QUEUE_BYTES)
        .datagram_receive_buffer_size(Some(64 * 1024))
        .congestion_controller_factory(Arc::new(FlooredCubicFactory));
    config
}

/// Returns the settings of an endpoint. With a `seed`, QUIC's own random choices are the same in every run.
pub(super) fn endpoint_config(seed: Option<u64>) -> EndpointConfig {
    let mut config = EndpointConfig::default();
    config.rng_seed(seed.map(Rng::new).map(|mut rng| std::array::from_fn(|_| rng.next_u64() as u8)));
    config
}

/// Closes a client's connection with `code` and `reason`, even if its congestion window is full.
pub(crate) fn close(connection: &Connection, code: CloseCode, reason: &str) {
    PathState::of(&*connection.congestion_state()).lift_window();
    connection.close(code.0.into(), reason.as_bytes());
}

/// The state that a connection's owner shares with the connection's congestion controller.
#[derive(Debug, Default)]
pub(crate) struct PathState {
    /// The number of packets that the peer has acknowledged on this path.
    acknowledged: AtomicU64,
    /// Whether the connection is closing, in which case the congestion window has no limit.
    is_closing: AtomicBool,
}

impl PathState {
    /// Returns the state of the network path that has the congestion `controller`. A connection that migrates to a new
    /// path gets a new state.
    pub(super) fn of(controller: &dyn Controller) -> Arc<PathState> {
        let floored = controller.clone_box().into_any().downcast::<FlooredCubic>();
        floored.map(|floored| floored.path).unwrap_or_default()
    }

    /// Takes the limit off the congestion window, just before a close. quinn holds a close back while stream data waits
    /// for the window, and reads no more of the acknowledgements that would open it. Only the close can use the extra
    /// room.
    pub(super) fn lift_window(&self) {
        self.is_closing.store(true, Ordering::Relaxed);
    }

    /// Returns how many packets the peer has acknowledged, which the server watches to tell that a client is still
    /// there. quinn reports acknowledgements only to the congestion controller.
    pub(crate) fn acknowledged(&self) -> u64 {
        self.acknowledged.load(Ordering::Relaxed)
    }
}

/// The CUBIC congestion controller, with a floor on its window so that random loss cannot shrink the window below what
/// a game sends. Real congestion shows up as delay, and the server responds to delay by sending less.
struct FlooredCubic {
    cubic: Cubic,
    path: Arc<PathState>,
}

/// Builds a [`FlooredCubic`] for each new path.
struct FlooredCubicFactory;

impl ControllerFactory for FlooredCubicFactory {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        Box::new(FlooredCubic { cubic: Cubic::new(Arc::default(), now, mtu), path: Arc::default() })
    }
}

impl Controller for FlooredCubic {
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

    /// Returns the congestion window in bytes, which is never below the floor and has no limit during a close.
    fn window(&self) -> u64 {
        if self.path.is_closing.load(Ordering::Relaxed) {
            u64::MAX
        } else {
            self.cubic.window().max(WINDOW_FLOOR_BYTES)
        }
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(FlooredCubic { cubic: self.cubic.clone(), path: Arc::clone(&self.path) })
    }

    fn initial_window(&self) -> u64 {
        WINDOW_FLOOR_BYTES
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
