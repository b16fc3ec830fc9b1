//! Drives a mode's client half from a frame loop: gives it what has come, keeps its clock, and frames what it sends.

use std::collections::BTreeMap;
use std::time::Duration;

use super::dialer::Delivery;
use super::download::Download;
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{
    Audience, Chat, ChatRefusal, CloseCode, FIRST_MODE_TAG, Goodbye, MAX_STREAM_MESSAGE_BYTES, Malformed, Messages,
    Notice, Ping, Player, PlayerId, Pong, ReadyForMap, Said, Welcome, put_message, tag,
};
use crate::time::{Clock, SUBTICKS, Tick};

/// A half with nothing to say still pings this often, so that the clock stays measured.
const PING_EVERY: i64 = 3 * SUBTICKS / 2;

/// Where a connection stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has not been let in yet.
    Connecting,
    /// It is in its room.
    Joined,
    /// It is in its room, which is changing its map.
    Loading,
    /// The connection dropped, and it is trying to get back into its slot.
    Reconnecting,
    /// It has ended for good.
    Closed(Goodbye),
}

/// One datagram from the room, for a bot's report.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Received {
    /// The server's wall clock at the datagram's tick.
    pub(crate) sent_us: i64,
    pub(crate) mode_bytes: usize,
}

type MakeHalf<H> = Box<dyn Fn(&Welcome) -> Result<H, Incompatible> + Send>;

/// The game's side of a client.
///
/// In each frame, hand it the deliveries and datagrams that have come, call [`update`](Self::update), and send what
/// [`poll_datagram`](Self::poll_datagram) and [`poll_stream`](Self::poll_stream) give.
pub struct Driver<H> {
    status: Status,
    make_half: MakeHalf<H>,
    half: Option<H>,
    download: Option<Download>,
    welcome: Option<Welcome>,
    players: BTreeMap<PlayerId, Player>,
    uplink: Uplink,
    datagram: Option<Vec<u8>>,
    clock: Clock,
    sequence: u8,
    pinged_at: i64,
    pub(crate) matches_ended: u32,
}

impl<H: ClientHalf> Driver<H> {
    /// `make_half` is called when the room first welcomes the client. The half may call a clone of it for each later
    /// map, as an arena does to make its pawn again.
    pub fn new(make_half: impl FnOnce(&Welcome) -> Result<H, Incompatible> + Clone + Send + 'static) -> Driver<H> {
        Driver {
            status: Status::Connecting,
            make_half: Box::new(move |welcome| make_half.clone()(welcome)),
            half: None,
            download: None,
            welcome: None,
            players: BTreeMap::new(),
            uplink: Uplink::default(),
            datagram: None,
            clock: Clock::default(),
            sequence: 0,
            pinged_at: 0,
            matches_ended: 0,
        }
    }

    /// Takes the [`Dialer`](super::Dialer)'s next delivery.
    pub fn handle_delivery(&mut self, delivery: Delivery) {
        let taken = match delivery {
            _ if matches!(self.status, Status::Closed(_)) => Ok(()),
            Delivery::Downloading(download) => {
                self.download = Some(download);
                Ok(())
            }
            Delivery::Joined(welcome) => {
                (self.uplink, self.clock) = Default::default();
                self.enter(*welcome)
            }
            Delivery::Loading { since, needs_level } => {
                (self.status, self.download) = (Status::Loading, None);
                let answer = ReadyForMap { since, needs_level, last_ping: self.pinged_at as u64 };
                put_message(&mut self.uplink.stream, tag::NEXT_MAP, &answer);
                Ok(())
            }
            Delivery::Loaded(welcome) => self.enter(*welcome),
            Delivery::Events(messages) => self.take_events(&messages).map_err(Goodbye::from),
            Delivery::Dropped => {
                self.status = Status::Reconnecting;
                Ok(())
            }
            Delivery::Closed(goodbye) => Err(goodbye),
        };
        if let Err(goodbye) = taken {
            self.status = Status::Closed(goodbye);
        }
    }

    /// Takes a datagram that came at `arrived`, on the clock that [`update`](Self::update) is given. The nearer that is
    /// to its true arrival, the less lag the player has. One that overtook the welcome, or does not decode, is as good
    /// as lost.
    pub fn handle_datagram(&mut self, datagram: &[u8], arrived: Duration) {
        self.take_datagram(datagram, arrived);
    }

    /// Advances the half to this frame. If the status is closed, call [`Dialer::leave`](super::Dialer::leave).
    pub fn update(&mut self, now: Duration) -> &Status {
        self.datagram = None;
        if self.is_in() && self.uplink.stream.len() > MAX_STREAM_MESSAGE_BYTES {
            let reason = format!(
                "this client has {} bytes of events to send, and {MAX_STREAM_MESSAGE_BYTES} may wait; send fewer, or \
                 smaller ones",
                self.uplink.stream.len()
            );
            self.status = Status::Closed(Goodbye::new(CloseCode::TOO_SLOW, reason));
        }
        if self.is_in() {
            self.clock.begin_frame(now);
            if let Some(half) = self.half.as_mut().filter(|_| self.status == Status::Joined) {
                half.update(&self.clock, &mut self.uplink);
            }
            match self.uplink.problem.take() {
                Some(problem) => self.status = Status::Closed(Goodbye::new(CloseCode::PROTOCOL, problem)),
                None => self.pack_datagram(),
            }
        }
        &self.status
    }

    /// This frame's datagram, if there is one.
    pub fn poll_datagram(&mut self) -> Option<Vec<u8>> {
        self.datagram.take()
    }

    /// Offers `write` what is waiting for the stream, if anything is. It returns how many bytes it took, and the rest
    /// are offered again.
    pub fn poll_stream(&mut self, write: impl FnOnce(&[u8]) -> usize) {
        let (is_in, waiting) = (self.is_in(), &mut self.uplink.stream);
        if is_in && !waiting.is_empty() {
            let written = write(waiting).min(waiting.len());
            waiting.drain(..written);
        }
    }

    /// Says a line, which comes back as [`Notice::Chat`], or as [`Notice::ChatRefused`] if the room does not pass it
    /// on.
    pub fn say(&mut self, audience: Audience, text: &str) -> Result<(), ChatRefusal> {
        match text.len() {
            _ if !self.is_in() => return Err(ChatRefusal::NotConnected),
            ..=Chat::MAX_BYTES => Said { audience, text }.put(&mut self.uplink.stream),
            _ => return Err(ChatRefusal::TooLong),
        }
        Ok(())
    }

    /// Where the connection stands.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// How much of the room's level has come, for a loading screen. It is `None` before the first piece, once the
    /// client is in, and for a level that it already has.
    pub fn download(&self) -> Option<Download> {
        self.download.filter(|_| matches!(self.status, Status::Connecting | Status::Loading))
    }

    /// The mode's half, from the welcome on. It stays after the connection has closed, with any events not yet taken.
    pub fn half(&mut self) -> Option<&mut H> {
        self.half.as_mut()
    }

    /// What the room said when it last let this client in.
    pub fn welcome(&self) -> Option<&Welcome> {
        self.welcome.as_ref()
    }

    /// What it has measured of the path.
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// The room's players, in order of id.
    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.players.values()
    }

    /// As [`handle_datagram`](Self::handle_datagram). Returns what it held, if it was taken whole.
    pub(crate) fn take_datagram(&mut self, datagram: &[u8], arrived: Duration) -> Option<Received> {
        let (is_in, welcome) = (self.is_in(), self.welcome.as_ref()?);
        let half = self.half.as_mut().filter(|_| is_in)?;
        let (mut tick, mut mode_bytes): (Option<Tick>, _) = (None, 0);
        for message in Messages::new(datagram) {
            let message = message.ok()?;
            if message.tag == tag::PONG {
                let pong = message.decode().ok().filter(|pong: &Pong| pong.tick >= welcome.since)?;
                pong.teach(&mut self.clock, arrived);
                tick = Some(pong.tick);
            } else if message.tag >= FIRST_MODE_TAG && self.status == Status::Joined {
                half.receive(message).ok()?;
                mode_bytes += message.body.len();
            }
        }
        let sent_us = welcome.tick_zero_us.saturating_add(tick?.elapsed().as_micros() as i64);
        Some(Received { sent_us, mode_bytes })
    }

    fn is_in(&self) -> bool {
        matches!(self.status, Status::Joined | Status::Loading)
    }

    fn enter(&mut self, welcome: Welcome) -> Result<(), Goodbye> {
        let refuse = |why: Incompatible| Goodbye::new(CloseCode::BUILD, why.to_string());
        let is_same_map = |last: &Welcome| last.since == welcome.since;
        match &mut self.half {
            Some(half) if self.welcome.as_ref().is_some_and(is_same_map) => half.rejoined(),
            Some(half) => half.remake_for_map(&welcome, &self.make_half).map_err(refuse)?,
            None => self.half = Some((self.make_half)(&welcome).map_err(refuse)?),
        }
        (self.status, self.welcome) = (Status::Joined, Some(welcome));
        self.players.clear();
        Ok(())
    }

    fn take_events(&mut self, messages: &[u8]) -> Result<(), Malformed> {
        let Some(half) = &mut self.half else { return Ok(()) };
        for message in Messages::new(messages) {
            let message = message?;
            if message.tag >= FIRST_MODE_TAG {
                half.receive(message)?;
            } else if let Some(mut notice) = Notice::decode(message)? {
                match &notice {
                    Notice::Joined(player) => {
                        let before = self.players.insert(player.id, player.clone());
                        notice = if before.is_some() { Notice::TeamChanged(player.clone()) } else { notice };
                    }
                    Notice::MatchEnded(..) => self.matches_ended = self.matches_ended.saturating_add(1),
                    Notice::Left(id, _) => drop(self.players.remove(id)),
                    _ => {}
                }
                half.notice(&notice);
            }
        }
        Ok(())
    }

    fn pack_datagram(&mut self) {
        if !self.uplink.datagram.is_empty() || self.clock.now() - self.pinged_at >= PING_EVERY {
            (self.sequence, self.pinged_at) = (self.sequence.wrapping_add(1), self.clock.now());
            let datagram = self.datagram.insert(Vec::with_capacity(16 + self.uplink.datagram.len()));
            put_message(datagram, tag::PING, &Ping { sequence: self.sequence, sent: self.pinged_at as u64 });
            datagram.append(&mut self.uplink.datagram);
        }
    }
}
