//! Runs scripted bots, to test a game mode or to load a server.
//!
//! A [`Script`] says what each group of bots does and which results are expected. [`Sim`] plays a script against a
//! server in the same process, in virtual time, and returns a [`Report`]. `tickback bots` plays the same script against
//! a real server in real time.
//!
//! ```
//! use tickback::arena::{Arena, Deathmatch};
//! use tickback::bots::{Script, Sim};
//! use tickback::config::Config;
//! use tickback::mode::Modes;
//!
//! let modes = Modes::default().with(Arena::<Deathmatch>::default());
//! let script = r#"
//!     duration_s = 5
//!     [[bot]]
//!     name = "pair"
//!     count = 2
//!     link = { rtt_ms = 150 }
//!     move = "zigzag"
//!     aim = "center"
//! "#;
//! let report = Sim::new(Config::parse("", &modes)?).seed(7).run(&Script::parse(script, &modes)?)?;
//! assert_eq!(report.get("pair", "disagreed"), Some(0.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod destination;
mod expect;
mod game_keys;
mod manual;
mod report;
mod run;
mod script;
mod sim;
mod snapshots;
mod task;

pub(crate) use destination::{Destination, TokenIssuer};
pub use report::Report;
pub(crate) use script::LinkChange;
pub use script::Script;
#[cfg(test)]
pub(crate) use sim::SimServer;
pub use sim::{Sim, SimError};
