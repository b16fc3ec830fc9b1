//! Plays a recorded rollback match through the game's own code.
//!
//! A relay room cannot simulate its game, so its recording holds only the seed and the inputs. A [`RecordedMatch`] is
//! that part of a recording. A Rust [`Game`] can [`play`](RecordedMatch::play) it directly, and a [`Playback`] drives a
//! game that keeps its own state with the same requests as a live match. A seat is one player's slot in a match.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::input_log::InputLog;
use super::record::{Record, for_each_record};
use super::request::{QueueOutput, RequestQueue};
use super::rules::{self, Rules};
use super::wire::{Cell, Row};
use super::{Confirmed, DesyncReport, Frame, Game, MAX_SEATS, RawInput, Request, StepContext};
use crate::mode::{Incompatible, Segment};
use crate::protocol::Malformed;

/// The most memory that a match's inputs may take. This is four times the limit of a relayed match.
const MAX_LOG_BYTES: usize = 64 << 20;

/// The seed, the settings and the inputs of a recorded rollback match. `tickback::playback::open` reads one from a
/// file.
#[derive(Debug)]
pub struct RecordedMatch {
    rules: Rules<Value>,
    /// The match's seed, once the first key frame has been read.
    seed: Option<u64>,
    log: InputLog,
    desync: Option<DesyncReport>,
    /// Whether the inputs reach the end of the match.
    pub(crate) is_complete: bool,
}

impl RecordedMatch {
    /// Starts to read the match whose recording has these `rules`. Returns `None` unless they are a rollback room's
    /// rules.
    pub(crate) fn new(rules: &Value) -> Option<RecordedMatch> {
        let rules: Rules<Value> = serde::Deserialize::deserialize(rules).ok()?;
        let recorded = RecordedMatch { rules, seed: None, log: InputLog::default(), desync: None, is_complete: false };
        (1..=MAX_SEATS).contains(&recorded.players()).then_some(recorded)
    }

    /// Adds the next `segment` of the recording. Fails, keeping the frames so far, if a record does not decode, if a
    /// frame is missing, or if the match is too long.
    pub(crate) fn add_segment(&mut self, segment: &Segment) -> Result<(), Malformed> {
        for_each_record(segment, |_, record| {
            match record {
                Record::Key(key) => _ = self.seed.get_or_insert(key.seed),
                Record::Step(step) => {
                    Row::<()>::take(&mut &*step.row.0, self.players())?;
                    let is_next = self.seed.is_some() && step.frame == self.last_frame() + 1;
                    if !is_next || self.log.size_bytes() >= MAX_LOG_BYTES {
                        return Err(Malformed);
                    }
                    self.log.push(step.row.0, None);
                }
                Record::DesyncState(piece) => _ = DesyncReport::add_state(&mut self.desync, &piece),
                Record::Desync(_) => {}
            }
            Ok(())
        })
    }

    /// Returns the seed from which the game creates frame 0.
    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    /// Returns the number of seats.
    pub fn players(&self) -> usize {
        self.rules.players
    }

    /// Deserialises the game's settings. In a relay room, they are the `game` table of the room's config.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        T::deserialize(&self.rules.game).map_err(|_| Malformed)
    }

    /// Returns the last frame that can be played.
    pub fn last_frame(&self) -> Frame {
        self.log.confirmed_frame()
    }

    /// Returns whether the last frame is the end of the match. It is not if the file is cut short, is damaged or has a
    /// gap, since no frame after a missing input can be played.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Returns the players' states in the first frame that desynced, if the match had a desync and they were saved.
    pub fn desync(&self) -> Option<&DesyncReport> {
        self.desync.as_ref()
    }

    /// Returns each seat's input in `frame`, which is `None` for an empty seat. The list is empty if the match has no
    /// such frame.
    pub fn inputs(&self, frame: Frame) -> Vec<Option<RawInput>> {
        let mut row = self.row(frame);
        (0..self.players()).map_while(|_| Some(Cell::take(&mut row).ok()?.input.and_then(RawInput::new))).collect()
    }

    /// Plays the whole match with the Rust game `G`, calls `on_frame` after each frame, and returns the last state.
    /// Fails if `G` cannot be played by the recorded settings.
    pub fn play<G: Game>(&self, mut on_frame: impl FnMut(Confirmed<'_, G>)) -> Result<G, Incompatible> {
        let rules: Rules<G::Settings> =
            serde_json::to_value(&self.rules).and_then(serde_json::from_value).map_err(|_| Malformed)?;
        rules::check::<G>(&rules).map_err(|error| Incompatible::new(format!("its rules are not playable: {error}")))?;
        let mut game = G::new(&rules.game, rules.players, self.seed());
        for frame in Frame(0).through(self.last_frame()) {
            let row = Row::take(&mut self.row(frame), rules.players)?;
            game.step_with(row.inputs(), &mut StepContext::at(frame));
            on_frame(Confirmed { frame, game: &game, inputs: row.inputs() });
        }
        Ok(game)
    }

    /// Returns the encoded inputs of `frame`, or no bytes if the match has no such frame.
    fn row(&self, frame: Frame) -> &[u8] {
        self.log.rows(frame - 1, frame, usize::MAX).map_or(&[], |(row, _)| row)
    }
}

/// Plays a [`RecordedMatch`] by making the same requests as a [`RelayHalf`](super::RelayHalf) makes of a spectator.
/// Call [`seek`](Self::seek), and then carry out every request that [`next_request`](Self::next_request) returns.
pub struct Playback {
    recorded: RecordedMatch,
    requests: RequestQueue<()>,
    /// The newest frame whose requests have been queued.
    frame: Frame,
    /// The frame that the latest seek asked for.
    target: Frame,
}

impl Playback {
    /// Creates a playback whose first requests start the match at frame 0.
    pub fn new(recorded: RecordedMatch) -> Playback {
        let mut playback = Playback { recorded, requests: RequestQueue::new(), frame: Frame(0), target: Frame(0) };
        playback.restart();
        playback
    }

    /// Returns the match that is being played.
    pub fn recorded(&self) -> &RecordedMatch {
        &self.recorded
    }

    /// Returns the newest frame that the game has been asked to simulate.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// Plays on to `frame`, or to the last frame if that is earlier. Going back starts the match again from frame 0.
    /// Only the effects of the last half second before `frame` are played.
    pub fn seek(&mut self, frame: Frame) {
        self.target = frame.min(self.recorded.last_frame());
        if self.target < self.frame {
            self.restart();
        }
    }

    /// Returns the next request for the game to carry out. Returns `None` once the game has reached the frame of the
    /// latest seek, and while a `Save` is unanswered. A recorded desync comes as [`Request::DesyncStates`], just after
    /// its frame.
    pub fn next_request(&mut self) -> Option<Request> {
        loop {
            match self.requests.next() {
                Some(QueueOutput::Request(request)) => return Some(request),
                Some(QueueOutput::Inspect(frame, saved, ())) => {
                    return Some(Request::Confirmed { frame, state: saved.state.clone() });
                }
                None if self.frame < self.target => self.queue_next_frame(),
                None | Some(QueueOutput::SaveUnanswered) => return None,
            }
        }
    }

    /// Answers a [`Request::Save`] with the game's serialised `state`.
    pub fn save(&mut self, state: &[u8]) {
        self.requests.save(state, None);
    }

    /// Emits an effect from the frame of the current [`Request::Advance`]. It comes back as a [`Request::Effect`].
    pub fn emit_effect(&mut self, name: &str, value: i32) {
        self.requests.effects.emit(name, value);
    }

    fn restart(&mut self) {
        self.frame = Frame(0);
        self.requests.clear();
        self.requests.start(self.recorded.seed(), self.recorded.players(), &[], 1);
    }

    fn queue_next_frame(&mut self) {
        self.frame = self.frame + 1;
        self.requests.simulate(self.frame, &self.recorded.inputs(self.frame), false, self.target);
        self.requests.settle_effects(self.frame);
        self.requests.inspect(self.frame, ());
        if let Some(report) = self.recorded.desync().filter(|report| report.frame == self.frame) {
            self.requests.push(Request::DesyncStates(report.clone()));
        }
    }
}
