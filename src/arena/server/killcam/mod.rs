//! Keeps the last seconds of an arena, and sends a player who asks the end of its life as its killer saw it.

mod clip;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::arena::hitreg::cues::Cue;
use crate::arena::hitreg::interest::{InterestSet, PlayerSet};
use crate::arena::server::client_state::ClientState;
use crate::arena::server::world::World;
use crate::arena::server::world::harm::Harm;
use crate::arena::wire::{Camera, OwnState, SnapshotHead, SnapshotReader, SnapshotWriter, tag};
use crate::mode::Outbox;
use crate::protocol::PlayerId;
use crate::rewind::{BodyState, HISTORY_TICKS, MoverRun, Verdict};
use crate::time::{TICK_RATE, Tick, ticks_in_ms};

/// How long after its death a player can ask.
const TICKS_TO_ASK: u64 = 10 * TICK_RATE as u64;
/// A clip goes a piece a tick, and only while nothing else is waiting, so that it holds up no event for long.
const PIECE_BYTES: usize = 900;
/// Several times what a clip has of one tick, so that the shots of hidden players do not crowd out the rest.
const MAX_KEPT_CUES: usize = 128;

/// All that one tick adds to a clip.
#[derive(Debug, Default)]
struct Still {
    tick: Tick,
    /// The bodies that exist, each with its slot, in order of slot.
    bodies: Vec<(u16, BodyState)>,
    runs: Vec<MoverRun>,
    /// By viewer, the players and movers that it was sent. It is empty in a room that hides nobody.
    shown: Vec<InterestSet>,

    cues: Vec<Cue>,
    /// Each player's, with where its own state is in `states`.
    cameras: Vec<(PlayerId, Camera, Range<usize>)>,
    states: Vec<u8>,
}

/// A death that its victim has not asked to see.
#[derive(Clone, Copy, Debug)]
struct Killing {
    tick: Tick,
    killer: PlayerId,
    harm: Harm,
    verdict: Option<Verdict>,
}

#[derive(Debug, Default)]
pub(crate) struct Killcams {
    /// Oldest first. It stays empty in a room with no killcam.
    stills: VecDeque<Still>,
    /// By victim.
    killings: BTreeMap<PlayerId, Killing>,
    /// What each client has yet to be sent.
    unsent: BTreeMap<PlayerId, VecDeque<u8>>,
    /// This is kept so that a steady tick allocates nothing.
    encoded_state: Vec<u8>,
}

impl Killcams {
    /// Keeps this tick, once its damage has been dealt.
    pub(crate) fn keep<'a>(
        &mut self,
        world: &mut World,
        clients: impl Iterator<Item = &'a mut ClientState>,
        cues: &[Cue],
    ) {
        let (now, length) = (world.now, ticks_in_ms(world.rules.settings().killcam_ms));
        for (harm, verdict) in world.deaths.drain(..).filter(|_| length > 0) {
            self.killings.remove(&harm.victim);
            self.killings.extend(harm.by.map(|killer| (harm.victim, Killing { tick: now, killer, harm, verdict })));
        }
        if length == 0 {
            return;
        }
        let is_full = self.stills.len() as u64 > length + TICKS_TO_ASK + HISTORY_TICKS as u64;
        let mut still = self.stills.pop_front_if(|_| is_full).unwrap_or_default();
        still.take(world, cues);
        for client in clients {
            let Some((camera, character)) = client.camera.take().zip(world.character(client.id)) else { continue };
            let (mut own, start) = (client.own(character), still.states.len());
            // No other player is ever sent these.
            own.avatar.state.own.fill(0);
            // An empty snapshot holds the state in a tenth of the memory.
            let head = SnapshotHead { tick: now, baseline: None, own: Some(own) };
            SnapshotWriter::new(&mut self.encoded_state, world.rules.slots(), &head, &[], &[]).finish(PlayerSet::NONE);
            still.states.extend_from_slice(&self.encoded_state);
            still.cameras.push((client.id, camera, start..still.states.len()));
        }
        self.stills.push_back(still);
    }

    /// A death is shown once. With nothing to show, the answer is a clip of no bytes.
    pub(crate) fn ask(&mut self, victim: PlayerId, world: &World) {
        if self.unsent.contains_key(&victim) {
            return;
        }
        let killing = self.killings.remove(&victim).filter(|killing| world.now <= killing.tick + TICKS_TO_ASK);
        let clip = killing.and_then(|killing| clip::cut(&world.rules, self.stills.make_contiguous(), &killing));
        self.unsent.insert(victim, clip.unwrap_or_default().into());
    }

    pub(crate) fn send(&mut self, out: &mut Outbox) {
        self.unsent.retain(|&id, unsent| {
            let Some(link) = out.link(id) else { return false };
            if link.backlog_bytes > 0 {
                return true;
            }
            let piece: Vec<u8> = unsent.drain(..unsent.len().min(PIECE_BYTES)).collect();
            out.event(id, tag::KILLCAM, &(unsent.is_empty(), piece));
            !unsent.is_empty()
        });
    }

    /// A client that has come back remembers none of the pieces so far.
    pub(crate) fn stop_sending(&mut self, id: PlayerId) {
        self.unsent.remove(&id);
    }

    /// Its id may go to another, who must not be shown its death, nor be shown as the one who saw what it saw.
    pub(crate) fn forget(&mut self, id: PlayerId) {
        self.stop_sending(id);
        self.killings.retain(|&victim, killing| victim != id && killing.killer != id);
        for still in &mut self.stills {
            still.cameras.retain(|&(other, ..)| other != id);
            if let Some(shown) = still.shown.get_mut(id.slot()) {
                *shown = InterestSet::default();
            }
        }
    }
}

impl Still {
    /// Becomes the world's last tick, with no camera yet.
    fn take(&mut self, world: &World, cues: &[Cue]) {
        self.tick = world.now;
        world.runs.clone_into(&mut self.runs);
        let hides = world.rules.settings().visibility.enabled;
        self.shown.clear();
        self.shown.extend(
            world
                .slots()
                .take_while(|_| hides)
                .map(|id| world.character(id).map_or(InterestSet::default(), |_| world.shown_to(id))),
        );
        // Whether a pickup is there can tell of a hidden player, so a room that hides players leaves them out.
        let first_pickup = world.rules.data.max_players;
        let left_out = first_pickup..first_pickup + if hides { world.pickups().len() } else { 0 };
        let kept = (0u16..).zip(world.bodies.states()).filter(|&(slot, _)| !left_out.contains(&slot.into()));
        self.bodies.clear();
        self.bodies.extend(kept.filter_map(|(slot, state)| Some((slot, (*state)?))));
        self.cues.clear();
        self.cues.extend(cues.iter().chain(&world.cues).take(MAX_KEPT_CUES));
        self.cameras.clear();
        self.states.clear();
    }

    /// What a clip of `killing` may have of this tick: all that its victim was sent, and the killer.
    fn known_to_the_victim(&self, killing: &Killing) -> InterestSet {
        let mut known = self.shown.get(killing.harm.victim.slot()).copied().unwrap_or(InterestSet::ALL);
        known.players.insert(killing.killer.slot());
        known
    }

    fn body(&self, slot: u16) -> Option<&BodyState> {
        let index = self.bodies.binary_search_by_key(&slot, |&(slot, _)| slot).ok()?;
        Some(&self.bodies[index].1)
    }

    /// Returns what a player had on screen in this tick, and its own state.
    fn camera(&self, id: PlayerId) -> Option<(Camera, OwnState)> {
        let (_, camera, state) = self.cameras.iter().find(|&&(other, ..)| other == id)?;
        Some((*camera, SnapshotReader::new(&self.states[state.clone()]).ok()?.head.own?))
    }
}
