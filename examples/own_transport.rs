//! An example of a client that brings its own transport. The example opens a QUIC connection with quinn, and leaves the
//! whole protocol to `tickback::sans_io`. There, the `Dialer` handles the handshake and reconnection, and the `Driver`
//! runs the client's frames. A browser's WebTransport, or an engine's own QUIC, would take the place of `Quic` here.
//!
//! ```sh
//! cargo run --example own_transport                               # plays a match on a server that it hosts
//! cargo run --example own_transport -- 127.0.0.1:7777 FINGERPRINT # plays on your server, until a match ends
//! ```

use std::error::Error;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn::crypto::rustls::QuicClientConfig;
use quinn::{Connection, ConnectionError, Endpoint, ReadError, RecvStream, SendStream};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, SignatureScheme};
use sha2::{Digest, Sha256};
use tickback::arena::{Arena, ArenaClient, Controls, Deathmatch, Event};
use tickback::client::Client;
use tickback::config::Config;
use tickback::geometry::Aim;
use tickback::mode::Modes;
use tickback::protocol::{ALPN, CloseCode, Goodbye, Notice};
use tickback::rewind::Outcome;
use tickback::sans_io::{Action, Dialer, Driver, Request, Status};
use tickback::server::Server;

/// The config of the server that the example hosts when it is given no arguments.
const CONFIG: &str = "
server.listen = '127.0.0.1:0'
room.arena = { min_players = 2, score_limit = 2, time_limit_s = 60, respawn_ms = 200, spawns = [[0, 0, -9], [0, 0, -15]] }
";
const FRAME_TIME: Duration = Duration::from_millis(16);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [server, fingerprint] => play(server.parse()?, fingerprint, || {}).await,
        [] => {
            let server = Server::start(Config::parse(CONFIG, &Modes::default().with(Arena::<Deathmatch>::default()))?)?;
            let mut target = Client::connect(server.join("arena")?.name("target"), ArenaClient::new)?;
            play(server.address(), &server.fingerprint(), || _ = target.update()).await
        }
        _ => Err("usage: own_transport [IP:PORT FINGERPRINT]".into()),
    }
}

/// Joins the arena on `server`, and shoots at other players until a match ends. Calls `each_frame` once a frame.
/// Returns an error if the connection fails or the player scores nothing.
async fn play(server: SocketAddr, fingerprint: &str, mut each_frame: impl FnMut()) -> Result<(), Box<dyn Error>> {
    let endpoint = make_endpoint(server, fingerprint)?;
    let started = Instant::now();
    let mut dialer = Dialer::new(Request::new("arena").name("own-transport"), server.to_string(), started.elapsed());
    let mut driver = Driver::new(ArenaClient::new);
    let mut quic: Option<Quic> = None;
    let mut frames = tokio::time::interval(FRAME_TIME);
    let mut outcome = Ok(());
    loop {
        while let Some(action) = dialer.poll_action() {
            match action {
                // A real game would keep drawing frames while the connection opens.
                Action::Dial => match Quic::open(&endpoint, server).await {
                    Ok(opened) => {
                        quic = Some(opened);
                        dialer.handle_connected(started.elapsed());
                    }
                    Err(goodbye) => dialer.handle_lost(goodbye, started.elapsed()),
                },
                Action::Write(bytes) => Quic::write(&mut quic, &bytes).await,
                Action::Close(code) => {
                    if let Some(quic) = quic.take() {
                        quic.connection.close(code.0.into(), &[]);
                    }
                }
                Action::Deliver(delivery) => driver.handle_delivery(delivery),
            }
        }
        if dialer.is_finished() {
            endpoint.wait_idle().await;
            return match driver.status() {
                Status::Closed(goodbye) if goodbye.code != CloseCode::LEFT => Err(goodbye.to_string().into()),
                _ => outcome,
            };
        }
        tokio::select! {
            incoming = Quic::read(&mut quic) => match incoming {
                Incoming::Datagram(datagram) => driver.handle_datagram(&datagram, started.elapsed()),
                Incoming::Stream(bytes) => dialer.handle_stream(&bytes, started.elapsed()),
                Incoming::Lost(goodbye) => dialer.handle_lost(goodbye, started.elapsed()),
            },
            _ = frames.tick() => {
                each_frame();
                dialer.handle_timeout(started.elapsed());
                let me = driver.welcome().map(|welcome| welcome.player.id);
                if let Some(scores) = driver.half().and_then(game_frame) {
                    let score = scores.iter().find(|(id, _)| Some(*id) == me).map_or(0, |&(_, score)| score);
                    println!("the match is over, with a score of {score}");
                    outcome = if score > 0 { Ok(()) } else { Err("it hit nobody".into()) };
                    dialer.leave();
                }
                if let Status::Closed(_) = driver.update(started.elapsed()) {
                    dialer.leave();
                }
                if let Some((datagram, quic)) = driver.poll_datagram().zip(quic.as_ref()) {
                    let _ = quic.connection.send_datagram(datagram.into());
                }
                let mut events = Vec::new();
                driver.poll_stream(|bytes| {
                    events.extend_from_slice(bytes);
                    bytes.len()
                });
                Quic::write(&mut quic, &events).await;
            }
        }
    }
}

/// Runs the game's part of a frame: handles events, and shoots at the first other player in the scene. Returns the
/// scores once a match has ended.
fn game_frame(arena: &mut ArenaClient) -> Option<Vec<(tickback::protocol::PlayerId, i32)>> {
    while let Some(event) = arena.next_event() {
        match event {
            Event::Verdict(reply) if reply.outcome == Outcome::Hit => println!("shot {} hit", reply.shot),
            Event::Notice(Notice::MatchEnded(_, scores)) => return Some(scores),
            _ => {}
        }
    }
    let (me, target) = arena.scene().and_then(|scene| scene.me.zip(scene.players.first().copied()))?;
    let [x, y, z] = target.position;
    let mut controls = Controls::default();
    controls.aim = Aim::towards(me.eye, [x, y + 0.8, z]);
    arena.set_controls(controls);
    let _ = arena.fire();
    None
}

/// A QUIC connection, and the two directions of its one reliable stream.
struct Quic {
    connection: Connection,
    send: SendStream,
    receive: RecvStream,
}

/// Something that the connection has received, or the loss of the connection.
enum Incoming {
    Datagram(Vec<u8>),
    Stream(Vec<u8>),
    Lost(Goodbye),
}

impl Quic {
    /// Connects to `server` and opens the stream.
    async fn open(endpoint: &Endpoint, server: SocketAddr) -> Result<Quic, Goodbye> {
        let dropped = |error: quinn::ConnectError| Goodbye::new(CloseCode::DROPPED, error.to_string());
        let connection = endpoint.connect(server, "tickback").map_err(dropped)?.await.map_err(goodbye_for)?;
        let (send, receive) = connection.open_bi().await.map_err(goodbye_for)?;
        Ok(Quic { connection, send, receive })
    }

    /// Writes `bytes` to the stream, if there is a connection. A failure is ignored, since the next `read` reports its
    /// cause.
    async fn write(quic: &mut Option<Quic>, bytes: &[u8]) {
        if let Some(quic) = quic {
            let _ = quic.send.write_all(bytes).await;
        }
    }

    /// Waits for the next datagram, the next bytes of the stream or the loss of the connection. Never returns if there
    /// is no connection.
    async fn read(quic: &mut Option<Quic>) -> Incoming {
        let Some(Quic { connection, receive, .. }) = quic else { return std::future::pending().await };
        tokio::select! {
            Ok(datagram) = connection.read_datagram() => Incoming::Datagram(datagram.into()),
            read = receive.read_chunk(usize::MAX, true) => match read {
                Ok(Some(chunk)) => Incoming::Stream(chunk.bytes.into()),
                Err(ReadError::ConnectionLost(error)) => Incoming::Lost(goodbye_for(error)),
                Ok(None) | Err(_) => Incoming::Lost(goodbye_for(connection.closed().await)),
            },
        }
    }
}

/// Converts quinn's reason for a closed connection into the `Goodbye` that the dialer takes.
fn goodbye_for(error: ConnectionError) -> Goodbye {
    match error {
        ConnectionError::ApplicationClosed(close) => {
            let code = CloseCode(close.error_code.into_inner().try_into().unwrap_or(u32::MAX));
            Goodbye::new(code, String::from_utf8_lossy(&close.reason))
        }
        other => Goodbye::new(CloseCode::DROPPED, other.to_string()),
    }
}

/// Creates a client endpoint that can reach `server`, and that trusts only the certificate with this `fingerprint`.
/// "QUIC settings" in docs/protocol.md explains the values.
fn make_endpoint(server: SocketAddr, fingerprint: &str) -> Result<Endpoint, Box<dyn Error>> {
    // rustls warns that ring has no post-quantum key exchange. The server uses ring too, so nothing is lost.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let pinned =
        Arc::new(PinnedCertificate { fingerprint: fingerprint.to_ascii_lowercase(), provider: Arc::clone(&provider) });
    let tls = rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let mut tls = tls.dangerous().with_custom_certificate_verifier(pinned).with_no_client_auth();
    tls.alpn_protocols = vec![ALPN.into()];
    let mut transport = quinn::TransportConfig::default();
    transport.datagram_send_buffer_size(3600).max_idle_timeout(Some(Duration::from_secs(10).try_into()?));
    let mut config = quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls)?));
    config.transport_config(Arc::new(transport));
    let any_address = if server.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" }.parse()?;
    let mut endpoint = Endpoint::client(if server.ip().is_loopback() { (server.ip(), 0).into() } else { any_address })?;
    endpoint.set_default_client_config(config);
    Ok(endpoint)
}

/// A certificate verifier that trusts only the certificate whose SHA-256, in lower-case hex, is `fingerprint`.
#[derive(Debug)]
struct PinnedCertificate {
    fingerprint: String,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for PinnedCertificate {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let found: String = Sha256::digest(certificate).iter().map(|byte| format!("{byte:02x}")).collect();
        let wrong = || rustls::Error::General(format!("the server has another fingerprint, {found}"));
        (found == self.fingerprint).then(ServerCertVerified::assertion).ok_or_else(wrong)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
