//! Warnings of what a file's author probably meant otherwise. None changes what is read, since a level's hash is kept.

use std::collections::BTreeMap;

use super::error::quote;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    MarkedParent,
    SolidUnderSpawn,
    Hidden,
    Skinned,
    Morphed,
}

/// For each doubt, the first node that it is about, and how many there are.
#[derive(Default)]
pub(super) struct Doubts(BTreeMap<Doubt, (String, usize)>);

impl Doubts {
    pub(super) fn add(&mut self, doubt: Doubt, name: &str, index: usize) {
        let label = || if name.is_empty() { format!("number {index}") } else { quote(name) };
        self.0.entry(doubt).or_insert_with(|| (label(), 0)).1 += 1;
    }

    pub(super) fn warnings(self) -> impl Iterator<Item = String> {
        self.0.into_iter().map(|(doubt, (first, count))| {
            let problem = match doubt {
                Doubt::MarkedParent => {
                    "is marked for collision and has no mesh, and a mark does not reach the meshes under it; mark those"
                }
                Doubt::SolidUnderSpawn => "is a spawn, and a mesh under it is solid; name that mesh -noimp",
                Doubt::Hidden => "is hidden, and its mesh is solid all the same; name it -noimp to leave it out",
                Doubt::Skinned => "is skinned, and collides where its node puts it, not its joints; apply the armature",
                Doubt::Morphed => "has morph weights, and collides without them; apply its shape keys",
            };
            let others = if count > 1 { format!(" (and {} more)", count - 1) } else { String::new() };
            format!("the level's node {first}{others} {problem}")
        })
    }
}
