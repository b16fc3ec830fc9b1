@tool
extends RefCounted
## Collects the static collision shapes of a scene as triangles in world coordinates.
##
## [TickbackBaker] makes one collector for the level and one for each lift or door, passes each node
## to [method add], and then reads [method get_faces].

const Shapes := preload("shapes.gd")
## How far an infinite boundary plane extends past all the other shapes, in metres.
const PLANE_MARGIN: float = 50.0

var _faces: PackedVector3Array = []
# The world boundary planes. The planes become triangles last, once the level's bounds are known.
var _planes: Array[Plane] = []
var _tolerance: float
# Maps [shape, scale] to the shape's triangles, because a GridMap uses each shape many times.
var _face_cache: Dictionary = {}


# Makes an empty collector. Round shapes will stay within `tolerance` metres of their true surface.
func _init(tolerance: float) -> void:
	_tolerance = tolerance


## Adds the collision shapes of [param node], if [param node] is a [StaticBody3D], a [GridMap] or a
## root CSG shape on one of the physics layers in [param mask]. The caller visits the node's
## descendants.
func add(node: Node, mask: int) -> void:
	if node is StaticBody3D and node.collision_layer & mask:
		_add_body(node)
	elif node is GridMap and node.mesh_library and node.collision_layer & mask:
		_add_grid(node)
	elif node is CSGShape3D and node.is_root_shape() and node.use_collision:
		var transform_and_mesh: Array = node.get_meshes()
		if transform_and_mesh and node.collision_layer & mask:
			_add_faces(
				transform_and_mesh[1].get_faces(), node.global_transform * transform_and_mesh[0]
			)


## Returns three vertices for each collected triangle. The vertices run anticlockwise when seen from
## outside, which is glTF's winding order.
func get_faces() -> PackedVector3Array:
	var faces: PackedVector3Array = _faces.duplicate()
	if _planes:
		var bounds: AABB = AABB(faces[0] if faces else Vector3.ZERO, Vector3.ZERO)
		for vertex: Vector3 in faces:
			bounds = bounds.expand(vertex)
		for plane: Plane in _planes:
			faces.append_array(Shapes.plane_under(plane, bounds.grow(PLANE_MARGIN)))
	return Shapes.turned_over(faces)


# Adds every enabled shape of `body`.
func _add_body(body: StaticBody3D) -> void:
	for owner_id: int in body.get_shape_owners():
		if body.is_shape_owner_disabled(owner_id):
			continue
		var to_world: Transform3D = body.global_transform * body.shape_owner_get_transform(owner_id)
		for index: int in body.shape_owner_get_shape_count(owner_id):
			_add_shape(body.shape_owner_get_shape(owner_id, index), to_world)


# Adds the shapes of every used cell of `grid`.
func _add_grid(grid: GridMap) -> void:
	var items: PackedInt32Array = grid.mesh_library.get_item_list()
	for cell: Vector3i in grid.get_used_cells():
		if not grid.get_cell_item(cell) in items:
			continue
		var cell_basis: Basis = grid.get_cell_item_basis(cell).scaled(Vector3.ONE * grid.cell_scale)
		var to_world: Transform3D = (
			grid.global_transform * Transform3D(cell_basis, grid.map_to_local(cell))
		)
		var shapes: Array = grid.mesh_library.get_item_shapes(grid.get_cell_item(cell))
		# The array alternates between a shape and that shape's transform.
		for index: int in range(0, shapes.size(), 2):
			_add_shape(shapes[index], to_world * shapes[index + 1])


# Adds the triangles of `shape`, placed by `to_world`. A shape that is scaled up gets more
# triangles.
func _add_shape(shape: Shape3D, to_world: Transform3D) -> void:
	if shape is WorldBoundaryShape3D:
		_planes.append(to_world * shape.plane)
		return
	var axis_scales: Vector3 = to_world.basis.get_scale().abs()
	var scale: float = maxf(snappedf(axis_scales[axis_scales.max_axis_index()], 0.1), 0.1)
	var cache_key: Array = [shape, scale]
	if not cache_key in _face_cache:
		_face_cache[cache_key] = Shapes.faces_of(shape, _tolerance / scale)
	_add_faces(_face_cache[cache_key], to_world)


# Adds `faces`, placed by `to_world`. A mirroring transform reverses the winding order, so mirrored
# triangles are flipped back.
func _add_faces(faces: PackedVector3Array, to_world: Transform3D) -> void:
	var is_mirrored: bool = to_world.basis.determinant() < 0
	_faces.append_array(to_world * (Shapes.turned_over(faces) if is_mirrored else faces))
