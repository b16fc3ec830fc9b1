//! Measures how much of a game's frame the tickback client takes, with ten players and a round trip of 150 ms.
//! This process is the client, and it plays against a real server whose bots fill the room.

use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use tickback::arena::ArenaClient;
use tickback::client::{Client, Join, SimulatedLink, Status, Trust};

use crate::measure::PinnedProcess;
use crate::mirrors::{FRAME, steer};
use crate::report::median;
use crate::server::ROOT;
use crate::transport::free_address;

const FRAMES: u32 = 1800;
/// The first frames, in which the client joins and settles. They are not counted.
const WARM_UP_FRAMES: u32 = 180;

/// The keys of the room. Nobody dies, and knockback from the bots' rockets keeps making the client mispredict.
const ROOM: &str = "
health = 1000000
fill_with_bots = 10
max_knockback_delay_ms = 0
spawns = [[-7, 0, -8], [-7, 0, -9], [1, 0, -8], [2, 0, -9]]
weapon = [{ name = 'rocket', reserve = 99, cooldown_ms = 1000, projectile.speed = 25, splash = { radius = 3, knockback = 3 } }]
";

/// The median time of a frame's controls, update and events, in microseconds.
pub struct Outcome {
    /// The median over the frames with no reconciliation.
    pub plain_us: f64,
    /// The median over the frames in which the client corrected its prediction by replaying its inputs.
    pub reconciling_us: f64,
}

/// Starts the binary `tickback` as the server, and times a client's frames for 30 seconds.
pub fn measure(tickback: &Path) -> Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let listen = free_address()?.to_string();
    let config = folder.path().join("config.toml");
    std::fs::write(&config, format!("[room.arena]\nmap = '{ROOT}/config/foundry.gltf'{ROOM}"))?;
    let mut serve = Command::new(tickback);
    serve.args(["serve", "--listen", &listen, "--admin", "127.0.0.1:0", "--config"]).arg(config);
    let _server = PinnedProcess::spawn(serve.env("TICKBACK_LOG", "error"), "0")?;
    sleep(Duration::from_secs(2));

    let link = SimulatedLink::default();
    link.set(Duration::from_millis(150), Duration::ZERO, 0.0);
    let mut client = Client::connect(Join::new(listen, Trust::insecure()?, "arena").simulate(&link), ArenaClient::new)?;
    let started = Instant::now();
    let mut corrections = 0;
    let mut plain_us = Vec::new();
    let mut reconciling_us = Vec::new();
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
        let frame_us = began.elapsed().as_secs_f64() * 1e6;
        let corrections_before = corrections;
        corrections = client.half().map_or(0, |arena| arena.corrections());
        if frame >= WARM_UP_FRAMES {
            let samples = if corrections > corrections_before { &mut reconciling_us } else { &mut plain_us };
            samples.push(frame_us);
        }
    }
    ensure!(
        client.players().count() == 10 && reconciling_us.len() >= 10,
        "only {} frames replayed",
        reconciling_us.len()
    );
    Ok(Outcome { plain_us: median(plain_us), reconciling_us: median(reconciling_us) })
}
