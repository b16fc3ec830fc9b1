//! Which of the [`World`]'s players each client is sent.

use super::World;
use crate::arena::hitreg::interest::{InterestSet, PlayerSet};
use crate::protocol::PlayerId;

/// It is empty in a room that hides nobody.
#[derive(Debug, Default)]
pub(crate) struct Exposure {
    /// By viewer.
    shown: Vec<InterestSet>,
    /// By viewer, those whom the rules have revealed since that was settled.
    revealed: Vec<PlayerSet>,
    /// To spectators who are held to a team's sight.
    to_the_team: InterestSet,
}

impl Exposure {
    pub(crate) fn new(viewers: usize) -> Exposure {
        let (shown, revealed) = (vec![InterestSet::default(); viewers], vec![PlayerSet::default(); viewers]);
        Exposure { shown, revealed, to_the_team: InterestSet::default() }
    }

    /// Takes what a viewer can see for itself in this tick.
    pub(crate) fn set(&mut self, viewer: usize, shown: InterestSet) {
        self.shown[viewer] = shown;
    }
}

impl World {
    /// Has every client sent a player in this tick, wherever it is. Call it in each tick for as long as that should
    /// last. It changes nothing in a room without `[visibility]`.
    pub fn reveal(&mut self, id: PlayerId) {
        self.slots().for_each(|viewer| self.reveal_to(viewer, id));
    }

    /// As [`reveal`](Self::reveal), to one player.
    pub fn reveal_to(&mut self, viewer: PlayerId, id: PlayerId) {
        let is_player = self.character(id).is_some();
        if let Some(revealed) = self.exposure.revealed.get_mut(viewer.slot()).filter(|_| is_player) {
            revealed.insert(id.slot());
        }
    }

    /// Whether the last tick sent a client that player. Ask before you send it anything that tells where that is.
    pub fn is_shown_to(&self, viewer: PlayerId, id: PlayerId) -> bool {
        viewer == id || self.shown_to(viewer).players.contains(id.slot())
    }

    pub(crate) fn shown_to(&self, viewer: PlayerId) -> InterestSet {
        let (settings, exposure) = (&self.rules.settings().visibility, &self.exposure);
        match exposure.shown.get(viewer.slot()) {
            Some(&shown) if self.character(viewer).is_some() => shown,
            _ if settings.enabled && settings.spectator_team.is_some() => exposure.to_the_team,
            _ => InterestSet::ALL,
        }
    }

    /// Adds the players whom the rules have revealed to what each viewer can see.
    pub(crate) fn settle_exposure(&mut self) {
        let exposure = &mut self.exposure;
        exposure.to_the_team = InterestSet::default();
        let team = self.rules.settings().visibility.spectator_team;
        for ((shown, revealed), character) in
            exposure.shown.iter_mut().zip(&mut exposure.revealed).zip(&self.characters)
        {
            *shown = shown.union(InterestSet { players: std::mem::take(revealed), movers: 0 });
            if character.as_ref().is_some_and(|it| it.team == team) {
                exposure.to_the_team = exposure.to_the_team.union(*shown);
            }
        }
    }

    /// The next to have a player's id has been shown nobody.
    pub(crate) fn forget_exposure(&mut self, id: PlayerId) {
        self.exposure.shown.get_mut(id.slot()).map(std::mem::take);
    }
}
