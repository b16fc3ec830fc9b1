//! Tests marked nodes, which their `extras` or the config turn into volumes and movers.

use super::*;
use crate::arena::{Arena, ArenaClient, Objective, World};
use crate::harness::Harness;
use crate::mode::Outbox;
use crate::protocol::Role;

/// Returns a level with a node named `gate` that has these `extras`.
fn hall(extras: Value) -> Sample {
    Sample::furnished(json!([
        {"name": "gate", "translation": [4, 1, 0], "children": [3, 4], "extras": extras},
        {"name": "ornament", "mesh": 1, "scale": [3, 3, 3]},
        {"name": "slab-colonly", "mesh": 1, "scale": [0.5, 1, 2]},
        {"name": "up", "translation": [4, 7, 0], "rotation": [0, 1, 0, 0], "extras": {"points": 3}},
    ]))
}

/// Returns the static level's number of triangles, and the note that `tickback check` prints about the gate.
fn gate(sample: &Sample, keys: &str) -> (usize, String) {
    let room = sample.room(keys).unwrap();
    assert_eq!(room.blueprint.warnings, [""; 0]);
    (room.blueprint.level.as_ref().unwrap().triangle_count(), room.blueprint.notes.last().unwrap().clone())
}

#[test]
fn a_node_is_marked_by_its_extras_or_the_config_and_a_bare_name_does_nothing() {
    let door = (12, "mover gate: 12 triangles, goes [0.0, 6.0, 0.0] in 2.00 s on a timer, waits 0.50 s".to_owned());
    // As Blender writes numbers, and as Godot writes a vector.
    assert_eq!(gate(&hall(json!({"tickback": "Door", "to": "up", "wait_ms": 500.0})), ""), door);
    assert_eq!(gate(&hall(json!({"tickback": "door", "travel": "(0.0, 6.0, 0.0)", "wait_ms": 500})), ""), door);
    assert_eq!(gate(&hall(json!({})), "node.gate = { kind = 'door', to = 'up', wait_ms = 500 }"), door);
    assert_eq!(
        gate(&hall(json!({"tickback": "door", "travel": [1, 0, 0], "wait_ms": 500})), "node.gate.to = 'up'"),
        door
    );
    let unmarked = hall(json!({"kind": "door"})).load().unwrap();
    assert_eq!(unmarked.level.bounds(), [[3.5, 0.0, -2.0], [4.5, 2.0, 2.0]]);
}

#[test]
fn a_volume_is_the_turned_box_around_its_meshes_or_else_its_own_cube() {
    let zone = |node: Value| gate(&Sample::furnished(json!([node])), "node.it.kind = 'zone'");
    let expected = (12, "zone it: from [-2.0, 4.0, -3.0] to [2.0, 6.0, 3.0]".to_owned());
    assert_eq!(zone(json!({"name": "it", "translation": [0, 5, 0], "scale": [2, 1, 3]})), expected);
    assert_eq!(
        zone(json!({"name": "it", "mesh": 1, "translation": [0, 5, 0], "scale": [-3, 1, 2], "rotation": [0, 1, 0, 1]})),
        expected
    );
}

#[test]
fn a_mistake_in_the_extras_names_the_node() {
    let said = hall(json!({"tickback": "door", "to": "down"})).room("").map(drop).unwrap_err();
    assert!(said.ends_with("map: the extras of its node \"gate\": to: the level has no node of that name"), "{said}");
    let room = hall(json!({"tickback": "door", "to": "up", "wiat_ms": 5})).room("").unwrap();
    assert_eq!(room.blueprint.warnings, ["the node \"gate\" has the extra \"wiat_ms\", which is not read"]);
}

#[test]
fn the_rules_can_read_any_named_node() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Reader {}
    impl Objective for Reader {
        const NAME: &'static str = "reader";

        fn start(&mut self, world: &mut World, out: &mut Outbox) {
            let up = world.node("up").unwrap();
            assert_eq!((up.position(), up.transform[0], up.extra::<bool>("points")), ([4.0, 7.0, 0.0], -1.0, None));
            out.count("points", up.extra("points").unwrap());
            out.count("nodes", world.nodes().len() as u64);
        }
    }
    let mut harness = Harness::on_map(&Arena::<Reader>::default(), &(), hall(json!({})).load().unwrap()).unwrap();
    harness.join(Role::Player, None, ArenaClient::new).unwrap();
    harness.start();
    assert_eq!(["points", "nodes"].map(|name| harness.counted(name)), [Some(3), Some(6)]);
}
