//! The working parts of a level: volumes that act on a player, movers and pickups.

pub(crate) mod build;
pub(crate) mod entity;
pub(crate) mod mover;
pub(crate) mod pickup;
pub(crate) mod region;
pub(crate) mod solids;
pub(crate) mod volume;
pub(crate) mod yard;

pub(crate) use self::build::Devices;
pub use self::mover::Mover;
pub(crate) use self::mover::{MAX_MOVERS, Trigger};
pub use self::pickup::Pickup;
pub(crate) use self::solids::Solids;
pub use self::solids::Surface;
pub use self::volume::{Volume, VolumeKind};
