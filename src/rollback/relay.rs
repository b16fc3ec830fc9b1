//! The mode in which the server confirms inputs and simulates nothing.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::bot::{self, VOCABULARY};
use super::log::Log;
use super::room::Authority;
use super::rules::Rules;
use super::seat::{Coop, Seats};
use super::wire::Finish;
use super::{Frame, Game, MAX_SEATS};
use crate::mode::{Blueprint, Bot, Incompatible, Mode, Recorded, Review, SettingError, Setup, Vocabulary};
use crate::protocol::{EndReason, Malformed, PlayerId, Welcome};
use crate::time::TICK_RATE;

/// Late joiners need the whole log, so a match ends when it has grown to this.
const MAX_LOG_BYTES: usize = 16 << 20;
/// How long a player who says that the match is over waits for the others to say so.
const FINISH_WAIT_FRAMES: u32 = 30 * TICK_RATE;

type NewBot = fn(&Welcome, u64) -> Result<Box<dyn Bot>, Incompatible>;

/// The mode `relay`, for a game whose simulation is not in Rust.
///
/// Inputs are opaque bytes with the same deadlines as in a refereed room. Clients' hashes are compared with each
/// other, a late joiner replays the match from frame 0, and the result is the one that all players report.
pub struct Relay {
    new_bot: NewBot,
}

impl Relay {
    /// The mode, with bots that play `G`. The server never runs `G`, and its clients may play anything.
    pub fn with_bots<G: Game>() -> Relay {
        Relay { new_bot: bot::new::<G> }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    time_limit_s: u32,
    /// Passed to clients unread.
    game: Map<String, Value>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { time_limit_s: 3600, game: Map::new() }
    }
}

impl Mode for Relay {
    fn name(&self) -> &str {
        "relay"
    }

    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError> {
        let Settings { time_limit_s, game } = setup.settings()?;
        SettingError::within("time_limit_s", time_limit_s, 1..=3 * 3600)?;
        let coop = setup.settings::<Coop>()?;
        let rules = Rules::read::<ResultCollector>(setup, 2, 1..=MAX_SEATS, coop, |_| Ok(game))?;
        let last = Frame(time_limit_s * TICK_RATE);
        Ok(rules.blueprint(coop, move || ResultCollector { last, ..ResultCollector::default() }))
    }

    fn review(&self, _: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
        Ok(super::review::inputs_only("a relay room leaves the simulation to its clients".into()))
    }

    fn vocabulary(&self) -> Vocabulary {
        VOCABULARY
    }

    fn bot(&self, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
        (self.new_bot)(welcome, seed)
    }
}

/// Collects the players' accounts of how the match ended.
#[derive(Default)]
struct ResultCollector {
    last: Frame,
    claims: [Option<(Frame, Vec<i32>)>; MAX_SEATS],
    /// When the claims that are waiting become a dispute.
    deadline: Option<Frame>,
    agreed: Vec<i32>,
}

impl Authority for ResultCollector {
    const SIMULATES: bool = false;

    fn start(&mut self, _: u64) {
        *self = ResultCollector { last: self.last, ..ResultCollector::default() };
    }

    fn check_input(&self, _: &[u8]) -> Result<(), Malformed> {
        Ok(())
    }

    fn step(&mut self, _: &[u8]) -> Option<u64> {
        None
    }

    fn state(&self) -> Option<Vec<u8>> {
        None
    }

    fn finish(&mut self, player: PlayerId, finish: Finish) {
        self.claims[player.slot()].get_or_insert((finish.frame, finish.scores));
    }

    fn reseat(&mut self, player: PlayerId) {
        self.claims[player.slot()] = None;
    }

    fn outcome(&mut self, seats: &Seats, log: &Log) -> Option<EndReason> {
        let claims = |taken: bool| {
            seats.all.iter().zip(&self.claims).filter(move |(seat, _)| seat.taken == taken).map(|(_, it)| it.as_ref())
        };
        let (present, departed) = (claims(true), claims(false).flatten());
        // A player who has left can second a result but not dispute one, or anyone could spoil a match on the way out.
        let first = present.clone().flatten().next().or(departed.clone().next());
        if let Some(first) = first.filter(|&first| present.clone().all(|claim| claim == Some(first)))
            && present.clone().count() + departed.clone().filter(|&claim| claim == first).count() >= seats.quorum
        {
            self.agreed = first.1.clone();
            return Some(EndReason::LIMIT);
        }
        let is_out_of_time = log.closed() >= self.last || log.bytes() >= MAX_LOG_BYTES;
        if first.is_none() {
            self.deadline = None;
            if !seats.are_enough() {
                return Some(seats.reason_for_too_few());
            }
            return is_out_of_time.then_some(EndReason::UNREPORTED);
        }
        // Someone has reported, so from here on nobody wins by forfeit: the report is seconded, or it is disputed.
        if is_out_of_time || present.clone().count() + departed.count() < seats.quorum {
            return Some(EndReason::DISPUTED);
        }
        if seats.are_enough() && present.clone().all(|claim| claim.is_none()) {
            // Only players who have left have reported, and the others play on.
            self.deadline = None;
            return None;
        }
        let deadline = *self.deadline.get_or_insert(log.closed() + FINISH_WAIT_FRAMES);
        (present.clone().all(|claim| claim.is_some()) || log.closed() >= deadline).then_some(EndReason::DISPUTED)
    }

    fn score(&self, player: PlayerId) -> i32 {
        self.agreed.get(player.slot()).copied().unwrap_or(0)
    }
}
