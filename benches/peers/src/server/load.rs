//! A room's config and its clients, as the two commands that play them.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::transport::identity;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// The server lives for seconds, on loopback.
const ADMIN_TOKEN: &str = "a-token-that-is-no-secret";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clients {
    /// Each wanders, aims and fires five times a second.
    Shooters,
    /// Each finds its way, and plays the room `ctf`.
    Players,
    /// Each strafes, and takes effects as a game does.
    Strafers,
    /// The same, in Chromium.
    Browsers,
    /// As the shooters, at far less cost: see [`crate::mirrors`].
    Mirrors,
}

/// Unless it has a `config`, it is on the built-in level, and nobody dies.
#[derive(Clone)]
pub struct Load {
    pub label: &'static str,
    pub players: u32,
    pub room_size: u32,
    pub clients: Clients,
    /// A bot script's `link` table, without its braces.
    pub link: &'static str,
    /// Lines of the config's `[server]` table.
    pub server: &'static str,
    /// A config with a room `range`, or for [`Clients::Players`] a room `ctf`.
    pub config: Option<PathBuf>,
    pub server_cores: &'static str,
}

/// What both commands of one run share.
pub struct Setting<'a> {
    pub tickback: &'a Path,
    pub folder: &'a Path,
    pub listen: SocketAddr,
    pub admin: SocketAddr,
}

impl Load {
    pub fn new(label: &'static str, players: u32, room_size: u32) -> Load {
        let clients = Clients::Shooters;
        Load { label, players, room_size, clients, link: "", server: "", config: None, server_cores: "0" }
    }

    /// How long its clients take to join and settle.
    pub fn warm_up(&self) -> Duration {
        // Bots that play first survey the level, and a browser must start.
        let start_s = if [Clients::Players, Clients::Browsers].contains(&self.clients) { 8 } else { 2 };
        Duration::from_secs(start_s) + Duration::from_millis(4) * self.players
    }

    pub fn server(&self, Setting { tickback, folder, listen, admin }: &Setting<'_>) -> Result<Command> {
        let more = match self.clients {
            Clients::Browsers => "[web]\norigins = ['http://127.0.0.1:*']",
            Clients::Mirrors => {
                let (certificate, key) = identity::pem()?;
                std::fs::write(folder.join("cert.pem"), certificate)?;
                std::fs::write(folder.join("key.pem"), key)?;
                "[tls]\ncert = 'cert.pem'\nkey = 'key.pem'"
            }
            _ => "",
        };
        let (Load { server, room_size, .. }, own) = (self, folder.join("config.toml"));
        let room = format!("[room.range]\nmax_players = {room_size}\nhealth = 1000000");
        std::fs::write(&own, format!("[server]\n{server}\n{more}\n{room}\n"))?;
        let mut command = Command::new(tickback);
        command.args(["serve", "--listen", &listen.to_string(), "--admin", &admin.to_string(), "--config"]);
        command.arg(self.config.as_ref().unwrap_or(&own));
        command.env("TICKBACK_LOG", "error").env("TICKBACK_ADMIN_TOKEN", ADMIN_TOKEN);
        Ok(command)
    }

    /// They play for `seconds` once all have joined, and print a report like the bots'.
    pub fn clients(&self, Setting { tickback, folder, listen, admin }: &Setting<'_>, seconds: u64) -> Result<Command> {
        let Load { players, room_size, link, .. } = self;
        let command = |program: &Path, words: String| {
            let mut command = Command::new(program);
            command.args(words.split(' '));
            command
        };
        let (room, keys) = match self.clients {
            Clients::Shooters => ("range", "move = 'wander'\naim = 'center'\nfire_every_ms = 200"),
            Clients::Players => ("ctf", "move = 'play'\nfire_every_ms = 100\neffects = true"),
            Clients::Strafers => ("range", "move = 'strafe'\neffects = true"),
            Clients::Browsers => {
                let mut node = command(Path::new("node"), format!("crowd.js {listen} {admin} {players} {seconds}"));
                node.current_dir(format!("{ROOT}/tests/browser")).env("TICKBACK_ADMIN_TOKEN", ADMIN_TOKEN);
                return Ok(node);
            }
            Clients::Mirrors => {
                let size = format!("--rooms {} --room-size {room_size}", players / room_size);
                return Ok(command(
                    &std::env::current_exe()?,
                    format!("mirrors --server {listen} {size} --seconds {seconds}"),
                ));
            }
        };
        let script = format!(
            "duration_s = {seconds}\nroom = '{room}'\n[[bot]]\ncount = {players}\nlink = {{ {link} }}\n{keys}\n"
        );
        std::fs::write(folder.join("script.toml"), script)?;
        let mut bots = command(tickback, format!("bots script.toml --server {listen} --insecure --json"));
        bots.current_dir(folder);
        Ok(bots)
    }
}
