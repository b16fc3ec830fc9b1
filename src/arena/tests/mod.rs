//! Tests of the arena's room and its clients together, through the public API. They run on `Harness`, which passes
//! messages in memory with a set delay and loss. This file holds `Yard`, which wraps the harness, and the helpers that
//! the tests share.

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
mod scripted_rules;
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

use self::scripted_rules::{COVER, CRATE, FLAG, MONSTER, PENDING_ACTIONS, ScriptedRules, take_hook_log};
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
/// The delay between each player's client and the room, in each direction.
const ONE_WAY_TICKS: u64 = 5;

/// A running match, by default on the built-in level (the yard), whose players have a round trip of ten ticks. Tests
/// reach the harness as `.0`, and a player's client as `.0.half(id)`.
struct Yard(Harness<ArenaClient>);

impl Yard {
    /// Starts a match of `ScriptedRules` with `settings`, and with one player for each of the spawn points `places`.
    fn new(mut settings: Value, places: &[[f32; 3]]) -> Yard {
        settings["spawns"] = json!(places);
        Yard::of(Harness::new(&Arena::<ScriptedRules>::default(), &settings).unwrap(), places.len())
    }

    /// Joins `players` more players to `harness`, starts the match, and runs it for a second so that the clients
    /// settle.
    fn of(mut harness: Harness<ArenaClient>, players: usize) -> Yard {
        for _ in 0..players {
            let id = harness.join(Role::Player, None, ArenaClient::new).unwrap();
            harness.conditions(id).one_way_ticks = ONE_WAY_TICKS;
        }
        harness.start();
        harness.run(60);
        Yard(harness)
    }

    /// Runs one tick in which the game's rules call `action` on the server's world, and returns the action's result.
    fn with_world<T: Send + 'static>(
        &mut self,
        action: impl FnOnce(&mut World, &mut Outbox) -> T + Send + 'static,
    ) -> T {
        let result = Arc::new(Mutex::new(None));
        let shared_result = Arc::clone(&result);
        PENDING_ACTIONS.with_borrow_mut(|actions| {
            actions.push(Box::new(move |world, out| *shared_result.lock().unwrap() = Some(action(world, out))))
        });
        self.0.run(1);
        result.lock().unwrap().take().unwrap()
    }

    /// Has A hold `controls` for `ticks` ticks, and returns A as its own client then draws it.
    fn hold(&mut self, controls: Controls, ticks: u64) -> Me {
        self.0.half(A).set_controls(controls);
        self.0.run(ticks);
        self.me(A)
    }

    /// Has A hold `controls` for `ticks` ticks, and returns A as its own client draws it after each tick.
    fn trace(&mut self, controls: Controls, ticks: usize) -> Vec<Me> {
        (0..ticks).map(|_| self.hold(controls, 1)).collect()
    }

    /// Returns the scene that a client draws at present.
    fn scene(&mut self, id: PlayerId) -> &Scene {
        self.0.half(id).scene().unwrap()
    }

    /// Returns a player as its own client predicts it.
    fn me(&mut self, id: PlayerId) -> Me {
        self.scene(id).me.unwrap()
    }

    /// Takes all the events that a client has queued.
    fn events(&mut self, id: PlayerId) -> Vec<Event> {
        std::iter::from_fn(|| self.0.half(id).next_event()).collect()
    }

    /// Has A fire at `point`, waits for the verdict, and asserts that the client and the server agree on the hit.
    /// Returns the index of the hitbox that was hit, if any, and the outcome.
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

    /// Has a player select `weapon` and fire at `point`, and returns the client's prediction of the shot. The player
    /// keeps that aim, and no tick runs.
    fn fire(&mut self, id: PlayerId, weapon: u8, point: [f32; 3]) -> Fired {
        let aim = Aim::towards(self.me(id).eye, point);
        self.0.half(id).set_controls(Controls { aim, weapon, ..Controls::default() });
        self.0.half(id).fire().unwrap()
    }

    /// Runs `ticks` ticks, and takes all the verdicts that have not been taken yet.
    fn verdicts(&mut self, ticks: u64) -> Vec<Verdict> {
        self.0.run(ticks);
        self.0.take_verdicts()
    }

    /// Runs `ticks` ticks, and returns a client's scene after each.
    fn scenes(&mut self, id: PlayerId, ticks: usize) -> Vec<Scene> {
        (0..ticks).map(|_| (self.0.run(1), self.scene(id).clone()).1).collect()
    }

    /// Lets the server catch up, and asserts that it has never corrected A's prediction.
    fn assert_predicted(&mut self) {
        self.hold(Controls::default(), 3 * ONE_WAY_TICKS);
        assert_eq!(self.0.half(A).corrections(), 0);
    }
}

/// Returns the controls that walk east, along +X.
fn east() -> Controls {
    Controls { walk: [1.0, 0.0], ..Controls::default() }
}

fn jump() -> Controls {
    Controls { jump: true, ..Controls::default() }
}

/// Returns the greatest height of the player's feet in `trace`, in millimetres.
fn highest_mm(trace: &[Me]) -> i32 {
    trace.iter().map(|me| me.state.position_mm[1]).max().unwrap()
}

/// Returns the error message for `settings`, which must be invalid.
fn settings_error(settings: Value) -> String {
    Harness::<ArenaClient>::new(&Arena::<ScriptedRules>::default(), &settings).map(drop).unwrap_err().to_string()
}

/// Returns the distance between two points.
fn distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    Vec3::from(a).distance(b.into())
}
