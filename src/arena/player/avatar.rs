//! The part of a player that its own client predicts: movement and weapons, one input at a time.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::arena::hitreg::own_blast::{MAX_OWN_BLASTS, OwnBlast};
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Avatar {
    pub(crate) state: PawnState,
    pub(crate) arms: WeaponState,
    /// The buttons of its last input.
    pub(crate) held: Buttons,
    /// Whether an input can still change its class: it has done nothing in this life, and nothing has hurt it.
    pub(crate) may_choose: bool,
    pub(crate) blasts: [OwnBlast; MAX_OWN_BLASTS],
    pub(crate) knocks: [PendingKnockback; MAX_KNOCKS],
    // The rest do not travel to its client.
    /// Whose it is. That seeds its pellets.
    pub(crate) id: PlayerId,
    /// Where the last step began.
    pub(crate) previous_mm: [i32; 3],
    /// The tick of the last step.
    pub(crate) tick: Tick,
    /// The yaw and pitch that others see.
    pub(crate) facing: (u16, i8),
    pub(crate) ride: Ride,
}

pub(crate) const MAX_KNOCKS: usize = 2;

/// Knockback that waits until the player's client can have heard of it, and so can predict it. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PendingKnockback {
    /// Steps until it pushes.
    pub(crate) wait: u8,
    pub(crate) mm_per_s: [i32; 3],
}

/// What came of one step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Played {
    /// Why its shot was not fired, if it had one.
    pub(crate) fired: Result<(), VoidReason>,
    pub(crate) launch: Launch,
    pub(crate) is_crushed: bool,
}

/// The aim of a shot, and how far through the step before it was fired, in 256ths.
pub(crate) type Trigger = (Aim, u8);

/// The room as a step needs it.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) runs: &'a [MoverRun],
}

impl Avatar {
    pub(crate) fn at(position_mm: [i32; 3]) -> Avatar {
        Avatar { state: PawnState::at(position_mm), previous_mm: position_mm, ..Avatar::default() }
    }

    pub(crate) fn facing_of(aim: Aim) -> (u16, i8) {
        (aim.yaw / YAW_STEP * YAW_STEP, (aim.pitch >> 8) as i8)
    }

    pub(crate) fn aim_of((yaw, pitch): (u16, i8)) -> Aim {
        Aim { yaw, pitch: i16::from(pitch) << 8 }
    }

    /// Becomes `class`, with its first weapon, and every magazine full.
    pub(crate) fn take_class(&mut self, rules: &Rules, class: u8) {
        (self.state.class, self.arms) =
            (class, WeaponState { weapon: rules.class(class).weapons[0], ..WeaponState::default() });
    }

    /// Whether a client that holds `other` has predicted this one.
    pub(crate) fn is_as(&self, other: &Avatar) -> bool {
        (self.state, self.arms, self.held, self.blasts) == (other.state, other.arms, other.held, other.blasts)
    }

    /// The class that it has once it has taken `intent`.
    pub(crate) fn class_for(&self, rules: &Rules, intent: &Intent) -> u8 {
        intent.class.filter(|&class| self.may_choose && rules.is_class(class)).unwrap_or(self.state.class)
    }

    /// The weapon that it holds once it has taken `intent`.
    pub(crate) fn weapon_for(&self, rules: &Rules, intent: &Intent) -> u8 {
        self.as_class(rules, intent).arms.choice(rules, self.class_for(rules, intent), intent.weapon)
    }

    /// That of a shot in an input with `intent`.
    pub(crate) fn scatter(&self, rules: &Rules, intent: &Intent) -> Scatter {
        let avatar = self.as_class(rules, intent);
        avatar.arms.scatter(rules, self.weapon_for(rules, intent), &avatar.state)
    }

    /// What it has left for a weapon, if it has that weapon.
    pub(crate) fn ammunition(&self, rules: &Rules, weapon: u8) -> Option<Ammunition> {
        self.arms.has(rules, self.state.class, weapon).then(|| self.arms.ammunition(rules, weapon))
    }

    /// Adds to its velocity in the step that is `wait` from now, or with 0 at once.
    pub(crate) fn knock(&mut self, velocity: [f32; 3], wait: u8) {
        if wait == 0 {
            return self.state.push(velocity);
        }
        // With no room, it joins the last to come.
        let place = (0..MAX_KNOCKS).max_by_key(|&it| self.knocks[it].wait.wrapping_sub(1)).unwrap_or_default();
        let knock = &mut self.knocks[place];
        *knock = PendingKnockback {
            wait: knock.wait.max(wait),
            mm_per_s: to_mm(from_mm(knock.mm_per_s) + Vec3::from(velocity)),
        };
    }

    /// Takes back the knockback that it expects of one of its shots.
    pub(crate) fn forget_blast(&mut self, shot: u64) {
        if let Some(blast) = self.blasts.iter_mut().find(|blast| blast.wait > 0 && blast.shot == shot as u8) {
            *blast = OwnBlast::default();
        }
    }

    /// Its weapons after a next input that fires, or why the weapon would refuse.
    pub(crate) fn after_firing(&self, rules: &Rules, intent: &Intent) -> Result<WeaponState, VoidReason> {
        self.as_class(rules, intent).arms.after_firing(rules, self.weapon_for(rules, intent))
    }

    pub(crate) fn play(&mut self, around: Surroundings<'_>, input: &Input) -> Played {
        self.step(around, input.tick, &input.intent, input.shot.map(|shot| (shot.aim, shot.fraction)))
    }

    /// Plays a tick for which there is no input. The next input's presses count from the last real one.
    pub(crate) fn idle(&mut self, around: Surroundings<'_>, tick: Tick) -> Played {
        let (held, facing) = (self.held, self.facing);
        let buttons = (held & Buttons::ALL_OWN) | Buttons::CROUCH.when(self.state.crouched);
        self.held = buttons;
        let played = self.step(around, tick, &Intent { buttons, weapon: self.arms.weapon, ..Intent::default() }, None);
        (self.held, self.facing) = (held, facing);
        played
    }

    pub(crate) fn step(
        &mut self,
        around: Surroundings<'_>,
        tick: Tick,
        intent: &Intent,
        shot: Option<Trigger>,
    ) -> Played {
        let rules = around.rules;
        let aimed = shot.map(|(aim, fraction)| (aim, fraction, self.eye(rules, fraction), self.scatter(rules, intent)));
        *self = self.as_class(rules, intent);
        self.may_choose &= shot.is_none() && intent.walk == [0; 2] && intent.buttons == Buttons::NONE;
        self.feel_blasts(around, tick);
        let weapon = self.arms.choice(rules, self.state.class, intent.weapon);
        self.arms.advance(rules, weapon, intent.buttons.has(Buttons::SIGHTS));
        let (fired, mut launch) = (if shot.is_some() { self.arms.fire(rules) } else { Ok(()) }, Launch::default());
        if let Some((aim, fraction, origin, scatter)) = aimed.filter(|_| fired.is_ok()) {
            let direction = scatter.pellets(rules.weapon(weapon), aim, self.id, tick.0).next().unwrap_or_default();
            let solids = rules.solids(around.runs, RewoundWorld::moment(tick - 1, fraction));
            let blast = OwnBlast::foresee(rules, weapon, tick, &Ray { origin, direction }, solids);
            let kept = self.blasts.iter_mut().find(|it| it.wait == 0).zip(blast).map(|(free, blast)| *free = blast);
            launch = Launch { scatter, is_foreseen: kept.is_some() };
        }
        if intent.buttons.has(Buttons::RELOAD) || self.arms.in_hand(rules).rounds == Some(0) {
            self.arms.start_reload(rules);
        }
        let walk = (Vec2::from(intent.walk.map(f32::from)) / 127.0).clamp_length_max(1.0);
        let command = Command {
            tick,
            walk: (walk * self.arms.speed_share(rules)).into(),
            aim: intent.aim,
            held: intent.buttons,
            pressed: intent.buttons.without(self.held),
            weapon,
        };
        (self.held, self.facing) = (intent.buttons, Avatar::facing_of(intent.aim));
        Played { fired, launch, is_crushed: !self.travel(around, &command) }
    }

    /// The feet, `fraction`/256 of the way through the last step.
    pub(crate) fn feet(&self, fraction: u8) -> Vec3 {
        let from = from_mm(self.previous_mm);
        from + (from_mm(self.state.position_mm) - from) * (f32::from(fraction) / 256.0)
    }

    /// Where a shot starts, at the same moment.
    pub(crate) fn eye(&self, rules: &Rules, fraction: u8) -> [f32; 3] {
        let height = rules.class(self.state.class).movement.eye_height_in(self.state.crouched);
        (self.feet(fraction) + Vec3::Y * height).into()
    }

    /// All of its pose that its inputs decide. A rider may be ticks behind the room, so it is put where its mover has
    /// taken it by `now`.
    pub(crate) fn pose(&self, Surroundings { rules, runs }: Surroundings<'_>, now: Tick) -> Pose {
        let (state, ride) = (&self.state, self.ride);
        let mut position_mm = state.position_mm;
        if ride.weight > 0 {
            let [then, now] = [self.tick, now].map(|tick| rules.solids(runs, tick).offset_mm(ride.mover, tick));
            for axis in 0..3 {
                let carried =
                    (i64::from(now[axis]) - i64::from(then[axis])) * i64::from(ride.weight) / i64::from(Ride::FULL);
                position_mm[axis] = position_mm[axis].wrapping_add(carried as i32);
            }
        }
        Pose {
            position_mm,
            yaw: self.facing.0,
            pitch: self.facing.1,
            stance: rules.stance(state.class, state.crouched),
            mark: state.teleports,
            grounded: state.grounded,
            weapon: self.arms.weapon,
            shown: state.shown,
            ride,
            ..Pose::default()
        }
    }

    /// The same, once it has taken any class that `intent` can give it.
    fn as_class(mut self, rules: &Rules, intent: &Intent) -> Avatar {
        let class = self.class_for(rules, intent);
        if class != self.state.class {
            self.take_class(rules, class);
        }
        self
    }

    fn feel_blasts(&mut self, Surroundings { rules, runs }: Surroundings<'_>, tick: Tick) {
        for knock in self.knocks.iter_mut().filter(|knock| knock.wait > 0) {
            knock.wait -= 1;
            if knock.wait == 0 {
                self.state.push(from_mm(std::mem::take(knock).mm_per_s).into());
            }
        }
        for blast in self.blasts.iter_mut().filter(|blast| blast.wait > 0) {
            blast.wait -= 1;
            if blast.wait == 0 {
                let Aim { yaw, pitch } = Avatar::aim_of(self.facing);
                let (position, stance) = (self.state.position(), rules.stance(self.state.class, self.state.crouched));
                let body = Body { position, yaw, pitch, stance, ..Body::default() };
                if let Some(push) = std::mem::take(blast).push(rules, &rules.solids(runs, tick - 1), body) {
                    self.state.push(push);
                }
            }
        }
    }

    /// Lets the movers and then the pawn move it. Returns false if a mover crushes it.
    fn travel(&mut self, Surroundings { rules, runs }: Surroundings<'_>, command: &Command) -> bool {
        let (start, since) = (self.state, std::mem::replace(&mut self.tick, command.tick));
        let (controller, movement) =
            (rules.controller(start.class, rules.solids(runs, command.tick)), &rules.class(start.class).movement);
        let is_whole = controller.meet_the_movers(&mut self.state, since);
        rules.pawn().step(
            &mut self.state,
            command,
            &mut Step { controller, movement, volumes: &rules.data.devices.volumes, start },
        );
        self.state = PawnState { class: start.class, ..self.state.bounded() };

        let (state, has_teleported) = (&self.state, self.state.teleports != start.teleports);
        self.previous_mm = if has_teleported { state.position_mm } else { start.position_mm };
        // It is still with its mover during a jump from it.
        let is_jumping = !state.grounded && self.ride.weight > 0 && state.velocity()[1] > -movement.jump_speed;
        let with = state.riding.or(is_jumping.then_some(self.ride.mover));
        self.ride = if has_teleported { Ride::default() } else { self.ride.towards(with) };
        is_whole
    }
}
