@tool
class_name TickbackVolume
extends TickbackMarker
## Marks a trigger volume: a box that acts on the players inside it.
##
## A volume is a jump pad, a teleporter, a ladder, a hazard or a plain zone. [TickbackBaker] writes
## the marker into the level file.

## The effects that a volume can have on a player.
enum Kind {
	## A jump pad, which launches the player.
	PAD,
	## Moves the player to [member target]. The player's velocity and aim do not change.
	TELEPORTER,
	## Lets the player climb. A ladder needs a wall within one metre.
	LADDER,
	## Deals [member damage] on first contact, and again after each [member interval].
	HURT,
	## Has no effect on the player. A zone can trigger a [TickbackMover], which is a lift or a door.
	ZONE,
}

# The kinds of volume that use each property. Every kind uses the properties that are not listed.
const _KINDS_BY_PROPERTY: Dictionary = {
	"target": [Kind.PAD, Kind.TELEPORTER],
	"velocity": [Kind.PAD],
	"speed": [Kind.LADDER],
	"damage": [Kind.HURT],
	"interval": [Kind.HURT],
}

## The effect that the volume has on a player.
@export var kind: Kind = Kind.PAD:
	set(value):
		kind = value
		notify_property_list_changed()
		_update_preview()
## The size of the box in metres, which is centred on this node.
@export var size: Vector3 = Vector3(2, 0.4, 2):
	set(value):
		size = value.abs()
		_update_preview()
## For a teleporter, the destination of the player's feet. For a jump pad, the top of the player's
## arc.
@export var target: Node3D:
	set(value):
		target = value
		_update_preview()
## For a jump pad with no [member target], the launch velocity in metres per second, along the
## node's own axes. If the velocity points straight up, the player's horizontal motion is kept.
@export var velocity: Vector3 = Vector3(0, 14, 0)
## For a ladder, the climbing speed.
@export_range(0.1, 20, 0.1, "suffix:m/s") var speed: float = 3.0
## For a hazard, the damage that is dealt each time.
@export_range(1, 200, 1, "or_greater") var damage: int = 10
## For a hazard, the time between one dose of damage and the next.
@export_range(0.05, 60, 0.05, "suffix:s") var interval: float = 0.5


# Hides from the inspector each property that this kind of volume does not use.
func _validate_property(property: Dictionary) -> void:
	if not kind in _KINDS_BY_PROPERTY.get(property["name"], [kind]):
		property["usage"] &= ~PROPERTY_USAGE_EDITOR


# Returns a translucent box of the volume's size to show in the editor.
func _make_preview() -> Node3D:
	return _DRAWING.ghost(_DRAWING.box(size), Color.RED if kind == Kind.HURT else Color.AQUAMARINE)


# Returns why the volume cannot be written to the level file, or an empty string if it can.
func _get_bake_error() -> String:
	return "A teleporter needs a target." if kind == Kind.TELEPORTER and not target else ""


# Returns a glTF node whose matrix describes the box, and whose extras hold the volume's settings.
# `get_baked_name` returns the name that a Node has in the level file.
func _to_gltf_node(get_baked_name: Callable) -> Dictionary:
	var extras: Dictionary = {"tickback": String(Kind.keys()[kind]).to_lower()}
	if target and kind in _KINDS_BY_PROPERTY["target"]:
		extras["to"] = _to_array(target.global_position)
	elif kind == Kind.PAD:
		var world_velocity: Vector3 = global_basis.orthonormalized() * velocity
		extras["velocity"] = _to_array(world_velocity.snapped(Vector3.ONE * 0.001))
	elif kind == Kind.LADDER:
		extras["speed"] = speed
	elif kind == Kind.HURT:
		extras.merge({"damage": damage, "interval_ms": roundi(interval * 1000)})
	# The server reads a volume without a mesh as the cube from -1 to 1, transformed by the node.
	var cube: Transform3D = global_transform.scaled_local(size / 2)
	var matrix: Array = []
	for axis: int in 3:
		matrix += _to_array(cube.basis[axis]) + [0]
	matrix += _to_array(cube.origin) + [1]
	return {"name": get_baked_name.call(self), "matrix": matrix, "extras": extras}
