//! Pins the bytes of every rollback message and record, and checks that `docs/protocol-rollback.md` shows the same
//! bytes.

use serde::Serialize;
use serde_json::{Value, json};

use crate::protocol::tests::shown_in;
use crate::protocol::{Malformed, Message, Messages, PlayerId, put_message, text};
use crate::rollback::rules::{RoomTiming, Rules};
use crate::rollback::wire::*;
use crate::rollback::{Frame, record};
use crate::time::Tick;

const PAGE: &str = include_str!("../../../docs/protocol-rollback.md");

/// Asserts that the message with `tag` and `body` is encoded as `hex`, and that the page has `hex` as an example.
/// Returns the encoded message.
fn pin(tag: u8, body: &impl Serialize, hex: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    put_message(&mut bytes, tag, body);
    assert_eq!(text::hex(&bytes), text::hex(&shown_in(PAGE, hex)));
    bytes
}

/// Returns the message in `bytes`, after asserting that `decodes` refuses a longer body and every shorter one.
fn exact_message(bytes: &[u8], decodes: fn(Message<'_>) -> bool) -> Message<'_> {
    let message = Messages::new(bytes).next().unwrap().unwrap();
    let Message { tag, body } = message;
    assert!(!decodes(Message { tag, body: &[body, &[0]].concat() }), "tag {tag} takes a byte too many");
    for len in 0..body.len() {
        assert!(!decodes(Message { tag, body: &body[..len] }), "tag {tag} takes a body cut to {len} bytes");
    }
    message
}

fn decode_from_server(bytes: &[u8]) -> ServerMessage<'_> {
    ServerMessage::decode(exact_message(bytes, |message| ServerMessage::decode(message).is_ok())).unwrap()
}

fn decode_from_client(bytes: &[u8]) -> ClientMessage<'_> {
    ClientMessage::decode(exact_message(bytes, |message| ClientMessage::decode(message).is_ok())).unwrap()
}

#[test]
fn a_rooms_messages_have_the_documented_bytes() {
    let (epoch, origin, seed) = (1, Tick(1000), 77);
    let (frame, seated_from) = (Frame(0), Frame(0));
    let relayed = Begin {
        epoch,
        origin,
        seed,
        seats: Bytes(&[1]),
        frame,
        replaced: 0,
        state: None,
        seated_from,
        clock_offset: 384,
    };
    let spectating =
        Begin { seats: Bytes(&[]), frame: Frame(300), state: Some(Bytes(&[7, 8])), clock_offset: 4096, ..relayed };
    let dropping_in = Begin { seats: Bytes(&[2, 3]), seated_from: Frame(345), clock_offset: 384, ..spectating };
    for (begin, hex) in [
        (relayed, "10 0c 01 e8 07 4d 01 01 00 00 00 00 80 06"),
        (spectating, "10 0f 01 e8 07 4d 00 ac 02 00 01 02 07 08 00 80 40"),
        (dropping_in, "10 12 01 e8 07 4d 02 02 03 ac 02 00 01 02 07 08 d9 02 80 06"),
    ] {
        assert_eq!(decode_from_server(&pin(tag::BEGIN, &begin, hex)), ServerMessage::Begin(begin));
    }

    let mut rows = Vec::new();
    let replaced = |input| Cell { input: Some(input), replaced: true, late: false };
    let cells =
        [Cell { input: Some(&[5]), replaced: false, late: true }, replaced(&[6, 7]), replaced(&[]), Cell::default()];
    cells.into_iter().for_each(|cell| cell.put(&mut rows));
    let frames = Frames { epoch, first: Frame(300), rows: Bytes(&rows) };
    assert_eq!(
        decode_from_server(&pin(tag::FRAMES, &frames, "11 0b 01 ac 02 07 42 05 83 06 07 81 00")),
        ServerMessage::Frames(frames)
    );
    let mut rest = &rows[..];
    assert_eq!(cells.map(|_| Cell::take(&mut rest).unwrap()), cells);

    let forward = Forward { epoch, clock_offset: 384, first: Frame(302), columns: Bytes(&[2, 2, 5, 1, 0]) };
    assert_eq!(
        decode_from_server(&pin(tag::FORWARD, &forward, "17 0b 01 80 06 ae 02 05 02 02 05 01 00")),
        ServerMessage::Forward(forward)
    );

    let piece = StatePiece { frame: Frame(300), player: PlayerId(1), total_bytes: 2, offset: 0, bytes: Bytes(&[7, 8]) };
    let encoded = pin(tag::STATE_PIECE, &piece, "18 08 ac 02 01 02 00 02 07 08");
    assert_eq!(decode_from_server(&encoded), ServerMessage::StatePiece(piece));
    assert_eq!(decode_from_client(&encoded), ClientMessage::StatePiece(piece));

    let desync = Desync { frame: Frame(300), player: PlayerId(1), other: Some(PlayerId(0)) };
    assert_eq!(decode_from_server(&pin(tag::DESYNC, &desync, "12 05 ac 02 01 01 00")), ServerMessage::Desync(desync));
    assert_eq!(decode_from_server(&pin(tag::END, &Frame(300), "13 02 ac 02")), ServerMessage::End(Frame(300)));
}

#[test]
fn a_clients_messages_have_the_documented_bytes() {
    let mut encoded = Vec::new();
    Inputs::put(&mut encoded, &5u8).unwrap();
    Inputs::put(&mut encoded, &[6u8, 7]).unwrap();
    let inputs = Inputs { seat: 1, first: Tick(1300), inputs: Bytes(&encoded) };
    assert_eq!(
        decode_from_client(&pin(tag::INPUTS, &inputs, "14 09 01 94 0a 05 01 05 02 06 07")),
        ClientMessage::Inputs(inputs)
    );

    let ack =
        Ack { epoch: 1, frame: Frame(300), checksums: Bytes(&[1, 0, 0, 0, 0x78, 0x56, 0x34, 0x12]), phase: Some(128) };
    assert_eq!(ack.checksums().unwrap().collect::<Vec<_>>(), [(Frame(299), 1), (Frame(300), 0x1234_5678)]);
    assert_eq!(
        decode_from_client(&pin(tag::ACK, &ack, "15 0e 01 ac 02 08 01 00 00 00 78 56 34 12 01 80")),
        ClientMessage::Ack(ack)
    );
    assert_eq!(checksum_of(0x0000_00ff_1234_5600), 0x1234_56ff);

    let finish = Finish { epoch: 1, frame: Frame(300), scores: vec![2, -1] };
    assert_eq!(
        decode_from_client(&pin(tag::FINISH, &finish, "16 06 01 ac 02 02 04 01")),
        ClientMessage::Finish(finish)
    );
}

#[test]
fn a_rooms_records_have_the_documented_bytes() {
    let key = record::Key { origin: Tick(1000), seed: 77, players: 2, frame: Frame(300), state: Some(Bytes(&[7, 8])) };
    pin(record::KEY, &key, "10 0a e8 07 4d 02 ac 02 01 02 07 08");
    let step = record::Step { frame: Frame(301), row: Bytes(&[2, 5, 0x81]), hash: Some(9u64.to_le_bytes()) };
    pin(record::STEP, &step, "11 0f ad 02 03 02 05 81 01 09 00 00 00 00 00 00 00");
}

#[test]
fn the_rules_are_written_with_every_key_that_the_page_shows() {
    let shown = PAGE.split("```json").nth(1).unwrap().split("```").next().unwrap();
    let rules = Rules {
        players: 2,
        relay: true,
        timing: RoomTiming::default(),
        game: json!({}),
        drop_in: false,
        max_local_players: 1,
    };
    assert_eq!(json!(rules), shown.parse::<Value>().unwrap());
}

#[test]
fn stored_rules_without_drop_in_are_read_as_false() {
    let stored = json!({"players": 2, "relay": true, "timing": {"input_delay": 2, "window": 32}, "game": {}});
    assert!(!serde_json::from_value::<Rules<Value>>(stored).unwrap().drop_in);
}

#[test]
fn an_unknown_tag_or_a_tag_of_the_other_direction_is_malformed() {
    assert_eq!(ServerMessage::decode(Message { tag: 25, body: &[0] }), Err(Malformed));
    assert_eq!(ClientMessage::decode(Message { tag: 25, body: &[0] }), Err(Malformed));
    assert_eq!(ServerMessage::decode(Message { tag: tag::ACK, body: &[1, 0, 0] }), Err(Malformed));
    assert_eq!(ClientMessage::decode(Message { tag: tag::END, body: &[0] }), Err(Malformed));
}

#[test]
fn inputs_and_checksums_that_break_the_limits_are_malformed() {
    let read_inputs =
        |encoded: &[u8]| Inputs { seat: 0, first: Tick(0), inputs: Bytes(encoded) }.try_for_each(|_, _| Ok(()));
    assert_eq!([read_inputs(&[0; 16]), read_inputs(&[32; 33])], [Ok(()); 2]);
    assert_eq!([read_inputs(&[0; 17]), read_inputs(&[33; 34]), read_inputs(&[2, 0])], [Err(Malformed); 3]);
    let checksums = |frame, bytes| {
        Ack { epoch: 0, frame: Frame(frame), checksums: Bytes(&vec![0; bytes]), phase: None }.checksums().is_ok()
    };
    assert_eq!(
        [checksums(99, 256), checksums(99, 260), checksums(99, 5), checksums(1, 8)],
        [true, false, false, false]
    );
}

#[test]
fn an_input_may_be_32_bytes_and_no_longer() {
    assert_eq!(Inputs::put(&mut Vec::new(), &[1u8; 32]), Ok(()));
    assert!(Inputs::put(&mut Vec::new(), &([1u8; 32], 1u8)).is_err());
}
