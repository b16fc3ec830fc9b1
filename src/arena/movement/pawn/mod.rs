//! The interface through which a game supplies its own player movement. A game implements [`Pawn`], or uses the
//! built-in [`StockPawn`]. The server and the predicting client both call the pawn once for each input, and give it a
//! [`Step`] with which to move through the level.
//!
//! A *mover* is a moving part of the level, such as a lift or a door. The *stock* movement is that of `StockPawn`.

mod stock;

pub use self::stock::StockPawn;
use crate::arena::config::Movement;
use crate::arena::level::{Surface, Volume};
use crate::arena::movement::controller::Controller;
use crate::arena::movement::state::{Command, PawnState};
use crate::geometry::{Ray, from_mm};
use crate::time::TICK_RATE;

/// The code that moves a player for one tick. The server, the player's predicting client and `replay` all run the same
/// pawn.
///
/// Give a pawn to the server through [`Objective::pawn`](crate::arena::Objective::pawn), and to the client through
/// [`ArenaClient::with_pawn`](crate::arena::ArenaClient::with_pawn).
///
/// ```
/// use tickback::arena::{Buttons, Command, Pawn, PawnState, Step, StockPawn};
///
/// /// The stock movement, and a button that slows a fall.
/// struct Glider;
///
/// impl Pawn for Glider {
///     fn revision(&self) -> u32 {
///         1
///     }
///
///     fn step(&self, state: &mut PawnState, command: &Command, world: &mut Step<'_>) {
///         if command.held.has(Buttons::own(0)) {
///             state.velocity_mm_per_s[1] = state.velocity_mm_per_s[1].max(-2000);
///         }
///         StockPawn.step(state, command, world);
///     }
/// }
/// ```
#[doc(alias("character movement", "pmove"))]
pub trait Pawn: Send + Sync + 'static {
    /// Returns the version of this pawn's behaviour. Raise the number whenever the same commands would give a different
    /// result. A client whose pawn has a different revision from the server's plays without prediction.
    fn revision(&self) -> u32;

    /// Advances `state` by one tick, as `command` asks. `world` gives access to the level and the character controller.
    ///
    /// This method may be called several times for one tick, so it must depend only on its arguments and change only
    /// `state`. Arithmetic and `sqrt` give the same results on every system, but the standard library's `sin` and
    /// `powf` do not.
    fn step(&self, state: &mut PawnState, command: &Command, world: &mut Step<'_>);

    /// Returns the most speed, in metres a second and in any direction, that this pawn's abilities can add to the stock
    /// movement within a second of `state`. A server that withholds unseen enemies from clients uses this speed to send
    /// an enemy before the player can come round a corner. The default is 0.
    fn extra_speed(&self, state: &PawnState) -> f32 {
        let _ = state;
        0.0
    }
}

/// The level as a pawn sees it during one tick, with each mover where it is at the command's tick. The movers have
/// already carried or pushed the player.
pub struct Step<'a> {
    pub(crate) controller: Controller<'a>,
    /// The movement settings of the player's class.
    pub(crate) movement: &'a Movement,
    /// All of the level's trigger volumes.
    pub(crate) volumes: &'a [Volume],
    /// The player's state at the start of the step.
    pub(crate) start: PawnState,
}

/// A trigger volume that a player touches during a step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Touch<'a> {
    /// The volume that is touched.
    pub volume: &'a Volume,
    /// Whether the player was outside the volume at the start of the step.
    pub is_new: bool,
}

impl<'a> Step<'a> {
    /// The length of a step, in seconds.
    pub const SECONDS: f32 = 1.0 / TICK_RATE as f32;

    /// Returns the movement settings of the player's class.
    pub fn movement(&self) -> &'a Movement {
        self.movement
    }

    /// Runs the character controller, which moves the player at its velocity for one tick: along walls, up steps and
    /// down to the ground. The controller removes the part of the velocity that went into a surface, and sets
    /// `grounded` and `riding` (the mover that the player stands on). It adds no gravity. A player with an upward
    /// velocity leaves the ground.
    pub fn move_and_slide(&mut self, state: &mut PawnState) {
        self.controller.move_and_slide(state);
    }

    /// Crouches the player if `crouched` is true. Otherwise stands the player up, if there is enough headroom.
    pub fn set_crouched(&mut self, state: &mut PawnState, crouched: bool) {
        self.controller.set_crouched(state, crouched);
    }

    /// Returns the first surface of the level or of a mover that `ray` hits within `range` metres. The ray never hits
    /// other players, because a client cannot predict where they will be.
    pub fn cast(&self, ray: &Ray, range: f32) -> Option<Surface> {
        self.controller.solids.cast(ray, range)
    }

    /// Returns the position of the player's eye, in metres.
    pub fn eye(&self, state: &PawnState) -> [f32; 3] {
        (from_mm(state.position_mm) + glam::Vec3::Y * self.movement.eye_height_for(state.crouched)).into()
    }

    /// Returns the volumes that the player touches between the start of this step and its position in `state`.
    pub fn touched(&self, state: &PawnState) -> impl Iterator<Item = Touch<'a>> + use<'a> {
        let (start, end, movement) = (self.start, *state, self.movement);
        self.volumes
            .iter()
            .filter(move |volume| volume.region.is_touched_between(movement, &start, &end))
            .map(move |volume| Touch { volume, is_new: !volume.region.is_touched_between(movement, &start, &start) })
    }

    /// Returns the velocity of the mover with this number over the last tick, in metres a second.
    pub fn mover_velocity(&self, mover: u8) -> [f32; 3] {
        from_mm(self.controller.solids.mover_velocity_mm_per_s(mover)).into()
    }
}
