//! The first message each way.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::ids::PlayerFields;
use super::{LevelForm, Malformed, Message, Player, Role, VERSION, put_message, tag, text};
use crate::geometry::Level;
use crate::time::Tick;

/// The hello's last field: what a client can take beyond the first form of the protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Takes(u64);

impl Takes {
    pub(crate) const PACKED_LEVELS: Takes = Takes(1);
    /// Movers, classes, hitboxes that tilt, entities, and all that weapons do beyond the first form.
    pub(crate) const ARENA_2: Takes = Takes(1 << 1);
    pub(crate) const MAP_CHANGES: Takes = Takes(1 << 2);
    /// A rollback seat that is empty, and later is not.
    pub(crate) const DROP_IN: Takes = Takes(1 << 3);
    pub(crate) const ALL: Takes = Takes(0b1111);

    pub(crate) fn includes(self, other: Takes) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn level_form(self) -> LevelForm {
        if self.includes(Takes::PACKED_LEVELS) { LevelForm::Packed } else { LevelForm::Plain }
    }
}

/// The secret that lets a dropped client back into its own slot.
pub(crate) type RejoinKey = [u8; 16];

/// What a client asks for. It has no `Debug`, since it holds secrets.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Hello {
    pub(crate) room: String,
    pub(crate) role: Role,
    pub(crate) name: String,
    pub(crate) token: Option<String>,
    pub(crate) rejoin_key: Option<RejoinKey>,
    pub(crate) build: String,
    /// Hashes of the levels that the client has, and so need not be sent.
    pub(crate) levels: Vec<[u8; 32]>,
    pub(crate) takes: Takes,
}

impl Hello {
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        let Hello { room, role, name, token, rejoin_key, build, levels, takes } = self;
        let body = (VERSION, VERSION, room, role.code(), name, token, rejoin_key, build, levels, takes.0);
        put_message(buffer, tag::HELLO, &body);
    }

    /// The versions that a hello offers. These two fields are frozen, whatever follows them.
    pub(crate) fn versions(message: Message<'_>) -> Result<RangeInclusive<u16>, Malformed> {
        let (oldest, newest) = message.decode()?;
        if message.tag == tag::HELLO { Ok(oldest..=newest) } else { Err(Malformed) }
    }

    pub(crate) fn decode(message: Message<'_>) -> Result<Hello, Malformed> {
        let mut body = message.reader();
        body.take::<(u16, u16)>()?;
        Ok(Hello {
            room: body.take()?,
            role: Role::from_code(body.take()?),
            name: text::name(body.take()?),
            token: body.take()?,
            rejoin_key: body.take()?,
            build: body.take()?,
            levels: body.take()?,
            takes: Takes(body.take().unwrap_or(0)),
        })
    }
}

/// What a client is told when it is let in.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Welcome {
    /// The client itself.
    pub player: Player,
    /// The room's full name, such as `arena/auto-1`.
    pub room: String,
    /// The room's mode.
    pub mode: String,
    /// The revision of the mode's rules that the server runs.
    pub revision: u32,
    /// The room's level, if its mode has one.
    pub level: Option<Arc<Level>>,
    /// The name of the level's file, with no folder or extension, for a game to pick its scenery by.
    pub map: Option<String>,
    pub(crate) rules_json: String,
    /// The tick at which the room last changed its map, or 0. A datagram from before it is of another map.
    pub(crate) since: Tick,
    /// The server's wall clock at the room's tick 0, in microseconds since 1970.
    pub(crate) tick_zero_us: i64,
}

impl Welcome {
    /// The room's rules. They travel as JSON, so that a newer server can add to them.
    pub fn rules<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        serde_json::from_str(&self.rules_json).map_err(|_| Malformed)
    }
}

/// A [`Welcome`] as it travels, with what only the connection needs.
#[derive(Clone)]
pub(crate) struct WelcomeMessage {
    /// Its `level` does not travel with it.
    pub(crate) welcome: Welcome,
    pub(crate) level_hash: Option<[u8; 32]>,
    pub(crate) rejoin_key: RejoinKey,
    pub(crate) grace_ms: u32,
}

impl WelcomeMessage {
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        let Welcome { player, room, mode, revision, rules_json, map, since, .. } = &self.welcome;
        let session = (self.rejoin_key, self.grace_ms, self.welcome.tick_zero_us);
        let body = (VERSION, player.fields(), room, session, mode, revision, rules_json, self.level_hash);
        if map.is_some() || *since != Tick(0) {
            put_message(buffer, tag::WELCOME, &(body, map, since));
        } else {
            put_message(buffer, tag::WELCOME, &body);
        }
    }

    pub(crate) fn decode(message: Message<'_>) -> Result<WelcomeMessage, Malformed> {
        let mut body = message.reader();
        let (version, player, room): (u16, PlayerFields, &str) = body.take()?;
        if version != VERSION {
            return Err(Malformed);
        }
        let (rejoin_key, grace_ms, tick_zero_us) = body.take()?;
        let (mode, revision, rules_json, level_hash) = body.take()?;
        let (player, room, mode) = (Player::from_fields(player), text::reason(room), text::name(mode));
        let (map, since): (Option<&str>, Tick) = body.take().unwrap_or_default();
        let map = map.map(text::name);
        let welcome = Welcome { player, room, mode, revision, level: None, map, rules_json, since, tick_zero_us };
        Ok(WelcomeMessage { welcome, level_hash, rejoin_key, grace_ms })
    }
}
