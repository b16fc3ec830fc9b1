//! Tests how snapshots share their limited space among 64 players and 500 entities that never stop moving.

use glam::Vec3;

use super::*;
use crate::arena::{Controls, Entity, EntityKind};
use crate::geometry::{Aim, Shape};
use crate::rewind::Hitbox;

const ENTITIES: i32 = 500;

/// An objective whose entities each fly in a circle of their own. An entity's state holds its number and the tick of
/// its last update, so that a client can tell how stale the entity is.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Swarm {}

/// Returns the true position of entity `number` at `tick`, which may be fractional.
fn true_position(number: i32, tick: f64) -> Vec3 {
    let (sin, cos) = ((tick * 0.03 + f64::from(number)) as f32).sin_cos();
    Vec3::new((number % 25 - 12) as f32 * 5.0 + sin * 2.0, 3.0, (number / 25 - 10) as f32 * 5.0 + cos * 2.0)
}

impl Objective for Swarm {
    const NAME: &'static str = "swarm";

    fn entity_kinds(&self) -> Vec<EntityKind> {
        vec![EntityKind::new("bee", [Hitbox::new("bee", Shape::Capsule { a: [0.0; 3], b: [0.0; 3], radius: 0.3 })])]
    }

    fn start(&mut self, world: &mut World, _: &mut Outbox) {
        (0..ENTITIES)
            .for_each(|number| _ = world.spawn_entity(Entity { state: [number, 0, 0, 0], ..Entity::default() }));
    }

    fn tick(&mut self, world: &mut World, out: &mut Outbox) -> Phase {
        for id in world.entities().map(|(id, _)| id).collect::<Vec<_>>() {
            world.change_entity(id, |it| {
                (it.position, it.state[1]) = (true_position(it.state[0], out.now().0 as f64).into(), out.now().0 as i32)
            });
        }
        Phase::Playing
    }
}

#[tokio::test(start_paused = true)]
async fn every_snapshot_fits_and_near_entities_come_at_full_rate_and_none_is_starved() {
    let server = room("mode = 'swarm'\nmax_players = 64\nhealth = 1000000").start(false).unwrap();
    let mut games = Vec::<Game>::new();
    for port in 5001..=5064 {
        // The clients that have already joined keep running their frames meanwhile.
        let waiting = async {
            loop {
                games.iter_mut().for_each(|game| _ = game.client.update());
                tokio::time::sleep(Tick(4).elapsed()).await;
            }
        };
        let joined = tokio::select! { biased; game = join(&server, port) => game, () = waiting => unreachable!() };
        games.push(joined);
    }
    let (mut rng, mut ages, mut near_ages, mut worst_m, mut largest) =
        (crate::Rng::new(1), Vec::new(), Vec::new(), 0.0f32, 0);
    for frame in 0..600 {
        for (number, game) in (0..).zip(&mut games) {
            if (frame + number) % 12 == 0 {
                let (walk, aim) = ([0; 2].map(|_| rng.unit() * 2.0 - 1.0), Aim::from_radians(rng.unit() * 7.0, -0.1));
                game.arena().set_controls(Controls { walk, aim, ..Controls::default() });
                game.arena().fire().ok();
            }
            game.client.received.get_or_insert_default().clear();
            game.client.update();
            largest = game.client.received.iter().flatten().map(|(it, _)| it.mode_bytes).fold(largest, usize::max);
            let Some(scene) = game.arena().scene().filter(|_| frame >= 240) else { continue };
            assert_eq!((scene.players.len(), scene.entities.len()), (63, ENTITIES as usize), "frame {frame}");
            let (feet, time) = (Vec3::from(scene.me.unwrap().position), scene.view.time().since(Tick(0).into()));
            for (_, entity) in &scene.entities {
                let (truth, age) = (true_position(entity.state[0], time), scene.view.from().0 as i32 - entity.state[1]);
                (if truth.distance(feet) < 8.0 { &mut near_ages } else { &mut ages }).push(age);
                worst_m = worst_m.max(truth.distance(entity.position.into()));
            }
        }
        tokio::time::sleep(Tick(1).elapsed()).await;
    }
    ages.sort_unstable();
    let (fresh, oldest) = (near_ages.iter().filter(|&&age| age == 0).count(), ages[ages.len() - 1]);
    println!(
        "the largest datagram had {largest} bytes; {fresh} of {} near entities were of their frame's snapshot; the rest were {} \
         ticks old at the median and {oldest} at most, and {worst_m:.2} m off at worst",
        near_ages.len(),
        ages[ages.len() / 2]
    );
    assert!(largest <= crate::protocol::MODE_DATAGRAM_BYTES && near_ages.len() > 100_000);
    assert!(fresh * 1000 >= near_ages.len() * 999 && oldest < 240);
}
