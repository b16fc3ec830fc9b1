//! The native class behind the GDScript node `TickbackConnection`, which is a connection to a room of any kind.
//!
//! The class owns the network client, and has the methods that every kind of room shares, such as joining and chat. The
//! classes for a shooter and for a rollback game borrow the game-specific part of the client (its *half*) from this
//! class.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use godot::prelude::*;
use tickback::arena::ArenaClient;
use tickback::client::{Client, Join, SimulatedLink, Status, Trust};
use tickback::geometry::Level;
use tickback::protocol::{Audience, ChatRefusal, Notice, Winner};
use tickback::rollback::RelayHalf;

use crate::convert::{ToScript, error_text, or_null, record, to_array, to_dictionary};
use crate::{objectives, shutdown};

/// The values of the GDScript enum `TickbackConnection.Status`.
mod status {
    pub(super) const CLOSED: i64 = 0;
    pub(super) const CONNECTING: i64 = 1;
    pub(super) const JOINED: i64 = 2;
    pub(super) const LOADING: i64 = 3;
    pub(super) const RECONNECTING: i64 = 4;
}

/// The network client of either a shooter's room or a relay room, which passes inputs between the clients of a rollback
/// game.
enum AnyClient {
    Arena(Box<Client<ArenaClient>>),
    Relay(Box<Client<RelayHalf>>),
}

/// Evaluates `$action` with `$client` bound to the client in `$any`, an optional [`AnyClient`] of either variant. The
/// result is `None` if there is no client.
macro_rules! with_client {
    ($any:expr, |$client:ident| $action:expr) => {
        match $any {
            Some(AnyClient::Arena($client)) => Some($action),
            Some(AnyClient::Relay($client)) => Some($action),
            None => None,
        }
    };
}

/// Gives GDScript one connection to a room. A method that can fail returns the error's text, or an empty string on
/// success. Dropping the object leaves the room.
#[derive(GodotClass)]
#[class(init)]
pub(crate) struct TickbackNativeConnection {
    /// The client, from the start of a join until `close`.
    client: Option<AnyClient>,
    /// The artificial latency, jitter and packet loss, for a join that asks for them.
    simulated_link: SimulatedLink,
    /// The levels that the next join need not download.
    cached_levels: Vec<Arc<Level>>,
}

#[godot_api]
impl TickbackNativeConnection {
    /// Keeps the encoded level `bytes` for the next join, which skips the download if the room has the same level.
    #[func]
    fn offer_level(&mut self, bytes: PackedByteArray) -> GString {
        error_text(Level::from_bytes(bytes.as_slice()).map(|level| self.cached_levels.push(Arc::new(level))))
    }

    /// Begins to join a shooter's room. `settings` has the properties of a `TickbackConnection`.
    #[func]
    fn open_arena(&mut self, settings: VarDictionary) -> GString {
        let client = self.make_join(&settings).and_then(|join| Ok(Client::connect(join, objectives::make_client)?));
        error_text(client.map(|client| self.client = Some(AnyClient::Arena(Box::new(client)))))
    }

    /// Begins to join a relay room, for a rollback game. `settings` has the properties of a `TickbackConnection`.
    #[func]
    fn open_relay(&mut self, settings: VarDictionary) -> GString {
        let client = self.make_join(&settings).and_then(|join| Ok(Client::connect(join, RelayHalf::new)?));
        error_text(client.map(|client| self.client = Some(AnyClient::Relay(Box::new(client)))))
    }

    /// Leaves the room, and returns at once. A background thread tells the server.
    #[func]
    fn close(&mut self) {
        with_client!(self.client.take(), |client| shutdown::CLIENTS.spawn(|| client.leave()));
    }

    /// Sets the artificial latency, jitter and packet loss, which apply only if the join's settings had `simulates`.
    /// `loss` is a fraction, from 0 to 1.
    #[func]
    fn simulate(&self, round_trip_ms: f64, jitter_ms: f64, loss: f32) {
        let duration = |ms: f64| Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default();
        self.simulated_link.set(duration(round_trip_ms), duration(jitter_ms), loss);
    }

    /// Advances the client by one frame, and returns its `TickbackConnection.Status`.
    #[func]
    fn update(&mut self) -> i64 {
        match with_client!(&mut self.client, |client| client.update()) {
            None | Some(Status::Closed(_)) => status::CLOSED,
            Some(Status::Joined) => status::JOINED,
            Some(Status::Loading) => status::LOADING,
            Some(Status::Reconnecting) => status::RECONNECTING,
            Some(_) => status::CONNECTING,
        }
    }

    /// Returns the `code` and the `reason` with which the connection ended, or null if it has not ended.
    #[func]
    fn goodbye(&self) -> Variant {
        match with_client!(&self.client, |client| client.status()) {
            Some(Status::Closed(goodbye)) => record! { code: goodbye.code.name(), reason: goodbye.reason },
            _ => Variant::nil(),
        }
    }

    /// Returns the `received` and `total` bytes of the level's download, or null if no download is under way.
    #[func]
    fn download(&self) -> Variant {
        let download = with_client!(&self.client, |client| client.download()).flatten();
        or_null(download.map(|download| record! { received: download.received, total: download.total }))
    }

    /// Returns the local player's id and the room's name, mode and map, or null until the room has admitted the client.
    #[func]
    fn welcome(&self) -> Variant {
        or_null(with_client!(&self.client, |client| client.welcome()).flatten().map(|welcome| {
            record! {
                id: welcome.player.id,
                room: welcome.room,
                mode: welcome.mode,
                map: welcome.map.as_deref(),
            }
        }))
    }

    /// Returns a dictionary for each player in the room.
    #[func]
    fn players(&self) -> Variant {
        with_client!(&self.client, |client| to_array(client.players())).unwrap_or_else(|| VarArray::new().to_variant())
    }

    /// Returns the round-trip time and the counts of packets and bytes, or null if there is no connection.
    #[func]
    fn link_stats(&self) -> Variant {
        or_null(with_client!(&self.client, |client| client.link_stats()).flatten().map(|link| {
            record! {
                round_trip_ms: link.round_trip.as_secs_f64() * 1000.0,
                sent_packets: link.sent_packets,
                lost_packets: link.lost_packets,
                sent_bytes: link.sent_bytes,
                received_bytes: link.received_bytes,
            }
        }))
    }

    /// Sends a line of chat to everyone, or only to the player's team.
    #[func]
    fn say(&mut self, text: String, to_team: bool) -> GString {
        let audience = if to_team { Audience::Team } else { Audience::Everyone };
        let result = with_client!(&mut self.client, |client| client.say(audience, &text));
        error_text(result.unwrap_or(Err(ChatRefusal::NotConnected)))
    }
}

impl TickbackNativeConnection {
    /// Returns the shooter's client, if the connection is in a shooter's room.
    pub(crate) fn arena(&mut self) -> Option<&mut ArenaClient> {
        if let Some(AnyClient::Arena(client)) = &mut self.client { client.half() } else { None }
    }

    /// Returns the rollback client, if the connection is in a relay room.
    pub(crate) fn relay(&mut self) -> Option<&mut RelayHalf> {
        if let Some(AnyClient::Relay(client)) = &mut self.client { client.half() } else { None }
    }

    /// Returns whether the client has been admitted to a room whose game mode has the name `mode`.
    pub(crate) fn is_of_mode(&self, mode: &str) -> bool {
        with_client!(&self.client, |client| client.welcome()).flatten().is_some_and(|welcome| welcome.mode == mode)
    }

    /// Builds a request to join from the node's `settings`, and moves the cached levels into the request. The server is
    /// trusted by the first of `fingerprint`, `authority` and `insecure` that is set, and it is an error to set none.
    fn make_join(&mut self, settings: &VarDictionary) -> Result<Join, Box<dyn Error>> {
        let text = |key: &str| settings.get(key).map(|value| value.to_string().trim().to_owned()).unwrap_or_default();
        let flag = |key: &str| settings.get(key).is_some_and(|value| value.booleanize());
        let trust = match (text("fingerprint"), text("authority")) {
            (fingerprint, _) if !fingerprint.is_empty() => Trust::fingerprint(&fingerprint)?,
            (_, authority) if !authority.is_empty() => Trust::authority(authority.as_bytes())?,
            _ if flag("insecure") => Trust::insecure()?,
            _ => Err("set `fingerprint` to the cert-sha256 that the server prints, or `insecure` for a test")?,
        };
        let mut join = Join::new(text("server"), trust, text("room")).name(text("player_name")).build(text("build"));
        if !text("token").is_empty() {
            join = join.token(text("token"));
        }
        if let Some(count) = settings.get("local_players").and_then(|count| count.try_to::<i64>().ok()) {
            join = join.local_players(count.clamp(1, u8::MAX.into()) as u8);
        }
        if flag("spectator") {
            join = join.spectator();
        }
        if flag("simulates") {
            join = join.simulate(&self.simulated_link);
        }
        Ok(self.cached_levels.drain(..).fold(join, Join::level))
    }
}

impl Drop for TickbackNativeConnection {
    fn drop(&mut self) {
        self.close();
    }
}

/// A notice is an event that every kind of room has. The dictionary's `type` tells GDScript which signal to emit.
impl ToScript for Notice {
    fn to_script(&self) -> Variant {
        match self {
            Notice::Joined(player) => record! { type: "joined", player: player },
            Notice::TeamChanged(player) => record! { type: "team_changed", player: player },
            Notice::Left(id, code) => record! { type: "left", id: id, code: code.name() },
            Notice::Dropped(id) => record! { type: "dropped", id: id },
            Notice::Returned(id) => record! { type: "returned", id: id },
            Notice::MatchStarted(id) => record! { type: "match_started", id: id },
            Notice::MatchEnded(reason, scores) => {
                record! { type: "match_ended", reason: reason.name(), scores: to_dictionary(scores.iter().copied()) }
            }
            Notice::Won(Winner::Team(team)) => record! { type: "won", team: team, player: -1 },
            Notice::Won(Winner::Player(id)) => record! { type: "won", team: -1, player: id },
            Notice::Chat(chat) => {
                // These numbers are the values of the GDScript enum `TickbackChat.Audience`, whose last is for
                // spectators.
                let audience = match chat.audience {
                    Audience::Everyone => 0,
                    Audience::Team => 1,
                    _ => 2,
                };
                let chat = record! { from: chat.from, name: chat.name, text: chat.text, audience: audience };
                record! { type: "chat", chat: chat }
            }
            Notice::ChatRefused(refusal) => record! { type: "chat_refused", reason: refusal.to_string() },
            _ => record! { type: "unknown" },
        }
    }
}
