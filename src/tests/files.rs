//! Tests configs and bot scripts as files.
//!
//! A wrong file must give an error that names the line and the key. A file must read the same however it was saved. The
//! configs and scripts that the repository ships must work.

use std::path::Path;

use super::*;
use crate::config::ConfigText;

/// Returns the error message for the config `text`, which must be wrong.
fn config_error(text: &str) -> String {
    Config::parse(text, &built_in()).err().unwrap().to_string()
}

#[test]
fn a_wrong_config_names_the_line_and_the_key() {
    let cases = [
        ("[room.a]\n\nmax_rewind = 5", "config:3: unknown key \"max_rewind\"; did you mean \"max_rewind_ms\"?"),
        ("[sever]\nid = 'a'", "config:1: unknown key \"sever\"; did you mean \"server\"?"),
        (
            "[room.a]\nhealth = 'lots'",
            "config:2: room.a.health: expected a whole number from 0 to 4294967295, found string \"lots\"",
        ),
        (
            "[room.a]\nmax_rewind_ms = 2000",
            "config:2: room.a.max_rewind_ms: 2000 ms is longer than the history of 64 ticks; use 1050 or less",
        ),
        ("[room.a]\nmax_players = 129", "config:2: room.a.max_players: must be from 1 to 128, not 129"),
        ("[room.a]\nmode = 'arema'", "config:2: room.a.mode: unknown mode \"arema\"; did you mean \"arena\"?"),
        (
            "[[room.a.weapon]]\n[[room.a.weapon]]\npellets = 0",
            "config:3: room.a.weapon.1.pellets: must be from 1 to 32, not 0",
        ),
        ("[[room.a.weapon]]\ndamge = 3", "config:2: unknown key \"damge\"; did you mean \"damage\"?"),
        ("[room.a.movement]\nspeed = nan", "config:2: the number must be finite, in `speed = nan`"),
        ("[limits]\nrooms = 0", "config:2: limits.rooms: must be from 1 to 1000000, not 0"),
    ];
    for (text, message) in cases {
        assert_eq!(config_error(text), message);
    }
    assert!(config_error("[room.a]\nmap = 'absent.glb'").starts_with("config:2: room.a.map: absent.glb: "));
    assert!(config_error("[room.a]\nmode = “arena”").ends_with("use straight quotes"));
    assert!(!config_error("\"\\u001b[2J\" = 1").contains('\x1b'));
}

#[test]
fn a_wrong_script_names_the_line_and_the_key() {
    let cases = [
        ("[[bot]]\nmove = 'strafing'", "script:2: bot.0.move: unknown value \"strafing\"; did you mean \"strafe\"?"),
        ("[[bot]]\n[[bot]]\nlink = { loss = 5 }", "script:3: bot.1.link.loss: must be from 0 to 1, not 5"),
        ("[[bot]]\n[[bot.at]]\naim = 'none'", "script:2: bot.0.at.0: missing key `time_s`"),
        ("[[bot]]\nexpect.hit = { mim = 1 }", "script:2: unknown key \"mim\"; expected one of min, max, per"),
        ("duration_s = 5", "script: bot: the script has no bots; add a [[bot]] table"),
    ];
    for (text, message) in cases {
        assert_eq!(Script::parse(text, &built_in()).err().unwrap().to_string(), message);
    }
}

#[test]
fn a_file_as_people_save_it_gives_the_same_rules() {
    let clean = "[room.a]\nmax_rewind_ms = 400\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let rules = |bytes: &[u8]| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Config::load(&file, &built_in()).unwrap().kinds[0].blueprint.rules_json.clone()
    };
    assert!(rules(clean.as_bytes()).contains("\"max_rewind_ms\":400,"));
    for saved in ["\u{feff}[room.a]\r\nmax_rewind_ms = 400.0\r\n".as_bytes(), &utf16] {
        assert_eq!(rules(saved), rules(clean.as_bytes()));
    }
}

/// Returns the absolute path of a file in the repository.
fn repository_path(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[test]
fn the_commented_config_gives_the_defaults() {
    let (example, default) = (
        Config::load(repository_path("config/server.toml"), &built_in()).unwrap(),
        Config::parse("", &built_in()).unwrap(),
    );
    let describe = |config: &Config| {
        let rooms: Vec<_> = config
            .kinds
            .iter()
            .map(|kind| (kind.name.clone(), kind.blueprint.rules_json.clone(), kind.grace))
            .collect();
        (serde_json::to_value(&config.settings).unwrap(), rooms)
    };
    let mut served = default;
    served.settings.server.admin = Some(crate::config::DEFAULT_ADMIN);
    assert_eq!(describe(&example), describe(&served));
}

#[test]
fn the_shipped_shooter_scripts_pass_on_the_shipped_configs() {
    let runs = [
        ("range", "server", "arena"),
        ("bad-links", "server", "arena"),
        ("cheats", "range", "range"),
        ("lag-switch", "range", "range"),
        ("range", "top-down", "arena"),
        ("range", "weapons", "arena"),
        ("arsenal", "arsenal", "arena"),
    ];
    for (script, config, room) in runs {
        let mut bots = Script::load(repository_path(&format!("scripts/bots/{script}.toml")), &built_in()).unwrap();
        bots.apply_overrides(Some(room), Default::default());
        let report = Sim::new(Config::load(repository_path(&format!("config/{config}.toml")), &built_in()).unwrap())
            .run(&bots)
            .unwrap();
        assert!(report.failures().is_empty(), "{script} on {config}: {report}");
    }
}

#[test]
fn a_config_from_text_finds_its_level_in_a_folder_and_gives_the_warnings_of_check() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("config");
    let warnings = |spawns: &str| {
        let weapon = "weapon = [{ name = 'rocket', reserve = 8 }]";
        let text = format!("[room.a]\nteams = 2\nmap = 'foundry.gltf'\nspawns = {spawns}\n{weapon}");
        Config::parse(ConfigText::in_folder(&folder, &text), &built_in()).unwrap().warnings()
    };
    assert_eq!(warnings("[[-20, 0, 0]]"), [""; 0]);
    let warnings = warnings("[[-20, 0, 0], [100, 0, 0]]");
    assert!(warnings[0].starts_with("room a: ") && warnings[0].contains("100"), "{warnings:?}");
}
