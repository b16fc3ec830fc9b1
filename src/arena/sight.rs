//! The world as one client draws it, which is what its shots are judged against.
//!
//! Other players are in the past, at the view. Movers are at the client's own moment, since it stands on them and
//! walks through them. So a rider is shifted by as much as its mover has gone between the two.

use glam::Vec3;

use super::devices::Solids;
use super::rules::Rules;
use crate::rewind::{History, Picture};
use crate::time::{SUBTICKS, Tick, View, ViewTime};

pub(super) struct Sight<'a> {
    pub(super) solids: Solids<'a>,
    unshifted: Picture<'a>,
    /// By mover.
    shifts: Vec<Vec3>,
}

impl<'a> Sight<'a> {
    /// `None` if the history lacks the view. `moment` counts as the view's time if it is before that.
    pub(super) fn new(rules: &'a Rules, history: &'a History, view: View, moment: ViewTime) -> Option<Sight<'a>> {
        let unshifted = history.picture(view)?;
        let past = rules.solids(history.runs(view.to()), view.from());
        let solids = Solids { view: Some(view.time()), ..past.at(moment.max(view.time())) };
        let shift = |mover: u8| {
            let (from, to) = (past.offset(mover), past.at(view.to()).offset(mover));
            solids.offset(mover) - (from + (to - from) * (f32::from(view.fraction()) / SUBTICKS as f32))
        };
        Some(Sight { shifts: (0..solids.movers.len() as u8).map(shift).collect(), solids, unshifted })
    }

    /// The moment of a player who is drawn `fraction`/256 of the way through its step of `tick`.
    pub(super) fn moment(tick: Tick, fraction: u8) -> ViewTime {
        ViewTime(ViewTime::from(tick - 1).0.saturating_add(fraction.into()))
    }

    pub(super) fn picture(&self) -> Picture<'_> {
        self.unshifted.shifted(&self.shifts)
    }
}
