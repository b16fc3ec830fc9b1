//! Clients who have a place in a room, and are still downloading its level.

use std::sync::Arc;

use quinn::Connection;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::pulse::Pulse;
use crate::hosting::{Applicant, Members};
use crate::protocol::{Goodbye, PlayerId, Role};
use crate::server::download::Progress;

pub(crate) struct Arrival {
    pub(crate) applicant: Applicant,
    pub(super) connection: Connection,
    pub(super) progress: Arc<Progress>,
    /// The slot that it is coming back to.
    slot: Option<PlayerId>,
    pulse: Pulse,
    /// Its other end is dropped when the client has got in, or has gone.
    dismiss: oneshot::Sender<Goodbye>,
}

impl Arrival {
    pub(crate) fn new(
        applicant: Applicant,
        connection: &Connection,
        progress: &Arc<Progress>,
        dismiss: oneshot::Sender<Goodbye>,
    ) -> Arrival {
        let (pulse, connection, progress) = (Pulse::new(connection), connection.clone(), Arc::clone(progress));
        Arrival { applicant, connection, progress, slot: None, pulse, dismiss }
    }
}

/// Each has a connection, so there are no more than the server allows of those.
#[derive(Default)]
pub(super) struct Arrivals(Vec<Arrival>);

impl Arrivals {
    pub(super) fn expect(&mut self, mut arrival: Arrival, members: &Members) {
        arrival.slot = members.slot_of(&arrival.applicant);
        // One who comes with a rejoin key is whoever holds that slot, whatever its hello says.
        if let Some(member) = arrival.slot.and_then(|id| members.get(id)) {
            (arrival.applicant.account, arrival.applicant.role) = (Arc::clone(&member.account), member.player.role);
        }
        self.0.push(arrival);
    }

    /// Forgets those who are no longer on their way. Returns when the last of the rest was known to be alive.
    pub(super) fn sweep(&mut self, now: Instant) -> Option<Instant> {
        self.0.retain(|arrival| !arrival.dismiss.is_closed());
        self.0.iter_mut().map(|arrival| arrival.pulse.take(now)).max()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Arrival> {
        self.0.iter().filter(|arrival| !arrival.dismiss.is_closed())
    }

    pub(super) fn players(&self) -> usize {
        self.iter().filter(|arrival| arrival.applicant.role == Role::Player).count()
    }

    pub(super) fn is_returning_to(&self, id: PlayerId) -> bool {
        self.iter().any(|arrival| arrival.slot == Some(id))
    }

    /// Sends away those that `who` picks, and returns how many of them held a place of their own.
    pub(super) fn dismiss(&mut self, goodbye: &Goodbye, who: impl Fn(&Applicant) -> bool) -> usize {
        let dismissed = self.0.extract_if(.., |arrival| who(&arrival.applicant));
        dismissed.map(|it| usize::from(it.dismiss.send(goodbye.clone()).is_ok() && it.slot.is_none())).sum()
    }
}
