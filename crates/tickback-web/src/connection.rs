//! The dialer and the driver, behind `connection.js`. Times are in milliseconds.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tickback::geometry::Level;
use tickback::protocol::{Audience, CloseCode, Goodbye};
use tickback::sans_io::{Action, Dialer, Driver, Request, Status};

use crate::half::{Half, Kind};
use crate::{Bytes, notices};

/// Its bytes are a level that the game has kept, if there are any.
#[derive(Deserialize)]
pub(crate) struct Opening {
    kind: Kind,
    server: String,
    room: String,
    name: String,
    build: String,
    token: Option<String>,
    ticket: Option<String>,
    spectator: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Call {
    Connected(f64),
    Stream(f64),
    Datagram(f64),
    Lost(u32, String, f64),
    Timeout(f64),
    Leave,
    NextAction,
    Update(f64),
    Outgoing,
    State,
    Players,
    Link,
    Say(String, bool),
}

pub(crate) struct Connection {
    dialer: Dialer,
    driver: Driver<Half>,
}

impl Connection {
    pub(crate) fn open(opening: Opening, level: &[u8]) -> Result<Connection, String> {
        let Opening { kind, server, room, name, build, token, ticket, spectator } = opening;
        let mut request = token.into_iter().fold(Request::new(room).name(name).build(build), Request::token);
        if let Some(ticket) = ticket.and_then(|ticket| ticket.parse().ok()) {
            request = request.resume(ticket);
        }
        if spectator {
            request = request.spectator();
        }
        if !level.is_empty() {
            let level = Level::from_bytes(level).map_err(|error| format!("`level` is unusable: {error}"))?;
            request = request.level(Arc::new(level));
        }
        let driver = Driver::new(move |welcome| Half::new(kind, welcome));
        Ok(Connection { dialer: Dialer::new(request, server, Duration::ZERO), driver })
    }

    pub(crate) fn half(&mut self) -> Result<&mut Half, &'static str> {
        self.driver.half().ok_or("the client is not in a room")
    }

    pub(crate) fn answer(&mut self, call: Call, bytes: &mut Bytes<'_>) -> Value {
        let (Connection { dialer, driver }, time) = (self, |ms: f64| Duration::from_micros((ms * 1000.0) as u64));
        match call {
            Call::Connected(now) => dialer.handle_connected(time(now)),
            Call::Stream(now) => dialer.handle_stream(bytes.given, time(now)),
            Call::Datagram(now) => driver.handle_datagram(bytes.given, time(now)),
            Call::Lost(code, reason, now) => dialer.handle_lost(Goodbye::new(CloseCode(code), reason), time(now)),
            Call::Timeout(now) => dialer.handle_timeout(time(now)),
            Call::Leave => dialer.leave(),
            Call::NextAction => return next_action(dialer, driver, bytes),
            Call::Update(now) => {
                let is_closed = matches!(driver.update(time(now)), Status::Closed(_));
                bytes.returned = driver.poll_datagram().unwrap_or_default();
                return is_closed.into();
            }
            Call::Outgoing => driver.poll_stream(|waiting| {
                bytes.returned = waiting.into();
                waiting.len()
            }),
            Call::State => return state(dialer, driver),
            Call::Players => return driver.players().map(notices::player).collect(),
            Call::Link => {
                let clock = driver.clock();
                return json!({
                    "roundTripMs": clock.round_trip().map(|time| time.as_secs_f64() * 1000.0),
                    "uplinkLoss": clock.uplink_loss(),
                    "downlinkLoss": clock.downlink_loss(),
                });
            }
            Call::Say(text, to_team) => {
                let said = driver.say(if to_team { Audience::Team } else { Audience::Everyone }, &text);
                return said.err().map(|refusal| refusal.to_string()).into();
            }
        }
        Value::Null
    }
}

/// Deliveries never leave the instance.
fn next_action(dialer: &mut Dialer, driver: &mut Driver<Half>, bytes: &mut Bytes<'_>) -> Value {
    loop {
        match dialer.poll_action() {
            Some(Action::Deliver(delivery)) => driver.handle_delivery(delivery),
            Some(Action::Dial) => return json!({"type": "dial"}),
            Some(Action::Close(code)) => return json!({"type": "close", "code": code.0}),
            Some(Action::Write(written)) => {
                bytes.returned = written;
                return json!({"type": "write"});
            }
            None if matches!(driver.status(), Status::Closed(_)) && !dialer.is_finished() => dialer.leave(),
            None => return Value::Null,
        }
    }
}

fn state(dialer: &Dialer, driver: &Driver<Half>) -> Value {
    let (status, goodbye) = match driver.status() {
        Status::Joined => ("joined", None),
        Status::Loading => ("loading", None),
        Status::Reconnecting => ("reconnecting", None),
        Status::Closed(goodbye) => ("closed", Some(json!({"code": goodbye.code.name(), "reason": goodbye.reason}))),
        _ => ("connecting", None),
    };
    json!({
        "status": status,
        "goodbye": goodbye,
        "download": driver.download().map(|it| json!({"received": it.received, "total": it.total})),
        "welcome": driver.welcome().map(|it| json!({"id": it.player.id, "room": it.room, "mode": it.mode, "map": it.map})),
        "ticket": dialer.ticket().map(ToString::to_string),
    })
}
