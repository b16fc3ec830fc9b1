//! All the QUIC connections of one room, both of its members and of the clients that are still arriving.
//!
//! In each tick, the room's task has [`Connections`] pass the clients' messages to the `RoomMachine` (a room's logic,
//! with no I/O), and the machine's output to the clients. It also enforces the limits on a client that floods, stops
//! reading or falls silent.
//!
//! A *member* holds a slot in the room, and an *arrival* is waiting to be let in. A `Peer` is the room's end of one
//! connection, and a *goodbye* is the code and reason with which a connection is closed.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::time::Instant;

use super::handle::Reservation;
use super::peer::{DatagramPacker, Inbound, Peer};
use super::rest::Pace;
use crate::net::quic::{Connection, Endpoint, Schedule};
use crate::protocol::{CloseCode, Goodbye, PlayerId, Role};
use crate::room::{ArrivalId, DownloadLink, RoomMachine};
use crate::server::Shared;
use crate::time::{TICK_RATE, Tick};

/// The most datagrams and stream messages that one tick takes from one client, so that no burst can make a tick late.
const MAX_INBOUND_PER_TICK: usize = 32;

/// The server's resources for one member.
struct MemberSlot {
    /// The member's connection, unless the member has dropped.
    peer: Option<Peer>,
    /// The member's place in the room, which is given up when the slot is dropped.
    _reservation: Option<Reservation>,
}

/// The server's resources for one client that the room has not let in yet.
struct ArrivalSlot {
    peer: Peer,
    reservation: Option<Reservation>,
    /// The channel on which the client's connection task waits to hear whether the client got in.
    reply: oneshot::Sender<Option<Role>>,
}

/// The connections of one room. The room's own bots have none.
pub(super) struct Connections {
    shared: Arc<Shared>,
    endpoint: Endpoint,
    members: BTreeMap<PlayerId, MemberSlot>,
    arrivals: BTreeMap<ArrivalId, ArrivalSlot>,
    /// The buffer in which the outgoing datagrams are built.
    packer: DatagramPacker,
}

impl Connections {
    pub(super) fn new(shared: Arc<Shared>, endpoint: Endpoint) -> Connections {
        Connections {
            shared,
            endpoint,
            members: BTreeMap::new(),
            arrivals: BTreeMap::new(),
            packer: DatagramPacker::default(),
        }
    }

    /// Keeps the connection of an arrival until the room admits or refuses that arrival.
    pub(super) fn add_arrival(
        &mut self,
        arrival: ArrivalId,
        peer: Peer,
        reservation: Option<Reservation>,
        reply: oneshot::Sender<Option<Role>>,
    ) {
        self.arrivals.insert(arrival, ArrivalSlot { peer, reservation, reply });
    }

    /// Makes an arrival's connection the connection of the member `id`. A returning member keeps its old reservation.
    pub(super) fn admit(&mut self, arrival: ArrivalId, id: PlayerId, room: &RoomMachine) {
        let Some(ArrivalSlot { mut peer, reservation, reply }) = self.arrivals.remove(&arrival) else { return };
        if let Some(member) = room.members().get(id).filter(|_| !self.members.contains_key(&id)) {
            tracing::debug!(%id, account = ?member.account, role = ?member.player.role, address = %peer.address(), "joined");
        }
        peer.start_playing();
        self.members.entry(id).or_insert(MemberSlot { peer: None, _reservation: reservation }).peer = Some(peer);
        _ = reply.send(room.members().get(id).map(|member| member.player.role));
    }

    /// Hands an arrival's connection back to that connection's own task, which sends `goodbye` and closes the
    /// connection.
    pub(super) fn refuse(&mut self, arrival: ArrivalId, goodbye: Goodbye) {
        if let Some(slot) = self.arrivals.remove(&arrival) {
            slot.peer.close(Vec::new(), goodbye);
            _ = slot.reply.send(None);
        }
    }

    /// Has an arrival's task close the connection with `goodbye`, without writing to its stream.
    pub(super) fn cancel_download(&mut self, arrival: ArrivalId, goodbye: Goodbye) {
        if let Some(slot) = self.arrivals.remove(&arrival) {
            slot.peer.close_without_stream(goodbye);
            _ = slot.reply.send(None);
        }
    }

    /// Hands a member's connection back to that connection's own task, which sends `unsent` and `goodbye` and closes
    /// the connection.
    pub(super) fn hang_up(&mut self, id: PlayerId, account: &str, unsent: Vec<u8>, goodbye: Goodbye) {
        let Some(peer) = self.members.get_mut(&id).and_then(|slot| slot.peer.take()) else { return };
        self.shared.metrics.count_close(goodbye.code);
        let is_clients_fault = [CloseCode::FLOOD, CloseCode::TOO_SLOW, CloseCode::PROTOCOL].contains(&goodbye.code);
        if is_clients_fault && self.shared.may_log_about_client() {
            tracing::warn!(?account, code = %goodbye.code, reason = ?goodbye.reason, "closed a client");
        }
        peer.close(unsent, goodbye);
    }

    /// Gives up the reservation of a member who has left.
    pub(super) fn release(&mut self, id: PlayerId) {
        self.members.remove(&id);
    }

    /// Returns the connection of the member `id`, if that member has one.
    pub(super) fn peer(&self, id: PlayerId) -> Option<&Peer> {
        self.members.get(&id)?.peer.as_ref()
    }

    /// Returns the connection of an arrival.
    pub(super) fn arrival_peer(&self, arrival: ArrivalId) -> Option<&Peer> {
        self.arrivals.get(&arrival).map(|slot| &slot.peer)
    }

    /// Returns when any client was last known to be alive, or `None` if the room has no connection.
    pub(super) fn last_alive(&mut self, now: Instant) -> Option<Instant> {
        let members = connected(&mut self.members).map(|(_, peer)| peer);
        let arrivals = self.arrivals.values_mut().map(|slot| &mut slot.peer);
        members.chain(arrivals).map(|peer| peer.liveness.last_alive(now).max(peer.heard_at)).max()
    }

    /// Counts every member as heard at `now`. After the server has stalled, no client is to blame for its silence.
    pub(super) fn forgive_silence(&mut self, now: Instant) {
        for (_, peer) in connected(&mut self.members) {
            peer.heard_at = now;
        }
    }

    /// Iterates over the QUIC connections of the members.
    fn member_connections(&self) -> impl Iterator<Item = &Connection> + Clone {
        self.members.values().filter_map(|slot| slot.peer.as_ref()).map(Peer::connection)
    }

    /// Has the members' packets decrypted, and waits until their connections' tasks have checked the datagrams and put
    /// them in the members' channels.
    pub(super) async fn fetch_packets(&mut self) {
        self.endpoint.receive_for(self.member_connections()).await;
    }

    /// Chooses when the transport reads and sends each member's packets. A spectator's packets are never urgent.
    pub(super) fn update_schedules(&mut self, room: &RoomMachine, pace: Pace) {
        let receives_between_ticks = room.receives_between_ticks();
        for (id, peer) in connected(&mut self.members) {
            let is_player = || room.members().get(id).is_some_and(|member| member.player.role == Role::Player);
            peer.set_schedule(match pace {
                Pace::Resting => Schedule::AtAnyRead,
                Pace::Full if receives_between_ticks && is_player() => Schedule::EachTickWithPromptReads,
                Pace::Full => Schedule::EachTick,
            });
        }
    }

    /// Tells `room` the state of each member's path. Once a second, adds each member's figures to the metrics too.
    pub(super) fn measure_links(&mut self, room: &mut RoomMachine) {
        let metrics = &self.shared.metrics;
        let is_sampled = room.now().0.is_multiple_of(TICK_RATE.into());
        for (id, peer) in connected(&mut self.members) {
            peer.reported_round_trip = room.members().get(id).and_then(|member| member.pings()?.reported_round_trip());
            let link = peer.measure_link(room.now());
            room.handle_link(id, link);
            if is_sampled && let Some(member) = room.members().get(id) {
                metrics.rtt.observe(link.rtt.as_secs_f64());
                if let Some(pings) = member.pings() {
                    metrics.loss.observe(pings.uplink_loss().into());
                }
                if let Some(ms) = member.rewinds.deviation_ms() {
                    metrics.rewind_spread.observe(ms / 1000.0);
                }
            }
        }
    }

    /// Gives `room` its members' messages, and then tells it of the members whose connections have ended. A member
    /// whose connection only dropped keeps its slot for a grace period, and any other member leaves for good.
    pub(super) fn receive(&mut self, room: &mut RoomMachine, now: Instant) {
        let mut ended = Vec::new();
        let mut received_bytes = 0;
        for (id, peer) in connected(&mut self.members) {
            for _ in 0..MAX_INBOUND_PER_TICK {
                let (messages, arrived) = match peer.inbound.try_recv() {
                    Ok(Inbound::Messages(messages, arrived)) => (messages, arrived),
                    Ok(Inbound::Closed(goodbye)) => {
                        ended.push((id, goodbye));
                        break;
                    }
                    Err(_) => break,
                };
                received_bytes += messages.len();
                peer.heard_at = peer.heard_at.max(arrived);
                if room.handle_messages(id, &messages, self.shared.uptime_at(arrived)).is_err() {
                    self.shared.metrics.count_drop("malformed");
                    if !peer.faults.try_take(now) {
                        ended.push((id, Goodbye::new(CloseCode::FLOOD, "too many messages did not decode")));
                        break;
                    }
                }
            }
        }
        self.shared.metrics.received_bytes.inc_by(received_bytes as u64);
        for (id, goodbye) in ended {
            if goodbye.code == CloseCode::DROPPED {
                room.handle_disconnect(id, goodbye);
            } else {
                room.handle_leave(id, goodbye);
            }
        }
    }

    /// Sends the level to each client that is downloading it, and tells `room` of arrivals that have gone or stalled.
    pub(super) fn send_levels(&mut self, room: &mut RoomMachine, now: Instant) {
        let shared = &*self.shared;
        for (&arrival, ArrivalSlot { peer, reply, .. }) in &mut self.arrivals {
            let link = peer.first_link();
            room.poll_arrival_download(arrival, link, &mut PacedStream { peer, shared, now, written_bytes: 0 });
            if let Ok(Inbound::Closed(goodbye)) = peer.inbound.try_recv() {
                room.handle_arrival_lost(arrival, goodbye);
            } else if reply.is_closed() {
                room.handle_arrival_lost(arrival, Goodbye::new(CloseCode::DROPPED, ""));
            } else if peer.has_stopped_reading(now, &shared.config.settings.limits) {
                room.handle_arrival_lost(
                    arrival,
                    Goodbye::new(CloseCode::TOO_SLOW, "the client stopped reading the level"),
                );
            }
        }
        let mut sent_bytes = 0;
        for (id, peer) in connected(&mut self.members) {
            let mut stream = PacedStream { peer, shared, now, written_bytes: 0 };
            room.poll_member_download(id, &mut stream);
            sent_bytes += stream.written_bytes;
        }
        shared.metrics.sent_bytes.inc_by(sent_bytes as u64);
    }

    /// Sends each member this tick's output, and then has `room` remove the members who have stopped reading or
    /// sending. `due` is the time for which the tick was scheduled.
    pub(super) fn send(&mut self, room: &mut RoomMachine, due: Instant) {
        let shared = &*self.shared;
        let mut too_slow = Vec::new();
        let mut sent_bytes = 0;
        let mut clients = 0;
        self.packer.begin_tick(due);
        for (id, peer) in connected(&mut self.members) {
            let Some(mut transmit) = room.poll_transmit(id) else { continue };
            sent_bytes += peer.send(&mut transmit, due, &mut self.packer, &shared.metrics);
            clients += 1;
            let goodbye = peer.why_too_slow(transmit.stream.len(), due, &shared.config.settings.limits);
            too_slow.extend(goodbye.map(|goodbye| (id, goodbye)));
        }
        shared.metrics.sent_bytes.inc_by(sent_bytes as u64);
        shared.metrics.client_ticks.inc_by(clients);
        self.endpoint.send_for(self.member_connections());
        shared.metrics.send_delay.observe(due.elapsed().as_secs_f64());
        for (id, goodbye) in too_slow {
            room.handle_leave(id, goodbye);
        }
    }

    /// Sends each member the datagram that the mode has written for it between two ticks, if there is one.
    pub(super) fn send_between_ticks(&mut self, room: &mut RoomMachine) {
        let metrics = &self.shared.metrics;
        let last_tick = room.now();
        let mut sent_bytes = 0;
        let mut recipients = Vec::new();
        for (id, peer) in connected(&mut self.members) {
            if let Some(messages) = room.poll_datagram(id) {
                sent_bytes += peer.send_between_ticks(messages, last_tick, &mut self.packer, metrics);
                recipients.push(peer.connection());
            }
        }
        metrics.sent_bytes.inc_by(sent_bytes as u64);
        self.endpoint.send_for(recipients.into_iter());
    }
}

/// Iterates over the members who have a connection, in order of id.
fn connected(members: &mut BTreeMap<PlayerId, MemberSlot>) -> impl Iterator<Item = (PlayerId, &mut Peer)> {
    members.iter_mut().filter_map(|(&id, slot)| Some((id, slot.peer.as_mut()?)))
}

/// One client's stream at the time `now`, behind the rate limit that all downloads share.
struct PacedStream<'a> {
    peer: &'a mut Peer,
    shared: &'a Shared,
    now: Instant,
    /// How many bytes the stream has taken.
    written_bytes: usize,
}

impl DownloadLink for PacedStream<'_> {
    /// Moves as many bytes from `stream` to the connection as the connection accepts.
    fn flush(&mut self, stream: &mut Vec<u8>) {
        self.written_bytes += self.peer.flush(stream, self.now);
    }

    /// Returns whether a piece of `bytes` may be sent now, and counts the bytes as sent if so. A *turn* is a start time
    /// that the shared rate limit has reserved. A download holds at most one turn, and keeps that turn until it is less
    /// than a tick away. So every download of the server is served in the order in which it asked, whichever room it is
    /// in.
    fn take_turn(&mut self, bytes: usize) -> bool {
        let turn = *self.peer.download_turn.get_or_insert_with(|| self.shared.pacer.reserve(bytes, self.now));
        let is_within_a_tick = turn <= self.now + Tick(1).elapsed();
        if is_within_a_tick {
            self.peer.download_turn = None;
            self.shared.metrics.level_bytes.inc_by(bytes as u64);
        }
        is_within_a_tick
    }
}
