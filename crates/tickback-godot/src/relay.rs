//! The native classes behind `TickbackRollback`, its sync test and its playback. They wrap [`RelayHalf`], [`RelayTest`]
//! and [`Playback`], which drive a game by requests to save, load and advance. Each request reaches GDScript as a
//! dictionary. In GDScript, an input is an integer from 0 up, and an empty seat's input is -1. A seat is one player's
//! slot in a match.

use godot::prelude::*;
use tickback::rollback::{
    DesyncState, Effect, EffectEvent, Frame, InputDelay, Playback, RawInput, RelayHalf, RelayTest, Request,
};

use crate::connection::TickbackNativeConnection;
use crate::convert::{ToScript, error_text, or_null, record, to_array};

/// The value of the GDScript constant `TickbackRollback.AUTO_DELAY`. Any other negative delay means the room's setting.
const AUTO_DELAY: i64 = -2;

/// Gives GDScript the rollback client of a connection to a relay room, where the server passes on inputs and only the
/// clients simulate. Until the connection has such a client, each method does nothing, or returns null or zeros.
#[derive(GodotClass)]
#[class(init)]
struct TickbackNativeRelay {
    /// The connection that owns the rollback client.
    #[var]
    connection: Option<Gd<TickbackNativeConnection>>,
}

#[godot_api]
impl TickbackNativeRelay {
    /// Returns the `game` table of the room's config.
    #[func]
    fn settings(&mut self) -> Variant {
        or_null(self.with_relay(|relay| relay.settings::<serde_json::Value>().ok()).flatten())
    }

    /// Sets the input that the local player at `index` is holding. A negative `input` counts as the neutral input.
    #[func]
    fn set_input(&mut self, index: i64, input: i64) {
        self.with_relay(|relay| relay.set_local_input(index as usize, encode_input(input).unwrap_or_default()));
    }

    /// Sets the input delay to a number of frames, to `AUTO_DELAY`, or with any other negative number to the room's.
    #[func]
    fn set_input_delay(&mut self, frames: i64) {
        let delay = match frames {
            AUTO_DELAY => Some(InputDelay::Auto),
            ..0 => None,
            _ => Some(InputDelay::Frames(frames.try_into().unwrap_or(u32::MAX))),
        };
        self.with_relay(|relay| relay.set_input_delay(delay));
    }

    /// Answers a `predict` request with the `input` to assume.
    #[func]
    fn predict(&mut self, input: i64) {
        self.with_relay(|relay| relay.predict(encode_input(input).unwrap_or_default()));
    }

    /// Emits an effect from the frame of the current `advance` request.
    #[func]
    fn emit_effect(&mut self, name: GString, value: i64) {
        self.with_relay(|relay| relay.emit_effect(&name.to_string(), value as i32));
    }

    /// Returns the next request for the game to carry out, or null if there is none.
    #[func]
    fn next_request(&mut self) -> Variant {
        or_null(self.with_relay(RelayHalf::next_request).flatten())
    }

    /// Answers a `save` request with the game's `state`. `scores` must be empty until the match is over.
    #[func]
    fn save(&mut self, state: PackedByteArray, scores: PackedInt32Array) {
        self.with_relay(|relay| relay.save(state.as_slice(), final_scores(&scores)));
    }

    /// Returns the oldest waiting notice from the room, such as a join or a line of chat, or null if there is none.
    #[func]
    fn next_event(&mut self) -> Variant {
        or_null(self.with_relay(RelayHalf::next_notice).flatten())
    }

    /// Returns the newest frame that the game has been asked to simulate.
    #[func]
    fn frame(&mut self) -> u32 {
        self.with_relay(|relay| relay.frame().0).unwrap_or(0)
    }

    /// Returns the client's counters as a dictionary. `frames` counts confirmed frames, and `max_rollback` is in
    /// frames. `stalls` counts the ticks in which the game could not advance, and `replaced_inputs` the player's inputs
    /// that came so late that the server filled them in.
    #[func]
    fn stats(&mut self) -> Variant {
        let stats = self.with_relay(|relay| relay.stats()).unwrap_or_default();
        record! {
            frames: stats.frames,
            rollbacks: stats.rollbacks,
            mean_rollback: stats.mean_rollback(),
            max_rollback: stats.max_rollback,
            late_inputs: stats.late_inputs,
            input_delay: stats.input_delay,
            stalls: stats.stalls,
            replaced_inputs: stats.replaced_inputs,
            desyncs: stats.desyncs,
        }
    }
}

impl TickbackNativeRelay {
    /// Calls `action` with the connection's rollback client. Returns `None` if there is no such client.
    fn with_relay<T>(&mut self, action: impl FnOnce(&mut RelayHalf) -> T) -> Option<T> {
        self.connection.as_mut()?.bind_mut().relay().map(action)
    }
}

/// Gives GDScript a sync test, which finds non-determinism with no network by resimulating every frame.
#[derive(GodotClass)]
#[class(init)]
struct TickbackNativeSyncTest {
    /// The running test, or `None` before `begin` is called.
    test: Option<RelayTest>,
}

#[godot_api]
impl TickbackNativeSyncTest {
    /// Starts a test of a match with `players` seats and the random `seed`. The test rolls back `depth` frames after
    /// each frame.
    #[func]
    fn begin(&mut self, players: i64, seed: i64, depth: i64) {
        self.test = Some(RelayTest::new(players.max(0) as usize, seed as u64, depth.clamp(0, u32::MAX.into()) as u32));
    }

    /// Queues one more frame, with one entry of `inputs` for each seat.
    #[func]
    fn step(&mut self, inputs: PackedInt64Array) {
        if let Some(test) = &mut self.test {
            test.step(&Vec::from_iter(inputs.as_slice().iter().copied().map(encode_input)));
        }
    }

    /// Returns the next request for the game to carry out, or null if there is none.
    #[func]
    fn next_request(&mut self) -> Variant {
        or_null(self.test.as_mut().and_then(RelayTest::next_request))
    }

    /// Answers a `save` request with the game's `state`. `scores` must be empty until the match is over.
    #[func]
    fn save(&mut self, state: PackedByteArray, scores: PackedInt32Array) {
        if let Some(test) = &mut self.test {
            test.save(state.as_slice(), final_scores(&scores));
        }
    }

    /// Returns the first frame whose resimulation differed, with both saved states, or null if no frame has differed.
    #[func]
    fn mismatch(&self) -> Variant {
        let mismatch = self.test.as_ref().and_then(RelayTest::mismatch);
        or_null(
            mismatch.map(|found| record! { frame: found.frame.0, first: &found.first[..], second: &found.second[..] }),
        )
    }
}

/// Gives GDScript the playback of a recorded match. Until a file is open, each method does nothing, or returns null or
/// 0.
#[derive(GodotClass)]
#[class(init)]
struct TickbackNativePlayback {
    playback: Option<Playback>,
}

#[godot_api]
impl TickbackNativePlayback {
    /// Opens the recording whose file has these `bytes`. Returns an error's text, or an empty string on success.
    #[func]
    fn open(&mut self, bytes: PackedByteArray) -> GString {
        let recorded = tickback::playback::read(std::io::Cursor::new(bytes.as_slice()));
        error_text(recorded.map(|recorded| self.playback = Some(Playback::new(recorded))))
    }

    /// Returns the match's settings, its last frame, and whether that frame is the match's end.
    #[func]
    fn describe(&self) -> Variant {
        or_null(self.playback.as_ref().map(Playback::recorded).map(|recorded| {
            record! {
                settings: recorded.settings::<serde_json::Value>().unwrap_or_default(),
                last_frame: recorded.last_frame().0,
                is_complete: recorded.is_complete(),
                desync_frame: recorded.desync().map(|report| report.frame.0),
            }
        }))
    }

    /// Queues the requests that take the game to `frame`.
    #[func]
    fn seek(&mut self, frame: i64) {
        if let Some(playback) = &mut self.playback {
            playback.seek(Frame(frame.clamp(0, u32::MAX.into()) as u32));
        }
    }

    /// Returns the newest frame that the game has been asked to simulate.
    #[func]
    fn frame(&self) -> u32 {
        self.playback.as_ref().map_or(0, |playback| playback.frame().0)
    }

    /// Returns the next request for the game to carry out, or null if there is none.
    #[func]
    fn next_request(&mut self) -> Variant {
        or_null(self.playback.as_mut().and_then(Playback::next_request))
    }

    /// Answers a `save` request with the game's `state`. A playback has no use for the scores.
    #[func]
    fn save(&mut self, state: PackedByteArray, _scores: PackedInt32Array) {
        if let Some(playback) = &mut self.playback {
            playback.save(state.as_slice());
        }
    }

    /// Emits an effect from the frame of the current `advance` request.
    #[func]
    fn emit_effect(&mut self, name: GString, value: i64) {
        if let Some(playback) = &mut self.playback {
            playback.emit_effect(&name.to_string(), value as i32);
        }
    }
}

/// Returns the scores, or `None` for the empty array that GDScript passes while the match is not over.
fn final_scores(scores: &PackedInt32Array) -> Option<&[i32]> {
    Some(scores.as_slice()).filter(|scores| !scores.is_empty())
}

/// Converts an input from GDScript. A negative number means an empty seat, and gives `None`.
fn encode_input(input: i64) -> Option<RawInput> {
    u64::try_from(input).ok().map(RawInput::from)
}

/// Converts an input for GDScript, with -1 for an empty seat. Another client can send any bytes, so the sign bit is
/// cleared to stop an input from looking like an empty seat.
fn decode_input(input: Option<RawInput>) -> i64 {
    input.map_or(-1, |input| input.number() as i64 & i64::MAX)
}

/// `start` sets up frame 0, and gives the local players' `seats`. `confirmed` gives the state of a frame that no
/// rollback can change. `desync` says that the state differs from that of the player `other`.
impl ToScript for Request {
    fn to_script(&self) -> Variant {
        match self {
            Request::Start { seed, players, seats, .. } => {
                record! { type: "start", seed: seed, players: players, seats: to_array(seats) }
            }
            Request::Advance { frame, inputs, is_resimulation, .. } => {
                let inputs = to_array(inputs.iter().copied().map(decode_input));
                record! { type: "advance", frame: frame.0, inputs: inputs, is_resimulation: is_resimulation }
            }
            Request::Predict { seat, last, .. } => {
                record! { type: "predict", seat: seat, last: decode_input(Some(*last)) }
            }
            Request::Effect(EffectEvent::Play(effect)) => record! { type: "play_effect", effect: effect },
            Request::Effect(EffectEvent::Cancel(effect)) => record! { type: "cancel_effect", effect: effect },
            Request::DesyncStates(report) => {
                record! { type: "desync_states", frame: report.frame.0, states: to_array(&report.states), text: report.to_string() }
            }
            Request::Save => record! { type: "save" },
            Request::Load(state) => record! { type: "load", state: &state[..] },
            Request::Confirmed { frame, state, .. } => record! { type: "confirmed", frame: frame.0, state: &state[..] },
            Request::Desync { frame, other, .. } => record! { type: "desync", frame: frame.0, other: other },
            _ => record! { type: "unknown" },
        }
    }
}

impl ToScript for Effect {
    fn to_script(&self) -> Variant {
        record! { id: self.id, frame: self.frame.0, name: self.name, value: self.value }
    }
}

/// `is_whole` is false for a state that was too large to be saved in full.
impl ToScript for DesyncState {
    fn to_script(&self) -> Variant {
        record! { player: self.player, bytes: &self.bytes[..], is_whole: self.bytes.len() == self.total_bytes }
    }
}
