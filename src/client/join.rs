//! The [`Join`] builder, which holds everything that a game gives to `Client::connect`: the server, how to trust it,
//! the room, and the player's identity.

use std::sync::Arc;

use super::link::SimulatedLink;
use crate::geometry::Level;
use crate::net::Trust;
use crate::sans_io::Request;

/// The server and the room to connect to, and the identity to connect with.
#[derive(Clone)]
pub struct Join {
    pub(super) server: String,
    pub(super) trust: Trust,
    pub(crate) request: Request,
    pub(super) link: Option<SimulatedLink>,
}

impl Join {
    /// Returns a request to play in `room` on `server`, which is `host:port`. `trust` says how to check the server's
    /// certificate. A room's kind is the name of its table in the server's config. The room `arena` is any room of that
    /// kind with space, and `arena/abc` is the room named abc. With a token, `room` may be empty.
    pub fn new(server: impl Into<String>, trust: Trust, room: impl Into<String>) -> Join {
        Join { server: server.into(), trust, request: Request::new(room), link: None }
    }

    /// Sets the name that other players see.
    pub fn name(self, name: impl Into<String>) -> Join {
        Join { request: self.request.name(name), ..self }
    }

    /// Sets the join token from the matchmaker. The token's room, team and role override the request's.
    pub fn token(self, token: impl Into<String>) -> Join {
        Join { request: self.request.token(token), ..self }
    }

    /// Asks to watch, which takes no player slot.
    pub fn spectator(self) -> Join {
        Join { request: self.request.spectator(), ..self }
    }

    /// Asks to play with `count` players on this connection, such as friends at one screen. The default is 1. The
    /// room's `max_local_players`, and the token's `local_players` if there is a token, must allow that many.
    pub fn local_players(self, count: u8) -> Join {
        Join { request: self.request.local_players(count), ..self }
    }

    /// Sets the game's own build id, for a server that requires one.
    pub fn build(self, build: impl Into<String>) -> Join {
        Join { request: self.request.build(build), ..self }
    }

    /// Adds a level that the game already has, so that the level is not downloaded. The last 32 levels are kept.
    pub fn level(self, level: Arc<Level>) -> Join {
        Join { request: self.request.level(level), ..self }
    }

    /// Puts `link`, which adds delay and packet loss, between the client and its server. The link can be changed while
    /// the client plays.
    pub fn simulate(self, link: &SimulatedLink) -> Join {
        Join { link: Some(link.clone()), ..self }
    }
}
