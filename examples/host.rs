//! A game that hosts its own match: a server and two players in one process. Others could join it too.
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

/// To let in players from other machines, listen on `[::]:7777`, and give them the fingerprint.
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
const FRAME: Duration = Duration::from_millis(16);
const PATIENCE: Duration = Duration::from_secs(60);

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
        if started.elapsed() > PATIENCE {
            return Err(format!("the match did not end; the host is {:?}", host.status()).into());
        }
        if let Some(arena) = host.half() {
            shoot_at_anyone(arena);
        }
        host.update();
        guest.update();
        while let Some(event) = host.half().and_then(ArenaClient::next_event) {
            if let Event::Death { victim, .. } = event {
                println!("player {victim} is down");
            }
        }
        std::thread::sleep(FRAME);
    };
    for standing in &result.players {
        println!("{} scored {}", standing.name, standing.score);
    }

    // A game would go on drawing frames, and ask `has_stopped` in each.
    server.drain(Duration::from_secs(3));
    server.wait();
    if let Status::Closed(goodbye) = guest.update() {
        println!("the guest was told: {goodbye}");
    }
    Ok(())
}

fn shoot_at_anyone(arena: &mut ArenaClient) {
    let Some((me, target)) = arena.scene().and_then(|scene| scene.me.zip(scene.players.first().copied())) else {
        return;
    };
    let (mut controls, [x, y, z]) = (Controls::default(), target.position);
    controls.aim = Aim::towards(me.eye, [x, y + 0.8, z]);
    arena.set_controls(controls);
    // While the weapon cools down, this is refused.
    let _ = arena.fire();
}
