//! Interest management: the `World`'s record of which players and movers (lifts and doors) each client may be sent.
//!
//! In a room whose config has a `[visibility]` table, the `visibility` module stores what each player can see in each
//! tick. The objective (the game's own rules) can reveal further players. Snapshots, damage events and killcams then
//! read the result.

use super::World;
use crate::arena::hitreg::interest::{InterestSet, PlayerSet};
use crate::protocol::PlayerId;

/// The interest set of every viewer. The vectors are empty in a room that hides nobody.
#[derive(Debug, Default)]
pub(crate) struct InterestSets {
    /// The players and movers that each viewer may be sent, by the viewer's slot.
    shown: Vec<InterestSet>,
    /// The players that the objective has revealed to each viewer since `shown` was last finalised.
    revealed: Vec<PlayerSet>,
    /// Everything that any player of the config's `spectator_team` may be sent, which is what spectators get.
    shown_to_spectators: InterestSet,
}

impl InterestSets {
    /// Creates an empty set for each of `viewers` player slots. `viewers` is 0 for a room that hides nobody.
    pub(crate) fn new(viewers: usize) -> InterestSets {
        let shown = vec![InterestSet::default(); viewers];
        let revealed = vec![PlayerSet::default(); viewers];
        InterestSets { shown, revealed, shown_to_spectators: InterestSet::default() }
    }

    /// Stores the players and movers that the slot `viewer` can perceive by itself in this tick.
    pub(crate) fn set(&mut self, viewer: usize, shown: InterestSet) {
        self.shown[viewer] = shown;
    }
}

impl World {
    /// Sends a player to every client in this tick, even to clients that cannot see the player. Call this in every tick
    /// for as long as the player should stay revealed. It has no effect in a room without `[visibility]`.
    pub fn reveal(&mut self, id: PlayerId) {
        for viewer in self.slots() {
            self.reveal_to(viewer, id);
        }
    }

    /// Sends the player `id` to the player `viewer` in this tick, as [`reveal`](Self::reveal) does for everyone.
    pub fn reveal_to(&mut self, viewer: PlayerId, id: PlayerId) {
        let is_player = self.character(id).is_some();
        if let Some(revealed) = self.interest.revealed.get_mut(viewer.slot()).filter(|_| is_player) {
            revealed.insert(id.slot());
        }
    }

    /// Returns whether the client `viewer` was allowed to see the player `id` in the last snapshot. Check this before
    /// you send the viewer anything that gives away that player's position. In a room without `[visibility]`, the
    /// result is always `true`.
    pub fn is_shown_to(&self, viewer: PlayerId, id: PlayerId) -> bool {
        viewer == id || self.shown_to(viewer).players.contains(id.slot())
    }

    /// Returns the players and movers that `viewer`, a player or a spectator, may be sent. A spectator gets everything,
    /// unless the config has a `spectator_team`.
    pub(crate) fn shown_to(&self, viewer: PlayerId) -> InterestSet {
        let settings = &self.rules.settings().visibility;
        let interest = &self.interest;
        match interest.shown.get(viewer.slot()) {
            Some(&shown) if self.character(viewer).is_some() => shown,
            _ if settings.enabled && settings.spectator_team.is_some() => interest.shown_to_spectators,
            _ => InterestSet::ALL,
        }
    }

    /// Finalises this tick's interest sets: adds the players that the objective has revealed, and computes the
    /// spectators' set.
    pub(crate) fn finalise_interest(&mut self) {
        let interest = &mut self.interest;
        interest.shown_to_spectators = InterestSet::default();
        let team = self.rules.settings().visibility.spectator_team;
        for ((shown, revealed), character) in
            interest.shown.iter_mut().zip(&mut interest.revealed).zip(&self.characters)
        {
            *shown = shown.union(InterestSet { players: std::mem::take(revealed), movers: 0 });
            if character.as_ref().is_some_and(|character| character.team == team) {
                interest.shown_to_spectators = interest.shown_to_spectators.union(*shown);
            }
        }
    }

    /// Empties the interest set of a player who has left, so that the next player with that id does not inherit it.
    pub(crate) fn forget_interest(&mut self, id: PlayerId) {
        if let Some(shown) = self.interest.shown.get_mut(id.slot()) {
            *shown = InterestSet::default();
        }
    }
}
