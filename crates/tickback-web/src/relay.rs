//! Rollback by request, behind `rollback.js`.

use serde::Deserialize;
use serde_json::{Value, json};
use tickback::rollback::{RawInput, RelayHalf, RelayTest, Request, Stats};

use crate::{Bytes, notices};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Call {
    Settings,
    SetInput(u32),
    NextRequest,
    /// With the scores, once the match is over.
    Save(Option<Vec<i32>>),
    Notices,
    Stats,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum TestCall {
    /// Players, the seed and the depth.
    Begin(usize, u32, u32),
    Step(Vec<Option<u32>>),
    NextRequest,
    Save(Option<Vec<i32>>),
    /// Its bytes are the two states, and its value says where the second starts.
    Mismatch,
}

impl Call {
    pub(crate) fn answer(self, relay: &mut RelayHalf, bytes: &mut Bytes<'_>) -> Value {
        match self {
            Call::Settings => return relay.settings().unwrap_or_default(),
            Call::SetInput(input) => relay.set_input(u64::from(input).into()),
            Call::NextRequest => return relay.next_request().map(|it| request(it, bytes)).into(),
            Call::Save(scores) => relay.save(bytes.given, scores.as_deref()),
            Call::Notices => {
                return std::iter::from_fn(|| relay.next_notice()).filter_map(|it| notices::notice(&it)).collect();
            }
            Call::Stats => return stats(relay.frame().0, relay.stats()),
        }
        Value::Null
    }
}

impl TestCall {
    pub(crate) fn answer(self, test: &mut Option<RelayTest>, bytes: &mut Bytes<'_>) -> Value {
        match (self, test) {
            (TestCall::Begin(players, seed, depth), test) => *test = Some(RelayTest::new(players, seed.into(), depth)),
            (TestCall::Step(inputs), Some(test)) => {
                test.step(&Vec::from_iter(
                    inputs.into_iter().map(|input| input.map(|it| RawInput::from(u64::from(it)))),
                ));
            }
            (TestCall::NextRequest, Some(test)) => return test.next_request().map(|it| request(it, bytes)).into(),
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

pub(crate) fn stats(frame: u32, stats: Stats) -> Value {
    json!({
        "frame": frame,
        "confirmedFrames": stats.frames,
        "rollbacks": stats.rollbacks,
        "maxRollback": stats.max_rollback,
        "lastRollback": stats.last_rollback,
        "stalls": stats.stalls,
        "replacedInputs": stats.replaced_inputs,
        "desyncs": stats.desyncs,
    })
}

/// Inputs are cut to the 32 bits that JavaScript can do arithmetic on. A relay's seed has no more than that.
fn request(request: Request, bytes: &mut Bytes<'_>) -> Value {
    match request {
        Request::Start { seed, players, seat, .. } => {
            json!({"type": "start", "seed": seed as u32, "players": players, "seat": seat})
        }
        Request::Advance { inputs, .. } => {
            let inputs = Value::from_iter(inputs.into_iter().map(|input| input.map(|it| it.number() as u32)));
            json!({"type": "advance", "inputs": inputs})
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
