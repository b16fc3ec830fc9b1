//! Tests how a node's name decides whether the node collides and whether it is a spawn point.

use super::*;

/// Returns a file with a node for each of `names`. Node number n is at z = n.
fn named(names: &[&str]) -> Sample {
    let node = |(z, name)| json!({"name": name, "mesh": 0, "translation": [0, 0, z]});
    Sample::of_nodes(names.iter().enumerate().map(node).collect())
}

/// Returns the numbers of the nodes whose meshes are solid.
fn solid(sample: &Sample) -> Vec<usize> {
    sample.triangles().iter().map(|triangle| triangle[0][2] as usize).collect()
}

/// Returns the position and the team of each spawn point.
fn spawns(sample: &Sample) -> Vec<([f32; 3], Option<u8>)> {
    sample.load().unwrap().spawns.iter().map(|spawn| (spawn.position, spawn.team)).collect()
}

#[test]
fn once_a_mesh_is_marked_only_marked_ones_collide() {
    let endings = ["-col", "_COL", "$col", "$colonly x", "-colonly.001", "-convcol2", "_ConvColOnly_003", "-col "];
    for name in endings.map(|ending| format!("wall{ending}")) {
        assert_eq!(solid(&named(&["bush", &name])), [1], "{name}");
    }
    assert_eq!(solid(&named(&["bush", "spawn_room-col"])), [1]);
}

#[test]
fn a_name_that_only_resembles_a_suffix_marks_nothing() {
    for name in ["protocol", "col", "wall-column", "wall-col-top", "wall.col", "noimp", "wall-occ", "é-çol"] {
        assert_eq!(solid(&named(&["bush", name])), [0, 1], "{name}");
    }
}

#[test]
fn a_mark_on_the_mesh_counts_and_one_on_an_empty_node_does_not() {
    let mut sample = named(&["bush", "wall"]).with("/nodes/1/mesh", 1);
    sample.push("meshes", json!({"name": "Cube-col", "primitives": [{"attributes": {"POSITION": 0}}]}));
    assert_eq!(solid(&sample), [1]);
    assert_eq!(solid(&named(&["bush", "group-col"]).with("/nodes/1/mesh", Value::Null)), [0]);
}

#[test]
fn noimp_removes_a_node_with_everything_under_it() {
    let sample = named(&["floor", "draft-NoImp.002", "wall-col", "spawn"]).with("/nodes/1/children", json!([2, 3]));
    assert_eq!((solid(&sample), spawns(&sample)), (vec![0], vec![]));
}

#[test]
fn navigation_and_occlusion_meshes_are_not_solid() {
    assert_eq!(solid(&named(&["walk-navmesh", "floor", "big-occonly"])), [1]);
}

#[test]
fn a_spawn_is_read_from_its_name_and_its_mesh_is_only_a_marker() {
    let open = ["spawn", "spawn.001", "Spawn_3", "Spawn2", "Spawn (1)", "SpawnPoint", "spawn_steam1"];
    let teams = [("spawn_team0_a", 0), ("SPAWN-Team1.004", 1), ("spawn_roof_team_12", 12), ("SpawnTeam255", 255)];
    for (name, team) in open.map(|name| (name, None)).into_iter().chain(teams.map(|(name, team)| (name, Some(team)))) {
        let sample = named(&["floor", name]);
        assert_eq!((solid(&sample), spawns(&sample)), (vec![0], vec![([0., 0., 1.], team)]), "{name}");
    }
}

#[test]
fn a_longer_word_is_not_a_spawn() {
    let sample = named(&["spawner", "Spawns", "respawn", "item_spawn"]);
    assert_eq!((solid(&sample), spawns(&sample)), (vec![0, 1, 2, 3], vec![]));
}

#[test]
fn a_group_of_spawns_passes_on_its_place_and_team_and_is_no_spawn_itself() {
    let sample = named(&["floor", "spawn_team1", "spawn.001", "spawn_team0"]).with("/nodes/1/children", json!([2, 3]));
    assert_eq!(spawns(&sample), [([0., 0., 3.], Some(1)), ([0., 0., 4.], Some(0))]);
}

#[test]
fn a_team_that_is_not_a_small_number_is_refused() {
    for name in ["spawn_team256", "spawn_team_red", "spawn_team.001", "SpawnTeamA"] {
        assert_refused(named(&["floor", name]).load(), &format!("\"{name}\" names no team"));
    }
}

#[test]
fn spawns_are_limited_in_number_and_distance() {
    let crowd = |spawns: usize| {
        named(&[]).with("/nodes", [vec![json!({"mesh": 0})], vec![json!({"name": "spawn"}); spawns]].concat())
    };
    assert_eq!(spawns(&crowd(4096)).len(), 4096);
    assert_refused(crowd(4097).load(), "more than 4096 spawns");
    assert_refused(crowd(1).with("/nodes/1/translation", json!([0, 1e300, 0])).load(), "\"spawn\" is not within");
}

#[test]
fn a_name_in_a_message_cannot_steer_the_terminal() {
    assert_refused(named(&["floor", "spawn_team\x1b[2J"]).load(), "\"spawn_team\u{fffd}[2J\"");
}
