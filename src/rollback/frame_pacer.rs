//! Decides which tick a rollback client is in, from its estimate of the room's clock and the *clock offset* that the
//! room has given it.
//!
//! A player times its input for each frame to reach the room at the frame's tick plus the offset. The room chooses the
//! offsets so that all players are then on the same frame. A spectator trails the room by its offset, so that each
//! frame is confirmed before it is shown. A *drawn frame* is one call of the game's own loop, at whatever rate the game
//! draws.

use super::input_delay::DelayControl;
use super::rules::RoomTiming;
use crate::time::{Clock, Pace, SUBTICKS, Tick, ViewTime};

/// The accepted probability that a spectator loses every copy of a frame before the frame is due.
const ACCEPTED_LOSS_RISK: f32 = 0.001;
/// The longest drawn frame that counts towards the mean, in ticks. A longer pause is a hitch.
const MAX_DRAWN_FRAME_TICKS: f32 = 4.0;
/// The number of drawn frames that the mean of their length spans.
const MEAN_SPAN: f32 = 8.0;
/// A game whose drawn frames are this near to a whole number of ticks draws in step with the ticks.
const IN_STEP_TOLERANCE_TICKS: f32 = 0.05;
/// A game that draws in step keeps its stride until the clock is this far into another tick. Otherwise noise in the
/// clock's estimate would make the game stutter whenever it draws near the start of a tick.
const STRIDE_SLACK_TICKS: f64 = 0.08;

/// A rollback client's timing, which lasts from one match to the next.
#[derive(Debug)]
pub(super) struct FramePacer {
    pub(super) delay: DelayControl,
    /// How many frames late a cheating bot chooses its inputs. This is 0 for any other client.
    pub(super) held_back_frames: u32,
    /// If the game draws in step with the ticks, how far into a tick its datagrams reach the room, in 256ths.
    pub(super) phase: Option<u8>,
    pace: Pace,
    /// The local time of the previous drawn frame, in subticks.
    last_drawn_at: Option<i64>,
    /// The mean length of a drawn frame, in ticks. The `Clock` has its own estimate, but that one leans towards the
    /// longest frames, and so cannot tell whether the game draws in step with the ticks.
    drawn_frame_ticks: f32,
    /// The tick of the previous drawn frame.
    tick: Option<Tick>,
}

impl FramePacer {
    pub(super) fn new(timing: RoomTiming) -> FramePacer {
        FramePacer {
            delay: DelayControl::new(timing.input_delay, timing.max_auto_delay),
            held_back_frames: 0,
            phase: None,
            pace: Pace::default(),
            last_drawn_at: None,
            drawn_frame_ticks: 1.0,
            tick: None,
        }
    }

    /// Starts afresh for a room that has new rules, and keeps the input delay that the game has chosen.
    pub(super) fn reset(&mut self, timing: RoomTiming) {
        let chosen = self.delay.chosen;
        *self = FramePacer::new(timing);
        self.delay.chosen = chosen;
    }

    /// Returns the tick whose input a player should choose in this drawn frame. Returns `None` if no new tick has
    /// begun, or if the clock has never been synchronised.
    pub(super) fn player_tick(&mut self, clock: &Clock, clock_offset: i16) -> Option<Tick> {
        self.measure_drawn_frame(clock);
        let arrival = clock.median_arrival_time();
        self.phase = arrival.filter(|_| self.stride().is_some()).map(ViewTime::fraction);
        // A tick is noticed half a drawn frame late on average. A slow game also chooses several inputs at once, and
        // runs ahead by whole ticks so that the oldest of them is not overdue.
        let lead_ticks = self.drawn_frame_ticks.min(1.0) / 2.0 + libm::floorf(self.drawn_frame_ticks - 0.75).max(0.0);
        self.follow(clock, arrival.map(|arrival| arrival.shifted(lead_ticks - ticks_in(clock_offset))))
    }

    /// Returns the tick whose frame a spectator should show, as [`player_tick`](Self::player_tick) does for a player.
    pub(super) fn spectator_tick(&mut self, clock: &Clock, clock_offset: i16) -> Option<Tick> {
        self.measure_drawn_frame(clock);
        self.phase = None;
        let margin_ticks = clock.downlink_resends(ACCEPTED_LOSS_RISK) as f32;
        self.follow(clock, clock.heard_time().map(|heard| heard.shifted(-margin_ticks - ticks_in(clock_offset))))
    }

    /// Steers the client's time towards `target`, and returns its tick if that has changed. After a reconnection there
    /// is no target for a round trip, and the time runs on at the local rate.
    fn follow(&mut self, clock: &Clock, target: Option<ViewTime>) -> Option<Tick> {
        let time = match target {
            Some(target) => self.pace.follow(clock, target),
            None => self.pace.coast(clock)?,
        };
        let is_near =
            |tick: &Tick| (-STRIDE_SLACK_TICKS..1.0 + STRIDE_SLACK_TICKS).contains(&time.since((*tick).into()));
        let in_stride = self.tick.zip(self.stride()).map(|(previous, stride)| previous + stride).filter(is_near);
        let tick = in_stride.unwrap_or(time.tick());
        (self.tick.replace(tick) != Some(tick)).then_some(tick)
    }

    fn measure_drawn_frame(&mut self, clock: &Clock) {
        if let Some(previous) = self.last_drawn_at.replace(clock.now()) {
            let ticks = ((clock.now() - previous) as f32 / SUBTICKS as f32).clamp(0.0, MAX_DRAWN_FRAME_TICKS);
            self.drawn_frame_ticks += (ticks - self.drawn_frame_ticks) / MEAN_SPAN;
        }
    }

    /// Returns the number of ticks in each drawn frame, if the game draws in step with the ticks.
    fn stride(&self) -> Option<u64> {
        let stride = libm::roundf(self.drawn_frame_ticks).max(1.0);
        ((self.drawn_frame_ticks - stride).abs() < IN_STEP_TOLERANCE_TICKS).then_some(stride as u64)
    }
}

/// Converts a clock offset from subticks to ticks.
fn ticks_in(clock_offset: i16) -> f32 {
    f32::from(clock_offset) / SUBTICKS as f32
}
