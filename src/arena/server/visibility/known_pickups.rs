//! The pickups as one viewer last saw them. A viewer is a player, or the spectators of one team. In a room that
//! withholds unseen enemies from clients, a client is sent this knowledge instead of the pickups' true state, since a
//! pickup that vanished would reveal a hidden player.
//!
//! The server holds the knowledge itself, and nothing that a client says can change it. So a client that withholds
//! acknowledgements or reconnects is only sent again what it has already seen.

use crate::arena::rules::Rules;
use crate::rewind::BodyState;
use crate::time::Tick;

/// An entity's generation counts the occupants of its slot. Every pickup is sent with this generation, since the true
/// generation would reveal how often the pickup has been taken out of sight.
const GENERATION: u16 = 1;

/// One viewer's knowledge of one pickup.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KnownPickup {
    /// The pickup's replicated state, such as its position, or `None` if the pickup was gone.
    pub(crate) state: Option<BodyState>,
    /// The tick in which the viewer learned this.
    pub(crate) learned: Tick,
}

/// One viewer's knowledge of every pickup, by pickup number. It is empty until `assume_present` is called.
#[derive(Debug, Default)]
pub(crate) struct KnownPickups(pub(crate) Vec<KnownPickup>);

impl KnownPickups {
    /// Adds each pickup that the viewer knows nothing of yet as present, which every pickup is when a match starts.
    pub(crate) fn assume_present(&mut self, rules: &Rules, now: Tick) {
        for (number, pickup) in rules.data.devices.pickups.iter().enumerate().skip(self.0.len()) {
            let entity = pickup.entity(number, &rules.data.entity_kinds);
            let state = rules.hitbox_set_of_kind(entity.kind).map(|set| entity.body_state(set, GENERATION));
            self.0.push(KnownPickup { state, learned: now.max(Tick(1)) });
        }
    }

    /// Returns whether the viewer's knowledge of the pickup `number` differs from its `actual` state.
    pub(crate) fn is_out_of_date(&self, number: usize, actual: Option<BodyState>) -> bool {
        self.0[number].state != as_sent(actual)
    }

    /// Records that the viewer has seen the `actual` state of the pickup `number` at `now`.
    pub(crate) fn learn(&mut self, number: usize, actual: Option<BodyState>, now: Tick) {
        if self.is_out_of_date(number, actual) {
            self.0[number] = KnownPickup { state: as_sent(actual), learned: now };
        }
    }
}

/// Returns a pickup's state as clients are sent it, with a fixed generation and no velocity.
fn as_sent(state: Option<BodyState>) -> Option<BodyState> {
    state.map(|state| BodyState { generation: GENERATION, velocity_mm_per_tick: [0; 3], ..state })
}
