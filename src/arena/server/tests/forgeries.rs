//! Tests that a client which forges its inputs gains nothing from blasts or from aimed messages.

use super::*;

/// Returns a match in which A and B face each other with rocket launchers.
fn rocket_match() -> Rig {
    let weapon = json!({"projectile": {"speed": 30}, "splash": {"radius": 4, "knockback": 10}});
    facing(json!({"health": 1000, "weapon": [weapon]}))
}

/// Returns the height of A's feet, in millimetres.
fn height_mm(rig: &Rig) -> i32 {
    rig.room.world.state(A).unwrap().position_mm[1]
}

#[test]
fn a_shot_that_is_made_void_on_purpose_gives_no_free_rocket_jump() {
    // An input that names the wrong life makes its shot void.
    for (life_offset, expected) in [(0, (true, 990)), (1, (false, 1000))] {
        let mut rig = rocket_match();
        let input = rig.shot(A, [0.0, 0.0, 5.0], 100);
        rig.send(A, &[Input { life: input.life + life_offset, ..input }]);
        rig.run(20, &[]);
        assert_eq!((height_mm(&rig) > 0, rig.health(A)), expected);
    }
}

#[test]
fn holding_inputs_back_around_a_rocket_jump_does_not_dodge_its_damage() {
    for held_ticks in 0..25 {
        let mut rig = rocket_match();
        let first = rig.shot(A, [0.0, 0.0, 5.0], 100);
        let rest = (1..40).map(|later| rig.input(A, first.tick.0 + later, Intent::default()));
        let inputs: Vec<_> = [first].into_iter().chain(rest).collect();
        rig.run_without(A, held_ticks);
        rig.send(A, &inputs);
        rig.run_without(A, 15);
        assert!(height_mm(&rig) > 1000 && (990..=991).contains(&rig.health(A)), "{held_ticks}: {}", rig.health(A));
    }
}

#[test]
fn an_aimed_messages_view_is_bounded_as_a_shots_is_and_a_repeat_is_not_taken_twice() {
    let mut rig = facing(json!({"rewind_stray_ms": 20}));
    rig.run_without(C, 200);
    let tick = rig.now() + 1;
    let claims = [tick - 5, tick - 30, tick + 9].map(|view| {
        let shot = Shot { view: View::at(Tick(view)), aim: Aim::default(), fraction: 0 };
        AimedMessage { tick: Tick(tick), shot, tag: 64, body: Vec::new() }
    });
    let mut body = Vec::new();
    Inputs::encode(SnapshotReceipt::default(), &claims, [rig.input(A, tick, Intent::default())].iter(), &mut body);
    rig.out.now = Tick(tick);
    for _ in 0..2 {
        rig.room.receive(A, Message { tag: tag::INPUTS, body: &body }, &mut rig.out).unwrap();
    }
    rig.room.move_players(&mut rig.out);
    let ruled: Vec<_> =
        rig.room.aimed.iter().map(|(from, _)| (from.clamp, from.view.time().since(Tick(tick - 5).into()))).collect();
    assert_eq!(ruled.iter().map(|(clamp, _)| clamp.is_some()).collect::<Vec<_>>(), [false, true, true]);
    assert!(ruled.iter().all(|(_, ticks)| ticks.abs() < 1.3), "{ruled:?}");
}
