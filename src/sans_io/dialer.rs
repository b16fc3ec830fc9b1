//! The [`Dialer`], which is the connection's side of a client. It gets the client into its room, and back into its slot
//! after the connection drops.
//!
//! The transport feeds the dialer with the stream's bytes and carries out its [`Action`]s. The dialer handles the
//! handshake and level downloads itself, and passes everything else to the driver as a [`Delivery`].
//!
//! The *driver* is the game's side of a client, and runs in the frame loop. The client sends a *hello*, and the room
//! answers with a *welcome* or with a *goodbye*, which is a close code and a reason. A *ticket* holds the room's name
//! and the secret with which the client can return to its slot. Every time is a `Duration` on the caller's monotonic
//! clock.

use std::collections::VecDeque;
use std::time::Duration;

use super::download::{Download, LevelBuffer};
use super::request::Request;
use super::ticket::Ticket;
use crate::protocol::{
    CloseCode, FIRST_MODE_TAG, Goodbye, Hello, MAX_STREAM_MESSAGE_BYTES, Malformed, Messages, NextMap, Reassembler,
    Welcome, WelcomeMessage, tag,
};
use crate::time::Tick;

/// How long the first attempt to connect may take.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long each attempt to reconnect may take. QUIC's own retries back off, so a fresh attempt finds
/// a returning network sooner.
const REJOIN_HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(3);
/// How long to wait for the welcome, or for the next piece of the level.
const WELCOME_TIMEOUT: Duration = Duration::from_secs(180);
/// The pause between two attempts to connect.
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// The close codes after which a client that holds a slot tries again.
const TRANSIENT_CODES: [CloseCode; 3] = [CloseCode::DROPPED, CloseCode::SERVER_FULL, CloseCode::TIMEOUT];

/// A step that a [`Dialer`] asks its transport to take. The transport must take the steps in order.
#[derive(Clone, Debug)]
pub enum Action {
    /// Connect to the server, check its certificate, and open one two-way stream. Then call
    /// [`handle_connected`](Dialer::handle_connected), or [`handle_lost`](Dialer::handle_lost).
    Dial,
    /// Write these bytes on the stream.
    Write(Vec<u8>),
    /// Close the connection with this application error code, or give up the attempt to connect. Report nothing
    /// more about that connection.
    Close(CloseCode),
    /// Give this delivery to the [`Driver`](super::Driver).
    Deliver(Delivery),
}

/// A message from a [`Dialer`] to its [`Driver`](super::Driver).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Delivery {
    /// More of the level has arrived. Each report replaces the last, so a transport may drop these deliveries.
    Downloading(Download),
    /// The room has let the client in. From here on, the driver writes to this connection and takes its datagrams.
    Joined(Box<Welcome>),
    /// The room has changed its map, and the client must load the new one.
    #[non_exhaustive]
    Loading {
        /// The tick of the change.
        since: Tick,
        /// Whether the new map's level must be downloaded.
        needs_level: bool,
    },
    /// The client is on the new map, over the same connection.
    Loaded(Box<Welcome>),
    /// Whole messages from the stream: the room's notices, such as of a player joining, and the game mode's events.
    Events(Vec<u8>),
    /// The connection has gone, and the dialer is trying to reconnect.
    Dropped,
    /// The client has been closed for good.
    Closed(Goodbye),
}

/// The stage that the connection has reached.
enum State {
    /// There is no connection, and the next attempt starts at `until`.
    Waiting { until: Duration },
    /// The transport is connecting.
    Dialing { deadline: Duration },
    /// The hello has been sent, and the level and the welcome are awaited.
    Greeting { deadline: Duration, stream: Reassembler, level: LevelBuffer },
    /// The client is in its room. `level` collects the level of the next map.
    Joined { stream: Reassembler, level: LevelBuffer },
    /// The client has been closed for good.
    Finished,
}

/// The connection's side of a client: the hello, the level, the welcome, timeouts and rejoining.
///
/// After each call, take every [`poll_action`](Self::poll_action). A call that does not fit the current state does
/// nothing.
#[doc(alias("handshake", "reconnect"))]
pub struct Dialer {
    request: Request,
    /// The server's name, for error messages.
    server: String,
    state: State,
    actions: VecDeque<Action>,
    /// How long the server keeps the slot after a drop. It is `None` until the first welcome.
    grace: Option<Duration>,
    /// When the grace period began.
    dropped_at: Duration,
    /// Whether the first connection may still be replaced by a second, which it may until the server has answered.
    may_redial: bool,
}

impl Dialer {
    /// Returns a dialer whose first action is to dial. `server` is used only to name the server in error messages.
    pub fn new(request: Request, server: impl Into<String>, now: Duration) -> Dialer {
        let mut dialer = Dialer {
            request,
            server: server.into(),
            state: State::Waiting { until: now },
            actions: VecDeque::new(),
            grace: None,
            dropped_at: now,
            may_redial: true,
        };
        dialer.handle_timeout(now);
        dialer
    }

    /// Reports that the connection and its stream are open. The dialer answers with the hello.
    pub fn handle_connected(&mut self, now: Duration) {
        if let State::Dialing { .. } = self.state {
            let mut hello = Hello { levels: self.request.levels.hashes(), ..self.request.hello.clone() };
            if let Some(Ticket { room, key }) = self.request.ticket.clone() {
                hello.room = room;
                hello.rejoin_key = Some(key);
                hello.token = None;
            }
            let mut bytes = Vec::new();
            hello.put(&mut bytes);
            self.actions.push_back(Action::Write(bytes));
            self.state = State::Greeting {
                deadline: now.saturating_add(WELCOME_TIMEOUT),
                stream: Reassembler::new(MAX_STREAM_MESSAGE_BYTES),
                level: LevelBuffer::default(),
            };
        }
    }

    /// Takes the stream's next bytes, which may be cut anywhere.
    pub fn handle_stream(&mut self, bytes: &[u8], now: Duration) {
        let (State::Greeting { stream, .. } | State::Joined { stream, .. }) = &mut self.state else { return };
        stream.push(bytes);
        self.may_redial &= bytes.is_empty();
        if let Err(goodbye) = self.read_greeting(now).and_then(|()| self.read_events()) {
            self.handle_lost(goodbye, now);
        }
    }

    /// Reports that the connection has ended, or could not be made. `goodbye` holds the code and reason that the server
    /// closed with, or else [`CloseCode::DROPPED`]. Pass on the rest of the stream first, because the stream may hold a
    /// fuller goodbye. The dialer tries again if the client still holds its slot and the failure may pass. It also
    /// tries once more if its first connection opened and was then lost with no answer. Otherwise it closes the client.
    pub fn handle_lost(&mut self, goodbye: Goodbye, now: Duration) {
        match self.state {
            State::Waiting { .. } | State::Finished => return,
            State::Joined { .. } if goodbye.code == CloseCode::DROPPED => {
                self.dropped_at = now;
                self.actions.push_back(Action::Deliver(Delivery::Dropped));
            }
            _ => {}
        }
        let holds_a_slot = self.grace.is_some_and(|grace| now.saturating_sub(self.dropped_at) < grace);
        // If the room refuses a ticket from an earlier run, the ticket is dropped and the client joins as a newcomer.
        let has_a_stale_ticket = self.grace.is_none()
            && matches!(self.state, State::Greeting { .. })
            && !TRANSIENT_CODES.contains(&goodbye.code)
            && self.request.ticket.take().is_some();
        // After a stall, QUIC can wait longer to resend a lost packet than the server waits for the hello.
        let was_cut_short = matches!(self.state, State::Greeting { deadline, .. } if now < deadline)
            && [CloseCode::DROPPED, CloseCode::TIMEOUT].contains(&goodbye.code)
            && std::mem::take(&mut self.may_redial);
        if has_a_stale_ticket || was_cut_short || (holds_a_slot && TRANSIENT_CODES.contains(&goodbye.code)) {
            self.actions.push_back(Action::Close(CloseCode::DROPPED));
            self.state = State::Waiting { until: now.saturating_add(RETRY_PAUSE) };
        } else {
            self.finish(goodbye);
        }
    }

    /// Starts an attempt to connect, or gives one up, if its time has come. Call this method at or after the time that
    /// [`poll_timeout`](Self::poll_timeout) returned, or in every frame.
    pub fn handle_timeout(&mut self, now: Duration) {
        match self.state {
            _ if self.poll_timeout().is_none_or(|due| now < due) => {}
            State::Waiting { .. } => {
                let timeout = if self.grace.is_some() { REJOIN_HANDSHAKE_TIMEOUT } else { HANDSHAKE_TIMEOUT };
                self.actions.push_back(Action::Dial);
                self.state = State::Dialing { deadline: now.saturating_add(timeout) };
            }
            _ => {
                let reason = format!("no answer from {}; is the server running, and its UDP port open?", self.server);
                self.handle_lost(Goodbye::new(CloseCode::DROPPED, reason), now);
            }
        }
    }

    /// Gives up the slot. Call this method when the player quits, and when the driver's status is closed.
    pub fn leave(&mut self) {
        if !matches!(self.state, State::Finished) {
            self.finish(Goodbye::new(CloseCode::LEFT, "this client left"));
        }
    }

    /// Returns the ticket with which [`Request::resume`] can take this client's slot, while the client has a slot.
    pub fn ticket(&self) -> Option<&Ticket> {
        self.request.ticket.as_ref().filter(|_| !matches!(self.state, State::Finished))
    }

    /// Returns the transport's next step, if there is one.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// Returns the time at which the dialer next needs [`handle_timeout`](Self::handle_timeout). It is `None` while the
    /// client is in its room, and once the client is closed.
    pub fn poll_timeout(&self) -> Option<Duration> {
        match self.state {
            State::Waiting { until } => Some(until),
            State::Dialing { deadline } | State::Greeting { deadline, .. } => Some(deadline),
            State::Joined { .. } | State::Finished => None,
        }
    }

    /// Returns whether the client has been closed for good, and no action is left.
    pub fn is_finished(&self) -> bool {
        matches!(self.state, State::Finished) && self.actions.is_empty()
    }

    /// Drops the connection with no goodbye, and dials again at `redial_at`. Bots use this to test rejoining.
    pub(crate) fn sever(&mut self, redial_at: Duration) {
        if !matches!(self.state, State::Finished) {
            self.actions.extend([Action::Close(CloseCode::DROPPED), Action::Deliver(Delivery::Dropped)]);
            self.state = State::Waiting { until: redial_at };
            self.dropped_at = redial_at;
        }
    }

    /// Closes the client for good, and tells the driver why.
    fn finish(&mut self, goodbye: Goodbye) {
        self.actions.extend([Action::Deliver(Delivery::Closed(goodbye)), Action::Close(CloseCode::LEFT)]);
        self.state = State::Finished;
    }

    /// Reads the messages that come before the client is in: any pieces of the level, and then the welcome.
    fn read_greeting(&mut self, now: Duration) -> Result<(), Goodbye> {
        let State::Greeting { deadline, stream, level } = &mut self.state else { return Ok(()) };
        let message: WelcomeMessage = loop {
            let Some(whole) = stream.next()? else { return Ok(()) };
            let message = Messages::new(whole).next().ok_or(Malformed)??;
            match message.tag {
                tag::LEVEL_PIECE => {
                    deliver(&mut self.actions, Delivery::Downloading(level.add(message.decode_whole()?)?));
                    *deadline = now.saturating_add(WELCOME_TIMEOUT);
                }
                tag::WELCOME => break message.decode_whole()?,
                tag::GOODBYE => return Err(message.decode_whole()?),
                _ => return Err(Malformed.into()),
            }
        };
        let ticket = Ticket { room: message.room.clone(), key: message.rejoin_key };
        let grace = Duration::from_millis(message.grace_ms.into());
        let welcome = attach_level(message, &self.request, level)?;
        self.request.ticket = Some(ticket);
        self.grace = Some(grace);
        self.actions.push_back(Action::Deliver(Delivery::Joined(welcome)));
        let stream = std::mem::replace(stream, Reassembler::new(0));
        self.state = State::Joined { stream, level: LevelBuffer::default() };
        Ok(())
    }

    /// Reads the messages that come once the client is in. Notices and the mode's events are delivered in batches, in
    /// order with the messages of a change of map.
    fn read_events(&mut self) -> Result<(), Goodbye> {
        let State::Joined { stream, level } = &mut self.state else { return Ok(()) };
        let mut events = Vec::new();
        let mut goodbye = None;
        while let Some(whole) = stream.next()? {
            let message = Messages::new(whole).next().ok_or(Malformed)??;
            let delivery = match message.tag {
                tag::NOTICE | FIRST_MODE_TAG.. => {
                    events.extend_from_slice(whole);
                    continue;
                }
                tag::NEXT_MAP => {
                    let NextMap { map_start, level_hash } = message.decode_whole()?;
                    let needs_level = level_hash.is_some_and(|hash| !self.request.levels.contains(hash));
                    Delivery::Loading { since: map_start, needs_level }
                }
                tag::LEVEL_PIECE => Delivery::Downloading(level.add(message.decode_whole()?)?),
                tag::WELCOME => Delivery::Loaded(attach_level(message.decode_whole()?, &self.request, level)?),
                tag::GOODBYE => {
                    goodbye = Some(message.decode_whole()?);
                    break;
                }
                _ => return Err(Malformed.into()),
            };
            deliver(&mut self.actions, Delivery::Events(std::mem::take(&mut events)));
            deliver(&mut self.actions, delivery);
        }
        deliver(&mut self.actions, Delivery::Events(events));
        goodbye.map_or(Ok(()), Err)
    }
}

/// Queues `delivery`, unless it is an empty batch of events. A progress report replaces one that is last in the queue.
fn deliver(actions: &mut VecDeque<Action>, delivery: Delivery) {
    if let Delivery::Downloading(_) = delivery {
        actions.pop_back_if(|last| matches!(last, Action::Deliver(Delivery::Downloading(_))));
    }
    if !matches!(&delivery, Delivery::Events(events) if events.is_empty()) {
        actions.push_back(Action::Deliver(delivery));
    }
}

/// Returns the game's form of a welcome, with its level taken from the request's cache or built from `download`.
fn attach_level(
    message: WelcomeMessage,
    request: &Request,
    download: &mut LevelBuffer,
) -> Result<Box<Welcome>, Goodbye> {
    let packed = download.take();
    let unusable = |error| Goodbye::new(CloseCode::PROTOCOL, format!("the level is unusable: {error}"));
    let level = message.level_hash.map(|hash| request.levels.resolve(hash, &packed)).transpose().map_err(unusable)?;
    Ok(Box::new(message.into_welcome(level)))
}
