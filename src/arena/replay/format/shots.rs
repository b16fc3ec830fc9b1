//! Shot orders and verdicts as a recording stores them.
//!
//! Every tick and time is stored relative to the tick that holds the record, which keeps the numbers short. A record comes
//! from a file, so each conversion back refuses values that could make the judge misbehave.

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

/// No position in 32-bit millimetres is farther out than this many metres.
const FARTHEST_M: f32 = 3e6;

/// Refuses lengths that are not numbers, or are out of the world.
fn bounded<const N: usize>(metres: [f32; N]) -> Result<[f32; N], Malformed> {
    if metres.iter().all(|metres| metres.abs() <= FARTHEST_M) { Ok(metres) } else { Err(Malformed) }
}

fn bounded_length(metres: f32) -> Result<f32, Malformed> {
    bounded([metres]).map(|_| metres)
}

/// Returns `time` as subticks after the start of `now`.
fn relative_time(time: ViewTime, now: Tick) -> i64 {
    time.0.saturating_sub(ViewTime::from(now).0)
}

fn absolute_time(subticks: i64, now: Tick) -> ViewTime {
    ViewTime(ViewTime::from(now).0.saturating_add(subticks))
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ViewRecord {
    from: i64,
    span: u8,
    fraction: u8,
}

impl ViewRecord {
    fn new(view: View, now: Tick) -> ViewRecord {
        ViewRecord { from: view.from().since(now), span: view.span(), fraction: view.fraction() }
    }

    fn to_view(self, now: Tick) -> Result<View, Malformed> {
        let from = now.offset(self.from).ok_or(Malformed)?;
        let view = View::new(from, from + self.span.into(), self.fraction);
        view.filter(|view| view.fraction() == self.fraction).ok_or(Malformed)
    }
}

/// What an order and its verdicts have in common. Both open with this, so that compression stores it once.
#[derive(Serialize, Deserialize)]
pub(crate) struct ShotHead {
    shooter: PlayerId,
    shot: i64,
    weapon: u8,
    rtt_ns: u64,
    claimed: ViewRecord,
    used: ViewRecord,
    clamp: u8,
    broken: u8,
    floor: i64,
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

    /// Returns the verdict of this shot along `direction`, before the shot has met anything.
    fn to_verdict(&self, now: Tick, direction: [f32; 3]) -> Result<Verdict, Malformed> {
        let ruling = Ruling {
            claimed: self.claimed.to_view(now)?,
            used: self.used.to_view(now)?,
            clamp: Clamp::from_code(self.clamp),
            floor: absolute_time(self.floor, now),
            broken: self.broken,
        };
        let ray = Ray { origin: bounded(self.origin)?, direction: bounded(direction)? };
        let verdict = Verdict::new(now, self.shooter, now.0.wrapping_add_signed(self.shot), ruling, ray);
        Ok(Verdict { weapon: self.weapon, rtt: Duration::from_nanos(self.rtt_ns), ..verdict })
    }
}

/// A `ViewBounds` without its input's tick, which is the shot's number.
#[derive(Serialize, Deserialize)]
pub(crate) struct BoundsRecord {
    waited: u8,
    earliest: i64,
    latest: i64,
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

/// One shot as it was put before the judge.
#[derive(Serialize, Deserialize)]
pub(crate) struct OrderRecord {
    pub(crate) head: ShotHead,
    pub(crate) team: Option<u8>,
    /// The yaw and the pitch.
    pub(crate) aim: (u16, i16),
    /// The players that the shot could hit. `None` stands for all of them.
    pub(crate) visible: Option<PlayerSet>,
    /// If the shot was not fired, the code of its void outcome.
    pub(crate) refused: Option<u8>,
    pub(crate) bounds: BoundsRecord,
    pub(crate) fraction: u8,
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
            bounds: BoundsRecord::new(order.leeway, now),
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
            leeway: self.bounds.to_bounds(Tick(shot), now)?,
            origin: ray.origin,
            aim: Aim { yaw: self.aim.0, pitch: self.aim.1 },
            fraction: self.fraction,
            launch: self.launch,
            visible: self.visible.unwrap_or(PlayerSet::ALL),
            refused: self.refused.map(|code| Outcome::from_code(code).void_reason().ok_or(Malformed)).transpose()?,
        })
    }
}

/// One hitbox of a body as the shooter's view showed it, and a length that goes with it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct HitboxRecord {
    /// A player's id, or the slot of an entity's.
    pub(crate) slot: u16,
    position: [f32; 3],
    yaw: u16,
    pitch: i16,
    pub(crate) hitbox_set: u8,
    life: u8,
    team: Option<u8>,
    part: u8,
    /// For a hit this is the distance along the ray, and for a near miss it is the gap.
    metres: f32,
}

impl HitboxRecord {
    fn new<Id>(slot: u16, body: &Body<Id>, part: u8, metres: f32) -> HitboxRecord {
        let Body { position, yaw, pitch, stance, life, team, .. } = *body;
        HitboxRecord { slot, position, yaw, pitch, hitbox_set: stance, life, team, part, metres }
    }

    fn to_impact<Id>(self, id: Id) -> Result<Impact<Id>, Malformed> {
        let HitboxRecord { yaw, pitch, life, team, part, .. } = self;
        let body = Body { id, position: bounded(self.position)?, yaw, pitch, stance: self.hitbox_set, life, team };
        Ok(Impact { body, part, distance: bounded_length(self.metres)? })
    }

    fn to_near_miss(self) -> Result<NearMiss, Malformed> {
        let Impact { body, part, distance } = self.to_impact(PlayerId(self.slot))?;
        Ok(NearMiss { body, part, miss_by: distance })
    }
}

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
        bounded_length(hit.distance()).map(|_| hit)
    }
}

/// A projectile's way to its last step: the tick of its launch, the muzzle, and the metres that it had flown.
pub(crate) type FlightRecord = (i64, [f32; 3], f32);

/// What is measured of a miss, beside the nearest player.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct MissRecord {
    ran_out: Option<f32>,
    short_by: Option<f32>,
    /// Where a projectile passed the nearest player: the view, the point, and the metres that it had flown.
    pass: Option<(ViewRecord, [f32; 3], f32)>,
}

/// One verdict as the judge gave it, before the objective changed any of it.
#[derive(Serialize, Deserialize)]
pub(crate) struct VerdictRecord {
    pub(crate) head: ShotHead,
    pub(crate) pellet: u8,
    pub(crate) further: u16,
    pub(crate) cause: u8,
    /// `None` stands for the ruling's used view.
    pub(crate) view: Option<ViewRecord>,
    pub(crate) flight: Option<FlightRecord>,
    pub(crate) outcome: u8,
    pub(crate) damage: u32,
    pub(crate) behind_cover: bool,
    pub(crate) push: [f32; 3],
    pub(crate) direction: [f32; 3],
    pub(crate) hit: Option<HitRecord>,
    pub(crate) near_miss: Option<HitboxRecord>,
    pub(crate) miss: MissRecord,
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
            miss: MissRecord { ran_out: verdict.ran_out, short_by: verdict.short_by, pass },
        }
    }

    pub(crate) fn to_verdict(&self, now: Tick) -> Result<Verdict, Malformed> {
        let unjudged = self.head.to_verdict(now, self.direction)?;
        let to_flight = |(launched, muzzle, metres): FlightRecord| {
            let launched = now.offset(launched).ok_or(Malformed)?;
            Ok(Flight { launched, muzzle: bounded(muzzle)?, metres: bounded_length(metres)? })
        };
        let to_pass = |(view, point, metres): (ViewRecord, _, _)| {
            Ok(Pass { view: view.to_view(now)?, point: bounded(point)?, metres: bounded_length(metres)? })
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
            push: bounded(self.push)?,
            hit: self.hit.as_ref().map(HitRecord::to_hit).transpose()?,
            near_miss: self.near_miss.map(HitboxRecord::to_near_miss).transpose()?,
            ran_out: self.miss.ran_out.map(bounded_length).transpose()?,
            short_by: self.miss.short_by.map(bounded_length).transpose()?,
            pass: self.miss.pass.map(to_pass).transpose()?,
            ..unjudged
        })
    }
}
