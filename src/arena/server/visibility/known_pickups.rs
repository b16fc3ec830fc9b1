//! The pickups as one viewer last saw them. A viewer is a player, or the spectators of one team. In a room that
//! withholds unseen enemies from clients, a client is sent this knowledge instead of the pickups' true state, since a
//! pickup that vanished would reveal a hidden player.
//!
//! The server holds the knowledge itself, and nothing that a client says can change it. So a client that withholds
//! acknowledgements or reconnects is only sent again what it has already seen.

use glam::Vec3;

use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::geometry::to_mm;
use crate::rewind::{BodyState, MoverRun, Ride};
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
    /// The mover that the pickup travels with. The viewer then knows where the pickup is from where that mover is.
    mover: Option<u8>,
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
            let mover = rules.solids(&[], now).mount_of(pickup.position.into());
            self.0.push(KnownPickup { state, learned: now.max(Tick(1)), mover });
        }
    }

    /// Returns where the pickup `number` is, or would be if it were present, while the movers stand as in `solids`.
    pub(crate) fn place(&self, number: usize, rules: &Rules, solids: &Solids<'_>) -> Vec3 {
        let home = Vec3::from(rules.data.devices.pickups[number].position);
        home + self.0[number].mover.map_or(Vec3::ZERO, |mover| solids.mover_offset(mover))
    }

    /// Moves each pickup that travels with a mover to where the viewer has that mover at `now`. `shown_movers` has a
    /// bit for each triggered mover whose run the viewer is sent. The viewer has any other triggered mover at its home.
    pub(crate) fn follow_movers(&mut self, rules: &Rules, runs: &[MoverRun], shown_movers: u64, now: Tick) {
        for number in 0..self.0.len() {
            let KnownPickup { state: Some(state), mover: Some(mover), .. } = self.0[number] else { continue };
            let known_runs = if shown_movers >> mover & 1 == 1 { runs } else { &[] };
            let position_mm = to_mm(self.place(number, rules, &rules.solids(known_runs, now)));
            let moved = BodyState { position_mm, ride: Ride { mover, weight: Ride::FULL }, ..state };
            if moved != state {
                self.0[number] = KnownPickup { state: Some(moved), learned: now, mover: Some(mover) };
            }
        }
    }

    /// Returns whether the viewer's knowledge of the pickup `number` differs from its `actual` state.
    pub(crate) fn is_out_of_date(&self, number: usize, actual: Option<BodyState>) -> bool {
        let KnownPickup { state, mover, .. } = self.0[number];
        let without_place = |state: BodyState| match mover {
            Some(_) => BodyState { position_mm: [0; 3], ride: Ride::default(), ..state },
            None => state,
        };
        state.map(without_place) != as_sent(actual).map(without_place)
    }

    /// Records that the viewer has seen the `actual` state of the pickup `number` at `now`.
    pub(crate) fn learn(&mut self, number: usize, actual: Option<BodyState>, now: Tick) {
        if self.is_out_of_date(number, actual) {
            self.0[number] = KnownPickup { state: as_sent(actual), learned: now, ..self.0[number] };
        }
    }
}

/// Returns a pickup's state as clients are sent it, with a fixed generation and no velocity.
fn as_sent(state: Option<BodyState>) -> Option<BodyState> {
    state.map(|state| BodyState { generation: GENERATION, velocity_mm_per_tick: [0; 3], ..state })
}
