extends "check.gd"
## Checks that the markers of a baked level act on a real player.
##
## The player walks in a straight line through a flag, a pickup, a door, a teleporter, a hazard and
## a jump pad. The check also saves two faulty scenes, which the check's runner then gives to
## bake.gd.

const CONFIG: String = "[room.arena]\nmode = 'ctf'\nmap = 'marked.level'"

var _client: TickbackClient
var _door: Node3D
var _lift: Node3D


func _run() -> void:
	var level: Node3D = _add_floor()
	_add_markers(level)
	var baker: TickbackBaker = TickbackBaker.new()
	expect(await baker.bake(level, "res://marked.level") == OK, baker.describe())
	_client = await play(host(CONFIG))
	var turn_left: float = angle_difference(_client.controls.yaw, -PI / 2)
	expect(absf(turn_left) < 0.001, "the spawn to turn the player towards +X")
	await _walk_through_markers()
	await _check_that_a_spawn_turns_a_rig()
	level.free()
	_save_faulty_scenes()


# Adds every kind of marker to `level`, mostly along the path of a player who walks towards +X.
func _add_markers(level: Node3D) -> void:
	add(TickbackSpawn.new(), level, {"team": 0, "rotation": Vector3(0, -PI / 2, 0)})
	add(TickbackSpawn.new(), level, {"team": 1, "position": Vector3(-20, 0, -20)})
	add(TickbackFlag.new(), level, {"team": 0, "position": Vector3(-10, 0, 10)})
	add(TickbackFlag.new(), level, {"team": 1, "position": Vector3(2, 0, 0)})
	add(TickbackPickup.new(), level, {"armour": 30, "up_to": 50, "position": Vector3(4, 0.5, 0)})
	var door: Dictionary = {
		"kind": TickbackMover.Kind.DOOR, "trigger": TickbackMover.Trigger.PLAYER
	}
	_door = _add_mover(level, Vector3(7, 1.5, 0), Vector3(0.3, 3, 3), door)
	_lift = _add_mover(level, Vector3(-10, 0.1, -10), Vector3(3, 0.2, 3), {"wait_time": 0.2})
	var exit: Node = add(Marker3D.new(), level, {"position": Vector3(0, 0, 20)})
	_add_volume(level, TickbackVolume.Kind.TELEPORTER, Vector3(11, 0.2, 0)).target = exit
	_add_volume(level, TickbackVolume.Kind.HURT, Vector3(3, 0.2, 20)).damage = 7
	_add_volume(level, TickbackVolume.Kind.PAD, Vector3(8, 0.2, 20))
	# This box would block the player's path if the baker did not ignore it.
	var box: Node = add(
		CSGBox3D.new(), level, {"use_collision": true, "position": Vector3(9, 0.5, 0)}
	)
	box.add_to_group(TickbackBaker.IGNORED)


# Walks the player towards +X, and checks the effect of each marker in turn.
func _walk_through_markers() -> void:
	var flags: Array[Array] = record(_client.flag_changed)
	var pickups: Array[Array] = record(_client.picked_up)
	var harms: Array[Array] = record(_client.player_damaged)
	await until(func() -> bool: return _lift.position.y > 3, "the lift's node to rise")
	expect(_door.position.y == 1.5, "the door to be shut")
	_client.controls.walk = Vector3.RIGHT
	expect(
		await until_any(flags, "the flag") == [TickbackClient.FlagDeed.TAKEN, 1, _client.my_id],
		"the player to take the flag"
	)
	await until_any(pickups, "the pickup")
	await until(func() -> bool: return _client.scene.me.armour == 30, "the pickup's armour")
	await until(func() -> bool: return _door.position.y > 4, "the door to open")
	await until(func() -> bool: return _client.scene.me.position.z > 19, "the teleporter")
	expect((await until_any(harms, "the hazard"))[0].cause == "volume", "harm by a volume")
	await until(func() -> bool: return _client.scene.me.position.y > 3, "the pad")


func _check_that_a_spawn_turns_a_rig() -> void:
	_client.free()
	var rig: TickbackRig = add(TickbackRig.new(), root, {"yaw": 1.0, "pitch": 0.5})
	await play(host(CONFIG))
	expect(absf(rig.yaw + PI / 2) < 0.001 and rig.pitch == 0, "the spawn to turn the rig")


# Saves a scene with no collision, and a scene with a spawn that is beyond the edge of the floor.
func _save_faulty_scenes() -> void:
	_save_scene(add(Node3D.new()), "res://nothing.tscn")
	var level: Node3D = _add_floor()
	add(TickbackSpawn.new(), level)
	add(TickbackSpawn.new(), level, {"position": Vector3(50, 0, 5)})
	_save_scene(level, "res://astray.tscn")


func _add_volume(level: Node, kind: TickbackVolume.Kind, at: Vector3) -> TickbackVolume:
	return add(TickbackVolume.new(), level, {"kind": kind, "position": at})


# Adds and returns the root of a new level that has only a floor.
func _add_floor() -> Node3D:
	var level: Node3D = add(Node3D.new())
	add(
		CSGBox3D.new(),
		level,
		{"use_collision": true, "size": Vector3(60, 2, 60), "position": Vector3.DOWN}
	)
	return level


# Adds and returns a mover with these `properties`, whose body is a box of this `size`.
func _add_mover(level: Node, at: Vector3, size: Vector3, properties: Dictionary) -> Node3D:
	var mover: Node3D = add(TickbackMover.new(), level, properties)
	mover.position = at
	add(CSGBox3D.new(), mover, {"use_collision": true, "size": size})
	return mover


func _save_scene(scene: Node, path: String) -> void:
	for child: Node in scene.get_children():
		child.owner = scene
	var packed: PackedScene = PackedScene.new()
	packed.pack(scene)
	expect(ResourceSaver.save(packed, path) == OK, "a saved scene")
