//! Checks blasts against an oracle that shares no code with the server's hit registration. The oracle works by brute
//! force: it samples each hitbox, and tests every triangle of the level.

use glam::DVec3;

use super::*;
use crate::rewind::{Cause, Outcome};
use crate::time::View;

/// The blast's radius, in metres.
const BLAST_RADIUS_M: f64 = 5.0;
/// The default hitboxes, the body and then the head. Each has the heights of its axis's two ends and its radius, in
/// metres.
const HITBOXES: [[f64; 3]; 2] = [[0.4, 1.1, 0.4], [1.6, 1.6, 0.2]];

/// Converts a point to double precision.
fn point(metres: [f32; 3]) -> DVec3 {
    DVec3::from(metres.map(f64::from))
}

impl Truth {
    /// Finds the first triangle on the segment from `from` to `to`. Returns the fraction of the segment at which the
    /// triangle is met, and the triangle's normal.
    fn first_triangle(&self, from: DVec3, to: DVec3) -> Option<(f64, DVec3)> {
        let meet = |&triangle: &[[f32; 3]; 3]| {
            let [a, b, c] = triangle.map(point);
            let normal = (b - a).cross(c - a).normalize();
            let share = (a - from).dot(normal) / (to - from).dot(normal);
            let met = from.lerp(to, share);
            let is_inside = [(a, b), (b, c), (c, a)].iter().all(|&(p, q)| (q - p).cross(met - p).dot(normal) >= 0.0);
            ((0.0..1.0).contains(&share) && is_inside).then_some((share, normal))
        };
        self.triangles.iter().filter_map(meet).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Returns the interpolated position of a player's feet in `view`.
    fn feet(&self, view: View, id: PlayerId) -> Option<DVec3> {
        let at = |tick| Some(point(self.poses.get(&tick)?.iter().find(|(other, _)| *other == id)?.1.position()));
        Some(at(view.from())?.lerp(at(view.to())?, f64::from(view.fraction()) / 256.0))
    }

    /// Returns the centre of the blast for a projectile's verdict, which is 5 mm off the surface that the projectile
    /// met. Returns `None` if the projectile met nothing.
    fn centre(&self, flight: &Verdict) -> Option<DVec3> {
        let (origin, direction) = (point(flight.ray.origin), point(flight.ray.direction));
        let length = f64::from(flight.ray_length()?);
        let normal = match flight.player_hit() {
            Some(hit) => {
                let (offset, [low, high, _]) =
                    (origin + direction * length - point(hit.body.position), HITBOXES[usize::from(hit.part)]);
                (offset - DVec3::Y * offset.y.clamp(low, high)).normalize()
            }
            None => self.first_triangle(origin, origin + direction * (length + 0.01))?.1,
        };
        Some(origin + direction * (length - 0.005 / normal.dot(direction).abs()).max(0.0))
    }

    /// Returns the distance in metres from a blast at `centre` to the nearest exposed point of a player who stands at
    /// `feet`. The points tried are the nearest of each hitbox and of each hitbox's two ends. Returns `None` if all of
    /// them are shielded or out of reach.
    fn exposure(&self, centre: DVec3, feet: DVec3) -> Option<f64> {
        let points = HITBOXES.into_iter().flat_map(|[low, high, radius]| {
            let axis = (0..=2000).map(|step| feet + DVec3::Y * (low + (high - low) * f64::from(step) / 2000.0));
            let nearest = axis.min_by(|a, b| a.distance(centre).total_cmp(&b.distance(centre))).unwrap();
            [nearest, feet + DVec3::Y * low, feet + DVec3::Y * high].map(|ball| ball.move_towards(centre, radius))
        });
        let exposed = points.filter(|it| self.first_triangle(centre, it.move_towards(centre, 0.001)).is_none());
        exposed.map(|it| it.distance(centre)).filter(|&metres| metres < BLAST_RADIUS_M).min_by(f64::total_cmp)
    }
}

#[test]
fn blasts_equal_a_brute_force_oracle_and_none_hurts_through_a_wall() {
    let keys = "
        mode = 'witness'
        health = 1000000000
        spawns = [[3, 0, 3], [7, 0, 7], [3, 0, 7], [7, 0, 3], [5, 0, -3], [5, 0, -7], [14, 0, 0], [17, 0, 0]]
        weapon = [{ cooldown_ms = 200, projectile.speed = 25, splash = { radius = 5, damage = 1000, knockback = 2 } }]";
    play_and_replay(
        room(keys),
        &format!("duration_s = 60\n[[bot]]\ncount = 12\nmove = 'zigzag'\naim = 'edge'\n{LINK}"),
    );
    let truth = TRUTH.take();
    let (mut blasts, mut hurt, mut shielded) = (0, 0, 0);
    for flight in truth.verdicts.iter().filter(|it| it.cause == Cause::Projectile) {
        let Some(centre) = truth.centre(flight) else { continue };
        let splashes = truth
            .verdicts
            .iter()
            .filter(|it| (it.shooter, it.shot, it.cause) == (flight.shooter, flight.shot, Cause::Blast));
        let splashes: Vec<_> = splashes.collect();
        // The blast meets its own shooter as many ticks after the launch as the projectile has flown since its view,
        // less one.
        let steps = flight.view.time().since(flight.ruling.used.time()) as u64;
        let own_view = View::at(flight.flight.unwrap().launched + steps.saturating_sub(1));
        blasts += 1;
        for id in (0..12).map(PlayerId) {
            let (view, share) = if id == flight.shooter { (own_view, 0.5) } else { (flight.view, 1.0) };
            let Some(feet) = truth.feet(view, id) else { continue };
            let is_direct = flight.player_hit().is_some_and(|hit| hit.body.id == id);
            let expected = truth
                .exposure(centre, feet)
                .filter(|_| !is_direct)
                .map(|it| 1000.0 * share * (1.0 - it / BLAST_RADIUS_M));
            let dealt: Vec<_> = splashes.iter().filter(|it| it.player_hit().unwrap().body.id == id).collect();
            let damage = dealt.iter().map(|it| f64::from(it.damage)).sum::<f64>();
            assert!(
                dealt.len() <= 1 && (damage - expected.unwrap_or(0.0)).abs() <= 1.0,
                "{id} {expected:?} {dealt:?} {flight:?}"
            );
            for verdict in dealt {
                let skin = point(verdict.ray.at(verdict.ray_length().unwrap() - 0.001));
                assert!(verdict.outcome == Outcome::Hit && truth.first_triangle(centre, skin).is_none(), "{verdict:?}");
                hurt += 1;
            }
            shielded +=
                u32::from(!is_direct && expected.is_none() && centre.distance(feet + DVec3::Y * 0.75) < BLAST_RADIUS_M);
        }
    }
    println!("{blasts} blasts hurt {hurt} players, and walls shielded {shielded}");
    assert!(blasts > 2000 && hurt > 2000 && shielded > 200);
}
