//! Builds each client's datagram for one tick: a snapshot of the bodies (players and entities), followed by the cues
//! (visual effects) of shots.
//!
//! The room calls `Downlink::begin_tick` once, and then `Downlink::send` for each client. This file divides the
//! datagram's space between bodies and cues. The client's `BodyFeed` and `CueFeed` choose what fills each part.

use glam::Vec3;

use super::body_feed::{BodyView, StaleSlot};
use super::cue_feed::{EncodedCues, SMALLEST_BATCH_BYTES};
use crate::arena::hitreg::cues::Cue;
use crate::arena::hitreg::interest::InterestSet;
use crate::arena::hitreg::judge::Judge;
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::arena::server::client_state::ClientState;
use crate::arena::server::visibility::{CueRecipient, Perception};
use crate::arena::wire::{BodyCache, MAX_BASELINE_AGE, OwnState, SnapshotHead, SnapshotWriter, tag};
use crate::mode::Outbox;
use crate::protocol::RawBody;
use crate::rewind::{History, MoverRun};
use crate::time::Tick;

/// The most that a message's tag and length take.
const FRAMING_BYTES: usize = 3;
/// When bodies would fill a datagram, cues may still take the space divided by this number.
const CUE_SHARE_DIVISOR: usize = 3;

/// The world that clients are sent: the present one, or for delayed spectators an earlier one.
#[derive(Clone, Copy)]
pub(crate) struct SentWorld<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) history: &'a History,
    /// By slot, the tick in which each body last changed.
    pub(crate) changed: &'a [Tick],
    /// The hit registration, which holds the projectiles in flight. It is `None` for delayed spectators, who are not
    /// told of the projectiles that were launched before they asked for cues.
    pub(crate) judge: Option<&'a Judge>,
}

/// The information that one client is entitled to in this tick.
pub(crate) struct Recipient<'a> {
    /// The state of the client's own player, or `None` for a spectator.
    pub(crate) own: Option<OwnState>,
    /// The players and movers (lifts and doors) that the client may be sent.
    pub(crate) shown: InterestSet,
    /// Decides which effects and pickups the client can perceive. With `None`, the client is sent them all.
    pub(crate) perception: Option<Perception<'a>>,
}

impl Recipient<'_> {
    /// Returns the position of the client's player. A spectator counts as standing at the origin.
    fn position(&self) -> Vec3 {
        self.own.as_ref().map_or(Vec3::ZERO, |own| own.avatar.state.position().into())
    }

    /// Returns the direction in which the client's player aims, or zero for a spectator.
    fn facing(&self) -> Vec3 {
        self.own.as_ref().map_or(Vec3::ZERO, |own| Avatar::aim_from_facing(own.avatar.facing).direction().into())
    }
}

/// Builds and sends the datagrams for every client of one world. It holds this tick's cues, and buffers that are reused
/// so that a steady tick allocates nothing.
#[derive(Debug, Default)]
pub(crate) struct Downlink {
    /// This tick's cues, which every client shares unless it needs a list of its own.
    cues: EncodedCues,
    message_body: Vec<u8>,
    /// The players as they have been encoded in this tick.
    encoded_players: BodyCache,
    /// The buffer in which a client's `BodyFeed` lists the slots that it has to send.
    stale_slots: Vec<StaleSlot>,
    /// The cues that one client may perceive, in a room that withholds unseen enemies from clients.
    perceived_cues: Vec<Cue>,
    /// The encoded cues of one client whose list differs from the shared one.
    own_cues: EncodedCues,
    /// The movers' timetables as one client may know them in this tick.
    known_runs: Vec<MoverRun>,
    /// The movers' timetables as that client knew them in its baseline snapshot.
    known_baseline_runs: Vec<MoverRun>,
}

impl Downlink {
    /// Encodes this tick's cues, and forgets the last tick's encodings. Call this before any call to `send`.
    pub(crate) fn begin_tick(&mut self, cues: impl Iterator<Item = Cue>) {
        self.cues.set(cues);
        self.encoded_players.clear();
    }

    /// Sends one client this tick's snapshot, and then as many of its pending cues as fit in the datagram. Sends
    /// nothing if the connection has no space in this tick.
    pub(crate) fn send(
        &mut self,
        client: &mut ClientState,
        mut recipient: Recipient<'_>,
        world: SentWorld<'_>,
        out: &mut Outbox,
    ) {
        self.queue_cues(client, &mut recipient, world, out);
        client.snapshots.allow(out.now(), recipient.shown.players);

        let space = out.datagram_space(client.id).saturating_sub(FRAMING_BYTES);
        // The cues' share of a full datagram always holds the smallest batch, unless that would leave the bodies less
        // than half.
        let cue_share = (space / CUE_SHARE_DIVISOR).max(SMALLEST_BATCH_BYTES.min(space / 2));
        let cue_bytes = client.cues.due_bytes().map_or(0, |bytes| bytes.min(cue_share) + FRAMING_BYTES).min(space);
        if space == 0 || !self.send_snapshot(client, &recipient, world, space - cue_bytes, out) {
            return;
        }
        if client.cues.is_wanted() {
            let space_left = out.datagram_space(client.id).saturating_sub(FRAMING_BYTES);
            client.cues.expect_space(space_left.max(cue_share));
            client.cues.write(out.now(), space_left, &mut self.message_body);
            if !self.message_body.is_empty() {
                out.undelayed_datagram(client.id, tag::CUES, &RawBody(&self.message_body));
            }
        }
    }

    /// Sends a snapshot, listing only as many bodies as keep it within `max_bytes`. Returns false if the history lacks
    /// this tick, or if `out` refuses the datagram.
    fn send_snapshot(
        &mut self,
        client: &mut ClientState,
        recipient: &Recipient<'_>,
        world: SentWorld<'_>,
        max_bytes: usize,
        out: &mut Outbox,
    ) -> bool {
        let now = out.now();
        let history = world.history;
        let shown = recipient.shown;
        let Some(bodies) = history.bodies(now) else { return false };
        let acknowledged =
            client.snapshots.acknowledged().filter(|&tick| (1..=MAX_BASELINE_AGE).contains(&now.since(tick)));
        let baseline = acknowledged.and_then(|tick| Some((tick, client.snapshots.carried(tick)?)));
        let runs = shown.known_runs(history.runs(now), &mut self.known_runs);
        let baseline_runs = match baseline {
            Some((tick, carried)) => carried.known_runs(history.runs(tick), &mut self.known_baseline_runs),
            None => &[],
        };
        let head = SnapshotHead { tick: now, baseline: baseline.map(|(tick, _)| tick), own: recipient.own };
        let mut snapshot = SnapshotWriter::new(&mut self.message_body, world.rules.slots(), &head, runs, baseline_runs)
            .sharing(&mut self.encoded_players);

        let view = BodyView {
            rules: world.rules,
            history,
            now,
            bodies,
            changed: world.changed,
            shown: shown.players,
            pickups: recipient.perception.as_ref().map_or(&[], Perception::pickups),
            viewer: recipient.position(),
            facing: recipient.facing(),
        };
        // The deferred players are those who did not fit, and so wait for a later snapshot.
        let deferred = client.bodies.write(&view, &mut snapshot, max_bytes, &mut self.stale_slots);
        snapshot.finish(deferred);

        let is_sent = out.undelayed_datagram(client.id, tag::SNAPSHOT, &RawBody(&self.message_body));
        if is_sent {
            client.snapshots.record_sent(now, InterestSet { players: shown.players.without(deferred), ..shown });
        }
        is_sent
    }

    /// Adds the cues of this tick that the client may perceive to the client's cue feed. A client that has just asked
    /// for cues also gets the projectiles that are already in flight.
    fn queue_cues(
        &mut self,
        client: &mut ClientState,
        recipient: &mut Recipient<'_>,
        world: SentWorld<'_>,
        out: &mut Outbox,
    ) {
        let needs_flights = client.cues.take_needs_flights();
        let projectile_cues = || world.judge.into_iter().flat_map(Judge::projectile_cues);
        let cues = match &mut recipient.perception {
            _ if !client.cues.is_wanted() => return,
            Some(perception) => {
                let is_own = |cue: &Cue| cue.projectile().is_some_and(|projectile| projectile.shooter == client.id);
                let own_flights = projectile_cues().take_while(|_| needs_flights).filter(is_own);
                let cues = self.cues.iter().chain(own_flights);
                let cue_recipient = CueRecipient { id: client.id, shown: recipient.shown.players, perception };
                client.cue_filter.filter(cue_recipient, cues, projectile_cues(), out.now(), &mut self.perceived_cues);
                self.own_cues.set(self.perceived_cues.drain(..));
                &self.own_cues
            }
            None if needs_flights => {
                self.own_cues.set(self.cues.iter().chain(projectile_cues()));
                &self.own_cues
            }
            None => &self.cues,
        };
        if let dropped @ 1.. = client.cues.enqueue(cues, client.id, recipient.position(), out.now()) {
            out.count("dropped_effects", dropped);
        }
    }
}
