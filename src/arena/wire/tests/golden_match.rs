//! The bytes that `docs/protocol-match.md` shows, worked out from that page.

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::arena::wire::*;
use crate::geometry::Aim;
use crate::protocol::tests::{pin_bytes, shown_in};
use crate::protocol::{PlayerId, put, put_message};
use crate::time::{Tick, View};

const PAGE: &str = include_str!("../../../../docs/protocol-match.md");

fn pin<T: Serialize + DeserializeOwned + PartialEq + Debug>(tag: u8, body: T, hex: &str) {
    pin_bytes(
        &shown_in(PAGE, hex),
        |out| put_message(out, tag, &body),
        |it| assert_eq!(it.decode().as_ref(), Ok(&body)),
    );
}

#[test]
fn the_scoreboard_and_changes_of_team_are_as_the_page_shows_and_may_grow() {
    pin(tag::TEAM_SCORE, (1u8, 3i32), "19 02 01 06");
    pin(tag::ROUND_TRIPS, BTreeMap::from([(PlayerId(0), 40u16), (PlayerId(2), 300)]), "1b 06 02 00 28 02 ac 02");
    pin(tag::TEAM, TeamRefusal::Uneven as u8, "1c 01 02");
    let stat = Stat { player: PlayerId(2), name: "kills", value: 4 };
    let bytes = shown_in(PAGE, "1a 08 02 05 6b 69 6c 6c 73 08");
    pin_bytes(&bytes, |out| put_message(out, tag::STAT, &stat), |it| assert_eq!(it.decode(), Ok(stat)));
}

#[test]
fn a_clip_is_as_the_page_shows() {
    let blame = Blame { cause: 0, weapon: Some(1), part: None };
    let mut camera = Camera::new(View::new(Tick(990), Tick(991), 64).unwrap(), 256, [0.0, 2.0, 0.0], Aim::default());
    camera.fire = Some(FiredShot { shot: 1000, weapon: 1, scatter: Default::default() });
    let tick = ClipTick { tick: Tick(1000), players: &[7], entities: &[8], cues: &[], camera: Some((camera, &[9])) };
    let mut bytes = Vec::new();
    put(&mut bytes, &(ClipHead { killer: PlayerId(2), blame, entities: vec![300] }, tick));
    let hex = "02 00 01 01 00 01 ac 02
               e8 07 01 07 01 08 00 01
               de 07 01 40 80 04 00*7 40 00*4 00 00 00
               01 e8 07 01 00 00 00
               01 09";
    assert_eq!(bytes, shown_in(PAGE, hex));
    pin(tag::KILLCAM, (true, Vec::<u8>::new()), "1d 02 01 00");
}
