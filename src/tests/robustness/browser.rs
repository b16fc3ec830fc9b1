//! A bare WebTransport client, which asks for a session as a browser does and then sends whatever a test likes.

use quinn::{Connection, RecvStream, SendStream};
use web_transport_proto::http::{HeaderValue, StatusCode, header};
use web_transport_proto::{Capsule, ConnectError, ConnectRequest, ConnectResponse, Http3CapsuleReader};

use super::raw::{Raw, dial_tuned, hello, socket};
use crate::bots::SimServer;
use crate::client::Trust;
use crate::net::goodbye_of;
use crate::protocol::{CloseCode, Goodbye};

pub(super) const PAGE: &str = "https://game.example";
pub(super) const OPEN_TO_PAGE: &str = "web.origins = ['https://game.example']\n";
/// The bytes that open each stream of the first session.
pub(super) const STREAM_HEADER: [u8; 3] = [0x40, 0x41, 0];

/// Returns the HTTP/3 request for a session, from a page of this `origin`.
pub(super) fn request(origin: Option<&'static str>) -> Vec<u8> {
    let mut request = ConnectRequest::new(url::Url::parse("https://localhost/").unwrap());
    request.headers.extend(origin.map(|origin| (header::ORIGIN, HeaderValue::from_static(origin))));
    let mut bytes = Vec::new();
    request.encode(&mut bytes).unwrap();
    bytes
}

/// An HTTP/3 connection, with both sides of the stream that asks for the session.
pub(super) struct Browser {
    pub(super) connection: Connection,
    pub(super) asking: SendStream,
    answer: RecvStream,
}

impl Browser {
    /// Sends `request`, and waits for nothing.
    pub(super) async fn ask(sim_server: &SimServer, ip: &str, request: &[u8]) -> Result<Browser, Goodbye> {
        let trust = Trust::insecure().unwrap().with_alpn(b"h3");
        let connection =
            dial_tuned(socket(sim_server, ip), trust, |it| _ = it.max_concurrent_uni_streams(3u8.into())).await?;
        let (mut asking, answer) = connection.open_bi().await.map_err(|error| goodbye_of(&error))?;
        let _ = asking.write_all(request).await;
        Ok(Browser { connection, asking, answer })
    }

    /// Opens a session that has no stream yet.
    pub(super) async fn open(sim_server: &SimServer, ip: &str) -> Result<Browser, Goodbye> {
        let mut browser = Browser::ask(sim_server, ip, &request(Some(PAGE))).await?;
        let refused = || Goodbye::new(CloseCode::DROPPED, "no session");
        (browser.status().await == Some(StatusCode::OK)).then_some(browser).ok_or_else(refused)
    }

    /// Waits for the answer to the request, and returns its HTTP status.
    pub(super) async fn status(&mut self) -> Option<StatusCode> {
        match ConnectResponse::read(&mut self.answer).await {
            Ok(response) => Some(response.status),
            Err(ConnectError::WrongStatus(status)) => status,
            Err(_) => None,
        }
    }

    pub(super) async fn join(&self, room: &str) -> Result<Raw, Goodbye> {
        Raw::greet(self.connection.clone(), &[&STREAM_HEADER[..], &hello(room)].concat()).await
    }

    /// Waits for the session to close, and returns the code that a page would be given.
    pub(super) async fn close_code(self) -> Option<CloseCode> {
        match Http3CapsuleReader::new(self.answer).read().await {
            Ok(Some(Capsule::CloseWebTransportSession { code, .. })) => Some(CloseCode(code)),
            _ => None,
        }
    }
}
