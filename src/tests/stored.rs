//! Tests that every file which users stored with the release c5fa5b2 still opens whole: recordings, results, shot logs
//! and levels. `tests/fixtures/README.md` says how the files and their expected figures were made.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::cli::built_in;
use crate::config::Config;
use crate::geometry::Level;
use crate::inspector::Inspection;
use crate::protocol::text::hex;

/// Returns the path of the release's stored file `name`.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/c5fa5b2").join(name)
}

/// Returns each JSON value in the stored file `name`, which may hold one value or one on each line.
fn json_values(name: &str) -> Vec<Value> {
    let text = fs::read_to_string(fixture(name)).unwrap();
    serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect()
}

/// Opens the stored recording `name`, given without its extension, in the inspector.
fn open(name: &str) -> Inspection<File> {
    Inspection::open(File::open(fixture(&format!("{name}.mcap"))).unwrap(), &built_in()).unwrap()
}

/// Iterates over a JSON array, or over nothing if `list` is not an array.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Returns the number of poses that the inspector shows, and checksums of their positions and of the movers' offsets.
fn shown_poses(inspection: &mut Inspection<File>, seconds: u32) -> [i64; 3] {
    let (mut poses, mut position_sum, mut offset_sum) = (0, 0, 0);
    for second in 0..seconds {
        let segments: Value = serde_json::from_str(&inspection.playback_json(second).unwrap()).unwrap();
        for moment in items(&segments).flat_map(|segment| items(&segment["moments"])) {
            for body in ["bodies", "dead", "entities"].into_iter().flat_map(|list| items(&moment[list])) {
                poses += 1;
                position_sum += items(&body["mm"]).map(|mm| mm.as_i64().unwrap().abs()).sum::<i64>();
            }
            let offsets = items(&moment["movers"]).flat_map(items);
            offset_sum += offsets.map(|metres| (metres.as_f64().unwrap().abs() * 1000.0).round() as i64).sum::<i64>();
        }
    }
    [poses, position_sum, offset_sum]
}

#[test]
fn each_recording_shows_every_pose_and_gives_every_verdict_that_the_release_did() {
    let expected = json_values("expected.json").remove(0);
    assert_eq!(expected.as_object().unwrap().len(), 10);
    for (name, expected) in expected.as_object().unwrap() {
        let mut inspection = open(name);
        let report = serde_json::to_value(inspection.report()).unwrap();
        assert_eq!(report["differences"]["count"], 0, "{name}: {:#}", report["differences"]);
        assert_eq!(report["ending"]["state"], "complete", "{name}");
        let seconds = report["duration_s"].as_f64().unwrap() as u32 + 2;
        let [poses, position_sum, offset_sum] = shown_poses(&mut inspection, seconds);
        let found = json!({
            "agreed": report["agreed"],
            "unchecked": report["unchecked"]["count"],
            "records": report["records"],
            "poses": poses,
            "position_sum_mm": position_sum,
            "mover_offset_sum_mm": offset_sum,
        });
        // An arena's inputs were played by an earlier revision of movement, which the report says once.
        let mut expected = expected.clone();
        if expected["records"].get("21").is_some() {
            expected["unchecked"] = 1.into();
        }
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
fn each_line_of_the_results_file_is_in_its_recording_and_todays_results_have_all_its_fields() {
    let file = tempfile::NamedTempFile::new().unwrap();
    super::sim("").results(file.path()).run(&super::script("duration_s = 1\n[[bot]]")).unwrap();
    let today: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let lacks = |new: &Value, old: &Value| old.as_object().unwrap().keys().any(|key| new.get(key).is_none());

    let results = json_values("results.jsonl");
    assert_eq!(results.len(), 10);
    for mut stored in results {
        assert_eq!(today["version"], stored["version"]);
        assert!(!lacks(&today, &stored) && !lacks(&today["players"][0], &stored["players"][0]), "{today}");
        let room = stored["room"].as_str().unwrap().split('/').next().unwrap().to_owned();
        stored["recording"] = Value::Null;
        assert_eq!(open(&room).report().result, Some(stored));
    }
}

#[test]
fn each_line_of_the_shot_log_leads_to_its_shot_in_the_recording() {
    let (mut inspection, lines) = (open("ctf"), json_values("ctf-shots.jsonl"));
    assert_eq!(lines.len(), 37);
    for line in lines {
        let link = ["tick", "shooter", "shot", "pellet"].map(|field| line[field].to_string()).join("-");
        let shot = inspection.shot(&link).unwrap().unwrap_or_else(|| panic!("there is no shot {link}"));
        assert_eq!(shot["verdicts"][0]["kind"], line["outcome"], "{link}");
    }
}

#[test]
fn a_cached_level_opens_and_is_still_the_level_that_the_server_offers() {
    let cached = Level::from_bytes(&fs::read(fixture("foundry.cached-level")).unwrap()).unwrap();
    assert_eq!(hex(&cached.hash()), "8258d346be9dcf0780d78199706772843cc93256e7262823f87c4612ce4253bc");
    assert_eq!((cached.triangle_count(), cached.bounds()), (908, [[-37.0, -3.5, -21.0], [37.0, 14.0, 21.0]]));
    let config = Config::load(Path::new(env!("CARGO_MANIFEST_DIR")).join("config/ctf.toml"), &built_in()).unwrap();
    assert_eq!(config.kinds[0].blueprint.level.as_ref().unwrap().hash(), cached.hash());
}

#[test]
fn a_baked_godot_level_has_every_triangle_spawn_and_marker_that_the_release_found() {
    let expected = &json_values("baked-check.json")[0]["rooms"][0];
    let config = Config::load(fixture("baked.toml"), &built_in()).unwrap();
    let blueprint = &config.kinds[0].blueprint;
    let level = blueprint.level.as_ref().unwrap();
    assert_eq!(
        json!([level.triangle_count(), blueprint.spawn_count]),
        json!([expected["triangles"], expected["spawns"]])
    );
    assert_eq!(json!(level.bounds()), expected["bounds"]);
    assert_eq!(json!([blueprint.notes, blueprint.warnings]), json!([expected["notes"], []]));
}

/// Returns the path of each value in `read` that is not null, and that `stored` does not have.
fn defaulted_keys(stored: &Value, read: &Value, path: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match read {
        Value::Object(keys) => keys.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let mut found = Vec::new();
    for (key, value) in children {
        match stored.pointer(&format!("/{key}")) {
            Some(stored) => found.extend(defaulted_keys(stored, value, &format!("{path}.{key}"))),
            None if value.is_null() => {}
            None => found.push(format!("{path}.{key}")),
        }
    }
    found
}

#[test]
fn no_stored_header_depends_on_a_default_of_today() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let files = [fixtures.clone(), fixtures.join("c5fa5b2")].map(|folder| folder.read_dir().unwrap());
    let mut arenas = 0;
    for path in files.into_iter().flatten().map(|entry| entry.unwrap().path()) {
        if path.extension().is_none_or(|extension| extension != "mcap") {
            continue;
        }
        let header = crate::recording::Reader::open(File::open(&path).unwrap()).unwrap().header;
        if header.level_bytes == 0 {
            continue;
        }
        let (migrated, read) = crate::arena::migrate_and_read_rules(header.rules.clone());
        assert_eq!(defaulted_keys(&migrated, &read, "rules"), [""; 0], "{path:?}");
        if header.version == 1 {
            assert!(defaulted_keys(&header.rules, &read, "rules").contains(&"rules.settings.armour_share".into()));
        }
        arenas += 1;
    }
    assert_eq!(arenas, 13);
}
