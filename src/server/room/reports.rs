//! What a room tells its operator: the shot log, the metrics, `/rooms` and results.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::arrivals::{Arrival, Arrivals};
use super::connections::Connections;
use super::handle::RoomHandle;
use super::peer::Peer;
use crate::hosting::{Conclusion, LiveRoom, Match, Member, Stages};
use crate::mode::Outbox;
use crate::net::rfc3339;
use crate::output::{Line, MatchResult, RESULT_VERSION, ShotLine};
use crate::protocol::{Player, PlayerId};
use crate::recording::Recorder;
use crate::server::Shared;
use crate::shots::TickVerdicts;

/// A disk that hangs holds up a result for this long, and the result then names no recording.
const RECORDING_PATIENCE: Duration = Duration::from_secs(5);

/// Passes on the verdicts and counts of the tick that was due at `due`.
pub(super) fn pass_on(live: &mut LiveRoom, stages: &Stages, room: &Arc<str>, shared: &Shared, due: Instant) {
    live.credit_members();
    let account = |id: PlayerId| live.members.get(id).map(|member| Arc::clone(&member.account));
    for (verdict, hitboxes) in TickVerdicts::of(&mut live.out).drain(..) {
        shared.metrics.judged(&verdict);
        let Some(shots) = &shared.shots else { continue };
        shots.write(ShotLine {
            time_us: shared.wall.at_us(due),
            room: Arc::clone(room),
            match_id: stages.current().map(|current| Arc::clone(&current.id)),
            account: account(verdict.shooter),
            subject_account: verdict.subject().and_then(|(body, _)| account(body.id)),
            verdict,
            hitboxes,
        });
    }
    for (name, amount) in live.out.sums().filter(|(_, amount)| *amount > 0) {
        shared.metrics.mode_event(name, std::mem::take(amount));
    }
}

/// The room's entry in `/rooms`.
pub(super) fn describe(
    live: &LiveRoom,
    stages: &Stages,
    connections: &Connections,
    arrivals: &Arrivals,
    handle: &RoomHandle,
) -> Value {
    let tenths = |ms: f64| (ms * 10.0).round() / 10.0;
    let describe = |member: &Member| {
        let (Player { id, name, team, role, is_bot }, peer) = (&member.player, connections.peer(member.player.id));
        json!({
            "id": id,
            "account": member.account,
            "name": name,
            "role": role,
            "team": team,
            "bot": is_bot,
            "score": member.plays().then(|| live.score(*id).unwrap_or(0)),
            "connected": member.is_connected(),
            "address": peer.map(Peer::address),
            "rtt_ms": peer.map(|peer| peer.rtt().as_micros() as f64 / 1000.0),
            "loss": member.echo().map(|echo| (f64::from(echo.uplink_loss()) * 1000.0).round() / 1000.0),
            "rewind_ms": member.rewinds.mean_ms().map(tenths),
            "rewind_spread_ms": member.rewinds.deviation_ms().map(tenths),
            "counts": Value::from_iter(member.counts.0.iter().copied()),
        })
    };
    let describe_arrival = |Arrival { applicant, connection, progress, .. }: &Arrival| {
        json!({
            "account": applicant.account,
            "name": applicant.name,
            "role": applicant.role,
            "address": connection.remote_address(),
            "sent_bytes": progress.sent.load(Relaxed),
            "total_bytes": progress.total,
        })
    };
    json!({
        "name": handle.name,
        "mode": handle.kind.mode.name(),
        "map": handle.blueprint().map_name,
        "stage": stages.name(),
        "match_id": stages.current().map(|current| &current.id),
        "tick": live.out.now,
        "players": live.members.iter().map(describe).collect::<Vec<_>>(),
        "joining": arrivals.iter().map(describe_arrival).collect::<Vec<_>>(),
    })
}

/// The result of `ended`, with no recording yet.
pub(super) fn result(ended: &Match, how: &Conclusion, room: &RoomHandle, shared: &Shared) -> MatchResult {
    MatchResult {
        version: RESULT_VERSION,
        match_id: ended.id.to_string(),
        server: shared.config.settings.server.id().into(),
        room: room.name.to_string(),
        mode: room.kind.mode.name().into(),
        map: room.blueprint().map_name.clone(),
        started: rfc3339(ended.started_us),
        ended: rfc3339(shared.wall.now_us()),
        reason: how.reason.name(),
        winner: how.winning_account.clone(),
        team_scores: how.team_scores.clone(),
        game: how.fields.clone(),
        players: how.standings.clone(),
        omitted_players: ended.omitted,
        recording: None,
    }
}

/// Completes the recording, if there is one, and publishes the result once the file has its name.
pub(super) fn publish(result: MatchResult, recorder: Option<Recorder>, out: &mut Outbox, shared: &Arc<Shared>) {
    let Some(recorder) = recorder else { return shared.results.publish(result) };
    let (shared, json) = (Arc::clone(shared), result.to_json().to_string());
    if shared.wall.is_virtual() {
        // Virtual time would run on to the end of any timeout while the disk works.
        let (tell, name) = std::sync::mpsc::sync_channel(1);
        recorder.finish(out, json, move |name| _ = tell.send(name));
        return shared.results.publish(MatchResult { recording: name.recv().unwrap_or_default(), ..result });
    }
    let (tell, name) = oneshot::channel();
    recorder.finish(out, json, move |name| _ = tell.send(name));
    shared.results.awaited.fetch_add(1, Relaxed);
    shared.results.save_until_published(&result);
    tokio::spawn(async move {
        let recording = tokio::time::timeout(RECORDING_PATIENCE, name).await.ok().and_then(Result::ok).flatten();
        shared.results.publish(MatchResult { recording, ..result });
        shared.results.awaited.fetch_sub(1, Relaxed);
    });
}
