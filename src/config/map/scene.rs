//! Walks the node tree to find what is solid, where the spawns are, and each one's place in the world.

use glam::{DMat4, DQuat};
use serde_json::Value;

use super::accessor::{Data, Reader};
use super::document::{Document, Loose, Node, Whole};
use super::doubts::{Doubt, Doubts};
use super::error::{Cause, Result, item};
use super::names::{self, Role};
use crate::mode;

/// Whether a file's collision shapes count, as meshes that are marked for collision do.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shapes {
    #[default]
    IfPresent,
    /// They count, and it is an error if the file has nothing that is marked for collision.
    Required,
    Ignored,
}

/// How a file is to be read.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading<'a> {
    pub(super) shapes: Shapes,
    /// Nodes that are marked as if by their `extras`.
    pub(super) marked: &'a [&'a str],
}

/// A node with its transform to the world.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub(super) node: &'a Node,
    pub(super) transform: DMat4,
    index: usize,
    above: Above,
}

/// What a node takes from those above it.
#[derive(Clone, Copy, Default)]
struct Above {
    team: Option<u8>,
    /// The marked node that it is part of, by its place in [`Contents::nodes`].
    owner: Option<usize>,
    is_hidden: bool,
    /// The nearest node that is a spawn, and the nearest that is marked for collision and has no mesh.
    spawn: Option<usize>,
    empty_collider: Option<usize>,
}

/// Where a solid's triangles are, by index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Mesh(usize),
    Shape(usize),
}

/// The solids of the level, or of one marked node.
#[derive(Default)]
pub(super) struct Group<'a> {
    colliders: Vec<(Placed<'a>, Source)>,
    plain: Vec<(Placed<'a>, Source)>,
}

impl<'a> Group<'a> {
    pub(super) fn has_colliders(&self) -> bool {
        !self.colliders.is_empty()
    }

    /// If any is marked for collision, only those count.
    pub(super) fn solids(&self) -> &[(Placed<'a>, Source)] {
        if self.has_colliders() { &self.colliders } else { &self.plain }
    }
}

/// What a scene holds, in depth-first order.
#[derive(Default)]
pub(super) struct Contents<'a> {
    pub(super) level: Group<'a>,
    /// Each with its team.
    pub(super) spawns: Vec<(Placed<'a>, Option<u8>)>,
    /// Those that have a name or are marked. A marked one has a group.
    pub(super) nodes: Vec<(Placed<'a>, Option<Group<'a>>)>,
    pub(super) doubts: Doubts,
}

pub(super) fn contents<'a>(document: &'a Document, reading: Reading<'_>) -> Result<Contents<'a>> {
    let marked_meshes: Vec<bool> = document.meshes.iter().map(|m| names::role(&m.name) == Role::Collider).collect();
    let (mut contents, mut seen) = (Contents::default(), vec![false; document.nodes.len()]);
    let mut pending: Vec<_> =
        roots(document)?.into_iter().rev().map(|it| (it, DMat4::IDENTITY, Above::default())).collect();
    while let Some((index, parent, above)) = pending.pop() {
        let node = item(&document.nodes, index, "node")?;
        if std::mem::replace(&mut seen[index], true) {
            return Err(Cause::Damaged(format!("node {index} is in the scene twice")));
        }
        let mut placed = Placed { node, transform: parent * local_transform(node), index, above };
        let role = names::role(&node.name);
        if role == Role::Removed {
            continue;
        }
        contents.add_node(&mut placed, role, reading)?;
        let mesh = match (role, node.mesh) {
            (Role::Spawn, _) if !groups_spawns(document, node) => {
                contents.spawns.push((placed, placed.above.team));
                placed.above.spawn = Some(index);
                None
            }
            (Role::Helper, _) | (_, None) => None,
            (_, Some(Whole(mesh))) => Some((mesh, *item(&marked_meshes, mesh, "mesh")? || role == Role::Collider)),
        };
        contents.add_solids(placed, mesh, reading);
        pending.extend(node.children.iter().rev().map(|child| (child.0, placed.transform, placed.above)));
    }
    contents.doubt_the_level(document);
    Ok(contents)
}

impl<'a> Contents<'a> {
    /// Lists the node, and notes what those under it take from it.
    fn add_node(&mut self, placed: &mut Placed<'a>, role: Role, reading: Reading<'_>) -> Result<()> {
        let (node, above) = (placed.node, &mut placed.above);
        if role == Role::Spawn {
            above.team = names::team(&node.name)?.or(above.team);
        }
        if role == Role::Collider && node.mesh.is_none() {
            above.empty_collider = Some(placed.index);
        }
        above.is_hidden |= json(&node.extensions.visibility)["visible"] == false;
        let is_marked =
            json(&node.extras).get(mode::Node::MARK).is_some() || reading.marked.contains(&node.name.as_str());
        if is_marked {
            above.owner = Some(self.nodes.len());
        }
        if is_marked || !node.name.is_empty() {
            self.nodes.push((*placed, is_marked.then(Group::default)));
        }
        Ok(())
    }

    /// `mesh` is the node's, with whether it is marked for collision.
    fn add_solids(&mut self, placed: Placed<'a>, mesh: Option<(usize, bool)>, reading: Reading<'_>) {
        let (body, owner) = (json(&placed.node.extensions.body), placed.above.owner);
        let shape = |kind: &str| body[kind]["shape"].as_u64().map(|index| Source::Shape(index as usize));
        let group = owner.and_then(|owner| self.nodes[owner].1.as_mut()).unwrap_or(&mut self.level);
        if let Some((mesh, is_collider)) = mesh {
            if is_collider { &mut group.colliders } else { &mut group.plain }.push((placed, Source::Mesh(mesh)));
        }
        // A marked node's shapes always count, and a trigger's shape gives a volume its box.
        if reading.shapes != Shapes::Ignored || owner.is_some() {
            group.colliders.extend(shape("collider").or(owner.and(shape("trigger"))).map(|shape| (placed, shape)));
        }
    }

    fn doubt_the_level(&mut self, document: &Document) {
        let has_shapes = self.level.colliders.iter().any(|(_, source)| matches!(source, Source::Shape(_)));
        let mut found = std::collections::BTreeSet::new();
        let unreached = self.level.plain.iter().filter_map(|(placed, _)| placed.above.empty_collider);
        found.extend(unreached.filter(|_| !has_shapes).map(|index| (Doubt::MarkedParent, index)));
        for &(Placed { node, index, above, .. }, source) in self.level.solids() {
            let Source::Mesh(mesh) = source else { continue };
            let weights = json(if node.weights.is_some() { &node.weights } else { &document.meshes[mesh].weights });
            let is_morphed = weights.as_array().into_iter().flatten().any(|weight| weight.as_f64() != Some(0.0));
            // Whoever marks a mesh for collision means it, wherever it is.
            let is_plain = !self.level.has_colliders();
            found.extend(above.spawn.filter(|_| is_plain).map(|spawn| (Doubt::SolidUnderSpawn, spawn)));
            let own = [
                (Doubt::Hidden, above.is_hidden && is_plain),
                (Doubt::Skinned, node.skin.is_some()),
                (Doubt::Morphed, is_morphed),
            ];
            found.extend(own.into_iter().filter_map(|(doubt, applies)| applies.then_some((doubt, index))));
        }
        found.into_iter().for_each(|(doubt, index)| self.doubts.add(doubt, &document.nodes[index].name, index));
    }
}

pub(super) fn json(value: &Option<Loose>) -> &Value {
    value.as_ref().map_or(&Value::Null, |loose| &loose.0)
}

/// Whether it is a folder such as `spawn_points`, and so no spawn itself.
fn groups_spawns(document: &Document, node: &Node) -> bool {
    node.children.iter().filter_map(|child| document.nodes.get(child.0)).any(|c| names::role(&c.name) == Role::Spawn)
}

/// The top nodes of the default scene, or else of the first, or else of the whole file.
fn roots(document: &Document) -> Result<Vec<usize>> {
    let parentless = parentless(&document.nodes)?;
    let scene = match document.scene {
        Some(Whole(index)) => Some(item(&document.scenes, index, "scene")?),
        None => document.scenes.first(),
    };
    Ok(scene.map_or(parentless, |scene| scene.nodes.iter().map(|node| node.0).collect()))
}

/// Also proves that the nodes form trees, so that a walk visits each at most once.
fn parentless(nodes: &[Node]) -> Result<Vec<usize>> {
    let mut has_parent = vec![false; nodes.len()];
    for &Whole(child) in nodes.iter().flat_map(|node| &node.children) {
        if *item(&has_parent, child, "node")? {
            return Err(Cause::Damaged(format!("node {child} has two parents or is in a cycle")));
        }
        has_parent[child] = true;
    }
    let roots: Vec<usize> = (0..nodes.len()).filter(|&index| !has_parent[index]).collect();
    let (mut pending, mut reached) = (roots.clone(), 0);
    while let Some(index) = pending.pop() {
        reached += 1;
        pending.extend(nodes[index].children.iter().map(|child| child.0));
    }
    if reached < nodes.len() { Err(Cause::Damaged("its nodes form a cycle".into())) } else { Ok(roots) }
}

fn local_transform(node: &Node) -> DMat4 {
    match &node.matrix {
        Some(matrix) => DMat4::from_cols_array(matrix),
        None => compose(Some(node.translation), node.rotation, node.scale),
    }
}

fn compose(translation: Option<[f64; 3]>, rotation: Option<[f64; 4]>, scale: Option<[f64; 3]>) -> DMat4 {
    // A rounded quaternion is not quite of unit length, and would scale the mesh.
    let rotation =
        rotation.and_then(|q| glam::DVec4::from(q).try_normalize()).map_or(DQuat::IDENTITY, DQuat::from_vec4);
    let (scale, translation) = (scale.unwrap_or([1.0; 3]), translation.unwrap_or_default());
    DMat4::from_scale_rotation_translation(scale.into(), rotation, translation.into())
}

impl Placed<'_> {
    /// The transform of each copy: one, or with GPU instancing several. `None` if there are more than `most`.
    pub(super) fn copies(&self, data: &Data, most: usize) -> Result<Option<Vec<DMat4>>> {
        let attributes = self.node.extensions.instancing.as_ref().map(|instancing| &instancing.attributes);
        let translations = attribute::<3>(data, attributes.and_then(|a| a.translation))?;
        let rotations = attribute::<4>(data, attributes.and_then(|a| a.rotation))?;
        let scales = attribute::<3>(data, attributes.and_then(|a| a.scale))?;
        let mut counts = [length(&translations), length(&rotations), length(&scales)].into_iter().flatten();
        let count = counts.next().unwrap_or(1);
        if counts.any(|other| other != count) {
            return Err(Cause::Damaged("a node's instance attributes differ in length".into()));
        }
        let copy = |n| self.transform * compose(element(&translations, n), element(&rotations, n), element(&scales, n));
        Ok((count <= most).then(|| (0..count).map(copy).collect()))
    }
}

fn attribute<'a, const N: usize>(data: &'a Data, accessor: Option<Whole>) -> Result<Option<Reader<'a, N>>> {
    accessor.map(|accessor| data.reader(accessor)).transpose()
}

fn length<const N: usize>(attribute: &Option<Reader<N>>) -> Option<usize> {
    Some(attribute.as_ref()?.count)
}

fn element<const N: usize>(attribute: &Option<Reader<N>>, index: usize) -> Option<[f64; N]> {
    attribute.as_ref()?.get(index)
}
