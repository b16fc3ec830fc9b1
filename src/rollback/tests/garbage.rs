//! Tests that random messages cannot panic a room or a client.

use serde_json::json;

use super::Mixer;
use super::rig::Rig;
use crate::Rng;
use crate::mode::{ClientHalf, Mode, Uplink};
use crate::protocol::{Message, PlayerId, put};
use crate::rollback::wire::{ClientMessage, ServerMessage};
use crate::rollback::{Refereed, Relay, RollbackHalf};
use crate::time::{Clock, Tick};

/// Returns a random tag and body. The body is made of numbers at and near every limit, which reach far deeper into a
/// decoder than uniformly random bytes do.
fn random_message(rng: &mut Rng, current_tick: u64) -> (u8, Vec<u8>) {
    let mut body = Vec::new();
    for _ in 0..rng.below(24) {
        let edges = [u64::from(u32::MAX), u64::from(u32::MAX - 3), 1 << 40, u64::MAX, current_tick, rng.next_u64()];
        match rng.below(5) {
            0 => put(&mut body, &edges[rng.below(6) as usize]),
            1 => body.push(rng.below(20) as u8),
            _ => body.push(rng.below(3) as u8),
        }
    }
    let tag = 16 + rng.below(10) as u8;
    // A body with bytes left over is refused at once, so most bodies are cut to the length that decodes.
    let decodes = |&len: &usize| {
        let message = Message { tag, body: &body[..len] };
        ClientMessage::decode(message).is_ok() || ServerMessage::decode(message).is_ok()
    };
    if let Some(len) = (0..body.len()).find(decodes)
        && rng.below(8) != 0
    {
        body.truncate(len);
    }
    (tag, body)
}

/// Sends random messages from a player, a spectator and an unknown id, and asserts that the other two players are
/// undisturbed.
fn assert_room_survives_garbage(mode: &impl Mode) {
    let (mut rig, mut rng, mut accepted) = (Rig::<Mixer>::new(mode, json!({}), &[(1, 0.0); 3]), Rng::new(3), 0);
    rig.join(128, (1, 0.0));
    (rig.link(2).frozen, rig.link(128).frozen) = (true, true);
    for _ in 0..600 {
        for from in [2, 128, 999].repeat(30) {
            let (tag, body) = random_message(&mut rng, rig.now().0 + 3);
            let live = &mut rig.room.live;
            accepted +=
                u32::from(live.room.receive(PlayerId(from), Message { tag, body: &body }, &mut live.out).is_ok());
        }
        rig.run(1);
    }
    assert!((1000..53_000).contains(&accepted), "{accepted}");
    rig.ids.retain(|&id| id < 2);
    rig.assert_in_step();
    assert_eq!((rig.client(0).stats().stalls, rig.ended()), (0, None));
}

#[test]
fn garbage_neither_panics_a_room_nor_disturbs_its_other_players() {
    assert_room_survives_garbage(&Refereed::<Mixer>::new("mixer"));
    assert_room_survives_garbage(&Relay::with_bots::<Mixer>());
}

#[test]
fn garbage_never_panics_a_client() {
    let welcome = Rig::<Mixer>::new(&Relay::with_bots::<Mixer>(), json!({}), &[(1, 0.0); 2]).client(0).welcome.clone();
    let (mut half, mut clock, mut rng) = (RollbackHalf::<Mixer>::new(&welcome).unwrap(), Clock::default(), Rng::new(4));
    for tick in (1..40_000).map(Tick) {
        clock.begin_frame(tick.elapsed());
        clock.on_datagram(tick.0 as u8, tick, tick.elapsed());
        clock.on_echo(clock.now(), tick.into(), 0.0);
        for _ in 0..4 {
            let (tag, body) = random_message(&mut rng, tick.0);
            let _ = half.receive(Message { tag, body: &body });
        }
        half.update(&clock, &mut Uplink::default());
    }
    assert!(half.stats().frames > 0);
}
