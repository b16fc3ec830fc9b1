//! The settings that turn a node of the level's glTF scene into a trigger volume, a mover (a lift or a door) or a
//! pickup.
//!
//! A node is marked by a `[node.NAME]` table in the config, or by its glTF `extras`, the custom properties that a level
//! editor exports. Both take the same keys, and the config's keys win. The `level` module builds the volumes, movers
//! and pickups from these settings, and supplies the defaults that `docs/levels.md` lists.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::MAX_SPEED;
use super::weapon::MAX_ROUNDS;
use crate::geometry::Level;
use crate::mode::{Node, SettingError, Table};

/// The kind of thing that a marked node becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum NodeKind {
    /// A jump pad, which launches a player.
    Pad,
    /// A volume that moves a player to another place.
    Teleporter,
    /// A volume that damages the players who touch it.
    Hurt,
    /// A volume in which a player can climb a wall.
    Ladder,
    /// A volume with no effect of its own, for use by a mover's trigger or by the game's code.
    Zone,
    /// A moving platform.
    Lift,
    /// A sliding door.
    Door,
    /// An item that gives health, armour, ammunition or a weapon.
    Pickup,
}

impl NodeKind {
    /// Returns the kind's name as messages spell it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            NodeKind::Pad => "pad",
            NodeKind::Teleporter => "teleporter",
            NodeKind::Hurt => "hurt volume",
            NodeKind::Ladder => "ladder",
            NodeKind::Zone => "zone",
            NodeKind::Lift => "lift",
            NodeKind::Door => "door",
            NodeKind::Pickup => "pickup",
        }
    }

    /// Returns the keys that a node of this kind can have, besides `kind`, `min` and `max`.
    fn allowed_keys(self) -> &'static [&'static str] {
        match self {
            NodeKind::Pad => &["velocity", "to"],
            NodeKind::Teleporter => &["to"],
            NodeKind::Hurt => &["damage", "interval_ms"],
            NodeKind::Ladder => &["speed"],
            NodeKind::Zone => &[],
            NodeKind::Lift | NodeKind::Door => {
                &["travel", "to", "speed", "wait_ms", "phase_ms", "trigger", "reach", "delay_ms"]
            }
            NodeKind::Pickup => {
                &["at", "health", "armour", "up_to", "weapon", "ammo", "ammo_for", "respawn_ms", "reach"]
            }
        }
    }
}

/// A destination in the level: the name of a node, or a point in metres.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a node's name in quotes, or [x, y, z]")]
pub(crate) enum Destination {
    Node(String),
    Point([f32; 3]),
}

/// The settings of one marked node. Each kind uses only the fields that `NodeKind::allowed_keys` lists.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct NodeSettings {
    /// The kind of thing that the node becomes. `check` refuses settings that have no kind.
    pub(crate) kind: Option<NodeKind>,
    /// One corner of a box that the config defines in place of a node of the level.
    min: Option<[f32; 3]>,
    /// The corner of the box that is opposite `min`.
    max: Option<[f32; 3]>,
    /// The velocity at which a pad launches a player, in metres a second.
    pub(crate) velocity: Option<[f32; 3]>,
    /// The top of a pad's arc, a teleporter's exit, or the far end of a mover's path.
    pub(crate) to: Option<Destination>,
    /// The damage that a hurt volume deals each time.
    pub(crate) damage: Option<u32>,
    /// The time after which a hurt volume deals its damage again.
    pub(crate) interval_ms: Option<u32>,
    /// The climbing speed on a ladder, or a mover's speed, in metres a second.
    pub(crate) speed: Option<f32>,
    /// The offset from a mover's starting position to the far end of its path, in metres.
    pub(crate) travel: Option<[f32; 3]>,
    /// How long a mover waits at an end of its path.
    pub(crate) wait_ms: Option<u32>,
    /// How far through its cycle a timed mover starts.
    pub(crate) phase_ms: Option<u32>,
    /// The thing that starts a mover: "timer" (the default, an endless cycle), "player" (a player who stands on it or
    /// comes near), "rules" (only the game's code), or the name of a zone that a player enters.
    pub(crate) trigger: Option<String>,
    /// How near a player must come to trigger a mover or to take a pickup, in metres.
    pub(crate) reach: Option<f32>,
    /// The time from a mover's trigger to the start of its motion.
    pub(crate) delay_ms: Option<u32>,
    /// The position of a pickup that the config defines in place of a node of the level.
    at: Option<[f32; 3]>,
    /// The health that a pickup gives.
    pub(crate) health: Option<u32>,
    /// The armour that a pickup gives.
    pub(crate) armour: Option<u32>,
    /// The highest value to which a pickup raises health or armour.
    pub(crate) up_to: Option<u32>,
    /// The name of the weapon that a pickup gives.
    pub(crate) weapon: Option<String>,
    /// The number of spare rounds that a pickup gives.
    pub(crate) ammo: Option<u16>,
    /// The name of the weapon that `ammo` is for.
    pub(crate) ammo_for: Option<String>,
    /// The time from when a pickup is taken until the pickup returns.
    pub(crate) respawn_ms: Option<u32>,
}

impl NodeSettings {
    /// The keys that say where a pad, a teleporter or a mover leads. A node can have only one of them.
    const DESTINATION_KEYS: [&str; 3] = ["to", "velocity", "travel"];

    /// Builds a node's settings from the node's `extras` and from `config`, the config's table for the node, whose keys
    /// win.
    ///
    /// Returns the settings, and the name of the first extra that is not a known key, so that the caller can warn of
    /// it. Fails if a value has the wrong type.
    pub(crate) fn from_extras_and_config(
        extras: &Value,
        config: Option<&NodeSettings>,
    ) -> Result<(NodeSettings, Option<String>), SettingError> {
        let mut keys = keys_from_extras(extras);
        let config_keys: Map<_, _> = config.into_iter().flat_map(NodeSettings::given_keys).collect();
        // The config's destination replaces the node's, even if the two use different keys.
        if NodeSettings::DESTINATION_KEYS.iter().any(|&key| config_keys.contains_key(key)) {
            keys.retain(|key, _| !NodeSettings::DESTINATION_KEYS.contains(&key.as_str()));
        }
        keys.extend(config_keys);
        let mut table = Table::new(Value::Object(keys));
        let node_settings: NodeSettings = table.read()?;
        Ok((node_settings, table.unknown_key().map(|(path, _)| path.concat())))
    }

    /// Returns two opposite corners of the box that the settings themselves define, or `None` if they rely on a
    /// node of the level. For a pickup with `at`, both corners are that point.
    pub(crate) fn corners(&self) -> Option<[[f32; 3]; 2]> {
        self.at.map(|at| [at; 2]).or_else(|| Some([self.min?, self.max?]))
    }

    /// Checks the keys and their values, and returns the node's kind.
    pub(crate) fn check(&self) -> Result<NodeKind, SettingError> {
        let problem = "is needed: pad, teleporter, hurt, ladder, zone, lift, door or pickup";
        let kind = self.kind.ok_or_else(|| SettingError::new("kind", problem))?;
        self.check_keys(kind)?;
        self.check_ranges()?;
        Ok(kind)
    }

    /// Checks that each key applies to `kind`, that there is at most one destination, and that `min` and `max` come
    /// together.
    fn check_keys(&self, kind: NodeKind) -> Result<(), SettingError> {
        let given: Vec<String> = self.given_keys().map(|(key, _)| key).collect();
        let is_allowed = |key: &str| ["kind", "min", "max"].contains(&key) || kind.allowed_keys().contains(&key);
        if let Some(key) = given.iter().find(|key| !is_allowed(key)) {
            return Err(SettingError::new(key, format!("means nothing for a {}", kind.name())));
        }
        let destinations: Vec<_> =
            given.iter().filter(|key| NodeSettings::DESTINATION_KEYS.contains(&key.as_str())).collect();
        if let [first, second, ..] = destinations[..] {
            return Err(SettingError::new(second, format!("give either this or `{first}`")));
        }
        if self.min.is_some() != self.max.is_some() {
            let key = if self.min.is_some() { "min" } else { "max" };
            return Err(SettingError::new(key, "needs both `min` and `max`"));
        }
        Ok(())
    }

    /// Checks that each number is in range. An unset number is checked as a valid stand-in.
    fn check_ranges(&self) -> Result<(), SettingError> {
        for (key, point) in [("min", self.min), ("max", self.max), ("at", self.at), ("travel", self.travel)] {
            NodeSettings::check_point(key, point.unwrap_or_default())?;
        }
        for component in self.velocity.into_iter().flatten() {
            SettingError::within("velocity", component, -MAX_SPEED..=MAX_SPEED)?;
        }
        SettingError::within("speed", self.speed.unwrap_or(1.0), 0.1..=20.0)?;
        SettingError::within("reach", self.reach.unwrap_or(0.0), 0.0..=100.0)?;
        SettingError::within("damage", self.damage.unwrap_or(1), 1..=1_000_000_000)?;
        SettingError::within("interval_ms", self.interval_ms.unwrap_or(50), 50..=60_000)?;
        for (key, amount) in [("health", self.health), ("armour", self.armour), ("up_to", self.up_to)] {
            SettingError::within(key, amount.unwrap_or(1), 1..=1_000_000_000)?;
        }
        SettingError::within("ammo", self.ammo.unwrap_or(1), 1..=MAX_ROUNDS)?;
        let times = [
            ("wait_ms", self.wait_ms),
            ("phase_ms", self.phase_ms),
            ("delay_ms", self.delay_ms),
            ("respawn_ms", self.respawn_ms),
        ];
        times.into_iter().try_for_each(|(key, ms)| SettingError::within(key, ms.unwrap_or(0), 0..=86_400_000))
    }

    /// Refuses any key of `config` that has no effect. `self` is the result of merging `config` with a node's `extras`.
    ///
    /// The `extras` themselves are not checked, since an editor or an export tool may write every key.
    pub(crate) fn refuse_ignored_keys(&self, kind: NodeKind, config: &NodeSettings) -> Result<(), SettingError> {
        let trigger = self.trigger.as_deref().unwrap_or("timer");
        let is_mover = matches!(kind, NodeKind::Lift | NodeKind::Door);
        let conditions = [
            ("phase_ms", trigger == "timer", "has no effect on a mover that has a `trigger`"),
            ("delay_ms", trigger != "timer", "has no effect without a `trigger`"),
            ("reach", !is_mover || trigger == "player", "has no effect without `trigger = \"player\"`"),
            ("up_to", self.health.or(self.armour).is_some(), "has no effect without `health` or `armour`"),
            ("ammo_for", self.ammo.is_some(), "has no effect without `ammo`"),
        ];
        let given = Value::Object(config.given_keys().collect());
        for (key, takes_effect, problem) in conditions {
            if !takes_effect {
                SettingError::ineffective_if_given(&given, &[key], problem)?;
            }
        }
        if self.at.is_some() {
            SettingError::if_given(&given, &["min"], "give either this and `max`, or `at`")?;
        }
        Ok(())
    }

    /// Checks that `point` is within the largest possible level. The error blames the key `key`.
    pub(crate) fn check_point(key: &str, point: [f32; 3]) -> Result<(), SettingError> {
        point
            .into_iter()
            .try_for_each(|metres| SettingError::within(key, metres, -Level::MAX_EXTENT..=Level::MAX_EXTENT))
    }

    /// Returns the name and the JSON value of each field that is set.
    fn given_keys(&self) -> impl Iterator<Item = (String, Value)> + use<> {
        let all = serde_json::to_value(self).and_then(serde_json::from_value::<Map<_, _>>).unwrap_or_default();
        all.into_iter().filter(|(_, value)| !value.is_null())
    }
}

/// Converts a node's `extras` to the keys of a config table. The extra named `tickback` (`Node::MARK`) becomes `kind`,
/// and a node that lacks that extra gives no keys.
fn keys_from_extras(extras: &Value) -> Map<String, Value> {
    let mut keys = Map::new();
    let Some(kind) = extras.get(Node::MARK) else { return keys };
    for (key, value) in extras.as_object().into_iter().flatten() {
        if key != Node::MARK {
            keys.insert(key.clone(), normalise_extra(value));
        }
    }
    let kind = kind.as_str().map_or_else(|| kind.clone(), |text| text.trim().to_lowercase().into());
    keys.insert("kind".into(), kind);
    keys
}

/// Converts the value of an extra to the form that a config would use. Editors write the integer 500 as `500.0`, and
/// Godot writes a vector as the text `(0, 3, 0)`.
fn normalise_extra(value: &Value) -> Value {
    if let Some(whole) = value.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 1e15) {
        return Value::from(whole as i64);
    }
    value.as_str().and_then(parse_vector).unwrap_or_else(|| value.clone())
}

/// Parses text such as `(0, 3, 0)` or `[0, 3, 0]` into a JSON array of numbers. Returns `None` for any other text.
fn parse_vector(text: &str) -> Option<Value> {
    let components = text.trim().strip_prefix(['(', '['])?.strip_suffix([')', ']'])?.split(',');
    components.map(|component| component.trim().parse::<f64>().ok().map(Value::from)).collect()
}
