//! The working parts of a level: volumes that act on a player, movers and pickups.

mod build;
mod mover;
mod pickup;
mod region;
mod solids;
mod volume;

pub(super) use self::build::Devices;
pub use self::mover::Mover;
pub(super) use self::mover::{MAX_MOVERS, Trigger};
pub use self::pickup::Pickup;
pub(super) use self::solids::Solids;
pub use self::solids::Surface;
pub use self::volume::{Volume, VolumeKind};
