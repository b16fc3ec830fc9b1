use super::*;
use crate::hosting::members::Attendance;
use crate::hosting::standings::MAX_DEPARTED;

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
        Attendance { connected_players: 4, players: 4, spectators: 1, arriving_players: 0 }
    );
}

#[test]
fn a_slot_opens_to_its_key_or_to_a_token_for_its_account_and_role_and_to_nothing_else() {
    let mut members = Members::new(0, s(30));
    ["ada", "bob"].into_iter().for_each(|account| _ = add(&mut members, &applicant(account)));
    let mut nearly = [1; 16];
    nearly[15] = 0;
    let cases = [
        (Applicant { key: Some([1; 16]), ..applicant("eve") }, Some(1)),
        (Applicant { proven: true, ..applicant("bob") }, Some(1)),
        (applicant("bob"), None),
        (Applicant { key: Some(nearly), proven: true, ..applicant("bob") }, None),
        (Applicant { proven: true, role: Role::Spectator, ..applicant("bob") }, None),
    ];
    for (number, (applicant, slot)) in cases.into_iter().enumerate() {
        assert_eq!(members.slot_of(&applicant), slot.map(PlayerId), "case {number}");
    }
}

#[test]
fn the_grace_period_runs_from_the_drop_and_a_return_ends_it() {
    let (mut members, id) = (Members::new(0, s(30)), PlayerId(0));
    add(&mut members, &applicant("ada"));
    assert!(!members.has_expired(id, s(1000)));
    assert_eq!([10, 20].map(|now| members.get_mut(id).unwrap().disconnect(s(now))), [true, false]);
    assert_eq!([39, 40].map(|now| members.has_expired(id, s(now))), [false, true]);
    assert_eq!(members.attendance(), Attendance { connected_players: 0, players: 1, ..Attendance::default() });
    members.get_mut(id).unwrap().connect();
    assert!(!members.has_expired(id, s(1000)));
}

#[test]
fn a_player_who_leaves_and_comes_back_has_one_line_with_its_team_and_both_scores() {
    let (mut members, mut current) = (Members::new(2, s(30)), Match::new("m".into(), 0));
    ["ada", "bob"].into_iter().for_each(|account| _ = add(&mut members, &applicant(account)));
    for (id, score) in [(PlayerId(0), 2), (PlayerId(1), 5)] {
        current.note_departure(&members.remove(id).unwrap(), Some(score));
    }
    let team = current.note_return("bob", PlayerId(0));
    add(&mut members, &Applicant { team, ..applicant("bob") });
    let standings = current.standings(&members, &[(PlayerId(0), 1)], |_| None);
    let lines: Vec<_> = standings.iter().map(|it| (it.account.as_str(), it.team, it.score, it.left)).collect();
    assert_eq!(lines, [("bob", Some(1), 6, false), ("ada", Some(0), 2, true)]);
}

#[test]
fn past_the_limit_of_leavers_those_who_scored_least_are_counted_and_not_listed() {
    let (mut members, mut current) = (Members::new(0, s(30)), Match::new("m".into(), 0));
    for number in 0..MAX_DEPARTED + 5 {
        add(&mut members, &applicant(&number.to_string()));
        current.note_departure(&members.remove(PlayerId(0)).unwrap(), Some(if number < 3 { -7 } else { 0 }));
    }
    let standings = current.standings(&members, &[], |_| None);
    assert_eq!((standings.len(), current.omitted), (MAX_DEPARTED, 5));
    assert!(standings[..3].iter().all(|it| it.score == -7));
}
