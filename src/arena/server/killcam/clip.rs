//! Cuts one killing out of the ticks that have been kept, with only what was near its killer. Of the players who
//! were hidden from its victim, it has only the killer, and a door that was hidden from the victim stays at rest.

use glam::Vec3;

use super::{Killing, Still};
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

/// Of each tick.
const MAX_CUES: usize = 24;
/// Besides the killer and its victim.
const MAX_PLAYERS: usize = 22;
/// Cover comes first among these, and then the nearest.
const MAX_ENTITIES: usize = 48;

/// `None` if the killer had nothing on screen in that time.
pub(crate) fn cut(rules: &Rules, stills: &[Still], killing: &Killing) -> Option<Vec<u8>> {
    let (killer, start) = (killing.killer, killing.tick - ticks_in_ms(rules.settings().killcam_ms));
    let stills = &stills[..stills.partition_point(|still| still.tick <= killing.tick)];
    let shown = &stills[stills.partition_point(|still| still.tick < start)..];
    let (latest, state) = shown.iter().rev().find_map(|still| still.camera(killer))?;
    let last = killing.verdict.map_or(latest, |verdict| through(&verdict, stills));
    let views = shown.iter().filter_map(|still| still.camera(killer)).map(|(camera, _)| camera).chain([last]);
    let first = views.filter_map(|camera| Some(camera.view().ok()?.from())).min()?.max(start - HISTORY_TICKS as u64);
    let stills = &stills[stills.partition_point(|still| still.tick < first)..];

    let mut slots = players_near(rules, stills, killing, latest.eye);
    slots.extend(entities_near(rules, stills, latest.eye));
    slots.sort_unstable();

    let (mut clip, mut snapshot) = (Vec::new(), Vec::new());
    put(&mut clip, &ClipHead { killer, blame: killing.harm.blame() });
    let mut previous = None;
    for still in stills {
        let camera_and_state = match still.tick == killing.tick {
            true => Some((last, state)),
            false => still.camera(killer).filter(|_| still.tick >= start),
        };
        let (camera, own) = camera_and_state.unzip();
        let shown = ShownStill { still, known: still.known_to_the_victim(killing) };
        write_snapshot(rules, &slots, shown, previous, own, &mut snapshot);
        put(
            &mut clip,
            &ClipTick { snapshot: &snapshot, cues: &cues(rules, still, killer, shown.known.players), camera },
        );
        previous = Some(shown);
    }
    Some(clip).filter(|clip| clip.len() <= MAX_CLIP_BYTES)
}

/// One kept tick, and the part of it that the victim may be shown.
#[derive(Clone, Copy)]
struct ShownStill<'a> {
    still: &'a Still,
    known: InterestSet,
}

impl<'a> ShownStill<'a> {
    fn body(&self, rules: &Rules, slot: u16) -> Option<&'a BodyState> {
        let is_known = usize::from(slot) >= rules.data.max_players || self.known.players.contains(slot.into());
        self.still.body(slot).filter(|_| is_known)
    }
}

/// Fills `buffer` with a snapshot that lists each of `slots` whose body differs from the clip's `previous` tick.
fn write_snapshot(
    rules: &Rules,
    slots: &[u16],
    shown: ShownStill<'_>,
    previous: Option<ShownStill<'_>>,
    own: Option<OwnState>,
    buffer: &mut Vec<u8>,
) {
    let tick = shown.still.tick;
    // The previous tick is too old to be a baseline only if the server stalled.
    let baseline = previous.filter(|previous| tick.since(previous.still.tick) <= MAX_BASELINE_AGE);
    let (mut runs, mut baseline_runs) = (Vec::new(), Vec::new());
    let runs = shown.known.known_runs(&shown.still.runs, &mut runs);
    let baseline_runs =
        baseline.map_or(&[][..], |baseline| baseline.known.known_runs(&baseline.still.runs, &mut baseline_runs));
    let head = SnapshotHead { tick, baseline: baseline.map(|baseline| baseline.still.tick), own };
    let mut snapshot = SnapshotWriter::new(buffer, rules.slots(), &head, runs, baseline_runs);
    for &slot in slots {
        let state = shown.body(rules, slot);
        if state != previous.and_then(|previous| previous.body(rules, slot)) {
            let body_baseline = baseline.and_then(|baseline| {
                Some(Baseline { age: tick.since(baseline.still.tick) as u8, state: baseline.body(rules, slot)? })
            });
            snapshot.put(slot.into(), state, body_baseline);
        }
    }
    snapshot.finish(PlayerSet::NONE);
}

/// The camera whose crosshair is the ray of `verdict`, in the picture that it was cast against.
fn through(verdict: &Verdict, stills: &[Still]) -> Camera {
    let is_its_shot = |camera: &Camera| camera.fire.is_some_and(|fire| fire.shot == verdict.shot);
    let shot = stills.iter().rev().filter_map(|still| Some(still.camera(verdict.shooter)?.0)).find(is_its_shot);
    // As the judge has it.
    let launched = ViewTime::from(verdict.flight.map_or(verdict.tick, |flight| flight.launched));
    let flown = verdict.view.from().since(verdict.ruling.used.from()) * SUBTICKS;
    let moment = shot.map_or(launched.0, |shot| shot.moment.min(launched.0)) + flown;
    let mut camera = match shot.filter(|_| verdict.flight.is_none()) {
        Some(shot) => shot,
        None => Camera::new(verdict.view, moment, verdict.ray.origin, Aim::default()),
    };
    (camera.moment, camera.crosshair) = (moment, Some([verdict.ray.origin, verdict.ray.direction]));
    camera
}

/// Returns the slots of the killer, the victim, and the other players who are nearest to `eye`. Those are ranked by where
/// the victim last knew them to be, so that a hidden player takes nobody's place.
fn players_near(rules: &Rules, stills: &[Still], killing: &Killing, eye: [f32; 3]) -> Vec<u16> {
    let mut slots = vec![killing.killer.0, killing.harm.victim.0];
    slots.dedup();
    let mut others = Vec::new();
    for slot in (0..rules.data.max_players as u16).filter(|slot| !slots.contains(slot)) {
        let mut known =
            stills.iter().rev().filter(|still| still.known_to_the_victim(killing).players.contains(slot.into()));
        others.extend(known.find_map(|still| still.body(slot)).map(|state| (distance_key(state, eye), slot)));
    }
    others.sort_unstable();
    slots.extend(others.into_iter().take(MAX_PLAYERS).map(|(_, slot)| slot));
    slots
}

/// Returns the slots of the entities to show, of those that exist at the clip's start, middle or end.
fn entities_near(rules: &Rules, stills: &[Still], eye: [f32; 3]) -> Vec<u16> {
    let sampled = [0, stills.len() / 2, stills.len() - 1].into_iter().flat_map(|index| &stills[index].bodies);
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

/// A tick's cues as the killer was sent them: it has drawn its own rays. It has none of a player who is not `known`.
fn cues(rules: &Rules, still: &Still, killer: PlayerId, known: PlayerSet) -> Vec<u8> {
    let is_known =
        |cue: &Cue| cue.players().all(|id| id.map_or(known == PlayerSet::ALL, |id| known.contains(id.slot())));
    let as_known = |&cue: &Cue| match cue {
        _ if is_known(&cue) => Some(cue),
        // To leave out a known player's ray would tell that it met a hidden one.
        Cue::Ray { shooter, weapon, is_first, end } if known.contains(shooter.slot()) => {
            let pose = still.body(shooter.0)?;
            let (class, crouched) = rules.class_and_crouch(pose.hitbox_set);
            let eye = Vec3::from(pose.position()) + Vec3::Y * rules.class(class).movement.eye_height_in(crouched);
            Some(Cue::Ray { shooter, weapon, is_first, end: ray_past_hidden_player(rules, eye, weapon, end) })
        }
        _ => None,
    };
    let news: Vec<Cue> =
        still.cues.iter().filter(|cue| cue.is_news_to(killer)).filter_map(as_known).take(MAX_CUES).collect();
    let mut batch = Vec::new();
    if !news.is_empty() {
        batch.push(0);
        put_bytes_with(&mut batch, |batch| news.iter().for_each(|cue| put(batch, cue)));
    }
    batch
}
