//! A player's movement as a function that the game supplies, and that server and client both run.

mod stock;

pub use self::stock::StockPawn;
use crate::arena::config::Movement;
use crate::arena::level::{Surface, Volume};
use crate::arena::movement::controller::Controller;
use crate::arena::movement::state::{Command, PawnState};
use crate::geometry::{Ray, from_mm};
use crate::time::TICK_RATE;

/// One tick of a player's movement. The server plays it, the player's client predicts it, and `replay` checks it.
///
/// Give it to the server through [`Objective::pawn`](crate::arena::Objective::pawn), and to the client through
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
    /// Raise it whenever the same commands would give another result. A client whose pawn has another revision plays
    /// on without prediction.
    fn revision(&self) -> u32;

    /// Takes `state` through one tick.
    ///
    /// It may be called several times for one tick, so it must depend on its arguments alone and change only `state`.
    /// Arithmetic and `sqrt` are the same on every system, and the standard library's `sin` and `powf` are not.
    fn step(&self, state: &mut PawnState, command: &Command, world: &mut Step<'_>);

    /// In metres a second, the most that its own abilities can add to the stock movement, in any direction, within a
    /// second of `state`. A room that hides players looks that much further around corners.
    fn extra_speed(&self, state: &PawnState) -> f32 {
        let _ = state;
        0.0
    }
}

/// The level during one step, with each mover where it is at the command's tick. Movers have already carried or pushed
/// the player.
pub struct Step<'a> {
    pub(crate) controller: Controller<'a>,
    pub(crate) movement: &'a Movement,
    pub(crate) volumes: &'a [Volume],
    /// The player as the step began.
    pub(crate) start: PawnState,
}

/// A volume that a player meets in a step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Touch<'a> {
    /// What it is.
    pub volume: &'a Volume,
    /// Whether the player was outside it as the step began.
    pub is_new: bool,
}

impl<'a> Step<'a> {
    /// The length of a step, in seconds.
    pub const SECONDS: f32 = 1.0 / TICK_RATE as f32;

    /// The settings of the player's class.
    pub fn movement(&self) -> &'a Movement {
        self.movement
    }

    /// The character controller. It moves the player at its velocity for one tick, along walls, up steps and down to
    /// the ground, and takes from the velocity whatever went into a surface. It sets `grounded` and `riding`, and adds
    /// no gravity. An upward velocity leaves the ground.
    pub fn move_and_slide(&mut self, state: &mut PawnState) {
        self.controller.move_and_slide(state);
    }

    /// Crouches, or stands up if there is room.
    pub fn set_crouched(&mut self, state: &mut PawnState, crouched: bool) {
        self.controller.set_crouched(state, crouched);
    }

    /// The first surface of the level or a mover on `ray`, within `range`. Players are not in a step, since a client
    /// cannot know where they will be.
    pub fn cast(&self, ray: &Ray, range: f32) -> Option<Surface> {
        self.controller.solids.cast(ray, range)
    }

    /// Where the player looks from.
    pub fn eye(&self, state: &PawnState) -> [f32; 3] {
        (from_mm(state.position_mm) + glam::Vec3::Y * self.movement.eye_height_in(state.crouched)).into()
    }

    /// The volumes that the player has touched between the start of this step and where it is now.
    pub fn touched(&self, state: &PawnState) -> impl Iterator<Item = Touch<'a>> + use<'a> {
        let (start, end, movement) = (self.start, *state, self.movement);
        self.volumes
            .iter()
            .filter(move |volume| volume.region.is_crossed(movement, &start, &end))
            .map(move |volume| Touch { volume, is_new: !volume.region.is_crossed(movement, &start, &start) })
    }

    /// How fast a mover has gone in this tick, in metres a second.
    pub fn mover_velocity(&self, mover: u8) -> [f32; 3] {
        let solids = &self.controller.solids;
        ((solids.offset(mover) - solids.at(solids.time.shifted(-1.0)).offset(mover)) / Step::SECONDS).into()
    }
}
