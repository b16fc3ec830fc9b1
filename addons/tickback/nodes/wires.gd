extends MeshInstance3D
## Hitboxes as outlines, in the world's own coordinates, through walls.

const SIDES: int = 16

var _material: StandardMaterial3D = StandardMaterial3D.new()
# By size and radius. A room has few different hitboxes.
var _outlines: Dictionary = {}


func _init() -> void:
	_material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	_material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	_material.no_depth_test = true
	_material.albedo_color = Color.CYAN
	material_override = _material
	mesh = ArrayMesh.new()
	top_level = true
	cast_shadow = SHADOW_CASTING_SETTING_OFF


func set_colour(colour: Color) -> void:
	_material.albedo_color = colour


func draw(hitboxes: Array, lines: PackedVector3Array = []) -> void:
	for hitbox: TickbackHitbox in hitboxes:
		var key: Array = [Vector3i((hitbox.size * 1000).round()), hitbox.radius]
		if not key in _outlines:
			_outlines[key] = _capsule(hitbox) if hitbox.radius > 0 else _box(hitbox.size)
		lines.append_array(hitbox.transform * _outlines[key])
	var arrays: Array = []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = lines
	mesh.clear_surfaces()
	if lines:
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_LINES, arrays)


func _capsule(hitbox: TickbackHitbox) -> PackedVector3Array:
	var lines: PackedVector3Array = []
	var top: Vector3 = hitbox.size / 2
	for side: int in SIDES:
		var a: Vector2 = Vector2.from_angle(TAU * side / SIDES) * hitbox.radius
		var b: Vector2 = Vector2.from_angle(TAU * (side + 1) / SIDES) * hitbox.radius
		var end: Vector3 = top if side * 2 < SIDES else -top
		lines.append_array([end + Vector3(a.x, a.y, 0), end + Vector3(b.x, b.y, 0)])
		lines.append_array([end + Vector3(0, a.y, a.x), end + Vector3(0, b.y, b.x)])
		for ring: Vector3 in [top, -top]:
			lines.append_array([ring + Vector3(a.x, 0, a.y), ring + Vector3(b.x, 0, b.y)])
		if side * 4 % SIDES == 0:
			lines.append_array([top + Vector3(a.x, 0, a.y), Vector3(a.x, 0, a.y) - top])
	return lines


func _box(size: Vector3) -> PackedVector3Array:
	var lines: PackedVector3Array = []
	var box: AABB = AABB(-size / 2, size)
	for corner: int in 8:
		for bit: int in [1, 2, 4]:
			if not corner & bit:
				lines.append_array([box.get_endpoint(corner), box.get_endpoint(corner | bit)])
	return lines
