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

#[derive(Debug)]
pub(crate) struct Match {
    pub(crate) id: Arc<str>,
    pub(crate) started_us: i64,
    /// How many players came and went, and are not listed.
    pub(crate) omitted: u64,
    departed: Vec<Standing>,
    /// What each player who left and came back had scored before.
    carried: BTreeMap<PlayerId, i32>,
}

impl Match {
    pub(crate) fn new(id: Arc<str>, started_us: i64) -> Match {
        Match { id, started_us, omitted: 0, departed: Vec::new(), carried: BTreeMap::new() }
    }

    pub(crate) fn note_departure(&mut self, member: &Member, score: i32) {
        self.departed.push(Standing { left: true, ..self.standing(member, score) });
        self.carried.remove(&member.player.id);
        if self.departed.len() > MAX_DEPARTED {
            let least = (0..self.departed.len()).min_by_key(|&index| self.departed[index].score.unsigned_abs());
            self.departed.remove(least.unwrap_or(0));
            self.omitted += 1;
        }
    }

    /// If `account` left this match, gives its line to the player `id`, and returns its team.
    pub(crate) fn note_return(&mut self, account: &str, id: PlayerId) -> Option<u8> {
        let earlier = self.departed.remove(self.departed.iter().position(|it| it.account == account)?);
        self.carried.insert(id, earlier.score);
        earlier.team
    }

    /// Those who have `scores` now, and then those who left.
    pub(crate) fn standings(&self, members: &Members, scores: &[(PlayerId, i32)]) -> Vec<Standing> {
        let present = scores.iter().filter_map(|&(id, score)| Some(self.standing(members.get(id)?, score)));
        present.chain(self.departed.iter().cloned()).collect()
    }

    fn standing(&self, member: &Member, score: i32) -> Standing {
        Standing {
            account: member.account.to_string(),
            name: member.player.name.clone(),
            team: member.player.team,
            score: score.saturating_add(*self.carried.get(&member.player.id).unwrap_or(&0)),
            left: !member.is_connected(),
        }
    }
}
