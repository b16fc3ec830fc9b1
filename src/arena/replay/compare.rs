//! Compares the verdicts that a recording holds for one tick with the verdicts from judging the same shots again. A
//! verdict is the result of hit registration for one pellet. `ArenaReview` calls this for every tick, and each
//! difference becomes a finding that `tickback replay` prints.
//!
//! A shot's *view* is the past moment that the shooter had on screen, and its *ruling* is lag compensation's decision
//! on which view to use.

use std::fmt::Debug;

use crate::mode::Findings;
use crate::protocol::PlayerId;
use crate::rewind::Verdict;

/// Identifies one verdict within a match: the shooter, the shot's number, the pellet's index, and the index of the
/// victim for a blast or a melee swing, which is 0 for the pellet's own verdict.
pub(crate) type VerdictKey = (PlayerId, u64, u8, u16);

/// Returns the key that identifies `verdict`.
pub(crate) fn verdict_key(verdict: &Verdict) -> VerdictKey {
    (verdict.shooter, verdict.shot, verdict.pellet, verdict.further)
}

/// Pairs the `recorded` verdicts with the `replayed` verdicts by key, and adds to `findings` each agreement, each
/// difference and each verdict that has no partner. Both lists are sorted in place.
pub(crate) fn compare_verdicts(recorded: &mut [Verdict], replayed: &mut [Verdict], findings: &mut Findings) {
    recorded.sort_by_key(verdict_key);
    replayed.sort_by_key(verdict_key);
    let mut replayed = replayed.iter().peekable();
    let report_unrecorded = |verdict: &Verdict, findings: &mut Findings| {
        let description =
            format_args!("shot {} is a {}, and no verdict was recorded", verdict.shot, verdict.outcome.name());
        findings.differs(verdict.tick, Some(verdict.shooter), description);
    };
    for verdict in recorded.iter() {
        while let Some(extra) = replayed.next_if(|other| verdict_key(other) < verdict_key(verdict)) {
            report_unrecorded(extra, findings);
        }
        let description = match replayed.next_if(|other| verdict_key(other) == verdict_key(verdict)) {
            Some(same_shot) if same_shot == verdict => {
                findings.agrees();
                continue;
            }
            Some(same_shot) => first_difference(verdict, same_shot).unwrap_or_default(),
            None => "it has a verdict, and the replay reached none in this tick".into(),
        };
        findings.differs(verdict.tick, Some(verdict.shooter), format_args!("shot {}: {description}", verdict.shot));
    }
    replayed.for_each(|extra| report_unrecorded(extra, findings));
}

/// Describes the most informative field in which the two verdicts differ, or returns `None` if they are equal.
fn first_difference(recorded: &Verdict, replayed: &Verdict) -> Option<String> {
    /// Describes how the value that `get` returns differs between the recorded and the replayed verdict, if it does.
    fn field_difference<T: PartialEq + Debug>(
        name: &str,
        both: [&Verdict; 2],
        get: impl Fn(&Verdict) -> T,
    ) -> Option<String> {
        let [recorded, replayed] = both.map(get);
        (recorded != replayed).then(|| format!("{name} was recorded as {recorded:?}, and is now {replayed:?}"))
    }
    let both = [recorded, replayed];
    field_difference("the outcome", both, |verdict| verdict.outcome)
        .or_else(|| field_difference("the damage", both, |verdict| verdict.damage))
        .or_else(|| field_difference("the used view", both, |verdict| verdict.ruling.used))
        .or_else(|| field_difference("the ruling", both, |verdict| verdict.ruling))
        .or_else(|| field_difference("the ray", both, |verdict| verdict.ray))
        .or_else(|| field_difference("the hit", both, |verdict| verdict.hit))
        .or_else(|| field_difference("the push", both, |verdict| verdict.push))
        .or_else(|| {
            field_difference("the near miss", both, |verdict| (verdict.near_miss, verdict.short_by, verdict.pass))
        })
        .or_else(|| field_difference("behind_cover", both, |verdict| verdict.behind_cover))
        .or_else(|| field_difference("the flight", both, |verdict| (verdict.flight, verdict.view)))
        .or_else(|| field_difference("the weapon and round trip", both, |verdict| (verdict.weapon, verdict.rtt)))
        .or_else(|| field_difference("the verdict", both, |verdict| *verdict))
}
