//! One match's players as its result will list them, those who have left included, and who has won.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value};

use super::members::{Member, Members};
use crate::mode::Summary;
use crate::protocol::{EndReason, PlayerId, Winner};

/// The most players that a result lists as having left. Past it, the lowest scores make way.
pub(super) const MAX_DEPARTED: usize = 1024;

/// One player's line in a match's result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// From its token, or else its name.
    pub account: String,
    /// As other players saw it.
    pub name: String,
    /// Its team, if it had one.
    pub team: Option<u8>,
    /// Over all of its stays in this match.
    pub score: i32,
    /// Whether it had left or dropped by the end.
    pub left: bool,
    /// Whether it was one of the server's own bots.
    pub bot: bool,
    /// The mode's figures, such as `kills`, over all of its stays.
    pub stats: BTreeMap<String, i32>,
    /// While it holds a slot.
    #[serde(skip)]
    id: Option<PlayerId>,
}

/// What a player has done in one stay.
#[derive(Debug, Default)]
pub(crate) struct Stay {
    pub(super) score: i32,
    pub(super) stats: Vec<(&'static str, i32)>,
}

/// How a match came out.
#[derive(Debug)]
pub(crate) struct Conclusion {
    pub(crate) reason: EndReason,
    /// Of those who hold a slot, each for its present stay.
    pub(crate) scores: Vec<(PlayerId, i32)>,
    pub(crate) standings: Vec<Standing>,
    pub(crate) team_scores: Vec<i32>,
    /// As clients are told, and as the result has it.
    pub(crate) winner: Option<Winner>,
    pub(crate) winning_account: Option<Winner<String>>,
    pub(crate) fields: Map<String, Value>,
}

impl Conclusion {
    /// Fills in what `summary` leaves unsaid.
    pub(super) fn new(standings: Vec<Standing>, summary: Summary, teams: u8, reason: EndReason) -> Conclusion {
        let of_team = |team| standings.iter().filter(move |it| it.team == Some(team)).map(|it| it.score);
        let sums = || (0..teams).map(|team| of_team(team).fold(0, i32::saturating_add)).collect();
        let mut team_scores = summary.team_scores.unwrap_or_else(sums);
        team_scores.resize(teams.into(), 0);
        let winner = match summary.winner {
            Some(Some(Winner::Team(team))) => (team < teams).then_some(Winner::Team(team)),
            Some(Some(Winner::Player(id))) => standings.iter().find(|it| it.id == Some(id)).map(Winner::Player),
            None if reason == EndReason::LIMIT && teams > 0 => leader(&team_scores).map(|it| Winner::Team(it as u8)),
            None if reason == EndReason::LIMIT => {
                leader(&Vec::from_iter(standings.iter().map(|it| it.score))).map(|it| Winner::Player(&standings[it]))
            }
            _ => None,
        };
        let (winner, winning_account) = match winner {
            Some(Winner::Team(team)) => (Some(Winner::Team(team)), Some(Winner::Team(team))),
            Some(Winner::Player(it)) => (it.id.map(Winner::Player), Some(Winner::Player(it.account.clone()))),
            None => (None, None),
        };
        Conclusion {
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

/// The place of the one highest score. With no rival, it must be above 0.
fn leader(scores: &[i32]) -> Option<usize> {
    let (place, &best) = scores.iter().enumerate().max_by_key(|&(_, score)| score)?;
    (scores.iter().filter(|&&score| score == best).count() == 1 && (scores.len() > 1 || best > 0)).then_some(place)
}

/// The line of a player who has left.
#[derive(Clone, Debug)]
struct Departed {
    /// Its score leaves out the last stay.
    standing: Standing,
    /// The id and the score of the last stay.
    id: PlayerId,
    score: i32,
    /// Whether nobody has since taken part under that id and left.
    is_the_last: bool,
}

impl Departed {
    fn total(&self, last_stay: Option<i32>) -> i32 {
        self.standing.score.saturating_add(last_stay.unwrap_or(self.score))
    }
}

#[derive(Debug)]
pub(crate) struct Match {
    pub(crate) id: Arc<str>,
    pub(crate) started_us: i64,
    /// How many players came and went, and are not listed.
    pub(crate) omitted: u64,
    departed: Vec<Departed>,
    /// The lines of those who left and came back, by the ids that they have now.
    returned: BTreeMap<PlayerId, Departed>,
}

impl Match {
    pub(crate) fn new(id: Arc<str>, started_us: i64) -> Match {
        Match { id, started_us, omitted: 0, departed: Vec::new(), returned: BTreeMap::new() }
    }

    /// `stay` is `None` if it took no part.
    pub(crate) fn note_departure(&mut self, member: &Member, stay: Option<Stay>) {
        let (id, earlier) = (member.player.id, self.returned.remove(&member.player.id));
        let line = stay.map(|stay| {
            let score = earlier.as_ref().map_or(0, |it| it.total(None));
            let standing = standing(member, score, &stay, earlier.as_ref());
            Departed {
                standing: Standing { left: true, id: None, ..standing },
                id,
                score: stay.score,
                is_the_last: true,
            }
        });
        let others = self.departed.iter_mut().chain(self.returned.values_mut());
        others.filter(|other| other.id == id && line.is_some()).for_each(|other| other.is_the_last = false);
        self.departed.extend(line.or(earlier));
        if self.departed.len() > MAX_DEPARTED {
            let least = (0..self.departed.len()).min_by_key(|&index| self.departed[index].total(None).unsigned_abs());
            self.departed.remove(least.unwrap_or(0));
            self.omitted += 1;
        }
    }

    /// The team of a person who has left this match.
    pub(crate) fn team_of(&self, account: &str) -> Option<u8> {
        self.departed[self.line_of(account)?].standing.team
    }

    /// If the person with `account` left this match, gives its line to the player `id`.
    pub(crate) fn note_return(&mut self, account: &str, id: PlayerId) {
        if let Some(line) = self.line_of(account) {
            self.returned.insert(id, self.departed.remove(line));
        }
    }

    fn line_of(&self, account: &str) -> Option<usize> {
        self.departed.iter().position(|it| it.standing.account == account && !it.standing.bot)
    }

    /// Those who have a `stay` now or had one earlier, and then those who left. `settled` is
    /// [`Room::score_after_leaving`](crate::mode::Room::score_after_leaving).
    pub(super) fn standings(
        &self,
        members: &Members,
        stay: impl Fn(PlayerId) -> Option<Stay>,
        settled: impl Fn(PlayerId) -> Option<i32>,
    ) -> Vec<Standing> {
        let total = |departed: &Departed| departed.total(settled(departed.id).filter(|_| departed.is_the_last));
        let present = members.players().filter_map(|member| {
            let earlier = self.returned.get(&member.player.id);
            let now = stay(member.player.id).or(earlier.map(|_| Stay::default()))?;
            Some(standing(member, now.score.saturating_add(earlier.map_or(0, total)), &now, earlier))
        });
        present.chain(self.departed.iter().map(|it| Standing { score: total(it), ..it.standing.clone() })).collect()
    }
}

fn standing(member: &Member, score: i32, stay: &Stay, earlier: Option<&Departed>) -> Standing {
    let (account, player) = (member.account.to_string(), &member.player);
    let mut stats = earlier.map(|it| it.standing.stats.clone()).unwrap_or_default();
    for &(name, amount) in &stay.stats {
        let sum = stats.entry(name.into()).or_default();
        *sum = sum.saturating_add(amount);
    }
    let (name, left) = (player.name.clone(), !member.is_connected());
    Standing { account, name, team: player.team, score, left, bot: player.is_bot, stats, id: Some(player.id) }
}
