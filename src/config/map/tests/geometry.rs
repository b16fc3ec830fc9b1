//! Tests every way in which glTF can store a triangle and place it in the world.

use std::f32::consts::FRAC_1_SQRT_2;

use super::*;

const SQUARE: [[f32; 3]; 4] = [[0., 0., 0.], [1., 0., 0.], [0., 1., 0.], [1., 1., 0.]];
/// A quaternion that turns about the Z axis, so that X becomes Y.
const QUARTER_TURN: [f32; 4] = [0., 0., FRAC_1_SQRT_2, FRAC_1_SQRT_2];

#[test]
fn a_node_scales_turns_and_moves_and_then_its_parent_does() {
    let sample = Sample::of_nodes(json!([
        {"mesh": 0, "scale": [3, 1, 1], "rotation": QUARTER_TURN, "translation": [1, 0, 0]},
        {"children": [0], "matrix": [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 5, 1]},
    ]));
    assert_eq!(sample.triangles(), [[[2., 0., 5.], [2., 6., 5.], [-2., 0., 5.]]]);
}

#[test]
fn a_rounded_rotation_does_not_shrink_the_mesh() {
    let sample = Sample::new().with("/nodes/0/rotation", json!([0, 0, 0.7, 0.7]));
    assert_eq!(sample.triangles(), [[[0., 0., 0.], [0., 1., 0.], [-2., 0., 0.]]]);
}

#[test]
fn a_mirrored_triangle_keeps_its_front_and_two_mirrors_cancel() {
    let sample =
        Sample::of_nodes(json!([{"mesh": 0, "scale": [-1, 1, 1], "children": [1]}, {"mesh": 0, "scale": [-1, 1, 1]}]));
    assert_eq!(sample.triangles(), [[[0., 0., 0.], [0., 2., 0.], [-1., 0., 0.]], TRIANGLE]);
}

#[test]
fn a_very_deep_tree_loads() {
    let mut nodes: Vec<Value> = (1..=32_768).map(|n| json!({"children": [n], "translation": [0, 0, 0.0625]})).collect();
    nodes.push(json!({"mesh": 0}));
    assert_eq!(Sample::of_nodes(nodes.into()).load().unwrap().level.bounds(), [[0., 0., 2048.], [1., 2., 2048.]]);
}

#[test]
fn gpu_instances_are_placed_inside_their_node() {
    let mut sample = Sample::new();
    let attributes = json!({
        "TRANSLATION": sample.vectors(&[[0., 0., 0.], [5., 0., 0.]]),
        "ROTATION": sample.vectors(&[[0., 0., 0., 1.], QUARTER_TURN]),
        "SCALE": sample.vectors(&[[1., 1., 1.], [3., 1., 1.]]),
    });
    let sample = sample
        .with("/nodes/0/extensions", json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}}))
        .with("/nodes/0/scale", json!([2, 1, 1]))
        .with("/extensionsRequired", json!(["EXT_mesh_gpu_instancing"]));
    let expected = [[[0., 0., 0.], [2., 0., 0.], [0., 2., 0.]], [[10., 0., 0.], [10., 3., 0.], [6., 0., 0.]]];
    assert_eq!(sample.triangles(), expected);
}

#[test]
fn strips_and_fans_are_wound_one_way() {
    let [a, b, c, d] = SQUARE;
    let mut sample = Sample::new();
    let (square, around) = (sample.vectors(&SQUARE), sample.indices(&[0, 1, 3, 2]));
    let strip = sample.clone().with_primitive(json!({"attributes": {"POSITION": square}, "mode": 5}));
    assert_eq!(strip.triangles(), [[a, b, c], [b, d, c]]);
    let fan = sample.with_primitive(json!({"attributes": {"POSITION": square}, "indices": around, "mode": 6}));
    assert_eq!(fan.triangles(), [[b, d, a], [d, c, a]]);
}

#[test]
fn indices_of_every_width_are_read() {
    for (number, width, last) in [(U8, 1, 200_usize), (U16, 2, 40_000), (U32, 4, 70_000)] {
        let mut vertices = vec![[0.; 3]; last + 1];
        (vertices[1], vertices[last]) = (TRIANGLE[1], TRIANGLE[2]);
        let bytes: Vec<u8> = [0, 1, last].iter().flat_map(|index| index.to_le_bytes()[..width].to_vec()).collect();
        let mut sample = Sample::new();
        let (positions, indices) = (sample.vectors(&vertices), sample.accessor(&bytes, number, "SCALAR", 3));
        let sample = sample.with_primitive(json!({"attributes": {"POSITION": positions}, "indices": indices}));
        assert_eq!(sample.triangles(), [TRIANGLE]);
    }
}

#[test]
fn points_and_lines_are_ignored_and_triangles_without_area_are_counted() {
    let mut sample = Sample::new();
    let mut primitives: Vec<Value> = (0..4).map(|mode| json!({"attributes": {"POSITION": 0}, "mode": mode})).collect();
    primitives.push(json!({"attributes": {}}));
    primitives.push(json!({"attributes": {"POSITION": 0}, "indices": sample.indices(&[0, 0, 1, 0, 1, 2])}));
    let level = sample.with("/meshes/0/primitives", primitives).load().unwrap().level;
    assert_eq!((level.triangle_count(), level.triangles().collect()), (2, vec![TRIANGLE]));
}

#[test]
fn interleaved_positions_are_found_by_offset_and_stride() {
    let mut sample = Sample::new();
    let view = sample.view(&floats(TRIANGLE.map(|[x, y, z]| [9., 9., x, y, z]).as_flattened()));
    let sample = sample.with("/accessors/0/bufferView", view).with("/accessors/0/byteOffset", 8);
    assert_eq!(sample.with("/bufferViews/1/byteStride", 20).triangles(), [TRIANGLE]);
}

#[test]
fn sparse_entries_replace_stored_positions_or_zeros() {
    let mut sample = Sample::new();
    let sparse = sample.sparse(&[0, 2], &[[0., 0., 7.], [0., 8., 0.]]);
    let sample = sample.with("/accessors/0/sparse", sparse);
    assert_eq!(sample.triangles(), [[[0., 0., 7.], [1., 0., 0.], [0., 8., 0.]]]);
    let over_zeros = sample.with("/accessors/0/bufferView", Value::Null);
    assert_eq!(over_zeros.triangles(), [[[0., 0., 7.], [0., 0., 0.], [0., 8., 0.]]]);
}

#[test]
fn quantised_positions_are_read_plain_or_normalised() {
    let mut sample = Sample::new().with("/extensionsRequired", json!(["KHR_mesh_quantization"]));
    let bytes = [0_i16, 0, 0, 32767, 0, 0, 0, -32768, 0].map(i16::to_le_bytes);
    let positions = sample.accessor(bytes.as_flattened(), I16, "VEC3", 3);
    let sample = sample.with_primitive(json!({"attributes": {"POSITION": positions}}));
    let plain = sample.clone().with("/nodes/0/scale", json!([0.01, 0.01, 0.01]));
    assert_eq!(plain.triangles(), [[[0., 0., 0.], [327.67, 0., 0.], [0., -327.68, 0.]]]);
    let normalised = sample.with("/accessors/1/normalized", true).with("/nodes/0/scale", json!([100, 100, 100]));
    assert_eq!(normalised.triangles(), [[[0., 0., 0.], [100., 0., 0.], [0., -100., 0.]]]);
}

#[test]
fn the_default_scene_is_loaded_or_else_the_first_or_else_every_node() {
    let depths = |sample: &Sample| sample.triangles().iter().map(|t| t[0][2]).collect::<Vec<_>>();
    let sample = Sample::of_nodes(json!([{"mesh": 0}, {"mesh": 0, "translation": [0, 0, 1]}]));
    assert_eq!(depths(&sample), [0., 1.]);
    let sample = sample.with("/scenes", json!([{"nodes": [0]}, {"nodes": [1]}, {}]));
    assert_eq!(depths(&sample), [0.]);
    assert_eq!(depths(&sample.with("/scene", 1)), [1.]);
}

#[test]
fn nothing_about_materials_or_textures_stops_a_load() {
    let sample = Sample::new()
        .with("/images", json!([{"uri": "absent.png"}, {"uri": "../outside.ktx2"}]))
        .with("/materials", json!([{"alphaMode": 7, "normalTexture": {"index": 99}}]))
        .with("/meshes/0/primitives/0/material", 5)
        .with("/extensionsRequired", json!(["KHR_texture_basisu", "KHR_materials_unlit", "KHR_lights_punctual"]));
    assert_eq!(sample.triangles(), [TRIANGLE]);
}

#[test]
fn whole_numbers_may_have_a_decimal_point() {
    assert_eq!(Sample::new().with("/accessors/0/count", 3.0).with("/nodes/0/mesh", 0.0).triangles(), [TRIANGLE]);
}
