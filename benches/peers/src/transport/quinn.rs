//! The transport benchmark's server and client for QUIC datagrams, with quinn's default settings.
//! The server has one task that reads each connection, and one task that ticks and sends the snapshots.

use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use quinn::{ClientConfig, Connection, Endpoint, EndpointConfig, Incoming, ServerConfig, TokioRuntime};
use tokio::sync::mpsc;
use tokio::time::{Instant, interval};

use super::clients::Client;
use super::identity::{self, SERVER_NAME};
use super::socket;
use super::workload::{INPUT, TICK, Tally, snapshot};

/// A connected client, as the server sees it.
struct Peer {
    connection: Connection,
    /// The number of inputs received, which the connection's reader task counts.
    inputs: Arc<AtomicU32>,
}

/// Accepts clients on `socket`, and sends each a snapshot in every tick, for the time `lifetime`.
pub async fn serve(socket: UdpSocket, lifetime: Duration) -> Result<()> {
    let (certificate, key) = identity::der()?;
    let config = ServerConfig::with_single_cert(vec![certificate], key.into())?;
    let endpoint = Endpoint::new(EndpointConfig::default(), Some(config), socket, Arc::new(TokioRuntime))?;
    let (join, mut joined) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(incoming) = endpoint.accept().await {
            tokio::spawn(read_inputs(incoming, join.clone()));
        }
    });

    let mut peers = Vec::<Peer>::new();
    let mut interval = interval(TICK);
    let start = Instant::now();
    while start.elapsed() < lifetime {
        interval.tick().await;
        peers.extend(std::iter::from_fn(|| joined.try_recv().ok()));
        peers.retain(|peer| {
            let snapshot = snapshot(peer.inputs.load(Ordering::Relaxed));
            peer.connection.send_datagram(Bytes::copy_from_slice(&snapshot)).is_ok()
        });
    }
    Ok(())
}

/// Finishes a client's handshake, hands the client to the ticking task through `join`, and counts its inputs.
async fn read_inputs(incoming: Incoming, join: mpsc::UnboundedSender<Peer>) {
    let Ok(connection) = incoming.await else { return };
    let inputs = Arc::new(AtomicU32::new(0));
    if join.send(Peer { connection: connection.clone(), inputs: inputs.clone() }).is_ok() {
        while connection.read_datagram().await.is_ok() {
            inputs.fetch_add(1, Ordering::Relaxed);
        }
    }
}

/// A client with its own endpoint, and a task that counts its snapshots.
pub struct QuinnClient {
    connection: Connection,
    tally: Arc<Mutex<Tally>>,
}

impl Client for QuinnClient {
    async fn connect(server: SocketAddr, _id: u32) -> Result<Self> {
        let config = ClientConfig::with_root_certificates(Arc::new(identity::roots()?))?;
        let socket = socket::for_client_of(server)?;
        let endpoint = Endpoint::new(EndpointConfig::default(), None, socket, Arc::new(TokioRuntime))?;
        let connection = endpoint.connect_with(config, server, SERVER_NAME)?.await?;
        let tally = Arc::default();
        tokio::spawn(read_snapshots(connection.clone(), Arc::clone(&tally)));
        Ok(Self { connection, tally })
    }

    fn tick(&mut self) -> Result<Tally> {
        self.connection.send_datagram(Bytes::from_static(INPUT))?;
        Ok(*self.tally.lock().expect("counting does not panic"))
    }
}

/// Counts each snapshot in `tally`, until the connection closes.
async fn read_snapshots(connection: Connection, tally: Arc<Mutex<Tally>>) {
    while let Ok(datagram) = connection.read_datagram().await {
        tally.lock().expect("counting does not panic").count(&datagram);
    }
}
