//! Tests of how the room enforces cooldowns and reloads, and of how it judges pellets and projectiles.

use super::*;

/// Has A fire `weapon` at B in each of the next `ticks` ticks, and returns each shot's outcome.
fn hold_fire(rig: &mut Rig, weapon: u8, ticks: u64) -> Vec<Outcome> {
    let mut once = |_| {
        let input = rig.shot(A, AT_B, rig.now());
        rig.send(A, &[Input { intent: Intent { weapon, ..input.intent }, ..input }]);
        rig.run(1, &[])[0].outcome
    };
    (0..ticks).map(&mut once).collect()
}

/// Returns the index of each hit in `outcomes`.
fn hit_ticks(outcomes: &[Outcome]) -> Vec<usize> {
    (0..outcomes.len()).filter(|&tick| outcomes[tick] == Outcome::Hit).collect()
}

#[test]
fn the_default_weapon_fires_ten_times_a_second_for_ever() {
    let mut rig = facing(json!({"health": 1_000_000}));
    assert_eq!(hit_ticks(&hold_fire(&mut rig, 0, 3600)).len(), 600);
    assert_eq!(rig.health(B), 1_000_000 - 600 * 20);
}

#[test]
fn an_empty_magazine_reloads_and_a_switch_skips_neither_cooldown_nor_reload() {
    let settings = json!({"health": 1000, "weapon": [{"magazine": 2, "reload_ms": 500}, {"damage": 7}]});
    let outcomes = hold_fire(&mut facing(settings.clone()), 0, 45);
    assert_eq!((hit_ticks(&outcomes), outcomes[20]), (vec![0, 6, 36, 42], Outcome::Void(VoidReason::Reloading)));

    let mut rig = facing(settings);
    hold_fire(&mut rig, 0, 7);
    assert_eq!(hit_ticks(&hold_fire(&mut rig, 1, 6)), [5]);
    assert_eq!((hit_ticks(&hold_fire(&mut rig, 0, 31)), rig.health(B)), (vec![30], 1000 - 3 * 20 - 7));
}

#[test]
fn each_pellet_has_a_verdict_and_a_part_multiplies_its_damage() {
    let head = json!({"standing": [{"name": "head", "a": [0, 0.8, 0], "radius": 0.4, "multiplier": 1.5}]});
    let mut rig = facing(json!({"health": 1000, "hitbox": head, "weapon": [{"pellets": 32, "spread_degrees": 3.2}]}));
    rig.send(A, &[rig.shot(A, AT_B, 99)]);
    let verdicts = rig.tick();
    let hits = verdicts.iter().filter(|verdict| verdict.outcome == Outcome::Hit).count() as u32;
    // The cone is 0.56 m in radius at the target, so the ball covers half of it.
    assert!(verdicts.len() == 32 && (9..=23).contains(&hits), "{hits}");
    assert_eq!(rig.health(B), 1000 - 30 * hits);
}

#[test]
fn a_projectile_meets_each_tick_of_history_in_turn() {
    // The projectile flies 1 m a tick from the view at tick 110, so it reaches B's line, 10 m away, at tick 119 or 120.
    // B is then at x = 1.95.
    for (x, outcome) in [(1.95, Outcome::Hit), (1.0, Outcome::Miss), (2.7, Outcome::Miss)] {
        let mut rig = facing(json!({"weapon": [{"projectile": {"speed": 60}}]}));
        rig.run(15, &[(B, EAST)]);
        rig.send(A, &[rig.shot(A, [x, 0.8, -5.0], 110)]);
        let [verdict] = rig.run(60, &[(B, EAST)])[..] else { panic!("not one verdict") };
        assert_eq!((verdict.outcome, verdict.rewind_ticks()), (outcome, 6.0), "{x}");
        assert!(outcome == Outcome::Miss || (119..=120).contains(&verdict.tick.0));
    }
}

#[test]
fn a_player_who_walks_onto_a_slow_projectile_is_hit() {
    let mut rig =
        Rig::new(json!({"weapon": [{"range": 20, "projectile": {"speed": 2}}]}), &[[0.0; 3], [-6.0, 0.0, -1.9]]);
    rig.send(A, &[rig.shot(A, [0.0, 0.8, -2.0], 100)]);
    assert_eq!(rig.run(90, &[(B, EAST)]).iter().map(|verdict| verdict.outcome).collect::<Vec<_>>(), [Outcome::Hit]);
}

#[test]
fn the_projectile_of_a_player_who_left_is_void() {
    let mut rig = facing(json!({"weapon": [{"projectile": {"speed": 30}}]}));
    rig.send(A, &[rig.shot(A, AT_B, 100)]);
    rig.run(2, &[]);
    rig.room.leave(A, &mut rig.out);
    assert_eq!((rig.run(60, &[])[0].outcome, rig.health(B)), (Outcome::Void(VoidReason::DeadShooter), 100));
}

#[test]
fn players_who_fill_the_sky_with_pellets_void_only_their_own_shots() {
    let weapon = json!({"pellets": 32, "cooldown_ms": 0, "projectile": {"speed": 20}, "damage": 0});
    let mut rig = Rig::new(json!({"weapon": [weapon]}), &[[0.0, 0.0, 5.0], [0.0, 0.0, -5.0], [0.0, 0.0, -3.0]]);
    let mut verdicts = Vec::new();
    for _ in 0..100 {
        for (id, point) in [(A, [0.0, 90.0, 5.0]), (B, [0.0, 90.0, -5.0]), (C, AT_B)] {
            rig.send(id, &[rig.shot(id, point, rig.now())]);
        }
        verdicts.extend(rig.tick());
    }
    let voids =
        |id| verdicts.iter().filter(|it| it.shooter == id && it.outcome == Outcome::Void(VoidReason::Other)).count();
    // A and B each fire 3200 pellets, of which only 2048 may be in flight at once.
    assert_eq!([A, B, C].map(voids), [3200 - 2048, 3200 - 2048, 0]);
    assert!(verdicts.iter().filter(|it| it.shooter == C && it.outcome == Outcome::Hit).count() > 2900);
}

#[test]
fn a_player_whom_a_snapshot_deferred_is_safe_from_a_ray_and_not_from_a_rocket() {
    for (weapon, outcome) in [(json!({}), Outcome::Miss), (json!({"projectile": {"speed": 30}}), Outcome::Hit)] {
        // A's datagram grows until the snapshot has room for A's own state and body. It then has no room for B.
        let smallest_snapshot = |datagram_bytes| {
            let mut rig = facing(json!({"weapon": [weapon]}));
            rig.out.mailbox(A).unwrap().datagram.clear();
            rig.out.mailbox(A).unwrap().link.datagram_bytes = datagram_bytes;
            rig.run(1, &[]);
            let is_sent = !rig.out.mailbox(A).unwrap().datagram.is_empty();
            let listed = rig.room.clients[&A].snapshots.visible(View::at(Tick(101)));
            (is_sent && listed.contains(A.slot())).then_some((rig, listed))
        };
        let (mut rig, listed) = (1..100).find_map(smallest_snapshot).unwrap();
        assert!(!listed.contains(B.slot()));
        rig.send(A, &[rig.shot(A, AT_B, 101)]);
        assert_eq!(rig.run(40, &[])[0].outcome, outcome);
    }
}

#[test]
fn a_projectile_that_was_fired_before_a_match_began_is_void() {
    // The shot is fired either between two matches, or in a match that the next follows at once.
    for ticks_between in [20, 0] {
        let mut rig = facing(json!({"weapon": [{"projectile": {"speed": 20}}]}));
        if ticks_between > 0 {
            rig.room.stop(&mut rig.out);
        }
        rig.send(A, &[rig.shot(A, AT_B, 100)]);
        assert_eq!(rig.run(ticks_between.max(1), &[]), []);
        rig.room.stop(&mut rig.out);
        rig.room.start(&mut rig.out);
        let outcomes: Vec<_> = rig.run(60, &[]).iter().map(|verdict| verdict.outcome).collect();
        assert_eq!((outcomes, rig.health(B)), (vec![Outcome::Void(VoidReason::MatchOver)], 100));
    }
}
