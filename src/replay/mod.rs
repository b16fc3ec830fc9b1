//! Plays a recording again through its mode's [`Review`], and sums up what that finds.

pub(crate) mod facts;
mod players;
mod print;
mod report;
mod sentence;

use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use self::report::Report;
use self::report::{OtherWindow, Remark};
pub(crate) use self::sentence::{Ending, ShotWording};
use crate::mode::{Findings, Modes, Note, Notes, Recorded, Review, Segment};
use crate::protocol::{Malformed, PlayerId};
use crate::recording::{Entry, OpenError, Place, Reader};
use crate::rewind::{Hitboxes, Outcome, Verdict};
use crate::time::Tick;

/// A recording, and the review of its mode if this program has one.
pub(crate) struct Replay<R> {
    pub(crate) reader: Reader<R>,
    pub(crate) review: Option<Box<dyn Review>>,
    pub(crate) hitboxes: Arc<Hitboxes>,
    pub(crate) report: Report,
}

/// One segment that has been played again.
pub(crate) struct Played<'a> {
    pub(crate) place: Place,
    pub(crate) segment: &'a Segment,
    pub(crate) verdicts: &'a [Verdict],
    pub(crate) findings: &'a Findings,
}

/// Reads a whole recording: a file, or bytes in an [`io::Cursor`].
pub(crate) fn replay(source: impl Read + Seek, modes: &Modes, window: Option<Duration>) -> Result<Report, OpenError> {
    let mut replay = Replay::open(source, modes, window)?;
    replay.run(|_| {})?;
    Ok(replay.report)
}

impl<R: Read + Seek> Replay<R> {
    pub(crate) fn open(source: R, modes: &Modes, other_window: Option<Duration>) -> Result<Replay<R>, OpenError> {
        let reader = Reader::open(source)?;
        let (header, level) = (&reader.header, reader.level.clone());
        let recorded = Recorded { revision: header.revision, level, other_window, rules: header.rules.clone() };
        let review = match modes.get(&header.mode).or_else(|| modes.get(header.built_on.as_deref()?)) {
            Some(mode) => mode.review(&recorded).map_err(|why| why.to_string()),
            None => Err(format!("this program has no mode \"{}\"", header.mode)),
        };
        let mut report = Report::new(header, review.as_ref().err());
        let (hitboxes, review) = (review.as_ref().ok().and_then(|review| review.hitboxes()), review.ok());
        report.other_window = other_window.filter(|_| hitboxes.is_some()).map(OtherWindow::new);
        Ok(Replay { reader, review, hitboxes: hitboxes.unwrap_or_else(|| Arc::new(Hitboxes::new(Vec::new()))), report })
    }

    /// Reads to the end of the file, and shows `visit` each segment that is sound.
    pub(crate) fn run(&mut self, mut visit: impl FnMut(Played<'_>)) -> io::Result<()> {
        loop {
            match self.reader.next()? {
                Entry::Segment(place, segment) => match self.check(&segment) {
                    Ok((verdicts, findings)) => {
                        self.sum_up(&segment, &verdicts, &findings);
                        visit(Played { place, segment: &segment, verdicts: &verdicts, findings: &findings });
                    }
                    Err(Malformed) => self.report.damaged_at.push(place.offset),
                },
                Entry::Gap(gap) => self.report.add_gap(gap),
                Entry::Result(result) => self.report.result = Some(result),
                Entry::Damaged(place) => self.report.damaged_at.push(place.offset),
                Entry::End(ending) => {
                    self.report.ending = ending;
                    return Ok(());
                }
            }
        }
    }

    fn check(&mut self, segment: &Segment) -> Result<(Vec<Verdict>, Findings), Malformed> {
        let mut findings = Findings::default();
        let Some(review) = &mut self.review else { return Ok((Vec::new(), findings)) };
        review.check(segment, &mut findings)?;
        Ok((review.verdicts(segment)?, findings))
    }

    fn sum_up(&mut self, segment: &Segment, verdicts: &[Verdict], findings: &Findings) {
        let (report, start) = (&mut self.report, self.reader.header.tick);
        report.add_segment(segment);
        report.players.add(segment, verdicts, findings);
        report.agreed += findings.agreed;
        let remark = |tick: Tick, player: Option<PlayerId>, text: String| {
            let account = player.map(|id| ShotWording::account(segment, id, tick));
            Remark { tick, time_s: report::seconds(tick, start), account, text }
        };
        for (Notes { count, kept }, list) in
            [(&findings.differences, &mut report.differences), (&findings.unchecked, &mut report.unchecked)]
        {
            list.extend(*count, kept.iter().map(|Note { tick, player, text }| remark(*tick, *player, text.clone())));
        }
        let Some(other) = &mut report.other_window else { return };
        let wording = ShotWording { segment, hitboxes: &self.hitboxes, ending: None };
        for (judged, would_be) in &findings.changes {
            let [was_hit, is_hit] = [judged, would_be].map(|verdict| verdict.outcome == Outcome::Hit);
            other.hits_lost += u64::from(was_hit && !is_hit);
            other.hits_gained += u64::from(is_hit && !was_hit);
            report.players.shooter(segment, judged).hits_change += i64::from(is_hit) - i64::from(was_hit);
        }
        let changes = findings.changes.iter().map(|(judged, would_be)| {
            let text = format!("{} Instead: {}", wording.sentence(judged), wording.sentence(would_be));
            remark(judged.tick, Some(judged.shooter), text)
        });
        other.changes.extend(findings.changes.len() as u64, changes);
    }
}
