//! The bytes of every message. `docs/protocol-rollback.md` shows the same ones.

use serde::Serialize;

use crate::protocol::tests::shown_in;
use crate::protocol::{Malformed, Messages, PlayerId, put_message, text};
use crate::rollback::wire::*;
use crate::rollback::{Frame, record};
use crate::time::Tick;

/// Asserts that `body` is written as `hex`, which the page shows too.
fn pin(tag: u8, body: &impl Serialize, hex: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    put_message(&mut bytes, tag, body);
    assert_eq!(text::hex(&bytes), text::hex(&shown_in(include_str!("../../../docs/protocol-rollback.md"), hex)));
    bytes
}

fn down(bytes: &[u8]) -> Down<'_> {
    Down::decode(Messages::new(bytes).next().unwrap().unwrap()).unwrap().unwrap()
}

fn up(bytes: &[u8]) -> Up<'_> {
    Up::decode(Messages::new(bytes).next().unwrap().unwrap()).unwrap().unwrap()
}

#[test]
fn what_a_room_sends_is_pinned() {
    let (epoch, origin, seed) = (1, Tick(1000), 77);
    let begin = Begin { epoch, origin, seed, seat: Some(1), frame: Frame(0), replaced: 0, state: None };
    assert_eq!(down(&pin(tag::BEGIN, &begin, "10 09 01 e8 07 4d 01 01 00 00 00")), Down::Begin(begin, Frame(0)));
    let begin = Begin { epoch, origin, seed, seat: None, frame: Frame(300), replaced: 0, state: Some(Bytes(&[7, 8])) };
    assert_eq!(
        down(&pin(tag::BEGIN, &begin, "10 0c 01 e8 07 4d 00 ac 02 00 01 02 07 08")),
        Down::Begin(begin, Frame(0))
    );

    let mut rows = Vec::new();
    let cells = [(Some(&[5][..]), false), (Some(&[6, 7][..]), true), (Some(&[][..]), true), (None, false)];
    cells.into_iter().for_each(|(input, replaced)| Cell { input, replaced }.put(&mut rows));
    let frames = Frames { epoch, first: Frame(300), rows: Bytes(&rows) };
    assert_eq!(down(&pin(tag::FRAMES, &frames, "11 0b 01 ac 02 07 02 05 83 06 07 81 00")), Down::Frames(frames));
    let mut rest = &rows[..];
    assert_eq!(cells.map(|_| Cell::take(&mut rest).unwrap()).map(|cell| (cell.input, cell.replaced)), cells);

    let desync = Desync { frame: Frame(300), player: PlayerId(1), other: Some(PlayerId(0)) };
    assert_eq!(down(&pin(tag::DESYNC, &desync, "12 05 ac 02 01 01 00")), Down::Desync(desync));
    assert_eq!(down(&pin(tag::END, &Frame(300), "13 02 ac 02")), Down::End(Frame(300)));
}

#[test]
fn what_a_client_sends_is_pinned() {
    let mut run = Vec::new();
    Inputs::put(&mut run, &5u8).unwrap();
    Inputs::put(&mut run, &[6u8, 7]).unwrap();
    let inputs = Inputs { first: Tick(1300), inputs: Bytes(&run) };
    assert_eq!(up(&pin(tag::INPUTS, &inputs, "14 08 94 0a 05 01 05 02 06 07")), Up::Inputs(inputs));

    let ack = Ack { epoch: 1, frame: Frame(300), hashes: Bytes(&[1, 0, 0, 0, 0x78, 0x56, 0x34, 0x12]) };
    assert_eq!(ack.hashes().unwrap().collect::<Vec<_>>(), [(Frame(299), 1), (Frame(300), 0x1234_5678)]);
    assert_eq!(up(&pin(tag::ACK, &ack, "15 0c 01 ac 02 08 01 00 00 00 78 56 34 12")), Up::Ack(ack));
    assert_eq!(short_hash(0x0000_00ff_1234_5600), 0x1234_56ff);

    let finish = Finish { epoch: 1, frame: Frame(300), scores: vec![2, -1] };
    assert_eq!(up(&pin(tag::FINISH, &finish, "16 06 01 ac 02 02 04 01")), Up::Finish(finish));
}

#[test]
fn what_a_room_records_is_pinned() {
    let key = record::Key { origin: Tick(1000), seed: 77, players: 2, frame: Frame(300), state: Some(Bytes(&[7, 8])) };
    pin(record::KEY, &key, "10 0a e8 07 4d 02 ac 02 01 02 07 08");
    let step = record::Step { frame: Frame(301), row: Bytes(&[2, 5, 0x81]), hash: Some(9u64.to_le_bytes()) };
    pin(record::STEP, &step, "11 0f ad 02 03 02 05 81 01 09 00 00 00 00 00 00 00");
}

#[test]
fn runs_that_break_the_limits_are_malformed() {
    let each = |run: &[u8]| Inputs { first: Tick(0), inputs: Bytes(run) }.each(|_, _| Ok(()));
    assert_eq!([each(&[0; 16]), each(&[32; 33])], [Ok(()); 2]);
    assert_eq!([each(&[0; 17]), each(&[33; 34]), each(&[2, 0])], [Err(Malformed); 3]);
    let hashes = |frame, bytes| Ack { epoch: 0, frame: Frame(frame), hashes: Bytes(&vec![0; bytes]) }.hashes().is_ok();
    assert_eq!([hashes(99, 256), hashes(99, 260), hashes(99, 5), hashes(1, 8)], [true, false, false, false]);
}

#[test]
fn an_input_may_be_32_bytes_and_no_longer() {
    assert_eq!(Inputs::put(&mut Vec::new(), &[1u8; 32]), Ok(()));
    assert!(Inputs::put(&mut Vec::new(), &([1u8; 32], 1u8)).is_err());
}
