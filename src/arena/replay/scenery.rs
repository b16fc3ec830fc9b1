//! Describes the unchanging parts of a recorded arena match as JSON: the hitboxes, the weapons, the pickups, the movers
//! (lifts and doors) and the trigger volumes, such as jump pads. The inspector, which is the web page that shows a
//! recording, loads this description once and uses it to draw every tick.

use serde_json::{Value, json};

use crate::arena::level::{Mover, Volume};
use crate::arena::rules::Rules;
use crate::rewind::Hitbox;

/// Returns the description of a match that was played under `rules`. A stance is a numbered set of hitboxes, and the
/// lists `stances`, `pivots` and `bearers` are indexed by stance. They hold each hitbox's shape, the point about which
/// each hitbox tilts with the pitch, and the player who has the stance. `hides` says whether the server withheld unseen
/// players from clients, and `"view": "bodies"` tells the inspector to draw the match as a shooter.
pub(crate) fn describe(rules: &Rules) -> Value {
    let stances = rules.hitboxes.stances();
    let settings = rules.settings();
    let devices = &rules.data.devices;
    let for_each_hitbox = |value_of: fn(&Hitbox) -> Value| {
        Value::from_iter(stances.iter().map(|hitboxes| Value::from_iter(hitboxes.iter().map(value_of))))
    };
    json!({
        "view": "bodies",
        "stances": for_each_hitbox(|hitbox| json!(hitbox.shape)),
        "pivots": for_each_hitbox(|hitbox| json!(hitbox.pivot)),
        "bearers": Value::from_iter((0..stances.len()).map(|stance| describe_player_in_stance(rules, stance as u8))),
        "weapons": Value::from_iter(settings.weapon.iter().map(|weapon| weapon.name.as_str())),
        "hides": settings.visibility.enabled,
        "rules": {
            "weapons": settings.weapon,
            "entityKinds": rules.data.entity_kinds,
            "pickups": devices.pickups,
            "movers": Value::from_iter(devices.movers.iter().map(describe_mover)),
            "volumes": Value::from_iter(devices.volumes.iter().map(describe_volume)),
        },
    })
}

/// Returns the class of a player who has `stance`, whether that player is crouched, and the height of the player's eye
/// in metres. The result means nothing for an entity's stance.
fn describe_player_in_stance(rules: &Rules, stance: u8) -> Value {
    let (number, crouched) = rules.class_and_crouch(stance);
    let class = rules.class(number);
    json!({"class": number, "name": class.name, "crouched": crouched, "eye": class.movement.eye_height_for(crouched)})
}

/// Returns a mover's name, and its triangles as one flat list of coordinates.
fn describe_mover(mover: &Mover) -> Value {
    json!({"name": mover.name(), "triangles": Value::from_iter(mover.mesh().triangles().flatten().flatten())})
}

/// Returns a volume's name, the name of its kind, and the corners of its box.
fn describe_volume(volume: &Volume) -> Value {
    let [min, max] = volume.bounds();
    // Serde writes a kind that has fields as an object with one key, and any other kind as a string.
    let kind = json!(volume.kind);
    let kind_name = kind.as_object().and_then(|object| object.keys().next().map(String::as_str)).or(kind.as_str());
    json!({"name": volume.name, "kind": kind_name, "min": min, "max": max})
}
