//! Describes the ticks of a recorded arena match as JSON, for the inspector to draw. The inspector is the web page that
//! plays a recording back. Each tick becomes one *moment*: an object with the tick's living players, dead players,
//! entities and movers (lifts and doors).

use serde_json::{Value, json};

use super::format::bodies::Frame;
use super::moves::{MoveReplay, RecordedMoves, TickMoves};
use super::reader::{MatchReader, RecordedTick};
use crate::arena::movement::state::Buttons;
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::mode::{Findings, Segment};
use crate::protocol::{Malformed, PlayerId, Reader};
use crate::rewind::{BodyRole, BodyState, EntityId};
use crate::time::{SUBTICKS, Tick};

/// Returns an array with a moment for each tick of `segment`. A segment is about a second of a recording. A match's
/// first segment begins with the ticks that the lag compensation history held before the match. Fails if the segment
/// does not decode.
///
/// A recorded frame does not say whether a player is dashing or reloading. Those activities come from simulating the
/// inputs again, so they are included only if `can_play_moves` says that this program has the match's movement code.
pub(crate) fn describe(reader: &MatchReader, segment: &Segment, can_play_moves: bool) -> Result<Value, Malformed> {
    let rules = &*reader.rules;
    let mut moments = Vec::new();
    let mut replay = None;
    reader.for_each_tick(segment, |tick| {
        if moments.is_empty() {
            moments.extend(tick.past.iter().map(|(when, frame)| describe_frame(rules, *when, frame, |_, _| {})));
        }
        let replay = replay.get_or_insert_with(|| MoveReplay::new(rules, Some(&tick.frame)));
        // Inputs that do not decode, or that name an invalid weapon, are skipped.
        let bytes = tick.moves.as_deref().filter(|_| can_play_moves);
        if let Some(moves) = &bytes.and_then(|bytes| Reader(bytes).take().ok()).filter(TickMoves::is_sound) {
            let recorded = RecordedMoves { now: tick.now, moves, orders: &tick.batch.orders, frame: &tick.frame };
            replay.check(rules, &recorded, &mut Findings::default());
        }
        moments.push(describe_frame(rules, tick.now, &tick.frame, |id, player| {
            add_screen(rules, tick, id, player);
            if let Some(activities) =
                replay.avatar(id.slot()).map(activities).filter(|activities| !activities.is_empty())
            {
                player["doing"] = activities.into();
            }
        }));
        Ok(())
    })?;
    Ok(Value::Array(moments))
}

/// Returns the moment for one `frame`, which holds every body and mover at `tick`. `add_to_player` may add fields to
/// each player's object.
fn describe_frame(rules: &Rules, tick: Tick, frame: &Frame, add_to_player: impl Fn(PlayerId, &mut Value)) -> Value {
    let (players, entities) = frame.bodies.split_at(rules.data.max_players);
    let (mut living, mut dead) = (Vec::new(), Vec::new());
    for (slot, state) in occupied_slots(players) {
        let mut player = describe_body(slot, state);
        add_to_player(PlayerId(slot), &mut player);
        if state.alive {
            living.push(player);
        } else {
            dead.push(player);
        }
    }
    let entities = Vec::from_iter(occupied_slots(entities).map(|(slot, state)| describe_entity(rules, slot, state)));
    let movers = Vec::from_iter(rules.solids(&frame.runs, tick).mover_offsets());
    json!({"tick": tick, "bodies": living, "dead": dead, "entities": entities, "movers": movers})
}

/// Returns the index and the state of each slot that holds a body.
fn occupied_slots(slots: &[Option<BodyState>]) -> impl Iterator<Item = (u16, &BodyState)> {
    (0..).zip(slots).filter_map(|(slot, state)| Some((slot, state.as_ref()?)))
}

/// Returns the JSON fields of a body, which is a player or an entity. `slot` counts from the first player for a player,
/// and from the first entity for an entity. `mm` is the position in millimetres, `stance` is the number of the hitbox
/// set, `life` counts spawns, and `mark` counts teleports. `ride` names the mover that carries the body, and the share
/// of the mover's motion that applies.
fn describe_body(slot: u16, state: &BodyState) -> Value {
    let mut body = json!({
        "id": slot,
        "mm": state.position_mm,
        "yaw": state.yaw,
        "pitch": i16::from(state.pitch) << 8,
        "stance": state.hitbox_set,
        "life": state.generation,
        "mark": state.teleports,
        "team": state.team,
    });
    if let BodyRole::Player { grounded, weapon } = state.role {
        body["grounded"] = grounded.into();
        body["weapon"] = weapon.into();
    }
    if state.ride.weight > 0 {
        body["ride"] = json!({"mover": state.ride.mover, "share": state.ride.fraction()});
    }
    body
}

/// Returns the JSON fields of an entity: those of any body, and its kind, its id and the game's own values.
fn describe_entity(rules: &Rules, slot: u16, state: &BodyState) -> Value {
    let mut entity = describe_body(slot, state);
    entity["kind"] = rules.kind_of_hitbox_set(state.hitbox_set).into();
    entity["number"] = EntityId { slot, generation: state.generation }.to_string().into();
    entity["state"] = json!(state.shown);
    entity
}

/// Adds two fields to the object `player`: how many ticks in the past that player's client drew the others, and which
/// living players the server did not send to that client.
fn add_screen(rules: &Rules, tick: &RecordedTick, id: PlayerId, player: &mut Value) {
    let Some(screen) = tick.screens.get(id) else { return };
    player["lag"] = (f64::from(screen.lag_subticks) / SUBTICKS as f64).into();
    if let Some(visible_players) = screen.visible_players {
        let others = occupied_slots(&tick.frame.bodies[..rules.data.max_players])
            .filter(|&(slot, state)| state.alive && slot != id.0);
        player["unsent"] =
            others.map(|(slot, _)| slot).filter(|&slot| !visible_players.contains(slot.into())).collect();
    }
}

/// Returns the player's current activities, such as dashing, in the words that the inspector shows.
fn activities(avatar: &Avatar) -> Vec<&'static str> {
    let Avatar { state, weapons: weapon_state, held, .. } = avatar;
    let [x, _, z] = state.velocity_mm_per_s;
    let candidates = [
        (state.abilities.dash > 0, "dashing"),
        (held.has(Buttons::SPRINT) && (x, z) != (0, 0), "holding sprint"),
        (state.abilities.air_jumps_used > 0, "after an air jump"),
        (state.abilities.climbing, "on a ladder"),
        (state.flung, "flung"),
        (weapon_state.sights_ticks > 0, "aiming down sights"),
        (weapon_state.reload_ticks > 0, "reloading"),
        (weapon_state.switch_ticks > 0, "changing weapon"),
    ];
    candidates.into_iter().filter_map(|(applies, words)| applies.then_some(words)).collect()
}
