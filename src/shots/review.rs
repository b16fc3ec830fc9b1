//! What a mode with shots tells `tickback replay` and the inspector about a recording, beyond what every mode does.

use std::sync::Arc;

use crate::mode::{Extensions, Findings, Review, Segment};
use crate::protocol::{Malformed, PlayerId};
use crate::rewind::{Cause, Hitboxes, Verdict};
use crate::time::Tick;

// The most deaths and changed verdicts that are kept from one segment.
const MAX_DEATHS: usize = 4096;
const MAX_CHANGES: usize = 1 << 16;

/// Reads the shots of one recording. Its input comes from a file, so no bytes may make it panic.
pub trait ShotReview: Send {
    /// Returns a segment's verdicts as they were recorded.
    fn verdicts(&self, segment: &Segment) -> Result<Vec<Verdict>, Malformed>;

    /// Returns a JSON array that tells the inspector more about each of `shots`, in the same order. Each shot is a list of
    /// all its verdicts, and this may fill in what the recording did not measure of them. `segments` run from a second
    /// before the shots to their ends.
    fn explain(&self, segments: &[Segment], shots: &mut [Vec<Verdict>]) -> Result<String, Malformed> {
        let _ = (segments, shots);
        Ok("[]".into())
    }

    /// Returns the hitboxes that the verdicts name.
    fn hitboxes(&self) -> Arc<Hitboxes>;
}

/// The extension through which a [`Review`] offers a [`ShotReview`]. Set it in [`Review::extend`].
#[derive(Default)]
pub struct ShotReviewer(Option<Box<dyn ShotReview>>);

impl ShotReviewer {
    /// Wraps a mode's reader of shots.
    pub fn new(review: impl ShotReview + 'static) -> ShotReviewer {
        ShotReviewer(Some(Box::new(review)))
    }

    /// Returns the reader of shots that `review` offers, if it offers one.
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
    pub(crate) by: Option<PlayerId>,
    /// The number of the killer's fatal shot, if there was one.
    pub(crate) shot: Option<u64>,
}

impl Death {
    /// Returns whether `verdict` is one of the fatal shot's.
    pub(crate) fn is_by(&self, verdict: &Verdict) -> bool {
        (verdict.tick, Some(verdict.shooter), Some(verdict.shot)) == (self.tick, self.by, self.shot)
    }
}

/// The part of one segment's findings that is about shots.
#[derive(Debug, Default)]
pub(crate) struct ShotFindings {
    pub(crate) deaths: Vec<Death>,
    /// Each verdict that another rewind window would change: as it was judged, and as it would be.
    pub(crate) changes: Vec<(Verdict, Verdict)>,
}

impl ShotFindings {
    pub(crate) fn of(findings: &Findings) -> &ShotFindings {
        static NONE: ShotFindings = ShotFindings { deaths: Vec::new(), changes: Vec::new() };
        findings.extensions.find().unwrap_or(&NONE)
    }
}

impl Findings {
    /// Reports a death, which the inspector lists. `by` is the killer, and `shot` the number of its fatal
    /// [shot](Verdict::shot), where there are such.
    pub fn death(&mut self, tick: Tick, victim: PlayerId, cause: Cause, by: Option<PlayerId>, shot: Option<u64>) {
        let deaths = &mut self.extensions.get::<ShotFindings>().deaths;
        if deaths.len() < MAX_DEATHS {
            deaths.push(Death { tick, victim, cause, by, shot });
        }
    }

    /// Reports that a shot which was `judged` one way `would_be` judged another way under
    /// [`Recorded::other_window`](crate::mode::Recorded::other_window).
    pub fn changes(&mut self, judged: Verdict, would_be: Verdict) {
        let changes = &mut self.extensions.get::<ShotFindings>().changes;
        if changes.len() < MAX_CHANGES {
            changes.push((judged, would_be));
        }
    }
}
