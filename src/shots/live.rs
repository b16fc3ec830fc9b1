//! Carries a tick's verdicts from a room to the server, which logs and counts them.

use std::sync::Arc;

use crate::mode::Outbox;
use crate::rewind::{Hitboxes, Verdict};

/// The verdicts that a room has given since the server last took them, each with the hitboxes that it names.
#[derive(Default)]
pub(crate) struct TickVerdicts(Vec<(Verdict, Arc<Hitboxes>)>);

impl TickVerdicts {
    /// Returns the list that `out` holds, to read or to drain.
    pub(crate) fn of(out: &mut Outbox) -> &mut Vec<(Verdict, Arc<Hitboxes>)> {
        &mut out.extensions().get::<TickVerdicts>().0
    }
}

impl Outbox {
    /// Hands a verdict to the shot log and the metrics. `hitboxes` are those that the shot was judged against.
    pub fn verdict(&mut self, verdict: Verdict, hitboxes: &Arc<Hitboxes>) {
        TickVerdicts::of(self).push((verdict, Arc::clone(hitboxes)));
    }
}
