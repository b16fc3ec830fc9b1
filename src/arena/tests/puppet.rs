//! Rules that do whatever the test on their thread tells them to, and note all that they are told.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use crate::arena::{Deathmatch, EntityKind, Harm, Objective, Viewpoint, World};
use crate::geometry::Shape;
use crate::mode::{Outbox, Phase};
use crate::protocol::{Malformed, Message, PlayerId};
use crate::rewind::Hitbox;

/// A ball of radius 0.5, with an eye that takes double damage 1 m before it.
pub(crate) const MONSTER: u8 = 0;
/// A box 2 m wide, 1 m high and 0.2 m deep.
pub(crate) const CRATE: u8 = 1;
/// It has no hitbox.
pub(crate) const FLAG: u8 = 2;

/// A wall that is 4 m wide and 3 m high.
pub(crate) const COVER: u8 = 3;

type Deed = Box<dyn FnOnce(&mut World, &mut Outbox) + Send>;

thread_local! {
    pub(crate) static DEEDS: RefCell<Vec<Deed>> = const { RefCell::new(Vec::new()) };
    static TOLD: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// What the rules have been told since the last call.
pub(crate) fn told() -> Vec<String> {
    TOLD.take()
}

fn tell(what: String) {
    TOLD.with_borrow_mut(|told| told.push(what));
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Puppet {
    has_entities: bool,
    /// Whether the room has the kind `COVER`, as well as the other three.
    has_cover: bool,
    refused_weapon: Option<u8>,
    harm_times: Option<u32>,
    /// Player n spawns n metres east of here.
    spawn_at: Option<[f32; 3]>,
    /// Whoever kills dies too.
    is_vengeful: bool,
    /// The points for a kill, in place of 1.
    kill_points: Option<i32>,
}

impl Objective for Puppet {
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
        tell(format!("joined {player} with {}", world.health(player)));
    }

    fn left(&mut self, player: PlayerId, world: &mut World, _: &mut Outbox) {
        tell(format!("left {player} with {}", world.health(player)));
    }

    fn spawn_point(&mut self, player: PlayerId, _: Option<u8>, _: &mut World) -> Option<[f32; 3]> {
        self.spawn_at.map(|[x, y, z]| [x + f32::from(player.0), y, z])
    }

    fn spawned(&mut self, player: PlayerId, _: &mut World, _: &mut Outbox) {
        tell(format!("spawned {player}"));
    }

    fn warm_up(&mut self, world: &mut World, out: &mut Outbox) {
        assert!(!world.is_playing());
        DEEDS.take().into_iter().for_each(|deed| deed(world, out));
    }

    fn start(&mut self, _: &mut World, _: &mut Outbox) {
        tell("start".into());
    }

    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        assert!(world.is_playing());
        DEEDS.take().into_iter().for_each(|deed| deed(world, out));
        Phase::Playing
    }

    fn ended(&mut self, _: &mut World, _: &mut Outbox) {
        tell("ended".into());
    }

    fn allows_shot(&mut self, _: PlayerId, weapon: u8, _: &mut World) -> bool {
        self.refused_weapon != Some(weapon)
    }

    fn harming(&mut self, harm: &mut Harm, _: &mut World) {
        harm.amount *= self.harm_times.unwrap_or(1);
    }

    fn kill_points(&self, killer: PlayerId, victim: PlayerId, world: &World) -> i32 {
        self.kill_points.unwrap_or_else(|| Deathmatch {}.kill_points(killer, victim, world))
    }

    fn died(&mut self, harm: &Harm, world: &mut World, out: &mut Outbox) {
        tell(format!("died {} by {:?} of {}", harm.victim, harm.by.map(|id| id.0), harm.cause.name()));
        if let Some(killer) = harm.by.filter(|_| self.is_vengeful) {
            world.harm(&Harm::new(killer, u32::MAX).by(harm.victim), out);
        }
    }

    fn picked_up(&mut self, player: PlayerId, pickup: usize, world: &mut World, _: &mut Outbox) {
        tell(format!("{player} took {}", world.pickups()[pickup].name));
    }

    fn receive_aimed(
        &mut self,
        from: &Viewpoint,
        message: Message<'_>,
        world: &mut World,
        _: &mut Outbox,
    ) -> Result<(), Malformed> {
        let (number, probe) = (message.decode::<u32>()?, world.seen_from(from));
        tell(format!("{number}: {:?} {:?}", probe.cast(&from.ray(), 50.0), probe.overlap(from.eye, 12.0)));
        Ok(())
    }
}
