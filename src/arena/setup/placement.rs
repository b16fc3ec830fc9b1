//! Finds the things that a level places where they cannot work: inside a wall, over nothing, or off the level. The
//! things are spawns, the exits of teleporters, pickups, volumes and the game's own landmarks, such as a flag's stand.
//! `tickback check` prints the warnings, and `tickback serve` logs them. Lengths are in metres.

use glam::Vec3;

use crate::arena::level::{Solids, Volume, VolumeKind};
use crate::arena::movement::state::PawnState;
use crate::arena::rules::Rules;
use crate::geometry::{Ray, to_mm};
use crate::mode::Spawn;
use crate::rewind::MoverRun;
use crate::time::Tick;

/// In a level whose rooms have faces that point outwards, a space is taken to be a solid only if it is at most this
/// thick.
const THICKEST_M: f32 = 8.0;
/// A thing that lies on the floor is tested this far above its position.
const FLOOR_CLEARANCE_M: f32 = 0.1;
/// A volume is off the level if it is this far beside the level's bounds, which is beyond any ordinary jump.
const OFF_LEVEL_M: f32 = 20.0;
const INSIDE_A_WALL: &str = "is inside a wall";

/// Returns a warning for each misplaced thing. `landmarks` are the game's own places, each with its name.
pub(super) fn warnings(rules: &Rules, spawns: &[Spawn], landmarks: &[(String, [f32; 3])]) -> Vec<String> {
    let devices = &rules.data.devices;
    let movers = Vec::from_iter(devices.movers.iter().map(|mover| mover.without_timer()));
    let runs: [MoverRun; 0] = [];
    let mut level =
        LevelAtRest { rules, solids: Solids { movers: &movers, ..rules.solids(&runs, Tick(0)) }, thickest: f32::MAX };
    // A room whose faces all point outwards looks like the inside of a solid. If no spawn is in the open, the level is
    // taken to be made of such rooms.
    if spawns.iter().all(|spawn| level.is_enclosed(Vec3::from(spawn.position) + Vec3::Y * FLOOR_CLEARANCE_M)) {
        level.thickest = THICKEST_M;
    }

    let mut warnings = Vec::new();
    let mut warn = |thing: String, [x, y, z]: [f32; 3], problem: Option<String>| {
        warnings.extend(problem.map(|problem| format!("{thing} at [{x}, {y}, {z}] {problem}")));
    };
    for (index, spawn) in spawns.iter().enumerate() {
        warn(format!("spawn {index}"), spawn.position, level.problem_for_a_player(spawn.position));
    }
    for volume in &devices.volumes {
        let name = &volume.name;
        warn(format!("the volume {name}"), volume.region.centre, level.problem_for_a_volume(volume));
        match volume.kind {
            VolumeKind::Teleporter { to } => {
                warn(format!("the exit of the teleporter {name}"), to, level.problem_for_a_player(to));
            }
            VolumeKind::AimedPad { peak } => {
                let problem =
                    level.is_enclosed(Vec3::from(peak) + Vec3::Y * FLOOR_CLEARANCE_M).then(|| INSIDE_A_WALL.into());
                warn(format!("the peak of the pad {name}"), peak, problem);
            }
            _ => {}
        }
    }
    for pickup in &devices.pickups {
        warn(format!("the pickup {}", pickup.name), pickup.position, level.problem_for_an_item(pickup.position));
    }
    for (name, place) in landmarks {
        warn(name.clone(), *place, level.problem_for_an_item(*place));
    }
    warnings
}

/// The level, with its lifts and doors where the level's file has them. Each `problem_for` method returns the end of a
/// sentence, or `None` if nothing is wrong.
struct LevelAtRest<'a> {
    rules: &'a Rules,
    solids: Solids<'a>,
    /// The greatest thickness of a space that counts as a solid.
    thickest: f32,
}

impl LevelAtRest<'_> {
    /// Returns what is wrong with putting a player's feet at `feet`, for the first class that has a problem there.
    fn problem_for_a_player(&self, feet: [f32; 3]) -> Option<String> {
        (0..).zip(&self.rules.classes).find_map(|(number, class)| {
            let movement = &class.movement;
            let waist = Vec3::from(feet) + Vec3::Y * (movement.height / 2.0);
            let state = PawnState::at(to_mm(feet.into()));
            let kills = |volume: &&Volume| {
                matches!(volume.kind, VolumeKind::Hurt { damage, .. } if damage >= class.health)
                    && volume.region.is_touched_between(movement, &state, &state)
            };
            let problem = if !self.rules.controller(number, self.solids).fits_at(feet) || self.is_enclosed(waist) {
                INSIDE_A_WALL.into()
            } else if movement.gravity > 0.0 && self.is_over_nothing(waist) {
                "is over nothing".into()
            } else {
                format!(
                    "is in the hurt volume {}, which kills",
                    self.rules.data.devices.volumes.iter().find(kills)?.name
                )
            };
            Some(if number > 0 { format!("{problem}, for the class {}", class.name) } else { problem })
        })
    }

    /// Returns what is wrong with a thing at `place` that players must touch.
    fn problem_for_an_item(&self, place: [f32; 3]) -> Option<String> {
        let point = Vec3::from(place) + Vec3::Y * FLOOR_CLEARANCE_M;
        let can_fall = self.rules.classes.iter().all(|class| class.movement.gravity > 0.0);
        if self.is_enclosed(point) {
            Some(INSIDE_A_WALL.into())
        } else {
            (can_fall && self.is_over_nothing(point)).then(|| "is over nothing".into())
        }
    }

    /// Returns why no player can touch `volume`. A volume may well be over nothing, to catch the players who fall.
    fn problem_for_a_volume(&self, volume: &Volume) -> Option<String> {
        let [min, max] = volume.region.bounds();
        let paths = self.solids.movers.iter().map(|mover| mover.path_bounds());
        let is_near = |[low, high]: [Vec3; 2]| (low - max).max(min - high).with_y(0.0).max_element() < OFF_LEVEL_M;
        if !paths.chain([self.rules.level.bounds().map(Vec3::from)]).any(is_near) {
            return Some("is off the level".into());
        }
        let centre = min.midpoint(max);
        let corner = |bits: u8| Vec3::select(glam::BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), max, min);
        // A corner that is on the floor is moved a little towards the centre.
        let reaches_out = |bits| self.rules.level.blocks(centre.into(), corner(bits).lerp(centre, 0.01).into());
        (self.is_enclosed(centre) && !(0..8).any(reaches_out)).then(|| INSIDE_A_WALL.into())
    }

    fn is_over_nothing(&self, point: Vec3) -> bool {
        // A lift that comes to the point at the far end of its path is something to stand on too.
        let is_over_a_path = self.solids.can_a_mover_enter([point.with_y(f32::MIN), point]);
        !is_over_a_path
            && self.solids.cast(&Ray { origin: point.into(), direction: [0.0, -1.0, 0.0] }, f32::MAX).is_none()
    }

    /// Returns whether `point` is inside a solid, which is so if rays to four sides and upwards all hit the backs of
    /// faces.
    fn is_enclosed(&self, point: Vec3) -> bool {
        [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z, Vec3::Y].into_iter().all(|direction| {
            let ray = Ray { origin: point.into(), direction: direction.into() };
            let surface = self.rules.level.cast_with_normal(&ray, self.thickest);
            surface.is_some_and(|(_, normal)| normal.dot(direction) > 0.0)
        })
    }
}
