//! An example of a game's frame loop. The player walks to and fro and shoots at another player automatically, and
//! the program prints events in place of drawing. The example needs only the `client` feature.
//!
//! ```sh
//! cargo run --example frame_loop --no-default-features --features client -- 127.0.0.1:7777 FINGERPRINT
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use tickback::arena::{ArenaClient, Controls, Event, Scene};
use tickback::client::{Client, Join, Status, Trust};
use tickback::geometry::Aim;

const FRAME_TIME: Duration = Duration::from_micros(1_000_000 / 144);
/// How far above a player's feet to aim, in metres.
const CHEST_HEIGHT: f32 = 0.75;

fn main() -> ExitCode {
    match play() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// Connects to the server that the command line names, and runs frames for the given number of seconds.
fn play() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [server, fingerprint, rest @ ..] = &args[..] else {
        return Err("usage: frame_loop HOST:PORT FINGERPRINT [SECONDS]".into());
    };
    let seconds = rest.first().map_or(Ok(10), |text| text.parse()).map_err(|_| "SECONDS is a whole number")?;
    let join = Join::new(server, Trust::fingerprint(fingerprint)?, "arena").name("turret");
    let mut client = Client::connect(join, ArenaClient::new)?;

    let started = Instant::now();
    while started.elapsed().as_secs() < seconds {
        // 1. Input. The scene has not changed since it was drawn, so a shot is judged against the picture on screen.
        if let Some(arena) = client.half() {
            let aim = arena.scene().and_then(aim_at_first_player);
            let mut controls = Controls::default();
            controls.aim = aim.unwrap_or_default();
            controls.walk = [if started.elapsed().as_secs().is_multiple_of(2) { 1.0 } else { -1.0 }, 0.0];
            arena.set_controls(controls);
            if arena.under_crosshair(controls.aim).is_some() {
                // `fire` returns an error during the weapon's cooldown, so calling it in every frame is safe.
                let _ = arena.fire();
            }
        }

        // 2. Network. `update` handles the messages that have arrived, advances the scene and sends the input.
        if let Status::Closed(goodbye) = client.update() {
            return Err(goodbye.clone().into());
        }

        // 3. Output. A real game draws `arena.scene()` here, with its camera at `me.eye`.
        while let Some(event) = client.half().and_then(ArenaClient::next_event) {
            print_event(&event);
        }
        std::thread::sleep(FRAME_TIME);
    }
    let has_joined = client.welcome().is_some();
    client.leave();
    if has_joined { Ok(()) } else { Err(format!("no answer from {server}").into()) }
}

/// Returns the aim from the local player's eye to the chest of the first other player in `scene`, if both exist.
fn aim_at_first_player(scene: &Scene) -> Option<Aim> {
    let [x, y, z] = scene.players.first()?.position;
    Some(Aim::towards(scene.me?.eye, [x, y + CHEST_HEIGHT, z]))
}

fn print_event(event: &Event) {
    match event {
        Event::Verdict(reply) => {
            println!("shot {}: {}, judged {:.1} ticks back", reply.shot, reply.outcome.name(), reply.rewind_ticks);
        }
        Event::Damage { victim, health, .. } => println!("player {victim} has {health} health left"),
        Event::Death { victim, .. } => println!("player {victim} died"),
        Event::Notice(notice) => println!("{notice:?}"),
        _ => {}
    }
}
