//! What became of a shot. The log, the metrics, the recording and the shooter's reply all come from one of these.

use std::time::Duration;

use super::{Body, BodyId, EntityHit, Hit, Impact, NearMiss, Ruling};
use crate::geometry::Ray;
use crate::protocol::PlayerId;
use crate::time::{TICK_RATE, Tick, View, ViewTime};

/// The game rule that refused a shot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VoidReason {
    /// A rule that this build does not know, or one of a user's own mode.
    Other,
    /// The weapon had not cooled down.
    Cooldown,
    /// The weapon was empty or being reloaded.
    Reloading,
    /// The shooter was dead.
    DeadShooter,
    /// The target's life was already over.
    OldLife,
    /// The target had been behind cover for longer than the room allows.
    Cover,
    /// The input came too late to be played.
    Expired,
    /// The match was over.
    MatchOver,
    /// The weapon was still being drawn.
    Switching,
    /// The game's own rules did not allow it.
    Refused,
}

impl VoidReason {
    /// The order is part of the wire and of recordings.
    const ALL: [VoidReason; 10] = {
        use VoidReason::*;
        [Other, Cooldown, Reloading, DeadShooter, OldLife, Cover, Expired, MatchOver, Switching, Refused]
    };

    /// Its name in the shot log.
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

/// How damage is done. A verdict has one of the first four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// A hitscan shot.
    Ray,
    /// A projectile itself.
    Projectile,
    /// The splash of a shot that ended nearby.
    Blast,
    /// A melee attack.
    Swing,
    /// A hurt volume.
    Volume,
    /// A fall out of the level.
    Fall,
    /// A lift or a door.
    Crush,
    /// The game's own rules, or a cause that this build does not know.
    Rules,
}

impl Cause {
    /// Its name in the shot log.
    pub fn name(self) -> &'static str {
        ["ray", "projectile", "blast", "swing", "volume", "fall", "crush", "rules"][self as usize]
    }

    /// The order is part of the wire and of recordings.
    pub(crate) fn from_code(code: u8) -> Cause {
        use Cause::*;
        [Ray, Projectile, Blast, Swing, Volume, Fall, Crush].get(usize::from(code)).copied().unwrap_or(Rules)
    }
}

/// How a shot ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// It dealt damage, to a player or an entity.
    Hit,
    /// No player was on its path.
    Miss,
    /// A wall or other cover stopped it short of a player, or it met an ally.
    Blocked,
    /// A game rule refused it.
    Void(VoidReason),
}

impl Outcome {
    /// Its name in the shot log and metrics.
    pub fn name(self) -> &'static str {
        ["hit", "miss", "blocked", "void"][usize::from(self.code().min(3))]
    }

    /// The rule that refused the shot, if one did.
    pub fn void_reason(self) -> Option<VoidReason> {
        if let Outcome::Void(reason) = self { Some(reason) } else { None }
    }

    pub(crate) fn code(self) -> u8 {
        match self {
            Outcome::Hit => 0,
            Outcome::Miss => 1,
            Outcome::Blocked => 2,
            Outcome::Void(reason) => 3 + reason as u8,
        }
    }

    pub(crate) fn from_code(code: u8) -> Outcome {
        match code {
            0 => Outcome::Hit,
            1 => Outcome::Miss,
            2 => Outcome::Blocked,
            _ => Outcome::Void(VoidReason::ALL.get(usize::from(code - 3)).copied().unwrap_or(VoidReason::Other)),
        }
    }
}

/// A projectile's way to its last step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Flight {
    /// The tick at which the server launched it.
    pub launched: Tick,
    /// Where it was fired from.
    pub muzzle: [f32; 3],
    /// How far it flew before its last step.
    pub metres: f32,
}

/// Where on its flight a projectile came nearest to a player.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pass {
    /// The picture of that step.
    pub view: View,
    /// Where the projectile was.
    pub point: [f32; 3],
    /// How far it had flown.
    pub metres: f32,
}

/// The judgement of one shot, or of one pellet of it, or of what its blast or swing did to one more victim.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("hit registration", "hitreg"))]
pub struct Verdict {
    /// The tick at which it was judged.
    pub tick: Tick,
    /// Who fired.
    pub shooter: PlayerId,
    /// The shot's number: the tick of the input that it rode in.
    pub shot: u64,
    /// Which pellet, from 0.
    pub pellet: u8,
    /// Which weapon, from 0.
    pub weapon: u8,
    /// The shooter's round trip as the server measured it.
    pub rtt: Duration,
    /// The claimed and used views, and the bounds that applied.
    pub ruling: Ruling,
    /// The ray that decided it. For a projectile, that is the last step of its flight. For a blast, it leads from the
    /// centre to the victim.
    pub ray: Ray,
    /// The picture that `ray` was cast against: the used view, or for a projectile a later one.
    pub view: View,
    /// How a projectile came to `ray`.
    pub flight: Option<Flight>,
    /// How it ended.
    pub outcome: Outcome,
    /// The first thing that the ray met, if it met anything.
    pub hit: Option<Hit>,
    /// If the ray met no body, the player that it most nearly met, over all of any flight.
    pub near_miss: Option<NearMiss>,
    /// If it was on that player, who was beyond its range, by how many metres it fell short.
    pub short_by: Option<f32>,
    /// Where a projectile passed that player.
    pub pass: Option<Pass>,
    /// Metres along the ray at which a miss was spent, if nothing stopped it.
    pub(crate) ran_out: Option<f32>,

    /// The health that a hit takes.
    pub damage: u32,
    /// Whether, by `tick`, the level hid all of the target from where the shot was fired.
    pub behind_cover: bool,
    /// What kind of attack it was.
    pub cause: Cause,
    /// 0 for the pellet's own verdict, and from 1 for each further victim of its blast or swing.
    pub further: u16,

    /// The knockback, in metres a second. A shooter's own is 0 here if its movement has predicted it.
    pub push: [f32; 3],
}

impl Verdict {
    /// A miss that met nothing. Fill in the rest from what the ray found.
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
            ran_out: None,

            damage: 0,
            behind_cover: false,
            cause: Cause::Ray,
            further: 0,

            push: [0.0; 3],
        }
    }

    /// How far back the shot was judged, in ticks. For a projectile, how far back it was launched.
    pub fn rewind_ticks(&self) -> f64 {
        ViewTime::from(self.flight.map_or(self.tick, |flight| flight.launched)).since(self.ruling.used.time())
    }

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

    /// Returns the distance along [`ray`](Self::ray) to the wall, mover or cover that stopped the shot.
    pub(crate) fn obstacle_distance(&self) -> Option<f32> {
        self.hit.filter(|hit| hit.impact().is_none()).map(|hit| hit.distance())
    }

    /// Metres from the muzzle to whatever stopped the shot.
    pub fn distance(&self) -> Option<f32> {
        let flown = self.flight.map_or(0.0, |flight| flight.metres);
        Some(flown + self.ray_length()?)
    }

    /// Metres along [`ray`](Self::ray) to whatever stopped it.
    pub(crate) fn ray_length(&self) -> Option<f32> {
        self.hit.map(|hit| hit.distance())
    }

    /// Whether it is what a blast did to its own shooter.
    pub(crate) fn is_own_blast(&self) -> bool {
        self.player_hit().is_some_and(|hit| hit.body.id == self.shooter)
    }

    /// The picture that its [`subject`](Self::subject) is from.
    pub(crate) fn subject_view(&self) -> View {
        self.pass.map_or(self.view, |pass| pass.view)
    }

    /// Where it met a player or an entity.
    pub(crate) fn impact(&self) -> Option<Impact<BodyId>> {
        self.hit?.impact()
    }
}
