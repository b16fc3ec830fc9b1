//! Converts hitboxes to dictionaries for GDScript, in the form that Godot's meshes and debug drawing need.
//!
//! tickback gives a capsule as two end points and a box as two corners. Godot wants a transform at the shape's centre
//! and a size. `TickbackNativeArena` uses this module for the hitboxes in the current scene, in world space, and
//! `room.rs` uses it to describe each kind of entity. A *record* is a dictionary with the fields of a GDScript class.

use godot::prelude::*;
use tickback::arena::{ArenaClient, Entity, Target};
use tickback::geometry::Shape;
use tickback::rewind::Hitbox;

use super::scene::target_type_and_id;
use crate::convert::{body_transform, record};

/// A capsule or a box, described from its centre. Lengths are in metres.
struct CentredShape {
    /// The position of the centre, and the rotation. A capsule lies along the transform's Y axis.
    transform: Transform3D,
    /// The size of a box. For a capsule, Y is the distance between the centres of the two rounded ends.
    size: Vector3,
    /// The radius of a capsule, or 0 for a box.
    radius: f32,
}

impl CentredShape {
    /// Places `shape`, which is relative to a body, by that body's transform `body`. `placed_ends` overrides the two
    /// ends of a capsule, for a caller that already has them in world space, tilted by the player's pitch.
    fn new(shape: &Shape, body: Transform3D, placed_ends: Option<[[f32; 3]; 2]>) -> CentredShape {
        let vector = Vector3::from_array;
        match *shape {
            Shape::Capsule { a, b, radius } => {
                let [a, b] = placed_ends.map_or([body * vector(a), body * vector(b)], |ends| ends.map(vector));
                let up = (b - a).try_normalized().unwrap_or(Vector3::UP);
                let side = up.cross(Vector3::BACK).try_normalized().unwrap_or(Vector3::RIGHT);
                let transform = Transform3D::new(Basis::from_cols(side, up, side.cross(up)), a.lerp(b, 0.5));
                CentredShape { transform, size: Vector3::UP * a.distance_to(b), radius }
            }
            Shape::Cuboid { min, max } => {
                let transform = body.translated_local(vector(min).lerp(vector(max), 0.5));
                CentredShape { transform, size: vector(max) - vector(min), radius: 0.0 }
            }
            _ => CentredShape { transform: body, size: Vector3::ZERO, radius: 0.0 },
        }
    }
}

/// Returns the fields of a `TickbackHitbox` for each hitbox that a shot can hit in the client's scene. A player who is
/// drawn by extrapolation, because a full snapshot left the player out, cannot be hit, and so is left out.
pub(super) fn scene_hitbox_records(arena: &ArenaClient) -> Vec<Variant> {
    let mut records = Vec::new();
    let Some(scene) = arena.scene() else { return records };
    for body in &scene.players {
        if scene.details(body.id).is_some_and(|details| details.is_extrapolated) {
            continue;
        }
        let transform = body_transform(body.position, body.yaw);
        for (hitbox, start, end, _radius) in arena.hitboxes().placed(body) {
            let shape = CentredShape::new(&hitbox.shape, transform, Some([start, end]));
            records.push(world_hitbox_record(Target::Player(body.id), &hitbox.name, &shape));
        }
    }
    for (id, entity) in &scene.entities {
        let transform = body_transform(entity.position, entity.aim.yaw);
        for hitbox in entity_hitboxes(arena, entity) {
            let shape = CentredShape::new(&hitbox.shape, transform, None);
            records.push(world_hitbox_record(Target::Entity(*id), &hitbox.name, &shape));
        }
    }
    records
}

/// Returns the name and the shape of `hitbox`, relative to the body that has the hitbox.
pub(super) fn local_hitbox_record(hitbox: &Hitbox) -> Variant {
    let shape = CentredShape::new(&hitbox.shape, Transform3D::IDENTITY, None);
    record! { part: hitbox.name, transform: shape.transform, size: shape.size.to_array(), radius: shape.radius }
}

/// Returns the hitboxes of the entity's kind.
fn entity_hitboxes<'a>(arena: &'a ArenaClient, entity: &Entity) -> &'a [Hitbox] {
    arena.entity_kinds().get(usize::from(entity.kind)).map_or(&[], |kind| &kind.hitboxes)
}

/// Returns the fields of a `TickbackHitbox` for the hitbox `name` of `owner`, whose `shape` is in world space. `target`
/// is the owner's type, as a value of the enum `TickbackHit.Target`, and `target_id` is the owner's id.
fn world_hitbox_record(owner: Target, name: &str, shape: &CentredShape) -> Variant {
    let (target, target_id) = target_type_and_id(owner);
    record! {
        target: target,
        target_id: target_id,
        part: name,
        transform: shape.transform,
        size: shape.size.to_array(),
        radius: shape.radius,
    }
}
