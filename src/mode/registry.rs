//! The modes that one program offers.

use std::sync::Arc;

use super::Mode;

/// A set of modes, by name.
#[derive(Clone, Default)]
pub struct Modes {
    all: Vec<Arc<dyn Mode>>,
    unlisted: Vec<String>,
}

impl Modes {
    /// This set with `mode` added, in place of any that has its name. A config with no rooms gets one of this mode.
    pub fn with(mut self, mode: impl Mode) -> Modes {
        self.unlisted.retain(|name| name != mode.name());
        // It takes the other's place in the order too, since the first is the mode of a room that names none.
        match self.all.iter_mut().find(|other| other.name() == mode.name()) {
            Some(other) => *other = Arc::new(mode),
            None => self.all.push(Arc::new(mode)),
        }
        self
    }

    /// As [`with`](Self::with), for a mode that has a room only where a config asks for one.
    pub fn with_unlisted(self, mode: impl Mode) -> Modes {
        let name = mode.name().into();
        let mut modes = self.with(mode);
        modes.unlisted.push(name);
        modes
    }

    /// That of a room which names none: the one with the room's name, or else the first.
    pub(crate) fn of_room(&self, room: &str) -> Option<&Arc<dyn Mode>> {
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

    /// The names of those that get a room by default.
    pub(crate) fn listed(&self) -> impl Iterator<Item = &str> {
        self.names().filter(|name| !self.unlisted.iter().any(|unlisted| unlisted == name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mode::{Blueprint, SettingError, Setup};

    struct Named(&'static str, u32);

    impl Mode for Named {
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
        let modes = Modes::default().with(Named("arena", 1)).with(Named("duel", 1)).with_unlisted(Named("relay", 1));
        let modes = modes.with(Named("arena", 2)).with(Named("relay", 2)).with_unlisted(Named("duel", 2));
        let all: Vec<_> = modes.iter().map(|mode| (mode.name(), mode.revision())).collect();
        assert_eq!(all, [("arena", 2), ("duel", 2), ("relay", 2)]);
        assert!(modes.listed().eq(["arena", "relay"]));
    }
}
