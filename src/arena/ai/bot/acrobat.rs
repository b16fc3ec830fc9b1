//! A wanderer's tricks: it presses every button at random, and now and then makes for a volume or a mover.

use std::f32::consts::TAU;
use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Rng;
use crate::arena::{ArenaClient, Buttons, Controls, Me};
use crate::geometry::Aim;
use crate::time::Tick;

/// How long it makes for one thing, or for none.
const ERRAND: Duration = Duration::from_secs(4);

#[derive(Debug, Default)]
pub(crate) struct Acrobat {
    /// What it holds, and until when.
    trick: (Controls, Duration),
    /// Where it is going, and until when.
    errand: (Option<Vec2>, Duration),
}

impl Acrobat {
    /// Adds to the controls of a wanderer.
    pub(crate) fn perform(
        &mut self,
        client: &ArenaClient,
        me: &Me,
        now: Duration,
        rng: &mut Rng,
        controls: &mut Controls,
    ) {
        if now >= self.trick.1 {
            self.trick = (trick(rng), now + Tick((3 + rng.below(25)).into()).elapsed());
            controls.aim = self.trick.0.aim;
        }
        if now >= self.errand.1 {
            self.errand = (errand(client, rng), now + ERRAND);
        }
        let Controls { jump, crouch, sprint, dash, buttons, .. } = self.trick.0;
        *controls = Controls { jump, crouch, sprint, dash, buttons, ..*controls };
        if let Some(goal) = self.errand.0 {
            // It slows as it arrives, so that it stays for the ride, and a ladder is not let go of.
            let way = goal - Vec3::from(me.position).xz();
            controls.walk = if me.state.abilities.climbing { way.normalize_or_zero() } else { way }.into();
            controls.dash &= way.length() > 4.0;
        }
    }
}

fn trick(rng: &mut Rng) -> Controls {
    let mut one_in = |chances: u32| rng.below(chances) == 0;
    let buttons = (0..16).fold(Buttons::NONE, |all, number| all | Buttons::own(number).when(one_in(2)));
    let (jump, crouch, sprint, dash) = (one_in(3), one_in(8), one_in(2), one_in(4));
    let aim = Aim::from_radians(rng.unit() * TAU, rng.unit() * 1.5 - 0.5);
    Controls { jump, crouch, sprint, dash, buttons, aim, ..Controls::default() }
}

/// Half of the time, the middle of one of the room's volumes or movers.
fn errand(client: &ArenaClient, rng: &mut Rng) -> Option<Vec2> {
    let (volumes, movers) = (client.volumes(), client.movers());
    let mut places = volumes.iter().map(|it| it.bounds()).chain(movers.iter().map(|it| it.mesh().bounds()));
    let [min, max] = places.nth(rng.below(2 * (volumes.len() + movers.len()) as u32) as usize)?.map(Vec3::from);
    Some(min.midpoint(max).xz())
}
