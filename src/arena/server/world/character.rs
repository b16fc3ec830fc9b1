//! One player's body, health and class.

use crate::arena::level::{Trigger, VolumeKind};
use crate::arena::movement::state::PawnState;
use crate::arena::player::avatar::{Avatar, Played, Surroundings};
use crate::arena::rules::Rules;
use crate::protocol::PlayerId;
use crate::rewind::Pose;
use crate::time::{Tick, ticks_in_ms};

#[derive(Clone, Debug, Default)]
pub(crate) struct Character {
    /// It moves on after death, unseen, so that a shot already under way starts where its client predicted.
    pub(crate) avatar: Avatar,
    pub(crate) team: Option<u8>,
    pub(crate) is_bot: bool,
    pub(crate) life: u8,
    pub(crate) health: u32,
    pub(crate) armour: u32,
    pub(crate) died: Option<Tick>,
    pub(crate) score: i32,
    /// The class that its last input asked for.
    pub(crate) chosen_class: Option<u8>,
    /// The class that the rules hold it to.
    pub(crate) given_class: Option<u8>,
    /// What its steps have set off since the world last took it.
    pub(crate) upshot: StepOutcome,
    /// The first input that its client cannot have made before it has this tick's snapshot.
    pub(crate) horizon: Tick,
    /// Steps until a volume can hurt it again.
    hurt_wait: u64,
}

/// What the level does about a player's steps.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StepOutcome {
    pub(crate) damage: u32,
    pub(crate) is_crushed: bool,
    /// A bit for each mover.
    pub(crate) triggered: u64,
}

impl Character {
    /// The same player at the start of a new life.
    pub(crate) fn reborn(&self, rules: &Rules, id: PlayerId, life: u8, feet_mm: [i32; 3]) -> Character {
        let Character { team, is_bot, score, chosen_class, given_class, .. } = *self;
        let may_choose = given_class.is_none() && rules.classes.len() > 1;
        let feet_mm = PawnState::at(feet_mm).bounded().position_mm;
        let avatar = Avatar { id, facing: self.avatar.facing, may_choose, ..Avatar::at(feet_mm) };
        let mut character =
            Character { avatar, team, is_bot, life, score, chosen_class, given_class, ..Character::default() };
        character.take_class(rules, given_class.or(chosen_class).unwrap_or(0));
        character
    }

    pub(crate) fn take_class(&mut self, rules: &Rules, class: u8) {
        self.avatar.take_class(rules, class);
        self.fill_up(rules);
    }

    pub(crate) fn pose(&self, around: Surroundings<'_>, now: Tick) -> Pose {
        Pose { life: self.life, team: self.team, alive: self.died.is_none(), ..self.avatar.pose(around, now) }
    }

    /// Notes what follows from a step that began at `start`. It counts steps and not ticks, so a player who holds its
    /// inputs back in lava only puts the damage off.
    pub(crate) fn after_step(&mut self, rules: &Rules, start: &PawnState, played: Played) {
        if self.avatar.state.class != start.class {
            self.fill_up(rules);
        }
        if self.died.is_some() {
            return;
        }
        let (end, devices) = (&self.avatar.state, &rules.data.devices);
        let movement = &rules.class(end.class).movement;
        self.upshot.is_crushed |= played.is_crushed;
        self.hurt_wait = self.hurt_wait.saturating_sub(1);
        let hurts = devices.volumes.iter().filter_map(|volume| match volume.kind {
            VolumeKind::Hurt { damage, interval_ms } if volume.region.is_crossed(movement, start, end) => {
                Some((damage, interval_ms))
            }
            _ => None,
        });
        if let Some((damage, interval_ms)) = hurts.max().filter(|_| self.hurt_wait == 0) {
            (self.upshot.damage, self.hurt_wait) =
                (self.upshot.damage.saturating_add(damage), ticks_in_ms(interval_ms));
        }
        for (number, mover) in (0..).zip(&devices.movers) {
            let is_triggered = match mover.trigger() {
                Some(Trigger::Region(region)) => region.is_crossed(movement, start, end),
                Some(Trigger::Rider) => end.riding == Some(number),
                Some(Trigger::Rules) | None => false,
            };
            self.upshot.triggered |= u64::from(is_triggered) << number;
        }
    }

    /// Takes damage, of which the armour bears its share while it lasts.
    pub(crate) fn suffer(&mut self, rules: &Rules, amount: u32) {
        let borne = ((f64::from(amount) * f64::from(rules.settings().armour_share) + 0.5) as u32).min(self.armour);
        (self.armour, self.health) = (self.armour - borne, self.health.saturating_sub(amount.saturating_sub(borne)));
        self.avatar.may_choose = false;
    }

    /// Pushes it in the first step that its client can still predict, unless that is too far off.
    pub(crate) fn knock(&mut self, rules: &Rules, velocity: [f32; 3]) {
        let most = ticks_in_ms(rules.settings().max_knockback_delay_ms) as i64;
        self.avatar.knock(velocity, self.horizon.since(self.avatar.tick).clamp(0, most) as u8);
    }

    fn fill_up(&mut self, rules: &Rules) {
        let class = rules.class(self.avatar.state.class);
        if self.died.is_none() {
            (self.health, self.armour) = (class.health, class.armour);
        }
    }
}
