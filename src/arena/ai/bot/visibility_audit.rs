//! Measures the server's interest management, by comparing the enemies that a bot was sent with the enemies that the
//! bot could really see.
//!
//! The audit needs the server's true history of player positions (the `GroundTruth`), so `ArenaBot` runs the audit only
//! in a simulation. The audit shares no code with the server's own visibility test. It casts rays to points all over
//! each hitbox, and both the level and its lifts and doors stop those rays.
//!
//! A *simulation* is a run of `tickback sim`, which has the server and its bots in one process on a virtual clock.

use glam::Vec3;

use crate::arena::level::Solids;
use crate::arena::{ArenaClient, Scene};
use crate::geometry::Ray;
use crate::mode::{GroundTruth, Tally};
use crate::rewind::{Body, History, Hitboxes};

/// The distance between the sample points on a hitbox.
const SAMPLE_SPACING_M: f32 = 0.1;
/// The most steps between sample points along the axis or the radius of one hitbox.
const MAX_SAMPLE_STEPS: f32 = 64.0;
/// The most enemies that are checked in one frame. Successive frames take the enemies in turn.
const MAX_ENEMIES_PER_FRAME: usize = 16;
/// A room with interest management turned off gives the audit little to find, so there the audit checks one enemy once
/// in this many frames.
const SPARSE_CHECK_INTERVAL_FRAMES: usize = 11;
/// The most occluding triangles that are cached for one enemy.
const MAX_CACHED_OCCLUDERS: usize = 12;

/// One bot's counts of the enemies that the server did and did not send. A sample is one enemy in one frame.
#[derive(Debug, Default)]
pub(crate) struct VisibilityAudit {
    frames: usize,
    /// For each player slot, the level's triangles that recently hid part of that player, with the latest first.
    occluders: Vec<Vec<u32>>,
    /// The samples in which the enemy was wholly hidden. Ideally the server sent none of these enemies.
    hidden: SampleCounts,
    /// The samples in which part of the enemy was visible. The server should have sent all of these enemies.
    visible: SampleCounts,
}

/// A number of samples, and how many of them had an enemy that the bot's scene lacked.
#[derive(Debug, Default)]
struct SampleCounts {
    not_sent: u64,
    total: u64,
}

impl VisibilityAudit {
    /// Takes this frame's samples. `scene` is the frame that the bot draws, and `truth` holds every player's real pose.
    /// The scene's `view` is the interpolated moment that it shows, and the history's *picture* holds every player at
    /// that moment.
    pub(crate) fn check_frame(&mut self, client: &ArenaClient, scene: &Scene, eye: [f32; 3], truth: &GroundTruth) {
        let rules = client.rules();
        let me = client.player();
        let room_hides_players = rules.settings().visibility.enabled;
        self.frames += 1;
        if !room_hides_players && !self.frames.is_multiple_of(SPARSE_CHECK_INTERVAL_FRAMES) {
            return;
        }
        let Some(rewound_world) = client.rewound_world(scene.view) else { return };
        self.occluders.resize(rules.data.max_players, Vec::new());
        truth.read(|history: &History| {
            let Some(picture) = history.picture(scene.view) else { return };
            let is_enemy = |body: &Body| body.id != me.id && (me.team.is_none() || body.team != me.team);
            let enemies: Vec<Body> = picture.bodies().filter(is_enemy).collect();
            let count = enemies.len().min(if room_hides_players { MAX_ENEMIES_PER_FRAME } else { 1 });
            let checked_so_far =
                if room_hides_players { self.frames * count } else { self.frames / SPARSE_CHECK_INTERVAL_FRAMES };
            // `runs` are the timetables of the lifts and doors. The server's true ones replace the client's.
            let solids = Solids { runs: history.runs(scene.view.to()), ..rewound_world.solids };
            for body in enemies.iter().cycle().skip(checked_so_far % enemies.len().max(1)).take(count) {
                let drawn = scene.players.iter().find(|drawn| drawn.id == body.id);
                let occluders = &mut self.occluders[body.id.slot()];
                let mut test = SightTest { solids: &solids, eye: eye.into(), occluders };
                let is_visible = test.is_body_visible(&rules.hitboxes, drawn.unwrap_or(body));
                let counts = if is_visible { &mut self.visible } else { &mut self.hidden };
                // A snapshot that reaches its size limit leaves out an enemy, who is then extrapolated and cannot be
                // hit. That counts as not sent.
                let is_sent = scene.details(body.id).is_some_and(|details| !details.is_extrapolated);
                counts.not_sent += u64::from(!is_sent);
                counts.total += 1;
            }
        });
    }

    /// Adds to `tally` the share of hidden enemies and the share of visible enemies that the bot was not sent.
    pub(crate) fn report(&self, tally: &mut Tally) {
        if self.frames > 0 {
            tally.share("withheld_share", [self.hidden.not_sent, self.hidden.total]);
            tally.share("missing_share", [self.visible.not_sent, self.visible.total]);
        }
    }
}

/// A brute-force test of whether one enemy can be seen from `eye`.
struct SightTest<'a> {
    /// The level, with its lifts and doors where they really are.
    solids: &'a Solids<'a>,
    eye: Vec3,
    /// The triangles that recently hid this enemy, with the latest first. They are tried before the whole level.
    occluders: &'a mut Vec<u32>,
}

impl SightTest<'_> {
    /// Returns whether any sample point on any hitbox of `body` is visible.
    fn is_body_visible(&mut self, hitboxes: &Hitboxes, body: &Body) -> bool {
        if self.is_behind_one_occluder(hitboxes, body) {
            return false;
        }
        let feet = Vec3::from(body.position);
        hitboxes.placed(body).any(|(_, a, b, radius)| self.is_capsule_visible(a.into(), b.into(), radius, feet))
    }

    /// Returns whether a single cached triangle hides all eight corners of the box around the hitboxes of `body`.
    fn is_behind_one_occluder(&self, hitboxes: &Hitboxes, body: &Body) -> bool {
        let mut min = Vec3::from(body.position);
        let mut max = min;
        for (_, a, b, radius) in hitboxes.placed(body) {
            for end in [a, b].map(Vec3::from) {
                min = min.min(end - radius);
                max = max.max(end + radius);
            }
        }
        let corner = |index: u8| Vec3::select([1, 2, 4].map(|bit| index & bit != 0).into(), max, min);
        let rays = [0, 1, 2, 3, 4, 5, 6, 7].map(|index| Ray::between(self.eye.into(), corner(index).into()));
        self.occluders.iter().any(|&triangle| rays.iter().all(|(ray, length)| self.blocks(triangle, ray, *length)))
    }

    /// Returns whether any sample point is visible on the near side of the capsule from `a` to `b`. `feet` is the
    /// position of the body to which the capsule belongs.
    fn is_capsule_visible(&mut self, a: Vec3, b: Vec3, radius: f32, feet: Vec3) -> bool {
        let towards_eye = (self.eye - a.midpoint(b)).normalize_or(Vec3::X);
        let across = towards_eye.cross(Vec3::Y).normalize_or(Vec3::Z);
        let up = across.cross(towards_eye);
        let steps_over = |metres: f32| (metres / SAMPLE_SPACING_M).ceil().min(MAX_SAMPLE_STEPS) as i32;
        let axis_steps = steps_over(a.distance(b));
        let radius_steps = steps_over(radius).max(1);
        // Each (x, y) is a point of a disc that faces the eye. The point is projected onto the capsule's surface.
        for x in -radius_steps..=radius_steps {
            for y in (-radius_steps..=radius_steps).filter(|y| x * x + y * y <= radius_steps * radius_steps) {
                let [x_share, y_share] = [x, y].map(|steps| steps as f32 / radius_steps as f32);
                let depth = (1.0 - x_share * x_share - y_share * y_share).max(0.0).sqrt();
                let to_surface = (across * x_share + up * y_share + towards_eye * depth) * radius;
                // The capsule's two ends are sampled with whole discs. Between the ends, one row is enough.
                for step in (0..=axis_steps).filter(|&step| y == 0 || step == 0 || step == axis_steps) {
                    let on_axis = a.lerp(b, step as f32 / axis_steps.max(1) as f32);
                    if self.is_point_visible(on_axis + to_surface, feet.with_y(on_axis.y)) {
                        return true;
                    }
                }
            }
        }
        false
    }

    /// Returns whether `point` on a hitbox is visible, and updates the cache of occluders.
    ///
    /// `body_centre` is on the body's vertical axis. If a wall separates `body_centre` from `point`, the hitbox is
    /// poking through that wall. Such a point cannot be hit, so it does not count as visible.
    fn is_point_visible(&mut self, point: Vec3, body_centre: Vec3) -> bool {
        let level = self.solids.level;
        let (ray, length) = Ray::between(self.eye.into(), point.into());
        if let Some(index) = self.occluders.iter().position(|&triangle| self.blocks(triangle, &ray, length)) {
            self.occluders[..=index].rotate_right(1);
            return false;
        }
        if let Some(triangle) = level.find_blocker(self.eye, point) {
            self.occluders.truncate(MAX_CACHED_OCCLUDERS - 1);
            self.occluders.insert(0, triangle);
            return false;
        }
        !self.solids.blocks(self.eye.into(), point.into()) && !level.blocks(body_centre.into(), point.into())
    }

    /// Returns whether the level's triangle with the index `triangle` stops `ray` within `length_m`.
    fn blocks(&self, triangle: u32, ray: &Ray, length_m: f32) -> bool {
        self.solids.level.triangle(triangle).cast(ray).is_some_and(|distance| distance < length_m)
    }
}
