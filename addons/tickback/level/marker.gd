@tool
@icon("../icon.svg")
class_name TickbackMarker
extends Marker3D
## The base of the nodes that [TickbackBaker] writes into a level. None is seen in the game.

const _DRAWN := preload("../nodes/drawn.gd")

var _preview: Node3D


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		_refresh()


func _refresh() -> void:
	if not Engine.is_editor_hint() or not is_inside_tree():
		return
	if _preview:
		_preview.queue_free()
	_preview = _make_preview()
	if _preview:
		add_child(_preview, false, INTERNAL_MODE_BACK)
	update_configuration_warnings()


func _make_preview() -> Node3D:
	return null


func _get_configuration_warnings() -> PackedStringArray:
	var problem: String = _problem()
	return [problem] if problem else []


## What would stop the bake.
func _problem() -> String:
	return ""


## Its glTF node. [param name_of] gives any node's name in the level.
func _bake(name_of: Callable) -> Dictionary:
	return {"name": name_of.call(self), "translation": _numbers(global_position)}


static func _numbers(vector: Vector3) -> Array:
	return [vector.x, vector.y, vector.z]
