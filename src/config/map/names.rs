//! Reads the meaning of a glTF node from its name, for the map loader.
//!
//! A name can have one of Godot's import suffixes, such as `-col` or `-noimp`. A name that starts with `spawn` makes a
//! spawn point, and can give a team, as in `spawn_team1`.

use super::error::{Cause, Result, quote};

/// The part that a node plays in the level, according to its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NodeRole {
    /// The node is left out, with everything under it.
    Removed,
    /// The node is marked for collision.
    Collider,
    /// The node is a navigation mesh or an occluder, so its own mesh is neither visible nor solid.
    Helper,
    /// The node is a spawn point, or a group of spawn points.
    Spawn,
    /// The name has no special meaning. The node's mesh is solid unless other nodes are marked for collision.
    Plain,
}

/// Returns the role that `name` gives to a node or a mesh. Case does not matter.
pub(super) fn role(name: &str) -> NodeRole {
    let name = name.to_ascii_lowercase();
    let has = |suffixes: &[&str]| suffixes.iter().any(|suffix| has_suffix(&name, suffix));
    if has(&["noimp"]) {
        NodeRole::Removed
    } else if has(&["col", "colonly", "convcol", "convcolonly"]) {
        NodeRole::Collider
    } else if has(&["navmesh", "occonly"]) {
        NodeRole::Helper
    } else if spawn_label(&name).is_some() {
        NodeRole::Spawn
    } else {
        NodeRole::Plain
    }
}

/// Returns whether `name` has the import `suffix` by Godot's rules. The suffix can follow a `$` anywhere in the name.
/// It can also follow a `-` or `_` at the end of the name, before any number that an editor adds to a duplicate, as in
/// `wall-col.001`.
fn has_suffix(name: &str, suffix: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c <= ' ' || matches!(c, '.' | '_'));
    stem.strip_suffix(suffix).is_some_and(|before| before.ends_with(['-', '_']))
        || stem.split('$').skip(1).any(|after| after.starts_with(suffix))
}

/// Returns the rest of a lower-case `name` that starts with `spawn` or `spawnpoint`. Returns `None` for any other name,
/// and for a longer word such as `spawner`.
fn spawn_label(name: &str) -> Option<&str> {
    let label = name.strip_prefix("spawn")?;
    let label = label.strip_prefix("point").unwrap_or(label);
    (label.starts_with("team") || !label.starts_with(char::is_alphabetic)).then_some(label)
}

/// Returns the team's number in a spawn's `name`, or `None` if the name lacks the word `team`. It is an error if no
/// number from 0 to 255 follows that word.
pub(super) fn team(name: &str) -> Result<Option<u8>> {
    let lower = name.to_ascii_lowercase();
    let label = spawn_label(&lower).unwrap_or_default();
    let starts_word = |offset: usize| !label[..offset].ends_with(char::is_alphabetic);
    let Some((offset, word)) = label.match_indices("team").find(|&(offset, _)| starts_word(offset)) else {
        return Ok(None);
    };
    // A full stop is not a separator, because Blender adds the `.001` in `spawn_team.001` to number a duplicate.
    let after = label[offset + word.len()..].trim_start_matches(['_', '-', ' ']);
    let digits = after.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    digits.parse().map(Some).map_err(|_| Cause::Team(quote(name)))
}
