//! A room's stages: waiting for players, playing, the pause before the next match, and closing.

use std::time::Duration;

use super::members::Attendance;
use super::standings::Match;
use crate::protocol::{CloseCode, EndReason, Goodbye};

/// After a change of map, how long the next match waits for players who are still loading it.
const LOADING_PATIENCE: Duration = Duration::from_secs(20);

/// When a room's matches start and end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub(crate) min_players: usize,
    /// How long a room that a matchmaker named waits for them. Any other waits for ever.
    pub(crate) wait: Option<Duration>,
    /// The pause before the next match, if there is to be one.
    pub(crate) intermission: Option<Duration>,
}

#[derive(Debug)]
enum Stage {
    Waiting {
        since: Duration,
    },
    Playing(Match),
    Intermission {
        until: Duration,
    },
    /// The room closes at the end of this tick.
    Closing(Goodbye),
}

/// What is due to happen.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Change {
    Start,
    /// The pause after a match is over.
    Resume,
    End(EndReason),
    Close(EndReason, Goodbye),
}

#[derive(Debug)]
pub(crate) struct Stages {
    schedule: Schedule,
    stage: Stage,
    has_had_a_match: bool,
}

impl Stages {
    pub(crate) fn new(schedule: Schedule, now: Duration) -> Stages {
        Stages { schedule, stage: Stage::Waiting { since: now }, has_had_a_match: false }
    }

    /// The stage's name in `/rooms`.
    pub(crate) fn name(&self) -> &'static str {
        match self.stage {
            Stage::Waiting { .. } => "waiting",
            Stage::Playing(_) => "playing",
            Stage::Intermission { .. } => "intermission",
            Stage::Closing(_) => "closing",
        }
    }

    pub(crate) fn current(&self) -> Option<&Match> {
        if let Stage::Playing(current) = &self.stage { Some(current) } else { None }
    }

    pub(crate) fn current_mut(&mut self) -> Option<&mut Match> {
        if let Stage::Playing(current) = &mut self.stage { Some(current) } else { None }
    }

    /// What the clients are to be told, once the room is closing.
    pub(crate) fn goodbye(&self) -> Option<&Goodbye> {
        if let Stage::Closing(goodbye) = &self.stage { Some(goodbye) } else { None }
    }

    /// Call it in each tick. `drain` is when a server that is stopping ends its last matches. `shut_the_door` is asked
    /// when the room is empty, and returns false if someone is already on the way in.
    pub(crate) fn due(
        &mut self,
        now: Duration,
        drain: Option<Duration>,
        attendance: Attendance,
        shut_the_door: impl FnOnce() -> bool,
    ) -> Option<Change> {
        let cancel = |why: &str| Some(Change::Close(EndReason::CANCELLED, Goodbye::new(CloseCode::MATCH_OVER, why)));
        match self.stage {
            Stage::Closing(_) => None,
            _ if drain.is_some_and(|deadline| now >= deadline || self.current().is_none()) => {
                let goodbye = Goodbye::new(CloseCode::SHUTDOWN, "the server is shutting down");
                Some(Change::Close(EndReason::SHUTDOWN, goodbye))
            }
            Stage::Playing(_) if attendance.players == 0 => Some(Change::End(EndReason::ABANDONED)),
            Stage::Waiting { since } if attendance.loading_players > 0 && now < since + LOADING_PATIENCE => None,
            Stage::Waiting { .. } if attendance.connected_players >= self.schedule.min_players => Some(Change::Start),
            _ if attendance == Attendance::default() && shut_the_door() => cancel("everyone has left"),
            Stage::Waiting { .. } if attendance.arriving_players + attendance.loading_players > 0 => None,
            Stage::Waiting { since } if self.schedule.wait.is_some_and(|wait| now >= since + wait) => {
                cancel("the match was cancelled, since too few players came in time")
            }
            Stage::Intermission { until } if now >= until => {
                self.stage = Stage::Waiting { since: now };
                Some(Change::Resume)
            }
            _ => None,
        }
    }

    pub(crate) fn start(&mut self, current: Match) {
        (self.stage, self.has_had_a_match) = (Stage::Playing(current), true);
    }

    /// Ends the match in the ordinary way, and returns it. Another follows, if the schedule says so.
    pub(crate) fn end(&mut self, now: Duration) -> Option<Match> {
        self.current()?;
        self.move_to(match self.schedule.intermission {
            Some(pause) => Stage::Intermission { until: now + pause },
            None => Stage::Closing(Goodbye::new(CloseCode::MATCH_OVER, "the match is over")),
        })
    }

    /// Closes the room, and returns the match that needs a result. A matchmaker that named a room is owed one even if
    /// its match never began, and `unplayed` makes that.
    pub(crate) fn close(&mut self, goodbye: Goodbye, unplayed: impl FnOnce() -> Match) -> Option<Match> {
        if matches!(self.stage, Stage::Waiting { .. }) && self.schedule.wait.is_some() && !self.has_had_a_match {
            self.start(unplayed());
        }
        self.move_to(Stage::Closing(goodbye))
    }

    fn move_to(&mut self, next: Stage) -> Option<Match> {
        if let Stage::Playing(ended) = std::mem::replace(&mut self.stage, next) { Some(ended) } else { None }
    }
}
