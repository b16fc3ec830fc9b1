//! The bytes of every common message, worked out from `docs/protocol.md`. Each test checks that the page shows them.

use serde::{Deserialize, Serialize};

use super::shown_in;
use crate::geometry::Level;
use crate::protocol::*;
use crate::time::Tick;

const PAGE: &str = include_str!("../../../docs/protocol.md");

/// Asserts that the page shows `hex`, that `value` is encoded so under `tag`, and that only those bytes decode to it.
fn assert_golden<T: Serialize + Deserialize<'static> + PartialEq>(hex: &str, tag: u8, value: T) {
    let bytes: &[u8] = shown_in(PAGE, hex).leak();
    let mut written = Vec::new();
    put_message(&mut written, tag, &value);
    assert_eq!(text::hex(&written), text::hex(bytes));

    let decode = |body: &'static [u8]| Message { tag, body }.decode_whole::<T>();
    let body = &bytes[2..];
    assert!(decode(body) == Ok(value), "{hex} decodes to another value");
    assert!(decode(&body[..body.len() - 1]).is_err(), "{hex} decodes without its last byte");
    assert!(decode([body, &[0]].concat().leak()).is_err(), "{hex} decodes with a further byte");
}

fn ada() -> Player {
    Player { id: PlayerId(2), name: "ada".into(), team: Some(1), role: Role::Player, is_bot: false }
}

fn decode_hello(body: &[u8]) -> Result<Hello, Goodbye> {
    Hello::decode(Message { tag: tag::HELLO, body })
}

#[test]
fn a_hello_is_as_the_page_shows() {
    let least = Hello { room: "arena".into(), name: "ada".into(), ..Hello::default() };
    let most = Hello {
        room: "a/b".into(),
        role: Role::Spectator,
        name: String::new(),
        token: Some("t".into()),
        rejoin_key: Some([0xaa; 16]),
        build: "7".into(),
        levels: vec![[0xbb; 32]],
        guests: 0,
    };
    for (hello, hex) in [
        (least, "00 11 02 05 61 72 65 6e 61 00 03 61 64 61 00 00 00 00 00"),
        (most, "00 3f 02 03 61 2f 62 01 00 01 01 74 01 aa*16 01 37 01 bb*32 00"),
    ] {
        let mut bytes = Vec::new();
        hello.put(&mut bytes);
        assert_eq!(bytes, shown_in(PAGE, hex));
        assert!(decode_hello(&bytes[2..]) == Ok(hello));
        bytes.push(0);
        assert_eq!(decode_hello(&bytes[2..]).err(), Some(Malformed.into()));
    }
}

#[test]
fn a_hello_of_any_other_version_is_refused_whatever_follows_the_version() {
    for (body, advice) in [
        (&b"\x01\x01\x05arena\0\x03ada\0\0\0\0\0"[..], "protocol 1; update the client"),
        (&[0xac, 0x02, 0xff], "protocol 300; update the server"),
    ] {
        let reason = format!("this server speaks protocol 2, and the client speaks {advice}");
        assert_eq!(decode_hello(body).err(), Some(Goodbye::new(CloseCode::VERSION, reason)));
    }
}

#[test]
fn a_welcome_is_as_the_page_shows() {
    let welcome = WelcomeMessage {
        player: ada(),
        room: "a/b".into(),
        rejoin_key: [0xaa; 16],
        grace_ms: 30_000,
        tick_zero_us: 1_000_000,
        mode: "arena".into(),
        revision: 1,
        rules_json: "{}".into(),
        level_hash: Some([0xbb; 32]),
        map: Some("m".into()),
        map_start: Tick(1000),
    };
    let hex = "01 53 02 03 61 64 61 01 01 00 00 03 61 2f 62 aa*16 b0 ea 01 80 89 7a 05 61 72 65 6e 61 01 02 7b 7d 01 bb*32 \
               01 01 6d e8 07";
    assert_golden(hex, tag::WELCOME, welcome);
}

#[test]
fn a_level_piece_is_as_the_page_shows() {
    assert_golden("02 08 ac 02 af 02 03 cc*3", tag::LEVEL_PIECE, LevelPiece::cut(&[0xcc; 303], 300, 100));
}

#[test]
fn the_plain_encoding_of_a_level_is_as_the_page_shows() {
    let level = Level::new(&[[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, -2.0]]]).unwrap();
    assert_eq!(level.bytes(), shown_in(PAGE, "03 00*12 00 00 80 3f 00*8 00*8 00 00 00 c0 01 00 01 02"));
}

#[test]
fn a_packed_level_holds_the_numbers_that_the_page_shows() {
    let (a, b, c, d) = ([0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, -2.0], [1.0, 0.0, -2.0]);
    let level = Level::new(&[[a, b, c], [c, b, d]]).unwrap();
    let (vertices, triangles, columns): (u32, u32, [[&[u8]; 4]; 4]) = postcard::from_bytes(level.packed()).unwrap();
    assert_eq!((vertices, triangles), (4, 2));
    let numbers = |planes: [&[u8]; 4]| {
        let planes = planes.map(|plane| miniz_oxide::inflate::decompress_to_vec_zlib(plane).unwrap());
        let number = |at: usize| format!("{:x}", u32::from_le_bytes(planes.each_ref().map(|plane| plane[at])));
        (0..planes[0].len()).map(number).collect::<Vec<_>>().join(" ")
    };
    let expected = ["0 0 0 1 2 0", "0 7f000000 7effffff 0", "0 0 0 0", "0 0 7fffffff 7fffffff"];
    assert_eq!(columns.map(numbers), expected);
    assert!(expected.iter().all(|column| PAGE.contains(&format!("`{column}`"))));
}

#[test]
fn the_clock_messages_are_as_the_page_shows() {
    assert_golden("03 05 07 ac 02 80 06", tag::PING, Ping { sequence: 7, sent: 300, round_trip_subticks: 768 });
    let echo = Some(PingEcho { sent: 300, waited_subticks: 100 });
    let pong = Pong { sequence: 9, tick: Tick(1000), loss_per_mille: 50, echo };
    assert_golden("04 09 09 e8 07 32 01 ac 02 c8 01", tag::PONG, pong);
    assert_golden("04 05 0a e9 07 32 00", tag::PONG, Pong { sequence: 10, tick: Tick(1001), echo: None, ..pong });
    assert_golden("09 02 e9 07", tag::BETWEEN_TICKS, Tick(1001));
}

#[test]
fn every_notice_is_as_the_page_shows() {
    let id = PlayerId(2);
    let chat = Chat { from: id, name: "ada".into(), audience: Audience::Team, text: "go".into() };
    for (notice, hex) in [
        (Notice::Joined(ada()), "05 0a 00 02 03 61 64 61 01 01 00 00"),
        (Notice::Left(id, CloseCode::KICKED), "05 03 01 02 12"),
        (Notice::Dropped(id), "05 02 02 02"),
        (Notice::Returned(id), "05 02 03 02"),
        (Notice::MatchStarted("m1".into()), "05 04 04 02 6d 31"),
        (Notice::MatchEnded(EndReason::LIMIT, vec![(PlayerId(0), 10), (id, -1)]), "05 07 05 00 02 00 14 02 01"),
        (Notice::Won(Winner::Team(1)), "05 03 06 00 01"),
        (Notice::Won(Winner::Player(id)), "05 03 06 01 02"),
        (Notice::TeamChanged(Player { is_bot: true, ..ada() }), "05 0a 07 02 03 61 64 61 01 01 00 01"),
        (Notice::Chat(chat), "05 0a 08 02 03 61 64 61 01 02 67 6f"),
        (Notice::ChatRefused(ChatRefusal::TooFast), "05 02 09 01"),
    ] {
        assert_golden(hex, tag::NOTICE, notice);
    }
}

#[test]
fn a_request_to_chat_is_as_the_page_shows() {
    assert_golden("06 04 01 02 67 6f", tag::SAY, Say { audience: Audience::Team, text: "go" });
}

#[test]
fn a_change_of_map_is_as_the_page_shows() {
    let map_start = Tick(1000);
    assert_golden("07 23 e8 07 01 bb*32", tag::NEXT_MAP, NextMap { map_start, level_hash: Some([0xbb; 32]) });
    let ready = ReadyForMap { map_start, needs_level: true, last_ping: 300 };
    assert_golden("08 05 e8 07 01 ac 02", tag::READY_FOR_MAP, ready);
}

#[test]
fn a_goodbye_is_as_the_page_shows() {
    assert_golden("0a 06 08 04 66 75 6c 6c", tag::GOODBYE, Goodbye::new(CloseCode::ROOM_FULL, "full"));
}

#[test]
fn every_close_code_and_end_reason_has_the_number_that_the_page_gives() {
    let names = (0..=u8::MAX).flat_map(|code| [(code, CloseCode(code.into()).name()), (code, EndReason(code).name())]);
    let rows: Vec<_> =
        names.filter(|(_, name)| *name != "unknown").map(|(n, name)| format!("| {n} | `{name}` |")).collect();
    assert!(rows.len() >= 25 + 7);
    rows.iter().for_each(|row| assert!(PAGE.contains(row), "{row} is not in the page"));
}

fn decode_notice(body: &[u8]) -> Result<Notice, Malformed> {
    Message { tag: tag::NOTICE, body }.decode_whole()
}

#[test]
fn an_unknown_close_code_or_end_reason_decodes_and_an_unknown_variant_does_not() {
    assert_eq!(decode_notice(&[1, 2, 0xac, 0x02]), Ok(Notice::Left(PlayerId(2), CloseCode(300))));
    assert_eq!(decode_notice(&[5, 99, 0]), Ok(Notice::MatchEnded(EndReason(99), Vec::new())));
    let (unknown_notice, unknown_refusal, unknown_role) = ([10], [9, 99], [0, 0, 0, 0, 7, 0]);
    for body in [&unknown_notice[..], &unknown_refusal, &unknown_role] {
        assert_eq!(decode_notice(body), Err(Malformed));
    }
}

#[test]
fn text_in_a_notice_is_cleaned_as_it_is_decoded() {
    let notices = |text: &str| {
        let chat = Chat { from: PlayerId(2), name: text.into(), audience: Audience::Team, text: text.into() };
        [Notice::Joined(Player { name: text.into(), ..ada() }), Notice::MatchStarted(text.into()), Notice::Chat(chat)]
    };
    let decoded = notices("a\n").map(|notice| decode_notice(&postcard::to_stdvec(&notice).unwrap()).unwrap());
    assert_eq!(decoded, notices("a\u{fffd}"));
}
