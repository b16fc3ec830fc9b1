//! The world as one client draws it, which is what that client's shots are judged against.
//!
//! Other bodies are in the past, at the client's view. Movers are at the client's own, later moment, since its predicted
//! player stands on them. So a body that rides a mover is shifted by as much as the mover has gone between the two times.

use glam::Vec3;

use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::rewind::{History, Picture};
use crate::time::{SUBTICKS, Tick, View, ViewTime};

/// The level, the movers and the bodies, each at the time at which one client draws it.
pub(crate) struct RewoundWorld<'a> {
    pub(crate) solids: Solids<'a>,
    /// The bodies at the view, before any rider is shifted.
    unshifted: Picture<'a>,
    /// By mover, how far that mover has gone from the view to the client's own moment.
    rider_shifts: Vec<Vec3>,
}

impl<'a> RewoundWorld<'a> {
    /// Returns `None` if `history` lacks the view. A `moment` before the view's time counts as the view's time.
    pub(crate) fn new(
        rules: &'a Rules,
        history: &'a History,
        view: View,
        moment: ViewTime,
    ) -> Option<RewoundWorld<'a>> {
        let unshifted = history.picture(view)?;
        let past = rules.solids(history.runs(view.to()), view.from());
        let solids = Solids { view: Some(view.time()), ..past.at(moment.max(view.time())) };
        let shift = |mover: u8| {
            let (from, to) = (past.offset(mover), past.at(view.to()).offset(mover));
            solids.offset(mover) - (from + (to - from) * (f32::from(view.fraction()) / SUBTICKS as f32))
        };
        let rider_shifts = (0..solids.movers.len() as u8).map(shift).collect();
        Some(RewoundWorld { solids, unshifted, rider_shifts })
    }

    /// Returns the own moment of a player who is drawn `fraction`/256 of the way through its step of `tick`.
    pub(crate) fn moment(tick: Tick, fraction: u8) -> ViewTime {
        ViewTime(ViewTime::from(tick - 1).0.saturating_add(fraction.into()))
    }

    /// Returns the bodies, with the riders shifted to match their movers.
    pub(crate) fn picture(&self) -> Picture<'_> {
        self.unshifted.with_rider_shifts(&self.rider_shifts)
    }
}
