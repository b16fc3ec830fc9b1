//! Measures the enemies in a bot's scene against those that its eye could truly see, which only a simulation knows.
//!
//! It uses none of the room's envelopes or shadows: it casts rays to points all over each hitbox, and movers stop them.

use glam::Vec3;

use crate::arena::level::Solids;
use crate::arena::{ArenaClient, Scene};
use crate::geometry::Ray;
use crate::mode::{GroundTruth, Tally};
use crate::rewind::{Body, History, Hitboxes};

/// Between the points of a hitbox.
const SPACING_M: f32 = 0.1;
/// The most points along one part.
const MOST_POINTS: f32 = 64.0;
/// The most enemies that one frame checks. In a room that hides nobody, there is little to find, and it is one enemy in
/// one of so many frames.
const MOST_ENEMIES: usize = 16;
const IDLE_FRAMES: usize = 11;
/// The most triangles that are remembered for one enemy.
const MOST_WALLS: usize = 12;

#[derive(Debug, Default)]
pub(crate) struct Audit {
    frames: usize,
    /// By slot, the triangles that have lately hidden some of that player, the latest first.
    walls: Vec<Vec<u32>>,
    /// Each is of one enemy in one frame: those that the scene lacked, and all.
    hidden: [u64; 2],
    in_sight: [u64; 2],
}

impl Audit {
    pub(crate) fn check(&mut self, client: &ArenaClient, scene: &Scene, eye: [f32; 3], truth: &GroundTruth) {
        let (rules, me) = (client.rules(), client.player());
        let hides = rules.settings().visibility.enabled;
        self.frames += 1;
        let Some(sight) = client.sight(scene.view).filter(|_| hides || self.frames.is_multiple_of(IDLE_FRAMES)) else {
            return;
        };
        self.walls.resize(rules.data.max_players, Vec::new());
        truth.read(|history: &History| {
            let Some(picture) = history.picture(scene.view) else { return };
            let is_enemy = |it: &Body| it.id != me.id && (me.team.is_none() || it.team != me.team);
            let enemies: Vec<Body> = picture.bodies().filter(is_enemy).collect();
            let count = enemies.len().min(if hides { MOST_ENEMIES } else { 1 });
            let turn = if hides { self.frames * count } else { self.frames / IDLE_FRAMES };
            let solids = Solids { runs: history.runs(scene.view.to()), ..sight.solids };
            for body in enemies.iter().cycle().skip(turn % enemies.len().max(1)).take(count) {
                let drawn = scene.players.iter().find(|it| it.id == body.id);
                let walls = &mut self.walls[body.id.slot()];
                let is_in_sight = is_in_sight((&solids, walls), &rules.hitboxes, eye.into(), drawn.unwrap_or(body));
                let counts = if is_in_sight { &mut self.in_sight } else { &mut self.hidden };
                *counts = [counts[0] + u64::from(drawn.is_none()), counts[1] + 1];
            }
        });
    }

    pub(crate) fn report(&self, tally: &mut Tally) {
        if self.frames > 0 {
            tally.share("withheld_share", self.hidden);
            tally.share("missing_share", self.in_sight);
        }
    }
}

/// Whether any of a body can be seen. A part that pokes through a wall does not count, since it cannot be hit.
fn is_in_sight((solids, walls): (&Solids<'_>, &mut Vec<u32>), hitboxes: &Hitboxes, eye: Vec3, body: &Body) -> bool {
    let (level, feet) = (solids.level, Vec3::from(body.position));
    let ends = hitboxes.placed(body).flat_map(|(_, a, b, radius)| [a, b].map(|end| (Vec3::from(end), radius)));
    let [min, max] = ends.fold([feet; 2], |[min, max], (end, radius)| [min.min(end - radius), max.max(end + radius)]);
    let corners = [0, 1, 2, 3, 4, 5, 6, 7].map(|it| Vec3::select([1, 2, 4].map(|bit| it & bit != 0).into(), max, min));
    let hides = |wall: u32, (ray, metres): (Ray, f32)| level.triangle(wall).cast(&ray).is_some_and(|it| it < metres);
    let way_to = |point: Vec3| Ray::between(eye.into(), point.into());
    let corners = corners.map(way_to);
    if walls.iter().any(|&wall| corners.iter().all(|&way| hides(wall, way))) {
        return false;
    }
    let mut is_clear = |point: Vec3, core: Vec3| {
        let way = way_to(point);
        if let Some(place) = walls.iter().position(|&wall| hides(wall, way)) {
            walls[..=place].rotate_right(1);
            return false;
        }
        if let Some(wall) = level.blocker(eye, point) {
            walls.truncate(MOST_WALLS - 1);
            walls.insert(0, wall);
            return false;
        }
        !solids.blocks(eye.into(), point.into()) && !level.blocks(core.into(), point.into())
    };
    hitboxes.placed(body).any(|(_, a, b, radius)| {
        let (a, b) = (Vec3::from(a), Vec3::from(b));
        let towards = (eye - a.midpoint(b)).normalize_or(Vec3::X);
        let across = towards.cross(Vec3::Y).normalize_or(Vec3::Z);
        let (up, steps) = (across.cross(towards), |metres: f32| (metres / SPACING_M).ceil().min(MOST_POINTS) as i32);
        let (along, around) = (steps(a.distance(b)), steps(radius).max(1));
        let disc = (-around..=around).flat_map(|x| (-around..=around).map(move |y| (x, y)));
        let mut disc = disc.filter(|(x, y)| x * x + y * y <= around * around);
        disc.any(|(x, y)| {
            let [x_share, y_share] = [x, y].map(|it| it as f32 / around as f32);
            let depth = (1.0 - x_share * x_share - y_share * y_share).max(0.0).sqrt();
            let skin = (across * x_share + up * y_share + towards * depth) * radius;
            // The ends have whole discs, and between them a row is enough.
            (0..=along).filter(|&step| y == 0 || step == 0 || step == along).any(|step| {
                let core = a.lerp(b, step as f32 / along.max(1) as f32);
                is_clear(core + skin, core.with_x(body.position[0]).with_z(body.position[2]))
            })
        })
    })
}
