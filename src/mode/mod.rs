//! What a game implements to run on this server.
//!
//! A [`Mode`] turns a table of the config into a [`Blueprint`], which opens a [`Room`] for each group of players. The
//! room is given their messages and writes to an [`Outbox`]. On each player's machine a [`ClientHalf`] does the same
//! from the other side, and a [`Bot`] plays through one. None of them sees a socket, a file or a clock.

mod blueprint;
mod bot;
mod extensions;
mod ground_truth;
mod half;
mod held;
mod map;
mod outbox;
mod registry;
mod review;
mod room;
mod segment;
mod settings;
mod setup;
mod summary;
mod synctest;

pub use blueprint::Blueprint;
pub use bot::{Bot, Orders, Tally, Vocabulary};
pub use extensions::Extensions;
pub use ground_truth::GroundTruth;
pub(crate) use ground_truth::GroundTruths;
pub use half::{ClientHalf, Incompatible, Uplink};
pub(crate) use map::MapFile;
pub use map::{Map, Node, Spawn};
pub(crate) use outbox::Counts;
pub use outbox::{Link, Outbox};
pub use registry::Modes;
pub use review::{Findings, Recorded, Review};
pub(crate) use review::{Note, Notes};
pub use room::{Phase, Room};
pub use segment::Segment;
pub(crate) use segment::{MAX_MEMBERS, Member};
pub(crate) use settings::SettingErrorKind;
pub use settings::{SettingError, Table};
pub use setup::Setup;
pub use summary::Summary;
pub use synctest::{Divergence, SyncReport, SyncTest};

use crate::protocol::Welcome;

/// A kind of game.
#[doc(alias("game mode"))]
pub trait Mode: Send + Sync + 'static {
    /// What the config's `mode` key calls it.
    fn name(&self) -> &str;

    /// Raise it whenever the same inputs would give another result, so that clients and recordings can tell.
    fn revision(&self) -> u32 {
        1
    }

    /// Checks one `[room.NAME]` table. It runs once, at start, and a key that it does not read is reported as unknown.
    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError>;

    /// The reader of one of this mode's recordings. Without one, `replay` checks only that the file is whole.
    fn review(&self, recorded: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
        let _ = recorded;
        Err(Incompatible::new(format!("the mode \"{}\" has no review", self.name())))
    }

    /// The words that a bot script may use with this mode.
    fn vocabulary(&self) -> Vocabulary {
        Vocabulary::default()
    }

    /// A scripted player for the room that sent `welcome`.
    fn bot(&self, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
        let _ = (welcome, seed);
        Err(Incompatible::new(format!("the mode \"{}\" has no bot", self.name())))
    }

    /// Tests that its simulation is deterministic, for `tickback synctest`. `None` if the mode does not need it to be.
    fn synctest(&self, test: &SyncTest) -> Option<SyncReport> {
        let _ = test;
        None
    }
}
