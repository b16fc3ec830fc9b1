extends Control
## The crosshair, its hit marker, and an arc towards whatever hurts.

## The weapon's cone, as half of its angle. Below 0 there is no crosshair.
var spread_degrees: float = -1.0

var _marker: float = 0.0
var _pain: float = 0.0
var _pain_from: Vector3


func mark_hit() -> void:
	_marker = 1.0


func mark_pain(from: Vector3) -> void:
	_pain = 1.0
	_pain_from = from


func _process(delta: float) -> void:
	_marker = move_toward(_marker, 0, delta * 4)
	_pain = move_toward(_pain, 0, delta * 1.5)
	queue_redraw()


func _draw() -> void:
	var camera: Camera3D = get_viewport().get_camera_3d()
	var middle: Vector2 = size / 2
	draw_rect(Rect2(Vector2.ZERO, size), Color(Color.RED, _pain * 0.1))
	if spread_degrees < 0 or not camera:
		return
	var gap: float = (
		3 + middle.y * tan(deg_to_rad(spread_degrees)) / tan(deg_to_rad(camera.fov) / 2)
	)
	for quarter: int in 4:
		var way: Vector2 = Vector2.from_angle(quarter * PI / 2)
		draw_line(middle + way * (gap - 1), middle + way * (gap + 10), Color(0, 0, 0, 0.6), 4)
		draw_line(middle + way * gap, middle + way * (gap + 9), Color.WHITE, 2)
		way = way.rotated(PI / 4)
		draw_line(middle + way * 12, middle + way * 24, Color(Color.GOLD, _marker), 3)
	var side: Vector3 = _pain_from * camera.global_basis
	var angle: float = atan2(side.z, side.x)
	draw_arc(middle, 130, angle - 0.35, angle + 0.35, 12, Color(Color.RED, _pain), 8)
