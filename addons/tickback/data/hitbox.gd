class_name TickbackHitbox
extends TickbackData
## A capsule or a box that a shot can hit, placed where the scene on screen shows its owner.
##
## [method TickbackClient.get_hitboxes] returns the hitboxes, and [TickbackDebugOverlay] draws them.

## The type of object that owns the hitbox: a player or an entity.
var target: TickbackHit.Target
## The owner's player id or entity id, according to [member target].
var target_id: int
## The hitbox's name, such as [code]head[/code].
var part: String
## The hitbox's world transform. The origin is at the centre, and a capsule lies along the
## transform's own Y axis.
var transform: Transform3D
## The full width, height and depth of a box, in metres. For a capsule, X and Z are 0, and Y is the
## distance between the centres of the two rounded ends.
var size: Vector3
## The radius of a capsule in metres, or 0 for a box.
var radius: float
