//! The page's answers, on the recordings that users keep.

use std::io::Cursor;

use serde_json::{Value, json};

use super::Inspection;

type Opened = Inspection<Cursor<Vec<u8>>>;

fn fixture(name: &str) -> Opened {
    let bytes = std::fs::read(format!("{}/tests/fixtures/{name}.mcap", env!("CARGO_MANIFEST_DIR"))).unwrap();
    Inspection::open(Cursor::new(bytes), &crate::cli::built_in()).unwrap()
}

fn rows(opened: &mut Opened, filter: Value) -> Vec<Value> {
    let (filter, mut rows) = (serde_json::from_value(filter).unwrap(), Vec::new());
    loop {
        let page = opened.events(&filter, &serde_json::from_value(json!({"offset": rows.len()})).unwrap()).unwrap();
        let before = rows.len();
        rows.extend(page["rows"].as_array().unwrap().iter().cloned());
        if rows.len() as u64 == page["total"] {
            return rows;
        }
        assert_eq!(rows.len(), before + 50, "a page lacks rows");
    }
}

#[test]
fn each_figure_of_the_evidence_is_the_length_of_its_list() {
    for name in ["arena-v1", "arena-v2", "weapons-v2", "duel-v1"] {
        let (mut opened, mut figures) = (fixture(name), 0);
        for row in opened.overview()["evidence"].as_array().unwrap() {
            for role in ["by", "at"] {
                for (kind, count) in row[role].as_object().unwrap() {
                    let listed = rows(&mut opened, json!({"account": row["account"], "role": role, "kind": kind}));
                    assert_eq!(listed.len() as u64, *count, "{name}: {role} {kind} of {}", row["account"]);
                    figures += 1;
                }
            }
        }
        assert!(figures > 1, "{name}");
    }
}

#[test]
fn deaths_are_those_of_the_result_whether_or_not_they_were_recorded() {
    for name in ["arena-v2", "weapons-v2"] {
        let mut opened = fixture(name);
        let result = opened.report().result.clone().unwrap();
        let mut all = 0;
        for player in result["players"].as_array().unwrap() {
            let deaths = rows(&mut opened, json!({"account": player["account"], "role": "at", "kind": "death"}));
            let kills = rows(&mut opened, json!({"account": player["account"], "role": "by", "kind": "death"}));
            assert_eq!(player["score"], kills.len(), "{name}: {player}");
            assert!(player.get("stats").is_none_or(|stats| stats["deaths"] == deaths.len()), "{name}: {player}");
            all += deaths.len();
            for link in deaths.iter().filter_map(|row| row["death"]["link"].as_str()) {
                assert!(opened.shot(link).unwrap().unwrap()["killed"].as_array().unwrap().contains(&player["name"]));
            }
        }
        assert!(all > 2, "{name}");
    }
}

#[test]
fn a_released_recordings_projectiles_are_measured_over_their_whole_flights() {
    let mut opened = fixture("projectiles-v1");
    let mut misses = 0;
    for row in rows(&mut opened, json!({"kind": "shot"})) {
        let shot = opened.shot(row["link"].as_str().unwrap()).unwrap().unwrap();
        assert_eq!((&shot["pellets"], shot["verdicts"].as_array().unwrap().len()), (&json!(3), 3));
        for verdict in
            shot["verdicts"].as_array().unwrap().iter().filter(|it| it["kind"] == "miss" && !it["subject"].is_null())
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
