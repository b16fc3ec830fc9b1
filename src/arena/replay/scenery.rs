//! What the inspector needs of an arena's rules, to draw any of its ticks.

use serde_json::{Value, json};

use crate::arena::level::{Mover, Volume};
use crate::arena::rules::Rules;

pub(crate) fn describe(rules: &Rules) -> Value {
    let (stances, settings, devices) = (rules.hitboxes.stances(), rules.settings(), &rules.data.devices);
    let bearer = |stance: usize| {
        let (number, crouched) = rules.class_and_crouch(stance as u8);
        let class = rules.class(number);
        json!({"class": number, "name": class.name, "crouched": crouched, "eye": class.movement.eye_height_in(crouched)})
    };
    let mover = |it: &Mover| json!({"name": it.name(), "triangles": Value::from_iter(it.mesh().triangles().flatten().flatten())});
    let volume = |it: &Volume| {
        let (kind, [min, max]) = (json!(it.kind), it.bounds());
        let kind = kind.as_object().and_then(|it| it.keys().next().map(String::as_str)).or(kind.as_str());
        json!({"name": it.name, "kind": kind, "min": min, "max": max})
    };
    json!({
        "view": "bodies",
        "stances": Value::from_iter(stances.iter().map(|parts| Value::from_iter(parts.iter().map(|it| json!(it.shape))))),
        "pivots": Value::from_iter(stances.iter().map(|parts| Value::from_iter(parts.iter().map(|it| json!(it.pivot))))),
        "bearers": Value::from_iter((0..stances.len()).map(bearer)),
        "weapons": Value::from_iter(settings.weapon.iter().map(|weapon| weapon.name.as_str())),

        "hides": settings.visibility.enabled,
        "rules": {
            "weapons": settings.weapon,
            "entityKinds": rules.data.entity_kinds,
            "pickups": devices.pickups,
            "movers": Value::from_iter(devices.movers.iter().map(mover)),
            "volumes": Value::from_iter(devices.volumes.iter().map(volume)),
        },
    })
}
