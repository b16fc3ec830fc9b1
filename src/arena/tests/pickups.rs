//! Tests of pickups: who gets one, what it gives, when it comes back, and which settings are refused.

use super::*;

/// Returns a match with players at `places` and one pickup, which is named "it". The pickup is above the origin unless
/// it has an `at` key. The log of hooks starts empty.
fn with_pickup(mut pickup: Value, mut settings: Value, places: &[[f32; 3]]) -> Yard {
    pickup["kind"] = json!("pickup");
    pickup.as_object_mut().unwrap().entry("at").or_insert(json!([0, 0.5, 0]));
    settings["node"] = json!({"it": pickup});
    let yard = Yard::new(settings, places);
    take_hook_log();
    yard
}

/// Has the rules deal `amount` damage to both A and B.
fn hurt_both(yard: &mut Yard, amount: u32) {
    yard.with_world(move |world, out| [A, B].map(|id| world.harm(&Harm::new(id, amount), out)));
}

#[test]
fn a_pickup_waits_for_someone_who_needs_it_and_comes_back_on_time() {
    let mut yard = with_pickup(json!({"health": 30, "respawn_ms": 1000}), json!({}), &[[0.0; 3]]);
    let (_, entity) = yard.scene(A).entities[0];
    assert_eq!(
        (yard.0.half(A).entity_kinds()[usize::from(entity.kind)].name.as_str(), entity.position),
        ("pickup", [0.0, 0.5, 0.0])
    );
    hurt_both(&mut yard, 50);
    let mut healths = Vec::from_iter((0..100).map(|_| yard.with_world(|world, _| world.health(A))));
    assert_eq!(healths.iter().filter(|&&health| health == 80).count(), 61);
    healths.dedup();
    assert_eq!((healths, take_hook_log()), (vec![80, 100], vec!["0 took it".to_owned(); 2]));
    assert_eq!(yard.events(A).iter().filter(|&event| *event == Event::PickedUp(0)).count(), 2);
    assert_eq!(yard.scene(A).entities, []);
}

#[test]
fn the_nearer_of_two_players_gets_a_pickup_and_a_tie_is_broken_at_random() {
    let wins_of_a = |x: [f32; 2]| {
        let mut yard =
            with_pickup(json!({"health": 1, "respawn_ms": 0}), json!({"health": 1000}), &x.map(|x| [x, 0.0, 0.0]));
        hurt_both(&mut yard, 500);
        yard.0.run(399);
        let healths = yard.with_world(|world, _| [A, B].map(|id| world.health(id) - 500));
        // The pickup is back in every other tick, and exactly one player gets it each time.
        assert_eq!(healths[0] + healths[1], 200);
        healths[0]
    };
    assert_eq!([wins_of_a([0.5, -0.51]), wins_of_a([0.51, -0.5])], [200, 0]);
    assert!((75..=125).contains(&wins_of_a([0.5, -0.5])));
}

#[test]
fn two_players_who_reach_a_pickup_together_do_not_both_get_it() {
    let mut yard = with_pickup(json!({"armour": 50}), json!({}), &[[-3.0, 0.0, 0.0], [3.0, 0.0, 0.0]]);
    yard.0.half(B).set_controls(Controls { walk: [-1.0, 0.0], ..Controls::default() });
    yard.hold(east(), 60);
    assert_eq!((yard.me(A).armour + yard.me(B).armour, take_hook_log().len()), (50, 1));
}

#[test]
fn a_weapon_is_held_only_once_it_has_been_picked_up_and_only_for_that_life() {
    let weapons = json!([{"reserve": 5}, {"name": "rail", "carried": false, "reserve": 0, "max_reserve": 4}]);
    let mut yard = with_pickup(json!({"weapon": "rail", "ammo": 3}), json!({"weapon": weapons}), &[[-3.0, 0.0, 0.0]]);
    let rail = Controls { weapon: 1, ..Controls::default() };
    assert_eq!((yard.hold(rail, 5).weapon, yard.0.half(A).ammunition(1)), (0, None));
    let me = yard.hold(Controls { weapon: 1, ..east() }, 60);
    assert_eq!((me.weapon, me.reserve), (1, Some(3)));
    hurt_both(&mut yard, 100);
    assert_eq!(yard.hold(rail, 200).weapon, 0);
}

#[test]
fn a_pickup_is_not_taken_through_a_wall_nor_missed_at_speed_and_can_overcharge() {
    let pickup = json!({"at": [15.9, 0.5, 0], "reach": 2, "health": 150, "up_to": 200});
    assert_eq!(with_pickup(pickup, json!({}), &[[14.7, 0.0, 0.0]]).me(A).health, 100);
    // A's steps are 2 m long, and the nearest two end 1 m to either side of the pickup.
    let pickup = json!({"reach": 0.1, "health": 150, "up_to": 200});
    let mut yard = with_pickup(pickup, json!({"movement": {"speed": 120}}), &[[-9.0, 0.0, 0.0]]);
    assert_eq!(yard.hold(east(), 30).health, 200);
}

#[test]
fn a_pickup_that_gives_nothing_is_refused() {
    let cases = [
        (json!({}), "kind: a pickup needs `health`, `armour`, `ammo` or `weapon`"),
        (json!({"ammo": 5}), "ammo: needs a weapon with a `reserve` to add to"),
        (json!({"weapon": "rocket"}), "weapon: there is no weapon \"rocket\"; the room has rifle"),
        (json!({"health": 5, "speed": 1}), "speed: means nothing for a pickup"),
    ];
    for (mut pickup, message) in cases {
        (pickup["kind"], pickup["at"]) = (json!("pickup"), json!([0, 0, 0]));
        assert_eq!(settings_error(json!({"node": {"it": pickup}})), format!("node.it.{message}"));
    }
}
