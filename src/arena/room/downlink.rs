//! Shares each client's datagram out among its snapshot, its cues and its entities.

use glam::Vec3;

use super::client_state::ClientState;
use super::cue_feed::Cues;
use super::entity_feed::EntityView;
use super::snapshots::{Encoder, FRAMING_BYTES};
use super::world::World;
use crate::arena::avatar::Avatar;
use crate::arena::judge::Judge;
use crate::arena::wire::{Cue, tag};
use crate::mode::Outbox;
use crate::protocol::{PlayerId, put_message_with};

#[derive(Debug, Default)]
pub(super) struct Downlink {
    encoder: Encoder,
    cues: Cues,
    body: Vec<u8>,
}

impl Downlink {
    pub(super) fn begin_tick(&mut self, cues: impl Iterator<Item = Cue>) {
        self.encoder.begin_tick();
        self.cues.set(cues);
    }

    /// Players come first, but leave a quarter for any entities. Those get half of what is then left, at least.
    pub(super) fn send(&mut self, client: &mut ClientState, world: &World, judge: &Judge, out: &mut Outbox) {
        let (id, now, own) = (client.id, out.now(), world.character(client.id).map(|it| client.own(it)));
        let viewer = own.map_or(Vec3::ZERO, |own| own.avatar.state.position().into());
        self.offer_cues(client, viewer, judge, out);
        let facing =
            own.filter(|_| world.rules.entity_slots() > 0).map(|own| Avatar::aim_of(own.avatar.facing).direction());
        let (history, changed) = (&world.histories.entities, world.entity_changes());
        let view = EntityView { history, changed, now, viewer, facing: facing.unwrap_or_default().into() };
        let has_entities = client.entities.begin_tick(&view);

        let budget = out.datagram_room(id);
        let budget = if has_entities { budget - budget / 4 } else { budget };
        if !self.encoder.send(&world.rules, &world.histories.players, (id, &mut client.snapshots, own), budget, out) {
            return;
        }
        if client.cues.is_wanted() {
            let room = out.datagram_room(id) / if has_entities { 2 } else { 1 };
            self.add(id, tag::CUES, out, |body| client.cues.put(now, room.saturating_sub(FRAMING_BYTES), body));
        }
        if has_entities {
            let room = out.datagram_room(id).saturating_sub(FRAMING_BYTES);
            self.add(id, tag::ENTITIES, out, |body| client.entities.put(&view, room, body));
        }
    }

    fn offer_cues(&self, client: &mut ClientState, viewer: Vec3, judge: &Judge, out: &mut Outbox) {
        let mut with_flights = Cues::default();
        let mut cues = &self.cues;
        if client.cues.needs_flights() {
            with_flights.set(self.cues.iter().chain(judge.flights()));
            cues = &with_flights;
        }
        if client.cues.is_wanted()
            && let dropped @ 1.. = client.cues.offer(cues, client.id, viewer, out.now())
        {
            out.count("dropped_effects", dropped);
        }
    }

    fn add(&mut self, to: PlayerId, tag: u8, out: &mut Outbox, write: impl FnOnce(&mut Vec<u8>)) {
        self.body.clear();
        write(&mut self.body);
        if !self.body.is_empty() {
            out.datagram_with(to, |buffer| put_message_with(buffer, tag, |body| body.extend_from_slice(&self.body)));
        }
    }
}
