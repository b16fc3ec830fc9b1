//! The table of each player's evidence. It counts as a filter does, so each figure is the length of its list.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::filter::{OUTCOMES, Role, flags, sum_up_for};
use super::index::{Index, NOBODY};

/// By account: its usual rewind, and for each role and kind, how many events a filter would give.
pub(super) fn table(index: &Index) -> Value {
    let mut sums = BTreeMap::<u16, [BTreeMap<&str, u64>; 2]>::new();
    for group in index.groups() {
        let mut subjects = Vec::from_iter(group.iter().map(|event| (event.subject, Role::At)));
        subjects.sort_unstable_by_key(|&(account, _)| account);
        subjects.dedup();
        for (account, role) in subjects.into_iter().chain([(group[0].account, Role::By)]) {
            let Some((kind, set)) = sum_up_for(index, group, account, role).filter(|_| account != NOBODY) else {
                continue;
            };
            let flagged = flags(index).filter(|&(_, flag)| set & flag != 0).map(|(name, _)| name);
            for name in flagged.chain([kind]).chain(OUTCOMES.contains(&kind).then_some("shot")) {
                *sums.entry(account).or_default()[role as usize].entry(name).or_default() += 1;
            }
        }
    }
    let row = |(number, [by, at]): (u16, [BTreeMap<&str, u64>; 2])| {
        let (account, usual_ms) = (index.account(number), index.usual_ms.get(&number));
        json!({"account": account, "by": by, "at": at, "usual_rewind_ms": usual_ms})
    };
    sums.into_iter().map(row).collect()
}
