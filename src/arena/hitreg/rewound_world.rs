//! The world as one client draws it, which is what its shots are judged against.
//!
//! Other players are in the past, at the view. Movers are at the client's own moment, since it stands on them and
//! walks through them. So a rider is shifted by as much as its mover has gone between the two.

use glam::Vec3;

use crate::arena::level::Solids;
use crate::arena::level::entity::id_of;
use crate::arena::rules::Rules;
use crate::rewind::{Body, EntityId, History, Picture};
use crate::time::{SUBTICKS, Tick, View, ViewTime};

/// The last ticks of an arena.
#[derive(Clone, Debug)]
pub(crate) struct Histories {
    /// Props and the movers' runs too.
    pub(crate) players: History,
    pub(crate) entities: History,
}

pub(crate) struct RewoundWorld<'a> {
    pub(crate) solids: Solids<'a>,
    /// `None` in a room that has none.
    pub(crate) entities: Option<Picture<'a>>,
    unshifted: Picture<'a>,
    /// By mover.
    shifts: Vec<Vec3>,
}

impl Histories {
    pub(crate) fn new(rules: &Rules) -> Histories {
        Histories { players: History::new(rules.slots()), entities: History::new(rules.entity_slots()) }
    }
}

impl<'a> RewoundWorld<'a> {
    /// `None` if the history lacks the view. `moment` counts as the view's time if it is before that.
    pub(crate) fn new(
        rules: &'a Rules,
        histories: &'a Histories,
        view: View,
        moment: ViewTime,
    ) -> Option<RewoundWorld<'a>> {
        let unshifted = histories.players.picture(view)?;
        let entities = histories.entities.picture(view).filter(|_| rules.entity_slots() > 0);
        let past = rules.solids(histories.players.runs(view.to()), view.from());
        let solids = Solids { view: Some(view.time()), ..past.at(moment.max(view.time())) };
        let shift = |mover: u8| {
            let (from, to) = (past.offset(mover), past.at(view.to()).offset(mover));
            solids.offset(mover) - (from + (to - from) * (f32::from(view.fraction()) / SUBTICKS as f32))
        };
        Some(RewoundWorld { shifts: (0..solids.movers.len() as u8).map(shift).collect(), solids, entities, unshifted })
    }

    /// The moment of a player who is drawn `fraction`/256 of the way through its step of `tick`.
    pub(crate) fn moment(tick: Tick, fraction: u8) -> ViewTime {
        ViewTime(ViewTime::from(tick - 1).0.saturating_add(fraction.into()))
    }

    pub(crate) fn picture(&self) -> Picture<'_> {
        self.unshifted.shifted(&self.shifts)
    }

    /// The id of a body of [`entities`](Self::entities).
    pub(crate) fn entity_id(&self, body: &Body) -> Option<EntityId> {
        Some(id_of(body.id.0, self.entities?.pose(body.id)?))
    }
}
