extends "check.gd"
## Checks that the server's hit registration agrees with the picture on screen.
##
## A player who strafes and jumps on a poor link fires alternately 2 cm inside and 2 cm outside the
## edges of moving targets. The expected result of each shot comes only from the camera, the
## spawner's nodes and Godot's own physics. The argument is the number of shots.

## The radius of the single capsule hitbox in the server's config.
const HITBOX_RADIUS_M: float = 0.3
## How far inside or outside the hitbox's edge a shot is aimed.
const AIM_MARGIN_M: float = 0.02
## The expected target of a shot that should hit nobody.
const MISS: int = -1
## The expected target of a shot that is too close to call, and so is not fired.
const AMBIGUOUS: int = -2

var _client: TickbackClient
var _rig: TickbackRig
# Maps each shot's id to the id of the player that the shot should hit, or to MISS.
var _expected_targets: Dictionary = {}


func _run() -> void:
	var shots: int = int(arguments[0])
	_client = open_page().client
	_rig = find(TickbackRig)
	var verdicts: Array[Array] = record(_client.verdict_received)
	await until_playing(_client)
	var level: ConcavePolygonShape3D = ConcavePolygonShape3D.new()
	level.backface_collision = true
	level.set_faces(_client.get_level_faces())
	add(CollisionShape3D.new(), add(StaticBody3D.new()), {"shape": level})
	await wait(2.5)
	var speed_sum: float = 0.0
	while _expected_targets.size() < shots:
		_strafe_and_jump()
		if _try_to_fire():
			speed_sum += _client.scene.me.velocity.length()
		Engine.max_fps = randi_range(40, 144)
		await process_frame
	await until(func() -> bool: return verdicts.size() == shots, "a verdict for every shot")
	var agreed: int = 0
	for entry: Array in verdicts:
		var verdict: TickbackVerdict = entry[0]
		agreed += int(
			verdict.outcome != "void" and verdict.player == _expected_targets[verdict.shot]
		)
	var misses: int = _expected_targets.values().count(MISS)
	expect(misses * 3 > shots and misses * 3 < shots * 2, "about as many hits as misses")
	expect(speed_sum / shots > 3, "a moving shooter")
	var link: TickbackLink = _client.get_link()
	expect(link.round_trip_ms > 140 and link.lost_packets > link.sent_packets * 0.01, "a bad link")
	figure("agreed", agreed)
	figure("meant to miss", misses)
	figure("mean speed", speed_sum / shots)
	figure("link", link)


func _strafe_and_jump() -> void:
	var is_left: bool = fmod(now(), 1.4) < 0.7
	Input.action_press(&"tickback_left" if is_left else &"tickback_right")
	Input.action_release(&"tickback_right" if is_left else &"tickback_left")
	if fmod(now(), 3.0) < 0.1:
		Input.action_press(&"tickback_jump")
	else:
		Input.action_release(&"tickback_jump")


# Aims at the edge of a random player, and fires if the result is clear. Returns whether a shot was
# fired.
func _try_to_fire() -> bool:
	var nodes: Dictionary = {}
	for player: TickbackPlayer in _client.get_players():
		var node: Node3D = find(TickbackSpawner).get_player_node(player.id)
		if node:
			nodes[player.id] = node
	if nodes.is_empty():
		return false
	var chest: Vector3 = nodes.values().pick_random().global_position + Vector3.UP
	var to_chest: Vector3 = chest - _rig.global_position
	var aim_offset: float = (
		HITBOX_RADIUS_M + (AIM_MARGIN_M if _expected_targets.size() % 2 else -AIM_MARGIN_M)
	)
	if to_chest.length() < 2 or _cast_at_level(_rig.global_position, chest) != chest:
		return false
	_rig.aim_at(
		chest + to_chest.cross(Vector3.UP).normalized() * aim_offset * [-1, 1].pick_random()
	)
	var target: int = _find_expected_target(nodes)
	var shot: TickbackShot = null if target == AMBIGUOUS else _rig.fire()
	if shot:
		_expected_targets[shot.id] = target
	return shot != null


# Returns the id of the player under the crosshair, MISS or AMBIGUOUS. `nodes` maps each player's id
# to the spawner's node for that player.
func _find_expected_target(nodes: Dictionary) -> int:
	var screen_centre: Vector2 = root.get_visible_rect().size / 2
	var camera: Camera3D = root.get_camera_3d()
	var from: Vector3 = camera.project_ray_origin(screen_centre)
	var to: Vector3 = _cast_at_level(from, from + camera.project_ray_normal(screen_centre) * 90)
	var found: int = MISS
	for id: int in nodes:
		var axis: PackedVector3Array = (
			nodes[id].global_transform
			* PackedVector3Array([Vector3(0, 0.3, 0), Vector3(0, 1.5, 0)])
		)
		var nearest: PackedVector3Array = Geometry3D.get_closest_points_between_segments(
			from, to, axis[0], axis[1]
		)
		var gap: float = nearest[0].distance_to(nearest[1]) - HITBOX_RADIUS_M
		# The ray grazes a hitbox, passes through a second player, or hits a player at point blank.
		if (
			absf(gap) < AIM_MARGIN_M / 2
			or gap < 0 and (found >= 0 or nearest[0].distance_to(from) < 1)
		):
			return AMBIGUOUS
		found = id if gap < 0 else found
	return found


# Returns the point at which the ray from `from` to `to` hits the level, or `to` if the ray is
# clear.
func _cast_at_level(from: Vector3, to: Vector3) -> Vector3:
	var ray: PhysicsRayQueryParameters3D = PhysicsRayQueryParameters3D.create(from, to)
	return root.world_3d.direct_space_state.intersect_ray(ray).get("position", to)
