@tool
extends RefCounted
## Converts Godot's collision shapes to triangles, for the level baker.
##
## Every function returns three vertices for each triangle. The vertices run clockwise when seen
## from outside, which is Godot's winding order.

const Native := preload("../native.gd")
## The smallest number of sides around a sphere, a capsule or a cylinder.
const FEWEST_SIDES: int = 8
## The largest number of sides around a sphere, a capsule or a cylinder.
const MOST_SIDES: int = 96


## Returns the triangles of [param shape] in the shape's local coordinates, or an empty array for an
## unsupported shape. A round shape stays within [param tolerance] metres of its true surface,
## unless that would need more than [constant MOST_SIDES] sides.
static func faces_of(shape: Shape3D, tolerance: float) -> PackedVector3Array:
	if shape is BoxShape3D:
		return _triangulate_box(shape)
	if shape is ConvexPolygonShape3D:
		return _triangulate_hull(shape.points)
	if shape is ConcavePolygonShape3D:
		return shape.get_faces()
	if shape is HeightMapShape3D:
		return _triangulate_height_map(shape)
	if shape is SphereShape3D or shape is CapsuleShape3D or shape is CylinderShape3D:
		return _triangulate_round_shape(shape, tolerance)
	return []


## Returns two triangles that form a square on the infinite [param plane]. The square is large
## enough to cover the projection of [param box] onto the plane.
static func plane_under(plane: Plane, box: AABB) -> PackedVector3Array:
	var reference_axis: Vector3 = Vector3.RIGHT if absf(plane.normal.x) < 0.9 else Vector3.BACK
	var v: Vector3 = reference_axis.cross(plane.normal).normalized() * box.size.length() / 2
	var u: Vector3 = plane.normal.cross(v)
	var centre: Vector3 = plane.project(box.get_center())
	var corners: Array[Vector3] = [centre - u - v, centre + u - v, centre - u + v, centre + u + v]
	return [corners[0], corners[1], corners[2], corners[1], corners[3], corners[2]]


## Returns a copy of [param faces] in which every triangle has the opposite winding order.
static func turned_over(faces: PackedVector3Array) -> PackedVector3Array:
	var flipped: PackedVector3Array = faces.duplicate()
	flipped.reverse()
	return flipped


static func _triangulate_box(shape: BoxShape3D) -> PackedVector3Array:
	var box: AABB = AABB(-shape.size / 2, shape.size)
	var corners: PackedVector3Array = []
	for index: int in 8:
		corners.append(box.get_endpoint(index))
	return _triangulate_hull(corners)


# Returns the triangles of the convex hull of `points`.
static func _triangulate_hull(points: PackedVector3Array) -> PackedVector3Array:
	# The native library returns anticlockwise triangles.
	return turned_over(Native.create("Hull").faces(points))


# Returns two triangles for each cell of the height map, which is centred on the origin.
static func _triangulate_height_map(shape: HeightMapShape3D) -> PackedVector3Array:
	var faces: PackedVector3Array = []
	var heights: PackedFloat32Array = shape.map_data
	var width: int = shape.map_width
	var start: Vector3 = Vector3(width - 1, 0, shape.map_depth - 1) / -2
	for z: int in shape.map_depth - 1:
		for x: int in width - 1:
			var index: int = z * width + x
			var a: Vector3 = start + Vector3(x, heights[index], z)
			var b: Vector3 = start + Vector3(x + 1, heights[index + 1], z)
			var c: Vector3 = start + Vector3(x, heights[index + width], z + 1)
			var d: Vector3 = start + Vector3(x + 1, heights[index + width + 1], z + 1)
			# A height of NaN marks a hole in the terrain.
			if is_finite(a.y + b.y + c.y):
				faces.append_array([a, b, c])
			if is_finite(b.y + d.y + c.y):
				faces.append_array([b, d, c])
	return faces


# Returns the triangles of a sphere, a capsule or a cylinder, to within `tolerance` metres.
static func _triangulate_round_shape(shape: Shape3D, tolerance: float) -> PackedVector3Array:
	var radius: float = shape.radius
	var sides_needed: float = PI / acos(maxf(1 - tolerance / maxf(radius, tolerance), 0))
	var sides: int = clampi(ceili(sides_needed / 4) * 4, FEWEST_SIDES, MOST_SIDES)
	# Push the vertices outside the true surface by as much as the faces' centres lie inside.
	var sagitta: float = radius * (1 - cos(PI / sides))
	if shape is CylinderShape3D:
		var rim: Vector2 = Vector2(radius + sagitta / 2, shape.height / 2)
		return _revolve([Vector2(0, rim.y), rim, Vector2(rim.x, -rim.y), Vector2(0, -rim.y)], sides)
	var half_shaft: float = shape.height / 2 - radius if shape is CapsuleShape3D else 0.0
	var profile: PackedVector2Array = []
	# The upper half is a quarter of a circle, from the pole to the equator.
	for ring: int in (sides >> 2) + 1:
		var angle: float = TAU * ring / sides
		profile.append(
			Vector2(sin(angle), cos(angle)) * (radius + sagitta) + Vector2(0, half_shaft)
		)
	# The lower half mirrors the upper half. A sphere's two halves share the equator.
	var first_mirrored_ring: int = profile.size() - (1 if half_shaft > 0 else 2)
	for ring: int in range(first_mirrored_ring, -1, -1):
		profile.append(profile[ring] * Vector2(1, -1))
	return _revolve(profile, sides)


# Returns the surface made by revolving `profile` about the Y axis in `sides` steps. Each point of
# `profile` is a radius (X) and a height (Y), and the points run from the top down.
static func _revolve(profile: PackedVector2Array, sides: int) -> PackedVector3Array:
	var faces: PackedVector3Array = []
	for side: int in sides:
		var direction: Vector2 = Vector2.from_angle(TAU * side / sides)
		var next_direction: Vector2 = Vector2.from_angle(TAU * ((side + 1) % sides) / sides)
		for ring: int in profile.size() - 1:
			var upper: Vector2 = profile[ring]
			var lower: Vector2 = profile[ring + 1]
			var a: Vector3 = Vector3(direction.x * upper.x, upper.y, direction.y * upper.x)
			var b: Vector3 = Vector3(direction.x * lower.x, lower.y, direction.y * lower.x)
			var c: Vector3 = Vector3(
				next_direction.x * upper.x, upper.y, next_direction.y * upper.x
			)
			var d: Vector3 = Vector3(
				next_direction.x * lower.x, lower.y, next_direction.y * lower.x
			)
			if upper.x > 0:
				faces.append_array([a, b, c])
			if lower.x > 0:
				faces.append_array([b, d, c])
	return faces
