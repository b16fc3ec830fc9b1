//! The character controller, which moves a player's upright capsule (its "body") through the level. A pawn, which is
//! the code that turns a player's input into movement, calls the controller through `Step`, and `docs/movement.md`
//! gives the controller's rules.
//!
//! Every change of position is a sweep that stops at the first surface, so nothing tunnels at any speed. The server and
//! the client must get identical results, so the controller uses only the double-precision operations that IEEE 754
//! fixes, and rounds to millimetres at the end of each call. Lengths are in metres, and Y is up.

mod body;
mod capsule;
mod fast_path;
mod ground;
mod nearby;
mod overlap;
mod slide;
mod steps;
#[cfg(test)]
mod tests;
mod travel;

use glam::{DVec3, Vec3};

use self::body::MovingBody;
use self::capsule::SLOP_M;
use self::nearby::{CollisionFilter, NearbyTriangles};
use crate::arena::config::Movement;
use crate::arena::level::Solids;
use crate::arena::movement::state::PawnState;
use crate::geometry::{from_mm, to_mm};
use crate::time::{TICK_RATE, Tick, ViewTime};

const TICK_SECONDS: f64 = 1.0 / TICK_RATE as f64;
/// The most substeps into which one tick of the motion of the movers (lifts and doors) is split.
const MAX_MOVER_SUBSTEPS: f64 = 16.0;
/// A body is near a mover if the mover can come within this distance of the body's bounding box.
const MOVER_MARGIN_M: f32 = 0.1;
/// A surface that takes less than this from a carried body's move has only been grazed.
const MIN_BLOCKED_M: f32 = 0.004;

/// The size of one player class's capsule, and the limits on the slopes and steps that the capsule can climb.
#[derive(Clone, Debug)]
pub(crate) struct BodyLimits {
    radius: f64,
    standing_height: f64,
    crouched_height: f64,
    /// The height of the tallest step that the body can walk up.
    step_height: f64,
    /// The downward acceleration, in m/s².
    gravity: f64,
    /// Whether gravity is 0. A weightless body is never grounded, and floats over anything lower than a step.
    is_weightless: bool,
    /// The smallest Y that the unit normal of walkable ground can have: the cosine of the slope limit.
    min_ground_normal_y: f64,
    /// The slope limit, as rise over run.
    max_slope: f64,
    /// The greatest horizontal width that the sloping face of a step can have.
    max_bevel_width: f64,
    /// How far a ledge must stick out from a wall for the body to stand on the ledge.
    min_ledge_depth: f64,
}

impl BodyLimits {
    /// Derives the limits from a class's movement settings.
    pub(crate) fn new(movement: &Movement) -> BodyLimits {
        // The extra 0.01 degrees keep a slope of exactly the limit walkable, however its corners were rounded.
        let (sin, cos) = libm::sincos(f64::from(movement.max_slope_degrees + 0.01).to_radians());
        let radius = f64::from(movement.radius);
        let step_height = f64::from(movement.step_height);
        BodyLimits {
            radius,
            standing_height: movement.height.into(),
            crouched_height: movement.crouch_height.into(),
            step_height,
            gravity: movement.gravity.into(),
            is_weightless: movement.gravity == 0.0,
            min_ground_normal_y: cos,
            max_slope: sin / cos,
            max_bevel_width: (step_height * cos / sin).min(2.0 * step_height) + 0.01,
            min_ledge_depth: radius * (1.0 - sin),
        }
    }
}

/// The character controller for one class of player, with the level and its movers (lifts and doors) as they are at one
/// moment. The controller keeps no state: each call takes the player's `PawnState`.
#[derive(Clone, Copy)]
pub(crate) struct Controller<'a> {
    pub(crate) limits: &'a BodyLimits,
    pub(crate) solids: Solids<'a>,
}

impl Controller<'_> {
    /// Moves the player at its velocity for one tick, sliding along walls and climbing steps. Updates the position, the
    /// velocity, `grounded` and `riding` (the mover underfoot) in `state`.
    pub(crate) fn move_and_slide(&self, state: &mut PawnState) {
        let is_supported = state.grounded || self.limits.is_weightless;
        if is_supported && state.velocity_mm_per_s == [0; 3] && !self.is_near_a_mover(state) {
            return;
        }
        let was_grounded = state.grounded && state.velocity_mm_per_s[1] <= 0 && !self.limits.is_weightless;
        self.with_body(*state, |body| {
            if !body.try_unobstructed_move(TICK_SECONDS, was_grounded) {
                let contacts = body.depenetrate();
                body.ground = if was_grounded { body.find_ground(&contacts) } else { None };
                body.travel(TICK_SECONDS, &contacts);
            }
            body.write_to(state);
        });
    }

    /// Crouches the player if `crouched` is true. Otherwise stands the player up, if there is enough headroom.
    pub(crate) fn set_crouched(&self, state: &mut PawnState, crouched: bool) {
        let growth = DVec3::Y * (self.limits.standing_height - self.limits.crouched_height - SLOP_M / 2.0).max(0.0);
        let lacks_headroom =
            |body: &mut MovingBody<'_>| body.sweep_move(growth, CollisionFilter::LevelAndMovers).is_some();
        state.crouched = crouched || (state.crouched && self.with_body(*state, lacks_headroom));
    }

    /// Lets the movers carry and push the player. `since` is the tick of the player's previous step, and a rider is
    /// carried as far as its mover has gone since that tick. A player in the air is carried by the velocity that it has
    /// inherited from a mover. Returns false if a mover crushes the player.
    pub(crate) fn apply_movers(&self, state: &mut PawnState, since: Tick) -> bool {
        if state.inherited_mm_per_s == [0; 3] && !self.is_near_a_mover(state) {
            return true;
        }
        self.absorb_rise_beside_mover(state);
        let end = self.solids.time;
        let start_mm = state.position_mm;
        let carried = match state.riding {
            Some(mover) => self.mover_displacement(mover, since.into()),
            None => self.inherited_displacement(state),
        };
        // The tick is split so that no mover goes far enough in one substep to pass the capsule's axis.
        let top_speed = self.solids.movers.iter().map(|mover| mover.speed());
        let top_speed = top_speed.fold(from_mm(state.inherited_mm_per_s).length(), f32::max);
        let substeps_needed = (f64::from(top_speed) * TICK_SECONDS / (self.limits.radius / 2.0)).ceil();
        let substeps = substeps_needed.clamp(1.0, MAX_MOVER_SUBSTEPS) as f32;
        let has_survived = self.with_body(*state, |body| {
            let mut has_survived = true;
            for substeps_left in (0..substeps as u32).rev() {
                body.nearby.solids = body.nearby.solids.at(end.shifted(-(substeps_left as f32) / substeps));
                body.nearby.invalidate();
                body.push_along_level((carried / substeps).as_dvec3());
                has_survived &= body.yield_to_movers();
            }
            state.position_mm = body.position_mm();
            has_survived
        });
        absorb_blocked_inheritance(state, carried - (from_mm(state.position_mm) - from_mm(start_mm)));
        has_survived
    }

    /// Returns where the player would be after a mover had carried it by `shift_mm`. The level stops the player.
    pub(crate) fn carried_position_mm(&self, state: &PawnState, shift_mm: DVec3) -> [i32; 3] {
        self.with_body(*state, |body| {
            body.push_along_level(shift_mm / 1000.0);
            body.position_mm()
        })
    }

    /// Returns how far `mover` has gone since the time `start`.
    fn mover_displacement(&self, mover: u8, start: ViewTime) -> Vec3 {
        self.solids.mover_offset(mover) - self.solids.at(start).mover_offset(mover)
    }

    /// Returns each mover that the player is on or above.
    pub(crate) fn movers_under(&self, state: &PawnState) -> impl Iterator<Item = u8> {
        let feet = from_mm(state.position_mm);
        let reach = Vec3::new(1.0, 0.0, 1.0) * self.limits.radius as f32;
        self.solids.movers_around([(feet - reach).with_y(f32::MIN), feet + reach + Vec3::Y])
    }

    /// Makes the vertical part of the inherited velocity the player's own, once the player is no longer over a mover
    /// that has that velocity. The flight goes on as before, but an air jump or a dash now replaces that part too.
    fn absorb_rise_beside_mover(&self, state: &mut PawnState) {
        if state.inherited_mm_per_s[1] == 0 {
            return;
        }
        let keeps_pace = |mover: u8| self.solids.mover_velocity_mm_per_s(mover) == state.inherited_mm_per_s;
        if !self.movers_under(state).any(keeps_pace) {
            state.velocity_mm_per_s[1] += std::mem::take(&mut state.inherited_mm_per_s[1]);
        }
    }

    /// Returns how far the velocity that the player has inherited carries the player in this tick. While a mover still
    /// has that velocity, the player follows that mover's rounded position, and so does not drift across its deck.
    fn inherited_displacement(&self, state: &PawnState) -> Vec3 {
        if state.inherited_mm_per_s == [0; 3] {
            return Vec3::ZERO;
        }
        let keeps_pace = |&mover: &u8| self.solids.mover_velocity_mm_per_s(mover) == state.inherited_mm_per_s;
        match (0..self.solids.movers.len() as u8).find(keeps_pace) {
            Some(mover) => self.mover_displacement(mover, self.solids.time.shifted(-1.0)),
            None => from_mm(state.inherited_mm_per_s) / TICK_RATE as f32,
        }
    }

    /// Returns whether a standing player at `feet` is clear of walls. Feet that are slightly below the ground still
    /// fit, because the ground only lifts the player.
    pub(crate) fn fits_at(&self, feet: [f32; 3]) -> bool {
        self.with_body(PawnState::at(to_mm(feet.into())), |body| {
            let start = body.feet;
            let is_clear = body.depenetrate().iter().all(|contact| contact.gap > -SLOP_M);
            is_clear && (body.feet - start).with_y(0.0).length() < 2.0 * SLOP_M
        })
    }

    /// Returns whether any mover, anywhere on its path, can come close to the player.
    fn is_near_a_mover(&self, state: &PawnState) -> bool {
        let feet = from_mm(state.position_mm);
        let reach = self.limits.radius as f32 + MOVER_MARGIN_M;
        let height = Vec3::Y * self.limits.standing_height as f32;
        self.solids.can_a_mover_enter([feet - reach, feet + reach + height])
    }

    /// Calls `action` with a temporary `MovingBody` that is made from `state`, and returns the action's result.
    fn with_body<T>(&self, state: PawnState, action: impl FnOnce(&mut MovingBody<'_>) -> T) -> T {
        NearbyTriangles::with(self.solids, |nearby| action(&mut MovingBody::new(self.limits, nearby, state)))
    }
}

/// Makes the part of the player's inherited velocity that goes into a surface the player's own, so that the next move
/// stops it as it stops any velocity. `blocked` is the part of the carry that did not happen.
fn absorb_blocked_inheritance(state: &mut PawnState, blocked: Vec3) {
    let inherited = from_mm(state.inherited_mm_per_s);
    if blocked.length() > MIN_BLOCKED_M && blocked.dot(inherited) > 0.0 {
        let absorbed = inherited.project_onto(blocked);
        state.inherited_mm_per_s = to_mm(inherited - absorbed);
        state.set_velocity((Vec3::from(state.velocity()) + absorbed).into());
    }
}
