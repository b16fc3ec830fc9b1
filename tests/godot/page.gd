extends "check.gd"
## Checks that the example scripts of the Godot guide work as printed.
##
## The first example must host a match in which the player can kill a bot. The rollback example must
## be deterministic, and must receive both players' inputs.


func _run() -> void:
	var client: TickbackClient = open_page().client
	var rig: TickbackRig = find(TickbackRig)
	var deaths: Array[Array] = record(client.player_died)
	await until_playing(client)
	var is_my_kill: Callable = func(death: Array) -> bool: return death[0].by == client.my_id
	while not deaths.any(is_my_kill):
		_shoot_at_anyone(client, rig)
		await process_frame
	expect(client.get_players().size() == 4, "three bots")
	expect(client.get_link().round_trip_ms > 140, "the simulated latency")
	expect("the server says" in find(TickbackDebugOverlay).get_text(), "a verdict in the overlay")
	client.get_parent().free()
	await _check_rollback_example()


# Aims at each player's head in turn, and fires at the first player who is in clear view.
func _shoot_at_anyone(client: TickbackClient, rig: TickbackRig) -> void:
	for body: TickbackBody in client.scene.players:
		rig.aim_at(body.transform.origin + Vector3.UP * 1.6)
		var hit: TickbackHit = client.cast(rig.position, rig.position - rig.basis.z * 100)
		if hit and hit.target == TickbackHit.Target.PLAYER:
			rig.fire()
			return


# Plays the guide's rollback game with two clients. The game adds each seat's input to a total, so
# the change in a total over one frame shows which input arrived.
func _check_rollback_example() -> void:
	var game: GDScript = load("res://game.gd")
	expect(TickbackSyncTest.new().run(add(game.new())) == "", "the page's game to be deterministic")
	var server: TickbackServer = host("[room.relay]")
	var clients: Array[TickbackRollback] = []
	for input: int in [1, 1 << 40]:
		var properties: Dictionary = {"room": "relay", "game": add(game.new()), "input": input}
		clients.append(add(TickbackRollback.new(), root, properties))
		clients[-1].join_hosted(server)
	var frames: Array[Array] = record(clients[0].confirmed)
	await until(func() -> bool: return frames.size() >= 60, "60 confirmed frames")
	var get_last_change: Callable = func(seat: int) -> int:
		return frames[59][1][seat] - frames[58][1][seat]
	expect(
		(
			get_last_change.call(clients[0].seat) == 1
			and get_last_change.call(clients[1].seat) == 1 << 40
		),
		"both inputs"
	)
