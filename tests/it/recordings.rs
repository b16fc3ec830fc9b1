//! Tests recordings from end to end: the real server records matches, and the real `tickback replay` reads them back.

use std::fs;
use std::io::{BufRead, BufReader, Cursor};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::TempDir;
use tickback::arena::{Arena, Entity, EntityKind, Objective, World};
use tickback::bots::{Script, Sim};
use tickback::config::Config;
use tickback::geometry::{Aim, Shape};
use tickback::mode::{Modes, Outbox, Phase};
use tickback::rewind::EntityId;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// A folder with a `config.toml` and a `script.toml`, for commands to run in.
struct Folder(TempDir);

impl Folder {
    fn new(config: &str, script: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        fs::write(folder.path("config.toml"), config).unwrap();
        fs::write(folder.path("script.toml"), script).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Returns a command that runs `tickback` in this folder, with the arguments in `line`.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickback"));
        command.current_dir(self.0.path()).args(line.split(' '));
        command
    }

    /// Runs `tickback` with the arguments in `line`. Returns the exit code, and standard output followed by standard
    /// error.
    fn run(&self, line: &str) -> (i32, String) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        (status.code().unwrap(), String::from_utf8([stdout, stderr].concat()).unwrap())
    }

    /// Plays the script with `tickback sim` while recording, and returns the result of each match.
    fn sim(&self) -> Vec<Value> {
        let (code, output) =
            self.run("sim script.toml --config config.toml --record . --shot-log shots --results results");
        assert_eq!(code, 0, "{output}");
        self.lines("results")
    }

    /// Returns the lines of the file `name` that are valid JSON. A missing file has no lines.
    fn lines(&self, name: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.path(name)).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// Returns the path of a file in this folder whose name ends with `ending`.
    fn find(&self, ending: &str) -> PathBuf {
        let mut paths = fs::read_dir(self.0.path()).unwrap().map(|entry| entry.unwrap().path());
        paths.find(|path| path.to_string_lossy().ends_with(ending)).unwrap()
    }

    /// Replays the recording `file`, asserts that there is no difference, and returns the JSON report.
    fn replay(&self, file: impl AsRef<Path>) -> Value {
        let output = self.command("replay --json").arg(file.as_ref()).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(output.status.success() && report["differences"]["count"] == 0, "{report:#}");
        report
    }
}

/// Returns a script in which `count` bots wander and shoot over a poor link for `duration_s` seconds.
fn shooters(count: usize, duration_s: u32) -> String {
    let link = "link = { rtt_ms = 100, jitter_ms = 10, loss = 0.02 }";
    format!(
        "duration_s = {duration_s}\nroom = 'a'\n\
         [[bot]]\nname = 'p'\ncount = {count}\n{link}\nmove = 'wander'\naim = 'center'"
    )
}

#[test]
fn every_match_replays_to_its_lines_of_the_shot_log_and_its_result_names_the_file() {
    let folder = Folder::new("[room.a]\nmode = 'arena'\ntime_limit_s = 6\nintermission_s = 1", &shooters(6, 15));
    let (results, shots) = (folder.sim(), folder.lines("shots"));
    assert!(results.len() >= 2);
    for result in &results[..2] {
        assert_eq!(result["recording"], format!("{}.mcap", result["match_id"].as_str().unwrap()));
        let report = folder.replay(result["recording"].as_str().unwrap());
        let shots: Vec<_> = shots.iter().filter(|shot| shot["match_id"] == result["match_id"]).collect();
        assert!(shots.len() > 50 && report["agreed"] == shots.len() && report["unchecked"]["count"] == 0);
        assert_eq!(report["result"]["players"], result["players"]);
        for player in report["players"].as_array().unwrap() {
            let own = shots.iter().filter(|shot| shot["account"] == player["account"]);
            assert_eq!(player["shots"], own.clone().count());
            assert_eq!(player["hits"], own.filter(|shot| shot["outcome"] == "hit").count());
        }
    }
}

#[test]
fn the_replay_table_distinguishes_a_lag_switch_and_a_backtracker_from_an_honest_player() {
    let bot = |cheat| format!("[[bot]]\nname = '{cheat}'\ncheat = '{cheat}'\naim = 'center'\nlink.rtt_ms = 30\n");
    let script = format!("room = 'a'\n{}", ["none", "burst", "sawtooth"].map(bot).concat());
    let folder =
        Folder::new("[room.a]\nmode = 'arena'\nhealth = 1000000\nspawns = [[0, 0, 0], [0, 0, 3], [3, 0, 0]]", &script);
    folder.sim();
    let report = folder.replay(folder.find(".mcap"));
    let cheat_signs = |account: &str| {
        let player = report["players"].as_array().unwrap().iter().find(|player| player["account"] == account).unwrap();
        let count = |name: &str| player["counts"][name].as_u64().unwrap();
        (count("late_inputs") > 100, count("clamped_inputs") > 100, player["rewind_spread_ms"].as_f64() > Some(20.0))
    };
    assert_eq!(
        ["none", "burst", "sawtooth"].map(cheat_signs),
        [(false, false, false), (true, false, true), (false, true, true)]
    );
    let (_, text) = folder.run(&format!("replay {}", folder.find(".mcap").file_name().unwrap().display()));
    assert!(["spread", "late inputs", "clamped inputs"].iter().all(|column| text.contains(column)), "{text}");
}

#[test]
fn sixteen_players_firing_five_times_a_second_take_under_a_megabyte_a_minute() {
    let folder = Folder::new("[room.a]\nmode = 'arena'\nhealth = 1000000", &shooters(16, 20));
    folder.sim();
    let (file, report) = (folder.find(".mcap"), folder.replay(folder.find(".mcap")));
    assert!(report["agreed"].as_u64().unwrap() > 16 * 5 * 18);
    assert!(fs::metadata(&file).unwrap().len() < 1_000_000 / 3);

    let (code, text) = folder.run(&format!("replay {} --max-rewind-ms 0", file.file_name().unwrap().display()));
    assert!(code == 0 && text.contains("With a window of 0 ms") && text.contains("Instead: p"), "{text}");
}

#[test]
fn every_duel_replays_and_a_relay_opens_without_being_simulated() {
    let script = "duration_s = 20\nroom = 'a'\n\
                  [[bot]]\nname = 'p'\ncount = 2\nmove = 'fight'\nlink = { rtt_ms = 150, loss = 0.05 }";
    let folder = Folder::new("[room.a]\nmode = 'duel'\nround_s = 5\nrounds_to_win = 1", script);
    let results = folder.sim();
    assert!(results.len() >= 2);
    for result in &results[..2] {
        assert!(folder.replay(result["recording"].as_str().unwrap())["agreed"].as_u64().unwrap() > 100);
    }
    let folder = Folder::new("[room.a]\nmode = 'relay'", script);
    let report = folder.replay(folder.sim()[0]["recording"].as_str().unwrap());
    assert!(report["agreed"] == 0 && report["unchecked"]["count"] == 1 && report["records"]["17"].as_u64() > Some(600));
}

/// An objective that slides a wall to and fro across the middle of the level, and adds a record of its own in each
/// tick.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Shutter {
    #[serde(skip)]
    entity: Option<EntityId>,
}

impl Objective for Shutter {
    const NAME: &'static str = "shutter";

    fn entity_kinds(&self) -> Vec<EntityKind> {
        vec![EntityKind::cover("shutter", Shape::Cuboid { min: [-1.0, 0.0, -0.1], max: [1.0, 3.0, 0.1] })]
    }

    fn start(&mut self, world: &mut World, _: &mut Outbox) {
        let mut shutter = Entity::new(0, [0.0; 3]);
        shutter.aim = Aim::from_radians(0.3, 0.0);
        self.entity = world.spawn_entity(shutter);
    }

    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        let x = (out.now().0 % 120).abs_diff(60) as f32 / 10.0 - 3.0;
        world.change_entity(self.entity.unwrap(), |shutter| shutter.position[0] = x);
        out.record(tickback::arena::FIRST_OBJECTIVE_TAG, "the objective's own");
        Phase::Playing
    }
}

#[test]
fn an_objective_with_cover_replays_in_a_program_that_does_not_know_it() {
    let folder = Folder::new(
        "[room.a]\nmode = 'shutter'\nhealth = 1000000\nspawns = [[0, 0, 4], [0, 0, -4]]",
        &shooters(2, 20).replace("wander", "strafe"),
    );
    let modes = Modes::default().with(Arena::<Shutter>::default());
    let script = Script::load(folder.path("script.toml"), &modes).unwrap();
    Sim::new(Config::load(folder.path("config.toml"), &modes).unwrap()).record(folder.path("")).run(&script).unwrap();
    let report = folder.replay(folder.find(".mcap"));
    assert!(report["mode"] == "shutter" && report["agreed"].as_u64() > Some(50), "{report:#}");
    // Without lag compensation the shutter is in another place, and stops shots that passed it in the real match.
    let (_, text) =
        folder.run(&format!("replay {} --max-rewind-ms 0 --json", folder.find(".mcap").file_name().unwrap().display()));
    assert!(text.contains("was stopped by the shutter"), "{text}");
}

#[test]
fn the_fixtures_of_every_format_version_replay_clean() {
    let folder = Folder::new("", "");
    let fixtures = [("arena", 1, 70), ("projectiles", 1, 69), ("duel", 1, 548), ("arena", 2, 80), ("weapons", 2, 129)];
    for (name, version, agreed) in fixtures {
        let report = folder.replay(Path::new(FIXTURES).join(format!("{name}-v{version}.mcap")));
        assert_eq!((&report["version"], &report["agreed"]), (&version.into(), &agreed.into()));
        assert!(report["ending"]["state"] == "complete" && report["differences"]["count"] == 0);
        // Version 2 records an arena's inputs, which only the same revision of movement can play again.
        assert_eq!(report["unchecked"]["count"], u32::from(version == 2), "{name}");
    }
}

#[test]
fn the_exit_code_tells_a_difference_from_a_cut_and_from_bad_input() {
    let folder = Folder::new("", "");
    let bytes = fs::read(Path::new(FIXTURES).join("arena-v1.mcap")).unwrap();
    // This copy has the same verdicts, but its header gives the weapon more damage.
    let options = mcap::WriteOptions::new().profile("tickback").compression_threads(0);
    let mut forged = options.create(Cursor::new(Vec::new())).unwrap();
    for mut message in mcap::MessageStream::new(&bytes).unwrap().map(Result::unwrap) {
        if message.channel.topic == "header" {
            message.data =
                String::from_utf8_lossy(&message.data).replace("\"damage\":20", "\"damage\":21").into_bytes().into();
        }
        forged.write(&message).and_then(|()| forged.flush()).unwrap();
    }
    forged.finish().unwrap();
    let middle = bytes.len() / 2;
    let mut damaged = bytes.clone();
    damaged[middle] ^= 1;
    let cases: [(&[u8], _, _); 5] = [
        (&forged.into_inner().into_inner(), 1, "the damage was recorded as 20, and is now 21"),
        (&bytes[..middle], 0, "The file is cut short at byte"),
        (&bytes[..40], 2, "file: it is cut short at byte 40, before its first tick"),
        (&damaged, 2, "file: part of it is damaged"),
        (b"duration_s = 5", 2, "file: it is not a tickback recording"),
    ];
    for (content, code, words) in cases {
        fs::write(folder.path("file"), content).unwrap();
        let (exit, text) = folder.run("replay file");
        assert!(exit == code && text.contains(words), "{exit}: {text}");
    }
}

/// A child process that is killed when this value is dropped.
struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_killed_server_leaves_a_recording_of_all_but_its_last_two_seconds() {
    let folder = Folder::new("[room.a]\nmode = 'arena'\nhealth = 1000000", &shooters(2, 60));
    let spawn =
        |line: &str| KillOnDrop(folder.command(line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut server =
        spawn("serve --config config.toml --listen 127.0.0.1:0 --admin 127.0.0.1:0 --record . --shot-log shots");
    let listen = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let _bots = spawn(&format!("bots script.toml --insecure --server {}", listen.strip_prefix("listen ").unwrap()));
    let last_shot = || folder.lines("shots").last().and_then(|shot| shot["tick"].as_u64());
    let mut polls = (0..1200).inspect(|_| std::thread::sleep(Duration::from_millis(50)));
    assert!(polls.any(|_| last_shot() > Some(220)));
    drop(server);

    let report = folder.replay(folder.find(".mcap.part"));
    assert!(report["ending"]["state"] == "cut" && report["agreed"].as_u64() > Some(0));
    assert!(report["last_tick"].as_u64().unwrap() + 120 >= last_shot().unwrap());
}
