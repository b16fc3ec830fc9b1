//! Tests of the client inside a game's frame loop. They cover hit registration at any frame rate, a server with another
//! revision of movement, and joining with a cached level.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use super::game::Game;
use super::*;
use crate::arena::{Arena, ArenaClient, Deathmatch};
use crate::client::{Client, Join, Status};
use crate::geometry::Level;
use crate::mode::{Blueprint, Mode, SettingError, Setup};
use crate::rewind::Outcome;

/// A config with two spawn points 6 m apart in the open.
const LANE: &str = "[room.arena]\nhealth = 1000000\nspawns = [[0, 0, -10], [0, 0, -16]]";

/// Walks the player of `game` 3 m to and fro, for ever.
async fn strafe(mut game: Game) {
    for direction in [1.0, -1.0].into_iter().cycle() {
        game.controls.walk = [direction, 0.0];
        game.run(30).await;
    }
}

/// The arena mode with its movement revision raised by one, as a later release might serve it.
struct NextRevision;

impl Mode for NextRevision {
    fn name(&self) -> &str {
        "arena"
    }

    fn revision(&self) -> u32 {
        Arena::<Deathmatch>::default().revision() + 1
    }

    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError> {
        Arena::<Deathmatch>::default().configure(setup)
    }
}

#[test]
fn every_shot_agrees_with_the_frame_on_screen_at_any_frame_rate_on_a_poor_link() {
    for (fps, jitter) in [(30, 0.0), (144, 0.0), (50, 0.8), (144, 0.9)] {
        let shooter = |aim| {
            let link = "link = { rtt_ms = 150, jitter_ms = 20, loss = 0.05 }";
            format!(
                "[[bot]]\nname = '{aim}'\naim = '{aim}'\nmove = 'strafe'\nfps = {fps}\nfps_jitter = {jitter}\n{link}\n"
            )
        };
        let targets = "[[bot]]\nname = 'target'\ncount = 3\nmove = 'zigzag'";
        let text = format!("duration_s = 25\nroom = 'range'\n{targets}\n{}", ["center", "edge"].map(shooter).concat());
        let (report, _) = play(sim(RANGE).seed(fps), &text);
        let get = |bot, field| report.get(bot, field).unwrap();
        for (bot, hit_rate) in [("center", 1.0..=1.0), ("edge", 0.45..=0.65)] {
            assert!(get(bot, "fired") > 100.0 && get(bot, "walked_m") > 100.0, "{fps} fps: {report}");
            assert_eq!(get(bot, "agreed"), get(bot, "fired"), "{fps} fps: {report}");
            assert!(hit_rate.contains(&(get(bot, "hit") / get(bot, "fired"))), "{fps} fps: {report}");
            assert_eq!(get(bot, "clamped") + get(bot, "corrections"), 0.0, "{fps} fps: {report}");
        }
    }
}

/// Both players cover 10 cm in a tick, so this test would fail if a shot were judged at a whole tick or a frame late.
/// The target's radius is 0.4 m.
#[tokio::test(start_paused = true)]
async fn a_click_between_ticks_hits_a_centimetre_inside_the_edge_and_misses_a_centimetre_outside() {
    for frames_ms in [&[33][..], &[7], &[4, 41, 9, 16, 2, 27, 55]] {
        let sim_server = sim_server(LANE);
        let target = tokio::spawn(strafe(Game::join(&sim_server, 1, None).await));
        let mut game = Game::join(&sim_server, 2, None).await;
        game.run(60).await;
        let mut frames = frames_ms.iter().cycle().map(|&ms| Duration::from_millis(ms));
        for (shot, metres) in [0.39, 0.41, -0.39, -0.41].repeat(10).into_iter().enumerate() {
            game.controls.walk = [if shot / 3 % 2 == 0 { -1.0 } else { 1.0 }, 0.0];
            game.fire_beside(metres);
            let cooled = tokio::time::Instant::now() + Duration::from_millis(150);
            while tokio::time::Instant::now() < cooled {
                game.frame(frames.next().unwrap()).await;
            }
        }
        game.run(30).await;
        assert_eq!(game.outcomes(), [Outcome::Hit, Outcome::Miss].repeat(20), "frames of {frames_ms:?} ms");
        target.abort();
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_of_another_movement_revision_is_refused_and_told_both_revisions() {
    let sim_server = Sim::new(Config::parse(LANE, &built_in().with(NextRevision)).unwrap()).start(false).unwrap();
    let join = Join::new(SimServer::ADDRESS.to_string(), sim_server.trust.clone(), "arena");
    let (mut client, link) = Client::without_thread(join, ArenaClient::new);
    tokio::spawn(link.run(sim_server.net.bind((Ipv4Addr::LOCALHOST, 1).into()), SimServer::ADDRESS, Some(1)));
    for _ in 0..60 {
        tokio::time::sleep(Duration::from_millis(16)).await;
        client.update();
    }
    let Status::Closed(goodbye) = client.status() else { panic!("the client is {:?}", client.status()) };
    assert!(goodbye.reason.contains("revision 4 of the arena's movement, and this client has 3"), "{goodbye}");
}

#[tokio::test(start_paused = true)]
async fn a_client_that_presents_the_levels_hash_is_not_sent_it() {
    let sim_server = sim_server(LANE);
    let mut joins = Vec::new();
    let level = Game::join(&sim_server, 1, None).await.client.welcome().unwrap().level.clone().unwrap();
    let saved = Arc::new(Level::from_bytes(level.bytes()).unwrap());
    let other = Arc::new(Level::new(&[[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]]).unwrap());
    for (port, offered) in [(2, other), (3, Arc::clone(&saved))] {
        let game = Game::join(&sim_server, port, Some(offered)).await;
        joins.push((game.client.received_bytes(), game.client.welcome().unwrap().level.clone().unwrap()));
    }
    let [(with_other, downloaded), (with_saved, kept)] = &joins[..] else { unreachable!() };
    assert!(downloaded.hash() == level.hash() && Arc::ptr_eq(kept, &saved));
    // A snapshot or two more may have come with either welcome.
    assert!(with_other + 300 > with_saved + level.packed().len() as u64, "{with_other} and {with_saved} bytes");
    assert!(level.packed().len() > 600);
}
