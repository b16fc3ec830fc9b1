//! A client that runs in the room's own process, with a simulated link in place of a socket.
//!
//! The test harness's clients and the room's own bots are each a [`LocalClient`]. It runs the real dialer and driver,
//! so it speaks the same protocol as a client over QUIC.
//!
//! The *dialer* does the handshake and rejoining, and the *driver* runs the client's frames. The *half* is the game
//! mode's client-side code. The *welcome* is the message that lets a client in, and makes it a *member* of the room.

use std::collections::VecDeque;

use super::live::LiveRoom;
use crate::Rng;
use crate::mode::{ClientHalf, Incompatible, Link};
use crate::protocol::{CloseCode, Goodbye, MODE_DATAGRAM_BYTES, PlayerId, Welcome, put_message, tag};
use crate::sans_io::{Action, Dialer, Driver, Request, Status};
use crate::time::Tick;

/// The most datagrams in flight in one direction. Beyond this, the oldest is lost.
const MAX_DATAGRAMS: usize = 4096;

/// The link between a harness's room and one client. The default is perfect.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The delay in each direction.
    pub one_way_ticks: u64,
    /// The share of datagrams that are lost in each direction, from 0 to 1. The stream loses nothing.
    pub loss: f32,
    /// How many bytes the room may put in each datagram, up to 1,120.
    pub datagram_bytes: usize,
    /// Whether the client is frozen. A frozen client runs no frames, and all datagrams to it are lost.
    pub frozen: bool,
}

impl Default for Conditions {
    fn default() -> Conditions {
        Conditions { one_way_ticks: 0, loss: 0.0, datagram_bytes: MODE_DATAGRAM_BYTES, frozen: false }
    }
}

impl Conditions {
    /// Returns these conditions as the link that a mode sees.
    pub(crate) fn link(&self) -> Link {
        let rtt = Tick(self.one_way_ticks.saturating_mul(2)).elapsed();
        Link { rtt, datagram_bytes: self.datagram_bytes.min(MODE_DATAGRAM_BYTES), ..Link::default() }
    }
}

/// The datagrams and stream bytes that are in flight in one direction, each with the tick at which it arrives.
#[derive(Default)]
struct InFlight {
    datagrams: VecDeque<(Tick, Vec<u8>)>,
    stream: VecDeque<(Tick, Vec<u8>)>,
}

impl InFlight {
    /// Puts any `datagram` and any `stream` bytes in flight, to arrive at the tick `arrives`.
    fn send(&mut self, arrives: Tick, datagram: Option<Vec<u8>>, stream: Vec<u8>) {
        if self.datagrams.len() == MAX_DATAGRAMS {
            self.datagrams.pop_front();
        }
        self.datagrams.extend(datagram.map(|datagram| (arrives, datagram)));
        self.stream.extend((!stream.is_empty()).then_some((arrives, stream)));
    }
}

/// Removes and returns the front of `queue`, if it has arrived by the tick `now`.
fn pop_arrived(queue: &mut VecDeque<(Tick, Vec<u8>)>, now: Tick) -> Option<(Tick, Vec<u8>)> {
    queue.pop_front_if(|(arrives, _)| *arrives <= now)
}

/// A client whose half is `H`, with both directions of its link to the room.
pub(crate) struct LocalClient<H> {
    pub(crate) driver: Driver<H>,
    pub(crate) conditions: Conditions,
    /// How many stream bytes the room has sent this client, not counting its welcome.
    pub(crate) event_bytes: usize,
    dialer: Dialer,
    uplink: InFlight,
    downlink: InFlight,
    /// How many datagrams to this client have been lost on its present connection.
    lost_downlink: u64,
}

impl<H: ClientHalf> LocalClient<H> {
    /// Returns a client that has connected at the tick `now`, and is waiting for its welcome. `request` is the client's
    /// join request, and `make_half` builds the half from the welcome.
    pub(crate) fn new(
        request: Request,
        make_half: impl FnOnce(&Welcome) -> Result<H, Incompatible> + Clone + Send + 'static,
        now: Tick,
    ) -> LocalClient<H> {
        let mut client = LocalClient {
            driver: Driver::new(make_half),
            conditions: Conditions::default(),
            event_bytes: 0,
            dialer: Dialer::new(request, "the room", now.elapsed()),
            uplink: InFlight::default(),
            downlink: InFlight::default(),
            lost_downlink: 0,
        };
        client.dial(now);
        client
    }

    /// Connects at the tick `now`. The client then waits for its welcome.
    pub(crate) fn dial(&mut self, now: Tick) {
        self.dialer.handle_timeout(now.elapsed());
        self.dialer.handle_connected(now.elapsed());
        self.pass_deliveries();
    }

    /// Takes the welcome that the room has queued for the member `id`, with no delay.
    pub(crate) fn take_welcome(&mut self, live: &mut LiveRoom, id: PlayerId) {
        let events = live.out.mailbox(id).map(|mailbox| std::mem::take(&mut mailbox.events)).unwrap_or_default();
        self.dialer.handle_stream(&events, live.out.now().elapsed());
        self.pass_deliveries();
    }

    /// Drops the connection at the tick `now`, with everything that is in flight. The client can then `dial` again to
    /// rejoin.
    pub(crate) fn sever(&mut self, now: Tick) {
        self.uplink = InFlight::default();
        self.downlink = InFlight::default();
        self.lost_downlink = 0;
        self.dialer.sever(now.elapsed());
        self.pass_deliveries();
    }

    /// Gives the room the messages from this client, the member `id`, that have arrived. A message that the room cannot
    /// decode closes the client.
    pub(crate) fn deliver_uplink(&mut self, live: &mut LiveRoom, id: PlayerId) {
        let Some(mailbox) = live.out.mailbox(id) else { return };
        mailbox.link = Link { missed: self.lost_downlink, ..self.conditions.link() };
        let now = live.out.now();
        while let Some((at, messages)) =
            pop_arrived(&mut self.uplink.datagrams, now).or_else(|| pop_arrived(&mut self.uplink.stream, now))
        {
            if live.receive(id, &messages, at.elapsed()).is_err() {
                let goodbye = Goodbye::new(CloseCode::PROTOCOL, "the room could not decode what this client sent");
                self.dialer.handle_lost(goodbye, now.elapsed());
                self.pass_deliveries();
            }
        }
    }

    /// Puts the room's output of this tick for the member `id` in flight. `rng` decides whether the datagram is lost.
    pub(crate) fn take_downlink(&mut self, live: &mut LiveRoom, id: PlayerId, rng: &mut Rng) {
        let now = live.out.now();
        let pings = live.members.get_mut(id).and_then(|member| member.pings_mut());
        let Some((mailbox, pings)) = live.out.mailbox(id).zip(pings) else { return };
        let mut datagram = Vec::new();
        put_message(&mut datagram, tag::PONG, &pings.next_pong(now, now.elapsed()));
        datagram.append(&mut mailbox.datagram);
        let is_lost = rng.unit() < self.conditions.loss || self.conditions.frozen;
        self.lost_downlink += u64::from(is_lost);
        self.event_bytes += mailbox.events.len();
        let events = std::mem::take(&mut mailbox.events);
        self.downlink.send(now + self.conditions.one_way_ticks, (!is_lost).then_some(datagram), events);
    }

    /// Runs one frame at the tick `now`: takes the messages that have arrived, calls `play` if the client is in the
    /// room, updates the half, and puts the half's messages in flight. `rng` decides whether the outgoing datagram is
    /// lost.
    pub(crate) fn run_frame(&mut self, now: Tick, rng: &mut Rng, play: impl FnOnce(&mut H)) {
        if self.conditions.frozen {
            return;
        }
        while let Some((_, bytes)) = pop_arrived(&mut self.downlink.stream, now) {
            self.dialer.handle_stream(&bytes, now.elapsed());
            self.pass_deliveries();
        }
        while let Some((at, datagram)) = pop_arrived(&mut self.downlink.datagrams, now) {
            self.driver.handle_datagram(&datagram, at.elapsed());
        }
        if let (true, Some(half)) = (*self.driver.status() == Status::Joined, self.driver.half()) {
            play(half);
        }
        self.driver.update(now.elapsed());
        let mut stream = Vec::new();
        self.driver.poll_stream(|bytes| {
            stream.extend_from_slice(bytes);
            bytes.len()
        });
        let datagram = self.driver.poll_datagram().filter(|_| rng.unit() >= self.conditions.loss);
        self.uplink.send(now + self.conditions.one_way_ticks, datagram, stream);
    }

    /// Passes the dialer's deliveries to the driver. The dialer's other actions are dropped, because the client's owner
    /// joins it to the room and removes it directly.
    fn pass_deliveries(&mut self) {
        while let Some(action) = self.dialer.poll_action() {
            if let Action::Deliver(delivery) = action {
                self.driver.handle_delivery(delivery);
            }
        }
    }
}
