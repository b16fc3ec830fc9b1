//! A room's connections: what a tick takes in from them, and what it sends out.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::arrivals::Arrivals;
use super::handle::Reservation;
use super::peer::{DatagramPacker, Inbound, Peer};
use crate::hosting::LiveRoom;
use crate::mode::Link;
use crate::protocol::{CloseCode, Goodbye, LevelPiece, PlayerId};
use crate::server::Shared;
use crate::time::{TICK_RATE, Tick};

/// So that no client's burst can make a tick late.
const MAX_INBOUND_PER_TICK: usize = 32;

/// Why a member has no connection, or must lose it.
pub(super) enum Gone {
    /// It keeps its slot.
    Dropped(Goodbye),
    ForGood(Goodbye),
}

/// What the server holds for one member.
struct Held {
    peer: Option<Peer>,
    _reservation: Reservation,
}

pub(super) struct Connections {
    shared: Arc<Shared>,
    by_id: BTreeMap<PlayerId, Held>,
    packer: DatagramPacker,
}

impl Connections {
    pub(super) fn new(shared: Arc<Shared>) -> Connections {
        Connections { shared, by_id: BTreeMap::new(), packer: DatagramPacker::default() }
    }

    pub(super) fn reserve(&mut self, id: PlayerId, reservation: Reservation) {
        self.by_id.insert(id, Held { peer: None, _reservation: reservation });
    }

    pub(super) fn release(&mut self, id: PlayerId) {
        self.by_id.remove(&id);
    }

    /// Gives a member its connection, and returns the path as it is.
    pub(super) fn connect(&mut self, id: PlayerId, mut peer: Peer, now: Tick) -> Link {
        let link = peer.link(now, 0);
        self.by_id.entry(id).and_modify(|held| held.peer = Some(peer));
        link
    }

    /// Hands a member's connection back to its task, if it has one, with the events that are still to go.
    pub(super) fn hang_up(&mut self, live: &mut LiveRoom, id: PlayerId, goodbye: Goodbye) {
        let Some(peer) = self.by_id.get_mut(&id).and_then(|held| held.peer.take()) else { return };
        self.shared.metrics.closed(goodbye.code);
        if [CloseCode::FLOOD, CloseCode::TOO_SLOW, CloseCode::PROTOCOL].contains(&goodbye.code)
            && self.shared.may_complain()
            && let Some(member) = live.members.get(id)
        {
            tracing::warn!(account = ?member.account, code = %goodbye.code, reason = ?goodbye.reason, "closed a client");
        }
        peer.part(live.hang_up(id), goodbye);
    }

    pub(super) fn peer(&self, id: PlayerId) -> Option<&Peer> {
        self.by_id.get(&id)?.peer.as_ref()
    }

    /// When any client was last known to be alive. `None` if there is no connection.
    pub(super) fn pulse(&mut self, now: Instant) -> Option<Instant> {
        let peers = self.by_id.values_mut().filter_map(|held| held.peer.as_mut());
        peers.map(|peer| peer.pulse.take(now).max(peer.heard_at)).max()
    }

    /// After the server has stalled, no client is to blame for not having been heard.
    pub(super) fn forgive_silence(&mut self, now: Instant) {
        self.by_id.values_mut().filter_map(|held| held.peer.as_mut()).for_each(|peer| peer.heard_at = now);
    }

    pub(super) fn measure(&mut self, live: &mut LiveRoom) {
        let (tick, metrics) = (live.out.now, &self.shared.metrics);
        for (&id, held) in &mut self.by_id {
            let Some((peer, mailbox)) = held.peer.as_mut().zip(live.out.mailbox(id)) else { continue };
            mailbox.link = peer.link(tick, mailbox.events.len());
            if tick.0.is_multiple_of(TICK_RATE.into())
                && let Some(member) = live.members.get(id)
            {
                metrics.rtt.observe(mailbox.link.rtt.as_secs_f64());
                if let Some(echo) = member.echo() {
                    metrics.loss.observe(echo.uplink_loss().into());
                }
                if let Some(ms) = member.rewinds.deviation_ms() {
                    metrics.rewind_spread.observe(ms / 1000.0);
                }
            }
        }
    }

    /// Gives the room its clients' messages, and returns those who have gone.
    pub(super) fn receive(&mut self, live: &mut LiveRoom, arrivals: &Arrivals, now: Instant) -> Vec<(PlayerId, Gone)> {
        let (mut gone, mut bytes, shared) = (Vec::new(), 0, &*self.shared);
        for (&id, held) in &mut self.by_id {
            let Some(peer) = &mut held.peer else {
                let expired = live.members.has_expired(id, shared.uptime_at(now)) && !arrivals.is_returning_to(id);
                gone.extend(expired.then(|| (id, Gone::ForGood(Goodbye::new(CloseCode::DROPPED, "")))));
                continue;
            };
            for _ in 0..MAX_INBOUND_PER_TICK {
                let why = match peer.inbound.try_recv() {
                    Err(_) => break,
                    Ok(Inbound::Closed(goodbye)) if goodbye.code == CloseCode::DROPPED => Gone::Dropped(goodbye),
                    Ok(Inbound::Closed(goodbye)) => Gone::ForGood(goodbye),
                    Ok(Inbound::Messages(messages, at)) => {
                        (bytes, peer.heard_at) = (bytes + messages.len(), at);
                        if live.receive(id, &messages, shared.uptime_at(at)).is_ok() {
                            continue;
                        }
                        shared.metrics.dropped("malformed");
                        if peer.faults.take(now) {
                            continue;
                        }
                        Gone::ForGood(Goodbye::new(CloseCode::FLOOD, "too many messages did not decode"))
                    }
                };
                gone.push((id, why));
                break;
            }
        }
        shared.metrics.received_bytes.inc_by(bytes as u64);
        gone
    }

    /// Sends the level to clients that are between two maps, and returns those who have taken too long over it.
    pub(super) fn load(&self, live: &mut LiveRoom, now: Instant) -> Vec<(PlayerId, Gone)> {
        let (shared, limits) = (&*self.shared, &self.shared.config.settings.limits);
        let most_bytes = LevelPiece::MAX_BYTES.min(limits.backlog_bytes / 2);
        let late = live.load((most_bytes, Duration::from_secs_f64(limits.download_s)), |bytes| {
            let has_turn = shared.pacer.try_turn(bytes, now);
            shared.metrics.level_bytes.inc_by(if has_turn { bytes as u64 } else { 0 });
            has_turn
        });
        let reason = || format!("the level was not taken within {} s", limits.download_s);
        late.into_iter().map(|id| (id, Gone::ForGood(Goodbye::new(CloseCode::TOO_SLOW, reason())))).collect()
    }

    /// Sends each client what the tick has for it, and returns those who have stopped reading or speaking.
    pub(super) fn send(&mut self, live: &mut LiveRoom, due: Instant) -> Vec<(PlayerId, Gone)> {
        let (tick, shared) = (live.out.now, &*self.shared);
        let (mut slow, mut bytes, mut clients) = (Vec::new(), 0, 0);
        self.packer.begin_tick(due);
        for (&id, held) in &mut self.by_id {
            let Some((peer, mailbox)) = held.peer.as_mut().zip(live.out.mailbox(id)) else { continue };
            let echo = live.members.get_mut(id).and_then(|member| member.echo_mut());
            let pong = echo.filter(|_| mailbox.link.datagram_bytes > 0).map(|it| it.pong(tick, shared.uptime_at(due)));
            bytes += peer.send(mailbox, pong, due, &mut self.packer, &shared.metrics);
            clients += 1;
            let goodbye = peer.why_too_slow(mailbox.events.len(), due, &shared.config.settings.limits);
            slow.extend(goodbye.map(|goodbye| (id, Gone::ForGood(goodbye))));
        }
        shared.metrics.sent_bytes.inc_by(bytes as u64);
        shared.metrics.client_ticks.inc_by(clients);
        slow
    }
}
