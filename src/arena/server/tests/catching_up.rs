//! Tests of inputs that arrive late, by accident or because a cheat withholds them. The room catches up by playing at
//! most two of a player's inputs in a tick, and the player must gain nothing from the delay.

use glam::Vec3;

use super::*;
use crate::Rng;

const WEST: Intent = Intent { walk: [-127, 0], ..EAST };

impl Rig {
    /// Returns A's inputs from the next tick on. Each of `steps` is an intent, and whether that input fires straight
    /// ahead at B.
    fn scripted_inputs(&self, steps: impl IntoIterator<Item = (Intent, bool)>) -> Vec<Input> {
        let input = |(tick, (intent, fires)): (u64, (Intent, bool))| {
            let input = self.input(A, tick, intent);
            Input { shot: Some(Shot { view: input.view, aim: Aim::default(), fraction: 0 }).filter(|_| fires), ..input }
        };
        (self.now() + 1..).zip(steps).map(input).collect()
    }

    /// Runs `ticks` ticks. In each tick, A sends the unsent `inputs` that are at least `lateness(tick)` ticks old.
    /// Returns the verdicts, and A's X coordinate in millimetres after each tick.
    fn deliver(
        &mut self,
        inputs: &[Input],
        ticks: u64,
        mut lateness: impl FnMut(u64) -> u64,
    ) -> (Vec<Verdict>, Vec<i32>) {
        let (mut verdicts, mut places) = (Vec::new(), Vec::new());
        for _ in 0..ticks {
            let (next, received) = (self.now() + 1, self.room.clients[&A].queue.received());
            let newest = Tick(next) - lateness(next);
            let due: Vec<_> = inputs.iter().filter(|it| received < it.tick && it.tick <= newest).copied().collect();
            self.send(A, &due);
            verdicts.extend(self.tick());
            places.push(self.x_mm(A));
        }
        (verdicts, places)
    }
}

/// Returns whether the room let the verdict's shot be fired, rather than voiding it.
fn was_fired(verdict: &&Verdict) -> bool {
    verdict.outcome.void_reason().is_none()
}

/// Counts the ticks in which a player moved further than one step of 100 mm. `places` has an X coordinate for each
/// tick.
fn count_jumps(places: &[i32]) -> usize {
    places.windows(2).filter(|pair| (pair[1] - pair[0]).abs() > 100).count()
}

#[test]
fn a_shot_starts_on_the_path_and_in_the_stance_that_snapshots_showed_however_inputs_are_timed() {
    let (mut shots, mut double_steps) = (0, 0);
    for seed in 0..60 {
        let mut rng = Rng::new(seed);
        let (speed, cooldown_ms) = ([6.0, 30.0][seed as usize % 2], [0, 30, 50, 100][seed as usize / 2 % 4]);
        let mut rig = facing(
            json!({"health": 1_000_000, "movement": {"speed": speed}, "weapon": [{"cooldown_ms": cooldown_ms}]}),
        );
        let (mut intent, mean_ticks_between_changes) = (EAST, 1 + rng.below(4));
        let mut inputs = Vec::new();
        for tick in 101..500 {
            if rng.below(mean_ticks_between_changes) == 0 {
                let walk = [0; 2].map(|_| [-127, 0, 127][rng.below(3) as usize]);
                (intent.walk, intent.buttons) =
                    (walk, Buttons::JUMP.when(rng.below(9) == 0) | Buttons::CROUCH.when(rng.below(3) == 0));
            }
            let input = rig.input(A, tick, intent);
            let shot = Shot { view: input.view, aim: Aim::default(), fraction: [0, 128, 255][rng.below(3) as usize] };
            inputs.extend(
                Some(Input { shot: (rng.below(4) == 0).then_some(shot), ..input }).filter(|_| rng.below(30) > 0),
            );
        }
        let mut lateness = 0u64;
        for _ in 0..400 {
            // The client holds its inputs back, or releases them one at a time, two at a time, or all at once.
            lateness = lateness.saturating_add_signed([1, 1, 1, 1, 0, 0, -1, -1, -3, -6][rng.below(10) as usize]);
            lateness += if rng.below(25) == 0 { u64::from(rng.below(28)) } else { 0 };
            let played = rig.room.clients[&A].queue.played();
            let (verdicts, _) = rig.deliver(&inputs, 1, |_| lateness);
            let (now, steps) = (rig.now(), rig.room.clients[&A].queue.played().since(played));
            assert!(steps <= 2 && verdicts.iter().filter(was_fired).count() <= 1, "seed {seed}, tick {now}");
            double_steps += u32::from(steps == 2);
            let Some(verdict) = verdicts.iter().find(was_fired) else { continue };
            let last = rig.body(A, now - 1);
            // The eye is 1.62 m above the feet when standing, and 1.1 m when crouching.
            let feet = Vec3::from(verdict.ray.origin) - Vec3::Y * [1.62, 1.1][usize::from(last.hitbox_set)];
            let earlier =
                (now - 40..now - 1).rev().map(|tick| rig.body(A, tick)).find(|it| it.position_mm != last.position_mm);
            let (a, b) = (Vec3::from(earlier.unwrap_or(last).position()), Vec3::from(last.position()));
            let along = ((feet - a).dot(b - a) / a.distance_squared(b).max(1e-12)).clamp(0.0, 1.0);
            assert!(feet.distance(a.lerp(b, along)) < 0.002, "seed {seed}, tick {now}: {feet} is not from {a} to {b}");
            shots += 1;
        }
    }
    assert!(shots > 2000 && double_steps > 2000, "{shots} shots and {double_steps} double steps");
}

#[test]
fn a_withheld_peek_is_exposed_for_at_least_half_as_long_as_an_honest_one() {
    for (out, wait, shots, edge_mm) in
        (3..9usize).flat_map(|out| (0..12usize).map(move |n| (out, n % 3, 1 + n / 3 % 2 * 2, 150 + n as i32 / 6 * 100)))
    {
        let exposure = |is_withheld: bool| {
            let mut rig = facing(json!({}));
            let standing =
                (0..wait + 6 * shots - 5).map(|tick| (Intent::default(), tick >= wait && (tick - wait) % 6 == 0));
            let peek =
                rig.scripted_inputs(
                    vec![(EAST, false); out].into_iter().chain(standing).chain(vec![(WEST, false); out]),
                );
            let last = peek.last().unwrap().tick.0;
            let (verdicts, places) = rig.deliver(&peek, 70, |now| if is_withheld && now < last { 40 } else { 0 });
            assert_eq!((verdicts.iter().filter(was_fired).count(), places[69]), (shots, 0));
            places.iter().filter(|&&x| x > edge_mm).count()
        };
        let (honest, withheld) = (exposure(false), exposure(true));
        assert!(
            withheld < honest + 1 && 2 * withheld >= honest,
            "{withheld} of {honest}: {out} {wait} {shots} {edge_mm}"
        );
    }
}

#[test]
fn five_withheld_rifle_shots_keep_their_pace_and_a_view_after_its_input_is_in_the_future() {
    // The client either sends the inputs between its shots, or leaves gaps in their place.
    for keeps_all in [true, false] {
        let mut rig = facing(json!({}));
        let mut inputs = rig.scripted_inputs((0..25).map(|tick| (Intent::default(), tick % 6 == 0)));
        inputs.retain(|input| keeps_all || input.shot.is_some());
        inputs.iter_mut().flat_map(|input| &mut input.shot).for_each(|shot| shot.view = View::at(Tick(124)));
        let (verdicts, _) = rig.deliver(&inputs, 60, |now| if now < 125 { 40 } else { 0 });
        let [first, .., fourth, fifth] = verdicts[..] else { panic!("{verdicts:?}") };
        assert!(verdicts.iter().filter(was_fired).count() == 5 && fifth.tick.since(first.tick) >= 12);
        assert!(verdicts.iter().all(|it| (it.ruling.clamp == Some(Clamp::Future)) == (it.shot < 124)), "{verdicts:?}");
        assert!(fourth.ruling.used.time() <= Tick(119).into());
    }
}

#[test]
fn the_rooms_own_wait_does_not_count_against_the_latency_bound_and_does_against_the_window() {
    // Twelve inputs come at tick 112 and the rest on time, so the shot of tick 113 waits for five or six ticks.
    for (max_rewind_ms, clamp) in [(500, None), (200, Some(Clamp::Window))] {
        let mut rig = facing(json!({"rewind_allowance_ms": 50, "max_rewind_ms": max_rewind_ms}));
        let mut inputs = rig.scripted_inputs((101..140).map(|tick| (EAST, tick == 113)));
        inputs.iter_mut().for_each(|input| input.view = View::default());
        inputs[12].shot.as_mut().unwrap().view = View::at(Tick(105));
        let (verdicts, _) = rig.deliver(&inputs, 30, |now| if now < 112 { 40 } else { 0 });
        assert!(verdicts[0].tick >= Tick(118) && verdicts[0].ruling.clamp == clamp, "{:?}", verdicts[0]);
    }
}

#[test]
fn a_link_that_keeps_losing_single_inputs_keeps_a_buffer_and_one_hiccup_leaves_none() {
    let to_and_fro =
        |rig: &Rig| rig.scripted_inputs((0..3600).map(|tick| (if tick / 60 % 2 == 0 { EAST } else { WEST }, false)));
    let mut rig = facing(json!({}));
    let (_, places) = rig.deliver(&to_and_fro(&rig), 3600, |now| u64::from(now % 50 == 0));
    assert!((1..=10).contains(&count_jumps(&places)), "{} jumps for 72 late inputs", count_jumps(&places));

    let mut rig = facing(json!({}));
    let (_, places) = rig.deliver(&to_and_fro(&rig), 30, |now| if (105..110).contains(&now) { 40 } else { 0 });
    assert_eq!((count_jumps(&places), rig.room.clients[&A].queue.played()), (5, Tick(130)));
}

#[test]
fn late_inputs_are_counted_once_each_for_their_player() {
    let mut rig = facing(json!({}));
    let inputs = rig.scripted_inputs([(EAST, false); 20]);
    rig.deliver(&inputs, 20, |now| if now < 110 { 40 } else { 0 });
    rig.send(A, &inputs);
    rig.tick();
    // The inputs for ticks 101 to 109 were late.
    assert_eq!([A, B].map(|id| rig.counted(id, "late_inputs")), [9, 0]);
}

#[test]
fn a_new_player_has_no_catching_up_to_do_for_the_ticks_before_its_first_input() {
    let mut rig = facing(json!({}));
    rig.room.join(&Player { id: C, ..Player::default() }, &mut rig.out);
    rig.run_without(C, 20);
    rig.send(C, &[rig.shot(C, AT_B, 118)]);
    assert_eq!(rig.tick().iter().map(|verdict| (verdict.shot, verdict.tick)).collect::<Vec<_>>(), [(121, Tick(121))]);
}

#[test]
fn a_player_who_holds_the_trigger_of_a_fast_weapon_still_catches_up() {
    for (cooldown_ms, every) in [(33, 2), (50, 3), (100, 6)] {
        let mut rig = facing(json!({"health": 1_000_000, "weapon": [{"cooldown_ms": cooldown_ms}]}));
        let inputs =
            rig.scripted_inputs((0..120).map(|tick| (if tick / 20 % 2 == 0 { EAST } else { WEST }, tick % every == 0)));
        let (verdicts, _) = rig.deliver(&inputs, 100, |now| if now < 125 { 40 } else { 0 });
        assert_eq!(
            (rig.room.clients[&A].queue.played(), verdicts.iter().filter(was_fired).count()),
            (Tick(200), 100usize.div_ceil(every))
        );
    }
}

#[test]
fn a_player_who_reconnects_cannot_fire_from_a_position_that_no_snapshot_showed() {
    let mut rig = facing(json!({}));
    let inputs = rig.scripted_inputs([(EAST, false), (WEST, false), (EAST, false), (EAST, false), (EAST, false)]);
    let (_, places) = rig.deliver(&inputs, 5, |now| if now < 105 { 40 } else { 0 });
    assert_eq!((places, rig.room.clients[&A].queue.played()), (vec![0; 5], Tick(102)));
    rig.room.reconnect(A, &mut rig.out);
    rig.send(A, &[Input { tick: Tick(103), ..rig.shot(A, AT_B, 100) }]);
    assert_eq!(rig.tick()[0].ray.origin[0], 0.0);
}
