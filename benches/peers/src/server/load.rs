//! Describes a load on a tickback server: how many players there are, what they do, and the server's config.
//! `server::measure` turns a `Load` into two commands, one for the server and one for all of its clients.

use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;

use crate::transport::{free_address, identity};

/// The root of the tickback repository.
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// This token can be public, since the server runs for only seconds, on loopback.
const ADMIN_TOKEN: &str = "a-token-that-is-no-secret";
/// The time that each player adds to the warm-up.
const JOIN_TIME_PER_PLAYER: Duration = Duration::from_millis(4);

/// The kind of clients that make a load.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clients {
    /// Bots that wander, aim, and fire five times a second.
    Shooters,
    /// Bots that navigate the level, and play capture the flag in the room `ctf`.
    CtfPlayers,
    /// Bots that strafe, and ask for effects as a real game's client does.
    Strafers,
    /// Web clients in Chromium that do the same as `Strafers`.
    Browsers,
    /// Clients that load the server much as `Shooters` do, but cost far less to run. See [`crate::mirrors`].
    Mirrors,
}

/// A server's config and its clients. With no `config`, the rooms have the built-in level and nobody dies.
#[derive(Clone)]
pub struct Load {
    /// The load's name in the table of results.
    pub label: &'static str,
    pub players: u32,
    /// The number of players in each room.
    pub room_size: u32,
    pub clients: Clients,
    /// The keys of a bot script's `link` table, without its braces.
    pub link_keys: &'static str,
    /// The lines of the config's `[server]` table.
    pub server_keys: &'static str,
    /// A config to use in place of the generated one. It has a room `range`, or `ctf` for [`Clients::CtfPlayers`].
    pub config: Option<PathBuf>,
    /// The cores that the server may use, as `taskset` lists them.
    pub server_cores: &'static str,
}

/// The release builds of one commit.
pub struct Programs {
    /// The binary that is both the server and the bots.
    pub tickback: PathBuf,
    /// The benchmark itself, which plays the mirrors.
    pub peers: PathBuf,
}

/// The paths and addresses that the server and the clients of one run share.
pub struct RunSetup<'a> {
    programs: &'a Programs,
    /// A temporary folder for the run's files.
    folder: TempDir,
    /// The game's UDP address.
    pub listen: SocketAddr,
    /// The admin HTTP address.
    pub admin: SocketAddr,
}

impl RunSetup<'_> {
    /// Makes a folder, and picks free ports on loopback.
    pub fn new(programs: &Programs) -> Result<RunSetup<'_>> {
        let admin = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        Ok(RunSetup { programs, folder: tempfile::tempdir()?, listen: free_address()?, admin })
    }
}

impl Load {
    /// Returns a load of shooters on perfect links, with the server on core 0.
    pub fn new(label: &'static str, players: u32, room_size: u32) -> Load {
        let clients = Clients::Shooters;
        Load { label, players, room_size, clients, link_keys: "", server_keys: "", config: None, server_cores: "0" }
    }

    /// Returns how long the clients take to join and settle.
    pub fn warm_up(&self) -> Duration {
        // Bots that play must first build a navigation graph, and a browser must start.
        let start_s = if matches!(self.clients, Clients::CtfPlayers | Clients::Browsers) { 8 } else { 2 };
        Duration::from_secs(start_s) + JOIN_TIME_PER_PLAYER * self.players
    }

    /// Writes the server's files into the run's folder, and returns the command that starts the server.
    pub fn server_command(&self, setup: &RunSetup<'_>) -> Result<Command> {
        let RunSetup { programs, listen, admin, .. } = setup;
        let folder = setup.folder.path();
        let tables_for_clients = match self.clients {
            Clients::Browsers => "[web]\norigins = ['http://127.0.0.1:*']",
            Clients::Mirrors => {
                let (certificate, key) = identity::pem()?;
                std::fs::write(folder.join("cert.pem"), certificate)?;
                std::fs::write(folder.join("key.pem"), key)?;
                "[tls]\ncert = 'cert.pem'\nkey = 'key.pem'"
            }
            _ => "",
        };
        let room = format!("[room.range]\nmax_players = {}\nhealth = 1000000", self.room_size);
        let generated_config = folder.join("config.toml");
        std::fs::write(&generated_config, format!("[server]\n{}\n{tables_for_clients}\n{room}\n", self.server_keys))?;

        let mut command = Command::new(&programs.tickback);
        command.args(["serve", "--listen", &listen.to_string(), "--admin", &admin.to_string(), "--config"]);
        command.arg(self.config.as_ref().unwrap_or(&generated_config));
        command.env("TICKBACK_LOG", "error").env("TICKBACK_ADMIN_TOKEN", ADMIN_TOKEN);
        Ok(command)
    }

    /// Returns the command that runs all the clients.
    ///
    /// The clients play for `seconds`, and then print a report in the JSON form of `tickback bots`.
    pub fn clients_command(&self, setup: &RunSetup<'_>, seconds: u64) -> Result<Command> {
        let RunSetup { programs, listen, admin, .. } = setup;
        let folder = setup.folder.path();
        let Load { players, room_size, link_keys, .. } = self;
        let (room, bot_keys) = match self.clients {
            Clients::Shooters => ("range", "move = 'wander'\naim = 'center'\nfire_every_ms = 200"),
            Clients::CtfPlayers => ("ctf", "move = 'play'\nfire_every_ms = 100\neffects = true"),
            Clients::Strafers => ("range", "move = 'strafe'\neffects = true"),
            Clients::Browsers => {
                let mut node = command(Path::new("node"), &format!("crowd.js {listen} {admin} {players} {seconds}"));
                node.current_dir(format!("{ROOT}/tests/browser")).env("TICKBACK_ADMIN_TOKEN", ADMIN_TOKEN);
                return Ok(node);
            }
            Clients::Mirrors => {
                let size = format!("--rooms {} --room-size {room_size}", players / room_size);
                let arguments = format!("mirrors --server {listen} {size} --seconds {seconds}");
                return Ok(command(&programs.peers, &arguments));
            }
        };
        let group = format!("[[bot]]\ncount = {players}\nlink = {{ {link_keys} }}\n{bot_keys}\n");
        std::fs::write(folder.join("script.toml"), format!("duration_s = {seconds}\nroom = '{room}'\n{group}"))?;
        let mut bots = command(&programs.tickback, &format!("bots script.toml --server {listen} --insecure --json"));
        bots.current_dir(folder);
        Ok(bots)
    }
}

/// Returns a command that runs `program` with `arguments`, which are separated by single spaces.
fn command(program: &Path, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split(' '));
    command
}
