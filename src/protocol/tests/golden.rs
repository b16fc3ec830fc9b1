//! The bytes of every common message, worked out from `docs/protocol.md`, which shows the same ones.

use super::{pin_bytes, shown_in};
use crate::geometry::Level;
use crate::protocol::*;
use crate::time::Tick;

const PAGE: &str = include_str!("../../../docs/protocol.md");

fn pin(hex: &str, put: impl FnOnce(&mut Vec<u8>), check: impl Fn(Message<'_>)) {
    pin_bytes(&shown_in(PAGE, hex), put, check);
}

fn ada() -> Player {
    Player { id: PlayerId(2), name: "ada".into(), team: Some(1), role: Role::Player, is_bot: false }
}

#[test]
fn a_hello_is_as_the_page_shows_and_may_grow() {
    let least = Hello { room: "arena".into(), name: "ada".into(), ..Hello::default() };
    let most = Hello {
        room: "a/b".into(),
        role: Role::Spectator,
        name: String::new(),
        token: Some("t".into()),
        rejoin_key: Some([0xaa; 16]),
        build: "7".into(),
        levels: vec![[0xbb; 32]],
        takes: Takes::PACKED_LEVELS,
    };
    for (hello, hex) in [
        (least, "00 12 01 01 05 61 72 65 6e 61 00 03 61 64 61 00 00 00 00 00"),
        (most, "00 40 01 01 03 61 2f 62 01 00 01 01 74 01 aa*16 01 37 01 bb*32 01"),
    ] {
        pin(hex, |out| hello.put(out), |message| assert!(Hello::decode(message).unwrap() == hello));
    }
}

#[test]
fn a_hello_may_end_after_its_levels() {
    let hello = Hello::decode(Message { tag: 0, body: b"\x01\x01\x05arena\0\x03ada\0\0\0\0" }).unwrap();
    assert!(hello == Hello { room: "arena".into(), name: "ada".into(), ..Hello::default() });
}

#[test]
fn a_packed_level_holds_the_numbers_that_the_page_shows() {
    let (a, b, c, d) = ([0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, -2.0], [1.0, 0.0, -2.0]);
    let level = Level::new(&[[a, b, c], [c, b, d]]).unwrap();
    let (message, _) = LevelForm::Packed.pieces(level.packed()).next().unwrap();
    let message = Messages::new(&message).next().unwrap().unwrap();
    let (total, piece): (usize, &[u8]) = message.decode().unwrap();
    let (vertices, triangles, columns): (u32, u32, [[&[u8]; 4]; 4]) = postcard::from_bytes(piece).unwrap();
    assert_eq!((message.tag, total, vertices, triangles), (11, piece.len(), 4, 2));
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
fn the_versions_of_a_hello_are_read_whatever_follows_them() {
    assert_eq!(Hello::versions(Message { tag: 0, body: &[0x02, 0xac, 0x02, 0xff] }), Ok(2..=300));
}

#[test]
fn a_welcome_is_as_the_page_shows_and_may_grow() {
    let (room, mode, rules_json) = ("a/b".into(), "arena".into(), "{}".into());
    let sent = WelcomeMessage {
        welcome: Welcome {
            player: ada(),
            room,
            mode,
            revision: 1,
            rules_json,
            tick_zero_us: 1_000_000,
            ..Welcome::default()
        },
        level_hash: Some([0xbb; 32]),
        rejoin_key: [0xaa; 16],
        grace_ms: 30_000,
    };
    let fields = |it: &WelcomeMessage| (format!("{:?}", it.welcome), it.level_hash, it.rejoin_key, it.grace_ms);
    pin(
        "01 4e 01 02 00 01 01 03 61 64 61 03 61 2f 62 aa*16 b0 ea 01 80 89 7a 05 61 72 65 6e 61 01 02 7b 7d 01 bb*32",
        |out| sent.put(out),
        |message| assert_eq!(fields(&WelcomeMessage::decode(message).unwrap()), fields(&sent)),
    );
}

#[test]
fn a_level_is_as_the_page_shows() {
    let triangle = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, -2.0]];
    pin(
        "02 2a 29 03 00*12 00 00 80 3f 00*8 00*8 00 00 00 c0 01 00 01 02",
        |out| put_message(out, tag::LEVEL, Level::new(&[triangle]).unwrap().bytes()),
        |message| assert!(Level::from_bytes(message.decode().unwrap()).unwrap().triangles().eq([triangle])),
    );
}

#[test]
fn the_clock_messages_are_as_the_page_shows_and_may_grow() {
    let ping = Ping { sequence: 7, sent: 300 };
    pin("03 03 07 ac 02", |out| put_message(out, tag::PING, &ping), |message| assert_eq!(message.decode(), Ok(ping)));
    for (pong, hex) in [
        (Pong { sequence: 9, tick: Tick(1000), loss: 50, echo: Some((300, 100)) }, "04 09 09 e8 07 32 01 ac 02 c8 01"),
        (Pong { sequence: 10, tick: Tick(1001), loss: 50, echo: None }, "04 05 0a e9 07 32 00"),
    ] {
        pin(hex, |out| put_message(out, tag::PONG, &pong), |message| assert_eq!(message.decode(), Ok(pong)));
    }
}

#[test]
fn every_notice_is_as_the_page_shows_and_may_grow() {
    let id = PlayerId(2);
    for (notice, hex) in [
        (Notice::Joined(ada()), "05 08 02 00 01 01 03 61 64 61"),
        (Notice::Left(id, CloseCode::KICKED), "06 02 02 12"),
        (Notice::Joined(Player { is_bot: true, ..ada() }), "05 09 02 00 01 01 03 61 64 61 01"),
        (Notice::Won(Winner::Team(1)), "0e 02 00 01"),
        (Notice::Won(Winner::Player(id)), "0e 02 01 02"),
        (
            Notice::Chat(Chat { from: id, name: "ada".into(), audience: Audience::Team, text: "go".into() }),
            "0d 0a 00 02 03 61 64 61 01 02 67 6f",
        ),
        (Notice::ChatRefused(ChatRefusal::TooFast), "0d 01 02"),
        (Notice::Dropped(id), "07 02 02 00"),
        (Notice::Returned(id), "07 02 02 01"),
        (Notice::MatchStarted("m1".into()), "08 03 02 6d 31"),
        (Notice::MatchEnded(EndReason::LIMIT, vec![(PlayerId(0), 10), (id, -1)]), "09 06 00 02 00 14 02 01"),
    ] {
        pin(hex, |out| notice.put(out), |message| assert_eq!(Notice::decode(message), Ok(Some(notice.clone()))));
    }
}

#[test]
fn a_line_of_chat_and_a_change_of_map_are_as_the_page_shows_and_may_grow() {
    let said = Said { audience: Audience::Team, text: "go" };
    pin(
        "0d 04 01 02 67 6f",
        |out| said.put(out),
        |message| assert_eq!(Said::take(message.reader()).unwrap().text, "go"),
    );
    let next = NextMap { since: Tick(1000), level_hash: Some([0xbb; 32]) };
    pin("0c 23 e8 07 01 bb*32", |out| put_message(out, tag::NEXT_MAP, &next), |it| assert_eq!(it.decode(), Ok(next)));
    let ready = ReadyForMap { since: Tick(1000), needs_level: true, last_ping: 300 };
    pin("0c 05 e8 07 01 ac 02", |out| put_message(out, tag::NEXT_MAP, &ready), |it| assert_eq!(it.decode(), Ok(ready)));
}

#[test]
fn a_goodbye_is_as_the_page_shows_and_may_grow() {
    let goodbye = Goodbye::new(CloseCode::ROOM_FULL, "full");
    let check = |message: Message<'_>| assert_eq!(Goodbye::decode(message).as_ref(), Ok(&goodbye));
    pin("0a 06 08 04 66 75 6c 6c", |out| goodbye.put(out), check);
}

#[test]
fn every_close_code_and_end_reason_has_the_number_that_the_page_gives() {
    let names = (0..=u8::MAX).flat_map(|code| [(code, CloseCode(code.into()).name()), (code, EndReason(code).name())]);
    let rows: Vec<_> =
        names.filter(|(_, name)| *name != "unknown").map(|(n, name)| format!("| {n} | `{name}` |")).collect();
    assert!(rows.len() >= 25 + 7);
    rows.iter().for_each(|row| assert!(PAGE.contains(row), "{row} is not in the page"));
}

#[test]
fn tags_and_numbers_from_a_later_version_are_not_errors() {
    let notice = |tag, body| Notice::decode(Message { tag, body }).unwrap();
    assert_eq!(notice(15, &[0xff; 3]), None);
    assert_eq!(notice(13, &[0x63]), Some(Notice::ChatRefused(ChatRefusal::NotAllowed)));
    assert_eq!(notice(6, &[0x02, 0xac, 0x02]), Some(Notice::Left(PlayerId(2), CloseCode(300))));
    assert_eq!(notice(9, &[0x63, 0x00]), Some(Notice::MatchEnded(EndReason(99), Vec::new())));
    let watcher = Player { role: Role::Spectator, ..Player::default() };
    assert_eq!(notice(5, &[0x00, 0x07, 0x00, 0x00]), Some(Notice::Joined(watcher)));
}
