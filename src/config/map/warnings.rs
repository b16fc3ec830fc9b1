//! Collects warnings about nodes of a level that probably do not collide as their author meant.
//!
//! The walk of the scene adds the warnings, and `tickback check` prints them. A warning never changes which triangles
//! are read, because the hash of those triangles identifies the level, and must stay the same between releases.

use std::collections::BTreeMap;

use super::error::quote;

/// A reason to warn about a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum WarningKind {
    /// The node is marked for collision, by a name such as `wall-col`, but has no mesh, and its children do not inherit
    /// the mark.
    MarkedParent,
    /// The node is a spawn point with a solid mesh under it.
    SolidUnderSpawn,
    /// The node is invisible, but its mesh is solid.
    Hidden,
    /// The node's mesh is skinned, and collision ignores the joints.
    Skinned,
    /// The node's mesh has morph weights, and collision ignores them.
    Morphed,
}

/// The warnings about one level. For each kind of warning, this holds the label of the first affected node and the
/// number of affected nodes.
#[derive(Default)]
pub(super) struct LevelWarnings(BTreeMap<WarningKind, (String, usize)>);

impl LevelWarnings {
    /// Records a warning about the node with this `name` and glTF `index`. The index labels a node that has no name.
    pub(super) fn add(&mut self, kind: WarningKind, name: &str, index: usize) {
        let label = || if name.is_empty() { format!("number {index}") } else { quote(name) };
        let (_, count) = self.0.entry(kind).or_insert_with(|| (label(), 0));
        *count += 1;
    }

    /// Returns one message for each kind of warning that was recorded.
    /// In a message, `-noimp` is Godot's suffix for a node that is not to be imported.
    pub(super) fn messages(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(kind, (first, count))| {
            let problem = match kind {
                WarningKind::MarkedParent => {
                    "is marked for collision and has no mesh, and a mark does not reach the meshes under it; mark those"
                }
                WarningKind::SolidUnderSpawn => "is a spawn, and a mesh under it is solid; name that mesh -noimp",
                WarningKind::Hidden => "is hidden, and its mesh is solid all the same; name it -noimp to leave it out",
                WarningKind::Skinned => {
                    "is skinned, and collides where its node puts it, not its joints; apply the armature"
                }
                WarningKind::Morphed => "has morph weights, and collides without them; apply its shape keys",
            };
            let others = if *count > 1 { format!(" (and {} more)", count - 1) } else { String::new() };
            format!("the level's node {first}{others} {problem}")
        })
    }
}
