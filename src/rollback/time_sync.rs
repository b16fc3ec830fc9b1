//! Time sync, which keeps the players of a match on the same frame, and sets the deadline of each player's inputs.
//!
//! Every player should choose its input for a frame at the same moment, which is the frame's tick on the room's clock.
//! The input then reaches the room after the player's one-way latency. The room measures that latency, and gives it to
//! the player as its *clock offset*: how long after a frame's tick the input should arrive. Each player's rollbacks are
//! then as deep as the path between the players, whichever of them is farther from the server.
//!
//! A very distant player is given a smaller offset than its latency. That player runs ahead of the others, and takes
//! the extra rollback itself. Times in this file are in subticks, which are 1/256 tick.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::grace::MAX_GRACE_TICKS;
use crate::protocol::PlayerId;
use crate::time::{SUBTICKS, Tick, subticks_in};

/// The longest one-way latency that the nearer players wait for in full, which is a round trip of 233 ms. It is also
/// the most that a cheat can gain by faking a long path.
const MAX_SHARED_LATENCY: i64 = 7 * SUBTICKS;
/// The largest clock offset, for a match in which every player is very distant.
const MAX_OFFSET: i64 = 16 * SUBTICKS;
/// How long after its expected arrival an input is overdue. This allows for the moment within a tick at which a client
/// draws, and for a little jitter. Deadlines are checked only in ticks, which adds up to one more tick.
const TOLERANCE: i64 = SUBTICKS;
/// The shortest grace period, in ticks. A prediction window that has no room for it stalls instead of losing inputs.
const MIN_GRACE_TICKS: i64 = 4;
/// The frames of a prediction window that are kept free for the wait until a tick, and for one lost datagram.
const SPARE_WINDOW_FRAMES: i64 = 2;
/// How often a player's round trip is sampled, and how many samples are kept. Together they span two seconds.
const SAMPLE_INTERVAL_TICKS: u64 = 8;
const KEPT_SAMPLES: usize = 15;
/// How fast a clock offset changes during play, for each tick. A client can follow this rate without a visible jump,
/// and hears of each change before its deadline has moved far.
const OFFSET_CHANGE_PER_TICK: i64 = SUBTICKS / 32;
/// How fast the phase changes during play, for each tick. This follows a display of 59.8 Hz.
const PHASE_CHANGE_PER_TICK: i64 = 1;
/// The phase moves by a whole tick once it is this far from 0.
const MAX_PHASE: i64 = 3 * SUBTICKS / 4;

/// The room's measurements of the path to one player.
#[derive(Debug, Default)]
struct PlayerPath {
    /// Recent samples of the one-way latency, oldest first.
    samples: VecDeque<i64>,
    /// The lower quartile of the samples, which ignores a spike and its aftermath.
    latency: i64,
    /// The player's clock offset without the phase, or `None` until it has first been set.
    offset: Option<i64>,
    /// Whether the player is too distant to be on the same frame as the others.
    runs_ahead: bool,
    /// How far into a tick the player's datagrams arrive, if the player draws in step with the ticks.
    reported_phase: Option<u8>,
    /// Whether the player is one of the server's own bots, whose rollbacks nobody sees.
    is_bot: bool,
}

/// The clock offsets and deadlines of a room's seated clients.
#[derive(Debug)]
pub(super) struct TimeSync {
    paths: BTreeMap<PlayerId, PlayerPath>,
    /// A shift of every clock offset, which centres one player's drawn frames between two ticks. Two players who draw
    /// 60 frames a second are then never more than half a frame apart. Without it they could be a whole frame apart.
    phase: i64,
    /// How many frames a client's own input may be ahead of its confirmed frame before the client stalls.
    max_unconfirmed_frames: i64,
}

impl TimeSync {
    /// Creates the time sync of a room whose clients stall when their inputs are `max_unconfirmed_frames` ahead of
    /// their confirmed frames. That is the prediction window plus the input delay.
    pub(super) fn new(max_unconfirmed_frames: u32) -> TimeSync {
        TimeSync { paths: BTreeMap::new(), phase: 0, max_unconfirmed_frames: max_unconfirmed_frames.into() }
    }

    /// Takes the round trip that the transport has measured for the seated `client`. Call this in every tick `now`.
    pub(super) fn measure(&mut self, client: PlayerId, round_trip: Duration, is_bot: bool, now: Tick) {
        let path = self.paths.entry(client).or_insert_with(|| PlayerPath { is_bot, ..PlayerPath::default() });
        if path.samples.is_empty() || now.0.is_multiple_of(SAMPLE_INTERVAL_TICKS) {
            if path.samples.len() == KEPT_SAMPLES {
                path.samples.pop_front();
            }
            path.samples.push_back(subticks_in(round_trip) / 2);
            let mut sorted = Vec::from(path.samples.clone());
            sorted.sort_unstable();
            path.latency = sorted[sorted.len() / 4];
        }
    }

    /// Takes the phase that `client` reported in an `Ack`.
    pub(super) fn note_phase(&mut self, client: PlayerId, phase: Option<u8>) {
        if let Some(path) = self.paths.get_mut(&client) {
            path.reported_phase = phase;
        }
    }

    /// Forgets a client that has left.
    pub(super) fn remove(&mut self, client: PlayerId) {
        self.paths.remove(&client);
    }

    /// Moves the clock offsets and the phase towards their right values. Call this once in each tick. Before a match's
    /// first frame, `is_countdown` is true and the values are set at once.
    pub(super) fn update(&mut self, is_countdown: bool) {
        let limited = |change: i64, limit: i64| if is_countdown { change } else { change.clamp(-limit, limit) };
        let people = self.paths.values().filter(|path| !path.is_bot);
        let nearest = people.map(|path| path.latency).min().unwrap_or(0);
        // A small prediction window limits the wait too, or the nearest player would stall in every tick.
        let free_window = (self.max_unconfirmed_frames - SPARE_WINDOW_FRAMES) * SUBTICKS - nearest;
        for path in self.paths.values_mut() {
            let wanted = shared_latency(path.latency, nearest).min(free_window.max(nearest));
            path.runs_ahead = path.latency > wanted + SUBTICKS;
            let offset = path.offset.get_or_insert(wanted);
            *offset += limited(wanted - *offset, OFFSET_CHANGE_PER_TICK);
        }
        let reference = self.paths.values().find_map(|path| path.reported_phase.zip(path.offset));
        if let Some((reported_phase, offset)) = reference {
            // The cast wraps the error to less than half a tick either way.
            let error = (i64::from(reported_phase) - offset - self.phase) as i8;
            self.phase += limited(error.into(), PHASE_CHANGE_PER_TICK);
            if self.phase.abs() > MAX_PHASE {
                self.phase -= self.phase.signum() * SUBTICKS;
            }
        }
    }

    /// Returns the clock offset to send to `client`. A client that has no seat is given the longest that any frame can
    /// take to be confirmed, so that it can show confirmed frames without a stall.
    pub(super) fn clock_offset(&self, client: PlayerId) -> i16 {
        if self.paths.contains_key(&client) {
            return self.arrival(client) as i16;
        }
        let latest = self.paths.values().filter_map(|path| path.offset).max().unwrap_or(0);
        (latest + MAX_PHASE + TOLERANCE + (1 + i64::from(MAX_GRACE_TICKS)) * SUBTICKS) as i16
    }

    /// Returns how many ticks after a frame's tick the input of `client` for that frame is overdue.
    pub(super) fn overdue_ticks(&self, client: PlayerId) -> u64 {
        ((self.arrival(client) + TOLERANCE).max(0) as u64).div_ceil(SUBTICKS as u64)
    }

    /// Returns the most ticks for which an overdue input of `client` may be waited for. The wait is cut short if it
    /// would fill another player's prediction window, since that player would stall. A player who runs ahead is left to
    /// stall, so that a long path, real or faked, cannot cost the others their inputs.
    pub(super) fn grace_ticks(&self, client: PlayerId) -> u32 {
        let others = self.paths.iter().filter(|&(&other, path)| other != client && !path.runs_ahead);
        // This is how far a player's newest input is ahead of the newest tick that the player has heard from.
        let lead = others.map(|(&other, path)| 2 * path.latency - self.arrival(other)).max().unwrap_or(0) / SUBTICKS;
        let free_frames = self.max_unconfirmed_frames - SPARE_WINDOW_FRAMES - lead - self.overdue_ticks(client) as i64;
        free_frames.clamp(MIN_GRACE_TICKS, MAX_GRACE_TICKS.into()) as u32
    }

    /// Returns how long after a frame's tick the input of `client` should arrive.
    fn arrival(&self, client: PlayerId) -> i64 {
        self.paths.get(&client).and_then(|path| path.offset).unwrap_or(0) + self.phase
    }
}

/// Returns how much of a player's one-way `latency` the other players wait for, when the `nearest` player has that
/// latency. Past [`MAX_SHARED_LATENCY`] the wait shrinks as fast as the latency grows, until the distant player costs
/// the others no more than the nearest player does.
fn shared_latency(latency: i64, nearest: i64) -> i64 {
    latency.min((2 * MAX_SHARED_LATENCY - latency).max(nearest)).min(MAX_OFFSET)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_real_or_faked_is_waited_for_more_than_seven_ticks_beside_a_near_player() {
        let waited = [1, 6, 7, 8, 12, 14, 600].map(|ticks| shared_latency(ticks * SUBTICKS, SUBTICKS) / SUBTICKS);
        assert_eq!(waited, [1, 6, 7, 6, 2, 1, 1]);
    }

    #[test]
    fn equally_distant_players_wait_for_each_other_in_full() {
        assert_eq!(shared_latency(9 * SUBTICKS, 9 * SUBTICKS), 9 * SUBTICKS);
    }
}
