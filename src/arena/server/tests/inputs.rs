//! Tests of how the room queues and plays inputs that are repeated, early, late, sent in a burst or malformed.

use super::*;

#[test]
fn one_click_sent_three_times_over_five_catch_up_ticks_is_one_shot() {
    let mut rig = facing(json!({}));
    let mut inputs = vec![rig.shot(A, AT_B, 97)];
    inputs.extend((102..=105).map(|tick| rig.input(A, tick, Intent::default())));
    let mut verdicts: Vec<_> = (0..4).flat_map(|_| rig.tick()).collect();
    for _ in 0..3 {
        rig.send(A, &inputs);
        verdicts.extend(rig.tick());
    }
    assert_eq!((verdicts.len(), rig.health(B)), (1, 80));
}

#[test]
fn an_early_input_fires_from_its_own_ticks_position() {
    let mut rig = facing(json!({}));
    let mut inputs: Vec<_> = (101..=105).map(|tick| rig.input(A, tick, EAST)).collect();
    inputs[4].shot = Some(Shot { view: View::at(Tick(101)), aim: Aim::default(), fraction: 128 });
    rig.send(A, &inputs);
    assert!((0..4).all(|_| rig.tick().is_empty()));
    // The shot starts half way through the fourth move of 0.1 m.
    assert!((rig.tick()[0].ray.origin[0] - 0.35).abs() < 1e-4);
}

#[test]
fn a_burst_of_inputs_gains_no_distance_and_no_shots() {
    let mut rig = Rig::new(json!({}), &[[0.0; 3]]);
    let shot = rig.shot(A, AT_B, 100).shot;
    let inputs: Vec<_> = (101..=148).map(|tick| Input { shot, ..rig.input(A, tick, EAST) }).collect();
    (0..23).for_each(|_| drop(rig.tick()));
    assert_eq!(rig.x_mm(A), 0);
    rig.send(A, &inputs);
    // The room runs up to tick 148, and then for long enough to play the inputs that are still queued.
    let verdicts: Vec<_> = (0..25).flat_map(|_| rig.tick()).collect();
    assert!(rig.x_mm(A) < 4800);
    let verdicts: Vec<_> = verdicts.into_iter().chain((0..20).flat_map(|_| rig.tick())).collect();
    let fired = verdicts.iter().filter(|verdict| verdict.outcome != Outcome::Void(VoidReason::Cooldown));
    assert_eq!((rig.x_mm(A), verdicts.len(), fired.count()), (4800, 48, 8));
}

#[test]
fn no_more_than_thirty_ticks_are_caught_up_and_an_older_shot_is_still_answered() {
    let mut rig = facing(json!({}));
    let mut inputs: Vec<_> = (101..=150).map(|tick| rig.input(A, tick, EAST)).collect();
    inputs[0] = rig.shot(A, AT_B, 97);
    (0..49).for_each(|_| drop(rig.tick()));
    rig.send(A, &inputs);
    assert_eq!(
        rig.tick().iter().map(|verdict| verdict.outcome).collect::<Vec<_>>(),
        [Outcome::Void(VoidReason::Expired)]
    );
    (0..20).for_each(|_| drop(rig.tick()));
    // A has made 31 steps of 100 mm: 30 to catch up, and one for the tick in which the inputs arrived.
    assert_eq!((rig.x_mm(A), rig.health(B)), (3100, 100));
}

#[test]
fn inputs_far_ahead_are_refused_and_take_no_room() {
    let mut rig = facing(json!({}));
    for tick in [30_100, 100 + (1 << 31)] {
        (0..1000).for_each(|later| rig.send(A, &[rig.input(A, tick + later, EAST)]));
    }
    assert!(rig.out.counters.0["early_inputs"] == 2000 && rig.room.clients[&A].queue.received() == Tick(100));
    rig.run(10, &[(A, EAST)]);
    assert_eq!(rig.x_mm(A), 1000);
}

#[test]
fn garbage_from_one_player_never_panics_or_moves_another() {
    let (mut rig, mut rng) = (facing(json!({"health": 1_000_000})), crate::Rng::new(5));
    let mut refused = 0;
    for _ in 0..30 {
        for _ in 0..600 {
            let mut body = Vec::new();
            let receipt = SnapshotReceipt { newest: Some(Tick(rig.now())), ..SnapshotReceipt::default() };
            Inputs::encode(receipt, &[], [rig.shot(B, AT_A, rig.now())].iter(), &mut body);
            let at = rng.below(body.len() as u32) as usize;
            body.splice(at..=at, (0..rng.below(12)).map(|_| rng.next_u64() as u8 | (0x80 * rng.below(2) as u8)));
            refused += u32::from(rig.room.receive(B, Message { tag: tag::INPUTS, body: &body }, &mut rig.out).is_err());
        }
        rig.run(1, &[(A, EAST)]);
    }
    assert!(refused > 5000 && rig.x_mm(A) == 3000, "{refused}");
}
