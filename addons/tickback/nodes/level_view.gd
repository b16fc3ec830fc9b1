@icon("../icon.svg")
class_name TickbackLevelView
extends Node3D
## Draws the level that the server has sent, with its lifts, doors and trigger volumes, in plain
## colours.
##
## Use this node until your game has level art of its own, or to see which surfaces the server
## treats as solid.

const _DRAWING := preload("drawing.gd")
# The darkness of the grid lines on the level's surfaces, from 0 to 1.
const _GRID_STRENGTH: float = 0.35

## The client whose level is drawn. Leave this empty if the tree has only one client.
@export var client: TickbackClient
## The colour of the level's static geometry. A change takes effect when the next map loads.
@export var colour: Color = Color("aab4c0")

# The room's settings, which list the movers (lifts and doors) and the volumes for which the meshes
# were built. The client replaces the settings with each map.
var _rules: TickbackRules
var _level_root: Node3D
# The mesh of each lift and door, in the order of the rules' movers.
var _mover_nodes: Array[Node3D] = []


# Registers the node with the client, which then calls _tickback_draw().
func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		_DRAWING.follow(self)


# Rebuilds the meshes if the map has changed, and positions the movers. The client calls this method
# after each update.
func _tickback_draw() -> void:
	if _rules != client.rules:
		_rules = client.rules
		_mover_nodes.clear()
		if _level_root:
			_level_root.queue_free()
		_level_root = _build_level() if _rules else null
	var scene: TickbackScene = client.get_shown_scene()
	if not scene:
		return
	for index: int in mini(_mover_nodes.size(), scene.movers.size()):
		_mover_nodes[index].position = scene.movers[index]


# Adds and returns a child node that holds meshes for the level, the movers and the volumes.
func _build_level() -> Node3D:
	var level_root: Node3D = Node3D.new()
	level_root.top_level = true
	level_root.add_child(
		_DRAWING.solid(_make_mesh(client.get_level_faces()), colour, _GRID_STRENGTH)
	)
	for mover: Dictionary in _rules.movers:
		_mover_nodes.append(
			_DRAWING.solid(_make_mesh(mover["faces"]), Color.GOLDENROD, _GRID_STRENGTH)
		)
		level_root.add_child(_mover_nodes[-1])
	for volume: Dictionary in _rules.volumes:
		var bounds: AABB = volume["bounds"]
		var tint: Color = Color.RED if volume["kind"] == "hurt" else Color.AQUAMARINE
		var box: MeshInstance3D = _DRAWING.ghost(_DRAWING.box(bounds.size), tint)
		box.position = bounds.get_center()
		level_root.add_child(box)
	add_child(level_root)
	return level_root


# Returns a mesh of the triangles in `faces`, which holds three vertices for each triangle.
func _make_mesh(faces: PackedVector3Array) -> ArrayMesh:
	var mesh: ArrayMesh = ArrayMesh.new()
	var arrays: Array = []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = faces
	if faces:
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	return mesh
