//! Sets a tick's recorded verdicts beside those of a replay.

use std::fmt::Debug;

use crate::mode::Findings;
use crate::protocol::PlayerId;
use crate::rewind::Verdict;

/// Names one verdict of one pellet of one shot.
pub(crate) type Key = (PlayerId, u64, u8, u16);

pub(crate) fn key(verdict: &Verdict) -> Key {
    (verdict.shooter, verdict.shot, verdict.pellet, verdict.further)
}

pub(crate) fn compare(recorded: &mut [Verdict], fresh: &mut [Verdict], findings: &mut Findings) {
    recorded.sort_by_key(key);
    fresh.sort_by_key(key);
    let mut fresh = fresh.iter().peekable();
    let unrecorded = |verdict: &Verdict, findings: &mut Findings| {
        let how = format_args!("shot {} is a {}, and no verdict was recorded", verdict.shot, verdict.outcome.name());
        findings.differs(verdict.tick, Some(verdict.shooter), how);
    };
    for verdict in recorded.iter() {
        while let Some(extra) = fresh.next_if(|other| key(other) < key(verdict)) {
            unrecorded(extra, findings);
        }
        let how = match fresh.next_if(|other| key(other) == key(verdict)) {
            Some(again) if again == verdict => {
                findings.agrees();
                continue;
            }
            Some(again) => first_difference(verdict, again).unwrap_or_default(),
            None => "it has a verdict, and the replay reached none in this tick".into(),
        };
        findings.differs(verdict.tick, Some(verdict.shooter), format_args!("shot {}: {how}", verdict.shot));
    }
    fresh.for_each(|extra| unrecorded(extra, findings));
}

/// The field that tells most, of those that differ.
fn first_difference(recorded: &Verdict, fresh: &Verdict) -> Option<String> {
    fn field<T: PartialEq + Debug>(name: &str, both: [&Verdict; 2], get: impl Fn(&Verdict) -> T) -> Option<String> {
        let [recorded, fresh] = both.map(get);
        (recorded != fresh).then(|| format!("{name} was recorded as {recorded:?}, and is now {fresh:?}"))
    }
    let both = [recorded, fresh];
    field("the outcome", both, |it| it.outcome)
        .or_else(|| field("the damage", both, |it| it.damage))
        .or_else(|| field("the used view", both, |it| it.ruling.used))
        .or_else(|| field("the ruling", both, |it| it.ruling))
        .or_else(|| field("the ray", both, |it| it.ray))
        .or_else(|| field("the hit", both, |it| it.hit))
        .or_else(|| field("the push", both, |it| it.push))
        .or_else(|| field("the near miss", both, |it| (it.near_miss, it.short_by, it.pass)))
        .or_else(|| field("behind_cover", both, |it| it.behind_cover))
        .or_else(|| field("the flight", both, |it| (it.flight, it.view)))
        .or_else(|| field("the weapon and round trip", both, |it| (it.weapon, it.rtt)))
        .or_else(|| field("the verdict", both, |it| *it))
}
