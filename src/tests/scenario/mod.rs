//! Plays a level, a config and a bot script as a user would with `tickback sim --record`, and reads back what happened
//! as `tickback replay --trace` prints it. The tests of the world and the randomised simulation both use this.

mod solid;
mod trace;

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::Vec3;
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) use self::solid::Solid;
pub(super) use self::trace::{Event, Player, TraceTick};
use crate::bots::{Report, Script, Sim};
use crate::cli::built_in;
use crate::config::Config;

/// The three files of one run.
#[derive(Clone, Debug)]
pub(super) struct Scenario {
    /// The level's triangles.
    pub(super) triangles: Vec<[Vec3; 3]>,
    /// The level's glTF nodes that have no mesh, such as spawns.
    pub(super) nodes: Vec<Value>,
    /// The keys of the config's `[room.arena]` table, other than `map`.
    pub(super) room: String,
    pub(super) script: String,
    pub(super) seed: u64,
}

/// What one run produced.
pub(super) struct Run {
    /// The bots' report.
    pub(super) bots: Report,
    /// The recorded matches, in order.
    pub(super) matches: Vec<Match>,
}

/// One recorded match.
pub(super) struct Match {
    pub(super) ticks: Vec<TraceTick>,
    /// What `tickback replay` reports about the recording.
    pub(super) replay: crate::replay::Report,
}

impl Scenario {
    pub(super) fn new(solids: &[Solid], room: impl Into<String>, script: impl Into<String>) -> Scenario {
        let triangles = solids.iter().flat_map(Solid::triangles).collect();
        Scenario { triangles, nodes: Vec::new(), room: room.into(), script: script.into(), seed: 1 }
    }

    /// Writes `level.gltf`, `server.toml` and `bots.toml` into `folder`.
    pub(super) fn write(&self, folder: &Path) {
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(folder.join("level.gltf"), self.gltf().to_string()).unwrap();
        std::fs::write(folder.join("server.toml"), format!("[room.arena]\nmap = \"level.gltf\"\n{}\n", self.room))
            .unwrap();
        std::fs::write(folder.join("bots.toml"), &self.script).unwrap();
    }

    /// Writes the files into `folder`, and loads the config from there.
    pub(super) fn load_config(&self, folder: &Path) -> Config {
        self.write(folder);
        Config::load(folder.join("server.toml"), &built_in()).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Plays the script, and traces each recording.
    pub(super) fn run(&self) -> Run {
        let folder = tempfile::tempdir().unwrap();
        let config = self.load_config(folder.path());
        let script =
            Script::load(folder.path().join("bots.toml"), &built_in()).unwrap_or_else(|error| panic!("{error}"));
        let recordings = folder.path().join("recordings");
        let bots = Sim::new(config).seed(self.seed).record(&recordings).run(&script).unwrap();
        let files = std::fs::read_dir(recordings).unwrap().map(|entry| entry.unwrap().path());
        let mut matches =
            Vec::from_iter(files.filter(|path| path.extension().is_some_and(|end| end == "mcap")).map(read_match));
        matches.sort_by_key(|played| played.replay.first_tick);
        Run { bots, matches }
    }

    /// Plays a script that makes one match, asserts that the bots and the replay found nothing wrong, and returns the
    /// match.
    pub(super) fn play(&self) -> Match {
        let Run { bots, mut matches } = self.run();
        assert!(bots.failures().is_empty(), "{bots}");
        assert_eq!(matches.len(), 1);
        assert_eq!(matches[0].replay.differences.count, 0, "{}", matches[0].replay);
        matches.remove(0)
    }

    fn gltf(&self) -> Value {
        let corners = self.triangles.as_flattened();
        let bytes = Vec::from_iter(corners.iter().flat_map(|corner| corner.to_array()).flat_map(f32::to_le_bytes));
        let nodes = [&[json!({"name": "level", "mesh": 0})], &self.nodes[..]].concat();
        let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&bytes));
        json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": Vec::from_iter(0..nodes.len())}],
            "nodes": nodes,
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": corners.len(), "type": "VEC3"}],
            "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
            "buffers": [{"byteLength": bytes.len(), "uri": uri}],
        })
    }
}

fn read_match(path: impl AsRef<Path>) -> Match {
    let mut ticks = Vec::new();
    let file = BufReader::new(File::open(path).unwrap());
    let replay = crate::replay::trace(file, &built_in(), |line| ticks.push(TraceTick::deserialize(&line).unwrap()));
    Match { replay: replay.unwrap(), ticks }
}

impl Match {
    /// Returns each event of this `kind`, with its tick.
    pub(super) fn events<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = (&'a TraceTick, &'a Event)> {
        self.ticks.iter().flat_map(move |tick| tick.events_of(kind).map(move |event| (tick, event)))
    }

    /// Returns the first tick at or after `time_s`.
    pub(super) fn at(&self, time_s: f64) -> &TraceTick {
        self.ticks.iter().find(|tick| tick.time_s >= time_s).expect("the match lasts that long")
    }
}
