//! Walks a glTF file's node tree to find the solids (the meshes and shapes that collide), the spawn points and the
//! named nodes, with their world transforms.
//!
//! The map loader calls `find_contents`, and then reads the triangles of what was found. Two kinds of mark matter here.
//! A mesh that is *marked for collision*, by a suffix such as `-col`, makes the unmarked meshes non-solid. A *marked
//! node*, such as a door or a lift, has a `tickback` key in its `extras` or is named by the config, and its solids are
//! kept apart from the static level.

use glam::{DMat4, DQuat};
use serde_json::Value;

use super::accessor::{AccessorData, AccessorReader};
use super::document::{Document, LenientJson, Node, WholeNumber};
use super::error::{Cause, Result, look_up};
use super::names::{self, NodeRole};
use super::warnings::{LevelWarnings, WarningKind};
use crate::mode;

/// The treatment of a file's collision shapes. A shape that is used counts as a mesh that is marked for collision.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shapes {
    /// The shapes are used if the file has any.
    #[default]
    IfPresent,
    /// The shapes are used, and it is an error if nothing in the file is marked for collision.
    Required,
    /// The static level's shapes are ignored. A marked node's shapes are still used.
    Ignored,
}

/// The choices that a config makes about how a file is read.
#[derive(Clone, Copy, Default)]
pub(super) struct ReadOptions<'a> {
    pub(super) shapes: Shapes,
    /// The names of the nodes to treat as marked, in addition to the nodes that their own `extras` mark.
    pub(super) marked: &'a [&'a str],
}

/// A node with its transform from local space to world space.
#[derive(Clone, Copy)]
pub(super) struct PlacedNode<'a> {
    pub(super) node: &'a Node,
    pub(super) transform: DMat4,
    /// The node's index in the glTF file.
    index: usize,
    inherited: Inherited,
}

/// The state that a node passes down to its descendants.
#[derive(Clone, Copy, Default)]
struct Inherited {
    /// The team of the nearest spawn node that names a team.
    team: Option<u8>,
    /// The nearest marked node, as an index into [`SceneContents::nodes`].
    owner: Option<usize>,
    /// Whether the node or an ancestor is invisible.
    is_hidden: bool,

    /// The glTF index of the nearest node that is a spawn point.
    spawn: Option<usize>,
    /// The glTF index of the nearest node that is marked for collision and has no mesh.
    empty_collider: Option<usize>,
}

/// The index of the mesh or the collision shape that holds a solid's triangles.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TriangleSource {
    Mesh(usize),
    Shape(usize),
}

/// The solids of the static level, or of one marked node.
#[derive(Default)]
pub(super) struct SolidGroup<'a> {
    /// The collision shapes, and the meshes that are marked for collision.
    colliders: Vec<(PlacedNode<'a>, TriangleSource)>,
    /// All the other meshes.
    plain: Vec<(PlacedNode<'a>, TriangleSource)>,
}

impl<'a> SolidGroup<'a> {
    pub(super) fn has_colliders(&self) -> bool {
        !self.colliders.is_empty()
    }

    /// Returns the colliders if the group has any, and otherwise the plain meshes.
    pub(super) fn solids(&self) -> &[(PlacedNode<'a>, TriangleSource)] {
        if self.has_colliders() { &self.colliders } else { &self.plain }
    }
}

/// Everything that the walk finds in a scene, in depth-first order.
#[derive(Default)]
pub(super) struct SceneContents<'a> {
    /// The solids that belong to no marked node.
    pub(super) level: SolidGroup<'a>,
    /// The spawn points, each with its team, or `None` if its name gives no team.
    pub(super) spawns: Vec<(PlacedNode<'a>, Option<u8>)>,
    /// The nodes that have a name or are marked. A marked node has a group that holds its solids.
    pub(super) nodes: Vec<(PlacedNode<'a>, Option<SolidGroup<'a>>)>,
    pub(super) warnings: LevelWarnings,
}

/// Walks the scene of `document`, and returns its solids, spawn points, named nodes and warnings.
pub(super) fn find_contents<'a>(document: &'a Document, options: ReadOptions<'_>) -> Result<SceneContents<'a>> {
    let marked_meshes: Vec<bool> = document.meshes.iter().map(|m| names::role(&m.name) == NodeRole::Collider).collect();
    let mut contents = SceneContents::default();
    let mut seen = vec![false; document.nodes.len()];
    // Each entry of this stack is a node's index, its parent's world transform, and the state that it inherits.
    let mut pending: Vec<_> =
        scene_roots(document)?.into_iter().rev().map(|root| (root, DMat4::IDENTITY, Inherited::default())).collect();
    while let Some((index, parent, inherited)) = pending.pop() {
        let node = look_up(&document.nodes, index, "node")?;
        if std::mem::replace(&mut seen[index], true) {
            return Err(Cause::Damaged(format!("node {index} is in the scene twice")));
        }
        let mut placed = PlacedNode { node, transform: parent * local_transform(node), index, inherited };
        let role = names::role(&node.name);
        if role == NodeRole::Removed {
            continue;
        }
        contents.add_node(&mut placed, role, options)?;
        let mesh = match (role, node.mesh) {
            (NodeRole::Spawn, _) if !is_spawn_group(document, node) => {
                contents.spawns.push((placed, placed.inherited.team));
                placed.inherited.spawn = Some(index);
                None
            }
            (NodeRole::Helper, _) | (_, None) => None,
            (_, Some(WholeNumber(mesh))) => {
                Some((mesh, *look_up(&marked_meshes, mesh, "mesh")? || role == NodeRole::Collider))
            }
        };
        contents.add_solids(placed, mesh, options);
        pending.extend(node.children.iter().rev().map(|child| (child.0, placed.transform, placed.inherited)));
    }
    contents.collect_warnings(document);
    Ok(contents)
}

impl<'a> SceneContents<'a> {
    /// Updates the state that `placed` passes to its descendants, and lists the node if it has a name or is marked.
    fn add_node(&mut self, placed: &mut PlacedNode<'a>, role: NodeRole, options: ReadOptions<'_>) -> Result<()> {
        let (node, inherited) = (placed.node, &mut placed.inherited);
        if role == NodeRole::Spawn {
            inherited.team = names::team(&node.name)?.or(inherited.team);
        }
        if role == NodeRole::Collider && node.mesh.is_none() {
            inherited.empty_collider = Some(placed.index);
        }
        inherited.is_hidden |= json_or_null(&node.extensions.visibility)["visible"] == false;
        let is_marked =
            json_or_null(&node.extras).get(mode::Node::MARK).is_some() || options.marked.contains(&node.name.as_str());
        if is_marked {
            inherited.owner = Some(self.nodes.len());
        }
        if is_marked || !node.name.is_empty() {
            self.nodes.push((*placed, is_marked.then(SolidGroup::default)));
        }
        Ok(())
    }

    /// Adds the mesh and the collision shape of `placed` to its owner's group, or else to the static level. `mesh`
    /// holds the index of the node's mesh, and whether that mesh is marked for collision.
    fn add_solids(&mut self, placed: PlacedNode<'a>, mesh: Option<(usize, bool)>, options: ReadOptions<'_>) {
        let (body, owner) = (json_or_null(&placed.node.extensions.body), placed.inherited.owner);
        let shape = |kind: &str| body[kind]["shape"].as_u64().map(|index| TriangleSource::Shape(index as usize));
        let group = owner.and_then(|owner| self.nodes[owner].1.as_mut()).unwrap_or(&mut self.level);
        if let Some((mesh, is_collider)) = mesh {
            let solids = if is_collider { &mut group.colliders } else { &mut group.plain };
            solids.push((placed, TriangleSource::Mesh(mesh)));
        }
        // A marked node's shapes always count, and a trigger's shape gives a trigger volume its box.
        if options.shapes != Shapes::Ignored || owner.is_some() {
            group.colliders.extend(shape("collider").or(owner.and(shape("trigger"))).map(|shape| (placed, shape)));
        }
    }

    /// Adds a warning for each node of the static level that probably does not collide as its author meant.
    fn collect_warnings(&mut self, document: &Document) {
        let has_shapes = self.level.colliders.iter().any(|(_, source)| matches!(source, TriangleSource::Shape(_)));
        let mut found = std::collections::BTreeSet::new();
        if !has_shapes {
            let marked_parents = self.level.plain.iter().filter_map(|(placed, _)| placed.inherited.empty_collider);
            found.extend(marked_parents.map(|index| (WarningKind::MarkedParent, index)));
        }
        for &(PlacedNode { node, index, inherited, .. }, source) in self.level.solids() {
            let TriangleSource::Mesh(mesh) = source else { continue };
            let weights =
                json_or_null(if node.weights.is_some() { &node.weights } else { &document.meshes[mesh].weights });
            let is_morphed = weights.as_array().into_iter().flatten().any(|weight| weight.as_f64() != Some(0.0));
            // A mesh that is marked for collision is meant to be solid, even if it is hidden or under a spawn.
            let is_unmarked = !self.level.has_colliders();
            found.extend(inherited.spawn.filter(|_| is_unmarked).map(|spawn| (WarningKind::SolidUnderSpawn, spawn)));
            let checks = [
                (WarningKind::Hidden, inherited.is_hidden && is_unmarked),
                (WarningKind::Skinned, node.skin.is_some()),
                (WarningKind::Morphed, is_morphed),
            ];
            found.extend(checks.into_iter().filter_map(|(kind, applies)| applies.then_some((kind, index))));
        }
        found.into_iter().for_each(|(kind, index)| self.warnings.add(kind, &document.nodes[index].name, index));
    }
}

/// Returns the JSON of an optional key, or null if the key is absent.
pub(super) fn json_or_null(value: &Option<LenientJson>) -> &Value {
    value.as_ref().map_or(&Value::Null, |loose| &loose.0)
}

/// Returns whether `node` has spawn points as children. Such a node, as in `spawn_points`, is not a spawn point itself.
fn is_spawn_group(document: &Document, node: &Node) -> bool {
    node.children
        .iter()
        .filter_map(|child| document.nodes.get(child.0))
        .any(|c| names::role(&c.name) == NodeRole::Spawn)
}

/// Returns the indices of the root nodes of the default scene, or else of the first scene, or else of the whole file.
fn scene_roots(document: &Document) -> Result<Vec<usize>> {
    let parentless = find_parentless(&document.nodes)?;
    let scene = match document.scene {
        Some(WholeNumber(index)) => Some(look_up(&document.scenes, index, "scene")?),
        None => document.scenes.first(),
    };
    Ok(scene.map_or(parentless, |scene| scene.nodes.iter().map(|node| node.0).collect()))
}

/// Returns the indices of the nodes that have no parent. It is an error if the nodes do not form trees, so a later walk
/// cannot loop.
fn find_parentless(nodes: &[Node]) -> Result<Vec<usize>> {
    let mut has_parent = vec![false; nodes.len()];
    for &WholeNumber(child) in nodes.iter().flat_map(|node| &node.children) {
        if *look_up(&has_parent, child, "node")? {
            return Err(Cause::Damaged(format!("node {child} has two parents or is in a cycle")));
        }
        has_parent[child] = true;
    }
    let roots: Vec<usize> = (0..nodes.len()).filter(|&index| !has_parent[index]).collect();
    let mut pending = roots.clone();
    let mut reached = 0;
    while let Some(index) = pending.pop() {
        reached += 1;
        pending.extend(nodes[index].children.iter().map(|child| child.0));
    }
    if reached < nodes.len() { Err(Cause::Damaged("its nodes form a cycle".into())) } else { Ok(roots) }
}

/// Returns the transform of `node` relative to its parent.
fn local_transform(node: &Node) -> DMat4 {
    match &node.matrix {
        Some(matrix) => DMat4::from_cols_array(matrix),
        None => compose_transform(Some(node.translation), node.rotation, node.scale),
    }
}

/// Builds the matrix that scales, then rotates by a quaternion, and then translates. A missing part changes nothing.
fn compose_transform(translation: Option<[f64; 3]>, rotation: Option<[f64; 4]>, scale: Option<[f64; 3]>) -> DMat4 {
    // A rounded quaternion is not quite of unit length, and would scale the mesh.
    let rotation =
        rotation.and_then(|q| glam::DVec4::from(q).try_normalize()).map_or(DQuat::IDENTITY, DQuat::from_vec4);
    let (scale, translation) = (scale.unwrap_or([1.0; 3]), translation.unwrap_or_default());
    DMat4::from_scale_rotation_translation(scale.into(), rotation, translation.into())
}

impl PlacedNode<'_> {
    /// Returns the world transform of each instance of the node. There is one instance, unless the node uses GPU
    /// instancing. Returns `None` if there are more than `max_instances`.
    pub(super) fn instance_transforms(&self, data: &AccessorData, max_instances: usize) -> Result<Option<Vec<DMat4>>> {
        let attributes = self.node.extensions.instancing.as_ref().map(|instancing| &instancing.attributes);
        let translations = open_attribute::<3>(data, attributes.and_then(|a| a.translation))?;
        let rotations = open_attribute::<4>(data, attributes.and_then(|a| a.rotation))?;
        let scales = open_attribute::<3>(data, attributes.and_then(|a| a.scale))?;
        let mut counts = [attribute_length(&translations), attribute_length(&rotations), attribute_length(&scales)]
            .into_iter()
            .flatten();
        let count = counts.next().unwrap_or(1);
        if counts.any(|other| other != count) {
            return Err(Cause::Damaged("a node's instance attributes differ in length".into()));
        }
        let copy = |n| {
            self.transform
                * compose_transform(
                    attribute_element(&translations, n),
                    attribute_element(&rotations, n),
                    attribute_element(&scales, n),
                )
        };
        Ok((count <= max_instances).then(|| (0..count).map(copy).collect()))
    }
}

/// Opens the `accessor` of one instance attribute, if the node has that attribute.
fn open_attribute<'a, const N: usize>(
    data: &'a AccessorData,
    accessor: Option<WholeNumber>,
) -> Result<Option<AccessorReader<'a, N>>> {
    accessor.map(|accessor| data.reader(accessor)).transpose()
}

fn attribute_length<const N: usize>(attribute: &Option<AccessorReader<N>>) -> Option<usize> {
    Some(attribute.as_ref()?.count)
}

fn attribute_element<const N: usize>(attribute: &Option<AccessorReader<N>>, index: usize) -> Option<[f64; N]> {
    attribute.as_ref()?.get(index)
}
