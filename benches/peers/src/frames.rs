//! What tickback takes of a game's frame, with ten players and a round trip of 150 ms.

use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use tickback::arena::ArenaClient;
use tickback::client::{Client, Join, SimulatedLink, Status, Trust};

use crate::measure::Pinned;
use crate::mirrors::{FRAME, steer};
use crate::report::median;
use crate::server::ROOT;
use crate::transport::free_address;

const FRAMES: u32 = 1800;
/// Those in which the client joins and settles.
const UNCOUNTED: u32 = 180;

/// Nobody dies, and the bots' rockets keep throwing the client off its prediction.
const ROOM: &str = "
health = 1000000
fill_with_bots = 10
max_knockback_delay_ms = 0
spawns = [[-7, 0, -8], [-7, 0, -9], [1, 0, -8], [2, 0, -9]]
weapon = [{ name = 'rocket', reserve = 99, cooldown_ms = 1000, projectile.speed = 25, splash = { radius = 3, knockback = 3 } }]
";

/// Medians, in µs.
pub struct Outcome {
    pub plain: f64,
    /// Of the frames in which the client played its inputs again.
    pub replaying: f64,
}

pub fn measure(tickback: &Path) -> Result<Outcome> {
    let (folder, listen) = (tempfile::tempdir()?, free_address()?.to_string());
    let config = folder.path().join("config.toml");
    std::fs::write(&config, format!("[room.arena]\nmap = '{ROOT}/config/foundry.gltf'{ROOM}"))?;
    let mut serve = Command::new(tickback);
    serve.args(["serve", "--listen", &listen, "--admin", "127.0.0.1:0", "--config"]).arg(config);
    let _server = Pinned::spawn(serve.env("TICKBACK_LOG", "error"), "0")?;
    sleep(Duration::from_secs(2));

    let link = SimulatedLink::default();
    link.set(Duration::from_millis(150), Duration::ZERO, 0.0);
    let mut client = Client::connect(Join::new(listen, Trust::insecure()?, "arena").simulate(&link), ArenaClient::new)?;
    let (started, mut corrections, mut times) = (Instant::now(), 0, [Vec::new(), Vec::new()]);
    for frame in 0..FRAMES {
        sleep((FRAME * frame).saturating_sub(started.elapsed()));
        let began = Instant::now();
        if let Some(arena) = client.half() {
            arena.set_effects(true);
            steer(arena, frame);
        }
        if let Status::Closed(goodbye) = client.update() {
            bail!("{goodbye}");
        }
        let micros = began.elapsed().as_secs_f64() * 1e6;
        let before = std::mem::replace(&mut corrections, client.half().map_or(0, |arena| arena.corrections()));
        if frame >= UNCOUNTED {
            times[usize::from(corrections > before)].push(micros);
        }
    }
    ensure!(client.players().count() == 10 && times[1].len() >= 10, "only {} frames replayed", times[1].len());
    let [plain, replaying] = times.map(median);
    Ok(Outcome { plain, replaying })
}
