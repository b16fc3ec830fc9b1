//! The parts of a level that do something: trigger volumes, movers (lifts and doors), pickups, and entities (the game's
//! own objects, such as flags). `build` makes the first three from a map and the config, and `solids` answers collision
//! queries against the level and its movers. `moving_surfaces` says how a mover carries and pushes small things,
//! `region` is the box of a volume, and `yard` is the built-in level.

pub(crate) mod build;
pub(crate) mod entity;
pub(crate) mod mover;
pub(crate) mod moving_surfaces;
pub(crate) mod pickup;
pub(crate) mod region;
pub(crate) mod solids;
pub(crate) mod volume;
pub(crate) mod yard;

pub(crate) use self::build::Devices;
pub use self::mover::Mover;
pub(crate) use self::mover::{MAX_MOVERS, MoverTrigger};
pub use self::pickup::Pickup;
pub(crate) use self::solids::Solids;
pub use self::solids::Surface;
pub use self::volume::{Volume, VolumeKind};
