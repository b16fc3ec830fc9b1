//! From a hello to a place in a room. The order of the checks here is the order of rejections in `docs/protocol.md`.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::Shared;
use super::census::Permit;
use super::gate::Pass;
use super::lobby::Placement;
use super::room::{Command, Inbound, Parting, Peer};
use crate::geometry::Level;
use crate::hosting::{Applicant, put_level};
use crate::net::Outlet;
use crate::protocol::{CloseCode, Goodbye, Hello};

/// The channel to the room, and the one on which the room will hand the connection back.
type Admitted = (mpsc::Sender<Inbound>, oneshot::Receiver<Parting>);

pub(super) async fn admit(
    shared: &Arc<Shared>,
    hello: Hello,
    mut outlet: Outlet,
    permit: &mut Permit,
) -> Result<Admitted, Parting> {
    let (pass, applicant, placement) = match check(shared, &hello) {
        Ok(checked) => checked,
        Err(goodbye) => return Err(Parting { outlet: Some(outlet), last: Vec::new(), goodbye }),
    };
    permit.end_handshake();
    let Placement { room, reservation } = placement;
    if let Some(level) = room.kind.blueprint.level.as_ref().filter(|level| !hello.levels.contains(&level.hash())) {
        // A stranger with a made-up rejoin key is not sent the level.
        if reservation.is_none() && room.ask(|reply| Command::Vouch(applicant.clone(), reply)).await != Some(true) {
            return Err(Parting { outlet: Some(outlet), last: Vec::new(), goodbye: applicant.refusal() });
        }
        let patience = Duration::from_secs_f64(shared.config.settings.limits.download_s);
        // It may have stopped inside a message, so no goodbye can follow on the stream.
        let late = || Parting {
            outlet: None,
            last: Vec::new(),
            goodbye: Goodbye::new(CloseCode::TIMEOUT, "the level was not taken in time"),
        };
        timeout(patience, send_level(&mut outlet, level)).await.ok().flatten().ok_or_else(late)?;
    }
    let (peer, inbound, mut parting) = Peer::new(outlet, &shared.config.settings.limits);
    if room.ask(|reply| Command::Join(Box::new((applicant, reservation, peer)), reply)).await != Some(true) {
        return Err(parting.try_recv().unwrap_or_else(|_| Parting::of_a_lost_room()));
    }
    pass.spend();
    Ok((inbound, parting))
}

fn check<'a>(shared: &'a Arc<Shared>, hello: &Hello) -> Result<(Pass<'a>, Applicant, Placement), Goodbye> {
    if let Some(build) = shared.config.settings.server.build.as_ref().filter(|build| **build != hello.build) {
        return Err(Goodbye::new(CloseCode::BUILD, format!("this server needs the game's build {build}")));
    }
    if shared.drain_deadline().is_some() && hello.rejoin_key.is_none() {
        return Err(Goodbye::new(CloseCode::SHUTDOWN, "the server is shutting down"));
    }
    let (pass, applicant) = shared.gate.check(hello, shared.wall.now_s())?;
    let placement = shared.lobby.place(shared, &applicant)?;
    Ok((pass, applicant, placement))
}

async fn send_level(outlet: &mut Outlet, level: &Level) -> Option<()> {
    for message in put_level(level.bytes()) {
        outlet.stream.write_all(&message).await.ok()?;
    }
    Some(())
}
