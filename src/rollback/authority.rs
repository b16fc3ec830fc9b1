//! The interface between a rollback room and the part of it that knows the game. The modes `Refereed` and `Relay` each
//! implement it. A seat is one player's slot in a match, and a frame is *confirmed* once its inputs are final.

use super::Frame;
use super::input_log::InputLog;
use super::seat::Seats;
use super::wire::Finish;
use crate::protocol::{EndReason, Malformed, PlayerId};

/// The part of a room that knows the game: a referee that simulates the match, or a relay that collects the players'
/// results.
pub(super) trait Authority: Send + 'static {
    /// Whether the authority simulates the game, and so has a state. If not, every client starts from frame 0 and the
    /// room keeps the whole input log.
    const SIMULATES: bool;

    /// Resets the authority for a new match with the random `seed`.
    fn start(&mut self, seed: u64);

    /// Returns an error if the bytes that a player sent are not a valid input.
    fn check_input(&self, input: &[u8]) -> Result<(), Malformed>;

    /// Applies the encoded inputs of `frame`, the next confirmed frame. Returns the new state's hash, if the authority
    /// simulates.
    fn step(&mut self, frame: Frame, row: &[u8]) -> Option<u64>;

    /// Returns the serialised state of the newest confirmed frame, if the authority simulates.
    fn state(&self) -> Option<Vec<u8>>;

    /// Accepts the report of `player` on how the match ended.
    fn receive_result(&mut self, player: PlayerId, finish: Finish);

    /// Tells the authority that a newcomer has dropped in to the seat of `player`.
    fn reseat(&mut self, player: PlayerId) {
        let _ = player;
    }

    /// Returns the reason that the match is over, or `None` if the match continues.
    fn outcome(&mut self, seats: &Seats, log: &InputLog) -> Option<EndReason>;

    /// Returns the score of the seat of `player` for the match's result.
    fn score(&self, player: PlayerId) -> i32;
}
