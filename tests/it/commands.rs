//! Tests the output and the exit codes of the real program's commands.

use serde_json::Value;

use crate::process::{Serve, finish, tickback};

/// A script in which two bots strafe and shoot at each other for three seconds.
const TWO_BOTS: &str = "duration_s = 3\n[[bot]]\ncount = 2\nmove = 'strafe'\naim = 'center'\nlink = { rtt_ms = 50 }\n";

/// Returns a temporary folder that holds `files`, each given as a name and its text.
fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

#[test]
fn a_failed_expectation_exits_1_and_bad_input_exits_2() {
    let strict = format!("{TWO_BOTS}expect.hit = {{ max = 0 }}");
    let bad = "[room.a]\nhelth = 1";
    let teams = "[room.match]\nteams = 2";
    let key = "ab".repeat(32);
    let folder = folder_with(&[
        ("ok.toml", TWO_BOTS),
        ("strict.toml", &strict),
        ("bad.toml", bad),
        ("t.toml", teams),
        ("key", &key),
    ]);
    let cases = [
        ("sim ok.toml", 0, ""),
        ("hashes", 0, ""),
        ("sim strict.toml", 1, "and should be at most 0"),
        ("sim ok.toml --loss 5", 2, "--loss must be from 0 to 1"),
        ("sim ok.toml --room arema", 2, "did you mean \"arena\"?"),
        ("sim strict.toml --room ctf", 1, "the config has no room \"ctf\", so give --config"),
        ("sim absent.toml", 2, "absent.toml: "),
        ("check bad.toml", 2, "bad.toml:2: unknown key \"helth\""),
        ("check --config bad.toml", 2, "bad.toml:2: "),
        ("token --config t.toml --key-file key --account a --room mach/1", 0, "did you mean \"match\"?"),
        ("token --config t.toml --key-file key --account a --room match/1 --team 2", 0, "teams are 0 to 1"),
        ("serve --config bad.toml", 2, "bad.toml:2: "),
        ("bots ok.toml --server 127.0.0.1:1 --cert-sha256 abc", 2, "64 hex digits"),
    ];
    for (args, expected, complaint) in cases {
        let (code, _, errors) = finish(&mut tickback(folder.path(), args));
        assert!(code == expected && errors.contains(complaint), "{args}: {code} {errors}");
    }
}

#[test]
fn check_counts_each_rooms_triangles_and_spawns() {
    let folder = folder_with(&[("c.toml", "[room.a]\nspawns = [[0, 0, 0], [90, 0, 0]]")]);
    let (code, json, _) = finish(&mut tickback(folder.path(), "check c.toml --json"));
    let room = &serde_json::from_str::<Value>(&json).unwrap()["rooms"][0];
    assert_eq!((code, &room["name"], &room["mode"], &room["spawns"]), (0, &"a".into(), &"arena".into(), &2.into()));
    // The default level has a floor, a ramp with one side, and 15 boxes with no bottom.
    assert_eq!(room["triangles"], 2 + 3 + 15 * 10);
    assert_eq!(room["warnings"][0], "spawn 1 at [90, 0, 0] is over nothing");
}

#[test]
fn check_warns_of_a_missing_folder_exactly_when_serve_refuses_it() {
    for key in ["server.shot_log", "server.results", "server.state", "tls.keep"] {
        let folder =
            folder_with(&[("near.toml", &format!("{key} = 'file'")), ("far.toml", &format!("{key} = 'no/file'"))]);
        let run = |args| finish(&mut tickback(folder.path(), args));
        assert!(!run("check near.toml").1.contains("warning"));
        assert!(run("check far.toml").1.contains(&format!("serve would not start here: {key}")));
        assert_eq!(run("serve --config far.toml --listen 127.0.0.1:0 --admin 127.0.0.1:0").0, 2);
    }
}

#[test]
fn a_flag_overrides_an_environment_variable_which_overrides_the_config() {
    for (variable, flag, winner) in [(false, "", "file"), (true, "", "variable"), (true, "--shot-log flag", "flag")] {
        let folder = folder_with(&[("c.toml", "[server]\nshot_log = 'file'")]);
        let mut serve =
            tickback(folder.path(), &format!("serve --config c.toml --listen 127.0.0.1:0 --admin 127.0.0.1:0 {flag}"));
        let _serve = Serve::spawn(folder.path(), serve.envs(variable.then_some(("TICKBACK_SHOT_LOG", "variable"))));
        assert_eq!(
            Vec::from_iter(["file", "variable", "flag"].into_iter().filter(|name| folder.path().join(name).exists())),
            [winner]
        );
    }
}

#[test]
fn bots_in_another_process_are_judged_over_udp_and_refuse_a_wrong_certificate() {
    let folder = folder_with(&[("pair.toml", TWO_BOTS)]);
    let serve = Serve::start(folder.path(), "");
    let (code, json, errors) =
        finish(&mut tickback(folder.path(), &format!("bots pair.toml --json {}", serve.target())));
    let bots = &serde_json::from_str::<Value>(&json).unwrap()["bots"][0];
    assert!(
        code == 0 && bots["joined"] == 2 && bots["hit"].as_u64() > Some(0) && bots["unanswered"] == 0,
        "{json} {errors}"
    );

    let wrong = format!("bots pair.toml --server {} --cert-sha256 {}", serve.listen, "0".repeat(64));
    let (code, _, errors) = finish(&mut tickback(folder.path(), &wrong));
    assert!(code == 1 && errors.contains("another fingerprint"), "{errors}");
}
