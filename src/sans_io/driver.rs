//! The [`Driver`], which is the game's side of a client. It runs in the game's frame loop.
//!
//! The driver hands the room's messages to the mode's [`ClientHalf`], keeps the estimate of the room's clock and the
//! list of players, and packs the half's messages into a datagram and stream bytes for the transport.
//!
//! The *half* is the game mode's client-side code. The *dialer* runs the handshake and rejoining, and passes on what it
//! learns as *deliveries*. A *welcome* is the message that lets the client in to a map, and a *notice* tells of a
//! change in the room, such as a player joining. A *subtick* is a 256th of a tick.

use std::collections::BTreeMap;
use std::time::Duration;

use super::dialer::Delivery;
use super::download::Download;
use super::pinger::Pinger;
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{
    Audience, Chat, ChatRefusal, CloseCode, FIRST_MODE_TAG, Goodbye, MAX_STREAM_MESSAGE_BYTES, Malformed, Messages,
    Notice, Player, PlayerId, Pong, ReadyForMap, Say, Welcome, put_message, tag,
};
use crate::time::{Clock, Tick};

/// The state of a client's connection.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The client has not been let in yet.
    Connecting,
    /// The client is in its room.
    Joined,
    /// The client is in its room, which is changing its map.
    Loading,
    /// The connection dropped, and the client is trying to get back into its slot.
    Reconnecting,
    /// The client has been closed for good, for this reason.
    Closed(Goodbye),
}

/// The measurements of one datagram from the room, for a bot's report.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DatagramStats {
    /// The server's wall clock at the datagram's tick, in microseconds since 1970.
    pub(crate) sent_us: i64,
    /// The total length of the bodies of the mode's messages.
    pub(crate) mode_bytes: usize,
    /// How many ticks the room skipped before this datagram, while its mode had nothing to send.
    pub(crate) rested_ticks: u64,
}

/// The game's function that makes the mode's half from a welcome.
type MakeHalf<H> = Box<dyn Fn(&Welcome) -> Result<H, Incompatible> + Send>;

/// The game's side of a client.
///
/// In each frame, hand the driver the deliveries and datagrams that have arrived, call [`update`](Self::update), and
/// send the output of [`poll_datagram`](Self::poll_datagram) and [`poll_stream`](Self::poll_stream).
pub struct Driver<H> {
    status: Status,
    make_half: MakeHalf<H>,
    half: Option<H>,
    download: Option<Download>,
    welcome: Option<Welcome>,
    players: BTreeMap<PlayerId, Player>,
    /// The messages that are waiting to be sent.
    uplink: Uplink,
    /// This frame's datagram, until the transport takes it.
    datagram: Option<Vec<u8>>,
    clock: Clock,
    pinger: Pinger,
    /// How many matches this client has seen end.
    pub(crate) matches_ended: u32,
}

impl<H: ClientHalf> Driver<H> {
    /// Returns a driver that calls `make_half` when the room first welcomes the client. The half may call a clone of
    /// `make_half` for each later map, as the shooter mode does to make its player's movement code again.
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
            pinger: Pinger::default(),
            matches_ended: 0,
        }
    }

    /// Takes the [`Dialer`](super::Dialer)'s next delivery.
    pub fn handle_delivery(&mut self, delivery: Delivery) {
        let outcome = match delivery {
            _ if matches!(self.status, Status::Closed(_)) => Ok(()),
            Delivery::Downloading(download) => {
                self.download = Some(download);
                Ok(())
            }
            Delivery::Joined(welcome) => {
                self.uplink = Uplink::default();
                self.clock = Clock::default();
                self.enter(*welcome)
            }
            Delivery::Loading { since, needs_level } => {
                self.status = Status::Loading;
                self.download = None;
                let answer = ReadyForMap { map_start: since, needs_level, last_ping: self.pinger.last_ping_at as u64 };
                answer.put(&mut self.uplink.stream);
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
        if let Err(goodbye) = outcome {
            self.status = Status::Closed(goodbye);
        }
    }

    /// Takes a datagram that arrived at the time `arrived`, on the clock that [`update`](Self::update) is given. The
    /// more exact that time is, the less lag the player has. A datagram that overtook the welcome, or that does not
    /// decode, is treated as lost.
    pub fn handle_datagram(&mut self, datagram: &[u8], arrived: Duration) {
        self.take_datagram(datagram, arrived);
    }

    /// Advances the half to the time `now`, prepares this frame's datagram, and returns the status. If the status is
    /// closed, call [`Dialer::leave`](super::Dialer::leave).
    pub fn update(&mut self, now: Duration) -> &Status {
        self.datagram = None;
        if self.is_in_room() && self.uplink.stream.len() > MAX_STREAM_MESSAGE_BYTES {
            let reason = format!(
                "this client has {} bytes of events to send, and {MAX_STREAM_MESSAGE_BYTES} may wait; send fewer, or \
                 smaller ones",
                self.uplink.stream.len()
            );
            self.status = Status::Closed(Goodbye::new(CloseCode::TOO_SLOW, reason));
        }
        if self.is_in_room() {
            self.clock.begin_frame(now);
            if let Some(half) = self.half.as_mut().filter(|_| self.status == Status::Joined) {
                half.update(&self.clock, &mut self.uplink);
            }
            match self.uplink.close_reason.take() {
                Some(problem) => self.status = Status::Closed(Goodbye::new(CloseCode::PROTOCOL, problem)),
                None => self.pack_datagram(),
            }
        }
        &self.status
    }

    /// Returns this frame's datagram, if there is one.
    pub fn poll_datagram(&mut self) -> Option<Vec<u8>> {
        self.datagram.take()
    }

    /// Calls `write` with the bytes that are waiting for the stream, if there are any. `write` returns how many bytes
    /// it took, and the rest are offered again in the next call.
    pub fn poll_stream(&mut self, write: impl FnOnce(&[u8]) -> usize) {
        if self.is_in_room() && !self.uplink.stream.is_empty() {
            let waiting = &mut self.uplink.stream;
            let written = write(waiting).min(waiting.len());
            waiting.drain(..written);
        }
    }

    /// Says a line of chat. The line comes back as [`Notice::Chat`], or as [`Notice::ChatRefused`] if the room does not
    /// pass the line on. Fails at once if the client is not in its room, or if the line is too long.
    pub fn say(&mut self, audience: Audience, text: &str) -> Result<(), ChatRefusal> {
        match text.len() {
            _ if !self.is_in_room() => return Err(ChatRefusal::NotConnected),
            ..=Chat::MAX_BYTES => Say { audience, text }.put(&mut self.uplink.stream),
            _ => return Err(ChatRefusal::TooLong),
        }
        Ok(())
    }

    /// Returns the state of the connection.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// Returns the progress of the level's download, for a loading screen. It is `None` before the first piece, once
    /// the client is in, and for a level that the client already has.
    pub fn download(&self) -> Option<Download> {
        self.download.filter(|_| matches!(self.status, Status::Connecting | Status::Loading))
    }

    /// Returns the mode's half, which exists from the first welcome on. The half stays after the connection has closed,
    /// with any events that the game has not taken.
    pub fn half(&mut self) -> Option<&mut H> {
        self.half.as_mut()
    }

    /// Returns the room's latest welcome.
    pub fn welcome(&self) -> Option<&Welcome> {
        self.welcome.as_ref()
    }

    /// Returns the estimate of the room's clock, with the delay and loss that have been measured.
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// Returns the room's players, in order of id.
    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.players.values()
    }

    /// Does the work of [`handle_datagram`](Self::handle_datagram). Returns the datagram's measurements if it is the
    /// datagram of a tick, and all of its messages were accepted.
    pub(crate) fn take_datagram(&mut self, datagram: &[u8], arrived: Duration) -> Option<DatagramStats> {
        if !self.is_in_room() {
            return None;
        }
        let welcome = self.welcome.as_ref()?;
        let half = self.half.as_mut()?;
        let mut tick: Option<Tick> = None;
        let mut mode_bytes = 0;
        let mut silent_ticks = 0;
        for message in Messages::new(datagram) {
            let message = message.ok()?;
            match message.tag {
                tag::PONG => {
                    // A datagram from before the last change of map describes the old map.
                    let pong = message.decode_whole().ok().filter(|pong: &Pong| pong.tick >= welcome.map_start)?;
                    pong.update_clock(&mut self.clock, arrived);
                    silent_ticks = self.pinger.record_pong(&pong);
                    tick = Some(pong.tick);
                }
                // Such a datagram left at no exact time, so it tells the clock nothing.
                tag::BETWEEN_TICKS => {
                    _ = message.decode_whole().ok().filter(|&tick: &Tick| tick >= welcome.map_start)?
                }
                FIRST_MODE_TAG.. if self.status == Status::Loading => {}
                FIRST_MODE_TAG.. => {
                    half.receive(message).ok()?;
                    mode_bytes += message.body.len();
                }
                _ => return None,
            }
        }
        let sent_us = welcome.tick_zero_us.saturating_add(tick?.elapsed().as_micros() as i64);
        Some(DatagramStats { sent_us, mode_bytes, rested_ticks: if mode_bytes == 0 { silent_ticks } else { 0 } })
    }

    /// Returns whether the client has received the server's `Welcome` on its current connection.
    fn is_in_room(&self) -> bool {
        matches!(self.status, Status::Joined | Status::Loading)
    }

    /// Acts on a welcome: makes the half, tells it of a rejoin, or remakes it for a new map. Fails if the half cannot
    /// play the room's mode or map.
    fn enter(&mut self, welcome: Welcome) -> Result<(), Goodbye> {
        let refuse = |why: Incompatible| Goodbye::new(CloseCode::BUILD, why.to_string());
        let is_same_map = |last: &Welcome| last.map_start == welcome.map_start;
        match &mut self.half {
            Some(half) if self.welcome.as_ref().is_some_and(is_same_map) => half.rejoined(),
            Some(half) => half.remake_for_map(&welcome, &self.make_half).map_err(refuse)?,
            None => self.half = Some((self.make_half)(&welcome).map_err(refuse)?),
        }
        self.status = Status::Joined;
        self.welcome = Some(welcome);
        self.players.clear();
        Ok(())
    }

    /// Hands the stream's notices and events to the half, and keeps the list of players up to date.
    fn take_events(&mut self, messages: &[u8]) -> Result<(), Malformed> {
        let Some(half) = &mut self.half else { return Ok(()) };
        for message in Messages::new(messages) {
            let message = message?;
            match message.tag {
                FIRST_MODE_TAG.. => half.receive(message)?,
                tag::NOTICE => {
                    let notice = message.decode_whole()?;
                    match &notice {
                        Notice::Joined(player) | Notice::TeamChanged(player) => {
                            self.players.insert(player.id, player.clone());
                        }
                        Notice::Left(id, _) => drop(self.players.remove(id)),
                        Notice::MatchEnded(..) => self.matches_ended = self.matches_ended.saturating_add(1),
                        _ => {}
                    }
                    half.notice(&notice);
                }
                _ => return Err(Malformed),
            }
        }
        Ok(())
    }

    /// Makes this frame's datagram, if the half has messages for one or a ping is due.
    fn pack_datagram(&mut self) {
        if !self.uplink.datagram.is_empty() || self.pinger.is_ping_due(&self.clock) {
            let datagram = self.datagram.insert(Vec::with_capacity(16 + self.uplink.datagram.len()));
            put_message(datagram, tag::PING, &self.pinger.next_ping(&self.clock));
            datagram.append(&mut self.uplink.datagram);
        }
    }
}
