@tool
class_name TickbackVolume
extends TickbackMarker
## A box that acts on the players in it: a jump pad, a teleporter, a ladder or a hazard.

enum Kind {
	PAD,  ## Throws a player.
	TELEPORTER,  ## Moves a player, who keeps its velocity and aim.
	LADDER,  ## It needs a wall within a metre.
	HURT,  ## Deals damage at a touch, and then at each interval.
	ZONE,  ## Does nothing. It can start a [TickbackMover].
}

const _KINDS_THAT_USE: Dictionary = {
	"target": [Kind.PAD, Kind.TELEPORTER],
	"velocity": [Kind.PAD],
	"speed": [Kind.LADDER],
	"damage": [Kind.HURT],
	"interval": [Kind.HURT],
}

## What it does.
@export var kind: Kind = Kind.PAD:
	set(value):
		kind = value
		notify_property_list_changed()
		_refresh()
## Of the box, which has the node at its middle.
@export var size: Vector3 = Vector3(2, 0.4, 2):
	set(value):
		size = value.abs()
		_refresh()
## Where a teleporter puts the feet, or the top of a pad's arc.
@export var target: Node3D:
	set(value):
		target = value
		_refresh()
## What a pad with no target throws at, along the node's own axes. Straight up, it lets a player
## keep its own way.
@export var velocity: Vector3 = Vector3(0, 14, 0)
## Of climbing.
@export_range(0.1, 20, 0.1, "suffix:m/s") var speed: float = 3.0
## Each time.
@export_range(1, 200, 1, "or_greater") var damage: int = 10
## Between one hurt and the next.
@export_range(0.05, 60, 0.05, "suffix:s") var interval: float = 0.5


func _validate_property(property: Dictionary) -> void:
	if not kind in _KINDS_THAT_USE.get(property["name"], [kind]):
		property["usage"] &= ~PROPERTY_USAGE_EDITOR


func _make_preview() -> Node3D:
	return _DRAWN.ghost(_DRAWN.box(size), Color.RED if kind == Kind.HURT else Color.AQUAMARINE)


func _problem() -> String:
	return "A teleporter needs a target." if kind == Kind.TELEPORTER and not target else ""


func _bake(name_of: Callable) -> Dictionary:
	var extras: Dictionary = {"tickback": String(Kind.keys()[kind]).to_lower()}
	if target and kind in _KINDS_THAT_USE["target"]:
		extras["to"] = _numbers(target.global_position)
	elif kind == Kind.PAD:
		var thrown: Vector3 = global_basis.orthonormalized() * velocity
		extras["velocity"] = _numbers(thrown.snapped(Vector3.ONE * 0.001))
	elif kind == Kind.LADDER:
		extras["speed"] = speed
	elif kind == Kind.HURT:
		extras.merge({"damage": damage, "interval_ms": roundi(interval * 1000)})
	# With no mesh, a volume is its node's cube from -1 to 1.
	var cube: Transform3D = global_transform.scaled_local(size / 2)
	var matrix: Array = []
	for axis: int in 3:
		matrix += _numbers(cube.basis[axis]) + [0]
	matrix += _numbers(cube.origin) + [1]
	return {"name": name_of.call(self), "matrix": matrix, "extras": extras}
