//! Settings for one weapon.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{check_count, check_name};
use crate::mode::SettingError;
use crate::time::TICK_RATE;

pub(crate) const MAX_WEAPONS: usize = 8;
pub(crate) const MAX_ROUNDS: u16 = 10_000;
pub(crate) const TICKS_PER_MINUTE: u16 = 60 * TICK_RATE as u16;
pub(crate) const WIDEST_DEGREES: f32 = 45.0;
/// Bounds how many projectiles one player can have in the air.
const LONGEST_FLIGHT_S: f32 = 10.0;

/// A `[[weapon]]` table, in metres, seconds and degrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Weapon {
    /// What classes, pickups and bot scripts call it.
    pub name: String,
    /// For each pellet.
    pub damage: u32,
    /// How far a ray or a swing reaches, or a projectile flies.
    pub range: f32,
    /// With none, damage is the same at any distance.
    pub falloff: Option<Falloff>,
    /// The time between shots. Over a held trigger it is exact, though each shot falls on a tick.
    pub cooldown_ms: u32,
    /// In place of `cooldown_ms`. It is exact on average.
    pub shots_per_minute: Option<u16>,
    /// Whether its cooldown holds up only itself, and no other weapon's holds it up.
    pub own_cooldown: bool,
    /// From taking it in hand until it can fire.
    pub switch_ms: u32,
    /// With none, it never reloads.
    pub magazine: Option<u16>,
    /// How long a reload takes.
    pub reload_ms: u32,
    /// The rounds beside the magazine, at a spawn. With none, they never run out.
    pub reserve: Option<u16>,
    /// The most that the reserve holds. With none, that is `reserve`.
    pub max_reserve: Option<u16>,
    /// Whether a player spawns with it, unless its class lists its weapons.
    pub carried: bool,
    /// In each shot.
    pub pellets: u8,
    /// Half the angle of the cone.
    pub spread_degrees: f32,
    /// With none, the spread never grows.
    pub bloom: Option<Bloom>,
    /// With none, a shot goes where it is aimed.
    pub recoil: Option<Recoil>,
    /// With none, it cannot be aimed down sights.
    pub sights: Option<Sights>,
    /// With none, a shot is a ray.
    pub projectile: Option<Ballistics>,
    /// With one, a shot ends in a blast.
    pub splash: Option<Splash>,
    /// With one, a shot is a swing.
    pub melee: Option<Melee>,
}

/// Damage falls in a straight line with distance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Falloff {
    /// Up to here it is whole.
    pub start: f32,
    /// From here on it falls no further.
    pub end: f32,
    /// What is left at `end`.
    pub share: f32,
}

/// Spread that is added to a weapon's own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Bloom {
    /// For each shot.
    pub shot_degrees: f32,
    /// The most that shots can add.
    pub max_degrees: f32,
    /// How much of that goes in a second without firing.
    pub recovery_degrees: f32,
    /// At the class's `speed` or more, or in the air.
    pub moving_degrees: f32,
}

/// Where the shots of a burst go, away from the aim.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recoil {
    /// How far each shot kicks the next, to the right and up. After the last there is no more.
    pub pattern: Vec<[f32; 2]>,
    /// How long the whole pattern takes to undo, once the weapon is ready and not fired.
    #[serde(default = "Recoil::usual_recovery_ms")]
    pub recovery_ms: u32,
}

/// What aiming down sights does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sights {
    /// To raise or to lower them.
    pub time_ms: u32,
    /// What is left of the spread, bloom included.
    pub spread_share: f32,
    /// What is left of the recoil.
    pub recoil_share: f32,
    /// What is left of the player's speed.
    pub speed_share: f32,
}

/// How a projectile flies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ballistics {
    /// At the muzzle.
    pub speed: f32,
    /// Downwards.
    #[serde(default)]
    pub gravity: f32,
    /// The share of its speed into a surface that it comes back with. With none, it ends there.
    pub bounce: Option<f32>,
    /// It ends this long after it is fired, if nothing ends it sooner.
    pub fuse_ms: Option<u32>,
}

/// A blast. Damage and knockback fall in a straight line from its centre to its edge.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Splash {
    /// To the nearest exposed hitbox.
    pub radius: f32,
    /// At the centre. With none, it is the weapon's.
    pub damage: Option<u32>,
    /// The speed that it gives at the centre.
    #[serde(default)]
    pub knockback: f32,
    /// What is left of both at the edge.
    #[serde(default)]
    pub edge_share: f32,
    /// How much of the damage its own shooter takes.
    #[serde(default = "Splash::usual_self_share")]
    pub self_share: f32,
}

/// A swing, which hits everyone in a cone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Melee {
    /// The whole angle of the cone.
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
    fn usual_recovery_ms() -> u32 {
        400
    }
}

impl Splash {
    fn usual_self_share() -> f32 {
        0.5
    }

    /// What is left of its damage and knockback, `metres` from its centre.
    pub(crate) fn share_at(&self, metres: f32) -> f32 {
        1.0 + (self.edge_share - 1.0) * (metres / self.radius).min(1.0)
    }
}

impl Weapon {
    pub(super) fn check(&self) -> Result<(), SettingError> {
        check_name(&self.name)?;
        SettingError::within("damage", self.damage, 0..=1_000_000)?;
        SettingError::within("range", self.range, 0.1..=10_000.0)?;
        if let Some(falloff) = self.falloff {
            SettingError::within("falloff.start", falloff.start, 0.0..=self.range)?;
            SettingError::within("falloff.end", falloff.end, falloff.start..=10_000.0)?;
            SettingError::within("falloff.share", falloff.share, 0.0..=1.0)?;
        }
        self.check_rounds()?;
        self.check_aim()?;
        self.check_flight()?;
        self.check_reach()
    }

    fn check_rounds(&self) -> Result<(), SettingError> {
        SettingError::within("cooldown_ms", self.cooldown_ms, 0..=60_000)?;
        SettingError::within("shots_per_minute", self.shots_per_minute.unwrap_or(1), 1..=TICKS_PER_MINUTE)?;
        SettingError::within("switch_ms", self.switch_ms, 0..=60_000)?;
        SettingError::within("magazine", self.magazine.unwrap_or(1), 1..=MAX_ROUNDS)?;
        SettingError::within("reload_ms", self.reload_ms, 0..=60_000)?;
        SettingError::within("reserve", self.reserve.unwrap_or(0), 0..=MAX_ROUNDS)?;
        match (self.reserve, self.max_reserve) {
            (Some(reserve), Some(most)) => SettingError::within("max_reserve", most, reserve..=MAX_ROUNDS),
            (None, Some(_)) => Err(SettingError::new("max_reserve", "needs `reserve`, the rounds at a spawn")),
            _ => Ok(()),
        }
    }

    fn check_aim(&self) -> Result<(), SettingError> {
        let (within, cone) = (SettingError::within::<f32>, 0.0..=WIDEST_DEGREES);
        SettingError::within("pellets", self.pellets, 1..=32)?;
        within("spread_degrees", self.spread_degrees, cone.clone())?;
        let (bloom, sights) = (self.bloom.unwrap_or_default(), self.sights.unwrap_or_default());
        within("bloom.shot_degrees", bloom.shot_degrees, cone.clone())?;
        within("bloom.max_degrees", bloom.max_degrees, cone.clone())?;
        within("bloom.moving_degrees", bloom.moving_degrees, cone)?;
        within("bloom.recovery_degrees", bloom.recovery_degrees, 0.1..=3000.0)?;
        SettingError::within("sights.time_ms", sights.time_ms, 0..=4000)?;
        within("sights.spread_share", sights.spread_share, 0.0..=1.0)?;
        within("sights.recoil_share", sights.recoil_share, 0.0..=1.0)?;
        within("sights.speed_share", sights.speed_share, 0.0..=1.0)?;
        let Some(Recoil { pattern, recovery_ms }) = &self.recoil else { return Ok(()) };
        check_count("recoil.pattern", pattern.len(), 64)?;
        pattern.as_flattened().iter().try_for_each(|&degrees| within("recoil.pattern", degrees, -20.0..=20.0))?;
        SettingError::within("recoil.recovery_ms", *recovery_ms, 0..=10_000)
    }

    fn check_flight(&self) -> Result<(), SettingError> {
        let Some(projectile) = self.projectile else { return Ok(()) };
        SettingError::within("projectile.speed", projectile.speed, 0.1..=10_000.0)?;
        SettingError::within("projectile.gravity", projectile.gravity, 0.0..=200.0)?;
        SettingError::within("projectile.bounce", projectile.bounce.unwrap_or(0.0), 0.0..=1.0)?;
        SettingError::within("projectile.fuse_ms", projectile.fuse_ms.unwrap_or(10), 10..=30_000)?;
        if projectile.fuse_ms.is_none() && self.range > projectile.speed * LONGEST_FLIGHT_S {
            let problem = format!("would fly for over {LONGEST_FLIGHT_S} s; raise it, or lower the weapon's range");
            return Err(SettingError::new("projectile.speed", problem));
        }
        Ok(())
    }

    fn check_reach(&self) -> Result<(), SettingError> {
        if let Some(splash) = self.splash {
            SettingError::within("splash.radius", splash.radius, 0.1..=100.0)?;
            SettingError::within("splash.damage", splash.damage.unwrap_or(0), 0..=1_000_000)?;
            SettingError::within("splash.knockback", splash.knockback, 0.0..=100.0)?;
            SettingError::within("splash.edge_share", splash.edge_share, 0.0..=1.0)?;
            SettingError::within("splash.self_share", splash.self_share, 0.0..=10.0)?;
        }
        let Some(melee) = self.melee else { return Ok(()) };
        SettingError::within("melee.arc_degrees", melee.arc_degrees, 0.0..=360.0)?;
        if self.range > 20.0 {
            return Err(SettingError::new("melee", "needs a `range` of 20 or less, such as 2.2"));
        }
        let others = [
            ("projectile", self.projectile.is_some()),
            ("splash", self.splash.is_some()),
            ("pellets", self.pellets > 1),
        ];
        let stray = others.into_iter().find(|&(_, is_given)| is_given);
        stray.map_or(Ok(()), |(key, _)| Err(SettingError::new(key, "means nothing for a melee weapon")))
    }
}

/// Gives each weapon in a room's table that has no name one that no other has: `rifle`, `rifle-2` and so on.
pub(crate) fn name_the_unnamed(room: &mut Value) {
    let Some(weapons) = room.get_mut("weapon").and_then(Value::as_array_mut) else { return };
    let taken: Vec<Value> = weapons.iter().filter_map(|weapon| weapon.get("name").cloned()).collect();
    let first = Weapon::default().name;
    let names = (1..).map(|number| Value::from(if number == 1 { first.clone() } else { format!("{first}-{number}") }));
    let unnamed = weapons.iter_mut().filter_map(Value::as_object_mut).filter(|weapon| !weapon.contains_key("name"));
    for (weapon, name) in unnamed.take(MAX_WEAPONS).zip(names.filter(|name| !taken.contains(name))) {
        weapon.insert("name".into(), name);
    }
}
