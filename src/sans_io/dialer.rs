//! Gets a client into its room, and after a drop back into its slot.

use std::collections::VecDeque;
use std::time::Duration;

use super::download::{Download, Pieces};
use super::request::Request;
use super::ticket::Ticket;
use crate::protocol::{
    CloseCode, Goodbye, Hello, MAX_STREAM_MESSAGE_BYTES, Malformed, Message, Messages, NextMap, Reassembler, Welcome,
    WelcomeMessage, tag,
};
use crate::time::Tick;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// QUIC's own retries back off, so a fresh attempt finds a returning network sooner.
const REJOIN_HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(3);
/// For the welcome, or for the next piece of the level.
const WELCOME_TIMEOUT: Duration = Duration::from_secs(180);
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// What a client that holds a slot tries again after.
const PASSING: [CloseCode; 3] = [CloseCode::DROPPED, CloseCode::SERVER_FULL, CloseCode::TIMEOUT];

/// What a [`Dialer`] asks of its transport, in order.
#[derive(Clone, Debug)]
pub enum Action {
    /// Connect to the server, check its certificate, and open one two-way stream. Then call
    /// [`handle_connected`](Dialer::handle_connected), or [`handle_lost`](Dialer::handle_lost).
    Dial,
    /// Write this on the stream.
    Write(Vec<u8>),
    /// Close the connection with this application error code, or give up the attempt at one. Report no more of it.
    Close(CloseCode),
    /// Give this to the [`Driver`](super::Driver).
    Deliver(Delivery),
}

/// From a [`Dialer`] to its [`Driver`](super::Driver).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Delivery {
    /// More of the level has come. Each replaces the last, so these may be dropped.
    Downloading(Download),
    /// The client is in. From now on the driver writes to this connection, and takes its datagrams.
    Joined(Box<Welcome>),
    /// The room has left its map for the next.
    #[non_exhaustive]
    Loading {
        /// The tick of the change.
        since: Tick,
        /// Whether its level must be downloaded.
        needs_level: bool,
    },
    /// The client is on that map, over the same connection.
    Loaded(Box<Welcome>),
    /// Whole messages from the stream.
    Events(Vec<u8>),
    /// The connection has gone, and the dialer is trying for another.
    Dropped,
    /// It has ended for good.
    Closed(Goodbye),
}

enum State {
    Waiting { until: Duration },
    Dialing { deadline: Duration },
    Greeting { deadline: Duration, stream: Reassembler, level: Pieces },
    Joined { stream: Reassembler, level: Pieces },
    Finished,
}

/// The connection's side of a client: the hello, the level, the welcome, timeouts and rejoining.
///
/// After each call, take every [`poll_action`](Self::poll_action). A call that does not fit its state does nothing.
#[doc(alias("handshake", "reconnect"))]
pub struct Dialer {
    request: Request,
    server: String,
    state: State,
    actions: VecDeque<Action>,
    /// How long the server keeps the slot after a drop. `None` until it has given one.
    grace: Option<Duration>,
    dropped_at: Duration,
}

impl Dialer {
    /// A dialer whose first action is to dial. `server` only names the server in messages.
    pub fn new(request: Request, server: impl Into<String>, now: Duration) -> Dialer {
        let (state, actions) = (State::Waiting { until: now }, VecDeque::new());
        let mut dialer = Dialer { request, server: server.into(), state, actions, grace: None, dropped_at: now };
        dialer.handle_timeout(now);
        dialer
    }

    /// The connection and its stream are open.
    pub fn handle_connected(&mut self, now: Duration) {
        if let State::Dialing { .. } = self.state {
            let mut hello = Hello { levels: self.request.levels.hashes(), ..self.request.hello.clone() };
            if let Some(Ticket { room, key }) = self.request.ticket.clone() {
                (hello.room, hello.rejoin_key, hello.token) = (room, Some(key), None);
            }
            let mut bytes = Vec::new();
            hello.put(&mut bytes);
            self.actions.push_back(Action::Write(bytes));
            let (deadline, stream) = (now.saturating_add(WELCOME_TIMEOUT), Reassembler::new(MAX_STREAM_MESSAGE_BYTES));
            self.state = State::Greeting { deadline, stream, level: Pieces::default() };
        }
    }

    /// The stream's next bytes, cut anywhere.
    pub fn handle_stream(&mut self, bytes: &[u8], now: Duration) {
        let (State::Greeting { stream, .. } | State::Joined { stream, .. }) = &mut self.state else { return };
        stream.push(bytes);
        if let Err(goodbye) = self.read_greeting(now).and_then(|()| self.read_events()) {
            self.handle_lost(goodbye, now);
        }
    }

    /// The connection has ended, or could not be made. Give the code and reason that the server closed it with, or
    /// else [`CloseCode::DROPPED`]. Pass on the rest of the stream first, since it may hold a fuller goodbye.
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
        let has_a_stale_ticket = self.grace.is_none()
            && matches!(self.state, State::Greeting { .. })
            && !PASSING.contains(&goodbye.code)
            && self.request.ticket.take().is_some();
        if has_a_stale_ticket || holds_a_slot && PASSING.contains(&goodbye.code) {
            self.actions.push_back(Action::Close(CloseCode::DROPPED));
            self.state = State::Waiting { until: now.saturating_add(RETRY_PAUSE) };
        } else {
            self.finish(goodbye);
        }
    }

    /// Call it at or after the time that [`poll_timeout`](Self::poll_timeout) gave, or simply in every frame.
    pub fn handle_timeout(&mut self, now: Duration) {
        match self.state {
            _ if self.poll_timeout().is_none_or(|due| now < due) => {}
            State::Waiting { .. } => {
                let patience = if self.grace.is_some() { REJOIN_HANDSHAKE_TIMEOUT } else { HANDSHAKE_TIMEOUT };
                self.actions.push_back(Action::Dial);
                self.state = State::Dialing { deadline: now.saturating_add(patience) };
            }
            _ => {
                let reason = format!("no answer from {}; is the server running, and its UDP port open?", self.server);
                self.handle_lost(Goodbye::new(CloseCode::DROPPED, reason), now);
            }
        }
    }

    /// Gives up the slot. Call it when the player quits, and when the driver's status is closed.
    pub fn leave(&mut self) {
        if !matches!(self.state, State::Finished) {
            self.finish(Goodbye::new(CloseCode::LEFT, "this client left"));
        }
    }

    /// What [`Request::resume`] needs to take this client's slot, while it has one.
    pub fn ticket(&self) -> Option<&Ticket> {
        self.request.ticket.as_ref().filter(|_| !matches!(self.state, State::Finished))
    }

    /// The next thing to do.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// When it next needs [`handle_timeout`](Self::handle_timeout).
    pub fn poll_timeout(&self) -> Option<Duration> {
        match self.state {
            State::Waiting { until } => Some(until),
            State::Dialing { deadline } | State::Greeting { deadline, .. } => Some(deadline),
            State::Joined { .. } | State::Finished => None,
        }
    }

    /// Whether it has ended for good, and has no action left.
    pub fn is_finished(&self) -> bool {
        matches!(self.state, State::Finished) && self.actions.is_empty()
    }

    /// Drops the connection with no goodbye, and dials again at `back`.
    pub(crate) fn sever(&mut self, back: Duration) {
        if !matches!(self.state, State::Finished) {
            self.actions.extend([Action::Close(CloseCode::DROPPED), Action::Deliver(Delivery::Dropped)]);
            (self.state, self.dropped_at) = (State::Waiting { until: back }, back);
        }
    }

    fn finish(&mut self, goodbye: Goodbye) {
        self.actions.extend([Action::Deliver(Delivery::Closed(goodbye)), Action::Close(CloseCode::LEFT)]);
        self.state = State::Finished;
    }

    /// Takes the level if one is sent, and then the welcome.
    fn read_greeting(&mut self, now: Duration) -> Result<(), Goodbye> {
        let State::Greeting { deadline, stream, level } = &mut self.state else { return Ok(()) };
        let (welcome, WelcomeMessage { rejoin_key, grace_ms, .. }) = loop {
            let Some(whole) = stream.next()? else { return Ok(()) };
            let message = Messages::new(whole).next().ok_or(Malformed)??;
            match message.tag {
                tag::LEVEL | tag::PACKED_LEVEL => {
                    deliver(&mut self.actions, Delivery::Downloading(level.add(message)?));
                    *deadline = now.saturating_add(WELCOME_TIMEOUT);
                }
                tag::WELCOME => break with_level(message, &self.request, level)?,
                tag::GOODBYE => return Err(Goodbye::decode(message)?),
                _ => {}
            }
        };
        self.request.ticket = Some(Ticket { room: welcome.room.clone(), key: rejoin_key });
        self.grace = Some(Duration::from_millis(grace_ms.into()));
        self.actions.push_back(Action::Deliver(Delivery::Joined(welcome)));
        self.state = State::Joined { stream: std::mem::replace(stream, Reassembler::new(0)), level: Pieces::default() };
        Ok(())
    }

    fn read_events(&mut self) -> Result<(), Goodbye> {
        let State::Joined { stream, level } = &mut self.state else { return Ok(()) };
        let (mut events, mut goodbye) = (Vec::new(), None);
        while let Some(whole) = stream.next()? {
            let message = Messages::new(whole).next().ok_or(Malformed)??;
            let news = match message.tag {
                tag::NEXT_MAP => {
                    let NextMap { since, level_hash } = message.decode()?;
                    *level = Pieces::default();
                    Delivery::Loading { since, needs_level: level_hash.is_some_and(|it| !self.request.levels.has(it)) }
                }
                tag::LEVEL | tag::PACKED_LEVEL => Delivery::Downloading(level.add(message)?),
                tag::WELCOME => Delivery::Loaded(with_level(message, &self.request, &std::mem::take(level))?.0),
                tag::GOODBYE => {
                    goodbye = Some(Goodbye::decode(message)?);
                    continue;
                }
                _ => {
                    events.extend_from_slice(whole);
                    continue;
                }
            };
            deliver(&mut self.actions, Delivery::Events(std::mem::take(&mut events)));
            deliver(&mut self.actions, news);
        }
        deliver(&mut self.actions, Delivery::Events(events));
        goodbye.map_or(Ok(()), Err)
    }
}

/// Queues a delivery, unless it is empty. One of progress replaces the last.
fn deliver(actions: &mut VecDeque<Action>, delivery: Delivery) {
    if let Delivery::Downloading(_) = delivery {
        actions.pop_back_if(|last| matches!(last, Action::Deliver(Delivery::Downloading(_))));
    }
    if !matches!(&delivery, Delivery::Events(events) if events.is_empty()) {
        actions.push_back(Action::Deliver(delivery));
    }
}

/// A welcome with its level, which is a kept one or has been `downloaded`, and the rest of its message.
fn with_level(
    message: Message<'_>,
    request: &Request,
    downloaded: &Pieces,
) -> Result<(Box<Welcome>, WelcomeMessage), Goodbye> {
    let mut message = WelcomeMessage::decode(message)?;
    let unusable = |error| Goodbye::new(CloseCode::PROTOCOL, format!("the level is unusable: {error}"));
    let level =
        message.level_hash.map(|hash| request.levels.resolve(hash, downloaded)).transpose().map_err(unusable)?;
    Ok((Box::new(Welcome { level, ..std::mem::take(&mut message.welcome) }), message))
}
