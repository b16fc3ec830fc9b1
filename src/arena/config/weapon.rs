//! The settings of one weapon, with their defaults and valid ranges.
//!
//! The arena's `Settings` holds a list of weapons. This file only describes the weapons: the `weapons` module tracks
//! their state from tick to tick, and `hitreg` decides what their shots hit. `docs/weapons.md` describes each key.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{check_count, check_name};
use crate::mode::SettingError;
use crate::time::TICK_RATE;

/// The most weapons that a room can have.
pub(crate) const MAX_WEAPONS: usize = 8;
/// The most rounds in a magazine, a reserve or a pickup.
pub(crate) const MAX_ROUNDS: u16 = 10_000;
/// The number of ticks in a minute. This is also the highest rate of fire, since a weapon fires at most once in a tick.
pub(crate) const TICKS_PER_MINUTE: u16 = 60 * TICK_RATE as u16;
/// The largest half-angle of a weapon's spread cone.
pub(crate) const MAX_SPREAD_DEGREES: f32 = 45.0;
/// The longest that a projectile with no fuse may take to cover its range. This bounds how many projectiles one player
/// can have in flight.
const MAX_FLIGHT_S: f32 = 10.0;

/// The settings of one weapon, from a `[[weapon]]` table. Units are metres, seconds and degrees, unless a name says
/// otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Weapon {
    /// The name by which player classes, pickups and the scripts of test bots refer to the weapon.
    pub name: String,
    /// The damage of each pellet, before falloff and the hitbox's multiplier.
    pub damage: u32,
    /// How far a hitscan shot or a melee swing reaches, or a projectile flies.
    pub range: f32,
    /// How damage decreases with distance. If unset, damage is the same at any distance.
    pub falloff: Option<Falloff>,
    /// The time between shots. Each shot falls on a tick, but a held trigger keeps this interval exactly on average.
    pub cooldown_ms: u32,
    /// The rate of fire, which replaces `cooldown_ms` if set. The rate is exact on average.
    pub shots_per_minute: Option<u16>,
    /// Whether the weapon has a cooldown timer of its own. If not, the weapon shares one timer with the other such
    /// weapons, so firing any of them delays them all.
    pub own_cooldown: bool,
    /// The time from switching to the weapon until the weapon can fire.
    pub switch_ms: u32,
    /// The number of rounds in a full magazine. If unset, the weapon never reloads.
    pub magazine: Option<u16>,
    /// How long a reload takes.
    pub reload_ms: u32,
    /// The number of spare rounds that a player spawns with, besides a full magazine. If unset, spare rounds never run
    /// out.
    pub reserve: Option<u16>,
    /// The most spare rounds that a player can carry. If unset, the limit is `reserve`.
    pub max_reserve: Option<u16>,
    /// Whether a player spawns with the weapon. A class that lists its own weapons ignores this setting.
    pub carried: bool,
    /// The number of pellets in each shot.
    pub pellets: u8,
    /// The half-angle of the cone in which the pellets are spread.
    pub spread_degrees: f32,
    /// The extra spread from firing and from moving. If unset, the spread never grows.
    pub bloom: Option<Bloom>,
    /// The recoil pattern. If unset, the spread cone is always centred on the aim.
    pub recoil: Option<Recoil>,
    /// The effect of aiming down sights. If unset, the weapon has no sights.
    pub sights: Option<Sights>,
    /// How the weapon's projectiles fly. If unset, a shot is hitscan: a ray that hits instantly.
    pub projectile: Option<Ballistics>,
    /// The blast at the point where a shot ends. If unset, there is no blast.
    pub splash: Option<Splash>,
    /// If set, the weapon is a melee weapon, and each shot is a swing.
    pub melee: Option<Melee>,
}

/// Damage falloff: damage decreases linearly between two distances.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Falloff {
    /// The distance up to which a pellet deals full damage.
    pub start: f32,
    /// The distance beyond which damage decreases no further.
    pub end: f32,
    /// The fraction of full damage that a pellet deals at `end` and beyond.
    pub share: f32,
}

/// Spread that firing and moving add to a weapon's `spread_degrees`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Bloom {
    /// The spread that each shot adds.
    pub shot_degrees: f32,
    /// The most spread that shots can add in total.
    pub max_degrees: f32,
    /// How much of the spread from shots is removed each second, while the weapon is ready and is not fired.
    pub recovery_degrees: f32,
    /// The spread that is added while the player is airborne, or is moving at full walking speed or faster. A slower
    /// player gets a proportional part.
    pub moving_degrees: f32,
}

/// A fixed recoil pattern, which turns the successive shots of a burst away from the aim.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recoil {
    /// How far each shot of a burst turns the next shot, as `[right, up]` in degrees. The entries accumulate, and shots
    /// after the last entry add no more recoil.
    pub pattern: Vec<[f32; 2]>,
    /// The time to recover from the whole pattern, while the weapon is ready and is not fired.
    #[serde(default = "Recoil::default_recovery_ms")]
    pub recovery_ms: u32,
}

/// The effect of aiming down sights.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sights {
    /// The time to raise the sights, and also the time to lower them.
    pub time_ms: u32,
    /// The multiplier on spread, including bloom, while the sights are fully raised.
    pub spread_share: f32,
    /// The multiplier on recoil while the sights are fully raised.
    pub recoil_share: f32,
    /// The multiplier on the player's speed while the sights are fully raised.
    pub speed_share: f32,
}

/// The settings for how a projectile flies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ballistics {
    /// The speed at the muzzle, in metres a second.
    pub speed: f32,
    /// The downward acceleration, in metres a second squared.
    #[serde(default)]
    pub gravity: f32,
    /// The restitution: the fraction of its speed into a surface with which the projectile rebounds. If unset, the
    /// flight ends at the first surface.
    pub bounce: Option<f32>,
    /// The time after launch at which the flight ends, if nothing has ended it sooner.
    pub fuse_ms: Option<u32>,
    /// Whether a projectile that has a `bounce` rebounds from a player as from a wall. If not, the flight ends with a
    /// direct hit on that player.
    #[serde(default)]
    pub bounce_off_players: bool,
}

/// The settings of a blast. Damage and knockback decrease linearly from the blast's centre to its edge.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Splash {
    /// The blast's radius. A victim's distance is measured to the nearest exposed point of the victim's hitboxes.
    pub radius: f32,
    /// The damage at the centre. If unset, the weapon's `damage` is used.
    pub damage: Option<u32>,
    /// The speed that the blast adds to a victim at the centre, in metres a second.
    #[serde(default)]
    pub knockback: f32,
    /// The fraction of the damage and of the knockback that remains at the edge.
    #[serde(default)]
    pub edge_share: f32,
    /// The multiplier on the damage that the blast deals to its own shooter.
    #[serde(default = "Splash::default_self_share")]
    pub self_share: f32,
}

/// The settings of a melee swing, which hits everyone in a cone around the aim.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Melee {
    /// The full angle of the cone, from edge to edge.
    pub arc_degrees: f32,
}

impl Default for Weapon {
    fn default() -> Weapon {
        Weapon {
            name: "rifle".into(),
            damage: 20,
            range: 200.0,
            falloff: None,
            cooldown_ms: 100,
            shots_per_minute: None,
            own_cooldown: false,
            switch_ms: 0,
            magazine: None,
            reload_ms: 1500,
            reserve: None,
            max_reserve: None,
            carried: true,
            pellets: 1,
            spread_degrees: 0.0,
            bloom: None,
            recoil: None,
            sights: None,
            projectile: None,
            splash: None,
            melee: None,
        }
    }
}

impl Default for Bloom {
    fn default() -> Bloom {
        Bloom { shot_degrees: 0.0, max_degrees: 5.0, recovery_degrees: 10.0, moving_degrees: 0.0 }
    }
}

impl Default for Sights {
    fn default() -> Sights {
        Sights { time_ms: 150, spread_share: 0.25, recoil_share: 1.0, speed_share: 0.6 }
    }
}

impl Default for Melee {
    fn default() -> Melee {
        Melee { arc_degrees: 90.0 }
    }
}

impl Recoil {
    fn default_recovery_ms() -> u32 {
        400
    }
}

impl Splash {
    fn default_self_share() -> f32 {
        0.5
    }

    /// Returns the fraction of the blast's damage and knockback that remains at a distance of `metres` from the centre.
    pub(crate) fn share_at(&self, metres: f32) -> f32 {
        1.0 + (self.edge_share - 1.0) * (metres / self.radius).min(1.0)
    }
}

impl Weapon {
    /// Checks that the weapon's values are in range and agree with each other. The error names the first bad key.
    pub(super) fn check(&self) -> Result<(), SettingError> {
        check_name(&self.name)?;
        SettingError::within("damage", self.damage, 0..=1_000_000)?;
        SettingError::within("range", self.range, 0.1..=10_000.0)?;
        if let Some(falloff) = self.falloff {
            SettingError::within("falloff.start", falloff.start, 0.0..=self.range)?;
            SettingError::within("falloff.end", falloff.end, falloff.start..=10_000.0)?;
            SettingError::within("falloff.share", falloff.share, 0.0..=1.0)?;
        }
        self.check_rate_and_ammunition()?;
        self.check_accuracy()?;
        self.check_projectile()?;
        self.check_splash()?;
        self.check_melee()
    }

    /// Checks the timings, the magazine and the spare rounds. An unset value is checked as a valid stand-in.
    fn check_rate_and_ammunition(&self) -> Result<(), SettingError> {
        SettingError::within("cooldown_ms", self.cooldown_ms, 0..=60_000)?;
        SettingError::within("shots_per_minute", self.shots_per_minute.unwrap_or(1), 1..=TICKS_PER_MINUTE)?;
        SettingError::within("switch_ms", self.switch_ms, 0..=60_000)?;
        SettingError::within("magazine", self.magazine.unwrap_or(1), 1..=MAX_ROUNDS)?;
        SettingError::within("reload_ms", self.reload_ms, 0..=60_000)?;
        SettingError::within("reserve", self.reserve.unwrap_or(0), 0..=MAX_ROUNDS)?;
        match (self.reserve, self.max_reserve) {
            (Some(reserve), Some(max)) => SettingError::within("max_reserve", max, reserve..=MAX_ROUNDS),
            (None, Some(_)) => Err(SettingError::new("max_reserve", "needs `reserve`, the rounds at a spawn")),
            _ => Ok(()),
        }
    }

    /// Checks the pellet count, the spread, the bloom, the sights and the recoil.
    fn check_accuracy(&self) -> Result<(), SettingError> {
        let within = SettingError::within::<f32>;
        let spread_range = 0.0..=MAX_SPREAD_DEGREES;
        SettingError::within("pellets", self.pellets, 1..=32)?;
        within("spread_degrees", self.spread_degrees, spread_range.clone())?;
        let bloom = self.bloom.unwrap_or_default();
        within("bloom.shot_degrees", bloom.shot_degrees, spread_range.clone())?;
        within("bloom.max_degrees", bloom.max_degrees, spread_range.clone())?;
        within("bloom.moving_degrees", bloom.moving_degrees, spread_range)?;
        within("bloom.recovery_degrees", bloom.recovery_degrees, 0.1..=3000.0)?;
        let sights = self.sights.unwrap_or_default();
        SettingError::within("sights.time_ms", sights.time_ms, 0..=4000)?;
        within("sights.spread_share", sights.spread_share, 0.0..=1.0)?;
        within("sights.recoil_share", sights.recoil_share, 0.0..=1.0)?;
        within("sights.speed_share", sights.speed_share, 0.0..=1.0)?;
        let Some(Recoil { pattern, recovery_ms }) = &self.recoil else { return Ok(()) };
        check_count("recoil.pattern", pattern.len(), 64)?;
        pattern.as_flattened().iter().try_for_each(|&degrees| within("recoil.pattern", degrees, -20.0..=20.0))?;
        SettingError::within("recoil.recovery_ms", *recovery_ms, 0..=10_000)
    }

    /// Checks any projectile's ranges, and that a projectile with no fuse covers its range within `MAX_FLIGHT_S`.
    fn check_projectile(&self) -> Result<(), SettingError> {
        let Some(projectile) = self.projectile else { return Ok(()) };
        SettingError::within("projectile.speed", projectile.speed, 0.1..=10_000.0)?;
        SettingError::within("projectile.gravity", projectile.gravity, 0.0..=200.0)?;
        SettingError::within("projectile.bounce", projectile.bounce.unwrap_or(0.0), 0.0..=1.0)?;
        SettingError::within("projectile.fuse_ms", projectile.fuse_ms.unwrap_or(10), 10..=30_000)?;
        if projectile.fuse_ms.is_none() && self.range > projectile.speed * MAX_FLIGHT_S {
            let problem = format!("would fly for over {MAX_FLIGHT_S} s; raise it, or lower the weapon's range");
            return Err(SettingError::new("projectile.speed", problem));
        }
        Ok(())
    }

    fn check_splash(&self) -> Result<(), SettingError> {
        let Some(splash) = self.splash else { return Ok(()) };
        SettingError::within("splash.radius", splash.radius, 0.1..=100.0)?;
        SettingError::within("splash.damage", splash.damage.unwrap_or(0), 0..=1_000_000)?;
        SettingError::within("splash.knockback", splash.knockback, 0.0..=100.0)?;
        SettingError::within("splash.edge_share", splash.edge_share, 0.0..=1.0)?;
        SettingError::within("splash.self_share", splash.self_share, 0.0..=10.0)
    }

    /// Checks that a melee weapon has a valid arc, a short range, and none of the keys that only a ranged weapon can
    /// use.
    fn check_melee(&self) -> Result<(), SettingError> {
        let Some(melee) = self.melee else { return Ok(()) };
        SettingError::within("melee.arc_degrees", melee.arc_degrees, 0.0..=360.0)?;
        if self.range > 20.0 {
            return Err(SettingError::new("melee", "needs a `range` of 20 or less, such as 2.2"));
        }
        let ranged_keys = [
            ("projectile", self.projectile.is_some()),
            ("splash", self.splash.is_some()),
            ("pellets", self.pellets > 1),
        ];
        for (key, is_given) in ranged_keys {
            if is_given {
                return Err(SettingError::new(key, "means nothing for a melee weapon"));
            }
        }
        Ok(())
    }
}

/// Gives a unique name to each unnamed weapon in `room`, a room's config table as JSON: `rifle`, `rifle-2` and so on.
pub(crate) fn assign_default_names(room: &mut Value) {
    let Some(weapons) = room.get_mut("weapon").and_then(Value::as_array_mut) else { return };
    let taken: Vec<Value> = weapons.iter().filter_map(|weapon| weapon.get("name").cloned()).collect();
    let stem = Weapon::default().name;
    let numbered = |number: i32| Value::from(if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
    let free_names = (1..).map(numbered).filter(|name| !taken.contains(name));
    let unnamed = weapons.iter_mut().filter_map(Value::as_object_mut).filter(|weapon| !weapon.contains_key("name"));
    for (weapon, name) in unnamed.take(MAX_WEAPONS).zip(free_names) {
        weapon.insert("name".into(), name);
    }
}
