//! Builds a level's devices: its trigger volumes, movers (lifts and doors) and pickups. A level designer makes a device
//! by giving a node of the level's glTF scene its `NodeSettings`, either in the config's `[node.NAME]` table or in the
//! node's glTF `extras`. The config can also describe a box that has no node. The arena builds the devices when it sets
//! up a room, and sends them to clients in the room's rules. A node that has such settings is *marked*.

use std::collections::BTreeMap;

use glam::{Mat3, Mat4, Vec3};
use serde::{Deserialize, Serialize};

use super::entity::EntityKind;
use super::mover::{MAX_MOVERS, Mover, MoverData, MoverTrigger};
use super::pickup::Pickup;
use super::region::Region;
use super::volume::{Volume, VolumeKind};
use crate::arena::config::{Destination, NamedMap, NodeKind, NodeSettings, Settings};
use crate::geometry::{Level, Ray, to_mm};
use crate::mode::{Map, Node, SettingError};
use crate::protocol::text;
use crate::time::{TICK_RATE, ticks_in_ms};

const MAX_VOLUMES: usize = 256;
const MAX_PICKUPS: usize = 256;
/// The most triangles in all of a room's movers together. The limit is low because the triangles are sent in the rules.
const MAX_MOVER_TRIANGLES: usize = 1500;
/// How far from its box a ladder's wall may be.
const WALL_REACH_M: f32 = 1.0;
/// An axis of a ladder's box counts as horizontal if its Y is under this, which is about 45 degrees.
const MAX_HORIZONTAL_AXIS_Y: f32 = 0.7;
/// The least height, above the bottom of a jump pad, of the peak that the pad's `to` key gives.
const MIN_PEAK_HEIGHT_M: f32 = 0.5;
const DEFAULT_LADDER_M_PER_S: f32 = 3.0;
const DEFAULT_HURT_INTERVAL_MS: u32 = 500;
const DEFAULT_MOVER_M_PER_S: f32 = 3.0;
const DEFAULT_MOVER_WAIT_MS: u32 = 2000;
/// How near a player must come, horizontally, to trigger a mover.
const DEFAULT_TRIGGER_REACH_M: f32 = 3.0;
/// The delay of a lift that its rider triggers. The delay lets a rider with a slow connection hear of the start before
/// the lift moves.
const DEFAULT_RIDER_DELAY_MS: u32 = 400;

/// A room's trigger volumes, movers and pickups. A device's number is its index in its list.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Devices {
    pub(crate) volumes: Vec<Volume>,
    pub(crate) movers: Vec<Mover>,
    pub(crate) pickups: Vec<Pickup>,
}

/// A node of the level, or a box from the config, that is to become a device.
struct MarkedNode {
    name: String,
    /// The device's settings, merged from the node's `extras` and the config.
    node_settings: NodeSettings,
    /// The part of `node_settings` that comes from the config, and not from the node's `extras`.
    config: NodeSettings,
    /// The transform from the node's own space to the world.
    transform: Mat4,
    /// The node's mesh in world space, which may be empty.
    triangles: Vec<[Vec3; 3]>,
}

impl Devices {
    /// Builds a device from each marked node of `map` and each box in `settings`. Returns the devices, and warnings
    /// about `extras` that are not read. The nodes that the config marks must already have been taken out of the level
    /// with `Map::without`. Fails if a node's settings are invalid, or if there are too many devices.
    pub(crate) fn new(settings: &Settings, map: &Map) -> Result<(Devices, Vec<String>), SettingError> {
        let mut devices = Devices::default();
        let mut warnings = Vec::new();
        let all_nodes = find_marked_nodes(&settings.node, map, &mut warnings)?;
        for node in &all_nodes {
            let added = node.node_settings.check().and_then(|kind| {
                node.node_settings.refuse_ignored_keys(kind, &node.config)?;
                devices.add(kind, node, &all_nodes, map, settings)
            });
            added.map_err(|error| locate_error(&settings.node, &node.name, error))?;
        }
        devices.check()?;
        Ok((devices, warnings))
    }

    /// Fails if there are too many volumes, pickups, movers or triangles in movers.
    pub(crate) fn check(&self) -> Result<(), SettingError> {
        let triangles = self.movers.iter().map(|mover| mover.mesh().triangle_count()).sum();
        let counts = [
            ("volumes", self.volumes.len(), MAX_VOLUMES),
            ("pickups", self.pickups.len(), MAX_PICKUPS),
            ("lifts and doors", self.movers.len(), MAX_MOVERS),
            (
                "triangles in its lifts and doors; give each a simple mesh named -colonly",
                triangles,
                MAX_MOVER_TRIANGLES,
            ),
        ];
        for (label, count, limit) in counts {
            if count > limit {
                return Err(SettingError::new("map", format!("it has over {limit} {label}")));
            }
        }
        Ok(())
    }

    /// Returns the kind of entity that represents pickups, or `None` if the level has no pickups. Clients are sent each
    /// available pickup as an entity, which has no hitboxes.
    pub(crate) fn pickup_entity_kind(&self) -> Option<EntityKind> {
        (!self.pickups.is_empty()).then(|| EntityKind::new(Pickup::KIND, []))
    }

    /// Returns one line of description for each device, which the command `tickback check` prints.
    pub(crate) fn describe(&self, settings: &Settings) -> impl Iterator<Item = String> {
        let volumes = self.volumes.iter().map(describe_volume);
        let pickups = self.pickups.iter().map(move |pickup| describe_pickup(pickup, settings));
        volumes.chain(pickups).chain(self.movers.iter().map(describe_mover))
    }

    /// Builds a device of this `kind` from `node`, and appends the device to its list. `all_nodes` and `map` are
    /// searched for any other node that the settings name.
    fn add(
        &mut self,
        kind: NodeKind,
        node: &MarkedNode,
        all_nodes: &[MarkedNode],
        map: &Map,
        settings: &Settings,
    ) -> Result<(), SettingError> {
        let node_settings = &node.node_settings;
        let region = node.region();
        let to = node_settings
            .to
            .as_ref()
            .map(|destination| resolve_destination(destination, all_nodes, map))
            .transpose()?;
        let needs = |what: &str| SettingError::new("kind", format!("a {} needs {what}", kind.name()));
        let kind = match (kind, to) {
            (NodeKind::Lift | NodeKind::Door, _) => {
                let to_destination = to.map(|to| Vec3::from(to) - node.position());
                let travel =
                    node_settings.travel.map(Vec3::from).or(to_destination).ok_or_else(|| needs("`travel` or `to`"))?;
                self.movers.push(node.build_mover(kind, travel, all_nodes)?);
                return Ok(());
            }
            (NodeKind::Pickup, _) => {
                self.pickups.push(Pickup::new(&node.name, node.position().into(), node_settings, settings)?);
                return Ok(());
            }
            (NodeKind::Pad, Some(peak)) if peak[1] < region.bounds()[0].y + MIN_PEAK_HEIGHT_M => {
                return Err(SettingError::new(
                    "to",
                    "is the top of the arc, so it must be 0.5 m or more above the pad",
                ));
            }
            (NodeKind::Pad, Some(peak)) => VolumeKind::AimedPad { peak },
            (NodeKind::Pad, None) => {
                VolumeKind::Pad { velocity: node_settings.velocity.ok_or_else(|| needs("`velocity` or `to`"))? }
            }
            (NodeKind::Teleporter, _) => VolumeKind::Teleporter { to: to.ok_or_else(|| needs("`to`"))? },
            (NodeKind::Ladder, _) => {
                let towards = direction_to_nearest_wall(&region, &map.level)
                    .ok_or_else(|| needs("a wall behind its middle, within 1 m"))?;
                VolumeKind::Ladder {
                    towards: towards.into(),
                    speed: node_settings.speed.unwrap_or(DEFAULT_LADDER_M_PER_S),
                }
            }
            (NodeKind::Hurt, _) => {
                let damage = node_settings.damage.ok_or_else(|| needs("`damage`"))?;
                VolumeKind::Hurt { damage, interval_ms: node_settings.interval_ms.unwrap_or(DEFAULT_HURT_INTERVAL_MS) }
            }
            (NodeKind::Zone, _) => VolumeKind::Zone,
        };
        self.volumes.push(Volume { name: node.name.clone(), kind, region });
        Ok(())
    }
}

/// Returns a line that gives a volume's kind, name, bounds and effect.
fn describe_volume(volume: &Volume) -> String {
    let (kind, effect) = match volume.kind {
        VolumeKind::Pad { velocity } => ("pad", format!(", throws at {:?} m/s", round_for_display(velocity))),
        VolumeKind::AimedPad { peak } => ("pad", format!(", throws up to {:?}", round_for_display(peak))),
        VolumeKind::Teleporter { to } => ("teleporter", format!(", leads to {:?}", round_for_display(to))),
        VolumeKind::Ladder { towards, speed } => {
            ("ladder", format!(", facing {:?}, {speed} m/s", round_for_display(towards)))
        }
        VolumeKind::Hurt { damage, interval_ms } => ("hurt volume", format!(", {damage} every {interval_ms} ms")),
        VolumeKind::Zone => ("zone", String::new()),
    };
    let [min, max] = volume.bounds().map(round_for_display);
    format!("{kind} {}: from {min:?} to {max:?}{effect}", volume.name)
}

/// Returns a line that gives a pickup's name, position, contents and respawn time.
fn describe_pickup(pickup: &Pickup, settings: &Settings) -> String {
    let position = round_for_display(pickup.position);
    let contents = pickup.describe_contents(settings).join(" and ");
    let seconds = f64::from(pickup.respawn_ms) / 1000.0;
    format!("pickup {}: at {position:?}, gives {contents}, back after {seconds} s", pickup.name)
}

/// Returns a line that gives a mover's name, triangle count, path, trigger and times.
fn describe_mover(mover: &Mover) -> String {
    let trigger = match mover.trigger() {
        None => "on a timer",
        Some(MoverTrigger::Region(_)) => "when a player comes",
        Some(MoverTrigger::Rider) => "when it is stood on",
        Some(MoverTrigger::Rules) => "when the rules say",
    };
    let name = mover.name();
    let triangles = mover.mesh().triangle_count();
    let travel = round_for_display(mover.travel());
    let travel_s = mover.data.travel_ticks as f32 / TICK_RATE as f32;
    let wait_s = mover.data.wait_ticks as f32 / TICK_RATE as f32;
    format!("mover {name}: {triangles} triangles, goes {travel:?} in {travel_s:.2} s {trigger}, waits {wait_s:.2} s")
}

/// Rounds each component to two decimal places. Adding 0 turns -0 into 0.
fn round_for_display(vector: [f32; 3]) -> [f32; 3] {
    vector.map(|component| (component * 100.0).round() / 100.0 + 0.0)
}

/// Returns the map's nodes that `config` or their own `extras` mark, followed by the boxes that `config` describes.
/// Adds a line to `warnings` for each node that has an extra which is not read.
fn find_marked_nodes(
    config: &NamedMap<NodeSettings>,
    map: &Map,
    warnings: &mut Vec<String>,
) -> Result<Vec<MarkedNode>, SettingError> {
    let mut all_nodes = Vec::new();
    for node in map.nodes.iter() {
        let Some(triangles) = &node.triangles else { continue };
        let from_config = config.get(&node.name).filter(|node_settings| node_settings.corners().is_none());
        if from_config.is_none() && node.extras.get(Node::MARK).is_none() {
            // The node is not a device. The game's own rules use it, for example as the place of a flag.
            continue;
        }
        let (node_settings, unknown_key) = NodeSettings::from_extras_and_config(&node.extras, from_config)
            .map_err(|error| locate_error(&NamedMap::default(), &node.name, error))?;
        let name = text::name(&node.name);
        if let Some(key) = unknown_key {
            warnings.push(format!("the node \"{name}\" has the extra \"{}\", which is not read", text::name(&key)));
        }
        all_nodes.push(MarkedNode {
            name,
            node_settings,
            config: from_config.cloned().unwrap_or_default(),
            transform: Mat4::from_cols_array(&node.transform),
            triangles: triangles.iter().map(|triangle| triangle.map(Vec3::from)).collect(),
        });
    }
    for (name, node_settings) in config.iter() {
        if let Some([min, max]) = node_settings.corners().map(|corners| corners.map(Vec3::from)) {
            all_nodes.push(MarkedNode {
                name: text::name(name),
                node_settings: node_settings.clone(),
                config: node_settings.clone(),
                transform: Mat4::from_translation(min.midpoint(max)),
                triangles: cuboid(min.min(max), min.max(max)),
            });
        } else if !map.nodes.iter().any(|node| node.name == name) {
            let problem = "the level has no node of that name; correct it, or give `min` and `max` to make a box, or \
                           `at` to place a pickup";
            return Err(SettingError::at(vec!["node".into(), name.into()], problem));
        }
    }
    Ok(all_nodes)
}

/// Returns `error` with the place where the user should fix it: the config's table for the node `name` if there is such
/// a table, and otherwise the node's `extras` in the map.
fn locate_error(config: &NamedMap<NodeSettings>, name: &str, error: SettingError) -> SettingError {
    if config.get(name).is_some() {
        return error.under(&["node", name]);
    }
    SettingError::new(
        "map",
        format!("the extras of its node \"{}\": {}", text::name(name), text::reason(&error.to_string())),
    )
}

/// Returns the position that a node's `to` key means: either a point, or the origin of a named node or config box.
/// Fails if no node has the name, or if the position is outside the largest possible level.
fn resolve_destination(
    destination: &Destination,
    all_nodes: &[MarkedNode],
    map: &Map,
) -> Result<[f32; 3], SettingError> {
    let point = match destination {
        Destination::Point(point) => Some(*point),
        Destination::Node(name) => {
            let in_config = || all_nodes.iter().find(|node| node.name == *name).map(|node| node.position().into());
            map.nodes.iter().find(|node| node.name == *name).map(Node::position).or_else(in_config)
        }
    };
    let point = point.ok_or_else(|| SettingError::new("to", "the level has no node of that name"))?;
    NodeSettings::check_point("to", point).map(|()| point)
}

impl MarkedNode {
    /// Returns the position of the node's origin in the world.
    fn position(&self) -> Vec3 {
        self.transform.w_axis.truncate()
    }

    /// Returns the oriented box around the node's mesh. A node with no mesh counts as the cube from -1 to 1 in its own
    /// space.
    fn region(&self) -> Region {
        let rotation = Mat3::from_quat(self.transform.to_scale_rotation_translation().1.normalize());
        let rotation = if rotation.is_finite() { rotation } else { Mat3::IDENTITY };
        if self.triangles.is_empty() {
            let corners = cuboid(Vec3::NEG_ONE, Vec3::ONE).into_iter().flatten();
            return Region::around(corners.map(|corner| self.transform.transform_point3(corner)), rotation);
        }
        Region::around(self.triangles.iter().flatten().copied(), rotation)
    }

    /// Returns the trigger that the node's settings ask for, or `None` for a timed mover. `kind` says whether the node
    /// is a lift or a door, and `all_nodes` is searched if the trigger is a named zone.
    fn mover_trigger(&self, kind: NodeKind, all_nodes: &[MarkedNode]) -> Result<Option<MoverTrigger>, SettingError> {
        let node_settings = &self.node_settings;
        Ok(match (node_settings.trigger.as_deref(), kind) {
            (None | Some("timer"), _) => None,
            (Some("rules"), _) => Some(MoverTrigger::Rules),
            (Some("player"), NodeKind::Lift) if node_settings.reach.is_none() => Some(MoverTrigger::Rider),
            (Some("player"), _) => {
                let [min, max] = self.region().bounds();
                let reach = Vec3::new(1.0, 0.0, 1.0) * node_settings.reach.unwrap_or(DEFAULT_TRIGGER_REACH_M);
                Some(MoverTrigger::Region(Region::around([min - reach, max + reach].into_iter(), Mat3::IDENTITY)))
            }
            (Some(name), _) => {
                let zone =
                    all_nodes.iter().find(|node| node.name == name && node.node_settings.kind == Some(NodeKind::Zone));
                let problem = "must be \"timer\", \"player\", \"rules\" or the name of a zone";
                Some(MoverTrigger::Region(zone.ok_or_else(|| SettingError::new("trigger", problem))?.region()))
            }
        })
    }

    /// Builds a lift or a door from the node's mesh. `travel` is the offset to the far end of its path, in metres.
    fn build_mover(&self, kind: NodeKind, travel: Vec3, all_nodes: &[MarkedNode]) -> Result<Mover, SettingError> {
        let node_settings = &self.node_settings;
        let trigger = self.mover_trigger(kind, all_nodes)?;
        let default_delay_ms = if matches!(trigger, Some(MoverTrigger::Rider)) { DEFAULT_RIDER_DELAY_MS } else { 0 };
        let speed = node_settings.speed.unwrap_or(DEFAULT_MOVER_M_PER_S);
        let ticks = |ms: u32| ticks_in_ms(ms) as u32;
        // Corners that round to the same millimetre share one vertex.
        let mut vertices_mm = Vec::new();
        let mut indices = BTreeMap::new();
        let mut index_of = |corner: Vec3| {
            *indices.entry(to_mm(corner)).or_insert_with(|| {
                vertices_mm.push(to_mm(corner));
                (vertices_mm.len() - 1) as u16
            })
        };
        // One triangle over the limit is enough for `Devices::check` to refuse, and keeps each index within a `u16`.
        let triangles = self.triangles.iter().take(MAX_MOVER_TRIANGLES + 1);
        let faces = triangles.map(|triangle| triangle.map(&mut index_of)).collect();
        let data = MoverData {
            name: self.name.clone(),
            vertices_mm,
            faces,
            travel_mm: to_mm(travel),
            travel_ticks: (travel.length() / speed * TICK_RATE as f32).round().max(1.0) as u32,
            wait_ticks: ticks(node_settings.wait_ms.unwrap_or(DEFAULT_MOVER_WAIT_MS)),
            phase_ticks: ticks(node_settings.phase_ms.unwrap_or(0)),
            delay_ticks: ticks(node_settings.delay_ms.unwrap_or(default_delay_ms)),
            trigger,
        };
        data.try_into()
            .map_err(|problem| SettingError::new("kind", format!("it cannot be a {}: {problem}", kind.name())))
    }
}

/// Returns the horizontal unit vector from a ladder's `region` to the nearest wall of `level`, if a wall is within
/// reach. Rays are cast through the middle of the box, both ways along each of its horizontal axes.
fn direction_to_nearest_wall(region: &Region, level: &Level) -> Option<Vec3> {
    let horizontal_axes = region
        .axes
        .map(Vec3::from)
        .into_iter()
        .zip(region.half)
        .filter(|(axis, _)| axis.y.abs() < MAX_HORIZONTAL_AXIS_Y);
    let walls = horizontal_axes.flat_map(|(axis, half)| [(axis, half), (-axis, half)]).filter_map(|(axis, half)| {
        // The ray starts at the box's far side, because a ladder may be sunk half into its wall.
        let ray = Ray { origin: (Vec3::from(region.centre) - axis * half).into(), direction: axis.into() };
        let (distance, normal) = level.cast_with_normal(&ray, 2.0 * half + WALL_REACH_M)?;
        // The back of a face is the last choice: the ray may have begun inside the wall.
        Some((axis, distance + if normal.dot(axis) > 0.0 { Level::MAX_EXTENT } else { 0.0 }))
    });
    walls.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(axis, _)| axis.with_y(0.0).normalize())
}

/// Returns the triangles of the axis-aligned box from `min` to `max`.
fn cuboid(min: Vec3, max: Vec3) -> Vec<[Vec3; 3]> {
    crate::geometry::cuboid(min.as_dvec3(), max.as_dvec3())
        .map(|triangle| triangle.map(|corner| corner.as_vec3()))
        .into()
}
