//! A player's input delay: the number of frames between a press and its effect.
//!
//! Every player chooses its input for a frame at the same moment, and a player with more delay simply shows an older
//! frame. So each frame of delay makes that player's own rollbacks one frame shorter, and changes nothing for the
//! others. The server never needs to know a player's delay, and a change of delay neither drops nor repeats an input.

use std::fmt;

use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The largest input delay, in frames.
pub(super) const MAX_INPUT_DELAY: u32 = 15;
/// The automatic delay until the path has been measured.
const FIRST_AUTO_DELAY: u32 = 2;
/// The automatic delay is reviewed after this many ticks of play, and the first time after a quarter as many.
const REVIEW_TICKS: u32 = 120;
/// The fewest ticks between two steps of one frame. Each step holds or skips a frame on screen, so steps are spread
/// out.
const STEP_INTERVAL_TICKS: u32 = 6;

/// The setting of a player's input delay. In a config or a bot script, it is a number from 0 to 15 or `"auto"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputDelay {
    /// A fixed number of frames. A number above 15 counts as 15.
    Frames(u32),
    /// As many frames as it takes for the other players' inputs to arrive, up to the room's `max_auto_delay`.
    Auto,
}

impl Serialize for InputDelay {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            InputDelay::Frames(frames) => serializer.serialize_u32(frames),
            InputDelay::Auto => serializer.serialize_str("auto"),
        }
    }
}

impl<'de> Deserialize<'de> for InputDelay {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<InputDelay, D::Error> {
        deserializer.deserialize_any(InputDelayVisitor)
    }
}

struct InputDelayVisitor;

impl Visitor<'_> for InputDelayVisitor {
    type Value = InputDelay;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a whole number from 0 to {MAX_INPUT_DELAY}, or \"auto\"")
    }

    fn visit_u64<E: Error>(self, frames: u64) -> Result<InputDelay, E> {
        if frames > MAX_INPUT_DELAY.into() {
            return Err(E::invalid_value(Unexpected::Unsigned(frames), &self));
        }
        Ok(InputDelay::Frames(frames as u32))
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<InputDelay, E> {
        if word == "auto" { Ok(InputDelay::Auto) } else { Err(E::invalid_value(Unexpected::Str(word), &self)) }
    }
}

/// Turns a player's setting into the delay to use in each tick.
#[derive(Debug)]
pub(super) struct DelayControl {
    /// The setting that the game has chosen, which overrides the room's.
    pub(super) chosen: Option<InputDelay>,
    room_setting: InputDelay,
    max_auto_delay: u32,
    /// The delay that suits the path.
    auto_delay: u32,
    /// For each delay, how many ticks since the last review needed exactly that delay to avoid a prediction.
    needed_delays: [u32; MAX_INPUT_DELAY as usize + 1],
    ticks_until_review: u32,
    /// The delay in use, which follows the setting one frame at a time.
    frames: u32,
    ticks_until_step: u32,
}

impl DelayControl {
    /// Creates the control for a room with this `room_setting`, whose automatic delay is at most `max_auto_delay`.
    pub(super) fn new(room_setting: InputDelay, max_auto_delay: u32) -> DelayControl {
        let mut control = DelayControl {
            chosen: None,
            room_setting,
            max_auto_delay,
            auto_delay: FIRST_AUTO_DELAY,
            needed_delays: [0; _],
            ticks_until_review: REVIEW_TICKS / 4,
            frames: 0,
            ticks_until_step: 0,
        };
        control.settle();
        control
    }

    /// Returns the delay in use.
    pub(super) fn frames(&self) -> u32 {
        self.frames
    }

    /// Goes straight to the setting. Use this method while nothing is moving on screen.
    pub(super) fn settle(&mut self) {
        self.frames = self.wanted_frames();
    }

    /// Runs one tick of play, in which the other players' inputs were `lag_frames` behind the local input.
    pub(super) fn tick(&mut self, lag_frames: u32) {
        self.needed_delays[lag_frames.min(MAX_INPUT_DELAY) as usize] += 1;
        self.ticks_until_review -= 1;
        if self.ticks_until_review == 0 {
            // The gap between the two percentiles keeps a jittery path from changing the delay at each review.
            self.auto_delay = self.auto_delay.clamp(self.percentile(50), self.percentile(95));
            self.needed_delays = [0; _];
            self.ticks_until_review = REVIEW_TICKS;
        }
        self.ticks_until_step = self.ticks_until_step.saturating_sub(1);
        if self.ticks_until_step == 0 && self.frames != self.wanted_frames() {
            self.frames = self.wanted_frames().clamp(self.frames.saturating_sub(1), self.frames + 1);
            self.ticks_until_step = STEP_INTERVAL_TICKS;
        }
    }

    fn wanted_frames(&self) -> u32 {
        let frames = match self.chosen.unwrap_or(self.room_setting) {
            InputDelay::Frames(frames) => frames,
            InputDelay::Auto => self.auto_delay.min(self.max_auto_delay),
        };
        frames.min(MAX_INPUT_DELAY)
    }

    /// Returns the smallest delay that was enough in `percent` of the ticks since the last review.
    fn percentile(&self, percent: u32) -> u32 {
        let ticks_within = |delay: u32| self.needed_delays[..=delay as usize].iter().sum::<u32>();
        let all_ticks = ticks_within(MAX_INPUT_DELAY);
        (0..MAX_INPUT_DELAY).find(|&delay| 100 * ticks_within(delay) >= percent * all_ticks).unwrap_or(MAX_INPUT_DELAY)
    }
}
