//! Builds the triangles of boxes, cylinders, cones and capsules, so that primitive shapes can be part of a level's
//! mesh.
//!
//! Every triangle is wound to face outwards.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::DVec3;

/// The number of sides around a round solid. A flat side then strays from the true curve by under 1% of the radius.
const SIDES: u32 = 24;

/// Returns the triangles of the axis-aligned box from `min` to `max`.
pub(crate) fn cuboid(min: DVec3, max: DVec3) -> [[DVec3; 3]; 12] {
    // Bits 0, 1 and 2 of a corner's number say whether its X, Y and Z come from `max`.
    const FACES: [[u8; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let corner = |bits: u8| DVec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), max, min);
    std::array::from_fn(|index| [0, 1 + index % 2, 2 + index % 2].map(|at| corner(FACES[index / 2][at])))
}

/// Returns the triangles of an upright cylinder or cone that is centred on the origin. `bottom` and `top` are the radii
/// of its ends.
pub(crate) fn cylinder([bottom, top]: [f64; 2], height: f64) -> Vec<[DVec3; 3]> {
    lathe(&[(0.0, -height / 2.0), (bottom, -height / 2.0), (top, height / 2.0), (0.0, height / 2.0)])
}

/// Returns the triangles of an upright capsule that is centred on the origin. `bottom` and `top` are the radii of its
/// two hemispheres, and `apart` is the distance between their centres.
pub(crate) fn capsule([bottom, top]: [f64; 2], apart: f64) -> Vec<[DVec3; 3]> {
    let quarter = (0..=SIDES / 4).map(|step| libm::sincos(FRAC_PI_2 * f64::from(step) / f64::from(SIDES / 4)));
    let lower = quarter.clone().map(|(sin, cos)| (bottom * sin, -apart / 2.0 - bottom * cos));
    let upper = quarter.rev().map(|(sin, cos)| (top * sin, apart / 2.0 + top * cos));
    lathe(&lower.chain(upper).collect::<Vec<_>>())
}

/// Revolves `outline` about the Y axis, and returns the triangles of the surface. The outline lists pairs of radius and
/// height, from the bottom up.
fn lathe(outline: &[(f64, f64)]) -> Vec<[DVec3; 3]> {
    let point = |(radius, y): (f64, f64), side: u32| {
        let (sin, cos) = libm::sincos(TAU * f64::from(side % SIDES) / f64::from(SIDES));
        DVec3::new(radius * sin, y, radius * cos)
    };
    let band = |ends: &[(f64, f64)]| {
        let (low, high) = (ends[0], ends[1]);
        (0..SIDES).flat_map(move |side| {
            let [a, b, c, d] = [point(low, side), point(low, side + 1), point(high, side + 1), point(high, side)];
            [[a, b, c], [a, c, d]]
        })
    };
    outline.windows(2).flat_map(band).filter(|[a, b, c]| a != b && b != c && c != a).collect()
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn each_solid_is_closed_and_faces_outwards_and_has_its_volume() {
        // The solid is moved off the origin, so that a hole in its surface would change the sum.
        let volume = |faces: &[[DVec3; 3]]| {
            faces
                .iter()
                .map(|face| face.map(|corner| corner + 7.0))
                .map(|[a, b, c]| a.dot(b.cross(c)) / 6.0)
                .sum::<f64>()
        };
        assert!((volume(&cuboid(DVec3::NEG_ONE, DVec3::new(1.0, 2.0, 3.0))) - 24.0).abs() < 1e-9);
        let round = [
            (cylinder([1.0; 2], 2.0), 2.0 * PI),
            (cylinder([1.0, 0.0], 3.0), PI),
            (capsule([1.0; 2], 2.0), PI * 10.0 / 3.0),
        ];
        for (faces, exact) in round {
            assert!((0.97..1.0).contains(&(volume(&faces) / exact)), "{exact}");
        }
    }
}
