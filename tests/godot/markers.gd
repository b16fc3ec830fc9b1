extends "check.gd"
## A baked level's markers act on a real player. It also saves two faulty scenes for bake.gd.

const CONFIG: String = "[room.arena]\nmode = 'ctf'\nmap = 'marked.level'"

var _client: TickbackClient


func _run() -> void:
	var level: Node3D = _floor()
	add(TickbackSpawn.new(), level, {"team": 0})
	add(TickbackSpawn.new(), level, {"team": 1, "position": Vector3(-20, 0, -20)})
	add(TickbackFlag.new(), level, {"team": 0, "position": Vector3(-10, 0, 10)})
	add(TickbackFlag.new(), level, {"team": 1, "position": Vector3(2, 0, 0)})
	add(TickbackPickup.new(), level, {"armour": 30, "up_to": 50, "position": Vector3(4, 0.5, 0)})
	var door: Node3D = _mover(
		level, Vector3(7, 1.5, 0), Vector3(0.3, 3, 3), {"kind": 1, "trigger": 1}
	)
	var lift: Node3D = _mover(level, Vector3(-10, 0.1, -10), Vector3(3, 0.2, 3), {"wait_time": 0.2})
	var exit: Node = add(Marker3D.new(), level, {"position": Vector3(0, 0, 20)})
	add(TickbackVolume.new(), level, {"kind": 1, "target": exit, "position": Vector3(11, 0.2, 0)})
	add(TickbackVolume.new(), level, {"kind": 3, "damage": 7, "position": Vector3(3, 0.2, 20)})
	add(TickbackVolume.new(), level, {"kind": 0, "position": Vector3(8, 0.2, 20)})
	(
		add(CSGBox3D.new(), level, {"use_collision": true, "position": Vector3(9, 0.5, 0)})
		. add_to_group(TickbackBaker.IGNORED)
	)
	var baker: TickbackBaker = TickbackBaker.new()
	expect(await baker.bake(level, "res://marked.level") == OK, baker.describe())
	_client = await play(host(CONFIG))
	var flags: Array[Array] = record(_client.flag_changed)
	var pickups: Array[Array] = record(_client.picked_up)
	var harms: Array[Array] = record(_client.player_damaged)
	await until(func() -> bool: return lift.position.y > 3, "the lift's node to rise")
	expect(door.position.y == 1.5, "the door to be shut")
	_client.controls.walk = Vector3.RIGHT
	expect(
		await until_any(flags, "the flag") == [TickbackClient.FlagDeed.TAKEN, 1, _client.my_id],
		"a take"
	)
	await until_any(pickups, "the pickup")
	await until(func() -> bool: return _client.scene.me.armour == 30, "its armour")
	await until(func() -> bool: return door.position.y > 4, "the door to open")
	await until(func() -> bool: return _client.scene.me.position.z > 19, "the teleporter")
	expect((await until_any(harms, "the hazard"))[0].cause == "volume", "harm by a volume")
	await until(func() -> bool: return _client.scene.me.position.y > 3, "the pad")
	level.free()
	_save(add(Node3D.new()), "res://nothing.tscn")
	level = _floor()
	add(TickbackSpawn.new(), level)
	add(TickbackSpawn.new(), level, {"position": Vector3(50, 0, 5)})
	_save(level, "res://astray.tscn")


func _floor() -> Node3D:
	var level: Node3D = add(Node3D.new())
	add(
		CSGBox3D.new(),
		level,
		{"use_collision": true, "size": Vector3(60, 2, 60), "position": Vector3.DOWN}
	)
	return level


func _mover(level: Node, at: Vector3, size: Vector3, properties: Dictionary) -> Node3D:
	var mover: Node3D = add(TickbackMover.new(), level, properties)
	mover.position = at
	add(CSGBox3D.new(), mover, {"use_collision": true, "size": size})
	return mover


func _save(scene: Node, path: String) -> void:
	for child: Node in scene.get_children():
		child.owner = scene
	var packed: PackedScene = PackedScene.new()
	packed.pack(scene)
	expect(ResourceSaver.save(packed, path) == OK, "a saved scene")
