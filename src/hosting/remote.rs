//! A client in the room's own process, for a harness or to fill a room: the real dialer and driver, at the far end of
//! a link in memory.

use std::collections::VecDeque;

use super::live::LiveRoom;
use crate::Rng;
use crate::mode::{ClientHalf, Incompatible, Link};
use crate::protocol::{CloseCode, Goodbye, MODE_DATAGRAM_BYTES, PlayerId, Welcome, put_message, tag};
use crate::sans_io::{Action, Dialer, Driver, Request, Status};
use crate::time::Tick;

/// Past this many in flight, the oldest is lost.
const MAX_DATAGRAMS: usize = 4096;

/// The link between a harness's room and one client. The default is perfect.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The delay in each direction.
    pub one_way_ticks: u64,
    /// The share of datagrams that are lost in each direction. The stream loses nothing.
    pub loss: f32,
    /// What the room may put in each datagram, up to 1,120.
    pub datagram_bytes: usize,
    /// While it is true the client has no frames, and is sent no datagrams.
    pub frozen: bool,
}

impl Default for Conditions {
    fn default() -> Conditions {
        Conditions { one_way_ticks: 0, loss: 0.0, datagram_bytes: MODE_DATAGRAM_BYTES, frozen: false }
    }
}

impl Conditions {
    pub(crate) fn link(&self) -> Link {
        let rtt = Tick(self.one_way_ticks.saturating_mul(2)).elapsed();
        Link { rtt, datagram_bytes: self.datagram_bytes.min(MODE_DATAGRAM_BYTES), ..Link::default() }
    }
}

/// What is in flight in one direction, each with the tick at which it arrives.
#[derive(Default)]
struct InFlight {
    datagrams: VecDeque<(Tick, Vec<u8>)>,
    stream: VecDeque<(Tick, Vec<u8>)>,
}

impl InFlight {
    fn send(&mut self, arrives: Tick, datagram: Option<Vec<u8>>, stream: Vec<u8>) {
        if self.datagrams.len() == MAX_DATAGRAMS {
            self.datagrams.pop_front();
        }
        self.datagrams.extend(datagram.map(|datagram| (arrives, datagram)));
        self.stream.extend((!stream.is_empty()).then_some((arrives, stream)));
    }
}

fn arrived(queue: &mut VecDeque<(Tick, Vec<u8>)>, now: Tick) -> Option<(Tick, Vec<u8>)> {
    queue.pop_front_if(|(arrives, _)| *arrives <= now)
}

pub(crate) struct Remote<H> {
    pub(crate) driver: Driver<H>,
    pub(crate) conditions: Conditions,
    pub(crate) event_bytes: usize,
    dialer: Dialer,
    up: InFlight,
    down: InFlight,
    lost_downlink: u64,
}

impl<H: ClientHalf> Remote<H> {
    /// A client that has said hello.
    pub(crate) fn new(
        request: Request,
        make_half: impl FnOnce(&Welcome) -> Result<H, Incompatible> + Clone + Send + 'static,
        now: Tick,
    ) -> Remote<H> {
        let mut client = Remote {
            driver: Driver::new(make_half),
            conditions: Conditions::default(),
            event_bytes: 0,
            dialer: Dialer::new(request, "the room", now.elapsed()),
            up: InFlight::default(),
            down: InFlight::default(),
            lost_downlink: 0,
        };
        client.dial(now);
        client
    }

    pub(crate) fn dial(&mut self, now: Tick) {
        self.dialer.handle_timeout(now.elapsed());
        self.dialer.handle_connected(now.elapsed());
        self.pass_deliveries();
    }

    /// Gives it the room's welcome with no delay.
    pub(crate) fn greet(&mut self, live: &mut LiveRoom, id: PlayerId) {
        let events = live.out.mailbox(id).map(|mailbox| std::mem::take(&mut mailbox.events)).unwrap_or_default();
        self.dialer.handle_stream(&events, live.out.now().elapsed());
        self.pass_deliveries();
    }

    pub(crate) fn sever(&mut self, now: Tick) {
        (self.up, self.down, self.lost_downlink) = Default::default();
        self.dialer.sever(now.elapsed());
        self.pass_deliveries();
    }

    pub(crate) fn deliver_uplink(&mut self, live: &mut LiveRoom, id: PlayerId) {
        let Some(mailbox) = live.out.mailbox(id) else { return };
        mailbox.link = Link { missed: self.lost_downlink, ..self.conditions.link() };
        let now = live.out.now();
        while let Some((at, messages)) =
            arrived(&mut self.up.datagrams, now).or_else(|| arrived(&mut self.up.stream, now))
        {
            if live.receive(id, &messages, at.elapsed()).is_err() {
                let goodbye = Goodbye::new(CloseCode::PROTOCOL, "the room could not decode what this client sent");
                self.dialer.handle_lost(goodbye, now.elapsed());
                self.pass_deliveries();
            }
        }
    }

    pub(crate) fn take_downlink(&mut self, live: &mut LiveRoom, id: PlayerId, rng: &mut Rng) {
        let (now, echo) = (live.out.now(), live.members.get_mut(id).and_then(|member| member.echo_mut()));
        let Some((mailbox, echo)) = live.out.mailbox(id).zip(echo) else { return };
        let mut datagram = Vec::new();
        put_message(&mut datagram, tag::PONG, &echo.pong(now, now.elapsed()));
        datagram.append(&mut mailbox.datagram);
        let is_lost = rng.unit() < self.conditions.loss || self.conditions.frozen;
        self.lost_downlink += u64::from(is_lost);
        self.event_bytes += mailbox.events.len();
        let events = std::mem::take(&mut mailbox.events);
        self.down.send(now + self.conditions.one_way_ticks, (!is_lost).then_some(datagram), events);
    }

    pub(crate) fn frame(&mut self, now: Tick, rng: &mut Rng, play: impl FnOnce(&mut H)) {
        if self.conditions.frozen {
            return;
        }
        while let Some((_, bytes)) = arrived(&mut self.down.stream, now) {
            self.dialer.handle_stream(&bytes, now.elapsed());
            self.pass_deliveries();
        }
        while let Some((at, datagram)) = arrived(&mut self.down.datagrams, now) {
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
        self.up.send(now + self.conditions.one_way_ticks, datagram, stream);
    }

    /// Its owner knows who each client is, so the hello and the closes go nowhere.
    fn pass_deliveries(&mut self) {
        while let Some(action) = self.dialer.poll_action() {
            if let Action::Deliver(delivery) = action {
                self.driver.handle_delivery(delivery);
            }
        }
    }
}
