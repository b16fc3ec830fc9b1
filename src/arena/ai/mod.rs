//! The bots of the arena, which is the shooter mode, and the navigation graph on which they find their way.
//!
//! A bot plays through an ordinary client, so a bot knows only what the server sends to any player. `arena::setup`
//! creates the bots, and also uses the navigation graph to warn of spawns that players cannot reach.

pub(crate) mod bot;
pub(crate) mod navigation;
