//! Rollback netcode for any deterministic [`Game`], with the server as referee.
//!
//! A [`Session`] predicts the inputs that have not arrived. When a prediction turns out to be wrong, the session rolls
//! back and resimulates. A frame is *confirmed* once all of its inputs are final, and *predicted* until then.
//!
//! On the server, [`Refereed`] turns a game into a game mode that the server simulates, and [`Relay`] serves a game
//! whose simulation is not in Rust. [`RollbackHalf`] is the client for both kinds of room, and [`synctest()`] finds
//! non-determinism with no network. For a game that keeps its own state, [`RelayHalf`] is the client and [`RelayTest`]
//! is the sync test, and both drive the game through [`Request`]s to save, load and advance its state. A [`Playback`]
//! makes the same requests from a recording. `docs/rollback.md` explains the design.
//!
//! # With your own networking
//!
//! A session needs no server. Here two peers confirm their own inputs, and exchange them with five ticks of latency.
//!
//! ```
//! use std::collections::VecDeque;
//!
//! use tickback::protocol::PlayerId;
//! use tickback::rollback::{Frame, Game, Session, Timing};
//!
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
//! struct Race([u32; 2]);
//!
//! impl Game for Race {
//!     type Input = bool;
//!     type Settings = ();
//!
//!     fn new(_: &(), _players: usize, _seed: u64) -> Race {
//!         Race([0, 0])
//!     }
//!
//!     fn step(&mut self, inputs: &[Option<bool>]) {
//!         for (metres, &input) in self.0.iter_mut().zip(inputs) {
//!             *metres = metres.saturating_add(u32::from(input == Some(true)));
//!         }
//!     }
//! }
//!
//! let ids = [PlayerId(0), PlayerId(1)];
//! let mut peers = ids.map(|id| Session::new(Race::new(&(), 2, 0), 2, Some(id), Timing::default()));
//! let mut wire: VecDeque<(u16, PlayerId, Frame, bool)> = VecDeque::new();
//! let (mut hashes, mut rollbacks) = ([vec![], vec![]], 0);
//!
//! for tick in 0..600 {
//!     while let Some((_, from, frame, input)) = wire.pop_front_if(|&mut (due, ..)| due <= tick) {
//!         peers[1 - from.slot()].confirm(from, frame, Some(input))?;
//!     }
//!     for (session, id) in peers.iter_mut().zip(ids) {
//!         let pressed = tick % (20 + 7 * id.0) < 10;
//!         let advance = session.advance(pressed, |confirmed| hashes[id.slot()].push(confirmed.game.state_hash()));
//!         rollbacks += u32::from(advance.rollback.is_some());
//!         for (frame, input) in session.local_inputs().collect::<Vec<_>>() {
//!             session.confirm(id, frame, Some(input))?;
//!             wire.push_back((tick + 5, id, frame, input));
//!         }
//!     }
//! }
//!
//! assert!(rollbacks > 50);
//! assert_eq!(hashes[0][..590], hashes[1][..590]);
//! # Ok::<(), tickback::rollback::Refusal>(())
//! ```

mod authority;
mod bot;
mod client_match;
mod desync;
mod difference;
mod effects;
mod feed;
mod frame;
mod frame_pacer;
mod game;
mod grace;
mod half;
mod input_delay;
mod input_log;
mod input_queue;
mod playback;
mod predictor;
mod record;
mod refereed;
mod relay;
mod relay_half;
mod relay_test;
mod request;
mod review;
mod room;
mod rules;
mod seat;
mod session;
mod stats;
mod synctest;
#[cfg(test)]
mod tests;
mod time_sync;
mod wire;

pub use desync::{DesyncReport, DesyncState};
pub use effects::{Effect, EffectEvent, StepContext};
pub use frame::Frame;
pub use game::Game;
pub use half::RollbackHalf;
pub use input_delay::InputDelay;
pub use input_queue::Refusal;
pub use playback::{Playback, RecordedMatch};
pub use predictor::{Advance, Rollback};
pub use refereed::Refereed;
pub use relay::Relay;
pub use relay_half::RelayHalf;
pub use relay_test::{Mismatch, RelayTest};
pub use request::{RawInput, Request};
pub use rules::Timing;
pub use session::{Confirmed, Session};
pub use stats::Stats;
pub use synctest::synctest;

/// The most players in one match.
const MAX_SEATS: usize = 16;

/// The largest size of one encoded input.
const MAX_INPUT_BYTES: usize = 32;
