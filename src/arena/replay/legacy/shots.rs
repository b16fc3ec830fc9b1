//! Reads the orders and verdicts of versions 1 and 2.
//!
//! Each is a fixed part followed by optional tails, which were added one at a time. A record ends after the last tail that
//! it needs.

use serde::Deserialize;

use super::LegacyFormat;
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::judge::ShotOrder;
use crate::arena::replay::format::shots::{
    BoundsRecord, FlightRecord, HitRecord, HitboxRecord, OrderRecord, ShotHead, VerdictRecord, ViewRecord,
};
use crate::protocol::{Malformed, Reader};
use crate::rewind::{Cause, Verdict, ViewBounds};
use crate::time::Tick;

/// A bit for each slot. The bits after the players' were the props', which could always be hit.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct OldPlayerSet([u64; 3]);

impl OldPlayerSet {
    pub(super) fn convert(self) -> PlayerSet {
        PlayerSet(u128::from(self.0[0]) | u128::from(self.0[1]) << 64)
    }
}

/// The fixed part of an order.
#[derive(Deserialize)]
struct OldOrder {
    head: ShotHead,
    team: Option<u8>,
    aim: (u16, i16),
    visible: Option<OldPlayerSet>,
    refused: Option<u8>,
}

/// The fixed part of a verdict.
#[derive(Deserialize)]
struct OldVerdict {
    head: ShotHead,
    pellet: u8,
    view: Option<ViewRecord>,
    flight: Option<FlightRecord>,
    outcome: u8,
    damage: u32,
    behind_cover: bool,
    direction: [f32; 3],
    /// The player that was hit.
    target: Option<HitboxRecord>,
    near_miss: Option<HitboxRecord>,
    /// The distance to the wall, the mover or the prop that stopped the shot.
    obstacle: Option<f32>,
}

/// A verdict's first tail. Its second is the same as today's `MissRecord`.
#[derive(Default, Deserialize)]
struct OldVerdictTail {
    cause: u8,
    further: u16,
    /// The generation, the kind and the hitbox of the entity that was hit.
    entity: Option<(u16, u8, HitboxRecord)>,
    /// The number of the prop or of the mover that the obstacle is.
    prop: Option<u8>,
    mover: Option<u8>,
    push: [f32; 3],
}

/// Returns the next tail of a record, or `None` if the record has ended.
fn take_tail<'a, T: Deserialize<'a>>(body: &mut Reader<'a>) -> Result<Option<T>, Malformed> {
    if body.is_empty() { Ok(None) } else { body.take().map(Some) }
}

pub(super) fn take_order(mut body: Reader<'_>, now: Tick) -> Result<ShotOrder, Malformed> {
    let OldOrder { head, team, aim, visible, refused } = body.take()?;
    let (bounds, fraction) = take_tail(&mut body)?.unzip();
    let has_bounds = bounds.is_some();
    let record = OrderRecord {
        head,
        team,
        aim,
        visible: visible.map(OldPlayerSet::convert),
        refused,
        bounds: bounds.unwrap_or_else(|| BoundsRecord::new(ViewBounds::open(now), now)),
        fraction: fraction.unwrap_or(0),
        launch: take_tail(&mut body)?.unwrap_or_default(),
    };
    let order = record.to_order(now)?;
    // Without bounds, a view could be as late as the tick that judged it, and not only as late as its input.
    Ok(if has_bounds { order } else { ShotOrder { leeway: ViewBounds::open(now), ..order } })
}

pub(super) fn take_verdict(format: &LegacyFormat, mut body: Reader<'_>, now: Tick) -> Result<Verdict, Malformed> {
    let old: OldVerdict = body.take()?;
    let implied_cause = if old.flight.is_some() { Cause::Projectile } else { Cause::Ray };
    let tail =
        take_tail(&mut body)?.unwrap_or(OldVerdictTail { cause: implied_cause as u8, ..OldVerdictTail::default() });
    let convert = |mut hitbox: HitboxRecord| {
        hitbox.hitbox_set = format.hitbox_set(hitbox.hitbox_set);
        hitbox
    };
    let obstacle = old.obstacle.map(|distance| match (tail.prop, tail.mover) {
        (Some(prop), _) => {
            HitRecord::Cover { id: format.entity_of_prop(prop), kind: format.kind_of_prop(prop), distance }
        }
        (_, Some(number)) => HitRecord::Mover { number, distance },
        _ => HitRecord::Level { distance },
    });
    let player = old.target.map(|hitbox| HitRecord::Player(convert(hitbox)));
    let entity =
        tail.entity.map(|(generation, kind, hitbox)| HitRecord::Entity { generation, kind, hitbox: convert(hitbox) });
    let record = VerdictRecord {
        head: old.head,
        pellet: old.pellet,
        further: tail.further,
        cause: tail.cause,
        view: old.view,
        flight: old.flight,
        outcome: old.outcome,
        damage: old.damage,
        behind_cover: old.behind_cover,
        push: tail.push,
        direction: old.direction,
        hit: player.or(entity).or(obstacle),
        near_miss: old.near_miss.map(convert),
        miss: take_tail(&mut body)?.unwrap_or_default(),
    };
    record.to_verdict(now)
}
