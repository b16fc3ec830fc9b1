//! Orders and verdicts as they are recorded. Ticks count from the one that holds the record, which keeps them short.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::judge::ShotOrder;
use crate::arena::player::avatar::Launch;
use crate::geometry::{Aim, Ray};
use crate::protocol::{Malformed, PlayerId, Reader, put};
use crate::rewind::{
    Body, Cause, Clamp, EntityHit, EntityId, Flight, Impact, NearMiss, Outcome, Pass, Ruling, Verdict, ViewBounds,
};
use crate::time::{Tick, View, ViewTime};

/// No position in millimetres of 32 bits is farther out than this, in metres.
const FARTHEST: f32 = 3e6;

/// The earlier tick, the span and the fraction.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct ViewRecord(i64, u8, u8);

impl ViewRecord {
    fn of(view: View, now: Tick) -> ViewRecord {
        ViewRecord(view.from().since(now), view.span(), view.fraction())
    }

    fn view(self, now: Tick) -> Result<View, Malformed> {
        let from = now.offset(self.0).ok_or(Malformed)?;
        View::new(from, from + self.1.into(), self.2).filter(|view| view.fraction() == self.2).ok_or(Malformed)
    }
}

/// What an order and its verdicts share. Both open with it, so that compression stores it once.
#[derive(Serialize, Deserialize)]
struct Trigger {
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

impl Trigger {
    /// The shot that this names, before anything is known of its way.
    fn verdict(&self, now: Tick, direction: [f32; 3]) -> Result<Verdict, Malformed> {
        let ruling = Ruling {
            claimed: self.claimed.view(now)?,
            used: self.used.view(now)?,
            clamp: Clamp::from_code(self.clamp),
            floor: ViewTime(ViewTime::from(now).0.saturating_add(self.floor)),
            broken: self.broken,
        };
        let ray = Ray { origin: bounded(self.origin)?, direction: bounded(direction)? };
        let verdict = Verdict::new(now, self.shooter, now.0.wrapping_add_signed(self.shot), ruling, ray);
        Ok(Verdict { weapon: self.weapon, rtt: Duration::from_nanos(self.rtt_ns), ..verdict })
    }

    fn of(verdict: &Verdict) -> Trigger {
        let (now, ruling) = (verdict.tick, verdict.ruling);
        Trigger {
            shooter: verdict.shooter,
            shot: Tick(verdict.shot).since(now),
            weapon: verdict.weapon,
            rtt_ns: verdict.rtt.as_nanos().try_into().unwrap_or(u64::MAX),
            claimed: ViewRecord::of(ruling.claimed, now),
            used: ViewRecord::of(ruling.used, now),
            clamp: Clamp::code(ruling.clamp),
            broken: ruling.broken,
            floor: ruling.floor.0.saturating_sub(ViewTime::from(now).0),
            origin: verdict.ray.origin,
        }
    }
}

fn bounded<const N: usize>(metres: [f32; N]) -> Result<[f32; N], Malformed> {
    if metres.iter().all(|metres| metres.abs() <= FARTHEST) { Ok(metres) } else { Err(Malformed) }
}

pub(crate) fn put_order(body: &mut Vec<u8>, order: &ShotOrder, now: Tick) {
    put(body, &(OrderRecord::of(order, now), LeewayRecord::of(order.leeway, now), order.fraction));
    if order.launch != Launch::default() {
        put(body, &order.launch);
    }
}

pub(crate) fn take_order(mut body: Reader<'_>, now: Tick) -> Result<ShotOrder, Malformed> {
    let order = body.take::<OrderRecord>()?.order(now)?;
    if body.is_empty() {
        return Ok(order);
    }
    let leeway = body.take::<LeewayRecord>()?.leeway(Tick(order.shot), now)?;
    let fraction = body.take()?;
    Ok(ShotOrder { leeway, fraction, launch: if body.is_empty() { Launch::default() } else { body.take()? }, ..order })
}

pub(crate) fn put_verdict(body: &mut Vec<u8>, verdict: &Verdict) {
    put(body, &VerdictRecord::of(verdict));
    let (tail, miss) = (VerdictTail::of(verdict), MissTail::of(verdict));
    if miss.is_needed() {
        put(body, &(tail, miss));
    } else if tail != VerdictTail::implied(verdict) {
        put(body, &tail);
    }
}

pub(crate) fn take_verdict(mut body: Reader<'_>, now: Tick) -> Result<Verdict, Malformed> {
    let verdict = body.take::<VerdictRecord>()?.verdict(now)?;
    let tail = if body.is_empty() { VerdictTail::implied(&verdict) } else { body.take()? };
    let entity = |(generation, kind, met): (u16, u8, BodyRecord)| {
        let (body, part, distance) = met.parts()?;
        Ok(EntityHit { id: EntityId { slot: body.id.0, generation }, kind, part, distance, body })
    };
    let VerdictTail { further, prop, mover, .. } = tail;
    let (cause, entity, push) =
        (Cause::from_code(tail.cause), tail.entity.map(entity).transpose()?, bounded(tail.push)?);
    let verdict = Verdict { cause, further, entity, prop, mover, push, ..verdict };
    if body.is_empty() { Ok(verdict) } else { body.take::<MissTail>()?.added_to(verdict) }
}

/// What the third revision of judging measures of a miss.
#[derive(Serialize, Deserialize)]
struct MissTail {
    ran_out: Option<f32>,
    short_by: Option<f32>,
    pass: Option<(ViewRecord, [f32; 3], f32)>,
}

impl MissTail {
    fn of(verdict: &Verdict) -> MissTail {
        let pass = verdict.pass.map(|it| (ViewRecord::of(it.view, verdict.tick), it.point, it.metres));
        MissTail { ran_out: verdict.ran_out, short_by: verdict.short_by, pass }
    }

    fn is_needed(&self) -> bool {
        self.ran_out.is_some() || self.short_by.is_some() || self.pass.is_some()
    }

    fn added_to(self, verdict: Verdict) -> Result<Verdict, Malformed> {
        let MissTail { ran_out, short_by, pass } = self;
        bounded([ran_out, short_by].map(Option::unwrap_or_default))?;
        let read = |(view, point, metres): (ViewRecord, _, _)| {
            Ok(Pass { view: view.view(verdict.tick)?, point: bounded(point)?, metres: bounded([metres])?[0] })
        };
        Ok(Verdict { ran_out, short_by, pass: pass.map(read).transpose()?, ..verdict })
    }
}

/// What the first version's verdicts did not have.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct VerdictTail {
    cause: u8,
    further: u16,
    /// Its generation and kind, and where it was met.
    entity: Option<(u16, u8, BodyRecord)>,
    prop: Option<u8>,
    mover: Option<u8>,
    push: [f32; 3],
}

impl VerdictTail {
    fn of(verdict: &Verdict) -> VerdictTail {
        let Verdict { cause, further, prop, mover, push, .. } = *verdict;
        let entity =
            verdict.entity.map(|it| (it.id.generation, it.kind, BodyRecord::of(it.body, it.part, it.distance)));
        VerdictTail { cause: cause as u8, further, entity, prop, mover, push }
    }

    /// That of a record which has none.
    fn implied(verdict: &Verdict) -> VerdictTail {
        let cause = if verdict.flight.is_some() { Cause::Projectile } else { Cause::Ray };
        VerdictTail { cause: cause as u8, ..VerdictTail::default() }
    }
}

/// An order's leeway, which the first revision of judging did not have. The times are in subticks.
#[derive(Serialize, Deserialize)]
struct LeewayRecord {
    waited: u8,
    earliest: i64,
    latest: i64,
    oldest_from: i64,
}

impl LeewayRecord {
    fn of(leeway: ViewBounds, now: Tick) -> LeewayRecord {
        let [earliest, latest] = [leeway.earliest, leeway.latest].map(|time| time.0 - ViewTime::from(now).0);
        LeewayRecord { waited: leeway.waited, earliest, latest, oldest_from: leeway.oldest_from.since(now) }
    }

    fn leeway(self, input: Tick, now: Tick) -> Result<ViewBounds, Malformed> {
        let [earliest, latest] =
            [self.earliest, self.latest].map(|it| ViewTime(ViewTime::from(now).0.saturating_add(it)));
        let oldest_from = now.offset(self.oldest_from).ok_or(Malformed)?;
        Ok(ViewBounds { input, waited: self.waited, earliest, latest, oldest_from })
    }
}

#[derive(Serialize, Deserialize)]
struct OrderRecord {
    trigger: Trigger,
    team: Option<u8>,
    aim: (u16, i16),
    /// `None` for every slot.
    visible: Option<PlayerSet>,
    /// The outcome's code.
    refused: Option<u8>,
}

impl OrderRecord {
    fn of(order: &ShotOrder, now: Tick) -> OrderRecord {
        let ray = Ray { origin: order.origin, direction: [0.0; 3] };
        let unjudged = Verdict::new(now, order.shooter, order.shot, order.ruling, ray);
        OrderRecord {
            trigger: Trigger::of(&Verdict { weapon: order.weapon, rtt: order.rtt, ..unjudged }),
            team: order.team,
            aim: (order.aim.yaw, order.aim.pitch),
            visible: Some(order.visible).filter(|&visible| visible != PlayerSet::ALL),
            refused: order.refused.map(|reason| Outcome::Void(reason).code()),
        }
    }

    fn order(self, now: Tick) -> Result<ShotOrder, Malformed> {
        let Verdict { shooter, shot, weapon, rtt, ruling, ray, .. } = self.trigger.verdict(now, [0.0; 3])?;
        let refused = self.refused.map(|code| Outcome::from_code(code).void_reason().ok_or(Malformed)).transpose()?;
        let (aim, visible) = (Aim { yaw: self.aim.0, pitch: self.aim.1 }, self.visible.unwrap_or(PlayerSet::ALL));
        let (team, leeway, origin) = (self.team, ViewBounds::open(now), ray.origin);
        Ok(ShotOrder {
            shooter,
            team,
            shot,
            weapon,
            rtt,
            ruling,
            leeway,
            origin,
            aim,
            fraction: 0,
            launch: Launch::default(),
            visible,
            refused,
        })
    }
}

/// A body's id, feet, yaw, pitch, stance, life and team; then a part of it and a length in metres.
#[derive(PartialEq, Serialize, Deserialize)]
struct BodyRecord(PlayerId, [f32; 3], u16, i16, u8, u8, Option<u8>, u8, f32);

impl BodyRecord {
    fn of(body: Body, part: u8, metres: f32) -> BodyRecord {
        BodyRecord(body.id, body.position, body.yaw, body.pitch, body.stance, body.life, body.team, part, metres)
    }

    fn parts(self) -> Result<(Body, u8, f32), Malformed> {
        let BodyRecord(id, position, yaw, pitch, stance, life, team, part, metres) = self;
        Ok((Body { id, position: bounded(position)?, yaw, pitch, stance, life, team }, part, bounded([metres])?[0]))
    }
}

#[derive(Serialize, Deserialize)]
struct VerdictRecord {
    trigger: Trigger,
    pellet: u8,
    /// `None` for the used view.
    view: Option<ViewRecord>,
    /// The tick of the launch, the muzzle, and the metres flown.
    flight: Option<(i64, [f32; 3], f32)>,
    outcome: u8,
    damage: u32,
    behind_cover: bool,
    direction: [f32; 3],
    target: Option<BodyRecord>,
    near_miss: Option<BodyRecord>,
    obstacle: Option<f32>,
}

impl VerdictRecord {
    fn of(verdict: &Verdict) -> VerdictRecord {
        let now = verdict.tick;
        VerdictRecord {
            trigger: Trigger::of(verdict),
            pellet: verdict.pellet,
            view: (verdict.view != verdict.ruling.used).then(|| ViewRecord::of(verdict.view, now)),
            flight: verdict.flight.map(|flight| (flight.launched.since(now), flight.muzzle, flight.metres)),
            outcome: verdict.outcome.code(),
            damage: verdict.damage,
            behind_cover: verdict.behind_cover,
            direction: verdict.ray.direction,
            target: verdict.target.map(|hit| BodyRecord::of(hit.body, hit.part, hit.distance)),
            near_miss: verdict.near_miss.map(|near| BodyRecord::of(near.body, near.part, near.miss_by)),
            obstacle: verdict.obstacle,
        }
    }

    fn verdict(self, now: Tick) -> Result<Verdict, Malformed> {
        let unjudged = self.trigger.verdict(now, self.direction)?;
        let flight = |(launched, muzzle, metres)| {
            let launched = now.offset(launched).ok_or(Malformed)?;
            Ok(Flight { launched, muzzle: bounded(muzzle)?, metres: bounded([metres])?[0] })
        };
        let (target, near_miss) = (self.target.map(BodyRecord::parts), self.near_miss.map(BodyRecord::parts));
        bounded([self.obstacle.unwrap_or_default()])?;
        Ok(Verdict {
            pellet: self.pellet,
            view: self.view.map_or(Ok(unjudged.view), |view| view.view(now))?,
            flight: self.flight.map(flight).transpose()?,
            outcome: Outcome::from_code(self.outcome),
            target: target.transpose()?.map(|(body, part, distance)| Impact { body, part, distance }),
            near_miss: near_miss.transpose()?.map(|(body, part, miss_by)| NearMiss { body, part, miss_by }),
            obstacle: self.obstacle,
            damage: self.damage,
            behind_cover: self.behind_cover,
            ..unjudged
        })
    }
}
