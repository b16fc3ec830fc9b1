//! What a [`Pawn`](crate::arena::Pawn) is given and what it changes: integers, so that server and client hold the same.

use bitflags::bitflags;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::geometry::{Aim, Level, from_mm, to_mm};
use crate::time::Tick;

const WORLD_EDGE_MM: i32 = (Level::MAX_EXTENT as i32 + 50) * 1000;

/// All that one step of a player's movement knows of the steps before it. The player's own client gets every field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PawnState {
    /// The feet. Change it through [`Step::move_and_slide`](crate::arena::Step::move_and_slide), or
    /// [`teleport`](Self::teleport).
    pub position_mm: [i32; 3],
    /// On a mover, it is relative to that. Each part is held to [`MAX_SPEED`](Self::MAX_SPEED).
    pub velocity_mm_per_s: [i32; 3],
    /// Whether it stands on something.
    pub grounded: bool,
    /// Change it through [`Step::set_crouched`](crate::arena::Step::set_crouched).
    pub crouched: bool,
    /// The number of the [`Mover`](crate::arena::Mover) that it stands on.
    pub riding: Option<u8>,
    /// The number of its [`Class`](crate::arena::Class). A pawn's change to it is ignored.
    pub class: u8,
    /// Changes at each teleport, so that nobody draws or hits the player on the way.
    pub teleports: u8,
    /// Whether its velocity came from a [`push`](Self::push), which the stock movement then takes away only gradually.
    pub flung: bool,
    /// The stock movement's counters.
    pub abilities: Abilities,
    /// The game's own, which no other player is sent. A value of 0 costs nothing to send.
    pub own: [i32; 8],
    /// The game's own, which every player gets as [`Details::shown`](crate::arena::Details::shown).
    pub shown: [i32; 4],
}

/// Where the stock movement's abilities stand. Times are in ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Abilities {
    /// What is left of a dash.
    pub dash: u16,
    /// Until it can dash again.
    pub dash_cooldown: u16,
    /// Since it last stood on something.
    pub air_jumps_used: u8,
    /// How much longer a press of jump waits for the ground.
    pub early_jump: u16,
    /// How much longer it can jump as if from the ground.
    pub late_jump: u16,
    /// Whether it holds on to a ladder.
    pub climbing: bool,
    /// Until it can take hold of a ladder again.
    pub ladder_cooldown: u8,
}

impl PawnState {
    /// In metres a second, along each axis.
    pub const MAX_SPEED: f32 = crate::arena::config::MAX_SPEED;

    pub(crate) fn at(position_mm: [i32; 3]) -> PawnState {
        PawnState { position_mm, ..PawnState::default() }
    }

    /// The feet, in metres.
    pub fn position(&self) -> [f32; 3] {
        from_mm(self.position_mm).into()
    }

    /// In metres a second.
    pub fn velocity(&self) -> [f32; 3] {
        from_mm(self.velocity_mm_per_s).into()
    }

    /// Sets the velocity, in metres a second. A part that is not a number counts as 0.
    pub fn set_velocity(&mut self, velocity: [f32; 3]) {
        self.velocity_mm_per_s = to_mm(velocity.into());
        *self = self.bounded();
    }

    /// Adds to the velocity, as a blast or a rope does.
    pub fn push(&mut self, velocity: [f32; 3]) {
        self.set_velocity((Vec3::from(self.velocity()) + Vec3::from(velocity)).into());
        self.flung = true;
    }

    /// Puts the feet somewhere else at once. It keeps its velocity.
    pub fn teleport(&mut self, feet: [f32; 3]) {
        (self.position_mm, self.teleports) = (to_mm(feet.into()), self.teleports.wrapping_add(1));
        (self.grounded, self.riding) = (false, None);
        *self = self.bounded();
    }

    /// The same, inside the world and under the top speed.
    pub(crate) fn bounded(self) -> PawnState {
        let top_speed = PawnState::MAX_SPEED as i32 * 1000;
        PawnState {
            position_mm: self.position_mm.map(|mm| mm.clamp(-WORLD_EDGE_MM, WORLD_EDGE_MM)),
            velocity_mm_per_s: self.velocity_mm_per_s.map(|mm| mm.clamp(-top_speed, top_speed)),
            ..self
        }
    }
}

/// A set of buttons: the arena's, and 16 of the game's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buttons(u32);

bitflags! {
    impl Buttons: u32 {
        /// [`Controls::jump`](crate::arena::Controls::jump).
        const JUMP = 1;
        /// [`Controls::crouch`](crate::arena::Controls::crouch).
        const CROUCH = 1 << 1;
        /// [`Controls::reload`](crate::arena::Controls::reload).
        const RELOAD = 1 << 2;
        /// [`Controls::sprint`](crate::arena::Controls::sprint).
        const SPRINT = 1 << 3;
        /// [`Controls::dash`](crate::arena::Controls::dash).
        const DASH = 1 << 4;
        /// [`Controls::sights`](crate::arena::Controls::sights).
        const SIGHTS = 1 << 5;
        /// All 16 of the game's own buttons. [`own`](Self::own) gives one of them.
        const ALL_OWN = 0xffff << 8;
    }
}

impl Buttons {
    /// No button.
    pub const NONE: Buttons = Buttons::empty();

    /// The game's own button `number`, from 0 to 15. Any other number is no button.
    pub const fn own(number: u8) -> Buttons {
        Buttons(if number < 16 { 1 << (8 + number) } else { 0 })
    }

    /// Whether any of `buttons` is in this set.
    pub fn has(self, buttons: Buttons) -> bool {
        self.intersects(buttons)
    }

    /// This set if `held`, and otherwise none.
    pub fn when(self, held: bool) -> Buttons {
        if held { self } else { Buttons::NONE }
    }

    /// This set less `buttons`.
    pub fn without(self, buttons: Buttons) -> Buttons {
        self - buttons
    }
}

/// What a player asks of one step. It comes from a client, so trust no more of it than a person could press.
///
/// In a tick for which a client gave no input there is no walk, the aim is level along -Z, and the buttons are as they
/// were, less jump, reload, sprint, dash and sights.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Command {
    /// The tick that it is for. Each is played once, in order.
    pub tick: Tick,
    /// Along the world's X and Z. Its length is 1 at most, and less while the player aims down sights.
    pub walk: [f32; 2],
    /// Where the player looks.
    pub aim: Aim,
    /// The buttons that are down.
    pub held: Buttons,
    /// Those of them that were up in the input before.
    pub pressed: Buttons,
    /// The weapon in hand.
    pub weapon: u8,
}
