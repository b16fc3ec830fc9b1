//! The methods of the [`RoomMachine`] that start and end matches, change the map between matches, and close the room.
//!
//! A room with a schedule calls these methods itself in each tick. The host calls them for a moderator, for an
//! eviction, after a panic, and for a test. The *host* is the code that drives a room and does its I/O, such as the
//! server's room task, and is never a player.
//!
//! A room's *stage* is waiting, playing, intermission or closing. A *member* is a client in the room, and an *arrival*
//! is still downloading the level. A *goodbye* is the code and reason with which connections are closed.

use std::sync::Arc;

use super::{FillRandom, RoomMachine, ServerStatus};
use crate::protocol::{CloseCode, EndReason, Goodbye, text};
use crate::room::event::{FinishedMatch, RoomEvent};
use crate::room::members::Attendance;
use crate::room::segments::SegmentBuilder;
use crate::room::stages::StageChange;
use crate::room::standings::Match;
use crate::time::Tick;

const MATCH_ID_BYTES: usize = 12;

impl RoomMachine {
    /// Starts a match with this id. No match may be in progress.
    pub(crate) fn start_match(&mut self, match_id: Arc<str>) {
        let (tick, started_us) = (self.now(), self.time.wall_us);
        self.events.push_back(RoomEvent::MatchStarted { match_id: Arc::clone(&match_id), tick, started_us });
        if self.is_recorded {
            let segments = self.segments.insert(SegmentBuilder::start(&mut self.live.out));
            for member in self.live.members.iter() {
                segments.join(&member.player, &member.account, Tick(0));
            }
        }
        self.stages.start(Match::new(Arc::clone(&match_id), started_us));
        self.live.start(match_id);
    }

    /// Ends the current match for `reason`, if there is one. The schedule decides whether another match follows.
    pub(crate) fn end_match(&mut self, reason: EndReason) {
        if let Some(ended) = self.stages.end(self.time.due) {
            self.conclude(ended, reason);
        }
    }

    /// Ends any match for `reason`, and closes the room with `goodbye`. Returns the id of the match that gets a result.
    /// A room that was asked for by name publishes a result even if no match ever began. Returns `None` if there is no
    /// result.
    pub(crate) fn close(&mut self, reason: EndReason, goodbye: Goodbye) -> Option<Arc<str>> {
        let unplayed = || Match::new(new_match_id(&mut self.fill_random), self.opened_us);
        let ended = self.stages.close(goodbye, unplayed)?;
        let match_id = Arc::clone(&ended.id);
        self.conclude(ended, reason);
        Some(match_id)
    }

    /// Closes a deserted room, because the server needs its place for another room.
    pub(crate) fn handle_eviction(&mut self) {
        let reason = if self.stages.current().is_some() { EndReason::ABANDONED } else { EndReason::CANCELLED };
        self.close(reason, Goodbye::new(CloseCode::MATCH_OVER, "the room was deserted, and the server is full"));
    }

    /// Makes any change of stage that is due. If the match must end, this method only returns the reason, so that the
    /// mode can run the tick first. An empty room calls `stop_reservations` before it closes, and stays open if that
    /// returns false because a client has been promised a place.
    pub(super) fn advance_stage(
        &mut self,
        server: ServerStatus,
        stop_reservations: impl FnOnce() -> bool,
    ) -> Option<EndReason> {
        if !self.is_scheduled {
            return None;
        }
        let attendance = Attendance { arriving_players: self.arriving_players(), ..self.live.members.attendance() };
        let is_forfeit = self.departures.have_left_one_side(self.live.members.players());
        let change = self.stages.next_change(self.time.due, server.drain_deadline, attendance, stop_reservations);
        match change.or(is_forfeit.then_some(StageChange::EndMatch(EndReason::FORFEIT)))? {
            StageChange::StartMatch => {
                let match_id = new_match_id(&mut self.fill_random);
                tracing::info!(%match_id, players = self.live.members.players().count(), "match started");
                self.start_match(match_id);
            }
            StageChange::EndIntermission if self.maps.has_several_maps() => self.change_map(),
            StageChange::EndIntermission => {}
            StageChange::EndMatch(reason) => return Some(reason),
            StageChange::Close(reason, goodbye) => _ = self.close(reason, goodbye),
        }
        None
    }

    /// Moves the room to the next map of its rotation. Members and arrivals start to load that map.
    fn change_map(&mut self) {
        self.map_changes += 1;
        let blueprint = self.maps.blueprint(self.map_changes);
        tracing::info!(map = blueprint.map_name, "map changed");
        if let Some(bots) = &self.bots {
            bots.share_level(blueprint.level.as_ref());
        }
        for waiting in self.arrivals.values_mut() {
            waiting.set_level(blueprint.level.as_ref());
        }
        let mut seed = [0; 8];
        (self.fill_random)(&mut seed);
        self.live.change_map(self.maps.open(self.map_changes, u64::from_le_bytes(seed)), blueprint);
    }

    /// Decides the outcome of `ended`, finishes its recording, and tells the clients, the mode and the host.
    fn conclude(&mut self, ended: Match, reason: EndReason) {
        let outcome = self.live.decide_outcome(&ended, reason);
        let last_segment = self.segments.take().and_then(|segments| segments.finish(&mut self.live.out));
        self.events.extend(last_segment.map(RoomEvent::SegmentRecorded));
        // The event is queued before the mode is called, so that the result is published even if the mode panics.
        self.events.push_back(RoomEvent::MatchEnded(Box::new(FinishedMatch {
            id: ended.id,
            started_us: ended.started_us,
            omitted_players: ended.omitted_players,
            outcome: outcome.clone(),
        })));
        self.live.stop(&outcome);
    }
}

/// Returns a random match id, in hexadecimal.
fn new_match_id(fill_random: &mut FillRandom) -> Arc<str> {
    let mut bytes = [0; MATCH_ID_BYTES];
    fill_random(&mut bytes);
    text::hex(&bytes).into()
}
