//! Tests the errors for well-formed glTF files whose content cannot be used.

use super::*;

#[test]
fn an_extension_that_changes_geometry_is_named() {
    let requiring = |name: &str| Sample::new().with("/extensionsRequired", json!([name])).load();
    assert_refused(requiring("KHR_draco_mesh_compression"), "Draco compression");
    assert_refused(requiring("EXT_meshopt_compression"), "meshopt compression");
    assert_refused(requiring("ACME_voxels"), "\"ACME_voxels\"");
}

#[test]
fn optional_compression_loads_from_its_fallback() {
    let sample = Sample::new()
        .with("/extensionsUsed", json!(["KHR_draco_mesh_compression"]))
        .with("/meshes/0/primitives/0/extensions", json!({"KHR_draco_mesh_compression": {"bufferView": 0}}));
    assert_eq!(sample.triangles(), [TRIANGLE]);
}

#[test]
fn each_bad_reference_or_range_is_named() {
    let faults = [
        ("/scene", json!(1), "scene 1 does not exist"),
        ("/scenes/0/nodes", json!([4]), "node 4 does not exist"),
        ("/scenes/0/nodes", json!([0, 0]), "node 0 is in the scene twice"),
        ("/nodes/0/children", json!([4]), "node 4 does not exist"),
        ("/nodes/0/mesh", json!(1), "mesh 1 does not exist"),
        ("/nodes/0/mesh", json!(-1), "nodes[0].mesh: expected a whole number"),
        ("/nodes/0/scale", json!([1e4, 1, 1]), "check the export's scale"),
        ("/meshes/0/primitives/0/mode", json!(7), "unknown mode"),
        ("/meshes/0/primitives/0/indices", json!(1), "accessor 1 does not exist"),
        ("/meshes/0/primitives/0/indices", json!(0), "not unsigned integers"),
        ("/accessors/0/type", json!("VEC2"), "accessor 0 is not a VEC3"),
        ("/accessors/0/componentType", json!(1), "unknown componentType"),
        ("/accessors/0/count", json!(u32::MAX), "runs past the end of buffer view 0"),
        ("/accessors/0/byteOffset", json!(1), "runs past the end of buffer view 0"),
        ("/accessors/0/bufferView", json!(1), "buffer view 1, which does not exist"),
        ("/bufferViews/0/byteStride", json!(8), "longer than the stride"),
        ("/bufferViews/0/byteLength", json!(37), "not inside a buffer"),
        ("/bufferViews/0/buffer", json!(1), "not inside a buffer"),
    ];
    for (pointer, value, cause) in faults {
        assert_refused(Sample::new().with(pointer, value).load(), cause);
    }
}

#[test]
fn an_index_out_of_range_is_refused() {
    let mut sample = Sample::new();
    let indices = sample.indices(&[0, 1, 3]);
    assert_refused(sample.clone().with("/meshes/0/primitives/0/indices", indices).load(), "past its last vertex");
    for replaced in [[0, 3], [2, 1]] {
        let sparse = sample.sparse(&replaced, &[[1.; 3]; 2]);
        assert_refused(sample.clone().with("/accessors/0/sparse", sparse).load(), "out of order or out of range");
    }
}

#[test]
fn nodes_that_are_not_a_tree_are_refused() {
    assert_refused(Sample::new().with("/nodes/0/children", json!([0])).load(), "cycle");
    assert_refused(Sample::of_nodes(json!([{"mesh": 0}, {"children": [2]}, {"children": [1]}])).load(), "cycle");
    // Walked as written, this would be 2^64 triangles.
    let mut doubling: Vec<Value> = (1..=64).map(|next| json!({"children": [next, next]})).collect();
    doubling.push(json!({"mesh": 0}));
    assert_refused(Sample::of_nodes(doubling.into()).load(), "two parents");
}

#[test]
fn a_file_with_nothing_solid_says_why() {
    assert_refused(Sample::of_nodes(json!([])).load(), "no triangles that collide");
    assert_refused(Sample::new().with("/nodes/0/scale", json!([0, 0, 0])).load(), "no triangles that collide");
    let outline = Sample::new().with("/meshes/0/primitives/0/mode", 2).with("/nodes/0/name", "wall-col");
    assert_refused(outline.load(), "marked for collision have no triangles");
}

#[test]
fn a_small_file_cannot_unfold_past_the_limit_on_triangles() {
    let zeros = |count: u32| json!({"componentType": F32, "type": "VEC3", "count": count});
    let too_many = "more than 1000000 triangles";
    assert_refused(Sample::new().with("/accessors", json!([zeros(u32::MAX)])).load(), too_many);

    let copied = Sample::of_nodes(vec![json!({"mesh": 0}); 1001].into()).with("/accessors", json!([zeros(3000)]));
    assert_refused(copied.load(), too_many);

    let mut instanced = Sample::new();
    let attributes = json!({"TRANSLATION": instanced.push("accessors", zeros(u32::MAX))});
    let extensions = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    assert_refused(instanced.with("/nodes/0/extensions", extensions).load(), too_many);
}

#[test]
fn json_and_sparse_entries_are_limited() {
    assert_refused(load_bytes(format!("{{\"nodes\":[{}{{}}]}}", "{},".repeat(2_000_000))), "more than 4000000 values");
    let mut sample = Sample::new();
    let sparse = sample.sparse(&[0], &[[1.; 3]]);
    let sample = sample.with("/accessors/0/sparse", sparse).with("/accessors/0/sparse/count", 16_000_001);
    assert_refused(sample.load(), "more than 16000000 sparse entries");
}
