//! Tests of changing and balancing teams, and of the scoreboard that each client keeps.

use std::time::Duration;

use super::*;
use crate::arena::{Scoreboard, TeamRefusal};
use crate::protocol::{EndReason, Notice, Winner};

/// Returns a match of two teams, with one player for each entry of `teams`. Each player asks to join on that team, as
/// its token would.
fn team_match(mut settings: Value, teams: &[u8]) -> Yard {
    (settings["teams"], settings["respawn_ms"]) = (json!(2), json!(500));
    let mut harness = Harness::new(&Arena::<ScriptedRules>::default(), &settings).unwrap();
    harness.start();
    for &team in teams {
        let id = harness.join(Role::Player, Some(team), ArenaClient::new).unwrap();
        harness.conditions(id).one_way_ticks = ONE_WAY_TICKS;
    }
    harness.run(30);
    Yard(harness)
}

/// Runs the match for a second, and returns each player's team. Asserts that the room, A's scoreboard and A's scene
/// agree on the teams.
fn agreed_teams(yard: &mut Yard) -> Vec<u8> {
    yard.0.run(60);
    let real = yard.with_world(|world, _| Vec::from_iter(world.players().map(|(_, pose)| pose.team.unwrap())));
    assert!(yard.0.half(A).scoreboard().rows().map(|row| row.player.team.unwrap()).eq(real.iter().copied()));
    assert!(yard.scene(A).players.iter().all(|body| body.team == Some(real[body.id.slot()])));
    assert_eq!(yard.0.half(A).player().team, Some(real[0]));
    real
}

/// Has a player ask to change to `team`, and returns the room's answer.
fn request_team(yard: &mut Yard, id: PlayerId, team: u8) -> Result<(), TeamRefusal> {
    yard.events(id);
    yard.0.half(id).ask_for_team(team);
    yard.0.run(3 * ONE_WAY_TICKS);
    let answer = |event| match event {
        Event::TeamRefused(refusal) => Some(Err(refusal)),
        Event::Notice(Notice::TeamChanged(player)) if (player.id, player.team) == (id, Some(team)) => Some(Ok(())),
        _ => None,
    };
    yard.events(id).into_iter().find_map(answer).unwrap()
}

#[test]
fn a_player_may_change_to_a_smaller_team_now_and_then_and_its_points_stay_behind() {
    assert_eq!(request_team(&mut team_match(json!({}), &[0, 0]), A, 1), Err(TeamRefusal::NotAllowed));
    let mut yard = team_match(json!({"change_teams": true}), &[0, 0, 1]);
    yard.with_world(|world, out| world.add_score(A, 3, out));
    let refused = [(C, 0), (A, 0), (A, 2)].map(|(id, team)| request_team(&mut yard, id, team).unwrap_err());
    assert_eq!(refused, [TeamRefusal::Uneven, TeamRefusal::NoSuchTeam, TeamRefusal::NoSuchTeam]);
    take_hook_log();
    assert_eq!([request_team(&mut yard, A, 1), request_team(&mut yard, A, 0)], [Ok(()), Err(TeamRefusal::TooSoon)]);
    assert_eq!(
        (agreed_teams(&mut yard), take_hook_log()),
        (vec![1, 0, 1], ["died 0 by None of rules", "spawned 0"].map(String::from).into())
    );
    let board = yard.0.half(B).scoreboard();
    assert_eq!((board.team_scores(), board.row(A).map(|row| (row.score, row.deaths))), (&[3, 0][..], Some((3, 0))));
    yard.0.run(600);
    assert_eq!(request_team(&mut yard, A, 0), Ok(()));
}

#[test]
fn uneven_teams_are_balanced_as_a_player_spawns_or_a_match_starts_and_only_if_the_room_says_so() {
    let kill = |yard: &mut Yard, id| _ = yard.with_world(move |world, out| world.harm(&Harm::new(id, 999), out));
    let mut yard = team_match(json!({}), &[0, 0, 0, 0, 0]);
    kill(&mut yard, B);
    assert_eq!(agreed_teams(&mut yard), [0; 5]);
    let mut yard = team_match(json!({"balance_teams": true}), &[0, 0, 0, 0, 0]);
    assert_eq!(agreed_teams(&mut yard), [0; 5]);
    kill(&mut yard, B);
    assert_eq!(agreed_teams(&mut yard), [0, 1, 0, 0, 0]);
    yard.0.start();
    assert_eq!(agreed_teams(&mut yard), [0, 1, 0, 0, 1]);
    kill(&mut yard, A);
    assert_eq!(agreed_teams(&mut yard), [0, 1, 0, 0, 1]);
    assert_eq!(settings_error(json!({"balance_teams": true})), "balance_teams: needs `teams` of 2 or more");
}

#[test]
fn every_client_has_the_same_scoreboard_however_late_it_came_and_a_match_starts_it_afresh() {
    let mut yard = team_match(json!({"score_limit": 5}), &[0, 1, 0]);
    yard.0.conditions(B).one_way_ticks = 3;
    yard.with_world(|world, out| {
        // A kills an enemy, and then an ally.
        world.harm(&Harm::new(B, 999).by(A), out);
        world.harm(&Harm::new(C, 999).by(A), out);
        world.add_stat(C, "assists", 2, out);
        assert_eq!([world.stat(C, "assists"), world.stat(A, "assists")], [2, 0]);
        world.add_score(B, 2, out);
        world.add_team_score(1, 1, out);
    });
    let late = yard.0.join(Role::Spectator, None, ArenaClient::new).unwrap();
    yard.0.reconnect(C);
    yard.0.run(150);
    let boards: [Scoreboard; 3] = [A, C, late].map(|id| yard.0.half(id).scoreboard().clone());
    assert!(boards[0] == boards[1] && boards[0] == boards[2], "{boards:?}");
    let line =
        |row: &crate::arena::Row| (row.score, row.kills, row.deaths, row.stats.get("assists").copied(), row.round_trip);
    let ms = |ms| Some(Duration::from_millis(ms));
    let expected = [(0, 1, 0, None, ms(166)), (2, 0, 1, None, ms(100)), (0, 0, 1, Some(2), ms(166))];
    assert_eq!((Vec::from_iter(boards[0].rows().map(line)), boards[0].team_scores()), (expected.into(), &[0, 3][..]));

    yard.with_world(|world, out| world.add_score(B, 2, out));
    let ending = yard.0.ending().unwrap().clone();
    assert_eq!(
        (ending.reason, ending.winner, ending.team_scores),
        (EndReason::LIMIT, Some(Winner::Team(1)), vec![0, 5])
    );
    yard.0.start();
    yard.0.run(20);
    let board = yard.0.half(A).scoreboard();
    assert!(board.team_scores() == [0, 0] && board.rows().all(|row| matches!(line(row), (0, 0, 0, None, _))));
}

#[test]
fn a_seventeenth_stat_is_counted_and_left_out() {
    let mut yard = team_match(json!({}), &[0]);
    // Kills and deaths take two of the 16 places for stats, which leaves 14.
    yard.with_world(|world, out| (0..15).for_each(|name| world.add_stat(A, name.to_string().leak(), 1, out)));
    yard.0.run(10);
    assert_eq!(
        (yard.0.half(A).scoreboard().row(A).unwrap().stats.len(), yard.0.counted("refused_stats")),
        (14, Some(1))
    );
}
