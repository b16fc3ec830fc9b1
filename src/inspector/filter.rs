//! Selects the events that the inspector (the web page that plays a recording back) asks for. The index keeps events in
//! *groups*: all the verdicts (one judgement for each pellet or victim) of one shot form a group, and each death or
//! mark (an event that the mode reports, such as a desync) is a group of its own. This file gives each group a kind and
//! flags, and a [`Filter`] matches groups by kind, account and time.

use serde::Deserialize;

use super::index::{BEHIND_COVER, CLAMPED, Event, EventKind, FIRST_COUNTER_FLAG, Index, UNUSUAL_REWIND};

const DEATH: &str = "death";
/// The kinds that a shot can have. A shot is `blocked` by cover or an ally, and `void` if a game rule refused it.
pub(super) const OUTCOMES: [&str; 4] = ["hit", "miss", "blocked", "void"];
/// The name and the bit of each flag that does not depend on the game mode. They mean that the server limited the
/// shot's lag compensation, that the target had already reached cover, and that the rewind was far from the shooter's
/// median.
const FLAGS: [(&str, u8); 3] =
    [("clamped", CLAMPED), ("behind_cover", BEHIND_COVER), ("unusual_rewind", UNUSUAL_REWIND)];

/// The page's filter, which is parsed from a request's query. A field that is `None` does not restrict the events.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Filter {
    /// The name of the player account that the events must involve.
    account: Option<String>,
    /// The role that `account` must have in the event. If this is `None`, either role matches.
    role: Option<Role>,
    /// One of [`available_kinds`], or `shot` for any outcome. If this is `None`, every kind matches except deaths,
    /// because a shot's row already names the players that the shot killed.
    kind: Option<String>,
    /// The earliest time, in ticks since the match began.
    from: Option<u32>,
    /// The latest time, inclusive, in ticks since the match began.
    to: Option<u32>,
}

/// The part that an account plays in an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    /// The account caused the event, for example as the shooter.
    By,
    /// The account was the target or the victim.
    At,
}

/// Returns the kinds and flags that the page can filter by. A mode without shots has only its own kinds of mark.
pub(super) fn available_kinds(index: &Index, has_shots: bool) -> Vec<&'static str> {
    let shot_kinds = OUTCOMES.into_iter().chain([DEATH]).chain(named_flags(index).map(|(name, _)| name));
    shot_kinds.filter(|_| has_shots).chain(index.mark_kinds.iter().copied()).collect()
}

/// Returns the name and the bit of every flag, including one flag for each of the mode's counters, such as late inputs.
/// A shot has a counter's flag if that counter rose for its shooter at about that time.
pub(super) fn named_flags(index: &Index) -> impl Iterator<Item = (&'static str, u8)> {
    FLAGS
        .into_iter()
        .chain(index.counter_names.iter().enumerate().map(|(position, &name)| (name, FIRST_COUNTER_FLAG << position)))
}

/// Returns the kind of the most significant of `events`, which belong to one group, and the union of their flags. The
/// order, from most significant, is hit, void, blocked and miss. Returns `None` if `events` is empty.
fn classify<'a>(index: &Index, events: impl Iterator<Item = &'a Event> + Clone) -> Option<(&'static str, u8)> {
    let rank = |event: &Event| if let EventKind::Verdict(rank) = event.kind { Some(rank) } else { None };
    let kind = match events.clone().min_by_key(|event| rank(event))?.kind {
        EventKind::Verdict(rank) => rank.outcome_name(),
        EventKind::Death => DEATH,
        EventKind::Mark(kind) => index.mark_kinds[usize::from(kind)],
    };
    Some((kind, events.fold(0, |flags, event| flags | event.flags)))
}

/// Returns the kind of a whole group, such as `hit` or `death`.
pub(super) fn kind_of(index: &Index, group: &[Event]) -> &'static str {
    classify(index, group.iter()).unwrap_or_default().0
}

/// Returns the kind and flags of the events in `group` in which the account with the number `account` has `role`, or
/// `None` if there are no such events. A suicide counts as a death of the account, and not as a kill.
pub(super) fn classify_for_account(
    index: &Index,
    group: &[Event],
    account: u16,
    role: Role,
) -> Option<(&'static str, u8)> {
    let is_involved = |event: &&Event| match role {
        Role::By => event.account == account && event.subject != account,
        Role::At => event.subject == account,
    };
    classify(index, group.iter().filter(is_involved))
}

impl Filter {
    /// Returns the groups that pass this filter, in order of time.
    pub(super) fn select<'a>(&'a self, index: &'a Index) -> impl Iterator<Item = &'a [Event]> + Clone {
        let account = self.account.as_ref().map(|account| index.account_number(account));
        let flag = named_flags(index).find(|&(name, _)| Some(name) == self.kind.as_deref()).map_or(0, |(_, flag)| flag);
        let is_wanted = move |(kind, flags): (&str, u8)| match self.kind.as_deref() {
            None => kind != DEATH,
            Some("shot") => OUTCOMES.contains(&kind),
            Some(wanted) => kind == wanted || flags & flag != 0,
        };
        let roles = [Role::By, Role::At].into_iter().filter(|&role| self.role.is_none_or(|wanted| wanted == role));
        let times = self.from.unwrap_or(0)..self.to.map_or(u32::MAX, |to| to.saturating_add(1));
        index.groups_within(times).filter(move |group| match account {
            None => classify(index, group.iter()).is_some_and(is_wanted),
            // The filter names an account that has no events.
            Some(None) => false,
            Some(Some(account)) => {
                roles.clone().filter_map(|role| classify_for_account(index, group, account, role)).any(is_wanted)
            }
        })
    }
}
