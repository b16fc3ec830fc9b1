//! Tests of where a player spawns, and which way it then faces.

use serde_json::json;

use super::*;

#[test]
fn allies_who_respawn_together_take_different_points() {
    let room = "teams = 2\nrespawn_ms = 500
        team_spawns = [
            [[-3, 0, -20], [-2, 0, -22], [-1, 0, -20], [1, 0, -22]],
            [[-3, 0, 20], [-2, 0, 22], [-1, 0, 20], [1, 0, 22], [2, 0, 20], [3.5, 0, 22]],
        ]
        weapon = [{ projectile = { speed = 60 }, damage = 500, splash = { radius = 12 } }]";
    let bots = [
        manual("shooter", "time_s = 1, look_at = [0, 0, 21], fire = true"),
        "[[bot]]\ncount = 7\nlink = { rtt_ms = 80 }".into(),
    ];
    let played = play(&[floor()], room, 3.5, &bots);
    assert_eq!(played.events("died").count(), 4);
    let victims = played.at(3.4).players.iter().filter(|player| player.team == Some(1) && player.alive);
    let places = std::collections::BTreeSet::from_iter(victims.map(|player| player.position.to_string()));
    assert_eq!(places.len(), 4, "{places:?}");
}

#[test]
fn a_player_respawns_out_of_a_snipers_sight() {
    let room = "respawn_ms = 500
        spawns = [[0, 0, -25], [0, 0, 26], [12, 0, 22], [15, 0, 21], [18, 0, 20], [21, 0, 18], [24, 0, 16]]
        weapon = [{ damage = 100 }]";
    let wall = Solid::cuboid([4.0, 0.0, 8.0], [30.0, 5.0, 9.0]);
    let bots = ["[[bot]]\nname = 'sniper'\naim = 'center'\nreaction_ms = 250\n".into(), manual("victim", "")];
    let played = play(&[floor(), wall], room, 5.0, &bots);
    assert_eq!(played.events("died").count(), 1);
    // Of the five points behind the wall, this is the farthest from the sniper.
    assert_near(played.at(4.0).named("victim").position, [12.0, 0.0, 22.0], 0.0);
}

#[test]
fn a_player_does_not_spawn_inside_a_door_or_on_a_player() {
    let room = "spawns = [[0, 0, 0], [9, 0, 0], [18, 0, 0]]
        node.door = { kind = 'door', min = [7, 3, -2], max = [11, 6, 2], travel = [0, -3, 0], speed = 20, trigger = 'timer', wait_ms = 2000 }";
    let first = manual("first", "").replace("move =", "leave_s = 1\nmove =");
    let second = manual("second", "time_s = 0.3, walk = [-1, 0]\ntime_s = 1.8, walk = [0, 0]");
    // The third takes the first's id, and so its turn, while the second stands on that point and the door on the next.
    let third = manual("third", "").replace("move =", "join_s = 2.3\nmove =");
    let played = play(&[floor()], room, 3.5, &[first, second, third]);
    assert_near(played.at(3.2).named("second").position, [0.0; 3], 0.2);
    assert_near(played.at(3.2).named("third").position, [18.0, 0.0, 0.0], 0.0);
}

#[test]
fn a_player_starts_facing_the_way_that_its_spawn_is_turned() {
    let moves = "time_s = 0.5, fire = true\ntime_s = 1, look_at = [0, 1.62, 0], fire = true";
    let mut turned = scenario(
        &[floor()],
        "respawn_ms = 300\nweapon = [{ damage = 100 }]",
        3.0,
        &[manual("first", ""), manual("second", moves)],
    );
    let half = std::f32::consts::FRAC_1_SQRT_2;
    turned.nodes = vec![
        json!({"name": "spawn_a", "translation": [0, 0, 0], "rotation": [0, half, 0, half]}),
        json!({"name": "spawn_b", "translation": [5, 0, 5], "rotation": [0, 1, 0, 0]}),
        json!({"name": "spawn_c", "translation": [-25, 0, -25], "rotation": [0, -half, 0, half]}),
    ];
    let played = turned.play();
    // The client turns too, so a shot with no aim of its own goes that way.
    assert_near(played.events("verdict").next().unwrap().1.direction, Vec3::Z, 0.002);
    let (respawn, _) = played.events("spawned").last().unwrap();
    assert!(respawn.time_s > 1.0);
    for tick in played.ticks.iter().filter(|tick| tick.time_s < 3.0) {
        assert_near(tick.named("first").facing, if tick.tick < respawn.tick { Vec3::NEG_X } else { Vec3::X }, 0.01);
    }
}

#[test]
fn a_level_with_no_turned_spawn_leaves_the_aim_alone() {
    let mut plain = scenario(&[floor()], "", 1.0, &[]);
    plain.nodes = vec![json!({"name": "spawn"})];
    let folder = tempfile::tempdir().unwrap();
    plain.write(folder.path());
    assert_eq!(crate::config::load_map(folder.path().join("level.gltf")).unwrap().spawns[0].yaw, None);
}

#[test]
fn a_player_does_not_respawn_on_a_tram_that_is_in_lava() {
    let room = "spawns = [[0, 0.2, 0], [-20, 0, 0]]
        respawn_ms = 200
        node.tram = { kind = 'lift', min = [-2, 0, -2], max = [2, 0.2, 2], travel = [20, 0, 0], speed = 4, wait_ms = 0 }
        node.lava = { kind = 'hurt', min = [4, 0, -9], max = [29, 2, 9], damage = 1000 }";
    let played = play(&[floor()], room, 4.0, &[manual("ada", "")]);
    assert_eq!(played.events("died").count(), 1);
    assert_near(played.at(3.9).named("ada").position, [-20.0, 0.0, 0.0], 0.0);
}

#[test]
fn a_spawn_does_not_follow_its_tram_into_a_block() {
    let room = "spawns = [[0, 0.2, 0], [-20, 0, 0]]
        node.tram = { kind = 'lift', min = [-1, 0, -1], max = [1, 0.2, 1], travel = [10, 0, 0], wait_ms = 9000, phase_ms = 13000 }";
    let played = play(&[floor(), Solid::cuboid([7.0, 0.0, -3.0], [13.0, 5.0, 3.0])], room, 1.0, &[manual("ada", "")]);
    assert_near(played.at(0.9).named("ada").position, [-20.0, 0.0, 0.0], 0.0);
}
