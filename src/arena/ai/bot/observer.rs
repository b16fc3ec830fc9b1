//! The statistics that a bot whose test script sets `aim = "watch"` gathers about the other players, from its own
//! snapshots alone.
//!
//! The statistics show how a cheat, such as a lag switch (which holds inputs back and then sends them together), looks
//! to its victim. They count how long other players were in sight, how often the bot was hit by a player whom it had
//! not seen, and how often a player seemed to warp. A `View` is a moment at or between snapshots, and its *picture*
//! holds each player's pose (position and aim) at that moment, as a `Body`.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};

use crate::arena::{ArenaClient, Event};
use crate::mode::Tally;
use crate::protocol::PlayerId;
use crate::rewind::{Body, HISTORY_TICKS};
use crate::time::{TICK_RATE, Tick, View};

/// A move of more than this many steps in one tick counts as a warp. A *step* is the distance that a player walks in
/// one tick. The threshold is above 1 because sliding along a wall can add a little to a step.
const WARP_THRESHOLD_STEPS: f32 = 1.25;
/// A shooter counts as seen if the shooter was in sight at most this many ticks before the newest snapshot. A shot
/// starts between the shooter's last two poses, and its damage is reported in the tick of the next pose, or a frame
/// later.
const RECENTLY_SEEN_TICKS: u64 = 4;

/// One watching bot's statistics.
#[derive(Debug, Default)]
pub(crate) struct Observer {
    /// The tick of the newest snapshot that has been read.
    last_read: Option<Tick>,
    /// The last tick in which each player was in sight.
    last_in_sight: BTreeMap<PlayerId, Tick>,
    /// The number of other players in sight, summed over all snapshots.
    seen_ticks: u64,
    /// The number of times that the bot was hurt by a player whom it had not recently seen.
    unseen_hits: u64,
    /// The number of times that a player moved further in one tick than walking allows. The report calls these `jumps`.
    warps: u64,
    /// The longest move of any player in one tick.
    longest_move_steps: f32,
}

impl Observer {
    /// Updates the statistics from the snapshots that have arrived since the last frame, as seen from `eye`.
    pub(crate) fn read_new_snapshots(&mut self, client: &ArenaClient, eye: [f32; 3]) {
        let Some(newest) = client.newest_snapshot() else { return };
        let first = self.last_read.map_or(newest, |last_read| (last_read + 1).max(newest - HISTORY_TICKS as u64));
        self.last_read = Some(newest);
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

    /// Counts `event` if it is damage to the bot from a player whom the bot had not recently seen.
    pub(crate) fn on_event(&mut self, client: &ArenaClient, event: &Event) {
        let &Event::Damage { victim, shooter: Some(shooter), .. } = event else { return };
        let Some(last_read) = self.last_read else { return };
        let was_seen = self.last_in_sight.get(&shooter).is_some_and(|&tick| tick + RECENTLY_SEEN_TICKS >= last_read);
        self.unseen_hits += u64::from(victim == client.player().id && !was_seen);
    }

    /// Adds the statistics to `tally`, the named counters of the test's report, if the bot has watched at all.
    pub(crate) fn report(&self, tally: &mut Tally) {
        if self.last_read.is_some() {
            tally.add("seen_ticks", self.seen_ticks);
            tally.add("unseen_hits", self.unseen_hits);
            tally.add("jumps", self.warps);
            tally.max("longest_move_steps", self.longest_move_steps.into());
        }
    }

    /// Measures how far `body` moved horizontally between the tick before `tick` and `tick`, and updates `warps` and
    /// `longest_move_steps`.
    fn measure_move(&mut self, client: &ArenaClient, body: &Body, tick: Tick) {
        // Interpolation stays at its starting pose across a spawn or a teleport. Doubling the first half of the
        // interpolated move therefore counts only the distance that the player walked. A fraction is in 256ths of a
        // tick.
        let interpolated = |fraction| client.picture(View::new(tick - 1, tick, fraction)?)?.body(body.id);
        let Some((before, halfway)) = interpolated(0).zip(interpolated(128)) else { return };
        let moved_m = 2.0 * Vec3::from(before.position).xz().distance(Vec3::from(halfway.position).xz());
        // A stance encodes the player's class and whether the player is crouched.
        let (class, _) = client.rules().class_and_crouch(body.stance);
        let step_m = (client.rules().class(class).movement.speed / TICK_RATE as f32).max(0.001);
        let steps = moved_m / step_m;
        self.warps += u64::from(steps > WARP_THRESHOLD_STEPS);
        self.longest_move_steps = self.longest_move_steps.max(steps);
    }
}

/// Returns whether `eye` has a line of sight to the centre of any hitbox of `body`. Only the static level blocks the
/// line.
fn is_in_sight(client: &ArenaClient, eye: [f32; 3], body: &Body) -> bool {
    // Each placed hitbox is a capsule from `a` to `b`.
    let mut centres = client.hitboxes().placed(body).map(|(_, a, b, _)| Vec3::from(a).midpoint(b.into()));
    centres.any(|centre| !client.level().blocks(eye, centre.into()))
}
