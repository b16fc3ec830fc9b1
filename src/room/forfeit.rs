//! Decides when a match ends by forfeit, and who then wins. A *side* is a team, or a player in a room with no teams.
//!
//! The `RoomMachine` (a room's logic, with no I/O) reports each player who leaves a match to [`Departures`], and asks
//! [`winner`] as the match ends. A blueprint holds a room's checked rules and level for one map. A *person* is a player
//! who is not one of the server's own bots.

use super::members::Member;
use crate::mode::Blueprint;
use crate::protocol::{EndReason, Winner};

/// The record of who has left a match during one tick.
#[derive(Debug)]
pub(super) struct Departures {
    /// The number of teams in the room, or 0 if it has none.
    teams: u8,
    /// Whether the server ends the match when one side is left. Otherwise only the mode can end it by forfeit.
    last_side_wins: bool,
    has_a_person_left: bool,
    has_a_bot_left: bool,
    /// Whether a person who left was the last of its side.
    has_a_side_left: bool,
}

impl Departures {
    /// Returns an empty record for a room of `blueprint`.
    pub(super) fn new(blueprint: &Blueprint) -> Departures {
        let Blueprint { teams, min_players, max_players, .. } = *blueprint;
        let needs_two_sides = min_players >= 2 && (teams > 0 || min_players == max_players);
        let last_side_wins = blueprint.last_side_wins && needs_two_sides;
        Departures { teams, last_side_wins, has_a_person_left: false, has_a_bot_left: false, has_a_side_left: false }
    }

    /// Notes that `leaver`, who is still among `players`, is leaving the match.
    pub(super) fn note<'a>(&mut self, leaver: &Member, players: impl Iterator<Item = &'a Member>) {
        if leaver.player.is_bot {
            self.has_a_bot_left = true;
            return;
        }
        let side = side_of(leaver, self.teams);
        self.has_a_person_left = true;
        self.has_a_side_left |= players.filter(|&player| side_of(player, self.teams) == side).count() == 1;
    }

    /// Returns whether these departures have left one side alone in a match that needs two. `players` are the players
    /// who remain.
    pub(super) fn have_left_one_side<'a>(&self, players: impl Iterator<Item = &'a Member>) -> bool {
        self.last_side_wins && self.has_a_side_left && only_side(players, self.teams).is_some()
    }

    /// Returns the reason to publish for a match that ended for `reason`. A forfeit becomes `ABANDONED`, which has no
    /// winner, while the server is stopping, since players may leave because of the stop. It does so too if only the
    /// server's own bots have left.
    pub(super) fn reason_to_publish(&self, reason: EndReason, is_server_stopping: bool) -> EndReason {
        let is_the_servers_doing = is_server_stopping || (self.has_a_bot_left && !self.has_a_person_left);
        if reason == EndReason::FORFEIT && is_the_servers_doing { EndReason::ABANDONED } else { reason }
    }
}

/// Returns who wins by forfeit among the `players` that are still in the match: their one side, or else the side that
/// the mode has `named`. A side wins nothing unless one of its people is connected.
pub(super) fn winner(players: &[&Member], teams: u8, named: Option<Winner>) -> Option<Winner> {
    let winner = only_side(players.iter().copied(), teams).or(named)?;
    let is_of_the_winner =
        |member: &Member| winner == side_of(member, teams) || winner == Winner::Player(member.player.id);
    let is_present = |member: &Member| member.is_connected() && !member.player.is_bot;
    players.iter().any(|member| is_of_the_winner(member) && is_present(member)).then_some(winner)
}

/// Returns the side that all of `players` are on, if they share one. A side is given as a [`Winner`].
pub(super) fn only_side<'a>(players: impl Iterator<Item = &'a Member>, teams: u8) -> Option<Winner> {
    let mut sides = players.map(|player| side_of(player, teams));
    let first = sides.next()?;
    sides.all(|side| side == first).then_some(first)
}

/// Returns the side of `member` in a room with this many `teams`. A token may name a team in a room that has no teams,
/// and that team is ignored.
fn side_of(member: &Member, teams: u8) -> Winner {
    member.player.team.filter(|_| teams > 0).map_or(Winner::Player(member.player.id), Winner::Team)
}
