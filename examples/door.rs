//! A mode of your own: a door slides to and fro across the middle of the level, and stops shots. Each hit from one side
//! of its track to the other scores a point.
//!
//! ```sh
//! cargo run --example door -- sim examples/door-bots.toml --config examples/door.toml
//! ```
//!
//! The arena does the rest. It moves the players, sends the door to clients in its snapshots, and rewinds the door
//! with the players, so a shot passes if the door was out of the way on the shooter's screen.

use std::f32::consts::TAU;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use tickback::arena::{Arena, Entity, EntityKind, Objective, World};
use tickback::geometry::Shape;
use tickback::mode::{Outbox, Phase, SettingError};
use tickback::protocol::PlayerId;
use tickback::rewind::{EntityId, Outcome, Verdict};
use tickback::time::TICK_RATE;

/// The door's place in the list that `entity_kinds` returns.
const DOOR_KIND: u8 = 0;

/// Each field that serde reads is a key of the room's table in the config.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
struct Door {
    /// In metres.
    door_width: f32,
    /// How far it slides to each side, in metres.
    door_travel: f32,
    /// How long it takes to go there and back.
    door_period_s: f32,
    /// The tick at which the match began.
    #[serde(skip)]
    started: u64,
    /// The door, once a match has begun.
    #[serde(skip)]
    door: Option<EntityId>,
}

impl Default for Door {
    fn default() -> Door {
        Door { door_width: 3.0, door_travel: 3.0, door_period_s: 4.0, started: 0, door: None }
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
        let half = self.door_width / 2.0;
        vec![EntityKind::cover("door", Shape::Cuboid { min: [-half, 0.0, -0.1], max: [half, 3.0, 0.1] })]
    }

    fn max_entities(&self) -> Option<u16> {
        Some(1)
    }

    fn start(&mut self, world: &mut World, out: &mut Outbox) {
        self.started = out.now().0;
        self.door = world.spawn_entity(Entity::new(DOOR_KIND, [0.0; 3]));
    }

    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        let period_ticks = (self.door_period_s * TICK_RATE as f32) as u64;
        let turn = ((out.now().0 - self.started) % period_ticks) as f32 / period_ticks as f32;
        if let Some(door) = self.door {
            world.change_entity(door, |door| door.position[0] = self.door_travel * (turn * TAU).sin());
        }
        // The config's `score_limit` and `time_limit_s` end the match.
        Phase::Playing
    }

    fn judged(&mut self, verdict: &Verdict, world: &mut World, out: &mut Outbox) {
        // The target is where the shooter saw it, which may not be where it is now.
        let Some(target) = verdict.player_hit().filter(|_| verdict.outcome == Outcome::Hit) else { return };
        let muzzle = verdict.flight.map_or(verdict.ray.origin, |flight| flight.muzzle);
        if muzzle[2] * target.body.position[2] < 0.0 {
            world.add_score(verdict.shooter, 1, out);
            out.count("hits_past_the_door", 1);
        }
    }

    /// A kill is worth no more than its hits.
    fn kill_points(&self, _: PlayerId, _: PlayerId, _: &World) -> i32 {
        0
    }
}

fn main() -> ExitCode {
    tickback::cli::run(tickback::cli::built_in().with(Arena::<Door>::default()))
}
