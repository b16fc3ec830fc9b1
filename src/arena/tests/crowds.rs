//! Tests of snapshots that have no room for every body, and so defer some bodies to a later snapshot. The tests bring
//! this about by giving A's client very small datagrams in a room of 40 players.

use super::*;

const PLAYERS: usize = 40;

/// Returns a room whose players stand in a row along the X axis, 0.9 m apart, while A watches them from the south.
fn row_of_players(datagram_bytes: usize) -> Yard {
    let row = (1..PLAYERS).map(|number| [0.9 * number as f32 - 18.0, 0.0, -12.0]);
    let places: Vec<_> = [[0.0, 0.0, -8.0]].into_iter().chain(row).collect();
    let settings =
        json!({"max_players": PLAYERS, "health": 100_000, "weapon": [{"cooldown_ms": 0}], "has_cover": true});
    let mut yard = Yard::new(settings, &places);
    yard.0.conditions(A).datagram_bytes = datagram_bytes;
    yard
}

/// Runs one tick in which every player but A walks and looks in a new random direction, so that no snapshot can predict
/// their movement.
fn move_others_at_random(yard: &mut Yard, rng: &mut crate::Rng) {
    for id in (1..PLAYERS as u16).map(PlayerId) {
        let aim = Aim { yaw: rng.next_u64() as u16, pitch: 0 };
        let walk = [rng.unit() - 0.5, rng.unit() - 0.5];
        yard.0.half(id).set_controls(Controls { aim, walk, ..Controls::default() });
    }
    yard.0.run(1);
}

/// Counts the players in `scene` whose positions the client had to extrapolate.
fn count_extrapolated(scene: &Scene) -> usize {
    scene.players.iter().filter(|body| scene.details(body.id).unwrap().is_extrapolated).count()
}

#[test]
fn a_far_player_in_a_full_snapshot_comes_later_and_is_never_left_out_for_good() {
    let mut yard = row_of_players(140);
    let mut rng = crate::Rng::new(1);
    let mut ticks_extrapolated = [0; PLAYERS];
    let mut longest_extrapolation = 0;
    // Each player looks in a new direction in every tick, so its drawn yaw stays the same only while it is deferred.
    let mut drawn_yaws = [0; PLAYERS];
    let mut ticks_waited = [0; PLAYERS];
    let mut longest_wait = 0;
    for _ in 0..600 {
        move_others_at_random(&mut yard, &mut rng);
        let scene = yard.scene(A);
        assert_eq!(scene.players.len(), PLAYERS - 1);
        for body in &scene.players {
            let slot = body.id.slot();
            let is_extrapolated = scene.details(body.id).unwrap().is_extrapolated;
            ticks_extrapolated[slot] = if is_extrapolated { ticks_extrapolated[slot] + 1 } else { 0 };
            longest_extrapolation = longest_extrapolation.max(ticks_extrapolated[slot]);
            ticks_waited[slot] = if body.yaw == drawn_yaws[slot] { ticks_waited[slot] + 1 } else { 0 };
            drawn_yaws[slot] = body.yaw;
            longest_wait = longest_wait.max(ticks_waited[slot]);
        }
        for id in (1..PLAYERS as u16).map(PlayerId) {
            let drawn = yard.scene(A).player(id).unwrap().position;
            let error = distance(drawn, yard.me(id).position);
            assert!(error < 2.5, "player {id} is drawn {error} m from where it is");
        }
    }
    assert!(longest_extrapolation > 2, "the snapshots were never full");
    assert!(longest_wait <= 30, "a player waited {longest_wait} ticks for its turn");
}

#[test]
fn in_a_full_snapshot_a_player_is_hit_only_where_the_shooter_drew_it() {
    let mut yard = row_of_players(200);
    yard.0.conditions(A).loss = 0.1;
    let mut rng = crate::Rng::new(2);
    let (mut predicted, mut extrapolated) = (Vec::new(), 0);
    for _ in 0..600 {
        move_others_at_random(&mut yard, &mut rng);
        extrapolated += count_extrapolated(yard.scene(A));
        let [x, _, z] = yard.scene(A).players[rng.below(PLAYERS as u32 - 1) as usize].position;
        let fired = yard.fire(A, 0, [x + rng.unit() - 0.5, 0.8, z]);
        predicted.push((fired.shot, fired.pellets[0].player()));
    }
    let judged: Vec<_> =
        yard.verdicts(60).iter().map(|verdict| (verdict.shot, verdict.player_hit().map(|hit| hit.body.id))).collect();
    assert_eq!(judged, predicted);
    assert!(extrapolated > 1000, "the snapshots were seldom full");
    assert!(judged.iter().filter(|(_, victim)| victim.is_some()).count() > 100);
}

#[test]
fn a_player_that_the_shooter_keeps_aiming_at_can_be_hit_however_full_the_snapshots_are() {
    let mut yard = row_of_players(200);
    let mut rng = crate::Rng::new(3);
    let farthest = PlayerId(1);
    for tick in 0..150 {
        move_others_at_random(&mut yard, &mut rng);
        let [x, _, z] = yard.scene(A).player(farthest).unwrap().position;
        let aim = Aim::towards(yard.me(A).eye, [x, 0.8, z]);
        yard.0.half(A).set_controls(Controls { aim, ..Controls::default() });
        assert!(tick < 30 || !yard.scene(A).details(farthest).unwrap().is_extrapolated, "tick {tick}");
    }
    assert!(count_extrapolated(yard.scene(A)) > 0, "the snapshots were not full");
}

#[test]
fn far_cover_is_in_every_snapshot_even_when_nearer_players_are_deferred() {
    let mut yard = row_of_players(200);
    let cover = yard.with_world(|world, _| world.spawn_entity(Entity::new(COVER, [0.0, 0.0, 30.0]))).unwrap();
    let mut rng = crate::Rng::new(4);
    let mut extrapolated_players = 0;
    for tick in 0..300 {
        // The cover shuttles between two places, so any extrapolation would carry it past one of them.
        let position = [(tick % 2) as f32, 0.0, 30.0];
        PENDING_ACTIONS.with_borrow_mut(|actions| {
            actions.push(Box::new(move |world, _| world.change_entity(cover, |entity| entity.position = position)))
        });
        move_others_at_random(&mut yard, &mut rng);
        extrapolated_players += count_extrapolated(yard.scene(A));
        if tick > 30 {
            let [x, ..] = yard.scene(A).entity(cover).unwrap().position;
            assert!((0.0..=1.0).contains(&x), "at tick {tick}, the cover is drawn at {x}");
        }
    }
    assert!(extrapolated_players > 1000, "the snapshots were seldom full");
}

#[test]
fn some_effects_of_every_volley_arrive_however_full_the_snapshots_are() {
    for datagram_bytes in (160..=260).step_by(20) {
        let mut yard = row_of_players(datagram_bytes);
        let mut rng = crate::Rng::new(5);
        (0..30).for_each(|_| move_others_at_random(&mut yard, &mut rng));
        for volley in 0..4 {
            for id in (1..PLAYERS as u16).map(PlayerId) {
                yard.fire(id, 0, [0.0, 20.0, -30.0]);
            }
            let mut effects = 0;
            for _ in 0..30 {
                move_others_at_random(&mut yard, &mut rng);
                effects += yard.scene(A).effects.len();
            }
            assert!(effects > 0, "volley {volley} had no effect in datagrams of {datagram_bytes} bytes");
        }
    }
}
