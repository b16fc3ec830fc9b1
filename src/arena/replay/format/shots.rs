//! Converts shot orders and verdicts to and from the records that a recording stores. An *order* is a shot as the
//! server gave it to hit registration, and a *verdict* is the result for one pellet.
//!
//! Every tick and time is stored relative to `now`, the tick that holds the record, which keeps the numbers short. A
//! record comes from a file, so each `to_*` conversion refuses values that could make hit registration misbehave.
//!
//! A *view* is the past moment that the shooter had on screen. Lag compensation may *clamp* the claimed view to a
//! limit, and the shot is judged in the resulting *used* view. A *subtick* is a 256th of a tick.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::judge::ShotOrder;
use crate::arena::weapons::Launch;
use crate::geometry::{Aim, Ray};
use crate::protocol::{Malformed, PlayerId};
use crate::rewind::{
    Body, BodyId, Cause, Clamp, EntityId, Flight, Hit, Impact, NearMiss, Outcome, Pass, Ruling, Verdict, ViewBounds,
};
use crate::time::{Tick, View, ViewTime};

/// A distance from the origin, in metres, that no position in 32-bit millimetres can exceed.
const FARTHEST_M: f32 = 3e6;

/// Returns `metres` unchanged, or fails if any value is NaN or lies outside the world.
fn check_bounds<const N: usize>(metres: [f32; N]) -> Result<[f32; N], Malformed> {
    if metres.iter().all(|metres| metres.abs() <= FARTHEST_M) { Ok(metres) } else { Err(Malformed) }
}

/// Returns one length unchanged, or fails if the length is NaN or larger than the world.
fn check_length(metres: f32) -> Result<f32, Malformed> {
    check_bounds([metres]).map(|_| metres)
}

/// Returns `time` as subticks after the start of `now`.
fn relative_time(time: ViewTime, now: Tick) -> i64 {
    time.0.saturating_sub(ViewTime::from(now).0)
}

/// Returns the time that is `subticks` after the start of `now`.
fn absolute_time(subticks: i64, now: Tick) -> ViewTime {
    ViewTime(ViewTime::from(now).0.saturating_add(subticks))
}

/// A `View`, which is two ticks and a fraction between them.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ViewRecord {
    /// The earlier tick, relative to the record's tick.
    from: i64,
    /// The number of ticks from the earlier tick to the later tick.
    span: u8,
    /// How far the view is from the earlier tick to the later tick, in 256ths.
    fraction: u8,
}

impl ViewRecord {
    fn new(view: View, now: Tick) -> ViewRecord {
        ViewRecord { from: view.from().since(now), span: view.span(), fraction: view.fraction() }
    }

    /// Returns the view, for a record that is stored at the tick `now`. Fails unless the fields form a valid view.
    fn to_view(self, now: Tick) -> Result<View, Malformed> {
        let from = now.offset(self.from).ok_or(Malformed)?;
        let view = View::new(from, from + self.span.into(), self.fraction);
        view.filter(|view| view.fraction() == self.fraction).ok_or(Malformed)
    }
}

/// The fields that an order shares with its verdicts. Both records open with these bytes, so that compression stores
/// them once.
#[derive(Serialize, Deserialize)]
pub(crate) struct ShotHead {
    shooter: PlayerId,
    /// The shot's number, which is its input's tick, relative to the record's tick.
    shot: i64,
    weapon: u8,
    /// The shooter's round-trip time, in nanoseconds.
    rtt_ns: u64,
    /// The view that the shooter's client claimed to have on screen.
    claimed: ViewRecord,
    /// The view that lag compensation used.
    used: ViewRecord,
    /// The code of the limit (the `Clamp`) that decided the used view, or 0 if the claim was accepted.
    clamp: u8,
    /// A bit for each limit that the claimed view broke.
    broken: u8,
    /// The earliest view allowed for the shooter's next input, in subticks after the record's tick.
    floor: i64,
    /// The start of the ray, in metres.
    origin: [f32; 3],
}

impl ShotHead {
    fn new(verdict: &Verdict) -> ShotHead {
        let (now, ruling) = (verdict.tick, verdict.ruling);
        ShotHead {
            shooter: verdict.shooter,
            shot: Tick(verdict.shot).since(now),
            weapon: verdict.weapon,
            rtt_ns: verdict.rtt.as_nanos().try_into().unwrap_or(u64::MAX),
            claimed: ViewRecord::new(ruling.claimed, now),
            used: ViewRecord::new(ruling.used, now),
            clamp: Clamp::code(ruling.clamp),
            broken: ruling.broken,
            floor: relative_time(ruling.floor, now),
            origin: verdict.ray.origin,
        }
    }

    /// Returns a verdict that has this head's fields and a ray along `direction`, and that has hit nothing.
    fn to_verdict(&self, now: Tick, direction: [f32; 3]) -> Result<Verdict, Malformed> {
        let ruling = Ruling {
            claimed: self.claimed.to_view(now)?,
            used: self.used.to_view(now)?,
            clamp: Clamp::from_code(self.clamp),
            floor: absolute_time(self.floor, now),
            broken: self.broken,
        };
        let ray = Ray { origin: check_bounds(self.origin)?, direction: check_bounds(direction)? };
        let verdict = Verdict::new(now, self.shooter, now.0.wrapping_add_signed(self.shot), ruling, ray);
        Ok(Verdict { weapon: self.weapon, rtt: Duration::from_nanos(self.rtt_ns), ..verdict })
    }
}

/// A `ViewBounds`, which holds the limits on one shot's view. The input's tick is left out, because it equals the
/// shot's number. `earliest` and `latest` are in subticks, and the other fields are in ticks.
#[derive(Serialize, Deserialize)]
pub(crate) struct BoundsRecord {
    /// How long the server kept the input waiting, which adds to the lag that is allowed.
    waited: u8,
    earliest: i64,
    latest: i64,
    /// The oldest snapshot that the view may interpolate from.
    oldest_from: i64,
}

impl BoundsRecord {
    pub(crate) fn new(bounds: ViewBounds, now: Tick) -> BoundsRecord {
        BoundsRecord {
            waited: bounds.waited,
            earliest: relative_time(bounds.earliest, now),
            latest: relative_time(bounds.latest, now),
            oldest_from: bounds.oldest_from.since(now),
        }
    }

    /// Returns the bounds for the input of the tick `input`, from a record that is stored at the tick `now`.
    fn to_bounds(&self, input: Tick, now: Tick) -> Result<ViewBounds, Malformed> {
        Ok(ViewBounds {
            input,
            waited: self.waited,
            earliest: absolute_time(self.earliest, now),
            latest: absolute_time(self.latest, now),
            oldest_from: now.offset(self.oldest_from).ok_or(Malformed)?,
        })
    }
}

/// A `ShotOrder`: one shot as the server gave it to hit registration.
#[derive(Serialize, Deserialize)]
pub(crate) struct OrderRecord {
    pub(crate) head: ShotHead,
    /// The shooter's team.
    pub(crate) team: Option<u8>,
    /// The yaw and the pitch.
    pub(crate) aim: (u16, i16),
    /// The players that the shot could hit. `None` stands for all players.
    pub(crate) visible: Option<PlayerSet>,
    /// If the shot was refused and not fired, the code of the `Outcome` that gives the reason.
    pub(crate) refused: Option<u8>,
    pub(crate) bounds: BoundsRecord,
    /// How far through the shooter's previous movement step the shot was fired, in 256ths.
    pub(crate) fraction: u8,
    /// The shot's spread and recoil, and whether the shooter predicts the knockback of its own blast.
    pub(crate) launch: Launch,
}

impl OrderRecord {
    pub(crate) fn new(order: &ShotOrder, now: Tick) -> OrderRecord {
        let ray = Ray { origin: order.origin, direction: [0.0; 3] };
        let unjudged = Verdict::new(now, order.shooter, order.shot, order.ruling, ray);
        OrderRecord {
            head: ShotHead::new(&Verdict { weapon: order.weapon, rtt: order.rtt, ..unjudged }),
            team: order.team,
            aim: (order.aim.yaw, order.aim.pitch),
            visible: Some(order.visible).filter(|&visible| visible != PlayerSet::ALL),
            refused: order.refused.map(|reason| Outcome::Void(reason).code()),
            bounds: BoundsRecord::new(order.view_bounds, now),
            fraction: order.fraction,
            launch: order.launch,
        }
    }

    pub(crate) fn to_order(&self, now: Tick) -> Result<ShotOrder, Malformed> {
        let Verdict { shooter, shot, weapon, rtt, ruling, ray, .. } = self.head.to_verdict(now, [0.0; 3])?;
        Ok(ShotOrder {
            shooter,
            team: self.team,
            shot,
            weapon,
            rtt,
            ruling,
            view_bounds: self.bounds.to_bounds(Tick(shot), now)?,
            origin: ray.origin,
            aim: Aim { yaw: self.aim.0, pitch: self.aim.1 },
            fraction: self.fraction,
            launch: self.launch,
            visible: self.visible.unwrap_or(PlayerSet::ALL),
            refused: self.refused.map(|code| Outcome::from_code(code).void_reason().ok_or(Malformed)).transpose()?,
        })
    }
}

/// One hitbox that a shot hit or nearly hit, with the hitbox's body as the shooter's view showed it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct HitboxRecord {
    /// A player's id, or an entity's slot.
    pub(crate) slot: u16,
    position: [f32; 3],
    yaw: u16,
    pitch: i16,
    pub(crate) hitbox_set: u8,
    /// A counter that changes at each spawn of the body.
    life: u8,
    team: Option<u8>,
    /// The hitbox's index within its set.
    part: u8,
    /// For a hit, the distance along the ray. For a near miss, the gap between the ray and the hitbox.
    metres: f32,
}

impl HitboxRecord {
    fn new<Id>(slot: u16, body: &Body<Id>, part: u8, metres: f32) -> HitboxRecord {
        let Body { position, yaw, pitch, stance, life, team, .. } = *body;
        HitboxRecord { slot, position, yaw, pitch, hitbox_set: stance, life, team, part, metres }
    }

    /// Returns the record as an impact on the body that has `id`.
    fn to_impact<Id>(self, id: Id) -> Result<Impact<Id>, Malformed> {
        let HitboxRecord { yaw, pitch, life, team, part, .. } = self;
        let body = Body { id, position: check_bounds(self.position)?, yaw, pitch, stance: self.hitbox_set, life, team };
        Ok(Impact { body, part, distance: check_length(self.metres)? })
    }

    fn to_near_miss(self) -> Result<NearMiss, Malformed> {
        let Impact { body, part, distance } = self.to_impact(PlayerId(self.slot))?;
        Ok(NearMiss { body, part, miss_by: distance })
    }
}

/// A `Hit`, which is the first thing that a shot's ray met. Distances are in metres along the ray. A *mover* is a lift
/// or a door, and *cover* is an entity that stops shots as a wall does.
#[derive(Serialize, Deserialize)]
pub(crate) enum HitRecord {
    Level { distance: f32 },
    Mover { number: u8, distance: f32 },
    Cover { id: EntityId, kind: u8, distance: f32 },
    Player(HitboxRecord),
    Entity { generation: u16, kind: u8, hitbox: HitboxRecord },
}

impl HitRecord {
    fn new(hit: Hit) -> HitRecord {
        match hit {
            Hit::Level { distance } => HitRecord::Level { distance },
            Hit::Mover { number, distance } => HitRecord::Mover { number, distance },
            Hit::Cover { id, kind, distance } => HitRecord::Cover { id, kind, distance },
            Hit::Player(Impact { body, part, distance }) => {
                HitRecord::Player(HitboxRecord::new(body.id.0, &body, part, distance))
            }
            Hit::Entity(hit) => HitRecord::Entity {
                generation: hit.id.generation,
                kind: hit.kind,
                hitbox: HitboxRecord::new(hit.id.slot, &hit.body, hit.part, hit.distance),
            },
        }
    }

    fn to_hit(&self) -> Result<Hit, Malformed> {
        let hit = match *self {
            HitRecord::Level { distance } => Hit::Level { distance },
            HitRecord::Mover { number, distance } => Hit::Mover { number, distance },
            HitRecord::Cover { id, kind, distance } => Hit::Cover { id, kind, distance },
            HitRecord::Player(hitbox) => Hit::Player(hitbox.to_impact(PlayerId(hitbox.slot))?),
            HitRecord::Entity { generation, kind, hitbox } => {
                Hit::on_body(hitbox.to_impact(BodyId::Entity(EntityId { slot: hitbox.slot, generation }))?, kind)
            }
        };
        check_length(hit.distance()).map(|_| hit)
    }
}

/// A projectile's flight before its last step: the launch tick relative to the record's tick, the position of the
/// muzzle, and the metres flown.
pub(crate) type FlightRecord = (i64, [f32; 3], f32);

/// The measurements of a miss, other than the nearest player's hitbox.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct MissRecord {
    /// The distance in metres along the ray at which the shot reached its range, if nothing stopped the shot.
    range_end_m: Option<f32>,
    /// The distance in metres by which the shot fell short of a player who was out of range.
    short_by: Option<f32>,
    /// Where a projectile passed the nearest player: the view, the projectile's position, and the metres flown.
    pass: Option<(ViewRecord, [f32; 3], f32)>,
}

/// A `Verdict` as hit registration produced it, before the game's rules changed its damage or knockback.
#[derive(Serialize, Deserialize)]
pub(crate) struct VerdictRecord {
    pub(crate) head: ShotHead,
    pub(crate) pellet: u8,
    /// The index of the victim for a blast or a melee swing. The pellet's own verdict has 0.
    pub(crate) further: u16,
    /// The code of the `Cause`, which says what did the damage, such as a ray or a blast.
    pub(crate) cause: u8,
    /// The view that the ray was cast against. `None` stands for the used view in `head`.
    pub(crate) view: Option<ViewRecord>,
    /// The flight so far, or `None` unless the pellet is a projectile.
    pub(crate) flight: Option<FlightRecord>,
    /// The code of the `Outcome`, such as a hit or a miss.
    pub(crate) outcome: u8,
    pub(crate) damage: u32,
    /// Whether the level hid the whole target from the shooter by the time that the server judged the shot.
    pub(crate) behind_cover: bool,
    /// The knockback, in metres a second.
    pub(crate) push: [f32; 3],
    /// The direction of the ray, whose origin is in `head`.
    pub(crate) direction: [f32; 3],
    pub(crate) hit: Option<HitRecord>,
    pub(crate) near_miss: Option<HitboxRecord>,
    pub(crate) miss: MissRecord,
    /// The shooter's team when it fired.
    pub(crate) team: Option<u8>,
}

impl VerdictRecord {
    pub(crate) fn new(verdict: &Verdict) -> VerdictRecord {
        let now = verdict.tick;
        let pass = verdict.pass.map(|pass| (ViewRecord::new(pass.view, now), pass.point, pass.metres));
        VerdictRecord {
            head: ShotHead::new(verdict),
            pellet: verdict.pellet,
            further: verdict.further,
            cause: verdict.cause as u8,
            view: (verdict.view != verdict.ruling.used).then(|| ViewRecord::new(verdict.view, now)),
            flight: verdict.flight.map(|flight| (flight.launched.since(now), flight.muzzle, flight.metres)),
            outcome: verdict.outcome.code(),
            damage: verdict.damage,
            behind_cover: verdict.behind_cover,
            push: verdict.push,
            direction: verdict.ray.direction,
            hit: verdict.hit.map(HitRecord::new),
            near_miss: verdict
                .near_miss
                .map(|near| HitboxRecord::new(near.body.id.0, &near.body, near.part, near.miss_by)),
            miss: MissRecord { range_end_m: verdict.range_end_m, short_by: verdict.short_by, pass },
            team: verdict.team,
        }
    }

    pub(crate) fn to_verdict(&self, now: Tick) -> Result<Verdict, Malformed> {
        let unjudged = self.head.to_verdict(now, self.direction)?;
        let to_flight = |(launched, muzzle, metres): FlightRecord| {
            let launched = now.offset(launched).ok_or(Malformed)?;
            Ok(Flight { launched, muzzle: check_bounds(muzzle)?, metres: check_length(metres)? })
        };
        let to_pass = |(view, point, metres): (ViewRecord, _, _)| {
            Ok(Pass { view: view.to_view(now)?, point: check_bounds(point)?, metres: check_length(metres)? })
        };
        Ok(Verdict {
            pellet: self.pellet,
            further: self.further,
            cause: Cause::from_code(self.cause),
            view: self.view.map_or(Ok(unjudged.view), |view| view.to_view(now))?,
            flight: self.flight.map(to_flight).transpose()?,
            outcome: Outcome::from_code(self.outcome),
            damage: self.damage,
            behind_cover: self.behind_cover,
            push: check_bounds(self.push)?,
            hit: self.hit.as_ref().map(HitRecord::to_hit).transpose()?,
            near_miss: self.near_miss.map(HitboxRecord::to_near_miss).transpose()?,
            range_end_m: self.miss.range_end_m.map(check_length).transpose()?,
            short_by: self.miss.short_by.map(check_length).transpose()?,
            pass: self.miss.pass.map(to_pass).transpose()?,
            team: self.team,
            ..unjudged
        })
    }
}
