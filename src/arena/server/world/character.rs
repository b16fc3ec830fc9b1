//! The server's state for one player in the world: movement, health, team, class and score.
//!
//! The `World` holds a `Character` for each occupied slot. `ClientState` moves the character by its inputs, and then
//! calls `after_step` to find out what the level does to it. A *step* is the movement for one input, a *life* lasts
//! from one spawn to the next, and a *mover* is a lift or a door.

use crate::arena::level::{MoverTrigger, VolumeKind};
use crate::arena::movement::input::Input;
use crate::arena::movement::state::PawnState;
use crate::arena::player::avatar::{Avatar, StepContext, StepOutcome};
use crate::arena::rules::Rules;
use crate::geometry::Aim;
use crate::protocol::PlayerId;
use crate::rewind::Pose;
use crate::time::{Tick, ticks_in_ms};

/// One player in the world, alive or dead.
#[derive(Clone, Debug, Default)]
pub(crate) struct Character {
    /// The movement and weapon state, which the client predicts. The avatar keeps moving after death, unseen, so that a
    /// shot already on its way to the server starts where its client predicted.
    pub(crate) avatar: Avatar,
    pub(crate) team: Option<u8>,
    /// The team that the player spawned with, which fires every shot of this life. A change of team ends the life.
    pub(crate) team_of_life: Option<u8>,
    pub(crate) is_bot: bool,
    /// Whether the player's connection has been lost, and the player has not come back yet.
    pub(crate) is_disconnected: bool,
    /// The yaw that the spawn point has turned the player to, until the server plays an input of this life.
    pub(crate) spawn_yaw: Option<u16>,
    /// The latest attack on the player by another, which is credited if the level then kills the player.
    pub(crate) last_attack: Option<Attack>,
    /// The number of the current life, which goes up with each spawn and wraps round.
    pub(crate) life: u8,
    pub(crate) health: u32,
    pub(crate) armour: u32,
    /// The tick of the player's death, or `None` while the player is alive.
    pub(crate) died: Option<Tick>,
    /// Whether a mover has crushed the player in this life. The player's eye may since have been inside the mover.
    pub(crate) was_crushed: bool,
    pub(crate) score: i32,
    /// The class that the player most recently asked for.
    pub(crate) chosen_class: Option<u8>,
    /// The class that the objective (the game's own rules) has imposed, which overrides the player's choice.
    pub(crate) given_class: Option<u8>,
    /// The effects of the player's steps since the world last took them.
    pub(crate) step_effects: StepEffects,
    /// The tick of the first input that the client is sure to make after receiving this tick's snapshot. The client can
    /// predict a knockback that starts then.
    pub(crate) first_predictable_tick: Tick,
    /// The number of steps until a hurt volume can repeat `last_dose`, or do less damage.
    hurt_cooldown_steps: u64,
    /// The damage that a hurt volume last did.
    last_dose: u32,
}

/// An attack by one player on another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attack {
    pub(crate) by: PlayerId,
    /// The team that the attacker was on when the attack began.
    pub(crate) team: Option<u8>,
    /// The tick in which the attack landed.
    pub(crate) tick: Tick,
}

/// The effects that a player's steps have set off in the level.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StepEffects {
    /// The damage from hurt volumes.
    pub(crate) damage: u32,
    /// Whether a mover has crushed the player.
    pub(crate) is_crushed: bool,
    /// A bit for each mover that the player has triggered.
    pub(crate) triggered: u64,
}

impl Character {
    /// Returns the same player at the start of the life numbered `life`, with its feet at `feet_mm`. The team, score,
    /// class choices and facing carry over.
    pub(crate) fn respawned(&self, rules: &Rules, id: PlayerId, life: u8, feet_mm: [i32; 3]) -> Character {
        let Character { team, is_bot, is_disconnected, score, chosen_class, given_class, .. } = *self;
        let can_change_class = given_class.is_none() && rules.classes.len() > 1;
        let feet_mm = PawnState::at(feet_mm).clamped().position_mm;
        let avatar = Avatar { id, facing: self.avatar.facing, can_change_class, ..Avatar::at(feet_mm) };
        let mut character = Character {
            avatar,
            team,
            team_of_life: team,
            is_bot,
            is_disconnected,
            life,
            score,
            chosen_class,
            given_class,
            ..Character::default()
        };
        character.take_class(rules, self.next_class());
        character
    }

    /// Returns the class that the player has in its next life.
    pub(crate) fn next_class(&self) -> u8 {
        self.given_class.or(self.chosen_class).unwrap_or(0)
    }

    /// Returns `input` as the server plays it. An input that was made before the client heard of the player's spawn
    /// does not undo the facing that the spawn point has set.
    pub(crate) fn with_spawn_facing(&mut self, mut input: Input) -> Input {
        self.spawn_yaw.take_if(|_| input.life == self.life);
        if let Some(yaw) = self.spawn_yaw {
            input.intent.aim = Aim { yaw, pitch: 0 };
        }
        input
    }

    /// Changes the player's class, and gives the player that class's weapons, health and armour.
    pub(crate) fn take_class(&mut self, rules: &Rules, class: u8) {
        self.avatar.set_class(rules, class);
        self.reset_health_and_armour(rules);
    }

    /// Returns the player's pose (position, facing and other visible state) at `now`, as the lag compensation history
    /// and the snapshots hold it.
    pub(crate) fn pose(&self, step_context: StepContext<'_>, now: Tick) -> Pose {
        Pose { life: self.life, team: self.team, alive: self.died.is_none(), ..self.avatar.pose(step_context, now) }
    }

    /// Adds the effects of one step, which began in the state `start`, to `step_effects`. If the step changed the
    /// player's class, the player gets that class's health and armour.
    ///
    /// Hurt volumes count steps rather than ticks, so a player who holds its inputs back in lava only postpones the
    /// damage. Of several hurt volumes that the player touches at once, only the most damaging counts. A mild volume's
    /// interval never puts off the damage of a worse volume.
    pub(crate) fn after_step(&mut self, rules: &Rules, start: &PawnState, outcome: StepOutcome) {
        if self.avatar.state.class != start.class {
            self.reset_health_and_armour(rules);
        }
        self.was_crushed |= outcome.is_crushed;
        if self.died.is_some() {
            return;
        }
        let end = &self.avatar.state;
        let devices = &rules.data.devices;
        let movement = &rules.class(end.class).movement;
        self.step_effects.is_crushed |= outcome.is_crushed;
        self.hurt_cooldown_steps = self.hurt_cooldown_steps.saturating_sub(1);
        let hurts = devices.volumes.iter().filter_map(|volume| match volume.kind {
            VolumeKind::Hurt { damage, interval_ms } if volume.region.is_touched_between(movement, start, end) => {
                Some((damage, interval_ms))
            }
            _ => None,
        });
        let is_due = |&(damage, _): &(u32, u32)| self.hurt_cooldown_steps == 0 || damage > self.last_dose;
        if let Some((damage, interval_ms)) = hurts.max().filter(is_due) {
            self.last_dose = damage;
            self.step_effects.damage = self.step_effects.damage.saturating_add(damage);
            self.hurt_cooldown_steps = ticks_in_ms(interval_ms);
        }
        for (number, mover) in (0..).zip(&devices.movers) {
            let is_triggered = match mover.trigger() {
                Some(MoverTrigger::Region(region)) => region.is_touched_between(movement, start, end),
                Some(MoverTrigger::Rider) => end.riding == Some(number),
                Some(MoverTrigger::Rules) | None => false,
            };
            self.step_effects.triggered |= u64::from(is_triggered) << number;
        }
    }

    /// Takes `amount` of damage, of which the armour absorbs its share while it lasts. A player who has been damaged
    /// can no longer change class in this life.
    pub(crate) fn take_damage(&mut self, rules: &Rules, amount: u32) {
        let absorbed = ((f64::from(amount) * f64::from(rules.settings().armour_share) + 0.5) as u32).min(self.armour);
        self.armour -= absorbed;
        self.health = self.health.saturating_sub(amount.saturating_sub(absorbed));
        self.avatar.can_change_class = false;
    }

    /// Schedules a knockback of `velocity`, in metres a second, for the first step that the client can still predict.
    /// The delay is at most the config's `max_knockback_delay_ms`.
    pub(crate) fn knock_back(&mut self, rules: &Rules, velocity: [f32; 3]) {
        let max_delay_ticks = ticks_in_ms(rules.settings().max_knockback_delay_ms) as i64;
        self.avatar.schedule_knockback(
            velocity,
            self.first_predictable_tick.since(self.avatar.tick).clamp(0, max_delay_ticks) as u8,
        );
    }

    /// Sets a living player's health and armour to those of its class.
    fn reset_health_and_armour(&mut self, rules: &Rules) {
        let class = rules.class(self.avatar.state.class);
        if self.died.is_none() {
            self.health = class.health;
            self.armour = class.armour;
        }
    }
}
