extends "check.gd"
## Frees nodes in mid-match and in their own signals, changes scenes, is refused, loses its server,
## and quits while playing. The arguments are a server's address, its fingerprint and its process.

const CONFIG: String = "[room.arena]\nfill_with_bots = 4\n[room.solo]\nmax_players = 1"

var _parts: Array = [
	TickbackServer,
	TickbackClient,
	TickbackRig,
	TickbackSpawner,
	TickbackLevelView,
	TickbackDebugOverlay
]
var _last_frame: float = 0.0
var _longest_frame: float = 0.0


func _run() -> void:
	process_frame.connect(_time_the_frame)
	await _free_each_part()
	await _end_in_handlers()
	await _stop_in_mid_match()
	await _change_scenes()
	await _be_refused()
	await _lose_the_server()
	figure("longest frame in seconds", _longest_frame)
	expect(_longest_frame < 5, "no hang")
	await _start()


func _time_the_frame() -> void:
	_longest_frame = maxf(_longest_frame, now() - _last_frame) if _last_frame else 0.0
	_last_frame = now()


func _build() -> Node:
	var game: Node = add(Node3D.new())
	for part: GDScript in _parts:
		add(part.new(), game)
	game.get_child(0).config_text = CONFIG
	game.get_child(1).join_hosted(game.get_child(0))
	return game


func _start() -> Node:
	var game: Node = _build()
	var client: TickbackClient = game.get_child(1)
	record(client.closed)
	await until(func() -> bool: return client.scene and client.scene.players, "a match")
	game.get_child(2).fire()
	return game


func _free_each_part() -> void:
	for part: int in _parts.size():
		var game: Node = await _start()
		var closes: Array[Array] = record(game.get_child(1).closed)
		game.get_child(part).free()
		await wait(0.3)
		if part == 0:
			await until_any(closes, "the client to hear that its host has gone")
		game.free()
	var last: Node = await _start()
	var spawner: TickbackSpawner = last.get_child(3)
	spawner.get_child(0).free()
	await until_any(record(spawner.spawned), "a freed player's node to be made again")
	last.free()


func _end_in_handlers() -> void:
	for event: String in ["status_changed", "joined", "map_loaded", "player_joined", "updated"]:
		for ending: String in ["leave", "queue_free", "join"]:
			var game: Node = _build()
			var client: TickbackClient = game.get_child(1)
			var calls: Array = []
			var handler: Callable = func(_value: Variant = null) -> void:
				calls.append(event)
				client.call(ending)
			record(client.closed)
			client.connect(event, handler, CONNECT_ONE_SHOT)
			await until(func() -> bool: return not calls.is_empty(), event)
			await wait(0.05)
			if ending == "join":
				await until_playing(client)
			elif ending == "leave":
				expect(
					client.status == TickbackConnection.Status.CLOSED and not client.rules,
					"a close in " + event
				)
			game.free()


func _stop_in_mid_match() -> void:
	for ending: String in ["stop", "start", "free"]:
		var server: TickbackServer = host(CONFIG)
		var results: Array[Array] = record(server.match_finished)
		var client: TickbackClient = await play(server, {"player_name": "Ada"})
		record(client.closed)
		await wait(0.2)
		server.call(ending)
		expect(results.size() == 1, "one result from %s, not %s" % [ending, results])
		var result: Dictionary = results[0][0]
		var names: Array = result["players"].map(func(it: Dictionary) -> String: return it["name"])
		expect(result["reason"] == "shutdown" and "Ada" in names, "the match, not %s" % result)
		client.free()
		if ending != "free":
			server.free()


func _change_scenes() -> void:
	var server: TickbackServer = host(CONFIG)
	var next: PackedScene = PackedScene.new()
	next.pack(add(Node.new()))
	for attempt: int in 3:
		current_scene = await play(server, {"room": "solo/only"})
		change_scene_to_packed(next)
		await wait(1)
		unload_current_scene()
	server.free()


func _be_refused() -> void:
	var server: TickbackServer = host(CONFIG)
	await play(server, {"room": "solo/full"})
	var cases: Array[Array] = [
		[{"room": "nowhere"}, "room"],
		[{"room": "solo/full"}, "room_full"],
		[{"room": "a b\n"}, ""],
		[{"fingerprint": "00".repeat(32)}, ""],
		[{"fingerprint": "xyz"}, "settings"],
		[{"fingerprint": ""}, "settings"],
		[{"server": "127.0.0.1:99999"}, ""],
	]
	for case: Array in cases:
		var properties: Dictionary = {
			"server": server.address, "fingerprint": server.fingerprint, "autojoin": true
		}
		properties.merge(case[0], true)
		var client: TickbackClient = add(TickbackClient.new(), root, properties)
		var goodbye: Array = await until_any(record(client.closed), "a refusal of %s" % case[0])
		figure(var_to_str(case[0].values()[0]).c_escape().left(24), goodbye.slice(0, 2))
		expect(goodbye[0].contains(case[1]) or not case[1], "the code %s" % case[1])
		expect(goodbye[1] != "" and client.fire() == null, "a reason, and no shot")
	var faults: Dictionary = {
		"config_text": ["[room.arena]\nhelth = 1", "health"],
		"config_file": ["res://absent.toml", "absent.toml"],
		"listen": [server.address, server.address],
	}
	for key: String in faults:
		var broken: TickbackServer = add(TickbackServer.new(), root, {key: faults[key][0]})
		expect(
			broken.start() != OK and faults[key][1] in broken.last_error,
			"the cause, not " + broken.last_error
		)


func _lose_the_server() -> void:
	var target: Dictionary = {"server": arguments[0], "fingerprint": arguments[1], "autojoin": true}
	var client: TickbackClient = add(TickbackClient.new(), root, target)
	await until_playing(client)
	OS.execute("sh", ["-c", "kill -KILL %d" % int(arguments[2])])
	var late: Array[Array] = record(add(TickbackClient.new(), root, target).closed)
	var impatient: Node = add(TickbackClient.new(), root, target)
	expect((await until_any(record(client.closed), "the end"))[0] == "dropped", "a drop")
	impatient.free()
	expect((await until_any(late, "a join to give up"))[0] == "dropped", "no answer")
