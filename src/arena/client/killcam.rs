//! Turns the clip of a killing into scenes, with the code that draws the live ones.

use std::time::Duration;

use glam::Vec3;

use super::api::{Me, Scene};
use super::effects::Effects;
use super::firing::foresee_fire;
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

/// More than the longest that a room makes.
const MAX_TICKS: usize = 512;

/// The last seconds of the local player's life, as its killer saw them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Killcam {
    /// Whose eyes it is seen through.
    pub killer: PlayerId,
    /// How the player died.
    pub cause: Cause,
    /// The number of the weapon, if there was one.
    pub weapon: Option<u8>,
    /// At least one, and about one a tick. The last has the crosshair on the ray that the fatal verdict was judged by,
    /// in the picture that it was judged in. For a projectile, that is the last step of its flight, and for a blast it
    /// leads from the centre to the victim.
    pub frames: Vec<KillcamFrame>,
}

/// What a killer had on screen at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct KillcamFrame {
    /// Since the first frame.
    pub time: Duration,
    /// From the camera through the middle of the screen.
    pub crosshair: Ray,
    /// The same direction, for the camera.
    pub aim: Aim,
    /// Its `me` is the killer, and the local player is among its `players`.
    pub scene: Scene,
}

impl Killcam {
    /// The frames up to `time` since the first. Draw the last of them, and the effects of any that are new.
    pub fn until(&self, time: Duration) -> &[KillcamFrame] {
        &self.frames[..self.frames.partition_point(|frame| frame.time <= time)]
    }

    /// `None` if the clip has no frame.
    pub(crate) fn read(rules: &Rules, mut clip: Reader<'_>) -> Result<Option<Killcam>, Malformed> {
        if clip.is_empty() {
            return Ok(None);
        }
        let ClipHead { killer, blame } = clip.take()?;
        let mut projector = Projector { rules, killer, past: Interpolation::new(rules), effects: Effects::new(killer) };
        let (mut frames, mut first) = (Vec::new(), None);
        for _ in 0..MAX_TICKS {
            if clip.is_empty() {
                break;
            }
            let still: ClipTick<'_> = clip.take()?;
            let snapshot = SnapshotReader::new(still.snapshot)?;
            let head = snapshot.head;
            if !projector.past.take(snapshot)? {
                return Err(Malformed);
            }
            projector.effects.take(head.tick, Reader(still.cues))?;
            let Some(camera) = still.camera else { continue };
            if let Some(frame) = projector.frame(&camera, &head.own.ok_or(Malformed)?)? {
                let time = Tick(head.tick.since(*first.get_or_insert(head.tick)).max(0) as u64).elapsed();
                frames.push(KillcamFrame { time, ..frame });
            }
        }
        let (cause, weapon) = (Cause::from_code(blame.cause), blame.weapon.map(|it| rules.weapon_number(it)));
        Ok(first.map(|_| Killcam { killer, cause, weapon, frames }))
    }
}

/// The killer's client, as far as drawing goes.
struct Projector<'a> {
    rules: &'a Rules,
    killer: PlayerId,
    past: Interpolation,
    effects: Effects,
}

impl Projector<'_> {
    /// `None` if the clip lacks the camera's view, which a killer that lies can bring about.
    fn frame(&mut self, camera: &Camera, own: &OwnState) -> Result<Option<KillcamFrame>, Malformed> {
        let (rules, view, moment) = (self.rules, camera.view()?, ViewTime(camera.moment));

        let [origin, direction] = camera.crosshair.unwrap_or([camera.eye, camera.aim().direction()]);
        if ![camera.eye, origin, direction].into_iter().all(|vector| Vec3::from(vector).is_finite()) {
            return Err(Malformed);
        }
        let Some(sight) = RewoundWorld::new(rules, self.past.history(), view, moment) else { return Ok(None) };
        let mut scene = Scene { view, ..Scene::default() };
        scene.fill(rules, &self.past.snapshots, &sight, self.killer);
        let me = Me::new(rules, own, &own.avatar, 0);
        let feet = Vec3::from(me.position) + Vec3::from(camera.eye) - Vec3::from(me.eye);
        let position = if camera.crosshair.is_some() && camera.fire.is_none() { me.position } else { feet.into() };
        scene.me = Some(Me { position, eye: origin, ..me });
        if let Some(fire) = camera.fire {
            let probe = Probe { rules, sight: Some(sight), viewer: Some(self.killer), visible: PlayerSet::ALL };
            self.effects.fire(
                rules,
                &foresee_fire(&probe, self.killer, fire, camera.eye, camera.aim()),
                view.time(),
                moment,
            );
        }
        self.effects.show(rules, &self.past, &mut scene);
        let aim = camera.crosshair.map_or(camera.aim(), |_| Aim::towards([0.0; 3], direction));
        Ok(Some(KillcamFrame { time: Duration::ZERO, crosshair: Ray { origin, direction }, aim, scene }))
    }
}
