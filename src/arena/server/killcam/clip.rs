//! Cuts one killing out of the ticks that have been kept, with only what was near its killer. Of the players who
//! were hidden from its victim, it has only the killer, and a door that was hidden from the victim stays at rest.

use glam::Vec3;

use super::{Killing, Still};
use crate::arena::hitreg::cues::Cue;
use crate::arena::hitreg::interest::{InterestSet, PlayerSet};
use crate::arena::rules::Rules;
use crate::arena::server::replication::snapshots::part;
use crate::arena::server::visibility::ray_past_hidden_player;
use crate::arena::wire::{Camera, ClipHead, ClipTick, Frame, MAX_CLIP_BYTES, MAX_CLIP_ENTITIES};
use crate::geometry::Aim;
use crate::protocol::{PlayerId, put, put_bytes_with};
use crate::rewind::{HISTORY_TICKS, Pose, Verdict};
use crate::time::{SUBTICKS, ViewTime, ticks_in_ms};

/// Of each tick.
const MAX_CUES: usize = 24;
/// Besides the killer and its victim.
const MAX_PLAYERS: usize = 22;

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

    let (carried, slots) = (players_near(rules, stills, killing, latest.eye), entities_near(stills, latest.eye));
    let mut clip = Vec::new();
    put(&mut clip, &ClipHead { killer, blame: killing.harm.blame(), entities: slots.clone() });
    let (mut before, mut entities_before) = (Frame::EMPTY, Vec::new());
    let mut known_runs = vec![Vec::new(); stills.len()];
    for (still, runs) in stills.iter().zip(&mut known_runs) {
        let (tick, known) = (still.tick, still.known_to_the_victim(killing));
        let whole = Frame { poses: &still.poses, runs: &still.runs, carried };
        let frame = part(whole, InterestSet { slots: carried.and(known.slots), ..known }, runs);
        let find = |slot: &u16| Some(still.entities[still.entities.binary_search_by_key(slot, |it| it.0).ok()?].1);
        let poses: Vec<_> = slots.iter().map(find).collect();
        let [mut players, mut entities] = [Vec::new(), Vec::new()];
        frame.put(&before, tick, &mut players);
        Frame { poses: &poses, ..Frame::EMPTY }.put(
            &Frame { poses: &entities_before, ..Frame::EMPTY },
            tick,
            &mut entities,
        );
        let camera = match tick == killing.tick {
            true => Some((last, state)),
            false => still.camera(killer).filter(|_| tick >= start),
        };
        put(
            &mut clip,
            &ClipTick {
                tick,
                players: &players,
                entities: &entities,
                cues: &cues(rules, still, killer, known.slots),
                camera,
            },
        );
        (before, entities_before) = (frame, poses);
    }
    Some(clip).filter(|clip| clip.len() <= MAX_CLIP_BYTES)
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

/// The players are ranked by where the victim last knew them to be, so that hidden ones take nobody's place.
fn players_near(rules: &Rules, stills: &[Still], killing: &Killing, eye: [f32; 3]) -> PlayerSet {
    let (mut carried, mut others) = (PlayerSet::default(), Vec::new());
    for slot in 0..rules.slots() {
        let id = PlayerId(slot as u16);
        if rules.is_prop(id) || [killing.killer, killing.harm.victim].contains(&id) {
            carried.insert(slot);
        } else {
            let mut known = stills.iter().rev().filter(|still| still.known_to_the_victim(killing).slots.contains(slot));
            let last_known = known.find_map(|still| still.poses.get(slot)?.as_ref());
            others.extend(last_known.map(|pose| (remoteness(pose, eye), slot)));
        }
    }
    others.sort_unstable();
    others.into_iter().take(MAX_PLAYERS).for_each(|(_, slot)| carried.insert(slot));
    carried
}

/// The slots of the nearest, of those that are there at the start, in the middle or at the end.
fn entities_near(stills: &[Still], eye: [f32; 3]) -> Vec<u16> {
    let sampled = [0, stills.len() / 2, stills.len() - 1].into_iter().flat_map(|index| &stills[index].entities);
    let mut all: Vec<_> = sampled.map(|(slot, pose)| (*slot, remoteness(pose, eye))).collect();
    all.sort_unstable();
    all.dedup_by_key(|&mut (slot, _)| slot);
    all.sort_by_key(|&(_, remoteness)| remoteness);
    all.into_iter().take(MAX_CLIP_ENTITIES).map(|(slot, _)| slot).collect()
}

fn remoteness(pose: &Pose, eye: [f32; 3]) -> u32 {
    Vec3::from(pose.position()).distance(eye.into()).to_bits()
}

/// A tick's cues as the killer was sent them: it has drawn its own rays. It has none of a player who is not `known`.
fn cues(rules: &Rules, still: &Still, killer: PlayerId, known: PlayerSet) -> Vec<u8> {
    let is_known =
        |cue: &Cue| cue.players().all(|id| id.map_or(known == PlayerSet::ALL, |id| known.contains(id.slot())));
    let as_known = |&cue: &Cue| match cue {
        _ if is_known(&cue) => Some(cue),
        // To leave out a known player's ray would tell that it met a hidden one.
        Cue::Ray { shooter, weapon, is_first, end } if known.contains(shooter.slot()) => {
            let pose = still.poses.get(shooter.slot())?.as_ref()?;
            let (class, crouched) = rules.bearer(pose.stance);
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
