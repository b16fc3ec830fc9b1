extends Control
## Draws the crosshair, the hit marker and the damage indicator.
##
## The HUD sets [member spread_degrees] in each frame, and reports hits and damage as they happen.

## The weapon's spread, as half the angle of its cone. A negative value hides the crosshair.
var spread_degrees: float = -1.0

var _hit_marker_alpha: float = 0.0
var _damage_alpha: float = 0.0
var _damage_direction: Vector3


## Flashes the hit marker, which then fades out.
func show_hit_marker() -> void:
	_hit_marker_alpha = 1.0


## Flashes the screen red, with an arc that points along [param direction]. [param direction] leads
## from the player to the source of the damage, in world coordinates.
func show_damage_from(direction: Vector3) -> void:
	_damage_alpha = 1.0
	_damage_direction = direction


func _process(delta: float) -> void:
	_hit_marker_alpha = move_toward(_hit_marker_alpha, 0, delta * 4)
	_damage_alpha = move_toward(_damage_alpha, 0, delta * 1.5)
	queue_redraw()


func _draw() -> void:
	var camera: Camera3D = get_viewport().get_camera_3d()
	draw_rect(Rect2(Vector2.ZERO, size), Color(Color.RED, _damage_alpha * 0.1))
	if spread_degrees < 0 or not camera:
		return
	_draw_crosshair(camera)
	_draw_damage_arc(camera)


# Draws four arms whose gap matches the weapon's spread, and the hit marker between the arms.
func _draw_crosshair(camera: Camera3D) -> void:
	var centre: Vector2 = size / 2
	var gap: float = (
		3 + centre.y * tan(deg_to_rad(spread_degrees)) / tan(deg_to_rad(camera.fov) / 2)
	)
	for quarter: int in 4:
		var arm: Vector2 = Vector2.from_angle(quarter * PI / 2)
		draw_line(centre + arm * (gap - 1), centre + arm * (gap + 10), Color(0, 0, 0, 0.6), 4)
		draw_line(centre + arm * gap, centre + arm * (gap + 9), Color.WHITE, 2)
		var diagonal: Vector2 = arm.rotated(PI / 4)
		draw_line(
			centre + diagonal * 12, centre + diagonal * 24, Color(Color.GOLD, _hit_marker_alpha), 3
		)


# Draws an arc around the crosshair. The arc is at the top for damage from straight ahead.
func _draw_damage_arc(camera: Camera3D) -> void:
	var local_direction: Vector3 = _damage_direction * camera.global_basis
	var angle: float = atan2(local_direction.z, local_direction.x)
	draw_arc(size / 2, 130, angle - 0.35, angle + 0.35, 12, Color(Color.RED, _damage_alpha), 8)
