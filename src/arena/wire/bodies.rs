//! One body (a player or an entity) in a snapshot, written as its difference from a prediction.
//!
//! The baseline is an earlier state of the body that the client is known to have. Both sides predict that the body has
//! kept the baseline's velocity since then, so a body that moves steadily costs no bits for its position.

use super::bits::{BitReader, BitWriter};
use super::fields::{FieldList, Visitor, put_changes, take_changes};
use crate::protocol::Malformed;
use crate::rewind::{BodyRole, BodyState, YAW_STEP};

// The Exp-Golomb order of each number, which suits its usual size.
const VELOCITY_ORDER: u32 = 5;
const TICKS_ORDER: u32 = 2;
const POSITION_ORDER: u32 = 0;
const YAW_ORDER: u32 = 2;
const PITCH_ORDER: u32 = 0;

/// The groups of axes that share one "changed" flag. X and Z usually change together, and Y on its own.
const AXIS_GROUPS: [&[usize]; 2] = [&[0, 2], &[1]];
/// The number of status fields that a player has. An entity has one fewer.
const STATUS_FIELD_COUNT: usize = 13;

/// An earlier state of a body, which the receiver has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Baseline<'a> {
    /// How many ticks older than the snapshot the state is.
    pub(crate) age: u8,
    pub(crate) state: &'a BodyState,
}

/// A body's status is all of its state but its position, velocity and facing. It seldom changes.
impl FieldList<STATUS_FIELD_COUNT> for BodyState {
    /// Shows `visitor` each status field, in wire order, both to encode and to decode the status.
    #[inline]
    fn visit(&mut self, visitor: &mut impl Visitor) {
        visitor.field(&mut self.alive);
        visitor.field(&mut self.generation);
        visitor.field(&mut self.hitbox_set);
        visitor.field(&mut self.team);
        visitor.field(&mut self.teleports);
        visitor.field(&mut self.ride.mover);
        visitor.field(&mut self.ride.weight);
        visitor.fields(&mut self.shown);
        match &mut self.role {
            BodyRole::Player { grounded, weapon } => {
                visitor.field(grounded);
                visitor.field(weapon);
            }
            BodyRole::Entity { kind } => visitor.field(kind),
        }
    }
}

/// Returns the state that stands in for a missing baseline: every field is 0.
pub(super) fn blank_state(is_player: bool) -> &'static BodyState {
    static PLAYER: BodyState = BodyState::blank(BodyRole::Player { grounded: false, weapon: 0 });
    static ENTITY: BodyState = BodyState::blank(BodyRole::Entity { kind: 0 });
    if is_player { &PLAYER } else { &ENTITY }
}

/// Writes `state` as its difference from `baseline`: the motion of each group of axes, the yaw in units of `YAW_STEP`,
/// the pitch, and then the status fields that have changed.
#[inline]
pub(super) fn put_body(bits: &mut BitWriter<'_>, state: &BodyState, baseline: Baseline<'_>) {
    let old = baseline.state;
    let predicted_mm = old.position_after(baseline.age.into());
    let error_mm = difference(state.position_mm, predicted_mm);
    let velocity_change = difference(state.velocity_mm_per_tick, old.velocity_mm_per_tick);
    for axes in AXIS_GROUPS {
        if bits.put_flag(axes.iter().any(|&axis| error_mm[axis] != 0 || velocity_change[axis] != 0)) {
            put_motion(bits, axes, velocity_change, error_mm, baseline.age);
        }
    }

    let turn = state.yaw.wrapping_sub(old.yaw).cast_signed() / YAW_STEP.cast_signed();
    if bits.put_flag(turn != 0) {
        bits.put_signed(turn.into(), YAW_ORDER);
    }
    bits.put_signed(state.pitch.wrapping_sub(old.pitch).into(), PITCH_ORDER);
    if state.differs_only_in_motion(old) {
        // This is the empty list of changes, as `put_changes` would write it.
        bits.put_flag(false);
    } else {
        put_changes(bits, &state.to_numbers(), &old.to_numbers());
    }
}

/// Writes the change of velocity along `axes`, for how many ticks the body has had its new velocity, and whatever those
/// two leave unexplained of `error_mm`. After a single change of direction, that leaves nothing. `error_mm` is the true
/// position minus the predicted position, and `age` is the baseline's age in ticks.
fn put_motion(bits: &mut BitWriter<'_>, axes: &[usize], velocity_change: [i32; 3], error_mm: [i32; 3], age: u8) {
    let dot = |a: [i32; 3], b: [i32; 3]| axes.iter().map(|&axis| f64::from(a[axis]) * f64::from(b[axis])).sum::<f64>();
    let best_ticks = dot(error_mm, velocity_change) / dot(velocity_change, velocity_change).max(1.0);
    let ticks = ((best_ticks + 0.5) as i32).clamp(0, age.into());
    bits.put_unsigned(ticks as u64, TICKS_ORDER);
    for &axis in axes {
        bits.put_signed(velocity_change[axis].into(), VELOCITY_ORDER);
        bits.put_signed(error_mm[axis].wrapping_sub(velocity_change[axis].wrapping_mul(ticks)).into(), POSITION_ORDER);
    }
}

/// Reads a body that `put_body` wrote against the same `baseline`. Fails if the bits run out or a field is invalid.
pub(super) fn take_body(bits: &mut BitReader<'_>, baseline: Baseline<'_>) -> Result<BodyState, Malformed> {
    let mut state = BodyState { position_mm: baseline.state.position_after(baseline.age.into()), ..*baseline.state };
    for axes in AXIS_GROUPS {
        if bits.take_flag()? {
            let ticks = bits.take_unsigned(TICKS_ORDER)? as i32;
            for &axis in axes {
                let velocity_change = bits.take_signed(VELOCITY_ORDER)? as i32;
                let unexplained_mm = bits.take_signed(POSITION_ORDER)? as i32;
                let error_mm = velocity_change.wrapping_mul(ticks).wrapping_add(unexplained_mm);
                state.velocity_mm_per_tick[axis] = state.velocity_mm_per_tick[axis].wrapping_add(velocity_change);
                state.position_mm[axis] = state.position_mm[axis].wrapping_add(error_mm);
            }
        }
    }
    if bits.take_flag()? {
        state.yaw = state.yaw.wrapping_add((bits.take_signed(YAW_ORDER)? as u16).wrapping_mul(YAW_STEP));
    }
    state.pitch = state.pitch.wrapping_add(bits.take_signed(PITCH_ORDER)? as i8);
    take_changes(bits, &mut state)?;
    Ok(state)
}

fn difference(new: [i32; 3], old: [i32; 3]) -> [i32; 3] {
    std::array::from_fn(|axis| new[axis].wrapping_sub(old[axis]))
}
