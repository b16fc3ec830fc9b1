//! A weapon's `cooldown_ms`, as the server enforces it and its client predicts it.

use super::*;

/// A holds its trigger for `ticks`. Returns the tick of each of its shots, all of which the server must allow.
fn hold_the_trigger(yard: &mut Yard, ticks: u64) -> Vec<u64> {
    let mut shots = Vec::new();
    yard.0.run_with(ticks, |_, client, _| shots.extend(client.fire().ok().map(|fired| fired.shot)));
    let verdicts = yard.verdicts(3 * ONE_WAY_TICKS);
    assert!(verdicts.iter().map(|verdict| verdict.shot).eq(shots.iter().copied()));
    assert!(verdicts.iter().all(|verdict| !matches!(verdict.outcome, Outcome::Void(_))));
    shots
}

fn yard(cooldown_ms: u64, own_cooldown: bool) -> Yard {
    Yard::new(json!({"weapon": [{"cooldown_ms": cooldown_ms, "own_cooldown": own_cooldown}]}), &[[0.0; 3]])
}

#[test]
fn each_shot_of_a_held_trigger_comes_in_the_first_tick_that_is_not_early() {
    for (cooldown_ms, in_a_minute) in [(75, 800), (90, 667), (17, 3529), (40, 1500), (100, 600), (1010, 60)] {
        let mut yard = yard(cooldown_ms, cooldown_ms == 40);
        let shots = hold_the_trigger(&mut yard, 3600);
        assert_eq!(shots.len(), in_a_minute, "{cooldown_ms} ms");
        for (count, shot) in (0..).zip(&shots) {
            assert_eq!(shot - shots[0], (count * cooldown_ms * 60).div_ceil(1000), "{cooldown_ms} ms, shot {count}");
        }
        yard.assert_predicted();
    }
}

#[test]
fn idle_time_banks_nothing() {
    // 75 ms is 4.5 ticks. A burst of an odd number of shots ends with half a tick in hand.
    let mut yard = yard(75, false);
    for ticks in [1, 11, 7, 20] {
        let shots = hold_the_trigger(&mut yard, ticks);
        let after_the_first = Vec::from_iter(shots.iter().map(|shot| shot - shots[0]));
        assert_eq!(after_the_first, [0, 5, 9, 14, 18][..shots.len()]);
        assert_eq!(shots.len() as u64, 1 + (ticks - 1) * 2 / 9);
    }
}
