//! Tests the client as a game uses it: from a frame loop on an ordinary thread with no async runtime, against the real
//! server program.

use std::time::{Duration, Instant};

use tickback::arena::{ArenaClient, Controls, Event};
use tickback::client::{Client, Join, Status, Trust};
use tickback::geometry::Aim;
use tickback::protocol::{CloseCode, Notice};
use tickback::rewind::Outcome;

use crate::process::Serve;

/// A time that only a test that hangs can reach.
const TIMEOUT: Duration = Duration::from_secs(60);

type Game = Client<ArenaClient>;

/// Connects a player called `name` to the arena on `serve`, trusting the certificate with this `fingerprint`.
fn connect(serve: &Serve, fingerprint: &str, name: &str) -> Game {
    let join = Join::new(&serve.listen, Trust::fingerprint(fingerprint).unwrap(), "arena").name(name);
    Client::connect(join, ArenaClient::new).unwrap()
}

/// Runs frames of every game until `poll` returns a value for the first game, and returns that value.
fn play_until<T>(games: &mut [Game], mut poll: impl FnMut(&mut Game) -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        games.iter_mut().for_each(|game| _ = game.update());
        if let Some(value) = poll(&mut games[0]) {
            return value;
        }
        assert!(started.elapsed() < TIMEOUT, "it never happened; the client is {:?}", games[0].status());
        std::thread::sleep(Duration::from_millis(7));
    }
}

/// Runs frames until the first game has an event for which `pick` returns a value. Earlier events are discarded.
fn next_event<T>(games: &mut [Game], mut pick: impl FnMut(Event) -> Option<T>) -> T {
    play_until(games, |game| std::iter::from_fn(|| game.half()?.next_event()).find_map(&mut pick))
}

/// Fires at the other player on screen, and returns the shot's number.
fn fire(game: &mut Game) -> Option<u64> {
    let arena = game.half()?;
    let eye = arena.scene()?.me?.eye;
    let [x, y, z] = arena.scene()?.players.first()?.position;
    let mut controls = Controls::default();
    controls.aim = Aim::towards(eye, [x, y + 0.75, z]);
    arena.set_controls(controls);
    Some(arena.fire().ok()?.shot)
}

#[test]
fn a_game_joins_shoots_and_leaves_from_an_ordinary_thread() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("lane.toml"), "[room.arena]\nspawns = [[0, 0, -10], [0, 0, -16]]").unwrap();
    let serve = Serve::start(folder.path(), "--config lane.toml");
    let mut games = Vec::from(["shooter", "target"].map(|name| connect(&serve, &serve.fingerprint, name)));
    assert_eq!(*games[0].status(), Status::Connecting);
    let target = play_until(&mut games, |game| Some(game.players().find(|player| player.name == "target")?.id));

    // The target stands still, so every shot must hit its body, which takes 20 of its 100 health.
    let verdict = |event| if let Event::Verdict(reply) = event { Some(reply) } else { None };
    let damage = |event| if let Event::Damage { victim, health, .. } = event { Some((victim, health)) } else { None };
    for health_left in [80, 60, 40] {
        let shot = play_until(&mut games, fire);
        let reply = next_event(&mut games, verdict);
        assert_eq!((reply.shot, reply.outcome, reply.player(), reply.part), (shot, Outcome::Hit, Some(target), 0));
        assert_eq!(next_event(&mut games, damage), (target, health_left));
    }

    games.pop().unwrap().leave();
    let left = |event| if let Event::Notice(Notice::Left(id, code)) = event { Some((id, code)) } else { None };
    assert_eq!(next_event(&mut games, left), (target, CloseCode::LEFT));
}

#[test]
fn a_game_that_pins_another_certificate_is_told_the_servers_fingerprint() {
    let folder = tempfile::tempdir().unwrap();
    let serve = Serve::start(folder.path(), "");
    let closed =
        |game: &mut Game| if let Status::Closed(goodbye) = game.status() { Some(goodbye.clone()) } else { None };
    let goodbye = play_until(&mut [connect(&serve, &"0".repeat(64), "wary")], closed);
    assert!(goodbye.reason.contains(&serve.fingerprint), "{goodbye}");
}
