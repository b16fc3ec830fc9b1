//! Builds each client's datagram for one tick: a snapshot, and then the cues for shots' effects.

use glam::Vec3;

use super::body_feed::BodyView;
use super::cue_feed::EncodedCues;
use crate::arena::hitreg::cues::Cue;
use crate::arena::hitreg::interest::InterestSet;
use crate::arena::hitreg::judge::Judge;
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::arena::server::client_state::ClientState;
use crate::arena::server::visibility::Senses;
use crate::arena::wire::{MAX_BASELINE_AGE, OwnState, SnapshotHead, SnapshotWriter, tag};
use crate::mode::Outbox;
use crate::protocol::RawBody;
use crate::rewind::{History, MoverRun};
use crate::time::Tick;

/// The most that a message's tag and length take.
const FRAMING_BYTES: usize = 3;
/// When bodies would fill a datagram, cues may still take one part in this many.
const CUE_SHARE: usize = 3;

/// The world that clients are sent: the present one, or for delayed spectators an earlier one.
#[derive(Clone, Copy)]
pub(crate) struct SentWorld<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) history: &'a History,
    /// By slot, the tick in which each body last changed.
    pub(crate) changed: &'a [Tick],
    /// The judge has the projectiles that are in the air. Delayed spectators are not told of those.
    pub(crate) judge: Option<&'a Judge>,
}

/// What one client may know in this tick.
pub(crate) struct Recipient<'a> {
    /// A spectator has no state of its own.
    pub(crate) own: Option<OwnState>,
    pub(crate) shown: InterestSet,
    /// Decides which effects and pickups the client can perceive. With `None`, the client is sent them all.
    pub(crate) senses: Option<Senses<'a>>,
}

impl Recipient<'_> {
    /// Returns the position of the client's player. A spectator counts as standing at the origin.
    fn position(&self) -> Vec3 {
        self.own.as_ref().map_or(Vec3::ZERO, |own| own.avatar.state.position().into())
    }

    fn facing(&self) -> Vec3 {
        self.own.as_ref().map_or(Vec3::ZERO, |own| Avatar::aim_of(own.avatar.facing).direction().into())
    }
}

/// Sends datagrams to every client of one world. It keeps this tick's cues, and buffers that are reused so that a steady
/// tick allocates nothing.
#[derive(Debug, Default)]
pub(crate) struct Downlink {
    cues: EncodedCues,
    message_body: Vec<u8>,
    /// The cues of a client that gets other ones than everybody else.
    perceived_cues: Vec<Cue>,
    own_cues: EncodedCues,
    /// The movers' runs as one client knows them, now and at its baseline.
    known_runs: Vec<MoverRun>,
    known_baseline_runs: Vec<MoverRun>,
}

impl Downlink {
    /// Takes this tick's cues. Call it before any [`send`](Self::send).
    pub(crate) fn begin_tick(&mut self, cues: impl Iterator<Item = Cue>) {
        self.cues.set(cues);
    }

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
        let cue_bytes = client.cues.due_bytes().map_or(0, |bytes| bytes + FRAMING_BYTES).min(space / CUE_SHARE);
        if space == 0 || !self.send_snapshot(client, &recipient, world, space - cue_bytes, out) {
            return;
        }
        if client.cues.is_wanted() {
            let space_left = out.datagram_space(client.id).saturating_sub(FRAMING_BYTES);
            client.cues.expect_space(space_left.max(space / CUE_SHARE));
            client.cues.write(out.now(), space_left, &mut self.message_body);
            if !self.message_body.is_empty() {
                out.undelayed_datagram(client.id, tag::CUES, &RawBody(&self.message_body));
            }
        }
    }

    /// Sends a snapshot whose bodies take it to `max_bytes` at most. Returns whether the datagram had room for it.
    fn send_snapshot(
        &mut self,
        client: &mut ClientState,
        recipient: &Recipient<'_>,
        world: SentWorld<'_>,
        max_bytes: usize,
        out: &mut Outbox,
    ) -> bool {
        let (now, history, shown) = (out.now(), world.history, recipient.shown);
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
        let mut snapshot = SnapshotWriter::new(&mut self.message_body, world.rules.slots(), &head, runs, baseline_runs);

        let view = BodyView {
            rules: world.rules,
            history,
            now,
            bodies,
            changed: world.changed,
            shown: shown.players,
            pickups: recipient.senses.as_ref().map_or(&[], Senses::pickups),
            viewer: recipient.position(),
            facing: recipient.facing(),
        };
        let deferred = client.bodies.write(&view, &mut snapshot, max_bytes);
        snapshot.finish(deferred);

        let is_sent = out.undelayed_datagram(client.id, tag::SNAPSHOT, &RawBody(&self.message_body));
        if is_sent {
            client.snapshots.send(now, InterestSet { players: shown.players.without(deferred), ..shown });
        }
        is_sent
    }

    /// Gives the client's cue feed those of this tick's cues that the client may perceive. A client that has just asked for
    /// cues also gets the projectiles that are already in the air.
    fn queue_cues(
        &mut self,
        client: &mut ClientState,
        recipient: &mut Recipient<'_>,
        world: SentWorld<'_>,
        out: &mut Outbox,
    ) {
        let needs_flights = client.cues.needs_flights();
        let flights = || world.judge.into_iter().flat_map(Judge::flights);
        let cues = match &mut recipient.senses {
            _ if !client.cues.is_wanted() => return,
            Some(senses) => {
                let is_own = |cue: &Cue| cue.projectile().is_some_and(|projectile| projectile.shooter == client.id);
                let own_flights = flights().take_while(|_| needs_flights).filter(is_own);
                let all = (self.cues.iter().chain(own_flights), flights());
                client.sieve.sift(
                    (client.id, recipient.shown.players, senses),
                    all,
                    out.now(),
                    &mut self.perceived_cues,
                );
                self.own_cues.set(self.perceived_cues.drain(..));
                &self.own_cues
            }
            None if needs_flights => {
                self.own_cues.set(self.cues.iter().chain(flights()));
                &self.own_cues
            }
            None => &self.cues,
        };
        if let dropped @ 1.. = client.cues.offer(cues, client.id, recipient.position(), out.now()) {
            out.count("dropped_effects", dropped);
        }
    }
}
