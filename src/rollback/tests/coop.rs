//! Tests of co-operative matches: those that continue with one player, and those that players drop in to.

use serde_json::json;

use super::rig::Rig;
use super::*;
use crate::harness::Harness;
use crate::mode::{Mode, Setup, SyncTest, Table};
use crate::protocol::EndReason;
use crate::rollback::{Frame, Refereed, Relay, RollbackHalf};

/// A `Mixer` whose `PLAYS_ON_ALONE` and `DROP_IN` are chosen by the test.
#[derive(Clone, Serialize, Deserialize)]
struct Party<const ALONE: bool, const DROP_IN: bool>(Mixer);

impl<const ALONE: bool, const DROP_IN: bool> Game for Party<ALONE, DROP_IN> {
    type Input = u8;
    type Settings = MixerSettings;

    const PLAYERS: std::ops::RangeInclusive<usize> = 2..=4;
    const PLAYS_ON_ALONE: bool = ALONE;
    const DROP_IN: bool = DROP_IN;

    fn new(settings: &MixerSettings, players: usize, seed: u64) -> Self {
        Party(Mixer::new(settings, players, seed))
    }

    fn step(&mut self, inputs: &[Option<u8>]) {
        self.0.step(inputs);
    }

    fn is_over(&self) -> bool {
        self.0.is_over()
    }

    fn bot_input(&self, player: PlayerId, held: u8, rng: &mut Rng) -> u8 {
        self.0.bot_input(player, held, rng)
    }
}

const LINKS: [(u64, f32); 3] = [(2, 0.0), (5, 0.1), (4, 0.05)];

/// Plays a match of 600 frames in which all players but one leave part of the way through, and returns the end reason.
fn end_reason_when_left_alone<G: Game>(mode: &impl Mode, table: serde_json::Value) -> EndReason {
    let mut rig = Rig::<G>::new(mode, table, &LINKS);
    rig.run(200);
    [1, 2].into_iter().for_each(|id| rig.leave(id));
    rig.run(500);
    rig.ended().unwrap().0
}

#[test]
fn a_match_goes_on_with_one_player_only_if_its_game_says_so() {
    let (length, relay) = (|| json!({"frames": 600}), Relay::with_bots::<Mixer>());
    assert_eq!(
        end_reason_when_left_alone::<Party<true, false>>(&Refereed::<Party<true, false>>::new("a"), length()),
        EndReason::LIMIT
    );
    assert_eq!(
        end_reason_when_left_alone::<Party<false, true>>(&Refereed::<Party<false, true>>::new("a"), length()),
        EndReason::ABANDONED
    );
    assert_eq!(
        end_reason_when_left_alone::<Mixer>(&relay, json!({"game": length(), "plays_on_alone": true})),
        EndReason::LIMIT
    );
    assert_eq!(end_reason_when_left_alone::<Mixer>(&relay, json!({"game": length()})), EndReason::FORFEIT);
}

/// Hands a seat to a new player twice, the second time within one tick, and asserts that all clients agree on when the
/// seat was empty.
fn assert_drop_in_works<G: Game<Input = u8>>(mode: &impl Mode, table: serde_json::Value) {
    let mut rig = Rig::<G>::new(mode, table, &LINKS);
    rig.run(245);
    rig.leave(1);
    rig.run(100);
    rig.join(1, (5, 0.1));
    rig.join(128, (3, 0.0));
    rig.run(300);
    rig.assert_in_step();
    rig.leave(1);
    rig.join(1, (6, 0.0));
    rig.run(100);
    rig.reconnect(PlayerId(1));
    rig.run(300);
    rig.assert_in_step();

    let confirmed = rig.client(0).confirmed_frames();
    let empty = |frames: std::ops::Range<u32>| frames.filter(|&frame| confirmed[&Frame(frame)].0[1].is_none()).count();
    // The match began at tick 45, and a newcomer is given 45 frames. A leaver's last inputs, which take five or six
    // ticks to arrive, are lost with it.
    assert_eq!([1..194, 201..345, 345..594, 601..645, 645..950].map(empty), [0, 144, 0, 44, 0]);
    let pressed =
        |frames: std::ops::Range<u32>| frames.filter(|&frame| confirmed[&Frame(frame)].0[1] > Some(0)).count();
    assert!(pressed(345..400) > 30 && pressed(850..950) > 90);
    assert_eq!((rig.client(1).bot.half.seat(), rig.counted("desyncs"), rig.ended()), (Some(PlayerId(1)), 0, None));
}

#[test]
fn a_newcomer_takes_an_empty_seat_at_one_frame_on_every_client() {
    assert_drop_in_works::<Party<true, true>>(&Refereed::<Party<true, true>>::new("a"), json!({}));
    assert_drop_in_works::<Mixer>(&Relay::with_bots::<Mixer>(), json!({"drop_in": true}));
}

#[test]
fn a_newcomer_misses_no_input_and_predicts_its_own_arrival() {
    type Coop = Party<true, true>;
    let mut harness = Harness::new(&Refereed::<Coop>::new("a"), &()).unwrap();
    let join = |harness: &mut Harness<RollbackHalf<Coop>>| {
        let id = harness.join(crate::protocol::Role::Player, None, RollbackHalf::new).unwrap();
        harness.conditions(id).one_way_ticks = 5;
        id
    };
    let first = join(&mut harness);
    harness.start();
    harness.run(200);
    let second = join(&mut harness);
    harness.run(200);
    let [first, second] = [first, second].map(|id| harness.half(id).stats());
    // Each client rolls back once on learning that the other seats are empty. The first client rolls back again when
    // the second player arrives.
    assert!(first.rollbacks == 2 && second.rollbacks <= 1 && second.replaced_inputs == 0, "{first:?} {second:?}");
}

#[test]
fn a_drop_in_room_starts_with_one_player_and_refuses_a_client_that_would_take_an_empty_seat_as_final() {
    let mode = Refereed::<Party<true, true>>::new("a");
    let blueprint = mode.configure(&mut Setup { table: Table::new(json!({})), map: None }).unwrap();
    assert_eq!((blueprint.min_players, blueprint.max_players), (1, 4));
    assert_eq!(mode.synctest(&SyncTest::default()).unwrap().divergence, None);
}
