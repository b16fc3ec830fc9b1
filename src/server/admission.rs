//! From a hello to a place in a room. The order of the checks here is the order of rejections in `docs/protocol.md`.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::census::Permit;
use super::download::Download;
use super::gate::Pass;
use super::lobby::Placement;
use super::room::{Arrival, Command, Inbound, Joining, Parting, Peer, RoomHandle};
use super::{STUCK_AFTER, Shared};
use crate::hosting::Applicant;
use crate::net::{Dialect, Outlet};
use crate::protocol::{CloseCode, Goodbye, Hello, MAX_DATAGRAM_BYTES};

/// The channel to the room, and the one on which the room will hand the connection back.
type Admitted = (mpsc::Sender<Inbound>, oneshot::Receiver<Parting>);

pub(super) async fn admit(
    shared: &Arc<Shared>,
    hello: Hello,
    mut outlet: Outlet,
    permit: &mut Permit,
) -> Result<Admitted, Parting> {
    let (pass, applicant, Placement { room, reservation }) = match check(shared, &hello, &outlet) {
        Ok(checked) => checked,
        Err(goodbye) => return Err(Parting::refusal(outlet, goodbye)),
    };
    permit.end_handshake();
    let (dismiss, mut dismissal) = oneshot::channel();
    let map_changes = room.map_changes();
    if let Some(level) =
        room.kind.after(map_changes).level.as_ref().filter(|level| !hello.levels.contains(&level.hash()))
    {
        let download = Download::new(level);
        let arrival = Arrival::new(applicant.clone(), &outlet.connection, &download.progress, dismiss);
        if let Err(goodbye) = announce(&room, arrival, reservation.is_some()).await {
            return Err(Parting::refusal(outlet, goodbye));
        }
        let sent = tokio::select! {
            biased;
            goodbye = &mut dismissal => Err(goodbye.unwrap_or_else(|_| Parting::of_a_lost_room().goodbye)),
            sent = download.send(&mut outlet.stream, shared) => sent,
        };
        // It may have stopped inside a message, so no goodbye can follow on the stream.
        sent.map_err(Parting::without_a_stream)?;
    }
    let (peer, inbound, mut parting) = Peer::new(outlet, &shared.config.settings.limits);
    let joining = Box::new(Joining { applicant, reservation, peer, dismissal, map_changes });
    let is_in = in_time(room.ask(|reply| Command::Join(joining, reply))).await.map_err(Parting::without_a_stream)?;
    if is_in != Some(true) {
        return Err(parting.try_recv().unwrap_or_else(|_| Parting::of_a_lost_room()));
    }
    pass.spend();
    Ok((inbound, parting))
}

/// Tells the room who is about to download its level.
async fn announce(room: &RoomHandle, arrival: Arrival, has_a_place: bool) -> Result<(), Goodbye> {
    // A stranger with a made-up rejoin key is not sent the level.
    if !has_a_place {
        let applicant = arrival.applicant.clone();
        if in_time(room.ask(|reply| Command::Vouch(applicant, reply))).await? != Some(true) {
            return Err(arrival.applicant.refusal());
        }
    }
    in_time(room.tell(Command::Expect(Box::new(arrival)))).await
}

/// A room that has stopped ticking holds no connection for ever.
async fn in_time<T>(asking: impl Future<Output = T>) -> Result<T, Goodbye> {
    timeout(STUCK_AFTER, asking).await.map_err(|_| Goodbye::new(CloseCode::TIMEOUT, "the room is not answering"))
}

fn check<'a>(
    shared: &'a Arc<Shared>,
    hello: &Hello,
    outlet: &Outlet,
) -> Result<(Pass<'a>, Applicant, Placement), Goodbye> {
    let prefix = Dialect::of(&outlet.connection).prefix();
    if outlet.connection.max_datagram_size().is_none_or(|bytes| bytes < MAX_DATAGRAM_BYTES + prefix.len()) {
        let reason = "this server needs QUIC datagrams; offer a max_datagram_frame_size of 1,200 or more";
        return Err(Goodbye::new(CloseCode::PROTOCOL, reason));
    }
    if let Some(build) = shared.config.settings.server.build.as_ref().filter(|build| **build != hello.build) {
        return Err(Goodbye::new(CloseCode::BUILD, format!("this server needs the game's build {build}")));
    }
    if shared.drain_deadline().is_some() && hello.rejoin_key.is_none() {
        return Err(Goodbye::new(CloseCode::SHUTDOWN, "the server is shutting down"));
    }
    let (pass, applicant) = shared.gate.check(hello, shared.wall.now_s())?;
    let placement = shared.lobby.place(shared, &applicant, outlet.connection.remote_address().ip())?;
    Ok((pass, applicant, placement))
}
