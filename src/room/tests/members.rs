//! Tests of ids, teams, rejoin keys, grace periods and standings.

use super::*;
use crate::mode::Summary;
use crate::protocol::{EndReason, Winner};
use crate::room::members::Attendance;
use crate::room::standings::MAX_DEPARTED;
use crate::room::standings::Stay;

#[test]
fn a_newcomer_gets_the_lowest_free_id_of_its_role_and_the_smallest_team() {
    let mut members = Members::new(2, s(30));
    let (chosen, watching) = (
        Applicant { team: Some(1), ..applicant("a") },
        Applicant { team: Some(1), role: Role::Spectator, ..applicant("s") },
    );
    let placed = [&chosen, &chosen, &watching, &applicant("b"), &applicant("c")].map(|it| add(&mut members, it));
    assert_eq!(placed, [(0, Some(1)), (1, Some(1)), (128, None), (2, Some(0)), (3, Some(0))]);
    members.remove(PlayerId(1));
    assert_eq!(add(&mut members, &applicant("d")), (1, Some(1)));
    assert_eq!(
        members.attendance(),
        Attendance { connected_players: 4, players: 4, spectators: 1, ..Attendance::default() }
    );
}

#[test]
fn a_slot_opens_to_its_key_or_to_a_token_for_its_account_and_role_and_to_nothing_else() {
    let mut members = Members::new(0, s(30));
    ["ada", "bob"].into_iter().for_each(|account| _ = add(&mut members, &applicant(account)));
    let mut nearly = [1; 16];
    nearly[15] = 0;
    let cases = [
        (Applicant { rejoin_key: Some([1; 16]), ..applicant("eve") }, Some(1)),
        (Applicant { is_authenticated: true, ..applicant("bob") }, Some(1)),
        (applicant("bob"), None),
        (Applicant { rejoin_key: Some(nearly), is_authenticated: true, ..applicant("bob") }, None),
        (Applicant { is_authenticated: true, role: Role::Spectator, ..applicant("bob") }, None),
    ];
    for (number, (applicant, slot)) in cases.into_iter().enumerate() {
        assert_eq!(members.slot_of(&applicant), slot.map(PlayerId), "case {number}");
    }
}

#[test]
fn the_grace_period_runs_from_the_drop_and_a_return_ends_it() {
    let (mut members, id) = (Members::new(0, s(30)), PlayerId(0));
    add(&mut members, &applicant("ada"));
    assert!(members.expired(s(1000)).next().is_none());
    assert_eq!([10, 20].map(|now| members.get_mut(id).unwrap().disconnect(s(now))), [true, false]);
    assert_eq!([39, 40].map(|now| members.expired(s(now)).eq([id])), [false, true]);
    assert_eq!(members.attendance(), Attendance { connected_players: 0, players: 1, ..Attendance::default() });
    members.get_mut(id).unwrap().connect();
    assert!(members.expired(s(1000)).next().is_none());
}

#[test]
fn a_player_who_leaves_and_comes_back_has_one_line_with_its_team_and_both_scores() {
    let (mut members, mut current) = (Members::new(2, s(30)), Match::new("m".into(), 0));
    ["ada", "bob"].into_iter().for_each(|account| _ = add(&mut members, &applicant(account)));
    for (id, score) in [(PlayerId(0), 2), (PlayerId(1), 5)] {
        current.note_departure(&members.remove(id).unwrap(), stay(score));
    }
    let team = current.team_of("bob");
    current.note_return("bob", PlayerId(0));
    add(&mut members, &Applicant { team, ..applicant("bob") });
    let standings = current.standings(&members, |_| stay(1), |_| None);
    assert_eq!(standings[0].stats["kills"], 12);
    let lines: Vec<_> = standings.iter().map(|it| (it.account.as_str(), it.team, it.score, it.left)).collect();
    assert_eq!(lines, [("bob", Some(1), 6, false), ("ada", Some(0), 2, true)]);
}

#[test]
fn past_the_limit_of_leavers_those_who_scored_least_are_counted_and_not_listed() {
    let (mut members, mut current) = (Members::new(0, s(30)), Match::new("m".into(), 0));
    for number in 0..MAX_DEPARTED + 5 {
        add(&mut members, &applicant(&number.to_string()));
        current.note_departure(&members.remove(PlayerId(0)).unwrap(), stay(if number < 3 { -7 } else { 0 }));
    }
    let standings = current.standings(&members, |_| None, |_| None);
    assert_eq!((standings.len(), current.omitted_players), (MAX_DEPARTED, 5));
    assert!(standings[..3].iter().all(|it| it.score == -7));
}

fn stay(score: i32) -> Option<Stay> {
    Some(Stay { score, stats: vec![("kills", 2 * score)] })
}

#[test]
fn the_winner_is_alone_at_the_top_of_a_match_that_was_played_out_unless_the_mode_says_otherwise() {
    let winner = |teams, scores: &[i32], reason, said: Option<Option<Winner>>| {
        let (mut members, mut summary) = (Members::new(teams, s(30)), Summary::default());
        ["a", "b", "c"].into_iter().take(scores.len()).for_each(|account| _ = add(&mut members, &applicant(account)));
        said.into_iter().for_each(|winner| summary.set_winner(winner));
        let standings = Match::new("m".into(), 0).standings(&members, |id| stay(scores[id.slot()]), |_| None);
        serde_json::to_string(&MatchOutcome::new(standings, summary, teams, reason).winning_account).unwrap()
    };
    let (limit, admin) = (EndReason::LIMIT, EndReason::ADMIN);
    let plain =
        [(0, &[1, 3, 2][..]), (0, &[3, 3, 2]), (0, &[-1, -2]), (0, &[0]), (0, &[1]), (2, &[2, 3, 2]), (2, &[1, 2, 1])];
    let found = plain.map(|(teams, scores)| winner(teams, scores, limit, None));
    assert_eq!(found, ["\"b\"", "null", "\"a\"", "null", "\"a\"", "0", "null"]);
    let said =
        [None, Some(Some(Winner::Player(PlayerId(0)))), Some(Some(Winner::Team(1))), Some(Some(Winner::Team(2)))];
    assert_eq!(said.map(|said| winner(2, &[1, 5], admin, said)), ["null", "\"a\"", "1", "null"]);
    assert_eq!(winner(2, &[1, 5], limit, Some(None)), "null");
}

#[test]
fn nobody_can_take_a_bots_slot_by_its_key_or_its_account() {
    let mut members = Members::new(0, s(30));
    add(&mut members, &Applicant { is_bot: true, ..applicant("Bot 1") });
    for claim in [
        Applicant { rejoin_key: Some([0; 16]), ..applicant("x") },
        Applicant { is_authenticated: true, ..applicant("Bot 1") },
    ] {
        assert_eq!(members.slot_of(&claim), None);
    }
    assert_eq!(members.attendance(), Attendance::default());
}

#[test]
fn a_score_that_is_settled_at_the_end_goes_to_the_last_who_left_under_its_id() {
    let (mut members, mut current) = (Members::new(0, s(30)), Match::new("m".into(), 0));
    for (account, stay) in [("first", stay(1)), ("second", stay(2)), ("onlooker", None)] {
        add(&mut members, &applicant(account));
        current.note_departure(&members.remove(PlayerId(0)).unwrap(), stay);
    }
    assert!(current.standings(&members, |_| None, |_| Some(9)).iter().map(|it| it.score).eq([1, 9]));
}
