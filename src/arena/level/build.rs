//! Makes volumes, movers and pickups of the nodes that the config, or their own `extras`, mark.

use std::collections::BTreeMap;

use glam::{Mat3, Mat4, Vec3};
use serde::{Deserialize, Serialize};

use super::entity::EntityKind;
use super::mover::{MAX_MOVERS, Mover, MoverData, Trigger};
use super::pickup::Pickup;
use super::region::Region;
use super::volume::{Volume, VolumeKind};
use crate::arena::config::{Kind, Marking, Named, Place, Settings};
use crate::geometry::{Level, Ray, to_mm};
use crate::mode::{Map, Node, SettingError};
use crate::protocol::text;
use crate::time::{TICK_RATE, ticks_in_ms};

const MAX_VOLUMES: usize = 256;
const MAX_PICKUPS: usize = 256;
/// In all of a room's movers, which travel in its rules.
const MAX_MOVER_TRIANGLES: usize = 1500;
/// How far from its box a ladder's wall may be.
const WALL_REACH_M: f32 = 1.0;

/// A room's volumes, movers and pickups, as they travel in its rules.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Devices {
    pub(crate) volumes: Vec<Volume>,
    pub(crate) movers: Vec<Mover>,
    pub(crate) pickups: Vec<Pickup>,
}

/// One marked node.
struct Marked {
    name: String,
    marking: Marking,
    /// The part of `marking` that comes from the config, and not from the node's `extras`.
    config: Marking,
    /// Where it is, in the level.
    transform: Mat4,
    triangles: Vec<[Vec3; 3]>,
}

impl Devices {
    /// `map` must have been read with the config's nodes [taken out](Map::without). Also returns what is worth a
    /// warning.
    pub(crate) fn new(settings: &Settings, map: &Map) -> Result<(Devices, Vec<String>), SettingError> {
        let (config, mut devices, mut warnings) = (&settings.node, Devices::default(), Vec::new());
        let all = marked(config, map, &mut warnings)?;
        for it in &all {
            let built = it.marking.check().and_then(|kind| {
                it.marking.refuse_ignored_keys(kind, &it.config)?;
                devices.add(kind, it, &all, map, settings)
            });
            built.map_err(|error| blame(config, &it.name, error))?;
        }
        devices.check().map(|()| (devices, warnings))
    }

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
        let too_many = counts.into_iter().find(|(_, count, most)| count > most);
        too_many.map_or(Ok(()), |(what, _, most)| Err(SettingError::new("map", format!("it has over {most} {what}"))))
    }

    /// The kind of entity that its pickups are, if it has any.
    pub(crate) fn entity_kind(&self) -> Option<EntityKind> {
        (!self.pickups.is_empty()).then(|| EntityKind::new(Pickup::KIND, []))
    }

    /// A line on each, for `check`.
    pub(crate) fn notes(&self, settings: &Settings) -> impl Iterator<Item = String> {
        let round = |point: [f32; 3]| point.map(|metres| (metres * 100.0).round() / 100.0 + 0.0);
        let volumes = self.volumes.iter().map(move |volume| {
            let (kind, does) = match volume.kind {
                VolumeKind::Pad { velocity } => ("pad", format!(", throws at {:?} m/s", round(velocity))),
                VolumeKind::AimedPad { peak } => ("pad", format!(", throws up to {:?}", round(peak))),
                VolumeKind::Teleporter { to } => ("teleporter", format!(", leads to {:?}", round(to))),
                VolumeKind::Ladder { towards, speed } => {
                    ("ladder", format!(", facing {:?}, {speed} m/s", round(towards)))
                }
                VolumeKind::Hurt { damage, interval_ms } => {
                    ("hurt volume", format!(", {damage} every {interval_ms} ms"))
                }
                VolumeKind::Zone => ("zone", String::new()),
            };
            let [min, max] = volume.bounds().map(round);
            format!("{kind} {}: from {min:?} to {max:?}{does}", volume.name)
        });
        let pickups = self.pickups.iter().map(move |pickup| {
            let (gifts, seconds) = (pickup.gifts(settings).join(" and "), f64::from(pickup.respawn_ms) / 1000.0);
            format!("pickup {}: at {:?}, gives {gifts}, back after {seconds} s", pickup.name, round(pickup.position))
        });
        volumes.chain(pickups).chain(self.movers.iter().map(move |mover| {
            let started = match mover.trigger() {
                None => "on a timer",
                Some(Trigger::Region(_)) => "when a player comes",
                Some(Trigger::Rider) => "when it is stood on",
                Some(Trigger::Rules) => "when the rules say",
            };
            let [going, waiting] =
                [mover.data.travel_ticks, mover.data.wait_ticks].map(|it| it as f32 / TICK_RATE as f32);
            let (triangles, travel) = (mover.mesh().triangle_count(), round(mover.travel()));
            let name = mover.name();
            format!(
                "mover {name}: {triangles} triangles, goes {travel:?} in {going:.2} s {started}, waits {waiting:.2} s"
            )
        }))
    }

    fn add(
        &mut self,
        kind: Kind,
        it: &Marked,
        all: &[Marked],
        map: &Map,
        settings: &Settings,
    ) -> Result<(), SettingError> {
        let (marking, region) = (&it.marking, it.region());
        let to = marking.to.as_ref().map(|place| locate(place, all, map)).transpose()?;
        let needs = |what: &str| SettingError::new("kind", format!("a {} needs {what}", kind.name()));
        let kind = match (kind, to) {
            (Kind::Lift | Kind::Door, _) => {
                let way = to.map(|to| Vec3::from(to) - it.transform.w_axis.truncate());
                let travel = marking.travel.map(Vec3::from).or(way).ok_or_else(|| needs("`travel` or `to`"))?;
                self.movers.push(it.mover(kind, travel, all)?);
                return Ok(());
            }
            (Kind::Pickup, _) => {
                self.pickups.push(Pickup::new(&it.name, it.transform.w_axis.truncate().into(), marking, settings)?);
                return Ok(());
            }
            (Kind::Pad, Some(peak)) if peak[1] < region.bounds()[0].y + 0.5 => {
                return Err(SettingError::new(
                    "to",
                    "is the top of the arc, so it must be 0.5 m or more above the pad",
                ));
            }
            (Kind::Pad, Some(peak)) => VolumeKind::AimedPad { peak },
            (Kind::Pad, None) => {
                VolumeKind::Pad { velocity: marking.velocity.ok_or_else(|| needs("`velocity` or `to`"))? }
            }
            (Kind::Teleporter, _) => VolumeKind::Teleporter { to: to.ok_or_else(|| needs("`to`"))? },
            (Kind::Ladder, _) => {
                let towards =
                    nearest_wall(&region, &map.level).ok_or_else(|| needs("a wall behind its middle, within 1 m"))?;
                VolumeKind::Ladder { towards: towards.into(), speed: marking.speed.unwrap_or(3.0) }
            }
            (Kind::Hurt, _) => {
                let damage = marking.damage.ok_or_else(|| needs("`damage`"))?;
                VolumeKind::Hurt { damage, interval_ms: marking.interval_ms.unwrap_or(500) }
            }
            (Kind::Zone, _) => VolumeKind::Zone,
        };
        self.volumes.push(Volume { name: it.name.clone(), kind, region });
        Ok(())
    }
}

/// The map's nodes that either marks, and then the config's boxes.
fn marked(config: &Named<Marking>, map: &Map, warnings: &mut Vec<String>) -> Result<Vec<Marked>, SettingError> {
    let mut all = Vec::new();
    for node in map.nodes.iter() {
        let Some(triangles) = &node.triangles else { continue };
        let given = config.get(&node.name).filter(|given| given.corners().is_none());
        if given.is_none() && node.extras.get(Node::MARK).is_none() {
            // It is one of the objective's markers.
            continue;
        }
        let (marking, unknown) =
            Marking::of_node(&node.extras, given).map_err(|error| blame(&Named::default(), &node.name, error))?;
        let name = text::name(&node.name);
        warnings.extend(
            unknown.map(|key| format!("the node \"{name}\" has the extra \"{}\", which is not read", text::name(&key))),
        );
        let (transform, triangles) =
            (Mat4::from_cols_array(&node.transform), triangles.iter().map(|it| it.map(Vec3::from)));
        let config = given.cloned().unwrap_or_default();
        all.push(Marked { name, marking, config, transform, triangles: triangles.collect() });
    }
    for (name, marking) in config.iter() {
        if let Some([min, max]) = marking.corners().map(|corners| corners.map(Vec3::from)) {
            let (transform, triangles) =
                (Mat4::from_translation(min.midpoint(max)), cuboid(min.min(max), min.max(max)));
            let (marking, config) = (marking.clone(), marking.clone());
            all.push(Marked { name: text::name(name), marking, config, transform, triangles });
        } else if !map.nodes.iter().any(|node| node.name == name) {
            let problem = "the level has no node of that name; correct it, or give `min` and `max` to make a box, or \
                           `at` to place a pickup";
            return Err(SettingError::at(vec!["node".into(), name.into()], problem));
        }
    }
    Ok(all)
}

/// Points an error at the config's table for a node, or else at the map.
fn blame(config: &Named<Marking>, name: &str, error: SettingError) -> SettingError {
    if config.get(name).is_some() {
        return error.under(&["node", name]);
    }
    SettingError::new(
        "map",
        format!("the extras of its node \"{}\": {}", text::name(name), text::reason(&error.to_string())),
    )
}

fn locate(place: &Place, all: &[Marked], map: &Map) -> Result<[f32; 3], SettingError> {
    let point = match place {
        Place::Point(point) => Some(*point),
        Place::Node(name) => {
            let in_config = || all.iter().find(|it| it.name == *name).map(|it| it.transform.w_axis.truncate().into());
            map.nodes.iter().find(|node| node.name == *name).map(Node::position).or_else(in_config)
        }
    };
    let point = point.ok_or_else(|| SettingError::new("to", "the level has no node of that name"))?;
    Marking::check_point("to", point).map(|()| point)
}

impl Marked {
    /// The box around its meshes. With none, it is the cube from -1 to 1 in its own space.
    fn region(&self) -> Region {
        let turn = Mat3::from_quat(self.transform.to_scale_rotation_translation().1.normalize());
        let turn = if turn.is_finite() { turn } else { Mat3::IDENTITY };
        if self.triangles.is_empty() {
            let corners = cuboid(Vec3::NEG_ONE, Vec3::ONE).into_iter().flatten();
            return Region::around(corners.map(|corner| self.transform.transform_point3(corner)), turn);
        }
        Region::around(self.triangles.iter().flatten().copied(), turn)
    }

    fn mover(&self, kind: Kind, travel: Vec3, all: &[Marked]) -> Result<Mover, SettingError> {
        let marking = &self.marking;
        let trigger = match (marking.trigger.as_deref(), kind) {
            (None | Some("timer"), _) => None,
            (Some("rules"), _) => Some(Trigger::Rules),
            (Some("player"), Kind::Lift) if marking.reach.is_none() => Some(Trigger::Rider),
            (Some("player"), _) => {
                let ([min, max], reach) =
                    (self.region().bounds(), Vec3::new(1.0, 0.0, 1.0) * marking.reach.unwrap_or(3.0));
                Some(Trigger::Region(Region::around([min - reach, max + reach].into_iter(), Mat3::IDENTITY)))
            }
            (Some(name), _) => {
                let zone = all.iter().find(|it| it.name == name && it.marking.kind == Some(Kind::Zone));
                let problem = "must be \"timer\", \"player\", \"rules\" or the name of a zone";
                Some(Trigger::Region(zone.ok_or_else(|| SettingError::new("trigger", problem))?.region()))
            }
        };
        // Long enough for a rider on a poor link to hear of the start before it comes.
        let delay_ms = marking.delay_ms.unwrap_or(if matches!(trigger, Some(Trigger::Rider)) { 400 } else { 0 });
        let ticks = |ms: u32| ticks_in_ms(ms) as u32;
        let (mut vertices_mm, mut indices) = (Vec::new(), BTreeMap::new());
        let mut index_of = |corner: Vec3| {
            *indices.entry(to_mm(corner)).or_insert_with(|| {
                vertices_mm.push(to_mm(corner));
                (vertices_mm.len() - 1) as u16
            })
        };
        let faces = self.triangles.iter().take(MAX_MOVER_TRIANGLES + 1).map(|it| it.map(&mut index_of)).collect();
        let data = MoverData {
            name: self.name.clone(),
            vertices_mm,
            faces,
            travel_mm: to_mm(travel),
            travel_ticks: (travel.length() / marking.speed.unwrap_or(3.0) * TICK_RATE as f32).round().max(1.0) as u32,
            wait_ticks: ticks(marking.wait_ms.unwrap_or(2000)),
            phase_ticks: ticks(marking.phase_ms.unwrap_or(0)),
            delay_ticks: ticks(delay_ms),
            trigger,
        };
        data.try_into()
            .map_err(|problem| SettingError::new("kind", format!("it cannot be a {}: {problem}", kind.name())))
    }
}

/// Of the box's level axes, the way in which the level is nearest to its middle.
fn nearest_wall(region: &Region, level: &Level) -> Option<Vec3> {
    let level_axes = region.axes.map(Vec3::from).into_iter().zip(region.half).filter(|(axis, _)| axis.y.abs() < 0.7);
    let walls = level_axes.flat_map(|(axis, half)| [(axis, half), (-axis, half)]).filter_map(|(axis, half)| {
        // From the far side, since a ladder may be sunk half into its wall.
        let ray = Ray { origin: (Vec3::from(region.centre) - axis * half).into(), direction: axis.into() };
        let (distance, normal) = level.surface(&ray, 2.0 * half + WALL_REACH_M)?;
        // The back of a face is the last choice: the ray may have begun inside the wall.
        Some((axis, distance + if normal.dot(axis) > 0.0 { Level::MAX_EXTENT } else { 0.0 }))
    });
    walls.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(axis, _)| axis.with_y(0.0).normalize())
}

fn cuboid(min: Vec3, max: Vec3) -> Vec<[Vec3; 3]> {
    crate::geometry::cuboid(min.as_dvec3(), max.as_dvec3()).map(|it| it.map(|corner| corner.as_vec3())).into()
}
