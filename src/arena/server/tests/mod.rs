//! Tests of the arena's room, with no client and no network. Each test writes the players' inputs itself, so it
//! controls exactly what arrives in each tick. This file holds `Rig`, which drives the room, and the constants that the
//! tests share.

mod bodies;
mod catching_up;
mod forgeries;
mod inputs;
mod misses;
mod recording;
mod shots;
mod views;
mod weapons;

use std::time::Duration;

use serde_json::{Value, json};

use super::world::spawns::Spawns;
use super::*;
use crate::arena::level::yard;
use crate::arena::movement::input::{Input, Intent, Shot};
use crate::arena::wire::SnapshotReceipt;
use crate::arena::{Buttons, Deathmatch, Harm};
use crate::geometry::{Aim, Level};
use crate::mode::Link;
use crate::rewind::{BodyState, Clamp, Outcome, Verdict, VoidReason};
use crate::shots::TickVerdicts;
use crate::time::{View, ViewTime};

const A: PlayerId = PlayerId(0);
const B: PlayerId = PlayerId(1);
const C: PlayerId = PlayerId(2);
/// An intent to walk east (+X) at full speed, which is 0.1 m a tick by default.
const EAST: Intent =
    Intent { walk: [127, 0], aim: Aim { yaw: 0, pitch: 0 }, buttons: Buttons::NONE, weapon: 0, class: None };

/// A deathmatch room that a test advances one tick at a time.
struct Rig {
    room: ArenaRoom<Deathmatch>,
    /// The room's outbox, which also holds the current tick and each player's link.
    out: Outbox,
}

impl Rig {
    /// Returns a match on the built-in level at tick 100, with a player at each of `places`. Every player has a round
    /// trip of 100 ms, and the teams alternate if there are any. Unless `settings` has `rewind_stray_ms`, a view may
    /// stray freely from the player's usual lag, so that a test can pick any view.
    fn new(settings: Value, places: &[[f32; 3]]) -> Rig {
        Rig::on(yard::map(0).unwrap().level, settings, places)
    }

    /// Returns the same match as `new` does, but on `level`.
    fn on(level: Arc<Level>, mut settings: Value, places: &[[f32; 3]]) -> Rig {
        settings["spawns"] = json!(places);
        settings.as_object_mut().unwrap().entry("rewind_stray_ms").or_insert(json!(1050));
        let rules = Rules::for_test_on(level, settings);
        let spawns = Arc::new(Spawns::new(rules.settings(), &yard::map(0).unwrap()).unwrap());
        let teams = rules.settings().teams;
        let mut rig = Rig {
            room: ArenaRoom::new(World::new(rules, spawns, Arc::new([]), 1), Deathmatch {}),
            out: Outbox::default(),
        };
        for id in (0..places.len() as u16).map(PlayerId) {
            rig.out.connect(id).link.rtt = Duration::from_millis(100);
            rig.room.join(&Player { id, team: (id.0 as u8).checked_rem(teams), ..Player::default() }, &mut rig.out);
        }
        rig.room.start(&mut rig.out);
        (0..).zip(places).for_each(|(id, &place)| rig.room.world.teleport(PlayerId(id), place));
        rig.run(100, &[]);
        rig
    }

    /// Returns the number of the last tick that ran.
    fn now(&self) -> u64 {
        self.out.now.0
    }

    /// Returns a player's input for `tick`, with no shot. The input claims a view four ticks before `tick`.
    fn input(&self, id: PlayerId, tick: u64, intent: Intent) -> Input {
        let life = self.room.world.character(id).unwrap().life;
        Input { tick: Tick(tick), intent, life, view: View::at(Tick(tick) - 4), shot: None }
    }

    /// Returns a player's input for the next tick, with a shot that is aimed at `point` and claims a view of tick
    /// `view`.
    fn shot(&self, id: PlayerId, point: [f32; 3], view: u64) -> Input {
        let eye = self.room.world.character(id).unwrap().avatar.eye(&self.room.rules, 0);
        let shot = Shot { view: View::at(Tick(view)), aim: Aim::towards(eye, point), fraction: 0 };
        Input { shot: Some(shot), view: shot.view, ..self.input(id, self.now() + 1, Intent::default()) }
    }

    /// Delivers a player's `inputs` to the room, and acknowledges no snapshot.
    fn send(&mut self, from: PlayerId, inputs: &[Input]) {
        self.acknowledge_and_send(from, None, inputs);
    }

    /// Delivers a player's `inputs` with an acknowledgement of `snapshot`. The room receives the message at the start
    /// of the next tick, as it would from the real server.
    fn acknowledge_and_send(&mut self, from: PlayerId, snapshot: Option<Tick>, inputs: &[Input]) {
        let mut body = Vec::new();
        Inputs::encode(
            SnapshotReceipt { newest: snapshot, ..SnapshotReceipt::default() },
            &[],
            inputs.iter(),
            &mut body,
        );
        self.out.now = self.out.now + 1;
        self.room.receive(from, Message { tag: tag::INPUTS, body: &body }, &mut self.out).unwrap();
        self.out.now = self.out.now - 1;
    }

    /// Runs one tick without sending any input, and returns the tick's verdicts.
    fn tick(&mut self) -> Vec<Verdict> {
        self.out.now = self.out.now + 1;
        self.room.tick(&mut self.out);
        TickVerdicts::of(&mut self.out).drain(..).map(|(verdict, _)| verdict).collect()
    }

    /// Runs `ticks` ticks and returns their verdicts. The players in `moving` follow their intents, and the others
    /// stand still. Every input claims the oldest possible view, so that a later shot may claim any view.
    fn run(&mut self, ticks: u64, moving: &[(PlayerId, Intent)]) -> Vec<Verdict> {
        let mut verdicts = Vec::new();
        for _ in 0..ticks {
            for (id, _) in self.room.world.players().collect::<Vec<_>>() {
                let intent =
                    moving.iter().find(|(mover, _)| *mover == id).map_or(Intent::default(), |&(_, intent)| intent);
                self.send(id, &[Input { view: View::default(), ..self.input(id, self.now() + 1, intent) }]);
            }
            verdicts.extend(self.tick());
        }
        verdicts
    }

    /// Runs `ticks` ticks and returns their verdicts. The player `silent` sends nothing, and the others stand still.
    fn run_without(&mut self, silent: PlayerId, ticks: u64) -> Vec<Verdict> {
        let mut verdicts = Vec::new();
        for _ in 0..ticks {
            for (id, _) in self.room.world.players().filter(|&(id, _)| id != silent).collect::<Vec<_>>() {
                self.send(id, &[self.input(id, self.now() + 1, Intent::default())]);
            }
            verdicts.extend(self.tick());
        }
        verdicts
    }

    /// Returns the value of a player's counter `name`, or 0 if nothing has been counted.
    fn counted(&mut self, id: PlayerId, name: &str) -> u64 {
        self.out.mailbox(id).unwrap().counters.0.get(name).copied().unwrap_or(0)
    }

    /// Sends a shot as `shot` builds it, runs one tick, and returns the shot's only verdict.
    fn fire(&mut self, id: PlayerId, point: [f32; 3], view: u64) -> Verdict {
        self.send(id, &[self.shot(id, point, view)]);
        let [verdict] = self.run(1, &[])[..] else { panic!("not one verdict") };
        verdict
    }

    /// Returns a player's body as the history has it at `tick`.
    fn body(&self, id: PlayerId, tick: u64) -> BodyState {
        *self.room.world.history.body(Tick(tick), id.slot()).unwrap()
    }

    /// Returns a player's current X coordinate, in millimetres.
    fn x_mm(&self, id: PlayerId) -> i32 {
        self.room.world.character(id).unwrap().avatar.state.position_mm[0]
    }

    fn health(&self, id: PlayerId) -> u32 {
        self.room.world.health(id)
    }
}

/// Returns a match in which A and B stand ten metres apart, with nothing between them.
fn facing(settings: Value) -> Rig {
    Rig::new(settings, &[[0.0, 0.0, 5.0], [0.0, 0.0, -5.0]])
}

/// A point on A's body, in a match from `facing`.
const AT_A: [f32; 3] = [0.0, 0.8, 5.0];
/// A point on B's body, in a match from `facing`.
const AT_B: [f32; 3] = [0.0, 0.8, -5.0];
