//! Which events the page wants.

use serde::Deserialize;

use super::index::{BEHIND_COVER, CLAMPED, Event, FIRST_COUNT, Index, UNUSUAL, What};

const DEATH: &str = "death";
pub(super) const OUTCOMES: [&str; 4] = ["hit", "miss", "blocked", "void"];
const FLAGS: [(&str, u8); 3] = [("clamped", CLAMPED), ("behind_cover", BEHIND_COVER), ("unusual_rewind", UNUSUAL)];

/// Times are in ticks since the match began.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Filter {
    account: Option<String>,
    /// With none, either.
    role: Option<Role>,
    /// One of [`kinds`], or `shot`. With none, all but deaths, each of which is told with its shot.
    kind: Option<String>,
    from: Option<u32>,
    to: Option<u32>,
}

/// The part that an account has in an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    By,
    At,
}

/// The kinds that can be asked for.
pub(super) fn kinds(index: &Index, has_shots: bool) -> Vec<&'static str> {
    let of_shots = OUTCOMES.into_iter().chain([DEATH]).chain(flags(index).map(|(name, _)| name));
    of_shots.filter(|_| has_shots).chain(index.kinds.iter().copied()).collect()
}

pub(super) fn flags(index: &Index) -> impl Iterator<Item = (&'static str, u8)> {
    FLAGS.into_iter().chain(index.counts.iter().enumerate().map(|(place, &name)| (name, FIRST_COUNT << place)))
}

/// What some events of one group come to: a kind, and flags.
fn sum_up<'a>(index: &Index, events: impl Iterator<Item = &'a Event> + Clone) -> Option<(&'static str, u8)> {
    let weight = |event: &Event| if let What::Verdict(weight) = event.what { Some(weight) } else { None };
    let kind = match events.clone().min_by_key(|event| weight(event))?.what {
        What::Verdict(weight) => weight.kind(),
        What::Death => DEATH,
        What::Mark(kind) => index.kinds[usize::from(kind)],
    };
    Some((kind, events.fold(0, |flags, event| flags | event.flags)))
}

pub(super) fn kind_of(index: &Index, group: &[Event]) -> &'static str {
    sum_up(index, group.iter()).unwrap_or_default().0
}

/// What a group comes to for one account. A player who kills itself has a death, and no kill.
pub(super) fn sum_up_for(index: &Index, group: &[Event], account: u16, role: Role) -> Option<(&'static str, u8)> {
    let is_party = |event: &&Event| match role {
        Role::By => event.account == account && event.subject != account,
        Role::At => event.subject == account,
    };
    sum_up(index, group.iter().filter(is_party))
}

impl Filter {
    pub(super) fn select<'a>(&'a self, index: &'a Index) -> impl Iterator<Item = &'a [Event]> + Clone {
        let account = self.account.as_ref().map(|account| index.number_of(account));
        let flag = flags(index).find(|&(name, _)| Some(name) == self.kind.as_deref()).map_or(0, |(_, flag)| flag);
        let is_wanted = move |(kind, flags): (&str, u8)| match self.kind.as_deref() {
            None => kind != DEATH,
            Some("shot") => OUTCOMES.contains(&kind),
            Some(wanted) => kind == wanted || flags & flag != 0,
        };
        let roles = [Role::By, Role::At].into_iter().filter(|&role| self.role.is_none_or(|wanted| wanted == role));
        let times = self.from.unwrap_or(0)..self.to.map_or(u32::MAX, |to| to.saturating_add(1));
        index.groups_within(times).filter(move |group| match account {
            None => sum_up(index, group.iter()).is_some_and(is_wanted),
            Some(None) => false,
            Some(Some(account)) => {
                roles.clone().filter_map(|role| sum_up_for(index, group, account, role)).any(is_wanted)
            }
        })
    }
}
