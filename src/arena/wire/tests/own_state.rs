//! Checks that a snapshot carries every field of the own state, under the number that the page gives it.
//!
//! The tests reach the fields through JSON, so a field that is added to `Avatar` fails here until it is sent.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{PAGE, PAGE_SLOTS, Snapshot, empty_history};
use crate::arena::Buttons;
use crate::arena::player::avatar::Avatar;
use crate::arena::wire::OwnState;
use crate::arena::wire::fields::FieldList;
use crate::time::Tick;

/// Each row of the page's table, in order: the row's name, and the JSON pointer of the value that the row describes.
const ROWS: [(&str, &str); 39] = [
    ("life", "/life"),
    ("health", "/health"),
    ("grounded", "/avatar/state/grounded"),
    ("position", "/avatar/state/position_mm"),
    ("velocity", "/avatar/state/velocity_mm_per_s"),
    ("cooldown", "/avatar/weapons/shared_cooldown_ticks"),
    ("weapon", "/avatar/weapons/weapon"),
    ("reload", "/avatar/weapons/reload_ticks"),
    ("armour", "/armour"),
    ("held", "/avatar/held"),
    ("crouched", "/avatar/state/crouched"),
    ("class", "/avatar/state/class"),
    ("may choose", "/avatar/can_change_class"),
    ("teleports", "/avatar/state/teleports"),
    ("riding", "/avatar/state/riding"),
    ("flung", "/avatar/state/flung"),
    ("dash", "/avatar/state/abilities/dash"),
    ("dash cooldown", "/avatar/state/abilities/dash_cooldown"),
    ("air jumps used", "/avatar/state/abilities/air_jumps_used"),
    ("early jump", "/avatar/state/abilities/early_jump"),
    ("late jump", "/avatar/state/abilities/late_jump"),
    ("climbing", "/avatar/state/abilities/climbing"),
    ("ladder cooldown", "/avatar/state/abilities/ladder_cooldown"),
    ("overtime", "/avatar/weapons/cooldown_carry"),
    ("switch", "/avatar/weapons/switch_ticks"),
    ("found", "/avatar/weapons/given_weapons"),
    ("sights", "/avatar/weapons/sights_ticks"),
    ("spent", "/avatar/weapons/magazine_used"),
    ("drawn", "/avatar/weapons/reserve_used"),
    ("own cooldowns", "/avatar/weapons/own_cooldowns"),
    ("bloom", "/avatar/weapons/bloom"),
    ("recoil", "/avatar/weapons/recoil"),
    ("shown", "/avatar/state/shown"),
    ("private", "/avatar/state/own"),
    ("own blasts", "/avatar/own_blasts"),
    ("knockbacks", "/avatar/pending_knockbacks"),
    ("inherited velocity", "/avatar/state/inherited_mm_per_s"),
    ("dash velocity", "/avatar/state/abilities/dash_mm_per_s"),
    ("spawn yaw", "/spawn_yaw"),
];
/// The parts of an avatar that its client works out for itself, or does not need.
const NOT_SENT: [&str; 5] =
    ["/avatar/id", "/avatar/previous_position_mm", "/avatar/tick", "/avatar/facing", "/avatar/ride"];

/// Returns the JSON of an own state in which every field is 0.
fn blank_json() -> Value {
    let OwnState { received: _, played: _, life, health, armour, spawn_yaw, avatar } = OwnState::default();
    json!({"life": life, "health": health, "armour": armour, "spawn_yaw": spawn_yaw, "avatar": avatar})
}

/// Returns the pointer of each number, boolean and null under `pointer`, in the order of declaration.
fn fields_under(root: &Value, pointer: &str) -> Vec<String> {
    let keys: Vec<String> = match root.pointer(pointer).unwrap() {
        Value::Object(object) => object.keys().cloned().collect(),
        Value::Array(array) => (0..array.len()).map(|index| index.to_string()).collect(),
        _ => return vec![pointer.into()],
    };
    keys.iter().flat_map(|key| fields_under(root, &format!("{pointer}/{key}"))).collect()
}

/// Returns a blank own state with `value` in the field at `pointer`, or `None` if the field's type has no such value.
fn with_field(pointer: &str, value: Value) -> Option<OwnState> {
    let mut json = blank_json();
    *json.pointer_mut(pointer).unwrap() = value;
    let avatar: Avatar = serde_json::from_value(json["avatar"].take()).ok()?;
    Some(OwnState {
        life: serde_json::from_value(json["life"].take()).ok()?,
        health: serde_json::from_value(json["health"].take()).ok()?,
        armour: serde_json::from_value(json["armour"].take()).ok()?,
        spawn_yaw: serde_json::from_value(json["spawn_yaw"].take()).ok()?,
        avatar: Avatar { previous_position_mm: avatar.state.position_mm, ..avatar },
        ..OwnState::default()
    })
}

/// Returns `own` as it comes out of a snapshot of `tick`.
fn round_trip(own: OwnState, tick: u64) -> OwnState {
    let history = empty_history(PAGE_SLOTS);
    let mut snapshot = Snapshot::empty(tick, None);
    snapshot.head.own = Some(own);
    let bytes = snapshot.encode(PAGE_SLOTS, &history, |_| None);
    Snapshot::decode(&bytes, PAGE_SLOTS, &history).unwrap().head.own.unwrap()
}

#[test]
fn every_field_of_an_avatar_is_either_on_the_page_or_known_not_to_be_sent() {
    let blank = blank_json();
    let pointers = ROWS.iter().map(|&(_, pointer)| pointer).chain(NOT_SENT);
    let accounted_for: BTreeSet<String> = pointers.flat_map(|pointer| fields_under(&blank, pointer)).collect();
    assert_eq!(accounted_for, fields_under(&blank, "").into_iter().collect());
}

#[test]
fn each_field_has_the_number_that_the_page_gives() {
    let blank = blank_json();
    let mut number = 0;
    for (name, pointer) in ROWS {
        let fields = fields_under(&blank, pointer);
        let last = number + fields.len() - 1;
        let row =
            if last == number { format!("| {number} | {name} |") } else { format!("| {number} to {last} | {name} |") };
        assert!(PAGE.contains(&row), "the page has no row {row}");
        for field in fields {
            let travels_as_one = match blank.pointer(&field).unwrap() {
                Value::Bool(_) => json!(true),
                Value::Null => json!(0),
                _ => json!(1),
            };
            let numbers = with_field(&field, travels_as_one).unwrap().to_numbers();
            assert_eq!(numbers, std::array::from_fn(|index| i32::from(index == number)), "{field}");
            number += 1;
        }
    }
    assert_eq!(OwnState::default().to_numbers().len(), number);
    assert!(PAGE.contains(&format!("The changes to {number} fields")));
}

#[test]
fn each_field_comes_back_unchanged_at_both_ends_of_its_range() {
    let blank = blank_json();
    let ends = json!([true, u8::MAX, i16::MIN, i16::MAX, u16::MAX, i32::MIN, i32::MAX, u32::MAX]);
    for field in ROWS.iter().flat_map(|(_, pointer)| fields_under(&blank, pointer)) {
        let values = match field.as_str() {
            "/avatar/weapons/weapon" => json!([7]),
            "/avatar/held" => json!([Buttons::all()]),
            _ => ends.clone(),
        };
        let values = values.as_array().unwrap().iter();
        let states: Vec<OwnState> = values.filter_map(|value| with_field(&field, value.clone())).collect();
        assert!(!states.is_empty(), "{field} takes none of the values");
        states.into_iter().for_each(|own| assert_eq!(round_trip(own, 1000), own, "{field}"));
    }
}

#[test]
fn the_two_ticks_come_back_unchanged_however_far_they_are_from_the_snapshots() {
    let ticks = [0, 999, 1000, 1064, 1 << 40];
    for snapshot_tick in ticks {
        for (received, played) in ticks.into_iter().zip(ticks.into_iter().rev()) {
            let avatar = Avatar { tick: Tick(played), ..Avatar::default() };
            let own = OwnState { received: Tick(received), played: Tick(played), avatar, ..OwnState::default() };
            assert_eq!(round_trip(own, snapshot_tick), own);
        }
    }
}
