//! The extra behaviour of a bot whose test script sets `move = "acrobat"`, which stress-tests movement and client-side
//! prediction.
//!
//! An acrobat wanders, presses every button at random, and sometimes heads for one of the level's devices. A device is
//! a volume, such as a jump pad or a ladder, or a mover, which is a lift or a door. `ArenaBot` calls this module in
//! each frame, after the wandering pattern has set the controls.

use std::f32::consts::TAU;
use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Rng;
use crate::arena::{ArenaClient, Buttons, Controls, Me};
use crate::geometry::Aim;
use crate::time::Tick;

/// The time for which an acrobat heads for one device, or for none, before it chooses again.
const DESTINATION_INTERVAL: Duration = Duration::from_secs(4);
/// An acrobat that is this near to its device does not dash, so that it does not overshoot.
const NO_DASH_RADIUS_M: f32 = 4.0;

/// One acrobat's present random choices.
#[derive(Debug, Default)]
pub(crate) struct Acrobat {
    /// The buttons that the bot holds, and the aim that the bot took when it pressed them.
    held: Controls,
    /// The time at which the bot chooses new buttons.
    held_until: Duration,
    /// The X and Z of the device that the bot is heading for, if any.
    destination: Option<Vec2>,
    /// The time at which the bot chooses a new destination.
    destination_until: Duration,
}

impl Acrobat {
    /// Adds random buttons and aim to a wandering bot's `controls`, and steers for the chosen device, if there is one.
    /// `me` is the bot's own predicted player.
    pub(crate) fn perform(
        &mut self,
        client: &ArenaClient,
        me: &Me,
        now: Duration,
        rng: &mut Rng,
        controls: &mut Controls,
    ) {
        if now >= self.held_until {
            self.held = random_controls(rng);
            let hold_ticks = 3 + rng.below(25);
            self.held_until = now + Tick(hold_ticks.into()).elapsed();
            controls.aim = self.held.aim;
        }
        if now >= self.destination_until {
            self.destination = random_destination(client, rng);
            self.destination_until = now + DESTINATION_INTERVAL;
        }
        let Controls { jump, crouch, sprint, dash, buttons, .. } = self.held;
        *controls = Controls { jump, crouch, sprint, dash, buttons, ..*controls };
        if let Some(destination) = self.destination {
            // The input shrinks with the distance, so that the bot stops on a lift and rides it. On a ladder the input
            // stays at full strength, so that the bot does not let go.
            let offset = destination - Vec3::from(me.position).xz();
            let walk = if me.state.abilities.climbing { offset.normalize_or_zero() } else { offset };
            controls.walk = walk.into();
            controls.dash &= offset.length() > NO_DASH_RADIUS_M;
        }
    }
}

/// Returns controls with a random aim and random buttons, including the 16 buttons that a game can define.
fn random_controls(rng: &mut Rng) -> Controls {
    let mut one_in = |chances: u32| rng.below(chances) == 0;
    let buttons = (0..16).fold(Buttons::NONE, |buttons, number| buttons | Buttons::own(number).when(one_in(2)));
    let jump = one_in(3);
    let crouch = one_in(8);
    let sprint = one_in(2);
    let dash = one_in(4);
    let yaw = rng.unit() * TAU;
    let pitch = rng.unit() * 1.5 - 0.5;
    Controls { jump, crouch, sprint, dash, buttons, aim: Aim::from_radians(yaw, pitch), ..Controls::default() }
}

/// Returns the X and Z of the centre of a random volume or mover half of the time, and `None` otherwise.
fn random_destination(client: &ArenaClient, rng: &mut Rng) -> Option<Vec2> {
    let (volumes, movers) = (client.volumes(), client.movers());
    let mut bounds =
        volumes.iter().map(|volume| volume.bounds()).chain(movers.iter().map(|mover| mover.mesh().bounds()));
    // Half of the possible indices are past the last device.
    let index = rng.below(2 * (volumes.len() + movers.len()) as u32) as usize;
    let [min, max] = bounds.nth(index)?.map(Vec3::from);
    Some(min.midpoint(max).xz())
}
