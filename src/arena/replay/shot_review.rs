//! Implements [`ShotReview`] for the arena, which gives `tickback replay` and the inspector the shots of a recorded
//! match. The verdicts, which are the results of hit registration for each pellet, are returned with the damage and
//! knockback that were finally applied, after any change by the game's rules. The inspector is the web page that plays
//! a recording back.

use std::sync::Arc;

use super::explain::explain;
use super::reader::MatchReader;
use crate::mode::Segment;
use crate::protocol::Malformed;
use crate::rewind::{Hitboxes, Verdict};
use crate::shots::ShotReview;

impl ShotReview for MatchReader {
    /// Returns the recorded result of each pellet in `segment`, which is about a second of the recording.
    fn verdicts(&self, segment: &Segment) -> Result<Vec<Verdict>, Malformed> {
        let mut verdicts = Vec::new();
        self.for_each_tick(segment, |tick| {
            verdicts.extend(tick.take_amended_verdicts());
            Ok(())
        })?;
        Ok(verdicts)
    }

    /// Returns a JSON array with the details of each of `shots`, such as its aim and path, for the inspector. Each shot
    /// is the list of its verdicts, to which this method may add measurements of how near a miss came. `segments` must
    /// cover the shots' flights.
    fn explain(&self, segments: &[Segment], shots: &mut [Vec<Verdict>]) -> Result<String, Malformed> {
        Ok(explain(self, segments, shots)?.to_string())
    }

    /// Returns the match's hitbox sets, which the verdicts refer to by number.
    fn hitboxes(&self) -> Arc<Hitboxes> {
        Arc::clone(&self.rules.hitboxes)
    }
}
