@tool
class_name TickbackMover
extends TickbackMarker
## A lift or a door. What collides under it slides along a line and back, and carries its riders.
##
## In the game it moves itself, and so its children, to where the client has it. It is known by the
## end of its path, so bake again after renaming it or a node above it.

enum Kind { LIFT, DOOR }
enum Trigger {
	TIMER,  ## It never stops.
	PLAYER,  ## One who stands on a lift, or comes within [member reach] of a door.
	ZONE,  ## A player in [member zone].
	RULES,  ## The room's own rules, in Rust.
}

## What it is.
@export var kind: Kind = Kind.LIFT
## How far it goes, along its own axes.
@export var travel: Vector3 = Vector3(0, 3, 0):
	set(value):
		travel = value
		_refresh()
## On its way.
@export_range(0.1, 20, 0.1, "suffix:m/s") var speed: float = 3.0
## At each end. One with a trigger waits at the far end, until this long after the last.
@export_range(0, 60, 0.1, "or_greater", "suffix:s") var wait_time: float = 2.0
## What starts it.
@export var trigger: Trigger = Trigger.TIMER:
	set(value):
		trigger = value
		_refresh()
## How far through its cycle one on a timer starts.
@export_range(0, 60, 0.1, "or_greater", "suffix:s") var phase: float = 0.0
## From the trigger to the start. Below 0 it is none, or 0.4 s for a lift that is stood on.
@export_range(-1, 10, 0.05, "suffix:s") var delay: float = -1.0
## How near a player must come to a door, sideways.
@export_range(0, 100, 0.1, "suffix:m") var reach: float = 3.0
## For [constant Trigger.ZONE].
@export var zone: TickbackVolume:
	set(value):
		zone = value
		_refresh()
## Leave it empty if the tree has one client.
@export var client: TickbackClient

var _rules: TickbackRules
var _number: int = -1
var _offset: Vector3 = Vector3.ZERO
var _home: Vector3


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE and not Engine.is_editor_hint():
		_DRAWN.follow(self)


func _tickback_draw() -> void:
	if _rules != client.rules:
		_rules = client.rules
		_number = _find_number() if _rules else -1
	var scene: TickbackScene = client.get_shown_scene()
	if not _offset:
		_home = global_position
	_offset = scene.movers[_number] if scene and _number >= 0 else Vector3.ZERO
	global_position = _home + _offset


func _find_number() -> int:
	var path: String = str(get_path())
	var found: int = -1
	var longest: int = 0
	for number: int in _rules.movers.size():
		var baked_name: String = _rules.movers[number]["name"]
		if path.ends_with(baked_name) and baked_name.length() > longest:
			found = number
			longest = baked_name.length()
	if found < 0:
		push_warning("The server's level has no %s. Bake it again, and restart the server." % path)
	return found


func _make_preview() -> Node3D:
	var far_end: Node3D = _DRAWN.ghost(_DRAWN.box(Vector3.ONE * 0.4), Color.GOLDENROD)
	far_end.position = travel / scale
	return far_end


func _problem() -> String:
	if trigger == Trigger.ZONE and not (zone and zone.kind == TickbackVolume.Kind.ZONE):
		return "Its trigger is a zone, so set Zone to a TickbackVolume of that kind."
	return "" if travel else "Set how far it travels."


func _bake(name_of: Callable) -> Dictionary:
	var extras: Dictionary = {
		"tickback": String(Kind.keys()[kind]).to_lower(),
		"travel": _numbers(global_basis.orthonormalized() * travel),
		"speed": speed,
		"wait_ms": roundi(wait_time * 1000),
		"phase_ms": roundi(phase * 1000),
		"trigger": String(Trigger.keys()[trigger]).to_lower(),
	}
	if trigger == Trigger.ZONE:
		extras["trigger"] = name_of.call(zone)
	if trigger == Trigger.PLAYER and kind == Kind.DOOR:
		extras["reach"] = reach
	if delay >= 0:
		extras["delay_ms"] = roundi(delay * 1000)
	return {"name": name_of.call(self), "extras": extras}
