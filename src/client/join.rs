//! Where a client connects, and what it asks for there.

use std::sync::Arc;

use super::link::SimulatedLink;
use crate::geometry::Level;
use crate::net::Trust;
use crate::sans_io::Request;

/// Where to connect, and as whom.
#[derive(Clone)]
pub struct Join {
    pub(super) server: String,
    pub(super) trust: Trust,
    pub(crate) request: Request,
    pub(super) link: Option<SimulatedLink>,
}

impl Join {
    /// A player for `room` on `server`, which is `host:port`. The room `arena` is any of that kind with space, and
    /// `arena/abc` is the one named abc. With a token, it may be empty.
    pub fn new(server: impl Into<String>, trust: Trust, room: impl Into<String>) -> Join {
        Join { server: server.into(), trust, request: Request::new(room), link: None }
    }

    /// The name that other players see.
    pub fn name(self, name: impl Into<String>) -> Join {
        Join { request: self.request.name(name), ..self }
    }

    /// The join token from the matchmaker. Its room, team and role are the ones that count.
    pub fn token(self, token: impl Into<String>) -> Join {
        Join { request: self.request.token(token), ..self }
    }

    /// Watches, and takes no slot.
    pub fn spectator(self) -> Join {
        Join { request: self.request.spectator(), ..self }
    }

    /// The game's own build id, for a server that requires one.
    pub fn build(self, build: impl Into<String>) -> Join {
        Join { request: self.request.build(build), ..self }
    }

    /// A level that the game already has. If it is the room's, it is not downloaded. The last 32 count.
    pub fn level(self, level: Arc<Level>) -> Join {
        Join { request: self.request.level(level), ..self }
    }

    /// Puts `link` between the client and its server. It can be changed while the client plays.
    pub fn simulate(self, link: &SimulatedLink) -> Join {
        Join { link: Some(link.clone()), ..self }
    }
}
