//! Tests of the inspector's answers on the recordings in `tests/fixtures`, which stand for the files that users keep.

use std::io::Cursor;

use serde_json::{Value, json};

use super::Inspection;

type FixtureInspection = Inspection<Cursor<Vec<u8>>>;

fn fixture(name: &str) -> FixtureInspection {
    let bytes = std::fs::read(format!("{}/tests/fixtures/{name}.mcap", env!("CARGO_MANIFEST_DIR"))).unwrap();
    Inspection::open(Cursor::new(bytes), &crate::cli::built_in()).unwrap()
}

/// Returns every row that passes `filter`, by requesting one page after another.
fn rows(inspection: &mut FixtureInspection, filter: Value) -> Vec<Value> {
    let (filter, mut rows) = (serde_json::from_value(filter).unwrap(), Vec::new());
    loop {
        let page = inspection.events(&filter, &serde_json::from_value(json!({"offset": rows.len()})).unwrap()).unwrap();
        let before = rows.len();
        rows.extend(page["rows"].as_array().unwrap().iter().cloned());
        if rows.len() as u64 == page["total"] {
            return rows;
        }
        assert_eq!(rows.len(), before + 50, "a page lacks rows");
    }
}

#[test]
fn each_count_in_the_evidence_table_equals_the_length_of_its_filtered_list() {
    for name in ["arena-v1", "arena-v2", "weapons-v2", "duel-v1"] {
        let (mut inspection, mut figures) = (fixture(name), 0);
        for row in inspection.overview()["evidence"].as_array().unwrap() {
            for role in ["by", "at"] {
                for (kind, count) in row[role].as_object().unwrap() {
                    let listed = rows(&mut inspection, json!({"account": row["account"], "role": role, "kind": kind}));
                    assert_eq!(listed.len() as u64, *count, "{name}: {role} {kind} of {}", row["account"]);
                    figures += 1;
                }
            }
        }
        assert!(figures > 1, "{name}");
    }
}

#[test]
fn listed_deaths_match_the_result_whether_they_were_recorded_or_inferred() {
    for name in ["arena-v2", "weapons-v2"] {
        let mut inspection = fixture(name);
        let result = inspection.report().result.clone().unwrap();
        let mut total_deaths = 0;
        for player in result["players"].as_array().unwrap() {
            let deaths = rows(&mut inspection, json!({"account": player["account"], "role": "at", "kind": "death"}));
            let kills = rows(&mut inspection, json!({"account": player["account"], "role": "by", "kind": "death"}));
            assert_eq!(player["score"], kills.len(), "{name}: {player}");
            assert!(player.get("stats").is_none_or(|stats| stats["deaths"] == deaths.len()), "{name}: {player}");
            total_deaths += deaths.len();
            for link in deaths.iter().filter_map(|row| row["death"]["link"].as_str()) {
                assert!(
                    inspection.shot(link).unwrap().unwrap()["killed"].as_array().unwrap().contains(&player["name"])
                );
            }
        }
        assert!(total_deaths > 2, "{name}");
    }
}

#[test]
fn a_released_recordings_projectiles_are_measured_over_their_whole_flights() {
    let mut inspection = fixture("projectiles-v1");
    let mut misses = 0;
    for row in rows(&mut inspection, json!({"kind": "shot"})) {
        let shot = inspection.shot(row["link"].as_str().unwrap()).unwrap().unwrap();
        assert_eq!((&shot["pellets"], shot["verdicts"].as_array().unwrap().len()), (&json!(3), 3));
        for verdict in shot["verdicts"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|verdict| verdict["kind"] == "miss" && !verdict["subject"].is_null())
        {
            assert!(
                verdict["passed"].is_array() && verdict["deed"].as_str().unwrap().contains("ms in the air"),
                "{verdict}"
            );
            misses += 1;
        }
    }
    assert!(misses > 3, "{misses}");
}
