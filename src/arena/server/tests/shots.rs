//! Tests of how the room judges lag-compensated shots, and of the deaths, scores and match endings that follow from
//! them.

use super::*;

#[test]
fn a_shot_at_a_players_previous_life_does_not_hurt_the_respawned_player() {
    let mut rig = facing(json!({"respawn_ms": 0}));
    rig.room.world.harm(&Harm::new(B, 100), &mut rig.out);
    rig.run(3, &[]);
    let verdict = rig.fire(A, AT_B, 95);
    assert_eq!((verdict.tick, verdict.outcome, rig.health(B)), (Tick(104), Outcome::Void(VoidReason::OldLife), 100));
}

#[test]
fn a_shot_at_a_player_who_left_does_not_hurt_the_next_player_in_that_slot() {
    let mut rig = facing(json!({}));
    rig.room.leave(B, &mut rig.out);
    rig.room.join(&Player { id: B, ..Player::default() }, &mut rig.out);
    assert_eq!((rig.fire(A, AT_B, 95).outcome, rig.health(B)), (Outcome::Void(VoidReason::OldLife), 100));
}

#[test]
fn a_shot_stamped_before_its_neighbours_is_clamped_and_misses_the_old_position() {
    let mut rig = facing(json!({}));
    rig.run(20, &[(B, EAST)]);
    rig.send(A, &[rig.input(A, 121, Intent::default())]);
    rig.run(1, &[(B, EAST)]);
    // A's last view was of tick 117, when B was at x = 1.7.
    let verdict = rig.fire(A, [0.6, 0.8, -5.0], 106);
    assert_eq!((verdict.ruling.clamp, verdict.ruling.used), (Some(Clamp::Backwards), View::at(Tick(117))));
    assert_eq!(verdict.outcome, Outcome::Miss);
}

#[test]
fn held_acknowledgements_and_a_stalled_view_never_pass_the_latency_bound() {
    let mut rig = facing(json!({}));
    rig.out.connect(A).link.rtt = Duration::from_millis(30 + 100);
    rig.run(30, &[]);
    let verdict = rig.fire(A, AT_B, 102);
    assert_eq!(verdict.ruling.clamp, Some(Clamp::Latency));
    assert!((19.0..=20.0).contains(&verdict.rewind_ticks()));
}

#[test]
fn two_lethal_shots_in_one_tick_trade_whatever_the_ids() {
    for places in [[[0.0, 0.0, 5.0], [0.0, 0.0, -5.0]], [[0.0, 0.0, -5.0], [0.0, 0.0, 5.0]]] {
        let mut rig = Rig::new(json!({"health": 20}), &places);
        for (id, [x, _, z]) in [(A, places[1]), (B, places[0])] {
            rig.send(id, &[rig.shot(id, [x, 0.8, z], 96)]);
        }
        rig.tick();
        assert_eq!([A, B].map(|id| (rig.health(id), rig.room.score(id))), [(0, 1); 2]);
    }
}

#[test]
fn a_shared_kill_goes_to_the_earlier_view_whatever_the_ids() {
    for (first, second) in [(A, B), (B, A)] {
        let mut rig = Rig::new(json!({"health": 20}), &[[-1.0, 0.0, 5.0], [1.0, 0.0, 5.0], [0.0, 0.0, -5.0]]);
        rig.send(first, &[rig.shot(first, AT_B, 94)]);
        rig.send(second, &[rig.shot(second, AT_B, 96)]);
        assert!(rig.tick().iter().all(|verdict| verdict.outcome == Outcome::Hit));
        assert_eq!([first, second].map(|id| rig.room.score(id)), [1, 0]);
    }
}

#[test]
fn a_shot_under_way_outlives_its_shooter_only_if_the_room_says_so() {
    let dead = Outcome::Void(VoidReason::DeadShooter);
    for (outlives, view, outcome) in [(false, 98, dead), (true, 98, Outcome::Hit), (true, 102, dead)] {
        let mut rig = facing(json!({"shots_outlive_shooter": outlives}));
        rig.room.world.harm(&Harm::new(A, 100), &mut rig.out);
        rig.run(3, &[]);
        assert_eq!(rig.fire(A, AT_B, view).outcome, outcome, "{outlives} {view}");
    }
}

#[test]
fn a_hit_behind_cover_says_so_and_is_void_only_past_the_limit() {
    // B stands beside the pillar at (5, 5), in A's sight, until tick 100. B is behind the pillar for the next 10 ticks.
    for (limit, outcome) in
        [(json!(null), Outcome::Hit), (json!(200), Outcome::Hit), (json!(100), Outcome::Void(VoidReason::Cover))]
    {
        let mut rig = Rig::new(json!({"cover_limit_ms": limit}), &[[5.0, 0.0, 12.0], [2.0, 0.0, 2.0]]);
        assert!(!rig.fire(A, [2.0, 0.8, 2.0], 99).behind_cover);
        rig.room.world.teleport(B, [5.0, 0.0, 2.0]);
        rig.run(9, &[]);
        let verdict = rig.fire(A, [2.0, 0.8, 2.0], 100);
        assert_eq!((verdict.outcome, verdict.behind_cover), (outcome, true), "{limit}");
    }
}

#[test]
fn a_shot_at_a_wall_is_blocked_and_a_shot_over_a_head_reports_how_far_it_missed() {
    let mut rig =
        Rig::new(json!({"weapon": [{"cooldown_ms": 0}]}), &[[5.0, 0.0, 12.0], [5.0, 0.0, 2.0], [12.0, 0.0, 12.0]]);
    let walled = rig.fire(A, [5.0, 1.62, 2.0], 99);
    assert_eq!((walled.outcome, walled.player_hit()), (Outcome::Blocked, None));
    assert!((walled.obstacle_distance().unwrap() - 6.2).abs() < 0.01);
    let high = rig.fire(A, [12.0, 1.83, 12.0], 99).near_miss.unwrap();
    assert!(high.body.id == C && high.part == 1 && (high.miss_by - 0.03).abs() < 0.002, "{high:?}");
}

#[test]
fn an_ally_blocks_unless_friendly_fire_is_on_and_killing_one_costs_a_point() {
    for (friendly_fire, outcome, score) in [(false, Outcome::Blocked, 0), (true, Outcome::Hit, -1)] {
        let settings = json!({"teams": 2, "friendly_fire": friendly_fire, "health": 20});
        let mut rig = Rig::new(settings, &[[0.0, 0.0, 5.0], [0.0, 0.0, -5.0], [0.0; 3]]);
        assert_eq!((rig.fire(A, AT_B, 99).outcome, rig.room.score(A), rig.health(B)), (outcome, score, 20));
    }
}

#[test]
fn a_match_ends_at_its_score_or_time_limit_and_then_no_shot_hurts() {
    let mut rig = facing(json!({"score_limit": 1, "health": 20, "respawn_ms": 0}));
    assert_eq!(rig.room.tick(&mut rig.out), Phase::Playing);
    rig.fire(A, AT_B, 99);
    assert_eq!(rig.room.tick(&mut rig.out), Phase::Over(EndReason::LIMIT));

    let mut rig = facing(json!({"time_limit_s": 2}));
    rig.run(19, &[]);
    assert!(!rig.room.has_reached_a_limit(Tick(119)) && rig.room.has_reached_a_limit(Tick(120)));
    rig.room.stop(&mut rig.out);
    assert_eq!(rig.fire(A, AT_B, 118).outcome, Outcome::Void(VoidReason::MatchOver));
}

#[test]
fn a_player_who_falls_out_dies_and_respawns() {
    let mut rig = facing(json!({"respawn_ms": 500}));
    rig.room.world.teleport(A, [30.0, 0.0, 0.0]);
    rig.run(70, &[]);
    assert_eq!(rig.health(A), 0);
    rig.run(30, &[]);
    assert_eq!((rig.health(A), rig.x_mm(A)), (100, 0));
}

#[test]
fn a_team_keeps_the_points_of_a_player_who_left() {
    let mut rig = Rig::new(json!({"teams": 2, "score_limit": 5}), &[[0.0; 3]; 3]);
    rig.room.world.add_score(A, 3, &mut rig.out);
    rig.room.leave(A, &mut rig.out);
    rig.room.world.add_score(C, 2, &mut rig.out);
    assert_eq!(rig.room.tick(&mut rig.out), Phase::Over(EndReason::LIMIT));
}
