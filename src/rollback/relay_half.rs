//! The client of a relay room, for a game that keeps its own state.

use std::collections::VecDeque;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::fight::Fight;
use super::game::hash_of;
use super::predictor::{Predictor, Work};
use super::request::{Next, Requests};
use super::rules::Rules;
use super::wire::{Begin, Desync, Down};
use super::{Advance, Frame, MAX_SEATS, RawInput, Request, Stats};
use crate::mode::{ClientHalf, Incompatible, Uplink};
use crate::protocol::{Malformed, Message, Notice, PlayerId, Welcome};
use crate::time::{Clock, Pace};

/// Past this many requests that have not been taken, no more frames are asked for. One advance makes under 1,200.
const MAX_WAITING: usize = 2048;
/// Past this many notices that have not been taken, the oldest are dropped.
const MAX_NOTICES: usize = 4096;

/// Plays or watches in a [`Relay`](super::Relay) room by asking the game to save, load and advance. It is for a game
/// that cannot be a [`Game`](super::Game), such as one in a scripting language.
///
/// After each update of the connection, carry out every [`next_request`](Self::next_request), and then draw.
pub struct RelayHalf {
    rules: Rules<Value>,
    me: PlayerId,
    fight: Option<(Fight, Predictor<RawInput>)>,
    /// False from a rejoin until the next `Begin`.
    current: bool,
    /// How many times it has begun.
    begun: u64,
    input: RawInput,
    pace: Pace,
    /// Its `replaced_inputs` leaves out the current match.
    stats: Stats,
    requests: Requests<Confirmation>,
    has_skipped_a_save: bool,
    notices: VecDeque<Notice>,
}

/// What to do with a frame that has become final, once the game has saved it.
struct Confirmation {
    /// Its hash is for the room only if there has been no `Begin` since.
    begun: u64,
    is_new: bool,
}

impl RelayHalf {
    /// A client for the room that sent `welcome`, which must be a relay.
    pub fn new(welcome: &Welcome) -> Result<RelayHalf, Incompatible> {
        let rules = welcome.rules::<Rules<Value>>().ok().filter(|it| it.relay && (1..=MAX_SEATS).contains(&it.players));
        let refusal = || format!("the room's mode is {:?}, and this game needs `mode = \"relay\"`", welcome.mode);
        Ok(RelayHalf {
            rules: rules.ok_or_else(|| Incompatible::new(refusal()))?,
            me: welcome.player.id,
            fight: None,
            current: false,
            begun: 0,
            input: RawInput::default(),
            pace: Pace::default(),
            stats: Stats::default(),
            requests: Requests::new(),
            has_skipped_a_save: false,
            notices: VecDeque::new(),
        })
    }

    /// The `game` table of the room's config.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        T::deserialize(&self.rules.game).map_err(|_| Malformed)
    }

    /// Sets what the player is holding. It is read once a tick, so hold a press until [`frame`](Self::frame) has
    /// changed.
    pub fn set_input(&mut self, input: RawInput) {
        self.input = input;
    }

    /// The next thing for the game to do. When there is none, its state is the one to draw: predicted during a match,
    /// and confirmed after it. To pass over a [`Request::Save`] closes the client.
    pub fn next_request(&mut self) -> Option<Request> {
        loop {
            match self.requests.next()? {
                Next::Request(request) => return Some(request),
                Next::Unanswered => {
                    self.has_skipped_a_save = true;
                    return None;
                }
                Next::Look(frame, saved, Confirmation { begun, is_new }) => {
                    if let Some((fight, _)) = self.fight.as_mut().filter(|_| begun == self.begun) {
                        fight.report(frame, hash_of(&saved.state), || saved.scores.clone());
                    }
                    if is_new {
                        self.stats.frames += 1;
                        return Some(Request::Confirmed { frame, state: saved.state.clone() });
                    }
                }
            }
        }
    }

    /// Answers a [`Request::Save`]. Once the match is over, give each seat's score too. It ends when all have.
    pub fn save(&mut self, state: &[u8], scores: Option<&[i32]>) {
        self.requests.save(state, scores);
    }

    /// The oldest notice that has not been taken. The last 4,096 are kept.
    pub fn next_notice(&mut self) -> Option<Notice> {
        self.notices.pop_front()
    }

    /// The newest frame that has been asked for.
    pub fn frame(&self) -> Frame {
        self.fight.as_ref().map_or(Frame(0), |(_, predictor)| predictor.frame())
    }

    /// What it has counted so far.
    pub fn stats(&self) -> Stats {
        let replaced = self.fight.as_ref().map_or(0, |(fight, _)| fight.replaced.into());
        Stats { replaced_inputs: self.stats.replaced_inputs + replaced, ..self.stats }
    }

    fn begin(&mut self, begin: &Begin<'_>) -> Result<(), Malformed> {
        let (mut next, predictor) = Fight::new(begin, &self.rules)?;
        if begin.state.is_some() {
            return Err(Malformed);
        }
        if let Some(known) = self.fight.as_ref().map(|(_, predictor)| predictor.known_frame()) {
            // Frames that came in the same update as this message would otherwise never be announced.
            self.advance_to(known);
        }
        if self.fight.as_ref().is_some_and(|(fight, _)| !next.follow(fight)) {
            self.stats = self.stats();
        }
        if self.requests.len() >= MAX_WAITING {
            self.requests.clear();
        }
        self.requests.start(begin.seed, self.rules.players, next.seat, predictor.states());
        (self.fight, self.current, self.begun) = (Some((next, predictor)), true, self.begun + 1);
        Ok(())
    }

    fn advance_to(&mut self, target: Frame) -> Option<Advance> {
        let (fight, predictor) = self.fight.as_mut().filter(|_| self.requests.len() < MAX_WAITING)?;
        let advance = predictor.advance_to(target, self.input, |work, frame, inputs| match work {
            Work::Simulate => self.requests.simulate(frame, inputs),
            Work::Confirm => {
                self.requests.look_at(frame, Confirmation { begun: self.begun, is_new: fight.announce(frame) });
            }
        });
        if fight.last.is_some() {
            self.requests.go_to(predictor.confirmed_frame());
        }
        self.stats.count(advance);
        Some(advance)
    }
}

impl ClientHalf for RelayHalf {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        match (Down::decode(message)?, self.fight.as_mut().filter(|_| self.current)) {
            (Down::Begin(begin), _) => self.begin(&begin)?,
            (Down::Frames(frames), Some((fight, predictor))) => {
                fight.take_frames(&frames, predictor, |bytes| RawInput::new(bytes).ok_or(Malformed))?;
            }
            (Down::End(last), Some((fight, _))) => fight.last = Some(last),
            (Down::Desync(Desync { frame, player, other }), _) => {
                self.stats.desyncs += 1;
                if self.requests.len() < 2 * MAX_WAITING {
                    let other = if player == self.me { other } else { Some(player) };
                    self.requests.tell(Request::Desync { frame, other });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn notice(&mut self, notice: &Notice) {
        if self.notices.len() == MAX_NOTICES {
            self.notices.pop_front();
        }
        self.notices.push_back(notice.clone());
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        if self.has_skipped_a_save {
            uplink.problem = Some("the game was asked to save its state, and took another request instead".into());
        }
        let Some((fight, _)) = self.fight.as_mut().filter(|_| self.current) else { return };
        let Some(turn) = fight.turn(clock, &mut self.pace) else { return };
        let Some((advance, (fight, predictor))) = self.advance_to(turn.target).zip(self.fight.as_mut()) else { return };
        self.stats.stalls += turn.stalls(advance, predictor.frame());
        fight.send(predictor, uplink);
    }

    fn rejoined(&mut self) {
        self.current = false;
    }

    fn change_map(&mut self, welcome: &Welcome) -> Result<(), Incompatible> {
        (self.rules, self.stats) = (RelayHalf::new(welcome)?.rules, self.stats());
        (self.fight, self.pace) = (None, Pace::default());
        Ok(())
    }
}
