//! A room's reports to its operator: the shot log, the mode's metrics, the room's entry in the admin API's `/rooms`,
//! and match results.
//!
//! The room's task calls these functions to turn the output of the `RoomMachine` (a room's logic, with no I/O) into the
//! server's formats.
//!
//! A *simulation* is a run of `tickback sim`, which has the server and its bots in one process on a virtual clock.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::connections::Connections;
use super::handle::RoomHandle;
use super::peer::Peer;
use crate::net::rfc3339;
use crate::output::{JsonLine, MatchResult, RESULT_VERSION, ShotLine};
use crate::protocol::Player;
use crate::recording::Recorder;
use crate::room::{ArrivalId, FinishedMatch, JudgedShot, Member, RoomMachine, WaitingArrival};
use crate::server::Shared;

/// The longest that a result waits for its recording to be completed. After that, the result names no recording.
const RECORDING_TIMEOUT: Duration = Duration::from_secs(5);

/// Passes the verdicts and counts of the tick that was due at `due` to the shot log and the metrics. A *verdict* is the
/// hit registration result of one pellet, and the counts are the game mode's own counters.
pub(super) fn log_shots_and_counts(room: &mut RoomMachine, room_name: &Arc<str>, shared: &Shared, due: Instant) {
    while let Some(JudgedShot { verdict, hitboxes, match_id, account, subject_account }) = room.poll_shot() {
        shared.metrics.record_verdict(&verdict);
        let Some(shots) = &shared.shots else { continue };
        let time_us = shared.wall.at_us(due);
        shots.write(ShotLine {
            time_us,
            room: Arc::clone(room_name),
            match_id,
            account,
            subject_account,
            verdict,
            hitboxes,
        });
    }
    for (name, amount) in room.poll_counts() {
        shared.metrics.mode_event(name, amount);
    }
}

/// Returns the room's entry in `/rooms`: its state, its players and spectators, and the clients that are still
/// downloading the level. `rewind_ms` is how far lag compensation has rewound a player's shots, on average.
pub(super) fn describe(room: &RoomMachine, connections: &Connections, handle: &RoomHandle) -> Value {
    let tenths = |ms: f64| (ms * 10.0).round() / 10.0;
    let describe_member = |member: &Member| {
        let Player { id, name, team, role, is_bot } = &member.player;
        let peer = connections.peer(*id);
        json!({
            "id": id,
            "account": member.account,
            "name": name,
            "role": role,
            "team": team,
            "bot": is_bot,
            "score": member.is_player().then(|| room.score(*id).unwrap_or(0)),
            "connected": member.is_connected(),
            "address": peer.map(Peer::address),
            "rtt_ms": peer.map(|peer| peer.rtt().as_micros() as f64 / 1000.0),
            "loss": member.pings().map(|pings| (f64::from(pings.uplink_loss()) * 1000.0).round() / 1000.0),
            "rewind_ms": member.rewinds.mean_ms().map(tenths),
            "rewind_spread_ms": member.rewinds.deviation_ms().map(tenths),
            "counts": Value::from_iter(member.counts.0.iter().map(|(&name, &total)| (name, total))),
        })
    };
    let describe_arrival = |(id, waiting): (ArrivalId, &WaitingArrival)| {
        let applicant = &waiting.arrival.applicant;
        json!({
            "account": applicant.account,
            "name": applicant.name,
            "role": applicant.role,
            "address": connections.arrival_peer(id).map(Peer::address),
            "sent_bytes": waiting.sent_bytes(),
            "total_bytes": waiting.total_bytes(),
        })
    };
    json!({
        "name": handle.name,
        "mode": handle.kind.mode.name(),
        "map": room.blueprint().map_name,
        "stage": room.stage_name(),
        "match_id": room.match_id(),
        "tick": room.now(),
        "players": room.members().iter().map(describe_member).collect::<Vec<_>>(),
        "joining": room.arrivals().map(describe_arrival).collect::<Vec<_>>(),
    })
}

/// Returns the result of the match `ended`, which names no recording yet.
pub(super) fn match_result(
    ended: &FinishedMatch,
    room: &RoomMachine,
    handle: &RoomHandle,
    shared: &Shared,
) -> MatchResult {
    let outcome = &ended.outcome;
    MatchResult {
        version: RESULT_VERSION,
        match_id: ended.id.to_string(),
        server: shared.config.settings.server.id().into(),
        room: handle.name.to_string(),
        mode: handle.kind.mode.name().into(),
        map: room.blueprint().map_name.clone(),
        started: rfc3339(ended.started_us),
        ended: rfc3339(shared.wall.now_us()),
        reason: outcome.reason.name(),
        winner: outcome.winning_account.clone(),
        team_scores: outcome.team_scores.clone(),
        game: outcome.fields.clone(),
        players: outcome.standings.clone(),
        omitted_players: ended.omitted_players,
        recording: None,
    }
}

/// Publishes `result`. If the match has a `recorder`, the result waits until the file is complete, and then names the
/// file.
pub(super) fn publish(result: MatchResult, recorder: Option<Recorder>, shared: &Arc<Shared>) {
    let Some(recorder) = recorder else { return shared.results.publish(result) };
    let shared = Arc::clone(shared);
    let json = result.to_json().to_string();
    if shared.wall.is_virtual() {
        // A simulation's virtual time would run on to the end of any timeout while the disk works, so the thread blocks
        // instead.
        let (sender, name) = std::sync::mpsc::sync_channel(1);
        recorder.finish(json, move |name| _ = sender.send(name));
        return shared.results.publish(MatchResult { recording: name.recv().unwrap_or_default(), ..result });
    }
    let (sender, name) = oneshot::channel();
    recorder.finish(json, move |name| _ = sender.send(name));
    shared.results.awaiting_recording.fetch_add(1, Relaxed);
    shared.results.save_until_published(&result);
    tokio::spawn(async move {
        let recording = tokio::time::timeout(RECORDING_TIMEOUT, name).await.ok().and_then(Result::ok).flatten();
        shared.results.publish(MatchResult { recording, ..result });
        shared.results.awaiting_recording.fetch_sub(1, Relaxed);
    });
}
