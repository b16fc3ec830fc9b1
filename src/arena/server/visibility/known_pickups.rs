//! The pickups as one viewer last saw them, which is all that its client is ever sent of them.
//!
//! The server holds this knowledge itself, and nothing that a client says can change it. So a client that withholds
//! acknowledgements or reconnects is only sent again what it has already seen.

use crate::arena::rules::Rules;
use crate::rewind::BodyState;
use crate::time::Tick;

/// Every pickup is sent with this generation, since the true one would tell how often it has been taken out of sight.
const GENERATION: u16 = 1;

#[derive(Clone, Copy, Debug)]
pub(crate) struct KnownPickup {
    /// `None` if it was gone.
    pub(crate) state: Option<BodyState>,
    /// The tick in which the viewer learned this.
    pub(crate) learned: Tick,
}

/// By pickup. It is empty until [`fill`](Self::fill) is called.
#[derive(Debug, Default)]
pub(crate) struct KnownPickups(pub(crate) Vec<KnownPickup>);

impl KnownPickups {
    /// A viewer who has seen nothing yet takes every pickup to be there, as each is when a match starts.
    pub(crate) fn fill(&mut self, rules: &Rules, now: Tick) {
        for (number, pickup) in rules.data.devices.pickups.iter().enumerate().skip(self.0.len()) {
            let entity = pickup.entity(number, &rules.data.entity_kinds);
            let state = rules.hitbox_set_of_kind(entity.kind).map(|set| entity.body_state(set, GENERATION));
            self.0.push(KnownPickup { state, learned: now.max(Tick(1)) });
        }
    }

    pub(crate) fn is_out_of_date(&self, number: usize, actual: Option<BodyState>) -> bool {
        self.0[number].state != as_sent(actual)
    }

    pub(crate) fn learn(&mut self, number: usize, actual: Option<BodyState>, now: Tick) {
        if self.is_out_of_date(number, actual) {
            self.0[number] = KnownPickup { state: as_sent(actual), learned: now };
        }
    }
}

/// Returns a pickup's state as clients get it.
fn as_sent(state: Option<BodyState>) -> Option<BodyState> {
    state.map(|state| BodyState { generation: GENERATION, velocity_mm_per_tick: [0; 3], ..state })
}
