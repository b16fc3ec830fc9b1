//! Tests of the limits on lag compensation. Each input claims a view, which is the moment that was on the player's
//! screen. These tests have A lie about its view, and check that the room clamps the lie while it still accepts honest
//! trouble on the link.

use super::*;
use crate::Rng;

/// The claims that one input makes about its client's timing.
#[derive(Clone, Copy)]
struct Claim {
    /// How many ticks the view is behind the input.
    lag: f32,
    /// How many ticks the acknowledged snapshot is behind the input.
    acknowledgement_lag: u64,
}

/// The claims of an honest client on a round trip of 30 ms.
const HONEST: Claim = Claim { lag: 5.0, acknowledgement_lag: 3 };

/// Returns a match with the default limits on views, in which A has a round trip of 30 ms and has been honest for three
/// seconds. A's weapon has no cooldown and does no damage.
fn match_with_honest_history(mut settings: Value) -> Rig {
    (settings["rewind_stray_ms"], settings["weapon"]) = (Value::Null, json!([{"cooldown_ms": 0, "damage": 0}]));
    let mut rig = facing(settings);
    rig.out.mailbox(A).unwrap().link = Link { rtt: Duration::from_millis(30), datagram_bytes: 1120, ..Link::default() };
    (0..180).for_each(|_| _ = rig.claim(HONEST, None));
    rig.out.mailbox(A).unwrap().counters.0.clear();
    rig
}

impl Rig {
    /// Returns the view that is `lag` ticks behind the next tick.
    fn view(&self, lag: f32) -> View {
        View::at(ViewTime::from(Tick(self.now() + 1)).shifted(-lag))
    }

    /// Runs one tick in which A's input makes `claim`. If `shot` is a view, the input also fires at B's head in that
    /// view. Returns the tick's last verdict, if any.
    fn claim(&mut self, claim: Claim, shot: Option<View>) -> Option<Verdict> {
        let aimed = self.shot(A, [0.0, 1.65, -5.0], 0);
        let input = Input {
            view: self.view(claim.lag),
            shot: shot.zip(aimed.shot).map(|(view, it)| Shot { view, ..it }),
            ..aimed
        };
        self.acknowledge_and_send(A, Some(input.tick - claim.acknowledgement_lag), &[input]);
        self.out.mailbox(A).unwrap().datagram.clear();
        self.run_without(A, 1).pop()
    }
}

#[test]
fn a_client_on_a_clean_path_can_choose_its_view_within_only_three_ticks_whatever_it_claimed_before() {
    let mut widest = 0.0f64;
    for seed in 0..80 {
        // Both runs have the same history. Then, with one tick's notice, the first run asks for the oldest view and the
        // second for the newest.
        let [old, new] = [30.0, 0.0].map(|wanted| {
            let (mut rig, mut rng) = (match_with_honest_history(json!({})), Rng::new(seed));
            let (mut claim, mut is_frozen) = (HONEST, false);
            for _ in 0..rng.below(90) {
                if rng.below(9) == 0 {
                    claim =
                        Claim { lag: rng.unit() * 18.0, acknowledgement_lag: [3, 3, 12, 200][rng.below(4) as usize] };
                    is_frozen = rng.below(3) == 0;
                } else if is_frozen {
                    claim = Claim { lag: claim.lag + 1.0, acknowledgement_lag: claim.acknowledgement_lag + 1 };
                }
                rig.claim(claim, None);
            }
            let claim = Claim { lag: wanted, ..claim };
            rig.claim(claim, None);
            rig.claim(claim, Some(rig.view(wanted))).unwrap().rewind_ticks()
        });
        widest = widest.max(old - new);
    }
    assert!((2.0..=3.0).contains(&widest), "{widest}");
}

#[test]
fn very_old_views_in_ordinary_inputs_are_counted_and_do_not_let_a_shot_choose_its_view() {
    let (mut rig, ancient) = (match_with_honest_history(json!({})), Claim { lag: 60.0, ..HONEST });
    (0..100).for_each(|_| _ = rig.claim(ancient, None));
    let verdict = rig.claim(ancient, Some(rig.view(6.0))).unwrap();
    // The round trip and the allowance make 13.8 ticks. A shot's frame is one tick before its input, and its view may
    // stray by 1.2 ticks.
    assert!(verdict.ruling.clamp == Some(Clamp::Stray) && verdict.rewind_ticks() > 13.5, "{verdict:?}");
    assert_eq!((rig.counted(A, "clamped_inputs"), rig.counted(A, "late_inputs")), (101, 0));
}

#[test]
fn a_frozen_view_is_believed_only_as_far_as_the_transport_saw_snapshots_go_missing() {
    for (missed, acknowledges, believed) in [(0, false, false), (2, false, false), (7, false, true), (7, true, false)] {
        let mut rig = match_with_honest_history(json!({}));
        rig.out.mailbox(A).unwrap().link.missed = missed;
        // The view runs on to the last snapshot that came, and stays there.
        let frozen = |ticks: u64| Claim {
            lag: (4 + ticks).max(5) as f32,
            acknowledgement_lag: if acknowledges { 3 } else { 4 + ticks },
        };
        (0..8).for_each(|ticks| _ = rig.claim(frozen(ticks), None));
        let verdict = rig.claim(frozen(8), Some(rig.view(12.0))).unwrap();
        assert_eq!(verdict.ruling.clamp.is_none(), believed, "{missed} {acknowledges}: {verdict:?}");
        if believed {
            // Snapshots flow again, and the client returns to its old lag at once.
            rig.claim(HONEST, None);
            assert_eq!(rig.claim(HONEST, Some(rig.view(6.0))).unwrap().ruling.clamp, None);
            assert_eq!([rig.counted(A, "starved_inputs"), rig.counted(A, "clamped_inputs")], [6, 0]);
        }
    }
}

#[test]
fn a_view_between_distant_snapshots_cannot_hit_an_old_stance_or_an_old_life() {
    let crouch = Intent { buttons: Buttons::CROUCH, ..Intent::default() };
    let limits = [
        (json!({"max_rewind_ms": 100}), Clamp::Window),
        (json!({"rewind_allowance_ms": 100}), Clamp::Latency),
        (json!({}), Clamp::Stray),
    ];
    for ((settings, clamp), dies) in limits.into_iter().flat_map(|limit| [(limit.clone(), false), (limit, true)]) {
        let (mut rig, claim) = (match_with_honest_history(settings), Claim { lag: 1.0, acknowledgement_lag: 1 });
        (0..60).for_each(|_| _ = rig.claim(claim, None));
        assert_eq!(rig.claim(claim, Some(rig.view(2.0))).unwrap().outcome, Outcome::Hit);
        let before = Tick(rig.now());
        if dies {
            rig.room.world.harm(&Harm::new(B, 100), &mut rig.out);
        }
        for _ in 0..12 {
            rig.send(B, &[rig.input(B, rig.now() + 1, if dies { Intent::default() } else { crouch })]);
            rig.claim(claim, None);
        }
        let verdict = rig.claim(Claim { lag: 0.5, ..claim }, View::new(before, before + 12, 255)).unwrap();
        assert_eq!((verdict.player_hit(), verdict.ruling.clamp), (None, Some(clamp)), "{dies}");
    }
}

#[test]
fn holding_back_only_the_transports_acknowledgements_buys_no_rewind() {
    for (acknowledgement_lag, longest) in [(2, 14.0), (25, 30.0)] {
        let (mut rig, claim) = (match_with_honest_history(json!({})), Claim { lag: 40.0, acknowledgement_lag });
        rig.out.mailbox(A).unwrap().link.rtt = Duration::from_millis(450);
        (0..120).for_each(|_| _ = rig.claim(claim, None));
        // A client that also acknowledges snapshots late looks exactly like a distant player, and gets the same rewind.
        assert_eq!(rig.claim(claim, Some(rig.view(40.0))).unwrap().rewind_ticks(), longest);
    }
}

#[test]
fn reconnecting_does_not_reset_the_limits_on_a_players_view() {
    let mut rig = match_with_honest_history(json!({}));
    rig.run_without(A, 10);
    rig.room.reconnect(A, &mut rig.out);
    let verdict = rig.claim(HONEST, Some(rig.view(13.0))).unwrap();
    assert!(verdict.ruling.clamp == Some(Clamp::Stray) && verdict.rewind_ticks() < 7.3, "{verdict:?}");
}

impl Rig {
    /// Keeps A silent for `ticks` ticks, and then sends the inputs for those ticks. The input of eight ticks ago has a
    /// shot, with the view that was honest for that input. If `leaves_gaps` is true, only that input is sent. Returns
    /// the age, in ticks at the time of sending, of the view in which the room judged the shot.
    fn backdate(&mut self, ticks: u64, leaves_gaps: bool) -> f64 {
        let (first, shot) = (self.now() + 1, self.shot(A, AT_B, 0).shot.unwrap());
        self.run_without(A, ticks);
        let now = Tick(self.now() + 1);
        let input = |tick: Tick| Input {
            view: View::at(tick - 5),
            shot: (tick == now - 8).then_some(Shot { view: View::at(tick - 6), ..shot }),
            ..self.input(A, tick.0, Intent::default())
        };
        let inputs: Vec<_> =
            (first..=now.0).map(Tick).map(input).filter(|it| !leaves_gaps || it.shot.is_some()).collect();
        self.acknowledge_and_send(A, Some(now - 3), &inputs);
        let mut verdicts = self.run_without(A, 1);
        verdicts.extend((0..45).flat_map(|_| self.claim(HONEST, None)).collect::<Vec<_>>());
        ViewTime::from(now).since(verdicts[0].ruling.used.time())
    }
}

#[test]
fn a_late_shot_is_believed_after_a_hitch_or_an_outage_and_not_from_one_who_keeps_holding_inputs_back() {
    // An honest shot's view is 6 ticks old. Two ticks of lateness are always allowed, and the view may stray by 1.2.
    let is_believed = |age: f64| {
        assert!(age > 13.7 || (9.0..9.3).contains(&age), "{age}");
        age > 13.7
    };
    let mut rig = match_with_honest_history(json!({}));
    let believed: Vec<_> = (0..12).map(|_| is_believed(rig.backdate(8, false))).collect();
    assert!(believed[..4] == [true; 4] && believed[9..] == [false; 3], "{believed:?}");
    rig.out.mailbox(A).unwrap().link.missed = 6;
    rig.claim(HONEST, None);
    assert!(is_believed(rig.backdate(8, false)));

    // A client that waits in silence is counted late for every tick of the silence.
    let mut rig = match_with_honest_history(json!({}));
    assert!(!is_believed(rig.backdate(100, true)) && rig.counted(A, "late_inputs") >= 60);
}

#[test]
fn packet_loss_allows_no_frozen_view_fifteen_seconds_later() {
    let mut rig = match_with_honest_history(json!({}));
    rig.out.mailbox(A).unwrap().link.missed = 1000;
    (0..900).for_each(|_| _ = rig.claim(HONEST, None));
    let frozen = |ticks: u64| Claim { lag: (4 + ticks).max(5) as f32, acknowledgement_lag: 4 + ticks };
    (0..8).for_each(|ticks| _ = rig.claim(frozen(ticks), None));
    assert_eq!(rig.counted(A, "starved_inputs"), 0);
}
