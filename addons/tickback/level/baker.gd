@tool
class_name TickbackBaker
extends RefCounted
## Writes a scene as a level for the server, and checks it as [code]tickback check[/code] does.
##
## It takes every [StaticBody3D], [GridMap] and CSG shape with collision, and each [TickbackMarker].
## A node in the group [code]tickback_ignore[/code] is left out, with all under it. The editor's
## Bake Level button and [code]addons/tickback/bake.gd[/code] both run this.

## The group of nodes that are not baked.
const IGNORED: StringName = &"tickback_ignore"

const _GLB := preload("glb.gd")
const _INSPECTION := preload("inspection.gd")
const _NATIVE := preload("../native.gd")
const _SERVER_FILES := preload("../server_files.gd")
const _SOLIDS := preload("solids.gd")
const _TOLERANCE: float = 0.003
# All of a room's movers have 1,500 triangles between them.
const _MOVER_TOLERANCE: float = 0.02
const _NAME_BYTES: int = 64

## The physics layers that are solid for players and shots.
var collision_mask: int = 0xffffffff
## The file that was written. Read only.
var path: String = ""
## How many the level has, beside its movers'. Read only.
var triangles: int = 0
## Why the bake failed, or why the server would refuse the level. Read only.
var errors: PackedStringArray = []
## What is probably a mistake, such as a spawn inside a wall. Read only.
var warnings: PackedStringArray = []

var _root: Node
var _markers: Array[TickbackMarker] = []
var _mover_solids: Dictionary = {}


## Bakes a scene that is in the tree: await it. The file is beside the scene's own, with the
## extension [code].level[/code], unless [param to] names another. It is binary glTF.
func bake(scene: Node, to: String = "") -> Error:
	path = to if to else scene.scene_file_path.get_basename() + ".level"
	triangles = 0
	errors = []
	warnings = []
	if not _NATIVE.create("Hull"):
		errors.append(_NATIVE.MISSING)
	elif not scene.is_inside_tree() or not (to or scene.scene_file_path):
		errors.append("The scene must be in the tree, and be saved or be given a file to bake to.")
	else:
		# CSG is built at the end of a frame.
		var tree: SceneTree = scene.get_tree()
		await tree.process_frame
		await tree.process_frame
		_write(scene)
	return FAILED if errors else OK


## The outcome, with each error and warning on a line.
func describe() -> String:
	var lines: PackedStringArray = ["Baked %s: %d triangles." % [path, triangles]]
	if errors:
		lines = ["%s is not ready to play." % path]
	for error: String in errors:
		lines.append("error: " + error)
	for warning: String in warnings:
		lines.append("warning: " + warning)
	return "\n".join(lines)


func _write(scene: Node) -> void:
	_root = scene
	_markers = []
	_mover_solids = {}
	var glb: _GLB = _GLB.new()
	var level: _SOLIDS = _SOLIDS.new(_TOLERANCE)
	_gather(scene, level)
	var faces: PackedVector3Array = level.get_faces()
	triangles = floori(faces.size() / 3.0)
	if faces.is_empty():
		errors.append(
			"Nothing collides. Add a StaticBody3D, or turn on a CSG node's Use Collision."
		)
	glb.add({"name": "level"}, faces)
	var names: Dictionary = {}
	for marker: TickbackMarker in _markers:
		_add_marker(marker, glb, names)
	var problem: String = "" if errors else _SERVER_FILES.write(path, glb.to_bytes())
	if problem:
		errors.append(problem)
	if not errors:
		_INSPECTION.run(path, _markers, errors, warnings)


func _gather(node: Node, solids: _SOLIDS) -> void:
	if node.is_in_group(IGNORED):
		return
	if node is TickbackMarker:
		_markers.append(node)
	if node is TickbackMover:
		solids = _SOLIDS.new(_MOVER_TOLERANCE)
		_mover_solids[node] = solids
	elif node is RigidBody3D:
		warnings.append("%s is left out: the server has no rigid bodies." % _root.get_path_to(node))
	elif node is AnimatableBody3D and not solids in _mover_solids.values():
		var advice: String = "%s is baked where it stands. To move it, put it under a TickbackMover."
		warnings.append(advice % _root.get_path_to(node))
	solids.add(node, collision_mask)
	for child: Node in node.get_children():
		_gather(child, solids)


func _add_marker(marker: TickbackMarker, glb: _GLB, names: Dictionary) -> void:
	var faces: PackedVector3Array = []
	var problem: String = marker._problem()
	if marker is TickbackMover:
		faces = _mover_solids[marker].get_faces()
		if faces.is_empty():
			problem = "Nothing under it collides. Give it a StaticBody3D or a CSG node."
	var node: Dictionary = {} if problem else marker._bake(_name_of)
	if node and not marker is TickbackSpawn:
		if node["name"] in names:
			problem = "It and %s would both be %s." % [names[node["name"]], node["name"]]
		names[node["name"]] = _root.get_path_to(marker)
	if problem:
		errors.append("%s: %s" % [_root.get_path_to(marker), problem])
	else:
		glb.add(node, faces)


# The end of its path. It starts with a slash if the server would take it for a spawn's.
func _name_of(node: Node) -> String:
	var text: String = str(_root.get_path_to(node))
	while text.to_utf8_buffer().size() >= _NAME_BYTES:
		text = text.substr(1).strip_edges()
	if text.to_lower().begins_with("spawn"):
		return "/" + text if str(node.get_path()).ends_with("/" + text) else text.substr(1)
	return text
