//! Defines [`Verdict`], the result of hit registration for one pellet of a shot, and the types of its fields. The
//! server produces a verdict by casting the shot against the world as the shooter saw it. The shot log, the metrics,
//! the recording and the reply to the shooter are all built from the verdict. A *view* is the past moment on a
//! shooter's screen, to which lag compensation rewinds. An *entity* is an object that the game spawns.

use std::time::Duration;

use super::{Body, BodyId, EntityHit, Hit, Impact, NearMiss, Ruling};
use crate::geometry::Ray;
use crate::protocol::PlayerId;
use crate::time::{TICK_RATE, Tick, View, ViewTime};

/// The game rule that refused a shot. A refused shot is called *void*, and deals no damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VoidReason {
    /// A rule that this build does not know, or a rule of a custom mode.
    Other,
    /// The weapon had not cooled down.
    Cooldown,
    /// The weapon was empty or being reloaded.
    Reloading,
    /// The shooter was dead.
    DeadShooter,
    /// The target had already died since the view in which it was hit.
    OldLife,
    /// The target had been behind cover for longer than the room allows.
    Cover,
    /// The input that carried the shot reached the server too late to be simulated.
    Expired,
    /// The match was over.
    MatchOver,
    /// The shooter was still switching to the weapon.
    Switching,
    /// The game's own rules did not allow the shot.
    Refused,
}

impl VoidReason {
    /// Every reason, in the order of the codes. The order is part of the wire protocol and of recordings.
    const ALL: [VoidReason; 10] = {
        use VoidReason::*;
        [Other, Cooldown, Reloading, DeadShooter, OldLife, Cover, Expired, MatchOver, Switching, Refused]
    };

    /// Returns the reason's name in the shot log.
    pub fn name(self) -> &'static str {
        match self {
            VoidReason::Other => "other",
            VoidReason::Cooldown => "cooldown",
            VoidReason::Reloading => "reloading",
            VoidReason::DeadShooter => "dead_shooter",
            VoidReason::OldLife => "old_life",
            VoidReason::Cover => "cover",
            VoidReason::Expired => "expired",
            VoidReason::MatchOver => "match_over",
            VoidReason::Switching => "switching",
            VoidReason::Refused => "refused",
        }
    }
}

/// The way in which damage was dealt. A verdict's cause is always a ray, a projectile, a blast or a swing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// A hitscan shot.
    Ray,
    /// A direct hit by a projectile.
    Projectile,
    /// The splash of a shot that ended nearby.
    Blast,
    /// A melee attack.
    Swing,
    /// A volume of the level that hurts the players inside it.
    Volume,
    /// A fall out of the level.
    Fall,
    /// Being crushed by a lift or a door.
    Crush,
    /// The game's own rules, or a cause that this build does not know.
    Rules,
}

impl Cause {
    /// Returns the cause's name in the shot log.
    pub fn name(self) -> &'static str {
        ["ray", "projectile", "blast", "swing", "volume", "fall", "crush", "rules"][self as usize]
    }

    /// Returns whether the level itself is the cause: a hurt volume, a fall or a crush.
    pub fn is_the_level(self) -> bool {
        matches!(self, Cause::Volume | Cause::Fall | Cause::Crush)
    }

    /// Returns the cause with this `code`, or `Rules` if the code is unknown. The codes are part of the wire protocol
    /// and of recordings.
    pub(crate) fn from_code(code: u8) -> Cause {
        use Cause::*;
        [Ray, Projectile, Blast, Swing, Volume, Fall, Crush].get(usize::from(code)).copied().unwrap_or(Rules)
    }
}

/// How a shot ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// The shot dealt damage to a player or an entity.
    Hit,
    /// No player was on the shot's path.
    Miss,
    /// A wall or other cover stopped the shot short of a player, or the shot met an ally.
    Blocked,
    /// A game rule refused the shot.
    Void(VoidReason),
}

impl Outcome {
    /// Returns the outcome's name in the shot log and the metrics.
    pub fn name(self) -> &'static str {
        ["hit", "miss", "blocked", "void"][usize::from(self.code().min(3))]
    }

    /// Returns the rule that refused the shot, if the outcome is void.
    pub fn void_reason(self) -> Option<VoidReason> {
        if let Outcome::Void(reason) = self { Some(reason) } else { None }
    }

    /// Returns the byte that stands for this outcome on the wire and in recordings.
    pub(crate) fn code(self) -> u8 {
        match self {
            Outcome::Hit => 0,
            Outcome::Miss => 1,
            Outcome::Blocked => 2,
            Outcome::Void(reason) => 3 + reason as u8,
        }
    }

    /// Returns the outcome with this `code`. An unknown code gives a void outcome whose reason is `Other`.
    pub(crate) fn from_code(code: u8) -> Outcome {
        match code {
            0 => Outcome::Hit,
            1 => Outcome::Miss,
            2 => Outcome::Blocked,
            _ => Outcome::Void(VoidReason::ALL.get(usize::from(code - 3)).copied().unwrap_or(VoidReason::Other)),
        }
    }
}

/// A summary of a projectile's flight before its last step. A projectile takes one step in each tick.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Flight {
    /// The tick at which the server launched the projectile.
    pub launched: Tick,
    /// The position from which the projectile was fired, in metres.
    pub muzzle: [f32; 3],
    /// The distance in metres that the projectile flew before its last step.
    pub metres: f32,
}

/// The point of a projectile's flight at which it came nearest to a player that it missed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pass {
    /// The view against which that step of the flight was tested.
    pub view: View,
    /// The projectile's position, in metres.
    pub point: [f32; 3],
    /// The distance that the projectile had flown.
    pub metres: f32,
}

/// The server's judgement of one pellet of a shot. Most weapons fire one pellet. A blast or a melee swing adds one more
/// verdict for each further victim.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("hit registration", "hitreg"))]
pub struct Verdict {
    /// The tick at which the shot was judged.
    pub tick: Tick,
    /// The player who fired.
    pub shooter: PlayerId,
    /// The shot's number, which is the tick of the input that carried the shot.
    pub shot: u64,
    /// The pellet's index within the shot, from 0.
    pub pellet: u8,
    /// The number of the weapon, from 0.
    pub weapon: u8,
    /// The shooter's round-trip time, as the server measured it.
    pub rtt: Duration,
    /// The view that the shooter claimed, the view that the server used, and any limits of lag compensation that the
    /// claim broke.
    pub ruling: Ruling,
    /// The ray that decided the verdict. For a projectile, the ray is the last step of the flight. For a blast, the ray
    /// leads from the blast's centre to the victim.
    pub ray: Ray,
    /// The view that `ray` was cast against. This is the ruling's used view, or a later view for a projectile.
    pub view: View,
    /// For a projectile, the flight that led up to `ray`.
    pub flight: Option<Flight>,
    /// How the shot ended.
    pub outcome: Outcome,
    /// The first thing that the ray met, if it met anything.
    pub hit: Option<Hit>,
    /// If the ray met no body, the player that the shot came closest to. A projectile's whole flight counts.
    pub near_miss: Option<NearMiss>,
    /// If the shot was aimed at the player in `near_miss` but that player was out of range, the distance in metres by
    /// which the shot fell short.
    pub short_by: Option<f32>,
    /// Where a projectile passed the player in `near_miss`.
    pub pass: Option<Pass>,
    /// For a miss that nothing stopped, the distance in metres along the ray at which the shot reached its range.
    pub(crate) range_end_m: Option<f32>,
    /// The amount of health that the hit takes from its victim.
    pub damage: u32,
    /// Whether, by `tick`, the level hid the whole target from the place where the shot was fired.
    pub behind_cover: bool,
    /// The kind of attack.
    pub cause: Cause,
    /// The index of this verdict among those of its pellet. It is 0 for the pellet's own verdict, and counts from 1 for
    /// the further victims of a blast or a swing.
    pub further: u16,
    /// The knockback given to the victim, in metres a second. Knockback from the shooter's own blast is 0 here if the
    /// shooter's movement has already predicted it.
    pub push: [f32; 3],
    /// The team that the shooter was on when it fired, which gets the points for any kill.
    pub team: Option<u8>,
}

impl Verdict {
    /// Returns the verdict of a miss that met nothing. Each argument sets the field of the same name. Set the other
    /// fields from the result of the ray cast.
    pub fn new(tick: Tick, shooter: PlayerId, shot: u64, ruling: Ruling, ray: Ray) -> Verdict {
        Verdict {
            tick,
            shooter,
            shot,
            pellet: 0,
            weapon: 0,
            rtt: Duration::ZERO,
            ruling,
            ray,
            view: ruling.used,
            flight: None,
            outcome: Outcome::Miss,
            hit: None,
            near_miss: None,
            short_by: None,
            pass: None,
            range_end_m: None,
            damage: 0,
            behind_cover: false,
            cause: Cause::Ray,
            further: 0,
            push: [0.0; 3],
            team: None,
        }
    }

    /// Returns how many ticks the world was rewound to judge the shot. For a projectile, this is the rewind at its
    /// launch.
    pub fn rewind_ticks(&self) -> f64 {
        ViewTime::from(self.flight.map_or(self.tick, |flight| flight.launched)).since(self.ruling.used.time())
    }

    /// Returns [`rewind_ticks`](Self::rewind_ticks) in milliseconds.
    pub(crate) fn rewind_ms(&self) -> f64 {
        self.rewind_ticks() * (1000.0 / f64::from(TICK_RATE))
    }

    /// Returns the impact on a player, if the shot met one. Check the `outcome` too, since an ally takes no damage.
    pub fn player_hit(&self) -> Option<Impact> {
        if let Some(Hit::Player(impact)) = self.hit { Some(impact) } else { None }
    }

    /// Returns the impact on an entity, if the shot met one that is not cover.
    pub fn entity_hit(&self) -> Option<EntityHit> {
        if let Some(Hit::Entity(hit)) = self.hit { Some(hit) } else { None }
    }

    /// Returns the player that was hit or most nearly hit, and the index of its hitbox.
    pub fn subject(&self) -> Option<(Body, u8)> {
        self.player_hit().map(|hit| (hit.body, hit.part)).or(self.near_miss.map(|near| (near.body, near.part)))
    }

    /// Returns the player or entity that was hit, or else the player most nearly hit, and the index of its hitbox.
    pub(crate) fn subject_or_entity(&self) -> Option<(Body<BodyId>, u8)> {
        self.impact().map(|hit| (hit.body, hit.part)).or(self.near_miss.map(|near| (near.body.into(), near.part)))
    }

    /// Returns the number of the lift or door that stopped the shot, if one did.
    pub(crate) fn mover(&self) -> Option<u8> {
        if let Some(Hit::Mover { number, .. }) = self.hit { Some(number) } else { None }
    }

    /// Returns the distance along [`ray`](Self::ray) to the wall, lift, door or cover that stopped the shot, in metres.
    /// Returns `None` if the shot met a body or nothing.
    pub(crate) fn obstacle_distance(&self) -> Option<f32> {
        self.hit.filter(|hit| hit.impact().is_none()).map(|hit| hit.distance())
    }

    /// Returns how many metres the shot travelled from the muzzle, or `None` if nothing stopped the shot.
    pub fn distance(&self) -> Option<f32> {
        let flown = self.flight.map_or(0.0, |flight| flight.metres);
        Some(flown + self.ray_length()?)
    }

    /// Returns the distance in metres along [`ray`](Self::ray) to the hit, or `None` if the ray met nothing.
    pub(crate) fn ray_length(&self) -> Option<f32> {
        self.hit.map(|hit| hit.distance())
    }

    /// Returns whether the victim is the shooter, which happens only with the shooter's own blast.
    pub(crate) fn is_own_blast(&self) -> bool {
        self.player_hit().is_some_and(|hit| hit.body.id == self.shooter)
    }

    /// Returns the view from which the body in [`subject`](Self::subject) was taken. For a projectile that missed, this
    /// is the view at its closest approach.
    pub(crate) fn subject_view(&self) -> View {
        self.pass.map_or(self.view, |pass| pass.view)
    }

    /// Returns the body and the hitbox that the shot met, if it met a player or an entity that can take damage.
    pub(crate) fn impact(&self) -> Option<Impact<BodyId>> {
        self.hit?.impact()
    }
}
