//! The WebAssembly side of `connection.js`, which joins a room of any kind.
//!
//! JavaScript owns the WebTransport session and the timers, and this module owns the protocol's state. JavaScript
//! reports each network event as a [`Call`], and then asks for the actions to take. Binary data travels beside the JSON
//! of a call and of its answer, in `RawBytes`. Every time is in milliseconds since the connection was opened.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tickback::geometry::Level;
use tickback::protocol::{Audience, CloseCode, Goodbye};
use tickback::sans_io::{Action, Dialer, Driver, Request, Status};

use crate::half::{AnyHalf, RoomKind};
use crate::{RawBytes, notices};

/// The room to join, and the player's identity.
#[derive(Deserialize)]
pub(crate) struct JoinOptions {
    kind: RoomKind,
    /// The server's host and port.
    server: String,
    room: String,
    /// The player's name.
    name: String,
    /// The game's own build id, for a server that requires one.
    build: String,
    /// A signed join token, for a server that requires one.
    token: Option<String>,
    /// The ticket (reconnection secret) of an earlier connection, with which a reloaded page takes its slot again.
    ticket: Option<String>,
    spectator: bool,
    local_players: u8,
}

/// A call from JavaScript to the connection. Each `f64` is the current time.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Call {
    /// Reports that the session and its stream are open.
    Connected(f64),
    /// Reports that the call's bytes have arrived on the stream.
    Stream(f64),
    /// Reports that the call's bytes have arrived as a datagram.
    Datagram(f64),
    /// Reports that the session has ended or failed to open, with a close code and a reason.
    Lost(u32, String, f64),
    /// Lets the dialer act on any deadline that has passed.
    Timeout(f64),
    /// Leaves the room for good.
    Leave,
    /// Returns the next action for JavaScript to take, or null: `dial` opens a session, `close` ends it, and `write`
    /// sends the answer's bytes on the stream.
    NextAction,
    /// Advances the client by one frame, and returns whether the client is closed. The answer's bytes are the datagram
    /// to send, if there is one.
    Update(f64),
    /// Removes the bytes that are waiting for the stream, and returns them as the answer's bytes.
    Outgoing,
    /// Returns the status, the reason for a close, the download's progress, the room's details and the ticket.
    State,
    /// Returns the players in the room.
    Players,
    /// Returns the round-trip time and the packet loss in each direction, as a fraction from 0 to 1.
    Link,
    /// Sends a line of chat, to the player's team if the flag is set. Returns the reason for a refusal, or null.
    Say(String, bool),
}

/// One client's protocol state, with no I/O.
pub(crate) struct Connection {
    /// Does the handshake, and reconnects after a loss.
    dialer: Dialer,
    /// Runs the client's *half*, which is its game-specific part, in each frame.
    driver: Driver<AnyHalf>,
}

impl Connection {
    /// Begins to join a room. `cached_level` is an encoded level that need not be downloaded, or is empty. Fails if
    /// those bytes are not a level.
    pub(crate) fn open(options: JoinOptions, cached_level: &[u8]) -> Result<Connection, String> {
        let JoinOptions { kind, server, room, name, build, token, ticket, spectator, local_players } = options;
        let mut request = Request::new(room).name(name).build(build);
        if let Some(token) = token {
            request = request.token(token);
        }
        if let Some(ticket) = ticket.and_then(|ticket| ticket.parse().ok()) {
            request = request.resume(ticket);
        }
        request = request.local_players(local_players);
        if spectator {
            request = request.spectator();
        }
        if !cached_level.is_empty() {
            let level = Level::from_bytes(cached_level).map_err(|error| format!("`level` is unusable: {error}"))?;
            request = request.level(Arc::new(level));
        }
        let driver = Driver::new(move |welcome| AnyHalf::new(kind, welcome));
        Ok(Connection { dialer: Dialer::new(request, server, Duration::ZERO), driver })
    }

    /// Returns the game's half of the client, or an error if no room has admitted the client.
    pub(crate) fn half(&mut self) -> Result<&mut AnyHalf, &'static str> {
        self.driver.half().ok_or("the client is not in a room")
    }

    /// Carries out `call`, and returns the JSON answer. A call with no result answers null.
    pub(crate) fn answer(&mut self, call: Call, bytes: &mut RawBytes<'_>) -> Value {
        let Connection { dialer, driver } = self;
        match call {
            Call::Connected(now_ms) => dialer.handle_connected(duration_from_ms(now_ms)),
            Call::Stream(now_ms) => dialer.handle_stream(bytes.given, duration_from_ms(now_ms)),
            Call::Datagram(now_ms) => driver.handle_datagram(bytes.given, duration_from_ms(now_ms)),
            Call::Lost(code, reason, now_ms) => {
                dialer.handle_lost(Goodbye::new(CloseCode(code), reason), duration_from_ms(now_ms));
            }
            Call::Timeout(now_ms) => dialer.handle_timeout(duration_from_ms(now_ms)),
            Call::Leave => dialer.leave(),
            Call::NextAction => return self.next_action(bytes),
            Call::Update(now_ms) => {
                let is_closed = matches!(driver.update(duration_from_ms(now_ms)), Status::Closed(_));
                bytes.returned = driver.poll_datagram().unwrap_or_default();
                return is_closed.into();
            }
            Call::Outgoing => driver.poll_stream(|waiting| {
                bytes.returned = waiting.into();
                waiting.len()
            }),
            Call::State => return self.state_to_json(),
            Call::Players => return driver.players().map(notices::player_to_json).collect(),
            Call::Link => {
                let clock = driver.clock();
                return json!({
                    "roundTripMs": clock.round_trip().map(|round_trip| round_trip.as_secs_f64() * 1000.0),
                    "uplinkLoss": clock.uplink_loss(),
                    "downlinkLoss": clock.downlink_loss(),
                });
            }
            Call::Say(text, to_team) => {
                let audience = if to_team { Audience::Team } else { Audience::Everyone };
                return driver.say(audience, &text).err().map(|refusal| refusal.to_string()).into();
            }
        }
        Value::Null
    }

    /// Returns the dialer's next action for JavaScript, or null if there is none. The dialer's deliveries, such as the
    /// server's messages, go straight to the driver, and never reach JavaScript. If the driver has closed, the dialer
    /// is made to leave too.
    fn next_action(&mut self, bytes: &mut RawBytes<'_>) -> Value {
        let Connection { dialer, driver } = self;
        loop {
            match dialer.poll_action() {
                Some(Action::Deliver(delivery)) => driver.handle_delivery(delivery),
                Some(Action::Dial) => return json!({"type": "dial"}),
                Some(Action::Close(code)) => return json!({"type": "close", "code": code.0}),
                Some(Action::Write(stream_bytes)) => {
                    bytes.returned = stream_bytes;
                    return json!({"type": "write"});
                }
                None if matches!(driver.status(), Status::Closed(_)) && !dialer.is_finished() => dialer.leave(),
                None => return Value::Null,
            }
        }
    }

    /// Returns the answer to [`Call::State`].
    fn state_to_json(&self) -> Value {
        let (status, goodbye) = match self.driver.status() {
            Status::Joined => ("joined", None),
            Status::Loading => ("loading", None),
            Status::Reconnecting => ("reconnecting", None),
            Status::Closed(goodbye) => ("closed", Some(json!({"code": goodbye.code.name(), "reason": goodbye.reason}))),
            _ => ("connecting", None),
        };
        let download =
            self.driver.download().map(|download| json!({"received": download.received, "total": download.total}));
        let welcome = self.driver.welcome().map(
            |welcome| json!({"id": welcome.player.id, "room": welcome.room, "mode": welcome.mode, "map": welcome.map}),
        );
        json!({
            "status": status,
            "goodbye": goodbye,
            "download": download,
            "welcome": welcome,
            "ticket": self.dialer.ticket().map(ToString::to_string),
        })
    }
}

/// Converts JavaScript's fractional milliseconds, rounding down to a microsecond.
fn duration_from_ms(ms: f64) -> Duration {
    Duration::from_micros((ms * 1000.0) as u64)
}
