//! An arena's recorded ticks, as the inspector draws them.

use serde_json::{Value, json};

use super::RecordedTick;
use super::moves::{MoveReplay, Moves, RecordedMoves};
use crate::arena::level::entity::id_of;
use crate::arena::movement::state::Buttons;
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::arena::wire::OwnedFrame;
use crate::mode::{Findings, Segment};
use crate::protocol::{Malformed, PlayerId, Reader};
use crate::rewind::Pose;
use crate::time::{SUBTICKS, Tick};

/// Abilities are in no pose, so they are told only if this build `can_play_moves`.
pub(crate) fn describe(rules: &Rules, segment: &Segment, can_play_moves: bool) -> Result<Value, Malformed> {
    let (mut moments, mut replay) = (Vec::new(), None);
    RecordedTick::each(segment, rules, |entry| {
        if moments.is_empty() {
            let past = entry.past.iter().flatten();
            moments.extend(past.map(|(tick, frame)| moment(rules, *tick, frame, |_, _| {})));
        }
        let replay = replay.get_or_insert_with(|| MoveReplay::new(rules, Some(&entry.frame)));
        let bytes = entry.moves.as_deref().filter(|_| can_play_moves);
        if let Some(moves) = &bytes.and_then(|bytes| Reader(bytes).take().ok()).filter(Moves::is_sound) {
            let tick = RecordedMoves { now: entry.now, moves, orders: &entry.batch.orders, frame: &entry.frame };
            replay.check(rules, &tick, &mut Findings::default());
        }
        let mut moment = moment(rules, entry.now, &entry.frame, |id, body| {
            add_screen(entry, id, body);
            if let Some(doing) = replay.avatar(id.slot()).map(doing).filter(|doing| !doing.is_empty()) {
                body["doing"] = doing.into();
            }
        });
        moment["entities"] = present(&entry.entities).map(|(slot, pose)| entity(rules, slot, pose)).collect();
        moments.push(moment);
        Ok(())
    })?;
    Ok(Value::Array(moments))
}

fn moment(rules: &Rules, tick: Tick, frame: &OwnedFrame, add: impl Fn(PlayerId, &mut Value)) -> Value {
    let those = |are_alive: bool| -> Value {
        let describe = |(slot, pose)| {
            let mut body = body(slot, pose);
            add(PlayerId(slot), &mut body);
            body
        };
        present(&frame.poses).filter(|(_, pose)| pose.alive == are_alive).map(describe).collect()
    };
    let movers = Vec::from_iter(rules.solids(&frame.runs, tick).offsets());
    json!({"tick": tick, "bodies": those(true), "dead": those(false), "movers": movers})
}

fn present(poses: &[Option<Pose>]) -> impl Iterator<Item = (u16, &Pose)> {
    (0..).zip(poses).filter_map(|(slot, pose)| Some((slot, pose.as_ref()?)))
}

fn body(slot: u16, pose: &Pose) -> Value {
    let Pose { position_mm, yaw, pitch, stance, life, mark, team, grounded, weapon, ride, .. } = *pose;
    let mut body = json!({
        "id": slot,
        "mm": position_mm,
        "yaw": yaw,
        "pitch": i16::from(pitch) << 8,
        "stance": stance,
        "life": life,
        "mark": mark,
        "team": team,
        "grounded": grounded,
        "weapon": weapon,
    });
    if ride.weight > 0 {
        body["ride"] = json!({"mover": ride.mover, "share": ride.share()});
    }
    body
}

fn entity(rules: &Rules, slot: u16, pose: &Pose) -> Value {
    let mut entity = body(slot, pose);
    entity["kind"] = rules.kind_of_stance(pose.stance).into();
    entity["number"] = id_of(slot, pose).to_string().into();
    entity["state"] = json!(pose.shown);
    entity
}

fn add_screen(entry: &RecordedTick, id: PlayerId, body: &mut Value) {
    let Some(screen) = entry.screens.get(id) else { return };
    body["lag"] = (f64::from(screen.lag) / SUBTICKS as f64).into();
    if let Some(shown) = screen.shown {
        let others = present(&entry.frame.poses).filter(|&(slot, pose)| pose.alive && slot != id.0);
        body["unsent"] = others.map(|(slot, _)| slot).filter(|&slot| !shown.contains(slot.into())).collect();
    }
}

fn doing(Avatar { state, arms, held, .. }: &Avatar) -> Vec<&'static str> {
    let [x, _, z] = state.velocity_mm_per_s;
    let deeds = [
        (state.abilities.dash > 0, "dashing"),
        (held.has(Buttons::SPRINT) && (x, z) != (0, 0), "holding sprint"),
        (state.abilities.air_jumps_used > 0, "after an air jump"),
        (state.abilities.climbing, "on a ladder"),
        (state.flung, "flung"),
        (arms.sights > 0, "aiming down sights"),
        (arms.reload > 0, "reloading"),
        (arms.switch > 0, "changing weapon"),
    ];
    deeds.into_iter().filter_map(|(is_so, deed)| is_so.then_some(deed)).collect()
}
