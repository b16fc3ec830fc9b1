@tool
extends RefCounted
## Gathers what Godot's physics collides with and never moves, in the world's coordinates.

const Shapes := preload("shapes.gd")
## How far a boundary plane reaches past everything else.
const PLANE_MARGIN: float = 50.0

var _faces: PackedVector3Array = []
var _planes: Array[Plane] = []
var _tolerance: float
# By shape and scale. A GridMap uses each many times.
var _known: Dictionary = {}


## [param tolerance] is how far from true a round shape may be.
func _init(tolerance: float) -> void:
	_tolerance = tolerance


## Adds the node's own shapes, if it has any on these layers.
func add(node: Node, mask: int) -> void:
	if node is StaticBody3D and node.collision_layer & mask:
		_add_body(node)
	elif node is GridMap and node.mesh_library and node.collision_layer & mask:
		_add_grid(node)
	elif node is CSGShape3D and node.is_root_shape() and node.use_collision:
		var placed: Array = node.get_meshes()
		if placed and node.collision_layer & mask:
			_add_faces(placed[1].get_faces(), node.global_transform * placed[0])


## Three corners for each triangle, anticlockwise from outside, as glTF has them.
func get_faces() -> PackedVector3Array:
	var all: PackedVector3Array = _faces.duplicate()
	var bounds: AABB = AABB(all[0] if all else Vector3.ZERO, Vector3.ZERO)
	for corner: Vector3 in all if _planes else PackedVector3Array():
		bounds = bounds.expand(corner)
	for plane: Plane in _planes:
		all.append_array(Shapes.plane_under(plane, bounds.grow(PLANE_MARGIN)))
	return Shapes.turned_over(all)


func _add_body(body: StaticBody3D) -> void:
	for owner_id: int in body.get_shape_owners():
		if body.is_shape_owner_disabled(owner_id):
			continue
		var at: Transform3D = body.global_transform * body.shape_owner_get_transform(owner_id)
		for index: int in body.shape_owner_get_shape_count(owner_id):
			_add_shape(body.shape_owner_get_shape(owner_id, index), at)


func _add_grid(grid: GridMap) -> void:
	var items: PackedInt32Array = grid.mesh_library.get_item_list()
	for cell: Vector3i in grid.get_used_cells():
		if not grid.get_cell_item(cell) in items:
			continue
		var turn: Basis = grid.get_cell_item_basis(cell).scaled(Vector3.ONE * grid.cell_scale)
		var at: Transform3D = grid.global_transform * Transform3D(turn, grid.map_to_local(cell))
		var shapes: Array = grid.mesh_library.get_item_shapes(grid.get_cell_item(cell))
		for index: int in range(0, shapes.size(), 2):
			_add_shape(shapes[index], at * shapes[index + 1])


func _add_shape(shape: Shape3D, at: Transform3D) -> void:
	if shape is WorldBoundaryShape3D:
		_planes.append(at * shape.plane)
		return
	var stretch: Vector3 = at.basis.get_scale().abs()
	var scale: float = maxf(snappedf(stretch[stretch.max_axis_index()], 0.1), 0.1)
	if not [shape, scale] in _known:
		_known[[shape, scale]] = Shapes.faces_of(shape, _tolerance / scale)
	_add_faces(_known[[shape, scale]], at)


func _add_faces(faces: PackedVector3Array, at: Transform3D) -> void:
	_faces.append_array(at * (Shapes.turned_over(faces) if at.basis.determinant() < 0 else faces))
