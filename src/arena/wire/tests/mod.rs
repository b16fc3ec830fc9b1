mod golden;
mod golden_combat;
mod golden_match;

use serde_json::json;

use super::*;
use crate::Rng;
use crate::arena::hitreg::own_blast::OwnBlast;
use crate::arena::movement::input::{Input, Intent, Shot};
use crate::arena::movement::state::Buttons;
use crate::arena::player::avatar::Avatar;
use crate::geometry::Aim;
use crate::protocol::{MODE_DATAGRAM_BYTES, Reader};
use crate::rewind::{MoverRun, Pose, Ride};
use crate::time::{Tick, View};

fn random_input(rng: &mut Rng, tick: Tick) -> Input {
    let mut bits = || rng.next_u64() as u16 * u16::from(rng.below(2) == 0);
    let (aim, from) = (Aim { yaw: bits(), pitch: bits() as i16 }, tick - u64::from(bits() % 200));
    let view = View::new(from, from + u64::from(bits() % 13), bits() as u8).unwrap();
    let (walk, buttons) = ([bits() as i8, bits() as i8], Buttons::from_parts(bits() as u8, bits()));
    let intent = Intent { walk, aim, buttons, weapon: bits() as u8, class: (bits() as u8).checked_sub(1) };
    Input {
        tick,
        intent,
        life: bits() as u8,
        view,
        shot: (bits() > 9).then(|| Shot { view, aim, fraction: bits() as u8 }),
    }
}

#[test]
fn the_oldest_inputs_that_fit_a_datagram_come_back_unchanged() {
    for seed in 0..200 {
        let (mut rng, mut tick) = (Rng::new(seed), Tick(seed << 30));
        let count = seed as usize % MAX_INPUTS;
        let mut next = |_| {
            tick = tick + 1 + u64::from(rng.below(8) / 7 * rng.below(500));
            random_input(&mut rng, tick)
        };
        let sent: Vec<Input> = (0..count).map(&mut next).collect();
        let (mut bytes, mut taken) = (Vec::new(), Inputs::default());
        Inputs::put(Some(Tick(seed)), sent.iter(), &mut bytes);
        taken.take(Reader(&bytes)).unwrap();
        assert!(bytes.len() + 3 <= MODE_DATAGRAM_BYTES && taken.inputs.len() >= count.min(36));
        assert_eq!((taken.acknowledged, &taken.inputs[..]), (Some(Tick(seed)), &sent[..taken.inputs.len()]));
    }
}

#[test]
fn frames_come_back_unchanged_from_any_baseline() {
    let mut rng = Rng::new(1);
    let mut frame = |reach: u32| {
        let mut pose = |_| {
            let position_mm = [(); 3].map(|()| rng.below(reach).wrapping_sub(reach / 2) as i32);
            let (yaw, small) = (rng.below(1024) as u16 * YAW_STEP, rng.below(3) as u8);
            let pose =
                Pose { position_mm, yaw, pitch: -(small as i8), life: small, alive: small > 0, ..Pose::default() };
            let (shown, ride) = ([0, position_mm[0], 0, small.into()], Ride { mover: small, weight: small / 2 });
            let pose = Pose { grounded: small == 1, weapon: small / 2, shown, ride, ..pose };
            (rng.below(5) > 0).then_some(pose)
        };
        let poses = (0..160).map(&mut pose).collect();
        let mut tick = || Tick((rng.below(2) * rng.below(reach)).into());
        OwnedFrame {
            poses,
            runs: (0..64).map(|_| MoverRun { closed: tick(), opens: tick(), closes: tick() }).collect(),
        }
    };
    for reach in [1, 100, 260, 2000, 4100, 100_000, u32::MAX] {
        let (mut baseline, poses, mut bytes) = (frame(reach), frame(reach), Vec::new());
        poses.borrowed().put(&baseline.borrowed(), Tick(500), &mut bytes);
        baseline.take(&mut Reader(&bytes), Tick(500)).unwrap();
        assert_eq!(baseline, poses);
    }
}

#[test]
fn a_snapshot_head_comes_back_unchanged() {
    let mut avatar = Avatar::at([-4_000_000, 1, 4_000_000]);
    (avatar.arms.weapon, avatar.arms.cooldown, avatar.arms.spent[2]) = (2, 300, 9);
    (avatar.tick, avatar.held, avatar.may_choose) = (Tick(998), Buttons::own(15) | Buttons::DASH, true);
    let abilities = json!({
        "dash": 1, "dash_cooldown": 65_535, "air_jumps_used": 3, "early_jump": 4, "late_jump": 5, "climbing": true,
        "ladder_cooldown": 6,
    });
    let arms = json!({
        "weapon": 2, "cooldown": 300, "reload": 1, "spent": avatar.arms.spent, "drawn": [-10_000, 0, 1, 2, 3, 4, 5, 10_000],
        "own_cooldowns": [3600, 0, 1, 2, 3, 4, 5, 6], "overtime": 3599, "switch": 7, "found": 255, "sights": 240,
        "bloom": 45_000, "recoil": 64_000,
    });
    avatar.arms = serde_json::from_value(arms).unwrap();
    avatar.blasts[3] = OwnBlast { wait: 180, weapon: 7, shot: 255, centre_mm: [-1, 0, 4_000_000] };
    avatar.knock([1.0, -2.0, 3.0], 30);
    // Through serde, so that a field which is added to the state must be added here too.
    avatar.state = serde_json::from_value(json!({
        "position_mm": avatar.previous_mm, "velocity_mm_per_s": [-7, 8, 9], "grounded": true, "crouched": true,
        "riding": 0, "class": 10, "teleports": 255, "flung": true, "abilities": abilities,
        "own": vec![i32::MIN; 8], "shown": [i32::MAX, -1, 0, 11],
    }))
    .unwrap();
    let own = OwnState { received: Tick(1003), played: Tick(998), life: 7, health: 1_000_000, armour: 12, avatar };
    for (baseline, own) in [(None, None), (Some(Tick(940)), Some(own))] {
        let (snapshot, mut bytes) = (Snapshot { tick: Tick(1000), baseline, own }, Vec::new());
        snapshot.put(&mut bytes);
        assert_eq!(Snapshot::take(&mut Reader(&bytes)), Ok(snapshot));
    }
}

#[test]
fn the_most_aimed_messages_that_a_client_keeps_leave_room_for_the_longest_inputs() {
    let (mut rng, tick) = (Rng::new(3), Tick(1 << 39));
    let sent: Vec<Input> = (0..128).map(|later| random_input(&mut rng, tick + later * 100_000)).collect();
    for length in [0, 40, AimedMessage::MAX_BODY_BYTES] {
        let shot = Shot { view: View::at(Tick(0)), aim: Aim { yaw: 1, pitch: -1 }, fraction: 255 };
        let message = AimedMessage { tick, shot, tag: 255, body: vec![255; length] };
        let aimed = vec![message.clone(); AimedMessage::MAX_TOTAL_BYTES / message.max_bytes()];
        let (receipt, mut bytes, mut taken) =
            (SnapshotReceipt { missed: u16::MAX, copies: 3 }, Vec::new(), Inputs::default());
        Inputs::put_whole((Some(tick), receipt), sent.iter(), &aimed, &mut bytes);
        taken.take(Reader(&bytes)).unwrap();
        assert!(bytes.len() + 3 <= MODE_DATAGRAM_BYTES && taken.inputs.len() >= 5);
        assert_eq!((taken.receipt, taken.aimed), (Some(receipt), aimed));
    }
}
