//! Tests of when matches start and end, and when a room closes.

use super::*;
use crate::protocol::{CloseCode, EndReason, Goodbye};
use crate::room::members::Attendance;
use crate::room::stages::{StageChange, Stages};

const NAMED: Schedule = Schedule { min_players: 2, wait: Some(Duration::from_secs(60)), intermission: None };
const OPEN: Schedule = Schedule { min_players: 2, wait: None, intermission: Some(Duration::from_secs(5)) };

fn players(connected_players: usize, players: usize) -> Attendance {
    Attendance { connected_players, players, ..Attendance::default() }
}

fn playing(schedule: Schedule) -> Stages {
    let mut stages = Stages::new(schedule, s(0));
    stages.start(Match::new("played".into(), 0));
    stages
}

fn closes_as(change: Option<StageChange>) -> Option<(EndReason, CloseCode)> {
    if let StageChange::Close(reason, goodbye) = change? { Some((reason, goodbye.code)) } else { None }
}

#[test]
fn a_match_starts_with_enough_connected_players_and_is_abandoned_only_when_no_slot_is_held() {
    let due = |mut stages: Stages, attendance| stages.next_change(s(1), None, attendance, || true);
    let waiting = || Stages::new(OPEN, s(0));
    assert_eq!([due(waiting(), players(1, 2)), due(waiting(), players(2, 2))], [None, Some(StageChange::StartMatch)]);
    assert_eq!(due(playing(OPEN), players(0, 1)), None);
    assert_eq!(due(playing(OPEN), players(0, 0)), Some(StageChange::EndMatch(EndReason::ABANDONED)));
}

#[test]
fn only_a_named_room_tires_of_waiting_and_is_owed_a_result_for_it() {
    for (schedule, is_named) in [(NAMED, true), (OPEN, false)] {
        let mut stages = Stages::new(schedule, s(10));
        assert_eq!(stages.next_change(s(69), None, players(1, 1), || true), None);
        let cancelled = closes_as(stages.next_change(s(70), None, players(1, 1), || true));
        assert_eq!(cancelled, is_named.then_some((EndReason::CANCELLED, CloseCode::MATCH_OVER)));
        let owed = stages.close(Goodbye::new(CloseCode::MATCH_OVER, "no"), || Match::new("unplayed".into(), 0));
        assert_eq!((owed.is_some(), stages.name()), (is_named, "closing"));
    }
}

#[test]
fn an_empty_room_closes_unless_someone_is_on_the_way_in_or_watching() {
    let due = |attendance, door: bool| Stages::new(OPEN, s(0)).next_change(s(1), None, attendance, || door).is_some();
    let watched = Attendance { spectators: 1, ..players(0, 0) };
    assert_eq!([due(players(0, 0), true), due(players(0, 0), false), due(watched, true)], [true, false, false]);
}

#[test]
fn a_rematch_follows_the_intermission_and_a_room_without_one_closes() {
    let mut stages = playing(OPEN);
    assert_eq!([100, 101].map(|now| stages.end(s(now)).is_some()), [true, false]);
    let due = [104, 105, 105].map(|now| (stages.next_change(s(now), None, players(2, 2), || true), stages.name()));
    assert_eq!(
        due,
        [
            (None, "intermission"),
            (Some(StageChange::EndIntermission), "waiting"),
            (Some(StageChange::StartMatch), "waiting")
        ]
    );

    let mut stages = playing(NAMED);
    stages.end(s(100));
    assert_eq!(stages.goodbye().map(|goodbye| goodbye.code), Some(CloseCode::MATCH_OVER));
    assert!(stages.close(Goodbye::new(CloseCode::SHUTDOWN, ""), || unreachable!("it has had its result")).is_none());
}

#[test]
fn a_drain_closes_a_waiting_room_at_once_and_a_playing_one_at_its_deadline() {
    let shutdown = Some((EndReason::SHUTDOWN, CloseCode::SHUTDOWN));
    let due = |mut stages: Stages, now| closes_as(stages.next_change(s(now), Some(s(9)), players(2, 2), || true));
    assert_eq!(
        [due(Stages::new(OPEN, s(0)), 1), due(playing(OPEN), 8), due(playing(OPEN), 9)],
        [shutdown, None, shutdown]
    );
}

#[test]
fn a_match_waits_twenty_seconds_for_those_who_are_loading_its_map_and_is_never_cancelled_for_them() {
    let due = |now, connected| {
        let attendance = Attendance { loading_players: 1, ..players(connected, 3) };
        Stages::new(NAMED, s(0)).next_change(s(now), None, attendance, || true)
    };
    assert_eq!([due(19, 2), due(20, 2), due(90, 1)], [None, Some(StageChange::StartMatch), None]);
}
