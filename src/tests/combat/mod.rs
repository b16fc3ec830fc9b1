//! End-to-end tests of every kind of weapon, and of entities, on a poor link: a round trip of 150 ms, with 20 ms of
//! jitter and 5% loss. This file also holds `Witness`, an objective that notes what really happened on the server.

mod blasts;
mod crowd;
#[path = "../../../examples/siege.rs"]
#[expect(dead_code, unreachable_pub)]
mod siege;
mod watching;

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::game::Game;
use super::*;
use crate::arena::{Arena, ArenaClient, Objective, World};
use crate::mode::{Modes, Outbox, Phase};
use crate::net::Impairment;
use crate::protocol::PlayerId;
use crate::rewind::{Pose, Verdict};
use crate::time::Tick;

/// The poor link, as a line of a bot script.
const LINK: &str = "link = { rtt_ms = 150, jitter_ms = 20, loss = 0.05 }";

/// What really happened in the room that runs on this thread.
#[derive(Default)]
struct Truth {
    /// Every player's pose at each tick.
    poses: BTreeMap<Tick, Vec<(PlayerId, Pose)>>,
    verdicts: Vec<Verdict>,
    /// The level's triangles.
    triangles: Vec<[[f32; 3]; 3]>,
}

thread_local! {
    /// The notes that `Witness` has made. A test takes them when its match is over.
    static TRUTH: RefCell<Truth> = RefCell::default();
}

/// An objective with no rules, which copies the level, every pose and every verdict into `TRUTH`.
#[derive(Clone, Serialize, Deserialize)]
struct Witness {}

impl Objective for Witness {
    const NAME: &'static str = "witness";

    fn start(&mut self, world: &mut World, _: &mut Outbox) {
        TRUTH.with_borrow_mut(|truth| truth.triangles = world.level().triangles().collect());
    }

    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        TRUTH.with_borrow_mut(|truth| truth.poses.insert(out.now(), world.players().collect()));
        Phase::Playing
    }

    fn judged(&mut self, verdict: &Verdict, _: &mut World, _: &mut Outbox) {
        TRUTH.with_borrow_mut(|truth| truth.verdicts.push(*verdict));
    }
}

/// Returns the built-in modes, along with the siege example and these tests' own modes.
pub(super) fn modes() -> Modes {
    built_in()
        .with(Arena::<siege::Siege>::default())
        .with(Arena::<Witness>::default())
        .with(Arena::<crowd::Swarm>::default())
}

/// Returns a simulation with one room, "arena", which has the TOML `keys`.
fn room(keys: &str) -> Sim {
    Sim::new(Config::parse(&format!("[room.arena]\n{keys}"), &modes()).unwrap())
}

/// Joins a client from `port`, over the poor link.
async fn join(server: &SimServer, port: u16) -> Game {
    let path = Impairment { rtt_ms: 150.0, jitter_ms: 20.0, loss: 0.05, ..Impairment::default() };
    Game::join_over(server, (port, path), |join| join, ArenaClient::new).await
}

/// Runs the script `bots` as `play` does, while recording. Asserts that the built-in modes alone replay all the
/// recorded verdicts with no difference.
pub(super) fn play_and_replay(sim: Sim, bots: &str) -> (Report, Vec<Value>) {
    let folder = tempfile::tempdir().unwrap();
    let (report, shots) = play(sim.record(folder.path()), bots);
    let mut agreed = 0;
    for file in std::fs::read_dir(folder.path()).unwrap() {
        let file = std::fs::File::open(file.unwrap().path()).unwrap();
        let found = serde_json::to_value(crate::replay::replay(file, &built_in(), None).unwrap()).unwrap();
        assert_eq!([&found["differences"]["count"], &found["unchecked"]["count"]], [0, 0], "{found}");
        agreed += found["agreed"].as_u64().unwrap() as usize;
    }
    assert_eq!(
        agreed,
        shots.iter().filter(|shot| !shot["match_id"].is_null() && shot["void_reason"] != "match_over").count()
    );
    (report, shots)
}

#[test]
fn rays_and_swings_at_players_and_at_moving_entities_agree_with_the_screen_though_blasts_throw_the_shooters_about() {
    let keys = "
        mode = 'siege'
        health = 1000000
        monster_health = 2000
        monster_speed = 7
        [[room.arena.weapon]]
        shots_per_minute = 700
        spread_degrees = 0.1
        bloom = { shot_degrees = 0.05, max_degrees = 0.3, moving_degrees = 0.1 }
        recoil = { pattern = [[0.2, 0.5], [-0.3, 0.5]] }
        [[room.arena.weapon]]
        name = 'knife'
        range = 2.2
        melee = { arc_degrees = 60 }
        [[room.arena.weapon]]
        name = 'rocket'
        cooldown_ms = 900
        projectile.speed = 25
        splash = { radius = 4, knockback = 9 }";
    let bot = |name| {
        format!(
            "[[bot]]\nname = '{name}'\nweapon = '{name}'\ncount = 4\nmove = 'zigzag'\naim = 'edge'\nfire_every_ms = 100\n{LINK}"
        )
    };
    let (report, shots) =
        play_and_replay(room(keys), &format!("duration_s = 90\n{}", ["rifle", "knife", "rocket"].map(bot).join("\n")));
    for (name, cause) in [("rifle", "ray"), ("knife", "swing")] {
        let [agreed, disagreed, unanswered] =
            ["agreed", "disagreed", "unanswered"].map(|it| report.get(name, it).unwrap());
        let count = |key: &str| shots.iter().filter(|shot| shot["cause"] == cause && !shot[key].is_null()).count();
        let [players, entities, misses] = ["target", "entity", "nearest"].map(count);
        println!(
            "{name}: {agreed} agreed, {disagreed} disagreed; {players} met players, {entities} entities, {misses} none"
        );
        assert!(
            disagreed <= agreed / 1000.0 && unanswered == 0.0 && players.min(entities) > 200 && misses > 10,
            "{report}"
        );
    }
}

#[test]
fn a_match_with_every_weapon_and_pickup_replays_with_no_difference() {
    let config = include_str!("../../../config/arsenal.toml").replace("score_limit = 50", "score_limit = 15");
    let (_, shots) = play_and_replay(sim(&config), include_str!("../../../scripts/bots/arsenal.toml"));
    for cause in ["ray", "projectile", "blast", "swing"] {
        assert!(shots.iter().any(|shot| shot["cause"] == cause && shot["outcome"] == "hit"), "{cause}");
    }
}

#[test]
fn bots_lead_a_projectile_and_allow_for_its_fall() {
    let keys =
        "health = 1000000\nspawns = [[0, 0, -9], [-3, 0, 9]]\nweapon = [{ projectile = { speed = 80, gravity = 40 } }]";
    let bots = format!("duration_s = 30\n[[bot]]\naim = 'center'\n{LINK}\n[[bot]]\nname = 'target'\nmove = 'strafe'");
    let report = play(room(keys), &bots).0;
    let get = |field| report.get("bot", field).unwrap();
    // A projectile flies for 0.23 s, in which it falls 1 m and the target moves 1.4 m. The target turns back once a
    // second, so some shots must miss.
    assert!(get("hit") > 0.65 * get("fired") && get("flown") == get("fired") && get("disagreed") == 0.0, "{report}");
}

#[test]
fn a_bot_with_a_weapon_that_its_room_lacks_is_told_which_there_are() {
    let report = room("").run(&script("[[bot]]\nweapon = 'axe'")).unwrap();
    assert!(report.to_string().contains("there is no weapon \"axe\"; the room has rifle"), "{report}");
}
