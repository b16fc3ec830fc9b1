//! Tests that a client cannot learn about a hidden enemy by abusing the protocol. Whatever the client does, the bytes
//! that it receives must be the same whether the enemy is busy or stands still elsewhere.

use super::leaks::{RecordingClient, arsenal, hidden_nodes, walk_and_fire};
use super::*;
use crate::Rng;
use crate::arena::wire::{Inputs, SnapshotReceipt, tag};
use crate::protocol::{Messages, put_message_with};
use crate::time::Tick;

/// A way in which a client abuses the protocol.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Trick {
    None,
    WithholdsAcknowledgements,
    RepeatsOneAcknowledgement,
    /// The client acknowledges random ticks, whether or not they were sent. It also reports at random which snapshots
    /// it missed and whether it wants effects.
    ForgesAcknowledgements,
    Reconnects,
    LeavesAndJoinsAgain,
    ChangesTeam,
    AsksForKillcams,
}

/// Rewrites the acknowledgement in each `INPUTS` message of `datagram`, as `trick` requires.
pub(crate) fn tamper(trick: Trick, datagram: &mut Vec<u8>) {
    for message in Messages::new(&std::mem::take(datagram)).map(Result::unwrap) {
        let mut inputs = Inputs::default();
        inputs.decode(message.reader()).unwrap();
        let honest = inputs.receipt;
        let mut rng = Rng::new(honest.newest.unwrap_or_default().0);
        let claim = match trick {
            Trick::WithholdsAcknowledgements => SnapshotReceipt { newest: None, ..honest },
            Trick::RepeatsOneAcknowledgement => {
                SnapshotReceipt { newest: honest.newest.min(Some(Tick(70))), missed: u16::MAX, ..honest }
            }
            Trick::ForgesAcknowledgements => SnapshotReceipt {
                newest: honest.newest.map(|tick| tick + 20 - u64::from(rng.below(100))),
                missed: rng.next_u64() as u16,
                cue_copies: rng.below(4) as u8,
            },
            _ => honest,
        };
        let mut body = Vec::new();
        Inputs::encode(claim, &[], inputs.inputs.iter(), &mut body);
        put_message_with(datagram, tag::INPUTS, |bytes| bytes.extend(body));
    }
}

/// Joins a player to `team`, with a client that plays `trick`.
fn join(room: &mut Harness<RecordingClient>, team: u8, trick: Trick) {
    let id = room.join(Role::Player, Some(team), move |welcome| RecordingClient::new(welcome, trick)).unwrap();
    room.conditions(id).one_way_ticks = ONE_WAY_TICKS;
}

/// Queues `action` for the rules to perform in the next tick.
fn queue_action(action: impl FnOnce(&mut World, &mut Outbox) + Send + 'static) {
    PENDING_ACTIONS.with_borrow_mut(|actions| actions.push(Box::new(action)));
}

/// Returns the tag and body of every message that A receives while it plays `trick`. A's enemy B starts at `place` and
/// is controlled by `act`. C stands beside A, and kills A when the trick needs a killcam.
fn messages_to_a(trick: Trick, place: [f32; 3], act: impl Fn(&mut ArenaClient, u64)) -> Vec<(u8, Vec<u8>)> {
    let settings = json!({
        "weapon": arsenal(), "node": hidden_nodes(), "health": 5000, "killcam_ms": 1000, "respawn_ms": 500,
        "teams": 4, "change_teams": true, "spawn_at": SOUTH,
    });
    let (mut room, mut received_messages) = (harness::<RecordingClient>(settings, TALL, &[SOUTH]), Vec::new());
    [(0, trick), (1, Trick::None), (2, Trick::None)].into_iter().for_each(|(team, it)| join(&mut room, team, it));
    room.start();
    queue_action(move |world, _| world.teleport(B, place));
    for round in 0..18 {
        room.run_with(45, |id, tap, now| match id {
            B if now.0 >= 60 => act(&mut tap.client, now.0),
            _ => {}
        });
        received_messages.append(&mut room.half(A).received_messages);
        match trick {
            Trick::Reconnects => room.reconnect(A),
            Trick::LeavesAndJoinsAgain => {
                room.leave(A);
                join(&mut room, 0, trick);
            }
            Trick::ChangesTeam => room.half(A).client.ask_for_team(if round < 9 { 3 } else { 0 }),
            Trick::AsksForKillcams if round % 2 == 0 => {
                queue_action(|world, out| _ = world.harm(&Harm::new(A, 9999).by(C), out))
            }
            Trick::AsksForKillcams => room.half(A).client.ask_for_killcam(),
            _ => {}
        }
    }
    received_messages
}

/// Asserts that a client which plays `trick` receives the same bytes whatever its hidden enemy does, and different
/// bytes if the enemy is in sight. Returns the messages from the run with the busy enemy.
fn assert_learns_nothing(trick: Trick) -> Vec<(u8, Vec<u8>)> {
    take_hook_log();
    let busy = messages_to_a(trick, [-30.0, 0.0, -12.0], walk_and_fire);
    assert_eq!(take_hook_log().iter().filter(|it| *it == "1 took health").count(), 2);
    let quiet = messages_to_a(trick, [-50.0, 0.0, -30.0], |_, _| {});
    assert_eq!(busy.iter().zip(&quiet).find(|(a, b)| a != b), None);
    assert!(busy.len() == quiet.len() && busy.len() > 600);
    assert_ne!(messages_to_a(trick, [-30.0, 0.0, 12.0], |_, _| {}), quiet, "an enemy in sight makes no difference");
    busy
}

#[test]
fn a_client_that_withholds_acknowledgements_learns_nothing() {
    assert_learns_nothing(Trick::WithholdsAcknowledgements);
}

#[test]
fn a_client_that_repeats_one_acknowledgement_learns_nothing() {
    assert_learns_nothing(Trick::RepeatsOneAcknowledgement);
}

#[test]
fn a_client_that_forges_acknowledgements_learns_nothing() {
    assert_learns_nothing(Trick::ForgesAcknowledgements);
}

#[test]
fn a_client_that_keeps_reconnecting_learns_nothing() {
    assert_learns_nothing(Trick::Reconnects);
}

#[test]
fn a_client_that_keeps_leaving_and_joining_again_learns_nothing() {
    assert_learns_nothing(Trick::LeavesAndJoinsAgain);
}

#[test]
fn a_client_that_changes_team_learns_nothing() {
    let deaths = assert_learns_nothing(Trick::ChangesTeam).into_iter().filter(|&(it, _)| it == tag::DEATH);
    assert_eq!(deaths.count(), 2, "each change of team is a death");
}

#[test]
fn a_client_that_asks_for_killcams_learns_nothing() {
    let pieces = assert_learns_nothing(Trick::AsksForKillcams).into_iter().filter(|&(it, _)| it == tag::KILLCAM);
    assert!(pieces.map(|(_, piece)| piece.len()).sum::<usize>() > 10_000);
}
