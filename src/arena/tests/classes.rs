//! Tests of player classes: the settings that a class inherits, when a player may change class, and how the rules force
//! one.

use super::*;

/// The index of the class "heavy". The class "scout" has index 0, and is the default.
const HEAVY: Option<u8> = Some(1);

/// Returns the settings of a room with two classes: a scout with a rifle, and a bigger, slower heavy with a cannon.
fn settings() -> Value {
    let tall = json!({"standing": [{"name": "bulk", "a": [0, 0.6, 0], "b": [0, 1.9, 0], "radius": 0.6}]});
    let heavy = json!({
        "health": 200, "armour": 30, "weapons": ["cannon"], "hitbox": tall,
        "movement": {"speed": 3, "radius": 0.6, "height": 2.5, "dash": {"speed": 9}},
    });
    json!({
        "respawn_ms": 100, "armour_share": 0.5, "movement": {"jump_speed": 5, "dash": {"duration_ms": 50}},
        "weapon": [{}, {"name": "cannon", "damage": 70}], "class": {"scout": {"weapons": ["rifle"]}, "heavy": heavy},
    })
}

/// Returns a match in which A and B stand six metres apart, both as scouts.
fn facing() -> Yard {
    Yard::new(settings(), &[[0.0, 0.0, 3.0], [0.0, 0.0, -3.0]])
}

/// Returns controls that ask for `class` and do nothing else.
fn choose(class: Option<u8>) -> Controls {
    Controls { class, ..Controls::default() }
}

#[test]
fn a_class_takes_from_the_room_each_key_that_it_leaves_out() {
    let mut yard = facing();
    let [scout, heavy] = yard.0.half(A).classes() else { panic!("not two classes") };
    assert_eq!(
        (scout.name.as_str(), scout.health, scout.movement.speed, &scout.weapons),
        ("scout", 100, 6.0, &vec![0])
    );
    let dash = heavy.movement.dash.unwrap();
    assert_eq!((heavy.movement.jump_speed, heavy.movement.speed, dash.speed, dash.duration_ms), (5.0, 3.0, 9.0, 50));
}

#[test]
fn a_player_who_has_done_nothing_changes_class_at_once_and_others_see_and_hit_the_new_body() {
    let mut yard = facing();
    assert_eq!(yard.shoot([0.5, 2.1, -3.0]).1, Outcome::Miss);
    yard.0.half(B).set_controls(choose(HEAVY));
    yard.0.run(1);
    assert_eq!((yard.me(B).class, yard.me(B).weapon), (1, 1));
    yard.0.run(20);
    assert_eq!((yard.scene(A).details(B).unwrap().class, yard.me(B).health, yard.me(B).armour), (1, 200, 30));
    // The armour absorbs half of each hit's 20 damage, until the armour is gone.
    for left in [(190, 20), (180, 10), (170, 0), (150, 0)] {
        assert_eq!((yard.shoot([0.5, 2.1, -3.0]).1, (yard.me(B).health, yard.me(B).armour)), (Outcome::Hit, left));
    }
    assert_eq!(yard.0.half(B).corrections(), 0);
}

#[test]
fn a_player_who_has_moved_or_fired_or_been_hurt_changes_only_in_its_next_life() {
    let acts: [fn(&mut Yard); 3] = [
        |yard| _ = yard.hold(east(), 1),
        |yard| _ = yard.shoot([9.0; 3]),
        |yard| _ = yard.with_world(|world, out| world.harm(&Harm::new(A, 1), out)),
    ];
    for act in acts {
        let mut yard = facing();
        act(&mut yard);
        let me = yard.hold(Controls { weapon: 1, ..choose(HEAVY) }, 40);
        assert!((me.class, me.weapon, me.armour) == (0, 0, 0) && me.health <= 100, "{me:?}");
        yard.with_world(|world, out| world.harm(&Harm::new(A, 100), out));
        let me = yard.hold(choose(None), 40);
        assert_eq!((me.class, me.weapon, me.health), (1, 1, 200));
    }
}

#[test]
fn a_weapon_of_another_class_cannot_be_fired() {
    let mut yard = facing();
    yard.hold(Controls { weapon: 1, aim: Aim::towards([0.0, 1.62, 3.0], [0.0, 1.0, -3.0]), ..choose(None) }, 1);
    yard.0.half(A).fire().unwrap();
    yard.0.run(20);
    assert_eq!(yard.0.take_verdicts().iter().map(|it| (it.weapon, it.damage)).collect::<Vec<_>>(), [(0, 20)]);
}

#[test]
fn the_rules_can_hold_a_player_to_a_class_and_let_it_go() {
    let mut yard = facing();
    yard.with_world(|world, _| [HEAVY, Some(9)].map(|class| world.set_class(A, class)));
    for (given, class) in [(HEAVY, 1), (None, 0)] {
        assert_eq!((yard.hold(choose(Some(0)), 30).class, yard.me(A).health), (1, 200));
        yard.with_world(move |world, out| (world.set_class(A, given), world.harm(&Harm::new(A, 999), out)));
        assert_eq!(yard.hold(choose(Some(0)), 30).class, class);
    }
}

#[test]
fn an_invalid_class_is_named_in_the_error() {
    let heavy = |class: Value| settings_error(json!({"class": {"heavy": class}}));
    assert_eq!(
        heavy(json!({"weapons": ["bow"]})),
        "class.heavy.weapons: there is no weapon \"bow\"; the room has rifle"
    );
    assert_eq!(heavy(json!({"weapons": []})), "class.heavy.weapons: needs from 1 to 8 entries, not 0");
    assert!(heavy(json!({"movement": {"radius": 2}})).starts_with("class.heavy.movement.height: must be from 4 to"));
    assert!(heavy(json!({"helth": 5})).starts_with("class.heavy.helth: unknown key"));
}
