//! Reads the recording of a rollback match. For `tickback replay`, it resimulates the match and checks every frame
//! against the recorded hash. For `tickback inspect`, it describes each frame as JSON. If this program cannot run the
//! recorded game, the review shows the inputs and checks nothing. The inspector is the web page that plays a recording
//! back. A seat is one player's slot in a match.
//!
//! A recording is a series of *segments*, each about a second long. A segment has a `Key` record (a key frame, with the
//! whole state) and then a `Step` record for each frame. A step has a `Cell` for each seat: its input, and whether the
//! server *replaced* that input because the player's own came too late. A match is *refereed* if the server simulated
//! it. A `Desync` record says that, during the match, a client's checksum of a frame differed from the server's or
//! another player's.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::record::{Key, Record, Step, for_each_record};
use super::rules::{self, Rules};
use super::wire::{Cell, Desync, Row};
use super::{DesyncReport, Frame, Game, MAX_SEATS, StepContext};
use crate::mode::{Findings, Incompatible, Recorded, Review, Segment};
use crate::protocol::{Malformed, PlayerId, text};
use crate::time::Tick;

/// Returns the review of a refereed match of `G`. A match that was played under another revision of `G` is not
/// simulated, and shows only its inputs. Fails if the recorded rules cannot be read or played.
pub(super) fn for_refereed_match<G: Game>(recorded: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
    if recorded.revision != G::REVISION {
        return Ok(inputs_only(format!(
            "it was played under revision {} of the game, and this is revision {}",
            recorded.revision,
            G::REVISION
        )));
    }
    let rules: Rules<G::Settings> = recorded.rules()?;
    rules::check::<G>(&rules).map_err(|error| Incompatible::new(format!("its rules are not playable: {error}")))?;
    Ok(Box::new(RollbackReview::<G> { rules: Some(rules), unsimulated_reason: None, replay: None, desync: None }))
}

/// Returns a review that shows a match's inputs without simulating the match. `reason` tells the user why.
pub(super) fn inputs_only(reason: String) -> Box<dyn Review> {
    Box::new(RollbackReview::<UnknownGame> {
        rules: None,
        unsimulated_reason: Some(reason),
        replay: None,
        desync: None,
    })
}

/// A placeholder for a game that this program cannot run. It is never simulated.
#[derive(Clone, Serialize, Deserialize)]
struct UnknownGame;

impl Game for UnknownGame {
    type Input = ();
    type Settings = ();

    fn new(_: &(), _: usize, _: u64) -> UnknownGame {
        UnknownGame
    }

    fn step(&mut self, _: &[Option<()>]) {}
}

/// The reader of one recorded match of `G`.
struct RollbackReview<G: Game> {
    /// The room's rules, or `None` if the match is not simulated.
    rules: Option<Rules<G::Settings>>,
    /// The reason that the match is not simulated. It is removed when it has been reported, so that it is reported
    /// once.
    unsimulated_reason: Option<String>,
    /// The replay that the previous segment left off, or `None` at the start or after a gap or an error.
    replay: Option<Replay<G>>,
    /// The players' states at a desync, as far as they have been read.
    desync: Option<DesyncReport>,
}

/// A match that is being replayed from a key frame.
struct Replay<G> {
    /// The tick of frame 0.
    origin: Tick,
    players: usize,
    /// The newest frame that has been replayed.
    frame: Frame,
    /// The state of `frame`, or `None` if the match is not simulated.
    game: Option<G>,
    /// Whether a frame's hash has differed from the recording. Every later frame would differ too, so none is checked
    /// until the next key frame.
    has_diverged: bool,
}

impl<G: Game> Replay<G> {
    /// Starts a replay at `key`. The state is loaded only if there are `rules` to simulate by.
    fn from_key(key: &Key<'_>, rules: Option<&Rules<G::Settings>>) -> Result<Replay<G>, Malformed> {
        let players = usize::from(key.players);
        if players > MAX_SEATS || rules.is_some_and(|rules| rules.players != players) {
            return Err(Malformed);
        }
        let load = |_| postcard::from_bytes(key.state.ok_or(Malformed)?.0).map_err(|_| Malformed);
        Ok(Replay {
            origin: key.origin,
            players,
            frame: key.frame,
            game: rules.map(load).transpose()?,
            has_diverged: false,
        })
    }

    /// Applies `step`, which must be the next frame, and returns each seat's recorded input.
    fn step<'a>(&mut self, step: &Step<'a>) -> Result<Vec<Cell<'a>>, Malformed> {
        if step.frame != self.frame + 1 {
            return Err(Malformed);
        }
        self.frame = step.frame;
        if let Some(game) = &mut self.game {
            game.step_with(Row::take(&mut &*step.row.0, self.players)?.inputs(), &mut StepContext::at(step.frame));
        }
        let mut row = step.row.0;
        (0..self.players).map(|_| Cell::take(&mut row)).collect()
    }

    /// Returns the room's tick at which `frame` was due.
    fn tick_of(&self, frame: Frame) -> Tick {
        self.origin + frame.0.into()
    }

    /// Applies `step`, and marks each replaced input in `findings`, as an event of that seat's player on the match's
    /// timeline. Counts each late input too. Then records whether the state's hash matches the recorded hash. A
    /// mismatch is attributed to no player.
    fn check_step(&mut self, step: &Step<'_>, findings: &mut Findings) -> Result<(), Malformed> {
        let cells = self.step(step)?;
        let tick = self.tick_of(step.frame);
        for (seat, cell) in (0..).zip(cells) {
            if cell.replaced {
                findings.mark(tick, PlayerId(seat), "replaced_inputs");
            }
            if cell.late {
                findings.count(tick, PlayerId(seat), "late_inputs", 1);
            }
        }
        let Some(game) = self.game.as_ref().filter(|_| !self.has_diverged) else { return Ok(()) };
        let recorded = u64::from_le_bytes(step.hash.ok_or(Malformed)?);
        let replayed = game.state_hash();
        self.has_diverged = recorded != replayed;
        if self.has_diverged {
            let description =
                format!("frame {}: the hash was recorded as {recorded:016x}, and is now {replayed:016x}", step.frame);
            findings.differs(tick, None, description);
        } else {
            findings.agrees();
        }
        Ok(())
    }
}

impl<G: Game> RollbackReview<G> {
    /// Restarts the replay from `key`. Reports a difference if the key's state is not the state that the earlier frames
    /// led to, or at frame 0 the state that the seed gives.
    fn check_key(&mut self, key: &Key<'_>, tick: Tick, findings: &mut Findings) -> Result<(), Malformed> {
        let replay = Replay::<G>::from_key(key, self.rules.as_ref())?;
        let rules_at_start = self.rules.as_ref().filter(|_| key.frame == Frame(0));
        let from_seed = rules_at_start.map(|rules| (key.frame, G::new(&rules.game, rules.players, key.seed)));
        let reached = self
            .replay
            .take()
            .filter(|replay| !replay.has_diverged)
            .and_then(|replay| Some((replay.frame, replay.game?)));
        let expected = reached.or(from_seed).map(|(frame, game)| (frame, game.state_hash()));
        if expected.is_some() && expected != replay.game.as_ref().map(|game| (key.frame, game.state_hash())) {
            findings.differs(
                tick,
                None,
                format_args!("frame {}: the recorded state is not the one reached", key.frame),
            );
        }
        if let Some(reason) = self.unsimulated_reason.take() {
            findings.unchecked(tick, None, format!("the match: {reason}"));
        }
        self.replay = Some(replay);
        Ok(())
    }
}

impl<G: Game> Review for RollbackReview<G> {
    /// Checks each record of `segment`, and adds any differences and the recorded desyncs to `findings`. The replay
    /// carries on from the previous segment only if `segment` follows that segment with no gap.
    fn check(&mut self, segment: &Segment, findings: &mut Findings) -> Result<(), Malformed> {
        if !segment.continues() {
            self.replay = None;
        }
        let result = for_each_record(segment, |tick, record| match record {
            Record::Key(key) => self.check_key(&key, tick, findings),
            Record::Step(step) => self.replay.as_mut().ok_or(Malformed)?.check_step(&step, findings),
            Record::Desync(Desync { frame, player, .. }) => {
                findings.mark(self.replay.as_ref().map_or(tick, |replay| replay.tick_of(frame)), player, "desyncs");
                Ok(())
            }
            Record::DesyncState(piece) => {
                let report = DesyncReport::add_state(&mut self.desync, &piece);
                findings.remark(tick, Some(piece.player), report);
                Ok(())
            }
        });
        if result.is_err() {
            self.replay = None;
        }
        result
    }

    /// Returns the frames of `segment` as JSON, for the inspector to draw.
    fn describe(&self, segment: &Segment) -> Result<String, Malformed> {
        let mut replay: Option<Replay<G>> = None;
        let mut frames = Vec::new();
        let mut desyncs = Vec::new();
        for_each_record(segment, |tick, record| {
            match record {
                Record::Key(key) => {
                    let replay = replay.insert(Replay::from_key(&key, self.rules.as_ref())?);
                    // A later key frame repeats a frame that its own `Step` record describes.
                    if key.frame == Frame(0) {
                        frames.push(describe_frame(replay, tick, &[]));
                    }
                }
                Record::Step(step) => {
                    let replay = replay.as_mut().ok_or(Malformed)?;
                    let cells = replay.step(&step)?;
                    frames.push(describe_frame(replay, replay.tick_of(step.frame), &cells));
                }
                Record::Desync(desync) => desyncs.push(desync),
                Record::DesyncState(_) => {}
            }
            Ok(())
        })?;
        if let Some(last) = frames.last_mut() {
            last["desyncs"] = json!(desyncs);
        }
        Ok(Value::Array(frames).to_string())
    }
}

/// Returns the inspector's JSON for the current frame of `replay`, whose inputs are `cells`. If the match is not
/// simulated, each input is shown in hexadecimal. An input is null if its seat is empty or its bytes do not decode. The
/// `state` field holds the game's `sketch`, which is its own description of a frame for drawing.
fn describe_frame<G: Game>(replay: &Replay<G>, tick: Tick, cells: &[Cell<'_>]) -> Value {
    let describe_input = |bytes: &[u8]| match replay.game {
        Some(_) => super::wire::decode_input::<G::Input>(bytes).ok().and_then(|input| serde_json::to_value(input).ok()),
        None => Some(text::hex(bytes).into()),
    };
    json!({
        "tick": tick,
        "frame": replay.frame,
        "inputs": cells.iter().map(|cell| describe_input(cell.input?)).collect::<Vec<_>>(),
        "replaced": cells.iter().map(|cell| cell.replaced).collect::<Vec<_>>(),
        "state": replay.game.as_ref().and_then(|game| serde_json::to_value(game.sketch()).ok()),
    })
}
