//! A session's inputs: confirmed, recorded here, or guessed.

use super::Frame;

/// How many frames of input are held, counted from the newest confirmed state.
pub(super) const HELD_FRAMES: u32 = 1024;

/// Why [`Session::confirm`](super::Session::confirm) did not take an input. The session is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// That player's input for that frame is already final, as when a packet repeats an input.
    #[error("the input for that frame is already confirmed")]
    Stale,
    /// The frame before it has not been confirmed, or it is over 1,024 frames ahead. Offer it again later.
    #[error("the input is too far ahead")]
    Early,
    /// The match has no such player.
    #[error("there is no such player")]
    NoSuchPlayer,
}

/// The newest confirmed input of one player. `None` says that its seat is empty.
#[derive(Clone, Copy)]
struct Newest<I> {
    frame: Frame,
    input: Option<I>,
}

pub(super) struct Timeline<I> {
    /// A row for each frame. Once a frame has been simulated, its row is what that simulation used, or a correction.
    rows: Vec<Option<I>>,
    newest: Vec<Newest<I>>,
    local: Option<usize>,
    recorded: Frame,
    /// Whether an empty seat can be taken. If not, `None` is final.
    drop_in: bool,
    local_from: Frame,
}

impl<I: Copy + Eq + Default> Timeline<I> {
    /// Starts after `frame`, with `delay` frames of neutral local input.
    pub(super) fn new(frame: Frame, players: usize, local: Option<usize>, delay: u32) -> Self {
        let input = Some(I::default());
        Timeline {
            rows: vec![input; HELD_FRAMES as usize * players],
            newest: vec![Newest { frame, input }; players],
            local: local.filter(|&slot| slot < players),
            recorded: frame + delay,
            drop_in: false,
            local_from: Frame(0),
        }
    }

    pub(super) fn allow_drop_in(&mut self, local_from: Frame) {
        (self.drop_in, self.local_from) = (true, local_from);
    }

    /// The newest frame whose inputs are all confirmed.
    pub(super) fn known(&self) -> Frame {
        let playing =
            self.newest.iter().filter(|it| self.drop_in || it.input.is_some()).map(|newest| newest.frame).min();
        playing.or_else(|| self.newest.iter().map(|newest| newest.frame).max()).unwrap_or_default()
    }

    /// Makes an input final, and says whether it differs from what its row held.
    pub(super) fn confirm(
        &mut self,
        slot: usize,
        frame: Frame,
        input: Option<I>,
        limit: Frame,
    ) -> Result<bool, Refusal> {
        let start = self.start(frame);
        let newest = self.newest.get_mut(slot).ok_or(Refusal::NoSuchPlayer)?;
        if frame <= newest.frame || (newest.input.is_none() && !self.drop_in) {
            return Err(Refusal::Stale);
        }
        if frame > (newest.frame + 1).min(limit) {
            return Err(Refusal::Early);
        }
        *newest = Newest { frame, input };
        Ok(std::mem::replace(&mut self.rows[start + slot], input) != input)
    }

    /// Gives `input` to each frame up to `last` that has no local input yet.
    pub(super) fn record(&mut self, last: Frame, input: I) {
        let Some(slot) = self.playing_local() else { return };
        for frame in self.recorded.max(self.newest[slot].frame).max(self.local_from - 1).through(last) {
            let start = self.start(frame);
            self.rows[start + slot] = Some(input);
        }
        self.recorded = self.recorded.max(last);
    }

    /// The newest `most` of the local inputs that are recorded and not confirmed.
    pub(super) fn unconfirmed(&self, most: u32) -> impl Iterator<Item = (Frame, I)> {
        self.playing_local().into_iter().flat_map(move |slot| {
            let frames =
                self.newest[slot].frame.max(self.recorded - most).max(self.local_from - 1).through(self.recorded);
            frames.map(move |frame| (frame, self.row(frame)[slot].unwrap_or_default()))
        })
    }

    /// The row to simulate `frame` with. A player who has not been heard from is taken to do what it last did.
    pub(super) fn guess(&mut self, frame: Frame) -> &[Option<I>] {
        let (start, local) = (self.start(frame), self.playing_local());
        let row = &mut self.rows[start..start + self.newest.len()];
        for (slot, (input, newest)) in row.iter_mut().zip(&self.newest).enumerate() {
            if frame > newest.frame && Some(slot) != local {
                *input = newest.input;
            } else if frame > newest.frame && frame < self.local_from {
                *input = None;
            }
        }
        row
    }

    pub(super) fn row(&self, frame: Frame) -> &[Option<I>] {
        &self.rows[self.start(frame)..][..self.newest.len()]
    }

    fn start(&self, frame: Frame) -> usize {
        frame.ring_index(HELD_FRAMES) * self.newest.len()
    }

    fn playing_local(&self) -> Option<usize> {
        self.local.filter(|&slot| self.drop_in || self.newest[slot].input.is_some())
    }
}
