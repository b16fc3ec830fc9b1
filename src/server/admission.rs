//! Takes a client from its hello (the first message that it sends) to a place in a room. The client's connection task
//! calls [`admit`].
//!
//! The server's own checks come first, in the order of rejections that `docs/protocol.md` gives. The connection then
//! goes to the room's task, which sends the level and lets the client in. A *goodbye* is the code and reason with which
//! a connection is closed.

use std::future::pending;
use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep};

use super::connection_counts::ConnectionPermit;
use super::gate::TokenHold;
use super::lobby::Placement;
use super::room::{CloseRequest, Command, Inbound, JoinRequest, Peer, RoomHandle};
use super::{STUCK_AFTER, Shared};
use crate::net::quic::{Connection, Endpoint, SendStream, StreamError};
use crate::net::{Dialect, client_goodbye_of};
use crate::protocol::{CloseCode, Goodbye, Hello, MAX_DATAGRAM_BYTES};
use crate::room::Applicant;

/// The channels between the connection task of an admitted client and its room.
pub(super) struct RoomChannels {
    pub(super) inbox: RoomInbox,
    /// The channel on which the room hands the connection back, to be closed.
    pub(super) close_request: oneshot::Receiver<CloseRequest>,
}

/// The way in which a connection's task passes its client's messages to the room.
#[derive(Clone)]
pub(super) struct RoomInbox {
    room: Arc<RoomHandle>,
    channel: mpsc::Sender<Inbound>,
    /// Whether the room must be woken for each of the client's datagrams.
    are_datagrams_urgent: bool,
}

impl RoomInbox {
    /// Passes on a datagram that came at the time `arrived`. Returns false if the channel is full.
    pub(super) fn offer_datagram(&self, datagram: Bytes, arrived: Instant) -> bool {
        let is_taken = self.channel.try_send(Inbound::Messages(datagram, arrived)).is_ok();
        if self.are_datagrams_urgent {
            self.room.announce_message();
        }
        is_taken
    }

    /// Passes on a message from the stream, or the end of the connection, as soon as the channel has space.
    pub(super) async fn deliver(&self, inbound: Inbound) {
        let _ = self.channel.send(inbound).await;
        self.room.announce_news();
    }
}

/// Checks `hello`, hands the connection's sending `stream` to the client's room, and waits until the room has let the
/// client in. The error says how to close a client that is refused. `permit` counts the connection against the server's
/// limits, and stops counting it as a handshake once the checks have passed.
pub(super) async fn admit(
    shared: &Arc<Shared>,
    hello: Hello,
    stream: SendStream,
    permit: &mut ConnectionPermit,
) -> Result<RoomChannels, CloseRequest> {
    let (token, applicant, Placement { room, reservation }) = match check(shared, &hello, stream.connection()) {
        Ok(checked) => checked,
        Err(goodbye) => return Err(CloseRequest::refusal(stream, goodbye)),
    };
    permit.end_handshake();
    let stream_stopped = stream.delivered();
    let (peer, inbound, mut close_request) = Peer::new(stream, &shared.config.settings.limits);
    let request = Box::new(JoinRequest { applicant, reservation, known_levels: hello.levels, peer });
    // The room never waits on a stream, so this task tells the room if the client goes during its download.
    let report_departure = async {
        let _ = inbound.send(Inbound::Closed(why_stopped(stream_stopped.await))).await;
        pending().await
    };
    let admitted_as = tokio::select! {
        biased;
        answer = room.ask(|reply| Command::Join(request, reply)) => answer.flatten(),
        never = report_departure => never,
        () = until_stuck(shared, &room) => {
            return Err(CloseRequest::without_a_stream(Goodbye::new(CloseCode::TIMEOUT, "the room is not answering")));
        }
    };
    let Some(role) = admitted_as else {
        return Err(close_request.try_recv().unwrap_or_else(|_| CloseRequest::of_a_lost_room()));
    };
    token.spend();
    let inbox = RoomInbox { are_datagrams_urgent: room.is_woken_by(role), room, channel: inbound };
    Ok(RoomChannels { inbox, close_request })
}

/// Returns the goodbye for a client whose stream can take no more, from the result of `SendStream::delivered`.
fn why_stopped(stopped: Result<(), StreamError>) -> Goodbye {
    match stopped {
        Err(StreamError::ConnectionLost(error)) => client_goodbye_of(&error),
        _ => Goodbye::new(CloseCode::PROTOCOL, "the stream was stopped"),
    }
}

/// Returns once `room` has stopped ticking, so that such a room does not hold a connection for ever.
async fn until_stuck(shared: &Shared, room: &RoomHandle) {
    loop {
        sleep(STUCK_AFTER).await;
        if shared.is_stuck(room) {
            return;
        }
    }
}

/// Runs the checks that need no room task: datagram support, the game's build, shutdown, the join token and bans, and
/// space in a room. Returns a hold that keeps others from using the client's token, the client's identity, and its
/// room.
fn check<'a>(
    shared: &'a Arc<Shared>,
    hello: &Hello,
    connection: &Connection,
) -> Result<(TokenHold<'a>, Applicant, Placement), Goodbye> {
    // A browser's datagrams start with a WebTransport prefix, which needs space too.
    let prefix = Dialect::of(connection).prefix();
    if connection.max_datagram_size().is_none_or(|bytes| bytes < MAX_DATAGRAM_BYTES + prefix.len()) {
        let reason = "this server needs QUIC datagrams; offer a max_datagram_frame_size of 1,200 or more";
        return Err(Goodbye::new(CloseCode::PROTOCOL, reason));
    }
    if let Some(build) = shared.config.settings.server.build.as_ref().filter(|build| **build != hello.build) {
        return Err(Goodbye::new(CloseCode::BUILD, format!("this server needs the game's build {build}")));
    }
    if shared.drain_deadline().is_some() && hello.rejoin_key.is_none() {
        return Err(Goodbye::new(CloseCode::SHUTDOWN, "the server is shutting down"));
    }
    let (token, applicant) = shared.gate.check(hello, shared.wall.now_s())?;
    let placement =
        shared.lobby.place(shared, &Endpoint::of(connection), &applicant, connection.remote_address().ip())?;
    Ok((token, applicant, placement))
}
