//! The transport benchmark's server and client for renet, over its netcode layer, with one unreliable channel.
//! Both sides poll once per tick, as a game loop does.

use std::collections::HashMap;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use bytes::Bytes;
use renet::{ChannelConfig, ClientId, ConnectionConfig, RenetClient, RenetServer, SendType, ServerEvent};
use renet_netcode::{
    ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication, ServerConfig,
};

use super::clients::Client;
use super::workload::{INPUT, Tally, snapshot, ticks};
use super::{MAX_CLIENTS, socket};

const PROTOCOL_ID: u64 = 1;
const CHANNEL: u8 = 0;

/// Returns a config with only an unreliable channel.
/// The default config also has two reliable channels, which would cost time and carry nothing.
fn connection_config() -> ConnectionConfig {
    let channel =
        ChannelConfig { channel_id: CHANNEL, max_memory_usage_bytes: 1 << 20, send_type: SendType::Unreliable };
    ConnectionConfig {
        server_channels_config: vec![channel.clone()],
        client_channels_config: vec![channel],
        ..ConnectionConfig::default()
    }
}

/// Accepts clients on `socket`, and sends each a snapshot in every tick, for the time `lifetime`.
pub fn serve(socket: UdpSocket, lifetime: Duration) -> Result<()> {
    let config = ServerConfig {
        current_time: SystemTime::UNIX_EPOCH.elapsed()?,
        max_clients: MAX_CLIENTS as usize,
        protocol_id: PROTOCOL_ID,
        public_addresses: vec![socket.local_addr()?],
        // Clients issue their own tokens. Packets are still encrypted.
        authentication: ServerAuthentication::Unsecure,
    };
    let mut transport = NetcodeServerTransport::new(config, socket)?;
    let mut server = RenetServer::new(connection_config());
    let mut inputs = HashMap::<ClientId, u32>::new();
    let mut updated = Instant::now();
    for now in ticks(lifetime) {
        server.update(now - updated);
        transport.update(now - updated, &mut server)?;
        updated = now;
        while let Some(event) = server.get_event() {
            match event {
                ServerEvent::ClientConnected { client_id } => inputs.insert(client_id, 0),
                ServerEvent::ClientDisconnected { client_id, .. } => inputs.remove(&client_id),
            };
        }
        for (&client, received) in &mut inputs {
            while server.receive_message(client, CHANNEL).is_some() {
                *received += 1;
            }
            server.send_message(client, CHANNEL, Bytes::copy_from_slice(&snapshot(*received)));
        }
        transport.send_packets(&mut server);
    }
    Ok(())
}

/// A renet client with its own socket.
pub struct NetcodeClient {
    client: RenetClient,
    transport: NetcodeClientTransport,
    /// The time up to which the client and its transport have been updated.
    updated: Instant,
    tally: Tally,
}

impl Client for NetcodeClient {
    /// Returns at once. The handshake goes on during the first ticks.
    async fn connect(server: SocketAddr, id: u32) -> Result<Self> {
        let authentication = ClientAuthentication::Unsecure {
            protocol_id: PROTOCOL_ID,
            client_id: u64::from(std::process::id()) << 32 | u64::from(id),
            server_addr: server,
            user_data: None,
        };
        let socket = socket::for_client_of(server)?;
        Ok(Self {
            client: RenetClient::new(connection_config()),
            transport: NetcodeClientTransport::new(SystemTime::UNIX_EPOCH.elapsed()?, authentication, socket)?,
            updated: Instant::now(),
            tally: Tally::default(),
        })
    }

    fn tick(&mut self) -> Result<Tally> {
        let elapsed = self.updated.elapsed();
        self.updated += elapsed;
        self.client.update(elapsed);
        self.transport.update(elapsed, &mut self.client)?;
        if self.client.is_connected() {
            while let Some(message) = self.client.receive_message(CHANNEL) {
                self.tally.count(&message);
            }
            self.client.send_message(CHANNEL, INPUT);
            self.transport.send_packets(&mut self.client)?;
        }
        Ok(self.tally)
    }
}
