@icon("../icon.svg")
class_name TickbackLevelView
extends Node3D
## Draws the level that the server has sent, with its lifts, doors and volumes, in plain colours.
##
## Use it until you have a level of your own, or to see what the server takes to be solid.

const _DRAWN := preload("drawn.gd")
const _GRID: float = 0.35

## Leave it empty if the tree has one client.
@export var client: TickbackClient
## Of the level itself. It is read as a map loads.
@export var colour: Color = Color("aab4c0")

var _rules: TickbackRules
var _parts: Node3D
var _movers: Array[Node3D] = []


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		_DRAWN.follow(self)


func _tickback_draw() -> void:
	if _rules != client.rules:
		_rules = client.rules
		_movers.clear()
		if _parts:
			_parts.queue_free()
		_parts = _build() if _rules else null
	var scene: TickbackScene = client.get_shown_scene()
	for number: int in mini(_movers.size(), scene.movers.size()) if scene else 0:
		_movers[number].position = scene.movers[number]


func _build() -> Node3D:
	var parts: Node3D = Node3D.new()
	parts.top_level = true
	parts.add_child(_DRAWN.solid(_mesh_of(client.get_level_faces()), colour, _GRID))
	for mover: Dictionary in _rules.movers:
		_movers.append(_DRAWN.solid(_mesh_of(mover["faces"]), Color.GOLDENROD, _GRID))
		parts.add_child(_movers[-1])
	for volume: Dictionary in _rules.volumes:
		var bounds: AABB = volume["bounds"]
		var tint: Color = Color.RED if volume["kind"] == "hurt" else Color.AQUAMARINE
		var box: MeshInstance3D = _DRAWN.ghost(_DRAWN.box(bounds.size), tint)
		box.position = bounds.get_center()
		parts.add_child(box)
	add_child(parts)
	return parts


func _mesh_of(faces: PackedVector3Array) -> ArrayMesh:
	var mesh: ArrayMesh = ArrayMesh.new()
	var arrays: Array = []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = faces
	if faces:
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	return mesh
