//! Settings that make a node of the level a volume, a mover or a pickup. The config and the node's `extras` have the
//! same keys.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::weapon::MAX_ROUNDS;

use super::MAX_SPEED;
use crate::geometry::Level;
use crate::mode::{Node, SettingError, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Pad,
    Teleporter,
    Hurt,
    Ladder,
    Zone,
    Lift,
    Door,
    Pickup,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        ["pad", "teleporter", "hurt volume", "ladder", "zone", "lift", "door", "pickup"][self as usize]
    }

    fn keys(self) -> &'static [&'static str] {
        match self {
            Kind::Pad => &["velocity", "to"],
            Kind::Teleporter => &["to"],
            Kind::Hurt => &["damage", "interval_ms"],
            Kind::Ladder => &["speed"],
            Kind::Zone => &[],
            Kind::Lift | Kind::Door => {
                &["travel", "to", "speed", "wait_ms", "phase_ms", "trigger", "reach", "delay_ms"]
            }
            Kind::Pickup => &["at", "health", "armour", "up_to", "weapon", "ammo", "ammo_for", "respawn_ms", "reach"],
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a node's name in quotes, or [x, y, z]")]
pub(crate) enum Place {
    Node(String),
    Point([f32; 3]),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Marking {
    pub(crate) kind: Option<Kind>,
    /// With `max`, a box of the config's own in place of a node.
    min: Option<[f32; 3]>,
    max: Option<[f32; 3]>,
    pub(crate) velocity: Option<[f32; 3]>,
    pub(crate) to: Option<Place>,
    pub(crate) damage: Option<u32>,
    pub(crate) interval_ms: Option<u32>,
    pub(crate) speed: Option<f32>,
    pub(crate) travel: Option<[f32; 3]>,
    pub(crate) wait_ms: Option<u32>,
    pub(crate) phase_ms: Option<u32>,
    pub(crate) trigger: Option<String>,
    pub(crate) reach: Option<f32>,
    pub(crate) delay_ms: Option<u32>,
    /// A pickup's place, in place of a node.
    at: Option<[f32; 3]>,
    pub(crate) health: Option<u32>,
    pub(crate) armour: Option<u32>,
    pub(crate) up_to: Option<u32>,
    pub(crate) weapon: Option<String>,
    pub(crate) ammo: Option<u16>,
    pub(crate) ammo_for: Option<String>,
    pub(crate) respawn_ms: Option<u32>,
}

impl Marking {
    /// A node's `extras`, with the keys that the config gives laid over them, and the first extra that is not a key.
    pub(crate) fn of_node(extras: &Value, config: Option<&Marking>) -> Result<(Marking, Option<String>), SettingError> {
        let mut keys = Map::new();
        if let Some(kind) = extras.get(Node::MARK) {
            let theirs = extras.as_object().into_iter().flatten().filter(|(key, _)| *key != Node::MARK);
            keys.extend(theirs.map(|(key, value)| (key.clone(), as_typed(value))));
            keys.insert(
                "kind".into(),
                kind.as_str().map_or_else(|| kind.clone(), |it| it.trim().to_lowercase().into()),
            );
        }
        let given: Map<_, _> = config.into_iter().flat_map(Marking::given).collect();
        if Marking::WAYS.iter().any(|&way| given.contains_key(way)) {
            keys.retain(|key, _| !Marking::WAYS.contains(&key.as_str()));
        }
        keys.extend(given);
        let mut table = Table::new(Value::Object(keys));
        let marking: Marking = table.read()?;
        Ok((marking, table.unknown_key().map(|(path, _)| path.concat())))
    }

    /// The keys that say where it goes, of which there may be one.
    const WAYS: [&str; 3] = ["to", "velocity", "travel"];

    pub(crate) fn corners(&self) -> Option<[[f32; 3]; 2]> {
        self.at.map(|at| [at; 2]).or_else(|| Some([self.min?, self.max?]))
    }

    pub(crate) fn check(&self) -> Result<Kind, SettingError> {
        let problem = "is needed: pad, teleporter, hurt, ladder, zone, lift, door or pickup";
        let kind = self.kind.ok_or_else(|| SettingError::new("kind", problem))?;
        let given: Vec<String> = self.given().map(|(key, _)| key).collect();
        let is_its = |key: &str| ["kind", "min", "max"].iter().chain(kind.keys()).any(|&known| known == key);
        if let Some(stray) = given.iter().find(|key| !is_its(key)) {
            return Err(SettingError::new(stray, format!("means nothing for a {}", kind.name())));
        }
        if let [first, second, ..] =
            given.iter().filter(|key| Marking::WAYS.contains(&key.as_str())).collect::<Vec<_>>()[..]
        {
            return Err(SettingError::new(second, format!("give either this or `{first}`")));
        }
        if self.min.is_some() != self.max.is_some() {
            return Err(SettingError::new(
                if self.min.is_some() { "min" } else { "max" },
                "needs both `min` and `max`",
            ));
        }
        for (key, point) in [("min", self.min), ("max", self.max), ("at", self.at), ("travel", self.travel)] {
            Marking::check_point(key, point.unwrap_or_default())?;
        }
        let fastest = -MAX_SPEED..=MAX_SPEED;
        self.velocity.into_iter().flatten().try_for_each(|it| SettingError::within("velocity", it, fastest.clone()))?;
        SettingError::within("speed", self.speed.unwrap_or(1.0), 0.1..=20.0)?;
        SettingError::within("reach", self.reach.unwrap_or(0.0), 0.0..=100.0)?;
        SettingError::within("damage", self.damage.unwrap_or(1), 1..=1_000_000_000)?;
        SettingError::within("interval_ms", self.interval_ms.unwrap_or(50), 50..=60_000)?;
        let amounts = [("health", self.health), ("armour", self.armour), ("up_to", self.up_to)];
        amounts.into_iter().try_for_each(|(key, it)| SettingError::within(key, it.unwrap_or(1), 1..=1_000_000_000))?;
        SettingError::within("ammo", self.ammo.unwrap_or(1), 1..=MAX_ROUNDS)?;
        let times = [
            ("wait_ms", self.wait_ms),
            ("phase_ms", self.phase_ms),
            ("delay_ms", self.delay_ms),
            ("respawn_ms", self.respawn_ms),
        ];
        times.into_iter().try_for_each(|(key, ms)| SettingError::within(key, ms.unwrap_or(0), 0..=86_400_000))?;
        Ok(kind)
    }

    /// Refuses each key of `config` that has no effect in this marking, which is `config` laid over a node's `extras`.
    /// The `extras` themselves are not checked, since an editor or a baked level may write every key.
    pub(crate) fn refuse_ignored_keys(&self, kind: Kind, config: &Marking) -> Result<(), SettingError> {
        let trigger = self.trigger.as_deref().unwrap_or("timer");
        let is_mover = matches!(kind, Kind::Lift | Kind::Door);
        let conditions = [
            ("phase_ms", trigger == "timer", "has no effect on a mover that has a `trigger`"),
            ("delay_ms", trigger != "timer", "has no effect without a `trigger`"),
            ("reach", !is_mover || trigger == "player", "has no effect without `trigger = \"player\"`"),
            ("up_to", self.health.or(self.armour).is_some(), "has no effect without `health` or `armour`"),
            ("ammo_for", self.ammo.is_some(), "has no effect without `ammo`"),
        ];
        let given = Value::Object(config.given().collect());
        let mut unmet = conditions.into_iter().filter(|&(_, takes_effect, _)| !takes_effect);
        unmet.try_for_each(|(key, _, problem)| SettingError::ineffective_if_given(&given, &[key], problem))?;
        if self.at.is_some() {
            SettingError::if_given(&given, &["min"], "give either this and `max`, or `at`")?;
        }
        Ok(())
    }

    pub(crate) fn check_point(key: &str, point: [f32; 3]) -> Result<(), SettingError> {
        point.into_iter().try_for_each(|it| SettingError::within(key, it, -Level::MAX_EXTENT..=Level::MAX_EXTENT))
    }

    fn given(&self) -> impl Iterator<Item = (String, Value)> + use<> {
        let all = serde_json::to_value(self).and_then(serde_json::from_value::<Map<_, _>>).unwrap_or_default();
        all.into_iter().filter(|(_, value)| !value.is_null())
    }
}

/// An extra as the config would have it. Editors write 500 as `500.0`, and Godot a vector as the text `(0, 3, 0)`.
fn as_typed(value: &Value) -> Value {
    let vector = |text: &str| {
        let parts = text.trim().strip_prefix(['(', '['])?.strip_suffix([')', ']'])?.split(',');
        parts.map(|part| part.trim().parse::<f64>().ok().map(Value::from)).collect::<Option<Value>>()
    };
    let whole =
        value.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 1e15).map(|it| Value::from(it as i64));
    whole.or_else(|| vector(value.as_str()?)).unwrap_or_else(|| value.clone())
}
