class_name TickbackHitbox
extends TickbackData
## A capsule or a box that a shot can hit, placed in the world for one frame.
##
## [method TickbackClient.get_hitboxes] returns the hitboxes, and [TickbackDebugOverlay] draws them.

## The type of object that owns the hitbox.
var target: TickbackHit.Target
## The owner's id, as in [member TickbackHit.target_id].
var target_id: int
## The hitbox's name, such as [code]head[/code].
var part: String
## The hitbox's world transform. The origin is at the centre, and a capsule lies along the Y axis.
var transform: Transform3D
## The size of a box, in metres. For a capsule, Y is the distance between the centres of the two
## rounded ends.
var size: Vector3
## The radius of a capsule, or 0 for a box.
var radius: float
