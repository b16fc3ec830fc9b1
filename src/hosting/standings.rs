//! One match's players as its result will list them, those who have left included.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::members::{Member, Members};
use crate::protocol::PlayerId;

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
}

/// The line of a player who has left.
#[derive(Clone, Debug)]
struct Departed {
    /// Its score leaves out the last stay.
    standing: Standing,
    /// The id and the score of the last stay.
    id: PlayerId,
    score: i32,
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

    /// `score` is `None` if it took no part in this stay.
    pub(crate) fn note_departure(&mut self, member: &Member, score: Option<i32>) {
        let (id, earlier) = (member.player.id, self.returned.remove(&member.player.id));
        let standing = Standing { left: true, ..standing(member, earlier.as_ref().map_or(0, |it| it.total(None))) };
        self.departed.extend(score.map(|score| Departed { standing, id, score }).or(earlier));
        if self.departed.len() > MAX_DEPARTED {
            let least = (0..self.departed.len()).min_by_key(|&index| self.departed[index].total(None).unsigned_abs());
            self.departed.remove(least.unwrap_or(0));
            self.omitted += 1;
        }
    }

    /// If `account` left this match, gives its line to the player `id`, and returns its team.
    pub(crate) fn note_return(&mut self, account: &str, id: PlayerId) -> Option<u8> {
        let earlier = self.departed.remove(self.departed.iter().position(|it| it.standing.account == account)?);
        let team = earlier.standing.team;
        self.returned.insert(id, earlier);
        team
    }

    /// Those who have `scores` now or had one earlier, and then those who left. `settled` is
    /// [`Room::score_after_leaving`](crate::mode::Room::score_after_leaving).
    pub(crate) fn standings(
        &self,
        members: &Members,
        scores: &[(PlayerId, i32)],
        settled: impl Fn(PlayerId) -> Option<i32>,
    ) -> Vec<Standing> {
        let total = |departed: &Departed| departed.total(settled(departed.id));
        let present = members.players().filter_map(|member| {
            let now = scores.iter().find(|(id, _)| *id == member.player.id).map(|&(_, score)| score);
            let earlier = self.returned.get(&member.player.id).map(total);
            Some(standing(member, now.into_iter().chain(earlier).reduce(i32::saturating_add)?))
        });
        present.chain(self.departed.iter().map(|it| Standing { score: total(it), ..it.standing.clone() })).collect()
    }
}

fn standing(member: &Member, score: i32) -> Standing {
    let (account, name) = (member.account.to_string(), member.player.name.clone());
    Standing { account, name, team: member.player.team, score, left: !member.is_connected() }
}
