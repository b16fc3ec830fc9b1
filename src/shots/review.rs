//! Lets a game mode report the shots and deaths in a recording to `tickback replay` and the inspector. Every mode reads
//! its recordings through a [`Review`], one segment (a run of ticks) at a time. A mode that has shots also implements
//! [`ShotReview`], and adds deaths and changed verdicts to the [`Findings`] of each segment. A verdict is the result of
//! hit registration for one pellet, and findings are the results of simulating a segment again. The inspector is the
//! web page that plays a recording back.

use std::sync::Arc;

use crate::mode::{Extensions, Findings, Review, Segment};
use crate::protocol::{Malformed, PlayerId};
use crate::rewind::{Cause, Hitboxes, Verdict};
use crate::time::Tick;

/// The most deaths that are kept from one segment.
const MAX_DEATHS: usize = 4096;
/// The most changed verdicts that are kept from one segment.
const MAX_CHANGES: usize = 1 << 16;

/// Reads the shots of one recording. The bytes come from a file, so an implementation must not panic on any input.
pub trait ShotReview: Send {
    /// Returns a segment's verdicts as they were recorded.
    fn verdicts(&self, segment: &Segment) -> Result<Vec<Verdict>, Malformed>;

    /// Returns a JSON array with one entry for each of `shots`, which the inspector shows. The mode chooses the entry's
    /// fields, such as the aim and the projectiles' paths. Each shot is given as the list of all its verdicts, and this
    /// method may fill in measurements that the recording lacks, such as how near a miss came. `segments` cover the
    /// time from a second before the shots until their last projectiles have landed or expired. By default, the array
    /// is empty.
    fn explain(&self, segments: &[Segment], shots: &mut [Vec<Verdict>]) -> Result<String, Malformed> {
        let _ = (segments, shots);
        Ok("[]".into())
    }

    /// Returns the match's hitboxes. A verdict names a hitbox by its stance (a set of hitboxes, such as the set for
    /// crouching) and its part (an index into that set).
    fn hitboxes(&self) -> Arc<Hitboxes>;
}

/// The extension through which a [`Review`] offers a [`ShotReview`]. Extensions are optional values that are looked up
/// by type, so that a `Review` need not know about shots. Set this extension in [`Review::extend`].
#[derive(Default)]
pub struct ShotReviewer(Option<Box<dyn ShotReview>>);

impl ShotReviewer {
    /// Wraps a mode's [`ShotReview`].
    pub fn new(review: impl ShotReview + 'static) -> ShotReviewer {
        ShotReviewer(Some(Box::new(review)))
    }

    /// Returns the `ShotReview` that `review` offers, if it offers one.
    pub(crate) fn of(review: &dyn Review) -> Option<Box<dyn ShotReview>> {
        let mut extensions = Extensions::default();
        review.extend(&mut extensions);
        extensions.get::<ShotReviewer>().0.take()
    }
}

/// One death in a recorded match.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Death {
    pub(crate) tick: Tick,
    pub(crate) victim: PlayerId,
    pub(crate) cause: Cause,
    /// The killer, if there was one.
    pub(crate) killer: Option<PlayerId>,
    /// The number that identifies the fatal shot among the killer's shots, if a shot caused the death.
    pub(crate) shot: Option<u64>,
}

impl Death {
    /// Returns whether `verdict` belongs to the shot that caused this death. The verdict must have been judged in the
    /// tick of the death, which for a projectile is the tick of the impact. The victim is not compared, so the shot's
    /// other pellets of that tick match too.
    pub(crate) fn is_caused_by(&self, verdict: &Verdict) -> bool {
        (verdict.tick, Some(verdict.shooter), Some(verdict.shot)) == (self.tick, self.killer, self.shot)
    }
}

/// The part of one segment's findings that is about shots.
#[derive(Debug, Default)]
pub(crate) struct ShotFindings {
    pub(crate) deaths: Vec<Death>,
    /// The verdicts that another rewind window (limit on lag compensation) would change. Each pair holds the actual
    /// verdict and then the verdict under the other window.
    pub(crate) changes: Vec<(Verdict, Verdict)>,
}

impl ShotFindings {
    /// Returns the deaths and changed verdicts in `findings`. Both lists are empty if the mode reported none.
    pub(crate) fn of(findings: &Findings) -> &ShotFindings {
        static NONE: ShotFindings = ShotFindings { deaths: Vec::new(), changes: Vec::new() };
        findings.extensions.find().unwrap_or(&NONE)
    }
}

impl Findings {
    /// Reports a death, which the inspector lists. `killer` is `None` if no player caused the death. `shot` is the
    /// [number](Verdict::shot) of the fatal shot, if a shot caused the death. A segment keeps only its first 4,096
    /// deaths.
    pub fn death(&mut self, tick: Tick, victim: PlayerId, cause: Cause, killer: Option<PlayerId>, shot: Option<u64>) {
        let deaths = &mut self.extensions.get::<ShotFindings>().deaths;
        if deaths.len() < MAX_DEATHS {
            deaths.push(Death { tick, victim, cause, killer, shot });
        }
    }

    /// Reports that a shot would have ended differently under the rewind window
    /// [`Recorded::other_window`](crate::mode::Recorded::other_window). `judged` is the actual verdict, and `would_be`
    /// is the verdict under that window. The window is a trial limit on lag compensation, from
    /// `tickback replay --max-rewind-ms`. A segment keeps only its first 65,536 changes.
    pub fn changes(&mut self, judged: Verdict, would_be: Verdict) {
        let changes = &mut self.extensions.get::<ShotFindings>().changes;
        if changes.len() < MAX_CHANGES {
            changes.push((judged, would_be));
        }
    }
}
