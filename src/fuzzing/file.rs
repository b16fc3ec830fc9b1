//! The fuzz target for an operator's files and a game's storage: a state file, a ticket, and a level with its markers.

use super::MODES;
use crate::config::{Config, ConfigText};
use crate::sans_io::Ticket;
use crate::server::entries_of_state_file;

const STATE: &str = r#"{"tickback_state":1}
{"ban":"ada","until_s":4000000000,"reason":"aimbot"}
{"ban":"bob","until_s":null,"reason":""}
{"pardon":"ada"}
{"spent":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=","expires_s":4000000000}
"#;
const ROOM: &str = "[room.a]\nmode = 'ctf'\nmap = 'map'\nweapon = [{ name = 'rocket', reserve = 8 }]";

/// Reads `input` as a state file, a ticket or a map, as its first byte picks. Returns how many items were read.
pub fn file(input: &[u8]) -> usize {
    match input.split_first() {
        Some((0, bytes)) => entries_of_state_file(bytes),
        Some((1, bytes)) => String::from_utf8_lossy(bytes).parse::<Ticket>().iter().count(),
        Some((_, bytes)) => {
            let folder = tempfile::tempdir().expect("a folder can be made");
            std::fs::write(folder.path().join("map"), bytes).expect("the map can be written");
            // The survey behind the warnings would take a fuzzer many seconds for each input.
            let warnings = |config: Config| if cfg!(test) { config.warnings().len() } else { 0 };
            Config::parse(ConfigText::in_folder(&folder, ROOM), &MODES).map_or(0, |config| 1 + warnings(config))
        }
        None => 0,
    }
}

/// Returns inputs for [`file`](file()).
pub fn file_seeds() -> Vec<Vec<u8>> {
    let texts = [STATE, "arena/a#0123456789abcdef0123456789abcdef", include_str!("../../config/foundry.gltf")];
    (0..).zip(texts).map(|(kind, text)| [&[kind], text.as_bytes()].concat()).collect()
}
