//! Killcams, which show a player the end of its life as its killer saw it.
//!
//! The room calls `Killcams::record_tick` in each tick to keep the last few seconds. When a victim asks, the `clip`
//! module cuts a clip from those frames, and `Killcams::send` streams the clip to the victim in pieces.
//!
//! A *body* is a player or an entity, and a *mover* is a lift or a door. A *camera* is a player's eye, aim and
//! interpolation time in one tick. A player's *own state* is the data that only its own client is sent, such as health
//! and ammunition. A room that *hides* players withholds unseen enemies from each client.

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

/// How long after its death a player can request the killcam.
const REQUEST_WINDOW_TICKS: u64 = 10 * TICK_RATE as u64;
/// The size of one piece of a clip. One piece is sent in each tick, and only while nothing else is waiting, so that a
/// clip delays no event for long.
const PIECE_BYTES: usize = 900;
/// The most cues (visual effects) that a frame keeps. This is several times what a clip shows of one tick, so that the
/// shots of hidden players do not crowd out the rest.
const MAX_KEPT_CUES: usize = 128;

/// Everything about one tick that a clip may need.
#[derive(Debug, Default)]
struct KillcamFrame {
    tick: Tick,
    /// The bodies that exist, each with its slot, in order of slot.
    bodies: Vec<(u16, BodyState)>,
    /// The timetable of each mover.
    runs: Vec<MoverRun>,
    /// The players and movers that each viewer was sent, by the viewer's slot. This is empty in a room that hides
    /// nobody.
    shown: Vec<InterestSet>,

    cues: Vec<Cue>,
    /// Each player's camera, with the range of `own_states` that holds the player's own state.
    cameras: Vec<(PlayerId, Camera, Range<usize>)>,
    /// The players' own states, each encoded as a snapshot with no bodies.
    own_states: Vec<u8>,
}

/// A kill whose victim has not yet requested the killcam.
#[derive(Clone, Copy, Debug)]
struct Kill {
    tick: Tick,
    killer: PlayerId,
    /// The fatal damage, which names the victim.
    harm: Harm,
    /// The hit that killed the victim, or `None` if no shot did.
    verdict: Option<Verdict>,
}

/// A room's recent frames and kills, and the clips that are being sent.
#[derive(Debug, Default)]
pub(crate) struct Killcams {
    /// The recent frames, oldest first. This stays empty in a room with no killcam.
    frames: VecDeque<KillcamFrame>,
    /// Each victim's latest death, if it had a killer.
    kills: BTreeMap<PlayerId, Kill>,
    /// The bytes of its clip that each client has yet to be sent.
    unsent: BTreeMap<PlayerId, VecDeque<u8>>,
    /// A buffer that is reused so that a steady tick allocates nothing.
    encoded_state: Vec<u8>,
}

impl Killcams {
    /// Keeps this tick as a frame, and takes the world's deaths and the clients' cameras. Call this after the tick's
    /// damage has been dealt. `cues` are the effects of the tick's shots.
    pub(crate) fn record_tick<'a>(
        &mut self,
        world: &mut World,
        clients: impl Iterator<Item = &'a mut ClientState>,
        cues: &[Cue],
    ) {
        let now = world.now;
        let clip_ticks = ticks_in_ms(world.rules.settings().killcam_ms);
        for (harm, verdict) in world.deaths.drain(..).filter(|_| clip_ticks > 0) {
            self.kills.remove(&harm.victim);
            // An attacker who is credited with a death by the level may have been out of sight for seconds.
            if let Some(killer) = harm.by.filter(|_| !harm.cause.is_the_level()) {
                self.kills.insert(harm.victim, Kill { tick: now, killer, harm, verdict });
            }
        }
        if clip_ticks == 0 {
            return;
        }
        let is_full = self.frames.len() as u64 > clip_ticks + REQUEST_WINDOW_TICKS + HISTORY_TICKS as u64;
        let mut frame = self.frames.pop_front_if(|_| is_full).unwrap_or_default();
        frame.capture(world, cues);
        for client in clients {
            let Some((camera, character)) = client.camera.take().zip(world.character(client.id)) else { continue };
            let mut own = client.own_state(character);
            let start = frame.own_states.len();
            // The private values of the game's own movement code are never sent to another player.
            own.avatar.state.own.fill(0);
            // An empty snapshot holds the state in a tenth of the memory.
            let head = SnapshotHead { tick: now, baseline: None, own: Some(own) };
            SnapshotWriter::new(&mut self.encoded_state, world.rules.slots(), &head, &[], &[]).finish(PlayerSet::NONE);
            frame.own_states.extend_from_slice(&self.encoded_state);
            frame.cameras.push((client.id, camera, start..frame.own_states.len()));
        }
        self.frames.push_back(frame);
    }

    /// Handles a victim's request by cutting the clip and queuing it. Each death is shown once. If there is nothing to
    /// show, the answer is an empty clip. A request is ignored while the victim is still being sent a clip.
    pub(crate) fn request_clip(&mut self, victim: PlayerId, world: &World) {
        if self.unsent.contains_key(&victim) {
            return;
        }
        let kill = self.kills.remove(&victim).filter(|kill| world.now <= kill.tick + REQUEST_WINDOW_TICKS);
        let clip = kill.and_then(|kill| clip::cut(&world.rules, self.frames.make_contiguous(), &kill));
        self.unsent.insert(victim, clip.unwrap_or_default().into());
    }

    /// Sends the next piece of each queued clip, unless the client's reliable stream has a backlog.
    pub(crate) fn send(&mut self, out: &mut Outbox) {
        self.unsent.retain(|&id, unsent| {
            let Some(link) = out.link(id) else { return false };
            if link.backlog_bytes > 0 {
                return true;
            }
            let piece: Vec<u8> = unsent.drain(..unsent.len().min(PIECE_BYTES)).collect();
            // The flag says whether this piece is the last.
            out.event(id, tag::KILLCAM, &(unsent.is_empty(), piece));
            !unsent.is_empty()
        });
    }

    /// Drops the clip that is being sent to a client. A client that has reconnected remembers none of the earlier
    /// pieces.
    pub(crate) fn stop_sending(&mut self, id: PlayerId) {
        self.unsent.remove(&id);
    }

    /// Forgets a player who has left. The id may go to another player, who must not be shown this player's death, nor
    /// appear in a clip with this player's camera.
    pub(crate) fn forget(&mut self, id: PlayerId) {
        self.stop_sending(id);
        self.kills.retain(|&victim, kill| victim != id && kill.killer != id);
        for frame in &mut self.frames {
            frame.cameras.retain(|&(other, ..)| other != id);
            if let Some(shown) = frame.shown.get_mut(id.slot()) {
                *shown = InterestSet::default();
            }
        }
    }
}

impl KillcamFrame {
    /// Overwrites this frame with the world's last tick. The caller adds the cameras.
    fn capture(&mut self, world: &World, cues: &[Cue]) {
        self.tick = world.now;
        world.runs.clone_into(&mut self.runs);
        let hides_players = world.rules.settings().visibility.enabled;
        self.shown.clear();
        if hides_players {
            for id in world.slots() {
                self.shown.push(if world.character(id).is_some() {
                    world.shown_to(id)
                } else {
                    InterestSet::default()
                });
            }
        }
        // A missing pickup can reveal a hidden player, so a room that hides players leaves pickups out.
        let first_pickup = world.rules.data.max_players;
        let left_out = first_pickup..first_pickup + if hides_players { world.pickups().len() } else { 0 };
        let kept = (0u16..).zip(world.bodies.states()).filter(|&(slot, _)| !left_out.contains(&slot.into()));
        self.bodies.clear();
        self.bodies.extend(kept.filter_map(|(slot, state)| Some((slot, (*state)?))));
        self.cues.clear();
        self.cues.extend(cues.iter().chain(&world.cues).take(MAX_KEPT_CUES));
        self.cameras.clear();
        self.own_states.clear();
    }

    /// Returns the players and movers of this frame that a clip of `kill` may show: all that the victim was sent, and
    /// the killer.
    fn known_to_victim(&self, kill: &Kill) -> InterestSet {
        let mut known = self.shown.get(kill.harm.victim.slot()).copied().unwrap_or(InterestSet::ALL);
        known.players.insert(kill.killer.slot());
        known
    }

    fn body(&self, slot: u16) -> Option<&BodyState> {
        let index = self.bodies.binary_search_by_key(&slot, |&(slot, _)| slot).ok()?;
        Some(&self.bodies[index].1)
    }

    /// Returns a player's camera and own state in this frame, or `None` if the player played no input in that tick.
    fn camera(&self, id: PlayerId) -> Option<(Camera, OwnState)> {
        let (_, camera, state) = self.cameras.iter().find(|&&(other, ..)| other == id)?;
        Some((*camera, SnapshotReader::new(&self.own_states[state.clone()]).ok()?.head.own?))
    }
}
