//! The set of game modes that one program offers.
//!
//! A program builds its `Modes` at start-up. The config's reader, the bots and `tickback replay` look up modes in the
//! set by name. The config describes each kind of room that the server can open in a `[room.NAME]` table, which picks a
//! mode.

use std::sync::Arc;

use super::Mode;

/// A set of modes, by name.
#[derive(Clone, Default)]
pub struct Modes {
    /// Every mode, in the order of adding. The first mode is the default.
    all: Vec<Arc<dyn Mode>>,
    /// The names of the modes that get no room by default.
    unlisted: Vec<String>,
}

impl Modes {
    /// Returns this set with `mode` added, replacing any mode of the same name. A config that defines no rooms gets a
    /// default room for `mode`.
    pub fn with(mut self, mode: impl Mode) -> Modes {
        self.unlisted.retain(|name| name != mode.name());
        // A replacement keeps the old mode's position, since the first mode is the default for rooms.
        match self.all.iter_mut().find(|other| other.name() == mode.name()) {
            Some(other) => *other = Arc::new(mode),
            None => self.all.push(Arc::new(mode)),
        }
        self
    }

    /// Adds `mode` as [`with`](Self::with) does, except that the mode gets a room only if a config asks for that mode.
    pub fn with_unlisted(self, mode: impl Mode) -> Modes {
        let name = mode.name().into();
        let mut modes = self.with(mode);
        modes.unlisted.push(name);
        modes
    }

    /// Returns the mode for a room table that has no `mode` key: the mode that has the table's name, `room`, or else
    /// the first mode. Returns `None` if the set is empty.
    pub(crate) fn default_for_room(&self, room: &str) -> Option<&Arc<dyn Mode>> {
        self.get(room).or(self.all.first())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Arc<dyn Mode>> {
        self.iter().find(|mode| mode.name() == name)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<dyn Mode>> {
        self.all.iter()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|mode| mode.name())
    }

    /// Returns the names of the modes that get a room in a config that defines no rooms.
    pub(crate) fn listed(&self) -> impl Iterator<Item = &str> {
        self.names().filter(|name| !self.unlisted.iter().any(|unlisted| unlisted == name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mode::{Blueprint, SettingError, Setup};

    /// A mode that has only a name and a revision.
    struct StubMode(&'static str, u32);

    impl Mode for StubMode {
        fn name(&self) -> &str {
            self.0
        }

        fn revision(&self) -> u32 {
            self.1
        }

        fn configure(&self, _: &mut Setup) -> Result<Blueprint, SettingError> {
            unreachable!()
        }
    }

    #[test]
    fn a_mode_that_replaces_another_takes_its_place_in_the_order() {
        let modes =
            Modes::default().with(StubMode("arena", 1)).with(StubMode("duel", 1)).with_unlisted(StubMode("relay", 1));
        let modes = modes.with(StubMode("arena", 2)).with(StubMode("relay", 2)).with_unlisted(StubMode("duel", 2));
        let all: Vec<_> = modes.iter().map(|mode| (mode.name(), mode.revision())).collect();
        assert_eq!(all, [("arena", 2), ("duel", 2), ("relay", 2)]);
        assert!(modes.listed().eq(["arena", "relay"]));
    }
}
