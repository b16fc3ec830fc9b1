//! The standings of a match: each player's line in the result, including players who have left, and the winner.
//!
//! A mode forgets a player who leaves, so the room keeps that player's figures in the current [`Match`]. When the match
//! ends, the room turns the match and the mode's summary into a [`MatchOutcome`].

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value};

use super::members::{Member, Members};
use crate::mode::Summary;
use crate::protocol::{EndReason, PlayerId, Winner};

/// The most players that a result lists as having left. Beyond this, the scores nearest to 0 are left out.
pub(super) const MAX_DEPARTED: usize = 1024;

/// One player's line in a match's result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// The account in the player's token, or else the player's name.
    pub account: String,
    /// The name that other players saw.
    pub name: String,
    /// The player's team, if it had one.
    pub team: Option<u8>,
    /// The player's score. If the player left and came back, it is the sum over all of its stays.
    pub score: i32,
    /// Whether the player had left or dropped by the end.
    pub left: bool,
    /// Whether the player was one of the server's own bots.
    pub bot: bool,
    /// The mode's figures, such as `kills`, summed over all of the player's stays.
    pub stats: BTreeMap<String, i32>,
    /// The player's id, while the player holds a slot.
    #[serde(skip)]
    id: Option<PlayerId>,
}

/// A player's figures for one *stay*, which lasts from when the player joins the room until it leaves.
#[derive(Debug, Default)]
pub(crate) struct Stay {
    pub(super) score: i32,
    pub(super) stats: Vec<(&'static str, i32)>,
}

/// The scores and the winner of a match that has ended.
#[derive(Clone, Debug)]
pub(crate) struct MatchOutcome {
    pub(crate) reason: EndReason,
    /// The score of each player who holds a slot, for its present stay. Clients are sent these scores.
    pub(crate) scores: Vec<(PlayerId, i32)>,
    pub(crate) standings: Vec<Standing>,
    pub(crate) team_scores: Vec<i32>,
    /// The winner as clients are told it. It is `None` for a winning player who has left.
    pub(crate) winner: Option<Winner>,
    /// The winner as the result names it.
    pub(crate) winning_account: Option<Winner<String>>,
    /// The fields that the mode has added to the result.
    pub(crate) fields: Map<String, Value>,
}

impl MatchOutcome {
    /// Returns the outcome of a match in a room with this many `teams`, with `scores` left empty. Where the mode's
    /// `summary` is silent, a team's score is the sum of its players' scores, and the highest score wins a match that
    /// reached its score, time or round limit.
    pub(super) fn new(standings: Vec<Standing>, summary: Summary, teams: u8, reason: EndReason) -> MatchOutcome {
        let of_team =
            |team| standings.iter().filter(move |standing| standing.team == Some(team)).map(|standing| standing.score);
        let sums = || (0..teams).map(|team| of_team(team).fold(0, i32::saturating_add)).collect();
        let mut team_scores = summary.team_scores.unwrap_or_else(sums);
        team_scores.resize(teams.into(), 0);
        // `None` leaves the choice to the server, and `Some(None)` means that nobody won.
        let winner = match summary.winner {
            Some(Some(Winner::Team(team))) => (team < teams).then_some(Winner::Team(team)),
            Some(Some(Winner::Player(id))) => {
                standings.iter().find(|standing| standing.id == Some(id)).map(Winner::Player)
            }
            None if reason == EndReason::LIMIT && teams > 0 => {
                leader(&team_scores).map(|team| Winner::Team(team as u8))
            }
            None if reason == EndReason::LIMIT => {
                leader(&Vec::from_iter(standings.iter().map(|standing| standing.score)))
                    .map(|index| Winner::Player(&standings[index]))
            }
            _ => None,
        };
        let (winner, winning_account) = match winner {
            Some(Winner::Team(team)) => (Some(Winner::Team(team)), Some(Winner::Team(team))),
            Some(Winner::Player(standing)) => {
                (standing.id.map(Winner::Player), Some(Winner::Player(standing.account.clone())))
            }
            None => (None, None),
        };
        MatchOutcome {
            reason,
            scores: Vec::new(),
            standings,
            team_scores,
            winner,
            winning_account,
            fields: summary.fields,
        }
    }
}

/// Returns the index of the highest score, unless that score is tied. A lone score must be above 0 to lead.
fn leader(scores: &[i32]) -> Option<usize> {
    let (place, &best) = scores.iter().enumerate().max_by_key(|&(_, score)| score)?;
    (scores.iter().filter(|&&score| score == best).count() == 1 && (scores.len() > 1 || best > 0)).then_some(place)
}

/// The line of a player who has left.
#[derive(Clone, Debug)]
struct Departed {
    /// The player's line. Its score leaves out the last stay, since the mode may still revise that part.
    standing: Standing,
    /// The id that the player had in its last stay.
    id: PlayerId,
    last_stay_score: i32,
    /// Whether no later player has taken part under the same id and left. Only then can the mode revise the score.
    is_last_holder_of_id: bool,
}

impl Departed {
    /// Returns the score over all stays. `revised` replaces the last stay's score, if the mode has settled that since.
    fn total(&self, revised: Option<i32>) -> i32 {
        self.standing.score.saturating_add(revised.unwrap_or(self.last_stay_score))
    }
}

/// A match in progress, with the figures of the players who have left it.
#[derive(Debug)]
pub(crate) struct Match {
    pub(crate) id: Arc<str>,
    /// The wall clock at the match's start, in microseconds since 1970.
    pub(crate) started_us: i64,
    /// How many players came and went, and are not listed.
    pub(crate) omitted_players: u64,
    departed: Vec<Departed>,
    /// The earlier figures of the players who left and came back, by their present ids.
    returned: BTreeMap<PlayerId, Departed>,
}

impl Match {
    pub(crate) fn new(id: Arc<str>, started_us: i64) -> Match {
        Match { id, started_us, omitted_players: 0, departed: Vec::new(), returned: BTreeMap::new() }
    }

    /// Keeps the figures of `member`, who is leaving. `stay` is `None` if the member took no part in this stay.
    pub(crate) fn note_departure(&mut self, member: &Member, stay: Option<Stay>) {
        let id = member.player.id;
        let earlier = self.returned.remove(&id);
        let line = stay.map(|stay| {
            let score = earlier.as_ref().map_or(0, |departed| departed.total(None));
            let standing = standing(member, score, &stay, earlier.as_ref());
            Departed {
                standing: Standing { left: true, id: None, ..standing },
                id,
                last_stay_score: stay.score,
                is_last_holder_of_id: true,
            }
        });
        if line.is_some() {
            for other in self.departed.iter_mut().chain(self.returned.values_mut()).filter(|other| other.id == id) {
                other.is_last_holder_of_id = false;
            }
        }
        self.departed.extend(line.or(earlier));
        if self.departed.len() > MAX_DEPARTED {
            let least = (0..self.departed.len()).min_by_key(|&index| self.departed[index].total(None).unsigned_abs());
            self.departed.remove(least.unwrap_or(0));
            self.omitted_players += 1;
        }
    }

    /// Returns the team of the person with `account`, if that person has left this match.
    pub(crate) fn team_of(&self, account: &str) -> Option<u8> {
        self.departed[self.line_of(account)?].standing.team
    }

    /// If the person with `account` left this match, gives its line to the player `id`.
    pub(crate) fn note_return(&mut self, account: &str, id: PlayerId) {
        if let Some(line) = self.line_of(account) {
            self.returned.insert(id, self.departed.remove(line));
        }
    }

    /// Returns the index in `departed` of the person with `account`.
    fn line_of(&self, account: &str) -> Option<usize> {
        self.departed.iter().position(|departed| departed.standing.account == account && !departed.standing.bot)
    }

    /// Returns the lines of the present players who have taken part, and then of the players who left. `stay` gives a
    /// present player's figures, or `None` if the player took no part. `settled` gives the mode's final score for a
    /// player who has left, if the mode has one. It is
    /// [`Room::score_after_leaving`](crate::mode::Room::score_after_leaving).
    pub(super) fn standings(
        &self,
        members: &Members,
        stay: impl Fn(PlayerId) -> Option<Stay>,
        settled: impl Fn(PlayerId) -> Option<i32>,
    ) -> Vec<Standing> {
        let total =
            |departed: &Departed| departed.total(settled(departed.id).filter(|_| departed.is_last_holder_of_id));
        let present = members.players().filter_map(|member| {
            let earlier = self.returned.get(&member.player.id);
            let now = stay(member.player.id).or(earlier.map(|_| Stay::default()))?;
            Some(standing(member, now.score.saturating_add(earlier.map_or(0, total)), &now, earlier))
        });
        present
            .chain(
                self.departed.iter().map(|departed| Standing { score: total(departed), ..departed.standing.clone() }),
            )
            .collect()
    }
}

/// Returns the line of `member` with this total `score`. Its statistics are those of `stay` plus any `earlier` ones.
fn standing(member: &Member, score: i32, stay: &Stay, earlier: Option<&Departed>) -> Standing {
    let (account, player) = (member.account.to_string(), &member.player);
    let mut stats = earlier.map(|departed| departed.standing.stats.clone()).unwrap_or_default();
    for &(name, amount) in &stay.stats {
        let sum = stats.entry(name.into()).or_default();
        *sum = sum.saturating_add(amount);
    }
    let (name, left) = (player.name.clone(), !member.is_connected());
    Standing { account, name, team: player.team, score, left, bot: player.is_bot, stats, id: Some(player.id) }
}
