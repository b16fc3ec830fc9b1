//! The fuzz target for an operator's files and a game's storage: the server's state file (its bans and used join
//! tokens), a client's ticket (the text with which it rejoins a room), and a glTF map.

use super::MODES;
use crate::config::{Config, ConfigText};
use crate::sans_io::Ticket;
use crate::server::entries_of_state_file;

/// A valid state file.
const STATE: &str = r#"{"tickback_state":1}
{"ban":"ada","until_s":4000000000,"reason":"aimbot"}
{"ban":"bob","until_s":null,"reason":""}
{"pardon":"ada"}
{"spent":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=","expires_s":4000000000}
"#;
/// A config that loads the file `map` for capture the flag, so that the nodes that mark the flags are read too.
const ROOM: &str = "[room.a]\nmode = 'ctf'\nmap = 'map'\nweapon = [{ name = 'rocket', reserve = 8 }]";

/// Reads `input` as a state file if its first byte is 0, as a ticket if that byte is 1, and otherwise as a map. Returns
/// 0 if the input is refused. Otherwise returns the number of the state's entries, 1 for a ticket, or 1 for a map plus,
/// in tests, the number of its warnings.
pub fn file(input: &[u8]) -> usize {
    match input.split_first() {
        Some((0, bytes)) => entries_of_state_file(bytes),
        Some((1, bytes)) => String::from_utf8_lossy(bytes).parse::<Ticket>().iter().count(),
        Some((_, bytes)) => {
            let folder = tempfile::tempdir().expect("a folder can be made");
            std::fs::write(folder.path().join("map"), bytes).expect("the map can be written");
            // The warnings need the level's navigation graph, which would take a fuzzer many seconds for each input.
            let warnings = |config: Config| if cfg!(test) { config.warnings().len() } else { 0 };
            Config::parse(ConfigText::in_folder(&folder, ROOM), &MODES).map_or(0, |config| 1 + warnings(config))
        }
        None => 0,
    }
}

/// Returns a valid input of each of the three kinds, as a starting corpus for [`file`](file()).
pub fn file_seeds() -> Vec<Vec<u8>> {
    let texts = [STATE, "arena/a#0123456789abcdef0123456789abcdef", include_str!("../../config/foundry.gltf")];
    (0..).zip(texts).map(|(kind, text)| [&[kind], text.as_bytes()].concat()).collect()
}
