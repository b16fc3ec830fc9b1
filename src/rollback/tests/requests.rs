//! Tests of `RelayHalf` and `RelayTest`. A game that is driven by requests plays against the same game run as a `Game`.

use serde_json::{Value, json};

use super::{Mixer, MixerSettings};
use crate::Rng;
use crate::duel::Duel;
use crate::harness::Harness;
use crate::mode::{ClientHalf, Uplink};
use crate::protocol::{EndReason, Malformed, Message, PlayerId, Role};
use crate::rollback::{
    DesyncReport, Frame, Game, RawInput, Refereed, Relay, RelayHalf, RelayTest, Request, RollbackHalf,
};
use crate::sans_io::Status;
use crate::time::Clock;

/// A `Mixer` that is kept as a script would keep it: as one state, which each request changes.
#[derive(Default)]
struct ScriptedGame {
    game: Option<Mixer>,
    /// The length of a match, if it has an end.
    frames: Option<u32>,
    /// A deliberate bug: a count of steps that is not saved, and the count after which it starts to affect the state.
    leak: Option<(u64, u64)>,
    confirmed: Vec<(Frame, Vec<u8>)>,
    desyncs: Vec<(Frame, Option<PlayerId>)>,
    reports: Vec<DesyncReport>,
    /// How many bytes of padding follow the game in a saved state.
    padding: usize,
    starts: u32,
    loads: u32,
}

impl ScriptedGame {
    /// Carries out `request`. For a `Save`, returns the state and the scores to answer with.
    fn carry_out(&mut self, request: Request) -> Option<(Vec<u8>, Option<[i32; 2]>)> {
        match (request, &mut self.game) {
            (Request::Start { seed, players, .. }, game) => {
                self.starts += 1;
                *game = Some(Mixer::new(&MixerSettings { frames: self.frames.unwrap_or(u32::MAX) }, players, seed));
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
                let state = [postcard::to_stdvec(game).unwrap(), vec![7; self.padding]].concat();
                return Some((state, game.is_over().then_some([100, 101])));
            }
            (Request::Load(state), game) => {
                *game = postcard::from_bytes(&state).ok();
                self.loads += 1;
            }
            (Request::Confirmed { frame, state }, _) => self.confirmed.push((frame, state)),
            (Request::Desync { frame, other }, _) => self.desyncs.push((frame, other)),
            (Request::DesyncStates(report), _) => self.reports.push(report),
            (Request::Predict { .. } | Request::Effect(_), _) => {}
            (request, None) => panic!("{request:?} came before a start"),
        }
        None
    }
}

/// Either kind of client, so that one harness can hold both.
enum TestClient {
    ByRequest(Box<RelayHalf>, ScriptedGame),
    Typed(Box<RollbackHalf<Mixer>>),
}

impl TestClient {
    fn half(&mut self) -> &mut dyn ClientHalf {
        match self {
            TestClient::ByRequest(half, _) => &mut **half,
            TestClient::Typed(half) => &mut **half,
        }
    }

    /// Holds `input`, and carries out any waiting requests.
    fn play(&mut self, input: u8) {
        match self {
            TestClient::Typed(half) => half.set_input(input),
            TestClient::ByRequest(half, script) => {
                half.set_input(RawInput::new(&[input]).unwrap());
                while let Some(request) = half.next_request() {
                    if let Some((state, scores)) = script.carry_out(request) {
                        half.save(&state, scores.as_ref().map(|scores| &scores[..]));
                    }
                }
            }
        }
    }
}

impl ClientHalf for TestClient {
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
const BY_REQUEST: PlayerId = PlayerId(1);

/// Adds a request-driven client on a slow and lossy link, and returns its id.
fn join_by_request(room: &mut Harness<TestClient>, role: Role) -> PlayerId {
    let id = room.join(role, None, |welcome| {
        let half = RelayHalf::new(welcome)?;
        let frames = half.settings::<Value>()?["frames"].as_u64().map(|frames| frames as u32);
        Ok(TestClient::ByRequest(Box::new(half), ScriptedGame { frames, ..ScriptedGame::default() }))
    });
    let link = room.conditions(id.clone().unwrap());
    (link.one_way_ticks, link.loss) = (5, 0.1);
    id.unwrap()
}

/// Starts a relay match between one client of each kind.
fn started_room(table: Value) -> Harness<TestClient> {
    let mut room = Harness::new(&Relay::with_bots::<Mixer>(), &table).unwrap();
    room.join(Role::Player, None, |welcome| Ok(TestClient::Typed(Box::new(RollbackHalf::new(welcome)?)))).unwrap();
    join_by_request(&mut room, Role::Player);
    room.start();
    room
}

/// Runs `ticks` ticks, in which each client changes its input every seven ticks.
fn run(room: &mut Harness<TestClient>, ticks: u64) {
    room.run_with(ticks, |id, client, now| client.play(Rng::new(now.0 / 7 + 1000 * u64::from(id.0)).below(256) as u8));
}

fn request_client(room: &mut Harness<TestClient>, id: PlayerId) -> (&mut RelayHalf, &mut ScriptedGame) {
    let TestClient::ByRequest(half, script) = room.half(id) else { panic!("{id} is typed") };
    (half, script)
}

#[test]
fn a_game_driven_by_requests_agrees_with_a_typed_one_through_rollbacks_a_reconnection_and_a_late_spectator() {
    let mut room = started_room(json!({}));
    run(&mut room, 2000);
    let spectator = join_by_request(&mut room, Role::Spectator);
    room.reconnect(BY_REQUEST);
    run(&mut room, 1000);
    assert_eq!(room.counted("desyncs"), None);
    let (half, script) = request_client(&mut room, BY_REQUEST);
    assert!(half.stats().rollbacks > 200 && u64::from(script.loads) == half.stats().rollbacks, "{:?}", half.stats());
    assert_eq!(script.starts, 1, "the client resumes from its own state");
    let played = script.confirmed.clone();
    assert!(played.len() > 2900 && (1..).zip(&played).all(|(number, (frame, _))| frame.0 == number));
    let (_, watched) = request_client(&mut room, spectator);
    assert_eq!((&watched.confirmed[..2900], watched.loads), (&played[..2900], 0));
}

#[test]
fn a_state_that_leaks_is_reported_with_its_frame_and_the_other_player() {
    let mut room = started_room(json!({}));
    run(&mut room, 300);
    let (half, script) = request_client(&mut room, BY_REQUEST);
    let (confirmed, predicted) = (Frame(script.confirmed.len() as u32), half.frame());
    script.leak = Some((0, 0));
    run(&mut room, 100);
    let [(frame, other)] = request_client(&mut room, BY_REQUEST).1.desyncs[..] else { panic!("it is told once") };
    assert!(confirmed < frame && frame <= predicted + 1 && other == Some(TYPED), "{frame} {other:?}");
    assert!(room.counted("desyncs") > Some(0));
}

#[test]
fn both_players_are_given_both_states_of_a_desync_up_to_64_kib_even_through_a_reconnection() {
    let mut room = started_room(json!({}));
    run(&mut room, 300);
    request_client(&mut room, BY_REQUEST).1.padding = 100_000;
    run(&mut room, 30);
    room.reconnect(BY_REQUEST);
    run(&mut room, 100);
    let [report] = &request_client(&mut room, BY_REQUEST).1.reports.clone()[..] else { panic!("it is told once") };
    let [padded, plain] = &report.states[..] else { panic!("{report}") };
    assert_eq!(
        (padded.player, padded.bytes.len(), padded.total_bytes),
        (BY_REQUEST, 65_536, plain.total_bytes + 100_000)
    );
    assert_eq!(report.first_difference(), Some(plain.bytes.len()));
    let TestClient::Typed(half) = room.half(TYPED) else { panic!("it is typed") };
    assert_eq!(half.desync_report().unwrap().states, [plain.clone(), padded.clone()]);
}

#[test]
fn a_state_piece_that_leaves_a_gap_or_is_too_long_is_malformed() {
    use crate::rollback::wire::{Bytes, StatePiece, tag};

    let mut room = started_room(json!({}));
    run(&mut room, 300);
    request_client(&mut room, BY_REQUEST).1.padding = 100_000;
    run(&mut room, 20);
    let frame = request_client(&mut room, BY_REQUEST).1.desyncs[0].0;
    for (total_bytes, offset) in [(u32::MAX, 60_000), (1, 0)] {
        let piece = StatePiece { frame, player: BY_REQUEST, total_bytes, offset, bytes: Bytes(&[1, 2]) };
        assert_eq!(room.inject(BY_REQUEST, tag::STATE_PIECE, &piece), Err(Malformed));
    }
}

#[test]
fn a_game_driven_by_requests_is_asked_for_predictions_and_is_given_each_effect_once() {
    let mut room = started_room(json!({}));
    room.conditions(BY_REQUEST).loss = 0.0;
    let mut events = Vec::new();
    for tick in 0..200 {
        room.half(TYPED).play(if tick == 100 { 3 } else { 0 });
        room.run(1);
        let (half, _) = request_client(&mut room, BY_REQUEST);
        while let Some(request) = half.next_request() {
            match request {
                Request::Predict { .. } => half.predict(RawInput::new(&[0]).unwrap()),
                Request::Advance { inputs, is_resimulation, .. } if inputs[0].unwrap().number() == 3 => {
                    half.emit_effect("tap", is_resimulation.into());
                }
                Request::Effect(event) => events.push(event),
                Request::Save => half.save(&[], None),
                _ => {}
            }
        }
    }
    // Repeating the last input would have emitted the effect in each predicted frame, and then cancelled most of them.
    let [crate::rollback::EffectEvent::Play(effect)] = &events[..] else { panic!("{events:?}") };
    assert_eq!((effect.name.as_str(), effect.value), ("tap", 1));
}

#[test]
fn saved_scores_end_the_match_and_the_game_is_left_at_its_last_confirmed_frame() {
    let mut room = started_room(json!({"game": {"frames": 200}}));
    run(&mut room, 400);
    let ending = room.ending().unwrap();
    assert_eq!((ending.reason, &ending.scores[..]), (EndReason::LIMIT, &[(TYPED, 100), (BY_REQUEST, 101)][..]));
    let (_, script) = request_client(&mut room, BY_REQUEST);
    assert_eq!(postcard::to_stdvec(script.game.as_ref().unwrap()).unwrap(), script.confirmed.last().unwrap().1);
}

#[test]
fn a_game_that_takes_no_requests_is_queued_a_bounded_number_and_then_catches_up() {
    let mut room = started_room(json!({}));
    room.run(3000);
    assert!(request_client(&mut room, BY_REQUEST).0.frame() < Frame(1100));
    run(&mut room, 200);
    assert!(request_client(&mut room, BY_REQUEST).1.confirmed.len() > 3100);
    assert_eq!(room.counted("desyncs"), None);
}

#[test]
fn a_save_that_is_not_answered_closes_the_client_with_the_reason() {
    let mut room = started_room(json!({}));
    room.run(100);
    let (half, _) = request_client(&mut room, BY_REQUEST);
    assert_eq!(std::iter::from_fn(|| half.next_request()).last(), Some(Request::Save));
    room.run(2);
    assert!(matches!(room.status(BY_REQUEST), Status::Closed(goodbye) if goodbye.reason.contains("asked to save")));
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
        [32, 33, 256].map(|len| RawInput::new(&vec![7; len]).map(|input| input.bytes().len())),
        [Some(32), None, None]
    );
}

/// Runs a sync test of 100 frames at a depth of 4. Returns the frame of any mismatch, and how many times the game was
/// loaded.
fn sync_test(leak: Option<(u64, u64)>) -> (Option<Frame>, u32) {
    let (mut test, mut script) = (RelayTest::new(2, 9, 4), ScriptedGame { leak, ..ScriptedGame::default() });
    for input in 0..=100 {
        while let Some(request) = test.next_request() {
            if let Some((state, _)) = script.carry_out(request) {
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
    // Frames 1 to 4 take 2 + 3 + 4 + 5 steps, and each later frame takes 5. So step 45 is the first simulation of
    // frame 11, and step 46 resimulates frame 8.
    assert_eq!(sync_test(Some((0, 45))).0, Some(Frame(8)));
}
