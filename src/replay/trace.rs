//! Turns a recording into one JSON object for each tick, for `tickback replay --trace`.
//!
//! The game mode's review describes the ticks. This module adds what every recording has: the tick's number and time,
//! and the players' names. Each object has every key, even for a mode that describes nothing.

use std::io::{Read, Seek};

use serde_json::{Value, json};

use super::report::seconds_since;
use super::{Replay, ReplayedSegment, Report};
use crate::mode::{Modes, Segment};
use crate::protocol::PlayerId;
use crate::recording::OpenError;
use crate::time::Tick;

/// Replays a whole recording, calls `visit` with the object of each tick in order, and returns the replay's report.
/// `modes` holds the game modes that this program has.
pub(crate) fn trace(
    source: impl Read + Seek,
    modes: &Modes,
    mut visit: impl FnMut(Value),
) -> Result<Report, OpenError> {
    let mut replay = Replay::open(source, modes, None)?;
    replay.is_tracing = true;
    let start = replay.reader.header.tick;
    replay.run(|ReplayedSegment { segment, findings, .. }| {
        let mut described = findings.trace.take().unwrap_or_default().into_iter().peekable();
        for (tick, _) in segment.ticks() {
            let description = described.next_if(|&(when, _)| when == tick).map(|(_, description)| description);
            visit(complete(segment, tick, start, description.unwrap_or_default()));
        }
    })?;
    Ok(replay.report)
}

/// Returns the object for `tick` of a match that began at `start`, from the mode's `description` of that tick.
fn complete(segment: &Segment, tick: Tick, start: Tick, description: Value) -> Value {
    let placeless = |id: PlayerId| {
        let team = segment.member(id, tick).and_then(|member| member.team);
        json!({"id": id, "name": null, "team": team, "alive": true, "position": null})
    };
    let mut line = json!({
        "tick": tick,
        "time_s": (seconds_since(tick, start) * 1000.0).round() / 1000.0,
        "players": Value::from_iter(segment.players_at(tick).map(placeless)),
        "entities": [],
        "events": [],
    });
    if let (Value::Object(line), Value::Object(description)) = (&mut line, description) {
        line.extend(description);
    }
    for player in line["players"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        let id = player.get("id").and_then(Value::as_u64).and_then(|id| id.try_into().ok()).map(PlayerId);
        let name = id.and_then(|id| segment.member(id, tick)).map(|member| member.name.as_str());
        player.insert("name".into(), name.into());
    }
    line
}
