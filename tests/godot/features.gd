extends "check.gd"
## Checks that the client's features work from GDScript.
##
## Two clients, Ada and Bob, play on an embedded server. The check covers chat, effects,
## projectiles, the killcam, the scoreboard, spectators, teams and a change of map.

const CONFIG: String = """
[web]
origins = ["http://localhost"]

[room.arena]
chat = true
teams = 2
change_teams = true
killcam_ms = 500
respawn_ms = 3000
team_spawns = [[[0, 0, 0]], [[0, 0, -8]]]
map = "open.level"
weapon = [{ damage = 100 }, { name = "rocket", range = 40, projectile.speed = 8 }]

[room.tour]
time_limit_s = 1
intermission_s = 0.5
rotation = ["open.level", "wide.level"]
"""


func _run() -> void:
	for file: String in ["open", "wide"]:
		var level: Node = add(Node3D.new())
		var size: Vector3 = Vector3(40 if file == "open" else 80, 2, 40)
		add(CSGBox3D.new(), level, {"use_collision": true, "size": size, "position": Vector3.DOWN})
		add(TickbackSpawn.new(), level)
		expect(await TickbackBaker.new().bake(level, "res://%s.level" % file) == OK, "a level")
	var server: TickbackServer = host(CONFIG)
	expect(server.get_web_fingerprints()[0].length() == 64, "a fingerprint for browsers")
	var ada: TickbackClient = await play(server, {"player_name": "Ada [b]é"})
	var bob: TickbackClient = await play(server, {"player_name": "Bob"})
	var chat: Array[Array] = record(bob.chat_received)
	ada.say("hello")
	var line: TickbackChat = (await until_any(chat, "chat"))[0]
	expect(
		[line.from, line.name, line.text] == [ada.my_id, "Ada [b]é", "hello"],
		"the line, not %s" % line
	)
	await _check_rocket(ada, bob)
	await _check_kill_and_killcam(ada, bob)
	var spectator: TickbackClient = await play(server, {"spectator": true})
	expect(spectator.scene.me == null and spectator.fire() == null, "a spectator with no body")
	var refusals: Array[Array] = record(ada.team_refused)
	ada.ask_for_team(1)
	await until_any(refusals, "a refusal of a team that is no smaller")
	await _check_map_change(server, ada.get_level_bytes())


# Checks that Bob's spawner shows Ada's rocket, and that the rocket lands where Ada aimed.
func _check_rocket(ada: TickbackClient, bob: TickbackClient) -> void:
	var spawner: TickbackSpawner = add(TickbackSpawner.new(), root, {"client": bob})
	var spawned: Array[Array] = record(spawner.spawned)
	var despawned: Array[Array] = record(spawner.despawned)
	var effects: Array[Array] = record(bob.effect_played)
	ada.controls.weapon = 1
	aim(ada, Vector3(6, 0, 0))
	await until(func() -> bool: return ada.scene.me.weapon == 1 and ada.fire() != null, "a rocket")
	await until_any(despawned, "the rocket's node to go")
	var kinds: Array = spawned.map(func(entry: Array) -> Script: return entry[1].get_script())
	expect(kinds == [TickbackBody, TickbackProjectile], "a node for Ada, and one for her rocket")
	var is_impact: Callable = func(entry: Array) -> bool:
		return entry[0].kind == TickbackEffect.Kind.IMPACT
	await until(func() -> bool: return effects.any(is_impact), "an impact")
	expect(
		effects.filter(is_impact)[0][0].point.distance_to(Vector3(6, 0, 0)) < 0.6,
		"it to be where Ada aimed"
	)
	ada.controls.weapon = 0


# Has Ada kill Bob, and checks the death report, Bob's killcam and the scoreboard.
func _check_kill_and_killcam(ada: TickbackClient, bob: TickbackClient) -> void:
	var rig: TickbackRig = add(TickbackRig.new(), root, {"client": bob})
	var deaths: Array[Array] = record(bob.player_died)
	var killcams: Array[Array] = record(bob.killcam_received)
	aim(ada, Vector3(0, 1, -8))
	expect(ada.get_player_under_crosshair() == bob.my_id, "Bob under the crosshair")
	expect(ada.overlap(Vector3(0, 1, -8), 0.5)[0].target_id == bob.my_id, "Bob in the sphere")
	await until(func() -> bool: return ada.scene.me.weapon == 0 and ada.fire() != null, "a shot")
	var death: TickbackHarm = (await until_any(deaths, "a death"))[0]
	expect([death.victim, death.by, death.cause] == [bob.my_id, ada.my_id, "ray"], "Ada's kill")
	bob.ask_for_killcam()
	bob.play_killcam((await until_any(killcams, "a killcam"))[0])
	await until(
		func() -> bool: return rig.position.distance_to(ada.scene.me.eye) < 0.01, "Ada's eyes"
	)
	await until(func() -> bool: return bob.killcam_frame == null, "its end")
	var rows: Dictionary = {}
	for row: TickbackRow in bob.get_scoreboard().rows:
		rows[row.player.id] = [row.kills, row.deaths]
	expect(rows == {ada.my_id: [1, 0], bob.my_id: [0, 1]}, "the scoreboard, not %s" % rows)
	rig.free()


# Joins a room with a map rotation, offering `saved_level`, and checks that the second map loads.
func _check_map_change(server: TickbackServer, saved_level: PackedByteArray) -> void:
	var client: TickbackClient = add(TickbackClient.new(), root, {"room": "tour"})
	var maps: Array[Array] = record(client.map_loaded)
	var ends: Array[Array] = record(client.match_ended)
	var results: Array[Array] = record(server.match_finished)
	expect(client.offer_level(saved_level) == OK, "a saved level to be taken")
	client.join_hosted(server)
	await until(func() -> bool: return maps.size() == 2, "the second map")
	expect("wide" in client.map and ends.size() == 1, "one match, and then the wide map")
	expect(Vector3(40, 0, 20) in client.get_level_faces(), "the wide map's corner")
	await until_any(results, "a result")
