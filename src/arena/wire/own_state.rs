//! The part of a snapshot that only a player's own client gets: everything that it needs to check its prediction, and
//! to predict again from there.

use super::bits::{BitReader, BitWriter};
use super::fields::{FieldList, Visitor, put_changes, take_changes};
use crate::arena::config::MAX_WEAPONS;
use crate::arena::player::avatar::Avatar;
use crate::protocol::Malformed;
use crate::time::Tick;

/// The number of fields that `visit` lists, counting each element of an array.
const FIELD_COUNT: usize = 121;
/// The Exp-Golomb order of `received` and `played`, which are written as small offsets from the snapshot's tick.
const TICK_ORDER: u32 = 2;

/// The server's authoritative state of the player that a snapshot goes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct OwnState {
    /// The tick of the newest input that the server has received. The client must keep sending the later ones.
    pub(crate) received: Tick,
    /// The tick of the newest input that the server has simulated, which `avatar` is the result of.
    pub(crate) played: Tick,
    /// A counter that changes at each spawn.
    pub(crate) life: u8,
    /// This is 0 while the player is dead.
    pub(crate) health: u32,
    pub(crate) armour: u32,
    /// The yaw that the player's spawn point has turned the player to, until the server plays an input of this life.
    pub(crate) spawn_yaw: Option<u16>,
    /// The movement and weapon state, which the client predicts.
    pub(crate) avatar: Avatar,
}

impl FieldList<FIELD_COUNT> for OwnState {
    /// Shows `visitor` each field but the two ticks, in wire order, both to encode and to decode the state. The fields
    /// that are seldom 0 come first, since a run of changed fields is the cheapest to write.
    #[inline]
    fn visit(&mut self, visitor: &mut impl Visitor) {
        let Avatar { state, weapons: weapon_state, held, can_change_class, own_blasts, pending_knockbacks, .. } =
            &mut self.avatar;
        visitor.field(&mut self.life);
        visitor.field(&mut self.health);
        visitor.field(&mut state.grounded);
        visitor.fields(&mut state.position_mm);
        visitor.fields(&mut state.velocity_mm_per_s);
        visitor.field(&mut weapon_state.shared_cooldown_ticks);
        visitor.field(&mut weapon_state.weapon);
        visitor.field(&mut weapon_state.reload_ticks);
        visitor.field(&mut self.armour);
        visitor.field(held);
        visitor.field(&mut state.crouched);
        visitor.field(&mut state.class);
        visitor.field(can_change_class);
        visitor.field(&mut state.teleports);
        visitor.field(&mut state.riding);
        visitor.field(&mut state.flung);

        let abilities = &mut state.abilities;
        visitor.field(&mut abilities.dash);
        visitor.field(&mut abilities.dash_cooldown);
        visitor.field(&mut abilities.air_jumps_used);
        visitor.field(&mut abilities.early_jump);
        visitor.field(&mut abilities.late_jump);
        visitor.field(&mut abilities.climbing);
        visitor.field(&mut abilities.ladder_cooldown);

        visitor.field(&mut weapon_state.cooldown_carry);
        visitor.field(&mut weapon_state.switch_ticks);
        visitor.field(&mut weapon_state.given_weapons);
        visitor.field(&mut weapon_state.sights_ticks);
        visitor.fields(&mut weapon_state.magazine_used);
        visitor.fields(&mut weapon_state.reserve_used);
        visitor.fields(&mut weapon_state.own_cooldowns);
        visitor.fields(&mut weapon_state.bloom);
        visitor.fields(&mut weapon_state.recoil);

        visitor.fields(&mut state.shown);
        visitor.fields(&mut state.own);
        for blast in own_blasts {
            visitor.field(&mut blast.steps_left);
            visitor.field(&mut blast.weapon);
            visitor.field(&mut blast.shot);
            visitor.fields(&mut blast.centre_mm);
        }
        for knockback in pending_knockbacks {
            visitor.field(&mut knockback.wait_steps);
            visitor.fields(&mut knockback.velocity_mm_per_s);
        }
        visitor.fields(&mut state.inherited_mm_per_s);
        visitor.fields(&mut state.abilities.dash_mm_per_s);
        visitor.field(&mut self.spawn_yaw);
    }
}

impl OwnState {
    /// Writes the state for the snapshot of `tick`. Each field is written as its change from 0.
    pub(super) fn put(&self, bits: &mut BitWriter<'_>, tick: Tick) {
        bits.put_signed(self.received.since(tick), TICK_ORDER);
        bits.put_signed(self.played.since(tick), TICK_ORDER);
        put_changes(bits, &self.to_numbers(), &[0; FIELD_COUNT]);
    }

    /// Reads the state that `put` wrote for the snapshot of `tick`, and fills in the avatar's tick and previous
    /// position, which are not sent. Fails if the bits run out, or if a field or the weapon's number is out of range.
    pub(super) fn take(bits: &mut BitReader<'_>, tick: Tick) -> Result<OwnState, Malformed> {
        let received = tick.offset(bits.take_signed(TICK_ORDER)?).ok_or(Malformed)?;
        let played = tick.offset(bits.take_signed(TICK_ORDER)?).ok_or(Malformed)?;
        let mut own = OwnState { received, played, ..OwnState::default() };
        take_changes(bits, &mut own)?;
        own.avatar.tick = played;
        own.avatar.previous_position_mm = own.avatar.state.position_mm;
        if usize::from(own.avatar.weapons.weapon) < MAX_WEAPONS { Ok(own) } else { Err(Malformed) }
    }
}
