//! The revisions of how shots are judged. A recording is reviewed, and a crosshair traced, under the room's own.

use crate::rewind::Span;

/// What differs between revisions. Revision 1 has each of these off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Judging {
    pub(crate) span: Span,
    /// A ray that starts inside a player hits it, unless it points away.
    pub(crate) point_blank: bool,
    /// A part of a player that pokes through the level cannot be hit.
    pub(crate) walls_cut_hitboxes: bool,
    /// Each player has a bound on its own projectiles, in place of one for the room.
    pub(crate) own_projectile_bound: bool,
    /// A player whom the shooter's snapshots left out is safe from a projectile's first step only.
    pub(crate) masks_first_step_only: bool,
    /// A verdict says which prop stopped it.
    pub(crate) names_props: bool,
    /// A miss is measured over its whole way and beyond its range, and never from an ally. No outcome depends on it.
    pub(crate) measures_whole_way: bool,
    /// A weapon's `cooldown_ms` is exact over a held trigger, and is not rounded to whole ticks.
    pub(crate) exact_cooldowns: bool,
}

impl Judging {
    pub(crate) const REVISION: u32 = 4;

    /// Rules that name no revision are of this one.
    pub(crate) fn first_revision() -> u32 {
        1
    }

    pub(crate) fn at(revision: u32) -> Judging {
        let second = revision >= 2;
        Judging {
            span: if second { Span::Bounded } else { Span::Free },
            point_blank: second,
            walls_cut_hitboxes: second,
            own_projectile_bound: second,
            masks_first_step_only: second,
            names_props: second,
            measures_whole_way: revision >= 3,
            exact_cooldowns: revision >= 4,
        }
    }
}
