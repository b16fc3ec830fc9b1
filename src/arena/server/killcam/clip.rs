//! Cuts the killcam clip of one kill out of the recorded frames, when the victim requests it.
//!
//! A clip is a series of snapshots, each with the killer's camera and the tick's cues (visual effects). It holds only
//! what was near the killer. It must not help the victim to cheat, so the killer is the only player in it who was
//! hidden from the victim, and a door that was hidden from the victim stays at rest.
//!
//! A *frame* is the stored state of one tick. A *body* is a player or an entity, and its *slot* is its index, with the
//! players first. A *mover* is a lift or a door, and its *run* is its timetable. A camera has two times: its *view* is
//! the past moment at which the killer's client drew the other players, and its *moment* is the time at which that
//! client drew its own player and the movers, in subticks (256ths of a tick).

use glam::Vec3;

use super::{Kill, KillcamFrame};
use crate::arena::hitreg::cues::Cue;
use crate::arena::hitreg::interest::{InterestSet, PlayerSet};
use crate::arena::rules::Rules;

use crate::arena::server::visibility::ray_past_hidden_player;
use crate::arena::wire::{
    Baseline, Camera, ClipHead, ClipTick, MAX_BASELINE_AGE, MAX_CLIP_BYTES, OwnState, SnapshotHead, SnapshotWriter,
};
use crate::geometry::Aim;
use crate::protocol::{PlayerId, put, put_bytes_with};
use crate::rewind::{BodyState, HISTORY_TICKS, Verdict};
use crate::time::{SUBTICKS, ViewTime, ticks_in_ms};

/// The most cues in each tick of a clip.
const MAX_CUES: usize = 24;
/// The most players in a clip, besides the killer and the victim.
const MAX_PLAYERS: usize = 22;
/// The most entities in a clip. Entities that are cover, which stops shots, are chosen first, and then the nearest.
const MAX_ENTITIES: usize = 48;

/// Returns the encoded clip of `kill`. Returns `None` if the killer has no camera in the clip's time span, or if the
/// clip is too large.
pub(crate) fn cut(rules: &Rules, frames: &[KillcamFrame], kill: &Kill) -> Option<Vec<u8>> {
    let killer = kill.killer;
    let start = kill.tick - ticks_in_ms(rules.settings().killcam_ms);
    let frames = &frames[..frames.partition_point(|frame| frame.tick <= kill.tick)];
    let shown = &frames[frames.partition_point(|frame| frame.tick < start)..];
    let (latest_camera, state) = shown.iter().rev().find_map(|frame| frame.camera(killer))?;
    let final_camera = kill.verdict.map_or(latest_camera, |verdict| camera_of_killing_shot(&verdict, frames));
    // The killer's cameras look into the past, so the clip's snapshots must begin before its first camera.
    let cameras = shown.iter().filter_map(|frame| frame.camera(killer)).map(|(camera, _)| camera).chain([final_camera]);
    let first_tick =
        cameras.filter_map(|camera| Some(camera.view().ok()?.from())).min()?.max(start - HISTORY_TICKS as u64);
    let frames = &frames[frames.partition_point(|frame| frame.tick < first_tick)..];

    let mut slots = players_near(rules, frames, kill, latest_camera.eye);
    slots.extend(entities_near(rules, frames, latest_camera.eye));
    slots.sort_unstable();

    let mut clip = Vec::new();
    let mut snapshot = Vec::new();
    put(&mut clip, &ClipHead { killer, blame: kill.harm.blame() });
    let mut previous = None;
    for frame in frames {
        let camera_and_state = match frame.tick == kill.tick {
            true => Some((final_camera, state)),
            false => frame.camera(killer).filter(|_| frame.tick >= start),
        };
        let (camera, own) = camera_and_state.unzip();
        let shown = ShownFrame { frame, known: frame.known_to_victim(kill) };
        write_snapshot(rules, &slots, shown, previous, own, &mut snapshot);
        put(
            &mut clip,
            &ClipTick { snapshot: &snapshot, cues: &encode_cues(rules, frame, killer, shown.known.players), camera },
        );
        previous = Some(shown);
    }
    Some(clip).filter(|clip| clip.len() <= MAX_CLIP_BYTES)
}

/// One frame, and the players and movers in it that the victim may be shown.
#[derive(Clone, Copy)]
struct ShownFrame<'a> {
    frame: &'a KillcamFrame,
    known: InterestSet,
}

impl<'a> ShownFrame<'a> {
    /// Returns the body in `slot`, unless it is a player who was hidden from the victim.
    fn body(&self, rules: &Rules, slot: u16) -> Option<&'a BodyState> {
        let is_known = usize::from(slot) >= rules.data.max_players || self.known.players.contains(slot.into());
        self.frame.body(slot).filter(|_| is_known)
    }
}

/// Fills `buffer` with a snapshot that lists each of `slots` whose body differs from the clip's `previous` tick. The
/// bodies are delta-encoded against that tick. `own` is the killer's own state, such as health and ammunition, if this
/// tick has a camera.
fn write_snapshot(
    rules: &Rules,
    slots: &[u16],
    shown: ShownFrame<'_>,
    previous: Option<ShownFrame<'_>>,
    own: Option<OwnState>,
    buffer: &mut Vec<u8>,
) {
    let tick = shown.frame.tick;
    // The previous tick is too old to be a baseline only if the server stalled.
    let baseline = previous.filter(|previous| tick.since(previous.frame.tick) <= MAX_BASELINE_AGE);
    let mut runs = Vec::new();
    let mut baseline_runs = Vec::new();
    let runs = shown.known.known_runs(&shown.frame.runs, &mut runs);
    let baseline_runs =
        baseline.map_or(&[][..], |baseline| baseline.known.known_runs(&baseline.frame.runs, &mut baseline_runs));
    let head = SnapshotHead { tick, baseline: baseline.map(|baseline| baseline.frame.tick), own };
    let mut snapshot = SnapshotWriter::new(buffer, rules.slots(), &head, runs, baseline_runs);
    for &slot in slots {
        let state = shown.body(rules, slot);
        if state != previous.and_then(|previous| previous.body(rules, slot)) {
            let body_baseline = baseline.and_then(|baseline| {
                Some(Baseline { age: tick.since(baseline.frame.tick) as u8, state: baseline.body(rules, slot)? })
            });
            snapshot.put(slot.into(), state, body_baseline);
        }
    }
    snapshot.finish(PlayerSet::NONE);
}

/// Returns the clip's final camera, whose crosshair is the ray of `verdict`, the fatal hit, and whose view is the one
/// that the ray was cast against.
fn camera_of_killing_shot(verdict: &Verdict, frames: &[KillcamFrame]) -> Camera {
    let fired_the_shot = |camera: &Camera| camera.fire.is_some_and(|fire| fire.shot == verdict.shot);
    let shot = frames.iter().rev().filter_map(|frame| Some(frame.camera(verdict.shooter)?.0)).find(fired_the_shot);
    // This computes the shot's moment in the same way as hit registration does.
    let launched = ViewTime::from(verdict.flight.map_or(verdict.tick, |flight| flight.launched));
    let flown = verdict.view.from().since(verdict.ruling.used.from()) * SUBTICKS;
    let moment = shot.map_or(launched.0, |shot| shot.moment.min(launched.0)) + flown;
    let mut camera = match shot.filter(|_| verdict.flight.is_none()) {
        Some(shot) => shot,
        None => Camera::new(verdict.view, moment, verdict.ray.origin, Aim::default()),
    };
    camera.moment = moment;
    camera.crosshair = Some([verdict.ray.origin, verdict.ray.direction]);
    camera
}

/// Returns the slots of the killer, the victim, and the other players who are nearest to `eye`. The other players are
/// ranked by where the victim last knew them to be, so that a hidden player displaces nobody.
fn players_near(rules: &Rules, frames: &[KillcamFrame], kill: &Kill, eye: [f32; 3]) -> Vec<u16> {
    let mut slots = vec![kill.killer.0, kill.harm.victim.0];
    slots.dedup();
    let mut others = Vec::new();
    for slot in (0..rules.data.max_players as u16).filter(|slot| !slots.contains(slot)) {
        let mut known = frames.iter().rev().filter(|frame| frame.known_to_victim(kill).players.contains(slot.into()));
        others.extend(known.find_map(|frame| frame.body(slot)).map(|state| (distance_key(state, eye), slot)));
    }
    others.sort_unstable();
    slots.extend(others.into_iter().take(MAX_PLAYERS).map(|(_, slot)| slot));
    slots
}

/// Returns the slots of the entities to show, chosen among the entities that exist at the clip's start, middle or end.
fn entities_near(rules: &Rules, frames: &[KillcamFrame], eye: [f32; 3]) -> Vec<u16> {
    let sampled = [0, frames.len() / 2, frames.len() - 1].into_iter().flat_map(|index| &frames[index].bodies);
    let entities = sampled.filter(|&&(slot, _)| usize::from(slot) >= rules.data.max_players);
    let mut ranked: Vec<_> =
        entities.map(|(slot, state)| (*slot, (!rules.is_cover(state.hitbox_set), distance_key(state, eye)))).collect();
    ranked.sort_unstable();
    ranked.dedup_by_key(|&mut (slot, _)| slot);
    ranked.sort_by_key(|&(_, rank)| rank);
    ranked.into_iter().take(MAX_ENTITIES).map(|(slot, _)| slot).collect()
}

/// Returns an integer that sorts as the body's distance from `eye` does.
fn distance_key(state: &BodyState, eye: [f32; 3]) -> u32 {
    Vec3::from(state.position()).distance(eye.into()).to_bits()
}

/// Encodes a frame's cues as the killer was sent them, which is without the killer's own hitscan rays, since the
/// killer's client draws those itself. Cues that would reveal a player who is not in `known` are left out or altered.
fn encode_cues(rules: &Rules, frame: &KillcamFrame, killer: PlayerId, known: PlayerSet) -> Vec<u8> {
    let is_known =
        |cue: &Cue| cue.players().all(|id| id.map_or(known == PlayerSet::ALL, |id| known.contains(id.slot())));
    let as_known = |&cue: &Cue| match cue {
        _ if is_known(&cue) => Some(cue),
        // Leaving out a known player's ray would reveal that the ray hit a hidden player.
        Cue::Ray { shooter, weapon, is_first, end } if known.contains(shooter.slot()) => {
            let pose = frame.body(shooter.0)?;
            let (class, crouched) = rules.class_and_crouch(pose.hitbox_set);
            let eye = Vec3::from(pose.position()) + Vec3::Y * rules.class(class).movement.eye_height_for(crouched);
            Some(Cue::Ray { shooter, weapon, is_first, end: ray_past_hidden_player(rules, eye, weapon, end) })
        }
        _ => None,
    };
    let kept_cues: Vec<Cue> =
        frame.cues.iter().filter(|cue| cue.is_needed_by(killer)).filter_map(as_known).take(MAX_CUES).collect();
    let mut batch = Vec::new();
    if !kept_cues.is_empty() {
        // A batch starts with its age in ticks.
        batch.push(0);
        put_bytes_with(&mut batch, |batch| kept_cues.iter().for_each(|cue| put(batch, cue)));
    }
    batch
}
