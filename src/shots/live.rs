//! Carries the verdicts of a live match from a room (one running game) to the server. A verdict is the result of hit
//! registration for one pellet. A room adds its verdicts to its `Outbox`, which collects all of its output, and the
//! server drains them to write the shot log and update the metrics.

use std::sync::Arc;

use crate::mode::Outbox;
use crate::rewind::{Hitboxes, Verdict};

/// The verdicts that a room has produced since the server last drained them. Each verdict is paired with the hitboxes
/// that its indices refer to.
#[derive(Default)]
pub(crate) struct TickVerdicts(Vec<(Verdict, Arc<Hitboxes>)>);

impl TickVerdicts {
    /// Returns the list of verdicts that `out` holds, for the caller to read or drain. The list is kept in the outbox's
    /// extensions, a map with one value of each type, and is created empty on first use.
    pub(crate) fn of(out: &mut Outbox) -> &mut Vec<(Verdict, Arc<Hitboxes>)> {
        &mut out.extensions().get::<TickVerdicts>().0
    }
}

impl Outbox {
    /// Passes `verdict` to the shot log and the metrics. `hitboxes` must be the hitboxes that the shot was judged
    /// against.
    pub fn verdict(&mut self, verdict: Verdict, hitboxes: &Arc<Hitboxes>) {
        TickVerdicts::of(self).push((verdict, Arc::clone(hitboxes)));
    }
}
