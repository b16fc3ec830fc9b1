//! Tests of a weapon's `cooldown_ms`, as the server enforces it and the client predicts it. A cooldown need not be a
//! whole number of ticks.

use super::*;

/// Has A hold its trigger for `ticks` ticks, and asserts that the server allows every shot. Returns the tick of each
/// shot.
fn hold_the_trigger(yard: &mut Yard, ticks: u64) -> Vec<u64> {
    let mut shots = Vec::new();
    yard.0.run_with(ticks, |_, client, _| shots.extend(client.fire().ok().map(|fired| fired.shot)));
    let verdicts = yard.verdicts(3 * ONE_WAY_TICKS);
    assert!(verdicts.iter().map(|verdict| verdict.shot).eq(shots.iter().copied()));
    assert!(verdicts.iter().all(|verdict| !matches!(verdict.outcome, Outcome::Void(_))));
    shots
}

/// Returns a match in which A is alone, with one weapon that has these two settings.
fn match_with_cooldown(cooldown_ms: u64, own_cooldown: bool) -> Yard {
    Yard::new(json!({"weapon": [{"cooldown_ms": cooldown_ms, "own_cooldown": own_cooldown}]}), &[[0.0; 3]])
}

#[test]
fn each_shot_of_a_held_trigger_comes_in_the_first_tick_that_is_not_early() {
    for (cooldown_ms, in_a_minute) in [(75, 800), (90, 667), (17, 3529), (40, 1500), (100, 600), (1010, 60)] {
        let mut yard = match_with_cooldown(cooldown_ms, cooldown_ms == 40);
        let shots = hold_the_trigger(&mut yard, 3600);
        assert_eq!(shots.len(), in_a_minute, "{cooldown_ms} ms");
        for (count, shot) in (0..).zip(&shots) {
            assert_eq!(shot - shots[0], (count * cooldown_ms * 60).div_ceil(1000), "{cooldown_ms} ms, shot {count}");
        }
        yard.assert_predicted();
    }
}

#[test]
fn a_pause_between_bursts_does_not_make_the_next_burst_faster() {
    // 75 ms is 4.5 ticks. A burst of an odd number of shots ends with half a tick left over, which the next burst must
    // not use.
    let mut yard = match_with_cooldown(75, false);
    for ticks in [1, 11, 7, 20] {
        let shots = hold_the_trigger(&mut yard, ticks);
        let after_the_first = Vec::from_iter(shots.iter().map(|shot| shot - shots[0]));
        assert_eq!(after_the_first, [0, 5, 9, 14, 18][..shots.len()]);
        assert_eq!(shots.len() as u64, 1 + (ticks - 1) * 2 / 9);
    }
}
