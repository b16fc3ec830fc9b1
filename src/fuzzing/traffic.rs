//! Seeds (starting inputs) for the server and client fuzzers. Each seed is a record of the traffic between a real room
//! and real bots: one byte that picks the room's config from `KINDS`, and then a list of steps, such as a tick or a
//! datagram.

use super::client::FuzzedClient;
use super::server::{FuzzedRoom, ROLES};
use super::{KINDS, step};
use crate::protocol::{CloseCode, Goodbye, put_message_with};

/// The lengths of the exchanges in ticks: one that is quick to run, and one that outlasts the fighting game's
/// countdown.
const LENGTHS: [u8; 2] = [30, 240];

/// Returns inputs for [`server`](super::server()).
pub fn server_seeds() -> Vec<Vec<u8>> {
    exchanges().map(|exchange| exchange.up).collect()
}

/// Returns inputs for [`client`](super::client()).
pub fn client_seeds() -> Vec<Vec<u8>> {
    exchanges().flat_map(|exchange| exchange.down).collect()
}

/// The traffic of one room with three bots.
pub(super) struct Exchange {
    /// The traffic from the bots, as an input for the server target.
    pub(super) up: Vec<u8>,
    /// The traffic to each bot, as an input for the client target.
    pub(super) down: [Vec<u8>; ROLES.len()],
    /// How many messages the room accepted, and how many each bot accepted.
    #[cfg_attr(not(test), allow(dead_code))]
    pub(super) accepted: (usize, [usize; ROLES.len()]),
}

/// Returns an exchange of each length in each room.
pub(super) fn exchanges() -> impl Iterator<Item = Exchange> {
    (0..KINDS.len() as u8).flat_map(|room| LENGTHS.map(|ticks| exchange(room, ticks)))
}

/// Plays the room whose index in `KINDS` is `number` for `ticks`, and records the traffic.
fn exchange(number: u8, ticks: u8) -> Exchange {
    let kind = &KINDS[usize::from(number)];
    let (mut room, mut clients) = (FuzzedRoom::new(kind), ROLES.map(|_| FuzzedClient::new(kind)));
    let (mut up, mut down) = (vec![number], ROLES.map(|_| vec![number]));
    for (who, client) in clients.iter().enumerate() {
        room.receive_stream(who, record_step(&mut up, step::STREAM, who, &client.hello));
    }
    // The first client is sent the level, and the others have it already.
    if let Some(level) = &kind.blueprint.level {
        clients[0].receive_level(record_step(&mut down[0], step::LEVEL, 0, level.packed()));
    }
    for tick in 0..ticks {
        // In the last three ticks, client 1 drops, comes back and leaves, so that the others are told of every kind of
        // change.
        if let ticks_left @ 1..=3 = ticks - tick {
            let (step_kind, apply_step): (_, fn(&mut FuzzedRoom, usize)) = if ticks_left == 1 {
                (step::LEAVE, FuzzedRoom::leave)
            } else {
                (step::DROP, FuzzedRoom::toggle_connection)
            };
            record_step(&mut up, step_kind, 1, &[]);
            apply_step(&mut room, 1);
        }
        record_step(&mut up, step::TICK, 0, &[]);
        room.tick(1);
        for (who, client) in clients.iter_mut().enumerate() {
            let [datagram, events] = room.take_output(who);
            client.receive_stream(record_step(&mut down[who], step::STREAM, 0, &events));
            client.receive_datagram(record_step(&mut down[who], step::DATAGRAM, 0, &datagram));
            record_step(&mut down[who], step::TICK, 0, &[]);
            let [datagram, events] = client.frame(1);
            // Client 2 is a spectator, and its datagrams are left out.
            if who < 2 {
                room.receive_messages(who, record_step(&mut up, step::DATAGRAM, who, &datagram));
            }
            room.receive_stream(who, record_step(&mut up, step::STREAM, who, &events));
        }
    }
    let mut goodbye = Vec::new();
    Goodbye::new(CloseCode::MATCH_OVER, "the match is over").put(&mut goodbye);
    for (who, client) in clients.iter_mut().enumerate() {
        client.receive_stream(record_step(&mut down[who], step::STREAM, 0, &goodbye));
    }
    Exchange { up, down, accepted: (room.accepted, clients.map(|client| client.accepted)) }
}

/// Adds to `input` a step of `step_kind` by client number `who`, unless the step needs `bytes` and they are empty.
/// Returns `bytes`, so that the caller can deliver them too. The step's tag has the kind in its low three bits, and the
/// client above them.
fn record_step<'a>(input: &mut Vec<u8>, step_kind: u8, who: usize, bytes: &'a [u8]) -> &'a [u8] {
    if [step::TICK, step::DROP, step::LEAVE].contains(&step_kind) || !bytes.is_empty() {
        put_message_with(input, step_kind | (who as u8) << 3, |body| body.extend_from_slice(bytes));
    }
    bytes
}
