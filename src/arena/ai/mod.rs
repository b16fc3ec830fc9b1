//! The arena's bots, and the navigation graph that they walk by. A bot plays through an ordinary client.

pub(crate) mod bot;
pub(crate) mod navigation;
