//! Tests of melee swings: their arc, their reach, and the walls that stop them.

use super::*;

/// Has A swing along -Z from the origin, with other players at `others`, and asserts that A's client predicted the same
/// hits as the server. Returns the victims' ids, in the order of their verdicts.
fn victims(arc_degrees: f32, others: &[[f32; 3]]) -> Vec<u16> {
    let settings = json!({"weapon": [{"range": 2.2, "melee": {"arc_degrees": arc_degrees}}]});
    let mut yard = Yard::new(settings, &[&[[0.0; 3]], others].concat());
    let fired = yard.fire(A, 0, [0.0, 1.62, -9.0]);
    let verdicts = yard.verdicts(20);
    let hits: Vec<_> = verdicts.iter().filter_map(|it| it.player_hit()).map(|hit| (hit.body.id, hit.part)).collect();
    let seen: Vec<_> = fired.pellets[0].hits.iter().map(|it| (it.target, it.part)).collect();
    assert_eq!(seen, hits.iter().map(|&(id, part)| (Target::Player(id), part)).collect::<Vec<_>>());
    assert!((0..).zip(&verdicts).all(|(further, it)| (it.further, it.cause) == (further, Cause::Swing)));
    assert_eq!(verdicts.len(), hits.len().max(1));
    hits.iter().map(|(id, _)| id.0).collect()
}

/// Returns the point on the floor that is `metres` from the origin and `degrees` to the right of -Z.
fn at_bearing(degrees: f32, metres: f32) -> [f32; 3] {
    [degrees.to_radians().sin() * metres, 0.0, -degrees.to_radians().cos() * metres]
}

#[test]
fn a_swing_hits_everyone_in_its_arc_once_and_the_nearest_first() {
    assert_eq!(
        victims(
            90.0,
            &[
                at_bearing(40.0, 2.0),
                at_bearing(-30.0, 1.2),
                at_bearing(0.0, 1.6),
                at_bearing(80.0, 1.5),
                at_bearing(180.0, 1.0)
            ]
        ),
        [2, 3, 1]
    );
    assert_eq!(victims(360.0, &[at_bearing(180.0, 1.0)]), [1]);
}

#[test]
fn a_swing_hits_only_if_its_range_and_arc_reach_the_surface_of_a_hitbox() {
    // The top of the body is a ball of radius 0.4, and 0.52 m below the eye: √(2.6² − 0.52²) is 2.547.
    assert_eq!([2.54, 2.56].map(|metres| victims(90.0, &[at_bearing(20.0, metres)]).len()), [1, 0]);
    // At 2 m the head is 6 degrees to either side of its middle, and the body is too low for a narrow arc.
    assert_eq!([15.0, 17.0].map(|degrees| victims(20.0, &[at_bearing(degrees, 2.0)]).len()), [1, 0]);
}

#[test]
fn a_swing_does_not_pass_a_wall() {
    // The wall is from 15.2 to 15.8, and 2.4 m high.
    let settings = json!({"weapon": [{"range": 3, "melee": {"arc_degrees": 360}}]});
    let mut yard = Yard::new(settings, &[[14.79, 0.0, 0.0], [16.21, 0.0, 0.0]]);
    assert!(yard.fire(A, 0, [16.21, 1.0, 0.0]).pellets[0].hits.iter().all(|it| it.target == Target::Level));
    assert_eq!(yard.verdicts(20).iter().map(|it| it.outcome).collect::<Vec<_>>(), [Outcome::Blocked]);
}
