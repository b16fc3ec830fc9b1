//! Tests of shots at bodies that overlap each other or the level, and of where and on which team players spawn.

use super::*;

const CROUCH: Intent = Intent { walk: [0; 2], buttons: Buttons::CROUCH, ..EAST };

/// Returns a level that has a floor and one more quad, `sheet`, which has no thickness.
fn level_with_floor_and(sheet: [[f32; 3]; 4]) -> Arc<Level> {
    let mut mesh = Vec::new();
    yard::add_quad(&mut mesh, [[-20.0, 0.0, -20.0], [-20.0, 0.0, 20.0], [20.0, 0.0, 20.0], [20.0, 0.0, -20.0]]);
    yard::add_quad(&mut mesh, sheet);
    Arc::new(Level::new(&mesh).unwrap())
}

#[test]
fn a_shot_from_inside_a_body_hits_that_body_unless_the_shooter_faces_away() {
    for weapon in [json!({}), json!({"projectile": {"speed": 5}, "range": 5})] {
        // The cases combine four distances, six directions and two stances.
        for (metres, turn, stance) in
            (0..48).map(|n| ([0.05, 0.15, 0.3, 0.39][n % 4], n / 4 % 6, [CROUCH, Intent::default()][n / 24]))
        {
            let (sin, cos) = (turn as f32).sin_cos();
            let outcome = |side: f32| {
                let mut rig = Rig::new(json!({"weapon": [weapon]}), &[[0.0; 3], [metres * cos, 0.0, metres * sin]]);
                rig.run(1, &[(A, stance)]);
                // A aims at the height of its own eye, towards B if `side` is 1 and away from B if `side` is -1.
                let height = if stance == CROUCH { 1.05 } else { 1.61 };
                rig.send(A, &[rig.shot(A, [side * metres * cos, height, side * metres * sin], 100)]);
                rig.run(70, &[])[0].outcome
            };
            assert_eq!([1.0, -1.0].map(outcome), [Outcome::Hit, Outcome::Miss], "{weapon} {metres} {turn} {stance:?}");
        }
    }
}

#[test]
fn two_players_who_share_a_spawn_shoot_past_each_other() {
    let mut rig = Rig::new(json!({}), &[[0.0, 0.0, 5.0], [0.0, 0.0, 5.0], [0.0, 0.0, -5.0]]);
    assert_eq!(rig.fire(A, AT_B, 99).player_hit().map(|hit| hit.body.id), Some(C));
}

#[test]
fn a_head_that_pokes_through_a_ceiling_cannot_be_hit_from_upstairs() {
    let tall = json!({"standing": [{"name": "head", "a": [0, 1.9, 0], "radius": 0.2}]});
    let jump = Intent { buttons: Buttons::JUMP, ..Intent::default() };
    for (hitbox, weapon) in
        [(None, json!({})), (Some(&tall), json!({})), (Some(&tall), json!({"projectile": {"speed": 90}}))]
    {
        let mut settings = json!({"weapon": [weapon]});
        settings["weapon"][0]["cooldown_ms"] = json!(0);
        hitbox.inspect(|&hitbox| settings["hitbox"] = hitbox.clone());
        let ceiling = level_with_floor_and([[-9.0, 2.6, -9.0], [-9.0, 2.6, 9.0], [9.0, 2.6, 9.0], [9.0, 2.6, -9.0]]);
        let mut rig = Rig::on(ceiling, settings, &[[3.0, 2.6, 0.0], [0.0; 3]]);
        let mut verdicts = Vec::new();
        for tick in 0..140 {
            rig.send(A, &[rig.shot(A, [0.0, 2.6 + 0.002 * (tick % 7) as f32, 0.0], rig.now())]);
            verdicts.extend(rig.run(1, &[(B, jump)]));
        }
        assert!(verdicts.iter().any(|verdict| verdict.outcome == Outcome::Blocked), "{hitbox:?} {weapon}");
        assert!(
            verdicts.len() > 130 && verdicts.iter().all(|verdict| verdict.player_hit().is_none()),
            "{hitbox:?} {weapon}"
        );
    }
}

#[test]
fn an_arm_through_a_wall_is_passed_by_and_one_in_the_open_is_hit() {
    let parts = json!({"standing": [{"name": "arms", "a": [-0.9, 1.3, 0], "b": [0.9, 1.3, 0], "radius": 0.1}]});
    let wall = level_with_floor_and([[0.5, 0.0, -9.0], [0.5, 0.0, 9.0], [0.5, 3.0, 9.0], [0.5, 3.0, -9.0]]);
    for (x, target) in [(0.8, C), (-0.8, B)] {
        // The ray runs along the wall, through B's arm and then C's.
        let places = [[x, 0.0, 5.0], [0.0; 3], [x * 2.0, 0.0, -1.0]];
        let mut rig = Rig::on(Arc::clone(&wall), json!({"hitbox": parts}), &places);
        assert_eq!(rig.fire(A, [x, 1.3, -0.5], 99).player_hit().map(|hit| hit.body.id), Some(target));
    }
}

#[test]
fn teams_that_share_spawns_start_apart() {
    let spawns = json!([[-9, 0, -9], [9, 0, 9], [-9, 0, 9], [9, 0, -9]]);
    let cases = [
        json!({"teams": 2, "spawns": spawns}),
        json!({"teams": 4, "spawns": spawns}),
        json!({"teams": 2, "team_spawns": [spawns]}),
        json!({"teams": 3, "spawns": spawns, "team_spawns": [[[0, 0, 0], [0, 0, 2]]]}),
    ];
    for settings in cases {
        let rules = Rules::for_test(settings.clone());
        let spawns = Arc::new(Spawns::new(rules.settings(), &yard::map(0).unwrap()).unwrap());
        let (teams, mut world) = (rules.settings().teams, World::new(rules, spawns, Arc::new([]), 1));
        let (mut hooks, mut out) = (Hooks::new(Deathmatch {}), Outbox::default());
        for id in 0..4 {
            hooks.join(
                &Player { id: PlayerId(id), team: Some(id as u8 % teams), ..Player::default() },
                &mut world,
                &mut out,
            );
        }
        hooks.start(&mut world, &mut out);
        let places: std::collections::BTreeSet<_> = world.players().map(|(_, pose)| pose.position_mm).collect();
        assert_eq!(places.len(), 4, "{settings}");
    }
}

#[test]
fn in_a_room_with_no_teams_a_tokens_team_makes_no_allies() {
    let mut rig = facing(json!({"health": 20}));
    for id in [A, B] {
        rig.room.leave(id, &mut rig.out);
        rig.room.join(&Player { id, team: Some(7), ..Player::default() }, &mut rig.out);
    }
    rig.run(5, &[]);
    assert_eq!((rig.fire(A, AT_B, 104).outcome, rig.room.score(A)), (Outcome::Hit, 1));
}
