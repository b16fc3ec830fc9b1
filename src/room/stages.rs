//! The state machine of a room's matches. A room waits for players, plays a match, pauses for an intermission, and then
//! waits again or closes.
//!
//! In each tick, the `RoomMachine` (a room's logic, with no I/O) asks [`Stages`] which change is due, and then carries
//! that change out. Only an intermission ends without the machine's help. The *host* is the code that drives a room and
//! does its I/O, such as the server's room task, and is never a player.

use std::time::Duration;

use super::members::Attendance;
use super::standings::Match;
use crate::protocol::{CloseCode, EndReason, Goodbye};

/// After a change of map, how long the next match waits for players who are still loading it.
const MAX_WAIT_FOR_LOADING: Duration = Duration::from_secs(20);

/// The rules for when a room's matches start and end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    /// How many connected players a match needs in order to start.
    pub(crate) min_players: usize,
    /// How long the room waits for those players. Only a room that was asked for by name, as a matchmaker does, has
    /// this limit. A room that the server opened for any comers has none.
    pub(crate) wait: Option<Duration>,
    /// The pause before the next match. If unset, the room closes after its first match.
    pub(crate) intermission: Option<Duration>,
}

impl Schedule {
    /// The schedule of a room whose host starts each match. No room ever has this many players, so no match starts by
    /// itself. The room stays open between matches.
    pub(super) const MANUAL: Schedule =
        Schedule { min_players: usize::MAX, wait: None, intermission: Some(Duration::ZERO) };
}

/// The stage that a room is in. Times are on the host's monotonic clock.
#[derive(Debug)]
enum Stage {
    /// The room is waiting for enough players.
    Waiting { since: Duration },
    /// This match is being played.
    Playing(Match),
    /// A match has ended, and the room is pausing before the next.
    Intermission { until: Duration },
    /// The room closes at the end of this tick, with this goodbye for its clients.
    Closing(Goodbye),
}

/// A change of stage that is due.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum StageChange {
    StartMatch,
    /// The intermission is over, and the room is waiting for players again.
    EndIntermission,
    EndMatch(EndReason),
    /// The room must close with this goodbye. A match in progress ends with the `EndReason`.
    Close(EndReason, Goodbye),
}

/// A room's current stage, and the schedule that moves it on.
#[derive(Debug)]
pub(super) struct Stages {
    schedule: Schedule,
    stage: Stage,
    has_had_a_match: bool,
}

impl Stages {
    pub(super) fn new(schedule: Schedule, now: Duration) -> Stages {
        Stages { schedule, stage: Stage::Waiting { since: now }, has_had_a_match: false }
    }

    /// Returns the stage's name in `/rooms`, the admin API's list of rooms.
    pub(super) fn name(&self) -> &'static str {
        match self.stage {
            Stage::Waiting { .. } => "waiting",
            Stage::Playing(_) => "playing",
            Stage::Intermission { .. } => "intermission",
            Stage::Closing(_) => "closing",
        }
    }

    /// Returns whether the room is waiting for enough players.
    pub(super) fn is_waiting(&self) -> bool {
        matches!(self.stage, Stage::Waiting { .. })
    }

    /// Returns the match that is being played, if one is.
    pub(super) fn current(&self) -> Option<&Match> {
        if let Stage::Playing(current) = &self.stage { Some(current) } else { None }
    }

    pub(super) fn current_mut(&mut self) -> Option<&mut Match> {
        if let Stage::Playing(current) = &mut self.stage { Some(current) } else { None }
    }

    /// Returns the goodbye for the clients, once the room is closing.
    pub(super) fn goodbye(&self) -> Option<&Goodbye> {
        if let Stage::Closing(goodbye) = &self.stage { Some(goodbye) } else { None }
    }

    /// Returns the change that is due at the time `now`, if any is. Call this method in each tick. It ends an
    /// intermission itself, and the caller makes every other change.
    ///
    /// `drain_deadline` is set while the server is stopping. A room with no match then closes at once, and any other
    /// room closes at the deadline. In `attendance`, `players` includes disconnected players who still hold a slot,
    /// `loading_players` are members who are loading a new map, and `arriving_players` are downloading the level before
    /// they join. `stop_reservations` is called when all the counts are 0. It stops the server from sending more
    /// clients to the room, or returns false if the server has already promised a client a place.
    pub(super) fn next_change(
        &mut self,
        now: Duration,
        drain_deadline: Option<Duration>,
        attendance: Attendance,
        stop_reservations: impl FnOnce() -> bool,
    ) -> Option<StageChange> {
        let cancel =
            |why: &str| Some(StageChange::Close(EndReason::CANCELLED, Goodbye::new(CloseCode::MATCH_OVER, why)));
        match self.stage {
            Stage::Closing(_) => None,
            _ if drain_deadline.is_some_and(|deadline| now >= deadline || self.current().is_none()) => {
                let goodbye = Goodbye::new(CloseCode::SHUTDOWN, "the server is shutting down");
                Some(StageChange::Close(EndReason::SHUTDOWN, goodbye))
            }
            Stage::Playing(_) if attendance.players == 0 => Some(StageChange::EndMatch(EndReason::ABANDONED)),
            Stage::Waiting { since } if attendance.loading_players > 0 && now < since + MAX_WAIT_FOR_LOADING => None,
            Stage::Waiting { .. } if attendance.connected_players >= self.schedule.min_players => {
                Some(StageChange::StartMatch)
            }
            _ if attendance == Attendance::default() && stop_reservations() => cancel("everyone has left"),
            Stage::Waiting { .. } if attendance.arriving_players + attendance.loading_players > 0 => None,
            Stage::Waiting { since } if self.schedule.wait.is_some_and(|wait| now >= since + wait) => {
                cancel("the match was cancelled, since too few players came in time")
            }
            Stage::Intermission { until } if now >= until => {
                self.stage = Stage::Waiting { since: now };
                Some(StageChange::EndIntermission)
            }
            _ => None,
        }
    }

    /// Makes `current` the match that is being played.
    pub(super) fn start(&mut self, current: Match) {
        self.stage = Stage::Playing(current);
        self.has_had_a_match = true;
    }

    /// Ends and returns the current match, if there is one. The room then pauses or closes, as the schedule says.
    pub(super) fn end(&mut self, now: Duration) -> Option<Match> {
        self.current()?;
        self.move_to(match self.schedule.intermission {
            Some(pause) => Stage::Intermission { until: now + pause },
            None => Stage::Closing(Goodbye::new(CloseCode::MATCH_OVER, "the match is over")),
        })
    }

    /// Closes the room, and returns the match that needs a result. A matchmaker that asked for the room by name needs a
    /// result even if no match began, so `unplayed` makes a match for that case.
    pub(super) fn close(&mut self, goodbye: Goodbye, unplayed: impl FnOnce() -> Match) -> Option<Match> {
        if matches!(self.stage, Stage::Waiting { .. }) && self.schedule.wait.is_some() && !self.has_had_a_match {
            self.start(unplayed());
        }
        self.move_to(Stage::Closing(goodbye))
    }

    /// Enters the stage `next`, and returns the match that was being played, if one was.
    fn move_to(&mut self, next: Stage) -> Option<Match> {
        if let Stage::Playing(ended) = std::mem::replace(&mut self.stage, next) { Some(ended) } else { None }
    }
}
