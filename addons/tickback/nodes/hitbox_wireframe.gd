extends MeshInstance3D
## Draws hitboxes as wireframes that are visible through walls.
##
## [TickbackDebugOverlay] uses one of these nodes for the live hitboxes and another for the last
## shot. The node draws in world coordinates, and ignores its parent's transform.

## The number of line segments in each circle of a capsule.
const SIDES: int = 16

var _material: StandardMaterial3D = StandardMaterial3D.new()
# Maps [size in millimetres, radius] to an outline. The cache stays small, because a room has few
# different hitboxes.
var _outline_cache: Dictionary = {}


func _init() -> void:
	_material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	_material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	_material.no_depth_test = true
	_material.albedo_color = Color.CYAN
	material_override = _material
	mesh = ArrayMesh.new()
	top_level = true
	cast_shadow = SHADOW_CASTING_SETTING_OFF


## Sets the colour of every line.
func set_colour(colour: Color) -> void:
	_material.albedo_color = colour


## Replaces the drawing with the outlines of [param hitboxes], an array of [TickbackHitbox].
## [param lines] holds extra line segments as pairs of points, and this method appends the outlines
## to that array.
func draw(hitboxes: Array, lines: PackedVector3Array = []) -> void:
	for hitbox: TickbackHitbox in hitboxes:
		var key: Array = [Vector3i((hitbox.size * 1000).round()), hitbox.radius]
		if not key in _outline_cache:
			_outline_cache[key] = (
				_make_capsule_outline(hitbox)
				if hitbox.radius > 0
				else _make_box_outline(hitbox.size)
			)
		lines.append_array(hitbox.transform * _outline_cache[key])
	var arrays: Array = []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = lines
	mesh.clear_surfaces()
	if lines:
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_LINES, arrays)


# Returns the line segments of a capsule, as pairs of points in the hitbox's local coordinates.
func _make_capsule_outline(hitbox: TickbackHitbox) -> PackedVector3Array:
	var lines: PackedVector3Array = []
	var top: Vector3 = hitbox.size / 2
	for side: int in SIDES:
		var a: Vector2 = Vector2.from_angle(TAU * side / SIDES) * hitbox.radius
		var b: Vector2 = Vector2.from_angle(TAU * (side + 1) / SIDES) * hitbox.radius
		var cap_centre: Vector3 = top if side * 2 < SIDES else -top
		lines.append_array([cap_centre + Vector3(a.x, a.y, 0), cap_centre + Vector3(b.x, b.y, 0)])
		lines.append_array([cap_centre + Vector3(0, a.y, a.x), cap_centre + Vector3(0, b.y, b.x)])
		for ring_centre: Vector3 in [top, -top]:
			lines.append_array(
				[ring_centre + Vector3(a.x, 0, a.y), ring_centre + Vector3(b.x, 0, b.y)]
			)
		# Four straight lines join the two ends.
		if side * 4 % SIDES == 0:
			lines.append_array([top + Vector3(a.x, 0, a.y), Vector3(a.x, 0, a.y) - top])
	return lines


# Returns the twelve edges of a box that is centred on the origin, as pairs of points.
func _make_box_outline(size: Vector3) -> PackedVector3Array:
	var lines: PackedVector3Array = []
	var box: AABB = AABB(-size / 2, size)
	# An edge joins two corners whose indices differ in exactly one bit.
	for corner: int in 8:
		for bit: int in [1, 2, 4]:
			if not corner & bit:
				lines.append_array([box.get_endpoint(corner), box.get_endpoint(corner | bit)])
	return lines
