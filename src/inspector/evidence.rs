//! Builds the evidence table of the inspector, the web page that plays a recording back. The table counts each player
//! account's shots, deaths, clamped rewinds (shots whose lag compensation the server limited) and other signs of a poor
//! connection or a cheat. The table classifies events with the same code as the event filter, so each figure equals the
//! length of the list that the page shows when the figure is clicked.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::filter::{OUTCOMES, Role, classify_for_account, named_flags};
use super::index::{Index, NOBODY};

/// Returns a JSON array with a row for each account. A row has the median time by which lag compensation rewound the
/// account's shots, and counts by kind of the events that the account caused (`by`) and of the events that targeted the
/// account (`at`). An event also counts under the name of each of its flags, and each hit, miss or other outcome also
/// counts as a `shot`.
pub(super) fn table(index: &Index) -> Value {
    // Each account has one map of counts for each `Role`.
    let mut counts_by_account = BTreeMap::<u16, [BTreeMap<&str, u64>; 2]>::new();
    // A group is all the events of one shot, or a single other event. An event's `subject` is its target.
    for group in index.groups() {
        let mut subjects = Vec::from_iter(group.iter().map(|event| (event.subject, Role::At)));
        subjects.sort_unstable_by_key(|&(account, _)| account);
        subjects.dedup();
        for (account, role) in subjects.into_iter().chain([(group[0].account, Role::By)]) {
            let Some((kind, flags)) = classify_for_account(index, group, account, role).filter(|_| account != NOBODY)
            else {
                continue;
            };
            let flagged = named_flags(index).filter(|&(_, flag)| flags & flag != 0).map(|(name, _)| name);
            for name in flagged.chain([kind]).chain(OUTCOMES.contains(&kind).then_some("shot")) {
                *counts_by_account.entry(account).or_default()[role as usize].entry(name).or_default() += 1;
            }
        }
    }
    let row = |(number, [by, at]): (u16, [BTreeMap<&str, u64>; 2])| {
        let account = index.account(number);
        let median_rewind_ms = index.median_rewind_ms.get(&number);
        json!({"account": account, "by": by, "at": at, "usual_rewind_ms": median_rewind_ms})
    };
    counts_by_account.into_iter().map(row).collect()
}
