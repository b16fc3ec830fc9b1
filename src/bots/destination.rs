//! Describes the server that a script's bots play on, and prepares each bot to join it.
//!
//! `tickback bots` and `tickback demo` make a `Destination` for a server on a real network, and `Sim` makes a
//! `Destination` for a server on a network in memory. A *script* is the TOML file that tells test bots how to behave.
//!
//! A *simulation* is a run of `tickback sim`, which has the server and its bots in one process on a virtual clock.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use super::script::{Group, Script};
use crate::Rng;
use crate::client::{Join, Trust};
use crate::config::Secret;
use crate::net::{self, MemoryNet, Socket, WallClock};
use crate::protocol::Role;
use crate::sans_io::LevelCache;
use crate::server::{Claims, Shared, sign};

/// How long a bot's join token stays valid.
const TOKEN_LIFE_S: i64 = 600;
/// The first bot's address on a network in memory. Each later bot has the next address.
const FIRST_BOT_IP: Ipv4Addr = Ipv4Addr::new(127, 1, 0, 0);
const BOT_PORT: u16 = 50_000;

/// A bot's position, counted from 0, in its group and among all the bots of its script.
#[derive(Clone, Copy)]
pub(super) struct BotNumber {
    pub(super) in_group: usize,
    pub(super) in_script: usize,
}

/// The key and the server's id with which the bots' join tokens are signed, as a matchmaker would sign them.
pub(crate) struct TokenIssuer {
    pub(crate) key: Secret,
    pub(crate) server_id: String,
}

/// The server that bots play on, and how they reach it.
pub(crate) struct Destination {
    /// The server's name as `host:port`, which its certificate is checked against.
    pub(crate) name: String,
    pub(crate) server: SocketAddr,
    /// The certificates that the bots accept.
    pub(crate) trust: Trust,
    /// The signer of the bots' join tokens, if the server needs tokens.
    pub(crate) issuer: Option<TokenIssuer>,
    /// The real or virtual wall clock, which dates tokens and measures the age of snapshots.
    pub(crate) wall: WallClock,
    /// The in-memory network of a simulation. If unset, each bot has a real socket.
    pub(crate) memory: Option<MemoryNet>,
    /// The cache of downloaded levels, which all the bots share.
    pub(crate) levels: LevelCache,
    /// The server, if it runs in the same simulation and so stops when the script ends.
    pub(crate) simulated_server: Option<Arc<Shared>>,
}

impl Destination {
    /// Returns the join request and the socket for the bot with this `number` in `group`. The request has the script's
    /// token if there is one, and otherwise a new token from the issuer. With no issuer either, the request has no
    /// token. Fails if signing fails or no socket can be opened.
    pub(super) fn prepare_join(
        &self,
        script: &Script,
        group: &Group,
        number: BotNumber,
        rng: &mut Rng,
    ) -> Result<(Join, Socket), String> {
        let name =
            if group.count == 1 { group.name.clone() } else { format!("{}-{}", group.name, number.in_group + 1) };
        let room = script.room_of(group);
        let mut join = Join::new(&self.name, self.trust.clone(), room)
            .name(&name)
            .build(&script.plan.build)
            .local_players(group.local_players);
        join.request.levels = self.levels.clone();
        let role = if group.spectator { Role::Spectator } else { Role::Player };
        if group.spectator {
            join = join.spectator();
        }
        if let Some(token) = &group.token {
            join = join.token(token);
        } else if let Some(TokenIssuer { key, server_id }) = &self.issuer {
            let token_id = rng.next_u64() ^ self.wall.now_us() as u64;
            let claims = Claims::new(&name, room, server_id, self.wall.now_s() + TOKEN_LIFE_S, token_id);
            let local_players = Some(group.local_players).filter(|&count| count > 1);
            join = join.token(sign(&Claims { team: group.team, role, local_players, ..claims }, key)?);
        }
        let socket = match &self.memory {
            Some(memory) => {
                memory.bind((Ipv4Addr::from_bits(FIRST_BOT_IP.to_bits() + number.in_script as u32), BOT_PORT).into())
            }
            None => net::bind_towards(self.server)
                .map_err(|error| format!("cannot open a UDP socket for each bot: {error}"))?,
        };
        Ok((join, socket))
    }
}
