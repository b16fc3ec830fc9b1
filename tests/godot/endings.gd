extends "check.gd"
## Checks that each way of ending a match gives the right close code, and no crash or hang.
##
## The check frees nodes in mid-match and inside their own signals, stops the server, changes
## scenes, is refused by a server, loses a server, and finally quits while playing. The arguments
## are the address, the fingerprint and the process id of a dedicated server, which the check kills.

const CONFIG: String = "[room.arena]\nfill_with_bots = 4\n[room.solo]\nmax_players = 1"
const MAX_FRAME_S: float = 5.0
const SHUTDOWN_REASON: String = "the server is shutting down"
const BAD_ROOM_NAME_REASON: String = (
	"a room is KIND or KIND/NAME, each 1 to 64 letters, digits, dots, dashes and underscores, "
	+ "with no dot first"
)
const NO_ANSWER_REASON: String = "no answer from %s; is the server running, and its UDP port open?"

# The classes of the nodes that make up a game.
var _node_classes: Array[GDScript] = [
	TickbackServer,
	TickbackClient,
	TickbackRig,
	TickbackSpawner,
	TickbackLevelView,
	TickbackDebugOverlay
]
var _last_frame_at_s: float = 0.0
var _longest_frame_s: float = 0.0


func _run() -> void:
	process_frame.connect(_measure_frame)
	await _check_freeing_each_node()
	await _check_freeing_a_spawned_node()
	await _check_endings_in_signal_handlers()
	await _check_stopping_the_server()
	await _check_changing_scenes()
	await _check_refusals()
	await _check_losing_the_server()
	figure("longest frame in seconds", _longest_frame_s)
	expect(_longest_frame_s < MAX_FRAME_S, "no hang")
	# This match is still running when Godot quits.
	await _start_match()


func _measure_frame() -> void:
	if _last_frame_at_s:
		_longest_frame_s = maxf(_longest_frame_s, now() - _last_frame_at_s)
	_last_frame_at_s = now()


# Adds and returns a game with one node of each class. The game's client has begun to join.
func _add_game() -> Node:
	var game: Node = add(Node3D.new())
	for node_class: GDScript in _node_classes:
		add(node_class.new(), game)
	var server: TickbackServer = find(TickbackServer, game)
	server.config_text = CONFIG
	find(TickbackClient, game).join_hosted(server)
	return game


# Adds a game, and returns the game once its player has seen the bots and has fired.
func _start_match() -> Node:
	var game: Node = _add_game()
	var client: TickbackClient = find(TickbackClient, game)
	await until(func() -> bool: return client.scene and client.scene.players, "a match")
	find(TickbackRig, game).fire()
	return game


# Waits for `closes`, a recording of a client's `closed` signal, to have an entry. Expects exactly
# one entry, with this `code` and `reason`. A * in `reason` stands for a third-party library's text.
func _expect_close(closes: Array[Array], code: String, reason: String, ending: String) -> void:
	var close: Array = await until_any(closes, "a close after " + ending)
	var is_right_reason: bool = close[1].match(reason) if "*" in reason else close[1] == reason
	expect(
		closes.size() == 1 and close[0] == code and is_right_reason,
		"one close with %s after %s, not %s" % [[code, reason], ending, closes]
	)


# Expects that `closes`, a recording of a client's `closed` signal, is empty.
func _expect_no_close(closes: Array[Array], ending: String) -> void:
	expect(closes.is_empty(), "no close after %s, not %s" % [ending, closes])


# Freeing the server closes the client with `shutdown`. Freeing any other node emits no close.
func _check_freeing_each_node() -> void:
	for node_class: GDScript in _node_classes:
		var game: Node = await _start_match()
		var closes: Array[Array] = record(find(TickbackClient, game).closed)
		var ending: String = "freeing the node of " + node_class.resource_path.get_file()
		find(node_class, game).free()
		await wait(0.3)
		if node_class == TickbackServer:
			await _expect_close(closes, "shutdown", SHUTDOWN_REASON, ending)
		else:
			_expect_no_close(closes, ending)
		game.free()


# The spawner replaces a player's node that the game has freed.
func _check_freeing_a_spawned_node() -> void:
	var game: Node = await _start_match()
	var closes: Array[Array] = record(find(TickbackClient, game).closed)
	var spawner: TickbackSpawner = find(TickbackSpawner, game)
	spawner.get_child(0).free()
	await until_any(record(spawner.spawned), "a freed player's node to be made again")
	_expect_no_close(closes, "freeing a player's node")
	game.free()


func _check_endings_in_signal_handlers() -> void:
	for event: String in ["status_changed", "joined", "map_loaded", "player_joined", "updated"]:
		for method: String in ["leave", "queue_free", "join"]:
			await _check_ending_in_handler(event, method)


# Calls the client's `method` from a handler of the client's signal `event`. Only leave() emits a
# close, whose code is `left`.
func _check_ending_in_handler(event: String, method: String) -> void:
	var game: Node = _add_game()
	var client: TickbackClient = find(TickbackClient, game)
	var closes: Array[Array] = record(client.closed)
	var ending: String = "%s() in %s" % [method, event]
	var calls: Array = []
	var handler: Callable = func(_value: Variant = null) -> void:
		calls.append(event)
		client.call(method)
	client.connect(event, handler, CONNECT_ONE_SHOT)
	await until(func() -> bool: return not calls.is_empty(), event)
	await wait(0.05)
	match method:
		"leave":
			await _expect_close(closes, "left", "you left the room", ending)
			var is_closed: bool = client.status == TickbackConnection.Status.CLOSED
			expect(is_closed and not client.rules, "a closed client after " + ending)
		"queue_free":
			expect(not is_instance_valid(client), "a freed client after " + ending)
			_expect_no_close(closes, ending)
		"join":
			await until_playing(client)
			_expect_no_close(closes, ending)
	game.free()


# Stopping, restarting or freeing a server in mid-match yields the match's result at once, and
# closes the client with `shutdown`.
func _check_stopping_the_server() -> void:
	for method: String in ["stop", "start", "free"]:
		var server: TickbackServer = host(CONFIG)
		var results: Array[Array] = record(server.match_finished)
		var client: TickbackClient = await play(server, {"player_name": "Ada"})
		var closes: Array[Array] = record(client.closed)
		await wait(0.2)
		server.call(method)
		expect(results.size() == 1, "one result from %s, not %s" % [method, results])
		var result: Dictionary = results[0][0]
		var names: Array = result["players"].map(func(it: Dictionary) -> String: return it["name"])
		expect(result["reason"] == "shutdown" and "Ada" in names, "the match, not %s" % result)
		await _expect_close(closes, "shutdown", SHUTDOWN_REASON, "the server's %s()" % method)
		client.free()
		if method != "free":
			server.free()


# A change of scene frees the client, which emits no close but gives up its slot. A spectator sees
# the player go with the code `left`, and the room's only slot is free for the next client.
func _check_changing_scenes() -> void:
	var server: TickbackServer = host(CONFIG)
	var next_scene: PackedScene = PackedScene.new()
	next_scene.pack(add(Node.new()))
	for repetition: int in 3:
		var client: TickbackClient = await play(server, {"room": "solo/only"})
		var id: int = client.my_id
		var closes: Array[Array] = record(client.closed)
		var spectator: TickbackClient = await play(server, {"room": "solo/only", "spectator": true})
		var departures: Array[Array] = record(spectator.player_left)
		current_scene = client
		change_scene_to_packed(next_scene)
		var departure: Array = await until_any(departures, "the spectator to see the player go")
		expect(departure.slice(0, 2) == [id, "left"], "the code left, not %s" % [departure])
		spectator.free()
		await wait(1)
		_expect_no_close(closes, "a change of scene")
		unload_current_scene()
	server.free()


# A join that cannot succeed closes the client with a code and a reason that name the cause.
func _check_refusals() -> void:
	var server: TickbackServer = host(CONFIG)
	await play(server, {"room": "solo/full"})
	var unknown_room: String = 'no room is called "nowhere"; expected one of arena, solo'
	var wrong_certificate: String = (
		"*the server's certificate has another fingerprint, " + server.fingerprint
	)
	var bad_fingerprint: String = "a fingerprint is 64 hex digits, as the server prints at start"
	var no_trust: String = (
		"set `fingerprint` to the cert-sha256 that the server prints, " + "or `insecure` for a test"
	)
	var bad_port: String = 'cannot find the server "127.0.0.1:99999", which should be HOST:PORT: *'
	await _expect_refusal(server, {"room": "nowhere"}, "no_such_room", unknown_room)
	await _expect_refusal(server, {"room": "solo/full"}, "room_full", "the room is full")
	await _expect_refusal(server, {"room": "a b\n"}, "no_such_room", BAD_ROOM_NAME_REASON)
	await _expect_refusal(server, {"fingerprint": "00".repeat(32)}, "dropped", wrong_certificate)
	await _expect_refusal(server, {"fingerprint": "xyz"}, "settings", bad_fingerprint)
	await _expect_refusal(server, {"fingerprint": ""}, "settings", no_trust)
	await _expect_refusal(server, {"server": "127.0.0.1:99999"}, "dropped", bad_port)
	_expect_failed_start({"config_text": "[room.arena]\nhelth = 1"}, "health")
	_expect_failed_start({"config_file": "res://absent.toml"}, "absent.toml")
	_expect_failed_start({"listen": server.address}, server.address)


# Joins `server` with a client that has the faulty properties in `fault`, and expects this close.
func _expect_refusal(
	server: TickbackServer, fault: Dictionary, code: String, reason: String
) -> void:
	var properties: Dictionary = {
		"server": server.address, "fingerprint": server.fingerprint, "autojoin": true
	}
	properties.merge(fault, true)
	var client: TickbackClient = add(TickbackClient.new(), root, properties)
	await _expect_close(record(client.closed), code, reason, "a join with %s" % fault)
	expect(client.fire() == null, "no shot after a refusal")


# Expects that a server with these `properties` fails to start, with an error that mentions `cause`.
func _expect_failed_start(properties: Dictionary, cause: String) -> void:
	var server: TickbackServer = add(TickbackServer.new(), root, properties)
	expect(server.start() == ERR_CANT_CREATE, "no start with %s" % properties)
	expect(cause in server.last_error, "the cause, not " + server.last_error)


# When the dedicated server is killed, a playing client and a joining client both close with
# `dropped`. A third client is freed while it is still waiting for an answer.
func _check_losing_the_server() -> void:
	var address: String = arguments[0]
	var properties: Dictionary = {"server": address, "fingerprint": arguments[1], "autojoin": true}
	var client: TickbackClient = add(TickbackClient.new(), root, properties)
	await until_playing(client)
	var closes: Array[Array] = record(client.closed)
	OS.execute("sh", ["-c", "kill -KILL %d" % int(arguments[2])])
	var late_closes: Array[Array] = record(add(TickbackClient.new(), root, properties).closed)
	var abandoned_client: TickbackClient = add(TickbackClient.new(), root, properties)
	await _expect_close(closes, "dropped", NO_ANSWER_REASON % address, "the server's death")
	abandoned_client.free()
	await _expect_close(late_closes, "dropped", NO_ANSWER_REASON % address, "a join with no answer")
