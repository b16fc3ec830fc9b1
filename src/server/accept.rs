//! Decides which handshakes to take.

use std::sync::Arc;
use std::time::Duration;

use quinn::Endpoint;

use super::census::Permit;
use super::{Shared, connection, web};
use crate::config::Settings;
use crate::net::{self, Identity, Renewing};

pub(super) fn server_config(
    settings: &Settings,
    identity: &Arc<Identity>,
    renewing: Option<&Arc<Renewing>>,
) -> Result<quinn::ServerConfig, String> {
    let limits = &settings.limits;
    let window = (2 * limits.message_bytes as u32).into();
    let mut transport = net::transport(Duration::from_secs_f64(limits.idle_s));
    transport
        .max_concurrent_bidi_streams(limits.streams.into())
        .stream_receive_window(window)
        .receive_window(window)
        .enable_segmentation_offload(settings.server.segmentation_offload);
    // A handshake gives its limits before it knows who is asking, so native clients get this too.
    transport.max_concurrent_uni_streams(if settings.web.is_on() { web::ONE_WAY_STREAMS } else { 0 }.into());
    let for_browsers = renewing.map_or_else(|| Arc::clone(identity) as _, |renewing| Arc::clone(renewing) as _);
    let mut config = identity.server_config(settings.web.is_on().then_some(for_browsers))?;
    config.transport_config(Arc::new(transport)).max_incoming(limits.handshakes.max(64));
    config.incoming_buffer_size(16 * 1024).incoming_buffer_size_total(4 << 20);
    Ok(config)
}

pub(super) async fn run(shared: Arc<Shared>, endpoint: Endpoint) {
    let limits = &shared.config.settings.limits;
    while let Some(incoming) = endpoint.accept().await {
        let (connections, handshakes) = shared.census.totals();
        let proven = incoming.remote_address_validated();
        // A Retry costs the server no state, and a forged address cannot answer one.
        if handshakes >= limits.retry_above_handshakes && !proven {
            shared.metrics.retries.inc();
            let _ = incoming.retry();
            continue;
        }
        let mut permit = Permit::new(&shared);
        let crowded = connections >= limits.connections || handshakes >= limits.handshakes;
        if crowded || (proven && !permit.claim(incoming.remote_address().ip())) {
            shared.metrics.dropped("connection_limit");
            incoming.refuse();
        } else {
            tokio::spawn(connection::run(incoming, permit));
        }
    }
}
