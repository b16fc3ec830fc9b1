//! Tests the warnings about a level's likely mistakes. A warning names the node, and never changes which triangles are
//! read.

use super::*;

/// Returns the warnings for a room that has `sample` as its map and the TOML `keys`.
fn warnings_of(sample: &Sample, keys: &str) -> Vec<String> {
    sample.room(keys).unwrap().blueprint.warnings.clone()
}

fn with_shape(shape: Value) -> Sample {
    let body = json!({"name": "Body", "translation": [10, 1, 0], "children": [3]});
    let node = json!({"name": "Shape", "extensions": {"OMI_physics_body": {"collider": {"shape": 0}}}});
    Sample::furnished(json!([body, node])).with("/extensions", json!({"OMI_physics_shape": {"shapes": [shape]}}))
}

#[test]
fn each_doubtful_node_is_named_once_and_the_level_keeps_its_triangles() {
    let hidden = json!({"KHR_node_visibility": {"visible": false}});
    let cases = [
        (
            json!([{"name": "Grid-col", "children": [3, 4]}, {"mesh": 1}, {"mesh": 1}]),
            36,
            "\"Grid-col\" is marked for collision and has no mesh",
        ),
        (
            json!([{"name": "spawn_b", "translation": [-9, 0, 9], "children": [3]}, {"mesh": 1, "scale": [9, 0.001, 9]}]),
            24,
            "\"spawn_b\" is a spawn, and a mesh under it is solid",
        ),
        (
            json!([{"extensions": hidden, "children": [3, 4]}, {"name": "a\n", "mesh": 1}, {"mesh": 1}]),
            36,
            "(and 1 more) is hidden",
        ),
        (json!([{"mesh": 1, "skin": 0}]), 24, "number 2 is skinned"),
        (json!([{"name": "bulge", "mesh": 1, "weights": [0, 0.5]}]), 24, "\"bulge\" has morph weights"),
    ];
    for (nodes, triangles, words) in cases {
        let sample = Sample::furnished(nodes);
        let [warning] = &warnings_of(&sample, "")[..] else { panic!("not one warning: {words}") };
        assert!(warning.contains(words) && !warning.contains('\n'), "{warning}");
        assert_eq!(sample.triangles().len(), triangles);
    }
    let meant =
        json!([{"name": "clip-colonly", "mesh": 1, "scale": [20, 0.001, 20], "weights": [0], "extensions": hidden}]);
    assert_eq!(warnings_of(&Sample::furnished(meant), ""), [""; 0]);
}

#[test]
fn collision_shapes_are_the_level_unless_the_config_says_otherwise() {
    let shapes = [
        ("box", json!({"size": [2, 4, 6]}), [1.0, 2.0, 3.0]),
        ("sphere", json!({"radius": 2}), [2.0; 3]),
        ("capsule", json!({"radius": 0.5, "height": 2}), [0.5, 1.0, 0.5]),
        ("capsule", json!({"radiusTop": 0.5, "radiusBottom": 0.5, "height": 2}), [0.5, 1.5, 0.5]),
        ("cylinder", json!({"radius": 1, "height": 3}), [1.0, 1.5, 1.0]),
        ("convex", json!({"mesh": 1}), [1.0; 3]),
        ("trimesh", json!({"mesh": 1}), [1.0; 3]),
    ];
    for (kind, size, [x, y, z]) in shapes {
        let sample = with_shape(json!({"type": kind, kind: size}));
        // The sample's floor is a mesh with no shape, so it is not solid.
        assert_eq!(warnings_of(&sample, "")[0], "spawn 0 at [-9, 0, -9] is over nothing");
        let level = |keys| sample.room(keys).unwrap().blueprint.level.clone().unwrap();
        for keys in ["", "map_shapes = true"] {
            assert_eq!(level(keys).bounds(), [[10.0 - x, 1.0 - y, -z], [10.0 + x, 1.0 + y, z]], "{kind}");
        }
        assert_eq!(sample.triangles().len(), level("").triangles().count());
        assert_eq!(
            level("map_shapes = false").bounds(),
            Sample::furnished(json!([])).room("").unwrap().blueprint.level.as_ref().unwrap().bounds()
        );
    }
    let refusal = |sample: Sample| sample.room("map_shapes = true").map(drop).unwrap_err();
    assert!(refusal(with_shape(json!({"type": "torus"}))).contains("of the type \"torus\", which is not supported"));
    assert!(refusal(Sample::furnished(json!([]))).contains("it has no collision shapes"));
}

#[test]
fn spawns_are_counted_by_team_and_one_for_a_team_that_the_room_lacks_is_named() {
    let spawns = ["spawn_team0", "spawn_team02", "spawn_team1", "spawn_team12"].map(|name| json!({"name": name}));
    let room = Sample::furnished(json!(spawns)).room("teams = 2").unwrap();
    assert_eq!(room.blueprint.notes[0], "spawns: 1 shared, 1 for team 0, 1 for team 1, 1 for team 2, 1 for team 12");
    let said: Vec<_> = room.blueprint.warnings.iter().map(|it| &it[..it.find(';').unwrap()]).collect();
    assert_eq!(said, [2, 12].map(|team| format!("a spawn is for team {team}, and the teams are 0 to 1")));
}

#[test]
fn a_level_that_is_smaller_than_a_player_is_warned_of() {
    let tiny = Sample::furnished(json!([])).with("/nodes/0/scale", json!([0.05, 1, 0.05]));
    assert!(warnings_of(&tiny, "").iter().any(|it| it.starts_with("the level is 0.10 m across")));
}

#[test]
fn a_buffer_or_an_extra_that_no_geometry_needs_cannot_stop_a_load() {
    let mut sample = Sample::new().with("/nodes/0/extras", "DEEP");
    sample.push("buffers", json!({"uri": "animation.bin", "byteLength": 4}));
    let deep = format!("{}1e999{}", "[".repeat(500), "]".repeat(500));
    assert_eq!(triangles(load_bytes(sample.embedded().replace("\"DEEP\"", &deep))), [TRIANGLE]);
    assert_refused(
        load_bytes(sample.with("/bufferViews/0/buffer", 1).embedded()),
        "its buffer \"animation.bin\": it is missing",
    );
}
