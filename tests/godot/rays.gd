extends "check.gd"
## Checks that a baked level has the same geometry as Godot's physics.
##
## The check bakes every kind of collider, rotated and nested. The check then casts random rays at
## each collider, both in Godot's physics and in the level that a server sends, and reports how many
## rays agree to within 2 cm.

const RAY_COUNT: int = 1000

var _random: RandomNumberGenerator = RandomNumberGenerator.new()
var _level: Node3D
# Maps the name of each kind of collider to that collider's position.
var _targets: Dictionary = {}


func _run() -> void:
	_random.seed = 19
	_level = add(Node3D.new())
	_add_shapes()
	_add_csg()
	_add_grid()
	_add_non_colliders()
	add(TickbackSpawn.new(), _level, {"position": Vector3(-30, 0, -30)})
	var baker: TickbackBaker = TickbackBaker.new()
	expect(await baker.bake(_level, "res://every.level") == OK, baker.describe())
	var client: TickbackClient = await play(
		host("room.arena.map = 'every.level'"), {"spectator": true}
	)
	var agreed: int = 0
	var hits_by_kind: Dictionary = {}
	for ray: int in RAY_COUNT:
		var kind: String = _targets.keys()[ray % _targets.size()]
		var direction: Vector3 = _random_direction()
		# The ground has no underside in Godot, so it is shot at from above.
		if kind in ["plane", "height map"]:
			direction = Vector3(direction.x, absf(direction.y) + 0.4, direction.z).normalized()
		var from: Vector3 = _targets[kind] + direction * 6
		var to: Vector3 = from + from.direction_to(_targets[kind] + _random_direction()) * 40
		var query: PhysicsRayQueryParameters3D = PhysicsRayQueryParameters3D.create(from, to)
		var godot_point: Vector3 = root.world_3d.direct_space_state.intersect_ray(query).get(
			"position", to
		)
		var tickback_hit: TickbackHit = client.cast(from, to)
		var error_m: float = godot_point.distance_to(tickback_hit.point if tickback_hit else to)
		agreed += int(error_m <= 0.02)
		hits_by_kind[kind] = hits_by_kind.get(kind, 0) + int(godot_point.distance_to(from) < 9)
		if error_m > 0.02:
			figure("ray %d, at %s, is out by" % [ray, kind], error_m)
	for kind: String in hits_by_kind:
		expect(
			hits_by_kind[kind] == 0 if kind == "ghosts" else hits_by_kind[kind] > 15,
			"rays to meet %s: %s" % [kind, hits_by_kind]
		)
	figure("agreed", agreed)
	figure("kinds", _targets.size())
	figure("triangles", baker.triangles)


func _random_direction() -> Vector3:
	return Vector3(_random.randfn(), _random.randfn(), _random.randfn()).normalized()


# Adds and returns a randomly rotated parent node for the collider `kind`, at a free place on a
# grid.
func _add_target(kind: String) -> Node3D:
	_targets[kind] = Vector3(_targets.size() % 4, 1, _targets.size() >> 2) * 18
	var at: Transform3D = Transform3D(
		Basis(_random_direction(), _random.randf() * TAU), _targets[kind]
	)
	return add(Node3D.new(), _level, {"transform": at})


# Sets `properties` on `shape`, and adds a static body with that shape to `parent`. Returns the
# body's CollisionShape3D.
func _add_static_body(parent: Node, shape: Shape3D, properties: Dictionary = {}) -> Node3D:
	for key: String in properties:
		shape.set(key, properties[key])
	var body: Node3D = add(StaticBody3D.new(), parent, {"position": _random_direction() * 0.2})
	return add(CollisionShape3D.new(), body, {"shape": shape, "rotation": _random_direction()})


# Adds a target for each type of collision shape.
func _add_shapes() -> void:
	add(
		CollisionShape3D.new(),
		add(StaticBody3D.new(), _level),
		{"shape": WorldBoundaryShape3D.new()}
	)
	_add_static_body(_add_target("box"), BoxShape3D.new(), {"size": Vector3(1, 2, 3)})
	_add_static_body(_add_target("sphere"), SphereShape3D.new(), {"radius": 1.6})
	_add_static_body(_add_target("capsule"), CapsuleShape3D.new(), {"height": 4, "radius": 0.9})
	_add_static_body(_add_target("cylinder"), CylinderShape3D.new(), {"height": 2.5, "radius": 1.2})
	_add_static_body(_add_target("scaled sphere"), SphereShape3D.new()).get_parent().scale = (
		Vector3.ONE * 3
	)
	var points: PackedVector3Array = range(24).map(
		func(_n: int) -> Vector3: return _random_direction() * 2
	)
	_add_static_body(_add_target("convex"), ConvexPolygonShape3D.new(), {"points": points})
	var ring: TorusMesh = TorusMesh.new()
	ring.outer_radius = 2
	ring.inner_radius = 0.4
	ring.rings = 16
	_add_static_body(_add_target("concave"), ring.create_trimesh_shape())
	var heights: PackedFloat32Array = range(30).map(func(_n: int) -> float: return _random.randf())
	var hills: Dictionary = {"map_width": 6, "map_depth": 5, "map_data": heights}
	var ground: Node3D = _add_static_body(_add_target("height map"), HeightMapShape3D.new(), hills)
	ground.global_basis = Basis(Vector3.UP, 0.7)
	var outline: PackedVector2Array = [
		Vector2(-2, -2), Vector2(2, -2), Vector2(2, 2), Vector2(0, 0.5), Vector2(-2, 2)
	]
	add(
		CollisionPolygon3D.new(),
		add(StaticBody3D.new(), _add_target("polygon")),
		{"polygon": outline}
	)
	_targets["plane"] = Vector3(-20, 0.5, 20)


# Adds targets that are made of CSG nodes.
func _add_csg() -> void:
	var solid: Dictionary = {"use_collision": true}
	var block: Node = add(
		CSGBox3D.new(),
		_add_target("csg with a hole"),
		{"size": Vector3.ONE * 3, "use_collision": true}
	)
	add(
		CSGCylinder3D.new(),
		block,
		{"operation": CSGShape3D.OPERATION_SUBTRACTION, "height": 5, "radius": 0.7}
	)
	var group: Node = add(CSGCombiner3D.new(), _add_target("csg combiner"), solid)
	add(CSGSphere3D.new(), group, {"radius": 1.0})
	add(CSGTorus3D.new(), group, {"outer_radius": 2.0, "position": Vector3.UP * 0.5})
	add(CSGPolygon3D.new(), group, {"position": Vector3.RIGHT})
	add(
		CSGMesh3D.new(),
		_add_target("csg mesh"),
		{"mesh": PrismMesh.new(), "use_collision": true, "scale": Vector3.ONE * 3}
	)


# Adds a GridMap target whose cells have different orientations.
func _add_grid() -> void:
	var library: MeshLibrary = MeshLibrary.new()
	library.create_item(3)
	var slab: BoxShape3D = BoxShape3D.new()
	slab.size = Vector3(1.4, 0.4, 1)
	var beside: Transform3D = Transform3D(Basis(Vector3.RIGHT, 0.4), Vector3(0.2, -0.4, 0))
	library.set_item_shapes(3, [slab, beside, SphereShape3D.new(), Transform3D.IDENTITY])
	var properties: Dictionary = {
		"mesh_library": library, "cell_size": Vector3(1.5, 1.2, 1.5), "cell_center_y": false
	}
	var grid: GridMap = add(GridMap.new(), _add_target("grid map"), properties)
	for cell: int in 8:
		grid.set_cell_item(
			Vector3i(cell & 1, cell >> 1 & 1, cell >> 2) - Vector3i(1, 0, 1), 3, cell * 3
		)


# Adds nodes that must not stop a ray, either in Godot's physics or in the baked level.
func _add_non_colliders() -> void:
	var place: Node3D = _add_target("ghosts")
	_add_static_body(place, SphereShape3D.new(), {"radius": 2}).disabled = true
	_add_static_body(place, SphereShape3D.new(), {"radius": 2}).get_parent().collision_layer = 0
	add(CollisionShape3D.new(), add(Area3D.new(), place), {"shape": BoxShape3D.new()})
	add(CSGBox3D.new(), place)
	add(MeshInstance3D.new(), place, {"mesh": BoxMesh.new()})
