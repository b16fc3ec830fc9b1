//! Entry points for the fuzzers in `fuzz/`, and for the seeded tests that run in their place in `cargo test`.
//!
//! An input for [`server`] or [`client`] is one byte that picks a room, and then a list of steps, each framed as a
//! network message is, with a tag, a length and a body. Each entry point returns how much it accepted, so that a test
//! can tell that its inputs reached the decoders.

mod client;
mod file;
mod recording;
mod server;
#[cfg(test)]
mod tests;
mod traffic;

use std::sync::{Arc, LazyLock};

pub use self::client::client;
pub use self::file::{file, file_seeds};
pub use self::recording::{recording, recording_seeds};
pub use self::server::server;
pub use self::traffic::{client_seeds, server_seeds};
use crate::arena::{Arena, Deathmatch};
use crate::config::{Config, RoomKind};
use crate::ctf::Ctf;
use crate::duel::Duel;
use crate::mode::Modes;
use crate::protocol::Messages;
use crate::rollback::{Refereed, Relay};

/// The most steps that are played from one input, so that no input is slow merely by being long.
const MAX_STEPS: usize = 1024;

/// The rooms that an input can pick, which between them use every built-in mode and most features.
const ROOMS: &str = "
[room.rifles]
max_players = 4
health = 40
respawn_ms = 100
spawns = [[0, 0, 0], [0, 0, 4]]
[room.mixed]
max_players = 4
teams = 2
score_limit = 2
cover_limit_ms = 100
change_teams = true
killcam_ms = 200
weapon = [
    { name = 'rocket', projectile = { speed = 30, gravity = 5 }, magazine = 2, reload_ms = 100 },
    { name = 'shotgun', pellets = 4, spread_degrees = 5 },
]
[room.duel]
round_s = 1
rounds_to_win = 1
[room.relay]
drop_in = true
[room.course]
max_players = 4
spawns = [[0, 0.2, 0], [0, 0.2, 3]]
movement = { acceleration = 40, air_jumps = 1, dash = {} }
class = { light = {}, heavy = { armour = 50, movement.radius = 0.5 } }
node.lift = { kind = 'lift', min = [-4, 0, -4], max = [4, 0.2, 4], travel = [1, 2, 0], trigger = 'player' }
node.pad = { kind = 'pad', min = [1, 0, -4], max = [2, 1, 4], velocity = [0, 6, 0] }
[room.flags]
mode = 'ctf'
max_players = 4
health = 40
chat = true
team_spawns = [[[0, 0, 0]], [[0, 0, 4]]]
flags = [[0, 0, 4.5], [0, 0, -0.5]]
visibility = { enabled = true, spectator_delay_ms = 100 }
[room.arsenal]
max_players = 4
spawns = [[0, 0, 0], [0, 0, 4]]
node.kit = { kind = 'pickup', at = [0, 0.5, 0], armour = 5, ammo = 2, respawn_ms = 100 }
[[room.arsenal.weapon]]
reserve = 9
shots_per_minute = 500
recoil.pattern = [[1, 1]]
projectile = { speed = 20, gravity = 9, bounce = 0.5, fuse_ms = 400 }
splash = { radius = 5, knockback = 4 }
[[room.arsenal.weapon]]
range = 5
melee = {}
sights = {}
";

/// The kinds of step. The kind is in the low three bits of a step's tag, and the other bits say which client acts.
mod step {
    /// One tick of the server or frame of the client, after skipping as many ticks as the body's number says.
    pub(super) const TICK: u8 = 0;
    /// One datagram.
    pub(super) const DATAGRAM: u8 = 1;
    /// A piece of the reliable stream.
    pub(super) const STREAM: u8 = 2;
    /// The connection drops, or comes back.
    pub(super) const DROP: u8 = 3;
    /// The client leaves for good.
    pub(super) const LEAVE: u8 = 4;
    /// The bytes of a compressed level. The fuzz target then puts their hash into the server's welcome message, so that
    /// the client accepts them.
    pub(super) const LEVEL: u8 = 5;
}

/// Every built-in game mode.
static MODES: LazyLock<Modes> = LazyLock::new(|| {
    let arena = Modes::default().with(Arena::<Deathmatch>::default()).with_unlisted(Arena::<Ctf>::default());
    arena.with(Refereed::<Duel>::new("duel")).with(Relay::with_bots::<Duel>())
});

/// The parsed config of each room in `ROOMS`, in order.
static KINDS: LazyLock<Vec<Arc<RoomKind>>> =
    LazyLock::new(|| Config::parse(ROOMS, &MODES).expect("the rooms are valid").kinds);

/// Returns an input's room, and each step's kind, client and bytes. The steps end at `MAX_STEPS`.
fn parse(input: &[u8]) -> (&'static Arc<RoomKind>, impl Iterator<Item = (u8, usize, &[u8])>) {
    let (&room, steps) = input.split_first().unwrap_or((&0, &[]));
    let steps = Messages::new(steps).flatten().take(MAX_STEPS);
    (&KINDS[usize::from(room) % KINDS.len()], steps.map(|step| (step.tag & 7, usize::from(step.tag >> 3), step.body)))
}

/// Returns how many ticks a [`step::TICK`] with this `body` moves on. The result is 1 plus the body's varint, or 1 if
/// the body has no valid varint.
fn ticks_in(body: &[u8]) -> u64 {
    1 + u64::from(postcard::from_bytes::<u16>(body).unwrap_or(0))
}

/// Writes each of the starting inputs `seeds` to a file in the folder `corpus`.
#[cfg(fuzzing)]
pub fn write_corpus(corpus: &str, seeds: Vec<Vec<u8>>) {
    std::fs::create_dir_all(corpus).expect("the corpus can be made");
    for (number, seed) in seeds.iter().enumerate() {
        std::fs::write(format!("{corpus}/seed-{number}"), seed).expect("the corpus can be written");
    }
}
