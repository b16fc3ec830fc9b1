//! The first message in each direction: the client's [`Hello`], and the [`Welcome`] with which a room lets it in. A
//! room is one game session on the server, and its *mode* is the kind of game that it runs. A *level* is a map's
//! geometry.
//!
//! The order of the fields of [`Hello`] and [`WelcomeMessage`] is the wire format.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{CloseCode, Goodbye, LevelHash, Malformed, Message, Player, Role, VERSION, put_message, tag, text};
use crate::geometry::Level;
use crate::time::Tick;

/// The secret that lets a dropped client back into its own slot.
pub(crate) type RejoinKey = [u8; 16];

/// A client's request to join a room. It has no `Debug`, because it holds secrets.
///
/// On the wire, the protocol version comes before these fields.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hello {
    /// `KIND` for any room of that kind, or `KIND/NAME` for one room. A kind is one room table of the server's config.
    pub(crate) room: String,
    /// Whether the client wants to play or to watch.
    pub(crate) role: Role,
    /// The name that other players see.
    #[serde(deserialize_with = "text::deserialize_name")]
    pub(crate) name: String,
    /// The signed pass from a matchmaker, for a server that requires one.
    pub(crate) token: Option<String>,
    /// The key from an earlier welcome, if the client is returning to its slot.
    pub(crate) rejoin_key: Option<RejoinKey>,
    /// The game's own build id, for a server that requires one.
    pub(crate) build: String,
    /// The levels that the client has, and so need not download.
    pub(crate) levels: Vec<LevelHash>,
    /// How many further players share this connection.
    pub(crate) guests: u8,
}

impl Hello {
    /// Appends the whole message to `buffer`.
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        put_message(buffer, tag::HELLO, &(VERSION, self));
    }

    /// Decodes a client's first message, or returns the goodbye that refuses the client.
    ///
    /// The version is checked before anything else is decoded, because the other fields differ between versions.
    pub(crate) fn decode(message: Message<'_>) -> Result<Hello, Goodbye> {
        if message.tag != tag::HELLO {
            return Err(Malformed.into());
        }
        let mut body = message.reader();
        let version: u16 = body.take()?;
        if version != VERSION {
            let older_side = if version < VERSION { "client" } else { "server" };
            let reason = format!(
                "this server speaks protocol {VERSION}, and the client speaks protocol {version}; update the {older_side}"
            );
            return Err(Goodbye::new(CloseCode::VERSION, reason));
        }
        let hello = body.take()?;
        body.finish()?;
        Ok(hello)
    }
}

/// The facts that a client is given when a room lets it in, and again on each new map.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Welcome {
    /// The client's own id, name, team and role.
    pub player: Player,
    /// The room's full name, such as `arena/auto-1`.
    pub room: String,
    /// The name of the room's mode.
    pub mode: String,
    /// The version of the mode's simulation that the server runs.
    pub revision: u32,
    /// The room's level, if its mode has one.
    pub level: Option<Arc<Level>>,
    /// The name of the level's file, with no folder or extension. A game can choose its scenery by this name.
    pub map: Option<String>,
    /// The mode's settings for this room, as JSON.
    pub(crate) rules_json: String,
    /// The tick at which the room last changed its map, or 0. A datagram from an earlier tick belongs to another map.
    pub(crate) map_start: Tick,
    /// The server's wall clock at the room's tick 0, in microseconds since 1970.
    pub(crate) tick_zero_us: i64,
}

impl Welcome {
    /// Decodes the room's rules, which are the mode's settings and travel as JSON. Fails if the JSON is not a `T`.
    pub fn rules<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        // Settings are also read from a `Value`. Going through one here too keeps a second decoder for each of their
        // types out of the WebAssembly.
        let rules: serde_json::Value = serde_json::from_str(&self.rules_json).map_err(|_| Malformed)?;
        T::deserialize(&rules).map_err(|_| Malformed)
    }
}

/// The wire form of a [`Welcome`]. It names the level by its hash, and adds the terms for rejoining.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct WelcomeMessage {
    pub(crate) player: Player,
    #[serde(deserialize_with = "text::deserialize_reason")]
    pub(crate) room: String,
    pub(crate) rejoin_key: RejoinKey,
    /// How long the room keeps the client's slot after its connection drops.
    pub(crate) grace_ms: u32,
    pub(crate) tick_zero_us: i64,
    #[serde(deserialize_with = "text::deserialize_name")]
    pub(crate) mode: String,
    pub(crate) revision: u32,
    pub(crate) rules_json: String,
    pub(crate) level_hash: Option<LevelHash>,
    pub(crate) map: Option<String>,
    pub(crate) map_start: Tick,
}

impl WelcomeMessage {
    /// Returns the wire form of `welcome`. The client can rejoin with `rejoin_key` for `grace_ms` after a drop.
    pub(crate) fn new(welcome: Welcome, rejoin_key: RejoinKey, grace_ms: u32) -> WelcomeMessage {
        WelcomeMessage {
            player: welcome.player,
            room: welcome.room,
            rejoin_key,
            grace_ms,
            tick_zero_us: welcome.tick_zero_us,
            mode: welcome.mode,
            revision: welcome.revision,
            rules_json: welcome.rules_json,
            level_hash: welcome.level.map(|level| level.hash()),
            map: welcome.map,
            map_start: welcome.map_start,
        }
    }

    /// Appends the whole message to `buffer`.
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        put_message(buffer, tag::WELCOME, self);
    }

    /// Returns the welcome that the game sees. `level` is the level that `level_hash` names.
    pub(crate) fn into_welcome(self, level: Option<Arc<Level>>) -> Welcome {
        Welcome {
            player: self.player,
            room: self.room,
            mode: self.mode,
            revision: self.revision,
            level,
            map: self.map.as_deref().map(text::name),
            rules_json: self.rules_json,
            map_start: self.map_start,
            tick_zero_us: self.tick_zero_us,
        }
    }
}
