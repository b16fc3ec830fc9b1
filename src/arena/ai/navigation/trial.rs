//! Plays one manoeuvre with the room's pawn, in the level with its movers standing still.

use glam::{Vec3, Vec3Swizzles};

use super::Stop;
use super::manoeuvre::{Attempt, Gait, Manoeuvre, has_footing};
use crate::arena::level::{Mover, Solids, Trigger, VolumeKind};
use crate::arena::rules::Rules;
use crate::arena::{Buttons, Command, Movement, PawnState, Step};
use crate::geometry::to_mm;
use crate::rewind::MoverRun;
use crate::time::Tick;

/// Long enough for a tall ladder.
const MAX_TICKS: u32 = 600;
/// A player who has moved less than this in each of this many ticks has met a wall.
const STALLED_TICKS: u32 = 3;
const STALLED_M: f32 = 0.004;
/// A time at which a mover that has set out has long been at its far end.
const NOW: Tick = Tick(1 << 24);
const GONE: MoverRun = MoverRun { closed: Tick(0), opens: Tick(1), closes: Tick(1 << 25) };

/// Where a manoeuvre has led.
pub(crate) struct Landing {
    pub(crate) state: PawnState,
    pub(crate) ticks: u32,
    pub(crate) has_left_the_ground: bool,
    /// The most that any volume on its way takes at a time.
    pub(crate) damage: u32,
}

pub(crate) struct Trials<'a> {
    pub(crate) rules: &'a Rules,
    class: u8,
    movers: Vec<Mover>,
    runs: Vec<MoverRun>,
    /// How many steps have been played.
    pub(crate) steps: u64,
}

impl<'a> Trials<'a> {
    pub(crate) fn new(rules: &'a Rules, class: u8) -> Trials<'a> {
        let movers = rules.data.devices.movers.iter().map(Mover::untimed).collect();
        let mut trials = Trials { rules, class, movers, runs: Vec::new(), steps: 0 };
        trials.arrange(&[]);
        trials
    }

    pub(crate) fn movement(&self) -> &'a Movement {
        &self.rules.class(self.class).movement
    }

    /// Puts these movers at their stops. Of the rest, those that open for a player are open.
    pub(crate) fn arrange(&mut self, stops: &[Stop]) {
        let opens = |mover: &Mover| matches!(mover.trigger(), Some(Trigger::Region(_)));
        self.runs.clear();
        self.runs
            .extend(self.rules.data.devices.movers.iter().map(|it| if opens(it) { GONE } else { MoverRun::default() }));
        for stop in stops {
            self.runs[usize::from(stop.mover)] = if stop.is_far { GONE } else { MoverRun::default() };
        }
    }

    /// The stop of the mover that a player stands on.
    pub(crate) fn aboard(&self, state: &PawnState) -> Option<Stop> {
        state.riding.map(|mover| Stop { mover, is_far: self.is_at(Stop { mover, is_far: true }) })
    }

    pub(crate) fn is_at(&self, stop: Stop) -> bool {
        (self.runs.get(usize::from(stop.mover)) == Some(&GONE)) == stop.is_far
    }

    pub(crate) fn solids(&self) -> Solids<'_> {
        Solids { movers: &self.movers, ..self.rules.solids(&self.runs, NOW) }
    }

    /// Whether a player at `feet` would be in the box of a mover, other than the one that it is `aboard`.
    pub(crate) fn is_buried(&self, feet: Vec3, aboard: Option<Stop>) -> bool {
        let (movement, solids) = (self.movement(), self.solids());
        let (low, high) = (Vec3::new(-movement.radius, 0.3, -movement.radius), Vec3::splat(movement.radius));
        let [low, high] = [feet + low * 0.8, feet + (high * 0.8).with_y(movement.crouch_height)];
        (0..).zip(&self.movers).filter(|&(number, _)| aboard.is_none_or(|it| it.mover != number)).any(
            |(number, mover)| {
                let [min, max] = mover.mesh().bounds().map(|corner| Vec3::from(corner) + solids.offset(number));
                min.cmplt(high).all() && max.cmpgt(low).all()
            },
        )
    }

    /// Where a player who is put at `feet` comes to rest.
    pub(crate) fn settle(&mut self, feet: Vec3) -> Option<Landing> {
        let state = PawnState { position_mm: to_mm(feet), class: self.class, ..PawnState::default() }.bounded();
        self.play(state, Manoeuvre { gait: Gait::Walk, via: feet.xz() })
    }

    /// A player who stands at `feet`. One who is about to walk is already going at full speed.
    pub(crate) fn standing(&self, feet: Vec3, crouched: bool, manoeuvre: Manoeuvre) -> PawnState {
        let mut state = PawnState { position_mm: to_mm(feet), class: self.class, ..PawnState::default() };
        (state.grounded, state.crouched) = (self.movement().gravity > 0.0, crouched);
        if manoeuvre.gait == Gait::Walk {
            state.set_velocity(
                ((manoeuvre.via - feet.xz()).normalize_or_zero() * self.movement().speed).extend(0.0).xzy().into(),
            );
        }
        state
    }

    /// `None` if it ends with no footing, or is thrown by a pad that it did not mean to take.
    pub(crate) fn play(&mut self, mut state: PawnState, manoeuvre: Manoeuvre) -> Option<Landing> {
        let (rules, movement, volumes) = (self.rules, self.movement(), &self.rules.data.devices.volumes);
        let lowest = rules.lowest();
        let (mut attempt, mut held, mut damage, mut stalled) = (Attempt::new(manoeuvre, &state), Buttons::NONE, 0, 0);
        for ticks in 1..=MAX_TICKS {
            let (start, keys) = (state, attempt.keys(&state, movement, &rules.level));
            let buttons = Buttons::JUMP.when(keys.jump) | Buttons::CROUCH.when(keys.crouch);
            let pressed = buttons.without(std::mem::replace(&mut held, buttons));
            let command =
                Command { tick: NOW + ticks.into(), walk: keys.walk.into(), held, pressed, ..Command::default() };
            let controller = rules.controller(self.class, self.solids());
            rules.pawn().step(&mut state, &command, &mut Step { controller, movement, volumes, start });
            (state, self.steps) = (state.bounded(), self.steps + 1);
            for volume in volumes {
                if let VolumeKind::Hurt { damage: amount, .. } = volume.kind
                    && volume.region.is_crossed(movement, &start, &state)
                {
                    damage = damage.max(amount);
                }
            }
            let moved = Vec3::from(state.position()).distance(start.position().into());
            stalled = if moved < STALLED_M { stalled + 1 } else { 0 };
            // At the top of a jump, a player is as good as still for a moment.
            let patience = if has_footing(&state, movement) { STALLED_TICKS } else { 5 * STALLED_TICKS };
            let is_over = attempt.is_over(&state, movement) || stalled > patience;
            if state.position()[1] < lowest - 1.0 || (attempt.is_thrown && !matches!(manoeuvre.gait, Gait::Pad(_))) {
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
