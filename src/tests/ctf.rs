//! Tests of capture the flag. The first tests check its rules one at a time, on `Harness`, and the others check its
//! config, its bots and the game that the repository ships.

use serde_json::json;

use super::*;
use crate::arena::{Arena, ArenaClient, Controls};
use crate::ctf::{Ctf, Deed, Flag, FlagEvent, Whereabouts};
use crate::geometry::Aim;
use crate::harness::Harness;
use crate::protocol::{PlayerId, Role, Winner};

const RED: PlayerId = PlayerId(0);
const BLUE: PlayerId = PlayerId(1);

/// A match of one against one, with the flags at Z = 8 (red) and Z = -8 (blue). Each player spawns 3 m from its own
/// flag, and one shot kills.
struct CtfMatch(Harness<ArenaClient>);

impl CtfMatch {
    /// Starts a match with `settings`, and runs it for half a second.
    fn new(mut settings: Value) -> CtfMatch {
        settings["flags"] = json!([[0, 0, 8], [0, 0, -8]]);
        (settings["team_spawns"], settings["weapon"]) = (json!([[[3, 0, 8]], [[3, 0, -8]]]), json!([{"damage": 100}]));
        let mut harness = Harness::new(&Arena::<Ctf>::default(), &settings).unwrap();
        for _ in 0..2 {
            let id = harness.join(Role::Player, None, ArenaClient::new).unwrap();
            harness.conditions(id).one_way_ticks = 3;
        }
        harness.start();
        harness.run(30);
        CtfMatch(harness)
    }

    /// Walks a player to each of the `[x, z]` `points` in turn, allowing 200 ticks for each. Returns the flag events
    /// that occurred meanwhile.
    fn walk(&mut self, id: PlayerId, points: &[[f32; 2]]) -> Vec<(Deed, u8, Option<PlayerId>)> {
        for &[x, z] in points {
            for _ in 0..200 {
                let [here_x, _, here_z] = self.0.half(id).scene().unwrap().me.unwrap().position;
                self.0
                    .half(id)
                    .set_controls(Controls { walk: [3.0 * (x - here_x), 3.0 * (z - here_z)], ..Controls::default() });
                self.0.run(1);
            }
        }
        self.take_flag_events()
    }

    /// Runs 20 ticks, and takes the flag events that the blue client has received. Each is what happened, the flag's
    /// team, and the player who caused the event.
    fn take_flag_events(&mut self) -> Vec<(Deed, u8, Option<PlayerId>)> {
        self.0.run(20);
        let events = std::iter::from_fn(|| self.0.half(BLUE).next_event());
        events.filter_map(|event| FlagEvent::of(&event)).map(|it| (it.deed, it.team, it.player)).collect()
    }

    /// Returns the flag of `team`, as the blue client draws it.
    fn flag(&mut self, team: u8) -> Flag {
        let entities = &self.0.half(BLUE).scene().unwrap().entities;
        entities.iter().filter_map(|(_, entity)| Flag::of(entity)).find(|flag| flag.team == team).unwrap()
    }

    /// Has the blue player kill the red player, and returns the flag events that follow.
    fn blue_shoots_red(&mut self) -> Vec<(Deed, u8, Option<PlayerId>)> {
        let scene = self.0.half(BLUE).scene().unwrap();
        let ([x, y, z], eye) = (scene.players[0].position, scene.me.unwrap().eye);
        self.0.half(BLUE).set_controls(Controls { aim: Aim::towards(eye, [x, y + 1.0, z]), ..Controls::default() });
        self.0.half(BLUE).fire().unwrap();
        self.take_flag_events()
    }
}

#[test]
fn a_flag_that_is_carried_home_scores_for_its_carrier_and_wins_the_match() {
    let mut game = CtfMatch::new(json!({"score_limit": 1}));
    assert_eq!(game.walk(RED, &[[0.0, 8.0], [0.0, -8.0], [0.0, 0.0]]), [(Deed::Taken, 1, Some(RED))]);
    let Flag { whereabouts, position: [_, _, z], .. } = game.flag(1);
    assert!(whereabouts == Whereabouts::Carried(RED) && z.abs() < 0.01);
    assert_eq!(game.walk(RED, &[[0.0, 8.0]]), [(Deed::Captured, 1, Some(RED))]);
    let ending = game.0.ending().unwrap();
    assert_eq!((ending.winner, &ending.team_scores[..], ending.scores[0].1), (Some(Winner::Team(0)), &[1, 0][..], 5));
    assert_eq!(json!(ending.game), json!({"captures": [{"team": 0, "time_s": 12}]}));
    assert_eq!(game.0.half(BLUE).scoreboard().row(RED).unwrap().stats["captures"], 1);
}

#[test]
fn nobody_captures_while_its_own_flag_is_away_and_a_kill_scores_for_no_team() {
    let mut game = CtfMatch::new(json!({"score_limit": 1}));
    assert_eq!(game.walk(BLUE, &[[0.0, 8.0], [2.0, 0.0]]), [(Deed::Taken, 0, Some(BLUE))]);
    assert_eq!(game.walk(RED, &[[0.0, -8.0], [0.0, 8.0], [0.0, 2.0]]), [(Deed::Taken, 1, Some(RED))]);
    assert_eq!(game.walk(BLUE, &[[0.0, -8.0]]), []);
    assert_eq!(game.blue_shoots_red(), [(Deed::Dropped, 1, Some(RED))]);
    assert_eq!((game.0.score(BLUE), game.0.half(RED).scoreboard().team_scores()), (1, &[0, 0][..]));
    let events = game.walk(BLUE, &[[0.0, 2.0], [0.0, -8.0]]);
    assert_eq!(events, [(Deed::Returned, 1, Some(BLUE)), (Deed::Captured, 0, Some(BLUE))]);
    assert_eq!((game.0.ending().unwrap().winner, game.0.score(BLUE)), (Some(Winner::Team(1)), 7));
}

#[test]
fn a_flag_is_dropped_by_a_carrier_who_leaves_or_changes_team_and_goes_home_in_time() {
    for leaves in [true, false] {
        let mut game = CtfMatch::new(json!({"return_ms": 3000, "change_teams": true}));
        game.0.join(Role::Player, Some(0), ArenaClient::new).unwrap();
        game.walk(RED, &[[0.0, -8.0], [0.0, 0.0]]);
        if leaves {
            game.0.leave(RED)
        } else {
            game.0.half(RED).ask_for_team(1)
        }
        assert_eq!(game.take_flag_events(), [(Deed::Dropped, 1, Some(RED))]);
        game.0.run(150);
        assert_eq!(game.flag(1).whereabouts, Whereabouts::Dropped);
        game.0.run(20);
        assert_eq!(
            (game.take_flag_events(), game.flag(1).position),
            (vec![(Deed::Returned, 1, None)], [0.0, 0.0, -8.0])
        );
    }
}

#[test]
fn a_flag_that_is_dropped_in_the_air_falls_and_over_nothing_goes_home() {
    for (to, whereabouts, place) in
        [([0, 50, 0], Whereabouts::Dropped, [0.0; 3]), ([90, 50, 0], Whereabouts::Home, [0.0, 0.0, -8.0])]
    {
        let gate = json!({"kind": "teleporter", "min": [-1, 0, -11], "max": [1, 2, -10], "to": to});
        // The carrier falls through two hurt volumes. Together they kill, but neither is deadly to a flag.
        let layer = |y: u32, damage: u32| json!({"kind": "hurt", "min": [-99, y, -9], "max": [99, y + 1, 9], "damage": damage, "interval_ms": 5000});
        let mut game = CtfMatch::new(json!({"node": {"gate": gate, "upper": layer(30, 40), "lower": layer(20, 60)}}));
        game.walk(RED, &[[0.0, -8.0]]);
        for (walk, ticks) in [(-1.0, 17), (0.0, 300)] {
            game.0.half(RED).set_controls(Controls { walk: [0.0, walk], ..Controls::default() });
            game.0.run(ticks);
        }
        let flag = game.flag(1);
        assert!(
            flag.whereabouts == whereabouts && glam::Vec3::from(flag.position).distance(place.into()) < 0.3,
            "{flag:?}"
        );
    }
}

#[test]
fn a_wrong_room_or_script_says_what_to_do() {
    let error = |keys: &str| {
        Config::parse(&format!("[room.ctf]\n{keys}\nmode = 'ctf'"), &built_in()).err().map(|it| it.to_string())
    };
    assert_eq!([error(""), error("teams = 2")], [None, None]);
    assert_eq!(error("teams = 3").unwrap(), "config:2: room.ctf.teams: this mode is played with 2, not 3");
    let level = std::fs::read_to_string(format!("{}/config/foundry.gltf", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let file = tempfile::Builder::new().suffix(".gltf").tempfile().unwrap();
    std::fs::write(&file, level.replace("flag_team1", "flag")).unwrap();
    let refusal = error(&format!("map = {:?}\nweapon = [{{ name = 'rocket', reserve = 1 }}]", file.path())).unwrap();
    assert!(
        refusal.ends_with("map: has no node \"flag_team1\"; add one, or set flags = [[x, y, z], [x, y, z]]"),
        "{refusal}"
    );
    for (keys, message) in [
        ("role = 'goalie'", "script:2: bot.0.role: unknown value `goalie`, expected `attack` or `defend`"),
        ("rolle = 'attack'", "script:2: unknown key \"rolle\"; did you mean \"role\"?"),
        (
            "[[bot.at]]\ntime_s = 1\nrole = 'x'",
            "script:4: bot.0.at.0.role: unknown value `x`, expected `attack` or `defend`",
        ),
        ("reaction_ms = 20000", "script:2: bot.0.reaction_ms: must be from 0 to 10000, not 20000"),
    ] {
        assert_eq!(Script::parse(&format!("[[bot]]\n{keys}"), &built_in()).err().unwrap().to_string(), message);
    }
}

#[test]
fn a_flag_that_an_artist_has_modelled_is_not_solid() {
    let (root, folder) = (format!("{}/config", env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let level = std::fs::read_to_string(format!("{root}/foundry.gltf")).unwrap();
    std::fs::write(
        folder.path().join("foundry.gltf"),
        level.replace("\"flag_team0\",", "\"flag_team0\", \"mesh\": 0,"),
    )
    .unwrap();
    std::fs::copy(format!("{root}/ctf.toml"), folder.path().join("ctf.toml")).unwrap();
    let [plain, modelled] = [std::path::Path::new(&root), folder.path()].map(|folder| {
        let Config { kinds, .. } = Config::load(folder.join("ctf.toml"), &built_in()).unwrap();
        (kinds[0].blueprint.level.as_ref().unwrap().hash(), kinds[0].blueprint.rules_json.clone())
    });
    assert!(plain == modelled && level.contains("\"flag_team0\","));
}

#[test]
fn a_bot_changes_role_at_the_time_that_its_script_gives() {
    let bot = |name, keys| {
        format!("[[bot]]\nname = '{name}'\nmove = 'play'\naim = 'none'\nteam = 0\nrole = 'defend'\n{keys}\n")
    };
    let later = "[[bot.at]]\ntime_s = 30\nrole = 'attack'";
    let run = |seconds| {
        play(
            sim("[room.ctf]"),
            &format!("room = 'ctf'\nduration_s = {seconds}\n{}{}", bot("keeper", ""), bot("runner", later)),
        )
        .0
    };
    let captures = |report: Report| ["keeper", "runner"].map(|name| report.get(name, "captures").unwrap());
    // The flags are 34 m apart, so at 6 m/s a capture takes 12 s or a little more.
    assert_eq!([captures(run(30)), captures(run(50))], [[0.0, 0.0], [0.0, 1.0]]);
}

#[test]
fn a_bot_fires_once_it_has_reacted_and_within_its_aim_error() {
    let shoot = |keys| {
        play(sim(RANGE), &format!("room = 'range'\nduration_s = 30\n[[bot]]\naim = 'center'\n{keys}\n[[bot]]")).1
    };
    let [exact, slow, shaky] = ["", "reaction_ms = 2000", "aim_error_degrees = 10"].map(shoot);
    let delay = slow[0]["tick"].as_i64().unwrap() - exact[0]["tick"].as_i64().unwrap();
    assert!((120..=124).contains(&delay), "{delay}");
    let direction = |shot: &Value| glam::Vec3::from_array(serde_json::from_value(shot["direction"].clone()).unwrap());
    let off: Vec<_> =
        shaky.iter().map(|shot| direction(shot).angle_between(direction(&exact[0])).to_degrees()).collect();
    // Half of a disc lies beyond 0.71 of its radius.
    let outer = off.iter().filter(|&&degrees| degrees > 7.07).count() as f32 / off.len() as f32;
    assert!(off.iter().all(|&degrees| degrees < 10.1) && (0.35..0.65).contains(&outer), "{outer}");
}

#[test]
fn the_shipped_bots_play_the_shipped_game_until_a_team_has_won() {
    let (root, results) = (env!("CARGO_MANIFEST_DIR"), tempfile::NamedTempFile::new().unwrap());
    let config = Config::load(format!("{root}/config/ctf.toml"), &built_in()).unwrap();
    assert_eq!(config.kinds[0].blueprint.notes[0], "spawns: 5 for team 0, 5 for team 1");
    assert_eq!(config.kinds[0].blueprint.slow_warnings.as_ref().unwrap()(), [""; 0]);
    let bots = std::fs::read_to_string(format!("{root}/scripts/bots/ctf.toml")).unwrap();
    let (report, shots) = combat::play_and_replay(Sim::new(config).results(results.path()), &bots);
    let result: Value = serde_json::from_str(&std::fs::read_to_string(results).unwrap()).unwrap();
    let (winner, scores) = (result["winner"].as_u64().unwrap() as usize, result["team_scores"].as_array().unwrap());
    let captures = report.get("scout", "captures").unwrap() + report.get("heavy", "captures").unwrap();
    assert!(scores[winner] == 3 && json!(captures as u64 - 3) == scores[1 - winner], "{result}");
    for cause in ["ray", "projectile", "blast", "swing"] {
        assert!(shots.iter().any(|shot| shot["cause"] == cause && shot["outcome"] == "hit"), "{cause}");
    }
}
