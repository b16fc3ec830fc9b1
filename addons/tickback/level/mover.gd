@tool
class_name TickbackMover
extends TickbackMarker
## Marks a lift or a door, which slides along a straight line and back.
##
## The collision shapes under this node move with the mover, and carry the players who stand on
## them. In the game, the node moves itself and its children to the position that the
## [TickbackClient] predicts. The level file identifies a mover by the end of its node path, so bake
## again after renaming the mover or one of its ancestors.

## The types of mover. The type decides how [constant Trigger.PLAYER] detects a player.
enum Kind {
	LIFT,  ## A platform that players ride.
	DOOR,  ## A barrier that slides out of the way.
}
## The events that can start a mover.
enum Trigger {
	## The mover travels back and forth for ever.
	TIMER,
	## The mover starts when a player stands on the lift, or comes within [member reach] of the
	## door.
	PLAYER,
	## The mover starts when a player is inside [member zone].
	ZONE,
	## Only the room's custom rules, which are written in Rust, start the mover.
	RULES,
}

## Whether the mover is a lift or a door.
@export var kind: Kind = Kind.LIFT
## The offset from the start of the mover's path to the far end, in metres along the node's own
## axes.
@export var travel: Vector3 = Vector3(0, 3, 0):
	set(value):
		travel = value
		_update_preview()
## The speed at which the mover travels.
@export_range(0.1, 20, 0.1, "suffix:m/s") var speed: float = 3.0
## The time that the mover waits at each end. A triggered mover waits at the far end until this long
## after the last trigger.
@export_range(0, 60, 0.1, "or_greater", "suffix:s") var wait_time: float = 2.0
## The event that starts the mover.
@export var trigger: Trigger = Trigger.TIMER:
	set(value):
		trigger = value
		_update_preview()
## For [constant Trigger.TIMER], how far through its cycle the mover starts.
@export_range(0, 60, 0.1, "or_greater", "suffix:s") var phase: float = 0.0
## The time from the trigger until the mover starts. A negative value selects the default, which is
## 0.4 s for a lift that a player stands on, and otherwise no delay.
@export_range(-1, 10, 0.05, "suffix:s") var delay: float = -1.0
## For a door with [constant Trigger.PLAYER], the horizontal distance within which a player opens
## the door.
@export_range(0, 100, 0.1, "suffix:m") var reach: float = 3.0
## For [constant Trigger.ZONE], the volume that a player must enter.
@export var zone: TickbackVolume:
	set(value):
		zone = value
		_update_preview()
## The client that moves this node in the game. Leave this empty if the tree has only one client.
@export var client: TickbackClient

# The room's settings, with the list of movers in which `_mover_index` was looked up. The client
# replaces the settings with each map.
var _rules: TickbackRules
# This node's index in the rules' movers, or -1 if the server's level has no such mover.
var _mover_index: int = -1
# The node's current offset from `_start_position`, in metres along the world's axes.
var _offset: Vector3 = Vector3.ZERO
var _start_position: Vector3


# Registers the node with the client, which then calls _tickback_draw().
func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE and not Engine.is_editor_hint():
		_DRAWING.follow(self)


# Moves the node to the mover's position in the client's current frame. The client calls this after
# each update.
func _tickback_draw() -> void:
	if _rules != client.rules:
		_rules = client.rules
		_mover_index = _find_mover_index() if _rules else -1
	var scene: TickbackScene = client.get_shown_scene()
	if not _offset:
		_start_position = global_position
	_offset = scene.movers[_mover_index] if scene and _mover_index >= 0 else Vector3.ZERO
	global_position = _start_position + _offset


# Returns the index of the mover whose name in the level file is the longest match for the end of
# this node's path. Warns and returns -1 if no name matches.
func _find_mover_index() -> int:
	var path: String = str(get_path())
	var best_index: int = -1
	var longest_match: int = 0
	for index: int in _rules.movers.size():
		var baked_name: String = _rules.movers[index]["name"]
		if path.ends_with(baked_name) and baked_name.length() > longest_match:
			best_index = index
			longest_match = baked_name.length()
	if best_index < 0:
		push_warning("The server's level has no %s. Bake it again, and restart the server." % path)
	return best_index


# Returns a small box that marks the far end of the mover's path in the editor.
func _make_preview() -> Node3D:
	var far_end: Node3D = _DRAWING.ghost(_DRAWING.box(Vector3.ONE * 0.4), Color.GOLDENROD)
	far_end.position = travel / scale
	return far_end


# Returns why the mover cannot be written to the level file, or an empty string if it can.
func _get_bake_error() -> String:
	if trigger == Trigger.ZONE and not (zone and zone.kind == TickbackVolume.Kind.ZONE):
		return "Its trigger is a zone, so set Zone to a TickbackVolume of that kind."
	return "" if travel else "Set how far it travels."


# Returns a glTF node whose extras hold the mover's settings. The baker adds the triangles.
# `get_baked_name` returns the name that a Node has in the level file.
func _to_gltf_node(get_baked_name: Callable) -> Dictionary:
	var extras: Dictionary = {
		"tickback": String(Kind.keys()[kind]).to_lower(),
		"travel": _to_array(global_basis.orthonormalized() * travel),
		"speed": speed,
		"wait_ms": roundi(wait_time * 1000),
		"phase_ms": roundi(phase * 1000),
		"trigger": String(Trigger.keys()[trigger]).to_lower(),
	}
	if trigger == Trigger.ZONE:
		extras["trigger"] = get_baked_name.call(zone)
	if trigger == Trigger.PLAYER and kind == Kind.DOOR:
		extras["reach"] = reach
	if delay >= 0:
		extras["delay_ms"] = roundi(delay * 1000)
	return {"name": get_baked_name.call(self), "extras": extras}
