//! Rebuilds the world as one client draws it. Lag compensation tests that client's shots against this world.
//!
//! A client draws two times at once. Other players and entities, called bodies, are interpolated in the past, at the
//! client's *view*. Movers (lifts and doors) are at the client's own, later *moment*, since the client's predicted
//! player stands on them. A body that rides a mover is therefore shifted by the distance that the mover travels between
//! the two times.

use glam::Vec3;

use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::rewind::{History, Picture};
use crate::time::{SUBTICKS, Tick, View, ViewTime};

/// The level, the movers and the bodies, each at the time at which one client draws it.
pub(crate) struct RewoundWorld<'a> {
    /// The level, and the movers at the client's own moment.
    pub(crate) solids: Solids<'a>,
    /// The bodies at the view, before any rider is shifted.
    unshifted: Picture<'a>,
    /// For each mover, its displacement from the time of the view to the client's own moment.
    rider_shifts: Vec<Vec3>,
}

impl<'a> RewoundWorld<'a> {
    /// Rewinds the bodies to `view` and places the movers at `moment`. Returns `None` if `history`, the stored past
    /// ticks, does not cover the view.
    ///
    /// A `moment` that is before the view's time counts as the view's time.
    pub(crate) fn new(
        rules: &'a Rules,
        history: &'a History,
        view: View,
        moment: ViewTime,
    ) -> Option<RewoundWorld<'a>> {
        let unshifted = history.picture(view)?;
        // `runs` are the movers' timetables. `past` has the movers at the earlier of the view's two snapshots.
        let past = rules.solids(history.runs(view.to()), view.from());
        let solids = Solids { view: Some(view.time()), ..past.at(moment.max(view.time())) };
        let shift = |mover: u8| {
            let from = past.mover_offset(mover);
            let to = past.at(view.to()).mover_offset(mover);
            let offset_at_view = from + (to - from) * (f32::from(view.fraction()) / SUBTICKS as f32);
            solids.mover_offset(mover) - offset_at_view
        };
        let rider_shifts = (0..solids.movers.len() as u8).map(shift).collect();
        Some(RewoundWorld { solids, unshifted, rider_shifts })
    }

    /// Returns the time at which a client draws its own player, when that player is `fraction`/256 of the way through
    /// the step that ends at `tick`.
    pub(crate) fn moment(tick: Tick, fraction: u8) -> ViewTime {
        ViewTime(ViewTime::from(tick - 1).0.saturating_add(fraction.into()))
    }

    /// Returns the bodies interpolated at the view, with the riders shifted to match their movers.
    pub(crate) fn picture(&self) -> Picture<'_> {
        self.unshifted.with_rider_shifts(&self.rider_shifts)
    }
}
