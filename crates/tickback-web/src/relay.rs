//! The WebAssembly side of `rollback.js`, which gives rollback to a game written in JavaScript. JavaScript sends each
//! call as JSON, and gets a JSON answer. The calls go to a [`RelayHalf`] or a [`RelayTest`], which drive the game by
//! requests to save, load and advance. A game's state travels beside the JSON, in [`RawBytes`]. A seat is one player's
//! slot in a match.

use serde::Deserialize;
use serde_json::{Value, json};
use tickback::rollback::{EffectEvent, InputDelay, RawInput, RelayHalf, RelayTest, Request, Stats};

use crate::{RawBytes, notices};

/// A call from JavaScript to the client of a relay room, where the server passes on inputs and only the clients
/// simulate.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Call {
    /// Returns the `game` table of the room's config.
    Settings,
    /// Sets the input that a local player is holding, given the player's index and the input.
    SetInput(usize, u32),
    /// Sets the input delay, or with null returns to the room's.
    SetInputDelay(Option<InputDelay>),
    /// Answers a `predict` request with the input to assume.
    Predict(u32),
    /// Emits an effect from the frame of the current `advance` request, given its name and its value.
    EmitEffect(String, i32),
    /// Returns the next request for the game to carry out, or null if there is none.
    NextRequest,
    /// Answers a `save` request. The call's bytes are the state, and the scores are given once the match is over.
    Save(Option<Vec<i32>>),
    /// Removes and returns all waiting notices from the room, such as joins and chat.
    Notices,
    /// Returns the current frame and the client's counters.
    Stats,
}

/// A call from JavaScript to the sync test, which finds non-determinism with no network.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum TestCall {
    /// Starts a test, given the number of players, the seed, and the number of frames to roll back.
    Begin(usize, u32, u32),
    /// Queues one more frame, given each seat's input. An empty seat's input is null.
    Step(Vec<Option<u32>>),
    /// Returns the next request for the game to carry out, or null if there is none.
    NextRequest,
    /// Answers a `save` request, as [`Call::Save`] does.
    Save(Option<Vec<i32>>),
    /// Returns the first frame whose resimulation differed, or null. The answer's bytes are the two saved states end to
    /// end, and `secondAt` is the offset of the second state.
    Mismatch,
}

impl Call {
    /// Carries out the call on `relay`, and returns the JSON answer. A call with no result answers null.
    pub(crate) fn answer(self, relay: &mut RelayHalf, bytes: &mut RawBytes<'_>) -> Value {
        match self {
            Call::Settings => return relay.settings().unwrap_or_default(),
            Call::SetInput(index, input) => relay.set_local_input(index, u64::from(input).into()),
            Call::SetInputDelay(delay) => relay.set_input_delay(delay),
            Call::Predict(input) => relay.predict(u64::from(input).into()),
            Call::EmitEffect(name, value) => relay.emit_effect(&name, value),
            Call::NextRequest => return relay.next_request().map(|request| request_to_json(request, bytes)).into(),
            Call::Save(scores) => relay.save(bytes.given, scores.as_deref()),
            Call::Notices => {
                return std::iter::from_fn(|| relay.next_notice())
                    .filter_map(|notice| notices::notice_to_json(&notice))
                    .collect();
            }
            Call::Stats => return stats(relay.frame().0, relay.stats()),
        }
        Value::Null
    }
}

impl TestCall {
    /// Carries out the call on `test`, and returns the JSON answer. Before `Begin`, every other call does nothing and
    /// answers null.
    pub(crate) fn answer(self, test: &mut Option<RelayTest>, bytes: &mut RawBytes<'_>) -> Value {
        match (self, test) {
            (TestCall::Begin(players, seed, depth), test) => *test = Some(RelayTest::new(players, seed.into(), depth)),
            (TestCall::Step(inputs), Some(test)) => {
                test.step(&Vec::from_iter(
                    inputs.into_iter().map(|input| input.map(|number| RawInput::from(u64::from(number)))),
                ));
            }
            (TestCall::NextRequest, Some(test)) => {
                return test.next_request().map(|request| request_to_json(request, bytes)).into();
            }
            (TestCall::Save(scores), Some(test)) => test.save(bytes.given, scores.as_deref()),
            (TestCall::Mismatch, Some(test)) => {
                let Some(mismatch) = test.mismatch() else { return Value::Null };
                bytes.returned = [&mismatch.first[..], &mismatch.second].concat();
                return json!({"frame": mismatch.frame.0, "secondAt": mismatch.first.len()});
            }
            (_, None) => {}
        }
        Value::Null
    }
}

/// Returns the current `frame` and a rollback client's counters as JSON. `maxRollback` and `lastRollback` are in
/// frames. `stalls` counts the ticks in which the game could not advance, and `replacedInputs` the player's inputs that
/// came so late that the server filled them in.
pub(crate) fn stats(frame: u32, stats: Stats) -> Value {
    json!({
        "frame": frame,
        "confirmedFrames": stats.frames,
        "rollbacks": stats.rollbacks,
        "meanRollback": stats.mean_rollback(),
        "lateInputs": stats.late_inputs,
        "inputDelay": stats.input_delay,
        "maxRollback": stats.max_rollback,
        "lastRollback": stats.last_rollback,
        "stalls": stats.stalls,
        "replacedInputs": stats.replaced_inputs,
        "desyncs": stats.desyncs,
    })
}

/// Converts an instruction to play or to cancel an effect to JSON.
pub(crate) fn effect_to_json(event: &EffectEvent) -> Value {
    let (kind, effect) = match event {
        EffectEvent::Play(effect) => ("playEffect", effect),
        EffectEvent::Cancel(effect) => ("cancelEffect", effect),
    };
    json!({"type": kind, "effect": {"id": effect.id, "frame": effect.frame.0, "name": effect.name, "value": effect.value}})
}

/// Converts `request` to JSON, and puts any state that it carries in `bytes`. Inputs are cut to the 32 bits that
/// JavaScript's integer operators use. A relay room's seed already fits 32 bits. `confirmed` gives the state of a frame
/// that no rollback can change, and `desync` says that the state differs from that of the player `other`.
fn request_to_json(request: Request, bytes: &mut RawBytes<'_>) -> Value {
    match request {
        Request::Start { seed, players, seats, .. } => {
            json!({"type": "start", "seed": seed as u32, "players": players, "seats": seats})
        }
        Request::Predict { seat, last, .. } => json!({"type": "predict", "seat": seat, "last": last.number() as u32}),
        Request::Effect(event) => effect_to_json(&event),
        Request::DesyncStates(report) => {
            // The states are end to end in the bytes, and each is described by its player and its length.
            let mut states = Vec::new();
            for state in &report.states {
                bytes.returned.extend_from_slice(&state.bytes);
                states.push(json!({"player": state.player, "length": state.bytes.len()}));
            }
            json!({"type": "desyncStates", "frame": report.frame.0, "states": Value::Array(states), "text": report.to_string()})
        }
        Request::Advance { frame, inputs, is_resimulation, .. } => {
            let inputs = Value::from_iter(inputs.into_iter().map(|input| input.map(|raw| raw.number() as u32)));
            json!({"type": "advance", "frame": frame.0, "inputs": inputs, "isResimulation": is_resimulation})
        }
        Request::Save => json!({"type": "save"}),
        Request::Load(state) => {
            bytes.returned = state;
            json!({"type": "load"})
        }
        Request::Confirmed { frame, state, .. } => {
            bytes.returned = state;
            json!({"type": "confirmed", "frame": frame.0})
        }
        Request::Desync { frame, other, .. } => json!({"type": "desync", "frame": frame.0, "other": other}),
        _ => json!({"type": "unknown"}),
    }
}
