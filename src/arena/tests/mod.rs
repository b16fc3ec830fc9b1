//! The room and its clients together, through the public API.

mod abilities;
mod blasts;
mod classes;
mod crowds;
mod effects;
mod entities;
mod fire_rate;
mod hooks;
mod killcam;
mod movers;
mod pawns;
mod pickups;
mod puppet;
mod swings;
mod tags;
mod teams;
mod visibility;
mod volumes;
mod weapons;

use std::sync::{Arc, Mutex};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::puppet::{COVER, CRATE, DEEDS, FLAG, MONSTER, Puppet, told};
use crate::arena::{
    Arena, ArenaClient, Controls, Effect, Entity, Event, Fired, Harm, Me, Objective, Scene, Target, World,
};
use crate::geometry::Aim;
use crate::harness::Harness;
use crate::mode::Outbox;
use crate::protocol::{PlayerId, Role};
use crate::rewind::{Cause, Outcome, Verdict, VoidReason};

const A: PlayerId = PlayerId(0);
const B: PlayerId = PlayerId(1);
const C: PlayerId = PlayerId(2);
const ONE_WAY_TICKS: u64 = 5;

/// A match in the built-in yard, on a round trip of ten ticks.
struct Yard(Harness<ArenaClient>);

impl Yard {
    fn new(mut settings: Value, places: &[[f32; 3]]) -> Yard {
        settings["spawns"] = json!(places);
        Yard::of(Harness::new(&Arena::<Puppet>::default(), &settings).unwrap(), places.len())
    }

    fn of(mut harness: Harness<ArenaClient>, players: usize) -> Yard {
        for _ in 0..players {
            let id = harness.join(Role::Player, None, ArenaClient::new).unwrap();
            harness.conditions(id).one_way_ticks = ONE_WAY_TICKS;
        }
        harness.start();
        harness.run(60);
        Yard(harness)
    }

    /// Has the rules do something in the next tick, and returns its result.
    fn rules<T: Send + 'static>(&mut self, deed: impl FnOnce(&mut World, &mut Outbox) -> T + Send + 'static) -> T {
        let result = Arc::new(Mutex::new(None));
        let theirs = Arc::clone(&result);
        DEEDS.with_borrow_mut(|deeds| {
            deeds.push(Box::new(move |world, out| *theirs.lock().unwrap() = Some(deed(world, out))))
        });
        self.0.run(1);
        result.lock().unwrap().take().unwrap()
    }

    /// A holds `controls` for `ticks`. Returns it as its own client then draws it.
    fn hold(&mut self, controls: Controls, ticks: u64) -> Me {
        self.0.half(A).set_controls(controls);
        self.0.run(ticks);
        self.me(A)
    }

    /// The same, tick by tick.
    fn trace(&mut self, controls: Controls, ticks: usize) -> Vec<Me> {
        (0..ticks).map(|_| self.hold(controls, 1)).collect()
    }

    fn scene(&mut self, id: PlayerId) -> &Scene {
        self.0.half(id).scene().unwrap()
    }

    fn me(&mut self, id: PlayerId) -> Me {
        self.scene(id).me.unwrap()
    }

    fn events(&mut self, id: PlayerId) -> Vec<Event> {
        std::iter::from_fn(|| self.0.half(id).next_event()).collect()
    }

    /// A fires at a point. Returns the part that its client saw hit, once the server is known to agree.
    fn shoot(&mut self, point: [f32; 3]) -> (Option<u8>, Outcome) {
        let aim = Aim::towards(self.me(A).eye, point);
        self.0.half(A).set_controls(Controls { aim, ..Controls::default() });
        let pellet = self.0.half(A).fire().unwrap().pellets.remove(0);
        let seen = pellet.player().map(|_| pellet.hits[0].part);
        self.0.run(3 * ONE_WAY_TICKS);
        let [verdict] = self.0.take_verdicts()[..] else { panic!("not one verdict") };
        assert_eq!(verdict.player_hit().map(|impact| impact.part), seen);
        (seen, verdict.outcome)
    }

    /// A player takes `weapon` in hand and fires at a point, and goes on looking there.
    fn fire(&mut self, id: PlayerId, weapon: u8, point: [f32; 3]) -> Fired {
        let aim = Aim::towards(self.me(id).eye, point);
        self.0.half(id).set_controls(Controls { aim, weapon, ..Controls::default() });
        self.0.half(id).fire().unwrap()
    }

    /// The verdicts of the next `ticks`.
    fn verdicts(&mut self, ticks: u64) -> Vec<Verdict> {
        self.0.run(ticks);
        self.0.take_verdicts()
    }

    /// A client's scenes in the next `ticks`.
    fn scenes(&mut self, id: PlayerId, ticks: usize) -> Vec<Scene> {
        (0..ticks).map(|_| (self.0.run(1), self.scene(id).clone()).1).collect()
    }

    /// Lets the server catch up, and checks that it has never corrected A.
    fn assert_predicted(&mut self) {
        self.hold(Controls::default(), 3 * ONE_WAY_TICKS);
        assert_eq!(self.0.half(A).corrections(), 0);
    }
}

fn east() -> Controls {
    Controls { walk: [1.0, 0.0], ..Controls::default() }
}

fn jump() -> Controls {
    Controls { jump: true, ..Controls::default() }
}

fn highest_mm(trace: &[Me]) -> i32 {
    trace.iter().map(|me| me.state.position_mm[1]).max().unwrap()
}

fn refusal(settings: Value) -> String {
    Harness::<ArenaClient>::new(&Arena::<Puppet>::default(), &settings).map(drop).unwrap_err().to_string()
}

fn apart(a: [f32; 3], b: [f32; 3]) -> f32 {
    Vec3::from(a).distance(b.into())
}
