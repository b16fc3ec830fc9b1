//! An example of a listen server, which is a game that hosts its own match. One process runs the server and two
//! players. The host shoots the guest until the match ends, and then the server shuts down.
//!
//! ```sh
//! cargo run --example host
//! ```

use std::error::Error;
use std::time::{Duration, Instant};

use tickback::arena::{Arena, ArenaClient, Controls, Deathmatch, Event};
use tickback::client::{Client, Status};
use tickback::config::Config;
use tickback::geometry::Aim;
use tickback::mode::Modes;
use tickback::server::Server;

/// The server's config. To admit players from other machines, listen on `[::]:7777`, and give those players the
/// fingerprint of the server's certificate.
const CONFIG: &str = r#"
[server]
listen = "127.0.0.1:0"

[room.arena]
min_players = 2
score_limit = 2
respawn_ms = 200
rematch = false
spawns = [[0, 0, -9], [0, 0, -15]]
"#;
const FRAME_TIME: Duration = Duration::from_millis(16);
const MATCH_TIMEOUT: Duration = Duration::from_secs(60);

fn main() -> Result<(), Box<dyn Error>> {
    let modes = Modes::default().with(Arena::<Deathmatch>::default());
    let mut server = Server::start(Config::parse(CONFIG, &modes)?)?;
    println!("hosting at {}, with the fingerprint {}", server.address(), server.fingerprint());

    let mut host = Client::connect(server.join("arena")?.name("host"), ArenaClient::new)?;
    let mut guest = Client::connect(server.join("arena")?.name("guest"), ArenaClient::new)?;
    let started = Instant::now();
    let result = loop {
        if let Some(result) = server.next_result() {
            break result;
        }
        if started.elapsed() > MATCH_TIMEOUT {
            return Err(format!("the match did not end; the host is {:?}", host.status()).into());
        }
        if let Some(arena) = host.half() {
            shoot_at_first_player(arena);
        }
        host.update();
        guest.update();
        while let Some(event) = host.half().and_then(ArenaClient::next_event) {
            if let Event::Death { victim, .. } = event {
                println!("player {victim} is down");
            }
        }
        std::thread::sleep(FRAME_TIME);
    };
    for standing in &result.players {
        println!("{} scored {}", standing.name, standing.score);
    }

    // A game would go on drawing frames, and call `has_stopped` in each frame, where this example blocks in `wait`.
    server.drain(Duration::from_secs(3));
    server.wait();
    if let Status::Closed(goodbye) = guest.update() {
        println!("the guest was told: {goodbye}");
    }
    Ok(())
}

/// Aims at the chest of the first other player in the scene, if there is such a player, and fires.
fn shoot_at_first_player(arena: &mut ArenaClient) {
    let Some((me, target)) = arena.scene().and_then(|scene| scene.me.zip(scene.players.first().copied())) else {
        return;
    };
    let [x, y, z] = target.position;
    let mut controls = Controls::default();
    controls.aim = Aim::towards(me.eye, [x, y + 0.8, z]);
    arena.set_controls(controls);
    // `fire` returns an error during the weapon's cooldown, so calling it in every frame is safe.
    let _ = arena.fire();
}
