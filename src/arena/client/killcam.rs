//! Builds killcams, which replay a player's death from the killer's point of view. The server sends a *clip*: the
//! snapshots, effect cues and camera that the killer had in each of the last ticks. This file decodes the clip into
//! scenes with the same code that builds live scenes, so a game draws both in the same way.
//!
//! A `Scene` is everything that one frame draws, and its *view* is the past moment that it shows. A *cue* describes a
//! shot to draw. To *judge* a shot is to decide on the server what the shot hit.

use std::time::Duration;

use glam::Vec3;

use super::api::{Me, Scene};
use super::effects::Effects;
use super::firing::predict_pellets;
use super::interpolation::Interpolation;
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::probe::Probe;
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::rules::Rules;
use crate::arena::wire::{Camera, ClipHead, ClipTick, OwnState, SnapshotReader};
use crate::geometry::{Aim, Ray};
use crate::protocol::{Malformed, PlayerId, Reader};
use crate::rewind::Cause;
use crate::time::{Tick, ViewTime};

/// The most ticks that are read from a clip. This is more than any server sends.
const MAX_CLIP_TICKS: usize = 512;

/// The last seconds of the local player's life, as the killer saw them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Killcam {
    /// The player from whose point of view the frames are seen.
    pub killer: PlayerId,
    /// How the local player died.
    pub cause: Cause,
    /// The number of the killer's weapon, if a weapon caused the death.
    pub weapon: Option<u8>,
    /// The frames in order, about one for each tick. There is always at least one.
    ///
    /// The last frame shows the view in which the fatal shot was judged, with the crosshair along the judged ray. For a
    /// projectile, that ray is the last step of the flight. For a blast, the ray leads from the centre to the victim.
    pub frames: Vec<KillcamFrame>,
}

/// The killer's screen at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct KillcamFrame {
    /// The time since the first frame.
    pub time: Duration,
    /// The ray from the camera through the middle of the screen.
    pub crosshair: Ray,
    /// The direction of `crosshair` as a yaw and a pitch, for turning the camera.
    pub aim: Aim,
    /// The scene to draw. Its `me` is the killer, and the local player is among its `players`.
    pub scene: Scene,
}

impl Killcam {
    /// Returns the frames up to `time`, which counts from the first frame. Draw the last frame returned, and play the
    /// effects of every frame that an earlier call did not return.
    pub fn until(&self, time: Duration) -> &[KillcamFrame] {
        &self.frames[..self.frames.partition_point(|frame| frame.time <= time)]
    }

    /// Decodes a whole `clip` into a killcam. Returns `None` if the clip yields no frames, and an error if the clip is
    /// invalid.
    pub(crate) fn decode(rules: &Rules, mut clip: Reader<'_>) -> Result<Option<Killcam>, Malformed> {
        if clip.is_empty() {
            return Ok(None);
        }
        let ClipHead { killer, blame } = clip.take()?;
        let mut killer_client =
            KillerClient { rules, killer, interpolation: Interpolation::new(rules), effects: Effects::new(killer) };
        let mut frames = Vec::new();
        let mut first_tick = None;
        for _ in 0..MAX_CLIP_TICKS {
            if clip.is_empty() {
                break;
            }
            let clip_tick: ClipTick<'_> = clip.take()?;
            let snapshot = SnapshotReader::new(clip_tick.snapshot)?;
            let head = snapshot.head;
            if !killer_client.interpolation.add_snapshot(snapshot)? {
                return Err(Malformed);
            }
            killer_client.effects.receive_cues(head.tick, Reader(clip_tick.cues))?;
            let Some(camera) = clip_tick.camera else { continue };
            if let Some(frame) = killer_client.build_frame(&camera, &head.own.ok_or(Malformed)?)? {
                let ticks_since_first = head.tick.since(*first_tick.get_or_insert(head.tick));
                let time = Tick(ticks_since_first.max(0) as u64).elapsed();
                frames.push(KillcamFrame { time, ..frame });
            }
        }
        let cause = Cause::from_code(blame.cause);
        let weapon = blame.weapon.map(|number| rules.clamp_weapon_number(number));
        Ok(first_tick.map(|_| Killcam { killer, cause, weapon, frames }))
    }
}

/// A reconstruction of the parts of the killer's client that build scenes.
struct KillerClient<'a> {
    rules: &'a Rules,
    killer: PlayerId,
    interpolation: Interpolation,
    effects: Effects,
}

impl KillerClient<'_> {
    /// Returns the frame that the killer saw through `camera`, with a `time` of zero. `own` is the killer's state.
    /// Returns `None` if the clip lacks the camera's view, which can happen if the killer claimed a false view. Fails
    /// if the camera's values are invalid.
    fn build_frame(&mut self, camera: &Camera, own: &OwnState) -> Result<Option<KillcamFrame>, Malformed> {
        let rules = self.rules;
        let view = camera.view()?;
        let mover_time = ViewTime(camera.moment);
        // Only a clip's last tick has a `crosshair`, which is the fatal ray.
        let [origin, direction] = camera.crosshair.unwrap_or([camera.eye, camera.aim().direction()]);
        if ![camera.eye, origin, direction].into_iter().all(|vector| Vec3::from(vector).is_finite()) {
            return Err(Malformed);
        }
        let Some(world) = RewoundWorld::new(rules, self.interpolation.history(), view, mover_time) else {
            return Ok(None);
        };
        let mut scene = Scene { view, ..Scene::default() };
        scene.fill(rules, &self.interpolation.snapshots, &world, self.killer);
        // The 0 is the fraction of the killer's last movement step at which the killer is drawn.
        let me = Me::new(rules, own, &own.avatar, 0);
        // The feet follow the recorded eye, unless this frame shows a fatal ray that was fired in an earlier frame.
        let feet = Vec3::from(me.position) + Vec3::from(camera.eye) - Vec3::from(me.eye);
        let position = if camera.crosshair.is_some() && camera.fire.is_none() { me.position } else { feet.into() };
        scene.me = Some(Me { position, eye: origin, ..me });
        if let Some(fire) = camera.fire {
            let probe = Probe { rules, world: Some(world), viewer: Some(self.killer), visible: PlayerSet::ALL };
            let fired = predict_pellets(&probe, self.killer, fire, camera.eye, camera.aim());
            self.effects.predict_own_shot(rules, &fired, view.time(), mover_time);
        }
        self.effects.fill_scene(rules, &self.interpolation, &mut scene);
        let aim = camera.crosshair.map_or(camera.aim(), |_| Aim::towards([0.0; 3], direction));
        Ok(Some(KillcamFrame { time: Duration::ZERO, crosshair: Ray { origin, direction }, aim, scene }))
    }
}
