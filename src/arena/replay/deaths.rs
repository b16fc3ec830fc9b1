//! Who died, and by whom.

use serde::{Deserialize, Serialize};

use crate::arena::server::world::harm::Harm;
use crate::mode::Findings;
use crate::protocol::PlayerId;
use crate::rewind::{Cause, Outcome, Pose, Verdict};
use crate::time::Tick;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct DeathRecord {
    victim: PlayerId,
    by: Option<PlayerId>,
    cause: u8,
    /// The number of the shot, if it was by one.
    shot: Option<u64>,
}

impl DeathRecord {
    pub(crate) fn of(harm: &Harm, verdict: Option<&Verdict>) -> DeathRecord {
        DeathRecord { victim: harm.victim, by: harm.by, cause: harm.cause as u8, shot: verdict.map(|it| it.shot) }
    }

    pub(crate) fn report(self, tick: Tick, findings: &mut Findings) {
        findings.death(tick, self.victim, Cause::from_code(self.cause), self.by, self.shot);
    }
}

/// Reports the deaths of a recording that has none written: each life that ends in the tick in which it was hit.
/// `poses` are of the tick after that of `verdicts`. Where several players hit it, none is named.
pub(crate) fn infer(verdicts: &[Verdict], poses: &[Option<Pose>], findings: &mut Findings) {
    for (slot, pose) in poses.iter().enumerate() {
        let has_ended = |life: u8| pose.is_some_and(|pose| !pose.alive || pose.life != life);
        let is_last = |it: &&Verdict| {
            it.outcome == Outcome::Hit
                && it.target.is_some_and(|hit| hit.body.id.slot() == slot && has_ended(hit.body.life))
        };
        let mut hits = verdicts.iter().filter(is_last);
        let Some(first) = hits.next() else { continue };
        let sole = hits.all(|other| other.shooter == first.shooter).then_some(first);
        findings.death(
            first.tick,
            PlayerId(slot as u16),
            first.cause,
            sole.map(|it| it.shooter),
            sole.map(|it| it.shot),
        );
    }
}
