extends "check.gd"
## A player who strafes and jumps fires 2 cm inside and outside the edges of moving targets.
##
## What each shot should meet comes from the camera, the spawner's nodes and Godot's own physics.

const RADIUS: float = 0.3
const MARGIN: float = 0.02
const UNCLEAR: int = -2

var _client: TickbackClient
var _rig: TickbackRig
var _expected: Dictionary = {}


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
	var speeds: float = 0.0
	while _expected.size() < shots:
		_move()
		if _try_a_shot():
			speeds += _client.scene.me.velocity.length()
		Engine.max_fps = randi_range(40, 144)
		await process_frame
	await until(func() -> bool: return verdicts.size() == shots, "a verdict for every shot")
	var agreed: int = 0
	for entry: Array in verdicts:
		var verdict: TickbackVerdict = entry[0]
		agreed += int(verdict.outcome != "void" and verdict.player == _expected[verdict.shot])
	var misses: int = _expected.values().count(-1)
	expect(misses * 3 > shots and misses * 3 < shots * 2, "about as many hits as misses")
	expect(speeds / shots > 3, "a moving shooter")
	var link: TickbackLink = _client.get_link()
	expect(link.round_trip_ms > 140 and link.lost_packets > link.sent_packets * 0.01, "a bad link")
	figure("agreed", agreed)
	figure("meant to miss", misses)
	figure("mean speed", speeds / shots)
	figure("link", link)


func _move() -> void:
	var is_left: bool = fmod(now(), 1.4) < 0.7
	Input.action_press(&"tickback_left" if is_left else &"tickback_right")
	Input.action_release(&"tickback_right" if is_left else &"tickback_left")
	if fmod(now(), 3.0) < 0.1:
		Input.action_press(&"tickback_jump")
	else:
		Input.action_release(&"tickback_jump")


func _try_a_shot() -> bool:
	var nodes: Dictionary = {}
	for player: TickbackPlayer in _client.get_players():
		var node: Node3D = find(TickbackSpawner).get_player_node(player.id)
		if node:
			nodes[player.id] = node
	if nodes.is_empty():
		return false
	var chest: Vector3 = nodes.values().pick_random().global_position + Vector3.UP
	var way: Vector3 = chest - _rig.global_position
	var edge: float = RADIUS + (MARGIN if _expected.size() % 2 else -MARGIN)
	if way.length() < 2 or _reach(_rig.global_position, chest) != chest:
		return false
	_rig.aim_at(chest + way.cross(Vector3.UP).normalized() * edge * [-1, 1].pick_random())
	var target: int = _under_the_crosshair(nodes)
	var shot: TickbackShot = null if target == UNCLEAR else _rig.fire()
	if shot:
		_expected[shot.id] = target
	return shot != null


func _under_the_crosshair(nodes: Dictionary) -> int:
	var middle: Vector2 = root.get_visible_rect().size / 2
	var camera: Camera3D = root.get_camera_3d()
	var from: Vector3 = camera.project_ray_origin(middle)
	var to: Vector3 = _reach(from, from + camera.project_ray_normal(middle) * 90)
	var found: int = -1
	for id: int in nodes:
		var axis: PackedVector3Array = (
			nodes[id].global_transform
			* PackedVector3Array([Vector3(0, 0.3, 0), Vector3(0, 1.5, 0)])
		)
		var nearest: PackedVector3Array = Geometry3D.get_closest_points_between_segments(
			from, to, axis[0], axis[1]
		)
		var gap: float = nearest[0].distance_to(nearest[1]) - RADIUS
		# A second player is on the line, or against the shooter.
		if absf(gap) < MARGIN / 2 or gap < 0 and (found >= 0 or nearest[0].distance_to(from) < 1):
			return UNCLEAR
		found = id if gap < 0 else found
	return found


func _reach(from: Vector3, to: Vector3) -> Vector3:
	var ray: PhysicsRayQueryParameters3D = PhysicsRayQueryParameters3D.create(from, to)
	return root.world_3d.direct_space_state.intersect_ray(ray).get("position", to)
