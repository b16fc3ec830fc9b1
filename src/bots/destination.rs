//! The server that bots play on, and what each needs to join it.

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

const TOKEN_LIFE_S: i64 = 600;

/// Makes the bots' join tokens, as a matchmaker would.
pub(crate) struct Issuer {
    pub(crate) key: Secret,
    pub(crate) server_id: String,
}

/// The server that bots play on, and how they reach it.
pub(crate) struct Destination {
    /// `host:port`.
    pub(crate) name: String,
    pub(crate) server: SocketAddr,
    pub(crate) trust: Trust,
    pub(crate) issuer: Option<Issuer>,
    pub(crate) wall: WallClock,
    /// Without one, each bot has a real socket.
    pub(crate) memory: Option<MemoryNet>,
    pub(crate) levels: LevelCache,
    /// The server, if it is in the same simulation and so stops when the script ends.
    pub(crate) simulated_server: Option<Arc<Shared>>,
}

impl Destination {
    /// What one bot asks for, and its socket.
    pub(super) fn prepare(
        &self,
        script: &Script,
        group: &Group,
        (number, overall): (usize, usize),
        rng: &mut Rng,
    ) -> Result<(Join, Socket), String> {
        let name = if group.count == 1 { group.name.clone() } else { format!("{}-{}", group.name, number + 1) };
        let room = script.room_of(group);
        let mut join = Join::new(&self.name, self.trust.clone(), room).name(&name).build(&script.plan.build);
        join.request.levels = self.levels.clone();
        let role = if group.spectator { Role::Spectator } else { Role::Player };
        if group.spectator {
            join = join.spectator();
        }
        if let Some(token) = &group.token {
            join = join.token(token);
        } else if let Some(Issuer { key, server_id }) = &self.issuer {
            let unique = rng.next_u64() ^ self.wall.now_us() as u64;
            let claims = Claims::new(&name, room, server_id, self.wall.now_s() + TOKEN_LIFE_S, unique);
            join = join.token(sign(&Claims { team: group.team, role, ..claims }, key)?);
        }
        let socket = match &self.memory {
            Some(memory) => memory.bind((Ipv4Addr::from_bits(0x7f01_0000 + overall as u32), 50_000).into()),
            None => net::bind_towards(self.server)
                .map_err(|error| format!("cannot open a UDP socket for each bot: {error}"))?,
        };
        Ok((join, socket))
    }
}
