//! What an arena match is played for.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Pawn, World};
use crate::geometry::Shape;
use crate::mode::{Outbox, Phase, SettingError};
use crate::protocol::{Malformed, Message, PlayerId};
use crate::rewind::Verdict;

/// Tags from here up belong to the objective. A client gets them as [`Event::Custom`](super::Event::Custom).
pub const FIRST_OBJECTIVE_TAG: u8 = 64;

/// Rules on top of the arena's movement and shots. Register `Arena::<YourObjective>::default()` as a mode.
///
/// The value is read from the room's table in the config, beside the arena's own keys, and each room gets a clone. Give
/// it `#[serde(default)]`, and mark its running state `#[serde(skip)]`.
#[doc(alias("game rules"))]
pub trait Objective: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// What the config's `mode` key calls it.
    const NAME: &'static str;

    /// Refuses settings that cannot be played.
    fn check(&self) -> Result<(), SettingError> {
        Ok(())
    }

    /// The shapes of up to 32 props: things such as shields, which are rewound like players and stop shots. They do not
    /// stop movement. Put them in the world with [`World::place_prop`].
    fn props(&self) -> Vec<Shape> {
        Vec::new()
    }

    /// Movement of the game's own, in place of the [`StockPawn`](super::StockPawn). It may depend on the objective's
    /// settings, which clients get, and not on its running state.
    fn pawn(&self) -> Option<Arc<dyn Pawn>> {
        None
    }

    /// A match begins. Everyone has just spawned, with a score of 0.
    fn start(&mut self, world: &mut World, out: &mut Outbox) {
        let _ = (world, out);
    }

    /// Runs in each tick of a match, after players have moved and before shots are judged.
    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        let _ = (world, out);
        Phase::Playing
    }

    /// A shot has been judged, and any damage has landed.
    fn judged(&mut self, verdict: &Verdict, world: &mut World, out: &mut Outbox) {
        let _ = (verdict, world, out);
    }

    /// One player's shot has killed another. By default it scores 1, or -1 for an ally.
    fn killed(&mut self, killer: PlayerId, victim: PlayerId, world: &mut World, out: &mut Outbox) {
        let allies = world.team(killer).is_some() && world.team(killer) == world.team(victim);
        world.add_score(killer, if allies { -1 } else { 1 }, out);
    }

    /// A client's message with a tag from [`FIRST_OBJECTIVE_TAG`] up.
    fn receive(
        &mut self,
        from: PlayerId,
        message: Message<'_>,
        world: &mut World,
        out: &mut Outbox,
    ) -> Result<(), Malformed> {
        let _ = (from, message, world, out);
        Ok(())
    }
}

/// The built-in objective: a point for each kill.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deathmatch {}

impl Objective for Deathmatch {
    const NAME: &'static str = "arena";
}
