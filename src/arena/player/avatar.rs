//! The part of a player that its own client predicts: movement, weapons and knockback. The server, client-side
//! prediction and the review of a recording all advance an `Avatar` with the same `step`, one input at a time, and must
//! get identical results. Health, damage and hit registration are not predicted, so they are not in this file.
//!
//! A *mover* is a lift or a door. The *pawn* is the replaceable code that moves the player. An `Intent` is the controls
//! that a player holds in one tick.
//!
//! A weapon's *number* is its index in the room's list of weapons.

use glam::{DVec3, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::arena::hitreg::predicted_blast::{MAX_PREDICTED_BLASTS, PredictedBlast};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::movement::input::{Input, Intent};
use crate::arena::movement::pawn::Step;
use crate::arena::movement::state::{Buttons, Command, PawnState};
use crate::arena::rules::Rules;
use crate::arena::weapons::{Ammunition, Launch, Scatter, WeaponState};
use crate::geometry::{Aim, Ray, from_mm, to_mm};
use crate::protocol::PlayerId;
use crate::rewind::YAW_STEP;
use crate::rewind::{Body, MoverRun, Pose, Ride, VoidReason};
use crate::time::Tick;

/// The predicted state of one player. The server sends it to the player's own client, which reconciles its prediction
/// with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Avatar {
    /// The movement state.
    pub(crate) state: PawnState,
    /// The weapon in hand, and the ammunition and timers of the player's weapons.
    pub(crate) weapons: WeaponState,
    /// The buttons that were down in the last input.
    pub(crate) held: Buttons,
    /// Whether an input can still change the player's class at once. That is so until the player acts or is hurt after
    /// spawning.
    pub(crate) can_change_class: bool,
    /// The predicted explosions of the player's own shots that have yet to push the player, as in a rocket jump.
    pub(crate) own_blasts: [PredictedBlast; MAX_PREDICTED_BLASTS],
    /// Knockback from the server that has yet to push the player.
    pub(crate) pending_knockbacks: [PendingKnockback; MAX_PENDING_KNOCKBACKS],
    // Snapshots do not carry the fields below.
    /// The player's id, which seeds the spread of the player's pellets.
    pub(crate) id: PlayerId,
    /// The position of the feet at the start of the last step. After a teleport, this is the destination.
    pub(crate) previous_position_mm: [i32; 3],
    /// The tick of the last step.
    pub(crate) tick: Tick,
    /// The yaw and pitch that other players see, as `facing_from_aim` rounds them.
    pub(crate) facing: (u16, i8),
    /// The mover that the player travels with, and how fully the player is drawn as attached to it.
    pub(crate) ride: Ride,
}

/// The most knockbacks that can be pending separately.
pub(crate) const MAX_PENDING_KNOCKBACKS: usize = 2;

/// Knockback that is delayed until the player's client can have heard of it, so that the client can predict it. The
/// default value is an empty slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PendingKnockback {
    /// The number of steps until the push, or 0 for an empty slot.
    pub(crate) wait_steps: u8,
    /// The velocity that the push adds.
    pub(crate) velocity_mm_per_s: [i32; 3],
}

/// The outcome of one step of an avatar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StepOutcome {
    /// The reason that the weapon refused the input's shot. This is `Ok` if the shot was fired, or if there was no
    /// shot.
    pub(crate) fired: Result<(), VoidReason>,
    /// The details that hit registration needs about the shot. This is the default if no shot was fired.
    pub(crate) launch: Launch,
    /// Whether a mover crushed the player.
    pub(crate) is_crushed: bool,
}

/// A pull of the trigger: the shot's aim, and how far through the previous step the shot was fired, in 256ths.
pub(crate) type TriggerPull = (Aim, u8);

/// A shot as the shooter saw it, before the step that fires the shot has changed the avatar.
#[derive(Clone, Copy)]
struct AimedShot {
    aim: Aim,
    /// How far through the previous step the shot was fired, in 256ths.
    fraction: u8,
    /// The position of the shooter's eye, in metres.
    origin: [f32; 3],
    /// The shot's spread and recoil.
    scatter: Scatter,
}

/// The parts of a room that an avatar's step reads.
#[derive(Clone, Copy)]
pub(crate) struct StepContext<'a> {
    /// The room's level, classes, weapons and pawn.
    pub(crate) rules: &'a Rules,
    /// The timetable of each triggered mover (a lift or a door).
    pub(crate) runs: &'a [MoverRun],
}

impl Avatar {
    /// Returns a default avatar with its feet at `position_mm`.
    pub(crate) fn at(position_mm: [i32; 3]) -> Avatar {
        Avatar { state: PawnState::at(position_mm), previous_position_mm: position_mm, ..Avatar::default() }
    }

    /// Rounds `aim` down to the yaw and pitch that snapshots carry: a multiple of `YAW_STEP`, and the pitch's high
    /// byte.
    pub(crate) fn facing_from_aim(aim: Aim) -> (u16, i8) {
        (aim.yaw / YAW_STEP * YAW_STEP, (aim.pitch >> 8) as i8)
    }

    /// Converts a yaw and pitch from `facing_from_aim` back to an aim.
    pub(crate) fn aim_from_facing(facing: (u16, i8)) -> Aim {
        let (yaw, pitch) = facing;
        Aim { yaw, pitch: i16::from(pitch) << 8 }
    }

    /// Changes the player to `class`, with that class's first weapon in hand and every magazine full.
    pub(crate) fn set_class(&mut self, rules: &Rules, class: u8) {
        self.state.class = class;
        self.weapons = WeaponState { weapon: rules.class(class).weapons[0], ..WeaponState::default() };
    }

    /// Returns whether `other` has the same movement, weapons, buttons and own blasts. A client uses this to tell
    /// whether the server's state matches a prediction.
    pub(crate) fn matches_prediction(&self, other: &Avatar) -> bool {
        (self.state, self.weapons, self.held, self.own_blasts)
            == (other.state, other.weapons, other.held, other.own_blasts)
    }

    /// Returns the class that the player will have after an input with `intent`. A request is ignored if the class does
    /// not exist, or if `can_change_class` is false.
    pub(crate) fn class_after(&self, rules: &Rules, intent: &Intent) -> u8 {
        intent.class.filter(|&class| self.can_change_class && rules.is_class(class)).unwrap_or(self.state.class)
    }

    /// Returns the number of the weapon that the player will hold after an input with `intent`.
    pub(crate) fn weapon_after(&self, rules: &Rules, intent: &Intent) -> u8 {
        self.with_requested_class(rules, intent).weapons.resolve_selection(
            rules,
            self.class_after(rules, intent),
            intent.weapon,
        )
    }

    /// Returns the spread and recoil of a shot in the next input, if that input has `intent`.
    pub(crate) fn scatter(&self, rules: &Rules, intent: &Intent) -> Scatter {
        let avatar = self.with_requested_class(rules, intent);
        avatar.weapons.scatter(rules, self.weapon_after(rules, intent), &avatar.state)
    }

    /// Returns the ammunition that is left for `weapon`, or `None` if the player does not have that weapon.
    pub(crate) fn ammunition(&self, rules: &Rules, weapon: u8) -> Option<Ammunition> {
        self.weapons.owns(rules, self.state.class, weapon).then(|| self.weapons.ammunition(rules, weapon))
    }

    /// Schedules knockback that adds `velocity`, in metres a second, after `wait_steps` steps. A `wait_steps` of 0
    /// pushes at once.
    pub(crate) fn schedule_knockback(&mut self, velocity: [f32; 3], wait_steps: u8) {
        if wait_steps == 0 {
            return self.state.push(velocity);
        }
        // An empty slot's wait wraps to the maximum, so an empty slot is preferred. If no slot is empty, the knockback
        // is merged into the one that is due last.
        let slot = (0..MAX_PENDING_KNOCKBACKS)
            .max_by_key(|&slot| self.pending_knockbacks[slot].wait_steps.wrapping_sub(1))
            .unwrap_or_default();
        let pending = &mut self.pending_knockbacks[slot];
        pending.wait_steps = pending.wait_steps.max(wait_steps);
        pending.velocity_mm_per_s = to_mm(from_mm(pending.velocity_mm_per_s) + Vec3::from(velocity));
    }

    /// Cancels the predicted knockback of the player's own shot with the number `shot`, which is the tick of the shot's
    /// input. The server calls this when the shot hits something that the player could not predict.
    pub(crate) fn cancel_own_blast(&mut self, shot: u64) {
        if let Some(blast) = self.own_blasts.iter_mut().find(|blast| blast.steps_left > 0 && blast.shot == shot as u8) {
            *blast = PredictedBlast::default();
        }
    }

    /// Returns the state that the weapons would have after a next input with `intent` and a shot, or the reason that
    /// the weapon would refuse the shot. The avatar does not change.
    pub(crate) fn after_firing(&self, rules: &Rules, intent: &Intent) -> Result<WeaponState, VoidReason> {
        self.with_requested_class(rules, intent).weapons.after_firing(rules, self.weapon_after(rules, intent))
    }

    /// Advances the avatar by one tick with a client's `input`.
    pub(crate) fn play(&mut self, step_context: StepContext<'_>, input: &Input) -> StepOutcome {
        self.step(step_context, input.tick, &input.intent, input.shot.map(|shot| (shot.aim, shot.fraction)))
    }

    /// Advances the avatar through a `tick` for which there is no input. The player keeps its crouch and the game's own
    /// buttons, and does not walk. The next input's button presses are found by comparing it with the last real input.
    pub(crate) fn idle(&mut self, step_context: StepContext<'_>, tick: Tick) -> StepOutcome {
        let (held, facing) = (self.held, self.facing);
        let buttons = (held & Buttons::ALL_OWN) | Buttons::CROUCH.when(self.state.crouched);
        self.held = buttons;
        let intent = Intent { buttons, weapon: self.weapons.weapon, ..Intent::default() };
        let outcome = self.step(step_context, tick, &intent, None);
        self.held = held;
        self.facing = facing;
        outcome
    }

    /// Advances the avatar through `tick` with the controls in `intent`, and fires `shot` if there is one. In order,
    /// the step changes class, applies any knockback that is due, updates the weapons, fires, reloads and moves.
    pub(crate) fn step(
        &mut self,
        step_context: StepContext<'_>,
        tick: Tick,
        intent: &Intent,
        shot: Option<TriggerPull>,
    ) -> StepOutcome {
        let rules = step_context.rules;
        let shot = shot.map(|(aim, fraction)| AimedShot {
            aim,
            fraction,
            origin: self.eye(rules, fraction),
            scatter: self.scatter(rules, intent),
        });
        *self = self.with_requested_class(rules, intent);
        self.can_change_class &= shot.is_none() && intent.walk == [0; 2] && intent.buttons == Buttons::NONE;
        self.apply_due_knockback(step_context, tick);

        let weapon = self.weapons.resolve_selection(rules, self.state.class, intent.weapon);
        self.weapons.advance(rules, weapon, intent.buttons.has(Buttons::SIGHTS));
        let fired = if shot.is_some() { self.weapons.fire(rules) } else { Ok(()) };
        let mut launch = Launch::default();
        if let Some(shot) = shot.filter(|_| fired.is_ok()) {
            let is_blast_predicted = self.predict_own_blast(step_context, tick, weapon, &shot);
            launch = Launch { scatter: shot.scatter, is_blast_predicted };
        }
        if intent.buttons.has(Buttons::RELOAD) || self.weapons.ammunition_in_hand(rules).rounds == Some(0) {
            self.weapons.start_reload(rules);
        }

        // An input's `walk` is in 127ths of full speed.
        let walk = (Vec2::from(intent.walk.map(f32::from)) / 127.0).clamp_length_max(1.0);
        let command = Command {
            tick,
            walk: (walk * self.weapons.speed_share(rules)).into(),
            aim: intent.aim,
            held: intent.buttons,
            pressed: intent.buttons.without(self.held),
            weapon,
        };
        self.held = intent.buttons;
        self.facing = Avatar::facing_from_aim(intent.aim);
        let has_survived = self.run_movement(step_context, &command);
        StepOutcome { fired, launch, is_crushed: !has_survived }
    }

    /// Returns the position of the feet in metres, `fraction`/256 of the way through the last step.
    pub(crate) fn feet(&self, fraction: u8) -> Vec3 {
        let from = from_mm(self.previous_position_mm);
        from + (from_mm(self.state.position_mm) - from) * (f32::from(fraction) / 256.0)
    }

    /// Returns the position of the eye in metres, `fraction`/256 of the way through the last step. Shots start there.
    pub(crate) fn eye(&self, rules: &Rules, fraction: u8) -> [f32; 3] {
        let height = rules.class(self.state.class).movement.eye_height_for(self.state.crouched);
        (self.feet(fraction) + Vec3::Y * height).into()
    }

    /// Returns the player's pose, which is the state that other players see and shoot at, for the room's tick `now`,
    /// with only the fields that the player's inputs decide. Late inputs can leave the avatar several ticks behind the
    /// room, so a player who rides a mover is shifted by as far as its mover has gone since the last step, or
    /// until a wall is in the way.
    pub(crate) fn pose(&self, step_context: StepContext<'_>, now: Tick) -> Pose {
        let StepContext { rules, runs } = step_context;
        let (state, ride) = (&self.state, self.ride);
        let mut position_mm = state.position_mm;
        if ride.weight > 0 && self.tick != now {
            let solids = rules.solids(runs, now);
            let [then_mm, now_mm] =
                [self.tick, now].map(|tick| solids.mover_offset_mm(ride.mover, tick).map(f64::from));
            let shift_mm = (DVec3::from(now_mm) - DVec3::from(then_mm)) * f64::from(ride.fraction());
            position_mm = rules.controller(state.class, solids).carried_position_mm(state, shift_mm);
        }
        Pose {
            position_mm,
            yaw: self.facing.0,
            pitch: self.facing.1,
            stance: rules.hitbox_set_of_player(state.class, state.crouched),
            mark: state.teleports,
            grounded: state.grounded,
            weapon: self.weapons.weapon,
            shown: state.shown,
            ride,
            ..Pose::default()
        }
    }

    /// Returns this avatar after the change of class that `intent` asks for, if that change is allowed.
    fn with_requested_class(mut self, rules: &Rules, intent: &Intent) -> Avatar {
        let class = self.class_after(rules, intent);
        if class != self.state.class {
            self.set_class(rules, class);
        }
        self
    }

    /// Predicts where a `shot` that `weapon` fires at `tick` will explode, and schedules the explosion's knockback on
    /// the shooter. Returns false if the shot cannot push the shooter, or if every slot in `own_blasts` is taken.
    fn predict_own_blast(&mut self, step_context: StepContext<'_>, tick: Tick, weapon: u8, shot: &AimedShot) -> bool {
        let StepContext { rules, runs } = step_context;
        let direction =
            shot.scatter.pellet_directions(rules.weapon(weapon), shot.aim, self.id, tick.0).next().unwrap_or_default();
        let solids = rules.solids(runs, RewoundWorld::moment(tick - 1, shot.fraction));
        let ray = Ray { origin: shot.origin, direction };
        let Some(blast) = PredictedBlast::predict(rules, weapon, tick, &ray, solids) else { return false };
        let Some(empty_slot) = self.own_blasts.iter_mut().find(|slot| slot.steps_left == 0) else { return false };
        *empty_slot = blast;
        true
    }

    /// Counts down each pending knockback and each of the player's own blasts, and pushes the player with those that
    /// are due at `tick`.
    fn apply_due_knockback(&mut self, step_context: StepContext<'_>, tick: Tick) {
        let StepContext { rules, runs } = step_context;
        for knockback in self.pending_knockbacks.iter_mut().filter(|knockback| knockback.wait_steps > 0) {
            knockback.wait_steps -= 1;
            if knockback.wait_steps == 0 {
                self.state.push(from_mm(std::mem::take(knockback).velocity_mm_per_s).into());
            }
        }
        for blast in self.own_blasts.iter_mut().filter(|blast| blast.steps_left > 0) {
            blast.steps_left -= 1;
            if blast.steps_left == 0 {
                let Aim { yaw, pitch } = Avatar::aim_from_facing(self.facing);
                let position = self.state.position();
                let stance = rules.hitbox_set_of_player(self.state.class, self.state.crouched);
                let body = Body { position, yaw, pitch, stance, ..Body::default() };
                if let Some(velocity) = std::mem::take(blast).knockback(rules, &rules.solids(runs, tick - 1), body) {
                    self.state.push(velocity);
                }
            }
        }
    }

    /// Moves the player for one tick: first the movers carry or push the player, and then the pawn plays `command`.
    /// Returns false if a mover crushes the player.
    fn run_movement(&mut self, step_context: StepContext<'_>, command: &Command) -> bool {
        let StepContext { rules, runs } = step_context;
        let start = self.state;
        let previous_tick = std::mem::replace(&mut self.tick, command.tick);
        let controller = rules.controller(start.class, rules.solids(runs, command.tick));
        let movement = &rules.class(start.class).movement;
        let has_survived = controller.apply_movers(&mut self.state, previous_tick);
        let mut world = Step { controller, movement, volumes: &rules.data.devices.volumes, start };
        rules.pawn().step(&mut self.state, command, &mut world);
        // A pawn may not change the player's class, leave the world or pass the top speed.
        self.state = PawnState { class: start.class, ..self.state.clamped() };

        let state = &self.state;
        let has_teleported = state.teleports != start.teleports;
        self.previous_position_mm = if has_teleported { state.position_mm } else { start.position_mm };
        // A player who jumps from a mover still counts as riding that mover while it jumps over the deck.
        let is_jumping = !state.grounded
            && self.ride.weight > 0
            && state.velocity()[1] > -movement.jump_speed
            && world.controller.movers_under(state).any(|mover| mover == self.ride.mover);
        let ridden_mover = state.riding.or(is_jumping.then_some(self.ride.mover));
        self.ride = if has_teleported { Ride::default() } else { self.ride.after_tick_on(ridden_mover) };
        has_survived
    }
}
