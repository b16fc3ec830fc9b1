extends "check.gd"
## The capture the flag sample from its exported pack, with the files that
## tests/system/test_godot_export.py adds.
## This comment names "res://staging.toml", which must not put that file in the pack.


func _run() -> void:
	expect(FileAccess.file_exists("res://project.binary"), "a pack")
	var main: Node = open_sample()
	main.get_node("%Lobby").get_node("%Play").pressed.emit()
	var client: TickbackClient = main.get_node("Client")
	await until_playing(client)
	expect(client.mode == "ctf" and client.rules.movers.size() == 4, "the sample's level")

	await _play_on_one_triangle({"config_file": "res://configs/practice.toml"})
	await _play_on_one_triangle({"config_file": "res://modes/%s.toml" % "night"})
	await _play_on_one_triangle({"config_text": '[room.arena]\nmap = "maps/pit.gltf"'})

	var excluded: TickbackServer = add(TickbackServer.new())
	excluded.config_file = "res://server/prod.toml"
	expect(excluded.start() != OK, "no start with an excluded config")
	expect("is not in the exported game" in excluded.last_error, "the cause")


func _play_on_one_triangle(properties: Dictionary) -> void:
	var server: TickbackServer = add(TickbackServer.new(), root, properties)
	expect(server.start() == OK, "a start with %s" % properties)
	var client: TickbackClient = await play(server)
	expect(client.get_level_faces().size() == 3, "the glTF map of %s" % properties)
