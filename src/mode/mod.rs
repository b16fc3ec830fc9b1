//! The traits that a game implements to run on this server.
//!
//! A [`Mode`] turns one `[room.NAME]` table of the config into a [`Blueprint`], which is a factory for rooms. The
//! blueprint opens a [`Room`], the authoritative game state, for each group of players. The server passes the players'
//! messages to the room, and the room sends its own messages through an [`Outbox`]. On each player's machine, a
//! [`ClientHalf`] receives the room's messages and sends the player's. A [`Bot`] is a scripted player that plays
//! through a client half.
//!
//! None of these types touches a socket, a file or the system's clock, and none assumes a genre of game.

mod blueprint;
mod bot;
mod delay_queue;
mod extensions;
mod ground_truth;
mod half;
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
pub(crate) use bot::SharedWork;
pub use bot::{Bot, ManualControls, Orders, Tally, Vocabulary};
pub use extensions::Extensions;
pub use ground_truth::GroundTruth;
pub(crate) use ground_truth::GroundTruths;
pub use half::{ClientHalf, Incompatible, Uplink};
pub(crate) use map::MapFile;
pub use map::{Map, Node, Spawn};
pub(crate) use outbox::Counters;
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

/// A kind of game. Add a mode to a program's [`Modes`], so that a config can name the mode for its rooms.
#[doc(alias("game mode"))]
pub trait Mode: Send + Sync + 'static {
    /// Returns the name by which the config's `mode` key selects this mode.
    fn name(&self) -> &str;

    /// Returns the version of the mode's logic. Raise the number whenever the same inputs would give a different
    /// result, so that clients and readers of recordings can detect the change.
    fn revision(&self) -> u32 {
        1
    }

    /// Reads and validates one `[room.NAME]` table, and returns the blueprint for rooms of that kind.
    ///
    /// The server calls this method at start-up: once for the table, or once for each map if the table has a `rotation`
    /// (a list of maps to play in turn). The server reports any key that the method does not read as unknown.
    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError>;

    /// Creates the reader for a recording of this mode, whose header is `recorded`. The reader simulates the match
    /// again and compares the outcomes. The default returns an error, and `tickback replay` then checks only that the
    /// file is intact.
    fn review(&self, recorded: &Recorded) -> Result<Box<dyn Review>, Incompatible> {
        let _ = recorded;
        Err(Incompatible::new(format!("the mode \"{}\" has no review", self.name())))
    }

    /// Returns the words and keys that a bot script, the TOML file that tells bots how to behave, may use with this
    /// mode.
    fn vocabulary(&self) -> Vocabulary {
        Vocabulary::default()
    }

    /// Creates a scripted player for the room that sent `welcome`, the message that admits a client and gives the
    /// room's rules. The bot should take its random choices from `seed`. The default returns an error, for a mode with
    /// no bots.
    fn bot(&self, welcome: &Welcome, seed: u64) -> Result<Box<dyn Bot>, Incompatible> {
        let _ = (welcome, seed);
        Err(Incompatible::new(format!("the mode \"{}\" has no bot", self.name())))
    }

    /// Tests that the mode's simulation is deterministic, for `tickback synctest`. Returns `None` if the mode does not
    /// depend on determinism.
    fn synctest(&self, test: &SyncTest) -> Option<SyncReport> {
        let _ = test;
        None
    }
}
