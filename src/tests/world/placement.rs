//! Tests of what `tickback check` says about a level: things that are placed where they cannot work, and files that are
//! not glTF.

use super::*;

/// Returns the warnings about a room with `keys`, on a floor that has a small block, a long thin wall and a huge block.
fn warnings(keys: &str) -> Vec<String> {
    let blocks = [
        ([9.0, 0.0, 9.0], [12.0, 4.0, 12.0]),
        ([-20.0, 0.0, 20.0], [20.0, 4.0, 20.4]),
        ([-28.0, 0.0, -28.0], [-8.0, 20.0, -8.0]),
    ];
    let level = Vec::from_iter(blocks.map(|(min, max)| Solid::cuboid(min, max)).into_iter().chain([floor()]));
    let folder = tempfile::tempdir().unwrap();
    let config = scenario(&level, keys, 1.0, &[]).load_config(folder.path());
    config.kinds[0].blueprint.warnings.clone()
}

#[test]
fn each_placed_thing_is_warned_of_as_a_spawn_is() {
    let places = [
        ("[10.5, 0, 10.5]", "is inside a wall"),
        ("[0, 0, 20.2]", "is inside a wall"),
        ("[-18, 0, -18]", "is inside a wall"),
        ("[50, 0, 0]", "is over nothing"),
        ("[3, 0, 3]", ""),
    ];
    let things = [
        ("spawn 1", "spawns = [[0, 0, 0], PLACE]"),
        (
            "the exit of the teleporter gate",
            "node.gate = { kind = 'teleporter', min = [1, 0, -2], max = [2, 4, 2], to = PLACE }",
        ),
        ("the pickup medkit", "node.medkit = { kind = 'pickup', at = PLACE, health = 25 }"),
        ("the flag of team 1", "mode = 'ctf'\nflags = [[1, 0, 1], PLACE]"),
    ];
    for (place, problem) in places {
        for (thing, keys) in things {
            let spawns = if keys.starts_with("spawns") { "" } else { "spawns = [[0, 0, 0]]\n" };
            let expected = Vec::from_iter((!problem.is_empty()).then(|| format!("{thing} at {place} {problem}")));
            assert_eq!(warnings(&format!("{spawns}{}", keys.replace("PLACE", place))), expected);
        }
    }
}

#[test]
fn a_volume_that_nobody_can_touch_and_a_spawn_in_lava_are_warned_of() {
    let keys = "spawns = [[0, 0, 0], [5, 0, 0]]
        node.buried = { kind = 'pad', min = [10, 0, 10], max = [11, 1, 11], velocity = [0, 9, 0] }
        node.poking_out = { kind = 'zone', min = [8, 0, 10], max = [11, 1, 11] }
        node.far = { kind = 'zone', min = [100, 0, 0], max = [102, 2, 2] }
        node.net = { kind = 'teleporter', min = [-40, -9, -40], max = [40, -8, 40], to = [0, 0, 0] }
        node.lava = { kind = 'hurt', min = [4, 0, -1], max = [6, 1, 1], damage = 100 }";
    let expected = [
        "spawn 1 at [5, 0, 0] is in the hurt volume lava, which kills",
        "the volume buried at [10.5, 0.5, 10.5] is inside a wall",
        "the volume far at [101, 1, 1] is off the level",
    ];
    assert_eq!(warnings(keys), expected);
}

#[test]
fn a_level_in_another_format_is_named_with_the_way_to_convert_it() {
    let files: [(&str, &[u8], &str); 5] = [
        (
            "a.tscn",
            b"[gd_scene format=3]\n\n[node name=\"Level\" type=\"Node3D\"]\n",
            "it is a Godot scene, not glTF; bake it",
        ),
        ("a.blend", b"BLENDER-v402REND\0\0\0\x48", "it is a Blender file, not glTF; in Blender, use File > Export"),
        (
            "a.MAP",
            b"{\n\"classname\" \"worldspawn\"\n}\n",
            "it is a Quake map, as TrenchBroom saves, not glTF; in TrenchBroom",
        ),
        ("b.map", b"// Game: Quake\n{\n}\n", "it is a Quake map"),
        (
            "a.tmx",
            b"<?xml version=\"1.0\"?>\n<map version=\"1.10\"/>",
            "it is a Tiled map, not glTF; build its solid tiles",
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes, expected) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        let error = crate::config::load_map(folder.path().join(name)).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{name}: {error}");
    }

    // A file's content decides whether it is glTF.
    scenario(&[floor()], "", 1.0, &[]).write(folder.path());
    std::fs::rename(folder.path().join("level.gltf"), folder.path().join("level.map")).unwrap();
    assert!(crate::config::load_map(folder.path().join("level.map")).is_ok());
}
