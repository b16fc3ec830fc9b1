//! Damages a glTF file that uses every feature in thousands of ways. Each damaged file must give a level or a one-line
//! error, and never a panic.

use super::*;
use crate::Rng;

const ROUNDS: u64 = 3000;

fn sample_with_every_feature() -> Sample {
    let mut sample = Sample::new();
    let (sparse, indices) = (sample.sparse(&[1, 2], &[[3., 0., 0.], [0., 0., 3.]]), sample.indices(&[0, 1, 2, 0]));
    let copies = json!({"TRANSLATION": sample.vectors(&[[1.; 3]; 2]), "ROTATION": sample.vectors(&[[0.5; 4]; 2])});
    let primitives = [4, 5, 6].map(|mode| json!({"attributes": {"POSITION": 0}, "indices": indices, "mode": mode}));
    let nodes = json!([
        {"children": [1, 2], "mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1]},
        {"name": "spawn_team1", "translation": [1, 2, 3], "rotation": [0, 1, 0, 0], "scale": [2, 2, 2]},
        {"name": "wall", "mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": copies}}},
        {"name": "gate", "extras": {"tickback": "zone"}, "extensions": {"OMI_physics_body": {"trigger": {"shape": 0}}}},
    ]);
    sample
        .with("/nodes", nodes)
        .with("/scenes/0/nodes", json!([0, 3]))
        .with(
            "/extensions",
            json!({"OMI_physics_shape": {"shapes": [{"type": "capsule", "capsule": {"radius": 1, "height": 3}}]}}),
        )
        .with("/meshes/0/primitives", primitives.to_vec())
        .with("/accessors/0/sparse", sparse)
        .with("/accessors/0/byteOffset", 0)
        .with("/bufferViews/0/byteStride", 12)
}

fn random_index(rng: &mut Rng, length: usize) -> usize {
    rng.below(length as u32) as usize
}

/// Adds to `found` every value inside `value` that is neither a list nor an object.
fn collect_leaves<'a>(value: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    match value {
        Value::Array(list) => list.iter_mut().for_each(|value| collect_leaves(value, found)),
        Value::Object(keys) => keys.values_mut().for_each(|value| collect_leaves(value, found)),
        leaf => found.push(leaf),
    }
}

/// Returns a `.glb` of `intact` in which one to three JSON values are replaced by awkward values.
fn damage_values(intact: &Sample, rng: &mut Rng) -> Vec<u8> {
    let odd_values =
        json!([0, 1, 2, 3, 4, 13, 5120, U16, U32, u32::MAX, u64::MAX, -1, 0.5, 1e308, null, "\x1b\n", "a-col", []]);
    let (odd_values, mut sample) = (odd_values.as_array().unwrap(), intact.clone());
    for _ in 0..=rng.below(3) {
        let mut found = Vec::new();
        collect_leaves(&mut sample.json, &mut found);
        *found.swap_remove(random_index(rng, found.len())) = odd_values[random_index(rng, odd_values.len())].clone();
    }
    sample.glb()
}

/// Returns a file of `intact` in which one to three bytes are replaced at random.
fn damage_bytes(intact: &Sample, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = if rng.below(4) == 0 { intact.embedded().into_bytes() } else { intact.glb() };
    // The headers and the binary chunk are short, and need more than their share of the damage.
    let zones = [0..20, 0..bytes.len(), bytes.len() - intact.binary.len() - 8..bytes.len()];
    for _ in 0..=rng.below(3) {
        let zone = &zones[random_index(rng, zones.len())];
        bytes[zone.start + random_index(rng, zone.len())] = rng.below(256) as u8;
    }
    bytes
}

#[test]
fn a_damaged_file_never_panics() {
    let intact = sample_with_every_feature();
    assert_eq!(intact.load().unwrap().level.triangle_count(), 3 * (1 + 2 + 2));
    for damage in [damage_values, damage_bytes] {
        let mut loaded = 0;
        for seed in 0..ROUNDS {
            let bytes = damage(&intact, &mut Rng::new(seed));
            match std::panic::catch_unwind(|| load_bytes(bytes)).unwrap_or_else(|_| panic!("seed {seed} panicked")) {
                Ok(_) => loaded += 1,
                Err(error) => assert!(!error.to_string().contains(char::is_control), "seed {seed}: {error:?}"),
            }
        }
        assert!((ROUNDS / 20..ROUNDS * 19 / 20).contains(&loaded), "{loaded} loaded: the damage is too mild or harsh");
    }
}
