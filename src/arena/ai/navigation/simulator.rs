//! Simulates single moves, such as a walk or a jump, for the survey that builds the navigation graph.
//!
//! The simulation runs the room's own movement code (its *pawn*) for one player who is alone in the level. Each mover,
//! which is a lift or a door, stands still at one of its two stops: its home or its far end. A `Traversal` is one move:
//! its kind, and the X and Z that it steers for.

use glam::{Vec3, Vec3Swizzles};

use super::MoverStop;
use super::traversal::{Traversal, TraversalAttempt, TraversalKind, has_footing};
use crate::arena::level::{Mover, MoverTrigger, Solids, VolumeKind};
use crate::arena::rules::Rules;
use crate::arena::{Buttons, Command, Movement, PawnState, Step};
use crate::geometry::to_mm;
use crate::rewind::MoverRun;
use crate::time::Tick;

/// The longest that a move may take, which is long enough to climb a tall ladder.
const MAX_TICKS: u32 = 600;
/// A player who moves less than `STALLED_M` in each of more than `STALLED_TICKS` consecutive ticks has hit a wall.
const STALLED_TICKS: u32 = 3;
const STALLED_M: f32 = 0.004;
/// The tick at which every simulation starts.
const START_TICK: Tick = Tick(1 << 24);
/// A mover's timetable that reaches the far stop long before `START_TICK`, and leaves that stop long afterwards.
const PARKED_AT_FAR_STOP: MoverRun = MoverRun { previous_closes: Tick(0), opens: Tick(1), closes: Tick(1 << 25) };

/// The result of a simulated move.
pub(crate) struct Landing {
    /// The player's state at the end of the move.
    pub(crate) state: PawnState,
    /// The duration of the move.
    pub(crate) ticks: u32,
    /// Whether the player was off the ground, or teleported, during the move.
    pub(crate) has_left_the_ground: bool,
    /// The largest single hit of damage among the hurt volumes (hazards) that the player crossed, in hit points.
    pub(crate) damage: u32,
}

/// Simulates moves for one player class in one level.
pub(crate) struct TraversalSimulator<'a> {
    pub(crate) rules: &'a Rules,
    /// The number of the player class, which decides the player's size and speeds.
    class: u8,
    /// Copies of the level's movers without their timers, so that `mover_runs` alone decides where each mover is.
    movers: Vec<Mover>,
    /// The timetable of each mover, which parks the mover at one of its stops.
    mover_runs: Vec<MoverRun>,
    /// The total number of ticks simulated so far, by which the survey limits its work.
    pub(crate) simulated_ticks: u64,
}

impl<'a> TraversalSimulator<'a> {
    /// Returns a simulator for the class with the number `class`, with the movers parked as `place_movers` parks them
    /// by default.
    pub(crate) fn new(rules: &'a Rules, class: u8) -> TraversalSimulator<'a> {
        let movers = rules.data.devices.movers.iter().map(Mover::without_timer).collect();
        let mut simulator = TraversalSimulator { rules, class, movers, mover_runs: Vec::new(), simulated_ticks: 0 };
        simulator.place_movers(&[]);
        simulator
    }

    /// Returns the movement settings of the simulated class.
    pub(crate) fn movement(&self) -> &'a Movement {
        &self.rules.class(self.class).movement
    }

    /// Parks the movers that `stops` names at those stops. Any other mover is parked at home, unless an approaching
    /// player would trigger that mover, as with an automatic door. Such a mover is parked at its far stop.
    pub(crate) fn place_movers(&mut self, stops: &[MoverStop]) {
        let parked = |is_far| if is_far { PARKED_AT_FAR_STOP } else { MoverRun::default() };
        self.mover_runs.clear();
        for mover in &self.rules.data.devices.movers {
            let opens_for_a_player = matches!(mover.trigger(), Some(MoverTrigger::Region(_)));
            self.mover_runs.push(parked(opens_for_a_player));
        }
        for stop in stops {
            self.mover_runs[usize::from(stop.mover)] = parked(stop.is_far);
        }
    }

    /// Returns the mover that the player stands on, if any, with the stop at which that mover is parked.
    pub(crate) fn stop_under(&self, state: &PawnState) -> Option<MoverStop> {
        state.riding.map(|mover| MoverStop { mover, is_far: self.is_mover_at(MoverStop { mover, is_far: true }) })
    }

    /// Returns whether the mover of `stop` is parked at `stop`.
    pub(crate) fn is_mover_at(&self, stop: MoverStop) -> bool {
        let is_far = self.mover_runs.get(usize::from(stop.mover)) == Some(&PARKED_AT_FAR_STOP);
        is_far == stop.is_far
    }

    /// Returns the collision geometry: the level, and the movers where they are parked.
    pub(crate) fn solids(&self) -> Solids<'_> {
        Solids { movers: &self.movers, ..self.rules.solids(&self.mover_runs, START_TICK) }
    }

    /// Returns whether a player at `feet` would overlap the bounding box of a mover, other than the mover
    /// `standing_on`. The survey makes no links from such a position.
    pub(crate) fn is_inside_a_mover(&self, feet: Vec3, standing_on: Option<MoverStop>) -> bool {
        let movement = self.movement();
        let solids = self.solids();
        // This box is a little smaller than a crouched player, so that merely touching a mover does not count.
        let player_min = feet + Vec3::new(-movement.radius, 0.3, -movement.radius) * 0.8;
        let player_max = feet + (Vec3::splat(movement.radius) * 0.8).with_y(movement.crouch_height);
        for (index, mover) in (0..).zip(&self.movers) {
            if standing_on.is_some_and(|stop| stop.mover == index) {
                continue;
            }
            let [min, max] = mover.mesh().bounds().map(|corner| Vec3::from(corner) + solids.mover_offset(index));
            if min.cmplt(player_max).all() && max.cmpgt(player_min).all() {
                return true;
            }
        }
        false
    }

    /// Places a player at `feet` and simulates until the player comes to rest. Returns `None` if the player never does.
    pub(crate) fn settle(&mut self, feet: Vec3) -> Option<Landing> {
        let state = PawnState { position_mm: to_mm(feet), class: self.class, ..PawnState::default() }.clamped();
        self.simulate(state, Traversal { kind: TraversalKind::Walk, target: feet.xz() })
    }

    /// Returns the state of a player who is about to begin `traversal` at `feet`. A walk begins at full speed, and any
    /// other move begins at rest.
    pub(crate) fn starting_state(&self, feet: Vec3, is_crouched: bool, traversal: Traversal) -> PawnState {
        let mut state = PawnState { position_mm: to_mm(feet), class: self.class, ..PawnState::default() };
        state.grounded = self.movement().gravity > 0.0;
        state.crouched = is_crouched;
        if traversal.kind == TraversalKind::Walk {
            let velocity = (traversal.target - feet.xz()).normalize_or_zero() * self.movement().speed;
            state.set_velocity(velocity.extend(0.0).xzy().into());
        }
        state
    }

    /// Simulates `traversal` from `state` until the move ends or the player stalls, and returns the result.
    ///
    /// Returns `None` if the player falls out of the level, ends in the air, runs out of time, or is launched by a jump
    /// pad that the move did not mean to use.
    pub(crate) fn simulate(&mut self, mut state: PawnState, traversal: Traversal) -> Option<Landing> {
        let rules = self.rules;
        let movement = self.movement();
        let volumes = &rules.data.devices.volumes;
        let lowest_y = rules.lowest_height();
        let expects_launch = matches!(traversal.kind, TraversalKind::JumpPad { .. });
        let mut attempt = TraversalAttempt::new(traversal, &state);
        let mut previously_held = Buttons::NONE;
        let mut damage = 0;
        let mut stalled_ticks = 0;
        for ticks in 1..=MAX_TICKS {
            let start = state;
            let input = attempt.next_input(&state, movement, &rules.level);
            let held = Buttons::JUMP.when(input.jump) | Buttons::CROUCH.when(input.crouch);
            let pressed = held.without(previously_held);
            previously_held = held;
            let command = Command {
                tick: START_TICK + ticks.into(),
                walk: input.walk.into(),
                held,
                pressed,
                ..Command::default()
            };
            let controller = rules.controller(self.class, self.solids());
            rules.pawn().step(&mut state, &command, &mut Step { controller, movement, volumes, start });
            state = state.clamped();
            self.simulated_ticks += 1;

            for volume in volumes {
                if let VolumeKind::Hurt { damage: amount, .. } = volume.kind
                    && volume.region.is_touched_between(movement, &start, &state)
                {
                    damage = damage.max(amount);
                }
            }

            let moved_m = Vec3::from(state.position()).distance(start.position().into());
            stalled_ticks = if moved_m < STALLED_M { stalled_ticks + 1 } else { 0 };
            // A player is almost still for a moment at the apex of a jump, so the limit is longer in the air.
            let max_stalled_ticks = if has_footing(&state, movement) { STALLED_TICKS } else { 5 * STALLED_TICKS };
            let is_over = attempt.update(&state, movement) || stalled_ticks > max_stalled_ticks;
            if state.position()[1] < lowest_y - 1.0 || (attempt.was_launched && !expects_launch) {
                return None;
            }
            if is_over {
                let has_left_the_ground = attempt.has_left_the_ground;
                return has_footing(&state, movement).then_some(Landing { state, ticks, has_left_the_ground, damage });
            }
        }
        None
    }
}
