@tool
@icon("../icon.svg")
class_name TickbackMarker
extends Marker3D
## The base class of the nodes that place spawns, pickups, flags, trigger volumes, lifts and doors
## in a level.
##
## [TickbackBaker] writes ("bakes") each marker into the level file, which the server loads. A
## marker shows a preview shape in the editor, and draws nothing in the game.

const _DRAWING := preload("../nodes/drawing.gd")

var _preview: Node3D


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		_update_preview()


# Rebuilds the preview shape and the configuration warnings. Does nothing outside the editor.
func _update_preview() -> void:
	if not Engine.is_editor_hint() or not is_inside_tree():
		return
	if _preview:
		_preview.queue_free()
	_preview = _make_preview()
	if _preview:
		add_child(_preview, false, INTERNAL_MODE_BACK)
	update_configuration_warnings()


# Returns a new node to show in the editor, or null for no preview. Subclasses override this method.
func _make_preview() -> Node3D:
	return null


func _get_configuration_warnings() -> PackedStringArray:
	var problem: String = _get_bake_error()
	return [problem] if problem else []


# Returns the reason why this marker cannot be baked, or an empty string if the marker is valid.
func _get_bake_error() -> String:
	return ""


# Returns the glTF node that represents this marker in the level file. `get_baked_name` takes any
# Node and returns that node's name in the level file.
func _to_gltf_node(get_baked_name: Callable) -> Dictionary:
	return {"name": get_baked_name.call(self), "translation": _to_array(global_position)}


# Returns `vector` as an array of three numbers, which is the form that glTF uses.
static func _to_array(vector: Vector3) -> Array:
	return [vector.x, vector.y, vector.z]
