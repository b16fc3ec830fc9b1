//! Replays a recording and sums up the results in a [`Report`].
//!
//! Each segment (about a second of the match) goes to the game mode's [`Review`], which simulates the segment again and
//! compares the outcome with the recorded one. The `replay` command calls [`replay`] and prints the report. The
//! inspector drives a [`Replay`] itself, so that it can index each segment on the way. The inspector is the web page
//! that plays a recording back.

pub(crate) mod facts;
mod players;
mod print;
mod report;
mod sentence;
mod trace;

use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use self::report::Report;
use self::report::{OtherWindow, Remark};
pub(crate) use self::sentence::{DeathDescription, ShotWording};
pub(crate) use self::trace::trace;
use crate::mode::{Findings, Modes, Note, Notes, Recorded, Review, Segment};
use crate::protocol::{Malformed, PlayerId};
use crate::recording::{ChunkLocation, Entry, OpenError, Reader};
use crate::rewind::{Hitboxes, Outcome, Verdict};
use crate::shots::{ShotFindings, ShotReview, ShotReviewer};
use crate::time::Tick;

/// An open recording, and the state that is needed to replay it.
pub(crate) struct Replay<R> {
    pub(crate) reader: Reader<R>,
    /// The mode's checker, or `None` if this program lacks the mode or the mode cannot read this recording.
    pub(crate) review: Option<Box<dyn Review>>,
    /// The mode's reader of shots, or `None` if there is no review or the mode has no shooting.
    pub(crate) shot_review: Option<Box<dyn ShotReview>>,
    /// The hitboxes that verdicts refer to. The set is empty if the mode has no shots.
    pub(crate) hitboxes: Arc<Hitboxes>,
    /// The results so far.
    pub(crate) report: Report,
    /// Whether the review is asked to describe each tick.
    pub(crate) is_tracing: bool,
}

/// One segment that has been replayed, with its recorded verdicts (the server's judgements of shots) and the review's
/// findings, which say what came out the same and what differed.
pub(crate) struct ReplayedSegment<'a> {
    /// Where the segment is in the file, so that it can be read again.
    pub(crate) location: ChunkLocation,
    pub(crate) segment: &'a Segment,
    pub(crate) verdicts: &'a [Verdict],
    pub(crate) findings: &'a mut Findings,
}

/// Replays a whole recording, from a file or from bytes in an [`io::Cursor`]. `modes` holds the game modes that this
/// program has. If `window` is given, the report also lists the shots that would be judged differently with that limit
/// on lag compensation.
pub(crate) fn replay(source: impl Read + Seek, modes: &Modes, window: Option<Duration>) -> Result<Report, OpenError> {
    let mut replay = Replay::open(source, modes, window)?;
    replay.run(|_| {})?;
    Ok(replay.report)
}

impl<R: Read + Seek> Replay<R> {
    /// Reads the recording's header and asks its mode for a review. `other_window` is as `window` in [`replay`]. If the
    /// mode is missing, the mode that it was built on is asked. A recording that no mode can review still opens, and
    /// the report gives the reason.
    pub(crate) fn open(source: R, modes: &Modes, other_window: Option<Duration>) -> Result<Replay<R>, OpenError> {
        let reader = Reader::open(source)?;
        let header = &reader.header;
        let level = reader.level.clone();
        let recorded = Recorded {
            version: header.version,
            revision: header.revision,
            level,
            other_window,
            rules: header.rules.clone(),
        };
        let review = match modes.get(&header.mode).or_else(|| modes.get(header.built_on.as_deref()?)) {
            Some(mode) => mode.review(&recorded).map_err(|why| why.to_string()),
            None => Err(format!("this program has no mode \"{}\"", header.mode)),
        };
        let mut report = Report::new(header, review.as_ref().err());
        let review = review.ok();
        let shot_review = review.as_deref().and_then(ShotReviewer::of);
        report.other_window = other_window.filter(|_| shot_review.is_some()).map(OtherWindow::new);
        let hitboxes =
            shot_review.as_ref().map_or_else(|| Arc::new(Hitboxes::new(Vec::new())), |review| review.hitboxes());
        Ok(Replay { reader, review, shot_review, hitboxes, report, is_tracing: false })
    }

    /// Replays to the end of the file, filling in the report, and calls `visit` with each intact segment.
    pub(crate) fn run(&mut self, mut visit: impl FnMut(ReplayedSegment<'_>)) -> io::Result<()> {
        loop {
            match self.reader.next()? {
                Entry::Segment(location, segment) => match self.review_segment(&segment) {
                    Ok((verdicts, mut findings)) => {
                        self.add_to_report(&segment, &verdicts, &findings);
                        visit(ReplayedSegment {
                            location,
                            segment: &segment,
                            verdicts: &verdicts,
                            findings: &mut findings,
                        });
                    }
                    Err(Malformed) => self.report.damaged_at.push(location.offset),
                },
                Entry::Gap(gap) => self.report.add_gap(gap),
                Entry::Result(result) => self.report.result = Some(result),
                Entry::Damaged(location) => self.report.damaged_at.push(location.offset),
                Entry::End(ending) => {
                    self.report.ending = ending;
                    return Ok(());
                }
            }
        }
    }

    /// Has the mode check `segment`, and returns the recorded verdicts and the findings. Both are empty without a
    /// review. Fails if the segment's records do not decode.
    fn review_segment(&mut self, segment: &Segment) -> Result<(Vec<Verdict>, Findings), Malformed> {
        let mut findings = Findings { trace: self.is_tracing.then(Vec::new), ..Findings::default() };
        let Some(review) = &mut self.review else { return Ok((Vec::new(), findings)) };
        review.check(segment, &mut findings)?;
        let verdicts = self.shot_review.as_ref().map(|review| review.verdicts(segment)).transpose()?;
        Ok((verdicts.unwrap_or_default(), findings))
    }

    /// Adds one segment's totals, differences and changed verdicts to the report.
    fn add_to_report(&mut self, segment: &Segment, verdicts: &[Verdict], findings: &Findings) {
        let report = &mut self.report;
        let start = self.reader.header.tick;
        report.add_segment(segment);
        report.players.add(segment, verdicts, findings);
        report.agreed += findings.agreed;
        let remark = |tick: Tick, player: Option<PlayerId>, text: String| {
            let account = player.map(|id| ShotWording::account(segment, id, tick));
            Remark { tick, time_s: report::seconds_since(tick, start), account, text }
        };
        for (Notes { count, kept }, list) in [
            (&findings.differences, &mut report.differences),
            (&findings.unchecked, &mut report.unchecked),
            (&findings.remarks, &mut report.remarks),
        ] {
            list.extend(*count, kept.iter().map(|Note { tick, player, text }| remark(*tick, *player, text.clone())));
        }
        let Some(other) = &mut report.other_window else { return };
        let wording = ShotWording { segment, hitboxes: &self.hitboxes, victim_death: None };
        // Each change pairs a recorded verdict with the verdict that the other limit on lag compensation would give.
        let changed = &ShotFindings::of(findings).changes;
        for (judged, would_be) in changed {
            let [was_hit, is_hit] = [judged, would_be].map(|verdict| verdict.outcome == Outcome::Hit);
            other.hits_lost += u64::from(was_hit && !is_hit);
            other.hits_gained += u64::from(is_hit && !was_hit);
            report.players.shooter(segment, judged).hits_change += i64::from(is_hit) - i64::from(was_hit);
        }
        let changes = changed.iter().map(|(judged, would_be)| {
            let text = format!("{} Instead: {}", wording.sentence(judged), wording.sentence(would_be));
            remark(judged.tick, Some(judged.shooter), text)
        });
        other.changes.extend(changed.len() as u64, changes);
    }
}
