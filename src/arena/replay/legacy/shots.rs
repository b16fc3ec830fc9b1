//! Decodes the shot orders and verdicts of format versions 1 and 2, for `LegacyTickReader`. An *order* is a shot as the
//! server gave it to hit registration, and a *verdict* is the result for one pellet.
//!
//! Each record is a fixed part followed by optional groups of fields, called *tails*. A record ends after the last tail
//! that it needs, and a missing tail has default values. A *view* is the past moment that a client has on screen, and
//! its *bounds* are lag compensation's limits on it. A *prop* is a shape that stops shots, and a *mover* is a lift or a
//! door.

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

/// A set with one bit for each slot. The bits after the 128 players' bits are for props, which could always be hit.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct OldPlayerSet([u64; 3]);

impl OldPlayerSet {
    /// Returns the players in the set, without the props.
    pub(super) fn convert(self) -> PlayerSet {
        PlayerSet(u128::from(self.0[0]) | u128::from(self.0[1]) << 64)
    }
}

/// The fixed part of an order. Each field means the same as in the current `OrderRecord`.
#[derive(Deserialize)]
struct OldOrder {
    head: ShotHead,
    team: Option<u8>,
    aim: (u16, i16),
    visible: Option<OldPlayerSet>,
    refused: Option<u8>,
}

/// The fixed part of a verdict. A field with no comment means the same as in the current `VerdictRecord`.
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

/// A verdict's first tail. The second tail has the same form as the current `MissRecord`.
#[derive(Default, Deserialize)]
struct OldVerdictTail {
    cause: u8,
    /// The index of the victim for a blast or a melee swing. The pellet's own verdict has 0.
    further: u16,
    /// The generation, the kind and the hitbox of the entity that was hit.
    entity: Option<(u16, u8, HitboxRecord)>,
    /// The number of the prop that stopped the shot, if the obstacle was a prop.
    prop: Option<u8>,
    /// The number of the lift or door that stopped the shot, if the obstacle was a mover.
    mover: Option<u8>,
    /// The knockback, in metres a second.
    push: [f32; 3],
}

/// Returns the next tail of a record, or `None` if the record has ended.
fn read_tail<'a, T: Deserialize<'a>>(body: &mut Reader<'a>) -> Result<Option<T>, Malformed> {
    if body.is_empty() { Ok(None) } else { body.take().map(Some) }
}

/// Decodes an old order from `body`. `now` is the tick that holds the record.
pub(super) fn read_order(mut body: Reader<'_>, now: Tick) -> Result<ShotOrder, Malformed> {
    let OldOrder { head, team, aim, visible, refused } = body.take()?;
    let (bounds, fraction) = read_tail(&mut body)?.unzip();
    let has_bounds = bounds.is_some();
    let record = OrderRecord {
        head,
        team,
        aim,
        visible: visible.map(OldPlayerSet::convert),
        refused,
        bounds: bounds.unwrap_or_else(|| BoundsRecord::new(ViewBounds::open(now), now)),
        fraction: fraction.unwrap_or(0),
        launch: read_tail(&mut body)?.unwrap_or_default(),
    };
    let order = record.to_order(now)?;
    // A server that recorded no bounds accepted any view up to the tick of judging, even a view later than its input.
    Ok(if has_bounds { order } else { ShotOrder { view_bounds: ViewBounds::open(now), ..order } })
}

/// Decodes an old verdict from `body`, and converts its props and hitbox sets to the current numbering. `now` is the
/// tick that holds the record.
pub(super) fn read_verdict(format: &LegacyFormat, mut body: Reader<'_>, now: Tick) -> Result<Verdict, Malformed> {
    let old: OldVerdict = body.take()?;
    let implied_cause = if old.flight.is_some() { Cause::Projectile } else { Cause::Ray };
    let tail =
        read_tail(&mut body)?.unwrap_or(OldVerdictTail { cause: implied_cause as u8, ..OldVerdictTail::default() });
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
        miss: read_tail(&mut body)?.unwrap_or_default(),
        team: None,
    };
    record.to_verdict(now)
}
