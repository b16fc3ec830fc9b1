//! Rollback for any deterministic [`Game`], with the server as referee.
//!
//! A [`Session`] predicts the inputs that have not come, and re-simulates when a guess was wrong. [`Refereed`] makes a
//! game a mode of this server, [`Relay`] serves a game whose simulation is not in Rust, and [`RollbackHalf`] is the
//! client of both. [`synctest`] finds non-determinism with no network. For a game that keeps its own state, [`RelayHalf`]
//! and [`RelayTest`] do the same by [`Request`]. `docs/rollback.md` explains them.
//!
//! # With your own networking
//!
//! A session needs no server. Here two peers confirm their own inputs and pass them over a wire five ticks long.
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

mod bot;
mod feed;
mod fight;
mod frame;
mod game;
mod half;
mod log;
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
mod synctest;
#[cfg(test)]
mod tests;
mod timeline;
mod wire;

pub use fight::Stats;
pub use frame::Frame;
pub use game::Game;
pub use half::RollbackHalf;
pub use predictor::{Advance, Rollback};
pub use refereed::Refereed;
pub use relay::Relay;
pub use relay_half::RelayHalf;
pub use relay_test::{Mismatch, RelayTest};
pub use request::{RawInput, Request};
pub use rules::Timing;
pub use session::{Confirmed, Session};
pub use synctest::synctest;
pub use timeline::Refusal;

/// The most players in one match.
const MAX_SEATS: usize = 16;

/// The longest input, once encoded.
const MAX_INPUT_BYTES: usize = 32;
