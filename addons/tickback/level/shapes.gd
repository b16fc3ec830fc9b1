@tool
extends RefCounted
## Collision shapes as triangles: three corners each, clockwise from outside, as Godot has them.

const Native := preload("../native.gd")
const FEWEST_SIDES: int = 8
const MOST_SIDES: int = 96


## A round shape is within [param tolerance] of true, unless it would need too many sides.
static func faces_of(shape: Shape3D, tolerance: float) -> PackedVector3Array:
	if shape is BoxShape3D:
		var box: AABB = AABB(-shape.size / 2, shape.size)
		return _hull(
			PackedVector3Array(range(8).map(func(n: int) -> Vector3: return box.get_endpoint(n)))
		)
	if shape is ConvexPolygonShape3D:
		return _hull(shape.points)
	if shape is ConcavePolygonShape3D:
		return shape.get_faces()
	if shape is HeightMapShape3D:
		return _height_map(shape)
	if shape is SphereShape3D or shape is CapsuleShape3D or shape is CylinderShape3D:
		return _round(shape, tolerance)
	return []


## The part of a plane that is beside or under a box.
static func plane_under(plane: Plane, box: AABB) -> PackedVector3Array:
	var across: Vector3 = Vector3.RIGHT if absf(plane.normal.x) < 0.9 else Vector3.BACK
	var v: Vector3 = across.cross(plane.normal).normalized() * box.size.length() / 2
	var u: Vector3 = plane.normal.cross(v)
	var middle: Vector3 = plane.project(box.get_center())
	var corners: Array[Vector3] = [middle - u - v, middle + u - v, middle - u + v, middle + u + v]
	return [corners[0], corners[1], corners[2], corners[1], corners[3], corners[2]]


static func turned_over(faces: PackedVector3Array) -> PackedVector3Array:
	var turned: PackedVector3Array = faces.duplicate()
	turned.reverse()
	return turned


static func _hull(points: PackedVector3Array) -> PackedVector3Array:
	return turned_over(Native.create("Hull").faces(points))


static func _height_map(shape: HeightMapShape3D) -> PackedVector3Array:
	var faces: PackedVector3Array = []
	var heights: PackedFloat32Array = shape.map_data
	var width: int = shape.map_width
	var start: Vector3 = Vector3(width - 1, 0, shape.map_depth - 1) / -2
	for z: int in shape.map_depth - 1:
		for x: int in width - 1:
			var at: int = z * width + x
			var a: Vector3 = start + Vector3(x, heights[at], z)
			var b: Vector3 = start + Vector3(x + 1, heights[at + 1], z)
			var c: Vector3 = start + Vector3(x, heights[at + width], z + 1)
			var d: Vector3 = start + Vector3(x + 1, heights[at + width + 1], z + 1)
			# A height that is not a number is a hole.
			if is_finite(a.y + b.y + c.y):
				faces.append_array([a, b, c])
			if is_finite(b.y + d.y + c.y):
				faces.append_array([b, d, c])
	return faces


static func _round(shape: Shape3D, tolerance: float) -> PackedVector3Array:
	var radius: float = shape.radius
	var needed: float = PI / acos(maxf(1 - tolerance / maxf(radius, tolerance), 0))
	var sides: int = clampi(ceili(needed / 4) * 4, FEWEST_SIDES, MOST_SIDES)
	# Corners lie outside the true surface by as much as the faces' middles lie inside it.
	var sag: float = radius * (1 - cos(PI / sides))
	if shape is CylinderShape3D:
		var rim: Vector2 = Vector2(radius + sag / 2, shape.height / 2)
		return _lathe([Vector2(0, rim.y), rim, Vector2(rim.x, -rim.y), Vector2(0, -rim.y)], sides)
	var waist: float = shape.height / 2 - radius if shape is CapsuleShape3D else 0.0
	var profile: PackedVector2Array = []
	for ring: int in (sides >> 2) + 1:
		var angle: float = TAU * ring / sides
		profile.append(Vector2(sin(angle), cos(angle)) * (radius + sag) + Vector2(0, waist))
	for ring: int in range(profile.size() - (1 if waist > 0 else 2), -1, -1):
		profile.append(profile[ring] * Vector2(1, -1))
	return _lathe(profile, sides)


## [param profile] has radii and heights, from the top down.
static func _lathe(profile: PackedVector2Array, sides: int) -> PackedVector3Array:
	var faces: PackedVector3Array = []
	for side: int in sides:
		var here: Vector2 = Vector2.from_angle(TAU * side / sides)
		var next: Vector2 = Vector2.from_angle(TAU * ((side + 1) % sides) / sides)
		for ring: int in profile.size() - 1:
			var high: Vector2 = profile[ring]
			var low: Vector2 = profile[ring + 1]
			var a: Vector3 = Vector3(here.x * high.x, high.y, here.y * high.x)
			var b: Vector3 = Vector3(here.x * low.x, low.y, here.y * low.x)
			var c: Vector3 = Vector3(next.x * high.x, high.y, next.y * high.x)
			var d: Vector3 = Vector3(next.x * low.x, low.y, next.y * low.x)
			if high.x > 0:
				faces.append_array([a, b, c])
			if low.x > 0:
				faces.append_array([b, d, c])
	return faces
