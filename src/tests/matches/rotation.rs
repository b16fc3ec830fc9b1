//! Tests of rooms that change their maps between matches.

use serde::{Deserialize, Serialize};

use super::*;
use crate::Rng;
use crate::arena::{Arena, ArenaClient, Event, Objective, Pawn, PawnState, Step, StockPawn};
use crate::geometry::Level;
use crate::protocol::Welcome;
use crate::tests::game::Game;
use crate::tests::{combat, sim};

/// Writes a flat level of 24 m by 24 m, with this many small triangles out of reach above it, to make it slow to send.
fn write_level(folder: &std::path::Path, name: &str, height: f32, ballast: u32) -> String {
    let (mut rng, corner) = (Rng::new(1), |x: f32, z: f32| [12.0 * x, height, 12.0 * z]);
    let mut corners =
        [(-1., -1.), (-1., 1.), (1., 1.), (-1., -1.), (1., 1.), (1., -1.)].map(|(x, z)| corner(x, z)).to_vec();
    corners.extend((0..3 * ballast).map(|_| [rng.unit(), 50.0 + rng.unit(), rng.unit()]));
    let bytes: Vec<u8> = corners.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
    let spawn = |x: i32| json!({"name": "spawn", "translation": [x, height, 0]});
    let file = json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0, 1, 2]}], "nodes": [{"mesh": 0}, spawn(-5), spawn(5)],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": corners.len(), "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"uri": format!("{name}.bin"), "byteLength": bytes.len()}],
    });
    std::fs::write(folder.join(format!("{name}.bin")), bytes).unwrap();
    let path = folder.join(format!("{name}.gltf"));
    std::fs::write(&path, file.to_string()).unwrap();
    format!("{path:?}")
}

/// Returns a config with matches of 6 s on three floors, at heights of 0, 10 and 20. The second is about 300 kB.
fn three_maps(keys: &str) -> (String, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let [low, middle, high] = [("low", 0.0, 0), ("middle", 10.0, 10_000), ("high", 20.0, 0)]
        .map(|(name, height, ballast)| write_level(folder.path(), name, height, ballast));
    let rotation = format!("rotation = [{low}, {middle}, {{ map = {high}, health = 70 }}]");
    (format!("[room.arena]\nteams = 2\ntime_limit_s = 6\nintermission_s = 1\n{rotation}\n{keys}"), folder)
}

#[test]
fn people_come_and_go_in_a_room_full_of_bots_while_it_changes_its_map_three_times_and_nobody_is_dropped() {
    let ((config, _folder), results) =
        (three_maps("max_players = 6\nfill_with_bots = 6"), NamedTempFile::new().unwrap());
    let bot = |name, keys| {
        format!(
            "[[bot]]\nname = '{name}'\nmove = 'play'\nlink = {{ rtt_ms = 120, jitter_ms = 30, loss = 0.03 }}\n{keys}\n"
        )
    };
    let bots = [
        bot("stayer", "count = 2"),
        bot("visitor", "join_s = 3\nleave_s = 12"),
        bot("watcher", "spectator = true"),
        // It is away from the first map's match until the second's.
        bot("returner", "[[bot.at]]\ntime_s = 5\nreconnect_after_ms = 5000"),
    ];
    let (report, _) =
        combat::play_and_replay(sim(&config).results(results.path()), &format!("duration_s = 28\n{}", bots.concat()));
    let all = |field| ["stayer", "visitor", "watcher", "returner"].map(|name| report.get(name, field).unwrap_or(0.0));
    assert_eq!(
        [all("map_changes"), all("rejoined"), all("disagreed")],
        [[6.0, 1.0, 3.0, 3.0], [0.0, 0.0, 0.0, 1.0], [0.0; 4]],
        "{report}"
    );
    assert!(report.get("stayer", "agreed") > Some(30.0) && report.get("stayer", "unanswered") == Some(0.0), "{report}");

    let results: Vec<Value> =
        std::fs::read_to_string(results).unwrap().lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!(Vec::from_iter(results.iter().map(|it| &it["map"])), ["low", "middle", "high", "low"]);
    let team_of = |result: &Value| {
        result["players"].as_array().unwrap().iter().find(|it| it["account"] == "stayer-1").unwrap()["team"].clone()
    };
    assert!(results.iter().all(|it| it["room"] == results[0]["room"] && team_of(it) == team_of(&results[0])));
    let staying =
        |result: &Value| result["players"].as_array().unwrap().iter().filter(|it| it["left"] == false).count();
    assert_eq!(Vec::from_iter(results[1..3].iter().map(staying)), [6, 6]);
}

/// Runs `frames`, and returns the map's name and the player's height and health at the first scene on each map.
async fn maps_seen(game: &mut Game, frames: u32) -> Vec<(String, i32, u32)> {
    let (mut seen, mut is_new) = (Vec::new(), true);
    for _ in 0..frames {
        game.run(1).await;
        assert!(matches!(game.client.status(), Status::Joined | Status::Loading), "{:?}", game.client.status());
        is_new |=
            std::iter::from_fn(|| game.arena().next_event()).filter(|event| *event == Event::MapChanged).count() > 0;
        if let Some(me) = game.arena().scene().and_then(|scene| scene.me).filter(|_| std::mem::take(&mut is_new)) {
            assert_eq!(game.arena().level().bounds()[0][1], me.position[1].round());
            seen.push((game.client.welcome().unwrap().map.clone().unwrap(), me.position[1].round() as i32, me.health));
        }
    }
    seen
}

#[tokio::test(start_paused = true)]
async fn a_game_keeps_its_client_on_each_map_and_downloads_each_level_once() {
    let (config, _folder) = three_maps("[limits]\nbacklog_bytes = 16384");
    let server = sim(&config).start(false).unwrap();
    let path = Impairment { rtt_ms: 150.0, jitter_ms: 140.0, duplicate: 0.2, ..Impairment::default() };
    let mut game = Game::join_over(&server, (1, path), |join| join, ArenaClient::new).await;
    let seen = maps_seen(&mut game, 60 * 40).await;
    let expected =
        [("low", 0, 100), ("middle", 10, 100), ("high", 20, 70)].map(|(name, y, health)| (name.to_owned(), y, health));
    assert_eq!(seen[..5], [&expected[..], &expected[..2]].concat());
    let levels = server.service.shared.config.kinds[0].blueprints().flat_map(|it| it.level.as_deref());
    assert_eq!(
        server.service.shared.metrics.level_bytes.get() as usize,
        levels.map(Level::packed).map(<[u8]>::len).sum::<usize>()
    );
}

#[tokio::test(start_paused = true)]
async fn a_client_on_a_narrow_link_follows_a_room_that_changes_its_map_during_its_download() {
    let (config, _folder) = three_maps("");
    let server = sim(&config).start(false).unwrap();
    let mut first = Game::join(&server, 1, None).await;
    first.run(60 * 13).await;
    assert_eq!(first.client.welcome().unwrap().map.as_deref(), Some("middle"));
    // The level takes it over 3 s, by when the room has gone on.
    let path = Impairment { rtt_ms: 50.0, kbit_per_s: 800.0, ..Impairment::default() };
    let late = async {
        let mut late = Game::join_over(&server, (2, path), |join| join, ArenaClient::new).await;
        (maps_seen(&mut late, 120).await, late.client.players().count())
    };
    assert_eq!(tokio::join!(late, first.run(60 * 7)).0, (vec![("high".into(), 20, 70)], 2));
}

#[tokio::test(start_paused = true)]
async fn a_client_that_never_answers_holds_the_next_match_up_for_a_while_and_is_then_closed() {
    let venue = Venue::new("intermission_s = 1\nrotation = [{}, {}]\n[limits]\ndownload_s = 25\nsilence_s = 60");
    let (ada, bob) = (venue.enter("ada", 0).await, venue.enter("bob", 1).await);
    ada.say(FINISH, 0).await;
    // Its connection lives, and its frames have stopped.
    let bob = Arc::new(Mutex::new(Arc::into_inner(bob.client).unwrap().into_inner().unwrap()));
    let matches = || ada.notices().iter().filter(|it| matches!(it, Notice::MatchStarted(_))).count();
    wait(19.0).await;
    assert_eq!(matches(), 1);
    wait(3.0).await;
    assert_eq!(matches(), 2);
    wait(5.0).await;
    assert!(matches!(bob.lock().unwrap().update(), Status::Closed(goodbye) if goodbye.code == CloseCode::TOO_SLOW));
}

#[test]
fn a_wrong_rotation_names_the_line_of_its_map() {
    let error =
        |keys: &str| Config::parse(&format!("[room.a]\n{keys}"), &crate::cli::built_in()).err().unwrap().to_string();
    let second = |keys: &str| error(&format!("[[room.a.rotation]]\n[[room.a.rotation]]\n{keys}"));
    assert_eq!(second("health = 0"), "config:4: room.a.rotation.1.health: must be from 1 to 1000000000, not 0");
    assert_eq!(second("helth = 5"), "config:4: unknown key \"helth\"; did you mean \"health\"?");
    assert_eq!(second("teams = 2"), "config:3: room.a.rotation.1: must have the first map's max_players and teams");
    assert_eq!(
        second("chat = true"),
        "config:4: room.a.rotation.1.chat: is the same on every map; put it in the room's table"
    );
    assert_eq!(error("rotation = []"), "config:2: room.a.rotation: needs at least one map");
    assert_eq!(error("rotation = 'a.glb'"), "config:2: room.a.rotation: expected a list, found string \"a.glb\"");
    assert!(error("rotation = [{}, 'absent.glb']").starts_with("config:2: room.a.rotation.1.map: absent.glb: "));
    assert!(error("rotation = [{}, {}]\nrematch = false").contains("needs `rematch`"));
}

/// An objective whose pawn is thrown upwards at a speed that the config gives.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Trampoline {
    bounce_speed: f32,
}

impl Pawn for Trampoline {
    fn revision(&self) -> u32 {
        1
    }

    fn step(&self, state: &mut PawnState, command: &crate::arena::Command, world: &mut Step<'_>) {
        if state.grounded {
            state.push([0.0, self.bounce_speed, 0.0]);
        }
        StockPawn.step(state, command, world);
    }
}

impl Objective for Trampoline {
    const NAME: &'static str = "arena";

    fn pawn(&self) -> Option<Arc<dyn Pawn>> {
        Some(Arc::new(self.clone()))
    }
}

#[tokio::test(start_paused = true)]
async fn a_games_pawn_is_made_again_from_each_maps_settings() {
    let text =
        "[room.arena]\ntime_limit_s = 5\nintermission_s = 1\nrotation = [{ bounce_speed = 4 }, { bounce_speed = 8 }]";
    let config = Config::parse(text, &crate::cli::built_in().with(Arena::<Trampoline>::default())).unwrap();
    let server = Sim::new(config).start(false).unwrap();
    let make_half = |welcome: &Welcome| {
        let trampoline: Trampoline = ArenaClient::new(welcome)?.objective()?;
        ArenaClient::with_pawn(welcome, Arc::new(trampoline))
    };
    let path = Impairment { rtt_ms: 100.0, ..Impairment::default() };
    let mut game = Game::join_over(&server, (1, path), |join| join, make_half).await;
    game.run(60 * 8).await;
    assert_eq!(game.arena().objective::<Trampoline>().unwrap().bounce_speed, 8.0);
    let corrections = game.arena().corrections();
    let mut highest = 0.0f32;
    for _ in 0..120 {
        game.run(1).await;
        highest = highest.max(game.me().position[1]);
    }
    // At 8 m/s under a gravity of 20, it rises by 8 * 8 / 40 = 1.6 m, less half a tick's travel.
    assert!((1.5..1.6).contains(&highest), "{highest}");
    assert_eq!(game.arena().corrections(), corrections);
}
