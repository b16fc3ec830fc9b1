//! Shares each client's datagram out among its snapshot, its cues and its entities.

use glam::Vec3;

use super::cue_feed::Cues;
use super::entity_feed::EntityView;
use super::snapshots::{Encoder, FRAMING_BYTES};
use crate::arena::hitreg::cues::Cue;
use crate::arena::hitreg::interest::InterestSet;
use crate::arena::hitreg::judge::Judge;
use crate::arena::hitreg::rewound_world::Histories;
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::arena::server::client_state::ClientState;
use crate::arena::server::visibility::Senses;
use crate::arena::wire::{OwnState, tag};
use crate::mode::Outbox;
use crate::protocol::{PlayerId, put_message_with};
use crate::time::Tick;

/// The room as it is sent: as it is, or for spectators as it was.
#[derive(Clone, Copy)]
pub(crate) struct Feed<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) histories: &'a Histories,
    /// By slot, when each entity last changed.
    pub(crate) changed: &'a [Tick],
    /// It has the projectiles that are in the air, if they are known.
    pub(crate) judge: Option<&'a Judge>,
}

/// One client's part in a tick.
pub(crate) struct Seat<'a> {
    pub(crate) own: Option<OwnState>,
    pub(crate) shown: InterestSet,
    /// With none, it is sent every effect and pickup.
    pub(crate) senses: Option<Senses<'a>>,
}

#[derive(Debug, Default)]
pub(crate) struct Downlink {
    encoder: Encoder,
    cues: Cues,
    // The rest are kept only so that a steady tick allocates nothing.
    body: Vec<u8>,
    passed: Vec<Cue>,
    own_cues: Cues,
}

impl Downlink {
    pub(crate) fn begin_tick(&mut self, cues: impl Iterator<Item = Cue>) {
        self.encoder.begin_tick();
        self.cues.set(cues);
    }

    /// Players come first, but leave a quarter for any entities. Those get half of what is then left, at least.
    pub(crate) fn send(&mut self, client: &mut ClientState, mut seat: Seat<'_>, feed: Feed<'_>, out: &mut Outbox) {
        let (id, now, own) = (client.id, out.now(), seat.own);
        let viewer = own.map_or(Vec3::ZERO, |own| own.avatar.state.position().into());
        self.offer_cues(client, (&mut seat, viewer), feed, out);
        let facing =
            own.filter(|_| feed.rules.entity_slots() > 0).map(|own| Avatar::aim_of(own.avatar.facing).direction());
        let (history, changed) = (&feed.histories.entities, feed.changed);
        let pickups = seat.senses.as_ref().map_or(&[][..], Senses::pickups);
        let view = EntityView { history, changed, pickups, now, viewer, facing: facing.unwrap_or_default().into() };
        let has_entities = client.entities.begin_tick(&view);

        let budget = out.datagram_room(id);
        let budget = if has_entities { budget - budget / 4 } else { budget };
        let to = (id, &mut client.snapshots, own);
        if !self.encoder.send(feed.rules, &feed.histories.players, to, (seat.shown, budget), out) {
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

    fn offer_cues(
        &mut self,
        client: &mut ClientState,
        (seat, viewer): (&mut Seat<'_>, Vec3),
        feed: Feed<'_>,
        out: &mut Outbox,
    ) {
        let (needs_flights, flights) =
            (client.cues.needs_flights(), || feed.judge.into_iter().flat_map(Judge::flights));
        let cues = match &mut seat.senses {
            _ if !client.cues.is_wanted() => return,
            Some(senses) => {
                let own = flights()
                    .take_while(|_| needs_flights)
                    .filter(|it| it.projectile().is_some_and(|it| it.shooter == client.id));
                let all = (self.cues.iter().chain(own), flights());
                client.sieve.sift((client.id, seat.shown.slots, senses), all, out.now(), &mut self.passed);
                self.own_cues.set(self.passed.drain(..));
                &self.own_cues
            }
            None if needs_flights => {
                self.own_cues.set(self.cues.iter().chain(flights()));
                &self.own_cues
            }
            None => &self.cues,
        };
        if let dropped @ 1.. = client.cues.offer(cues, client.id, viewer, out.now()) {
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
