//! Seeded runs of each fuzz target on mutated seeds, so that `cargo test` covers the decoders without a fuzzer.

use super::traffic::exchanges;
use super::*;
use crate::Rng;
use crate::protocol::{put, put_message_with};

/// Changes a few places inside `bytes`, as often to a number at some limit as to noise.
fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    for _ in 0..=rng.below(3) {
        let at = rng.below(bytes.len() as u32) as usize;
        match rng.below(4) {
            _ if bytes.is_empty() => bytes.push(rng.next_u64() as u8),
            0 => bytes[at] = rng.next_u64() as u8,
            1 => bytes[at] ^= 1 << rng.below(8),
            _ => {
                let mut edge = Vec::new();
                put(&mut edge, &(u64::MAX >> [0, 1, 16, 24, 32, 33, 48, 56][rng.below(8) as usize]));
                bytes.splice(at..=at, edge);
            }
        }
    }
}

/// Rewrites framed `bytes` with `change` applied to some bodies, so that the framing around them stays whole.
fn mutate_within(bytes: &[u8], one_in: u32, rng: &mut Rng, change: fn(&mut Vec<u8>, &mut Rng)) -> Vec<u8> {
    let mut changed = Vec::new();
    for message in Messages::new(bytes).flatten() {
        let mut body = message.body.to_vec();
        if rng.below(one_in) == 0 {
            change(&mut body, rng);
        }
        put_message_with(&mut changed, message.tag, |buffer| buffer.append(&mut body));
    }
    changed
}

/// Changes one step: usually inside the messages that it holds, and sometimes anywhere.
fn mutate_step(step: &mut Vec<u8>, rng: &mut Rng) {
    if step.is_empty() || rng.below(8) == 0 {
        mutate(step, rng);
    } else {
        *step = mutate_within(step, 2, rng, mutate);
    }
}

/// Runs `target` on changed copies of each seed. Some copy must lose accepted messages, and some copy must keep over
/// half.
fn survives(target: fn(&[u8]) -> usize, seeds: Vec<Vec<u8>>, copies: u64) {
    for (number, seed) in seeds.iter().enumerate() {
        let run = |copy| {
            let mut rng = Rng::new(copy);
            let mut steps = mutate_within(&seed[1..], [3, 10, 40][copy as usize % 3], &mut rng, mutate_step);
            let lifecycle = [step::DROP, step::DROP | 8, step::LEAVE, step::LEAVE | 8][rng.below(4) as usize];
            steps.extend([lifecycle, 0, step::TICK, 0, lifecycle, 0, step::TICK, 0]);
            target(&[&seed[..1], &steps].concat())
        };
        let (whole, accepted) = (target(seed), (0..copies).map(run).collect::<Vec<_>>());
        assert!(accepted.iter().any(|&it| it < whole) && accepted.iter().any(|&it| it > whole / 2), "seed {number}");
    }
}

#[test]
fn a_seed_plays_again_as_the_exchange_that_it_was_taken_from() {
    for exchange in exchanges() {
        let replayed = (server(&exchange.up), exchange.down.each_ref().map(|input| client(input)));
        assert_eq!(replayed, exchange.accepted);
        assert!(replayed.0 > 60 && replayed.1.iter().all(|&accepted| accepted > 30), "{replayed:?}");
    }
}

#[test]
fn no_change_to_what_clients_send_panics_a_room() {
    survives(server, server_seeds(), 150);
}

#[test]
fn no_change_to_what_a_room_sends_panics_a_client() {
    survives(client, client_seeds(), 60);
}

#[test]
fn no_change_to_a_recording_panics_its_readers() {
    for seed in recording_seeds() {
        let run = |copy| {
            let (mut input, mut rng) = (seed.clone(), Rng::new(copy));
            if seed.starts_with(mcap::MAGIC) {
                mutate(&mut input, &mut rng);
            } else {
                input = mutate_within(&seed, 3, &mut rng, mutate);
            }
            recording(&input)
        };
        let (whole, agreed) = (recording(&seed), (0..60).map(run).collect::<Vec<_>>());
        assert!(agreed.iter().any(|&it| it < whole) && agreed.iter().any(|&it| it > 0), "{whole} {agreed:?}");
    }
}

#[test]
fn no_change_to_a_state_file_a_ticket_or_a_level_panics_its_reader() {
    for seed in file_seeds() {
        let run = |copy| {
            let (mut input, mut rng) = (seed.clone(), Rng::new(copy));
            let at = 1 + rng.below(seed.len() as u32 - 1) as usize;
            input[at] = b"0123456789-e,\"x"[rng.below(15) as usize];
            file(&input)
        };
        let held: Vec<_> = (0..300).map(run).collect();
        assert!(file(&seed) > 0 && held.contains(&0) && held.contains(&file(&seed)), "seed {}", seed[0]);
    }
}
