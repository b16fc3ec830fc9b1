//! The inputs of every player for the frames that a rollback session is working on. Each input is either confirmed
//! (final), added by a local player and not yet confirmed, or predicted. The `Predictor` owns the queue, and learns
//! from it whether a confirmed input differs from the input that was simulated.

use super::Frame;
use crate::protocol::PlayerId;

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
    /// The players on this machine. A spectator has none.
    local_players: Vec<PlayerId>,
    /// The newest frame that has been given a local input.
    last_local_frame: Frame,
    /// Whether an empty seat can be taken again. If not, a confirmed `None` holds for the rest of the match.
    drop_in: bool,
    /// The first frame that the local players play. Their seats are empty in earlier frames.
    local_seated_from: Frame,
}

impl<I: Copy + Eq + Default> InputQueue<I> {
    /// Creates a queue with no local player that starts after `frame`. Any local player's first `input_delay` frames
    /// have the neutral input, which is `I::default()`.
    pub(super) fn new(frame: Frame, players: usize, input_delay: u32) -> Self {
        let input = Some(I::default());
        InputQueue {
            rows: vec![input; INPUT_QUEUE_FRAMES as usize * players],
            last_confirmed: vec![LastConfirmed { frame, input }; players],
            local_players: Vec::new(),
            last_local_frame: frame + input_delay,
            drop_in: false,
            local_seated_from: Frame(0),
        }
    }

    /// Makes `player` the next local player, unless it is one already or the match has no such player.
    pub(super) fn add_local_player(&mut self, player: PlayerId) {
        if player.slot() < self.last_confirmed.len() && !self.local_players.contains(&player) {
            self.local_players.push(player);
        }
    }

    pub(super) fn local_players(&self) -> &[PlayerId] {
        &self.local_players
    }

    /// Iterates over the remote players whose seats are taken, each with its newest confirmed input and that input's
    /// frame.
    pub(super) fn remote_inputs(&self) -> impl Iterator<Item = (PlayerId, Frame, I)> {
        let remote = (0..).map(PlayerId).zip(&self.last_confirmed).filter(|(id, _)| !self.local_players.contains(id));
        remote.filter_map(|(player, last)| Some((player, last.frame, last.input?)))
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

    /// Stores `inputs`, which are in the order of the local players, for each frame up to `last` that has no local
    /// inputs yet. A local player with no entry has the neutral input.
    pub(super) fn add_local_inputs(&mut self, last: Frame, inputs: &[I]) {
        for (index, &player) in self.local_players.iter().enumerate() {
            let Some(confirmed) = self.confirmed_local_frame(player) else { continue };
            for frame in confirmed.max(self.last_local_frame).through(last) {
                let start = self.row_start(frame);
                self.rows[start + player.slot()] = Some(inputs.get(index).copied().unwrap_or_default());
            }
        }
        self.last_local_frame = self.last_local_frame.max(last);
    }

    /// Returns the newest `max_count` inputs of the local `player` that are not yet confirmed, with their frames,
    /// oldest first.
    pub(super) fn unconfirmed_local_inputs(
        &self,
        player: PlayerId,
        max_count: u32,
    ) -> impl Iterator<Item = (Frame, I)> {
        let confirmed = self.confirmed_local_frame(player).unwrap_or(self.last_local_frame);
        let frames = confirmed.max(self.last_local_frame - max_count).through(self.last_local_frame);
        frames.map(move |frame| (frame, self.row(frame)[player.slot()].unwrap_or_default()))
    }

    /// Fills in the unconfirmed inputs of `frame`, and returns the row to simulate that frame with. `guess` predicts a
    /// remote player's input from its last confirmed input.
    pub(super) fn predict(&mut self, frame: Frame, guess: impl Fn(PlayerId, I) -> I) -> &[Option<I>] {
        let start = self.row_start(frame);
        for (player, last_confirmed) in (0..).map(PlayerId).zip(&self.last_confirmed) {
            if frame <= last_confirmed.frame {
                continue;
            }
            if self.confirmed_local_frame(player).is_none() {
                self.rows[start + player.slot()] = last_confirmed.input.map(|last| guess(player, last));
            } else if frame < self.local_seated_from {
                self.rows[start + player.slot()] = None;
            }
        }
        self.row(frame)
    }

    /// Returns the inputs that are stored for `frame`.
    pub(super) fn row(&self, frame: Frame) -> &[Option<I>] {
        &self.rows[self.row_start(frame)..][..self.last_confirmed.len()]
    }

    /// Returns the index in `rows` at which the row of `frame` starts.
    fn row_start(&self, frame: Frame) -> usize {
        frame.ring_index(INPUT_QUEUE_FRAMES) * self.last_confirmed.len()
    }

    /// Returns the newest frame for which the local `player` has no input left to give. Returns `None` if the player is
    /// not local, or has left for good.
    fn confirmed_local_frame(&self, player: PlayerId) -> Option<Frame> {
        let last_confirmed = self.last_confirmed.get(player.slot()).filter(|_| self.local_players.contains(&player))?;
        (self.drop_in || last_confirmed.input.is_some()).then(|| last_confirmed.frame.max(self.local_seated_from - 1))
    }
}
