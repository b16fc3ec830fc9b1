//! An objective for tests. `ScriptedRules` runs the actions that a test queues, and logs the arena's calls to its
//! hooks, such as joins, spawns and deaths. The queue and the log are thread-local, so tests that run in parallel do
//! not share them.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use crate::arena::{Deathmatch, EntityKind, Harm, Objective, Viewpoint, World};
use crate::geometry::Shape;
use crate::mode::{Outbox, Phase};
use crate::protocol::{Malformed, Message, PlayerId};
use crate::rewind::Hitbox;

/// The entity kind of a ball 0.5 m in radius. It has an eye 1 m in front of it, which takes double damage.
pub(crate) const MONSTER: u8 = 0;
/// The entity kind of a box 2 m wide, 1 m high and 0.2 m deep.
pub(crate) const CRATE: u8 = 1;
/// The entity kind that has no hitbox.
pub(crate) const FLAG: u8 = 2;

/// The entity kind of a wall 4 m wide and 3 m high, which counts as cover.
pub(crate) const COVER: u8 = 3;

/// An action that a test has the rules perform on the server.
type Action = Box<dyn FnOnce(&mut World, &mut Outbox) + Send>;

thread_local! {
    /// The actions that the rules will perform in the next tick.
    pub(crate) static PENDING_ACTIONS: RefCell<Vec<Action>> = const { RefCell::new(Vec::new()) };
    /// One line for each logged call to a hook.
    static HOOK_LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Returns the lines that the hooks have logged since the last call, and empties the log.
pub(crate) fn take_hook_log() -> Vec<String> {
    HOOK_LOG.take()
}

/// Adds a line to the log of hooks.
fn log_hook(line: String) {
    HOOK_LOG.with_borrow_mut(|log| log.push(line));
}

/// The objective. Its fields are settings, which a test gives beside the arena's own.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ScriptedRules {
    /// Whether the room has the entity kinds `MONSTER`, `CRATE` and `FLAG`.
    has_entities: bool,
    /// Whether the room has the kind `COVER`, as well as the other three.
    has_cover: bool,
    /// The index of a weapon whose shots the rules refuse.
    refused_weapon: Option<u8>,
    /// The factor by which the rules multiply all damage.
    harm_times: Option<u32>,
    /// If this point is set, player n spawns n metres east of it.
    spawn_at: Option<[f32; 3]>,
    /// Whether a killer dies along with its victim.
    is_vengeful: bool,
    /// The points for a kill, in place of 1.
    kill_points: Option<i32>,
}

impl Objective for ScriptedRules {
    const NAME: &'static str = "puppet";

    fn entity_kinds(&self) -> Vec<EntityKind> {
        let ball = |centre, radius| Shape::Capsule { a: centre, b: centre, radius };
        let eye = Hitbox { multiplier: 2.0, ..Hitbox::new("eye", ball([0.0, 0.0, -1.0], 0.2)) };
        let kinds = [
            EntityKind::new("monster", [Hitbox::new("body", ball([0.0; 3], 0.5)), eye]),
            EntityKind::new(
                "crate",
                [Hitbox::new("box", Shape::Cuboid { min: [-1.0, 0.0, -0.1], max: [1.0, 1.0, 0.1] })],
            ),
            EntityKind::new("flag", []),
            EntityKind::cover("wall", Shape::Cuboid { min: [-2.0, 0.0, -0.1], max: [2.0, 3.0, 0.1] }),
        ];
        let count = if self.has_cover {
            4
        } else if self.has_entities {
            3
        } else {
            0
        };
        kinds[..count].to_vec()
    }

    fn joined(&mut self, player: PlayerId, world: &mut World, _: &mut Outbox) {
        log_hook(format!("joined {player} with {}", world.health(player)));
    }

    fn left(&mut self, player: PlayerId, world: &mut World, _: &mut Outbox) {
        log_hook(format!("left {player} with {}", world.health(player)));
    }

    fn spawn_point(&mut self, player: PlayerId, _: Option<u8>, _: &mut World) -> Option<[f32; 3]> {
        self.spawn_at.map(|[x, y, z]| [x + f32::from(player.0), y, z])
    }

    fn spawned(&mut self, player: PlayerId, _: &mut World, _: &mut Outbox) {
        log_hook(format!("spawned {player}"));
    }

    fn warm_up(&mut self, world: &mut World, out: &mut Outbox) {
        assert!(!world.is_playing());
        PENDING_ACTIONS.take().into_iter().for_each(|action| action(world, out));
    }

    fn start(&mut self, _: &mut World, _: &mut Outbox) {
        log_hook("start".into());
    }

    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        assert!(world.is_playing());
        PENDING_ACTIONS.take().into_iter().for_each(|action| action(world, out));
        Phase::Playing
    }

    fn ended(&mut self, _: &mut World, _: &mut Outbox) {
        log_hook("ended".into());
    }

    fn allows_shot(&mut self, _: PlayerId, weapon: u8, _: &mut World) -> bool {
        self.refused_weapon != Some(weapon)
    }

    fn harming(&mut self, harm: &mut Harm, _: &mut World) {
        harm.amount *= self.harm_times.unwrap_or(1);
    }

    fn kill_points(&self, harm: &Harm, world: &World) -> i32 {
        self.kill_points.unwrap_or_else(|| Deathmatch {}.kill_points(harm, world))
    }

    fn died(&mut self, harm: &Harm, world: &mut World, out: &mut Outbox) {
        log_hook(format!("died {} by {:?} of {}", harm.victim, harm.by.map(|id| id.0), harm.cause.name()));
        if let Some(killer) = harm.by.filter(|_| self.is_vengeful) {
            world.harm(&Harm::new(killer, u32::MAX).by(harm.victim), out);
        }
    }

    fn picked_up(&mut self, player: PlayerId, pickup: usize, world: &mut World, _: &mut Outbox) {
        log_hook(format!("{player} took {}", world.pickups()[pickup].name));
    }

    fn receive_aimed(
        &mut self,
        from: &Viewpoint,
        message: Message<'_>,
        world: &mut World,
        _: &mut Outbox,
    ) -> Result<(), Malformed> {
        let (number, probe) = (message.decode::<u32>()?, world.seen_from(from));
        log_hook(format!("{number}: {:?} {:?}", probe.cast(&from.ray(), 50.0), probe.overlap(from.eye, 12.0)));
        Ok(())
    }
}
