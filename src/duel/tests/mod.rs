//! Tests of the duel's rules, which step the game directly with no network.

use super::*;
use crate::Rng;
use crate::protocol::PlayerId;
use crate::rollback::Game;

const NOTHING: Input = Input(0);

/// Returns a duel whose fight has just begun, with its two fighters `gap_mm` apart.
fn duel_with_gap(gap_mm: i16) -> Duel {
    let mut duel = Duel::new(&Settings::default(), 2, 1);
    hold(&mut duel, [NOTHING; 2], 30);
    assert_eq!(duel.period(), Period::Fight);
    (duel.fighters[0].as_mut().unwrap().x, duel.fighters[1].as_mut().unwrap().x) = (-gap_mm / 2, gap_mm / 2);
    duel
}

/// Steps `duel` for `frames` frames with the same `inputs`, and returns both fighters.
fn hold(duel: &mut Duel, inputs: [Input; 2], frames: u32) -> [Fighter; 2] {
    (0..frames).for_each(|_| duel.step(&inputs.map(Some)));
    [0, 1].map(|slot| *duel.fighter(slot).unwrap())
}

#[test]
fn a_punch_lands_once_after_its_start_up_and_pushes_its_target_back() {
    let mut duel = duel_with_gap(1000);
    assert_eq!(hold(&mut duel, [Input::PUNCH, NOTHING], 4)[1].health, 100);
    let hit = hold(&mut duel, [Input::PUNCH, NOTHING], 1)[1];
    assert!((94..=96).contains(&hit.health) && hit.action == Action::Hitstun(14));
    let [attacker, target] = hold(&mut duel, [Input::PUNCH, NOTHING], 60);
    // 48 + 44 + ... + 4.
    assert_eq!((attacker.hits, target.health, target.x), (1, hit.health, 500 + 312));
}

#[test]
fn an_attack_out_of_reach_misses_and_holds_the_attacker_through_its_recovery() {
    let mut duel = duel_with_gap(1450);
    let [attacker, target] = hold(&mut duel, [Input::KICK | Input::LEFT, NOTHING], 9 + 4 + 16);
    assert_eq!((attacker.x, target.health), (-725, 100));
    assert_eq!(hold(&mut duel, [Input::LEFT, NOTHING], 1)[0].x, -725 - 45);
}

#[test]
fn a_block_takes_no_damage_and_hitstun_ignores_buttons() {
    let [attacker, blocker] = hold(&mut duel_with_gap(1000), [Input::KICK, Input::BLOCK], 10);
    assert_eq!((attacker.hits, blocker.health, blocker.action), (0, 100, Action::Blockstun(12)));
    let mut duel = duel_with_gap(1000);
    hold(&mut duel, [Input::KICK, NOTHING], 10);
    assert_eq!(hold(&mut duel, [NOTHING, Input::JUMP], 22)[1].y, 0);
    assert!(hold(&mut duel, [NOTHING, Input::JUMP], 1)[1].y > 0);
}

#[test]
fn a_jump_clears_a_kick_and_a_body_but_a_walk_passes_neither_a_body_nor_a_wall() {
    assert_eq!(hold(&mut duel_with_gap(1000), [Input::KICK, Input::JUMP], 30)[1].health, 100);
    let [jumper, other] = hold(&mut duel_with_gap(700), [Input::JUMP | Input::RIGHT, NOTHING], 46);
    assert!(jumper.x > other.x && jumper.y == 0, "{jumper:?} {other:?}");
    let [walker, pushed] = hold(&mut duel_with_gap(1000), [Input::RIGHT, NOTHING], 600);
    assert!(pushed.x == 4700 && pushed.x - walker.x > 500);
}

#[test]
fn mirrored_inputs_give_a_mirrored_fight_whatever_the_slots() {
    let (mut duel, mut rng, mut input) = (duel_with_gap(2000), Rng::new(2), NOTHING);
    while !duel.is_over() {
        input = duel.bot_input(PlayerId(0), input, &mut rng);
        let mirrored = Input(input.0 & !3 | (input.0 & 1) << 1 | (input.0 & 2) >> 1);
        let [a, b] = hold(&mut duel, [input, mirrored], 1);
        assert_eq!((a.x, a.y, a.health, a.action, a.wins), (-b.x, b.y, b.health, b.action, b.wins));
    }
    assert!(duel.hits_landed(PlayerId(0)) > 10);
}

#[test]
fn a_round_that_runs_out_goes_to_the_healthier_and_two_rounds_win() {
    let mut duel = duel_with_gap(1000);
    hold(&mut duel, [NOTHING, Input::PUNCH], 3600);
    assert_eq!((duel.period(), [0, 1].map(|id| duel.score(PlayerId(id)))), (Period::RoundOver, [0, 1]));
    assert_eq!((hold(&mut duel, [NOTHING; 2], 60)[0].health, duel.round()), (100, 2));
    hold(&mut duel, [NOTHING; 2], 30 + 3600 + 60);
    assert_eq!((duel.is_over(), [0, 1].map(|id| duel.score(PlayerId(id)))), (true, [1, 2]));
}

#[test]
fn bots_change_input_several_times_a_second_and_finish_matches_of_any_size() {
    for players in 2..=4 {
        let (mut duel, mut rng) = (Duel::new(&Settings::default(), players, 9), Rng::new(9));
        let (mut inputs, mut frames, mut changes) = (vec![Some(NOTHING); players], 0, 0);
        while !duel.is_over() {
            for (id, held) in (0..).zip(&mut inputs) {
                let input = Some(duel.bot_input(PlayerId(id), held.unwrap(), &mut rng));
                changes += usize::from(std::mem::replace(held, input) != input);
            }
            duel.step(&inputs);
            frames += 1;
        }
        assert!((1500..30_000).contains(&frames) && changes * 60 / frames / players >= 3, "{frames} {changes}");
    }
}

#[test]
fn no_state_that_deserialises_makes_a_step_panic() {
    /// Replaces about one in twelve of the numbers in `value` with an extreme value.
    fn scramble(value: &mut serde_json::Value, rng: &mut Rng) {
        match value {
            serde_json::Value::Number(_) if rng.below(12) == 0 => {
                *value = [-32_768, -1, 0, 255, 32_767, 65_535][rng.below(6) as usize].into();
            }
            serde_json::Value::Array(values) => values.iter_mut().for_each(|value| scramble(value, rng)),
            serde_json::Value::Object(values) => values.values_mut().for_each(|value| scramble(value, rng)),
            _ => {}
        }
    }

    let (mut duel, mut rng, mut loaded) = (Duel::new(&Settings::default(), 4, 3), Rng::new(3), 0);
    for round in 0..5000 {
        let mut value = serde_json::to_value(&duel).unwrap();
        scramble(&mut value, &mut rng);
        if let Ok(scrambled) = serde_json::from_value(value) {
            (duel, loaded) = (scrambled, loaded + 1);
        }
        for id in 0..5 {
            duel.bot_input(PlayerId(id), NOTHING, &mut rng);
            let count = if rng.below(200) == 0 { rng.below(6) } else { 4 };
            duel.step(&(0..count).map(|_| Some(Input(rng.below(256) as u8))).collect::<Vec<_>>());
        }
        if duel.is_over() {
            duel = Duel::new(&Settings::default(), 4, round);
        }
    }
    assert!(loaded > 500, "{loaded}");
}
