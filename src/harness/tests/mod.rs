//! The harness as a mode's author uses it.

use serde_json::json;

use super::*;
use crate::mode::{Blueprint, Outbox, Phase, Room, Uplink};
use crate::protocol::{Notice, Player};
use crate::time::Clock;

const SAY: u8 = 16;

/// A room that passes on each number that it is sent, scores it, and ends the match at a score of 100.
#[derive(Default)]
struct Chorus(BTreeMap<PlayerId, i32>);

impl Mode for Chorus {
    fn name(&self) -> &str {
        "chorus"
    }

    fn configure(&self, setup: &mut Setup) -> Result<Blueprint, SettingError> {
        Ok(Blueprint::new(setup.max_players(2, 1..=4)?, |_| Chorus::default()).teams(2))
    }
}

impl Room for Chorus {
    fn join(&mut self, _: &Player, _: &mut Outbox) {}

    fn leave(&mut self, _: PlayerId, _: &mut Outbox) {}

    fn receive(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed> {
        let number: i32 = message.decode()?;
        *self.0.entry(from).or_default() += number;
        out.broadcast(SAY, &number);
        out.count("said", 1);
        Ok(())
    }

    fn tick(&mut self, _: &mut Outbox) -> Phase {
        if self.0.values().any(|&score| score >= 100) { Phase::Over(EndReason::LIMIT) } else { Phase::Playing }
    }

    fn score(&self, id: PlayerId) -> i32 {
        self.0.get(&id).copied().unwrap_or(0)
    }
}

/// A client of the chorus. It sends the number `say` once, and while `mumbles` is set it sends empty, malformed events.
#[derive(Default)]
struct Singer {
    say: Option<i32>,
    mumbles: bool,
    heard: Vec<i32>,
    notices: Vec<Notice>,
    rejoins: u32,
}

impl ClientHalf for Singer {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        message.decode().map(|number| self.heard.push(number))
    }

    fn notice(&mut self, notice: &Notice) {
        self.notices.push(notice.clone());
    }

    fn update(&mut self, _: &Clock, uplink: &mut Uplink) {
        self.say.take().inspect(|number| uplink.event(SAY, number));
        if self.mumbles {
            uplink.event(SAY, &());
        }
    }

    fn rejoined(&mut self) {
        self.rejoins += 1;
    }
}

fn duet() -> (Harness<Singer>, [PlayerId; 2]) {
    let mut harness = Harness::new(&Chorus::default(), &()).unwrap();
    let ids = [(); 2].map(|()| harness.join(Role::Player, None, |_| Ok(Singer::default())).unwrap());
    harness.start();
    (harness, ids)
}

#[test]
fn a_message_takes_each_links_delay_and_the_mode_ends_its_own_match() {
    let (mut harness, [near, far]) = duet();
    (harness.conditions(near).one_way_ticks, harness.conditions(far).one_way_ticks) = (2, 5);
    harness.half(near).say = Some(100);
    // It leaves in the frame of tick 1, and reaches the room at tick 3.
    let mut heard_at = BTreeMap::new();
    harness.run_with(20, |id, singer, now| {
        if !singer.heard.is_empty() {
            heard_at.entry(id).or_insert(now.0);
        }
    });
    assert_eq!(heard_at, [(near, 5), (far, 8)].into());
    let Ending { reason, scores, winner, .. } = harness.ending().unwrap().clone();
    assert_eq!((reason, scores, winner), (EndReason::LIMIT, vec![(near, 100), (far, 0)], Some(Winner::Team(0))));
    assert_eq!([harness.counted("said"), harness.counted("sung")], [Some(1), None]);
}

#[test]
fn a_dropped_client_misses_what_was_said_and_comes_back_to_its_slot() {
    let (mut harness, [ada, bob]) = duet();
    harness.run(1);
    harness.half(ada).notices.clear();
    harness.disconnect(bob);
    harness.inject(ada, SAY, &1).unwrap();
    harness.run(5);
    assert_eq!(*harness.status(bob), Status::Reconnecting);
    harness.reconnect(bob);
    harness.inject(ada, SAY, &2).unwrap();
    harness.run(5);
    assert_eq!((harness.half(bob).heard.clone(), harness.half(bob).rejoins), (vec![2], 1));
    harness.leave(bob);
    harness.run(1);
    assert_eq!(
        harness.half(ada).notices,
        [Notice::Dropped(bob), Notice::Returned(bob), Notice::Left(bob, CloseCode::LEFT)]
    );
}

#[test]
fn mistakes_are_named() {
    let refusal = |settings| Harness::<Singer>::new(&Chorus::default(), &settings).err().unwrap().to_string();
    assert_eq!(refusal(json!({"max_players": 9})), "max_players: must be from 1 to 4, not 9");
    assert_eq!(refusal(json!({"players": 2})), "players: unknown key; the mode has max_players");

    let (mut harness, [ada, bob]) = duet();
    assert_eq!(harness.join(Role::Player, None, |_| Ok(Singer::default())).unwrap_err().code, CloseCode::ROOM_FULL);
    let unwilling = harness.join(Role::Spectator, None, |_| Err(Incompatible::new("not my song")));
    assert_eq!(unwilling.unwrap_err().reason, "not my song");
    assert_eq!(harness.join(Role::Spectator, None, |_| Ok(Singer::default())), Ok(PlayerId(128)));
    assert_eq!(harness.inject_bytes(ada, Message { tag: SAY, body: &[0xff] }), Err(Malformed));
    harness.half(bob).mumbles = true;
    harness.run(3);
    assert_eq!(harness.half(ada).notices.last(), Some(&Notice::Left(bob, CloseCode::PROTOCOL)));
    let third_team = harness.join(Role::Player, Some(2), |_| Ok(Singer::default()));
    assert_eq!(third_team.unwrap_err().code, CloseCode::TOKEN_INVALID);
    assert!(matches!(harness.status(bob), Status::Closed(goodbye) if goodbye.code == CloseCode::PROTOCOL));
}
