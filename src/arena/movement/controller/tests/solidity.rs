//! Tests that a player never tunnels through the level or stays inside it, at any speed. The builders and the `Walker`
//! come from the parent module.

use super::*;
use crate::geometry::cuboid;

#[test]
fn a_body_at_any_speed_never_enters_a_triangle_or_leaves_its_cage() {
    for_each_seed(120, |rng| {
        let fast = Movement {
            speed: between(rng, 3.0, 120.0),
            jump_speed: between(rng, 5.0, 50.0),
            air_jumps: 2,
            ..random_body(rng, 0.0)
        };
        let body = Movement { gravity: between(rng, 10.0, 200.0), ..fast };
        let size = Vec3::new(2.0 + 5.0 * body.radius, 2.0 + 1.5 * body.height, 2.0 + 5.0 * body.radius);
        let cage = cuboid(-size.with_y(0.0).as_dvec3(), size.as_dvec3());
        let mut mesh: Mesh = cage.map(|triangle| triangle.map(|corner| corner.as_vec3().into())).into();
        while mesh.len() < 50 {
            let mut point = || Vec3::from([(); 3].map(|()| rng.unit() * 2.0 - 1.0)) * size;
            let centre = point();
            let triangle = [(); 3].map(|()| (centre + point() * 0.6).into());
            mesh.extend((Walker::new(json!(body), &vec![triangle], [0.0; 3]).overlap() < -0.01).then_some(triangle));
        }
        let (mut walker, mut held) = (Walker::anywhere(rng, &body, &mesh, [0.0; 3]), (EAST, Buttons::NONE));
        for tick in 0..400 {
            vary_controls(rng, &mut held, 8);
            let feet = walker.step(held.0, held.1);
            assert!(walker.overlap() < 0.01, "tick {tick}, {} m deep: {walker:?}", walker.overlap());
            assert!(feet.abs().cmplt(size).all() && feet.y > -0.01, "tick {tick}: {walker:?}");
        }
    });
}

#[test]
fn no_push_takes_a_body_through_a_sheet() {
    for_each_seed(200, |rng| {
        let (body, degrees) = (random_body(rng, 0.0), between(rng, 0.0, 180.0));
        let normal = Quat::from_rotation_z(degrees.to_radians()) * Vec3::Y;
        let along = Vec3::Z.cross(normal) * 900.0;
        let mut mesh = Mesh::new();
        add_quad(
            &mut mesh,
            [along + Vec3::Z * 900.0, along - Vec3::Z * 900.0, -along - Vec3::Z * 900.0, Vec3::Z * 900.0 - along]
                .map(Into::into),
        );
        let mut walker = Walker::anywhere(rng, &body, &mesh, (normal * (body.height + 1.0)).into());
        for _ in 0..60 {
            walker.avatar.state.push(walker.to_world.transform_vector3(normal * -1000.0).into());
            let middle = walker.step(STILL, Buttons::NONE) + Vec3::Y * body.height / 2.0;
            assert!(middle.dot(normal) > body.radius - 0.01, "{degrees}: {walker:?}");
        }
    });
}

#[test]
fn a_low_ceiling_admits_only_a_crouched_body_and_stops_it_standing_and_cuts_a_jump_short() {
    let under = |height: f32| [floor(), extrude(&[[2.0, height], [9.0, height]])].concat();
    let mut walker = Walker::new(json!({}), &under(1.4), [0.0; 3]);
    assert!(!walker.reaches(2.0, Buttons::NONE) && walker.reaches(4.0, Buttons::CROUCH));
    walker.run(STILL, Buttons::NONE, 5);
    assert!(walker.avatar.state.crouched);
    assert!(walker.reaches(9.5, Buttons::NONE) && !walker.avatar.state.crouched);
    let mut walker = Walker::new(json!({}), &under(2.2), [5.0, 0.0, 0.0]);
    walker.run(STILL, Buttons::NONE, 5);
    assert!((walker.jump() - 0.4).abs() < 0.002);
}

#[test]
fn a_body_that_is_put_a_little_way_into_the_level_comes_out_on_its_own_side() {
    let mut mesh = floor();
    add_block(&mut mesh, [2.5, 0.0], [1.0, 9.0], 3.0);
    for (start, end) in [([0.0, -0.6, 0.0], [0, 0, 0]), ([1.9, -0.1, 0.0], [1600, 0, 0])] {
        let mut walker = Walker::new(json!({}), &mesh, start);
        walker.run(STILL, Buttons::NONE, 5);
        assert_eq!(walker.avatar.state.position_mm, end);
    }
}

#[test]
fn a_weightless_body_keeps_its_height_and_passes_over_what_is_lower_than_a_step() {
    let mut mesh = floor();
    add_block(&mut mesh, [2.0, 0.0], [1.0, 9.0], 0.4);
    add_block(&mut mesh, [6.5, 0.0], [1.0, 9.0], 3.0);
    let mut walker = Walker::new(json!({"gravity": 0}), &mesh, [0.0, -0.02, 0.0]);
    assert!((0..90).all(|_| walker.step(EAST, Buttons::JUMP).y == -0.02));
    assert_eq!(walker.avatar.state.position_mm[0], 5600);
}
