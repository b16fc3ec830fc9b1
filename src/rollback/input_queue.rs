//! The inputs of every player for the frames that a rollback session is working on. Each input is either confirmed
//! (final), added by the local player and not yet confirmed, or predicted. The `Predictor` owns the queue, and learns
//! from it whether a confirmed input differs from the input that was simulated.

use super::Frame;

/// How many frames of input the queue holds, counted from the newest confirmed state.
pub(super) const INPUT_QUEUE_FRAMES: u32 = 1024;

/// The reason that [`Session::confirm`](super::Session::confirm) did not accept an input. The session is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The player's input for the frame is already confirmed, as happens when a packet repeats an input.
    #[error("the input for that frame is already confirmed")]
    Stale,
    /// The player's input for the previous frame is not confirmed yet, or the frame is over 1,024 frames ahead. Offer
    /// the input again later.
    #[error("the input is too far ahead")]
    Early,
    /// The match has no such player.
    #[error("there is no such player")]
    NoSuchPlayer,
}

/// One player's newest confirmed input, with its frame. An input of `None` means that the player's seat (its place in
/// the match) is empty.
#[derive(Clone, Copy)]
struct LastConfirmed<I> {
    frame: Frame,
    input: Option<I>,
}

/// A ring buffer of inputs of type `I`, with one row for each frame. A row has one entry for each player, and a
/// player's index in a row is called its slot.
pub(super) struct InputQueue<I> {
    /// The rows, end to end. Once a frame has been simulated, its row holds the inputs that the simulation used, until
    /// a confirmed input corrects them.
    rows: Vec<Option<I>>,
    /// The newest confirmed input of each slot.
    last_confirmed: Vec<LastConfirmed<I>>,
    /// The slot of the player on this machine, or `None` for a spectator.
    local_slot: Option<usize>,
    /// The newest frame that has been given a local input.
    last_local_frame: Frame,
    /// Whether an empty seat can be taken again. If not, a confirmed `None` holds for the rest of the match.
    drop_in: bool,
    /// The first frame that the local player plays. The local seat is empty in earlier frames.
    local_seated_from: Frame,
}

impl<I: Copy + Eq + Default> InputQueue<I> {
    /// Creates a queue that starts after `frame`. The local player's first `input_delay` frames have the neutral input,
    /// which is `I::default()`. A `local_slot` that is out of range counts as `None`.
    pub(super) fn new(frame: Frame, players: usize, local_slot: Option<usize>, input_delay: u32) -> Self {
        let input = Some(I::default());
        InputQueue {
            rows: vec![input; INPUT_QUEUE_FRAMES as usize * players],
            last_confirmed: vec![LastConfirmed { frame, input }; players],
            local_slot: local_slot.filter(|&slot| slot < players),
            last_local_frame: frame + input_delay,
            drop_in: false,
            local_seated_from: Frame(0),
        }
    }

    /// Lets empty seats be taken again, and keeps the local seat empty before the frame `local_seated_from`.
    pub(super) fn allow_drop_in(&mut self, local_seated_from: Frame) {
        self.drop_in = true;
        self.local_seated_from = local_seated_from;
    }

    /// Returns the newest frame whose inputs are all confirmed. A player who has left for good is not waited for.
    pub(super) fn confirmed_input_frame(&self) -> Frame {
        let awaited_seats = self.last_confirmed.iter().filter(|seat| self.drop_in || seat.input.is_some());
        let slowest = awaited_seats.map(|seat| seat.frame).min();
        // If every player has left, the inputs end at the frame in which the last player left.
        slowest.or_else(|| self.last_confirmed.iter().map(|seat| seat.frame).max()).unwrap_or_default()
    }

    /// Confirms `input` for the player in `slot` at `frame`, which must follow that player's last confirmed frame and
    /// must not be after `limit`. An `input` of `None` empties the seat. Returns whether the input differs from the
    /// input that the row held.
    pub(super) fn confirm(
        &mut self,
        slot: usize,
        frame: Frame,
        input: Option<I>,
        limit: Frame,
    ) -> Result<bool, Refusal> {
        let start = self.row_start(frame);
        let last_confirmed = self.last_confirmed.get_mut(slot).ok_or(Refusal::NoSuchPlayer)?;
        if frame <= last_confirmed.frame || (last_confirmed.input.is_none() && !self.drop_in) {
            return Err(Refusal::Stale);
        }
        if frame > (last_confirmed.frame + 1).min(limit) {
            return Err(Refusal::Early);
        }
        *last_confirmed = LastConfirmed { frame, input };
        Ok(std::mem::replace(&mut self.rows[start + slot], input) != input)
    }

    /// Stores `input` as the local player's input for each frame up to `last` that has no local input yet.
    pub(super) fn add_local_input(&mut self, last: Frame, input: I) {
        let Some(slot) = self.active_local_slot() else { return };
        let after = self.last_local_frame.max(self.last_confirmed[slot].frame).max(self.local_seated_from - 1);
        for frame in after.through(last) {
            let start = self.row_start(frame);
            self.rows[start + slot] = Some(input);
        }
        self.last_local_frame = self.last_local_frame.max(last);
    }

    /// Returns the newest `max_count` local inputs that are not yet confirmed, with their frames, oldest first.
    pub(super) fn unconfirmed_local_inputs(&self, max_count: u32) -> impl Iterator<Item = (Frame, I)> {
        self.active_local_slot().into_iter().flat_map(move |slot| {
            let after =
                self.last_confirmed[slot].frame.max(self.last_local_frame - max_count).max(self.local_seated_from - 1);
            after.through(self.last_local_frame).map(move |frame| (frame, self.row(frame)[slot].unwrap_or_default()))
        })
    }

    /// Fills in the unconfirmed inputs of `frame`, and returns the row to simulate that frame with. A remote player is
    /// predicted to repeat its last confirmed input.
    pub(super) fn predict(&mut self, frame: Frame) -> &[Option<I>] {
        let start = self.row_start(frame);
        let local_slot = self.active_local_slot();
        let row = &mut self.rows[start..start + self.last_confirmed.len()];
        for (slot, (input, last_confirmed)) in row.iter_mut().zip(&self.last_confirmed).enumerate() {
            if frame > last_confirmed.frame && Some(slot) != local_slot {
                *input = last_confirmed.input;
            } else if frame > last_confirmed.frame && frame < self.local_seated_from {
                *input = None;
            }
        }
        row
    }

    /// Returns the inputs that are stored for `frame`.
    pub(super) fn row(&self, frame: Frame) -> &[Option<I>] {
        &self.rows[self.row_start(frame)..][..self.last_confirmed.len()]
    }

    /// Returns the index in `rows` at which the row of `frame` starts.
    fn row_start(&self, frame: Frame) -> usize {
        frame.ring_index(INPUT_QUEUE_FRAMES) * self.last_confirmed.len()
    }

    /// Returns the local player's slot, or `None` if there is no local player or that player has left for good.
    fn active_local_slot(&self) -> Option<usize> {
        self.local_slot.filter(|&slot| self.drop_in || self.last_confirmed[slot].input.is_some())
    }
}
