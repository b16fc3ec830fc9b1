//! What a bot that only watches can tell of the other players, from nothing but its own snapshots.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};

use crate::arena::{ArenaClient, Event};
use crate::mode::Tally;
use crate::protocol::PlayerId;
use crate::rewind::{Body, HISTORY_TICKS};
use crate::time::{TICK_RATE, Tick, View};

/// A move counts as more than one step if it is longer than this many. Sliding along a wall can add a little to one.
const JUMP_STEPS: f32 = 1.25;
/// A shot starts between the last two poses, and its damage is told in the tick of the next, or a frame later.
const RECENT_TICKS: u64 = 4;

#[derive(Debug, Default)]
pub(crate) struct Watching {
    /// The newest snapshot that it has gone through.
    read: Option<Tick>,
    last_in_sight: BTreeMap<PlayerId, Tick>,
    seen_ticks: u64,
    unseen_hits: u64,
    jumps: u64,
    longest_move_steps: f32,
}

impl Watching {
    /// Goes through the snapshots that have come since the last frame.
    pub(crate) fn watch(&mut self, client: &ArenaClient, eye: [f32; 3]) {
        let Some(newest) = client.newest_snapshot() else { return };
        let first = self.read.replace(newest).map_or(newest, |read| (read + 1).max(newest - HISTORY_TICKS as u64));
        for tick in (first.0..=newest.0).map(Tick) {
            let Some(picture) = client.picture(View::at(tick)) else { continue };
            for body in picture.bodies().filter(|body| body.id != client.player().id) {
                if is_in_sight(client, eye, &body) {
                    self.seen_ticks += 1;
                    self.last_in_sight.insert(body.id, tick);
                }
                self.measure_move(client, &body, tick);
            }
        }
    }

    pub(crate) fn hear(&mut self, client: &ArenaClient, event: &Event) {
        if let (&Event::Damage { victim, shooter: Some(shooter), .. }, Some(read)) = (event, self.read) {
            let was_seen = self.last_in_sight.get(&shooter).is_some_and(|&then| then + RECENT_TICKS >= read);
            self.unseen_hits += u64::from(victim == client.player().id && !was_seen);
        }
    }

    pub(crate) fn report(&self, tally: &mut Tally) {
        if self.read.is_some() {
            tally.add("seen_ticks", self.seen_ticks);
            tally.add("unseen_hits", self.unseen_hits);
            tally.add("jumps", self.jumps);
            tally.max("longest_move_steps", self.longest_move_steps.into());
        }
    }

    fn measure_move(&mut self, client: &ArenaClient, body: &Body, tick: Tick) {
        // Across a spawn or a teleport a blend stays at its start, so this is only how far it has walked.
        let moving = |fraction| client.picture(View::new(tick - 1, tick, fraction)?)?.body(body.id);
        let Some((before, halfway)) = moving(0).zip(moving(128)) else { return };
        let metres = 2.0 * Vec3::from(before.position).xz().distance(Vec3::from(halfway.position).xz());
        let steps = metres
            / (client.rules().class(client.rules().class_and_crouch(body.stance).0).movement.speed / TICK_RATE as f32)
                .max(0.001);
        self.jumps += u64::from(steps > JUMP_STEPS);
        self.longest_move_steps = self.longest_move_steps.max(steps);
    }
}

/// Whether the middle of any of its parts shows.
fn is_in_sight(client: &ArenaClient, eye: [f32; 3], body: &Body) -> bool {
    let mut middles = client.hitboxes().placed(body).map(|(_, a, b, _)| Vec3::from(a).midpoint(b.into()));
    middles.any(|middle| !client.level().blocks(eye, middle.into()))
}
