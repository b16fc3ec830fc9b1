//! A game that keeps its own state, against one that is a `Game`.

use serde_json::{Value, json};

use super::{Length, Mixer};
use crate::Rng;
use crate::duel::Duel;
use crate::harness::Harness;
use crate::mode::{ClientHalf, Uplink};
use crate::protocol::{EndReason, Malformed, Message, PlayerId, Role};
use crate::rollback::{Frame, Game, RawInput, Refereed, Relay, RelayHalf, RelayTest, Request, RollbackHalf};
use crate::sans_io::Status;
use crate::time::Clock;

/// A `Mixer` as a script would keep it: in one place, changed by each request.
#[derive(Default)]
struct Script {
    game: Option<Mixer>,
    frames: Option<u32>,
    /// Counts its steps, and is not saved. From this many on, it shows in the state.
    leak: Option<(u64, u64)>,
    confirmed: Vec<(Frame, Vec<u8>)>,
    desyncs: Vec<(Frame, Option<PlayerId>)>,
    loads: u32,
}

impl Script {
    /// Returns what to save, if that is asked.
    fn obey(&mut self, request: Request) -> Option<(Vec<u8>, Option<[i32; 2]>)> {
        match (request, &mut self.game) {
            (Request::Start { seed, players, .. }, game) => {
                *game = Some(Mixer::new(&Length { frames: self.frames.unwrap_or(u32::MAX) }, players, seed));
            }
            (Request::Advance { inputs, .. }, Some(game)) => {
                let byte = |input: &RawInput| input.bytes().first().copied().unwrap_or(0);
                game.step(&Vec::from_iter(inputs.iter().map(|input| input.as_ref().map(byte))));
                if let Some((steps, from)) = &mut self.leak {
                    *steps += 1;
                    game.mixed ^= steps.saturating_sub(*from);
                }
            }
            (Request::Save, Some(game)) => {
                return Some((postcard::to_stdvec(game).unwrap(), game.is_over().then_some([100, 101])));
            }
            (Request::Load(state), game) => (*game, self.loads) = (postcard::from_bytes(&state).ok(), self.loads + 1),
            (Request::Confirmed { frame, state }, _) => self.confirmed.push((frame, state)),
            (Request::Desync { frame, other }, _) => self.desyncs.push((frame, other)),
            (request, None) => panic!("{request:?} came before a start"),
        }
        None
    }
}

enum Either {
    Asked(Box<RelayHalf>, Script),
    Typed(Box<RollbackHalf<Mixer>>),
}

impl Either {
    fn half(&mut self) -> &mut dyn ClientHalf {
        match self {
            Either::Asked(half, _) => &mut **half,
            Either::Typed(half) => &mut **half,
        }
    }

    fn play(&mut self, input: u8) {
        match self {
            Either::Typed(half) => half.set_input(input),
            Either::Asked(half, script) => {
                half.set_input(RawInput::new(&[input]).unwrap());
                while let Some(request) = half.next_request() {
                    if let Some((state, scores)) = script.obey(request) {
                        half.save(&state, scores.as_ref().map(|scores| &scores[..]));
                    }
                }
            }
        }
    }
}

impl ClientHalf for Either {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        self.half().receive(message)
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        self.half().update(clock, uplink);
    }

    fn rejoined(&mut self) {
        self.half().rejoined();
    }
}

const TYPED: PlayerId = PlayerId(0);
const ASKED: PlayerId = PlayerId(1);

fn join_asked(room: &mut Harness<Either>, role: Role) -> PlayerId {
    let id = room.join(role, None, |welcome| {
        let half = RelayHalf::new(welcome)?;
        let frames = half.settings::<Value>()?["frames"].as_u64().map(|frames| frames as u32);
        Ok(Either::Asked(Box::new(half), Script { frames, ..Script::default() }))
    });
    let link = room.conditions(id.clone().unwrap());
    (link.one_way_ticks, link.loss) = (5, 0.1);
    id.unwrap()
}

fn started(table: Value) -> Harness<Either> {
    let mut room = Harness::new(&Relay::with_bots::<Mixer>(), &table).unwrap();
    room.join(Role::Player, None, |welcome| Ok(Either::Typed(Box::new(RollbackHalf::new(welcome)?)))).unwrap();
    join_asked(&mut room, Role::Player);
    room.start();
    room
}

fn run(room: &mut Harness<Either>, ticks: u64) {
    room.run_with(ticks, |id, client, now| client.play(Rng::new(now.0 / 7 + 1000 * u64::from(id.0)).below(256) as u8));
}

fn asked(room: &mut Harness<Either>, id: PlayerId) -> (&mut RelayHalf, &mut Script) {
    let Either::Asked(half, script) = room.half(id) else { panic!("{id} is typed") };
    (half, script)
}

#[test]
fn a_game_driven_by_requests_agrees_with_a_typed_one_through_rollbacks_a_return_and_a_late_look() {
    let mut room = started(json!({}));
    run(&mut room, 2000);
    let watcher = join_asked(&mut room, Role::Spectator);
    room.reconnect(ASKED);
    run(&mut room, 1000);
    assert_eq!(room.counted("desyncs"), None);
    let (half, script) = asked(&mut room, ASKED);
    assert!(half.stats().rollbacks > 200 && u64::from(script.loads) == half.stats().rollbacks, "{:?}", half.stats());
    let played = script.confirmed.clone();
    assert!(played.len() > 2900 && (1..).zip(&played).all(|(number, (frame, _))| frame.0 == number));
    let (_, watched) = asked(&mut room, watcher);
    assert_eq!((&watched.confirmed[..2900], watched.loads), (&played[..2900], 0));
}

#[test]
fn a_state_that_leaks_is_reported_with_its_frame_and_the_other_player() {
    let mut room = started(json!({}));
    run(&mut room, 300);
    let (half, script) = asked(&mut room, ASKED);
    let (confirmed, predicted) = (Frame(script.confirmed.len() as u32), half.frame());
    script.leak = Some((0, 0));
    run(&mut room, 100);
    let [(frame, other)] = asked(&mut room, ASKED).1.desyncs[..] else { panic!("it is told once") };
    assert!(confirmed < frame && frame <= predicted + 1 && other == Some(TYPED), "{frame} {other:?}");
    assert!(room.counted("desyncs") > Some(0));
}

#[test]
fn saved_scores_end_the_match_and_the_game_is_left_at_its_last_confirmed_frame() {
    let mut room = started(json!({"game": {"frames": 200}}));
    run(&mut room, 400);
    let ending = room.ending().unwrap();
    assert_eq!((ending.reason, &ending.scores[..]), (EndReason::LIMIT, &[(TYPED, 100), (ASKED, 101)][..]));
    let (_, script) = asked(&mut room, ASKED);
    assert_eq!(postcard::to_stdvec(script.game.as_ref().unwrap()).unwrap(), script.confirmed.last().unwrap().1);
}

#[test]
fn a_game_that_takes_no_requests_is_owed_a_bounded_number_and_then_catches_up() {
    let mut room = started(json!({}));
    room.run(3000);
    assert!(asked(&mut room, ASKED).0.frame() < Frame(1100));
    run(&mut room, 200);
    assert!(asked(&mut room, ASKED).1.confirmed.len() > 3100);
    assert_eq!(room.counted("desyncs"), None);
}

#[test]
fn a_save_that_is_passed_over_closes_the_client_with_the_reason() {
    let mut room = started(json!({}));
    room.run(100);
    let (half, _) = asked(&mut room, ASKED);
    assert_eq!(std::iter::from_fn(|| half.next_request()).last(), Some(Request::Save));
    room.run(2);
    assert!(matches!(room.status(ASKED), Status::Closed(goodbye) if goodbye.reason.contains("asked to save")));
}

#[test]
fn a_refereed_room_is_refused_with_the_key_to_set() {
    let mut room = Harness::new(&Refereed::<Duel>::new("duel"), &json!({})).unwrap();
    let refusal = room.join(Role::Player, None, RelayHalf::new).unwrap_err();
    assert!(refusal.to_string().contains("mode = \"relay\""), "{refusal}");
}

#[test]
fn an_input_holds_32_bytes_and_no_more() {
    assert_eq!(
        [32, 33, 256].map(|len| RawInput::new(&vec![7; len]).map(|it| it.bytes().len())),
        [Some(32), None, None]
    );
}

/// The frame of the mismatch in 100 frames at a depth of 4, and how often the game was loaded.
fn sync_test(leak: Option<(u64, u64)>) -> (Option<Frame>, u32) {
    let (mut test, mut script) = (RelayTest::new(2, 9, 4), Script { leak, ..Script::default() });
    for input in 0..=100 {
        while let Some(request) = test.next_request() {
            if let Some((state, _)) = script.obey(request) {
                test.save(&state, None);
            }
        }
        test.step(&[RawInput::new(&[input])]);
    }
    (test.mismatch().map(|mismatch| mismatch.frame), script.loads)
}

#[test]
fn the_sync_test_rolls_back_after_every_frame_and_finds_a_value_that_is_not_saved() {
    assert_eq!(sync_test(None), (None, 100));
    // Frames 1 to 4 take 2 + 3 + 4 + 5 steps, and each later one 5. So the 45th is the first run of frame 11, and the
    // 46th is frame 8 again.
    assert_eq!(sync_test(Some((0, 45))).0, Some(Frame(8)));
}
