//! The fuzz target for everything that the commands `replay` and `inspect` decode from a match's recording: the MCAP
//! container, the header, the level, segments (about a second of play each) and each game mode's records.
//!
//! Checksums and compression would stop nearly every change at the container. So an input that does not begin as a
//! file does is a list of messages, each tagged with its channel, and is packed into a valid file first.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::time::Duration;

use mcap::records::MessageHeader;

use super::MODES;
use crate::inspector::Inspection;
use crate::protocol::{Messages, put_message_with};
use crate::replay::replay;

/// The ids of a recording's MCAP channels: the header, the level, segments, gaps and the result.
const CHANNELS: std::ops::RangeInclusive<u8> = 1..=5;
/// The most messages in a packed file, which is enough for a header, a level and a few segments.
const MAX_MESSAGES: usize = 5;

/// Replays and inspects `input`, and returns how many recorded outcomes came out the same when simulated again. Returns
/// 0 if the file cannot be opened. Panics if the replay's report has a control character other than a newline.
pub fn recording(input: &[u8]) -> usize {
    let file =
        if input.starts_with(&mcap::MAGIC[..1]) { input.to_vec() } else { pack(input).expect("it is in memory") };
    // The duration makes the replay also judge each shot under a 50 ms limit on lag compensation.
    let Ok(report) = replay(Cursor::new(&file), &MODES, Some(Duration::from_millis(50))) else { return 0 };
    assert!(!report.to_string().chars().any(|c| c.is_control() && c != '\n'));
    Inspection::open(Cursor::new(&file), &MODES).expect("it has been opened once").exercise();
    report.agreed as usize
}

/// Returns inputs for [`recording`]: the start of each real match in `tests/fixtures`, unpacked and packed.
pub fn recording_seeds() -> Vec<Vec<u8>> {
    let seeds = |name| {
        let path = format!("{}/tests/fixtures/{name}.mcap", env!("CARGO_MANIFEST_DIR"));
        let (file, mut unpacked) = (std::fs::read(path).expect("the fixture is there"), Vec::new());
        for message in mcap::MessageStream::new(&file).expect("the fixture is sound").flatten().take(MAX_MESSAGES) {
            put_message_with(&mut unpacked, message.channel.id as u8, |body| body.extend_from_slice(&message.data));
        }
        [pack(&unpacked).expect("it is in memory"), unpacked]
    };
    ["arena-v1", "duel-v1", "projectiles-v1", "weapons-v2"].into_iter().flat_map(seeds).collect()
}

/// Returns a valid MCAP file that holds `messages`, each on the channel that its tag names.
fn pack(messages: &[u8]) -> mcap::McapResult<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    let options = mcap::WriteOptions::new().profile("tickback").compression_level(1).compression_threads(0);
    let mut writer = options.create(&mut file)?;
    for channel in CHANNELS {
        writer.add_channel_with_id(channel.into(), 0, &channel.to_string(), "", &BTreeMap::new())?;
    }
    let messages = Messages::new(messages).flatten().filter(|message| CHANNELS.contains(&message.tag));
    for (sequence, message) in (0..).zip(messages.take(MAX_MESSAGES)) {
        let header = MessageHeader { channel_id: message.tag.into(), sequence, log_time: 0, publish_time: 0 };
        writer.write_to_known_channel(&header, message.body)?;
        writer.flush()?;
    }
    writer.finish()?;
    drop(writer);
    Ok(file.into_inner())
}
