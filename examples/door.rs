//! An example of your own rules on top of the arena. A door slides to and fro across the middle of the level, and stops
//! shots. A player scores a point for each hit on a target on the other side of the door's track.
//!
//! ```sh
//! cargo run --example door -- sim examples/door-bots.toml --config examples/door.toml
//! ```
//!
//! The arena moves the players, and sends the door to clients in its snapshots. Lag compensation rewinds the door along
//! with the players, so a shot passes if the door was out of the way on the shooter's screen.

use std::f32::consts::TAU;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use tickback::arena::{Arena, Entity, EntityKind, Harm, Objective, World};
use tickback::geometry::Shape;
use tickback::mode::{Outbox, Phase, SettingError};
use tickback::rewind::{EntityId, Outcome, Verdict};
use tickback::time::TICK_RATE;

/// The door's index in the list that `entity_kinds` returns.
const DOOR_KIND: u8 = 0;

/// The mode's settings and its state in one room. Each field that serde does not skip is a key of the room's table in
/// the config.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
struct Door {
    /// The door's width, in metres.
    door_width: f32,
    /// How far the door slides to each side, in metres.
    door_travel: f32,
    /// How long the door takes to slide there and back, in seconds.
    door_period_s: f32,
    /// The tick at which the match began.
    #[serde(skip)]
    start_tick: u64,
    /// The door's entity, once a match has begun.
    #[serde(skip)]
    door: Option<EntityId>,
}

impl Default for Door {
    fn default() -> Door {
        Door { door_width: 3.0, door_travel: 3.0, door_period_s: 4.0, start_tick: 0, door: None }
    }
}

impl Objective for Door {
    const NAME: &'static str = "door";

    fn check(&self) -> Result<(), SettingError> {
        SettingError::within("door_width", self.door_width, 0.1..=40.0)?;
        SettingError::within("door_travel", self.door_travel, 0.0..=20.0)?;
        SettingError::within("door_period_s", self.door_period_s, 1.0..=600.0)
    }

    fn entity_kinds(&self) -> Vec<EntityKind> {
        let half_width = self.door_width / 2.0;
        vec![EntityKind::cover("door", Shape::Cuboid { min: [-half_width, 0.0, -0.1], max: [half_width, 3.0, 0.1] })]
    }

    fn max_entities(&self) -> Option<u16> {
        Some(1)
    }

    fn start(&mut self, world: &mut World, out: &mut Outbox) {
        self.start_tick = out.now().0;
        self.door = world.spawn_entity(Entity::new(DOOR_KIND, [0.0; 3]));
    }

    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        let period_ticks = (self.door_period_s * TICK_RATE as f32) as u64;
        let cycle_fraction = ((out.now().0 - self.start_tick) % period_ticks) as f32 / period_ticks as f32;
        if let Some(door) = self.door {
            world.change_entity(door, |door| door.position[0] = self.door_travel * (cycle_fraction * TAU).sin());
        }
        // The config's `score_limit` and `time_limit_s` end the match.
        Phase::Playing
    }

    /// Scores a point for a hit that crossed the door's track.
    fn judged(&mut self, verdict: &Verdict, world: &mut World, out: &mut Outbox) {
        // The verdict has the target's position as the shooter saw it, which may differ from the present position.
        let Some(target) = verdict.player_hit().filter(|_| verdict.outcome == Outcome::Hit) else { return };
        let muzzle = verdict.flight.map_or(verdict.ray.origin, |flight| flight.muzzle);
        // The door's track is at z = 0.
        let has_crossed_track = muzzle[2] * target.body.position[2] < 0.0;
        if has_crossed_track {
            world.add_score(verdict.shooter, 1, out);
            out.count("hits_past_the_door", 1);
        }
    }

    /// Gives no extra points for a kill, since only hits score.
    fn kill_points(&self, _: &Harm, _: &World) -> i32 {
        0
    }
}

fn main() -> ExitCode {
    tickback::cli::run(tickback::cli::built_in().with(Arena::<Door>::default()))
}
