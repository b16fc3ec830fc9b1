//! Rollback by request, behind `TickbackRollback`. An input is a whole number from 0, and an empty seat's is -1.

use godot::prelude::*;
use tickback::rollback::{RawInput, RelayHalf, RelayTest, Request};

use crate::connection::TickbackNativeConnection;
use crate::plain::{Plain, list, or_null, record};

#[derive(GodotClass)]
#[class(init)]
struct TickbackNativeRelay {
    #[var]
    connection: Option<Gd<TickbackNativeConnection>>,
}

#[godot_api]
impl TickbackNativeRelay {
    #[func]
    fn settings(&mut self) -> Variant {
        or_null(self.with(|relay| relay.settings::<serde_json::Value>().ok()).flatten())
    }

    #[func]
    fn set_input(&mut self, input: i64) {
        self.with(|relay| relay.set_input(encode(input).unwrap_or_default()));
    }

    #[func]
    fn next_request(&mut self) -> Variant {
        or_null(self.with(RelayHalf::next_request).flatten())
    }

    /// There are no `scores` until the match is over.
    #[func]
    fn save(&mut self, state: PackedByteArray, scores: PackedInt32Array) {
        self.with(|relay| relay.save(state.as_slice(), given(&scores)));
    }

    #[func]
    fn next_event(&mut self) -> Variant {
        or_null(self.with(RelayHalf::next_notice).flatten())
    }

    #[func]
    fn frame(&mut self) -> u32 {
        self.with(|relay| relay.frame().0).unwrap_or(0)
    }

    #[func]
    fn stats(&mut self) -> Variant {
        let stats = self.with(|relay| relay.stats()).unwrap_or_default();
        record! {
            frames: stats.frames,
            rollbacks: stats.rollbacks,
            max_rollback: stats.max_rollback,
            stalls: stats.stalls,
            replaced_inputs: stats.replaced_inputs,
            desyncs: stats.desyncs,
        }
    }
}

impl TickbackNativeRelay {
    fn with<T>(&mut self, then: impl FnOnce(&mut RelayHalf) -> T) -> Option<T> {
        self.connection.as_mut()?.bind_mut().relay().map(then)
    }
}

#[derive(GodotClass)]
#[class(init)]
struct TickbackNativeSyncTest {
    test: Option<RelayTest>,
}

#[godot_api]
impl TickbackNativeSyncTest {
    #[func]
    fn begin(&mut self, players: i64, seed: i64, depth: i64) {
        self.test = Some(RelayTest::new(players.max(0) as usize, seed as u64, depth.clamp(0, u32::MAX.into()) as u32));
    }

    #[func]
    fn step(&mut self, inputs: PackedInt64Array) {
        if let Some(test) = &mut self.test {
            test.step(&Vec::from_iter(inputs.as_slice().iter().copied().map(encode)));
        }
    }

    #[func]
    fn next_request(&mut self) -> Variant {
        or_null(self.test.as_mut().and_then(RelayTest::next_request))
    }

    #[func]
    fn save(&mut self, state: PackedByteArray, scores: PackedInt32Array) {
        if let Some(test) = &mut self.test {
            test.save(state.as_slice(), given(&scores));
        }
    }

    #[func]
    fn mismatch(&self) -> Variant {
        let mismatch = self.test.as_ref().and_then(RelayTest::mismatch);
        or_null(mismatch.map(|it| record! { frame: it.frame.0, first: &it.first[..], second: &it.second[..] }))
    }
}

fn given(scores: &PackedInt32Array) -> Option<&[i32]> {
    Some(scores.as_slice()).filter(|scores| !scores.is_empty())
}

fn encode(input: i64) -> Option<RawInput> {
    u64::try_from(input).ok().map(RawInput::from)
}

/// Another client can send any bytes. Those that no `encode` makes must not pass for an empty seat.
fn decode(input: Option<RawInput>) -> i64 {
    input.map_or(-1, |input| input.number() as i64 & i64::MAX)
}

impl Plain for Request {
    fn plain(&self) -> Variant {
        match self {
            Request::Start { seed, players, seat, .. } => {
                record! { type: "start", seed: seed, players: players, seat: seat }
            }
            Request::Advance { inputs, .. } => {
                record! { type: "advance", inputs: list(inputs.iter().copied().map(decode)) }
            }
            Request::Save => record! { type: "save" },
            Request::Load(state) => record! { type: "load", state: &state[..] },
            Request::Confirmed { frame, state, .. } => record! { type: "confirmed", frame: frame.0, state: &state[..] },
            Request::Desync { frame, other, .. } => record! { type: "desync", frame: frame.0, other: other },
            _ => record! { type: "unknown" },
        }
    }
}
