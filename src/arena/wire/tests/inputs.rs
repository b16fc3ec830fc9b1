//! Round trips of the inputs message.

use super::view;
use crate::Rng;
use crate::arena::Buttons;
use crate::arena::movement::input::{Input, Intent, Shot};
use crate::arena::wire::{AimedMessage, Inputs, MAX_INPUTS, SnapshotReceipt};
use crate::geometry::Aim;
use crate::protocol::{MODE_DATAGRAM_BYTES, Reader};
use crate::time::{Tick, View};

/// The most that a message's tag and length take.
const FRAMING_BYTES: usize = 3;

/// Returns an input in which each value is 0 half of the time, so that it often repeats part of another input.
fn random_input(rng: &mut Rng, tick: Tick) -> Input {
    let mut number = || rng.next_u64() as u16 * u16::from(rng.below(2) == 0);
    let aim = Aim { yaw: number(), pitch: number() as i16 };
    let from = tick - u64::from(number() % 200);
    let view = view(from.0, from.0 + u64::from(number() % 13), number() as u8);
    let intent = Intent {
        walk: [number() as i8, number() as i8],
        aim,
        buttons: Buttons::from_bits_truncate(u32::from(number()) << 8 | u32::from(number() as u8)),
        weapon: number() as u8,
        class: (number() as u8).checked_sub(1),
    };
    let shot = (number() > 9).then(|| Shot { view, aim, fraction: number() as u8 });
    Input { tick, intent, life: number() as u8, view, shot }
}

/// Encodes a message, checks that it fits in a datagram, and returns what it decodes to.
fn round_trip(receipt: SnapshotReceipt, aimed: &[AimedMessage], inputs: &[Input]) -> Inputs {
    let mut bytes = Vec::new();
    Inputs::encode(receipt, aimed, inputs.iter(), &mut bytes);
    assert!(bytes.len() + FRAMING_BYTES <= MODE_DATAGRAM_BYTES);
    let mut decoded = Inputs::default();
    decoded.decode(Reader(&bytes)).unwrap();
    decoded
}

#[test]
fn the_oldest_inputs_that_fit_a_datagram_come_back_unchanged() {
    for seed in 0..200 {
        let mut rng = Rng::new(seed);
        let mut tick = Tick(seed << 30);
        let mut sent = Vec::new();
        for _ in 0..seed as usize % MAX_INPUTS {
            let gap = if rng.below(8) == 0 { rng.below(500) } else { 0 };
            tick = tick + 1 + gap.into();
            sent.push(random_input(&mut rng, tick));
        }
        let receipt =
            SnapshotReceipt { newest: Some(Tick(seed)), missed: rng.next_u64() as u16, cue_copies: seed as u8 };

        let decoded = round_trip(receipt, &[], &sent);
        assert!(decoded.inputs.len() >= sent.len().min(36));
        assert_eq!((decoded.receipt, &decoded.inputs[..]), (receipt, &sent[..decoded.inputs.len()]));
    }
}

#[test]
fn a_message_has_no_more_inputs_than_the_limit_however_small_they_are() {
    let idle = |tick| Input { tick: Tick(tick), view: View::at(Tick(tick)), ..Input::default() };
    let sent: Vec<Input> = (1000..1200).map(idle).collect();
    assert_eq!(round_trip(SnapshotReceipt::default(), &[], &sent).inputs, sent[..MAX_INPUTS]);
}

#[test]
fn the_most_aimed_messages_that_a_client_keeps_leave_room_for_the_longest_inputs() {
    let mut rng = Rng::new(3);
    let tick = Tick(1 << 39);
    let sent: Vec<Input> = (0..128).map(|later| random_input(&mut rng, tick + later * 100_000)).collect();
    let receipt = SnapshotReceipt { newest: Some(tick), missed: u16::MAX, cue_copies: 3 };
    let shot = Shot { view: View::at(Tick(0)), aim: Aim { yaw: 1, pitch: -1 }, fraction: 255 };
    for length in [0, 40, AimedMessage::MAX_BODY_BYTES] {
        let message = AimedMessage { tick, shot, tag: 255, body: vec![255; length] };
        let aimed = vec![message.clone(); AimedMessage::MAX_TOTAL_BYTES / message.max_bytes()];

        let decoded = round_trip(receipt, &aimed, &sent);
        assert!(decoded.inputs.len() >= 5);
        assert_eq!((decoded.receipt, decoded.aimed), (receipt, aimed));
    }
}
