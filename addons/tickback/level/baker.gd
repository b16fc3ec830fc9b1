@tool
class_name TickbackBaker
extends RefCounted
## Bakes a Godot scene into a level file for the server, and validates the file as
## [code]tickback check[/code] does.
##
## The baker collects every [StaticBody3D], [GridMap] and CSG shape that has collision, and every
## [TickbackMarker], which places a spawn, a pickup, a flag, a trigger volume or a mover (a lift or
## a door). A node in the group [code]tickback_ignore[/code] is left out, together with its
## descendants. The editor's Bake Level button and [code]addons/tickback/bake.gd[/code] both use
## this class.

## The group for nodes that the baker should leave out.
const IGNORED: StringName = &"tickback_ignore"

const _GLB := preload("glb.gd")
const _VALIDATION := preload("validation.gd")
const _NATIVE := preload("../native.gd")
const _SERVER_FILES := preload("../server_files.gd")
const _SOLIDS := preload("solids.gd")
# How far the triangles of a round shape may be from the true surface.
const _LEVEL_TOLERANCE_M: float = 0.003
# Movers get a coarser tolerance, because all of a room's movers share a limit of 1,500 triangles.
const _MOVER_TOLERANCE_M: float = 0.02
# A node's name in the level must be shorter than this.
const _NAME_LIMIT_BYTES: int = 64

## The physics layers to bake. Shapes on these layers become solid for players and shots.
var collision_mask: int = 0xffffffff
## The path of the level file of the last bake. Read only.
var path: String = ""
## The number of triangles in the baked level, not counting movers. Read only.
var triangles: int = 0
## The reasons why the last bake failed, or why the server would refuse the level. Read only.
var errors: PackedStringArray = []
## The likely mistakes that the last bake found, such as a spawn inside a wall. Read only.
var warnings: PackedStringArray = []

var _scene_root: Node
var _markers: Array[TickbackMarker] = []
# Maps each TickbackMover to the collector of the shapes under that mover.
var _solids_by_mover: Dictionary = {}


## Bakes [param scene], which must be in the tree, into a binary glTF file. Call this coroutine with
## [code]await[/code]. The file is written to the path [param to], or by default beside the scene's
## file with the extension [code].level[/code]. Returns [constant OK], or [constant FAILED] with the
## reasons in [member errors].
func bake(scene: Node, to: String = "") -> Error:
	path = to if to else scene.scene_file_path.get_basename() + ".level"
	triangles = 0
	errors = []
	warnings = []
	# Creating any native object shows whether the native library is loaded.
	if not _NATIVE.create("Hull"):
		errors.append(_NATIVE.MISSING)
	elif not scene.is_inside_tree() or not (to or scene.scene_file_path):
		errors.append("The scene must be in the tree, and be saved or be given a file to bake to.")
	else:
		# Godot builds CSG meshes at the end of a frame, so wait until a whole frame has passed.
		var tree: SceneTree = scene.get_tree()
		await tree.process_frame
		await tree.process_frame
		_write_level(scene)
	return FAILED if errors else OK


## Returns a report of the last bake, with one line for each error and warning.
func describe() -> String:
	var lines: PackedStringArray = ["Baked %s: %d triangles." % [path, triangles]]
	if errors:
		lines = ["%s is not ready to play." % path]
	for error: String in errors:
		lines.append("error: " + error)
	for warning: String in warnings:
		lines.append("warning: " + warning)
	return "\n".join(lines)


# Collects the shapes and markers of `scene`, writes the level file, and validates the file.
func _write_level(scene: Node) -> void:
	_scene_root = scene
	_markers = []
	_solids_by_mover = {}
	var glb: _GLB = _GLB.new()
	var level_solids: _SOLIDS = _SOLIDS.new(_LEVEL_TOLERANCE_M)
	_collect(scene, level_solids)
	var faces: PackedVector3Array = level_solids.get_faces()
	triangles = floori(faces.size() / 3.0)
	if faces.is_empty():
		errors.append(
			"Nothing collides. Add a StaticBody3D, or turn on a CSG node's Use Collision."
		)
	glb.add({"name": "level"}, faces)
	var paths_by_name: Dictionary = {}
	for marker: TickbackMarker in _markers:
		_add_marker(marker, glb, paths_by_name)
	var problem: String = "" if errors else _SERVER_FILES.write(path, glb.to_bytes())
	if problem:
		errors.append(problem)
	if not errors:
		_VALIDATION.run(path, _markers, errors, warnings)


# Adds the shapes of `node` and its descendants to `solids`, and remembers each marker. The shapes
# under a mover go to a separate collector.
func _collect(node: Node, solids: _SOLIDS) -> void:
	if node.is_in_group(IGNORED):
		return
	if node is TickbackMarker:
		_markers.append(node)
	if node is TickbackMover:
		solids = _SOLIDS.new(_MOVER_TOLERANCE_M)
		_solids_by_mover[node] = solids
	elif node is RigidBody3D:
		warnings.append(
			"%s is left out: the server has no rigid bodies." % _scene_root.get_path_to(node)
		)
	elif node is AnimatableBody3D and not solids in _solids_by_mover.values():
		var advice: String = "%s is baked where it stands. To move it, put it under a TickbackMover."
		warnings.append(advice % _scene_root.get_path_to(node))
	solids.add(node, collision_mask)
	for child: Node in node.get_children():
		_collect(child, solids)


# Adds `marker` to `glb`, or records an error. `paths_by_name` maps each baked name to the path of
# the node that took the name, to detect duplicates. Only spawns may share a name.
func _add_marker(marker: TickbackMarker, glb: _GLB, paths_by_name: Dictionary) -> void:
	var faces: PackedVector3Array = []
	var problem: String = marker._get_bake_error()
	if marker is TickbackMover:
		faces = _solids_by_mover[marker].get_faces()
		if faces.is_empty():
			problem = "Nothing under it collides. Give it a StaticBody3D or a CSG node."
	var gltf_node: Dictionary = {} if problem else marker._to_gltf_node(_get_baked_name)
	if gltf_node and not marker is TickbackSpawn:
		if gltf_node["name"] in paths_by_name:
			problem = (
				"It and %s would both be %s."
				% [paths_by_name[gltf_node["name"]], gltf_node["name"]]
			)
		paths_by_name[gltf_node["name"]] = _scene_root.get_path_to(marker)
	if problem:
		errors.append("%s: %s" % [_scene_root.get_path_to(marker), problem])
	else:
		glb.add(gltf_node, faces)


# Returns the name of `node` in the level file, which is as much of the end of the node's path as
# fits. The server treats a name that starts with "spawn" as a spawn point, so such a name gains the
# slash that precedes it in the path, or else loses its first letter.
func _get_baked_name(node: Node) -> String:
	var baked_name: String = str(_scene_root.get_path_to(node))
	while baked_name.to_utf8_buffer().size() >= _NAME_LIMIT_BYTES:
		baked_name = baked_name.substr(1).strip_edges()
	if baked_name.to_lower().begins_with("spawn"):
		return (
			"/" + baked_name
			if str(node.get_path()).ends_with("/" + baked_name)
			else baked_name.substr(1)
		)
	return baked_name
