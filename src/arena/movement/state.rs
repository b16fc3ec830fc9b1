//! The data that a [`Pawn`](crate::arena::Pawn) works on. A pawn is the code that moves a player, and the *stock*
//! movement is the built-in pawn. Each tick, the pawn reads a [`Command`] and changes a [`PawnState`]. The state holds
//! no floating-point numbers, so the server and the predicting client keep exactly the same values.

use bitflags::bitflags;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::geometry::{Aim, Level, from_mm, to_mm};
use crate::time::Tick;

/// The limit on each coordinate of a player's position, which is 50 m beyond the largest possible level.
const WORLD_EDGE_MM: i32 = (Level::MAX_EXTENT as i32 + 50) * 1000;

/// Everything that a player's movement carries from one tick to the next. The player's own client gets every field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PawnState {
    /// The position of the feet, in millimetres. Change it through
    /// [`Step::move_and_slide`](crate::arena::Step::move_and_slide) or [`teleport`](Self::teleport).
    pub position_mm: [i32; 3],
    /// The velocity, which is relative to the mover (a lift or a door) while the player rides one, and to
    /// [`inherited_mm_per_s`](Self::inherited_mm_per_s) in the air. Each component is clamped to
    /// [`MAX_SPEED`](Self::MAX_SPEED).
    pub velocity_mm_per_s: [i32; 3],
    /// The velocity of the mover that the player has jumped or fallen from. It carries the player on before each step,
    /// as the mover did, until the player lands. Steering does not change it.
    pub inherited_mm_per_s: [i32; 3],
    /// Whether the player stands on something.
    pub grounded: bool,
    /// Whether the player is crouched. Change this through [`Step::set_crouched`](crate::arena::Step::set_crouched).
    pub crouched: bool,
    /// The [`Mover`](crate::arena::Mover) that the player stands on, if any, as an index into the room's list of
    /// movers.
    pub riding: Option<u8>,
    /// The player's [`Class`](crate::arena::Class), such as a scout or a heavy, as an index into the room's list of
    /// classes. A pawn's change to this field is ignored.
    pub class: u8,
    /// A counter that changes at each teleport, so that nobody draws or hits the player between the two places.
    pub teleports: u8,
    /// Whether the velocity came from a [`push`](Self::push). The stock movement removes such a velocity only
    /// gradually.
    pub flung: bool,
    /// The stock movement's timers and counters.
    pub abilities: Abilities,
    /// Values for the game's own use, which no other player is sent. A value of 0 costs nothing to send.
    pub own: [i32; 8],
    /// Values for the game's own use, which every player gets as [`Details::shown`](crate::arena::Details::shown).
    pub shown: [i32; 4],
}

/// The state of the stock movement's dash, jumps and climbing. Times are in ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Abilities {
    /// The time left in the current dash.
    pub dash: u16,
    /// The X and Z of the current dash's velocity, which tell the dash's own speed from that of a push that ends it.
    pub dash_mm_per_s: [i32; 2],
    /// The time until the player can dash again.
    pub dash_cooldown: u16,
    /// The number of air jumps since the player was last on the ground, a ladder or a jump pad.
    pub air_jumps_used: u8,
    /// The jump buffer: how much longer a press of jump waits for the player to land.
    pub early_jump: u16,
    /// The coyote time: how much longer the player can jump as if still on the ground.
    pub late_jump: u16,
    /// Whether the player is holding on to a ladder.
    pub climbing: bool,
    /// The time until the player can take hold of a ladder again.
    pub ladder_cooldown: u8,
}

impl PawnState {
    /// The highest speed along each axis, in metres a second.
    pub const MAX_SPEED: f32 = crate::arena::config::MAX_SPEED;

    /// Returns the default state, with the feet at `position_mm`.
    pub(crate) fn at(position_mm: [i32; 3]) -> PawnState {
        PawnState { position_mm, ..PawnState::default() }
    }

    /// Returns the position of the feet, in metres.
    pub fn position(&self) -> [f32; 3] {
        from_mm(self.position_mm).into()
    }

    /// Returns the velocity, in metres a second.
    pub fn velocity(&self) -> [f32; 3] {
        from_mm(self.velocity_mm_per_s).into()
    }

    /// Returns the velocity together with any that the player has inherited from a mover, in metres a second. In the
    /// air, this is the player's velocity through the level.
    pub fn total_velocity(&self) -> [f32; 3] {
        (from_mm(self.velocity_mm_per_s) + from_mm(self.inherited_mm_per_s)).into()
    }

    /// Makes the velocity that the player has inherited from a mover part of the player's own.
    pub fn absorb_inherited_velocity(&mut self) {
        self.set_velocity(self.total_velocity());
        self.inherited_mm_per_s = [0; 3];
    }

    /// Sets the velocity, in metres a second. A component that is NaN counts as 0.
    pub fn set_velocity(&mut self, velocity: [f32; 3]) {
        self.velocity_mm_per_s = to_mm(velocity.into());
        *self = self.clamped();
    }

    /// Adds `velocity`, in metres a second, as a blast or a rope does, and marks the player as [`flung`](Self::flung).
    pub fn push(&mut self, velocity: [f32; 3]) {
        self.set_velocity((Vec3::from(self.velocity()) + Vec3::from(velocity)).into());
        self.flung = true;
    }

    /// Moves the player's feet to `feet`, in metres, with no collision test. The player keeps its velocity.
    pub fn teleport(&mut self, feet: [f32; 3]) {
        self.position_mm = to_mm(feet.into());
        self.teleports = self.teleports.wrapping_add(1);
        self.grounded = false;
        self.riding = None;
        self.absorb_inherited_velocity();
    }

    /// Returns this state with its position clamped to the world's edge and its velocity clamped to `MAX_SPEED`.
    pub(crate) fn clamped(self) -> PawnState {
        let max_mm_per_s = PawnState::MAX_SPEED as i32 * 1000;
        PawnState {
            position_mm: self.position_mm.map(|mm| mm.clamp(-WORLD_EDGE_MM, WORLD_EDGE_MM)),
            velocity_mm_per_s: self.velocity_mm_per_s.map(|mm| mm.clamp(-max_mm_per_s, max_mm_per_s)),
            inherited_mm_per_s: self.inherited_mm_per_s.map(|mm| mm.clamp(-max_mm_per_s, max_mm_per_s)),
            ..self
        }
    }
}

/// A set of buttons. There are six built-in buttons, and 16 more that a game can use as it likes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buttons(u32);

bitflags! {
    impl Buttons: u32 {
        /// The button that is set by [`Controls::jump`](crate::arena::Controls::jump).
        const JUMP = 1;
        /// The button that is set by [`Controls::crouch`](crate::arena::Controls::crouch).
        const CROUCH = 1 << 1;
        /// The button that is set by [`Controls::reload`](crate::arena::Controls::reload).
        const RELOAD = 1 << 2;
        /// The button that is set by [`Controls::sprint`](crate::arena::Controls::sprint).
        const SPRINT = 1 << 3;
        /// The button that is set by [`Controls::dash`](crate::arena::Controls::dash).
        const DASH = 1 << 4;
        /// The button that is set by [`Controls::sights`](crate::arena::Controls::sights).
        const SIGHTS = 1 << 5;
        /// All 16 of the game's own buttons. [`own`](Self::own) returns a single one.
        const ALL_OWN = 0xffff << 8;
    }
}

impl Buttons {
    /// The empty set.
    pub const NONE: Buttons = Buttons::empty();

    /// Returns the game's own button `number`, from 0 to 15. Any other number gives the empty set.
    pub const fn own(number: u8) -> Buttons {
        Buttons(if number < 16 { 1 << (8 + number) } else { 0 })
    }

    /// Returns whether any of `buttons` is in this set.
    pub fn has(self, buttons: Buttons) -> bool {
        self.intersects(buttons)
    }

    /// Returns this set if `held` is true, and otherwise the empty set.
    pub fn when(self, held: bool) -> Buttons {
        if held { self } else { Buttons::NONE }
    }

    /// Returns this set with `buttons` removed.
    pub fn without(self, buttons: Buttons) -> Buttons {
        self - buttons
    }
}

/// A player's input for one movement step. A command comes from a client, so it may hold anything that a person could
/// press, and a pawn must not trust it further.
///
/// For a tick in which the client gave no input, `walk` is zero and the aim is horizontal along -Z. The buttons stay as
/// they were, except that jump, reload, sprint, dash and sights are released.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Command {
    /// The tick that the command is for. Each tick is played once, in order.
    pub tick: Tick,
    /// The direction to walk along the world's X and Z. Its length is at most 1, and is less while the player aims down
    /// sights.
    pub walk: [f32; 2],
    /// The direction in which the player looks.
    pub aim: Aim,
    /// The buttons that are down.
    pub held: Buttons,
    /// The held buttons that were up in the previous input.
    pub pressed: Buttons,
    /// The weapon in the player's hand, as an index into the room's list of weapons.
    pub weapon: u8,
}
