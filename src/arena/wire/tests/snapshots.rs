//! Round trips of seeded random snapshots, and the limit on a snapshot's size.

use super::{Snapshot, empty_history};
use crate::Rng;
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::level::MAX_MOVERS;
use crate::arena::rules::SlotCounts;
use crate::arena::wire::{MAX_BASELINE_AGE, SnapshotWriter};
use crate::rewind::{BodyRole, BodyState, History, MoverRun, Ride, YAW_STEP};
use crate::time::Tick;

/// The smallest room, rooms on both sides of a change in a slot's width, and a room with the most players.
const ROOMS: [SlotCounts; 5] = [
    SlotCounts { players: 1, entities: 0 },
    SlotCounts { players: 7, entities: 0 },
    SlotCounts { players: 8, entities: 0 },
    SlotCounts { players: 5, entities: 11 },
    SlotCounts { players: 128, entities: 512 },
];
const LAST_TICK: u64 = 1 << 40;
const BASELINE_AGES: [u64; 4] = [1, 2, 30, MAX_BASELINE_AGE as u64];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.below(choices.len() as u32) as usize]
}

/// Returns 0, a small number, any number, or one of the two ends of the range.
fn random_number(rng: &mut Rng) -> i32 {
    let any = rng.next_u64() as i32;
    pick(rng, &[0, 0, -1, any % 200, any % 100_000, any, i32::MIN, i32::MAX])
}

fn random_body(rng: &mut Rng, is_player: bool) -> BodyState {
    let mut number = || random_number(rng);
    let role = match is_player {
        true => BodyRole::Player { grounded: number() > 0, weapon: number() as u8 },
        false => BodyRole::Entity { kind: number() as u8 },
    };
    BodyState {
        position_mm: [number(), number(), number()],
        velocity_mm_per_tick: [number(), number(), number()],
        yaw: (number() as u16).wrapping_mul(YAW_STEP),
        pitch: number() as i8,
        hitbox_set: number() as u8,
        generation: number() as u16,
        teleports: number() as u8,
        team: (number() > 0).then(|| number() as u8),
        alive: number() > 0,
        ride: Ride { mover: number() as u8, weight: number() as u8 },
        shown: [number(), number(), number(), number()],
        role,
    }
}

/// Returns a body or nothing for each slot.
fn random_bodies(rng: &mut Rng, slots: SlotCounts) -> Vec<Option<BodyState>> {
    (0..slots.total()).map(|slot| (rng.below(5) > 0).then(|| random_body(rng, slot < slots.players))).collect()
}

/// Returns a run for every mover. Half of the runs are all 0, but never the last, so a reader gets as many runs.
fn random_runs(rng: &mut Rng, now: u64) -> Vec<MoverRun> {
    let mut runs = vec![MoverRun::default(); MAX_MOVERS];
    for run in &mut runs {
        if rng.below(2) == 0 {
            let mut tick = || Tick(pick(rng, &[0, 1, now - 1, now, LAST_TICK]));
            *run = MoverRun { previous_closes: tick(), opens: tick(), closes: tick() };
        }
    }
    runs[MAX_MOVERS - 1].opens = Tick(now);
    runs
}

/// Returns every slot with a random body, mostly in order, but with some slots swapped and some left out.
fn random_list(rng: &mut Rng, slots: SlotCounts) -> Vec<(usize, Option<BodyState>)> {
    let mut list: Vec<_> = random_bodies(rng, slots).into_iter().enumerate().collect();
    for index in 0..list.len() {
        if rng.below(8) == 0 {
            list.swap(index, rng.below(slots.total() as u32) as usize);
        }
    }
    list.retain(|_| rng.below(4) > 0);
    list
}

fn random_players(rng: &mut Rng, slots: SlotCounts) -> PlayerSet {
    let mut players = PlayerSet::NONE;
    (0..slots.players).filter(|_| rng.below(2) == 0).for_each(|slot| players.insert(slot));
    players
}

/// Returns a history that has a random frame at each of `BASELINE_AGES` before `now`.
fn random_history(rng: &mut Rng, slots: SlotCounts, now: u64) -> History {
    let mut history = empty_history(slots);
    for age in BASELINE_AGES {
        history.insert(Tick(now - age), &random_bodies(rng, slots), &random_runs(rng, now));
    }
    history
}

/// Returns no baseline, or the tick of one of the frames of a `random_history`.
fn random_baseline(rng: &mut Rng, now: u64) -> Option<u64> {
    (rng.below(4) > 0).then(|| now - pick(rng, &BASELINE_AGES))
}

#[test]
fn a_snapshot_comes_back_unchanged_against_every_kind_of_baseline() {
    for seed in 0..200 {
        let rng = &mut Rng::new(seed);
        let slots = ROOMS[seed as usize % ROOMS.len()];
        let now = pick(rng, &[MAX_BASELINE_AGE as u64, 1000, LAST_TICK]);
        let history = random_history(rng, slots, now);
        let sent = Snapshot {
            runs: random_runs(rng, now),
            listed: random_list(rng, slots),
            deferred: if rng.below(2) == 0 { random_players(rng, slots) } else { PlayerSet::NONE },
            ..Snapshot::empty(now, random_baseline(rng, now))
        };

        let bytes = sent.encode(slots, &history, |_| random_baseline(rng, now).map(Tick));
        assert_eq!(Snapshot::decode(&bytes, slots, &history), Ok(sent), "seed {seed}");
    }
}

#[test]
fn a_change_to_any_one_value_of_a_body_comes_back() {
    let changes: [fn(&mut BodyState); 15] = [
        |_| {},
        |body| body.position_mm[0] ^= 1,
        |body| body.position_mm[1] ^= i32::MIN,
        |body| body.velocity_mm_per_tick[1] ^= 1,
        |body| body.velocity_mm_per_tick[2] ^= i32::MIN,
        |body| body.yaw ^= 1 << 15,
        |body| body.pitch ^= i8::MIN,
        |body| body.hitbox_set ^= 1,
        |body| body.generation ^= 1 << 15,
        |body| body.teleports ^= 1,
        |body| body.team = body.team.xor(Some(0)),
        |body| body.alive ^= true,
        |body| body.ride.weight ^= 1,
        |body| body.shown[3] ^= i32::MIN,
        |body| match &mut body.role {
            BodyRole::Player { weapon: number, .. } | BodyRole::Entity { kind: number } => *number ^= 1,
        },
    ];
    let slots = SlotCounts { players: 1, entities: 1 };
    let rng = &mut Rng::new(2);
    for age in BASELINE_AGES {
        let old = [random_body(rng, true), random_body(rng, false)];
        let mut history = empty_history(slots);
        history.insert(Tick(1000 - age), &old.map(Some), &[]);
        for change in changes {
            let mut sent = Snapshot::empty(1000, Some(1000 - age));
            for (slot, old) in old.iter().enumerate() {
                let mut body = BodyState { position_mm: old.position_after(age as i32), ..*old };
                change(&mut body);
                sent.listed.push((slot, Some(body)));
            }
            let bytes = sent.encode(slots, &history, |_| sent.head.baseline);
            assert_eq!(Snapshot::decode(&bytes, slots, &history), Ok(sent));
        }
    }
}

#[test]
fn a_body_that_keeps_its_velocity_costs_seven_bits() {
    let slots = SlotCounts { players: 8, entities: 0 };
    let old = random_body(&mut Rng::new(3), true);
    let mut history = empty_history(slots);
    history.insert(Tick(990), &[Some(old); 8], &[]);
    let moved = BodyState { position_mm: old.position_after(10), ..old };
    let size = |listed| {
        let snapshot = Snapshot { listed, ..Snapshot::empty(1000, Some(990)) };
        snapshot.encode(slots, &history, |_| Some(Tick(990))).len()
    };
    // The head takes 15 + 6 + 1 bits and the end of the runs 1. The end of the list and the deferred flag take 1 each.
    assert_eq!(size((0..8).map(|slot| (slot, Some(moved))).collect()), (23 + 8 * 7 + 2_usize).div_ceil(8));
}

#[test]
fn put_within_never_takes_a_snapshot_past_its_limit_and_leaves_no_trace_of_a_refused_slot() {
    let mut refusals = 0;
    for seed in 0..300 {
        let rng = &mut Rng::new(seed);
        let slots = ROOMS[seed as usize % ROOMS.len()];
        let mut expected = Snapshot::empty(1000, None);
        (0..slots.players).for_each(|slot| expected.deferred.insert(slot));

        let mut bytes = Vec::new();
        let mut writer = SnapshotWriter::new(&mut bytes, slots, &expected.head, &[], &[]);
        let max_bytes = writer.finished_bytes(true) + seed as usize;
        for (slot, state) in random_list(rng, slots) {
            if writer.put_within(max_bytes, slot, state.as_ref(), None) {
                expected.listed.push((slot, state));
            } else {
                refusals += 1;
            }
        }
        writer.finish(expected.deferred);

        assert!(bytes.len() <= max_bytes, "seed {seed}: {} bytes are over {max_bytes}", bytes.len());
        assert_eq!(bytes, expected.encode(slots, &empty_history(slots), |_| None), "seed {seed}");
    }
    assert!(refusals > 300);
}

#[test]
fn put_within_lists_a_slot_that_fits_exactly() {
    let slots = SlotCounts { players: 5, entities: 11 };
    for seed in 0..50 {
        let body = random_body(&mut Rng::new(seed), true);
        let snapshot =
            Snapshot { listed: vec![(2, Some(body))], deferred: PlayerSet(1), ..Snapshot::empty(1000, None) };
        let size = snapshot.encode(slots, &empty_history(slots), |_| None).len();

        let mut bytes = Vec::new();
        let mut writer = SnapshotWriter::new(&mut bytes, slots, &snapshot.head, &[], &[]);
        assert!(!writer.put_within(size - 1, 2, Some(&body), None));
        assert!(writer.put_within(size, 2, Some(&body), None));
    }
}

#[test]
fn clearing_the_list_keeps_the_head_and_the_runs() {
    let slots = SlotCounts { players: 5, entities: 11 };
    let rng = &mut Rng::new(4);
    let kept = Snapshot { runs: random_runs(rng, 1000), listed: vec![(0, None)], ..Snapshot::empty(1000, None) };

    let mut bytes = Vec::new();
    let mut writer = SnapshotWriter::new(&mut bytes, slots, &kept.head, &kept.runs, &[]);
    random_list(rng, slots).iter().for_each(|(slot, state)| writer.put(*slot, state.as_ref(), None));
    writer.clear_list();
    writer.put(0, None, None);
    writer.finish(PlayerSet::NONE);
    assert_eq!(bytes, kept.encode(slots, &empty_history(slots), |_| None));
}
