//! The rollback mode in which the server confirms inputs but does not simulate the game. The server therefore has no
//! result of its own. Each room's [`ResultCollector`] gathers the results that the players report, and ends the match
//! as agreed, disputed or unreported. A seat is one player's slot in a match. The *quorum* is the fewest players with
//! which a match can continue.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::authority::Authority;
use super::bot;
use super::input_log::InputLog;
use super::rules::Rules;
use super::seat::{CoopSettings, Seats};
use super::wire::Finish;
use super::{Frame, Game, MAX_SEATS};
use crate::mode::{Blueprint, Bot, Incompatible, Mode, Recorded, Review, SettingError, Setup, Vocabulary};
use crate::protocol::{EndReason, Malformed, PlayerId, Welcome};
use crate::time::TICK_RATE;

/// The size of input log at which a match ends. The log cannot be trimmed, because a late joiner needs all of it.
const MAX_LOG_BYTES: usize = 16 << 20;
/// How long the room waits for the other players' results after the first player has reported a result.
const FINISH_WAIT_FRAMES: u32 = 30 * TICK_RATE;
const MAX_TIME_LIMIT_S: u32 = 3 * 3600;
const DEFAULT_PLAYERS: usize = 2;

/// A function that creates a bot from a seed and a welcome, which is the message with which a room lets a client in.
type NewBot = fn(&Welcome, u64) -> Result<Box<dyn Bot>, Incompatible>;

/// The mode `relay`, for a game whose simulation is not in Rust.
///
/// Inputs are opaque bytes, with the same deadlines as in a refereed room, whose server does simulate the game. The
/// clients' checksums are compared with each other, a late joiner replays the match from frame 0, and the players must
/// all report the same result.
pub struct Relay {
    new_bot: NewBot,
}

impl Relay {
    /// Creates the mode, with bots that play `G`. The room never simulates `G`, and its clients may play any game.
    pub fn with_bots<G: Game>() -> Relay {
        Relay { new_bot: bot::new_bot::<G> }
    }
}

/// The keys that only a relay room has in its config table.
#[derive(Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    /// The longest that a match may last, in seconds.
    time_limit_s: u32,
    /// The game's own settings, which the server passes to clients without reading them.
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

    /// Checks a room's table in the config, and returns the blueprint from which the server opens such rooms.
    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError> {
        let Settings { time_limit_s, game } = setup.settings()?;
        SettingError::within("time_limit_s", time_limit_s, 1..=MAX_TIME_LIMIT_S)?;
        let coop = setup.settings::<CoopSettings>()?;
        let rules = Rules::read::<ResultCollector>(setup, DEFAULT_PLAYERS, 1..=MAX_SEATS, coop, |_| Ok(game))?;
        let last_frame = Frame(time_limit_s * TICK_RATE);
        Ok(rules.blueprint(coop, move || ResultCollector { last_frame, ..ResultCollector::default() }))
    }

    /// Returns a reader for a recording's inputs only, since the server does not have the game.
    fn review(&self, _: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
        Ok(super::review::inputs_only("a relay room leaves the simulation to its clients".into()))
    }

    /// Returns the words that a bot script may use for this mode.
    fn vocabulary(&self) -> Vocabulary {
        bot::vocabulary()
    }

    /// Creates a bot for the room that sent `welcome`. `seed` determines the bot's choices.
    fn bot(&self, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
        (self.new_bot)(welcome, seed)
    }
}

/// One player's report of how the match ended. Two players agree only if both fields are equal.
#[derive(PartialEq)]
struct Claim {
    /// The first frame in which the game was over.
    frame: Frame,
    /// The final score of each seat.
    scores: Vec<i32>,
}

/// The part of a relay room that decides how the match ends, from the results that the players report.
#[derive(Default)]
struct ResultCollector {
    /// The frame at which the time limit is reached.
    last_frame: Frame,
    /// The first result that each seat's player reported, or `None` until the player reports one.
    claims: [Option<Claim>; MAX_SEATS],
    /// The frame at which the match ends as disputed, if some players have still not reported a result.
    dispute_deadline: Option<Frame>,
    /// The score of each seat. It is empty unless the players have agreed on a result.
    agreed_scores: Vec<i32>,
}

impl Authority for ResultCollector {
    const SIMULATES: bool = false;

    /// Forgets the previous match's claims, as a new match starts.
    fn start(&mut self, _: u64) {
        *self = ResultCollector { last_frame: self.last_frame, ..ResultCollector::default() };
    }

    /// Accepts any bytes, because only the clients can interpret an input.
    fn check_input(&self, _: &[u8]) -> Result<(), Malformed> {
        Ok(())
    }

    /// Returns no checksum, because the server does not simulate the game.
    fn step(&mut self, _: Frame, _: &[u8]) -> Option<u64> {
        None
    }

    /// Returns no state for a late joiner, because the server does not simulate the game.
    fn state(&self) -> Option<Vec<u8>> {
        None
    }

    /// Stores the result that `player` claims. Only the player's first claim counts.
    fn receive_result(&mut self, player: PlayerId, finish: Finish) {
        self.claims[player.slot()].get_or_insert(Claim { frame: finish.frame, scores: finish.scores });
    }

    /// Forgets the claim from the seat of `player`, which a newcomer has taken.
    fn reseat(&mut self, player: PlayerId) {
        self.claims[player.slot()] = None;
    }

    /// Returns why the match is over, or `None` while the match goes on. An agreed result gives `LIMIT`, which is the
    /// reason for any match that was played to its end. `log` holds the match's confirmed inputs.
    fn outcome(&mut self, seats: &Seats, log: &InputLog) -> Option<EndReason> {
        // Each client's claim, for the clients that are present or for those that have left. A guest's owner reports
        // for it.
        let claims_where = |is_taken: bool| {
            let seats_and_claims = seats.all.iter().zip(&self.claims);
            let of_clients = seats_and_claims.filter(move |(seat, _)| seat.is_taken() == is_taken && !seat.is_guest);
            of_clients.map(|(_, claim)| claim.as_ref())
        };
        let present = claims_where(true);
        let departed = claims_where(false).flatten();
        // A client's guests cannot second it against a player who reported a result and left.
        let has_departed_claim = departed.clone().next().is_some();
        let present_count = if has_departed_claim { present.clone().count() } else { seats.taken_count() };
        let is_out_of_time = log.confirmed_frame() >= self.last_frame || log.size_bytes() >= MAX_LOG_BYTES;

        let Some(first_claim) = present.clone().flatten().next().or(departed.clone().next()) else {
            // Nobody has reported a result.
            self.dispute_deadline = None;
            if !seats.has_quorum() {
                return Some(seats.reason_for_too_few_players());
            }
            return is_out_of_time.then_some(EndReason::UNREPORTED);
        };

        // A player who has left can support a result but cannot dispute it. Otherwise anyone could spoil a match by
        // reporting a false result and leaving.
        let departed_supporters = departed.clone().filter(|&claim| claim == first_claim).count();
        if present.clone().all(|claim| claim == Some(first_claim))
            && present_count + departed_supporters >= seats.quorum
        {
            self.agreed_scores = first_claim.scores.clone();
            return Some(EndReason::LIMIT);
        }

        // Once someone has reported a result, nobody wins by forfeit. The result is either agreed or disputed.
        if is_out_of_time || present_count + departed.count() < seats.quorum {
            return Some(EndReason::DISPUTED);
        }
        if seats.has_quorum() && present.clone().all(|claim| claim.is_none()) {
            // Only players who have left have reported, and the other players play on.
            self.dispute_deadline = None;
            return None;
        }
        let deadline = *self.dispute_deadline.get_or_insert(log.confirmed_frame() + FINISH_WAIT_FRAMES);
        let have_all_reported = present.clone().all(|claim| claim.is_some());
        (have_all_reported || log.confirmed_frame() >= deadline).then_some(EndReason::DISPUTED)
    }

    /// Returns the agreed score of the seat of `player`, or 0 if no result was agreed.
    fn score(&self, player: PlayerId) -> i32 {
        self.agreed_scores.get(player.slot()).copied().unwrap_or(0)
    }
}
