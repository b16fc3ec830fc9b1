//! Simulates a recorded match again, and describes its frames for the inspector.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::record::{self, Key, Step};
use super::rules::{self, Rules};
use super::wire::{Cell, Desync, Row};
use super::{Frame, Game, MAX_SEATS};
use crate::mode::{Findings, Incompatible, Recorded, Review, Segment};
use crate::protocol::{Malformed, PlayerId, text};
use crate::time::Tick;

/// More than a room closes in a second, even while it catches up after a stall.
const MAX_FRAMES: usize = 8192;

/// The review of a refereed match. One of another revision of `G` shows its inputs, and is not simulated.
pub(super) fn refereed<G: Game>(recorded: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
    if recorded.revision != G::REVISION {
        let (then, now) = (recorded.revision, G::REVISION);
        return Ok(inputs_only(format!("it was played under revision {then} of the game, and this is revision {now}")));
    }
    let rules: Rules<G::Settings> = recorded.rules()?;
    rules::check::<G>(&rules).map_err(|error| Incompatible::new(format!("its rules are not playable: {error}")))?;
    Ok(Box::new(RollbackReview::<G> { rules: Some(rules), not_simulated: None, run: None }))
}

pub(super) fn inputs_only(why: String) -> Box<dyn Review> {
    Box::new(RollbackReview::<Unknown> { rules: None, not_simulated: Some(why), run: None })
}

/// Stands for a game that this program cannot run.
#[derive(Clone, Serialize, Deserialize)]
struct Unknown;

impl Game for Unknown {
    type Input = ();
    type Settings = ();

    fn new(_: &(), _: usize, _: u64) -> Unknown {
        Unknown
    }

    fn step(&mut self, _: &[Option<()>]) {}
}

struct RollbackReview<G: Game> {
    /// `None` if the match is not simulated.
    rules: Option<Rules<G::Settings>>,
    /// Why not, until that has been said.
    not_simulated: Option<String>,
    run: Option<Run<G>>,
}

/// The match from a key frame on.
struct Run<G> {
    origin: Tick,
    players: usize,
    frame: Frame,
    game: Option<G>,
    /// Once a frame differs, so do all that follow it, up to the next key frame.
    diverged: bool,
}

impl<G: Game> Run<G> {
    fn from_key(key: &Key<'_>, rules: Option<&Rules<G::Settings>>) -> Result<Run<G>, Malformed> {
        let players = usize::from(key.players);
        if players > MAX_SEATS || rules.is_some_and(|rules| rules.players != players) {
            return Err(Malformed);
        }
        let load = |_| postcard::from_bytes(key.state.ok_or(Malformed)?.0).map_err(|_| Malformed);
        Ok(Run { origin: key.origin, players, frame: key.frame, game: rules.map(load).transpose()?, diverged: false })
    }

    /// Returns each seat's part of the frame.
    fn step<'a>(&mut self, step: &Step<'a>) -> Result<Vec<Cell<'a>>, Malformed> {
        if step.frame != self.frame + 1 {
            return Err(Malformed);
        }
        self.frame = step.frame;
        if let Some(game) = &mut self.game {
            game.step(Row::take(&mut &*step.row.0, self.players)?.inputs());
        }
        let mut row = step.row.0;
        (0..self.players).map(|_| Cell::take(&mut row)).collect()
    }

    fn tick_of(&self, frame: Frame) -> Tick {
        self.origin + frame.0.into()
    }

    fn check_step(&mut self, step: &Step<'_>, findings: &mut Findings) -> Result<(), Malformed> {
        let (cells, tick) = (self.step(step)?, self.tick_of(step.frame));
        let replaced = (0..).zip(cells).filter(|(_, cell)| cell.replaced);
        replaced.for_each(|(seat, _)| findings.mark(tick, PlayerId(seat), "replaced_inputs"));
        let Some(game) = self.game.as_ref().filter(|_| !self.diverged) else { return Ok(()) };
        let (recorded, fresh) = (u64::from_le_bytes(step.hash.ok_or(Malformed)?), game.state_hash());
        self.diverged = recorded != fresh;
        if self.diverged {
            let how =
                format!("frame {}: the hash was recorded as {recorded:016x}, and is now {fresh:016x}", step.frame);
            findings.differs(tick, None, how);
        } else {
            findings.agrees();
        }
        Ok(())
    }
}

impl<G: Game> RollbackReview<G> {
    /// Starts from a key frame, which must be where the frames before it, or else the seed, lead.
    fn check_key(&mut self, key: &Key<'_>, tick: Tick, findings: &mut Findings) -> Result<(), Malformed> {
        let run = Run::<G>::from_key(key, self.rules.as_ref())?;
        let start = self.rules.as_ref().filter(|_| key.frame == Frame(0));
        let start = start.map(|rules| (key.frame, G::new(&rules.game, rules.players, key.seed)));
        let reached = self.run.take().filter(|run| !run.diverged).and_then(|run| Some((run.frame, run.game?)));
        let expected = reached.or(start).map(|(frame, game)| (frame, game.state_hash()));
        if expected.is_some() && expected != run.game.as_ref().map(|game| (key.frame, game.state_hash())) {
            findings.differs(
                tick,
                None,
                format_args!("frame {}: the recorded state is not the one reached", key.frame),
            );
        }
        self.not_simulated
            .take()
            .into_iter()
            .for_each(|why| findings.unchecked(tick, None, format!("the match: {why}")));
        self.run = Some(run);
        Ok(())
    }
}

impl<G: Game> Review for RollbackReview<G> {
    fn check(&mut self, segment: &Segment, findings: &mut Findings) -> Result<(), Malformed> {
        self.run.take_if(|_| !segment.continues());
        let checked = each_record(segment, |tick, record| match record {
            Record::Key(key) => self.check_key(&key, tick, findings),
            Record::Step(step) => self.run.as_mut().ok_or(Malformed)?.check_step(&step, findings),
            Record::Desync(Desync { frame, player, .. }) => {
                findings.mark(self.run.as_ref().map_or(tick, |run| run.tick_of(frame)), player, "desyncs");
                Ok(())
            }
        });
        self.run.take_if(|_| checked.is_err());
        checked
    }

    fn describe(&self, segment: &Segment) -> Result<String, Malformed> {
        let (mut run, mut moments, mut desyncs) = (None::<Run<G>>, Vec::new(), Vec::new());
        each_record(segment, |tick, record| {
            match record {
                Record::Key(key) => {
                    let run = run.insert(Run::from_key(&key, self.rules.as_ref())?);
                    // Later key frames repeat a frame that has been described with its inputs.
                    moments.extend((key.frame == Frame(0)).then(|| moment(run, tick, &[])));
                }
                Record::Step(step) => {
                    let run = run.as_mut().ok_or(Malformed)?;
                    let cells = run.step(&step)?;
                    moments.push(moment(run, run.tick_of(step.frame), &cells));
                }
                Record::Desync(desync) => desyncs.push(desync),
            }
            Ok(())
        })?;
        if let Some(last) = moments.last_mut() {
            last["desyncs"] = json!(desyncs);
        }
        Ok(Value::Array(moments).to_string())
    }
}

fn moment<G: Game>(run: &Run<G>, tick: Tick, cells: &[Cell<'_>]) -> Value {
    let input = |bytes: &[u8]| match run.game {
        Some(_) => super::wire::decode_input::<G::Input>(bytes).ok().and_then(|it| serde_json::to_value(it).ok()),
        None => Some(text::hex(bytes).into()),
    };
    json!({
        "tick": tick,
        "frame": run.frame,
        "inputs": cells.iter().map(|cell| input(cell.input?)).collect::<Vec<_>>(),
        "replaced": cells.iter().map(|cell| cell.replaced).collect::<Vec<_>>(),
        "state": run.game.as_ref().and_then(|game| serde_json::to_value(game.sketch()).ok()),
    })
}

enum Record<'a> {
    Key(Key<'a>),
    Step(Step<'a>),
    Desync(Desync),
}

fn each_record<'a>(
    segment: &'a Segment,
    mut visit: impl FnMut(Tick, Record<'a>) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    let mut frames = 0;
    for (tick, message) in segment.ticks().flat_map(|(tick, records)| records.map(move |record| (tick, record))) {
        let message = message?;
        frames += usize::from(matches!(message.tag, record::KEY | record::STEP));
        match message.tag {
            _ if frames > MAX_FRAMES => return Err(Malformed),
            record::KEY => visit(tick, Record::Key(message.decode()?))?,
            record::STEP => visit(tick, Record::Step(message.decode()?))?,
            record::DESYNC => visit(tick, Record::Desync(message.decode()?))?,
            _ => {}
        }
    }
    Ok(())
}
