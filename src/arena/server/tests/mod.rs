//! The room under exact inputs, with no network.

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
const EAST: Intent =
    Intent { walk: [127, 0], aim: Aim { yaw: 0, pitch: 0 }, buttons: Buttons::NONE, weapon: 0, class: None };

struct Rig {
    room: ArenaRoom<Deathmatch>,
    out: Outbox,
}

impl Rig {
    /// A match at tick 100 with a player at each of `places`, all on a 100 ms path. Teams alternate, if there are any.
    /// Unless the settings say otherwise, views may stray freely, so that a test can pick any.
    fn new(settings: Value, places: &[[f32; 3]]) -> Rig {
        Rig::on(yard::map(0).unwrap().level, settings, places)
    }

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

    fn now(&self) -> u64 {
        self.out.now.0
    }

    /// An input that claims a view four ticks before its own tick.
    fn input(&self, id: PlayerId, tick: u64, intent: Intent) -> Input {
        let life = self.room.world.character(id).unwrap().life;
        Input { tick: Tick(tick), intent, life, view: View::at(Tick(tick) - 4), shot: None }
    }

    /// The next tick's input, with a shot at `point` in the picture of tick `view`.
    fn shot(&self, id: PlayerId, point: [f32; 3], view: u64) -> Input {
        let eye = self.room.world.character(id).unwrap().avatar.eye(&self.room.rules, 0);
        let shot = Shot { view: View::at(Tick(view)), aim: Aim::towards(eye, point), fraction: 0 };
        Input { shot: Some(shot), view: shot.view, ..self.input(id, self.now() + 1, Intent::default()) }
    }

    fn send(&mut self, from: PlayerId, inputs: &[Input]) {
        self.acknowledge_and_send(from, None, inputs);
    }

    /// As the server does, it gives them to the room as the next tick begins.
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

    fn tick(&mut self) -> Vec<Verdict> {
        self.out.now = self.out.now + 1;
        self.room.tick(&mut self.out);
        TickVerdicts::of(&mut self.out).drain(..).map(|(verdict, _)| verdict).collect()
    }

    /// Runs `ticks` in which those in `moving` follow their intents, and the rest stand with a view long stalled.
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

    /// Runs `ticks` in which all but `silent` stand.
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

    fn counted(&mut self, id: PlayerId, name: &str) -> u64 {
        self.out.mailbox(id).unwrap().counts.0.iter().find(|(other, _)| *other == name).map_or(0, |&(_, sum)| sum)
    }

    /// Sends a shot, runs its tick, and returns its one verdict.
    fn fire(&mut self, id: PlayerId, point: [f32; 3], view: u64) -> Verdict {
        self.send(id, &[self.shot(id, point, view)]);
        let [verdict] = self.run(1, &[])[..] else { panic!("not one verdict") };
        verdict
    }

    /// Returns a player's body as the history has it at `tick`.
    fn body(&self, id: PlayerId, tick: u64) -> BodyState {
        *self.room.world.history.body(Tick(tick), id.slot()).unwrap()
    }

    fn x_mm(&self, id: PlayerId) -> i32 {
        self.room.world.character(id).unwrap().avatar.state.position_mm[0]
    }

    fn health(&self, id: PlayerId) -> u32 {
        self.room.world.health(id)
    }
}

/// Two players ten metres apart across the open middle of the yard.
fn facing(settings: Value) -> Rig {
    Rig::new(settings, &[[0.0, 0.0, 5.0], [0.0, 0.0, -5.0]])
}

const AT_A: [f32; 3] = [0.0, 0.8, 5.0];
const AT_B: [f32; 3] = [0.0, 0.8, -5.0];
