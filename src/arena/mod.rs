//! The shooter: server-authoritative movement on a mesh, and lag-compensated shots, which are tested against what the
//! shooter saw.
//!
//! [`Arena`] is the game mode that a server runs. [`ArenaClient`] predicts and interpolates, and gives a game each
//! frame to draw. An [`Objective`] adds rules of your own, and a [`Pawn`] adds movement of your own.

// These are the layers, lowest first. Each imports only from those before it, which `scripts/check-layers` checks.
mod config;

mod level;

mod movement;

mod rules;

mod weapons;

mod hitreg;

pub(crate) mod player;

mod wire;

mod replay;

mod client;

mod ai;

mod server;

mod setup;

#[cfg(test)]
mod tests;

pub use self::ai::bot::{Goal, Tactics};
pub use self::client::{
    ArenaClient, Controls, Details, Effect, Event, Fired, Killcam, KillcamFrame, Me, NotSent, Pellet, Projectile,
    Reply, Row, Scene, Scoreboard,
};
pub use self::config::{Ballistics, Bloom, Dash, Falloff, Melee, Movement, Recoil, Sights, Splash, Weapon};
pub use self::hitreg::cues::ProjectileId;
pub use self::hitreg::probe::{Probe, Viewpoint};
pub use self::hitreg::trace::Struck;
pub use self::level::entity::{Entity, EntityKind};
pub use self::level::{Mover, Pickup, Surface, Volume, VolumeKind};
pub use self::movement::class::Class;
pub use self::movement::pawn::{Pawn, Step, StockPawn, Touch};
pub use self::movement::state::{Abilities, Buttons, Command, PawnState};
#[cfg(all(test, feature = "server"))]
pub(crate) use self::replay::migrate_and_read_rules;
pub use self::server::World;
pub use self::server::objective::{Deathmatch, Objective};
pub use self::server::world::harm::Harm;
pub use self::setup::Arena;
pub use self::weapons::Ammunition;
pub use self::wire::FIRST_OBJECTIVE_TAG;
pub use self::wire::TeamRefusal;
pub use crate::rewind::Target;
