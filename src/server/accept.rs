//! The server's accept loop, and its QUIC configuration.
//!
//! The loop applies the limits on connections and handshakes, and spawns a task for each connection that it accepts.

use std::sync::Arc;
use std::time::Duration;

use super::connection_counts::ConnectionPermit;
use super::{Shared, connection, web};
use crate::config::Settings;
use crate::net::quic::Endpoint;
use crate::net::{self, BrowserCertificates, Identity};

/// At least this many connection attempts may wait for the accept loop, however low `limits.handshakes` is.
const MIN_PENDING_ATTEMPTS: usize = 64;
/// The most bytes that are buffered for one waiting attempt.
const ATTEMPT_BUFFER_BYTES: u64 = 16 * 1024;
/// The most bytes that are buffered for all waiting attempts together.
const TOTAL_ATTEMPT_BUFFER_BYTES: u64 = 4 << 20;

/// Builds the server's QUIC configuration. Browsers are shown the short-lived `browser_certificates` if there are any,
/// and otherwise `identity`'s certificate, as native clients are. Fails if TLS cannot be set up with the certificate.
pub(super) fn server_config(
    settings: &Settings,
    identity: &Arc<Identity>,
    browser_certificates: Option<&Arc<BrowserCertificates>>,
) -> Result<quinn::ServerConfig, String> {
    let limits = &settings.limits;
    let window = (2 * limits.message_bytes as u32).into();
    let mut transport = net::transport_config(Duration::from_secs_f64(limits.idle_s));
    transport
        .max_concurrent_bidi_streams(limits.streams.into())
        .stream_receive_window(window)
        .receive_window(window)
        .enable_segmentation_offload(settings.server.segmentation_offload);
    // Only browsers need one-way streams, but the handshake states its limits before the kind of client is known.
    transport.max_concurrent_uni_streams(if settings.web.is_enabled() { web::ONE_WAY_STREAMS } else { 0 }.into());
    let browser_certificate =
        browser_certificates.map_or_else(|| Arc::clone(identity) as _, |certificates| Arc::clone(certificates) as _);
    let mut config = identity.server_config(settings.web.is_enabled().then_some(browser_certificate))?;
    config.transport_config(Arc::new(transport)).max_incoming(limits.handshakes.max(MIN_PENDING_ATTEMPTS));
    config.incoming_buffer_size(ATTEMPT_BUFFER_BYTES).incoming_buffer_size_total(TOTAL_ATTEMPT_BUFFER_BYTES);
    Ok(config)
}

/// Accepts, refuses or retries each incoming connection, until `endpoint` is closed.
pub(super) async fn run(shared: Arc<Shared>, endpoint: Endpoint) {
    let limits = &shared.config.settings.limits;
    while let Some(incoming) = endpoint.accept().await {
        let (connections, handshakes) = shared.connection_counts.totals();
        let is_address_validated = incoming.is_address_validated();
        // Under load, a client must first prove its address. A QUIC Retry costs the server no state, and a forged
        // address cannot answer one.
        if handshakes >= limits.retry_above_handshakes && !is_address_validated {
            shared.metrics.retries.inc();
            incoming.retry();
            continue;
        }
        // The permit keeps the connection counted. `claim_address` fails if the address has its limit of connections.
        let mut permit = ConnectionPermit::new(&shared);
        let is_full = connections >= limits.connections || handshakes >= limits.handshakes;
        if is_full || (is_address_validated && !permit.claim_address(incoming.remote_address().ip())) {
            shared.metrics.count_drop("connection_limit");
            incoming.refuse();
        } else {
            tokio::spawn(connection::run(Box::new(incoming), permit));
        }
    }
}
